//go:build e2e

package cluster

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/api/v1alpha1"
)

func (f *teamFixture) testPolicies(t *testing.T) {
	const instructions = "Look for rounding errors."
	ctx := t.Context()
	// After the upgrade the chart advertises an example address, so the host is given that of the test's manager.
	h := must(f.StartHost(ctx, must(f.AddUser("gus", team))(t), nil, "-n", team, "--manager-url", startService(t, f.manager)))(t)
	defer h.Stop()
	teamPolicy := withName(&v1alpha1.Policy{}, team, "billing")
	f.waitForReason(t, teamPolicy, &teamPolicy.Status.Health, "Valid")
	assert.Contains(t, must(h.RunWard(ctx, "allow", "policy", "billing", "--yes"))(t), "test: make test")
	assert.NotContains(t, must(f.aliceHost.RunWard(ctx, "allow"))(t), "billing")

	dir := filepath.Join(h.Shared, "billing")
	require.NoError(t, os.MkdirAll(filepath.Join(dir, ".ward"), 0o700))
	advisor := "{apiVersion: wardcouncil.io/v1alpha1, kind: Advisor, metadata: {name: rounding}, spec: {instructions: " + instructions + "}}"
	require.NoError(t, os.WriteFile(filepath.Join(dir, ".ward", "advisor.yaml"), []byte(advisor), 0o600))
	require.NoError(t, exec.CommandContext(ctx, "git", "init", "-q", dir).Run())
	must(h.RunWard(ctx, "allow", "project", "--yes", "-C", dir))(t)
	agent := startSession(t, h, dir)
	f.runReviewedStep(t, agent, "before the Council permits it")
	assert.NotEmpty(t, f.findRequests("Totals are in cents."))
	assert.Empty(t, f.findRequests(instructions))
	assert.NotContains(t, f.dumpResources(t), instructions)

	council := withName(&v1alpha1.Council{}, team, v1alpha1.CouncilName)
	require.NoError(t, f.Admin.Patch(ctx, council, newMergePatch(`{"spec": {"projectAdvisors": true}}`)))
	f.runReviewedStep(t, agent, "after the Council permits it")
	waitUntil(t, func(c *assert.CollectT) { assert.NotEmpty(c, f.findRequests(instructions)) })
	require.NoError(t, f.Admin.Patch(ctx, council, newMergePatch(`{"spec": {"projectAdvisors": null}}`)))
}
