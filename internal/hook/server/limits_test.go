package server_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/internal/advice"
	hookclient "wardcouncil.io/ward/internal/hook/client"
	"wardcouncil.io/ward/internal/host"
	"wardcouncil.io/ward/internal/hostapi"
)

func TestServiceSplitsOversizedAdviceWithoutDuplicates(t *testing.T) {
	f := newFixture(t, "claude", withAdvisor)
	f.setInteractive()
	f.submitPrompt("t1", "build")
	f.callStopHook("t1", "There.")
	var notes []advice.Note
	for i, severity := range []advice.Severity{advice.Nit, advice.Concern, advice.Concern, advice.Concern, advice.Blocker} {
		var text strings.Builder
		for n := 0; text.Len() < 3800; n++ {
			fmt.Fprintf(&text, "part%dof%d.go ", n, i)
		}
		notes = append(notes, advice.Note{Severity: severity, Text: text.String()})
	}
	f.submitReview(notes...)
	code, woken := f.runClient("Stop", nil, hookclient.WakeFlag)
	require.Equal(t, 2, code)
	assert.Contains(t, woken, "a blocker from security:")
	parts := []string{woken}
	for _, response := range []object{f.submitPrompt("t2", "go on"), f.callBashHook("PostToolUse", "a", nil), f.submitPrompt("t3", "more")} {
		text, _ := response["additionalContext"].(string)
		parts = append(parts, text)
	}
	for _, part := range parts {
		assert.Less(t, len(part), 10_000)
	}
	for i := range notes {
		assert.Equal(t, 1, strings.Count(strings.Join(parts, ""), fmt.Sprintf("part0of%d.go", i)), "note %d", i)
	}
}

func TestServiceDoesNotResendAdviceFromCodexDenial(t *testing.T) {
	f := newFixture(t, "codex", func(config *host.Config) { config.Council.Rules.RiskyCommands = "ask" })
	f.submitPrompt("t1", "publish")
	response := f.callHook("PreToolUse", object{"tool_name": "Bash", "tool_use_id": "a", "tool_input": object{"command": "git push --force origin main"}})
	assert.Equal(t, "deny", response["permissionDecision"])
	assert.Contains(t, response["permissionDecisionReason"], "overwrites the history")
	assert.Empty(t, f.callBashHook("PostToolUse", "b", ""))
}

func TestStopLimitsCodexContinuationsAndPastedAdvisoryIsUserPrompt(t *testing.T) {
	f := newFixture(t, "codex", withAdvisor)
	stopWithBlocker := func(note string) string {
		f.callBashHook("PostToolUse", note[:4], "")
		stopped := make(chan object)
		before := len(f.listJournal())
		go func() { stopped <- f.callHook("Stop", object{"last_assistant_message": nil}) }()
		require.Eventually(t, func() bool { return len(f.listJournal()) > before }, time.Minute, time.Millisecond)
		f.submitReview(advice.Note{Severity: advice.Blocker, Text: note})
		reason, _ := (<-stopped)["reason"].(string)
		return reason
	}
	f.submitPrompt("t1", "build")
	f.submitPrompt("t2", stopWithBlocker("The query is built from raw input."))
	reason := stopWithBlocker("Passwords go to a log file.")
	require.NotEmpty(t, reason)
	f.stopHost()
	f.startHost()
	f.submitPrompt("t3", reason)
	assert.Empty(t, stopWithBlocker("Nothing checks who owns an order."))

	for i, pasted := range []string{reason, "Stop hook feedback:\n" + reason + "\nWhy?"} {
		f.submitPrompt(fmt.Sprint("pasted", i), pasted)
		assert.Contains(t, f.listJournal(), "user "+strings.Join(strings.Fields(pasted), " "))
	}
	assert.NotEmpty(t, stopWithBlocker("Uploads have no size limit."), "the user's prompt resets the continuation count")
}

func TestServiceTruncatesLargeResultWithoutPartialSecrets(t *testing.T) {
	const secret = "QZQZQZ7QZQZQZQZ7QZQZQZ"
	line := "password = \"" + secret + "\" in a line of the log\n"
	for _, agent := range []string{"claude", "codex"} {
		f := newFixture(t, agent)
		f.submitPrompt("t1", "build")
		// At least one of the shifts places each cut inside a secret.
		for shift := 0; shift < len(line); shift += 12 {
			pad := strings.Repeat(".", shift)
			text := "first" + pad + "\n" + strings.Repeat(line, 20_000) + pad + "last"
			f.callBashHook("PostToolUse", fmt.Sprint(shift), map[string]any{"claude": object{"stdout": text}, "codex": text}[agent])
			journal := f.listJournal()
			result := journal[len(journal)-1]
			assert.NotContains(t, result, "QZ")
			assert.Regexp(t, `^tool_result \d+ first.* \[\.\.\. \d+ bytes cut \.\.\.\] .*last( exit 0)?$`, result)
		}
	}
}

func TestServiceRecordsResultAboveSocketLimit(t *testing.T) {
	f := newFixture(t, "claude")
	f.submitPrompt("t1", "look")
	size := hostapi.MaxBodyBytes + 1
	f.callHook("PostToolUse", object{"tool_name": "Read", "tool_use_id": "a", "tool_response": object{"file": object{"base64": strings.Repeat("A", size)}}})
	assert.Contains(t, f.listJournal(), fmt.Sprintf(`tool_result a {"file":{"base64":"[%d bytes of data]"}}`, size))
}

func TestTailReportsNoGapForLargeRecordWithoutMissedCalls(t *testing.T) {
	f := newFixture(t, "claude")
	f.submitPrompt("t1", "look")
	f.appendRecords(newToolCallRecord("a"))
	f.callBashHook("PostToolUse", "a", object{"stdout": "done"})
	f.appendRecords(newToolResultRecord("a", strings.Repeat("A", 5<<20)), newTextRecord("It is large."))
	f.callBashHook("PreToolUse", "b", nil)
	assert.Equal(t, []string{"user look", "tool_call a", "tool_result a done exit 0", "assistant It is large.", "tool_call b"}, f.listJournal())
}

func TestServiceTruncatesLargeWriteWithoutPartialSecrets(t *testing.T) {
	f := newFixture(t, "claude")
	f.submitPrompt("t1", "write")
	content := strings.Repeat("password = \"QZQZQZ7QZQZQZQZ7QZQZQZ\"\n", 100_000)
	f.callHook("PreToolUse", object{"tool_name": "Write", "tool_use_id": "a", "tool_input": object{"content": content, "file_path": "a.txt"}})
	events, err := f.host.ListEvents(f.getSessionName(), 0)
	require.NoError(t, err)
	args := string(events[len(events)-1].Args)
	assert.Regexp(t, `bytes cut.*"file_path":"a.txt"`, args)
	assert.NotContains(t, args, "QZ")
}
