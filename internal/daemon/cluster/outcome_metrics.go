package cluster

import (
	"slices"
	"strings"

	"github.com/prometheus/client_golang/prometheus"

	managercontrollers "wardcouncil.io/ward/controllers/manager"
	"wardcouncil.io/ward/internal/evidence"
	"wardcouncil.io/ward/internal/outcome"
)

// otherLabelValue replaces a value that this release does not know, so that no host can create series.
const otherLabelValue = "other"

// outcomeMetric is a counter with the labels team and one other, which has one of values.
type outcomeMetric struct {
	counter *prometheus.CounterVec
	values  []string
}

// outcomeMetrics is keyed by the prefix of the names that managercontrollers.OutcomeRecorder counts.
var outcomeMetrics = map[string]outcomeMetric{
	outcome.RulePrefix: {
		newCounter("ward_rule_findings_total", "Findings that the rules raised.", "team", "rule"),
		[]string{evidence.KindCheck, evidence.KindClaim, evidence.KindLoop, evidence.KindProtected, evidence.KindRisky, evidence.KindTamper, "policy-change"},
	},
	outcome.CheckPrefix:            {newCounter("ward_checks_total", "Results of declared checks, without cached ones.", "team", "outcome"), convertToStrings(outcome.CheckOutcomes)},
	outcome.VerdictPrefix:          {newCounter("ward_verdicts_total", "Verdicts on agents' claims of success.", "team", "verdict"), convertToStrings(outcome.Verdicts)},
	managercontrollers.AuditPrefix: {newCounter("ward_audit_records_total", "Audit records.", "team", "action"), outcome.Actions},
}

func convertToStrings[T ~string](values []T) (converted []string) {
	for _, value := range values {
		converted = append(converted, string(value))
	}
	return converted
}

// CountOutcome is managercontrollers.OutcomeRecorder's Count.
func CountOutcome(team, name string, increase int64) {
	for prefix, metric := range outcomeMetrics {
		if value, hasPrefix := strings.CutPrefix(name, prefix); hasPrefix {
			if !slices.Contains(metric.values, value) {
				value = otherLabelValue
			}
			metric.counter.WithLabelValues(team, value).Add(float64(increase))
		}
	}
}

// createOutcomeSeries creates the series of team at zero, since increase() cannot see the first value of a series.
func createOutcomeSeries(team string) {
	for _, metric := range outcomeMetrics {
		for _, value := range metric.values {
			metric.counter.WithLabelValues(team, value)
		}
	}
}
