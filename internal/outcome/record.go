// Package outcome aggregates what became of findings, checks and reviews. It does no I/O, and handles no text of a
// session: a session's Records are summed into one report for each host and day, and reports into Stats.
package outcome

import (
	"cmp"
	"slices"
	"time"

	"wardcouncil.io/ward/api/v1alpha1"
)

// The names of counters in v1alpha1.OutcomeRow.Counts. Each state and rating of a finding is one too. They are a stored format.
const (
	Raised    = "raised"
	Blockers  = "blockers"
	SendBacks = "sendBacks"
	Refusals  = "refusals"
	Reviews   = "reviews"
	// ReviewedEvents and UnreviewedEvents count each event once for each advisor.
	ReviewedEvents   = "reviewedEvents"
	UnreviewedEvents = "unreviewedEvents"
	// PendingEvents is the backlog of ended sessions. It falls if an advisor catches up.
	PendingEvents = "pendingEvents"
	// CheckPrefix precedes the outcome of a check, VerdictPrefix a verdict, StatePrefix the state of a finding and
	// RatingPrefix its rating.
	CheckPrefix   = "check."
	VerdictPrefix = "verdict."
	StatePrefix   = "state."
	RatingPrefix  = "rating."
)

// The values of v1alpha1.AuditRecord.Action.
const (
	ActionBlocker    = "blocker"
	ActionSendBack   = "send-back"
	ActionRefusal    = "refusal"
	ActionDecline    = "decline"
	ActionOverride   = "override"
	ActionRevocation = "revocation"
)

// Actions lists all values of v1alpha1.AuditRecord.Action.
var Actions = []string{ActionBlocker, ActionSendBack, ActionRefusal, ActionDecline, ActionOverride, ActionRevocation}

// Record holds the outcomes of one session on one day. Its JSON is a stored format.
type Record struct {
	// Key identifies the session's journal. A session that is deleted and started again has another Key.
	Key string `json:"key"`
	Day string `json:"day"`
	// Rows hold the counters that cannot be derived from Findings and Audit.
	Rows     []v1alpha1.OutcomeRow     `json:"rows,omitempty"`
	Findings []v1alpha1.FindingOutcome `json:"findings,omitempty"`
	Audit    []v1alpha1.AuditRecord    `json:"audit,omitempty"`
}

// FormatDay returns the date of instant in UTC.
func FormatDay(instant time.Time) string { return instant.UTC().Format(time.DateOnly) }

// GetFirstRetainedDay returns the oldest day that is kept under retention.
func GetFirstRetainedDay(now time.Time, retention time.Duration) string {
	return FormatDay(now.Add(-retention))
}

// MergeRecords returns newer, plus what only older has: a journal evicts its oldest findings, audit records and counters.
// Merging the same record twice changes nothing.
func MergeRecords(older, newer Record) Record {
	if len(newer.Rows) == 0 {
		newer.Rows = older.Rows
	}
	newer.Findings = upsert(older.Findings, newer.Findings, getFindingKey)
	newer.Audit = upsert(older.Audit, newer.Audit, getAuditID)
	return newer
}

func getAuditID(record v1alpha1.AuditRecord) string { return record.ID }

func getFindingKey(finding v1alpha1.FindingOutcome) [3]string {
	return [3]string{finding.Session, finding.Finding, finding.Time.UTC().Format(time.RFC3339)}
}

// upsert returns a copy of items in which each of updates replaces the item with its key, or is appended.
func upsert[T any, K comparable](items, updates []T, getKey func(T) K) []T {
	result, indexes := slices.Clone(items), make(map[K]int, len(items))
	for index, item := range items {
		indexes[getKey(item)] = index
	}
	for _, item := range updates {
		if index, exists := indexes[getKey(item)]; exists {
			result[index] = item
		} else {
			indexes[getKey(item)], result = len(result), append(result, item)
		}
	}
	return result
}

// CompareSubjects orders by time, and then by session and finding.
func CompareSubjects(a, b v1alpha1.OutcomeSubject) int {
	return cmp.Or(a.Time.Compare(b.Time.Time), cmp.Compare(a.Session, b.Session), cmp.Compare(len(a.Finding), len(b.Finding)), cmp.Compare(a.Finding, b.Finding))
}
