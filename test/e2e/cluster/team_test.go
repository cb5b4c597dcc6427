//go:build e2e

package cluster

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	eventsv1 "k8s.io/api/events/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/cli-utils/pkg/kstatus/status"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/controllers"
	"wardcouncil.io/ward/internal/advice"
	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/test/kube"
	"wardcouncil.io/ward/test/scripted"
)

// managerEnvSecret is in the manager's environment, where no Model may find it.
const managerEnvSecret = "managers" + "-own-secret"

// teamFixture is an installed chart with one manager and two hosts, which connect by port-forward and by Ingress.
type teamFixture struct {
	*testEnv
	manager            *kube.Manager
	alice, bob         kube.User
	aliceHost, bobHost *kube.Host
}

func TestChartFromInstallToUninstall(t *testing.T) {
	f := &teamFixture{testEnv: newTestEnv(t)}
	f.installChartAndKeys(t)
	f.manager = must(f.StartManager(t.Context(), "ward-manager-a", "OPENAI_API_KEY="+managerEnvSecret))(t)
	f.addPod(t, f.manager)
	address, roots := startIngress(t, f.manager)
	f.alice, f.bob = must(f.AddUser("alice", team))(t), must(f.AddUser("bob", team))(t)
	f.aliceHost = must(f.StartHost(t.Context(), f.alice, nil, "-n", team))(t)
	f.bobHost = must(f.StartHost(t.Context(), f.bob, []string{roots}, "-n", team, "--manager-url", address))(t)

	t.Run("a review through the port-forward", func(t *testing.T) { f.testReview(t, f.aliceHost) })
	t.Run("a review through an Ingress", func(t *testing.T) { f.testReview(t, f.bobHost) })
	t.Run("probes and metrics", f.testProbesAndMetrics)
	t.Run("an unshared workspace", f.testUnsharedWorkspace)
	t.Run("roles and admission", f.testRolesAndAdmission)
	t.Run("unauthorized users", f.testUnauthorizedUsers)
	t.Run("keys", f.testKeySources)
	t.Run("a provider's refusal", f.testProviderErrorPrivacy)
	t.Run("credentials that expire", f.testExpiredCredentials)
	t.Run("CLI and web UI", f.testCLIAndUI)
	t.Run("lessons", f.testLessons)
	t.Run("a shared engine", f.testSharedEngine)
	t.Run("memory engines", f.testMemoryEngineRestrictions)
	t.Run("a broken advisor", f.testInvalidAdvisor)
	t.Run("a disconnected host", f.testDisconnectedHost)
	t.Run("upgrade", f.testUpgrade)
	t.Run("policies and a repository's advisors", f.testPolicies)
	t.Run("uninstall", f.testUninstall)
	t.Run("kustomize", f.testKustomizeInstall)
}

func (f *teamFixture) testReview(t *testing.T, h *kube.Host) {
	content, note := "rate := 1.5 // of "+h.Name, "The discount of "+h.Name+" is above one, so totals go negative."
	require.NoError(t, os.WriteFile(filepath.Join(h.Shared, "rates.go"), []byte(content), 0o600))
	f.setScript(t, func(r scripted.Request) scripted.Reply {
		switch {
		case r.Contains(note):
			return replyWithNoFindings(r)
		case r.Contains(content):
			return scripted.Use("advise", map[string]string{"note": note, "severity": "blocker"})
		}
		return scripted.Use("read", map[string]string{"path": "rates.go"})
	})
	agent := startSession(t, h, h.Shared)
	f.runReviewedStep(t, agent, "func total() of "+h.Name)
	decision := must(agent.Stop(t.Context()))(t)
	require.NotNil(t, decision.Continue)
	assert.Contains(t, decision.Continue.Text, note)
	assert.Equal(t, "Bearer "+firstKey, f.findRequests(content)[0].Header.Get("Authorization"))

	session := withName(&v1alpha1.Session{}, team, agent.Name)
	waitUntil(t, func(c *assert.CollectT) {
		require.NoError(c, f.Admin.Get(t.Context(), client.ObjectKeyFromObject(session), session))
		require.Len(c, session.Status.Findings, 1)
	})
	assert.EqualValues(t, "blocker", session.Status.Findings[0].Severity)
	assert.Equal(t, h.Name, session.Spec.Owner)
	sendShimRequest(t, h, "PATCH", "/"+agent.Name+"/status?fieldManager=ward-shim&force=true",
		"{apiVersion: wardcouncil.io/v1alpha1, kind: Session, metadata: {name: "+agent.Name+"}, status: {agent: {version: shimmed}}}")
	assert.Contains(t, sendShimRequest(t, h, "GET", "?watch=true&fieldSelector=metadata.name%3D"+agent.Name, ""), `"version":"shimmed"`)
	assert.NotContains(t, f.dumpResources(t), "discount", "neither the prompt nor the note is in the API")
	assert.Contains(t, must(h.RunWard(t.Context(), "get", "sessions"))(t), agent.Name)
	assert.Contains(t, must(h.RunWard(t.Context(), "findings", "--session", agent.Name))(t), note)
}

func (f *teamFixture) testProbesAndMetrics(t *testing.T) {
	must(kube.Fetch(f.manager.Probes, "/healthz"))(t)
	must(kube.Fetch(f.manager.Probes, "/readyz"))(t)
	page := must(kube.Fetch(f.manager.Metrics, "/metrics"))(t)
	for _, line := range []string{
		`ward_hosts 2`, `ward_sessions{team="payments"} 2`, `ward_backlog_events{team="payments"}`,
		`ward_findings_total{advisor="security",severity="blocker",team="payments"} 2`,
		`ward_reviews_total{advisor="security",outcome="reviewed"`, `ward_review_duration_seconds_count{`,
		`ward_tokens_total{advisor="security",kind="input",model="main"`, `ward_spend_total{`,
	} {
		assert.Contains(t, page, line)
	}
}

func (f *teamFixture) testUnsharedWorkspace(t *testing.T) {
	h := f.aliceHost
	unsharedDir := filepath.Join(filepath.Dir(h.Shared), "diary")
	require.NoError(t, os.Mkdir(unsharedDir, 0o700))
	agent := startSession(t, h, unsharedDir)
	require.NoError(t, agent.Step(t.Context(), "a private thought"))
	assert.Contains(t, must(agent.Stop(t.Context()))(t).Notice, "not shared")

	// The shim's requests are answered on the host.
	for method, path := range map[string]string{"GET": "?watch=true&fieldSelector=metadata.name%3D" + agent.Name, "PATCH": "/" + agent.Name + "/status", "POST": ""} {
		assert.Contains(t, sendShimRequest(t, h, method, path, ""), "this host shares no such object")
	}
	contradictedAgent := checkWithoutReviewers(t, h, unsharedDir)
	must(h.RunWard(t.Context(), "findings", "decline", "f1", "-s", contradictedAgent.Name))(t)
	assert.Equal(t, advice.Declined, getSessionDetails(t, t, contradictedAgent).Findings[0].State)
	_, err := h.RunWard(t.Context(), "pause", "-s", agent.Name)
	require.ErrorContains(t, err, "is not shared with the cluster")
	require.NoError(t, h.Socket.Call(t.Context(), hostapi.RouteEvents, hostapi.Batch{Session: contradictedAgent.Session, Ended: true}, &hostapi.Ack{}))
	f.runReviewedStep(t, startSession(t, h, h.Shared), "a later step in the open")
	assert.NotRegexp(t, "diary|"+agent.Name, f.dumpResources(t))
	assert.Empty(t, f.findRequests("a private thought"))

	must(h.RunWard(t.Context(), "allow", "folder", unsharedDir))(t)
	f.waitForReview(t, agent, "a private thought")
	require.NoError(t, os.WriteFile(filepath.Join(unsharedDir, "monday"), []byte("rain"), 0o600))
	point := strings.TrimSpace(must(h.RunWard(t.Context(), "snapshot", "-C", unsharedDir))(t))
	waitUntil(t, func(c *assert.CollectT) { assert.Contains(c, f.dumpResources(t), point) })
	assert.NotContains(t, f.dumpResources(t), contradictedAgent.Name, "it had ended, so not even its restore points are listed")

	must(h.RunWard(t.Context(), "allow", "revoke", unsharedDir))(t)
	waitUntil(t, func(c *assert.CollectT) {
		// Events about the time when it was shared stay until the API server expires them.
		objects, err := f.Run(t.Context(), "kubectl", "get", "ward", "-A", "-o", "json")
		require.NoError(c, err)
		assert.NotRegexp(c, "diary|"+agent.Name, objects)
	})
	require.NoError(t, agent.Step(t.Context(), "a second thought"))
	assert.Contains(t, must(agent.Stop(t.Context()))(t).Notice, "not shared")
	assert.Empty(t, f.findRequests("a second thought"))
	assert.Greater(t, getSessionDetails(t, t, agent).Events, int64(8), "the journal stays")
}

func (f *teamFixture) testInvalidAdvisor(t *testing.T) {
	advisor := withName(&v1alpha1.Advisor{Spec: v1alpha1.AdvisorSpec{Model: "missing", Instructions: "Look."}}, otherTeam, "broken")
	require.NoError(t, f.Admin.Create(t.Context(), advisor))
	defer func() { assert.NoError(t, f.Admin.Delete(t.Context(), advisor)) }()
	waitForStatus := func(expected status.Status) {
		waitUntil(t, func(c *assert.CollectT) {
			var obj unstructured.Unstructured
			obj.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("Advisor"))
			require.NoError(c, f.Admin.Get(t.Context(), client.ObjectKeyFromObject(advisor), &obj))
			result, err := status.Compute(&obj)
			require.NoError(c, err)
			assert.Equal(c, expected, result.Status, result.Message)
		})
	}
	waitForStatus(status.FailedStatus)
	waitUntil(t, func(c *assert.CollectT) {
		var events eventsv1.EventList
		require.NoError(c, f.Admin.List(t.Context(), &events, client.MatchingFields{"regarding.name": advisor.Name, "type": "Warning"}))
		require.NotEmpty(c, events.Items)
		assert.Equal(c, "ModelNotFound", events.Items[0].Reason)
	})
	require.NoError(t, f.Admin.Patch(t.Context(), advisor, newMergePatch(`{"spec": {"model": "main"}}`)))
	waitForStatus(status.CurrentStatus)
}

func (f *teamFixture) testDisconnectedHost(t *testing.T) {
	council := withName(&v1alpha1.Council{}, otherTeam, v1alpha1.CouncilName)
	require.NoError(t, f.Admin.Patch(t.Context(), council, newMergePatch(`{"spec": {"hostTimeout": "4s"}}`)))
	h := must(f.StartHost(t.Context(), must(f.AddUser("dana", otherTeam))(t), nil, "-n", otherTeam))(t)
	agent := startSession(t, h, h.Shared)
	f.runReviewedStep(t, agent, "before the laptop closes")
	session := withName(&v1alpha1.Session{}, otherTeam, agent.Name)

	h.Kill()
	f.waitForReason(t, session, &session.Status.Health, controllers.ReasonHostGone)
	require.NoError(t, h.Restart(t.Context()))
	f.waitForReason(t, session, &session.Status.Health, "Watched")
	f.runReviewedStep(t, agent, "after it opens again")

	// A user who loses their role keeps the link, but cannot renew the heartbeat.
	must(f.Run(t.Context(), "kubectl", "delete", "rolebinding", "ward-developer", "-n", otherTeam))(t)
	f.waitForReason(t, session, &session.Status.Health, controllers.ReasonHostGone)
	waitUntil(t, func(c *assert.CollectT) {
		require.NoError(c, agent.Step(t.Context(), "with no role"))
		assert.Equal(c, v1alpha1.AdvisorWaiting, getSessionDetails(t, c, agent).Advisors[0].State)
		assert.Contains(c, getSessionDetails(t, c, agent).Advisors[0].Message, "is forbidden")
	})

	h.Kill()
	require.NoError(t, f.Admin.Patch(t.Context(), council, newMergePatch(`{"spec": {"retention": "1s"}}`)))
	waitUntil(t, func(c *assert.CollectT) {
		for _, obj := range []client.Object{session, withName(&v1alpha1.Workspace{}, otherTeam, session.Spec.Workspace)} {
			assert.True(c, apierrors.IsNotFound(f.Admin.Get(t.Context(), client.ObjectKeyFromObject(obj), obj)))
		}
	})
}

func (f *teamFixture) testUpgrade(t *testing.T) {
	// Controllers have written to these objects all along, and never to what the chart owns.
	for _, obj := range []client.Object{withName(&v1alpha1.Advisor{}, team, "security"), withName(&v1alpha1.Model{}, team, "main"), withName(&v1alpha1.Council{}, team, "default")} {
		require.NoError(t, f.Admin.Get(t.Context(), client.ObjectKeyFromObject(obj), obj))
		assert.EqualValues(t, 1, obj.GetGeneration())
		for _, fields := range obj.GetManagedFields() {
			assert.True(t, fields.Manager == "helm" || fields.Subresource == "status", "%s wrote %s", fields.Manager, obj.GetName())
		}
	}
	require.ErrorContains(t, f.InstallChart(t.Context(), "upgrade", "replica: 3"), "replica")
	f.testCRDUpgrade(t)
	monitored := must(f.Run(t.Context(), "helm", "template", "ward", "charts/ward", "--set", "serviceMonitor.enabled=true,serviceMonitor.labels.release=prometheus"))(t)
	assert.Regexp(t, `(?s)kind: ServiceMonitor.*release: prometheus.*port: metrics`, monitored)

	oneTeam, _, _ := strings.Cut(strings.Replace(f.formatValues(), "card data", "bank accounts", 1), "  search:")
	require.NoError(t, f.InstallChart(t.Context(), "upgrade", oneTeam+`
watchNamespace: payments
ingress: {enabled: true, host: ward.example.com}
networkPolicy: {enabled: true, metricsFrom: [{podSelector: {}}], egress: [{ports: [{port: 443}]}]}
`))
	assert.Contains(t, must(f.GetPodSpec(t.Context()))(t).Containers[0].Args, "--url=https://ward.example.com")
	_, err := f.Run(t.Context(), "kubectl", "get", "secret", "model", "-n", otherTeam, "--as", "system:serviceaccount:ward-system:ward-manager")
	require.ErrorContains(t, err, "forbidden")

	// Every host here is given an address of this test's, so none dials the example's.
	f.aliceHost.Stop()
	f.bobHost.Stop()
	f.manager.Stop()
	assert.Zero(t, f.manager.ProcessState.ExitCode())
	f.manager = must(f.StartManager(t.Context(), "ward-manager-b"))(t)
	assert.NotContains(t, must(f.Run(t.Context(), "kubectl", "get", "configmap", "ward-link", "-n", "ward-system", "-o", "yaml"))(t), "ward-manager-a")
	address := startService(t, f.manager)
	h := must(f.StartHost(t.Context(), f.alice, nil, "-n", team, "--manager-url", address))(t)
	f.runReviewedStep(t, startSession(t, h, h.Shared), "after the upgrade")
	assert.True(t, f.findRequests("after the upgrade")[0].Contains("bank accounts"))
	h.Stop()

	_, err = f.StartHost(t.Context(), must(f.AddUser("root2", "system:masters"))(t), nil, "-n", otherTeam, "--manager-url", address)
	require.ErrorContains(t, err, "does not serve this namespace")
}

// testCRDUpgrade takes a field out of a CRD, as if an older chart had installed it.
func (f *teamFixture) testCRDUpgrade(t *testing.T) {
	must(f.Run(t.Context(), "kubectl", "patch", "crd", "models.wardcouncil.io", "--type=json", "-p",
		`[{"op": "remove", "path": "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/requestsPerMinute"}]`))(t)
	require.ErrorContains(t, f.InstallChart(t.Context(), "upgrade", f.formatValues()), "First run: helm show crds")
	file := filepath.Join(t.TempDir(), "crds.yaml")
	require.NoError(t, os.WriteFile(file, []byte(must(f.Run(t.Context(), "helm", "show", "crds", "charts/ward"))(t)), 0o600))
	must(f.Run(t.Context(), "kubectl", "apply", "--server-side", "--force-conflicts", "--field-manager", "helm", "-f", file))(t)
}

func (f *teamFixture) testUninstall(t *testing.T) {
	f.manager.Stop()
	must(f.Run(t.Context(), "helm", "uninstall", "ward", "-n", "ward-system"))(t)
	remaining := must(f.Run(t.Context(), "kubectl", "get", "-A", "-o", "name", "-l", "app.kubernetes.io/name=ward",
		"deployments,services,ingresses,pdb,clusterroles,clusterrolebindings,roles,rolebindings,validatingadmissionpolicies,advisors,models"))(t)
	assert.Empty(t, remaining)
	var sessions v1alpha1.SessionList
	require.NoError(t, f.Admin.List(t.Context(), &sessions))
	assert.NotEmpty(t, sessions.Items, "the CRDs are kept, with what people and hosts made")
}

func (f *teamFixture) testKustomizeInstall(t *testing.T) {
	for _, dir := range []string{"config/default", "config/gitops/roster"} {
		must(f.Run(t.Context(), "kubectl", "apply", "--server-side", "--force-conflicts", "-k", dir))(t)
	}
	// The example's Model gets the scripted address before any manager runs.
	require.NoError(t, f.Admin.Patch(t.Context(), withName(&v1alpha1.Model{}, team, "main"), newMergePatch(`{"spec": {"baseURL": "`+f.model.URL+`"}}`)))
	require.NoError(t, f.SetKey(t.Context(), team, "deepseek", firstKey, true))
	manager := must(f.StartManager(t.Context(), "ward-manager-c"))(t)
	f.addPod(t, manager)
	h := must(f.StartHost(t.Context(), f.alice, nil, "-n", team, "--manager-url", startService(t, manager)))(t)
	agent := startSession(t, h, h.Shared)
	require.NoError(t, agent.Step(t.Context(), "under kustomize"))
	must(agent.Stop(t.Context()))(t)
	f.waitForReview(t, agent, "under kustomize")
}
