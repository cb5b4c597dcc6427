//go:build e2e

package cluster

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	semconv "go.opentelemetry.io/otel/semconv/v1.41.0"
	tracev1 "go.opentelemetry.io/proto/otlp/trace/v1"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"wardcouncil.io/ward/api/v1alpha1"
	managercontrollers "wardcouncil.io/ward/controllers/manager"
	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/model/chat"
	"wardcouncil.io/ward/internal/outcome"
	"wardcouncil.io/ward/internal/transcript"
	"wardcouncil.io/ward/test/kube"
	"wardcouncil.io/ward/test/scripted"
)

const (
	faultyStep  = "a step that logs the card"
	cardFinding = "The handler in cart.go writes the card number to the log."
	// outcomeRepository is the directory of the sessions that the viewer counts.
	outcomeRepository = "ledger"
)

// outcomeFixture adds a developer and a viewer to a sharingFixture. The viewer has no running Ward.
type outcomeFixture struct {
	*sharingFixture
	developer, viewer kube.User
	developerHost     *kube.Host
	session           *kube.Agent
}

func (f *sharingFixture) testOutcomes(t *testing.T) {
	o := &outcomeFixture{sharingFixture: f, developer: must(f.AddUser("olga", team))(t), viewer: must(f.AddUser("vera", "audit"))(t)}
	o.developerHost = must(f.StartHost(t.Context(), o.developer, nil, "-n", team, "--manager-url", f.address))(t)
	f.setScript(t, func(r scripted.Request) scripted.Reply {
		if !r.Contains(faultyStep) || r.Contains(cardFinding) {
			return replyWithNoFindings(r)
		}
		reply := scripted.Use("advise", map[string]string{"note": cardFinding, "severity": "blocker"})
		reply.Usage = chat.Usage{Input: 70, CacheRead: 30, Output: 1000}
		return reply
	})
	prometheus := f.startPrometheus(t, o.renderAlertRules(t), f.managers)
	// A scrape must precede the sessions, or increase() would see nothing.
	waitUntil(t, func(c *assert.CollectT) {
		assert.Len(c, prometheus.query(c, `ward_verdicts_total{team="payments",verdict="contradicted"}`), len(f.managers))
	})

	o.session = o.runBlockedSession(t, o.developerHost)
	checkWithoutReviewers(t, o.developerHost, o.session.Session.Dir)
	must(o.developerHost.RunWard(t.Context(), "findings", "rate", "useful", o.session.Name+"/f1"))(t)
	t.Run("text is shared only with consent", o.testFindingText)
	t.Run("audit records", o.testAuditRecords)
	t.Run("a report belongs to its developer", o.testReportOwnership)
	t.Run("traces", o.testTraces)
	t.Run("alerts and the dashboard", func(t *testing.T) { o.testMonitoring(t, prometheus) })
	t.Run("stats after a revocation and a killed manager", o.testStats)
}

// runBlockedSession runs a session that the advisor sends back once.
func (o *outcomeFixture) runBlockedSession(t *testing.T, h *kube.Host) *kube.Agent {
	dir := filepath.Join(h.Shared, outcomeRepository)
	require.NoError(t, os.MkdirAll(dir, 0o700))
	agent := startSession(t, h, dir)
	o.runReviewedStep(t, agent, faultyStep+" in "+agent.Name)
	require.NotNil(t, must(agent.Stop(t.Context()))(t).Continue)
	return agent
}

// runAsViewer runs a command with an empty home directory, and decodes its JSON into result.
func (o *outcomeFixture) runAsViewer(t *testing.T, c require.TestingT, result any, args ...string) {
	cmd := exec.CommandContext(t.Context(), o.Ward, append(args, "--kubeconfig", o.viewer.Kubeconfig, "-n", team, "--repository", outcomeRepository, "-o", "json")...)
	var stderr strings.Builder
	cmd.Env, cmd.Stderr = []string{"HOME=" + t.TempDir()}, &stderr
	output, err := cmd.Output()
	require.NoError(c, err, stderr.String())
	require.NoError(c, json.Unmarshal(output, result))
}

func (o *outcomeFixture) testFindingText(t *testing.T) {
	waitForNote := func(expected string) {
		waitUntil(t, func(c *assert.CollectT) {
			var findings []struct{ Developer, Rating, Note string }
			o.runAsViewer(t, c, &findings, "findings", "--all", "--advisor", "security")
			assert.Equal(c, []struct{ Developer, Rating, Note string }{{"olga", "useful", expected}}, findings)
		})
	}
	waitForNote("")
	must(o.developerHost.RunWard(t.Context(), "allow", "findings", o.developerHost.Shared))(t)
	waitForNote(cardFinding)
	assert.NotContains(t, must(o.Run(t.Context(), "kubectl", "get", "outcomereports,events", "-A", "-o", "json"))(t), "card number")
	must(o.developerHost.RunWard(t.Context(), "allow", "revoke", "findings:"+o.developerHost.Shared))(t)
	waitForNote("")
	assert.Contains(t, must(o.developerHost.RunWard(t.Context(), "findings", "--all"))(t), cardFinding, "its own developer reads it from the journal")
}

func (o *outcomeFixture) testAuditRecords(t *testing.T) {
	h := o.developerHost
	must(h.RunWard(t.Context(), "findings", "decline", o.session.Name+"/f1", "--reason", "It is a test card."))(t)
	must(h.RunWard(t.Context(), "pause", "-s", o.session.Name))(t)
	waitUntil(t, func(c *assert.CollectT) { assert.NotEmpty(c, getSessionDetails(t, c, o.session).Spec.Paused) })
	require.NoError(t, o.Admin.Patch(t.Context(), withName(&v1alpha1.Council{}, team, v1alpha1.CouncilName), newMergePatch(`{"spec": {"rules": {"riskyCommands": "deny"}}}`)))
	waitUntil(t, func(c *assert.CollectT) {
		var decision hostapi.ToolDecision
		request := hostapi.ToolRequest{Batch: hostapi.Batch{Session: o.session.Session}, Tool: "bash", Args: json.RawMessage(`{"command": "git push --force origin main"}`)}
		require.NoError(c, h.Socket.Call(t.Context(), hostapi.RouteTool, request, &decision))
		assert.Equal(c, "deny", decision.Action)
	})
	assert.Contains(t, must(h.RunWard(t.Context(), "allow", "revoke", h.Shared))(t), "already has stay")

	expected := []string{"Blocker", "SendBack", "Blocker", "SendBack", "Decline", "Override", "Refusal", "Revocation"}
	waitUntil(t, func(c *assert.CollectT) {
		var events eventsv1.EventList
		require.NoError(c, o.Admin.List(t.Context(), &events, client.InNamespace(team), client.HasLabels{managercontrollers.AuditEventLabel}))
		var reasons []string
		for _, event := range events.Items {
			if strings.Contains(event.Note, `user="olga"`) {
				reasons = append(reasons, event.Reason)
			}
		}
		assert.ElementsMatch(c, expected, reasons)
		logs := o.managers[0].Log() + o.managers[1].Log()
		assert.Equal(c, len(expected), strings.Count(logs, "user=olga"))
		assert.Regexp(c, `msg=Audit id=\w+ action=blocker outcome=raised user=olga host=\S+ repository=ledger session=`+o.session.Name+` finding=f1 source=security severity=blocker at=\S+ team=payments`, logs)
		assert.True(c, apierrors.IsNotFound(o.Admin.Get(t.Context(), client.ObjectKey{Namespace: team, Name: o.session.Name}, &v1alpha1.Session{})))
	})
	var records []v1alpha1.AuditRecord
	o.runAsViewer(t, t, &records, "audit")
	assert.Len(t, records, len(expected))
}

func (o *outcomeFixture) testReportOwnership(t *testing.T) {
	var reports v1alpha1.OutcomeReportList
	require.NoError(t, o.viewer.Client.List(t.Context(), &reports, client.InNamespace(team)))
	var report *v1alpha1.OutcomeReport
	for index := range reports.Items {
		if reports.Items[index].Spec.Owner == "olga" && len(reports.Items[index].Spec.Audit) > 0 {
			report = &reports.Items[index]
		}
	}
	require.NotNil(t, report)
	update := func(user kube.User, change func(*v1alpha1.OutcomeReportSpec)) (err error) {
		return retry.RetryOnConflict(retry.DefaultRetry, func() error {
			require.NoError(t, user.Client.Get(t.Context(), client.ObjectKeyFromObject(report), report))
			change(&report.Spec)
			return user.Client.Update(t.Context(), report)
		})
	}
	clearRows := func(spec *v1alpha1.OutcomeReportSpec) { spec.Rows = nil }
	assertForbidden(t, update(o.viewer, clearRows), "cannot update")
	assertForbidden(t, update(o.alice, clearRows), "only its owner")
	assertForbidden(t, o.alice.Client.Create(t.Context(), withName(&v1alpha1.OutcomeReport{Spec: report.Spec}, team, "forged")), "only its owner")
	assertForbidden(t, o.developer.Client.Delete(t.Context(), report), "cannot delete")
	assert.ErrorContains(t, update(o.developer, func(spec *v1alpha1.OutcomeReportSpec) { spec.Audit = nil }), "cannot be removed")
}

func (o *outcomeFixture) testTraces(t *testing.T) {
	waitUntil(t, func(c *assert.CollectT) {
		spans, received := o.traces.listSpans(o.session.Name)
		byName := map[string]*tracev1.Span{}
		for _, span := range slices.Backward(spans) {
			byName[span.Name] = span
		}
		review, call := byName["invoke_agent security"], byName["chat scripted"]
		require.True(c, review != nil && call != nil, "%v", spans)
		assert.Equal(c, review.SpanId, call.ParentSpanId)
		assert.Equal(c, tracev1.Span_SPAN_KIND_CLIENT, call.Kind)
		assert.Subset(c, getAttributes(call), map[string]any{
			string(semconv.GenAIOperationNameKey): "chat", string(semconv.GenAIProviderNameKey): "openai", string(semconv.GenAIRequestModelKey): "scripted",
			string(semconv.GenAIUsageInputTokensKey): int64(100), string(semconv.GenAIUsageCacheReadInputTokensKey): int64(30),
			string(semconv.GenAIUsageOutputTokensKey): int64(1000), string(semconv.ServerAddressKey): "127.0.0.1", "ward.team": team,
		})
		for _, content := range []string{faultyStep, "card number", sharedInstructions, sharedKey, "cart.go"} {
			assert.NotContains(c, received, content)
		}
	})
}

// renderMonitoring returns the one object that the chart's monitoring template has with setting enabled.
func (o *outcomeFixture) renderMonitoring(t *testing.T, setting string, object any) {
	rendered := must(o.Run(t.Context(), "helm", "template", "ward", "charts/ward", "--show-only", "templates/monitoring.yaml", "--set", setting+".enabled=true"))(t)
	require.NoError(t, yaml.Unmarshal([]byte(rendered), object))
}

func (o *outcomeFixture) renderAlertRules(t *testing.T) (path string) {
	var rule struct{ Spec json.RawMessage }
	o.renderMonitoring(t, "prometheusRule", &rule)
	path = filepath.Join(t.TempDir(), "rules.yaml")
	require.NoError(t, os.WriteFile(path, rule.Spec, 0o600))
	assert.Contains(t, must(o.Run(t.Context(), "promtool", "check", "rules", path))(t), "7 rules found")
	must(o.Run(t.Context(), "promtool", "test", "rules", "test/e2e/cluster/testdata/alerts_test.yaml"))(t)
	return path
}

func (o *outcomeFixture) testMonitoring(t *testing.T, prometheus prometheusServer) {
	var configMap corev1.ConfigMap
	o.renderMonitoring(t, "grafanaDashboard", &configMap)
	var dashboard struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	require.NoError(t, json.Unmarshal([]byte(configMap.Data["ward.json"]), &dashboard))
	require.NotEmpty(t, dashboard.Panels)
	variables := strings.NewReplacer("$team", team, "$__rate_interval", "5m", "$__range", "1h")
	waitUntil(t, func(c *assert.CollectT) {
		for _, series := range []string{`ward_rule_findings_total{rule="claim"}`, `ward_verdicts_total{verdict="contradicted"}`, `ward_audit_records_total{action="revocation"}`} {
			assert.Equal(c, []string{"1"}, prometheus.query(c, "sum("+series+")"), series)
		}
		assert.NotEmpty(c, prometheus.query(c, `ALERTS{alertname="WardOverrideOrRevocation",action="revocation",alertstate="firing"}`))
		for _, panel := range dashboard.Panels {
			for _, target := range panel.Targets {
				assert.NotEmpty(c, prometheus.query(c, variables.Replace(target.Expr)), target.Expr)
			}
		}
	})
}

func (o *outcomeFixture) testStats(t *testing.T) {
	privateSession := checkWithoutReviewers(t, o.developerHost, o.session.Session.Dir)
	o.managers[0].Kill() // it started first, so it is the leader

	h := o.aliceHost
	agent := o.runBlockedSession(t, h)
	require.NoError(t, agent.Send(t.Context(), transcript.Event{Type: transcript.TurnEnd, Reason: transcript.Completed}))
	o.waitForReview(t, agent, faultyStep)
	h.Kill()
	require.NoError(t, h.Restart(t.Context()))

	waitUntil(t, func(c *assert.CollectT) {
		var stats outcome.Stats
		o.runAsViewer(t, c, &stats, "stats", "--since", "2d")
		require.Len(c, stats.Advisors, 1)
		require.Len(c, stats.Developers, 2)
		security, total := stats.Advisors[0], stats.Total
		assert.Equal(c, []int64{2, 1, 1, 2}, []int64{security.Raised, security.Declined, security.Useful, security.SendBacks})
		assert.InDelta(c, 0.002, security.Spend.Cost, 0.0005)
		assert.Equal(c, []int64{4, 3, 1, 1}, []int64{total.Raised, total.SendBacks, total.Refusals, total.Verdicts["contradicted"]})
		assert.Equal(c, []int64{1, 3}, []int64{stats.Developers[0].Raised, stats.Developers[1].Raised})
	})
	o.developerHost.Stop()
	assert.NotContains(t, must(o.Run(t.Context(), "kubectl", "get", "outcomereports", "-A", "-o", "json"))(t), privateSession.Name)
	assert.Regexp(t, `(?s)^Team payments.*alice .*olga +3 `, must(o.developerHost.RunWard(t.Context(), "stats", "--by", "developer"))(t))
	assert.Regexp(t, `(?s)^This machine.*Total: 4 raised`, must(o.developerHost.RunWard(t.Context(), "stats", "--local"))(t))
}
