//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/test/scripted"
)

// codexDirectModel is the one bundled model that calls tools directly. The others call them from a script, through exec.
const codexDirectModel = "gpt-5.5"

var codexProcessPattern = regexp.MustCompile(`session ID (\d+)`)

func TestConformanceCodex(t *testing.T) {
	codex := hookAgents[1]
	start := func(env *testEnv, arguments ...string) agentRun {
		return env.startProcess("codex", slices.Concat(codex.headlessArgs, arguments)...).waitForSuccess
	}
	runConformanceSuite(t, agentDriver{
		name: "codex",
		modes: []toolMode{{
			name:         "exec",
			setUp:        func(env *testEnv) { env.withHooks(codex) },
			newShellCall: codex.newShellCall,
			// The command outlives its call, and the script that polls it outlives its own.
			runInBackground: func(env *testEnv, command string) {
				env.respondToAgent(
					scripted.Use("exec", fmt.Sprintf(`store("id", (await tools.exec_command({cmd: %q, yield_time_ms: 250})).session_id)`, command)),
					scripted.Use("exec", "// @exec: {\"yield_time_ms\": 1}\n"+`text(await tools.write_stdin({session_id: load("id"), chars: "", yield_time_ms: 60000}))`),
				)
				next := env.waitForAgentCall()
				output, _ := next.LastToolResult()
				if match := regexp.MustCompile(`cell ID (\S+)`).FindStringSubmatch(output); match != nil {
					next.respond(scripted.Use("wait", args{"cell_id": match[1], "yield_time_ms": 60000}))
				} else {
					next.respond(codex.newPollCall())
				}
			},
			delegate: func(env *testEnv, replies ...scripted.Reply) {
				next := env.waitForAgentCall()
				count := strings.Count(string(next.Body), subagentReport)
				env.scriptSubagent(func(request scripted.Request) bool { return request.Header.Get("X-Openai-Subagent") != "" }, replies...)
				next.respond(scripted.Use("collaboration.spawn_agent", args{"task_name": fmt.Sprint("tests_", count), "message": "Run the tests."}))
				env.respondUntil(
					func() scripted.Reply { return scripted.Use("collaboration.wait_agent", args{"timeout_ms": 10000}) },
					func(request scripted.Request) bool {
						return strings.Count(string(request.Body), subagentReport) > count
					},
				)
			},
		}, {
			name: "direct",
			setUp: func(env *testEnv) {
				path := filepath.Join(env.withHooks(codex).home, ".codex", "config.toml")
				require.NoError(env.t, os.WriteFile(path, fmt.Appendf(nil, "model = %q\n%s", codexDirectModel, readAllFiles(env.t, path)), 0o600))
			},
			newShellCall: func(command string) scripted.Reply { return scripted.Use("exec_command", args{"cmd": command}) },
			runInBackground: func(env *testEnv, command string) {
				env.respondToAgent(scripted.Use("exec_command", args{"cmd": command, "yield_time_ms": 250}))
				next := env.waitForAgentCall()
				output, _ := next.LastToolResult()
				if match := codexProcessPattern.FindStringSubmatch(output); match != nil {
					id, _ := strconv.Atoi(match[1])
					next.respond(scripted.Use("write_stdin", args{"session_id": id, "chars": "", "yield_time_ms": 60000}))
				} else {
					next.respond(scripted.Use("exec_command", args{"cmd": "true"}))
				}
			},
		}},
		start:  func(env *testEnv, task string) agentRun { return start(env, task) },
		resume: func(env *testEnv, id, task string) agentRun { return start(env, "resume", id, task) },
		fork:   func(env *testEnv, id, task string) agentRun { return start(env, "fork", id, task) },
		compact: func(env *testEnv, id, task string) agentRun {
			server := startCodexAppServer(env)
			server.call("thread/resume", args{"threadId": id})
			server.call("thread/compact/start", args{"threadId": id})
			env.respondToAgent(scripted.Say(compactionSummary))
			server.waitForTurnEnd()
			return server.startTurn(id, task, args{})
		},
		plan: func(env *testEnv, id, task string) agentRun {
			server := startCodexAppServer(env)
			model := server.call("thread/resume", args{"threadId": id})["model"]
			return server.startTurn(id, task, args{"collaborationMode": args{"mode": "plan", "settings": args{"model": model}}})
		},
		// The terminal's /clear starts a thread in the process that has the old one.
		clear: func(env *testEnv, id, task string) agentRun {
			server := startCodexAppServer(env)
			server.call("thread/resume", args{"threadId": id})
			thread, _ := server.call("thread/start", args{"sessionStartSource": "clear"})["thread"].(args)
			return server.startTurn(thread["id"], task, args{})
		},
	})
}
