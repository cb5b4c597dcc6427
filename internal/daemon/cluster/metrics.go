package cluster

import (
	"cmp"
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/advice"
	"wardcouncil.io/ward/internal/link"
	"wardcouncil.io/ward/internal/link/wire"
)

// scrapeTimeout bounds a scrape's wait for the cache.
const scrapeTimeout = 5 * time.Second

// Prometheus reserves the label namespace for the pod's, so a Session's namespace is labelled team. No label value comes from a host.
var (
	reviews       = newCounter("ward_reviews_total", "Event ranges that were reviewed, or skipped as unreviewed.", "team", "advisor", "outcome")
	findings      = newCounter("ward_findings_total", "Notes that advisors sent to hosts, repeats included.", "team", "advisor", "severity")
	modelCalls    = newCounter("ward_model_calls_total", "Requests to models.", "team", "advisor", "model")
	tokens        = newCounter("ward_tokens_total", "Tokens used, by kind: input, cached or output.", "team", "advisor", "model", "kind")
	spend         = newCounter("ward_spend_total", "Cost, in the currency of the Model's prices.", "team", "advisor", "model")
	reviewSeconds = promauto.With(metrics.Registry).NewHistogramVec(prometheus.HistogramOpts{
		Name: "ward_review_duration_seconds", Help: "How long a review took.", Buckets: prometheus.ExponentialBuckets(0.125, 2, 12),
	}, []string{"team", "advisor"})

	linkedHosts   = prometheus.NewDesc("ward_hosts", "Hosts that are connected to this replica.", nil, nil)
	liveSessions  = prometheus.NewDesc("ward_sessions", "Live sessions of this replica's hosts.", []string{"team"}, nil)
	backlogEvents = prometheus.NewDesc("ward_backlog_events", "Events that advisors have not processed yet, as this replica's hosts report them.", []string{"team"}, nil)
)

func newCounter(name, help string, labels ...string) *prometheus.CounterVec {
	return promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
}

// meteredPeer records metrics for the calls that workers make to a host.
type meteredPeer struct {
	*wire.Peer
	namespace string
	hosts     *Hosts
}

func (m meteredPeer) ReportProgress(ctx context.Context, report link.ProgressReport) (link.Ack, error) {
	team, advisor, used := m.namespace, report.Advisor, report.Spend
	if model := report.Model; used.Calls > 0 {
		modelCalls.WithLabelValues(team, advisor, model).Add(float64(used.Calls))
		spend.WithLabelValues(team, advisor, model).Add(max(0, used.Cost))
		for kind, count := range map[string]int64{"input": used.InputTokens, "cached": used.CachedTokens, "output": used.OutputTokens} {
			tokens.WithLabelValues(team, advisor, model, kind).Add(float64(max(0, count)))
		}
	}
	switch {
	case report.Unreviewed != "":
		reviews.WithLabelValues(team, advisor, "unreviewed").Inc()
	case report.Reviewed:
		reviews.WithLabelValues(team, advisor, "reviewed").Inc()
		reviewSeconds.WithLabelValues(team, advisor).Observe(float64(report.DurationMillis) / 1000)
	}
	// These errors are redacted from a cluster's status, so log them for the administrator.
	if cause := cmp.Or(report.Unreviewed, report.Message); cause != "" {
		m.hosts.log.Info("An advisor is not reviewing", "namespace", team, "session", report.Lease.Session, "advisor", advisor, "state", report.State, "cause", cause)
	}
	return m.Peer.ReportProgress(ctx, report)
}

func (m meteredPeer) SubmitNote(ctx context.Context, request link.NoteRequest) (link.ToolResult, error) {
	if severity := cmp.Or(request.Note.Severity, advice.Nit); request.Closes == "" && severity.IsValid() {
		findings.WithLabelValues(m.namespace, request.Advisor, string(severity)).Inc()
	}
	return m.Peer.SubmitNote(ctx, request)
}

// Describe implements prometheus.Collector.
func (h *Hosts) Describe(out chan<- *prometheus.Desc) {
	out <- linkedHosts
	out <- liveSessions
	out <- backlogEvents
}

// Collect implements prometheus.Collector. Each replica counts its own hosts' sessions, so sums over replicas are right.
func (h *Hosts) Collect(out chan<- prometheus.Metric) {
	out <- prometheus.MustNewConstMetric(linkedHosts, prometheus.GaugeValue, float64(h.hub.Len()))
	ctx, cancel := context.WithTimeout(context.Background(), scrapeTimeout)
	defer cancel()
	var sessions v1alpha1.SessionList
	if h.cache.List(ctx, &sessions, client.UnsafeDisableDeepCopy) != nil {
		return // the replica is not ready
	}
	type totals struct{ live, backlog float64 }
	teams, hasOutcomeSeries := map[string]totals{}, map[string]bool{}
	for i := range sessions.Items {
		session := &sessions.Items[i]
		if !hasOutcomeSeries[session.Namespace] { // the leader counts outcomes for the hosts of all replicas
			hasOutcomeSeries[session.Namespace] = true
			createOutcomeSeries(session.Namespace)
		}
		if _, linked := h.FindHost(session); !linked {
			continue
		}
		team := teams[session.Namespace]
		if session.Status.Phase != v1alpha1.PhaseEnded {
			team.live++
		}
		for _, advisor := range session.Status.Advisors {
			team.backlog += float64(advisor.Backlog)
		}
		teams[session.Namespace] = team
	}
	for name, team := range teams {
		out <- prometheus.MustNewConstMetric(liveSessions, prometheus.GaugeValue, team.live, name)
		out <- prometheus.MustNewConstMetric(backlogEvents, prometheus.GaugeValue, team.backlog, name)
	}
}
