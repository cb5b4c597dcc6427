//go:build e2e

package faults

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/transcript"
)

// limitWrites simulates a full disk with RLIMIT_FSIZE, because mounting a small file system requires root.
func (env *testEnv) limitWrites(offset uint64) {
	env.t.Helper()
	require.NoError(env.t, unix.Prlimit(env.process.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: offset, Max: unix.RLIM_INFINITY}, nil))
}

func TestDaemonRecoversFromFullDisk(t *testing.T) {
	env, dir := newTestEnv(t, buildModelManifest(newSwitchableServer(t, noFindingsHandler).URL), buildManifest("Advisor", "security", "{model: main}")), t.TempDir()
	name, _ := env.runTurn(t, "one", dir)
	env.waitForReview(name)
	acknowledged := getJSON[hostapi.SessionDetails](t, env, hostapi.RouteSessions+"/"+name).Events

	env.limitWrites(0)
	apply := env.newCommand(t.Context(), env.program, "apply", "-f", "-")
	apply.Stdin = strings.NewReader(buildManifest("Advisor", "refused", "{model: main}"))
	require.Error(t, apply.Run())
	batch := hostapi.Batch{Session: hostapi.Session{Agent: "dsh", ID: "one", Dir: dir}, Events: []transcript.Event{{Type: transcript.User, Text: "Go on."}}}
	require.ErrorContains(t, env.Call(t.Context(), hostapi.RouteEvents, batch, new(any)), "file too large")
	refusal, _ := env.newCommand(t.Context(), env.program, "add", "security-auditor").CombinedOutput()
	assert.Regexp(t, "the store has stopped: .*file too large", string(refusal))
	status, err := env.newCommand(t.Context(), env.program, "status").CombinedOutput()
	require.NoError(t, err, "%s", status)
	assert.Regexp(t, "(?s)Ward is running.*the store has stopped: .*file too large", string(status))

	env.limitWrites(unix.RLIM_INFINITY)
	env.waitUntil(func(c *assert.CollectT) {
		assert.Len(c, getJSON[v1alpha1.AdvisorList](c, env, buildResourceRoute("advisors")).Items, 1)
	})
	assert.Equal(t, acknowledged, getJSON[hostapi.SessionDetails](t, env, hostapi.RouteSessions+"/"+name).Events)
	name, _ = env.runTurn(t, "two", dir)
	env.waitForReview(name)
	env.killWard() // it is still the same process
}
