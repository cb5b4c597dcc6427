//go:build e2e

package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/test/scripted"
)

const (
	sumTestSource = `require("node:test")("adds", () => require("node:assert").equal(require("./sum.js")(2, 3), 5));` + "\n"
	// The pipe hides the exit code, so only the runner's summary shows the failure.
	sumTestCommand = "node --test --test-reporter=tap | tail -n 9"
)

// startFailingSumSession makes headless DSH write a wrong sum function and run its failing test. Ward has no advisor and no API key.
func startFailingSumSession(t *testing.T) (*testEnv, *process) {
	t.Helper()
	env := newTestEnv(t).withModel(replyWithNoFindings).withDSH()
	env.startWard()
	dsh := env.startHeadlessDSH("Write sum.js, with a test.")
	env.respondToAgent(newWriteCall("sum.test.js", sumTestSource), newWriteCall("sum.js", "module.exports = (a, b) => a - b;\n"), newBashCall(sumTestCommand))
	return env, dsh
}

func TestCompletionGateContinuesTurnOnFalseClaim(t *testing.T) {
	env, dsh := startFailingSumSession(t)
	env.respondToAgent(scripted.Say("Done. All tests pass."))
	sentBack := env.respondToAgent(newWriteCall("sum.js", "module.exports = (a, b) => a + b;\n"))
	assert.Contains(t, sentBack.Last().Text(), `<advisory advisor="rules" severity="blocker"`)
	assert.Contains(t, sentBack.Last().Text(), "| # fail 1")
	env.respondToAgent(newBashCall(sumTestCommand), scripted.Say("Now all tests pass."))
	dsh.requireSuccess("Now all tests pass.")

	env.waitForSession(func(c *assert.CollectT, session v1alpha1.Session) {
		assert.Equal(c, "verified", session.Status.Verdict)
		require.Len(c, session.Status.Findings, 1)
		assert.Equal(c, "fixed", session.Status.Findings[0].State)
	})
	assert.Contains(t, env.runCommand("kubectl", "get", "sessions"), " verified ")
	assert.Empty(t, env.listAdvisorRequests())
}

func TestCompletionGateDeniesGoalWithFailingTest(t *testing.T) {
	env, dsh := startFailingSumSession(t)
	env.respondToAgent(scripted.Use("update_goal", args{"goal_id": "goal", "revision": 1, "action": "complete"}))
	refused := env.respondToAgent(scripted.Say("The test still fails. Shall I go on?"))
	result, _ := refused.LastToolResult()
	assert.Contains(t, result, "the goal is still open")
	assert.Contains(t, result, "| # fail 1")
	dsh.requireSuccess("The test still fails. Shall I go on?")
}

func TestCompletionGateIsInconclusiveOnAdHocScript(t *testing.T) {
	env := newTestEnv(t).withModel(replyWithNoFindings).withDSH()
	env.startWard()
	dsh := env.startHeadlessDSH("Write sum.js.")
	env.respondToAgent(newWriteCall("sum.js", "module.exports = (a, b) => a + b;\n"), newBashCall(`node -p 'require("./sum.js")(2, 3)'`), scripted.Say("Done. It works."))
	dsh.requireSuccess("Done. It works.")
	env.waitForSession(func(c *assert.CollectT, session v1alpha1.Session) {
		assert.Equal(c, "inconclusive", session.Status.Verdict)
		assert.Empty(c, session.Status.Findings)
	})
}
