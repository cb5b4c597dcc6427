package outcome

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"wardcouncil.io/ward/api/v1alpha1"
)

const firstDay, secondDay = "2027-01-08", "2027-01-09"

func newFinding(repository, id, kind, state string, sources ...string) v1alpha1.FindingOutcome {
	return v1alpha1.FindingOutcome{State: state, OutcomeSubject: v1alpha1.OutcomeSubject{
		Time: metav1.NewTime(time.Unix(1, 0)), Repository: repository, Session: "one", Finding: id, Kind: kind, Sources: sources, Severity: "concern",
	}}
}

func buildObjects(owner string, records ...Record) (reports []v1alpha1.OutcomeReport) {
	for _, spec := range BuildReports(owner, "laptop", records) {
		reports = append(reports, v1alpha1.OutcomeReport{Spec: spec})
	}
	return reports
}

func TestAggregateCountsEachFindingOnce(t *testing.T) {
	merged, claim := newFinding("shop", "f1", "advice", "fixed", "security", "style"), newFinding("shop", "f2", "claim", "fixed", "rules")
	merged.Rating = "useful"
	reports := append(
		buildObjects("first", Record{
			Day: firstDay, Findings: []v1alpha1.FindingOutcome{merged, claim},
			Audit: []v1alpha1.AuditRecord{{ID: "a", Action: ActionSendBack, OutcomeSubject: claim.OutcomeSubject}},
			Rows: []v1alpha1.OutcomeRow{
				{Repository: "shop", Advisor: "security", Spend: v1alpha1.Spend{Calls: 1, Cost: 0.1}, Counts: map[string]int64{ReviewedEvents: 6, UnreviewedEvents: 1, PendingEvents: 1}},
				{Repository: "shop", Advisor: "style", Spend: v1alpha1.Spend{Calls: 1, Cost: 0.2}},
				{Repository: "shop", Counts: map[string]int64{CheckPrefix + "failed": 2, VerdictPrefix + "contradicted": 1}},
			},
		}),
		buildObjects("second", Record{Day: secondDay, Findings: []v1alpha1.FindingOutcome{newFinding("blog", "f1", "advice", "declined", "style")}})...,
	)
	stats := Aggregate(reports, Filter{})
	total := stats.Total
	assert.Equal(t, []int64{3, 2, 1, 1, 1}, []int64{total.Raised, total.Fixed, total.Declined, total.Useful, total.SendBacks})
	assert.Equal(t, []int64{2, 1}, []int64{total.Checks["failed"], total.Verdicts["contradicted"]})
	assert.Equal(t, 0.3, total.Spend.Cost)
	assert.Equal(t, new(0.3), total.CostPerFixed, "the rules' fixed finding cost nothing")
	assert.Equal(t, new(0.25), total.UnreviewedShare)

	listRaised := func(list []Figures) map[string]int64 {
		raised := map[string]int64{}
		for _, figures := range list {
			raised[figures.Name] = figures.Raised
		}
		return raised
	}
	assert.Equal(t, map[string]int64{"security": 1, "style": 2}, listRaised(stats.Advisors))
	assert.Equal(t, map[string]int64{"claim": 1}, listRaised(stats.Rules))
	assert.Equal(t, map[string]int64{"shop": 2, "blog": 1}, listRaised(stats.Repositories))
	assert.Equal(t, map[string]int64{"first": 2, "second": 1}, listRaised(stats.Developers))
	assert.Equal(t, map[string]int64{firstDay: 2, secondDay: 1}, listRaised(stats.Days))
	assert.Equal(t, new(0.1), stats.Advisors[0].CostPerFixed)
	assert.Nil(t, stats.Developers[1].CostPerFixed)

	for filter, expected := range map[Filter]int64{
		{Period: Period{Since: secondDay}}: 1, {Period: Period{Until: firstDay}}: 2, {Advisor: "style"}: 2,
		{Advisor: "style", Repository: "blog"}: 1, {Developer: "first"}: 2, {Developer: "nobody"}: 0,
	} {
		assert.Equal(t, expected, Aggregate(reports, filter).Total.Raised, "%+v", filter)
	}
	assert.Equal(t, map[string]int64{"rule.claim": 1, "check.failed": 2, "verdict.contradicted": 1}, CountMetrics(reports[0].Spec))
}

func TestMergeRecordsKeepsEvictedEntries(t *testing.T) {
	older := Record{Findings: []v1alpha1.FindingOutcome{newFinding("", "f1", "", "fixed"), newFinding("", "f2", "", "open")}, Rows: make([]v1alpha1.OutcomeRow, 1)}
	newer := Record{Findings: []v1alpha1.FindingOutcome{newFinding("", "f2", "", "fixed")}}
	merged := MergeRecords(older, newer)
	assert.Equal(t, []v1alpha1.FindingOutcome{older.Findings[0], newer.Findings[0]}, merged.Findings)
	assert.Len(t, merged.Rows, 1)
	assert.Equal(t, merged, MergeRecords(merged, newer))
}

func TestUpdateReportKeepsTotalsWithinTheLimits(t *testing.T) {
	record := Record{Day: firstDay}
	for index := range 1200 {
		finding := newFinding(fmt.Sprint("repository", index%400), fmt.Sprint("f", index), "advice", "open", "security")
		record.Findings = append(record.Findings, finding)
		record.Audit = append(record.Audit, v1alpha1.AuditRecord{ID: finding.Finding, Action: ActionRefusal, OutcomeSubject: finding.OutcomeSubject})
	}
	current := BuildReports("first", "laptop", []Record{record})[0]
	published := UpdateReport(v1alpha1.OutcomeReportSpec{}, current)
	assert.LessOrEqual(t, len(published.Rows), maxRows)
	assert.Len(t, published.Findings, maxFindings)
	assert.Len(t, published.Audit, MaxAuditRecords)
	total := Aggregate([]v1alpha1.OutcomeReport{{Spec: published}}, Filter{}).Total
	assert.Equal(t, []int64{1200, 1200}, []int64{total.Raised, total.Refusals})
	assert.Equal(t, published, UpdateReport(published, current))
}

func TestUpdateReportNeverLowersATotal(t *testing.T) {
	build := func(findings ...v1alpha1.FindingOutcome) v1alpha1.OutcomeReportSpec {
		return BuildReports("first", "laptop", []Record{{Day: firstDay, Findings: findings}})[0]
	}
	getTotal := func(report v1alpha1.OutcomeReportSpec) Figures {
		return Aggregate([]v1alpha1.OutcomeReport{{Spec: report}}, Filter{}).Total
	}
	first, second := newFinding("shop", "f1", "advice", "declined", "security"), newFinding("shop", "f2", "advice", "open", "style")
	published := build(first, second)
	require.EqualValues(t, 2, getTotal(UpdateReport(published, build(second))).Raised, "the host has lost a file")
	first.State = "delivered"
	assert.Zero(t, getTotal(UpdateReport(published, build(first, second))).Declined, "the decline was undone")
}

func TestUpdateReportDropsBacklogThatWasReviewedLater(t *testing.T) {
	build := func(row v1alpha1.OutcomeRow) v1alpha1.OutcomeReportSpec {
		return BuildReports("first", "laptop", []Record{{Day: firstDay, Rows: []v1alpha1.OutcomeRow{row}}})[0]
	}
	published := build(v1alpha1.OutcomeRow{Repository: "shop", Advisor: "security", Counts: map[string]int64{PendingEvents: 5}})
	current := build(v1alpha1.OutcomeRow{Repository: "shop"})
	assert.Equal(t, current.Rows, UpdateReport(published, current).Rows)
}
