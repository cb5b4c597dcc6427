package outcome

import (
	"strings"
	"time"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/advice"
)

// AuditLogMessage is the message of an audit record's log line.
const AuditLogMessage = "Audit"

// ListLogFields returns the keys and values of the log line of record, whose user is owner.
func ListLogFields(record v1alpha1.AuditRecord, owner, host string) []any {
	return []any{
		"id", record.ID, "action", record.Action, "outcome", record.Outcome, "user", owner, "host", host, "repository", record.Repository,
		"session", record.Session, "finding", record.Finding, "source", FormatSources(record.OutcomeSubject), "severity", string(record.Severity),
		"at", record.Time.UTC().Format(time.RFC3339),
	}
}

// FormatSources returns the advisors of subject, or its rule as in rules/claim.
func FormatSources(subject v1alpha1.OutcomeSubject) string {
	sources := strings.Join(subject.Sources, ",")
	if sources == advice.Rules {
		return sources + "/" + subject.Kind
	}
	return sources
}
