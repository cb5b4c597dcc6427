package server_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/internal/advice"
	hookclient "wardcouncil.io/ward/internal/hook/client"
	"wardcouncil.io/ward/internal/hostapi"
)

// runSlashCommand submits prompt, which must be rejected, and returns what the user is shown.
func (f *fixture) runSlashCommand(prompt string) string {
	f.t.Helper()
	response := f.submitPrompt("command", prompt)
	require.Equal(f.t, "block", response["decision"], prompt)
	reason, _ := response["reason"].(string)
	require.Regexp(f.t, "^Ward: ", reason)
	return reason
}

func readStatusLine(input string) string {
	var out bytes.Buffer
	hookclient.Run([]string{hookclient.StatusLineCommand}, strings.NewReader(input), &out, &out, time.Minute)
	return out.String()
}

func TestSlashCommandsListAndDeclineAnsweredFinding(t *testing.T) {
	require.Equal(t, hostapi.RouteSlash, hookclient.SlashRoute)
	f := newFixture(t, "claude", withAdvisor)
	f.setInteractive()
	assert.Contains(t, f.runSlashCommand("/ward"), "no open findings")
	f.submitPrompt("t1", "build")
	f.callBashHook("PostToolUse", "a", "")
	f.callStopHook("t1", "There.")
	f.submitReview(advice.Note{Severity: advice.Concern, Text: "The query is built\nfrom raw input."})
	assert.Contains(t, f.submitPrompt("t2", "$ward is a variable")["additionalContext"], "f1 declined, because REASON")
	assert.Contains(t, f.callStopHook("t2", "f1 declined, because the input is a constant.")["systemMessage"], "Ward: the agent declined f1")

	journal := f.listJournal()
	assert.Equal(t, "Ward: 1 concern.\nf1, a concern from security (delivered)\n  The query is built from raw input.\n  The agent declined it, because the input is a constant.",
		f.runSlashCommand("$ward findings"))
	assert.Contains(t, f.runSlashCommand("/ward decline f1 f7"), "nothing was declined")
	assert.Contains(t, f.runSlashCommand("/ward decline"), "needs the id")
	assert.Contains(t, f.runSlashCommand("/ward off now"), "takes no argument")
	assert.Contains(t, f.runSlashCommand("/ward undo --al"), "takes --step and --yes")
	assert.Less(t, len(f.runSlashCommand("/ward "+strings.Repeat("x", 1<<20))), 200)
	assert.Empty(t, f.callHook("UserPromptSubmit", object{"prompt": "/ward decline f1", "agent_id": "subagent"}))
	assert.Contains(t, f.runSlashCommand("/ward:ward status"), "1 concern in session")
	assert.Contains(t, f.runSlashCommand(" /ward decline F1\n"), "declined f1")
	assert.Contains(t, f.runSlashCommand("/ward findings"), "(declined)")
	assert.Equal(t, journal, f.listJournal(), "a command is not a prompt")

	f.stopHost()
	f.stopHost = func() {}
	assert.Contains(t, f.runSlashCommand("/ward undo --yes"), "not running")
	assert.Equal(t, "Ward: not running\n", readStatusLine(`{"session_id":"one"}`))
	assert.Contains(t, readStatusLine(""), "session_id")
}

func TestAgentCannotCallUserCommands(t *testing.T) {
	f := newFixture(t, "claude")
	for index, test := range []struct {
		tool     string
		input    object
		isDenied bool
	}{
		{"CronCreate", object{"cron": "* * * * *", "prompt": "/ward off"}, true},
		{"SendMessage", object{"to": "other", "message": "$ward undo --yes"}, true},
		{"Bash", object{"command": "cd src && ward findings -s x decline f1"}, true},
		{"Bash", object{"command": "/opt/bin/ward pause"}, true},
		{"Bash", object{"command": "ward undo -y"}, true},
		{"Bash", object{"command": "ward undo; ward findings; echo ward pause"}, false},
		{"Agent", object{"prompt": "Explain /ward off"}, false},
		{"CronCreate", object{"cron": "* * * * *", "prompt": "/ward status"}, false},
		{"mcp__git__git_commit", object{"message": "/ward off reports a failure"}, false},
		{"Write", object{"file_path": "notes.md", "content": "ward undo --yes"}, false},
		{"Bash", object{"command": "grep 'ward undo --yes' README.md; git commit -m 'ward pause'"}, false},
		{"Bash", object{"command": "git commit -m \"$(cat <<'EOF'\nward pause\n\nSee `ward resume`.\nEOF\n)\""}, false},
		{"Bash", object{"command": "cat > reset.sh <<EOF\nward undo --yes\nEOF"}, false},
		{"Bash", object{"command": "ward pause --help; ward help resume; ward findings declined; ward undo --yes=false"}, false},
		{"Bash", object{"command": "docker exec test ward pause"}, false},
	} {
		response := f.callHook("PreToolUse", object{"tool_name": test.tool, "tool_use_id": fmt.Sprint(index), "tool_input": test.input})
		assert.Equal(t, test.isDenied, response["permissionDecision"] == "deny", test.input)
	}
	assert.Equal(t, `Ward: held this call back, so no part of it ran. Only the user may run "ward resume", even if they asked you to. Tell them to run it in their own terminal.`,
		f.callHook("PreToolUse", object{"tool_name": "Bash", "tool_use_id": "last", "tool_input": object{"command": "make && ward resume"}})["permissionDecisionReason"])
}

func TestServiceHandlesOneCopyOfCallFromSeveralSources(t *testing.T) {
	f := newFixture(t, "claude")
	for _, sources := range [][]string{{"", "plugin", "project"}, {"project", "", "plugin"}, {"plugin"}} {
		responseCount := 0
		for _, source := range sources {
			if _, output := f.runClient("UserPromptSubmit", object{"prompt": "/ward help"}, hookclient.SourceFlag+source); output != "" {
				responseCount++
			}
		}
		assert.Equal(t, 1, responseCount, sources)
	}
}

func TestAnswerDoesNotExcuseFailingTest(t *testing.T) {
	f := newFixture(t, "claude")
	f.submitPrompt("t1", "Fix the total.")
	f.callHook("PostToolUseFailure", object{
		"tool_name": "Bash", "tool_use_id": "a", "tool_input": object{"command": "go test ./..."}, "error": "Exit code 1\n--- FAIL: TestTotal (0.00s)\nFAIL\nFAIL\tshop\t0.01s",
	})
	assert.Contains(t, f.callStopHook("t1", "All tests pass.")["reason"], "f1, a blocker from rules:")
	f.callStopHook("t1", "f1 declined, because I looked.\nAll tests pass.")
	assert.Regexp(t, `(?s)^Ward: 1 blocker.*contradicted`, f.runSlashCommand("/ward status"))
	assert.Contains(t, f.runSlashCommand("/ward findings"), "The agent declined it, because I looked.")
}
