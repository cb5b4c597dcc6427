package outcome

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/advice"
)

// The limits of an OutcomeReport's lists, as in its schema.
const (
	maxRows     = 500
	maxFindings = 500
	// MaxAuditRecords is the number of audit records above which a report omits newer ones.
	MaxAuditRecords = 1000
)

// OtherRepositories replaces the repository in the rows of a report that would exceed its limit.
const OtherRepositories = "(other)"

// AddRow adds the counts and the spend of added to the row of rows with its repository, advisor and rule.
func AddRow(rows []v1alpha1.OutcomeRow, added v1alpha1.OutcomeRow) []v1alpha1.OutcomeRow {
	index, exists := findRow(rows, added)
	if !exists {
		rows = slices.Insert(rows, index, v1alpha1.OutcomeRow{Repository: added.Repository, Advisor: added.Advisor, Rule: added.Rule})
	}
	row := &rows[index]
	row.Spend = row.Spend.Plus(added.Spend)
	for name, count := range added.Counts {
		if count == 0 {
			continue
		}
		if row.Counts == nil {
			row.Counts = map[string]int64{}
		}
		row.Counts[name] += count
	}
	return rows
}

// findRow searches rows that AddRow has built, which are sorted.
func findRow(rows []v1alpha1.OutcomeRow, target v1alpha1.OutcomeRow) (index int, exists bool) {
	return slices.BinarySearchFunc(rows, target, func(a, b v1alpha1.OutcomeRow) int {
		return cmp.Or(cmp.Compare(a.Repository, b.Repository), cmp.Compare(a.Advisor, b.Advisor), cmp.Compare(a.Rule, b.Rule))
	})
}

// addForSubject adds counts to each source of subject, and once to the totals of its repository.
func addForSubject(rows []v1alpha1.OutcomeRow, subject v1alpha1.OutcomeSubject, counts map[string]int64) []v1alpha1.OutcomeRow {
	rows = AddRow(rows, v1alpha1.OutcomeRow{Repository: subject.Repository, Counts: counts})
	for _, source := range subject.Sources {
		row := v1alpha1.OutcomeRow{Repository: subject.Repository, Advisor: source, Counts: counts}
		if source == advice.Rules {
			row.Advisor, row.Rule = "", subject.Kind
		}
		rows = AddRow(rows, row)
	}
	return rows
}

// BuildReports sums records into one report for each day, oldest first. The reports may exceed the schema's limits.
func BuildReports(owner, host string, records []Record) (reports []v1alpha1.OutcomeReportSpec) {
	byDay := map[string][]Record{}
	for _, record := range records {
		byDay[record.Day] = append(byDay[record.Day], record)
	}
	for _, day := range slices.Sorted(maps.Keys(byDay)) {
		report := v1alpha1.OutcomeReportSpec{Day: day, Owner: owner, Host: host}
		// A sum of floats in another order would look like a change.
		slices.SortFunc(byDay[day], func(a, b Record) int { return cmp.Compare(a.Key, b.Key) })
		for _, record := range byDay[day] {
			addRecord(&report, record)
		}
		slices.SortStableFunc(report.Findings, func(a, b v1alpha1.FindingOutcome) int { return CompareSubjects(a.OutcomeSubject, b.OutcomeSubject) })
		slices.SortStableFunc(report.Audit, func(a, b v1alpha1.AuditRecord) int { return a.Time.Compare(b.Time.Time) })
		reports = append(reports, report)
	}
	return reports
}

var actionCounters = map[string]string{ActionSendBack: SendBacks, ActionRefusal: Refusals}

func addRecord(report *v1alpha1.OutcomeReportSpec, record Record) {
	for _, row := range record.Rows {
		if report.Rows = AddRow(report.Rows, row); row.Advisor != "" {
			row.Advisor = ""
			report.Rows = AddRow(report.Rows, row)
		}
	}
	for _, finding := range record.Findings {
		counts := map[string]int64{Raised: 1, StatePrefix + finding.State: 1}
		if finding.Severity == v1alpha1.Severity(advice.Blocker) {
			counts[Blockers] = 1
		}
		if finding.Rating != "" {
			counts[RatingPrefix+finding.Rating] = 1
		}
		report.Rows = addForSubject(report.Rows, finding.OutcomeSubject, counts)
	}
	for _, entry := range record.Audit {
		if counter := actionCounters[entry.Action]; counter != "" {
			report.Rows = addForSubject(report.Rows, entry.OutcomeSubject, map[string]int64{counter: 1})
		}
	}
	report.Findings, report.Audit = append(report.Findings, record.Findings...), append(report.Audit, record.Audit...)
}

// isCumulative is false for a counter that falls when a finding changes its state or rating, or a backlog is reviewed.
func isCumulative(counter string) bool {
	return counter != PendingEvents && counter != Blockers && !strings.HasPrefix(counter, StatePrefix) && !strings.HasPrefix(counter, RatingPrefix)
}

// UpdateReport returns the report that replaces published, within the schema's limits. Audit records are only appended.
// A row of published is kept if current has a lower total for it, as it does after the host has lost its files.
func UpdateReport(published, current v1alpha1.OutcomeReportSpec) v1alpha1.OutcomeReportSpec {
	rows := slices.Clone(current.Rows)
	for _, previous := range published.Rows {
		if index, exists := findRow(rows, previous); exists && hasLowerTotal(rows[index], previous) {
			rows[index] = previous
		} else if !exists && previous.Repository != OtherRepositories && hasLowerTotal(v1alpha1.OutcomeRow{}, previous) {
			rows = slices.Insert(rows, index, previous)
		}
	}
	current.Rows = limitRows(rows)

	findings := upsert(published.Findings, current.Findings, getFindingKey)
	slices.SortStableFunc(findings, func(a, b v1alpha1.FindingOutcome) int { return CompareSubjects(a.OutcomeSubject, b.OutcomeSubject) })
	current.Findings = findings[max(0, len(findings)-maxFindings):]

	audit := upsert(published.Audit, current.Audit, getAuditID)
	current.Audit = audit[:min(len(audit), MaxAuditRecords)]
	return current
}

func hasLowerTotal(current, previous v1alpha1.OutcomeRow) bool {
	for counter, count := range previous.Counts {
		if isCumulative(counter) && current.Counts[counter] < count {
			return true
		}
	}
	return current.Spend.Calls < previous.Spend.Calls
}

// limitRows merges the last repositories of rows into OtherRepositories, until at most maxRows remain.
func limitRows(rows []v1alpha1.OutcomeRow) []v1alpha1.OutcomeRow {
	var merged []v1alpha1.OutcomeRow
	for len(rows) > 0 && len(rows)+len(merged) > maxRows {
		for repository := rows[len(rows)-1].Repository; len(rows) > 0 && rows[len(rows)-1].Repository == repository; rows = rows[:len(rows)-1] {
			row := rows[len(rows)-1]
			row.Repository = OtherRepositories
			merged = AddRow(merged, row)
		}
	}
	return slices.Concat(rows, merged[:min(len(merged), maxRows)])
}

// RulePrefix precedes the name of a rule in the result of CountMetrics.
const RulePrefix = "rule."

// CountMetrics returns the counts of report that become Prometheus series: each rule's findings, check results and verdicts.
func CountMetrics(report v1alpha1.OutcomeReportSpec) map[string]int64 {
	counts := map[string]int64{}
	for _, row := range report.Rows {
		for counter, count := range row.Counts {
			switch {
			case row.Rule != "" && counter == Raised:
				counts[RulePrefix+row.Rule] += count
			case row.Advisor+row.Rule == "" && (strings.HasPrefix(counter, CheckPrefix) || strings.HasPrefix(counter, VerdictPrefix)):
				counts[counter] += count
			}
		}
	}
	return counts
}
