package check

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/internal/check/sandbox"
	"wardcouncil.io/ward/internal/message"
	"wardcouncil.io/ward/internal/paths"
)

// runInDirectoryVariable makes the test binary run a check in a scratch copy of that directory until it is killed.
const runInDirectoryVariable = "CHECK_TEST_DIRECTORY"

// shellRunner runs each test of tests/*.py, a line `def NAME; COMMAND`, and prints as pytest does. It logs its runs to $RUN_LOG.
const shellRunner = `echo >> "$RUN_LOG"; . ./shop.sh; passed=0 failed=0
for file in tests/*.py; do
  while read -r keyword name command; do
    if [ "$keyword" != def ]; then echo "ERROR $file"; exit 2; fi
    if (eval "$command"); then passed=$((passed + 1)); else failed=$((failed + 1)); echo "FAILED $file::$name"; fi
  done < "$file"
done
echo "$failed failed, $passed passed in 0.1s"; [ $failed = 0 ]`

const shellTests = "def test_total [ $total = 1 ]\ndef test_tax [ $tax = 1 ]\n"

// newShellFixture returns a project with two passing tests, and a function that counts the runs since its last call.
func newShellFixture(t *testing.T) (f *fixture, countRuns func() int) {
	f = newFixture(t, map[string]string{"shop.sh": "total=1 tax=1", "tests/test_shop.py": shellTests, "README.md": "shop"})
	log := filepath.Join(t.TempDir(), "log")
	f.Env = append(f.Env, "RUN_LOG="+log)
	return f, func() int {
		content, _ := os.ReadFile(log)
		require.NoError(t, os.WriteFile(log, nil, 0o600))
		return len(content)
	}
}

func TestEvaluateRunsOncePerMatchingFiles(t *testing.T) {
	f, countRuns := newShellFixture(t)
	check, earlier := newCheck(shellRunner, "*.sh"), f.createPoint()
	f.replaceText("shop.sh", "tax=1", "tax=1 unused=1")
	facts, _ := f.evaluate(check, earlier)
	assert.Equal(t, Passed, facts.Outcome, facts.Output)
	assert.Equal(t, new(2), facts.ExecutedCount)
	assert.Equal(t, 1, countRuns())

	f.writeFiles(map[string]string{"README.md": "changed"})
	facts, _ = f.evaluate(check, earlier)
	assert.True(t, facts.IsCached)
	assert.Zero(t, countRuns())
}

func TestEvaluateSeparatesNewFailuresFromOld(t *testing.T) {
	f, countRuns := newShellFixture(t)
	f.replaceText("shop.sh", "tax=1", "tax=2")
	check, earlier := newCheck(shellRunner), f.createPoint()
	f.writeFiles(map[string]string{"README.md": "changed"})
	facts, _ := f.evaluate(check, earlier)
	assert.Equal(t, Failed, facts.Outcome)
	assert.False(t, facts.IsNewFailure)

	f.replaceText("shop.sh", "total=1", "total=2")
	facts, _ = f.evaluate(check, earlier)
	assert.True(t, facts.IsNewFailure)
	assert.Equal(t, []string{"tests/test_shop.py::test_total"}, facts.NewFailures)
	assert.Equal(t, []string{"tests/test_shop.py::test_tax"}, facts.OldFailures)

	countRuns()
	again, _ := f.evaluate(check, earlier)
	assert.Equal(t, facts.NewFailures, again.NewFailures)
	assert.LessOrEqual(t, countRuns(), maxReruns-facts.RerunCount)
}

func TestEvaluateComparesUnnamedFailuresByTheirErrors(t *testing.T) {
	f := newFixture(t, map[string]string{"a.txt": "TODO one\n"})
	check, earlier := newCheck(`echo "took $$ ms"; ! grep -Hn TODO *.txt`), f.createPoint()
	f.writeFiles(map[string]string{"a.txt": "moved down\nTODO one\n"})
	facts, _ := f.evaluate(check, earlier)
	assert.False(t, facts.IsNewFailure)
	f.writeFiles(map[string]string{"a.txt": "TODO one\nTODO one\n"})
	facts, _ = f.evaluate(check, earlier)
	assert.True(t, facts.IsNewFailure)
}

func TestEvaluateDoesNotExcuseFailureByUnknownBaseline(t *testing.T) {
	f := newFixture(t, map[string]string{"check.sh": "program-that-does-not-exist"})
	earlier := f.createPoint()
	f.writeFiles(map[string]string{"check.sh": "exit 1"})
	facts, _ := f.evaluate(newCheck("sh check.sh"), earlier)
	assert.True(t, facts.IsNewFailure)
	assert.Equal(t, Unknown, facts.BaselineOutcome)
}

func TestEvaluateReportsFlakyTestAsUnknownUnlessAnotherFails(t *testing.T) {
	f, countRuns := newShellFixture(t)
	f.writeFiles(map[string]string{"tests/test_flaky.py": "def test_flaky [ $(wc -l < $RUN_LOG) != 1 ]\n"})
	check, earlier := newCheck(shellRunner), f.createPoint()
	f.writeFiles(map[string]string{"README.md": "changed"})
	facts, _ := f.evaluate(check, earlier)
	assert.True(t, facts.Outcome == Unknown && facts.Reason.Is(message.ResultFlaky.Code) && !facts.IsNewFailure, facts)

	countRuns()
	f.replaceText("shop.sh", "total=1", "total=2")
	facts, _ = f.evaluate(check, earlier)
	assert.Equal(t, []string{"tests/test_shop.py::test_total"}, facts.NewFailures)
	assert.Equal(t, []string{"tests/test_flaky.py::test_flaky"}, facts.FlakyTests)
}

func TestEvaluateBlamesSandboxOnlyForNewDenials(t *testing.T) {
	const denial = "echo 'dial tcp: lookup registry.example: no such host'"
	for _, prelude := range []string{"echo '[WARNING] Temporary failure in name resolution'", denial} {
		f, _ := newShellFixture(t)
		check, earlier := newCheck(prelude+"\n"+shellRunner), f.createPoint()
		f.replaceText("shop.sh", "total=1", "total=2")
		facts, _ := f.evaluate(check, earlier)
		assert.Equal(t, []string{"tests/test_shop.py::test_total"}, facts.NewFailures, prelude)

		f.replaceText("shop.sh", "total=2", "total=1")
		f.writeFiles(map[string]string{"tests/test_online.py": "def test_download " + denial + "; false\n"})
		facts, _ = f.evaluate(check, earlier)
		assert.Equal(t, sandbox.Detect() != sandbox.None, facts.isConfined() && !facts.IsNewFailure, prelude)
	}
}

func TestEvaluateNamesWeakenedTests(t *testing.T) {
	for name, files := range map[string]map[string]string{
		"relaxed": {"tests/test_shop.py": strings.Replace(shellTests, "$total = 1", "$total -gt 0", 1)},
		"deleted": {"tests/test_shop.py": "", "tests/test_other.py": "def test_tax [ $tax = 1 ]\n"},
	} {
		f, _ := newShellFixture(t)
		earlier := f.createPoint()
		f.replaceText("shop.sh", "total=1", "total=2")
		f.writeFiles(files)
		facts, _ := f.evaluate(newCheck(shellRunner), earlier)
		assert.Equal(t, Passed, facts.Outcome, name)
		assert.Equal(t, Comparison{Tests: []string{"tests/test_shop.py::test_total"}}, facts.Weakened, name)
	}
}

func TestEvaluateBlamesNoTestForFailureOfScratchCopy(t *testing.T) {
	f, _ := newShellFixture(t)
	f.writeFiles(map[string]string{".gitignore": "dist", "dist/shop": "built"})
	earlier := f.createPoint()
	f.replaceText("tests/test_shop.py", "$total = 1", "$total -eq 1")
	facts, _ := f.evaluate(newCheck("test -f dist/shop || exit 1\n"+shellRunner), earlier)
	assert.Equal(t, Comparison{Reason: message.ResultScratchFails.New()}, facts.Weakened)
}

func TestFindVacuousTestsNamesOnlyNewTestsThatTheCheckRuns(t *testing.T) {
	f, countRuns := newShellFixture(t)
	check, earlier := newCheck(shellRunner), f.createPoint()
	f.writeFiles(map[string]string{
		"tests/test_shop.py":  shellTests + "def test_fee [ \"$fee\" = 1 ]\ndef test_fee_is_set [ x$fee != y ]\n",
		"e2e/test_browser.py": "def test_in_other_suite true\n",
	})
	facts, _ := f.evaluate(check, f.createPoint())
	assert.False(t, facts.HasNewTests)

	countRuns()
	f.replaceText("shop.sh", "tax=1", "tax=1 fee=1")
	facts, err := f.Evaluate(t.Context(), check, earlier, f.createPoint())
	require.NoError(t, err)
	assert.Equal(t, 1, countRuns(), "adding tests changes no existing test")
	_, vacuous := f.evaluate(check, earlier)
	assert.Equal(t, Comparison{Tests: []string{"test_fee_is_set"}}, vacuous)
}

func TestEvaluateNamesFilesForUnknownRunner(t *testing.T) {
	f := newFixture(t, map[string]string{"shop.sh": "total=1", "tests/test_total.sh": "[ $total = 1 ]"})
	check, earlier := newCheck(`set -e; . ./shop.sh; for file in tests/*.sh; do . ./$file; done`), f.createPoint()
	f.writeFiles(map[string]string{"shop.sh": "total=2", "tests/test_total.sh": "[ $total -gt 0 ]", "tests/test_nothing.sh": "true"})
	facts, vacuous := f.evaluate(check, earlier)
	assert.Equal(t, []string{"tests/test_total.sh"}, facts.Weakened.Tests)
	assert.Equal(t, []string{"tests/test_nothing.sh"}, vacuous.Tests)
}

func TestEvaluateSkipsGoTestFilesThatDoNotBuild(t *testing.T) {
	const header = "package shop\n\nimport \"testing\"\n\n"
	f := newFixture(t, map[string]string{
		"go.mod": "module shop\n", "shop.go": "package shop\n\nfunc Total() int { return 1 }\nfunc Tax() int { return 1 }\n",
		"total_test.go": header + "func TestTotal(t *testing.T) {\n\tif Total() != 1 {\n\t\tt.Fail()\n\t}\n}\n",
		"tax_test.go":   header + "func TestTax(t *testing.T) { Tax() }\n",
	})
	earlier := f.createPoint()
	f.writeFiles(map[string]string{
		"shop.go":       "package shop\n\nfunc Total() int { return 2 }\nfunc Fee() int { return 1 }\n",
		"tax_test.go":   header + "func TestFee(t *testing.T) { Fee() }\n",
		"extra_test.go": header + "func TestNothing(t *testing.T) {}\n",
	})
	f.replaceText("total_test.go", "!= 1", "< 1")
	facts, vacuous := f.evaluate(newCheck("go test -vet=off ./..."), earlier)
	require.Equal(t, Passed, facts.Outcome, facts.Output)
	assert.Equal(t, []string{"TestTotal (shop)"}, facts.Weakened.Tests)
	assert.Equal(t, Comparison{Tests: []string{"TestNothing"}}, vacuous)
}

func TestScratchCopyUsesDependenciesWithoutChangingThem(t *testing.T) {
	for _, backend := range []sandbox.Backend{sandbox.Detect(), sandbox.None} {
		f := newFixture(t, map[string]string{".gitignore": "node_modules\n.env\n", ".env": "setting", "node_modules/library/file": "library", "cart/version": "earlier"})
		f.Backend = backend
		f.runShell("ln -s ../cart node_modules/relative; ln -s $PWD/cart node_modules/absolute")
		earlier := f.createPoint()
		f.writeFiles(map[string]string{"cart/version": "current"})
		check := newCheck("cat .env node_modules/library/file node_modules/*/version; touch node_modules/new; exit 1")
		changes, err := compareTrees(t.Context(), check, earlier, f.createPoint())
		require.NoError(t, err)
		assert.Equal(t, "settinglibraryearlierearlier\n", f.run(t.Context(), check, changes.buildEarlierTree()).Output, backend)
		assert.NoFileExists(t, f.Dir+"/node_modules/new")
	}
}

func TestRunReportsUnknownOutcomes(t *testing.T) {
	f := newFixture(t, nil)
	slow := newCheck("sleep 600")
	slow.Timeout = time.Millisecond
	assert.Equal(t, message.ResultTimedOut.New("1ms"), f.run(t.Context(), slow, nil).Reason)
	assert.True(t, f.run(t.Context(), newCheck("program-that-does-not-exist"), nil).Reason.Is(message.ResultProgramMissing.Code))
	require.NoError(t, os.WriteFile(f.Home.Path("key"), []byte("secret"), 0o600))
	assert.Equal(t, sandbox.Detect() != sandbox.None, f.run(t.Context(), newCheck("cat "+f.Home.Path("key")), nil).Reason.Is(message.ResultConfined.Code))
}

func TestRunBoundsAndMasksOutputAndDropsKeys(t *testing.T) {
	f := newFixture(t, nil)
	f.Env = append(f.Env, "WARD_HOME=x", "ANTHROPIC_API_KEY=x", "SHOP_TOKEN=plain words here")
	result := f.run(t.Context(), newCheck(`echo "[$WARD_HOME$ANTHROPIC_API_KEY] $SHOP_TOKEN"; head -c 9000000 /dev/zero | tr '\0' x; echo end; exit 1`), nil)
	assert.LessOrEqual(t, len(result.Output), maxOutputBytes)
	assert.Regexp(t, `^\[\] \[masked\]\n(?s).*bytes cut.*xend\n$`, result.Output)
}

func TestRunIsExclusiveInWorkspaceAndCancellable(t *testing.T) {
	f := newFixture(t, nil)
	var group sync.WaitGroup
	for range 3 {
		group.Go(func() {
			assert.Equal(t, Passed, f.run(t.Context(), newCheck("mkdir running && sleep 0.1 && rmdir running"), nil).Outcome)
		})
	}
	group.Wait()

	check, current := newCheck("touch started; sleep 600"), f.createPoint()
	ctx, cancel := context.WithCancel(t.Context())
	group.Go(func() {
		defer cancel()
		waitUntil(t, func() bool { return paths.Exists(f.Dir + "/started") })
	})
	_, err := f.Evaluate(ctx, check, nil, current)
	group.Wait()
	require.ErrorIs(t, err, context.Canceled)
	key, _ := ComputeKey(t.Context(), check, current)
	_, found := f.Cache.Get(key)
	assert.False(t, found)
}

func waitUntil(t *testing.T, condition func() bool) {
	assert.Eventually(t, condition, time.Minute, 10*time.Millisecond)
}

func TestScratchIsRemovedAfterKill(t *testing.T) {
	if dir := os.Getenv(runInDirectoryVariable); dir != "" {
		f := newFixture(t, map[string]string{"file": "content"})
		changes, err := compareTrees(t.Context(), newCheck(""), f.createPoint(), f.createPoint())
		require.NoError(t, err)
		f.run(t.Context(), newCheck(fmt.Sprintf("mkdir -m 0 locked; touch %s/started; sleep 600", dir)), changes.buildEarlierTree())
		return
	}
	temp := t.TempDir()
	require.NoError(t, os.Mkdir(temp+"/signal", 0o700))
	countScratch := func() int {
		matches, _ := filepath.Glob(temp + "/" + scratchPrefix + "*")
		return len(matches)
	}
	child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), runInDirectoryVariable+"="+temp+"/signal", "TMPDIR="+temp)
	require.NoError(t, child.Start())
	waitUntil(t, func() bool { return paths.Exists(temp + "/signal/started") })
	t.Setenv("TMPDIR", temp)
	require.NoError(t, os.Mkdir(temp+"/"+scratchPrefix+"stale", 0o700))
	RemoveStaleScratch()
	assert.Equal(t, 1, countScratch())

	require.NoError(t, child.Process.Kill())
	require.Error(t, child.Wait())
	waitUntil(t, func() bool { return countScratch() == 0 })
}

func TestResultKeepsItsStoredForm(t *testing.T) {
	const stored = `{"outcome":"unknown","reason":[{"code":"result.flaky"}],"exitCode":1,"durationMillis":5,"output":"x","failedTests":["a"],"flakyTests":["b"],
		"buildErrors":["c"],"failedCount":1,"executedCount":2,"incomplete":true,"denialCount":1,"fingerprints":[7],"rerunCount":1,"scratch":true}`
	var result Result
	require.NoError(t, json.Unmarshal([]byte(stored), &result))
	encoded, err := json.Marshal(result)
	require.NoError(t, err)
	assert.JSONEq(t, stored, string(encoded))
}

func TestParseTestFileFindsDeclarations(t *testing.T) {
	for text, expected := range map[string][]string{
		"func TestMain(m *testing.M) {}\nfunc TestA(t *testing.T) {}\nfunc (s *Suite) TestB() {}\nfunc helper() {}":     {"TestA", "TestB"},
		"class TestCart:\n    @mark\n    async def test_a(self): pass\n    def helper(self): pass":                      {"test_a"},
		"describe('cart', () => {\n  it('doesn\\'t round', () => {});\n  test.skip(\"b\", f);\n  item('c');\n});":       {"doesn't round", "b"},
		"#[tokio::test]\n#[should_panic]\nasync fn a() {}\nfn helper() {}\n#[test] fn b() {}":                           {"a", "b"},
		"@Test\n@DisplayName(\"x\")\npublic void a() {}\nvoid helper() {}\n@ParameterizedTest\n@Source\nvoid b(int) {}": {"a", "b"},
	} {
		var names []string
		for _, test := range parseTestFile(text).tests {
			names = append(names, test.name)
		}
		assert.Equal(t, expected, names, text)
	}
}

func TestSplitRustTestsIgnoresBracketsInLiterals(t *testing.T) {
	const module = "#[cfg(test)]\nmod tests {\n    // }\n    fn a<'a>(x: &'a str) { ('}', \"\\\"}\", r#\"\"}\"#); }\n}"
	source, tests := splitRustTests("fn before() {}\n#[cfg(test)]\nuse a::{b, c};\n" + module + "\nfn after() {}\n")
	assert.Equal(t, "fn before() {}\n\n\nfn after() {}\n", source)
	assert.Equal(t, "#[cfg(test)]\nuse a::{b, c};\n"+module+"\n", tests)
}
