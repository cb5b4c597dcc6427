package checks

import (
	"fmt"
	"slices"
	"strings"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/evidence"
	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/message"
	"wardcouncil.io/ward/internal/textutil"
	"wardcouncil.io/ward/internal/transcript"
)

const (
	maxSummaries = 10
	// maxSummaryNames bounds each list of tests or paths in a summary's text.
	maxSummaryNames  = 5
	maxNameRunes     = 120
	maxTestNameRunes = 300
	maxReasonRunes   = 160
)

// editSummary calls edit with the summary of the current request, and keeps the result unless it is empty.
func (t *Tracker) editSummary(edit func(*hostapi.TurnSummary)) {
	summaries, summary := t.state.Summaries, hostapi.TurnSummary{PromptSeq: t.log.requestSeq}
	if count := len(summaries); count > 0 && summaries[count-1].PromptSeq == summary.PromptSeq {
		summaries, summary = summaries[:count-1], summaries[count-1]
	}
	summary.StopSeq, summary.Turn = t.log.stopSeq, t.log.stopTurn
	if edit(&summary); summary.ChangedCount > 0 || len(summary.Notices) > 0 {
		summaries = append(summaries, summary)
	}
	t.state.Summaries = summaries[max(0, len(summaries)-maxSummaries):]
}

// copyResults makes summary match the last diff and its results.
func (t *Tracker) copyResults(summary *hostapi.TurnSummary) {
	diff := t.log.diff
	summary.ChangedCount, summary.ProtectedPaths, summary.Checks = len(diff.Files)+diff.OmittedCount, nil, nil
	for _, file := range diff.Files {
		if file.IsProtected && len(summary.ProtectedPaths) < maxListedTests {
			summary.ProtectedPaths = append(summary.ProtectedPaths, file.Path)
		}
	}
	for _, name := range diff.Checks {
		result, hasResult := t.log.findResult(name)
		if !hasResult {
			result = transcript.Check{Name: name, Outcome: hostapi.CheckRunning}
		}
		result.Output, result.Command, result.Digest, result.Tree, result.InputKey = "", "", "", "", ""
		summary.Checks = append(summary.Checks, hostapi.CheckResult{Check: result})
	}
}

// RecordVerdict adds verdict to the summary of the current request, if it has one. The caller holds the lock.
func (t *Tracker) RecordVerdict(verdict evidence.Verdict) {
	t.editSummary(func(summary *hostapi.TurnSummary) { summary.Verdict = verdict })
}

// findLastWithChanges returns the newest summary of a turn that changed files, or an empty one.
func (t *Tracker) findLastWithChanges() hostapi.TurnSummary {
	for _, summary := range slices.Backward(t.ListSummaries()) {
		if summary.ChangedCount > 0 {
			return summary
		}
	}
	return hostapi.TurnSummary{}
}

// ListSummaries returns a copy of the summaries, oldest first. The caller holds the lock.
func (t *Tracker) ListSummaries() []hostapi.TurnSummary {
	summaries := slices.Clone(t.state.Summaries)
	for index := range summaries {
		results, hasJob := slices.Clone(summaries[index].Checks), t.job != nil && index == len(summaries)-1
		for i := range results {
			// Without a job, a check that has no result was cancelled, or ended with an earlier process.
			if results[i].Outcome == hostapi.CheckRunning && !hasJob {
				results[i].Outcome, results[i].Reason = transcript.CheckUnknown, message.CheckNotFinished.New()
			}
			results[i].ReasonText = results[i].Reason.String()
		}
		summaries[index].Checks = results
	}
	return summaries
}

// ListCheckSummaries returns the checks of the last turn that changed files, as the API shows them. The caller holds the lock.
func (t *Tracker) ListCheckSummaries() (converted []v1alpha1.CheckSummary) {
	for _, result := range t.findLastWithChanges().Checks {
		summary := v1alpha1.CheckSummary{
			Name: result.Name, Outcome: string(result.Outcome), DurationMillis: result.DurationMillis, NewFailure: result.IsNewFailure,
			FailedTests:   int64(len(result.NewFailures) + len(result.OldFailures)),
			WeakenedTests: int64(len(result.WeakenedTests)), VacuousTests: int64(len(result.VacuousTests)),
		}
		if result.ExitCode != nil {
			summary.ExitCode = new(int64(*result.ExitCode))
		}
		converted = append(converted, summary)
	}
	return converted
}

// TakeSummary returns the lines of the newest summary, unless the user has seen it as it is. The caller holds the lock.
func (t *Tracker) TakeSummary() []message.Message {
	if !t.state.HasUnseenSummary {
		return nil
	}
	t.state.HasUnseenSummary = false
	return formatSummary(t.findLastWithChanges())
}

// FormatLastSummary returns the newest of summaries that has changes as one line, or "".
func FormatLastSummary(summaries []hostapi.TurnSummary) (text string) {
	for _, summary := range slices.Backward(summaries) {
		if summary.ChangedCount > 0 {
			for _, line := range formatSummary(summary) {
				text += " " + line.String()
			}
			break
		}
	}
	return strings.TrimSpace(text)
}

// formatSummary returns one to three lines.
func formatSummary(summary hostapi.TurnSummary) []message.Message {
	line := message.FilesChanged.New(summary.ChangedCount).String()
	if summary.ChangedCount == 1 {
		line = message.FileChanged.New().String()
	}
	if len(summary.ProtectedPaths) > 0 {
		line += " " + message.ProtectedPathsChanged.New(formatNames(summary.ProtectedPaths)).String()
	}
	var results, weakened, vacuous []string
	for _, result := range summary.Checks {
		results = append(results, textutil.TruncateToLine(describeResult(result.Check).String(), maxReasonRunes+maxSummaryNames*maxNameRunes))
		weakened, vacuous = append(weakened, result.WeakenedTests...), append(vacuous, result.VacuousTests...)
	}
	if line += "."; len(results) > 0 {
		line += " " + strings.Join(results, "; ") + "."
	}
	lines := []message.Message{message.Verbatim(line)}
	if len(weakened) > 0 {
		lines = append(lines, message.TestsWeakened.New(formatNames(weakened)))
	}
	if len(vacuous) > 0 {
		lines = append(lines, message.TestsVacuous.New(formatNames(vacuous)))
	}
	return lines
}

// describeResult returns a check's name and outcome, as in "test passed (3.1 s)".
func describeResult(result transcript.Check) message.Message {
	name, failures := result.Name, slices.Concat(result.NewFailures, result.OldFailures)
	switch passed, failed := result.Outcome == transcript.CheckPassed, result.Outcome == transcript.CheckFailed; {
	case result.Outcome == hostapi.CheckRunning:
		return message.CheckIsRunning.New(name)
	case passed && result.ExecutedCount != nil && *result.ExecutedCount == 0:
		return message.CheckPassedWithoutTests.New(name)
	case passed && result.Origin == transcript.RunByAgent:
		return message.CheckPassedForAgent.New(name)
	case passed && result.Origin == transcript.RunCached:
		return message.CheckPassedEarlier.New(name)
	case passed:
		return message.CheckPassed.New(name, fmt.Sprintf("%.1f", float64(result.DurationMillis)/1000))
	case failed && !result.IsNewFailure && result.BaseOutcome == transcript.CheckFailed:
		return message.CheckFailedBefore.New(name)
	case failed && len(result.NewFailures) > 0:
		return message.CheckFailedTests.New(name, formatNames(result.NewFailures))
	case failed && len(failures) > 0:
		return message.CheckFailedTests.New(name, formatNames(failures))
	case failed:
		return message.CheckFailed.New(name)
	}
	return message.CheckUnknown.New(name, result.Reason)
}

// formatNames joins the first distinct names on one line, and counts the rest.
func formatNames(names []string) string {
	var shown []string
	for _, name := range names {
		if name = textutil.TruncateToLine(name, maxNameRunes); !slices.Contains(shown, name) {
			shown = append(shown, name)
		}
	}
	if len(shown) > maxSummaryNames {
		shown = append(shown[:maxSummaryNames], fmt.Sprintf("+%d", len(shown)-maxSummaryNames))
	}
	return strings.Join(shown, ", ")
}
