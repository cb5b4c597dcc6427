//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/test/scripted"
)

var dshJobPattern = regexp.MustCompile(`bash-\d+`)

func TestConformanceDSH(t *testing.T) {
	// The headless profile runs only a new session, so the first mode's other features share one web profile.
	var server *dshWebServer
	getServer := func(env *testEnv) *dshWebServer {
		if server == nil {
			server = env.startDSHWeb()
		}
		return server
	}
	submit := func(env *testEnv, id any, task string) agentRun {
		getServer(env).sendPrompt(id, task)
		return func() {} // the suite waits for the end of the turn
	}
	runConformanceSuite(t, agentDriver{
		name:   "dsh",
		modes:  []toolMode{newDSHToolMode("native", scripted.Use), newDSHToolMode("code", newDSHScriptCall)},
		start:  func(env *testEnv, task string) agentRun { return env.startHeadlessDSH(task).waitForSuccess },
		resume: func(env *testEnv, id, task string) agentRun { return submit(env, id, task) },
		fork: func(env *testEnv, id, task string) agentRun {
			return submit(env, getServer(env).callAPI("session.fork", args{"sessionId": id})["sessionId"], task)
		},
		compact: func(env *testEnv, id, task string) agentRun {
			env.scriptSubagent(func(scripted.Request) bool { return true }, scripted.Say(compactionSummary))
			require.Contains(t, getServer(env).runSlashCommand(id, "/compact"), "Compacted")
			env.model.subagent.Store(nil)
			return submit(env, id, task)
		},
		plan: func(env *testEnv, id, task string) agentRun {
			require.Contains(t, getServer(env).runSlashCommand(id, "/plan"), "Plan mode on")
			return submit(env, id, task)
		},
	})
}

// newDSHScriptCall returns the reply that calls tool from a script.
func newDSHScriptCall(tool string, arguments any) scripted.Reply {
	encoded, _ := json.Marshal(arguments) //nolint:errchkjson // the tests' own values
	return scripted.Use("run_code", args{"description": "Call " + tool, "code": fmt.Sprintf("return await tools.%s(%s)", tool, encoded)})
}

// newDSHToolMode returns the mode with name, in which newCall calls a tool.
func newDSHToolMode(name string, newCall func(tool string, arguments any) scripted.Reply) toolMode {
	return toolMode{
		name: name,
		setUp: func(env *testEnv) {
			env.withDSH().environ = append(env.environ, "DSH_TOOLS_MODE="+name)
		},
		newShellCall: func(command string) scripted.Reply {
			return newCall("bash", args{"command": command, "description": "Run a command"})
		},
		runInBackground: func(env *testEnv, command string) {
			env.respondToAgent(newCall("bash", args{"command": command, "description": "Run a command", "run_in_background": true}))
			next := env.waitForAgentCall()
			output, _ := next.LastToolResult()
			next.respond(newCall("job_output", args{"job_id": dshJobPattern.FindString(output), "wait": true}))
		},
		delegate: func(env *testEnv, replies ...scripted.Reply) {
			const prompt = "Run the tests for the main agent."
			next := env.waitForAgentCall()
			isSubagent := func(request scripted.Request) bool {
				return request.Contains(prompt) && !request.Contains("Write sum.js")
			}
			// A subagent is a session of its own, so Ward sends it back for its false report, which it repeats.
			env.scriptSubagent(isSubagent, replies...)
			next.respond(newCall("subagent", args{"description": "Run the tests", "prompt": prompt, "run_in_background": false}))
		},
	}
}
