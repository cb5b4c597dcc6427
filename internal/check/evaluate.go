package check

import (
	"context"
	"slices"
	"time"

	"wardcouncil.io/ward/internal/message"
	"wardcouncil.io/ward/internal/policy"
	"wardcouncil.io/ward/internal/transcript"
)

// A failure is rerun once. Tests that fail newly are rerun further, while that is fast, because a flaky test often fails twice.
const (
	maxReruns   = 4
	rerunBudget = 10 * time.Second
)

// maxRecordedTests bounds each list of tests in a transcript.Check.
const maxRecordedTests = 50

// Facts are what the runs of a check show about a change.
type Facts struct {
	// Result is that of the current tree.
	Result
	// IsCached is true if Result needed no run.
	IsCached bool

	// BaselineOutcome is the outcome on the earlier tree, and BaselineReason why it is Unknown. They are set only for a failure.
	BaselineOutcome Outcome
	BaselineReason  message.Message
	// IsNewFailure is true unless every failure is known to have been there before the change.
	IsNewFailure bool
	// NewFailures and OldFailures partition FailedTests.
	NewFailures, OldFailures []string

	// Weakened has the tests that pass only because they were changed or deleted.
	Weakened Comparison
	// HasNewTests is true if FindVacuousTests has something to run.
	HasNewTests bool
}

// Comparison is the result of running one tree's tests on the other tree's source.
type Comparison struct {
	// Tests has files in place of tests if the runner's output names none.
	Tests []string
	// Reason, if set, says why Tests may be incomplete.
	Reason message.Message
}

// Record returns f as the journal stores it.
func (f Facts) Record(check policy.Check, treeID string) transcript.Check {
	limit := func(tests []string) []string { return tests[:min(len(tests), maxRecordedTests)] }
	record := transcript.Check{
		Name: check.Name, Command: check.Run, Digest: check.Digest, Tree: treeID, Origin: transcript.RunByWard,
		Outcome: f.Outcome, Reason: f.Reason, ExitCode: f.ExitCode, DurationMillis: f.DurationMillis, ExecutedCount: f.ExecutedCount, Output: f.Output,
		BaseOutcome: f.BaselineOutcome, IsNewFailure: f.IsNewFailure, NewFailures: limit(f.NewFailures), OldFailures: limit(f.OldFailures),
		WeakenedTests: limit(f.Weakened.Tests),
	}
	if f.IsCached {
		record.Origin = transcript.RunCached
	}
	return record
}

// evaluation holds the parameters of one call of Evaluate or FindVacuousTests.
type evaluation struct {
	*Runner
	check policy.Check
	// changes is nil if the trees could not be compared, and comparisonError then says why.
	changes         *changeSet
	comparisonError message.Message
}

// Evaluate runs check on current, which must be the workspace's state. If that fails, it runs it on earlier, and if existing
// tests changed, with the earlier tests. earlier may be nil, and then current too. The only error is that of ctx.
func (r *Runner) Evaluate(ctx context.Context, check policy.Check, earlier, current Tree) (facts Facts, err error) {
	e := evaluation{Runner: r, check: check, comparisonError: message.ResultNoEarlierTree.New()}
	if earlier != nil {
		if e.changes, err = compareTrees(ctx, check, earlier, current); err != nil {
			e.comparisonError = newNotStartedResult(err).Reason
			facts.Weakened.Reason = e.comparisonError
		}
	}
	var key Key
	if e.changes != nil {
		key = e.changes.currentKey
	} else if current != nil {
		key, _ = ComputeKey(ctx, check, current) // without a key, the result is not cached
	}

	// A failure in a scratch copy may be due to the copy.
	if facts.Result, facts.IsCached = e.findResult(key); !facts.IsCached || (facts.IsScratch && facts.Outcome != Passed) {
		facts.Result, facts.IsCached = e.run(ctx, check, nil), false
	}
	if facts.Outcome == Failed && facts.RerunCount == 0 && len(facts.BuildErrors) == 0 {
		facts.Result = facts.mergeRerun(e.run(ctx, check, nil))
	}
	e.storeResult(ctx, key, facts.Result)
	if facts.Outcome == Failed || (facts.isConfined() && len(facts.FailedTests) > 0) {
		e.classifyFailures(ctx, &facts, key)
	}
	if e.changes != nil && e.hasRunTests(facts.Result) {
		facts.Weakened = e.findWeakenedTests(ctx, facts.Result)
		facts.HasNewTests = len(e.listVacuousCandidates(facts.Result)) > 0
	}
	return facts, ctx.Err()
}

// classifyFailures sets the fields of facts that compare its failures with those of the earlier tree.
func (e evaluation) classifyFailures(ctx context.Context, facts *Facts, key Key) {
	baseline := Result{Outcome: Unknown, Reason: e.comparisonError}
	switch {
	case e.changes == nil:
	case e.changes.earlierKey == key:
		baseline = facts.Result
	default:
		baseline = e.runScratch(ctx, e.changes.buildEarlierTree())
	}
	// What the sandbox refused before the change too must not hide a new failure.
	if baseline = baseline.discountDenials(facts.Result); baseline.Outcome != Unknown && len(subtract(facts.FailedTests, baseline.FailedTests)) > 0 {
		facts.Result = facts.discountDenials(baseline)
	}
	if facts.Outcome != Failed {
		return
	}
	facts.BaselineOutcome, facts.BaselineReason = baseline.Outcome, baseline.Reason
	if baseline.Outcome == Unknown && !baseline.Reason.Is(message.ResultFlaky.Code) {
		baseline = Result{}
	}
	earlierFailures := slices.Concat(baseline.FailedTests, baseline.FlakyTests)
	for facts.Outcome == Failed && len(subtract(facts.FailedTests, earlierFailures)) > 0 && len(facts.BuildErrors) == 0 && ctx.Err() == nil &&
		facts.RerunCount < maxReruns && facts.Duration()*time.Duration(facts.RerunCount+1) < rerunBudget {
		facts.Result = facts.mergeRerun(e.run(ctx, e.check, nil))
		e.storeResult(ctx, key, facts.Result)
	}
	if facts.Outcome != Failed {
		facts.BaselineOutcome, facts.BaselineReason = "", nil
		return
	}
	facts.NewFailures = subtract(facts.FailedTests, earlierFailures)
	facts.OldFailures = subtract(facts.FailedTests, facts.NewFailures)
	// Two tests may have one name, so the count matters too.
	hasMoreFailures := facts.FailedCount > baseline.FailedCount+len(baseline.FlakyTests)+len(facts.FlakyTests)
	facts.IsNewFailure = baseline.Outcome == Passed || baseline.Outcome == "" || len(facts.NewFailures) > 0 || hasMoreFailures ||
		len(subtract(facts.Fingerprints, baseline.Fingerprints)) > 0
}

// runScratch returns the result on files, from the cache if it is there.
func (e evaluation) runScratch(ctx context.Context, files *fileSet) Result {
	key := files.computeKey()
	result, found := e.findResult(key)
	if !found {
		result = e.run(ctx, e.check, files)
		e.storeResult(ctx, key, result)
	}
	return result
}

// findResult ignores a cached result that installing or downloading something may have changed.
func (e evaluation) findResult(key Key) (result Result, found bool) {
	if e.Cache != nil && key != "" {
		result, found = e.Cache.Get(key)
	}
	isTransient := slices.ContainsFunc([]message.Code{message.ResultProgramMissing.Code, message.ResultNotStarted.Code, message.ResultConfined.Code}, result.Reason.Is)
	return result, found && !isTransient
}

func (e evaluation) storeResult(ctx context.Context, key Key, result Result) {
	if e.Cache != nil && key != "" && ctx.Err() == nil {
		e.Cache.Put(key, result)
	}
}
