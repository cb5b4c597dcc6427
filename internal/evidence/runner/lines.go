package runner

import (
	"strings"
	"unicode"

	"wardcouncil.io/ward/internal/textutil"
)

var (
	testFailures        = []string{"FAIL\t", "FAIL  ", "DO *NOT* COMMIT", "The following tests FAILED", "FAILURES!", "error: test failed", "npm ERR! Test failed", "** TEST FAILED", "Failed!  - ", "[ FAIL "}
	passSummaryPrefixes = []string{"ok  \t", "ok \t", "ok\t", "ok   ", "** TEST SUCCEEDED", "Passed!  - ", "OK (", "[ FAIL 0 "}
	testPasses          = []string{"--- PASS:", "All tests passed", "ALL TESTS PASSED"}

	testFailureMarkers = []string{": Some tests failed.", " tests failed after "}
	noTestsMarkers     = []string{
		"no tests ran", "No tests found", "No tests were found", "No test files found", "Ran 0 tests", "[no tests to run]", "[no test files]", " / 0 selected",
		"No projects matched", "No test matches", "No tests executed", ":test NO-SOURCE", "Executed 0 tests", "Tests are skipped", "No tests to run",
	}

	buildFailures = []string{
		"BUILD FAILED", "[INFO] BUILD FAILURE", "BUILD FAILURE", "[ERROR] COMPILATION ERROR", "[ERROR] Failed to execute goal", "[ERROR] [Help 1]",
		"Build FAILED", "make: ***", "make[1]: ***", "gmake: ***", "ninja: build stopped",
		"error: could not compile", "error: aborting due to", "collect2: error", "Failed to compile", "error during build",
		"npm ERR! code ELIFECYCLE", "npm error Lifecycle script", "ELIFECYCLE", "error Command failed with exit code",
		"Failed tasks:", "error: the following build command failed", "** BUILD FAILED", "error: script \"", "ERROR  run failed",
	}
	buildPasses = []string{"BUILD SUCCESS", "[INFO] BUILD SUCCESS", "Build succeeded", "Finished `", "All checks passed", "Success: no issues", "✓ built in"}

	notRunMarkers = []string{
		"command not found", "No module named pytest", "No module named 'pytest'", "issing script:", "No rule to make target",
		"unrecognized arguments", "can't open file",
		"ommand timed out", "timed out and has been killed", "[timed out after", "unittest.loader._FailedTest", "doesn't want to proceed", "held this call back",
	}

	// A failing test's name follows one of these prefixes, or precedes one of these suffixes.
	failureNamePrefixes = []string{"--- FAIL: ", "[  FAILED  ] ", "not ok ", "(fail) ", "rspec ./", "FAIL  "}
	failureNameSuffixes = []string{" ... FAILED", " ... FAIL", " ... ERROR", " <<< FAILURE!", " <<< ERROR!", " (Failed)"}

	crashPrefixes          = []string{"panic: ", "fatal error: ", "Segmentation fault", "Exception in thread ", "thread 'main' panicked", "Aborted (core", "Assertion failed", "AssertionError", "exit status "}
	stackFramePrefixes     = []string{"at ", "File \"", "from "}
	passMarkers            = []string{"PASS", "passed", "✓", "✔", "✅", "SUCCESS"}
	failureMarkers         = []string{"FAIL", "❌", "✗", "✘", "Test failed", "Tests failed", "测试失败"}
	expectedFailureMarkers = []string{
		"xpected fail", "as expected", "(expected)", "XFAIL", "hould fail", "orrectly", "FAIL_", "_FAIL", "PASS",
		"Expected:", "Actual:", "not reproduce", "NOT reproduce", "to reproduce", "before fix", "before the fix",
	}
	// A script that compares old and new behavior starts its line about the old behavior with one of these.
	oldBehaviorPrefixes = []string{"old ", "old:", "before", "original", "buggy"}
	// Alternatively, it prints them under these headings.
	oldCodeHeadings = []string{"OLD", "Old ", " old ", "BEFORE", "Before fix", "Before the fix", "efore:", "ORIGINAL", "riginal impl", "riginal code", "uggy", "BUGGY"}
	newCodeHeadings = []string{"NEW", "New ", " new ", "AFTER", "After", "after:", "FIXED", "Fixed", " fixed "}
)

// parseFailureName returns the test that a line reports as failing, if it does.
func parseFailureName(line string) string {
	for _, prefix := range failureNamePrefixes {
		if name, ok := strings.CutPrefix(line, prefix); ok && !strings.Contains(name, "# TODO") {
			name, _, _ = strings.Cut(strings.TrimLeft(name, "0123456789- "), " (")
			if start := strings.LastIndex(name, " ["); start > 0 && strings.HasSuffix(name, "s]") { // Bun's duration
				name = name[:start]
			}
			return name
		}
	}
	for _, suffix := range failureNameSuffixes {
		if name, _, ok := strings.Cut(line, suffix); ok {
			name, _, _ = strings.Cut(name, " Time elapsed")
			return name
		}
	}
	word, rest, _ := strings.Cut(line, " ")
	switch {
	case (word == "FAILED" || word == "ERROR") && strings.Contains(rest, ".py"): // pytest
		name, _, _ := strings.Cut(rest, " ")
		return name
	case (word == "FAIL:" || word == "ERROR:") && strings.HasPrefix(rest, "test") && strings.Contains(rest, " ("): // unittest
		return rest
	case strings.HasPrefix(rest, "FAILED") && strings.Contains(word, "::"): // pytest -v
		return word
	case word == "✖" && strings.HasSuffix(rest, "ms)"): // node
		return rest[:max(0, strings.LastIndex(rest, " ("))]
	case strings.HasSuffix(line, " FAILED") && strings.Contains(line, " > "): // Gradle
		return strings.TrimSuffix(line, " FAILED")
	}
	return ""
}

// isTodo reports whether line is a Node.js todo test, which is allowed to fail.
func isTodo(line string) bool {
	return textutil.HasAnyPrefix(line, "✖ ", "⚠ ") && strings.Contains(line, "ms) # ")
}

// isDiagnostic recognizes a compiler's error.
func isDiagnostic(line string) bool {
	if strings.HasPrefix(line, "error[E") || strings.Contains(line, " error TS") {
		return true
	}
	file, rest, _ := strings.Cut(line, ":")
	if rest == "" || !unicode.IsDigit(rune(rest[0])) || strings.Contains(file, " ") || !strings.Contains(file, ".") {
		return false
	}
	message := strings.TrimLeft(rest, "0123456789:")
	withColumn := strings.Count(rest[:len(rest)-len(message)], ":") == 2
	if strings.HasSuffix(file, ".go") {
		return withColumn // without one, it is what a test logged
	}
	return strings.HasPrefix(message, " error:") || strings.HasPrefix(message, " fatal error:")
}

// isCrash reports whether line is a fatal error, such as an exception's name and message.
func isCrash(line string) bool {
	name, _, _ := strings.Cut(line, ":")
	name, _, _ = strings.Cut(name, " [")
	inRuby := strings.HasSuffix(name, ".rb") && strings.HasSuffix(line, "Error)")
	exception := !strings.Contains(name, " ") && name != "Error" && (strings.HasSuffix(name, "Error") || strings.HasSuffix(name, "Exception"))
	return textutil.HasAnyPrefix(line, crashPrefixes...) || strings.Contains(line, "(core dumped)") || inRuby || exception
}

func hasFailureMarker(line string) bool {
	return textutil.ContainsAny(line, failureMarkers...) && !textutil.ContainsAny(line, expectedFailureMarkers...) && !textutil.HasAnyPrefix(strings.ToLower(line), oldBehaviorPrefixes...)
}

func hasPassMarker(line string) bool { return textutil.ContainsAny(line, passMarkers...) }
