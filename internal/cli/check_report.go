package cli

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"wardcouncil.io/ward/internal/check"
	"wardcouncil.io/ward/internal/check/sandbox"
	"wardcouncil.io/ward/internal/policy"
)

// checkReport is the output of `ward check -o json`.
type checkReport struct {
	Outcome   check.Outcome   `json:"outcome"`
	Directory string          `json:"directory"`
	Sandbox   sandbox.Backend `json:"sandbox"`
	// Base is the merge base's commit. ProtectedPaths and PolicyFiles are those that changed since.
	Base           string       `json:"base,omitempty"`
	Checks         []checkEntry `json:"checks"`
	ProtectedPaths []string     `json:"protectedPaths,omitempty"`
	PolicyFiles    []string     `json:"policyFiles,omitempty"`
}

type checkEntry struct {
	Name           string        `json:"name"`
	Command        string        `json:"command"`
	Outcome        check.Outcome `json:"outcome"`
	Reason         string        `json:"reason,omitempty"`
	ExitCode       *int          `json:"exitCode,omitempty"`
	DurationMillis int64         `json:"durationMillis"`
	ExecutedCount  *int          `json:"executedCount,omitempty"`
	FailedTests    []string      `json:"failedTests,omitempty"`
	FlakyTests     []string      `json:"flakyTests,omitempty"`
	Output         string        `json:"output,omitempty"`

	// The remaining fields are set only with --base.
	BaseOutcome   check.Outcome `json:"baseOutcome,omitempty"`
	IsNewFailure  bool          `json:"newFailure,omitempty"`
	NewFailures   []string      `json:"newFailures,omitempty"`
	OldFailures   []string      `json:"oldFailures,omitempty"`
	WeakenedTests []string      `json:"weakenedTests,omitempty"`
	VacuousTests  []string      `json:"vacuousTests,omitempty"`
	// UnknownRuns says which runs in a scratch copy gave no result, and why.
	UnknownRuns []string `json:"unknownRuns,omitempty"`
}

func newCheckEntry(declared policy.Check, facts check.Facts, vacuous check.Comparison, hasBase bool) checkEntry {
	entry := checkEntry{
		Name: declared.Name, Command: declared.Run, Outcome: facts.Outcome, Reason: facts.Reason.String(), ExitCode: facts.ExitCode,
		DurationMillis: facts.DurationMillis, ExecutedCount: facts.ExecutedCount, FailedTests: facts.FailedTests, FlakyTests: facts.FlakyTests, Output: facts.Output,
	}
	if !hasBase {
		return entry
	}
	entry.BaseOutcome, entry.IsNewFailure, entry.NewFailures, entry.OldFailures = facts.BaselineOutcome, facts.IsNewFailure, facts.NewFailures, facts.OldFailures
	entry.WeakenedTests, entry.VacuousTests = facts.Weakened.Tests, vacuous.Tests
	for _, run := range [][2]string{
		{"the base", facts.BaselineReason.String()}, {"the base's tests on this source", facts.Weakened.Reason.String()}, {"these tests on the base's source", vacuous.Reason.String()},
	} {
		if run[1] != "" {
			entry.UnknownRuns = append(entry.UnknownRuns, run[0]+": "+run[1])
		}
	}
	return entry
}

func (r *checkReport) computeOutcome() check.Outcome {
	hasOutcome := func(outcome check.Outcome) bool {
		return slices.ContainsFunc(r.Checks, func(entry checkEntry) bool { return entry.Outcome == outcome })
	}
	switch {
	case hasOutcome(check.Failed) || len(r.ProtectedPaths) > 0:
		return check.Failed
	case hasOutcome(check.Unknown):
		return check.Unknown
	}
	return check.Passed
}

// formatDetails returns the facts that follow a check's outcome, none of which is text from the project.
func (e checkEntry) formatDetails() string {
	details := []string{fmt.Sprintf("%.1f s", (time.Duration(e.DurationMillis) * time.Millisecond).Seconds())}
	if e.Outcome != check.Passed && e.ExitCode != nil {
		details = append(details, fmt.Sprintf("exited %d", *e.ExitCode))
	}
	if e.Outcome == check.Passed && e.ExecutedCount != nil && *e.ExecutedCount == 0 {
		details = append(details, "no test was executed")
	}
	switch {
	case e.BaseOutcome == check.Passed:
		details = append(details, "passes on the base")
	case e.BaseOutcome != "" && !e.IsNewFailure:
		details = append(details, "fails in the same way on the base")
	}
	return strings.Join(details, ", ")
}

// labelledList is a list of tests or paths, and what is true of them.
type labelledList struct {
	label string
	items []string
}

func removeEmptyLists(lists ...labelledList) []labelledList {
	return slices.DeleteFunc(lists, func(list labelledList) bool { return len(list.items) == 0 })
}

func (e checkEntry) listTests() []labelledList {
	failing := labelledList{"Failing", e.FailedTests}
	if e.BaseOutcome != "" && e.BaseOutcome != check.Unknown {
		failing = labelledList{"Newly failing", e.NewFailures}
	} else {
		e.OldFailures = nil
	}
	return removeEmptyLists(failing, labelledList{"Also failing on the base", e.OldFailures}, labelledList{"Flaky", e.FlakyTests},
		labelledList{"Would fail if they had not been changed or deleted", e.WeakenedTests}, labelledList{"New, and passing without the change", e.VacuousTests},
		labelledList{"Unknown", e.UnknownRuns})
}

func (r *checkReport) listChangedPaths() []labelledList {
	return removeEmptyLists(labelledList{"Protected paths changed", r.ProtectedPaths}, labelledList{"Policy files changed", r.PolicyFiles})
}

func printCheckEntry(app *app, entry checkEntry) {
	outcomeColor := map[check.Outcome]color{check.Passed: green, check.Failed: red, check.Unknown: yellow}[entry.Outcome]
	app.printf("%s %s (%s)\n", app.colorize(outcomeColor, fmt.Sprintf("%-7s", entry.Outcome)), sanitizeLine(entry.Name), entry.formatDetails())
	if entry.Reason != "" {
		app.printf("  %s\n", sanitizeLine(entry.Reason))
	}
	for _, list := range entry.listTests() {
		app.printf("  %s:\n", list.label)
		for _, item := range list.items {
			app.printf("    %s\n", sanitizeLine(item))
		}
	}
	for line := range strings.Lines(strings.TrimSpace(entry.Output)) {
		app.printf("%s\n", strings.TrimRight("  | "+sanitizeLine(line), " "))
	}
}

func printChangedPaths(app *app, report checkReport) {
	for _, list := range report.listChangedPaths() {
		app.printPaths(list.label+":", list.items)
	}
}

// printCheckMarkdown prints report for a pull request. All text from the project is in code spans and fences.
func printCheckMarkdown(app *app, report checkReport) {
	app.printf("## Ward check: %s\n", report.Outcome)
	printMarkdownLists(app, report.listChangedPaths())
	for _, entry := range report.Checks {
		app.printf("\n### %s: %s\n\n%s (%s)\n", formatCodeSpan(entry.Name), entry.Outcome, formatCodeSpan(entry.Command), entry.formatDetails())
		if entry.Reason != "" {
			app.printf("\n%s\n", formatCodeSpan(entry.Reason))
		}
		printMarkdownLists(app, entry.listTests())
		if entry.Output != "" {
			app.printf("\n<details><summary>Output</summary>\n\n%s\n</details>\n", formatCodeBlock(entry.Output))
		}
	}
}
