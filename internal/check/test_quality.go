package check

import (
	"context"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"wardcouncil.io/ward/internal/message"
	"wardcouncil.io/ward/internal/policy"
)

// testCommand matches a command or a check's name that runs tests, for runners that print no count.
var testCommand = regexp.MustCompile(`(?i)test|spec|\bmvnw?\b|\bgradlew?\b`)

// hasRunTests reports whether current, the result on the current tree, is a test runner's verdict on each test.
func (e evaluation) hasRunTests(current Result) bool {
	isTestCheck := current.ExecutedCount != nil || testCommand.MatchString(e.check.Name+" "+e.check.Run)
	return (isTestCheck && current.Outcome == Passed) || current.Reason.Is(message.ResultFlaky.Code) ||
		(current.Outcome == Failed && len(current.FailedTests) > 0 && len(current.BuildErrors) == 0 && !current.IsIncomplete)
}

// runMixed runs one tree's tests on the other's source. Test files that do not build there are left out, and returned, so that
// they do not hide the others. reason is set if any result is missing.
func (e evaluation) runMixed(ctx context.Context, files *fileSet, current Result) (result Result, droppedPaths []string, reason message.Message) {
	result = e.runScratch(ctx, files).discountDenials(current)
	// A compiler reports one stage, or one package, at a time.
	for attempt := 0; attempt < 2 && result.Outcome == Failed && len(result.BuildErrors) > 0; attempt++ {
		reason = message.ResultNotBuilt.New(quoteLine(result.BuildErrors[0]))
		broken := slices.DeleteFunc(slices.Sorted(maps.Keys(files.replacements)), func(name string) bool { return !mentionsFile(result.BuildErrors, name) })
		if len(broken) == 0 { // the cause may be a missing dependency
			broken = slices.DeleteFunc(slices.Sorted(maps.Keys(files.replacements)), func(name string) bool { return !manifest.MatchString(name) })
		}
		if droppedPaths = append(droppedPaths, broken...); len(broken) == 0 || len(broken) == len(files.replacements) {
			break
		}
		maps.DeleteFunc(files.replacements, func(name string, _ replacement) bool { return slices.Contains(broken, name) })
		result = e.runScratch(ctx, files).discountDenials(current)
	}
	if result.Outcome == Unknown {
		reason = result.Reason
	}
	return result, droppedPaths, reason
}

// mentionsFile reports whether any of lines names the file, or the Python module, at name.
func mentionsFile(lines []string, name string) bool {
	pattern := regexp.MustCompile(`\b` + regexp.QuoteMeta(strings.ToValidUTF8(strings.TrimSuffix(path.Base(name), ".py"), "")) + `\b`)
	return slices.ContainsFunc(lines, pattern.MatchString)
}

// findWeakenedTests runs the current source with the earlier tests, if existing tests or their settings changed.
func (e evaluation) findWeakenedTests(ctx context.Context, current Result) (weakened Comparison) {
	var changedPaths []string
	for _, change := range e.changes.tests {
		if change.affectsExistingTests() {
			changedPaths = append(changedPaths, change.path)
		}
	}
	if len(changedPaths) == 0 {
		return weakened
	}
	files := e.changes.buildWithEarlierTests()
	result, droppedPaths, reason := e.runMixed(ctx, files, current)
	weakened.Reason = reason

	// Tests that no longer build, and were deleted with no successor, would fail.
	earlierTests, currentTests := e.changes.listTests()
	if len(e.changes.listNewTests()) == 0 {
		for _, test := range findUnmatchedTests(earlierTests, currentTests) {
			if slices.Contains(droppedPaths, test.path) {
				weakened.Tests = append(weakened.Tests, test.name)
			}
		}
	}
	currentFailures := slices.Concat(current.FailedTests, current.FlakyTests)
	failures := subtract(result.FailedTests, currentFailures)
	isUnnamed := current.Outcome == Passed && len(result.FailedTests)+len(result.BuildErrors) == 0
	if result.Outcome != Failed || (len(failures) == 0 && !isUnnamed) {
		return weakened
	}

	// A failure of a test whose own text is unchanged may be due to the scratch copy, or to chance.
	editedTests := subtract(earlierTests, currentTests)
	isUnexplained := func(failure string) bool {
		return !slices.ContainsFunc(editedTests, func(test declaredTest) bool { return test.isNamedBy(failure) })
	}
	if isUnnamed || slices.ContainsFunc(failures, isUnexplained) {
		control := e.changes.buildCurrentTree()
		control.baseKey = hashKey(string(control.baseKey), "control")
		controlResult := e.runScratch(ctx, control)
		if result.RerunCount == 0 && len(result.BuildErrors) == 0 {
			result = result.mergeRerun(e.run(ctx, e.check, files))
			e.storeResult(ctx, files.computeKey(), result)
		}
		failures = subtract(result.FailedTests, slices.Concat(currentFailures, controlResult.FailedTests))
		switch {
		case result.Outcome == Unknown:
			failures, weakened.Reason = nil, result.Reason
		case controlResult.Outcome != Passed && (isUnnamed || len(controlResult.FailedTests) == 0):
			failures, weakened.Reason = nil, message.ResultScratchFails.New()
		case isUnnamed:
			failures = changedPaths
		}
	}
	weakened.Tests = append(failures, weakened.Tests...)
	return weakened
}

// listVacuousCandidates returns the new tests that pass. If no source changed, there is no change for them to exercise.
func (e evaluation) listVacuousCandidates(current Result) []declaredTest {
	if !e.changes.hasSourceChange || !e.hasRunTests(current) {
		return nil
	}
	return removeFailing(e.changes.listNewTests(), slices.Concat(current.FailedTests, current.FlakyTests))
}

func removeFailing(tests []declaredTest, failures []string) []declaredTest {
	return slices.DeleteFunc(tests, func(test declaredTest) bool { return slices.ContainsFunc(failures, test.isNamedBy) })
}

// FindVacuousTests runs the earlier source with the current tests, and returns the new tests that pass there. It uses the result
// on current that Evaluate has cached. The workspace may have changed since. The only error is that of ctx.
func (r *Runner) FindVacuousTests(ctx context.Context, check policy.Check, earlier, current Tree) (Comparison, error) {
	if earlier == nil {
		return Comparison{Reason: message.ResultNoEarlierTree.New()}, nil
	}
	changes, err := compareTrees(ctx, check, earlier, current)
	if err != nil {
		return Comparison{Reason: newNotStartedResult(err).Reason}, ctx.Err()
	}
	if !changes.hasSourceChange || len(changes.listNewTests()) == 0 {
		return Comparison{}, nil
	}
	return evaluation{Runner: r, check: check, changes: changes}.findVacuousTests(ctx), ctx.Err()
}

func (e evaluation) findVacuousTests(ctx context.Context) (vacuous Comparison) {
	current := e.runScratch(ctx, e.changes.buildCurrentTree())
	candidates := e.listVacuousCandidates(current)
	if len(candidates) == 0 {
		return Comparison{Reason: current.Reason}
	}
	result, droppedPaths, reason := e.runMixed(ctx, e.changes.buildWithCurrentTests(), current)
	newTests := e.changes.listNewTests()
	isDropped := func(test declaredTest) bool { return slices.Contains(droppedPaths, test.path) }
	candidates = slices.DeleteFunc(candidates, func(test declaredTest) bool { return isDropped(test) || (test.isFile && result.Outcome == Failed) })
	candidates = removeFailing(candidates, result.FailedTests)

	// Runners do not list passing tests, so a test has passed if it has not failed in a run that reached every test.
	isComplete := !result.IsIncomplete && len(result.BuildErrors) == 0 && len(result.FailedTests) > 0 &&
		(result.ExecutedCount == nil || current.ExecutedCount == nil ||
			*result.ExecutedCount >= *current.ExecutedCount-len(slices.DeleteFunc(newTests, func(test declaredTest) bool { return !isDropped(test) })))
	switch {
	case result.Outcome == Unknown:
		return Comparison{Reason: reason}
	case len(candidates) == 0: // a test that does not build without the change depends on it
		return Comparison{}
	case result.Outcome == Failed && !isComplete && reason != nil:
		return Comparison{Reason: reason}
	case result.Outcome == Failed && !isComplete:
		return Comparison{Reason: message.ResultIncomplete.New()}
	}
	for _, test := range e.selectLoadedTests(ctx, candidates, current) {
		vacuous.Tests = append(vacuous.Tests, test.name)
	}
	return vacuous
}

// selectLoadedTests drops the tests that the check does not run at all, such as another suite's. It replaces their files with a
// syntax error, which a check that loads them reports.
func (e evaluation) selectLoadedTests(ctx context.Context, tests []declaredTest, current Result) (loaded []declaredTest) {
	// A compiler may stop at the first directory with an error, so the rest are tried again.
	for len(tests) > 0 {
		files := e.changes.buildCurrentTree()
		for _, test := range tests {
			files.replacements[test.path] = replacement{content: []byte(buildSyntaxError(e.changes, test.path))}
		}
		result := e.runScratch(ctx, files)
		if result.Outcome != Failed || (current.Outcome == Failed && len(result.BuildErrors) == 0) {
			break
		}
		loadedDirs := map[string]bool{}
		for name := range files.replacements {
			if mentionsFile(result.BuildErrors, name) {
				loadedDirs[path.Dir(name)] = true
			}
		}
		var remaining []declaredTest
		for _, test := range tests {
			if len(loadedDirs) == 0 || loadedDirs[path.Dir(test.path)] {
				loaded = append(loaded, test)
			} else {
				remaining = append(remaining, test)
			}
		}
		tests = remaining
	}
	return loaded
}

// buildSyntaxError returns the file's current tests, with their build constraints, followed by text that no language accepts.
func buildSyntaxError(changes *changeSet, name string) string {
	change := changes.tests[slices.IndexFunc(changes.tests, func(change testChange) bool { return change.path == name })]
	return change.currentSource + change.currentText + "\n)(]\n"
}
