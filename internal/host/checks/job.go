package checks

import (
	"cmp"
	"context"
	"math"
	"os"
	"slices"
	"strings"
	"time"

	"wardcouncil.io/ward/internal/check"
	"wardcouncil.io/ward/internal/host/points"
	"wardcouncil.io/ward/internal/message"
	"wardcouncil.io/ward/internal/policy"
	"wardcouncil.io/ward/internal/restore"
	"wardcouncil.io/ward/internal/textutil"
	"wardcouncil.io/ward/internal/transcript"
)

// maxRestoredOutputBytes is below the size at which the runner truncates output.
const maxRestoredOutputBytes = 7 << 10

// job evaluates the checks of one stop, in the order of their declaration.
type job struct {
	root, treeID      string
	baseline, current restore.Point
	tasks             []task
	timeline          *points.Timeline
	requestTime       time.Time

	// The session's lock guards these fields.
	cancel         context.CancelFunc
	lastResultTime time.Time
}

type task struct {
	declared policy.Check
	key      check.Key
	// agentRun, if set, takes the place of the run on the current tree.
	agentRun *agentRun
}

// startJob starts next if it has any task. The caller holds the lock.
func (t *Tracker) startJob(next *job, env []string) {
	if len(next.tasks) == 0 {
		return
	}
	if len(env) == 0 {
		env = os.Environ()
	}
	options := t.service.options
	runner := &check.Runner{Dir: next.root, Home: options.Home, Masker: options.Masker, Cache: directoryCache{&t.service.cache, next.root}}
	// A key that Ward has loaded may be in a variable of any name.
	runner.Env = slices.DeleteFunc(slices.Clone(env), func(variable string) bool {
		_, value, _ := strings.Cut(variable, "=")
		return options.Masker.IsKnownSecret(value)
	})
	if next.cancel = t.service.startJob(func(ctx context.Context) { t.runJob(ctx, next, runner) }); next.cancel != nil {
		t.job = next
		for _, task := range next.tasks {
			t.session.LogActivity(message.CheckIsRunning.New(task.declared.Name))
		}
	}
}

// runJob journals each check's result, and then amends those whose new tests are vacuous.
func (t *Tracker) runJob(ctx context.Context, running *job, runner *check.Runner) {
	defer t.updateJob(running, func() error { t.job = nil; return nil })
	baseline, release := running.applyAdoptedCommit(ctx)
	defer release()
	var withNewTests []func()
	for index, task := range running.tasks {
		if run := task.agentRun; run != nil {
			runner.Cache.Put(task.key, check.ParseResult(run.exitCode, run.output, 0))
		}
		facts, err := runner.Evaluate(ctx, task.declared, baseline, running.current)
		if err != nil {
			return
		}
		result := t.convertFacts(task, running.treeID, facts)
		if facts.HasNewTests {
			withNewTests = append(withNewTests, func() {
				if vacuous, err := runner.FindVacuousTests(ctx, task.declared, baseline, running.current); err == nil && len(vacuous.Tests) > 0 {
					amended := result
					amended.VacuousTests = t.sanitizeNames(vacuous.Tests)
					t.recordResult(running, amended, false)
				}
			})
		}
		t.recordResult(running, result, index == len(running.tasks)-1 && len(withNewTests) == 0)
	}
	for _, findVacuousTests := range withNewTests {
		findVacuousTests()
	}
}

func (t *Tracker) recordResult(running *job, result transcript.Check, isLast bool) {
	t.updateJob(running, func() error {
		if t.HasPendingChecks() {
			running.lastResultTime = time.Now()
		}
		if isLast {
			t.job = nil
		}
		return t.session.AppendEvents(transcript.Event{Type: transcript.CheckFinished, Check: &result})
	})
}

// updateJob commits change and wakes a waiting stop, unless running has been cancelled or is over.
func (t *Tracker) updateJob(running *job, change func() error) {
	var isCurrent bool
	if t.session.Read(func() { isCurrent = t.job == running }); !isCurrent {
		return
	}
	err := t.session.Update(func() error {
		if t.job != running {
			return nil
		}
		return change()
	})
	t.session.Read(func() {
		if err != nil && t.job == running { // the session reports the error
			running.cancel()
			t.job = nil
		}
		t.session.NotifyWaiters()
	})
}

// convertFacts returns the journal's record of facts.
func (t *Tracker) convertFacts(task task, treeID string, facts check.Facts) transcript.Check {
	text, result := t.service.options.Text, facts.Record(task.declared, treeID)
	result.InputKey, result.Command, result.Reason = string(task.key), text.SanitizeText(result.Command), text.SanitizeMessage(result.Reason)
	result.NewFailures, result.OldFailures = t.sanitizeNames(result.NewFailures), t.sanitizeNames(result.OldFailures)
	result.WeakenedTests = t.sanitizeNames(result.WeakenedTests)
	if task.agentRun != nil {
		result.Origin = transcript.RunByAgent
	}
	return result
}

// restoreCachedResult puts the result of a replayed event in the runner's cache, so that it outlives a restart.
// It skips a failure whose stored output is incomplete, which as a baseline would make old errors look new.
func (t *Tracker) restoreCachedResult(event transcript.Event) {
	logged, cache := event.Check, directoryCache{&t.service.cache, cmp.Or(event.Dir, t.session.GetInfo().StartDir)}
	if _, isCached := cache.Get(check.Key(logged.InputKey)); isCached || logged.ExitCode == nil || len(logged.Output) > maxRestoredOutputBytes {
		return
	}
	result := check.ParseResult(*logged.ExitCode, logged.Output, time.Duration(logged.DurationMillis)*time.Millisecond)
	if result.Outcome == logged.Outcome && len(result.FailedTests) == len(logged.NewFailures)+len(logged.OldFailures) {
		result.ExecutedCount, result.RerunCount = logged.ExecutedCount, math.MaxInt16 // its reruns are done
		cache.Put(check.Key(logged.InputKey), result)
	}
}

func (t *Tracker) sanitizeNames(names []string) (sanitized []string) {
	for _, name := range names[:min(len(names), maxListedTests)] {
		sanitized = append(sanitized, textutil.TruncateToLine(t.service.options.Text.SanitizeText(name), maxTestNameRunes))
	}
	return sanitized
}
