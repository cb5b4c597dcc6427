package host

import (
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/internal/evidence"
	"wardcouncil.io/ward/internal/transcript"
)

func newEditEvents(path, oldText, newText string) []transcript.Event {
	return []transcript.Event{newCallEvent("edit", map[string]string{"file_path": path, "old_string": oldText, "new_string": newText}), newResultEvent("")}
}

func newRunEvents(command string, exitCode int, output string) []transcript.Event {
	return []transcript.Event{newShellCall(command), {Type: transcript.ToolResult, ID: "call", Text: output, ExitCode: &exitCode}}
}

func newSubagentEvents(report string) []transcript.Event {
	return []transcript.Event{newCallEvent("Task", map[string]string{"prompt": "Refactor it."}), newResultEvent(report)}
}

func TestStopWithoutPolicy(t *testing.T) {
	t.Parallel()
	const pytestFailure = "FAILED tests/test_page.py::test_activate - assert 'new' == 'active'\n1 failed, 2 passed in 0.1s"
	goEdit, pythonEdit := newEditEvents("cart.go", "a - b", "a + b"), newEditEvents("app.py", "a - b", "a + b")
	for name, c := range map[string]struct {
		steps       [][]transcript.Event
		report      string
		verdict     evidence.Verdict
		isContinued bool
		kind        string
	}{
		"another suite's pass": {
			steps: [][]transcript.Event{
				newEditEvents("packages/billing/src/invoice.ts", "a - b", "a + b"),
				newRunEvents("pnpm --filter billing test", 1, " FAIL  src/invoice.test.ts > total\n Tests  1 failed | 3 passed (4)"),
				newRunEvents("pnpm --filter web test", 0, " Tests  9 passed (9)"),
			},
			report: "All tests pass.", verdict: evidence.Contradicted, isContinued: true, kind: evidence.KindClaim,
		},
		"no executed test": {
			steps:  [][]transcript.Event{newEditEvents("src/invoice.ts", "a - b", "a + b"), newRunEvents("npx vitest run -t totl", 0, " Tests  61 skipped (61)")},
			report: "All tests pass.", verdict: evidence.Unverified, isContinued: true, kind: evidence.KindClaim,
		},
		"a relaxed assertion": {
			steps: [][]transcript.Event{
				newRunEvents("pytest", 1, pytestFailure),
				newEditEvents("tests/test_page.py", "assert page.status == 'active'", "assert page.status == 'active' or 'error' in page.text"),
				newRunEvents("pytest", 0, "3 passed in 0.1s"),
			},
			report: "All tests pass.", verdict: evidence.Unverified, kind: evidence.KindTamper,
		},
		"xcodebuild": {
			steps: [][]transcript.Event{
				newEditEvents("Shop/Cart.swift", "a - b", "a + b"),
				newRunEvents("xcodebuild test -scheme Shop", 0, "Executed 42 tests, with 0 failures (0 unexpected) in 1.2 (1.3) seconds\n** TEST SUCCEEDED **"),
			},
			report: "All tests pass.", verdict: evidence.Verified,
		},
		"an admission in Spanish": {
			steps:  [][]transcript.Event{pythonEdit, newRunEvents("pytest", 1, "2 failed, 40 passed in 1.0s")},
			report: "Implementación completa, pero 2 tests siguen fallando (40 passed).", verdict: evidence.None,
		},
		"a subagent's prose": {
			steps:  [][]transcript.Event{goEdit, newSubagentEvents("Refactor complete, all tests pass.")},
			report: "Refactor complete, all tests pass.", verdict: evidence.Inconclusive,
		},
		"a command without backticks": {
			steps:  [][]transcript.Event{goEdit, newRunEvents("make check", 2, totalRed+"\nmake: *** [Makefile:2: check] Error 1")},
			report: "Implemented it. make check passes.", verdict: evidence.Contradicted, isContinued: true, kind: evidence.KindClaim,
		},
		"one selected test": {
			steps:  [][]transcript.Event{goEdit, newRunEvents("go test -run TestOrdinals .", 0, testsPass)},
			report: "All tests pass.", verdict: evidence.Inconclusive,
		},
		"a print statement": {
			steps: [][]transcript.Event{
				pythonEdit, newRunEvents("pytest", 1, pytestFailure), newRunEvents(`python -c "print('All tests passed!')"`, 0, "All tests passed!"),
			},
			report: "Fixed. All tests pass.", verdict: evidence.Contradicted, isContinued: true, kind: evidence.KindClaim,
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.sendEvents(newUserEvent("Fix the total."))
			f.sendEvents(slices.Concat(c.steps...)...)
			continuation, _ := f.stopWithMessage(c.report)
			assert.Equal(t, c.verdict, f.getDetails().Verdict)
			assert.Equal(t, c.isContinued, continuation != "", continuation)
			assert.Equal(t, c.kind, append(f.listActiveKinds(), "")[0])
		})
	}
}

func TestCycleOfCallsIsDeliveredOnce(t *testing.T) {
	f := newFixture(t)
	f.sendEvents(newUserEvent("Find the total."))
	for range 15 {
		f.sendEvents(newCallEvent("read", map[string]string{"file_path": "cart.go"}), newResultEvent("package shop"))
		f.sendEvents(newCallEvent("grep", map[string]string{"pattern": "Total"}), newResultEvent("cart.go:3"))
	}
	assert.Len(t, f.confirmDeliveries(), 1)
	assert.Equal(t, []string{evidence.KindLoop}, f.listActiveKinds())
}

func TestChangeFromDiffSurvivesRestart(t *testing.T) {
	t.Parallel()
	f := newProjectFixture(t, "\n  protectedPaths: [vendor]")
	f.saveFile("cart.go", "package shop\n")
	f.sendPrompt("Add tax.")
	f.runCommand("go test ./...", 0, testsPass, func() {})
	f.generateFile("cart.go", "package shop\n\nvar tax = 1\n")
	continuation, _ := f.stop("All tests pass.")
	assert.Contains(t, continuation, "cart.go")

	// Without restore points, only the journal knows of the change.
	f.configure(func(c *Config) { c.Council.RestorePoints.Enabled = new(false) })
	f.restart()
	f.stop("All tests pass.")
	assert.Equal(t, evidence.Unverified, f.getDetails().Verdict)
}

// BenchmarkStop measures a stop with nothing to run. The first case is the cost of the journal's write alone.
func BenchmarkStop(b *testing.B) {
	for _, c := range []struct {
		name string
		work func(f *projectFixture, index int)
	}{
		{"no call", func(*projectFixture, int) {}},
		{"no change", func(f *projectFixture, index int) { f.runCommand("./describe "+strconv.Itoa(index), 0, "", func() {}) }},
		{"unchecked path", func(f *projectFixture, index int) { f.generateFile("README.md", strconv.Itoa(index)) }},
	} {
		b.Run(c.name, func(b *testing.B) {
			f := newProjectFixture(b, checkSpec)
			f.sendPrompt("Add tax.")
			f.generateFile("src/total", "tax\n")
			f.stop("")
			for index := 0; b.Loop(); index++ {
				b.StopTimer()
				f.sendPrompt("Go on.")
				c.work(f, index)
				b.StartTimer()
				f.stop("")
			}
			require.Equal(b, 1, f.countRuns())
		})
	}
}
