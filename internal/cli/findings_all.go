package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/outcome"
	"wardcouncil.io/ward/internal/textutil"
)

const maxListedNoteRunes = 100

// listedFinding is an item of `ward findings --all`.
type listedFinding struct {
	v1alpha1.FindingOutcome
	attribution
	hostapi.FindingText
}

// printAllFindings lists the findings that query selects, oldest first.
func printAllFindings(ctx context.Context, app *app, query *outcomeQuery, output *outputFlag) error {
	data, err := query.load(ctx, app, true)
	if err != nil {
		return err
	}
	findings := []listedFinding{}
	for _, report := range data.reports {
		if raisedCount := outcome.Aggregate([]v1alpha1.OutcomeReport{report}, outcome.Filter{}).Total.Raised; raisedCount > int64(len(report.Spec.Findings)) {
			app.printWarnings("Incomplete:", []string{fmt.Sprintf("the report %s lists the last %d of its %d findings", report.Name, len(report.Spec.Findings), raisedCount)})
		}
		for _, finding := range report.Spec.Findings {
			if query.filter.MatchesSubject(finding.OutcomeSubject) {
				findings = append(findings, listedFinding{FindingOutcome: finding, attribution: attribution{report.Namespace, report.Spec.Owner}})
			}
		}
	}
	slices.SortStableFunc(findings, func(a, b listedFinding) int { return outcome.CompareSubjects(a.OutcomeSubject, b.OutcomeSubject) })
	// A session that is resumed after its journal has expired reuses ids, and the text belongs to the newest finding.
	for index, finding := range slices.Backward(findings) {
		reference := hostapi.FormatFindingReference(finding.Session, finding.Finding)
		findings[index].FindingText = data.texts[reference]
		delete(data.texts, reference)
	}
	if output.isStructured() {
		return app.printData(output.format, findings)
	}
	if len(findings) == 0 {
		app.printf("No findings from %s to %s.\n", query.filter.Since, query.filter.Until)
		return nil
	}
	rows := [][]string{{"FINDING", "RAISED (UTC)", "DEVELOPER", "REPOSITORY", "SOURCE", "SEVERITY", "STATE", "RATING", "NOTE"}}
	for _, finding := range findings {
		rows = append(rows, []string{
			hostapi.FormatFindingReference(finding.Session, finding.Finding), finding.Time.UTC().Format(time.DateOnly + " 15:04"), finding.Developer, finding.Repository,
			outcome.FormatSources(finding.OutcomeSubject), string(finding.Severity), finding.State, cmp.Or(finding.Rating, "-"),
			cmp.Or(textutil.TruncateToLine(finding.Note, maxListedNoteRunes), "-"),
		})
	}
	return app.printTable(rows)
}
