package transcript

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// Current Codex models call tools from a script, which they pass to the wrapper tool exec. The wrapper yields no event:
// a script's output is whatever it chose to print. This file reads the items that record the script's own calls.

type codexItem struct {
	Type    string          `json:"type"`
	ID      string          `json:"id"`
	Status  string          `json:"status"`
	Content json.RawMessage `json:"content"`
	// Text is set in a Plan.
	Text string `json:"text"`
	// These are set in a CommandExecution.
	Command  json.RawMessage `json:"command"`
	Cwd      string          `json:"cwd"`
	Output   string          `json:"aggregated_output"`
	ExitCode *int            `json:"exit_code"`
	// These are set in a FileChange.
	Changes map[string]struct {
		Type     string `json:"type"`
		Content  string `json:"content"`
		Diff     string `json:"unified_diff"`
		MovePath string `json:"move_path"`
	} `json:"changes"`
	Stdout string `json:"stdout"`
	Stderr string `json:"stderr"`
	// These are set in an McpToolCall.
	Server    string          `json:"server"`
	Tool      string          `json:"tool"`
	Arguments json.RawMessage `json:"arguments"`
	Result    struct {
		Content json.RawMessage `json:"content"`
	} `json:"result"`
	Error struct {
		Message string `json:"message"`
	} `json:"error"`
}

// translateItem handles a completed item. A command's item is written before its hook runs, and has the exit code that the hook
// input lacks.
func (f *codexFollower) translateItem(p codexPayload) []Event {
	var item codexItem
	_ = json.Unmarshal(p.Item, &item) // the schema differs by item type
	_, isCalled := f.resultEmitted[item.ID]
	var call Event
	result := NewResultEvent(item.ID, "")
	switch {
	case item.Type == "UserMessage":
		p.Message = extractText(item.Content)
		return f.translateUser(p)
	case item.Type == "AgentMessage" && f.hasMessageItems:
		return newTextEvents(Assistant, extractText(item.Content))
	case item.Type == "AgentMessage":
		text := extractText(item.Content)
		if f.hasMessageItems = true; f.lastEvent.Type == Assistant && f.lastEvent.Text == text {
			return nil
		}
		return newTextEvents(Assistant, text)
	case item.Type == "CommandExecution":
		if !isCalled && item.Command != nil {
			call = NewCallEvent(item.ID, "shell", encodeArguments(arguments{"command": item.Command, "workdir": parseFileURL(item.Cwd)}))
		}
		result.Text, result.ExitCode = item.Output, item.ExitCode
	case isCalled: // the call's own output follows
		return nil
	case item.Type == "FileChange":
		call = NewCallEvent(item.ID, "apply_patch", encodeArguments(arguments{"command": item.buildPatch()}))
		result.Text, result.IsError = item.Stdout+item.Stderr, item.Status != "completed"
	case item.Type == "McpToolCall":
		call = NewCallEvent(item.ID, "mcp__"+item.Server+"__"+item.Tool, item.Arguments)
		result.Text, result.IsError = cmp.Or(extractText(item.Result.Content), item.Error.Message), item.Status != "completed"
	case item.Type == "Plan" && f.hasMessageItems: // a proposal, which claims nothing
		return newTextEvents(Reasoning, item.Text)
	default:
		return nil
	}
	events := f.emitResult(result)
	if call.Type != "" {
		call.Cwd = f.cwd
		events = slices.Insert(events, 0, call)
	}
	if f.lastEvent.Type == TurnEnd && !f.isTurnEmpty {
		f.lateEvents = append(f.lateEvents, events...)
		return nil
	}
	return events
}

func encodeArguments(args arguments) json.RawMessage {
	maps.DeleteFunc(args, func(_ string, value any) bool { text, isString := value.(string); return isString && text == "" })
	var encoded strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(args) // the values are strings and valid JSON
	return json.RawMessage(strings.TrimSpace(encoded.String()))
}

// parseFileURL returns the path of a file URL, and any other text unchanged.
func parseFileURL(text string) string {
	if parsed, err := url.Parse(text); err == nil && parsed.Scheme == "file" {
		return parsed.Path
	}
	return text
}

// buildPatch returns the changes of a FileChange in the format of apply_patch.
func (item codexItem) buildPatch() string {
	var patch strings.Builder
	patch.WriteString("*** Begin Patch\n")
	for _, path := range slices.Sorted(maps.Keys(item.Changes)) {
		switch change := item.Changes[path]; change.Type {
		case "add":
			fmt.Fprintf(&patch, "*** Add File: %s\n", path)
			for line := range strings.Lines(change.Content) {
				fmt.Fprintf(&patch, "+%s\n", strings.TrimSuffix(line, "\n"))
			}
		case "delete":
			fmt.Fprintf(&patch, "*** Delete File: %s\n", path)
		default:
			fmt.Fprintf(&patch, "*** Update File: %s\n", path)
			if change.MovePath != "" {
				fmt.Fprintf(&patch, "*** Move to: %s\n", change.MovePath)
			}
			fmt.Fprintf(&patch, "%s\n", strings.TrimSuffix(change.Diff, "\n"))
		}
	}
	return patch.String() + "*** End Patch"
}

// scriptArgumentPattern captures an argument of exec_command whose value is a string literal.
var scriptArgumentPattern = regexp.MustCompile(`\b(cmd|workdir)["']?\s*:\s*("(?:[^"\\]|\\.)*"|'[^'\\]*'|` + "`[^`$\\\\]*`)")

// CompleteCall adds the workdir of a script's command, which is otherwise logged only when the command ends.
func (f *codexFollower) CompleteCall(call Event) Event {
	action := ParseAction(call.Tool, call.Args)
	if _, isCalled := f.resultEmitted[call.ID]; isCalled || action.Kind != KindShell || action.Dir != "" {
		return call
	}
	sources := strings.Split(f.script, "exec_command(")[1:]
	for _, source := range sources {
		literals := map[string]string{}
		for _, match := range slices.Backward(scriptArgumentPattern.FindAllStringSubmatch(source, -1)) {
			value := match[2][1 : len(match[2])-1]
			_ = json.Unmarshal([]byte(match[2]), &value) // other quotes have no escapes
			literals[match[1]] = value
		}
		if literals["workdir"] != "" && (literals["cmd"] == action.Command || literals["cmd"] == "" && len(sources) == 1) {
			call.Args = encodeArguments(arguments{"command": action.Command, "workdir": literals["workdir"]})
			break
		}
	}
	return call
}
