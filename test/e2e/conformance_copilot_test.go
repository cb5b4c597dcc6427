//go:build e2e

package e2e

import (
	"context"
	"crypto/rand"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"wardcouncil.io/ward/test/scripted"
)

func newCopilotShellCall(command string) scripted.Reply {
	return scripted.Use("bash", args{"command": command, "description": "Run"})
}

// configureCopilot points Copilot CLI at the scripted model, and lets it run every tool in the project.
func (env *testEnv) configureCopilot(model string) {
	env.environ = append(env.environ,
		"COPILOT_OFFLINE=true", "COPILOT_AUTO_UPDATE=false", "COPILOT_ALLOW_ALL=true", "COPILOT_PROVIDER_BASE_URL="+env.model.URL+"/v1", "COPILOT_MODEL="+model,
		// It unpacks itself there, once for all tests.
		"COPILOT_CACHE_HOME="+filepath.Join(tempRoot, "copilot-cache"),
	)
}

func TestConformanceCopilot(t *testing.T) {
	start := func(env *testEnv, task string, flags ...string) agentRun {
		return env.startProcess("copilot", append([]string{"--allow-all", "-p", task}, flags...)...).waitForSuccess
	}
	// runInTerminal resumes a session in the terminal UI, and types command.
	runInTerminal := func(env *testEnv, id, command string) terminal {
		term := env.startTerminal("copilot", "--allow-all", "--resume", id)
		term.waitForText(`I have looked|still fails`)
		term.submit(command)
		return term
	}
	runConformanceSuite(t, agentDriver{
		name: "copilot",
		modes: []toolMode{{
			name: "direct",
			setUp: func(env *testEnv) {
				env.configureCopilot("claude-sonnet-4.5")
				env.runCommand("ward", "setup", "copilot")
			},
			newShellCall: newCopilotShellCall,
			runInBackground: func(env *testEnv, command string) {
				env.respondToAgent(scripted.Use("bash", args{"command": command, "description": "Run", "mode": "async"}))
				env.respondUntil(func() scripted.Reply { return newCopilotShellCall("sleep 0.5 # " + rand.Text()) },
					func(request scripted.Request) bool { return request.Contains("exit code 7") })
			},
			delegate: func(env *testEnv, replies ...scripted.Reply) {
				const prompt = "Run the tests for the main agent."
				next := env.waitForAgentCall()
				env.scriptSubagent(func(request scripted.Request) bool { return strings.Contains(request.Messages[0].Text(), prompt) }, replies...)
				next.respond(scripted.Use("task", args{"name": "tests", "description": "Run the tests", "prompt": prompt, "agent_type": "general-purpose"}))
				env.respondUntil(nil, func(scripted.Request) bool { return true }) // the call returns when the subagent has finished
			},
		}},
		start:  func(env *testEnv, task string) agentRun { return start(env, task) },
		resume: func(env *testEnv, id, task string) agentRun { return start(env, task, "--resume", id) },
		plan:   func(env *testEnv, id, task string) agentRun { return start(env, task, "--resume", id, "--plan") },
		compact: func(env *testEnv, id, task string) agentRun {
			term := runInTerminal(env, id, "/compact") // with -p, Copilot may wait 60 s before it exits
			env.respondToAgent(scripted.Say("<overview>" + compactionSummary + "</overview>"))
			term.waitForText("Compaction completed")
			term.runTmux("kill-server")
			return start(env, task, "--resume", id)
		},
		fork: func(env *testEnv, id, task string) agentRun {
			const confirmation = `\(fork\)" \(([0-9a-f-]{36})\)`
			term := runInTerminal(env, id, "/fork")
			forkID := regexp.MustCompile(confirmation).FindStringSubmatch(term.waitForText(confirmation))[1]
			term.runTmux("kill-server")
			return start(env, task, "--resume", forkID)
		},
		clear: func(env *testEnv, id, task string) agentRun {
			term := runInTerminal(env, id, "/clear")
			term.waitForText(`^[^❯]*❯[^❯]*$`) // only the input line is left
			term.submit("$ward status")       // in plan mode, which the new session keeps and which wraps each prompt
			term.waitForText("Ward: no open findings")
			term.submit(task)
			return func() { term.waitForText("I have looked, after clear") }
		},
	})
}

// Copilot CLI runs a project's hooks for Claude Code, and denies a call whose hook fails.
func TestProjectHooksWorkInCopilotWithAndWithoutWard(t *testing.T) {
	env := newTestEnv(t).withModel(replyWithNoFindings)
	env.configureCopilot("claude-sonnet-4.5")
	env.runShell("git init -q && ward setup claude --project && ward setup copilot --project")
	for _, dir := range []string{".claude", ".github"} {
		assert.NotRegexp(t, `[ "']/\w`, strings.ReplaceAll(readAllFiles(t, filepath.Join(env.dir, dir)), "/ward ", ""), "an absolute path")
	}
	runTask := func() {
		run := env.startProcess("copilot", "--allow-all", "-p", "Write a file.")
		env.respondToAgent(newCopilotShellCall("echo 1 >> made.txt # "+strings.Repeat("x", 100_000)), scripted.Say("Written."))
		run.waitForSuccess()
	}
	withWard := env.environ
	env.environ = append(withWard[:len(withWard):len(withWard)], "PATH="+programDirs[1]+":/usr/bin:/bin", "WARD_HOME="+t.TempDir())
	runTask()
	assert.Equal(t, "1\n", readAllFiles(t, filepath.Join(env.dir, "made.txt")))

	env.environ = withWard
	env.startWard()
	runTask()
	assert.Contains(t, env.runCommand("ward", "findings"), "Session copilot-")
	assert.Len(t, env.listSessions(t), 1)
	env.runCommand("ward", "undo", "--yes")
	assert.Equal(t, "1\n", readAllFiles(t, filepath.Join(env.dir, "made.txt")))
}

func TestInitConnectsCopilot(t *testing.T) {
	env := newTestEnv(t)
	env.runShell("git init -q && ward init --yes --agents copilot --autostart=false")
	t.Cleanup(func() { _ = env.newCommand(context.Background(), "ward", "down").Run() })
	assert.Regexp(t, `ok +agent/copilot`, env.runShell("ward doctor || true"))
	env.runCommand("ward", "uninstall", "--yes")
	assert.NoFileExists(t, filepath.Join(env.home, ".copilot", "hooks", "ward.json"))
}
