//go:build e2e

package e2e

import (
	"fmt"
	"testing"

	"wardcouncil.io/ward/test/scripted"
)

func TestConformancePi(t *testing.T) {
	start := func(env *testEnv, task string, flags ...string) agentRun {
		return env.startProcess("pi", append(flags, "--print", task)...).waitForSuccess
	}
	submitAfter := func(env *testEnv, id string, command args, task string) agentRun {
		pi := env.startPiRPC("--session", id)
		env.scriptSubagent(func(scripted.Request) bool { return true }, scripted.Say(compactionSummary))
		pi.call(command)
		env.model.subagent.Store(nil)
		pi.sendPrompt(task)
		return func() {
			pi.waitForRuns(1)
			pi.quit()
		}
	}
	runConformanceSuite(t, agentDriver{
		name: "pi",
		modes: []toolMode{{
			name:         "direct",
			setUp:        func(env *testEnv) { env.withPi().runCommand("ward", "setup", "pi") },
			newShellCall: newPiShellCall,
		}, {
			name:  "codemode",
			setUp: func(env *testEnv) { env.withPi("codemode").runCommand("ward", "setup", "pi") },
			newShellCall: func(command string) scripted.Reply {
				return scripted.Use("codemode", args{"code": fmt.Sprintf("return await tools.bash({command: %q})", command)})
			},
		}},
		start:  func(env *testEnv, task string) agentRun { return start(env, task) },
		resume: func(env *testEnv, id, task string) agentRun { return start(env, task, "--session", id) },
		fork:   func(env *testEnv, id, task string) agentRun { return start(env, task, "--fork", id) },
		compact: func(env *testEnv, id, task string) agentRun {
			return submitAfter(env, id, args{"type": "compact"}, task)
		},
		clear: func(env *testEnv, id, task string) agentRun {
			return submitAfter(env, id, args{"type": "new_session"}, task)
		},
	})
}
