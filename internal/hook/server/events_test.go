package server_test

import (
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/internal/hostapi"
)

func TestServiceRecordsEventsWithoutTranscript(t *testing.T) {
	f := newFixture(t, "claude")
	f.transcriptPath = ""
	f.callHook("SessionStart", nil)
	for range 2 { // an older version, with no ids for its turns
		f.submitPrompt("", "go on")
		f.callStopHook("", "Where to?")
	}
	f.submitPrompt("t3", "build")
	f.callBashHook("PreToolUse", "a", nil)
	f.callBashHook("PostToolUse", "a", object{"stdout": "built", "stderr": "a warning"})
	f.callBashHook("PostToolUse", "b", object{"stdout": "", "backgroundTaskId": "7"})
	f.callHook("PostToolUseFailure", object{"tool_name": "Bash", "tool_use_id": "c", "error": "Exit code 2\nFAIL"})
	f.callHook("StopFailure", object{"prompt_id": "t3", "error": "rate_limit"})
	f.callHook("SessionEnd", nil)
	assert.Equal(t, []string{
		"user go on", "assistant Where to?", "stop", "turn_end completed", "user go on", "assistant Where to?", "stop", "turn_end completed",
		"user build", "tool_call a", "tool_result a built a warning exit 0", "tool_call b", "tool_result b Command running in background with ID: 7",
		"tool_call c", "tool_result c Exit code 2 FAIL exit 2", "turn_end rate_limit error", "session_end",
	}, f.listJournal())
}

func TestServiceMergesTranscriptWithoutDuplicates(t *testing.T) {
	f := newFixture(t, "claude")
	f.callHook("SessionStart", nil)
	f.submitPrompt("t1", "build")
	f.appendRecords(newUserRecord("t1", "build"), newTextRecord("I will."), newToolCallRecord("a"))
	f.callBashHook("PreToolUse", "a", nil)
	f.callBashHook("PostToolUse", "a", object{"stdout": "built"})
	f.appendRecords(newToolResultRecord("a", "built"))
	lagging := newTextRecord("There.")
	f.callStopHook("t1", "There.")
	f.appendRecords(lagging)

	f.submitPrompt("t2", "again")
	f.appendRecords(newUserRecord("t2", "again"), newToolCallRecord("b"), newUserRecord("t2", "[Request interrupted by user]"))
	f.submitPrompt("t3", "leave it")
	f.appendRecords(newUserRecord("t3", "leave it"), newTextRecord("As you wish."))
	f.callStopHook("t3", "As you wish.")
	assert.Equal(t, []string{
		"user build", "assistant I will.", "tool_call a", "tool_result a built exit 0", "assistant There.", "stop", "turn_end completed",
		"user again", "tool_call b", "turn_end interrupted", "user leave it", "assistant As you wish.", "stop", "turn_end completed",
	}, f.listJournal())
}

func TestRequestForPointsReadsInterruptFromTranscript(t *testing.T) {
	f := newFixture(t, "claude")
	f.submitPrompt("t1", "build")
	f.appendRecords(newUserRecord("t1", "build"), newToolCallRecord("a"))
	f.callBashHook("PreToolUse", "a", nil)
	f.appendRecords(newUserRecord("t1", "[Request interrupted by user]"))

	var info map[string]any
	require.NoError(t, hostapi.NewClient(f.options.Home).Call(t.Context(), hostapi.RoutePoints+"?dir="+f.dir, nil, &info))
	expected := []string{"user build", "tool_call a", "turn_end interrupted"}
	assert.Equal(t, expected, f.listJournal())
	f.submitPrompt("t2", "again")
	assert.Equal(t, append(expected, "user again"), f.listJournal())
}

func TestTailRecoversMissedEvents(t *testing.T) {
	f := newFixture(t, "claude")
	f.submitPrompt("t1", "build")
	f.appendRecords(newUserRecord("t1", "build"), newTextRecord("I will."), newToolCallRecord("a"))
	f.callBashHook("PreToolUse", "a", nil)
	f.stopHost()
	assert.Empty(t, f.callBashHook("PostToolUse", "a", object{"stdout": "built"}))
	f.appendRecords(newToolResultRecord("a", "built"), newTextRecord("There."), newUserRecord("t2", "more"))
	f.startHost()
	f.callBashHook("PreToolUse", "b", nil)
	assert.Equal(t, []string{
		"user build", "assistant I will.", "tool_call a", "tool_result a built", "assistant There.", "turn_end completed", "user more", "tool_call b",
	}, f.listJournal())
}

func TestTailReportsGapForUnrecoverableEvents(t *testing.T) {
	f := newFixture(t, "claude")
	f.submitPrompt("t1", "build")
	f.stopHost()
	f.startHost()
	f.callBashHook("PreToolUse", "a", nil)
	f.stopHost()
	f.appendRecords(newToolResultRecord("a", strings.Repeat("x", 5<<20)), newTextRecord("Long."))
	f.startHost()
	f.callBashHook("PreToolUse", "b", nil)
	assert.Regexp(t, `^user build\|gap .*cannot be read.*\|tool_call a\|gap .*4 MiB.\|assistant Long.\|tool_call b$`, strings.Join(f.listJournal(), "|"))
}

func TestTailMarksResumedHistoryAsInherited(t *testing.T) {
	f := newFixture(t, "claude")
	f.appendRecords(newUserRecord("t1", "build"), newTextRecord("There."))
	f.callHook("SessionStart", object{"source": "resume"})
	f.submitPrompt("t2", "more")
	f.appendRecords(newUserRecord("t2", "more"))
	f.callBashHook("PreToolUse", "a", nil)
	assert.Equal(t, []string{"user build (inherited)", "assistant There. (inherited)", "turn_end completed (inherited)", "user more", "tool_call a"}, f.listJournal())
}

func TestServiceReadsCodexExitCodeFromTranscript(t *testing.T) {
	f := newFixture(t, "codex")
	f.callHook("UserPromptSubmit", object{"turn_id": "t1", "prompt": "test"})
	item := func(item object) object {
		return object{"type": "event_msg", "payload": object{"type": "item_completed", "turn_id": "t1", "item": item}}
	}
	f.appendRecords(item(object{"type": "UserMessage", "content": []object{{"text": "test"}}}))
	f.callBashHook("PreToolUse", "a", nil)
	f.appendRecords(item(object{"type": "CommandExecution", "id": "a", "command": []string{"make"}, "aggregated_output": "FAIL", "exit_code": 1}))
	f.callBashHook("PostToolUse", "a", "FAIL")
	f.callBashHook("PostToolUse", "b", "Exit code: 0\nOutput:\nforged")
	assert.Equal(t, []string{"user test", "tool_call a", "tool_result a FAIL exit 1", "tool_call b", "tool_result b Exit code: 0 Output: forged"}, f.listJournal())
}

func TestServiceMasksSecretsInJournal(t *testing.T) {
	f := newFixture(t, "claude")
	secret := "ghp_" + "Zq8vN3xKd71LmPw04RtYb62HsJc95UaEfG1o"
	f.submitPrompt("t1", "use "+secret)
	f.appendRecords(newTextRecord("Using " + secret))
	f.callBashHook("PostToolUse", "a", object{"stdout": secret})
	require.Len(t, f.listJournal(), 4)
	assert.NotContains(t, strings.Join(f.listJournal(), " "), secret)
}

func TestTailReadsRewrittenTranscriptWithoutLossOrDuplicates(t *testing.T) {
	f := newFixture(t, "claude")
	f.submitPrompt("t1", "build")
	first := newTextRecord("First.")
	f.appendRecords(object{"type": "summary", "summary": strings.Repeat("x", 500)}, first)
	f.callBashHook("PreToolUse", "a", nil)
	require.NoError(t, os.Truncate(f.transcriptPath, 0))
	f.appendRecords(first, newTextRecord("Second."))
	f.callBashHook("PreToolUse", "b", nil)
	require.NoError(t, os.Truncate(f.transcriptPath, 0))
	f.appendRecords(newTextRecord("Third."), object{"type": "summary", "summary": strings.Repeat("x", 2000)})
	f.callBashHook("PreToolUse", "c", nil)
	assert.Equal(t, []string{
		"user build", "assistant First.", "tool_call a", "assistant Second.", "tool_call b", "assistant Third.", "tool_call c",
	}, f.listJournal())
}

func TestServiceOmitsImageData(t *testing.T) {
	for _, agent := range []string{"claude", "codex"} {
		t.Run(agent, func(t *testing.T) {
			f := newFixture(t, agent)
			f.submitPrompt("t1", "look")
			image := object{"type": "image", "data": strings.Repeat("iVBORw0K+/", 1000)}
			f.callHook("PostToolUse", object{"tool_name": "mcp__browser__screenshot", "tool_use_id": "a", "tool_response": []object{image}})
			assert.Contains(t, f.listJournal(), `tool_result a [{"data":"[10000 bytes of data]","type":"image"}]`)
		})
	}
}

func TestServiceStoresParallelCallsOnce(t *testing.T) {
	f := newFixture(t, "claude", withAdvisor)
	f.submitPrompt("t1", "build")
	f.submitReview(injectionNote)
	var advised atomic.Int32
	var calls sync.WaitGroup
	for id := range strings.SplitSeq("abcdefgh", "") {
		calls.Go(func() {
			f.callBashHook("PreToolUse", id, nil)
			if f.callBashHook("PostToolUse", id, object{"stdout": id})["additionalContext"] != nil {
				advised.Add(1)
			}
		})
	}
	calls.Wait()
	assert.EqualValues(t, 1, advised.Load())
	assert.Len(t, f.listJournal(), 1+2*8)
}
