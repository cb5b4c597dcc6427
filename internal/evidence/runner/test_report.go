package runner

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"wardcouncil.io/ward/internal/textutil"
)

// TestReport is what the whole output of one run says about individual tests. It is detailed enough to compare two runs.
type TestReport struct {
	// FailedTests are distinct, and the same in each run of a test.
	FailedTests []string
	// BuildErrors are the errors of compilers, and of test files that could not be loaded.
	BuildErrors []string
	// FailedCount counts the failures that summaries report.
	FailedCount int
	// ExecutedCount is a lower bound: without -v, a Go package counts as one test. It is valid if HasCount.
	ExecutedCount int
	HasCount      bool
	// IsIncomplete is true if the runner stopped before its last test.
	IsIncomplete bool
}

var (
	loadErrorMarkers  = []string{"[build failed]", "[setup failed]", "unittest.loader._FailedTest", "error: could not compile", "ImportError while loading conftest"}
	incompleteMarkers = []string{"stopping after ", "! Interrupted: ", ".. SKIPPED", "Bailed out"}
	passLinePrefixes  = []string{"ok ", "ok\t", "? ", "=== RUN ", "=== PAUSE ", "=== CONT ", "--- PASS:", "PASS", "✔ ", "✓ "}

	// testFileName matches a test file where a runner would name a test: the file failed to load.
	testFileName   = regexp.MustCompile(`^[^\s:]+\.(py|[cm]?[jt]sx?)( \[ .* \])?$`)
	javaDiagnostic = regexp.MustCompile(`^\[ERROR\] \S+\.(java|kt):\[\d+,\d+\]`)
	// unstableParts are the parts of a failure's name that differ between runs or output formats.
	unstableParts = regexp.MustCompile(`^test |^\[ERROR\] +|^\d+ - |^\S+_spec\.rb:\d+ # | +--$| \(line \d+\)$| +$`)
	cargoFailure  = regexp.MustCompile(`^(?:---- (.+) stdout ----|(\S+) --- FAILED)$`)
)

// ParseTestReport returns the TestReport of output, which it reads whole.
func ParseTestReport(output string) TestReport {
	var r TestReport
	var goFailures []string // Go names the package after its tests
	var goPackageCount, goTestCount int
	seen := map[string]bool{}
	addFailure := func(name string) {
		if !seen[name] {
			seen[name], r.FailedTests = true, append(r.FailedTests, name)
		}
	}
	var previous string
	isJest := strings.Contains(output, "Test Suites: ")
	for line := range strings.Lines(output) {
		if line = StripANSI(line[:min(len(line), maxLineBytes)]); line == "" || isTodo(line) {
			continue
		}
		r.IsIncomplete = r.IsIncomplete || strings.HasPrefix(line, "panic: ") || textutil.ContainsAny(line, incompleteMarkers...)
		name, fields := parseFailureName(line), strings.Split(line, "\t")
		if match := cargoFailure.FindStringSubmatch(line); match != nil {
			name = match[1] + match[2]
		} else if bulletName, ok := strings.CutPrefix(line, "● "); ok && bulletName != "Console" && isJest {
			name = bulletName
		}
		switch {
		case line == "● Test suite failed to run": // Jest names the file on the line before
			r.BuildErrors = append(r.BuildErrors, previous+" "+line)
		case textutil.ContainsAny(line, loadErrorMarkers...) || testFileName.MatchString(name) || isDiagnostic(line) || javaDiagnostic.MatchString(line):
			r.BuildErrors = append(r.BuildErrors, line)
		case strings.HasPrefix(line, "--> ") && strings.HasPrefix(previous, "error"): // rustc gives the location on the next line
			r.BuildErrors = append(r.BuildErrors, line+" "+previous)
		case len(fields) > 2 && (fields[0] == "FAIL" || fields[0] == "ok  "):
			for _, test := range goFailures {
				addFailure(test + " (" + fields[1] + ")")
			}
			if fields[0] == "FAIL" && len(goFailures) == 0 {
				addFailure(fields[1]) // TestMain or an init function failed
			}
			if goFailures, r.HasCount = nil, true; !strings.Contains(line, "[no tests to run]") {
				goPackageCount++
			}
		case strings.HasPrefix(line, "--- FAIL: "):
			goFailures = append(goFailures, name)
			goTestCount++
		case strings.HasPrefix(line, "--- PASS: "):
			goTestCount++
		case strings.Contains(line, "Tests run: ") && strings.Contains(line, "Time elapsed"): // Maven's line for a class
		case strings.HasSuffix(name, ", listed below:"): // GoogleTest's heading
		case name != "":
			addFailure(unstableParts.ReplaceAllString(name, ""))
		case textutil.ContainsAny(line, noTestsMarkers...):
			r.HasCount = true
		default:
			r.addCounts(line)
		}
		previous = line
	}
	for _, test := range goFailures {
		addFailure(test)
	}
	// Failures alone say nothing of how many tests ran.
	if r.ExecutedCount = max(r.ExecutedCount, 0) + goPackageCount; strings.Contains(output, "--- PASS: ") {
		r.ExecutedCount += max(goTestCount-goPackageCount, 0)
	}
	return r
}

// addCounts adds the numbers of line, if it is a runner's summary of tests.
func (r *TestReport) addCounts(line string) {
	tokens := tokenizeCountLine(line)
	counts := map[string]int{}
	for i, t := range tokens {
		if count, err := strconv.Atoi(findCount(tokens, i)); err == nil && !t.isNumber && (i == 0 || tokens[i-1].word != "expected") {
			counts[t.word] += count
		}
	}
	hasWord := func(words ...string) bool {
		return slices.ContainsFunc(tokens, func(t token) bool { return slices.Contains(words, t.word) })
	}
	if len(counts) == 0 || hasWord("suites", "files", "file", "found", "problem", "problems") {
		return
	}
	failedCount := counts["failed"] + counts["failing"] + counts["fail"] + counts["failure"] + counts["failures"] + counts["error"] + counts["errors"]
	passedCount := counts["passed"] + counts["passing"] + counts["pass"] + counts["xfailed"] + counts["xpassed"]
	r.FailedCount += failedCount
	switch first := tokens[0].word; {
	case hasWord("run") && hasWord("tests"): // Maven
		r.ExecutedCount += counts["run"] - counts["skipped"]
	case first == "ran" || first == "executed" || hasWord("example", "examples", "runs"):
		r.ExecutedCount += counts["test"] + counts["tests"] + counts["example"] + counts["examples"] + counts["runs"]
	case first == "ok" || (first == "failed" && !hasWord("passed")): // unittest, after its total
		r.ExecutedCount -= counts["skipped"]
		return
	case hasWord("passed", "passing", "pass", "failed", "failing", "fail", "skipped", "deselected"):
		r.ExecutedCount += passedCount + failedCount
	default:
		return
	}
	r.HasCount = true
}

// IsPassLine reports whether line only says that a test or a package has started or passed.
func IsPassLine(line string) bool {
	line = StripANSI(line)
	return textutil.HasAnyPrefix(line, passLinePrefixes...) || strings.HasSuffix(line, " ... ok") || strings.Contains(line, " PASSED ")
}
