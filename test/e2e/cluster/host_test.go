//go:build e2e

package cluster

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/internal/advice"
	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/ui"
	"wardcouncil.io/ward/test/kube"
)

func (f *teamFixture) testExpiredCredentials(t *testing.T) {
	const expired = "may have expired: renew them"
	ctx := t.Context()
	issueCertificate := func(validity time.Duration) kube.User {
		return must(f.AddUserUntil(time.Now().Add(validity), "fay", team))(t)
	}
	_, err := f.StartHost(ctx, issueCertificate(-time.Minute), nil, "-n", team)
	require.ErrorContains(t, err, expired, "a first start says so at once")

	h := must(f.StartHost(ctx, issueCertificate(time.Hour), nil, "-n", team))(t)
	defer func() { h.Stop() }()
	f.runReviewedStep(t, startSession(t, h, h.Shared), "while the certificate holds")
	startWaitingSession := func(step string) *kube.Agent {
		waitUntil(t, func(c *assert.CollectT) {
			status, _ := h.RunWard(ctx, "status")
			assert.Contains(c, status, expired)
		})
		agent := startSession(t, h, h.Shared)
		require.NoError(t, agent.Step(ctx, step))
		decision := must(agent.Stop(ctx))(t)
		assert.Nil(t, decision.Continue)
		assert.Contains(t, decision.Notice, "work is left unreviewed")
		waitUntil(t, func(c *assert.CollectT) {
			findings, _ := h.RunWard(ctx, "findings", "-s", agent.Name)
			assert.Regexp(c, `unreviewed +security.*\n.*`+expired, findings)
		})
		report, err := h.RunWard(ctx, "doctor")
		require.Error(t, err)
		assert.Regexp(t, `fault +cluster .*`+expired, report)
		return agent
	}

	issueCertificate(-time.Minute)
	first := startWaitingSession("as it has expired")
	h.Stop()
	require.NoError(t, h.Restart(ctx))
	second := startWaitingSession("after a restart")
	checkWithoutReviewers(t, h, h.Shared)

	issueCertificate(time.Hour)
	f.waitForReview(t, first, "as it has expired")
	f.waitForReview(t, second, "after a restart")
	assert.Contains(t, must(h.RunWard(ctx, "get", "advisors"))(t), "security", "the commands have the new certificate too")
}

func (f *teamFixture) testCLIAndUI(t *testing.T) {
	ctx, h := t.Context(), f.bobHost
	runWardIn := func(dir string, args ...string) string {
		cmd := exec.CommandContext(ctx, f.Ward, args...)
		cmd.Dir, cmd.Env = dir, []string{"WARD_HOME=" + string(h.Home), "HOME=" + t.TempDir()}
		output, _ := cmd.CombinedOutput() // `ward doctor` exits with an error because no shim is installed
		return string(output)
	}
	private := filepath.Join(filepath.Dir(h.Shared), "hobby")
	require.NoError(t, os.Mkdir(private, 0o700))
	contradictedAgent := checkWithoutReviewers(t, h, private)
	assert.Regexp(t, `(?s)Cluster: linked to a manager.*security +true.*`+contradictedAgent.Name, runWardIn(h.Shared, "status"))
	// The Model's status sums up Sessions after a delay, so it may still show an earlier test's cooldown.
	assert.EventuallyWithT(t, func(c *assert.CollectT) {
		assert.Regexp(c, `(?s)ok +cluster .*model/main +not called.*(ok|note) +advisor/security`, runWardIn(h.Shared, "doctor"))
	}, time.Minute, 250*time.Millisecond)
	assert.NotContains(t, runWardIn(h.Shared, "doctor"), "not shared")
	assert.Regexp(t, `note +sharing +this directory is not shared`, runWardIn(private, "doctor"))
	assert.Regexp(t, `(?s)f1 blocker.*not shared`, runWardIn(private, "findings"))
	assert.Regexp(t, `^[0-9a-f]{40}\n$`, runWardIn(private, "snapshot"))

	page := func(method, args string) string {
		var answer json.RawMessage
		require.NoError(t, h.Socket.Call(ctx, hostapi.RouteUIOwner, ui.Call{Method: method, Args: json.RawMessage(args)}, &answer))
		return string(answer)
	}
	waitUntil(t, func(c *assert.CollectT) {
		state := page("watch", `{}`)
		assert.Contains(c, state, `"owner":"Helm"`)
		assert.NotContains(c, state, `"problems"`)
		assert.NotContains(c, state, f.aliceHost.Shared)
	})
	assert.Contains(t, page("edit", `{"kind": "Advisor", "name": "security", "changes": [{"path": "suspend", "value": true}]}`), `"code":"forbidden"`)
	page("decline", fmt.Sprintf(`{"session": %q, "findings": ["f1"]}`, contradictedAgent.Name))
	assert.Equal(t, advice.Declined, getSessionDetails(t, t, contradictedAgent).Findings[0].State)
	assert.NotRegexp(t, "hobby|"+contradictedAgent.Name, f.dumpResources(t))
}
