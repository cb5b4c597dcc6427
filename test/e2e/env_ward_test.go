//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"net"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/home"
	"wardcouncil.io/ward/test/scripted"
)

// withAdvisor starts Ward with the advisor "security", whose model follows script, and installs the shim in DSH.
func (env *testEnv) withAdvisor(script scripted.Script) *testEnv {
	env.t.Helper()
	env.withModel(script).withDSH().startWard()
	env.applyManifests(env.buildMainModelManifest(), buildManifest("Advisor", "security", "{model: main, instructions: Look for injection.}"))
	env.waitUntilReady("advisor/security")
	return env
}

// startWard starts the daemon and waits until its socket and API accept requests.
func (env *testEnv) startWard() { env.startWardWithFlags() }

func (env *testEnv) startWardWithFlags(flags ...string) {
	env.t.Helper()
	env.ward = env.startProcess("ward", append([]string{"up"}, flags...)...)
	env.waitUntil(func(c *assert.CollectT) {
		connection, err := new(net.Dialer).DialContext(env.t.Context(), "unix", home.Dir(env.wardHome).Socket())
		require.NoError(c, err)
		require.NoError(c, connection.Close())
		output, err := env.tryCommand("", "kubectl", "get", "sessions")
		require.NoError(c, err, output)
	})
}

// stopWard runs `ward down` and requires exit code 0.
func (env *testEnv) stopWard() {
	env.t.Helper()
	env.runCommand("ward", "down")
	require.Zero(env.t, env.ward.waitForExit())
}

// buildManifest returns a manifest. spec must be one line of YAML.
func buildManifest(kind, name, spec string) string {
	return fmt.Sprintf("apiVersion: wardcouncil.io/v1alpha1\nkind: %s\nmetadata: {name: %s}\nspec: %s\n", kind, name, spec)
}

// buildMainModelManifest returns the Model "main", which uses the scripted server.
func (env *testEnv) buildMainModelManifest() string {
	return buildManifest("Model", "main", fmt.Sprintf("{provider: openai, baseURL: %q, model: reviewer}", env.model.URL+"/v1"))
}

// applyManifests applies manifests with kubectl.
func (env *testEnv) applyManifests(manifests ...string) {
	env.t.Helper()
	for _, manifest := range manifests {
		output, err := env.tryCommand(manifest, "kubectl", "apply", "-f", "-")
		require.NoError(env.t, err, output)
	}
}

// waitUntilReady waits for an object, named as kind/name, to be Ready.
func (env *testEnv) waitUntilReady(object string) {
	env.t.Helper()
	env.runCommand("kubectl", "wait", "--for=condition=Ready", "--timeout="+testTimeout.String(), object)
}

// listSessions lists the Sessions with kubectl.
func (env *testEnv) listSessions(t require.TestingT) []v1alpha1.Session {
	output, err := env.tryCommand("", "kubectl", "get", "sessions", "-o", "json")
	require.NoError(t, err, output)
	var list v1alpha1.SessionList
	require.NoError(t, json.Unmarshal([]byte(output), &list), output)
	return list.Items
}

// waitForSession waits until there is one Session and it passes the check.
func (env *testEnv) waitForSession(check func(c *assert.CollectT, session v1alpha1.Session)) {
	env.t.Helper()
	env.waitUntil(func(c *assert.CollectT) {
		sessions := env.listSessions(c)
		require.Len(c, sessions, 1)
		check(c, sessions[0])
	})
}

// expectReviewCount asserts that the session's only advisor has done times reviews, with no backlog and no unreviewed events.
func expectReviewCount(times int64) func(*assert.CollectT, v1alpha1.Session) {
	return func(c *assert.CollectT, session v1alpha1.Session) {
		require.Len(c, session.Status.Advisors, 1)
		advisor := session.Status.Advisors[0]
		assert.NotEqual(c, v1alpha1.PhaseRunning, session.Status.Phase)
		assert.Equal(c, times, advisor.Reviews)
		assert.Zero(c, advisor.Backlog)
		assert.Zero(c, advisor.Unreviewed)
	}
}

// readJournals returns the raw content of all journal files.
func (env *testEnv) readJournals(t require.TestingT) string {
	return readAllFiles(t, home.Dir(env.wardHome).Journals())
}
