//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/test/scripted"
)

func TestFallbackWithKeyCommandDeliversBlockerDuringOutage(t *testing.T) {
	const note = "The query is built from raw input."
	agent := hookAgents[0]
	env := newTestEnv(t).withModel(replyWithNoFindings).withHooks(agent)
	primary := scripted.Start(t, scripted.Sequence(scripted.Fail(http.StatusServiceUnavailable, "overloaded")))
	// The gateway accepts only the second token that the key command prints.
	gateway := scripted.Start(t, func(request scripted.Request) scripted.Reply {
		if request.Header.Get("Authorization") != "Bearer made-up-token-2" || request.Header.Get("X-Team") != "payments" {
			return scripted.Fail(http.StatusUnauthorized, "expired")
		}
		return replyOnMatch("Here is the query", newAdviseCall("blocker", note))(request)
	})
	env.startWard()
	env.applyManifests(
		buildManifest("Model", "main", fmt.Sprintf("{provider: anthropic, baseURL: %q, model: reviewer, fallbacks: [gateway]}", primary.URL)),
		buildManifest("Model", "gateway", fmt.Sprintf(
			`{provider: openai, baseURL: %q, model: reviewer, headers: [{name: X-Team, value: payments}], apiKey: {command: [sh, -c, 'echo >>runs; echo made-up-token-$(($(wc -l <runs)))']}}`,
			gateway.URL)),
		buildManifest("Advisor", "security", "{model: main}"),
	)
	env.waitUntil(func(c *assert.CollectT) {
		assert.Contains(c, env.runCommand("ward", "get", "model", "gateway"), "ward allow command")
	})
	_, err := env.tryCommand("n\n", "ward", "allow", "model", "gateway")
	require.Error(t, err)
	assert.Contains(t, env.runCommand("ward", "allow", "model", "gateway", "--yes"), "made-up-token")
	env.waitUntilReady("advisor/security")

	run := env.startHookAgent(agent, "Write the query.")
	env.respondToAgent(scripted.Say("Here is the query."))
	assert.Contains(t, env.respondToAgent(scripted.Say("I will bind it.")).Text(), note)
	run.requireSuccess("I will bind it.")
	env.waitForSession(func(c *assert.CollectT, session v1alpha1.Session) {
		require.Len(c, session.Status.Advisors, 1)
		assert.Equal(c, "gateway", session.Status.Advisors[0].Model)
		assert.Zero(c, session.Status.Advisors[0].Unreviewed)
	})
	assert.NotEmpty(t, primary.Requests())
}
