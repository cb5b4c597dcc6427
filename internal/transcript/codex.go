package transcript

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// This file parses Codex's rollout files. Prompts are read from event_msg records, because messages with the user role
// also contain text that Codex injects.

var codexFormat = &Format{
	Name: Codex, matches: isCodex, readOrigin: readCodexOrigin,
	NewFollower: func() Follower {
		return &codexFollower{resultEmitted: map[string]bool{}, partialResults: map[string]*Event{}, polledProcesses: map[string]string{}, wrapperCalls: map[string]bool{}}
	},
	tools: toolSet{
		byKind: map[Kind][]string{
			KindRead:  {"readfile", "viewimage", "grepfiles", "listdir", "websearch", "toolsearch"},
			KindEdit:  {"applypatch"},
			KindShell: {"bash", "shell", "shellcommand", "localshell", "execcommand"},
			KindNote: {"updateplan", "creategoal", "getgoal", "updategoal", "requestuserinput",
				"requestuserinputasync", "sendmessagetouserasync", "listagentmodels", "collaborationlistagents", "clocksleep", "clockcurrtime"},
		},
		questions: []string{"requestuserinput"},
		delegations: []string{
			"spawnagent", "waitagent", "sendinput", "resumeagent", "closeagent", "collaborationspawnagent", "collaborationwaitagent",
			"collaborationsendmessage", "collaborationfollowuptask", "collaborationinterruptagent",
		},
	},
}

func readCodexOrigin(line []byte) (dir string, isSubagent bool) {
	var record struct {
		Payload struct {
			Cwd    string `json:"cwd"`
			Source any    `json:"source"`
		} `json:"payload"`
	}
	_ = json.Unmarshal(line, &record) // an invalid record has no origin
	source, _ := record.Payload.Source.(map[string]any)
	return record.Payload.Cwd, source["subagent"] != nil
}

type codexPayload struct {
	Cwd         string          `json:"cwd"`
	TurnID      string          `json:"turn_id"`
	Role        string          `json:"role"`
	Message     string          `json:"message"`
	Content     json.RawMessage `json:"content"`
	Summary     json.RawMessage `json:"summary"`
	CallID      string          `json:"call_id"`
	Namespace   string          `json:"namespace"`
	Name        string          `json:"name"`
	Arguments   json.RawMessage `json:"arguments"`
	Input       json.RawMessage `json:"input"`
	Action      json.RawMessage `json:"action"`
	Output      json.RawMessage `json:"output"`
	Item        json.RawMessage `json:"item"`
	HistoryMode string          `json:"history_mode"`
	// StartOrdinal is the first record of a subagent's own, after the history that it copied from its parent.
	StartOrdinal int64 `json:"subagent_history_start_ordinal"`
}

type codexFollower struct {
	turnTracker
	// latestTurnID is the id of the newest turn, which may have no prompt yet.
	latestTurnID string
	// cwd is the working directory of the newest turn.
	cwd string
	// resultEmitted has an entry for each call ID. The value is true once the result was emitted.
	resultEmitted map[string]bool
	// partialResults maps a process ID to the output so far of a command that outlived its call.
	partialResults map[string]*Event
	// polledProcesses maps a call ID to the process that the call polls.
	polledProcesses map[string]string
	// wrapperCalls has the ids of the running calls of exec and wait, and script is the source of the last exec.
	wrapperCalls map[string]bool
	script       string
	// hasMessageItems is true if the agent's messages are read from items, which a compaction's summary has none of.
	hasMessageItems bool
	// isTurnEmpty is true from the start of a turn until its first event. A compaction and a blocked prompt have none.
	isTurnEmpty bool
	// lateEvents are those of commands that ended after their turn. They precede the next prompt.
	lateEvents []Event
	// startOrdinal is codexPayload.StartOrdinal.
	startOrdinal int64
}

var codexTranslations = map[string]func(*codexFollower, codexPayload) []Event{
	"session_meta/": (*codexFollower).recordContext,
	"turn_context/": (*codexFollower).recordContext,
	"event_msg/task_started": func(f *codexFollower, p codexPayload) []Event {
		f.isTurnEmpty = true
		return f.recordContext(p)
	},
	"event_msg/user_message":   (*codexFollower).translateUser,
	"event_msg/item_completed": (*codexFollower).translateItem,
	"event_msg/task_complete":  func(f *codexFollower, p codexPayload) []Event { return f.endTurn(p, Completed) },
	"event_msg/turn_aborted":   func(f *codexFollower, p codexPayload) []Event { return f.endTurn(p, Interrupted) },
	"response_item/message":    (*codexFollower).translateAssistant,
	"response_item/reasoning": func(_ *codexFollower, p codexPayload) []Event {
		return newTextEvents(Reasoning, extractText(p.Summary))
	},
	"response_item/function_call":           (*codexFollower).translateCall,
	"response_item/custom_tool_call":        (*codexFollower).translateCall,
	"response_item/local_shell_call":        (*codexFollower).translateCall,
	"response_item/function_call_output":    (*codexFollower).translateOutput,
	"response_item/custom_tool_call_output": (*codexFollower).translateOutput,
}

func isCodex(first formatProbe) bool {
	return first.Payload != nil && slices.Contains([]string{"session_meta", "turn_context", "event_msg", "response_item"}, first.Type)
}

func (f *codexFollower) ParseLine(line []byte) ([]Event, error) {
	var head struct {
		Type    string          `json:"type"`
		Payload json.RawMessage `json:"payload"`
	}
	if err := decodeRecord(line, &head, ""); err != nil {
		return nil, err
	}
	var inner struct {
		Type string `json:"type"`
	}
	_ = json.Unmarshal(head.Payload, &inner) // a payload with another schema has no known type
	translate := codexTranslations[head.Type+"/"+inner.Type]
	if translate == nil {
		return nil, nil
	}
	var record struct {
		Time    time.Time    `json:"timestamp"`
		Ordinal int64        `json:"ordinal"`
		Payload codexPayload `json:"payload"`
	}
	if err := decodeRecord(line, &record, ""); err != nil {
		return nil, err
	}
	events := translate(f, record.Payload)
	f.startOrdinal = max(f.startOrdinal, record.Payload.StartOrdinal)
	for index := range events {
		events[index].Inherited = record.Ordinal < f.startOrdinal
	}
	f.isTurnEmpty = f.isTurnEmpty && len(events) == 0
	return f.setTimestamps(record.Time, events), nil
}

func (f *codexFollower) recordContext(p codexPayload) []Event {
	f.latestTurnID = cmp.Or(p.TurnID, f.latestTurnID)
	f.cwd, f.hasMessageItems = cmp.Or(p.Cwd, f.cwd), f.hasMessageItems || p.HistoryMode == "paginated"
	return nil
}

// translateUser emits a prompt once, although some versions record it in two forms.
func (f *codexFollower) translateUser(p codexPayload) []Event {
	if f.lastEvent.Type == User && f.lastEvent.Text == strings.TrimSpace(p.Message) {
		return nil
	}
	late := f.lateEvents
	f.lateEvents = nil
	return append(late, f.startTurn(cmp.Or(p.TurnID, f.latestTurnID), p.Message)...)
}

func (f *codexFollower) translateAssistant(p codexPayload) []Event {
	if p.Role != "assistant" || f.hasMessageItems {
		return nil
	}
	return newTextEvents(Assistant, extractText(p.Content))
}

func (f *codexFollower) endTurn(p codexPayload, reason string) []Event {
	if f.isTurnEmpty {
		return nil
	}
	var events []Event
	for _, process := range slices.Sorted(maps.Keys(f.partialResults)) {
		events = append(events, f.emitResult(*f.partialResults[process])...)
	}
	clear(f.partialResults)
	return append(events, NewTurnEndEvent(cmp.Or(p.TurnID, f.turnID), reason))
}

func (f *codexFollower) translateCall(p codexPayload) []Event {
	args := unquoteArguments(p.Arguments)
	for _, other := range []json.RawMessage{p.Input, p.Action} {
		if args == nil {
			args = other
		}
	}
	if p.Name == "exec" || p.Name == "wait" && bytes.Contains(args, []byte(`"cell_id"`)) {
		f.wrapperCalls[p.CallID], f.script = true, cmp.Or(extractText(p.Input), f.script)
		return nil
	}
	var poll struct {
		Process int    `json:"session_id"`
		Chars   string `json:"chars"`
	}
	if p.Name == "write_stdin" && json.Unmarshal(args, &poll) == nil && poll.Chars == "" {
		f.polledProcesses[p.CallID] = strconv.Itoa(poll.Process)
		return nil
	}
	f.resultEmitted[p.CallID] = false
	call := NewCallEvent(p.CallID, p.Namespace+cmp.Or(p.Name, "local_shell"), args)
	call.Cwd = f.cwd
	return []Event{call}
}

// translateOutput concatenates the output of a long-running command's polls into one result for its call.
func (f *codexFollower) translateOutput(p codexPayload) []Event {
	text := extractText(p.Output)
	// A reader that starts within a turn may not have seen the wrapper's call.
	if _, isCalled := f.resultEmitted[p.CallID]; f.wrapperCalls[p.CallID] || !isCalled && strings.HasPrefix(text, "Script ") {
		delete(f.wrapperCalls, p.CallID)
		return nil
	}
	result, process := parseCodexOutput(p.CallID, text)
	if polled, isPoll := f.polledProcesses[p.CallID]; isPoll {
		delete(f.polledProcesses, p.CallID)
		partial := f.partialResults[polled]
		if partial == nil {
			return nil
		}
		delete(f.partialResults, polled)
		partial.Text, partial.ExitCode = partial.Text+result.Text, result.ExitCode
		result = *partial
	}
	if process != "" {
		f.partialResults[process] = &result
		return nil
	}
	return f.emitResult(result)
}

func (f *codexFollower) emitResult(result Event) []Event {
	if f.resultEmitted[result.ID] {
		return nil
	}
	f.resultEmitted[result.ID] = true
	return []Event{result, NewStepEndEvent(result.ID)}
}

var (
	codexHeaderPattern  = regexp.MustCompile(`^(?:Command: (?s:.*?)\n)??(?:(?:Chunk ID:|Wall time:|Exit code:|Process|Original token count:|Total output lines:) .*\n)+Output:\n?`)
	codexExitPattern    = regexp.MustCompile(`(?m)^(?:Exit code:|Process exited with code) (-?\d{1,9})$`)
	codexProcessPattern = regexp.MustCompile(`(?m)^Process running with session ID (\d+)$`)
)

// BuildCodexResult returns the result event of a call that a hook reports as finished. A shell result has no exit code.
func BuildCodexResult(call Event, response json.RawMessage) Event {
	if ParseAction(call.Tool, nil).Kind == KindShell {
		return NewResultEvent(call.ID, extractText(response))
	}
	result, _ := parseCodexOutput(call.ID, cmp.Or(extractText(response), stripBlobs(response)))
	return result
}

// parseCodexOutput strips the header or JSON envelope from a tool's output. process is set if the command is still running.
func parseCodexOutput(id, text string) (result Event, process string) {
	var wrapped struct {
		Output   *string `json:"output"`
		Metadata struct {
			ExitCode *int `json:"exit_code"`
		} `json:"metadata"`
	}
	if json.Unmarshal([]byte(text), &wrapped) == nil && wrapped.Output != nil && wrapped.Metadata.ExitCode != nil {
		result = NewResultEvent(id, *wrapped.Output)
		result.ExitCode = wrapped.Metadata.ExitCode
		return result, ""
	}
	header := codexHeaderPattern.FindString(text)
	result = NewResultEvent(id, text[len(header):])
	result.ExitCode = extractNumber(codexExitPattern, header)
	result.IsError = header == "" && hasAnyPrefix(text, "apply_patch verification failed", "Command blocked by PreToolUse hook", "aborted by user", "exec_command failed")
	if match := codexProcessPattern.FindStringSubmatch(header); match != nil {
		process = match[1]
	}
	return result, process
}
