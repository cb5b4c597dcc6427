package transcript

import (
	"cmp"
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// This file parses Claude Code's session files, version 1.0 and later.

var claudeFormat = &Format{
	Name: Claude, matches: isClaude, readOrigin: readClaudeOrigin,
	NewFollower: func() Follower { return &claudeFollower{} },
	tools: toolSet{
		byKind: map[Kind][]string{
			KindRead:  {"read", "notebookread", "grep", "glob", "ls", "webfetch", "websearch", "bashoutput", "taskoutput", "skill", "toolsearch"},
			KindEdit:  {"write", "edit", "multiedit", "notebookedit"},
			KindShell: {"bash", "powershell"},
			KindNote: {"todowrite", "todoread", "taskcreate", "taskupdate", "taskget", "tasklist", "enterplanmode", "exitplanmode", "askuserquestion",
				"listagents", "schedulewakeup", "taskstop", "killshell"},
		},
		questions:   []string{"askuserquestion"},
		delegations: []string{"task", "agent", "sendmessage"},
	},
}

func readClaudeOrigin(line []byte) (dir string, isSubagent bool) {
	var record struct {
		Cwd       string `json:"cwd"`
		Sidechain bool   `json:"isSidechain"`
	}
	_ = json.Unmarshal(line, &record) // an invalid record has no origin
	return record.Cwd, record.Sidechain
}

type claudeRecord struct {
	Time     time.Time `json:"timestamp"`
	Cwd      string    `json:"cwd"`
	PromptID string    `json:"promptId"`
	// TurnPromptID is the id with which a prompt was submitted. A fork overwrites PromptID in the history that it copies.
	TurnPromptID string `json:"turnPromptId"`
	Sidechain    bool   `json:"isSidechain"`
	Meta         bool   `json:"isMeta"`
	Compaction   bool   `json:"isCompactSummary"`
	APIError     bool   `json:"isApiErrorMessage"`
	Message      struct {
		Content json.RawMessage `json:"content"`
	} `json:"message"`
	ToolUseResult json.RawMessage `json:"toolUseResult"`
	Attachment    struct {
		Prompt json.RawMessage `json:"prompt"`
	} `json:"attachment"`
}

type claudeFollower struct {
	turnTracker
	// hasMainAgentMessage is true after the first message of the main agent. A subagent's own file has none.
	hasMainAgentMessage bool
}

func isClaude(first formatProbe) bool {
	return first.Seq == nil && (first.SessionID != nil || first.UUID != nil)
}

func (f *claudeFollower) ParseLine(line []byte) ([]Event, error) {
	var head struct {
		Type       string `json:"type"`
		Subtype    any    `json:"subtype"`
		Attachment any    `json:"attachment"`
		HookErrors any    `json:"hookErrors"`
	}
	if err := decodeRecord(line, &head, ""); err != nil {
		return nil, err
	}
	// A stop hook that continues the turn is listed as an error.
	if hookErrors, _ := head.HookErrors.([]any); head.Subtype == "stop_hook_summary" && len(hookErrors) == 0 {
		return f.Flush(), nil
	}
	attachment, _ := head.Attachment.(map[string]any)
	queued := attachment["type"] == "queued_command"
	if head.Type != "user" && head.Type != "assistant" && !queued {
		return nil, nil
	}
	var record claudeRecord
	if err := decodeRecord(line, &record, ""); err != nil {
		return nil, err
	}
	if queued {
		prompt := extractText(record.Attachment.Prompt)
		return f.setTimestamps(record.Time, append([]Event{NewPromptEvent(f.turnID, prompt)}, ParseClaudeNotifications(prompt)...)), nil
	}
	if record.Message.Content == nil {
		return nil, errors.New(`field "message.content": missing`)
	}
	f.hasMainAgentMessage = f.hasMainAgentMessage || !record.Sidechain
	// A subagent's tool calls count as the session's work, but its messages are not the agent's or the user's.
	isPrimarySpeaker := !record.Sidechain || !f.hasMainAgentMessage
	if head.Type == "user" {
		return f.setTimestamps(record.Time, f.translateUser(record, isPrimarySpeaker)), nil
	}
	return f.setTimestamps(record.Time, f.translateAssistant(record, isPrimarySpeaker)), nil
}

func (f *claudeFollower) translateAssistant(record claudeRecord, isPrimarySpeaker bool) []Event {
	if record.APIError && isPrimarySpeaker {
		end := NewTurnEndEvent(f.turnID, Errored)
		end.Text = extractText(record.Message.Content)
		return []Event{end}
	}
	var events []Event
	for _, part := range parseBlocks(record.Message.Content) {
		switch {
		case part.Type == "tool_use":
			call := NewCallEvent(part.ID, part.Name, part.Input)
			call.Cwd = record.Cwd
			events = append(events, call)
		case part.Type == "text" && isPrimarySpeaker:
			events = append(events, newTextEvents(Assistant, part.Text)...)
		case part.Type == "thinking" && isPrimarySpeaker:
			events = append(events, newTextEvents(Reasoning, part.Thinking)...)
		}
	}
	return events
}

func (f *claudeFollower) translateUser(record claudeRecord, isPrimarySpeaker bool) []Event {
	var events []Event
	var words []string
	for _, part := range parseBlocks(record.Message.Content) {
		switch {
		case part.Type == "tool_result":
			result := BuildClaudeFailureResult(part.ToolUseID, extractText(part.Content))
			if !part.IsError {
				result = NewResultEvent(part.ToolUseID, result.Text)
				result.ExitCode = parseClaudeOutput(record.ToolUseResult).inferExitCode()
			}
			events = append(events, result, NewStepEndEvent(part.ToolUseID))
		case part.Type != "text" || !isPrimarySpeaker || record.Meta || record.Compaction:
		case strings.HasPrefix(part.Text, "[Request interrupted by user"):
			events = append(events, NewTurnEndEvent(f.turnID, Interrupted))
		case !hasAnyPrefix(part.Text, "<command-name>", "<local-command-", "<bash-", "<ide_", "<system-reminder>"):
			words = append(words, slashCommandPattern.ReplaceAllString(part.Text, "$1 $2"))
		}
	}
	if len(words) > 0 {
		prompt := strings.Join(words, "\n")
		events = slices.Concat(events, f.startTurn(cmp.Or(record.TurnPromptID, record.PromptID), prompt), ParseClaudeNotifications(prompt))
	}
	f.turnID = cmp.Or(f.turnID, record.PromptID) // for a reader that starts within a turn
	return events
}

var (
	// slashCommandPattern matches a stored command that prompts the model. Other commands start with <command-name>.
	slashCommandPattern = regexp.MustCompile(`(?s)^<command-message>.*?<command-name>(.*?)</command-name>\s*(?:<command-args>(.*)</command-args>)?`)
	claudeExitPattern   = regexp.MustCompile(`^(?:Error: )?Exit code (\d{1,9})\b`)
	// claudeJobPattern captures the call and the summary of a background command's notification.
	claudeJobPattern     = regexp.MustCompile(`(?s)^.*?<tool-use-id>([^<]+)</tool-use-id>.*?<summary>(.*?)</summary>`)
	claudeJobExitPattern = regexp.MustCompile(`(?s)^Background command .*exit code (\d{1,9})\)?$`)
)

// ParseClaudeNotifications returns the exits of background commands that prompt reports, if Claude Code generated it.
func ParseClaudeNotifications(prompt string) (events []Event) {
	const tag = "<task-notification>"
	if !strings.HasPrefix(strings.TrimSpace(prompt), tag) {
		return nil
	}
	prompt, _, _ = strings.Cut(prompt, "<result>") // a subagent's report is free text
	for notification := range strings.SplitSeq(prompt, tag) {
		if match := claudeJobPattern.FindStringSubmatch(notification); match != nil && strings.HasPrefix(match[2], "Background command ") {
			events = append(events, NewJobExitEvents(match[1], match[2], extractNumber(claudeJobExitPattern, match[2]))...)
		}
	}
	return events
}

// BuildClaudeFailureResult returns the result event of a call that failed with text.
func BuildClaudeFailureResult(id, text string) Event {
	result := NewResultEvent(id, text)
	result.IsError, result.ExitCode = true, extractNumber(claudeExitPattern, text)
	return result
}

// BuildClaudeSuccessResult returns the result event of a call that a hook reports as successful. The hook receives the
// tool's structured response, not its text.
func BuildClaudeSuccessResult(call Event, response json.RawMessage) Event {
	output := parseClaudeOutput(response)
	result := NewResultEvent(call.ID, cmp.Or(extractText(response), output.File.Content))
	switch {
	case output.Stdout != nil:
		result.Text = strings.TrimSpace(*output.Stdout + "\n" + output.Stderr)
		result.ExitCode, result.IsError = output.inferExitCode(), output.Interrupted
		if output.BackgroundTaskID != "" { // also a command that outlasted its timeout
			result.Text = strings.TrimSpace("Command running in background with ID: " + output.BackgroundTaskID + "\n" + result.Text)
		}
	case result.Text == "" && ParseAction(call.Tool, nil).Kind != KindEdit: // an edit's data repeats the whole file
		result.Text = cmp.Or(extractText(output.Content), stripBlobs(response))
	}
	return result
}

type claudeOutput struct {
	Stdout           *string `json:"stdout"`
	Stderr           string  `json:"stderr"`
	Interrupted      bool    `json:"interrupted"`
	BackgroundTaskID string  `json:"backgroundTaskId"`
	// ExitCodeInterpretation is set for a nonzero exit code that is not a failure, such as grep's 1.
	ExitCodeInterpretation string          `json:"returnCodeInterpretation"`
	Content                json.RawMessage `json:"content"`
	File                   struct {
		Content string `json:"content"`
	} `json:"file"`
}

func parseClaudeOutput(data json.RawMessage) (output claudeOutput) {
	_ = json.Unmarshal(data, &output) // the schema differs by tool
	return output
}

// inferExitCode returns 0 for a command that completed, and otherwise nil. Claude Code reports other codes as failed calls.
func (o claudeOutput) inferExitCode() *int {
	if o.Stdout == nil || o.Interrupted || o.BackgroundTaskID != "" || o.ExitCodeInterpretation != "" {
		return nil
	}
	return new(0)
}

// extractNumber returns the number that a pattern captures in text, if it does.
func extractNumber(pattern *regexp.Regexp, text string) *int {
	match := pattern.FindStringSubmatch(text)
	if match == nil {
		return nil
	}
	number, err := strconv.Atoi(match[1])
	if err != nil {
		return nil
	}
	return &number
}
