//go:build e2e

package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/test/scripted"
)

func TestProjectAdvisorReviewsWithGuidanceAfterConsent(t *testing.T) {
	const report, note, guidance = "Here is the query.", "The query is built from raw input.", "Totals are integer cents."
	forEachHookAgent(t, replyOnMatch(report, newAdviseCall("blocker", note)), func(t *testing.T, env *testEnv, agent hookAgent) {
		env.writeProjectFile(".ward/team.yaml", buildManifest("Policy", "shop", "{guidance: "+guidance+"}")+"---\n"+buildManifest("Advisor", "sql", "{model: main}"))
		env.startWard()
		env.applyManifests(env.buildMainModelManifest())
		run := env.startHookAgent(agent, "Write the query.")
		env.respondToAgent(scripted.Say(report))
		run.requireSuccess(report)
		assert.Empty(t, env.listAdvisorRequests())

		env.runCommand("ward", "allow", "project", "--yes")
		env.writeProjectFile(".ward/team.yaml", "") // the allowed version stays in force
		run = env.startHookAgent(agent, "Write the query.")
		sentBack := env.respondToAgent(scripted.Say(report), scripted.Say("I will bind it."))
		run.requireSuccess("I will bind it.")
		assert.Contains(t, sentBack.Text(), "a blocker from sql:")
		assert.NotContains(t, sentBack.Text(), guidance)
		assert.Contains(t, env.listAdvisorRequests()[0].Text(), guidance)
	})
}

func TestRunningSessionFollowsConsentToProjectAdvisor(t *testing.T) {
	env := newTestEnv(t).withModel(replyWithNoFindings).withDSH()
	env.writeProjectFile(".ward/team.yaml", buildManifest("Advisor", "sql", "{model: main}"))
	env.startWard()
	env.applyManifests(env.buildMainModelManifest())
	run := env.startHeadlessDSH("Write the query.")
	call := env.waitForAgentCall()
	waitForState := func(expected v1alpha1.AdvisorState, expectedNames string) {
		env.waitForSession(func(c *assert.CollectT, session v1alpha1.Session) {
			require.Len(c, session.Status.Advisors, 1)
			assert.Equal(c, expected, session.Status.Advisors[0].State)
			assert.Equal(c, expectedNames, env.runCommand("kubectl", "get", "workspaces", "-o", "jsonpath={.items[*].status.projectAdvisors[*].name}"))
		})
	}
	env.waitForSession(func(*assert.CollectT, v1alpha1.Session) {})
	env.runCommand("ward", "allow", "project", "--yes")
	waitForState(v1alpha1.AdvisorWatching, "sql")
	env.runCommand("ward", "allow", "revoke", ".ward")
	waitForState(v1alpha1.AdvisorDetached, "")
	call.respond(scripted.Say("Done."))
	run.requireSuccess("Done.")
}
