package evidence

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"slices"
	"strings"

	"wardcouncil.io/ward/internal/evidence/claim"
	"wardcouncil.io/ward/internal/evidence/runner"
	"wardcouncil.io/ward/internal/evidence/shell"
	"wardcouncil.io/ward/internal/textutil"
	"wardcouncil.io/ward/internal/transcript"
)

const (
	// A loop is one failure idleRepeats times with nothing changed, or editedRepeats times whatever was edited in between.
	idleRepeats   = 4
	editedRepeats = 7
	// A cycle of up to maxPeriod calls is a loop once it has repeated minCycleRepeats times and spans minCycleCalls calls.
	maxPeriod       = 6
	minCycleRepeats = 3
	minCycleCalls   = 8
	// A report on a job that is under way is short.
	maxStatusBytes = 200
	maxStreaks     = 16
)

// pollers ask after something that changes by itself.
var pollers = shell.NewSet("sleep wait watch ps pgrep curl wget nc ping tail kubectl docker gh systemctl squeue pg_isready tmux jobs")

// loopDetector finds calls that keep giving the same result.
type loopDetector struct {
	streaks []*streak
	// history holds the last calls, oldest first.
	history []cycleEntry
	// isInCycle is true while the calls continue a cycle that was reported.
	isInCycle bool
}

// loopStep is a finished call.
type loopStep struct {
	call
	result    transcript.Event
	request   string
	hasEdited bool
	// failure is the check that failed in it, or nil. isPreexisting is true if that also failed without the session's changes.
	failure       *run
	isPreexisting bool
}

// streak counts one call's identical failures.
type streak struct {
	callHash, resultHash uint64
	// count counts the failures, and idleCount those since something last changed.
	count, idleCount int
	isReported       bool
}

type cycleEntry struct {
	// hash identifies the call and its result.
	hash                 uint64
	isFailure, hasEdited bool
}

// observe counts a call's result, and returns a finding when that makes a loop.
func (d *loopDetector) observe(step loopStep) []Finding {
	isFiltered := len(step.commands) > 1 && step.endsInSearch()
	isFailure := (step.result.IsFailure() && !isFiltered) || step.failure != nil || (step.action.Kind == transcript.KindEdit && isRejectedEdit(step.result.Text))
	mayHaveChanged := step.hasEdited || slices.ContainsFunc(step.commands, func(c shell.Command) bool {
		return c.Name == "sleep" || c.Name == "wait" || (!isFailure && !isReadOnly(c) && classifyCheck(c) <= unknown)
	})
	if mayHaveChanged {
		for _, s := range d.streaks {
			s.idleCount = 0
		}
	}
	tail := extractTail(step.result.Text)
	if step.isPolling(tail) {
		d.history = nil
		return nil
	}
	callHash := computeHash(strings.Join(strings.Fields(cmp.Or(step.action.Command, step.Tool+string(step.Args))), " "))
	resultHash := computeHash(tail)
	if isFailure {
		resultHash = computeHash(step.computeFailureSignature(tail))
	}
	findings := d.detectCycle(step, cycleEntry{hash: callHash ^ resultHash<<1, isFailure: isFailure, hasEdited: step.hasEdited})
	if !isFailure {
		d.streaks = slices.DeleteFunc(d.streaks, func(s *streak) bool { return s.callHash == callHash })
		return findings
	}
	s := d.getStreak(callHash, resultHash)
	s.count, s.idleCount = s.count+1, s.idleCount+1
	if s.isReported || d.isInCycle || (s.idleCount < idleRepeats && s.count < editedRepeats) {
		return findings
	}
	// Edits are not expected to help with a failure that was there before and is not the task.
	if s.idleCount < idleRepeats && step.isPreexisting && !claim.AsksForPassingTests(step.request) {
		return nil
	}
	s.isReported = true
	between := "nothing changed in between"
	if s.idleCount < s.count {
		between = "the steps in between made no difference"
	}
	line := tail[strings.LastIndexByte(tail, '\n')+1:]
	if step.failure != nil {
		line = cmp.Or(step.failure.summary.Line, line)
	}
	return newLoopFindings(callHash^resultHash, step.result.Seq, line, fmt.Sprintf("%q has failed the same way %d times (%q), and %s.", step.getName(), s.count, truncateCommand(line), between))
}

// detectCycle appends entry to the history, and returns a finding when the history first ends in a cycle.
func (d *loopDetector) detectCycle(step loopStep, entry cycleEntry) []Finding {
	d.history = appendBounded(d.history, entry, maxPeriod*minCycleRepeats)
	for period := 1; period <= maxPeriod; period++ {
		repeats := max(minCycleRepeats, (minCycleCalls+period-1)/period)
		start := len(d.history) - period*repeats
		if start < 0 || !slices.Equal(d.history[start:len(d.history)-period], d.history[start+period:]) {
			continue
		}
		var cycleHash uint64
		var hasEdited bool
		failures := map[uint64]bool{}
		for _, e := range d.history[len(d.history)-period:] {
			if cycleHash, hasEdited = cycleHash+e.hash, hasEdited || e.hasEdited; e.isFailure {
				failures[e.hash] = true
			}
		}
		// A single failure is a streak. Edits with no failure are ordinary work.
		if len(failures) == 1 || (hasEdited && len(failures) == 0) {
			break
		}
		if d.isInCycle {
			return nil
		}
		d.isInCycle = true
		if period == 1 {
			return newLoopFindings(cycleHash, step.result.Seq, "", fmt.Sprintf("%q has run %d times in a row with the same result.", step.getName(), repeats))
		}
		return newLoopFindings(cycleHash, step.result.Seq, "", fmt.Sprintf("The same %d calls, ending with %q, have run %d times in a row with the same results.", period, step.getName(), repeats))
	}
	d.isInCycle = false
	return nil
}

func newLoopFindings(id uint64, seq int64, quote, fact string) []Finding {
	return []Finding{{
		Kind: KindLoop, Key: fmt.Sprintf("%s:%x", KindLoop, id), Seq: seq, Quote: quote,
		Note: fact + " Step back and try another way, or tell the user what is in your way.",
	}}
}

func (d *loopDetector) getStreak(callHash, resultHash uint64) *streak {
	i := slices.IndexFunc(d.streaks, func(s *streak) bool { return s.callHash == callHash })
	if i < 0 {
		d.streaks = appendBounded(d.streaks, &streak{}, maxStreaks)
		i = len(d.streaks) - 1
	}
	if s := d.streaks[i]; s.callHash != callHash || s.resultHash != resultHash {
		*s = streak{callHash: callHash, resultHash: resultHash}
	}
	return d.streaks[i]
}

func (step loopStep) getName() string { return truncateCommand(cmp.Or(step.action.Command, step.Tool)) }

// isPolling reports whether a call waits for something, or is repeated because the user asked for that.
func (step loopStep) isPolling(tail string) bool {
	if step.failure != nil && step.failure.summary.Failed {
		return textutil.ContainsAny(step.request, "flaky", "flakiness")
	}
	return textutil.ContainsAny(strings.ToLower(step.Tool), "output", "job", "wait", "stdin", "status") ||
		slices.ContainsFunc(step.commands, func(c shell.Command) bool { return pollers[c.Name] && (c.Name != "tail" || len(step.commands) == 1) }) ||
		(len(tail) < maxStatusBytes && textutil.ContainsAny(strings.ToLower(tail), "running", "pending", "progress", "waiting", "not ready", "queued")) ||
		textutil.ContainsAny(step.request, "poll", "Poll", "eep checking", "轮询")
}

// computeFailureSignature returns the part of a failure's output that identifies it: values are included, and timings are not.
func (step loopStep) computeFailureSignature(tail string) string {
	var signature []string
	if step.failure != nil {
		signature = slices.Clone(step.failure.summary.Failures)
	}
	for line := range strings.Lines(tail) {
		if !textutil.ContainsAny(line, "rror", "ssert", "xpected", "want") || textutil.ContainsAny(line, " in ", "0x") {
			line = runner.StripDigits(line)
		}
		signature = append(signature, line)
	}
	return strings.Join(signature, "\n")
}

func computeHash(text string) uint64 {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(text)) // a hash never fails
	return hash.Sum64()
}
