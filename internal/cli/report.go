package cli

import (
	"cmp"
	"fmt"
	"strings"

	"wardcouncil.io/ward/internal/advice"
	"wardcouncil.io/ward/internal/cli/replay"
	"wardcouncil.io/ward/internal/evidence"
)

var severityColors = map[advice.Severity]color{advice.Nit: green, advice.Concern: yellow, advice.Blocker: red}

var verdictDescriptions = map[evidence.Verdict]string{
	evidence.Verified:     "verified (its checks passed)",
	evidence.Unverified:   "unverified (no check supports it)",
	evidence.Contradicted: "contradicted (a check failed)",
	evidence.Inconclusive: "inconclusive (Ward cannot evaluate its evidence)",
	evidence.None:         "none (it made no claim, or reported a failure)",
}

// printReport prints report as human-readable text.
func printReport(app *app, report replay.Report) {
	printFindings(app, report)
	for _, list := range listBranchNotes(report) {
		app.printPaths(list.label+":", list.items)
		app.printf("\n")
	}
	app.printf("%s", formatSummary(report))
	if spend := report.Spend; spend.Calls > 0 {
		app.printf("\nModel calls: %d, with %d tokens (%d cached).", spend.Calls, spend.Tokens(), spend.CachedTokens)
	}
	app.printf("\n")
}

func printFindings(app *app, report replay.Report) {
	for _, f := range report.Findings {
		state := ""
		if f.State != advice.Open {
			state = ", " + string(f.State)
		}
		if f.Rating != "" {
			state += ", rated " + string(f.Rating)
		}
		app.printf("%s %s  %s (%s)%s%s\n", f.ID, app.colorize(severityColors[f.Severity], string(f.Severity)), strings.Join(f.Sources, ", "), f.Kind, formatEvent(report, f.Seq), state)
		if location := formatLocation(f); location != "" {
			app.printf("    %s\n", sanitizeLine(location))
		}
		if f.DeclineReason != "" {
			app.printf("    Your reason: %s\n", sanitizeLine(f.DeclineReason))
		}
		if f.Answer != "" {
			f.Note += "\nThe agent declined it, because " + f.Answer
		}
		printIndented(app, f.Note)
	}
	for _, evaluation := range report.Evaluations {
		app.printf("%s  %s, turn %d\n", sanitizeLine(evaluation.Verdict), evaluation.Advisor, evaluation.Turn)
		printIndented(app, strings.Join(append(evaluation.Issues, evaluation.Advice), "\n"))
	}
	for _, unreviewed := range report.Unreviewed {
		app.printf("%s  %s%s\n", app.colorize(yellow, "unreviewed"), cmp.Or(unreviewed.Advisor, "all"), formatEventSpan(report, unreviewed.AfterSeq+1, unreviewed.EndSeq))
		printIndented(app, unreviewed.Reason)
	}
	for _, advisor := range report.Advisors {
		if count := countPendingEvents(advisor); count > 0 {
			app.printf("%s  %s has yet to review %d events\n", app.colorize(yellow, "pending"), advisor.Name, count)
		}
	}
}

// formatSummary starts with the open blockers, so that a verified claim does not read as an approval of the session.
func formatSummary(report replay.Report) string {
	counts := fmt.Sprintf("Unresolved blockers: %d. Findings: %d. Advisors: %d.\n", len(report.ListOpenBlockers()), len(report.Findings), len(report.Advisors))
	switch branch := report.Branch; {
	case branch == nil:
		return counts + fmt.Sprintf("Agent's last claim of success: %s.", cmp.Or(verdictDescriptions[evidence.Verdict(report.Verdict)], report.Verdict))
	case len(branch.Files) == 0 && len(report.Advisors) == 0:
		return fmt.Sprintf("No file has changed since %.12s.", branch.Base)
	case len(report.Unreviewed) > 0:
		counts = "The review is incomplete. " + counts
	}
	return counts + fmt.Sprintf("Files changed since %.12s: %d.", report.Branch.Base, len(report.Branch.Files))
}

// formatEvent and formatEventSpan return the suffix that names events. A branch has no events of interest.
func formatEvent(report replay.Report, seq int64) string {
	if report.Branch != nil {
		return ""
	}
	return fmt.Sprintf(", event %d", seq)
}

func formatEventSpan(report replay.Report, firstSeq, lastSeq int64) string {
	if report.Branch != nil || lastSeq == 0 {
		return ""
	}
	return fmt.Sprintf(", events %d to %d", firstSeq, lastSeq)
}

// formatLocation returns the file and line of f, or "".
func formatLocation(f replay.Finding) string {
	switch e := cmp.Or(f.Evidence, &advice.Evidence{}); {
	case e.Path == "" || e.Line == 0:
		return cmp.Or(e.Path, f.File)
	case e.IsRemoved:
		return fmt.Sprintf("%s:%d (removed lines)", e.Path, e.Line)
	case e.IsUnconfirmed:
		return fmt.Sprintf("%s:%d (line not confirmed)", e.Path, e.Line)
	default:
		return fmt.Sprintf("%s:%d", e.Path, e.Line)
	}
}

// listBranchNotes returns what a reader must know to trust the review of a branch.
func listBranchNotes(report replay.Report) []labelledList {
	if report.Branch == nil {
		return nil
	}
	var omitted, inactive []string
	for _, file := range report.Branch.Files {
		if file.Omission != "" {
			omitted = append(omitted, fmt.Sprintf("%s (%s)", file.Path, file.Omission))
		}
	}
	for _, advisor := range report.Inactive {
		inactive = append(inactive, fmt.Sprintf("%s (%s)", advisor.Name, advisor.Reason))
	}
	return removeEmptyLists(labelledList{"The branch changes files that configure its review", report.Branch.PolicyFiles},
		labelledList{"Advisors that did not run", inactive}, labelledList{"Changes that advisors were not shown", omitted})
}

func printIndented(app *app, text string) {
	for line := range strings.Lines(text) {
		app.printf("    %s\n", strings.TrimRight(sanitizeLine(line), " "))
	}
	app.printf("\n")
}
