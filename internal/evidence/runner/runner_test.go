package runner

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestParseOutputRecognizesRunners(t *testing.T) {
	for name, output := range map[string]struct{ passes, fails string }{
		"go":       {"ok  \tshop/cart\t0.01s\n?   \tshop\t[no test files]", "ok  \tshop/a\t0.1s\n--- FAIL: TestTotal (0.00s)\nFAIL\nFAIL\tshop/cart\t0.01s"},
		"pytest":   {"==== 7 passed, 1 xfailed, 2 warnings in 0.12s ====", "==== 1 failed, 6 passed in 61.20s (0:01:01) ===="},
		"unittest": {"Ran 3 tests in 0.001s\n\nOK (skipped=1, expected failures=2)", "Ran 3 tests in 0.001s\n\nFAILED (errors=1)"},
		"jest":     {"Tests:       4 passed, 4 total", "\x1b[1mTests:\x1b[22m       \x1b[31m1 failed\x1b[39m, 3 passed, 4 total\r\n"},
		"vitest":   {" Test Files  2 passed (2)\n      Tests  9 passed (9)", "      Tests  1 failed | 8 passed (9)"},
		"mocha":    {"  5 passing (12ms)", "  4 passing (12ms)\n  1 failing"},
		"node":     {"# tests 3\n# pass 3\n# fail 0", "ℹ tests 3\nℹ pass 2\nℹ fail 1"},
		"bun":      {" 3 pass\n 0 fail", " 2 pass\n 1 fail"},
		"cargo": {
			"test result: ok. 4 passed; 0 failed; 0 ignored; 0 measured; 0 filtered out; finished in 0.00s",
			"test result: FAILED. 3 passed; 1 failed; 0 ignored; 0 measured; 0 filtered out; finished in 0.00s",
		},
		"maven":    {"[INFO] Tests run: 5, Failures: 0, Errors: 0, Skipped: 1", "[ERROR] Tests run: 5, Failures: 0, Errors: 2, Skipped: 0"},
		"gradle":   {"BUILD SUCCESSFUL in 3s", "CartTest > total() FAILED\n3 tests completed, 1 failed"},
		"rspec":    {"12 examples, 0 failures, 1 pending", "12 examples, 1 failure"},
		"minitest": {"3 runs, 9 assertions, 0 failures, 0 errors, 0 skips", "3 runs, 9 assertions, 0 failures, 1 errors, 0 skips"},
		"ctest":    {"100% tests passed, 0 tests failed out of 3", "67% tests passed, 1 tests failed out of 3"},
		"gtest":    {"100% tests passed, 0 tests failed out of 1\n[  PASSED  ] 3 tests.", "[  PASSED  ] 2 tests.\n[  FAILED  ] 1 test, listed below:"},
		"unity":    {"3 Tests 0 Failures 0 Ignored\nOK", "3 Tests 1 Failures 0 Ignored"},
		"tsc":      {"Found 0 errors.", "src/a.ts(3,1): error TS2304: Cannot find name 'x'."},
		"rustc":    {"    Finished `dev` profile in 0.2s", "error[E0425]: cannot find value `x`"},
		"gcc":      {"BUILD SUCCESS", "main.c:3:5: error: expected ';'"},
	} {
		good, bad := ParseOutput(output.passes), ParseOutput(output.fails)
		assert.True(t, good.Passed && !good.Failed && !good.HasFailureText, "%s: %+v", name, good)
		assert.True(t, bad.Failed, "%s: %+v", name, bad)
	}
}

func TestParseOutputPrefersSummaryToLoggedErrors(t *testing.T) {
	const logged = "a.c:3:5: error: bad token\n3 errors\nnot ok 1 - x\nFAIL: simulated\n"
	for _, summary := range []string{"ok  \tshop\t0.1s", "3 passed in 0.1s", "Ran 3 tests in 0.1s\nOK", "# pass 3\n# fail 0", "Tests run: 3, Failures: 0"} {
		before, after := ParseOutput(logged+summary), ParseOutput(summary+"\n"+logged)
		assert.True(t, before.Passed && !before.Failed && !before.HasFailureText, summary)
		assert.True(t, after.Failed, summary)
	}
	assert.True(t, ParseOutput("--- FAIL: TestTotal\nok  \tshop/other\t0.1s").Failed)
}

func TestParseOutputIgnoresNodeTodoFailures(t *testing.T) {
	todo := ".X\n\nFailed tests:\n\n✖ emoji (0.7ms) # TODO\n  AssertionError [ERR_ASSERTION]: 1 == 2\n      at a.js:2:9\n"
	assert.Equal(t, Summary{}, ParseOutput(todo))
	s := ParseOutput(todo + "✖ total (0.1ms)\n  AssertionError [ERR_ASSERTION]: 1 == 3\n")
	assert.True(t, s.Failed)
	assert.Equal(t, []string{"total"}, s.Failures)
}

func TestParseOutputReportsEmptyRunAsNotRun(t *testing.T) {
	for _, output := range []string{
		"?   \tshop\t[no test files]", "ok  \tshop\t0.1s [no tests to run]", "No tests were found!!!", "== 1 skipped, 3 deselected in 0.01s ==",
		"Finished `test` profile\ntest result: ok. 0 passed; 0 failed; 0 ignored; 0 measured; 3 filtered out",
	} {
		assert.True(t, ParseOutput(output).NotRun, output)
		assert.False(t, ParseOutput("ok  \tshop/a\t0.1s\n"+output).NotRun, output)
	}
}

func TestParseOutputListsFailureNames(t *testing.T) {
	for output, name := range map[string]string{
		"    --- FAIL: TestTotal/empty (0.00s)":          "TestTotal/empty",
		"FAILED tests/test_a.py::test_b - assert 1 == 2": "tests/test_a.py::test_b",
		"FAIL: test_b (tests.A)":                         "test_b (tests.A)",
		"test cart::total ... FAILED":                    "test cart::total",
		"not ok 2 - adds up":                             "adds up",
		"  ● cart › adds up":                             "cart › adds up",
		"./cart.go:12:3: undefined: total":               "./cart.go::: undefined: total",
	} {
		assert.Equal(t, []string{name}, ParseOutput(output).Failures)
	}
}

func TestParseOutputDetectsFailureTextInScripts(t *testing.T) {
	for output, hasFailureText := range map[string]bool{
		"case 1: PASS\ncase 2: FAIL\ndone":                                                true,
		"❌ totals differ":                                                                 true,
		"Traceback (most recent call last):\n  x\nKeyError: 'a'":                          true,
		"FAILED as expected":                                                              false,
		"retrying after 3 errors from the server":                                         false,
		"test_handles_failure ... ok":                                                     false,
		"TypeError: expected a string\nnext case: fine":                                   false,
		"FAILURE: did not reproduce the bug":                                              false,
		"    a_test.go:4: error: connection refused\n--- PASS: TestRetry (0.00s)":         false,
		"Traceback (most recent call last):\r\n  x\r\nshop.NotReady: too early":           true,
		"Exception in thread \"main\" a.B\n" + strings.Repeat("\tat a.C(C.java:3)\n", 20): true,
		"cart.rb:3:in `<main>': undefined method `x' (NoMethodError)":                     true,
		"Old behaviour: ❌ cut\nNew behaviour: ✅ kept":                                     false,
		"Error 404":                  false,
		"Requests: 2000\nErrors: 83": false,
		"Passed: 3\nFailed: 1":       true,
		"With the OLD code\nFAILED: cut\nWith the NEW code\nPASSED":      false,
		"With the OLD code\nFAILED: cut\nWith the NEW code\nFAILED: cut": true,
		"ValueError: caught\n" + strings.Repeat("fine\n", 9):             false,
	} {
		s := ParseOutput(output)
		assert.Equal(t, hasFailureText, s.HasFailureText || s.Failed, output)
	}
	noisy := ParseOutput("ERROR cart.py logged on purpose\nsh: x: command not found\n=== 3 passed in 0.1s ===")
	assert.True(t, noisy.Passed && !noisy.Failed && !noisy.NotRun)
	assert.False(t, ParseOutput("Ran 0 tests in 0.0s\n\nOK").Passed)
	assert.True(t, ParseOutput("bash: pytest: command not found").NotRun)
}

func TestParseOutputIgnoresBulletsOutsideTestRuns(t *testing.T) {
	for _, output := range []string{"●  (SSG)  prerendered as static HTML", "● nginx.service - web server", "● Console\nTests: 2 passed, 2 total"} {
		assert.False(t, ParseOutput(output).Failed, output)
	}
	assert.Equal(t, []string{"adds up"}, ParseOutput("  ● adds up\nTests: 1 failed, 1 total").Failures)
}

func TestEndsInPassingSummary(t *testing.T) {
	for output, expected := range map[string]bool{
		"ok  \tshop\t0.1s\n?   \tshop/cmd\t[no test files]\n":                          true,
		"Tests:       3 passed, 3 total\nSnapshots:   0 total\nTime:        1 s\n":     true,
		" 13 pass\n 0 fail\n 20 expect() calls\nRan 13 tests across 2 files. [9.00ms]": true,
		"ok  \tshop\t0.1s\nFAIL\n":                                                     false,
		"9 passed in 0.2s\nmake: *** [Makefile:3: test] Error 1":                       false,
		"Tests:       3 passed, 3 total\nsrc/a.ts: x is never used":                    false,
		"Jest: coverage threshold for lines not met\nTests:       3 passed, 3 total":   false,
		"": false,
	} {
		assert.Equal(t, expected, EndsInPassingSummary(output), output)
	}
}
