package transcript

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// This file parses GitHub Copilot CLI's events.jsonl.

// Copilot is the name of GitHub Copilot CLI.
const Copilot = "copilot"

var copilotFormat = &Format{
	Name: Copilot, matches: isCopilot, readOrigin: readCopilotOrigin,
	NewFollower: func() Follower {
		return &copilotFollower{jobs: map[string]*copilotJob{}, subagentCallIDs: map[string]string{}, subagentCallCounts: map[string]int{}}
	},
	tools: toolSet{
		byKind: map[Kind][]string{
			KindRead:  {"view", "grep", "rg", "glob", "webfetch", "websearch", "readbash", "listbash", "readpowershell", "listagents", "skill", "sessionstoresql", "fetchcopilotclidocumentation"},
			KindEdit:  {"create", "edit", "strreplaceeditor", "applypatch"},
			KindShell: {"bash", "powershell"},
			KindNote:  {"sql", "reportintent", "updatetodo", "taskcomplete", "exitplanmode", "askuser"},
		},
		questions:   []string{"askuser"},
		delegations: []string{"task", "readagent"},
	},
}

type copilotRecord struct {
	Type string    `json:"type"`
	Time time.Time `json:"timestamp"`
	// Subagent is set in the records of a subagent, which are in its parent's log.
	Subagent string          `json:"agentId"`
	Data     json.RawMessage `json:"data"`
}

// copilotData has the fields of all the record types that are translated.
type copilotData struct {
	Content                 string `json:"content"`
	Reasoning               string `json:"reasoningText"`
	MessageID               string `json:"messageId"`
	Source                  string `json:"source"`
	IsAutopilotContinuation bool   `json:"isAutopilotContinuation"`
	ToolRequests            []struct {
		ID        string          `json:"toolCallId"`
		Name      string          `json:"name"`
		Arguments json.RawMessage `json:"arguments"`
	} `json:"toolRequests"`

	CallID          string `json:"toolCallId"`
	Model           string `json:"model"`
	Success         bool   `json:"success"`
	IsUserRequested bool   `json:"isUserRequested"`
	Result          struct {
		Content string `json:"content"`
	} `json:"result"`
	Error struct {
		Message string `json:"message"`
	} `json:"error"`

	Message string `json:"message"`
	Summary string `json:"summary"`
	Kind    struct {
		ShellID  string `json:"shellId"`
		ExitCode *int   `json:"exitCode"`
	} `json:"kind"`
}

// copilotJob is a background command whose exit has not been emitted. exitCode is set once a notification has reported it.
type copilotJob struct {
	callID   string
	exitCode *int
}

type copilotFollower struct {
	turnTracker
	// promptID identifies the prompt that a hook has reported and the log has yet to show.
	promptID string
	// isContinued is true from a stop that a hook has blocked until the prompt that follows.
	isContinued bool
	// jobs is keyed by shell id.
	jobs map[string]*copilotJob
	// subagentCallIDs maps the log's id of a subagent's pending call to the id from BuildSubagentCallID.
	subagentCallIDs    map[string]string
	subagentCallCounts map[string]int
}

func isCopilot(record formatProbe) bool { return record.Type == "session.start" && record.Seq == nil }

func readCopilotOrigin(line []byte) (dir string, isSubagent bool) {
	var record struct {
		Data struct {
			Context struct {
				Cwd string `json:"cwd"`
			} `json:"context"`
		} `json:"data"`
	}
	_ = json.Unmarshal(line, &record) // an invalid record has no origin
	return record.Data.Context.Cwd, false
}

var copilotTranslators = map[string]func(*copilotFollower, copilotRecord, copilotData) []Event{
	"user.message":            (*copilotFollower).translatePrompt,
	"assistant.message":       (*copilotFollower).translateMessage,
	"tool.execution_complete": (*copilotFollower).translateResult,
	"system.notification":     (*copilotFollower).recordNotification,
	"session.task_complete":   (*copilotFollower).translateTurnEnd,
	"session.error":           (*copilotFollower).translateTurnEnd,
	"abort":                   (*copilotFollower).translateTurnEnd,
}

func (f *copilotFollower) ParseLine(line []byte) ([]Event, error) {
	var record copilotRecord
	if err := decodeRecord(line, &record, ""); err != nil {
		return nil, err
	}
	if record.Subagent == "" && (record.Type == "hook.start" || record.Type == "hook.end") {
		f.recordHook(record.Data)
	}
	translate := copilotTranslators[record.Type]
	if translate == nil {
		return nil, nil
	}
	var data copilotData
	if err := decodeRecord(record.Data, &data, "data."); err != nil {
		return nil, err
	}
	return f.setTimestamps(record.Time, translate(f, record, data)), nil
}

// BuildCopilotTurnID returns the id of the prompt or stop whose hook has timestamp, the only value that it shares with the log.
func BuildCopilotTurnID(timestamp time.Time) string {
	return strconv.FormatInt(timestamp.UnixMilli(), 10)
}

// recordHook notes the ids under which hooks report a prompt and the end of a turn.
func (f *copilotFollower) recordHook(data json.RawMessage) {
	var hook struct {
		Type  string `json:"hookType"`
		Input struct {
			Millis int64 `json:"timestamp"`
		} `json:"input"`
		Output struct {
			Decision string `json:"decision"`
		} `json:"output"`
	}
	_ = json.Unmarshal(data, &hook) // the schema differs by hook type
	switch id := BuildCopilotTurnID(time.UnixMilli(hook.Input.Millis)); {
	case hook.Type == "agentStop" && hook.Output.Decision == "block":
		f.isContinued, f.lastEvent = true, Event{}
	case hook.Input.Millis == 0:
	case hook.Type == "agentStop":
		f.turnID = id
	case hook.Type == "userPromptSubmitted":
		f.promptID = id
	}
}

// copilotPlanPattern matches the marker of plan mode, and the instructions that the terminal UI adds after it.
var copilotPlanPattern = regexp.MustCompile(`(?s)^\[\[PLAN]] (?:I want to create an implementation plan\..*?\n\nMy request: )?`)

// TrimCopilotPrompt removes the text that Copilot puts before a prompt in plan mode.
func TrimCopilotPrompt(prompt string) string {
	return prompt[len(copilotPlanPattern.FindString(prompt)):]
}

func (f *copilotFollower) translatePrompt(record copilotRecord, data copilotData) []Event {
	if record.Subagent != "" || strings.HasPrefix(data.Source, "skill-") {
		return nil
	}
	events := f.startTurn(cmp.Or(f.promptID, data.MessageID), TrimCopilotPrompt(data.Content))
	if prompt := &events[len(events)-1]; data.IsAutopilotContinuation || data.Source == "system" {
		*prompt = Event{Type: TurnStart, Key: prompt.Key}
	} else if f.isContinued {
		*prompt = ConvertToContinuation(*prompt)
	}
	f.promptID, f.isContinued = "", false
	return events
}

func (f *copilotFollower) translateMessage(record copilotRecord, data copilotData) (events []Event) {
	for _, shellID := range slices.Sorted(maps.Keys(f.jobs)) {
		if job := f.jobs[shellID]; job.exitCode != nil {
			events = append(events, NewJobExitEvents(job.callID, "", job.exitCode)...)
			delete(f.jobs, shellID)
		}
	}
	if record.Subagent == "" {
		events = slices.Concat(events, newTextEvents(Reasoning, data.Reasoning), newTextEvents(Assistant, data.Content))
	}
	for _, request := range data.ToolRequests {
		id := request.ID
		if record.Subagent != "" {
			prefix := BuildSubagentCallPrefix(record.Subagent, request.Arguments)
			f.subagentCallCounts[prefix]++
			id = prefix + strconv.Itoa(f.subagentCallCounts[prefix])
			f.subagentCallIDs[request.ID] = id
		}
		events = append(events, NewCallEvent(id, request.Name, request.Arguments))
	}
	return events
}

// BuildSubagentCallPrefix returns the id of a subagent's call, without the number of its occurrence. Copilot's hooks
// have no call id, and it writes no log while a subagent runs, so both sides derive the id from what they share.
func BuildSubagentCallPrefix(subagent string, args json.RawMessage) string {
	canonical, _ := json.Marshal(parseArguments(args)) // decoded JSON always encodes, with sorted keys
	return fmt.Sprintf("sub-%.8x-", sha256.Sum256(append([]byte(subagent), canonical...)))
}

func (f *copilotFollower) translateResult(record copilotRecord, data copilotData) (events []Event) {
	id := data.CallID
	if record.Subagent != "" {
		id = f.subagentCallIDs[id]
		delete(f.subagentCallIDs, data.CallID)
	}
	result := BuildCopilotResult(id, cmp.Or(data.Result.Content, data.Error.Message), !data.Success)
	if match := copilotExitPattern.FindStringSubmatch(result.Text); match != nil && f.jobs[match[1]] != nil {
		events = NewJobExitEvents(f.jobs[match[1]].callID, result.Text, result.ExitCode)
		delete(f.jobs, match[1])
		result.Text, result.ExitCode = strings.TrimSpace(match[0]), nil
	} else if match := copilotRunningPattern.FindStringSubmatch(result.Text); match != nil && f.jobs[match[1]] == nil {
		f.jobs[match[1]] = &copilotJob{callID: id}
	}
	// Copilot itself reads the output of a job that has ended, with a result that has no model and no call.
	if id == "" || data.IsUserRequested || (data.Model == "" && len(events) > 0) {
		return events
	}
	return slices.Concat([]Event{result, NewStepEndEvent(id)}, events)
}

var (
	copilotExitPattern     = regexp.MustCompile(`<(?:(?:detached command with )?shellId: (\S+) completed|exited) with exit code (-?\d{1,9})>\s*$`)
	copilotRunningPattern  = regexp.MustCompile(`<command (?:started in (?:detached )?background )?with shellId: ([^\s>.]+)(?:\. | is still running| moved to background| +is running in|>)[^>]*>?\s*$`)
	copilotGuidancePattern = regexp.MustCompile(`(?s)\n\nTool "[^"]*" succeeded\. Additional guidance from postToolUse hooks:\n.*`)
)

// BuildCopilotResult returns the result event for a tool's text, without the context that hooks have appended to it.
func BuildCopilotResult(id, text string, isError bool) Event {
	result := NewResultEvent(id, copilotGuidancePattern.ReplaceAllString(text, ""))
	result.IsError = isError
	if match := copilotExitPattern.FindStringSubmatch(result.Text); match != nil {
		exitCode, _ := strconv.Atoi(match[2]) // the pattern allows only a number that fits
		result.ExitCode = &exitCode
	} else if copilotRunningPattern.MatchString(result.Text) {
		result.Text = "[running in background]\n" + result.Text
	}
	return result
}

// recordNotification keeps a job's exit code until the next message, because its output usually follows.
func (f *copilotFollower) recordNotification(_ copilotRecord, data copilotData) []Event {
	if job := f.jobs[data.Kind.ShellID]; job != nil {
		job.exitCode = data.Kind.ExitCode
	}
	return nil
}

// translateTurnEnd translates the report with which autopilot ends a turn, an error, or an interruption.
func (f *copilotFollower) translateTurnEnd(record copilotRecord, data copilotData) []Event {
	switch {
	case record.Subagent != "":
		return nil
	case record.Type == "session.task_complete":
		return newTextEvents(Assistant, data.Summary)
	case record.Type == "abort":
		return []Event{NewTurnEndEvent(f.turnID, Interrupted)}
	}
	end := NewTurnEndEvent(f.turnID, Errored)
	end.Text = data.Message
	return []Event{end}
}
