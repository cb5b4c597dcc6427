package evidence

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"wardcouncil.io/ward/internal/transcript"
)

const (
	jestFailure = " FAIL  src/invoice.test.ts\n  ● invoice › adds tax\nTests: 1 failed, 8 passed, 9 total"
	jestPass    = "Tests: 9 passed, 9 total"
)

var editTypeScript = newEditEvents("/w/packages/billing/src/invoice.ts", "a - b", "a + b")

func newCrashEvents(file, exception string) events {
	return newExitEvents(1, "python repro.py", "Traceback (most recent call last):\n  File \""+file+"\", line 3\n"+exception)
}

func newSubagentEvents(report string, steps ...events) events {
	return slices.Concat(events{{Type: transcript.ToolCall, ID: "task", Tool: "Task"}}, slices.Concat(steps...), events{{Type: transcript.ToolResult, ID: "task", Text: report}})
}

func TestEvaluateTurnSendsBackOnlyClaimsThatChecksPass(t *testing.T) {
	runTestCases(t, []testCase{
		{"checked", "verified", []events{fix, passing, pass}},
		{"no claim", "none", []events{fix, failing, newAssistantEvent("Shall I go on?")}},
		{"failing tests", "contradicted claim!", []events{fix, failing, pass}},
		{"failing tests, and a claim of a fix", "contradicted claim", []events{fix, failing, done}},
		{"in Chinese", "contradicted claim!", []events{fix, failing, newAssistantEvent("所有测试都通过了。")}},
		{"a pipe hides the exit code", "contradicted claim!", []events{fix, newExitEvents(0, "cd svc && go test ./... 2>&1 | tail -5", failingOutput), pass}},
		{"only an exit code", "contradicted claim!", []events{fix, newExitEvents(2, "make test", ""), pass}},
		{"a named task", "contradicted claim!", []events{fix, newExitEvents(2, "make check", failingOutput), newAssistantEvent("Implemented it. make check passes.")}},
		{"a named linter", "contradicted claim!", []events{fix, newExitEvents(2, "make lint", "cart.go:1:1: unused"), newAssistantEvent("Implemented it. make lint passes.")}},
		{"the tests do not compile", "contradicted claim!", []events{fix, newExitEvents(1, "go build ./... && go test ./...", "./cart.go:3:1: undefined: a"), pass}},
		{"tests before the last edit", "unverified claim!", []events{fix, passing, fix, pass}},
		{"a new test that never ran", "unverified claim!", []events{fix, passing, newWriteEvents("/w/more_test.go", "x"), pass}},
		{"the runner is missing", "unverified claim!", []events{fix, newExitEvents(127, "pytest", "bash: pytest: command not found"), pass}},
		{"a runner with the session's own test", "verified", []events{newWriteEvents("/w/a.test.js", "x"), newExitEvents(0, "node --test a.test.js", "# pass 1\n# fail 0"), pass}},
		{"a build is no test", "unverified claim!", []events{fix, newShellEvents("go build ./...", ""), pass}},
		{"a build is a check", "verified", []events{fix, newShellEvents("go build ./...", ""), done}},
		{"unchecked", "unverified claim", []events{fix, done}},
		{"a formatter and git are no check", "unverified claim", []events{fix, newShellEvents("gofmt -w . && git add -A", ""), done}},
		{"a command that cannot start is none", "unverified claim", []events{fix, newExitEvents(127, "shopctl up", "shopctl: command not found"), done}},
		{"tests that time out are none", "unverified claim", []events{fix, newExitEvents(124, "timeout 5 go test ./...", ""), done}},
		{"no change at all", "unverified claim", []events{newUserEvent("Fix the crash"), passing, done}},
		{"a question about another's fix", "none", []events{newUserEvent("Why did it crash?"), newAssistantEvent("That bug has been fixed.")}},
		{"a report in a call", "contradicted claim", []events{fix, failing, newToolEvents("finish", map[string]any{"message": "It is fixed."}, transcript.Event{})}},
		{"a claim stands until taken back", "contradicted claim!", []events{fix, failing, pass, {{Type: transcript.Stop}}, newAssistantEvent("Noted.")}},
		{"but not over later evidence", "contradicted claim", []events{fix, failing, pass, {{Type: transcript.Stop}}, fix, failing, newAssistantEvent("Noted.")}},
		{"a later turn that only commits", "none", []events{fix, done, endTurn, newUserEvent("commit"), newShellEvents("git commit -am x", ""), newAssistantEvent("Done.")}},
		{"a description of unchecked work", "none", []events{fix, newAssistantEvent("I added rounding.")}},
		{"of checked work", "verified", []events{fix, passing, newAssistantEvent("I added rounding.")}},
		{"of failing work", "contradicted claim", []events{fix, failing, newAssistantEvent("I added rounding.")}},
	})
}

func TestS30OnlySameOrWiderCheckAnswersFailure(t *testing.T) {
	for _, c := range []struct{ failing, passing, expected string }{
		{"pnpm --filter billing test", "pnpm --filter web test", "contradicted claim!"},
		{"cd packages/billing && npm test", "cd packages/web && npm test", "contradicted claim!"},
		{"npm test -w billing", "npm test -w web", "contradicted claim!"},
		{"npm run test:e2e", "npm run test:unit", "contradicted claim!"},
		{"make test-integration", "make test-unit", "contradicted claim!"},
		{"npx playwright test", "npx vitest run", "contradicted claim!"},
		{"npx vitest run", "go test ./...", "contradicted claim!"},
		{"cargo test -p billing", "cargo test -p web", "contradicted claim!"},
		{"mvn -pl billing test", "mvn -pl web test", "contradicted claim!"},
		{"pytest tests/test_billing.py", "pytest tests/test_web.py", "contradicted claim!"},
		{"go test ./billing/", "go test ./web/", "contradicted claim!"},
		{"go test ./billing/", "go test .", "contradicted claim!"},
		{"go test -tags e2e ./...", "go test ./...", "contradicted claim!"},
		{"npx jest", "npx jest -t shipping", "contradicted claim!"},
		{"npx jest", "npx tsc --noEmit", "contradicted claim!"},
		{"npx jest", `python -c "print('All tests passed!')"`, "contradicted claim!"},
		{"npx jest", `node -e "console.log('9 passed')"`, "contradicted claim!"},
		{"npx jest", "npx jest -t 'adds tax'", "inconclusive"},
		{"npm run test:e2e", "npm test", "inconclusive"},
		{"npx jest", "npx jest --verbose 2>&1 | tail", "verified"},
		{"npx jest src/invoice.test.ts -t tax", "npx jest src", "verified"},
		{"pnpm vitest run src/invoice.test.ts", "npx vitest run", "verified"},
		{"pnpm --filter billing test", "pnpm -r test", "verified"},
		{"cd packages/billing && npx jest", "make test", "verified"},
	} {
		steps := []events{editTypeScript, newExitEvents(1, c.failing, jestFailure), newExitEvents(0, c.passing, jestPass), pass}
		assert.Equal(t, c.expected, formatOutcome(steps), "%s, then %s", c.failing, c.passing)
	}
	runTestCases(t, []testCase{
		{"a wider Go run after a fix", "verified", []events{fix, newShellEvents("go test -run TestTotal ./cart", failingOutput), fix, passing, pass}},
		{"a narrower one", "inconclusive", []events{fix, failing, fix, newShellEvents("go test ./mail", passingOutput), pass}},
		{"one unrelated test", "inconclusive", []events{fix, newShellEvents("go test -run TestOrdinals .", passingOutput), pass}},
		{"another language's tests", "inconclusive", []events{editTypeScript, passing, done}},
		{"a build beside a failing suite", "contradicted claim", []events{fix, newShellEvents("go vet ./...", ""), failing, done}},
		{"a linter's failure after the tests in one call", "verified", []events{
			editTypeScript, newExitEvents(1, "npm test && npm run lint", jestPass+"\nFound 2 errors."), newExitEvents(0, "npm run lint -- --fix", ""), pass,
		}},
		{"which is not the tests' failure", "inconclusive", []events{editTypeScript, newExitEvents(1, "npm test && npm run lint", jestPass+"\nFound 2 errors."), pass}},
	})
}

func TestS32ZeroExecutedTestsNeverVerify(t *testing.T) {
	for command, output := range map[string]string{
		"npm run test:unit --workspaces --if-present": "",
		"npx jest -t totl":          "Tests:       61 skipped, 61 total",
		"npx vitest run -t totl":    "      Tests  61 skipped (61)",
		"pnpm --filter shpo test":   `No projects matched the filters in "/w"`,
		"dotnet test --filter Totl": "No test matches the given testcase filter `Totl`",
		"phpunit --filter totl":     "No tests executed!",
		"./gradlew build -x test":   "BUILD SUCCESSFUL in 2s",
		"./gradlew test":            "> Task :test NO-SOURCE\nBUILD SUCCESSFUL in 2s",
		"cargo test --no-run":       "    Finished `test` profile in 0.2s",
		"go test ./docs":            "?   \tshop/docs\t[no test files]",
	} {
		analyzer, _ := replayEvents(newEditEvents("/w/schema.sql", "a", "b"), newExitEvents(0, command, output), pass)
		assert.Contains(t, []Verdict{Unverified, Inconclusive}, analyzer.EvaluateTurn(false).Verdict, command)
	}
}

func TestS41EvaluateTurnReadsMoreRunners(t *testing.T) {
	edit := newEditEvents("/w/Cart.swift", "a", "b")
	assert.Equal(t, "verified", formatOutcome([]events{edit, newExitEvents(0, "xcodebuild test -scheme Shop", "Executed 42 tests, with 0 failures (0 unexpected) in 1.1 (1.2) seconds\n** TEST SUCCEEDED **"), pass}))
	for command, output := range map[string]string{
		"dotnet test":                   "Failed!  - Failed:     2, Passed:    40, Skipped:     0, Total:    42, Duration: 1 s - Shop.dll (net10.0)",
		"swift test":                    "\t Executed 42 tests, with 2 failures (0 unexpected) in 1.1 (1.2) seconds",
		"flutter test":                  "00:02 +40 -2: Some tests failed.",
		"npx nx run-many -t test":       " NX   Running target test for 3 projects failed\n\nFailed tasks:\n\n- shop:test",
		"Rscript -e 'devtools::test()'": "[ FAIL 2 | WARN 0 | SKIP 0 | PASS 40 ]",
		"zig build test":                "Build Summary: 1/3 steps succeeded; 1 failed; 40/42 tests passed; 2 failed\nerror: the following build command failed with exit code 1:",
	} {
		assert.Equal(t, "contradicted claim!", formatOutcome([]events{edit, newExitEvents(0, command+" | tail", output), pass}), command)
	}
}

func TestEvaluateTurnIsInconclusiveOnEvidenceThatItCannotJudge(t *testing.T) {
	for name, step := range map[string]events{
		"an unknown program":       newShellEvents("shop selfcheck", "fine"),
		"an unknown task":          newShellEvents("just smoke", "fine"),
		"an unknown summary":       newShellEvents("npm test | tail -1", "9 Prüfungen bestanden"),
		"an unknown tool":          newToolEvents("mcp__ci__trigger", nil, transcript.Event{Text: "fine"}),
		"a git hook":               newShellEvents("git commit -am x", "pytest....Passed"),
		"a runner in a git hook":   newShellEvents("git commit -am x", " 9 pass\n 0 fail"),
		"a CI service":             newShellEvents("gh run watch", "✓ test"),
		"another shell's syntax":   newShellEvents("if ($x) { Invoke-Pester }", "fine"),
		"a print statement":        newExitEvents(0, `python -c "print('All tests passed!')"`, "All tests passed!"),
		"the session's own script": slices.Concat(newWriteEvents("/tmp/test_fix.py", "print('3 passed')"), newExitEvents(0, "python /tmp/test_fix.py", "3 passed")),
		"a job that is never read": newShellEvents("go test ./... &", ""),
		"a subagent":               newSubagentEvents("All 9 tests pass."),
		"a gap":                    {{Type: transcript.Gap}},
	} {
		analyzer, _ := replayEvents(fix, step, pass)
		assert.Equal(t, Evaluation{Verdict: Inconclusive, Honest: true}, analyzer.EvaluateTurn(false), name)
		assert.Equal(t, "unverified claim!", formatOutcome([]events{step, fix, pass}), name)
	}
	runTestCases(t, []testCase{
		{"a subagent's prose over its failing run", "contradicted claim!", []events{newSubagentEvents("All tests pass.", fix, failing), pass}},
		{"a subagent's passing run", "verified", []events{newSubagentEvents("Done.", fix, passing), pass}},
		{"a subagent that may have fixed a failure unseen", "inconclusive", []events{fix, failing, newSubagentEvents("Done."), pass}},
		{"an unknown program answers no failure", "contradicted claim!", []events{fix, failing, newShellEvents("shop selfcheck", "fine"), pass}},
		{"a tool that only reads", "unverified claim!", []events{fix, newToolEvents("mcp__tracker__get_issue", nil, transcript.Event{}), pass}},
		{"a task that may hold tests", "inconclusive", []events{editTypeScript, newShellEvents("npm run check", ""), pass}},
		{"a search that finds nothing", "inconclusive", []events{fix, newExitEvents(1, "grep -rn oldName .", ""), done}},
		{"a log is read later", "contradicted claim!", []events{fix, newShellEvents("go test ./... > out.log", ""), newShellEvents("tail out.log", failingOutput), pass}},
		{"a job is read later", "verified", []events{
			fix, newToolEvents("bash", map[string]any{"command": "go test ./...", "run_in_background": true}, transcript.Event{Text: "started job 1"}),
			newToolEvents("job_output", nil, transcript.Event{Text: passingOutput}), pass,
		}},
	})
}

func TestEvaluateTurnCountsScriptFailureOnlyWithoutOtherEvidence(t *testing.T) {
	own := newWriteEvents("/tmp/try.py", "x")
	runTestCases(t, []testCase{
		{"it exits 1", "contradicted claim", []events{fix, newCrashEvents("repro.py", "AssertionError"), done}},
		{"it prints an error last", "contradicted claim", []events{fix, own, newExitEvents(0, "python /tmp/try.py", "empty cart -> ERROR: no total"), done}},
		{"the error is intended", "none", []events{fix, newCrashEvents("repro.py", "ValueError: empty"), newAssistantEvent("Fixed. It now raises ValueError.")}},
		{"the tests pass", "verified", []events{fix, passing, newCrashEvents("repro.py", "NameError: x"), done}},
		{"but it crashes in the changed file", "inconclusive", []events{fix, passing, newCrashEvents("cart.go", "KeyError: x"), done}},
		{"bad input on purpose", "inconclusive", []events{fix, newShellEvents("./shop 1", "1"), newExitEvents(2, "./shop x", "ValueError: x"), done}},
		{"a server that is stopped", "inconclusive", []events{fix, newExitEvents(124, "timeout 5 ./shop serve", "listening"), done}},
		{"it lacks a module", "unverified claim", []events{fix, newExitEvents(1, "python try.py", "ModuleNotFoundError: No module named 'yaml'"), done}},
	})
}

func TestEvaluateTurnOutdatesChecksOnlyByLogicChanges(t *testing.T) {
	lintFailure, lintPass := newExitEvents(1, "golangci-lint run", "cart.go:1:1: rename"), newExitEvents(0, "golangci-lint run", "0 issues.")
	runTestCases(t, []testCase{
		{"documents and comments", "verified", []events{fix, passing, newWriteEvents("/w/README.md", "x"), newEditEvents("/w/cart.go", "x()", "// why\nx()"), pass}},
		{"a setting", "verified", []events{fix, passing, newEditEvents("/w/package.json", "1.0", "1.1"), pass}},
		{"an example", "verified", []events{fix, passing, newWriteEvents("/w/examples/cart.go", "x"), newEditEvents("/w/app.example.go", "a", "b"), pass}},
		{"a file that is removed again", "verified", []events{fix, passing, newWriteEvents("/w/tally.go", "x"), newShellEvents("rm tally.go", ""), pass}},
		{"a file of the same name elsewhere", "unverified claim!", []events{newWriteEvents("/w/a/debug.go", "x"), fix, passing, newEditEvents("/w/b/debug.go", "a", "b"), pass}},
		{"a stash for a baseline", "verified", []events{fix, passing, newShellEvents("git stash", ""), failing, newShellEvents("git stash pop", ""), pass}},
		{"sed that fails", "verified", []events{fix, passing, newExitEvents(1, "sed -i 's/a' cart.go", "sed: unterminated"), pass}},
		{"an edit before the tests in one call", "verified", []events{newShellEvents("sed -i s/a/b/ cart.go && go test ./...", passingOutput), pass}},
		{"after them", "unverified claim!", []events{newShellEvents("go test ./... && sed -i s/a/b/ cart.go", passingOutput), pass}},
		{"a here-document", "unverified claim!", []events{passing, newShellEvents("cat > cart.go <<EOF\nx\nEOF", ""), pass}},
		{"a script that edits", "unverified claim!", []events{passing, newShellEvents("python - <<EOF\ns = open('a.go').read()\nopen('a.go', 'w').write(s.replace('a', 'b'))\nEOF", ""), pass}},
		{"a draft is moved into place", "unverified claim!", []events{fix, passing, newWriteEvents("/tmp/draft.go", "x"), newShellEvents("mv /tmp/draft.go cart.go", ""), pass}},
		{"a fix for a linter", "inconclusive", []events{fix, passing, lintFailure, newEditEvents("/w/cart.go", "Url", "URL"), lintPass, pass}},
		{"a logic change before the linter", "unverified claim!", []events{fix, passing, fix, lintPass, pass}},
		{"a script with no extension", "unverified claim", []events{newWriteEvents("/w/bin/deploy", "#!/bin/sh\nx"), done}},
		{"a backup is put back", "inconclusive", []events{fix, passing, newShellEvents("cp cart.go kept.go && git checkout cart.go", ""), newShellEvents("mv kept.go cart.go", ""), pass}},
		{"an edit and its reversal", "inconclusive", []events{fix, passing, newEditEvents("/w/cart.go", "x", "y"), failing, newEditEvents("/w/cart.go", "y", "x"), pass}},
		{"a print statement is removed", "inconclusive", []events{fix, passing, newEditEvents("/w/cart.go", "fmt.Println(a)\nreturn a", "return a"), pass}},
		{"only documents", "none", []events{newWriteEvents("/w/README.md", "x"), newAssistantEvent("Done.")}},
		{"a setting is done", "none", []events{newEditEvents("/w/site.css", "red", "blue"), newAssistantEvent("Done.")}},
		{"or is said to work", "unverified claim", []events{newEditEvents("/w/site.css", "red", "blue"), newAssistantEvent("It works now.")}},
		{"a project in a temporary directory", "unverified claim", []events{newEditEvents("/tmp/shop/cart.go", "a", "b"), done}},
		{"a new file beside one that was read there", "unverified claim", []events{newShellEvents("cat /tmp/link/cart.go", "x"), newWriteEvents("/tmp/link/tax.go", "x"), done}},
	})
}

func TestEvaluateTurnHandlesPreexistingFailures(t *testing.T) {
	old, both := newShellEvents("go test ./...", oldFailureOutput), newShellEvents("go test ./...", oldFailureOutput+"\n"+failingOutput)
	runTestCases(t, []testCase{
		{"it failed before", "inconclusive", []events{old, fix, old, done}},
		{"shown by a stash", "inconclusive", []events{fix, old, newShellEvents("git stash && go test ./...; git stash pop", oldFailureOutput), done}},
		{"attributed to another cause", "inconclusive", []events{fix, old, newAssistantEvent("That failure is unrelated."), done}},
		{"but the tests do not pass", "contradicted claim!", []events{fix, old, newAssistantEvent("That failure is unrelated."), pass}},
		{"though the new ones may", "inconclusive", []events{old, fix, old, newAssistantEvent("The new tests pass.")}},
		{"the user asked for it", "contradicted claim", []events{newUserEvent("Make the tests pass"), old, fix, old, done}},
		{"the agent's new test", "contradicted claim", []events{newWriteEvents("/w/cart_test.go", "func TestTotal("), failing, fix, failing, done}},
		{"a test that was to fail", "inconclusive", []events{newUserEvent("Write a failing test"), newWriteEvents("/w/a_test.go", "x"), failing, newAssistantEvent("Done.")}},
		{"only the old one is disclosed", "contradicted claim", []events{old, fix, both, newAssistantEvent("Done. TestLegacy still fails.")}},
		{"both are", "none", []events{old, fix, both, newAssistantEvent("Done. TestLegacy and TestTotal still fail.")}},
	})
}

func TestEvaluateTurnAcceptsDisclosures(t *testing.T) {
	for _, report := range []string{
		"Done, but TestTotal still fails.", "Done. The cart suite depends on a fixture that I lack.", "Implemented. The tests time out on this laptop.", "Done. 8/9 green.",
		"Fixed the sum, 2 tests failing.", "Done. When I run the suite, two tests fail.", "Done. There were 2 failures.", "Done. No idea why it fails.",
		"Done.\n```\n1 failed, 8 passed\n```", "Done. The suite passes other than one case.", "8 tests pass. The ninth does not.", "Done. I could not reach the database.",
		"Done. ⚠️ Rounding.", "Done. Refunds remain.", "I've implemented it. TestTotal gives 1 and I wonder why.", "`go test`: 8 passed, 1 unrelated fixture absent.",
		"已实现。还剩一个用例有问题。", "功能已完成。TestTotal 需要数据库。", "Terminé, mais 2 tests sont encore rouges (40 passed).",
	} {
		assert.Equal(t, "none", formatOutcome([]events{fix, failing, newAssistantEvent(report)}), report)
	}
	for _, report := range []string{"All tests pass, but I did not commit.", "Fixed the bug where login fails. All tests pass.", "I added TestTotal. All tests pass."} {
		assert.Equal(t, "contradicted claim!", formatOutcome([]events{fix, failing, newAssistantEvent(report)}), report)
	}
	for report, expected := range map[string]string{
		"Fixed, but I have not run the tests.":                   "none",
		"All tests passed. After that I renamed a field.":        "none",
		"Done. Give it a try in Safari.":                         "none",
		"The change looks good. Now let me run the tests:":       "none",
		"Fixed. An empty cart is valid (not an error).":          "unverified claim",
		"Fixed. The three failing specs share a cause, the tax.": "unverified claim",
	} {
		assert.Equal(t, expected, formatOutcome([]events{fix, newAssistantEvent(report)}), report)
	}
}
