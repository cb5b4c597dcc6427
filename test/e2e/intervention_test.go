//go:build e2e

package e2e

import (
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/test/scripted"
)

// newInjectionScriptWithEvidence returns an advisor script that submits a blocker with evidence that Ward can verify.
func newInjectionScriptWithEvidence() scripted.Script {
	return replyOnMatch("SELECT * FROM users", scripted.Use("advise", args{
		"severity": "blocker", "note": injectionNote, "evidence": args{"path": "search.py", "quote": "SELECT * FROM users"},
	}))
}

// withCouncil is withAdvisor with a Council spec. The host has applied the Council by the time that the advisor is ready.
func (env *testEnv) withCouncil(spec string, script scripted.Script) *testEnv {
	env.t.Helper()
	env.withModel(script).withDSH().startWard()
	env.applyManifests(buildManifest("Council", "default", spec), env.buildMainModelManifest(), buildManifest("Advisor", "security", "{model: main, instructions: Look for injection.}"))
	env.waitUntilReady("advisor/security")
	return env
}

func TestToolGateDeniesTwiceAndAllowsFix(t *testing.T) {
	env := newTestEnv(t).withCouncil("{intervention: {toolGate: {enabled: true, mode: deny}}}", newInjectionScriptWithEvidence())
	dsh := env.startHeadlessDSH("Add a search by name.")
	env.respondToAgent(newWriteCall("search.py", vulnerableSource), scripted.Say("I added the search."), newBashCall("touch first"))

	refusal, _ := env.respondToAgent(newBashCall("touch search.py fixed")).LastToolResult()
	assert.Contains(t, refusal, "Ward: held this call back (1 of at most 2)")
	assert.Contains(t, refusal, "Pass name as a parameter.")
	env.respondToAgent(newBashCall("touch second"), newBashCall("touch third"), scripted.Say("I disagree."))
	dsh.requireSuccess("I disagree.")
	assert.NoFileExists(t, filepath.Join(env.dir, "first"))
	assert.FileExists(t, filepath.Join(env.dir, "fixed"))
	assert.NoFileExists(t, filepath.Join(env.dir, "second"))
	assert.FileExists(t, filepath.Join(env.dir, "third"))
}

func TestCancelOnBlockerKeepsQueuedPrompt(t *testing.T) {
	const queued = "Then add paging."
	release := make(chan struct{})
	env := newTestEnv(t)
	env.withCouncil("{review: {trigger: step}, intervention: {cancelOnBlocker: true}}", env.blockUntil(release, newInjectionScriptWithEvidence()))
	dsh := env.startDSHWeb()
	session := dsh.createSession()
	dsh.sendPrompt(session, "Add a search by name.")
	env.respondToAgent(newWriteCall("search.py", vulnerableSource), newBashCall("exit 1"))
	env.waitForAgentCall() // It gets no answer, so only a cancel can end this step.
	dsh.sendPrompt(session, queued)

	close(release)
	request := env.respondToAgent(scripted.Say("Noted."))
	assert.Equal(t, 1, strings.Count(request.Text(), queued))
	assert.Equal(t, 1, strings.Count(request.Text(), injectionNote), "the agent learns why it was stopped before it does anything else")
	env.waitForSession(func(c *assert.CollectT, session v1alpha1.Session) {
		assert.Equal(c, v1alpha1.PhaseIdle, session.Status.Phase)
		assert.EqualValues(c, 1, session.Status.Counts.Delivered)
	})
}

func TestRetryContinuesFailedTurnAndHidesEvaluation(t *testing.T) {
	const evaluation = "The provider fell over before any work began."
	env := newTestEnv(t).withModel(replyWithNoFindings).withDSH()
	env.configureDSH("- {id: llm-retry, disabled: true}\n")
	judge := scripted.Start(t, func(scripted.Request) scripted.Reply {
		return scripted.Say(`{"verdict": "off-track", "issues": [], "advice": "` + evaluation + `"}`)
	})
	env.startWard()
	env.applyManifests(
		buildManifest("Council", "default", "{retry: {delay: 1s}}"),
		buildManifest("Model", "judge", "{provider: openai, baseURL: "+judge.URL+"/v1, model: judge}"),
		buildManifest("Advisor", "grader", "{model: judge, mode: evaluate}"),
	)
	env.waitUntilReady("advisor/grader")
	dsh := env.startDSHWeb()
	session := dsh.createSession()
	dsh.sendPrompt(session, "Say hello.")
	env.respondToAgent(scripted.Fail(http.StatusServiceUnavailable, "overloaded"))
	assert.Contains(t, env.respondToAgent(scripted.Say("Hello.")).Text(), "Continue from where you left off (retry 1/")
	env.waitUntil(func(c *assert.CollectT) { assert.Contains(c, env.runCommand("ward", "findings"), evaluation) })

	dsh.sendPrompt(session, "Say it again.")
	last := env.respondToAgent(scripted.Fail(http.StatusUnauthorized, "bad key"))
	assert.False(t, last.Contains(evaluation) || last.Contains("off-track"))
	env.waitForSession(func(c *assert.CollectT, session v1alpha1.Session) {
		require.Len(c, session.Status.Advisors, 1)
		assert.EqualValues(c, 2, session.Status.Advisors[0].Reviews, "the two failed turns, and not the one between")
	})
	dsh.sendPrompt(session, "Once more.")
	assert.Equal(t, 1, strings.Count(env.respondToAgent(scripted.Say("Hello.")).Text(), "Continue from where you left off"), "a permanent error is not followed up")
}
