package transcript

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"wardcouncil.io/ward/internal/transcript/excerpt"
)

// NewCallEvent returns a ToolCall event.
func NewCallEvent(id, tool string, args json.RawMessage) Event {
	return Event{Type: ToolCall, Key: "call/" + id, ID: id, Tool: tool, Args: args}
}

// NewResultEvent returns the ToolResult event for the call with id.
func NewResultEvent(id, text string) Event {
	return Event{Type: ToolResult, Key: "result/" + id, ID: id, Text: text}
}

// NewStepEndEvent returns the StepEnd that follows each result, because these agents do not group calls into steps.
func NewStepEndEvent(id string) Event { return Event{Type: StepEnd, Key: "step/" + id} }

// NewUnreadableRecordEvent returns the Gap for a record that failed to parse with err. Its key makes a resend idempotent.
func NewUnreadableRecordEvent(record []byte, err error) Event {
	return Event{Type: Gap, Key: fmt.Sprintf("gap/%x", sha256.Sum256(record)), Text: fmt.Sprintf("a record of the agent's log could not be read: %v", err)}
}

// NewTurnEndEvent returns a TurnEnd event. turn is the turn's ID, or "" if unknown.
func NewTurnEndEvent(turn, reason string) Event {
	event := Event{Type: TurnEnd, Reason: reason}
	if turn != "" {
		event.Key = "end/" + reason + "/" + turn
	}
	return event
}

// NewPromptEvent returns the first event of a turn: User, or TurnStart if a hook or the agent's runtime generated text.
func NewPromptEvent(turn, text string) Event {
	text = strings.TrimSpace(text)
	if turn == "" {
		turn = fmt.Sprintf("%x", sha256.Sum256([]byte(text)))
	}
	// Text after an advisory means that a user pasted it.
	quoted := ContainsAdvice(text) && !strings.HasSuffix(text, ">") && !endsWithProseAdvice(text)
	if !quoted && hasAnyPrefix(text, "<task-notification>", "<hook_prompt ", "Stop hook feedback:") {
		return Event{Type: TurnStart, Key: "woken/" + turn}
	}
	return Event{Type: User, Key: "prompt/" + turn, Text: text}
}

const (
	// ContinuationHeading starts the prose with which Ward continues the turn of an agent that has only hooks.
	ContinuationHeading = "Ward: this turn is not finished. Weigh what follows; don't blindly obey."
	// AnswerInstruction starts the line that follows the findings of a message.
	AnswerInstruction = "If you disagree, write a line such as: "
)

// endsWithProseAdvice reports whether the last line of text is the indented text of a finding, or AnswerInstruction.
func endsWithProseAdvice(text string) bool {
	lastLine := text[strings.LastIndexByte(text, '\n')+1:]
	return strings.HasPrefix(lastLine, "  ") || strings.HasPrefix(lastLine, AnswerInstruction)
}

// ContainsAdvice reports whether text quotes a message of Ward's, whose words are not the user's.
func ContainsAdvice(text string) bool {
	return strings.Contains(text, "<advisory ") || strings.Contains(text, ContinuationHeading)
}

// ConvertToContinuation converts a prompt that contains only advice to a TurnStart. Call it only for a turn that Ward
// continued, where Codex may repeat the reason as a prompt. At any other time, the user pasted the advice.
func ConvertToContinuation(event Event) Event {
	if event.Type != User || !strings.HasPrefix(event.Text, ContinuationHeading) || !endsWithProseAdvice(event.Text) {
		return event
	}
	return Event{Type: TurnStart, Key: event.Key, Time: event.Time}
}

func hasAnyPrefix(text string, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if strings.HasPrefix(text, prefix) {
			return true
		}
	}
	return false
}

// turnTracker synthesizes TurnEnd events, which some agent versions do not record.
type turnTracker struct {
	turnID string
	// lastEvent is the most recent event.
	lastEvent Event
}

// Flush ends the turn if its last event is an assistant message.
func (t *turnTracker) Flush() []Event {
	if t.lastEvent.Type != Assistant {
		return nil
	}
	end := NewTurnEndEvent(t.turnID, Completed)
	end.Time = t.lastEvent.Time
	t.lastEvent = end
	return []Event{end}
}

// startTurn ends the previous turn if it is still open, and starts the next.
func (t *turnTracker) startTurn(id, text string) []Event {
	ended := t.Flush()
	t.turnID = id
	return append(ended, NewPromptEvent(id, text))
}

// setTimestamps sets timestamp on the events that have no time, and updates lastEvent.
func (t *turnTracker) setTimestamps(timestamp time.Time, events []Event) []Event {
	for i := range events {
		if events[i].Time.IsZero() {
			events[i].Time = timestamp
		}
		t.lastEvent = events[i]
	}
	return events
}

// newTextEvents returns one event of type kind, or none if text is blank.
func newTextEvents(kind Type, text string) []Event {
	if strings.TrimSpace(text) == "" {
		return nil
	}
	return []Event{{Type: kind, Text: text}}
}

// contentBlock is a part of a message.
type contentBlock struct {
	Type      string          `json:"type"`
	Text      string          `json:"text"`
	Thinking  string          `json:"thinking"`
	ID        string          `json:"id"`
	Name      string          `json:"name"`
	Input     json.RawMessage `json:"input"`
	ToolUseID string          `json:"tool_use_id"`
	IsError   bool            `json:"is_error"`
	Content   json.RawMessage `json:"content"`
}

// parseBlocks parses content that is a string or a list of blocks. A block with another schema has no text.
func parseBlocks(content json.RawMessage) []contentBlock {
	var text string
	if json.Unmarshal(content, &text) == nil {
		return []contentBlock{{Type: "text", Text: text}}
	}
	var blocks []contentBlock
	_ = json.Unmarshal(content, &blocks) // Unmarshal still sets the fields whose types match
	return blocks
}

// extractText joins the text of content's blocks.
func extractText(content json.RawMessage) string {
	var texts []string
	for _, part := range parseBlocks(content) {
		if part.Text != "" {
			texts = append(texts, part.Text)
		}
	}
	return strings.Join(texts, "\n")
}

// minBlobBytes is the minimum length at which a string without spaces is treated as encoded data, such as an image.
const minBlobBytes = 4096

// stripBlobs returns data as text, with encoded blobs replaced by their size: models cannot read them, and they cost
// tokens.
func stripBlobs(data json.RawMessage) string {
	parts := strings.Split(string(data), `"`)
	for i, part := range parts {
		if len(part) >= minBlobBytes && !strings.ContainsAny(part, ` \`) {
			parts[i] = fmt.Sprintf("[%d bytes of data]", excerpt.GetOriginalLength(part))
		}
	}
	return strings.Join(parts, `"`)
}
