//go:build e2e

package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/home"
	"wardcouncil.io/ward/test/scripted"
)

// expectAdvisorState checks the state of the session's one advisor, and how many reviews it has done.
func expectAdvisorState(state v1alpha1.AdvisorState, reviews int64) func(*assert.CollectT, v1alpha1.Session) {
	return func(c *assert.CollectT, session v1alpha1.Session) {
		require.Len(c, session.Status.Advisors, 1)
		assert.Equal(c, state, session.Status.Advisors[0].State)
		assert.Equal(c, reviews, session.Status.Advisors[0].Reviews)
	}
}

func TestSessionIsControlledByCLIAndKubectl(t *testing.T) {
	const nit = "search.py has no docstring to say what the function returns."
	env := newTestEnv(t).withAdvisor(func(request scripted.Request) scripted.Reply {
		switch update := extractLatestUpdate(request.Last()); {
		case strings.Contains(update, "SELECT * FROM users"):
			return newAdviseCall("nit", nit)
		case strings.Contains(update, "I added the paging."):
			return newAdviseCall("blocker", nit)
		}
		return replyWithNoFindings(request)
	})
	dsh := env.startDSHWeb()
	id := dsh.createSession()
	dsh.sendPrompt(id, "Add a search by name.")
	env.respondToAgent(newWriteCall("search.py", vulnerableSource), scripted.Say("I added the search."))
	env.waitForSession(expectReviewCount(1))
	name := env.listSessions(t)[0].Name
	patch := func(spec string) {
		env.runCommand("kubectl", "patch", "session", name, "--type=merge", "-p", `{"spec":`+spec+`}`)
	}

	assert.Contains(t, env.runCommand("ward", "findings"), nit)
	output, err := env.tryCommand("", "ward", "findings", "decline", "f9")
	require.Error(t, err)
	assert.Contains(t, output, `no finding "f9"`)
	env.runCommand("ward", "findings", "decline", "f1")
	env.runCommand("ward", "pause", "security")
	env.waitForSession(expectAdvisorState(v1alpha1.AdvisorPaused, 1))
	dsh.sendPrompt(id, "Now add paging.")
	assert.False(t, env.respondToAgent(scripted.Say("I added the paging.")).Contains(nit), "a declined note is taken back from the agent's inbox")
	env.waitForSession(func(c *assert.CollectT, session v1alpha1.Session) {
		assert.Equal(c, v1alpha1.PhaseIdle, session.Status.Phase)
		assert.Positive(c, session.Status.Advisors[0].Backlog)
	})
	assert.Len(t, env.listUpdates(), 1)

	env.runCommand("ward", "resume")
	env.waitForSession(expectReviewCount(2))
	assert.Regexp(t, `f1 nit .*declined`, env.runCommand("ward", "findings"))
	assert.Empty(t, env.model.agentCalls, "the declined finding was resubmitted as a blocker and must not wake the agent")
	env.runCommand("ward", "review-now")
	env.waitForSession(expectReviewCount(3))

	patch(`{"paused":["security"]}`)
	env.waitForSession(expectAdvisorState(v1alpha1.AdvisorPaused, 3))
	patch(`{"paused":null,"resume":"1","reviewNow":"1"}`)
	env.waitForSession(expectAdvisorState(v1alpha1.AdvisorWatching, 4))

	// An agent that goes on after its Session is deleted begins a new record, which is reviewed too.
	env.runCommand("kubectl", "delete", "session", name)
	assert.NotContains(t, env.readJournals(t), "SELECT * FROM users")
	dsh.sendPrompt(id, "Now add sorting.")
	env.respondToAgent(scripted.Say("Sorting is next."))
	env.waitForSession(expectReviewCount(1))
	assert.Contains(t, env.listUpdates()[4], "Sorting is next.")

	assert.NotContains(t, readAllFiles(t, env.ward.outputDir), "Starting", "routine startup lines must not be logged")

	dsh.kill()
	env.applyManifests(buildManifest("Council", "default", "{retention: 1s}"))
	env.waitUntil(func(c *assert.CollectT) {
		assert.Empty(c, env.listSessions(c))
		journals, err := os.ReadDir(home.Dir(env.wardHome).Journals())
		require.NoError(c, err)
		assert.Empty(c, journals)
	})
}
