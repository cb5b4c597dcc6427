// Package runner parses the output of test runners, compilers and an agent's scripts.
package runner

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"wardcouncil.io/ward/internal/textutil"
)

const (
	// Only the head of a long log, with compiler errors, and its tail, with the test summary, are parsed.
	headBytes    = 4 << 10
	tailBytes    = 28 << 10
	maxLineBytes = 400
	maxFailures  = 200
	// A crash counts only within this many lines of the end. An earlier one was caught and printed.
	maxLinesAfterCrash = 6
)

// Summary is the result that an output reports.
type Summary struct {
	// Passed and Failed are reported by a runner or a compiler. Both may be set if several ran.
	Passed, Failed bool
	// Tests is true if the result is about tests.
	Tests bool
	// HasFailureText is true if free-form output reports a failure or ends in a crash.
	HasFailureText bool
	// HasPassText is true if free-form output reports a pass.
	HasPassText bool
	// NotRun is true if the check did not start, found no tests, or was interrupted.
	NotRun bool
	// Failures name the failing tests, or the compiler's errors without their line numbers.
	Failures []string
	// Line is the most informative line about the outcome.
	Line string

	// failureConfirmed is true if the runner reported the failure, as opposed to a line that a passing test may have logged.
	failureConfirmed bool
	// hasEmptyRun is true if some part of the run had no tests.
	hasEmptyRun bool
}

// ParseOutput returns the Summary of output.
func ParseOutput(output string) Summary {
	if len(output) > headBytes+tailBytes {
		output = output[:headBytes] + "\n" + output[len(output)-tailBytes:]
	}
	var s Summary
	var crash string
	var hasStackTrace bool // the output holds a stack trace
	var inTraceback, inTodo bool
	var unittestRan bool   // unittest printed its test count, so a bare OK is its result
	var inOldBehavior bool // a script has begun to show the old behaviour
	var linesSinceCrash int
	// Jest starts a failing test's name with a bullet, which other programs print too. It names a failure only in a failing test run.
	var bulletNames []string
	for line := range strings.Lines(output) {
		indented := line[0] == ' ' || line[0] == '\t'
		if line = StripANSI(line[:min(len(line), maxLineBytes)]); line == "" {
			continue
		}
		if inTodo = isTodo(line) || (inTodo && indented && !strings.ContainsAny(line, "✖✔")); inTodo {
			continue
		}
		// A Python traceback ends in its exception, whatever that is called.
		raised := inTraceback && !indented
		inTraceback = strings.HasPrefix(line, "Traceback (most") || (inTraceback && indented)
		frame := indented && textutil.HasAnyPrefix(line, stackFramePrefixes...)
		if hasStackTrace = hasStackTrace || inTraceback || frame; !frame {
			linesSinceCrash++
		}
		unittestRan = unittestRan || (strings.HasPrefix(line, "Ran ") && !strings.HasPrefix(line, "Ran 0 "))
		switch name := parseFailureName(line); {
		case textutil.ContainsAny(line, noTestsMarkers...):
			s.hasEmptyRun = true
		case s.parseCountLine(line):
		case strings.HasPrefix(line, "● ") && line != "● Console":
			bulletNames = append(bulletNames, strings.TrimPrefix(line, "● "))
		case name != "":
			s.recordFailure(line, true)
			s.addFailureName(name)
			s.failureConfirmed = s.failureConfirmed || strings.HasPrefix(line, "--- FAIL") // Go prints a separate summary for each package
		case (textutil.HasAnyPrefix(line, testFailures...) && !textutil.HasAnyPrefix(line, passSummaryPrefixes...)) || textutil.ContainsAny(line, testFailureMarkers...) || strings.Contains(line, `"Action":"fail"`):
			s.recordConfirmedFailure(line, true)
		case textutil.HasAnyPrefix(line, buildFailures...):
			s.recordFailure(line, false)
		case isDiagnostic(line):
			s.recordFailure(line, false)
			s.addFailureName(StripDigits(line))
		case textutil.ContainsAny(line, notRunMarkers...) || (strings.HasSuffix(line, ": not found") && strings.Contains(line, "sh: ")):
			s.NotRun = true
		case textutil.HasAnyPrefix(line, passSummaryPrefixes...) || (line == "OK" && unittestRan):
			s.recordPassSummary(line)
		case textutil.ContainsAny(line, testPasses...):
			s.recordPass(line, true)
		case textutil.HasAnyPrefix(line, buildPasses...):
			s.recordPass(line, false)
		case raised || isCrash(line):
			crash, linesSinceCrash = line, 0
		case textutil.ContainsAny(line, oldCodeHeadings...) && !hasFailureMarker(line):
			inOldBehavior = true
		case inOldBehavior && textutil.ContainsAny(line, newCodeHeadings...) && !hasFailureMarker(line): // what failed so far was the old code
			s.HasFailureText, s.HasPassText, inOldBehavior = false, hasPassMarker(line), false
		case hasFailureMarker(line):
			s.recordFailureText(line)
		case hasPassMarker(line):
			s.HasPassText = true
		}
	}
	for _, name := range bulletNames {
		if strings.Contains(name, " › ") {
			s.recordFailure(cmp.Or(s.Line, name), true)
		}
		if s.Failed && s.Tests {
			s.addFailureName(name)
		}
	}
	// An exception's name with no trace, and with more output after it, was caught and printed.
	if crash != "" && linesSinceCrash < maxLinesAfterCrash && (hasStackTrace || linesSinceCrash == 0 || textutil.HasAnyPrefix(crash, crashPrefixes...)) {
		s.recordFailureText(crash)
	}
	s.NotRun = s.NotRun || (s.hasEmptyRun && !s.Tests && !s.Failed)
	return s
}

// EndsInPassingSummary reports whether output, which may lack its start, ends with a runner's summary of passing tests, and
// reports no failure of that runner or of a wrapper.
func EndsInPassingSummary(output string) bool {
	const maxTrailingLines = 5 // times and durations
	lines := slices.DeleteFunc(strings.Split(output, "\n"), func(line string) bool { return StripANSI(line) == "" || strings.HasSuffix(line, "[no test files]") })
	whole := ParseOutput(output)
	if whole.Failed || whole.HasFailureText || whole.NotRun || textutil.ContainsAny(strings.ToLower(output), "threshold", "not reached", "unhandled") {
		return false
	}
	for _, line := range slices.Backward(lines[max(0, len(lines)-1-maxTrailingLines):]) {
		if summary := ParseOutput(line); summary.Passed && summary.Tests {
			return true
		} else if !trailerPattern.MatchString(StripANSI(line)) {
			break
		}
	}
	return false
}

// trailerPattern matches the lines that runners print after their summary.
var trailerPattern = regexp.MustCompile(`^(?:[#ℹ] )?(Time:|Duration |Start at |Snapshots: |Ran all test suites|Ran \d+ tests|Done in |\d+ expect\(\) calls|(cancelled|skipped|todo|duration_ms) [\d.]+$)`)

func (s *Summary) recordFailure(line string, tests bool) {
	s.Failed, s.Tests, s.Line = true, s.Tests || tests, line
}

func (s *Summary) recordConfirmedFailure(line string, tests bool) {
	s.recordFailure(line, tests)
	s.failureConfirmed = true
}

// recordPassSummary records a runner's summary of passing tests, which overrides failures that those tests logged.
func (s *Summary) recordPassSummary(line string) {
	if !s.failureConfirmed {
		s.Failed, s.HasFailureText, s.Failures = false, false, nil
	}
	s.recordPass(line, true)
}

func (s *Summary) recordPass(line string, tests bool) {
	s.NotRun = s.NotRun && !tests
	if s.Passed, s.Tests = true, s.Tests || tests; !s.Failed && !s.HasFailureText {
		s.Line = line
	}
}

func (s *Summary) recordFailureText(line string) {
	if s.HasFailureText = true; !s.Failed {
		s.Line = line
	}
}

func (s *Summary) addFailureName(failure string) {
	if len(s.Failures) < maxFailures && !slices.Contains(s.Failures, failure) {
		s.Failures = append(s.Failures, strings.Clone(failure))
	}
}

// StripANSI removes ANSI escape codes and surrounding whitespace from line.
func StripANSI(line string) string {
	for {
		before, code, found := strings.Cut(line, "\x1b[")
		if !found {
			return strings.TrimSpace(line)
		}
		code = strings.TrimLeft(code, "0123456789;?")
		line = before + code[min(1, len(code)):]
	}
}

// StripDigits removes the digits from text, so comparisons ignore times, addresses and line numbers.
func StripDigits(text string) string {
	return strings.Map(func(r rune) rune {
		if r >= '0' && r <= '9' {
			return -1
		}
		return r
	}, text)
}
