// Package check runs a project's declared checks, and finds out by running them what a change did: which failures are new,
// which tests pass only because they were changed, and which new tests pass without the change. It knows nothing of sessions.
package check

import (
	"hash/crc32"
	"regexp"
	"slices"
	"strings"
	"time"

	"wardcouncil.io/ward/internal/evidence/runner"
	"wardcouncil.io/ward/internal/message"
	"wardcouncil.io/ward/internal/textutil"
	"wardcouncil.io/ward/internal/transcript"
)

// The limits of a Result.
const (
	maxOutputBytes  = 8 << 10
	maxFailedTests  = 2000
	maxBuildErrors  = 100
	maxFingerprints = 4000
	maxQuoteRunes   = 200
)

// Outcome is Passed, Failed or Unknown.
type Outcome = transcript.CheckOutcome

// The outcomes. Unknown is neither a pass nor a failure.
const (
	Passed  = transcript.CheckPassed
	Failed  = transcript.CheckFailed
	Unknown = transcript.CheckUnknown
)

// Result is the result of a check on one tree. Its JSON is a stored format, and its text is masked.
type Result struct {
	Outcome Outcome `json:"outcome"`
	// Reason says why Outcome is Unknown.
	Reason message.Message `json:"reason,omitempty"`
	// ExitCode is nil if the command did not exit by itself.
	ExitCode       *int  `json:"exitCode,omitempty"`
	DurationMillis int64 `json:"durationMillis"`
	// Output is empty for a pass.
	Output string `json:"output,omitempty"`

	FailedTests []string `json:"failedTests,omitempty"`
	// FlakyTests failed in one run and not in another. They are not in FailedTests.
	FlakyTests  []string `json:"flakyTests,omitempty"`
	BuildErrors []string `json:"buildErrors,omitempty"`
	// FailedCount is the number of failures in the runner's summary, which may count more than FailedTests names.
	FailedCount int `json:"failedCount,omitempty"`
	// ExecutedCount is a lower bound of the number of tests that ran. It is nil if the output does not say.
	ExecutedCount *int `json:"executedCount,omitempty"`
	// IsIncomplete is true if the runner stopped before its last test.
	IsIncomplete bool `json:"incomplete,omitempty"`
	// DenialCount counts the lines of output that report an operation which the sandbox refused.
	DenialCount int `json:"denialCount,omitempty"`
	// Fingerprints are hashes of the errors that are not failing tests, without what varies between runs.
	Fingerprints []uint32 `json:"fingerprints,omitempty"`

	// RerunCount counts the reruns of a failure.
	RerunCount int `json:"rerunCount,omitempty"`
	// IsScratch is true if the check ran in a scratch copy.
	IsScratch bool `json:"scratch,omitempty"`
}

// Duration returns the duration of the first run.
func (r Result) Duration() time.Duration { return time.Duration(r.DurationMillis) * time.Millisecond }

var (
	missingProgram = regexp.MustCompile("(?m)^.*(: (command )?not found|: No such file or directory|No module named '?(pytest|mypy|ruff|tox|nox)'?|no such command: `.*`)\r?$")
	errorLine      = regexp.MustCompile(`(?i)fail|error|\w\.\w+:\d|[✗✘✖❌]`)
	// variableText matches plurals, numbers and addresses, and padding.
	variableText = regexp.MustCompile(`s\b|0x[0-9a-f]+|[\d\s.=_-]+`)
)

// ParseResult returns the Result of a run that exited with exitCode. output must be masked.
func ParseResult(exitCode int, output string, duration time.Duration) Result {
	return parseResult(exitCode, output, duration, func(text string) string { return text })
}

func parseResult(exitCode int, output string, duration time.Duration, mask func(string) string) Result {
	report := runner.ParseTestReport(output)
	result := Result{Outcome: Passed, ExitCode: &exitCode, DurationMillis: duration.Milliseconds()}
	if report.HasCount {
		result.ExecutedCount = &report.ExecutedCount
	}
	if exitCode == 0 {
		return result
	}
	maskLines := func(lines []string, limit int) (masked []string) {
		for _, line := range lines[:min(len(lines), limit)] {
			masked = append(masked, strings.Clone(strings.ToValidUTF8(mask(line), "")))
		}
		return masked
	}
	result.Outcome, result.Output = Failed, shortenOutput(output, mask)
	result.FailedTests, result.BuildErrors = maskLines(report.FailedTests, maxFailedTests), maskLines(report.BuildErrors, maxBuildErrors)
	result.FailedCount, result.IsIncomplete, result.Fingerprints = report.FailedCount, report.IsIncomplete, computeFingerprints(output, report)

	// A shell exits with 127 for a missing program. Make, npm, Python and cargo report one with their own exit codes.
	if len(report.FailedTests)+len(report.BuildErrors) == 0 {
		line := missingProgram.FindString(output)
		if line != "" && (exitCode == 127 || strings.Contains(output, " 127\n") || strings.Contains(line, "No module") || strings.Contains(line, "no such command")) {
			result.Outcome, result.Reason = Unknown, message.ResultProgramMissing.New(quoteLine(mask(line)))
		}
	}
	return result
}

// shortenOutput masks and truncates output. Lines about passing tests are dropped first.
func shortenOutput(output string, mask func(string) string) string {
	var text strings.Builder
	for line := range strings.Lines(output) {
		if len(output) <= maxOutputBytes || !runner.IsPassLine(line) {
			indentation := line[:len(line)-len(strings.TrimLeft(line, " \t"))]
			text.WriteString(indentation + runner.StripANSI(line) + "\n")
		}
	}
	// Masking sees more than is kept, so that the last cut cannot split a secret.
	masked := mask(textutil.TruncateMiddle(strings.ToValidUTF8(text.String(), "\uFFFD"), 16*maxOutputBytes))
	return textutil.TruncateMiddle(masked, maxOutputBytes)
}

// computeFingerprints hashes the build errors or, if the output names neither those nor tests, the lines that look like errors.
func computeFingerprints(output string, report runner.TestReport) (fingerprints []uint32) {
	lines := report.BuildErrors
	if len(lines)+len(report.FailedTests) == 0 {
		lines = slices.DeleteFunc(strings.Split(output, "\n"), runner.IsPassLine)
		if slices.ContainsFunc(lines, errorLine.MatchString) {
			lines = slices.DeleteFunc(lines, func(line string) bool { return !errorLine.MatchString(line) })
		}
	}
	for _, line := range lines {
		if text := variableText.ReplaceAllString(runner.StripANSI(line), ""); text != "" && len(fingerprints) < maxFingerprints {
			fingerprints = append(fingerprints, crc32.ChecksumIEEE([]byte(text)))
		}
	}
	return fingerprints
}

func quoteLine(line string) string {
	return textutil.TruncateToLine(runner.StripANSI(line), maxQuoteRunes)
}

func newNotStartedResult(err error) Result {
	return Result{Outcome: Unknown, Reason: message.ResultNotStarted.New(err)}
}

// isConfined reports whether r is a failure that the sandbox may have caused.
func (r Result) isConfined() bool { return r.Reason.Is(message.ResultConfined.Code) }

// discountDenials returns r as a plain failure of its tests if the sandbox refused no more than in other, a run on other files.
func (r Result) discountDenials(other Result) Result {
	if r.isConfined() && len(r.FailedTests) > 0 && r.DenialCount <= other.DenialCount {
		r.Outcome, r.Reason = Failed, nil
	}
	return r
}

// mergeRerun returns what r, a failure, and a rerun on the same files show together.
func (r Result) mergeRerun(rerun Result) Result {
	r.RerunCount++
	if rerun.Outcome == Unknown && !rerun.isConfined() {
		return r
	}
	hadNames := len(r.FailedTests) > 0
	// A test that a rerun did not reach has not passed.
	if rerun.Outcome == Passed || (len(rerun.BuildErrors) == 0 && len(rerun.FailedTests) > 0) {
		r.FlakyTests = slices.Concat(r.FlakyTests, subtract(r.FailedTests, rerun.FailedTests))
		r.FailedTests = subtract(r.FailedTests, r.FlakyTests)
		r.FailedCount = min(r.FailedCount, rerun.FailedCount)
	}
	if rerun.Outcome == Passed || (hadNames && len(r.FailedTests)+len(r.BuildErrors) == 0) {
		r.Outcome, r.Reason = Unknown, message.ResultFlaky.New()
	}
	return r
}

// subtract returns the items that remain after each of removed has cancelled one equal item.
func subtract[T comparable](items, removed []T) (remaining []T) {
	counts := map[T]int{}
	for _, item := range removed {
		counts[item]++
	}
	for _, item := range items {
		if counts[item]--; counts[item] < 0 {
			remaining = append(remaining, item)
		}
	}
	return remaining
}
