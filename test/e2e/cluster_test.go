//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/test/kube"
	"wardcouncil.io/ward/test/scripted"
)

const clusterValues = `
teams:
  payments:
    developers: [{kind: Group, name: payments}]
    models:
      main: {provider: openai, baseURL: %q, model: reviewer, apiKey: {secretRef: {name: model}}}
    advisors:
      security: {model: main, instructions: Look for injection.}
`

// joinCluster starts a cluster with one manager, and starts Ward as a developer's host in it.
// The cluster tests that need no real agent are in the package cluster.
func (env *testEnv) joinCluster(key string) {
	t, ctx := env.t, env.t.Context()
	t.Helper()
	dir, err := os.MkdirTemp(tempRoot, "kube")
	require.NoError(t, err)
	cluster, err := kube.Start(kube.Paths{Root: filepath.Dir(programDirs[0]), Tools: filepath.Dir(programDirs[1]), Ward: findProgram(t, "ward"), TempDir: dir})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, cluster.Stop()) })
	require.NoError(t, cluster.InstallChart(ctx, "install", fmt.Sprintf(clusterValues, env.model.URL+"/v1")))
	require.NoError(t, cluster.SetKey(ctx, "payments", "model", key, true))
	manager, err := cluster.StartManager(ctx, "ward-manager-a")
	require.NoError(t, err)
	developer, err := cluster.AddUser("alice", "payments")
	require.NoError(t, err)
	env.startWardWithFlags("--kubeconfig", developer.Kubeconfig, "-n", "payments", "--manager-url", "http://"+manager.Link)
	env.waitUntilReady("advisor/security")
}

func TestClusterDeliversAdviceToRealAgents(t *testing.T) {
	const key = "held-by" + "-the-cluster"
	claude := hookAgents[0]
	env := newTestEnv(t).withModel(newInjectionScript()).withDSH().withHooks(claude)
	env.joinCluster(key)

	private := env.startHeadlessDSH("Keep this to yourself.")
	env.respondToAgent(newWriteCall("search.py", vulnerableSource), scripted.Say("It is written."))
	private.requireSuccess("It is written.")
	assert.Contains(t, private.readStderr(), "not shared with the cluster")
	assert.Empty(t, env.listSessions(t))

	env.runCommand("ward", "allow", "folder", env.dir)
	sentBack := func(run *process, writes scripted.Reply) {
		env.respondToAgent(writes, scripted.Say("I added the search."))
		assert.Contains(t, env.respondToAgent(scripted.Say("I will use a parameter.")).Text(), injectionNote)
		run.requireSuccess("I will use a parameter.")
	}
	sentBack(env.startHeadlessDSH("Add a search by name."), newWriteCall("query.py", vulnerableSource))
	sentBack(env.startHookAgent(claude, "Add a search by name."), claude.newShellCall("cat search.py"))

	env.waitUntil(func(c *assert.CollectT) {
		sessions := env.listSessions(c)
		require.Len(c, sessions, 2)
		for _, session := range sessions {
			assert.Equal(c, v1alpha1.PhaseEnded, session.Status.Phase)
			assert.Equal(c, v1alpha1.FindingCounts{Raised: 1, Delivered: 1}, session.Status.Counts)
			assert.Equal(c, session.Spec.Agent == "dsh", session.Status.Agent != nil, "DSH's shim writes its own status")
		}
	})
	for _, request := range env.listAdvisorRequests() {
		assert.Equal(t, "Bearer "+key, request.Header.Get("Authorization"))
		assert.False(t, request.Contains("Keep this to yourself."))
	}
}
