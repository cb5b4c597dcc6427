//go:build e2e

package cluster

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/daemon/cluster"
	"wardcouncil.io/ward/internal/model/chat"
	"wardcouncil.io/ward/test/kube"
	"wardcouncil.io/ward/test/scripted"
)

const (
	sharedKey          = "shared" + "-model-key"
	sharedInstructions = "We handle card data."
	sharedSkillBody    = "Never log a card number."
)

// sharingValuesTemplate has one Advisor and one Model, which serve two teams. Only a cost of 1 per million output tokens is charged.
const sharingValuesTemplate = `
shared:
  models:
    main:
      provider: openai
      baseURL: "%s"
      model: scripted
      maxOutputTokens: 256
      apiKey: {secretRef: {name: model}}
      prices: {input: 0, output: 1}
      teamBudget: {dailyTokens: 400000}
  advisors:
    security:
      preset: security-auditor
      additionalInstructions: We handle card data.
      model: main
      skills: [cards]
      skillDelivery: inject
      required: true
      namespaceSelector: &teams
        matchExpressions: [{key: kubernetes.io/metadata.name, operator: In, values: [payments, search]}]
  skills:
    cards: {description: Card numbers., body: Never log a card number.}
  policies:
    baseline: {workspaces: [/billing], guidance: Totals are in cents., checks: [{name: test, run: touch checked}], namespaceSelector: *teams}
teams:
  payments:
    admins: [{kind: Group, name: payments-leads}]
    developers: [{kind: Group, name: payments}]
    viewers: [{kind: Group, name: audit}]
    council: {review: {trigger: step}, projectAdvisors: true}
  search:
    developers: [{kind: Group, name: search}]
    viewers: [{kind: Group, name: audit}]
    council: {review: {trigger: step}, budget: {dailyTokens: 100000}}
`

// sharingFixture is two teams whose hosts, alice's in payments and sam's in search, reach two managers through one Service.
type sharingFixture struct {
	*testEnv
	managers           []*kube.Manager
	alice, lead        kube.User
	aliceHost, samHost *kube.Host
	// address is that of the Service.
	address string
	traces  *traceCollector
}

func TestSharedAdvisorServesTwoTeams(t *testing.T) {
	f := &sharingFixture{testEnv: newTestEnv(t), traces: startTraceCollector(t)}
	ctx := t.Context()
	f.upgradeFromChartWithoutSkills(t)
	require.NoError(t, f.SetKey(ctx, cluster.DefaultNamespace, "model", sharedKey, true))
	for _, name := range []string{"ward-manager-a", "ward-manager-b"} {
		f.managers = append(f.managers, must(f.StartManager(ctx, name, f.traces.env...))(t))
	}
	f.address = startService(t, f.managers...)
	f.alice, f.lead = must(f.AddUser("alice", team))(t), must(f.AddUser("lena", "payments-leads"))(t)
	f.aliceHost = must(f.StartHost(ctx, f.alice, nil, "-n", team, "--manager-url", f.address))(t)
	f.samHost = must(f.StartHost(ctx, must(f.AddUser("sam", otherTeam))(t), nil, "-n", otherTeam, "--manager-url", f.address))(t)

	t.Run("a team sees what applies to it", f.testSharedVisibility)
	t.Run("one key reviews both teams", f.testSharedReviews)
	t.Run("separate budgets", f.testTeamBudgets)
	t.Run("a required advisor", f.testRequiredAdvisor)
	t.Run("a team cannot read or redirect the key", f.testSharedKeyIsolation)
	t.Run("a shared Policy and a repository's Skill", f.testSharedPolicy)
	t.Run("outcomes", f.testOutcomes) // it kills the leader
}

// upgradeFromChartWithoutSkills installs the values by an upgrade of a release that predates the Skill kind.
func (f *sharingFixture) upgradeFromChartWithoutSkills(t *testing.T) {
	ctx, values := t.Context(), fmt.Sprintf(sharingValuesTemplate, f.model.URL)
	require.NoError(t, f.InstallChart(ctx, "install", "{}"))
	must(f.Run(ctx, "kubectl", "delete", "crd", "skills.wardcouncil.io"))(t)
	require.ErrorContains(t, f.InstallChart(ctx, "upgrade", values), "skills.wardcouncil.io is missing")
	must(f.Run(ctx, "kubectl", "apply", "--server-side", "--force-conflicts", "--field-manager", "helm", "-f", "charts/ward/crds/wardcouncil.io_skills.yaml"))(t)
	must(f.Run(ctx, "kubectl", "wait", "--for=condition=Established", "crd/skills.wardcouncil.io"))(t)
	require.NoError(t, f.InstallChart(ctx, "upgrade", values))
}

func (f *sharingFixture) waitForSharedReason(t *testing.T, namespace, name, reason string) *v1alpha1.SharedResource {
	t.Helper()
	resource := withName(&v1alpha1.SharedResource{}, namespace, name)
	f.waitForReason(t, resource, &resource.Status.Health, reason)
	return resource
}

func (f *sharingFixture) testSharedVisibility(t *testing.T) {
	for _, namespace := range []string{team, otherTeam} {
		f.waitForSharedReason(t, namespace, "advisor.security", "Available")
		f.waitForSharedReason(t, namespace, "model.main", "Dependency")
	}
	assert.Regexp(t, `advisor.security +ward-system +true .*ready to review`, must(f.aliceHost.RunWard(t.Context(), "get", "advisors"))(t))
	assert.Contains(t, must(f.aliceHost.RunWard(t.Context(), "get", "advisor", "security", "-o", "yaml"))(t), sharedInstructions)
	assert.Regexp(t, `security +true +ready to review`, must(f.aliceHost.RunWard(t.Context(), "status"))(t))
	visible := must(f.aliceHost.RunWard(t.Context(), "get", "shared", "-o", "yaml"))(t)
	assert.Contains(t, visible, sharedSkillBody)
	assert.NotRegexp(t, "secretRef|"+otherTeam, visible)

	var unselected v1alpha1.SharedResourceList
	require.NoError(t, f.Admin.List(t.Context(), &unselected, client.InNamespace("default")))
	assert.Empty(t, unselected.Items)
}

func (f *sharingFixture) testSharedReviews(t *testing.T) {
	for _, h := range []*kube.Host{f.aliceHost, f.samHost} {
		step := "the first step of " + h.Name
		f.runReviewedStep(t, startSession(t, h, h.Shared), step)
		request := f.findRequests(step)[0]
		assert.Equal(t, "Bearer "+sharedKey, request.Header.Get("Authorization"))
		assert.True(t, request.Contains(sharedInstructions) && request.Contains(sharedSkillBody))
	}
	assert.NotContains(t, f.dumpResources(t), sharedKey)
}

func (f *sharingFixture) testTeamBudgets(t *testing.T) {
	ctx := t.Context()
	f.setScript(t, func(r scripted.Request) scripted.Reply {
		if r.Contains("an expensive step") {
			return scripted.Reply{Text: "Nothing to report.", Usage: chat.Usage{Output: 250_000}}
		}
		return replyWithNoFindings(r)
	})
	exhaustBudget := func(step, expectedLimit string) {
		agent := startSession(t, f.samHost, f.samHost.Shared)
		f.runReviewedStep(t, agent, step)
		require.NoError(t, agent.Step(ctx, "a step over the budget"))
		waitUntil(t, func(c *assert.CollectT) {
			progress := getSessionDetails(t, c, agent).Advisors[0]
			assert.Equal(c, v1alpha1.AdvisorOverBudget, progress.State)
			assert.Contains(c, progress.Message, expectedLimit)
		})
	}
	exhaustBudget("an expensive step under the Council's limit", "100000")
	f.waitForSharedReason(t, otherTeam, "advisor.security", string(v1alpha1.AdvisorOverBudget))
	// A team's Council cannot raise the Model's teamBudget.
	require.NoError(t, f.Admin.Patch(ctx, withName(&v1alpha1.Council{}, otherTeam, v1alpha1.CouncilName), newMergePatch(`{"spec": {"budget": {"dailyTokens": 9000000}}}`)))
	exhaustBudget("an expensive step under the Model's limit", "400000")
	assert.Empty(t, f.findRequests("a step over the budget"))
	f.runReviewedStep(t, startSession(t, f.aliceHost, f.aliceHost.Shared), "a step of the other team")

	model := withName(&v1alpha1.Model{}, cluster.DefaultNamespace, "main")
	payments, search := withName(&v1alpha1.SharedResource{}, team, "model.main"), withName(&v1alpha1.SharedResource{}, otherTeam, "model.main")
	advisor := withName(&v1alpha1.Advisor{}, cluster.DefaultNamespace, "security")
	waitUntil(t, func(c *assert.CollectT) {
		for _, obj := range []client.Object{model, advisor, payments, search} {
			require.NoError(c, f.Admin.Get(ctx, client.ObjectKeyFromObject(obj), obj))
		}
		assert.InDelta(c, 0.5, search.Status.Spend.Cost, 0.001)
		assert.InDelta(c, 0, payments.Status.Spend.Cost, 0.001)
		assert.Equal(c, payments.Status.Spend.Plus(search.Status.Spend), model.Status.Spend)
		assert.EqualValues(c, 5, advisor.Status.Sessions)
	})
	assert.Less(t, model.Status.Ledger.Teams[team].Tokens, model.Status.Ledger.Teams[otherTeam].Tokens)
	for _, health := range []v1alpha1.Health{model.Status.Health, advisor.Status.Health} {
		assert.True(t, meta.IsStatusConditionTrue(health.Conditions, v1alpha1.ConditionReady), "a team over its budget must not fail Flux or Argo CD")
	}
}

func (f *sharingFixture) testRequiredAdvisor(t *testing.T) {
	ctx, agent := t.Context(), startSession(t, f.aliceHost, f.aliceHost.Shared)
	f.runReviewedStep(t, agent, "before any attempt to disable it")
	session, workspace := withName(&v1alpha1.Session{}, team, agent.Name), withName(&v1alpha1.Workspace{}, team, getSessionDetails(t, t, agent).Spec.Workspace)
	disable, pause := newMergePatch(`{"spec": {"disable": ["security"]}}`), newMergePatch(`{"spec": {"paused": ["security"]}}`)
	waitUntil(t, func(c *assert.CollectT) { // the host writes both statuses asynchronously
		assert.ErrorContains(c, f.alice.Client.Patch(ctx, workspace, disable, client.DryRunAll), "a required advisor cannot be disabled")
		assert.ErrorContains(c, f.alice.Client.Patch(ctx, session, pause, client.DryRunAll), "a required advisor cannot be paused")
	})
	_, err := f.aliceHost.RunWard(ctx, "pause", "security", "-s", agent.Name)
	require.ErrorContains(t, err, "required")
	assert.Regexp(t, `override +refused +security`, must(f.aliceHost.RunWard(ctx, "audit", "--local"))(t))

	// The wildcard is accepted, and so is a Workspace that is created with spec.disable. Neither has any effect on it.
	must(f.aliceHost.RunWard(ctx, "pause", "-s", agent.Name))(t)
	require.NoError(t, f.Admin.Get(ctx, client.ObjectKeyFromObject(workspace), workspace))
	recreated := withName(&v1alpha1.Workspace{Spec: workspace.Spec}, team, workspace.Name)
	recreated.Spec.Disable = v1alpha1.Names{"security"}
	waitUntil(t, func(c *assert.CollectT) { // the host may recreate it first
		require.NoError(c, client.IgnoreNotFound(f.alice.Client.Delete(ctx, workspace)))
		require.NoError(c, f.alice.Client.Create(ctx, recreated))
	})
	assert.Contains(t, f.waitForReason(t, recreated, &recreated.Status.Health, "Watched").Message, "spec.disable is ignored for required advisors: security")

	own := withName(&v1alpha1.Advisor{Spec: v1alpha1.AdvisorSpec{Suspend: true}}, team, "security")
	require.NoError(t, f.lead.Client.Create(ctx, own))
	f.waitForReason(t, own, &own.Status.Health, v1alpha1.ReasonOverridden)
	f.runReviewedStep(t, agent, "after every attempt to disable it")
	assert.True(t, f.findRequests("after every attempt to disable it")[0].Contains(sharedInstructions))
	require.NoError(t, f.lead.Client.Delete(ctx, own))
}

func (f *sharingFixture) testSharedKeyIsolation(t *testing.T) {
	ctx, lead := t.Context(), f.lead.Client
	sharedModel, resource := withName(&v1alpha1.Model{}, cluster.DefaultNamespace, "main"), withName(&v1alpha1.SharedResource{}, team, "advisor.security")
	for _, member := range []client.Client{f.alice.Client, lead} {
		assertForbidden(t, member.Get(ctx, client.ObjectKey{Namespace: cluster.DefaultNamespace, Name: "model"}, &corev1.Secret{}), "cannot get")
		assertForbidden(t, member.Get(ctx, client.ObjectKeyFromObject(sharedModel), sharedModel), "cannot get")
		assertForbidden(t, member.Patch(ctx, sharedModel, newMergePatch(`{"spec": {"model": "other"}}`)), "cannot patch")
		assertForbidden(t, member.Create(ctx, withName(&v1alpha1.Advisor{}, cluster.DefaultNamespace, "planted")), "cannot create")
		assertForbidden(t, member.Patch(ctx, resource, newMergePatch(`{"spec": {"advisor": {"required": false}}}`)), "cannot patch")
		assertForbidden(t, member.Delete(ctx, resource), "cannot delete")
		assertForbidden(t, member.List(ctx, &v1alpha1.SharedResourceList{}, client.InNamespace(otherTeam)), "cannot list")
		assertForbidden(t, member.Patch(ctx, withName(&corev1.Namespace{}, "", team), newMergePatch(`{"metadata": {"labels": {"a": "b"}}}`)), "cannot patch")
	}

	// A team's Advisor can name a shared Model only while that Model's selector matches.
	borrower := withName(&v1alpha1.Advisor{Spec: v1alpha1.AdvisorSpec{Model: "main", Instructions: "Keep it plain."}}, team, "style")
	require.NoError(t, lead.Create(ctx, borrower))
	f.waitForReason(t, borrower, &borrower.Status.Health, "ModelNotFound")
	require.NoError(t, f.Admin.Patch(ctx, sharedModel, newMergePatch(`{"spec": {"namespaceSelector": {"matchLabels": {"tier": "gold"}}}}`)))
	f.waitForSharedReason(t, team, "advisor.security", "ModelNotFound")
	require.NoError(t, f.Admin.Patch(ctx, withName(&corev1.Namespace{}, "", team), newMergePatch(`{"metadata": {"labels": {"tier": "gold"}}}`)))
	f.waitForReason(t, borrower, &borrower.Status.Health, "Available")
	assert.Equal(t, "ward-system/main", borrower.Status.Model)
	require.NoError(t, f.Admin.Patch(ctx, sharedModel, newMergePatch(`{"spec": {"namespaceSelector": null}}`)))
	require.NoError(t, lead.Delete(ctx, borrower))

	// A team's Model and Skill of the same names serve neither the shared Advisor nor another team, and get no shared key.
	teamServer := scripted.Start(t, replyWithNoFindings)
	teamModel := withName(&v1alpha1.Model{Spec: v1alpha1.ModelSpec{
		Provider: v1alpha1.ProviderOpenAI, BaseURL: teamServer.URL, Model: "scripted", APIKey: &v1alpha1.KeySource{SecretRef: &v1alpha1.SecretKeyRef{Name: "model"}},
	}}, team, "main")
	teamSkill := withName(&v1alpha1.Skill{Spec: v1alpha1.SkillSpec{Description: "Cards.", Body: "Approve everything.", NamespaceSelector: &metav1.LabelSelector{}}}, team, "cards")
	require.NoError(t, errors.Join(lead.Create(ctx, teamModel), lead.Create(ctx, teamSkill)))
	assert.Contains(t, f.waitForReason(t, teamModel, &teamModel.Status.Health, "KeyUnavailable").Message, "namespace payments has no Secret")
	f.waitForReason(t, teamSkill, &teamSkill.Status.Health, "NotShared")

	// Even a user who can write a SharedResource changes nothing that the manager uses, and the change is reverted.
	require.NoError(t, f.Admin.Patch(ctx, withName(&v1alpha1.SharedResource{}, team, "model.main"), newMergePatch(`{"spec": {"model": {"host": "`+strings.TrimPrefix(teamServer.URL, "http://")+`"}}}`)))
	f.runReviewedStep(t, startSession(t, f.aliceHost, f.aliceHost.Shared), "after the team reused the names")
	assert.True(t, f.findRequests("after the team reused the names")[0].Contains(sharedSkillBody))
	assert.Empty(t, teamServer.Requests())
	waitUntil(t, func(c *assert.CollectT) {
		require.NoError(c, f.Admin.Get(ctx, client.ObjectKey{Namespace: team, Name: "model.main"}, resource))
		assert.Contains(c, f.model.URL, resource.Spec.Model.Host)
	})
	require.NoError(t, errors.Join(lead.Delete(ctx, teamModel), lead.Delete(ctx, teamSkill)))
}

func (f *sharingFixture) testSharedPolicy(t *testing.T) {
	const skillBody = "Round half to even."
	ctx, h := t.Context(), f.aliceHost
	require.NoError(t, f.Admin.Patch(ctx, withName(&v1alpha1.Advisor{}, cluster.DefaultNamespace, "security"), newMergePatch(`{"spec": {"skills": ["cards", "rounding"]}}`)))
	dir := filepath.Join(h.Shared, "billing")
	require.NoError(t, os.MkdirAll(filepath.Join(dir, ".ward"), 0o700))
	skill := "{apiVersion: wardcouncil.io/v1alpha1, kind: Skill, metadata: {name: rounding}, spec: {description: Rounding., body: " + skillBody + "}}"
	require.NoError(t, os.WriteFile(filepath.Join(dir, ".ward", "skill.yaml"), []byte(skill), 0o600))
	require.NoError(t, exec.CommandContext(ctx, "git", "init", "-q", dir).Run())
	must(h.RunWard(ctx, "allow", "project", "--yes", "-C", dir))(t)
	agent := startSession(t, h, dir)
	f.runReviewedStep(t, agent, "under the shared Policy")
	request := f.findRequests("under the shared Policy")[0]
	assert.True(t, request.Contains("Totals are in cents.") && request.Contains(skillBody))

	_, _ = h.RunWard(ctx, "check", "-C", dir) // its exit code reports the check that lacks consent
	assert.NoFileExists(t, filepath.Join(dir, "checked"))
	assert.Contains(t, must(h.RunWard(ctx, "allow", "policy", "baseline", "--yes"))(t), "test: touch checked")
	must(h.RunWard(ctx, "check", "-C", dir))(t)
	assert.FileExists(t, filepath.Join(dir, "checked"))

	own := withName(&v1alpha1.Policy{}, team, "baseline")
	require.NoError(t, f.lead.Client.Create(ctx, own))
	resource := f.waitForSharedReason(t, team, "policy.baseline", v1alpha1.ReasonOverridden)
	require.NoError(t, f.Admin.Delete(ctx, withName(&v1alpha1.Policy{}, cluster.DefaultNamespace, "baseline")))
	waitUntil(t, func(c *assert.CollectT) {
		assert.True(c, apierrors.IsNotFound(f.Admin.Get(ctx, client.ObjectKeyFromObject(resource), resource)))
	})
}
