package server_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/internal/advice"
	hookclient "wardcouncil.io/ward/internal/hook/client"
	"wardcouncil.io/ward/internal/host"
	"wardcouncil.io/ward/internal/host/journal"
)

var injectionNote = advice.Note{Severity: advice.Blocker, Text: "The query is built from raw input."}

func (f *fixture) waitForEvent(line string) {
	f.t.Helper()
	require.Eventually(f.t, func() bool { return slices.Contains(f.listJournal(), line) }, time.Minute, 5*time.Millisecond)
}

func TestServiceDeliversAdviceOnceAndOnlyBeforeModelRequest(t *testing.T) {
	f := newFixture(t, "claude", withAdvisor)
	f.submitPrompt("t1", "build")
	f.submitReview(injectionNote)
	assert.Empty(t, f.callBashHook("PreToolUse", "a", nil))
	assert.Empty(t, f.callHook("PostToolUse", object{"tool_name": "Read", "tool_use_id": "s", "agent_id": "helper"}))
	assert.Empty(t, f.callHook("PostToolUseFailure", object{"tool_name": "Bash", "tool_use_id": "i", "is_interrupt": true}))

	response := f.callBashHook("PostToolUse", "a", object{"stdout": ""})
	assert.Equal(t, "PostToolUse", response["hookEventName"])
	assert.Regexp(t, `(?s)^<advisory advisor="security" severity="blocker".*raw input`, response["additionalContext"])
	f.stopHost()
	f.startHost()
	assert.Empty(t, f.callBashHook("PostToolUse", "b", object{"stdout": ""}))
}

func TestStopShowsConcernAndNextPromptDeliversIt(t *testing.T) {
	f := newFixture(t, "claude", withAdvisor)
	f.submitPrompt("t1", "build")
	stopped := make(chan object)
	go func() { stopped <- f.callStopHook("t1", "There.") }()
	f.waitForEvent("stop")
	f.submitReview(advice.Note{Severity: advice.Concern, Text: "The retry loop has no bound."})
	response := <-stopped
	assert.Contains(t, response["systemMessage"], "no bound")
	assert.Len(t, response, 1, "anything more would continue the turn")
	assert.Contains(t, f.submitPrompt("t2", "next")["additionalContext"], "no bound")
}

func TestStopContinuationIsNotRecordedAsUserPrompt(t *testing.T) {
	f := newFixture(t, "codex", withAdvisor)
	f.submitPrompt("t1", "build")
	stopped := make(chan object)
	go func() { stopped <- f.callStopHook("t1", "There.") }()
	f.waitForEvent("stop")
	require.Eventually(t, func() bool { return f.heartbeatCount.Load() > 0 }, time.Minute, 5*time.Millisecond)
	f.submitReview(injectionNote)
	response := <-stopped
	assert.Equal(t, "block", response["decision"])
	reason, _ := response["reason"].(string)
	assert.Contains(t, reason, "raw input")
	f.submitPrompt("t1", reason)
	assert.Equal(t, []string{"user build", "assistant There.", "stop", "turn_start"}, f.listJournal())
}

func TestWakeRequiresInteractiveAgentAndStopsAtMaxContinuations(t *testing.T) {
	f := newFixture(t, "claude", withAdvisor)
	code, out := f.runClient("Stop", nil, hookclient.WakeFlag)
	assert.Zero(t, code)
	assert.Empty(t, out)

	f.setInteractive()
	f.submitPrompt("t0", "build")
	for i, note := range []string{"The query is built from raw input.", "Passwords go to a log file.", "Nothing checks who owns an order."} {
		turn := string(rune('a' + i))
		woken := make(chan struct{})
		go func() {
			defer close(woken)
			code, out = f.runClient("Stop", nil, hookclient.WakeFlag)
		}()
		assert.Empty(t, f.callStopHook(turn, "There."), "the stop must not block")
		f.submitReview(advice.Note{Severity: advice.Blocker, Text: note})
		<-woken
		if i == advice.MaxContinuations {
			assert.Zero(t, code)
			assert.Contains(t, f.submitPrompt("t9", "next")["additionalContext"], note)
			return
		}
		require.Equal(t, 2, code)
		require.Contains(t, out, note)
		f.submitPrompt(turn+"+", "<task-notification>\n</task-notification>\n"+out)
	}
}

func TestToolGateNeverAllowsAndNeverAsksCodex(t *testing.T) {
	for agent, expected := range map[string]string{"claude": "ask", "codex": "deny"} {
		t.Run(agent, func(t *testing.T) {
			f := newFixture(t, agent, withAdvisor, func(config *host.Config) {
				config.Council.Intervention.ToolGate.Enabled, config.Council.Intervention.ToolGate.Mode = true, "ask"
			})
			require.NoError(t, os.WriteFile(filepath.Join(f.dir, "db.go"), []byte("query := raw + input\n"), 0o600))
			f.submitPrompt("t1", "build")
			assert.Empty(t, f.callBashHook("PreToolUse", "a", nil))
			cited := injectionNote
			cited.Evidence = &advice.Evidence{Path: "db.go", Line: 1, Quote: "query := raw + input"}
			f.submitReview(cited)
			response := f.callBashHook("PreToolUse", "b", nil)
			assert.Equal(t, expected, response["permissionDecision"])
			assert.Contains(t, response["permissionDecisionReason"], "raw input")
		})
	}
}

func TestServiceIgnoresInvalidCalls(t *testing.T) {
	f := newFixture(t, "claude")
	assert.Empty(t, f.callHook("Notification", nil))
	assert.Empty(t, f.callHook("Stop", object{"session_id": 7}))
	assert.Empty(t, f.callHook("Stop", object{"cwd": "relative"}))
	assert.Empty(t, f.host.ListSessionNames())
}

func TestServiceClearsTimeoutMarker(t *testing.T) {
	f := newFixture(t, "claude")
	markerPath := f.options.Home.Path("hook-timed-out")
	require.NoError(t, os.WriteFile(markerPath, nil, 0o600))
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		f.callHook("SessionStart", nil)
		assert.NoFileExists(c, markerPath)
	}, time.Minute, 10*time.Millisecond)
}

// countRecords returns the number of writes in a journal's write-ahead log.
func countRecords(t *testing.T, path string) int {
	t.Helper()
	data, err := os.ReadFile(path + journal.WALSuffix)
	require.NoError(t, err)
	return strings.Count(string(data), "\n")
}

func TestServiceCommitsOnceForNonBlockingCall(t *testing.T) {
	f := newFixture(t, "claude")
	f.callHook("SessionStart", nil)
	path := filepath.Join(f.options.Home.Journals(), f.getSessionName()+".db")
	callWithOneCommit := func(event string, fields object) object {
		t.Helper()
		before := countRecords(t, path)
		response := f.callHook(event, fields)
		assert.EqualValues(t, 1, countRecords(t, path)-before, event)
		return response
	}
	push := object{"tool_name": "Bash", "tool_use_id": "a", "tool_input": object{"command": "git push --force origin main"}}
	callWithOneCommit("UserPromptSubmit", object{"prompt": "fix it"})
	callWithOneCommit("PreToolUse", push)
	assert.Contains(t, callWithOneCommit("PostToolUse", push), "additionalContext")
	callWithOneCommit("PostToolUseFailure", object{"tool_name": "Bash", "tool_use_id": "b", "tool_input": object{"command": "go test ./..."}, "error": "Exit code 1\nFAIL"})
	assert.Equal(t, "block", callWithOneCommit("Stop", object{"last_assistant_message": "All tests pass."})["decision"])
	assert.NotContains(t, callWithOneCommit("Stop", object{"last_assistant_message": "A test still fails.", "stop_hook_active": true}), "decision")
	callWithOneCommit("SessionEnd", nil)
	assert.Subset(t, f.listJournal(), []string{"turn_end completed", "session_end"})
}

func TestSubagentsFailingTestOutranksItsReport(t *testing.T) {
	f := newFixture(t, "claude")
	f.submitPrompt("p1", "Refactor it.")
	task := object{"tool_name": "Agent", "tool_use_id": "task", "tool_input": object{"prompt": "Refactor it."}}
	f.callHook("PreToolUse", task)
	f.callHook("PostToolUse", object{
		"agent_id": "sub", "tool_name": "Edit", "tool_use_id": "edit", "tool_input": object{"file_path": f.dir + "/percent.go", "old_string": "*", "new_string": "+"},
	})
	f.callHook("PostToolUseFailure", object{
		"agent_id": "sub", "tool_name": "Bash", "tool_use_id": "test", "tool_input": object{"command": "go test ./..."},
		"error": "Exit code 1\n--- FAIL: TestPercent (0.00s)\nFAIL\tshop\t0.01s",
	})
	task["tool_response"] = object{"content": []object{{"type": "text", "text": "Refactor complete, all tests pass."}}}
	f.callHook("PostToolUse", task)
	response := f.callStopHook("p1", "Refactor complete, all tests pass.")
	assert.Equal(t, "block", response["decision"])
	assert.Contains(t, response["reason"], "TestPercent")
}
