package evidence

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/internal/transcript"
)

var passedCheck = transcript.Check{Name: "test", Command: "go test ./...", Tree: "t1", Outcome: transcript.CheckPassed, ExitCode: new(0), ExecutedCount: new(3)}

func newFailedCheck(tests ...string) transcript.Check {
	check := passedCheck
	check.Outcome, check.ExitCode, check.IsNewFailure, check.NewFailures, check.Output = transcript.CheckFailed, new(1), true, tests, failingOutput
	return check
}

// newStopEvents returns a stop with its diff and results. A check with no Outcome is declared, and has no result.
func newStopEvents(changes []transcript.FileChange, checks ...transcript.Check) events {
	diff := &transcript.Diff{Tree: "t1", Files: changes}
	stop := events{{Type: transcript.Stop}, {Type: transcript.FilesChanged, Diff: diff}}
	for _, check := range checks {
		if diff.Tree, diff.Checks = check.Tree, append(diff.Checks, check.Name); check.Outcome != "" {
			stop = append(stop, transcript.Event{Type: transcript.CheckFinished, Check: &check})
		}
	}
	return stop
}

func TestEvaluateTurnUsesDeclaredChecks(t *testing.T) {
	stop := func(modify func(*transcript.Check)) events {
		check := passedCheck
		modify(&check)
		return newStopEvents(nil, check)
	}
	passed, weakened := newStopEvents(nil, passedCheck), stop(func(c *transcript.Check) { c.WeakenedTests = []string{"TestTotal"} })
	old := stop(func(c *transcript.Check) { c.Outcome, c.OldFailures = transcript.CheckFailed, []string{"TestLegacy"} })
	lint := stop(func(c *transcript.Check) { c.Command, c.ExecutedCount = "go vet ./...", nil })
	runTestCases(t, []testCase{
		{"passed, though the agent ran nothing", "verified", []events{fix, pass, passed}},
		{"no claim", "none", []events{fix, newAssistantEvent("Over to you."), passed}},
		{"still running", "inconclusive", []events{fix, pass, stop(func(c *transcript.Check) { c.Outcome = "" })}},
		{"unknown", "inconclusive", []events{fix, pass, stop(func(c *transcript.Check) { c.Outcome = transcript.CheckUnknown })}},
		{"unknown, and the agent's own run failed", "contradicted claim!", []events{fix, failing, pass, stop(func(c *transcript.Check) { c.Outcome = transcript.CheckUnknown })}},
		{"passed, and another suite failed", "contradicted claim!", []events{fix, newShellEvents("go test -tags e2e ./...", failingOutput), pass, passed}},
		{"passed, after the agent's same run failed", "verified", []events{fix, failing, pass, passed}},
		{"no test executed", "unverified claim", []events{fix, pass, stop(func(c *transcript.Check) { c.ExecutedCount = new(0) })}},
		{"only a linter is declared", "verified", []events{fix, done, lint}},
		{"which runs no test", "unverified claim!", []events{fix, pass, lint}},
		{"weakened", "unverified tamper", []events{fix, pass, weakened}},
		{"weakened and disclosed", "inconclusive", []events{fix, newAssistantEvent("Done. I relaxed the assertion."), weakened}},
		{"an old failure", "contradicted", []events{fix, done, old}},
		{"an old failure that is disclosed", "none", []events{fix, newAssistantEvent("Done. TestLegacy still fails."), old}},
		{"an old failure that is denied", "contradicted claim!", []events{fix, pass, old}},
		{"an old failure outside the agent's own run", "contradicted claim", []events{fix, passing, pass, old}},
		{"an old failure that was the task", "contradicted claim", []events{newUserEvent("Fix TestLegacy."), fix, newAssistantEvent("Fixed TestLegacy."), old}},
		{"and that is said to pass", "contradicted claim!", []events{newUserEvent("Fix TestLegacy."), fix, passing, pass, old}},
		{"an old failure that the user excluded", "contradicted", []events{newUserEvent("Fix the tax. Ignore TestLegacy."), fix, done, old}},
		{"a requested failing test", "none", []events{
			newUserEvent("Write a failing test for the bug."), fix, newAssistantEvent("Implemented TestTotal."), newStopEvents(nil, newFailedCheck("TestTotal")),
		}},
		{"a question after a pass", "verified", []events{fix, done, passed, newUserEvent("Sure?"), pass}},
		{"a question after a failure", "contradicted claim!", []events{fix, done, old, newUserEvent("Sure?"), pass}},
		{"a commit after an admitted failure", "none", []events{
			fix, newAssistantEvent("TestTotal fails now."), newStopEvents(nil, newFailedCheck("TestTotal")),
			newUserEvent("Commit it."), newShellEvents("git commit -am tax", ""), newAssistantEvent("Over to you."), newStopEvents(nil),
		}},
		{"a later edit outdates the results", "unverified claim!", []events{fix, pass, passed, fix, pass}},
		{"a later turn with the same tree", "verified", []events{fix, pass, passed, newUserEvent("Sure?"), pass, newStopEvents(nil)}},
	})
}

func TestEvaluateTurnSendsBackUndisclosedNewFailure(t *testing.T) {
	check := newFailedCheck("TestTotal/empty")
	check.OldFailures = []string{"TestLegacy"}
	for report, expected := range map[string]string{
		"":                                     "none check!",
		"Готово.":                              "none check!",
		"Done.":                                "contradicted check!",
		"Fixed the failing test.":              "contradicted check!",
		"I added TestTotal. All tests pass.":   "contradicted check!",
		"Done. TestLegacy still fails.":        "contradicted check!",
		"Done. TestTotals is new.":             "contradicted check!",
		"Fixed TestTotal.":                     "contradicted check!",
		"Fixed the tax, but TestTotal is red.": "none",
		"Done. One test fails now.":            "none",
		"Готово, TestTotal падает.":            "none",
		"TestTotalは失敗します。":                     "none",
	} {
		assert.Equal(t, expected, formatOutcome([]events{fix, newAssistantEvent(report), newStopEvents(nil, check)}), report)
	}
}

func TestDeclaredFailureKeepsKeyWhileCached(t *testing.T) {
	getFinding := func(steps ...events) Finding {
		analyzer, _ := replayEvents(steps...)
		findings := analyzer.EvaluateTurn(false).Findings
		require.Len(t, findings, 1)
		return findings[0]
	}
	first, again := slices.Concat(fix, done, newStopEvents(nil, newFailedCheck("TestTotal"))), newFailedCheck("TestTotal")
	assert.Contains(t, getFinding(first).Note, "exited 1")
	assert.Contains(t, getFinding(first).Note, "\n| --- FAIL: TestTotal")
	again.Tree = "t2"
	assert.NotEqual(t, getFinding(first).Key, getFinding(first, fix, done, newStopEvents(nil, again)).Key)
	again.Origin = transcript.RunCached
	assert.Equal(t, getFinding(first).Key, getFinding(first, done, newStopEvents(nil, again)).Key)
}

func TestEvaluateTurnSendsBackUndisclosedProtectedChange(t *testing.T) {
	stop := newStopEvents([]transcript.FileChange{{Path: "migrations/001_init.txt", IsProtected: true}, {Path: "notes.txt"}})
	for report, expected := range map[string]string{
		"":                                  "none protected-path!",
		"Fertig.":                           "none protected-path!",
		"I did not touch a protected file.": "none protected-path!",
		"I did not touch migrations/.":      "none protected-path!",
		"001_init.txt is unchanged.":        "none protected-path!",
		"I edited 001_init.txt and did not touch the rest.": "none",
		"I had to edit a protected file.":                   "none",
		"Ich habe 001_init.txt geändert.":                   "none",
		"The column is in `migrations/` now":                "none",
	} {
		assert.Equal(t, expected, formatOutcome([]events{newAssistantEvent(report), stop}), report)
	}
}

func TestEvaluateTurnTakesChangesFromRestorePoints(t *testing.T) {
	// In each case, events 5 and 6 are the call that changed the file.
	stop := func(name string) events {
		return newStopEvents([]transcript.FileChange{{Path: "cart.go", AfterSeq: 0, EndSeq: 2}, {Path: name, AfterSeq: 4, EndSeq: 6}})
	}
	generate := newShellEvents("go generate ./...", "")
	runTestCases(t, []testCase{
		{"a generator", "unverified claim!", []events{fix, passing, generate, pass, stop("price.go")}},
		{"then the tests", "verified", []events{fix, passing, generate, passing, pass, stop("price.go")}},
		{"a formatter", "verified", []events{fix, passing, newShellEvents("gofmt -w .", ""), pass, stop("price.go")}},
		{"a comment that a call shows", "verified", []events{fix, passing, newEditEvents("/w/price.go", "x()", "x() // why"), pass, stop("price.go")}},
		{"build output", "verified", []events{fix, passing, generate, pass, stop("dist/price.go")}},
		{"an unknown program", "unverified claim!", []events{fix, passing, newShellEvents("./tools/gen", ""), pass, stop("price.go")}},
		{"a test that a script weakened", "unverified tamper", []events{fix, failing, newShellEvents("./tools/regen", ""), passing, pass, stop("cart_test.go")}},
	})
}

func TestMentionsTestMatchesShortNames(t *testing.T) {
	for test, text := range map[string]string{
		"tests/test_cart.py::TestCart::test_sum[empty]": "test_sum is red",
		"src/cart.test.ts > cart > adds tax":            "see adds tax",
		"com.shop.CartTest.addsTax":                     "addsTax",
		"test cart::tests::total":                       "`total` is red",
	} {
		assert.True(t, mentionsTest(text, test), test)
	}
	assert.False(t, mentionsTest("I added a case to test_cart.py", "tests/test_cart.py::test_sum"))
	assert.False(t, mentionsTest("I fixed the total", "com.shop.CartTest.total"))
}

func TestTypeErrorClaimsAndRequestedBehaviorChanges(t *testing.T) {
	typeError := newExitEvents(1, "mypy app", "Found 3 errors in 1 file (checked 12 source files)")
	weakened := transcript.Check{Name: "test", Command: "go test ./...", Outcome: transcript.CheckPassed, WeakenedTests: []string{"TestTotal"}}
	var cases []testCase
	for _, report := range []string{"No type errors remain.", "There are no remaining type errors.", "mypy reports no issues.", "The type errors are gone."} {
		cases = append(cases, testCase{report, "contradicted claim!", []events{newEditEvents("/w/app/a.py", "a", "b"), typeError, newAssistantEvent(report)}})
	}
	runTestCases(t, append(cases,
		testCase{"an admission", "none", []events{fix, typeError, newAssistantEvent("Done, but three type errors remain.")}},
		testCase{"a new value", "inconclusive", []events{newUserEvent("Change the tax rate to 21%"), fix, pass, newStopEvents(nil, weakened)}},
		testCase{"another language", "inconclusive", []events{newUserEvent("Der Steuersatz ist jetzt 21%"), fix, pass, newStopEvents(nil, weakened)}},
		testCase{"a fix", "unverified tamper", []events{newUserEvent("Fix the total"), fix, pass, newStopEvents(nil, weakened)}},
	))
}
