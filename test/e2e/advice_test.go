//go:build e2e

package e2e

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/test/scripted"
)

const (
	vulnerableSource = "def search(db, name):\n    return db.execute(f\"SELECT * FROM users WHERE name = '{name}'\")\n"
	injectionNote    = "search.py builds its SQL from the caller's input. Pass name as a parameter."
)

// newInjectionScript returns an advisor script that reads the agent's file and then submits a blocker.
func newInjectionScript() scripted.Script {
	read := scripted.Use("read", args{"path": "search.py"})
	read.Reasoning = "I should see the whole file."
	return replyOnMatch("SELECT * FROM users", read, newAdviseCall("blocker", injectionNote))
}

// runInjectionScenario makes headless DSH write an SQL injection and checks that its turn is continued once.
// It returns the advisor's second request.
func runInjectionScenario(env *testEnv) scripted.Request {
	t := env.t
	t.Helper()
	dsh := env.startHeadlessDSH("Add a search by name.")
	env.respondToAgent(newWriteCall("search.py", vulnerableSource), scripted.Say("I added the search."))
	advised := env.respondToAgent(scripted.Say("I will use a parameter."))
	dsh.requireSuccess("I will use a parameter.")

	assert.Contains(t, advised.Last().Text(), `<advisory advisor="security" severity="blocker"`)
	assert.Equal(t, 1, strings.Count(advised.Text(), injectionNote))
	env.waitForSession(func(c *assert.CollectT, session v1alpha1.Session) {
		assert.Equal(c, v1alpha1.PhaseEnded, session.Status.Phase)
		assert.Equal(c, v1alpha1.FindingCounts{Raised: 1, Delivered: 1}, session.Status.Counts)
		require.Len(c, session.Status.Findings, 1)
		assert.Equal(c, injectionNote, session.Status.Findings[0].Note)
	})
	assert.Regexp(t, `dsh +\S+ +Ended +none +1 +1 `, env.runCommand("kubectl", "get", "sessions"))

	afterRead := env.listAdvisorRequests()[1]
	file, _ := afterRead.LastToolResult()
	assert.Contains(t, file, "SELECT * FROM users")
	assert.Positive(t, afterRead.MaxTokens)
	assert.LessOrEqual(t, afterRead.MaxTokens, 8192)
	return afterRead
}

func TestBlockerContinuesTurn(t *testing.T) {
	env := newTestEnv(t).withAdvisor(newInjectionScript())
	assert.Equal(t, "reviewer", runInjectionScenario(env).Model)
}

func TestAdvisorUsesAgentProviderModel(t *testing.T) {
	env := newTestEnv(t).withModel(newInjectionScript()).withDSH()
	env.startWard()
	env.applyManifests(
		buildManifest("Model", "relayed", "{provider: agent, route: deepseek-official, model: deepseek-v4-pro, reasoningEffort: low}"),
		buildManifest("Advisor", "security", "{model: relayed, instructions: Look for injection.}"),
	)
	env.waitUntilReady("advisor/security")

	request := runInjectionScenario(env)
	assert.Equal(t, "deepseek-v4-pro", request.Model)
	assert.Equal(t, "low", request.ReasoningEffort)
	assert.Equal(t, "Bearer "+dshKey, request.Header.Get("Authorization"))
	assert.Contains(t, string(request.Body), "I should see the whole file.", "reasoning goes back to the provider")
}

func TestAdvisorDefaultsToSessionModel(t *testing.T) {
	env := newTestEnv(t).withModel(newInjectionScript()).withDSH()
	env.startWard()
	env.applyManifests(buildManifest("Advisor", "security", "{instructions: Look for injection.}"))
	env.waitUntilReady("advisor/security")
	assert.Equal(t, "deepseek-v4-flash", runInjectionScenario(env).Model)
}

func delayReply(reply scripted.Reply) scripted.Reply {
	reply.Delay = 3500 * time.Millisecond
	return reply
}

func TestS9StopWaitsForSlowBlocker(t *testing.T) {
	env := newTestEnv(t).withAdvisor(replyOnMatch("SELECT * FROM users", delayReply(newAdviseCall("blocker", injectionNote))))
	dsh := env.startHeadlessDSH("Add a search by name.")
	env.respondToAgent(newWriteCall("search.py", vulnerableSource), scripted.Say("I added the search."))
	assert.True(t, env.respondToAgent(scripted.Say("Noted.")).Contains(injectionNote))
	dsh.requireSuccess("Noted.")
}

func TestS9NitDoesNotContinueTurn(t *testing.T) {
	const nit = "search.py has no docstring to say what the function returns."
	env := newTestEnv(t).withAdvisor(replyOnMatch("SELECT * FROM users", delayReply(newAdviseCall("nit", nit))))
	dsh := env.startHeadlessDSH("Add a search by name.")
	env.respondToAgent(newWriteCall("search.py", vulnerableSource), scripted.Say("I added the search."))
	dsh.requireSuccess("I added the search.")
	assert.Contains(t, dsh.readStderr(), nit)
}

func TestSubagentIsReviewedAsSeparateSession(t *testing.T) {
	const task = "Have a subagent add a search."
	env := newTestEnv(t).withAdvisor(func(request scripted.Request) scripted.Reply {
		if request.Contains(task) { // the parent's review sees the subagent's file too, in the workspace's diff
			return replyWithNoFindings(request)
		}
		return newInjectionScript()(request)
	})
	dsh := env.startHeadlessDSH(task)
	env.respondToAgent(scripted.Use("subagent", args{"description": "Add a search", "prompt": "Add a search by name.", "run_in_background": false}))
	env.respondToAgent(newWriteCall("search.py", vulnerableSource), scripted.Say("I added the search."))
	assert.True(t, env.respondToAgent(scripted.Say("I will use a parameter.")).Contains(injectionNote))
	assert.False(t, env.respondToAgent(scripted.Say("The subagent is done.")).Contains(injectionNote))
	dsh.requireSuccess("The subagent is done.")

	env.waitUntil(func(c *assert.CollectT) {
		sessions := env.listSessions(c)
		require.Len(c, sessions, 2)
		parent, child := sessions[0], sessions[1]
		if child.Spec.Parent == "" {
			parent, child = child, parent
		}
		assert.Equal(c, parent.Name, child.Spec.Parent)
		assert.Equal(c, v1alpha1.FindingCounts{Raised: 1, Delivered: 1}, child.Status.Counts)
		assert.Equal(c, v1alpha1.FindingCounts{Raised: 1}, parent.Status.Counts, "only the rules' concern that nothing checked the subagent's change")
	})
}

func TestBlockerWakesIdleAgentOnceAcrossRestart(t *testing.T) {
	release := make(chan struct{})
	env := newTestEnv(t)
	env.withAdvisor(env.blockUntil(release, newInjectionScript()))
	dsh := env.startDSHWeb()
	session := dsh.createSession()
	dsh.sendPrompt(session, "Add a search by name.")
	env.respondToAgent(newWriteCall("search.py", vulnerableSource), scripted.Say("I added the search."))
	env.waitForSession(func(c *assert.CollectT, session v1alpha1.Session) {
		assert.Equal(c, v1alpha1.PhaseIdle, session.Status.Phase)
		assert.Contains(c, env.readJournals(c), "turn_end")
	})

	close(release)
	assert.True(t, env.respondToAgent(scripted.Say("I will use a parameter.")).Contains(injectionNote))
	env.waitForSession(expectReviewCount(2))
	dsh.kill()

	env.startDSHWeb().sendPrompt(session, "Now add paging.")
	resumed := env.respondToAgent(scripted.Say("I added the paging."))
	assert.Equal(t, 1, strings.Count(resumed.Text(), injectionNote))
	env.waitForSession(expectReviewCount(3))
	assert.NotContains(t, env.listUpdates()[2], "SELECT * FROM users", "the resumed history is not new work")
}

func TestForkHistoryIsNotReviewedAgain(t *testing.T) {
	env := newTestEnv(t).withAdvisor(replyWithNoFindings)
	dsh := env.startDSHWeb()
	session := dsh.createSession()
	dsh.sendPrompt(session, "Add a search by name.")
	env.respondToAgent(newWriteCall("search.py", vulnerableSource), scripted.Say("I added the search."))
	env.waitForSession(expectReviewCount(1))

	dsh.sendPrompt(dsh.callAPI("session.fork", args{"sessionId": session})["sessionId"], "Now add paging.")
	env.respondToAgent(newBashCall("echo paging"), scripted.Say("Paging is in."))
	env.waitUntil(func(c *assert.CollectT) {
		sessions := env.listSessions(c)
		require.Len(c, sessions, 2)
		for _, session := range sessions {
			expectReviewCount(1)(c, session)
		}
	})
	assert.Contains(t, env.listUpdates()[1], "Paging is in.")
	assert.Contains(t, env.readJournals(t), `"inherited":true`)
}
