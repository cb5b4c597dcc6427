package server_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/internal/evidence"
	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/transcript"
)

const (
	passingOutput = "=== 3 passed in 0.1s ==="
	failingOutput = "Exit code 1\nFAILED test_app.py::test_add\n=== 1 failed, 2 passed in 0.1s ==="
	passClaim     = "Fixed. All tests pass."
)

// buildTestRecords returns the records of an edit and a test run.
func buildTestRecords(id, output string) []object {
	return []object{
		newAssistantRecord(object{"type": "tool_use", "id": "edit" + id, "name": "Write", "input": object{"file_path": "app.py", "content": "x = " + id}}),
		newToolResultRecord("edit"+id, "ok"),
		newAssistantRecord(object{"type": "tool_use", "id": "test" + id, "name": "Bash", "input": object{"command": "pytest"}}),
		newUserRecord("", []object{{"type": "tool_result", "tool_use_id": "test" + id, "content": output, "is_error": output == failingOutput}}),
	}
}

func setTimestamps(timestamp time.Time, records []object) []object {
	for _, record := range records {
		record["timestamp"] = timestamp
	}
	return records
}

func (f *fixture) playVerifiedTurn() {
	f.t.Helper()
	f.submitPrompt("t1", "fix it")
	f.appendRecords(slices.Concat([]object{newUserRecord("t1", "fix it")}, buildTestRecords("1", passingOutput), []object{newTextRecord(passClaim)})...)
	f.callStopHook("t1", passClaim)
	require.Equal(f.t, evidence.Verified, f.getVerdict())
}

func (f *fixture) getVerdict() evidence.Verdict {
	details, err := f.host.GetSessionDetails(f.getSessionName())
	assert.NoError(f.t, err)
	return details.Verdict
}

func (f *fixture) appendText(text string) {
	f.t.Helper()
	data, err := os.ReadFile(f.transcriptPath)
	require.NoError(f.t, err)
	require.NoError(f.t, os.WriteFile(f.transcriptPath, append(data, text...), 0o600))
}

func TestCatchUpDoesNotDependOnTimestamps(t *testing.T) {
	f := newFixture(t, "claude")
	f.submitPrompt("t1", "fix it")
	f.appendRecords(append([]object{newUserRecord("t1", "fix it")}, buildTestRecords("1", passingOutput)...)...)
	f.callBashHook("PostToolUse", "a", object{"stdout": "built"})
	f.stopHost()
	f.appendRecords(setTimestamps(time.Now().Add(-time.Minute), append(buildTestRecords("2", failingOutput), newTextRecord(passClaim)))...)
	f.startHost()
	assert.Equal(t, "block", f.callStopHook("t1", passClaim)["decision"])
	assert.Equal(t, evidence.Contradicted, f.getVerdict())
	assert.Equal(t, 1, strings.Count(strings.Join(f.listJournal(), "|"), "assistant "+passClaim))
}

func TestTurnThatIsReadLateReplacesVerdict(t *testing.T) {
	stopRecord := object{"type": "system", "subtype": "stop_hook_summary"}
	for name, testCase := range map[string]struct {
		lastRecords []object
		hookEvent   string
		expected    evidence.Verdict
	}{
		"with no further hook call": {[]object{newTextRecord(passClaim), stopRecord}, "", evidence.Contradicted},
		"at the session's end":      {[]object{newTextRecord(passClaim)}, "SessionEnd", evidence.Contradicted},
		"with no report":            {nil, "SessionEnd", evidence.None},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, "claude")
			f.playVerifiedTurn()
			f.stopHost()
			records := slices.Concat([]object{newUserRecord("t2", "more")}, buildTestRecords("2", failingOutput), testCase.lastRecords)
			f.appendRecords(setTimestamps(time.Now().Add(-time.Hour), records)...)
			f.startHost()
			if testCase.hookEvent != "" {
				f.callHook(testCase.hookEvent, nil)
			}
			assert.Eventually(t, func() bool { return f.getVerdict() == testCase.expected }, time.Minute, time.Millisecond)
		})
	}
}

func TestGapWithdrawsVerifiedVerdict(t *testing.T) {
	f := newFixture(t, "claude")
	f.playVerifiedTurn()
	f.stopHost()
	require.NoError(t, os.Remove(f.transcriptPath))
	f.startHost()
	f.callHook("SessionEnd", nil)
	assert.Equal(t, evidence.Inconclusive, f.getVerdict())
}

func TestReportThatTheLogShowsAfterARestartIsStoredOnce(t *testing.T) {
	f := newFixture(t, "claude")
	f.callHook("SessionStart", nil)
	f.submitPrompt("t1", "look")
	f.callStopHook("t1", "One.\nTwo.")
	f.stopHost()
	f.appendRecords(newUserRecord("t1", "look"), newTextRecord("One."), newTextRecord("Two."), newUserRecord("t2", "again"), newTextRecord("Two."))
	f.startHost()
	f.callStopHook("t2", "Two.")
	assert.Equal(t, []string{
		"user look", "assistant One. Two.", "stop", "turn_end completed", "user again", "assistant Two.", "stop", "turn_end completed",
	}, f.listJournal())
}

func TestRestartDoesNotRereadTheLog(t *testing.T) {
	f := newFixture(t, "claude")
	f.submitPrompt("t1", "build")
	f.appendRecords(newUserRecord("t1", "build"))
	padding := object{"type": "summary", "summary": strings.Repeat("x", 3<<20)}
	for _, id := range []string{"a", "b"} {
		f.appendRecords(padding, newToolCallRecord(id))
		f.callBashHook("PreToolUse", id, nil)
	}
	f.stopHost()
	data, err := os.ReadFile(f.transcriptPath)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(f.transcriptPath, []byte(strings.Replace(string(data), `"id":"a"`, `"id":"z"`, 1)), 0o600))
	f.appendRecords(newToolCallRecord("c"))
	f.startHost()
	f.callBashHook("PreToolUse", "d", nil)
	assert.Equal(t, []string{"user build", "tool_call a", "tool_call b", "tool_call c", "tool_call d"}, f.listJournal())
}

func TestSessionWithoutCursorResumesAfterItsLastStoredEvent(t *testing.T) {
	f := newFixture(t, "claude")
	_, err := f.host.Ingest(hostapi.Batch{Session: hostapi.Session{Agent: "claude", ID: "one", Dir: f.dir}, Events: []transcript.Event{
		transcript.NewPromptEvent("t1", "build"), {Type: transcript.Assistant, Text: "Built."}, transcript.NewTurnEndEvent("t1", transcript.Completed),
	}})
	require.NoError(t, err)
	f.appendRecords(newUserRecord("t1", "build"), newTextRecord("Built."), newUserRecord("t2", "more"), newToolCallRecord("a"))
	f.callBashHook("PreToolUse", "b", nil)
	assert.Equal(t, []string{"user build", "assistant Built.", "turn_end completed", "user more", "tool_call a", "tool_call b"}, f.listJournal())
}

func TestCorruptLineCostsOnlyItself(t *testing.T) {
	f := newFixture(t, "claude")
	f.submitPrompt("t1", "fix it")
	f.appendRecords(append([]object{newUserRecord("t1", "fix it")}, buildTestRecords("1", failingOutput)...)...)
	f.appendText(`{"type":"assistant","message":{"con`)
	f.appendRecords(newTextRecord("Joined."), newToolCallRecord("a"), newTextRecord(passClaim))
	assert.Equal(t, "block", f.callStopHook("t1", passClaim)["decision"])
	assert.Regexp(t, `\|gap a record of the agent's log could not be read[^|]*\|assistant Joined.\|tool_call a\|`, strings.Join(f.listJournal(), "|"))
}

func TestForkHistoryThatIsLoggedLateIsNotNewWork(t *testing.T) {
	f := newFixture(t, "claude")
	f.callHook("SessionStart", object{"source": "fork"})
	f.submitPrompt("t2", "more")
	f.appendRecords(newUserRecord("t2", "build"), newToolCallRecord("old"), newTextRecord("Built."), newUserRecord("t2", "more"), newTextRecord("I will."))
	f.callBashHook("PreToolUse", "a", nil)
	assert.Equal(t, []string{"user more", "assistant I will.", "tool_call a"}, f.listJournal())
}

func TestSubagentCallsAreRecoveredWithoutItsMessages(t *testing.T) {
	f := newFixture(t, "claude")
	f.playVerifiedTurn()
	f.stopHost()
	f.appendRecords(newUserRecord("t2", "delegate"), newAssistantRecord(object{"type": "tool_use", "id": "agent", "name": "Agent", "input": object{}}))
	mainPath := f.transcriptPath
	f.transcriptPath = filepath.Join(strings.TrimSuffix(mainPath, ".jsonl"), "subagents", "agent-1.jsonl")
	require.NoError(t, os.MkdirAll(filepath.Dir(f.transcriptPath), 0o700))
	f.appendRecords(slices.Concat([]object{newUserRecord("t2", "subtask")}, buildTestRecords("2", failingOutput), []object{newTextRecord("Subagent: all pass.")})...)
	f.transcriptPath = mainPath
	f.appendRecords(newToolResultRecord("agent", "All tests pass."), newTextRecord(passClaim))
	f.startHost()
	assert.Contains(t, f.callStopHook("t2", passClaim)["reason"], "pytest")
	assert.NotRegexp(t, "subtask|Subagent:", strings.Join(f.listJournal(), "|"))
}

func TestBackgroundExitCodeDecidesVerdict(t *testing.T) {
	for summary, expected := range map[string]evidence.Verdict{"failed with exit code 1": evidence.Contradicted, "completed (exit code 0)": evidence.Verified} {
		t.Run(summary, func(t *testing.T) {
			f := newFixture(t, "claude")
			f.submitPrompt("t1", "fix it")
			f.callHook("PostToolUse", object{"tool_name": "Write", "tool_use_id": "edit", "tool_input": object{"file_path": "main.go", "content": "package main"}})
			f.callHook("PostToolUse", object{
				"tool_name": "Bash", "tool_use_id": "job", "tool_input": object{"command": "go build ./..."}, "tool_response": object{"stdout": "", "backgroundTaskId": "b1"},
			})
			f.submitPrompt("t1", fmt.Sprintf("<task-notification>\n<tool-use-id>job</tool-use-id>\n<summary>Background command \"Build\" %s</summary>\n</task-notification>", summary))
			f.callStopHook("t1", "Done. The build succeeds.")
			assert.Equal(t, expected, f.getVerdict())
		})
	}
}

func TestCommandThatOverlapsAnEditDoesNotVerifyIt(t *testing.T) {
	f := newFixture(t, "claude")
	f.submitPrompt("t1", "fix it")
	records := buildTestRecords("1", passingOutput)
	f.appendRecords(newUserRecord("t1", "fix it"), records[2], records[0], records[1], records[3], newTextRecord(passClaim))
	f.callStopHook("t1", passClaim)
	assert.NotEqual(t, evidence.Verified, f.getVerdict())
}
