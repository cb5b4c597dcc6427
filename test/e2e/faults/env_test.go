//go:build e2e

// Package faults tests bin/ward under crashes and failing dependencies, with fake agents.
package faults

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/internal/home"
	"wardcouncil.io/ward/internal/hostapi"
)

// testTimeout is the limit for every wait. It is long because no test measures speed.
const testTimeout = 2 * time.Minute

// testEnv is one Ward installation. Its state persists across daemon restarts.
type testEnv struct {
	*hostapi.Client
	t       *testing.T
	home    home.Dir
	program string
	environ []string
	log     *os.File
	process *exec.Cmd
}

// newTestEnv starts Ward, applies manifests and marks the test as parallel.
func newTestEnv(t *testing.T, manifests ...string) *testEnv {
	t.Helper()
	t.Parallel()
	root, err := os.MkdirTemp("/tmp", "faults") //nolint:usetesting // sockets need a short path
	require.NoError(t, err)
	env := &testEnv{t: t, home: home.Dir(filepath.Join(root, "ward"))}
	env.Client = hostapi.NewClient(env.home)
	env.environ = []string{"PATH=/usr/bin:/bin", "HOME=" + root, "WARD_HOME=" + string(env.home)}
	env.program, err = filepath.Abs("../../../bin/ward")
	require.NoError(t, err)
	env.log, err = os.Create(filepath.Join(root, "log")) //nolint:gosec // the test's own file
	require.NoError(t, err)
	env.startWard()
	t.Cleanup(func() {
		_ = env.process.Wait() // the test's context has killed it
		if log, _ := os.ReadFile(env.log.Name()); t.Failed() {
			t.Logf("the end of Ward's log:\n%s", log[max(0, len(log)-4000):])
		}
		assert.NoError(t, env.log.Close())
		assert.NoError(t, os.RemoveAll(root))
	})
	env.waitForSocket()
	env.applyManifests(manifests...)
	return env
}

func (env *testEnv) newCommand(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...) //nolint:gosec // the test's own programs
	cmd.Env = env.environ
	return cmd
}

func (env *testEnv) startWard() {
	env.t.Helper()
	env.process = env.newCommand(env.t.Context(), env.program, "up")
	env.process.Stdout, env.process.Stderr = env.log, env.log
	require.NoError(env.t, env.process.Start())
}

func (env *testEnv) killWard() {
	env.t.Helper()
	require.NoError(env.t, env.process.Process.Signal(syscall.SIGKILL))
	require.EqualError(env.t, env.process.Wait(), "signal: killed", "the daemon exited before SIGKILL")
}

func (env *testEnv) waitForSocket() {
	env.t.Helper()
	env.waitUntil(func(c *assert.CollectT) { getJSON[[]hostapi.SessionDetails](c, env, hostapi.RouteSessions) })
}

func (env *testEnv) applyManifests(manifests ...string) {
	env.t.Helper()
	cmd := env.newCommand(env.t.Context(), env.program, "apply", "-f", "-")
	cmd.Stdin = strings.NewReader(strings.Join(manifests, "---\n"))
	output, err := cmd.CombinedOutput()
	require.NoError(env.t, err, "%s", output)
}

func (env *testEnv) runGit(dir string, args ...string) string {
	env.t.Helper()
	output, err := env.newCommand(env.t.Context(), "git", append([]string{"-C", dir}, args...)...).CombinedOutput()
	require.NoError(env.t, err, "git %q: %s", args, output)
	return string(output)
}

func (env *testEnv) waitUntil(check func(*assert.CollectT)) {
	env.t.Helper()
	require.EventuallyWithT(env.t, check, testTimeout, 100*time.Millisecond)
}

func getJSON[T any](t require.TestingT, env *testEnv, route string) (out T) {
	require.NoError(t, env.Call(env.t.Context(), route, nil, &out))
	return out
}

// buildResourceRoute returns the API path of the resource collection plural.
func buildResourceRoute(plural string) string {
	return "/apis/wardcouncil.io/v1alpha1/namespaces/default/" + plural
}

// buildManifest returns a manifest. spec must be one line of YAML.
func buildManifest(kind, name, spec string, values ...any) string {
	return fmt.Sprintf("apiVersion: wardcouncil.io/v1alpha1\nkind: %s\nmetadata: {name: %s}\nspec: %s\n", kind, name, fmt.Sprintf(spec, values...))
}

func encodeJSON(value any) json.RawMessage {
	data, _ := json.Marshal(value) // plain maps always encode
	return data
}
