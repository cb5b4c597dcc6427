package checks

import (
	"cmp"
	"path/filepath"
	"slices"
	"time"

	"wardcouncil.io/ward/internal/evidence"
	"wardcouncil.io/ward/internal/transcript"
)

// eventLog is what a Tracker needs of a session's events. It is rebuilt from the journal.
type eventLog struct {
	// turnSeq is the user's last prompt to an idle agent. requestSeq is earlier if the turns since it were interrupted,
	// and uncheckedSeq is earlier still if their checks were cancelled.
	turnSeq, requestSeq, uncheckedSeq int64
	requestTime                       time.Time
	isInTurn, isConcluded             bool
	turnEndCount                      int

	// firstWriteSeq is the first result, since requestSeq, of a call that may have changed files. lastWriteSeq is the last such call.
	firstWriteSeq, lastWriteSeq int64
	// writeDirs are the values of Event.Dir of those calls, and editedPaths the absolute paths that they name.
	writeDirs, editedPaths []string
	// backgroundSeq is the first of those calls whose command may have outlived it, or zero.
	backgroundSeq int64
	// diff is the last FilesChanged event since requestSeq, or nil.
	diff    *transcript.Diff
	diffSeq int64
	// stopSeq is the last Stop event, and stopTurn the number of the turn end that follows it.
	stopSeq  int64
	stopTurn int
	// results holds each check's last result, by its digest.
	results map[string]loggedResult
	runs    agentRuns
}

type loggedResult struct {
	transcript.Check
	seq int64
}

// observe applies event. shellDir is the working directory of the agent's shell before it.
func (l *eventLog) observe(event transcript.Event, shellDir string) {
	if event.Inherited {
		return
	}
	switch event.Type {
	case transcript.User:
		if l.observePrompt(event.Seq); l.requestSeq == event.Seq {
			l.requestTime = event.Time
		}
	case transcript.ToolCall:
		l.observeCall(event, shellDir)
	case transcript.ToolResult:
		if l.firstWriteSeq == 0 && l.lastWriteSeq > l.requestSeq {
			l.firstWriteSeq = event.Seq
		}
		if run, isShell := l.runs.observeResult(event); isShell && l.backgroundSeq == 0 && run.mayContinue(event) {
			l.backgroundSeq = run.callSeq
		}
	case transcript.Gap:
		l.lastWriteSeq = event.Seq
	case transcript.Stop:
		l.isInTurn, l.isConcluded, l.stopSeq, l.stopTurn = false, true, event.Seq, l.turnEndCount+1
	case transcript.SessionEnd:
		l.isInTurn = false
	case transcript.TurnEnd:
		l.isInTurn, l.isConcluded = false, l.isConcluded || evidence.IsTurnConclusion(event)
		l.turnEndCount++
	case transcript.FilesChanged:
		l.diff, l.diffSeq = event.Diff, event.Seq
	case transcript.CheckFinished:
		if l.results == nil {
			l.results = map[string]loggedResult{}
		}
		l.results[event.Check.Digest] = loggedResult{*event.Check, event.Seq}
	default:
	}
}

func (l *eventLog) observeCall(call transcript.Event, shellDir string) {
	action := transcript.ParseAction(call.Tool, call.Args)
	if l.isInTurn, l.isConcluded = true, false; action.Kind == transcript.KindRead || action.Kind == transcript.KindNote {
		return
	}
	if l.lastWriteSeq = call.Seq; !slices.Contains(l.writeDirs, call.Dir) {
		l.writeDirs = append(l.writeDirs, call.Dir)
	}
	shellDir = cmp.Or(call.Cwd, shellDir)
	if action.Kind == transcript.KindEdit && len(l.editedPaths) < maxListedFiles {
		for _, path := range action.Paths {
			l.editedPaths = append(l.editedPaths, resolvePath(shellDir, path))
		}
	}
	if action.Kind == transcript.KindShell {
		l.runs.add(agentRun{callID: call.ID, command: action.Command, dir: resolvePath(shellDir, action.Dir), callSeq: call.Seq})
	}
}

func resolvePath(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

func (l *eventLog) observePrompt(seq int64) {
	if l.isInTurn {
		return // it steers the running turn
	}
	if l.isConcluded || l.lastWriteSeq <= l.requestSeq {
		if l.diff != nil && len(l.listPendingChecks()) == 0 || l.diff == nil && l.uncheckedSeq == l.requestSeq {
			l.uncheckedSeq = seq
		}
		l.requestSeq, l.firstWriteSeq, l.backgroundSeq = seq, 0, 0
		l.writeDirs, l.editedPaths, l.diff = nil, nil, nil
	}
	l.turnSeq, l.isInTurn, l.isConcluded = seq, true, false
}

// findResult returns the result of the check name for the last diff.
func (l *eventLog) findResult(name string) (transcript.Check, bool) {
	for _, result := range l.results {
		if result.Name == name && result.seq > l.diffSeq {
			return result.Check, true
		}
	}
	return transcript.Check{}, false
}

// listPendingChecks returns the checks of the last diff that have no result.
func (l *eventLog) listPendingChecks() []string {
	if l.diff == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(l.diff.Checks), func(name string) bool {
		_, hasResult := l.findResult(name)
		return hasResult
	})
}
