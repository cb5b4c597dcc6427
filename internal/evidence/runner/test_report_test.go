package runner

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestParseTestReportNamesAndCountsTests(t *testing.T) {
	for output, expected := range map[string]TestReport{
		"--- FAIL: TestA (0.00s)\n    a_test.go:4: got 2\nFAIL\nFAIL\tshop/a\t0.1s\n--- FAIL: TestA (0.00s)\nFAIL\tshop/b\t0.1s\nok  \tshop/c\t(cached)\n?   \tshop/d\t[no test files]": {
			FailedTests: []string{"TestA (shop/a)", "TestA (shop/b)"}, ExecutedCount: 3,
		},
		"--- PASS: TestA (0.00s)\n--- PASS: TestB (0.00s)\n--- SKIP: TestC (0.00s)\nok  \tshop\t0.1s": {ExecutedCount: 2},
		"ok  \tshop\t0.1s [no tests to run]": {},
		"FAILED tests/test_a.py::test_b - assert 1 == 2\n!!! stopping after 1 failures !!!\n=== 1 failed, 3 passed, 1 skipped in 0.12s ===": {
			FailedTests: []string{"tests/test_a.py::test_b"}, FailedCount: 1, ExecutedCount: 4, IsIncomplete: true,
		},
		"3 examples, 1 failure\nrspec ./spec/cart_spec.rb:12 # Cart adds up":                     {FailedTests: []string{"Cart adds up"}, FailedCount: 1, ExecutedCount: 3},
		"=== 3 skipped in 0.01s ===":                                                             {},
		"FAIL: test_b (tests.A.test_b)\nRan 3 tests in 0.001s\n\nFAILED (failures=1, skipped=1)": {FailedTests: []string{"test_b (tests.A.test_b)"}, FailedCount: 1, ExecutedCount: 2},
		"test tests::a ... FAILED\n---- tests::a stdout ----\ntest result: FAILED. 2 passed; 1 failed; 0 ignored; 0 measured; 0 filtered out; finished in 0.00s\n" +
			"test src/lib.rs - add (line 5) ... FAILED\ntest result: FAILED. 0 passed; 1 failed; 0 ignored; 0 measured; 0 filtered out; finished in 0.00s": {
			FailedTests: []string{"tests::a", "src/lib.rs - add"}, FailedCount: 2, ExecutedCount: 4,
		},
		"[ERROR] Tests run: 3, Failures: 1, Errors: 0, Skipped: 1, Time elapsed: 0.1 s <<< FAILURE! -- in shop.CartTest\n" +
			"[ERROR] shop.CartTest.total -- Time elapsed: 0.02 s <<< FAILURE!\n[ERROR] Tests run: 3, Failures: 1, Errors: 0, Skipped: 1": {
			FailedTests: []string{"shop.CartTest.total"}, FailedCount: 1, ExecutedCount: 2,
		},
		"✔ a (1ms)\n✖ adds up (0.5ms)\nℹ tests 2\nℹ suites 0\nℹ pass 1\nℹ fail 1\nℹ skipped 0\n✖ failing tests:\n✖ adds up (0.5ms)": {FailedTests: []string{"adds up"}, FailedCount: 1, ExecutedCount: 2},
		" FAIL  a.test.ts > cart > adds up\n Test Files  1 failed (1)\n      Tests  1 failed | 2 passed (3)":                        {FailedTests: []string{"a.test.ts > cart > adds up"}, FailedCount: 1, ExecutedCount: 3},
		"  ● cart › adds up\nTest Suites: 1 failed, 1 total\nTests:       1 failed, 2 passed, 3 total":                              {FailedTests: []string{"cart › adds up"}, FailedCount: 1, ExecutedCount: 3},
	} {
		expected.HasCount = true
		assert.Equal(t, expected, ParseTestReport(output), output)
		assert.Equal(t, expected, ParseTestReport(strings.ReplaceAll(output, "\n", "\r\n")), output)
	}
}

func TestParseTestReportSeparatesBuildErrorsFromTests(t *testing.T) {
	for output, file := range map[string]string{
		"./a_test.go:5:2: undefined: Fee\nFAIL\tshop [build failed]": "a_test.go",
		"ERROR tests/test_a.py":                                                  "test_a.py",
		"error: expected `;`\n --> tests/a.rs:2:1":                               "a.rs",
		"[ERROR] /shop/src/test/java/CartTest.java:[7,21] cannot find symbol":    "CartTest.java",
		" FAIL  a.test.ts [ a.test.ts ]":                                         "a.test.ts",
		"✖ test/a.test.js (50.1ms)":                                              "a.test.js",
		"FAIL src/a.test.js\n  ● Test suite failed to run\nTests:       0 total": "a.test.js",
	} {
		report := ParseTestReport(output)
		assert.Empty(t, report.FailedTests, output)
		assert.Contains(t, strings.Join(report.BuildErrors, "\n"), file)
	}
}
