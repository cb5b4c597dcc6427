//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/test/scripted"
)

func TestShimWritesAgentStatus(t *testing.T) {
	env := newTestEnv(t).withAdvisor(replyWithNoFindings)
	expectAgentState := func(state string) func(*assert.CollectT, v1alpha1.Session) {
		return func(c *assert.CollectT, session v1alpha1.Session) {
			expected := &v1alpha1.AgentStatus{State: state, Version: "0.1.0-rc.8", Route: "deepseek-official", Model: "deepseek-v4-flash"}
			assert.Equal(c, expected, session.Status.Agent)
		}
	}
	dsh := env.startHeadlessDSH("Say hello.")
	call := env.waitForAgentCall()
	env.waitForSession(expectAgentState("running"))
	call.respond(scripted.Say("Hello."))
	dsh.requireSuccess("Hello.")
	env.waitForSession(expectAgentState("idle"))
	assert.Contains(t, env.runCommand("kubectl", "get", "sessions", "-o", "yaml", "--show-managed-fields"), "manager: ward-shim")
	assert.Empty(t, dsh.readStderr())
}

func TestShimWarnsOnceOfUnavailableAdvisor(t *testing.T) {
	const warning = "advisor security cannot review (NoModel)"
	env := newTestEnv(t).withModel(replyWithNoFindings).withDSH()
	env.startWard()
	env.applyManifests(buildManifest("Advisor", "security", "{model: missing, instructions: Look for injection.}"))
	dsh := env.startHeadlessDSH("Print a mark.")
	call := env.waitForAgentCall()
	env.waitUntil(func(c *assert.CollectT) { assert.Contains(c, readAllFiles(c, dsh.outputDir), warning) })
	call.respond(newPrintMarkCall(1))
	env.respondToAgent(scripted.Say("Printed."))
	dsh.requireSuccess("Printed.")
	assert.Equal(t, 1, strings.Count(dsh.readStderr(), "security"), dsh.readStderr())
}

func TestShimForwardsExitCodesAndLargeRecords(t *testing.T) {
	env := newTestEnv(t).withAdvisor(replyWithNoFindings)
	dsh := env.startHeadlessDSH("Write a large file.")
	env.respondToAgent(newBashCall("true"), newBashCall("exit 7"), newWriteCall("large.txt", strings.Repeat("one line of many\n", 70_000)+"the last line"))
	env.respondToAgent(scripted.Say("It is written."))
	dsh.requireSuccess("It is written.")
	journal := env.readJournals(t)
	for _, text := range []string{`"exitCode":0`, `"exitCode":7`, "the last line", "It is written."} {
		found := strings.Contains(journal, text)
		assert.True(t, found, "the journal lacks %s", text)
	}
}

func TestSetupInstallsUpgradesAndRemoves(t *testing.T) {
	env := newTestEnv(t).withModel(replyWithNoFindings)
	env.configureDSH("")
	installed := filepath.Join(env.dshHome, "profiles/headless/node_modules/dsh-ward/host.js")
	// A loaded shim prints a warning if Ward is not running.
	hasShim := func() bool {
		dsh := env.startHeadlessDSH("Say hello.")
		env.respondToAgent(scripted.Say("Hello."))
		dsh.requireSuccess("Hello.")
		return strings.Contains(dsh.readStderr(), "Ward:")
	}

	// An older build was installed from this Ward directory or from a deleted one.
	for _, oldPackageDir := range []string{"../ward/dsh-ward", "../gone"} {
		source := filepath.Join(env.dir, oldPackageDir)
		require.NoError(t, os.CopyFS(source, os.DirFS("../../shim/package")))
		env.writeProjectFile(oldPackageDir+"/host.js", "export function apply() {}")
		env.runCommand("dsh", "plugin", "--profile", "headless", "add", "file:"+source)
		require.NoError(t, os.RemoveAll(source))

		env.runCommand("ward", "setup", "dsh", "--profile", "headless")
		require.Equal(t, readAllFiles(t, "../../shim/package/host.js"), readAllFiles(t, installed))
	}
	env.runCommand("ward", "setup", "dsh", "--profile", "headless")
	assert.True(t, hasShim())

	assert.Contains(t, env.runCommand("ward", "setup", "dsh", "--remove"), "removed from DSH profile headless")
	assert.NotContains(t, env.runCommand("ward", "setup", "dsh", "--remove"), "removed")
	assert.NoFileExists(t, installed)
	assert.NoDirExists(t, filepath.Join(env.dshHome, "profiles/web"))
	assert.False(t, hasShim())
}

// The shim's own tests need the pinned Node, which `make test` does not have.
func TestShimUnitTestsPass(t *testing.T) {
	tests, err := filepath.Abs("../../shim/test/*.test.ts")
	require.NoError(t, err)
	assert.Contains(t, newTestEnv(t).runCommand("node", "--test", tests), "fail 0")
}
