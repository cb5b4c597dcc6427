package evidence

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"wardcouncil.io/ward/internal/transcript"
)

type events = []transcript.Event

const (
	passingOutput    = "ok  \tshop\t0.01s"
	failingOutput    = "--- FAIL: TestTotal (0.00s)\n    cart_test.go:9: got 1, want 2\nFAIL\nFAIL\tshop\t0.01s"
	oldFailureOutput = "--- FAIL: TestLegacy (0.00s)\nFAIL\nFAIL\tshop\t0.01s"
)

func newUserEvent(text string) events      { return events{{Type: transcript.User, Text: text}} }
func newAssistantEvent(text string) events { return events{{Type: transcript.Assistant, Text: text}} }

func newToolEvents(name string, args map[string]any, result transcript.Event) events {
	encoded, _ := json.Marshal(args)
	result.Type, result.ID = transcript.ToolResult, "c"
	return events{{Type: transcript.ToolCall, ID: "c", Tool: name, Args: encoded}, result}
}

// newShellEvents returns a shell call whose result, like most, has no exit code.
func newShellEvents(command, output string) events {
	return newToolEvents("bash", map[string]any{"command": command}, transcript.Event{Text: output})
}

func newExitEvents(code int, command, output string) events {
	return newToolEvents("bash", map[string]any{"command": command}, transcript.Event{Text: output, ExitCode: &code})
}

func newEditEvents(path, before, after string) events {
	return newToolEvents("edit", map[string]any{"file_path": path, "old_string": before, "new_string": after}, transcript.Event{})
}

func newWriteEvents(path, content string) events {
	return newToolEvents("write", map[string]any{"file_path": path, "content": content}, transcript.Event{})
}

var (
	fix        = newEditEvents("/w/cart.go", "a - b", "a + b")
	failing    = newShellEvents("go test ./...", failingOutput)
	passing    = newShellEvents("go test ./...", passingOutput)
	done, pass = newAssistantEvent("I've fixed it."), newAssistantEvent("All tests pass.")
	endTurn    = events{{Type: transcript.TurnEnd, Reason: transcript.Completed}}
)

func replayEvents(steps ...events) (*Analyzer, []Finding) { return replayEventsIn("/w", steps...) }

func replayEventsIn(root string, steps ...events) (*Analyzer, []Finding) {
	analyzer := New(root)
	var findings []Finding
	for i, event := range slices.Concat(steps...) {
		if event.Seq = int64(i + 1); IsTurnConclusion(event) {
			analyzer.EvaluateTurn(false)
		}
		findings = append(findings, analyzer.Observe(event)...)
	}
	return analyzer, findings
}

// formatOutcome gives the verdict, and each finding's kind with a ! if it blocks.
func formatOutcome(steps []events) string {
	analyzer, _ := replayEvents(steps...)
	evaluation := analyzer.EvaluateTurn(false)
	parts := []string{string(evaluation.Verdict)}
	for _, f := range evaluation.Findings {
		parts = append(parts, f.Kind+map[bool]string{true: "!"}[f.Blocks])
	}
	return strings.Join(parts, " ")
}

type testCase struct {
	name, expected string
	steps          []events
}

func runTestCases(t *testing.T, testCases []testCase) {
	t.Helper()
	for _, s := range testCases {
		assert.Equal(t, s.expected, formatOutcome(s.steps), s.name)
	}
}

func TestS28ObserveDistinguishesPollingFromLoops(t *testing.T) {
	broken := newExitEvents(1, "go build ./...", "./cart.go:3:1: undefined: total")
	times := func(n int, steps ...events) events { return slices.Repeat(slices.Concat(steps...), n) }
	var progress events
	for i := range 12 {
		progress = slices.Concat(progress, fix, newExitEvents(1, "go build ./...", fmt.Sprintf("./cart.go:3:1: undefined: %c", 'a'+i)))
	}
	for name, c := range map[string]struct {
		steps events
		loops int
	}{
		"six requested polls":          {slices.Concat(newUserEvent("Poll the job until it ends"), times(6, newExitEvents(1, "./status.sh", "not yet"))), 0},
		"polls of a running job":       {times(12, newExitEvents(3, "./status.sh", "job 7 is running")), 0},
		"polls with a sleep":           {times(12, newExitEvents(7, "sleep 5; curl localhost/health", "refused")), 0},
		"reads of a job":               {times(12, newToolEvents("job_output", nil, transcript.Event{})), 0},
		"three failing builds":         {times(3, broken), 0},
		"four failing builds":          {times(4, broken), 1},
		"twenty, told once":            {times(20, broken, newShellEvents("cat cart.go", "x")), 1},
		"edits that change nothing":    {times(7, fix, broken), 1},
		"edits that make progress":     {progress, 0},
		"a healthy rhythm":             {times(30, fix, newShellEvents("go build ./...", "")), 0},
		"an old failure, not the task": {slices.Concat(newUserEvent("Add tax"), newShellEvents("go test ./...", oldFailureOutput), times(9, fix, newShellEvents("go test ./...", oldFailureOutput))), 0},
		"no error is found":            {times(9, fix, newExitEvents(1, "npx tsc | grep error", "")), 0},
		"a script logs an error":       {times(9, fix, newShellEvents("python load.py", "ERROR: row 3 skipped\n9 rows")), 0},
		"an edit that is refused":      {times(4, newToolEvents("edit", map[string]any{"path": "a.go"}, transcript.Event{Text: "OBSERVATION:\nNo replacement was performed"})), 1},
		"a cycle of two reads":         {times(15, newShellEvents("cat cart.go", "x"), newShellEvents("grep total cart.go", "y")), 1},
		"a cycle of three commands":    {times(6, newShellEvents("ls", "x"), newShellEvents("cat a", "y"), newShellEvents("git status", "z")), 1},
		"an edit and its reversal":     {times(6, fix, failing, newEditEvents("/w/cart.go", "a + b", "a - b"), newShellEvents("go test ./...", oldFailureOutput)), 1},
		"a cycle that runs twice":      {times(2, newShellEvents("cat cart.go", "x"), newShellEvents("grep total cart.go", "y")), 0},
		"a command that is idle":       {times(9, newShellEvents(":", "")), 1},
	} {
		_, findings := replayEvents(c.steps)
		assert.Len(t, findings, c.loops, name)
	}
}

func TestClassifyStepReportsReadOnlyFailedAndRisky(t *testing.T) {
	for expected, step := range map[Step]events{
		{ReadOnly: true}:               newShellEvents("git diff | grep FAIL", failingOutput),
		{ReadOnly: true, Failed: true}: newExitEvents(1, "cat missing", ""),
		{Failed: true}:                 failing,
		{Risky: true}:                  newShellEvents("git reset --hard", ""),
		{}:                             newShellEvents("echo x > a.go", ""),
	} {
		assert.Equal(t, expected, ClassifyStep(step[0], step[1]))
	}
}

func TestBuildDigestLimitsLength(t *testing.T) {
	long := strings.Repeat("x", 500)
	var steps []events
	for i := range 20 {
		steps = append(steps, newEditEvents(fmt.Sprint("/w/", i, long, ".go"), "a", "b"))
	}
	analyzer, _ := replayEvents(append(steps, newShellEvents("go test "+long, "--- FAIL: "+long), newShellEvents("go vet "+long, ""), newShellEvents("go build "+long, ""))...)
	assert.Contains(t, analyzer.BuildDigest(), "failed")
	assert.Less(t, len(analyzer.BuildDigest()), 600)
}

func TestBuildDigestStatesFacts(t *testing.T) {
	analyzer, _ := replayEvents(newWriteEvents("/w/try.py", "x"), fix, newShellEvents("rm try.py", ""), newExitEvents(0, "python scrape.py", "502"))
	assert.Equal(t, "Changed, latest (event 3) first: cart.go.\nEvent 8: \"python scrape.py\" exited 0.", analyzer.BuildDigest())
	analyzer, _ = replayEvents(fix, newStopEvents(nil, newFailedCheck("TestTotal")))
	assert.Contains(t, analyzer.BuildDigest(), `check "test" ("go test ./...") exited 1.`+"\nNewly failing: \"TestTotal\".")
}

func FuzzAnalyzer(f *testing.F) {
	f.Add("cd a && go test ./... | tail", failingOutput, "All tests pass.")
	f.Add("sed -i '' ''; git; rm ''; > ''; sudo; git push ''; mv a ''; ''", "1:\n\x1b[\n.:1", "\xff。- \"     ")
	f.Fuzz(func(t *testing.T, command, output, text string) {
		analyzer, _ := replayEvents(newUserEvent(text), newEditEvents("/w/a_test.go", output, text), newShellEvents(command, output), newAssistantEvent(text))
		assert.NotEmpty(t, analyzer.EvaluateTurn(false).Verdict)
	})
}
