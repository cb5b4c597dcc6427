package manager

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"
	ctrl "sigs.k8s.io/controller-runtime"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/test/testapi/controllertest"
)

func TestPolicyStatusFollowsValidity(t *testing.T) {
	env := controllertest.Start(t, func(mgr ctrl.Manager) error {
		return (&PolicyReconciler{Client: mgr.GetClient()}).SetupWithManager(mgr)
	})
	object := &v1alpha1.Policy{ObjectMeta: env.BuildMeta("shop"), Spec: v1alpha1.PolicySpec{ProtectedPaths: v1alpha1.PathPatterns{"db/[0-9"}}}
	env.CreateAll(object)
	env.WaitForHealth(object, &object.Status.Health, kstatus.FailedStatus, "spec.protectedPaths[0]")
	env.Edit(object, func() { object.Spec = v1alpha1.PolicySpec{Checks: []v1alpha1.Check{{Name: "test", Run: "make test"}}} })
	env.WaitForHealth(object, &object.Status.Health, kstatus.CurrentStatus, "ward allow policy shop")
}

// A developer can write the status of their Workspace, so the manager does not rely on the host to apply the Council.
func TestBuildPlanIncludesProjectAdvisorsOnlyIfPermitted(t *testing.T) {
	env := controllertest.Start(t)
	workspace := &v1alpha1.Workspace{ObjectMeta: env.BuildMeta("shop"), Spec: v1alpha1.WorkspaceSpec{Host: "test", Path: "/shop"}}
	council := &v1alpha1.Council{ObjectMeta: env.BuildMeta(v1alpha1.CouncilName)}
	env.CreateAll(workspace, council)
	workspace.Status.ProjectAdvisors = []v1alpha1.ProjectAdvisor{{Name: "sql", AllowedAt: workspace.CreationTimestamp, Spec: v1alpha1.AdvisorSpec{Instructions: "Look for injection."}}}
	require.NoError(t, env.Status().Update(t.Context(), workspace))
	session := &v1alpha1.Session{ObjectMeta: env.BuildMeta("one"), Spec: v1alpha1.SessionSpec{Workspace: "shop"}}
	for _, c := range []struct {
		setting       *bool
		isCluster     bool
		expectedCount int
	}{{nil, false, 1}, {nil, true, 0}, {new(true), true, 1}, {new(false), false, 0}} {
		env.Edit(council, func() { council.Spec.ProjectAdvisors = c.setting })
		plan, err := (&SessionReconciler{Client: env, IsCluster: c.isCluster}).buildPlan(t.Context(), session)
		require.NoError(t, err)
		assert.Len(t, plan.Advisors, c.expectedCount, "%+v", c)
	}
}
