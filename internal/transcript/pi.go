package transcript

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

// This file parses the entries of pi's log, and the records that the shim adds to them:
//   - run_start and run_end bound a run, which the log does not mark.
//   - nested_call and nested_result are a script's inner calls, of which the log has only a summary without output.

var piFormat = &Format{
	Name: Pi, matches: isPi, readOrigin: readPiOrigin,
	ParseRecord: parsePiRecord, NewFollower: func() Follower { return &piFollower{} },
	tools: toolSet{byKind: map[Kind][]string{
		KindRead:  {"read", "grep", "find", "ls", "toolsearch"},
		KindEdit:  {"write", "edit"},
		KindShell: {"bash", "powershell"},
	}},
}

// piScriptTool runs a sandboxed program, whose only effects are its calls of other tools.
const piScriptTool = "codemode"

type piRecord struct {
	Type       string    `json:"type"`
	ID         string    `json:"id"`
	Timestamp  time.Time `json:"timestamp"`
	Message    piMessage `json:"message"`
	CustomType string    `json:"customType"`
	// Details has any type in another extension's entry.
	Details json.RawMessage `json:"details"`

	// The shim adds the rest. Step is the id of the latest message of the user or the model.
	Step string `json:"step"`
	// IsLive is true if a run_end record follows the run's last reply.
	IsLive      bool `json:"live"`
	IsInherited bool `json:"inherited"`
	IsTransient bool `json:"transient"`
}

type piMessage struct {
	Role         string          `json:"role"`
	Content      json.RawMessage `json:"content"`
	StopReason   string          `json:"stopReason"`
	ErrorMessage string          `json:"errorMessage"`
	ToolCallID   string          `json:"toolCallId"`
	ToolName     string          `json:"toolName"`
	IsError      bool            `json:"isError"`
	// Details belongs to the tool. The shim adds wardOutputs to a script's.
	Details     json.RawMessage `json:"details"`
	NestedCalls *struct {
		Calls []struct {
			ID, Name, Status, Error string
			Arguments               json.RawMessage
		}
		Complete bool
	} `json:"nestedCalls"`
}

var piEndReasons = map[string]string{"stop": Completed, "length": MaxTokens, "error": Errored, "aborted": Aborted}

// isPi detects a log by its header, or by a message if the header is damaged.
func isPi(record formatProbe) bool {
	return record.Type == "session" && record.CreatedAt == nil && record.Seq == nil || record.Type == "message" && record.ParentID != nil
}

func readPiOrigin(line []byte) (dir string, isSubagent bool) {
	var header struct {
		Cwd string `json:"cwd"`
	}
	_ = json.Unmarshal(line, &header) // an invalid record has no origin
	return header.Cwd, false
}

// piFollower parses a stored log. It adds Step to each record, so that the keys are those of the shim's records.
type piFollower struct{ step string }

func (f *piFollower) ParseLine(line []byte) ([]Event, error) {
	record, err := decodePiRecord(line)
	if err != nil {
		return nil, err
	}
	if role := record.Message.Role; role == "user" || role == "assistant" {
		f.step = record.ID
	}
	record.Step = f.step
	return record.translate(), nil
}

func (*piFollower) Flush() []Event { return nil }

func parsePiRecord(line json.RawMessage) ([]Event, error) {
	record, err := decodePiRecord(line)
	if err != nil {
		return nil, err
	}
	return record.translate(), nil
}

func decodePiRecord(line []byte) (record piRecord, err error) {
	if err := decodeRecord(line, &record, ""); err != nil {
		return record, err
	}
	if record.Type == "" {
		return record, errors.New(`field "type": missing`)
	}
	return record, nil
}

func (r piRecord) translate() (events []Event) {
	switch r.Type {
	case "message":
		events = r.translateMessage()
	case "custom_message":
		var details struct{ ID string }
		if json.Unmarshal(r.Details, &details) == nil && r.CustomType == "ward" && strings.HasPrefix(details.ID, MessagePrefix) {
			events = []Event{{Type: Receipt, ID: details.ID}}
		}
	case "run_start":
		events = []Event{{Type: TurnStart}}
	case "run_end":
		events = []Event{r.buildTurnEnd()}
	case "nested_call":
		events = r.translateBlocks()
	case "nested_result":
		events = r.buildResult(r.Message.ToolCallID, r.Message.ToolName, extractText(r.Message.Content), r.Message.IsError)
	}
	for index := range events {
		event := &events[index]
		event.Time, event.Inherited = r.Timestamp.UTC(), r.IsInherited
		// The entries of version 1 have no ids.
		if event.Key == "" && r.ID != "" {
			event.Key = fmt.Sprintf("%s/%d", r.ID, index)
		} else if r.Step == "" && r.ID == "" {
			event.Key = ""
		}
	}
	return events
}

func (r piRecord) translateMessage() (events []Event) {
	switch message := r.Message; message.Role {
	case "user":
		return []Event{{Type: User, Text: extractText(message.Content)}}
	case "assistant":
		events = r.translateBlocks()
		hasCalls := message.StopReason == "toolUse" || slices.ContainsFunc(events, func(e Event) bool { return e.Type == ToolCall })
		if !r.IsLive && !hasCalls {
			events = append(events, r.buildTurnEnd())
		}
	case "toolResult":
		events = append(r.translateNestedCalls(), r.buildResult(message.ToolCallID, message.ToolName, extractText(message.Content), message.IsError)...)
	}
	return events
}

// translateBlocks omits the calls of a reply that failed, because pi does not run them.
func (r piRecord) translateBlocks() (events []Event) {
	var blocks []struct {
		Type, Text, Thinking, ID, Name string
		Arguments                      json.RawMessage
	}
	_ = json.Unmarshal(r.Message.Content, &blocks) // Unmarshal still sets the fields whose types match
	for _, block := range blocks {
		switch block.Type {
		case "thinking":
			events = append(events, newTextEvents(Reasoning, block.Thinking)...)
		case "text":
			events = append(events, newTextEvents(Assistant, block.Text)...)
		case "toolCall":
			if r.Message.StopReason != "error" && r.Message.StopReason != "aborted" {
				events = append(events, r.buildCall(block.ID, block.Name, block.Arguments)...)
			}
		}
	}
	return events
}

// translateNestedCalls returns the inner calls that a result summarizes. A live shim has already sent them, with their output.
func (r piRecord) translateNestedCalls() (events []Event) {
	summary := r.Message.NestedCalls
	if summary == nil || r.IsLive {
		return nil
	}
	var details struct {
		// Outputs has the end of each inner command's output, by the call's id.
		Outputs map[string]string `json:"wardOutputs"`
	}
	_ = json.Unmarshal(r.Message.Details, &details) // a session without the shim has none
	for _, call := range summary.Calls {
		events = append(events, r.buildCall(call.ID, call.Name, call.Arguments)...)
		events = append(events, r.buildResult(call.ID, call.Name, cmp.Or(details.Outputs[call.ID], call.Error), call.Status != "ok")...)
	}
	if !summary.Complete {
		events = append(events, Event{Type: Gap, Text: "pi's log has only some of a script's calls"})
	}
	return events
}

// buildCall keys a call by its step too, because some providers reuse ids.
func (r piRecord) buildCall(id, tool string, args json.RawMessage) []Event {
	if tool == piScriptTool {
		return nil
	}
	call := NewCallEvent(id, tool, args)
	call.Key += "/" + r.Step
	return []Event{call}
}

var piExitCodePattern = regexp.MustCompile(`Command exited with code (-?\d{1,10})\s*$`)

func (r piRecord) buildResult(id, tool, text string, isError bool) []Event {
	if tool == piScriptTool {
		return nil
	}
	result, stepEnd := NewResultEvent(id, text), NewStepEndEvent(id)
	result.Key, stepEnd.Key = result.Key+"/"+r.Step, stepEnd.Key+"/"+r.Step
	result.IsError = isError
	if ParseAction(tool, nil).Kind == KindShell {
		if result.ExitCode = new(0); isError {
			// A command that ran and failed is not an error of the tool.
			result.ExitCode = extractNumber(piExitCodePattern, text)
			result.IsError = result.ExitCode == nil
		}
	}
	return []Event{result, stepEnd}
}

func (r piRecord) buildTurnEnd() Event {
	reason := cmp.Or(piEndReasons[r.Message.StopReason], Completed)
	return Event{Type: TurnEnd, Key: "end/" + r.Step, Reason: reason, Text: r.Message.ErrorMessage, Transient: r.IsTransient}
}
