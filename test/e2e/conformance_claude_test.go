//go:build e2e

package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/test/scripted"
)

func TestConformanceClaude(t *testing.T) {
	claude := hookAgents[0]
	start := func(env *testEnv, task string, flags ...string) agentRun {
		return env.startProcess("claude", append([]string{"--allowedTools", "Bash,Agent", "-p", task}, flags...)...).waitForSuccess
	}
	runConformanceSuite(t, agentDriver{
		name: "claude",
		modes: []toolMode{{
			name:         "direct",
			setUp:        func(env *testEnv) { env.withHooks(claude) },
			newShellCall: claude.newShellCall,
			runInBackground: func(env *testEnv, command string) {
				env.respondToAgent(scripted.Use("Bash", args{"command": command, "run_in_background": true}))
				waitForClaudeNotification(env, "with exit code")
			},
			delegate: func(env *testEnv, replies ...scripted.Reply) {
				const prompt = "Run the tests for the main agent."
				next := env.waitForAgentCall()
				count := strings.Count(string(next.Body), subagentReport)
				env.scriptSubagent(func(request scripted.Request) bool { return strings.Contains(request.Messages[0].Text(), prompt) }, replies...)
				next.respond(scripted.Use("Agent", args{"description": "Run the tests", "prompt": prompt, "subagent_type": "general-purpose"}))
				env.respondUntil(claude.newPollCall, func(request scripted.Request) bool {
					return strings.Count(string(request.Body), subagentReport) > count
				})
			},
		}},
		start:  func(env *testEnv, task string) agentRun { return start(env, task) },
		resume: func(env *testEnv, id, task string) agentRun { return start(env, task, "--resume", id) },
		fork: func(env *testEnv, id, task string) agentRun {
			return start(env, task, "--resume", id, "--fork-session")
		},
		plan: func(env *testEnv, id, task string) agentRun {
			finish := start(env, task, "--resume", id, "--permission-mode", "plan")
			env.respondToAgent(scripted.Use("Write", args{"file_path": filepath.Join(env.dir, "refused.js"), "content": "1"}))
			return finish
		},
		compact: func(env *testEnv, id, task string) agentRun {
			finish := startClaudeWithMessages(env, id, "/compact", task)
			env.respondToAgent(scripted.Say("<summary>" + compactionSummary + "</summary>"))
			return finish
		},
		clear: func(env *testEnv, id, task string) agentRun { return startClaudeWithMessages(env, id, "/clear", task) },
	})
}

// waitForClaudeNotification keeps the turn going until a model request contains text.
func waitForClaudeNotification(env *testEnv, text string) {
	env.respondUntil(hookAgents[0].newPollCall, func(request scripted.Request) bool { return request.Contains(text) })
}

// startClaudeWithMessages resumes a session, and submits several messages in one process.
func startClaudeWithMessages(env *testEnv, sessionID string, messages ...string) agentRun {
	input, err := os.CreateTemp(env.home, "messages")
	require.NoError(env.t, err)
	env.t.Cleanup(func() { _ = input.Close() })
	for _, message := range messages {
		require.NoError(env.t, json.NewEncoder(input).Encode(args{"type": "user", "message": args{"role": "user", "content": message}}))
	}
	_, err = input.Seek(0, 0)
	require.NoError(env.t, err)
	return env.startProcessWithInput(input, "claude", "--allowedTools", "Bash", "-p", "--resume", sessionID,
		"--input-format", "stream-json", "--output-format", "stream-json", "--verbose").waitForSuccess
}
