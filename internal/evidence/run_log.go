package evidence

import (
	"path"
	"slices"
	"strings"

	"wardcouncil.io/ward/internal/evidence/shell"
	"wardcouncil.io/ward/internal/transcript"
)

const maxRuns = 64

// runLog is what the agent's own checks reported.
type runLog struct {
	// entries are the last runs of runners, compilers, linters and scripts, oldest first.
	entries []*run
	// baselineFailures are the failures that runs without the session's changes had too.
	baselineFailures shell.Set
	// lastOpaqueSeq is the last event that may have checked the work in a way that Ward cannot judge.
	lastOpaqueSeq int64
	// unobservedSeq is the start of the last work that Ward did not see, such as a subagent's. Earlier results may be outdated.
	unobservedSeq      int64
	lastEmptySearchSeq int64
}

func (l *runLog) add(r *run) {
	if r.isBaseline && r.isFailed() && !r.isAdHoc {
		for _, name := range r.listFailures() {
			l.baselineFailures[name] = true
		}
	}
	if r.isStashed {
		return
	}
	if r.outcome == unreadable || (r.kind == script && r.isFailed()) {
		l.lastOpaqueSeq = r.seq
	}
	if r.kind > unknown {
		l.entries = appendBounded(l.entries, r, maxRuns)
	}
}

func (l *runLog) addUnobservedWork(startSeq, endSeq int64) {
	l.unobservedSeq, l.lastOpaqueSeq = max(l.unobservedSeq, startSeq), endSeq
}

// readDeferredResult takes the result of a run from a call that reads its job or its log. The run keeps its place, since it
// tested the files as they were when it started.
func (l *runLog) readDeferredResult(c call, result transcript.Event) {
	for _, r := range slices.Backward(l.entries) {
		if !c.readsOutputOf(r) {
			continue
		}
		later, output := *r, callOutput{result: result}
		_, isJobExit := c.GetJobCallID()
		hasExitCode := isJobExit && result.ExitCode != nil && (r.outcome == unreadable || result.IsFailure())
		later.isBackground = r.isBackground && !hasExitCode
		if output.readOutcome(&later, hasExitCode, nil); later.summary.Passed || later.summary.Failed || hasExitCode {
			later.isBackground = r.isBackground // the agent may still read the output
			later.seq = r.seq
			*r = later
		}
		return
	}
}

// listAfter returns the runs whose result came after the event seq.
func (l *runLog) listAfter(seq int64) []*run {
	index := slices.IndexFunc(l.entries, func(r *run) bool { return r.seq > seq })
	if index < 0 {
		return nil
	}
	return l.entries[index:]
}

func (l *runLog) hasPassAfter(seq int64) bool {
	return slices.ContainsFunc(l.listAfter(seq), func(r *run) bool { return r.outcome == passed })
}

// listFailures names what failed. Where the output names nothing, its summary stands for all of it.
func (r *run) listFailures() []string {
	if len(r.summary.Failures) > 0 {
		return r.summary.Failures
	}
	line, _, _ := strings.Cut(r.summary.Line, " in ")
	return []string{r.command + "\n" + line}
}

// isPreexisting reports whether all that failed in r also failed without the session's changes.
func (l *runLog) isPreexisting(r *run) bool {
	return !slices.ContainsFunc(r.listFailures(), func(name string) bool { return !l.baselineFailures[name] })
}

// findAnswer returns the first later run that supersedes failure, and whether it certainly does. It returns nil if there is none.
func (l *runLog) findAnswer(failure *run) (answer *run, isCertain bool) {
	for _, later := range l.entries[slices.Index(l.entries, failure)+1:] {
		if later.outcome == notRun || later.outcome == noTests || (later.isAdHoc && later.program != failure.program) || (later.seq == failure.seq && later.outcome != passed) {
			continue
		}
		switch result := later.computeCoverage(failure.identity); {
		case result == includes && later.outcome != unreadable:
			return later, true
		case answer == nil && (result != excludes || later.selectsFailure(failure)):
			answer = later
		}
	}
	return answer, false
}

// selectsFailure reports whether r is a narrower run that names something which failed in failure.
func (r *run) selectsFailure(failure *run) bool {
	if r.kind != failure.kind || failure.computeCoverage(r.identity) == excludes {
		return false
	}
	text := strings.Join(failure.summary.Failures, "\n")
	for line := range strings.Lines(failure.tail) {
		if strings.Contains(line, "FAIL") {
			text += "\n" + line
		}
	}
	names := strings.FieldsFunc(strings.Join(r.filters, "|"), func(r rune) bool { return strings.ContainsRune("|^$()/", r) })
	if len(names) == 0 {
		for _, scope := range r.scopes {
			names = append(names, path.Base(strings.TrimSuffix(scope, goPackageSuffix)))
		}
	}
	return slices.ContainsFunc(names, func(name string) bool { return len(name) >= minWordBytes && strings.Contains(text, name) })
}
