package manager

import (
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/manifest"
	"wardcouncil.io/ward/internal/model"
	"wardcouncil.io/ward/internal/placement"
	"wardcouncil.io/ward/test/testapi/controllertest"
)

func setUpAdvisors(mgr ctrl.Manager) error {
	return (&AdvisorReconciler{Client: mgr.GetClient()}).SetupWithManager(mgr)
}

func TestAdvisorFollowsItsModel(t *testing.T) {
	t.Parallel()
	env := controllertest.Start(t, setUpModels(model.Keys{}), setUpAdvisors)
	advisor := &v1alpha1.Advisor{ObjectMeta: env.BuildMeta("security")}
	health := &advisor.Status.Health
	env.CreateAll(advisor)
	env.WaitForHealth(advisor, health, kstatus.CurrentStatus, "ready to review")
	assert.Equal(t, "(session)", advisor.Status.Model)

	council := &v1alpha1.Council{ObjectMeta: env.BuildMeta(v1alpha1.CouncilName), Spec: v1alpha1.CouncilSpec{DefaultModel: "main"}}
	env.CreateAll(council)
	env.WaitForHealth(advisor, health, kstatus.FailedStatus, `Model "main", the Council's defaultModel, does not exist`)

	shared := createModel(t, env, "main", &v1alpha1.KeySource{SecretRef: &v1alpha1.SecretKeyRef{Name: "key"}})
	env.WaitForHealth(advisor, health, kstatus.FailedStatus, `Model "main": secretRef works only in a cluster`)

	env.Edit(shared, func() { shared.Spec.APIKey = nil })
	env.WaitForHealth(advisor, health, kstatus.CurrentStatus, "ready to review")
	assert.Equal(t, "main", advisor.Status.Model)

	own := createModel(t, env, "own", nil)
	env.Edit(advisor, func() { advisor.Spec.Model = "own" })
	env.Edit(council, func() { council.Spec.Enabled = new(false) })
	env.WaitForHealth(advisor, health, kstatus.CurrentStatus, "the Council is disabled")
	assert.Equal(t, "own", advisor.Status.Model)

	require.NoError(t, env.Delete(t.Context(), own))
	env.WaitForHealth(advisor, health, kstatus.FailedStatus, `Model "own" does not exist`)
}

func TestAdvisorIsNotReadyBeforeItsModelIsChecked(t *testing.T) {
	t.Parallel()
	env := controllertest.Start(t, setUpAdvisors)
	createModel(t, env, "main", nil)
	advisor := &v1alpha1.Advisor{ObjectMeta: env.BuildMeta("security"), Spec: v1alpha1.AdvisorSpec{Model: "main"}}
	env.CreateAll(advisor)
	env.WaitForHealth(advisor, &advisor.Status.Health, kstatus.InProgressStatus, "has not been checked yet")
}

func TestAdvisorWithInvalidSelectorStallsUnlessSuspended(t *testing.T) {
	t.Parallel()
	env := controllertest.Start(t, setUpAdvisors)
	selector := &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{Key: "team", Operator: "Near"}}}
	advisor := &v1alpha1.Advisor{ObjectMeta: env.BuildMeta("security"), Spec: v1alpha1.AdvisorSpec{WorkspaceSelector: selector}}
	env.CreateAll(advisor)
	env.WaitForHealth(advisor, &advisor.Status.Health, kstatus.FailedStatus, `spec.workspaceSelector: "Near"`)

	env.Edit(advisor, func() { advisor.Spec.Suspend = true })
	env.WaitForHealth(advisor, &advisor.Status.Health, kstatus.CurrentStatus, "suspended")
}

func TestAdvisorSumsItsSessions(t *testing.T) {
	t.Parallel()
	env := controllertest.Start(t, setUpAdvisors)
	advisor := &v1alpha1.Advisor{ObjectMeta: env.BuildMeta("security")}
	env.CreateAll(advisor)
	reportSession(t, env, "ended", v1alpha1.PhaseEnded, newProgress("security", "", v1alpha1.AdvisorWatching, 1))
	reportSession(t, env, "left", v1alpha1.PhaseIdle, newProgress("security", "", v1alpha1.AdvisorDetached, 2))
	reportSession(t, env, "live", v1alpha1.PhaseRunning, newProgress("security", "", v1alpha1.AdvisorWatching, 4), newProgress("other", "", v1alpha1.AdvisorHalted, 50))
	reportSession(t, env, "bare", v1alpha1.PhaseRunning, newProgress("security", "", v1alpha1.AdvisorNoModel, 0))

	env.WaitForHealth(advisor, &advisor.Status.Health, kstatus.CurrentStatus, "NoModel in 1 of 2 live sessions")
	assert.EqualValues(t, 2, advisor.Status.Sessions)
	assert.Equal(t, v1alpha1.Spend{Calls: 7, InputTokens: 700, Cost: 1.75}, advisor.Status.Spend)
}

func TestAdvisorStatusReportsStateOfLatestSession(t *testing.T) {
	var sessions []v1alpha1.Session
	getMessageAfterSession := func(name string, state v1alpha1.AdvisorState) string {
		progress := v1alpha1.AdvisorProgress{Name: "security", State: state, Message: "the key was refused"}
		sessions = append(sessions, v1alpha1.Session{ObjectMeta: metav1.ObjectMeta{Name: name}, Status: v1alpha1.SessionStatus{
			Phase: v1alpha1.PhaseEnded, LastActivity: new(metav1.Unix(int64(len(sessions)), 0)), Advisors: []v1alpha1.AdvisorProgress{progress},
		}})
		status := computeAdvisorStatus(&v1alpha1.Advisor{}, advisorFacts{council: manifest.GetDefaultCouncil(), sessions: byAdvisor.aggregateSessions(sessions, "security")})
		return getReadyCondition(&v1alpha1.Advisor{Status: status}).Message
	}
	assert.Equal(t, "Halted in its last session: the key was refused", getMessageAfterSession("b", v1alpha1.AdvisorHalted))
	assert.Equal(t, "ready to review", getMessageAfterSession("a", v1alpha1.AdvisorWatching))
}

func TestAdvisorReportsExclusionByMaxAdvisors(t *testing.T) {
	t.Parallel()
	env := controllertest.Start(t, setUpAdvisors)
	shadow := &v1alpha1.Advisor{ObjectMeta: env.BuildMeta("a11y"), Spec: v1alpha1.AdvisorSpec{Mode: v1alpha1.ModeShadow}}
	security := &v1alpha1.Advisor{ObjectMeta: env.BuildMeta("security")}
	env.CreateAll(shadow, security, &v1alpha1.Council{ObjectMeta: env.BuildMeta(v1alpha1.CouncilName), Spec: v1alpha1.CouncilSpec{MaxAdvisors: 1}})
	env.WaitForHealth(shadow, &shadow.Status.Health, kstatus.CurrentStatus, "does not run: the Council's maxAdvisors is 1")

	env.Edit(security, func() { security.Spec.Workspaces = v1alpha1.Patterns{"/shop"} })
	env.WaitForHealth(shadow, &shadow.Status.Health, kstatus.CurrentStatus, "ready to review")

	workspace := &v1alpha1.Workspace{ObjectMeta: env.BuildMeta("shop"), Spec: v1alpha1.WorkspaceSpec{Host: "laptop", Path: "/shop"}}
	env.CreateAll(workspace)
	workspace.Status.Advisors = []v1alpha1.Placement{{Name: "a11y", Reason: placement.OverLimit}}
	require.NoError(t, env.Status().Update(t.Context(), workspace))
	env.WaitForHealth(shadow, &shadow.Status.Health, kstatus.CurrentStatus, "does not run in 1 of the workspaces")
}

func TestAdvisorResolvesSkillAndReportsIgnoredSelector(t *testing.T) {
	t.Parallel()
	env := controllertest.Start(t, setUpAdvisors, func(mgr ctrl.Manager) error { return (&SkillReconciler{Client: mgr.GetClient()}).SetupWithManager(mgr) })
	advisor := &v1alpha1.Advisor{ObjectMeta: env.BuildMeta("security"), Spec: v1alpha1.AdvisorSpec{Skills: []string{"cards"}}}
	env.CreateAll(advisor)
	env.WaitForHealth(advisor, &advisor.Status.Health, kstatus.CurrentStatus, "if present: cards")

	skill := &v1alpha1.Skill{ObjectMeta: env.BuildMeta("cards"), Spec: v1alpha1.SkillSpec{Description: "Cards.", Body: "Never log one.", NamespaceSelector: &metav1.LabelSelector{}}}
	env.CreateAll(skill)
	env.WaitForHealth(advisor, &advisor.Status.Health, kstatus.CurrentStatus, "ready to review")
	assert.Equal(t, []string{"cards"}, advisor.Status.Skills)
	env.WaitForHealth(skill, &skill.Status.Health, kstatus.CurrentStatus, "spec.namespaceSelector is ignored")
	env.Edit(skill, func() {
		skill.Spec.NamespaceSelector.MatchExpressions = []metav1.LabelSelectorRequirement{{Key: "team", Operator: "Near"}}
	})
	env.WaitForHealth(skill, &skill.Status.Health, kstatus.FailedStatus, `spec.namespaceSelector: "Near"`)
}

func TestOversizedSessionStatusKeepsAdvisorAndModelReady(t *testing.T) {
	t.Parallel()
	env := controllertest.Start(t, setUpModels(model.Keys{}), setUpAdvisors)
	progress := v1alpha1.AdvisorProgress{Name: "security", Model: "main", State: v1alpha1.AdvisorHalted, Message: strings.Repeat("x", 50_000), Spend: v1alpha1.Spend{Cost: math.MaxFloat64}}
	reportSession(t, env, "first", v1alpha1.PhaseRunning, progress)
	reportSession(t, env, "second", v1alpha1.PhaseRunning, progress)
	advisor, main := &v1alpha1.Advisor{ObjectMeta: env.BuildMeta("security"), Spec: v1alpha1.AdvisorSpec{Model: "main"}}, createModel(t, env, "main", nil)
	env.CreateAll(advisor)
	env.WaitForHealth(main, &main.Status.Health, kstatus.CurrentStatus, "Halted in 2 of 2")
	env.WaitForHealth(advisor, &advisor.Status.Health, kstatus.CurrentStatus, "Halted in 2 of 2")
}

func TestEmbeddedAPIRefusesToDisableOrPauseRequiredAdvisor(t *testing.T) {
	env := controllertest.Start(t)
	session := reportSession(t, env, "live", v1alpha1.PhaseRunning, v1alpha1.AdvisorProgress{Name: "security", Required: true, State: v1alpha1.AdvisorWatching})
	workspace := &v1alpha1.Workspace{ObjectMeta: env.BuildMeta("shop"), Spec: v1alpha1.WorkspaceSpec{Host: "laptop", Path: "/shop", Disable: v1alpha1.Names{"earlier"}}}
	env.CreateAll(workspace)
	workspace.Status.Advisors = []v1alpha1.Placement{{Name: "earlier", Active: true, Required: true}, {Name: "security", Active: true, Required: true}}
	require.NoError(t, env.Status().Update(t.Context(), workspace))
	patchSpec := func(obj client.Object, spec string) error {
		return env.Patch(t.Context(), obj, client.RawPatch(types.MergePatchType, []byte(`{"spec": `+spec+`}`)))
	}
	require.ErrorContains(t, patchSpec(session, `{"paused": ["security"]}`), "a required advisor cannot be paused")
	require.ErrorContains(t, patchSpec(workspace, `{"disable": ["earlier", "security"]}`), "a required advisor cannot be disabled")
	require.NoError(t, patchSpec(session, `{"paused": ["*", "style"]}`))
	require.NoError(t, patchSpec(workspace, `{"disable": ["earlier", "style"]}`), "an entry from before the advisor was required blocks no other change")
}
