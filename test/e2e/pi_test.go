//go:build e2e

package e2e

import (
	"context"
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/home"
	"wardcouncil.io/ward/internal/home/lock"
	"wardcouncil.io/ward/test/scripted"
)

func TestPiLendsModelAndServesItsUser(t *testing.T) {
	env := newTestEnv(t)
	var isKeyRejected atomic.Bool
	script := replyOnMatch("SELECT * FROM users", scripted.Use("read", args{"path": "search.py"}), newAdviseCall("blocker", injectionNote))
	env.withModel(func(request scripted.Request) scripted.Reply {
		if isKeyRejected.Load() {
			return scripted.Fail(http.StatusUnauthorized, "the key is not valid")
		}
		return script(request)
	}).withPi()
	env.writeProjectFile("README.md", "A project.\n")
	env.runShell("git init -q && " + commitScript)
	t.Cleanup(func() { _ = env.newCommand(context.WithoutCancel(t.Context()), "ward", "down").Run() })
	assert.Contains(t, env.runCommand("ward", "init", "--yes", "--agents", "pi", "--provider", "pi"), "extensions/ward.js")
	env.applyManifests(buildManifest("Council", "default", "{rules: {riskyCommands: ask}}"))
	assert.Regexp(t, `ok +agent/pi`, env.runCommand("ward", "doctor"))
	env.writeProjectFile("notes.txt", "never committed\n")

	// The extension starts Ward, the turn ends at once, and the blocker wakes the agent.
	env.runCommand("ward", "down")
	require.NoError(t, os.Remove(filepath.Join(env.wardHome, "stopped")))
	pi := env.startPiRPC()
	pi.sendPrompt("Add a search by name.")
	env.respondToAgent(scripted.Use("write", args{"path": "search.py", "content": vulnerableSource}), scripted.Say("I added the search."))
	assert.Equal(t, 1, strings.Count(env.respondToAgent(newPiShellCall("git clean -fdx")).Text(), injectionNote))
	reviews := env.listAdvisorRequests()
	assert.Equal(t, "Bearer "+piKey, reviews[0].Header.Get("Authorization"))
	assert.Contains(t, reviews[1].Last().Text(), "SELECT * FROM users", "the result of the advisor's tool")

	var question struct{ ID string }
	require.NoError(t, json.Unmarshal([]byte(pi.waitForLine(`"method":"confirm"`, "Ward: allow")), &question))
	pi.send(args{"type": "extension_ui_response", "id": question.ID, "confirmed": false})
	env.respondToAgent(scripted.Say("I will use a parameter."))
	pi.waitForRuns(2)
	assert.FileExists(t, filepath.Join(env.dir, "notes.txt"))
	env.waitForSession(func(c *assert.CollectT, session v1alpha1.Session) {
		assert.Equal(c, &v1alpha1.AgentStatus{State: "idle", Version: "1.12.0", Route: "scripted", Model: "main"}, session.Status.Agent)
		assert.EqualValues(c, 2, session.Status.Counts.Delivered, "the blocker, and the concern about the command")
	})

	pi.sendPrompt("/ward findings")
	pi.waitForLine(`"method":"notify"`, "Pass name as a parameter.")
	pi.sendPrompt("/ward off")
	env.waitForField("sessions", ".items[0].spec.paused", `["*"]`)
	pi.waitForLine(`"method":"setStatus"`, "paused")
	pi.sendPrompt("/ward on")
	isKeyRejected.Store(true)
	env.runCommand("ward", "review-now")
	pi.waitForLine(`"method":"notify"`, "cannot review (Halted)")

	// pi works on without Ward and exits. Ward then reads the rest of the session from pi's log.
	pid, err := lock.FindDaemonPID(home.Dir(env.wardHome))
	require.NoError(t, err)
	require.NoError(t, os.Remove(filepath.Join(env.wardHome, "autostart")))
	daemon, err := os.FindProcess(pid)
	require.NoError(t, err)
	require.NoError(t, daemon.Kill())
	pi.sendPrompt("/ward off")
	pi.waitForLine(`"notifyType":"error"`, "the command failed")
	pi.sendPrompt("Fail while Ward is down.")
	env.respondToAgent(newPiShellCall("exit 41"), scripted.Say("It failed without Ward."))
	pi.waitForRuns(3)
	pi.quit()
	assert.Empty(t, pi.readStderr())
	env.startWard()
	env.waitUntil(func(c *assert.CollectT) {
		journal := env.readJournals(c)
		assert.True(c, strings.Contains(journal, `"exitCode":41`) && strings.Contains(journal, "It failed without Ward."))
	})

	env.runCommand("ward", "uninstall", "--yes")
	assert.NoFileExists(t, filepath.Join(env.home, ".pi/agent/extensions/ward.js"))
}

func TestPiCancelsStepOnBlocker(t *testing.T) {
	release := make(chan struct{})
	env := newTestEnv(t)
	env.withModel(env.blockUntil(release, newInjectionScriptWithEvidence())).withPi().runCommand("ward", "setup", "pi")
	env.startWard()
	env.applyManifests(
		buildManifest("Council", "default", "{review: {trigger: step}, intervention: {cancelOnBlocker: true}}"),
		env.buildMainModelManifest(), buildManifest("Advisor", "security", "{model: main}"),
	)
	env.waitUntilReady("advisor/security")
	pi := env.startPiRPC()
	pi.sendPrompt("Add a search by name.")
	env.respondToAgent(scripted.Use("write", args{"path": "search.py", "content": vulnerableSource}), newPiShellCall("exit 1"))
	env.waitForAgentCall() // It gets no answer, so only a cancel can end this step.
	close(release)
	assert.Equal(t, 1, strings.Count(env.respondToAgent(scripted.Say("Noted.")).Text(), injectionNote))
	pi.waitForRuns(2)
	pi.quit()
}

func TestPiLendsModelInTerminal(t *testing.T) {
	env := newTestEnv(t).withModel(replyOnMatch("SELECT * FROM users", newAdviseCall("blocker", injectionNote))).withPi()
	env.runCommand("ward", "setup", "pi")
	env.startWard()
	env.applyManifests(buildManifest("Advisor", "security", "{instructions: Look for injection.}"))
	env.waitUntilReady("advisor/security")
	term := env.startTerminal("pi")
	term.waitForText(`Ward: `)
	term.submit("Add a search by name.")
	env.respondToAgent(scripted.Use("write", args{"path": "search.py", "content": vulnerableSource}), scripted.Say("I added the search."), scripted.Say("Noted."))
	assert.NotContains(t, term.waitForText(`(?s)Ward: security \(blocker\).*Noted\..*Ward: 1 blocker`), "<advisory")
}
