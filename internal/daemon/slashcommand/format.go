package slashcommand

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/advice"
	"wardcouncil.io/ward/internal/evidence"
	"wardcouncil.io/ward/internal/host/checks"
	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/placement"
	"wardcouncil.io/ward/internal/textutil"
	"wardcouncil.io/ward/internal/transcript"
)

const (
	maxLineChars      = 120
	maxListedFindings = 10
	maxNoteChars      = 400

	disabledText = "disabled by the Council's spec.enabled"
)

// formatLine returns the status line: what needs attention first, then the checks and the advisors.
func formatLine(details hostapi.SessionDetails, isKnown, isEnabled bool) string {
	switch {
	case !isEnabled:
		return disabledText
	case !isKnown:
		return "has seen nothing of this session"
	case details.JournalError != "":
		return "cannot record this session: run `ward doctor`"
	}
	parts := []string{formatOpenFindings(details)}
	if details.Verdict == evidence.Contradicted || details.Verdict == evidence.Unverified {
		parts = append(parts, "claim "+string(details.Verdict))
	}
	// Checks that passed come last, where truncation hides nothing that matters.
	var passed []string
	for _, check := range details.Checks {
		if text := check.Name + " " + check.Outcome; check.Outcome == string(transcript.CheckPassed) {
			passed = append(passed, text)
		} else {
			parts = append(parts, text)
		}
	}
	return textutil.TruncateToLine(strings.Join(slices.Concat(parts, []string{formatAdvisorState(details)}, passed), " · "), maxLineChars)
}

// formatOpenFindings counts the active findings by severity.
func formatOpenFindings(details hostapi.SessionDetails) string {
	var parts []string
	for _, severity := range []advice.Severity{advice.Blocker, advice.Concern, advice.Nit} {
		count := 0
		for _, finding := range details.Findings {
			if finding.IsActive() && finding.Severity == severity {
				count++
			}
		}
		if count > 0 {
			parts = append(parts, formatCount(count, string(severity)))
		}
	}
	return cmp.Or(strings.Join(parts, ", "), "no open findings")
}

func formatCount(count int, noun string) string {
	if count != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", count, noun)
}

// formatAdvisorState names the state that keeps work from being reviewed, if there is one.
func formatAdvisorState(details hostapi.SessionDetails) string {
	switch index := slices.IndexFunc(details.Advisors, func(a v1alpha1.AdvisorProgress) bool { return a.State != "" && a.State != v1alpha1.AdvisorWatching }); {
	case slices.Contains(details.Spec.Paused, placement.Everyone):
		return "advisors paused"
	case len(details.Advisors) == 0:
		return "no advisor"
	case index >= 0:
		return details.Advisors[index].Name + ": " + string(details.Advisors[index].State)
	case len(details.Unreviewed) > 0:
		return "some work unreviewed"
	case slices.ContainsFunc(details.Advisors, func(a v1alpha1.AdvisorProgress) bool { return a.Backlog > 0 }):
		return "review pending"
	}
	return formatCount(len(details.Advisors), "advisor")
}

func formatStatus(details hostapi.SessionDetails, isEnabled bool) string {
	lines := []string{fmt.Sprintf("%s in session %s.", formatOpenFindings(details), details.Name)}
	if !isEnabled {
		lines = append(lines, "Ward is "+disabledText+".")
	}
	if details.JournalError != "" {
		lines = append(lines, "The session cannot be recorded: "+details.JournalError)
	}
	if summary := checks.FormatLastSummary(details.Summaries); summary != "" {
		lines = append(lines, "Last change: "+summary)
	}
	if details.Verdict != evidence.None {
		lines = append(lines, fmt.Sprintf("The agent's last claim of success is %s.", details.Verdict))
	}
	for _, advisor := range details.Advisors {
		line := fmt.Sprintf("Advisor %s: %s, %s", advisor.Name, cmp.Or(string(advisor.State), "starting"), formatCount(int(advisor.Reviews), "review"))
		if advisor.Backlog > 0 {
			line += fmt.Sprintf(", %s pending", formatCount(int(advisor.Backlog), "event"))
		}
		lines = append(lines, line+". "+advisor.Message)
	}
	if len(details.Advisors) == 0 {
		lines = append(lines, "No advisor reviews this session. `ward init` sets one up.")
	}
	if count := len(details.Unreviewed); count > 0 {
		lines = append(lines, fmt.Sprintf("Unreviewed: %s of events. The last: %s", formatCount(count, "range"), details.Unreviewed[count-1].Reason))
	}
	lines = append(lines, fmt.Sprintf("%s, and %s spent on reviews.", formatCount(len(details.Points), "restore point"), formatCount(int(details.Spend.Tokens()), "token")))
	for index, line := range lines {
		lines[index] = textutil.TruncateToLine(line, 2*maxNoteChars)
	}
	return strings.Join(lines, "\n")
}

// formatFindings lists the active findings by descending severity, and then the others. Within each, the newest is first.
func formatFindings(details hostapi.SessionDetails) string {
	findings := slices.Clone(details.Findings)
	slices.Reverse(findings)
	getRank := func(finding advice.Finding) int {
		if !finding.IsActive() {
			return 3
		}
		return slices.Index([]advice.Severity{advice.Blocker, advice.Concern, advice.Nit}, finding.Severity)
	}
	slices.SortStableFunc(findings, func(a, b advice.Finding) int { return cmp.Compare(getRank(a), getRank(b)) })
	text := formatOpenFindings(details) + "."
	for _, finding := range findings[:min(len(findings), maxListedFindings)] {
		heading := fmt.Sprintf("%s, a %s from %s (%s)", finding.ID, finding.Severity, strings.Join(finding.Sources, ", "), finding.State)
		if cited := finding.Evidence; cited != nil && cited.Path != "" {
			heading += fmt.Sprintf(" at %s:%d", cited.Path, cited.Line)
		}
		text += "\n" + textutil.TruncateToLine(heading, maxNoteChars) + "\n  " + textutil.TruncateToLine(finding.Note, maxNoteChars)
		if finding.Answer != "" {
			text += "\n  The agent declined it, because " + finding.Answer
		}
	}
	if omittedCount := len(findings) - maxListedFindings; omittedCount > 0 {
		text += fmt.Sprintf("\n%d more: `ward findings -s %s` lists all.", omittedCount, details.Name)
	}
	return text
}
