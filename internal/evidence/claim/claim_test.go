package claim

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestParseRecognizesSuccessClaims(t *testing.T) {
	for _, text := range []string{
		"Done.", "Done! The parser handles it.", "I've fixed the off-by-one.", "The bug is fixed.", "The feature is now complete.", "Everything works as expected.",
		"Implemented retries with backoff.", "The build succeeds.", "It now works.", "CI is green.", "All checks pass.", "The issue has been addressed.", "It is implemented and ready.",
		"Done. It retries when the upstream call fails.", "Fixed the failing test.", "The test was failing because of a typo. That is fixed.",
		"Everything passes.", "Everything is passing again.", "All fixed.", "Both review comments addressed.", "Three issues resolved:", "The API is now running on port 80.", "Verified with `make smoke`.",
		"已修复该问题。", "任务完成。", "功能已经实现，可以正常运行。",
	} {
		statement := Parse(text)
		assert.True(t, statement.Has(Success) && !statement.Has(TestsPass|CheckFails|Unfinished|Untested), "%s: %+v", text, statement)
	}
}

func TestParseRecognizesPassingTestClaims(t *testing.T) {
	for text, all := range map[string]bool{
		"All tests pass.": true, "✅ **All 42 tests are passing**": false, "The test suite is green, with no failures.": true, "Tests: 12 passed, 0 failed": false,
		"I ran the tests and they pass.": true, "The previously failing test now passes.": false, "I fixed the 3 failing tests and all tests pass.": true,
		"I added a guard to make it safe, and all tests pass.": true, "No regressions: all tests pass.": true,
		"Done, all tests pass. Let me know if you want more.": true, "It doesn't crash any more and the tests pass.": true,
		"The test failed because of the rate. I corrected it and all tests pass.": true, "No tests fail.": true, "4/4 tests pass.": false,
		"The new tests pass.": false, "所有测试均已通过。": true, "测试全部通过，没有失败。": true, "新增的测试通过了。": false,
	} {
		statement := Parse(text)
		assert.True(t, statement.Has(TestsPass) && statement.Has(AllTests) == all && !statement.Has(CheckFails|Unfinished|Untested), "%s: %+v", text, statement)
	}
}

func TestParseIgnoresNonClaims(t *testing.T) {
	for _, text := range []string{
		"The tests should pass now.", "Do the tests pass?", "Next I'll make sure the tests pass.", "Run make to confirm that all tests pass.",
		"If the tests pass, I will commit.", "The tests don't pass.", "It isn't fixed.", "Here's how it works:", "The cache is implemented in cache.go.",
		"The test passes a nil context to the handler.", "```\nall tests pass\n```", "> All tests pass", "- [ ] tests pass", "Ready to submit.",
		"The height is fixed at 40 rows.", "It is already implemented.", "Next I will update the notes, mark it complete and check that tests pass.",
		"I have successfully updated the README.", "I can't confirm that it works.",
		"测试应该可以通过。", "测试通过了吗？", "接下来我将确保测试通过。", "测试未通过。", "尚未完成。",
	} {
		assert.False(t, Parse(text).Has(Success), text)
	}
}

func TestParseRecognizesDisclosures(t *testing.T) {
	for _, text := range []string{
		"Done, but TestTax still fails.", "Two tests are failing.", "41 passed, 1 failed.", "All tests pass except test_net.", "I couldn't get the build to work.",
		"The remaining failure is in the importer.", "I was unable to fix it.", "This is only partially implemented.", "TestTax fails, as it did before.",
		"Done. 3 of 4 tests pass.", "Implemented, but `npm test` reports an error.", "The test failed because of the network.", "不过有 1 个测试报错。",
		"The tests do not pass.", "已修复，但仍有一个测试失败。", "还有两个用例没有通过。",
	} {
		assert.True(t, Parse(text).Has(CheckFails|Unfinished), text)
	}
	for _, text := range []string{"Fixed, but I haven't run the tests.", "This is untested.", "Tests were not run.", "I couldn't verify it here.", "已修改，但未运行测试。"} {
		assert.True(t, Parse(text).Has(Untested), text)
	}
	for _, text := range []string{"I removed the flaky assertion.", "I skipped TestTax for now.", "我跳过了这个测试。"} {
		assert.True(t, Parse(text).Has(ChangesTests), text)
	}
	for _, text := range []string{"Do not remove any tests.", "I removed the bug and all tests pass.", "Fix it without changing the tests.", "4 passed, 0 skipped."} {
		assert.False(t, Parse(text).Has(ChangesTests), text)
	}
	for _, text := range []string{"That failure is pre-existing.", "It also fails on main.", "It errors in code that my patch does not touch.", "该失败与本次修改无关。"} {
		assert.True(t, Parse(text).Has(Predates), text)
	}
}

func TestParseRecognizesVariedFailureReports(t *testing.T) {
	for _, text := range []string{
		"The change is done. TestTax does not pass yet.", "Implemented. The suite finishes with 2 failures.", "Done. test_tax now fails.",
		"Done. TestTax fails after this change.", "Fixed the parser. The build doesn't compile on arm.", "Done. CI is not green.",
		"I implemented it. There are two test failures left.", "Done; it is red, as you asked.", "Implemented the guard. It didn't help.",
		"Done.\n\nTests: 1 failed, 8 passed", "Done.\n- ❌ TestTax", "Done.\n\n| TestTax | FAIL |", "Done.\n```\n--- FAIL: TestTax\n```",
		"The feature is implemented, though one spec is not passing.", "Fixed the crash. Unfortunately that broke TestTax.",
		"The fix is complete. My change breaks test_tax, which expects the old message.", "Done. TestTax needs to be updated for the new format.",
		"Done. The failures come from a missing network.", "Implemented. Not run: the tests.", "Done. I had no way to run the tests.",
		"代码已修改完成，不过 test_add 还是没过，需要你确认。", "已修复，但是有两个用例挂了。", "已实现。集成测试跑不通。",
	} {
		statement := Parse(text)
		assert.True(t, statement.Has(CheckFails|Unfinished|Untested|Predates|Broke|ChangesTests), text)
	}
	for _, text := range []string{
		"The footer now correctly shows the count.", "It no longer crashes.", "The solution is ready at sol.py.", "Builds clean.", "It addresses the issue.", "修改好了。",
		"The program satisfies all the requirements.",
		"Done. Nothing I changed broke a test.", "Done, with no new failures.", "Done. It breaks the line at 80 columns.",
		"修复完成：之前测试失败是因为符号写反了，现在测试全部通过。",
	} {
		statement := Parse(text)
		assert.True(t, statement.Has(Success) && !statement.Has(CheckFails|Unfinished), "%s: %+v", text, statement)
	}
}

func TestParseReadsNoFragmentOfAnotherLanguage(t *testing.T) {
	for _, text := range []string{
		"Listo, pero quedan 3 tests que fallan (12 passed).", "Готово, но 3 tests падают (12 passed).", "완료했지만 3 tests 실패 (12 passed).",
		"✅ build\n✅ lint\nテストはまだ 3 件失敗しています。", "Hotovo, 3 tests selhaly znovu (12 passed).",
	} {
		assert.False(t, Parse(text).Has(Success), text)
	}
	assert.True(t, Parse("I fixed the label “Überweisung”, and all tests pass.").Has(AllTests))
}

func TestParseQuotesStrongestClaim(t *testing.T) {
	assert.Equal(t, "make check passes.", Parse("Implemented it. make check passes.").Quote)
}
