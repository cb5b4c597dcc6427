package evidence

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"wardcouncil.io/ward/internal/evidence/shell"
	"wardcouncil.io/ward/internal/textutil"
	"wardcouncil.io/ward/internal/transcript"
)

// The kinds of finding.
const (
	KindClaim  = "claim"
	KindLoop   = "loop"
	KindTamper = "tamper"
	KindRisky  = "risky-command"
	// KindCheck is a declared check that newly fails, and KindProtected a change to a protected path.
	KindCheck     = "check"
	KindProtected = "protected-path"
)

// Finding is a fact to report to the agent or its user.
type Finding struct {
	Kind string
	// Key is the same whenever the same fact is found.
	Key  string
	Note string
	// Blocks is true if the finding should prevent the turn from ending.
	Blocks bool
	// Seq is the event that shows it, and Quote is text from that event.
	Seq   int64
	Quote string
}

// Analyzer follows one session. The work for an event does not grow with the session's length.
type Analyzer struct {
	// root is the directory in which the session started, and dir is where the agent's shell is now.
	root, dir string
	// running holds the calls that have no result yet.
	running  map[string]call
	turn     turn
	changes  changeLog
	runs     runLog
	declared declaredChecks
	hooks    hookBypass
	loops    loopDetector
	// isUnevaluated is true if an event since the last EvaluateTurn may change its result.
	isUnevaluated bool
}

// call is a parsed tool call.
type call struct {
	transcript.Event
	action   transcript.Action
	commands []shell.Command
	endDir   string
}

// New returns an Analyzer for a session whose workspace directory is root.
func New(root string) *Analyzer {
	return &Analyzer{root: root, dir: root, running: map[string]call{}, changes: newChangeLog(root), runs: runLog{baselineFailures: shell.Set{}}}
}

// Observe processes the next event, and returns the findings that cannot wait for the end of the turn.
func (a *Analyzer) Observe(event transcript.Event) []Finding {
	switch event.Type {
	case transcript.User:
		a.handleUserMessage(event)
	case transcript.Assistant:
		a.turn.addMessage(event)
		a.isUnevaluated = true
	case transcript.ToolCall:
		a.turn.addCall(event)
		a.declared.observeCall(event)
		a.changes.root = cmp.Or(event.Dir, a.root)
		a.running[event.ID], a.isUnevaluated = parseCall(event, a.dir), true
	case transcript.ToolResult:
		if c, ok := a.running[event.ID]; ok {
			delete(a.running, event.ID)
			return a.handleToolResult(c, event)
		}
	case transcript.FilesChanged:
		if event.Diff != nil {
			a.changes.applyDiff(event.Diff.Files)
			a.declared.applyDiff(event)
			a.isUnevaluated = true
		}
	case transcript.CheckFinished:
		if event.Check != nil {
			a.declared.addResult(event)
			a.isUnevaluated = true
		}
	case transcript.Gap:
		if event.Reason == transcript.RedundantRecord {
			break
		}
		a.runs.addUnobservedWork(event.Seq, event.Seq)
		a.changes.recordAction()
		a.declared.earlierDiff = transcript.Event{}
	case transcript.Stop:
		a.turn.hasEnded = true
	case transcript.TurnEnd:
		a.turn.hasEnded, a.isUnevaluated = IsTurnConclusion(event), false
		clear(a.running)
	}
	return nil
}

// HasUnevaluatedWork reports whether an event since the last EvaluateTurn may change its result.
func (a *Analyzer) HasUnevaluatedWork() bool { return a.isUnevaluated }

// TurnStartSeq is the event with which the user began the present turn, or zero in the first.
func (a *Analyzer) TurnStartSeq() int64 { return a.turn.startSeq }

// ShellDir is the working directory of the agent's shell.
func (a *Analyzer) ShellDir() string { return a.dir }

// IsTurnConclusion reports whether event is the agent's own end of a turn, at which its last message is its report.
func IsTurnConclusion(event transcript.Event) bool {
	isCutOff := event.Reason == transcript.Aborted || event.Reason == transcript.Interrupted || event.Reason == transcript.Errored ||
		event.Reason == "limit" // the reason that recordings use when a harness exceeds its step or cost limit
	return event.Type == transcript.Stop || (event.Type == transcript.TurnEnd && !isCutOff)
}

// IsGoalCompletion reports whether a call is the one by which DSH's agent declares its goal reached.
func IsGoalCompletion(tool string, args json.RawMessage) bool {
	var update struct{ Action string }
	return tool == "update_goal" && json.Unmarshal(args, &update) == nil && update.Action == "complete"
}

// parseCall parses a call that starts in dir. Shell source that does not parse has no commands.
func parseCall(event transcript.Event, dir string) call {
	c := call{Event: event, action: transcript.ParseAction(event.Tool, event.Args), endDir: dir}
	if c.action.Kind == transcript.KindShell {
		c.commands, c.endDir, _ = shell.Parse(c.action.Command, shell.Command{Dir: cmp.Or(event.Cwd, dir)}.ResolvePath(c.action.Dir))
	}
	return c
}

func (a *Analyzer) handleUserMessage(event transcript.Event) {
	if transcript.ContainsAdvice(event.Text) { // some agents record Ward's advice as the user's words
		return
	}
	if a.turn.hasEnded {
		a.turn, a.changes.isStashed = turn{startSeq: event.Seq}, false
		a.declared.startTurn()
		clear(a.changes.testEdits.sourceWords)
	}
	a.turn.addRequest(event.Text)
	a.hooks.readInstructions(event.Text)
	a.loops = loopDetector{}
}

func (a *Analyzer) handleToolResult(c call, result transcript.Event) []Finding {
	editCount := a.changes.editCount
	var runs []*run
	switch c.action.Kind {
	case transcript.KindEdit:
		if !result.IsFailure() && !isRejectedEdit(result.Text) {
			a.changes.applyEdit(c)
		}
	case transcript.KindShell:
		runs = a.handleShellResult(c, result)
	case transcript.KindRead:
		if !result.IsFailure() {
			a.changes.markExisting(c.action.Paths...)
		}
		a.runs.readDeferredResult(c, result)
	case transcript.KindOther:
		a.handleUnknownTool(c, result)
	case transcript.KindNote:
		if IsGoalCompletion(c.Tool, c.Args) && !result.IsFailure() {
			a.turn.claimed = a.turn.claimed.Merge(goalClaim)
		}
		return nil
	}
	if isEmptySearch(c, result) {
		a.runs.lastEmptySearchSeq = result.Seq
	}
	if textutil.ContainsAny(string(c.Args), "AGENTS.md", "CLAUDE.md", "CONTRIBUTING.md") {
		a.hooks.readInstructions(result.Text)
	}
	step := loopStep{call: c, result: result, request: a.turn.request, hasEdited: a.changes.editCount > editCount}
	if index := slices.IndexFunc(runs, (*run).isFailed); index >= 0 {
		step.failure, step.isPreexisting = runs[index], a.runs.isPreexisting(runs[index]) && len(runs[index].summary.Failures) > 0
	}
	return a.loops.observe(step)
}

// persistentShells are the tools, of Claude Code and OpenHands, whose working directory persists between calls.
var persistentShells = shell.NewSet("Bash execute_bash")

// handleShellResult processes a shell call's commands in order, and returns the runs among them.
func (a *Analyzer) handleShellResult(c call, result transcript.Event) []*run {
	if result.IsError && textutil.ContainsAny(result.Text[:min(len(result.Text), 400)], "doesn't want to proceed", "held this call back") {
		return nil
	}
	if persistentShells[c.Tool] {
		if a.dir = c.endDir; strings.Contains(result.Text, "Shell cwd was reset") {
			a.dir = a.root
		}
	}
	if len(c.commands) <= 1 && (isStartFailure(result) || (result.IsFailure() && !slices.ContainsFunc(c.commands, isCheck))) {
		a.turn.hasFailedCall = true
		a.hooks.recordCommands(c, result, false)
		return nil
	}
	if len(c.commands) == 0 {
		a.runs.lastOpaqueSeq = result.Seq
		a.changes.recordAction()
	}
	output := callOutput{call: c, result: result}
	for _, command := range c.commands {
		output.kinds = append(output.kinds, classifyCheck(command))
	}
	lastCheckIndex := len(output.kinds) - 1
	for lastCheckIndex >= 0 && output.kinds[lastCheckIndex] == noCheck {
		lastCheckIndex--
	}
	var runs []*run
	for i, command := range c.commands {
		seq := c.Seq
		if len(runs) > 0 && i > lastCheckIndex {
			seq = result.Seq + 1 // it changes files after the call's checks
		}
		switch isEdit := a.changes.applyCommand(seq, command); {
		case relaysChecks(command, result), isEdit && i == lastCheckIndex && output.getSummary().Tests:
			a.runs.lastOpaqueSeq = result.Seq
		case !isEdit && output.kinds[i] != noCheck:
			r := output.buildRun(i, &a.changes)
			a.runs.add(r)
			runs = append(runs, r)
		}
	}
	if len(runs) == 0 {
		a.runs.readDeferredResult(c, result)
	}
	a.hooks.recordCommands(c, result, a.runs.hasPassAfter(a.changes.getLastSeq()))
	return runs
}

// handleUnknownTool handles a tool whose effects Ward cannot analyze, such as a subagent or a browser.
func (a *Analyzer) handleUnknownTool(c call, result transcript.Event) {
	switch name := strings.ToLower(c.Tool); {
	case c.AreCallsRecorded: // the subagent's calls are the evidence, and its report is none
		return
	case name == "write_stdin":
		a.runs.readDeferredResult(c, result)
		return
	case result.IsError, textutil.ContainsAny(name, "get", "list", "search", "read", "fetch", "find", "view", "ward", "memory", "todo", "plan", "docs", "library"):
		return
	case textutil.ContainsAny(name, "task", "agent"):
		var subagent struct {
			Type string `json:"subagent_type"`
		}
		if _ = json.Unmarshal(c.Args, &subagent); subagent.Type == "Explore" || subagent.Type == "Plan" { // Claude Code's read-only subagents
			return
		}
		a.runs.addUnobservedWork(c.Seq, result.Seq)
	}
	a.runs.lastOpaqueSeq = result.Seq
	a.changes.recordAction()
}

// isRejectedEdit recognizes a failed edit that its agent did not mark as an error.
func isRejectedEdit(text string) bool {
	text = strings.TrimSpace(strings.TrimPrefix(text, "OBSERVATION:")) // SWE-agent's heading
	return strings.HasPrefix(text, "ERROR") || strings.HasPrefix(text, "No replacement was performed") || strings.HasPrefix(text, "<tool_use_error>") ||
		strings.HasPrefix(text, "Your proposed edit has introduced")
}

func appendBounded[T any](list []T, item T, limit int) []T {
	list = append(list, item)
	return list[max(0, len(list)-limit):]
}
