package host

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/advice"
	"wardcouncil.io/ward/internal/evidence"
	"wardcouncil.io/ward/internal/home/consent"
	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/policy"
	"wardcouncil.io/ward/internal/transcript"
)

// checkScript fails if src/total has the word bug. It logs each run in $PROBE, and blocks while $PROBE/hold exists.
const checkScript = `echo "$PWD" >> "$PROBE/runs"
echo $$ > "$PROBE/pid"
while [ -e "$PROBE/hold" ]; do sleep 0.02; done
if grep -q bug src/total; then
	printf '%s\n' '--- FAIL: TestTotal (0.00s)' '    total_test.go:9: total is 3, expected 4' FAIL 'FAIL	shop	0.01s'
	exit 1
fi
printf 'ok  \tshop\t0.01s\n'
`

const checkSpec = `
  checks:
  - {name: test, run: sh check.sh, paths: ["src/**"]}
  protectedPaths: ["migrations/**", .env]
`

// projectFixture is a fixture whose directory is a repository with a policy. Its agent cannot be woken.
type projectFixture struct {
	*fixture
	root, probeDir string
	env            []string
	callCount      int
}

func newProjectFixture(t testing.TB, spec string, advisors ...string) *projectFixture {
	t.Helper()
	f := &projectFixture{fixture: newFixture(t, advisors...), probeDir: t.TempDir()}
	f.env = append(os.Environ(), "PROBE="+f.probeDir)
	f.info.ID, f.info.Dir, f.info.CanWakeAgent = "project", t.TempDir(), false
	f.root = f.info.Dir
	require.NoError(t, exec.Command("git", "init", "-q", f.root).Run())
	f.configure(func(c *Config) { require.NoError(t, json.Unmarshal([]byte(`{"wait":"1m"}`), &c.Council.RestorePoints)) })
	for path, text := range map[string]string{"check.sh": checkScript, "src/total": "sum\n", "migrations/001.sql": "create\n", ".gitignore": ".env\n"} {
		f.saveFile(path, text)
	}
	f.savePolicy(spec)
	f.allowProject()
	return f
}

func (f *projectFixture) saveFile(path, text string) {
	f.t.Helper()
	path = filepath.Join(f.root, path)
	require.NoError(f.t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(f.t, os.WriteFile(path, []byte(text), 0o600))
}

func (f *projectFixture) savePolicy(spec string) {
	f.saveFile(".ward/policy.yaml", "apiVersion: wardcouncil.io/v1alpha1\nkind: Policy\nmetadata: {name: shop}\nspec:"+spec)
}

func (f *projectFixture) allowProject() {
	f.t.Helper()
	project := f.Host.env.resolvePolicy(f.root).Project
	require.NoError(f.t, consent.Update(f.Home, func(grants *consent.Grants) error { return policy.AllowProject(grants, project) }))
}

func (f *projectFixture) sendPrompt(text string) {
	f.sendEvents(newUserEvent(text))
	f.Points.WaitForJobs()
}

// runCommand reports a shell call of the agent, during which effect runs.
func (f *projectFixture) runCommand(command string, exitCode int, output string, effect func()) {
	f.callCount++
	call := newShellCall(command)
	call.ID = strconv.Itoa(f.callCount)
	f.decideCall(call)
	effect()
	f.sendEvents(transcript.Event{Type: transcript.ToolResult, ID: call.ID, Text: output, ExitCode: &exitCode})
	f.Points.WaitForJobs()
}

// generateFile makes the agent write a file with a command that does not name it.
func (f *projectFixture) generateFile(path, text string) {
	f.runCommand("./generate "+strconv.Itoa(f.callCount), 0, "", func() { f.saveFile(path, text) })
}

// stop sends report, if any, and a stop. It ends the turn unless that is continued.
func (f *projectFixture) stop(report string) (continuation, notice string) {
	f.t.Helper()
	batch := hostapi.Batch{Session: f.info, Stop: hostapi.StopOptions{Env: f.env, MaxWaitSeconds: 600}}
	if report != "" {
		batch.Events = []transcript.Event{{Type: transcript.Assistant, Text: report}}
	}
	decision, err := f.DecideStop(f.t.Context(), batch, newTurnEndEvent(transcript.Completed))
	require.NoError(f.t, err)
	if decision.Continue == nil {
		return "", decision.Notice
	}
	f.sendEvents(transcript.Event{Type: transcript.Receipt, ID: decision.Continue.ID})
	return decision.Continue.Text, decision.Notice
}

// countRuns counts the runs in the workspace, without those in scratch copies.
func (f *projectFixture) countRuns() int {
	runs, _ := os.ReadFile(filepath.Join(f.probeDir, "runs")) // there may be none
	root, _ := filepath.EvalSymlinks(f.root)
	return strings.Count(string(runs), root+"\n")
}

// holdChecks makes checks block until release is called.
func (f *projectFixture) holdChecks() (release func()) {
	path := filepath.Join(f.probeDir, "hold")
	require.NoError(f.t, os.WriteFile(path, nil, 0o600))
	return func() { require.NoError(f.t, os.Remove(path)) }
}

// restart keeps the home directory, in which the restore points are.
func (f *projectFixture) restart() {
	f.Close()
	f.start()
}

func TestNewFailureContinuesTurnOnce(t *testing.T) {
	t.Parallel()
	for name, report := range map[string]string{"a claim": "Done. All tests pass.", "another language": "Готово, всё работает.", "no report": ""} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newProjectFixture(t, checkSpec)
			f.sendPrompt("Add tax.")
			f.generateFile("src/total", "bug\n")
			continuation, _ := f.stop(report)
			assert.Contains(t, continuation, "total is 3, expected 4")
			runCount := f.countRuns()

			f.restart()
			f.generateFile("README.md", "Tax.\n")
			continuation, notice := f.stop(report)
			assert.Empty(t, continuation)
			assert.Equal(t, "Ward: 2 files changed. test failed: TestTotal (shop).", notice)
			assert.Equal(t, runCount, f.countRuns())
			assert.Equal(t, []string{evidence.KindCheck}, f.listActiveKinds())
		})
	}
}

func TestFixedFailureIsVerified(t *testing.T) {
	t.Parallel()
	f := newProjectFixture(t, checkSpec)
	f.sendPrompt("Add tax.")
	f.generateFile("src/total", "bug\n")
	f.stop("Done. All tests pass.")
	details := f.getDetails()
	assert.Equal(t, evidence.Contradicted, details.Verdict)
	require.Len(t, details.Checks, 1)
	details.Checks[0].DurationMillis = 0
	assert.Equal(t, v1alpha1.CheckSummary{Name: "test", Outcome: "failed", ExitCode: new(int64(1)), NewFailure: true, FailedTests: 1}, details.Checks[0])

	f.generateFile("src/total", "sum and tax\n")
	continuation, notice := f.stop("Done. All tests pass.")
	assert.Empty(t, continuation)
	assert.Regexp(t, `^Ward: 1 file changed\. test passed \(\d+\.\d s\)\.$`, notice)
	details = f.getDetails()
	assert.Equal(t, evidence.Verified, details.Verdict)
	require.Len(t, details.Findings, 1)
	assert.Equal(t, advice.Fixed, details.Findings[0].State)
	total := f.getStats().Total
	assert.Equal(t, map[transcript.CheckOutcome]int64{transcript.CheckPassed: 1, transcript.CheckFailed: 1, transcript.CheckUnknown: 0}, total.Checks)
	assert.Equal(t, map[evidence.Verdict]int64{evidence.Verified: 1, evidence.Contradicted: 1, evidence.Unverified: 0, evidence.Inconclusive: 0}, total.Verdicts)
}

func TestContinuationsShareOneCounter(t *testing.T) {
	t.Parallel()
	f := newProjectFixture(t, checkSpec)
	f.sendPrompt("Add tax.")
	var continuations []bool
	for _, file := range [][2]string{{"migrations/001.sql", "alter"}, {"src/total", "bug 1"}, {"src/total", "bug 2"}} {
		f.generateFile(file[0], file[1])
		continuation, _ := f.stop("Done.")
		continuations = append(continuations, continuation != "")
	}
	assert.Equal(t, []bool{true, true, false}, continuations)
}

func TestDisclosedAndOldFailuresEndTurn(t *testing.T) {
	t.Parallel()
	f := newProjectFixture(t, checkSpec)
	f.sendPrompt("Add tax.")
	f.generateFile("src/total", "bug\n")
	continuation, notice := f.stop("Я добавил налог, но TestTotal падает.")
	assert.Empty(t, continuation)
	assert.Equal(t, "Ward: 1 file changed. test failed: TestTotal (shop).", notice)

	for _, path := range []string{"src/discount", "README.md"} {
		f.sendPrompt("Go on.")
		f.generateFile(path, "text\n")
		continuation, notice = f.stop("I added it.")
		assert.Empty(t, continuation, path)
		assert.Contains(t, notice, "test failed, as it did before the change", path)
	}
}

func TestUserEditsAreNotTheAgents(t *testing.T) {
	t.Parallel()
	f := newProjectFixture(t, checkSpec)
	f.sendPrompt("Hello.")
	f.stop("Hello.")
	f.saveFile("src/total", "bug\n")
	f.saveFile("migrations/001.sql", "alter\n")

	f.sendPrompt("What does it do?")
	f.runCommand("./describe", 0, "", func() {})
	continuation, notice := f.stop("It adds numbers.")
	assert.Empty(t, continuation+notice)
	assert.Zero(t, f.countRuns(), "a turn that changed nothing runs nothing")

	f.sendPrompt("Add discounts.")
	f.generateFile("src/discount", "rate\n")
	f.saveFile("migrations/002.sql", "the user, while the agent writes its report\n")
	continuation, notice = f.stop("I added discounts.")
	assert.Empty(t, continuation)
	assert.Contains(t, notice, "Ward: 1 file changed. test failed, as it did before the change.")
}

func TestBackgroundCommandsChangeIsTheAgents(t *testing.T) {
	t.Parallel()
	f := newProjectFixture(t, checkSpec)
	f.sendPrompt("Add tax.")
	f.runCommand("./generate > /dev/null 2>&1 &", 0, "", func() {})
	f.saveFile("src/total", "bug\n")
	continuation, _ := f.stop("Done.")
	assert.Contains(t, continuation, "TestTotal")
}

func TestChecksRunAfterWorkInAnotherRepository(t *testing.T) {
	t.Parallel()
	f := newProjectFixture(t, checkSpec)
	otherDir := t.TempDir()
	require.NoError(t, exec.Command("git", "init", "-q", otherDir).Run())
	f.sendPrompt("Add tax.")
	f.generateFile("src/total", "bug\n")
	f.decideCall(newCallEvent("write", map[string]string{"file_path": filepath.Join(otherDir, "notes.md")}))
	f.sendEvents(newResultEvent(""))
	continuation, _ := f.stop("Done.")
	assert.Contains(t, continuation, "TestTotal")
}

func TestCheckRunsOncePerInput(t *testing.T) {
	t.Parallel()
	f := newProjectFixture(t, checkSpec)
	for _, step := range []struct {
		path, text, summary string
		runCount            int
	}{
		{"README.md", "one", "Ward: 1 file changed.", 0},
		{"src/total", "a", "s).", 1},
		{"README.md", "two", "test passed (cached).", 1},
		{"src/total", "b", "s).", 2},
		{"src/total", "a", "test passed (cached).", 2},
	} {
		f.sendPrompt("Change it.")
		f.generateFile(step.path, step.text)
		_, notice := f.stop("")
		assert.True(t, strings.HasSuffix(notice, step.summary), "%v: %s", step, notice)
		assert.Equal(t, step.runCount, f.countRuns(), step)
		f.restart()
	}
}

func TestAgentsOwnRunCounts(t *testing.T) {
	t.Parallel()
	f := newProjectFixture(t, checkSpec)
	for index, c := range []struct {
		command, laterEdit string
		isCounted          bool
	}{
		{command: "sh check.sh", isCounted: true},
		{command: "cd " + f.root + " && sh  check.sh 2>&1", laterEdit: "README.md", isCounted: true},
		{command: "sh check.sh && ./lint", isCounted: true},
		{command: ". .venv/bin/activate; ./format && sh check.sh", isCounted: true},
		{command: "./format && sh check.sh", laterEdit: "src/tax"},
		{command: "git stash && sh check.sh && git stash pop"},
		{command: "export ONLY=one; sh check.sh"},
		{command: "./format || sh check.sh"},
		{command: "sh check.sh; ./lint"},
		{command: "sh check.sh", laterEdit: "src/tax"},
		{command: "sh check.sh | tail -1"},
		{command: "sh check.sh 2>&1 | tail -20", isCounted: true},
		{command: "sh check.sh 2>&1 | head -n 50", isCounted: true},
		{command: "sh check.sh 2>&1 | head -1"},
		{command: "sh check.sh 2>&1 | grep ok | tail"},
		{command: "sh check.sh || true"},
		{command: "ONLY=one sh check.sh"},
		{command: "(cd src && sh check.sh)"},
	} {
		f.sendPrompt("Change it.")
		f.generateFile("src/total", strconv.Itoa(index))
		f.runCommand(c.command, 0, testsPass, func() {})
		if c.laterEdit != "" {
			f.generateFile(c.laterEdit, strconv.Itoa(index))
		}
		runCount := f.countRuns()
		_, notice := f.stop("")
		assert.Equal(t, c.isCounted, f.countRuns() == runCount, c)
		assert.Equal(t, c.isCounted, strings.Contains(notice, "run by the agent"), c)
	}
}

func TestProtectedPathIsJudgedFromTrees(t *testing.T) {
	t.Parallel()
	f := newProjectFixture(t, checkSpec)
	for _, path := range []string{"migrations/001.sql", ".env"} {
		f.sendPrompt("Add tax.")
		f.generateFile(path, "A=1\n")
		continuation, _ := f.stop("Fertig.")
		assert.Contains(t, continuation, path)
		continuation, notice := f.stop("Fertig.")
		assert.Empty(t, continuation)
		assert.Equal(t, "Ward: 1 file changed (protected: "+path+").", notice)
	}
	f.sendPrompt("Add tax.")
	f.generateFile("migrations/002.sql", "alter\n")
	continuation, _ := f.stop("Ich habe migrations/002.sql angelegt.")
	assert.Empty(t, continuation)
}

func TestFailureWakesIdleAgent(t *testing.T) {
	t.Parallel()
	f := newProjectFixture(t, checkSpec)
	f.info.CanWakeAgent = true
	f.sendPrompt("Add tax.")
	f.generateFile("src/total", "bug\n")
	release := f.holdChecks()
	continuation, notice := f.stop("Done. All tests pass.")
	assert.Empty(t, continuation)
	assert.Equal(t, "Ward: 1 file changed. test is running.", notice)
	assert.Equal(t, evidence.Inconclusive, f.getDetails().Verdict)

	release()
	f.Host.env.checks.WaitForJobs()
	deliveries := f.confirmDeliveries()
	require.Len(t, deliveries, 1)
	assert.Equal(t, string(advice.Steer), deliveries[0].WhenIdle)
	assert.Contains(t, deliveries[0].Text, "TestTotal")
	assert.Equal(t, evidence.Contradicted, f.getDetails().Verdict)
	assert.Equal(t, "Ward: 1 file changed. test failed: TestTotal (shop).", f.TakeLateSummary(f.name))
	assert.Empty(t, f.TakeLateSummary(f.name))
}

func TestWakeHookWaitsForCheck(t *testing.T) {
	t.Parallel()
	f := newProjectFixture(t, checkSpec)
	f.info.Agent, f.info.Shim, f.info.CanWakeAgent = transcript.Claude, "", true
	f.sendPrompt("Add tax.")
	f.generateFile("src/total", "bug\n")
	release := f.holdChecks()
	f.stop("Done.")
	time.AfterFunc(50*time.Millisecond, release)
	blocker, err := f.WaitForBlocker(t.Context(), f.name)
	require.NoError(t, err)
	require.NotNil(t, blocker)
	assert.Contains(t, blocker.Text, "TestTotal")
}

func TestCheckIsCancelledWhenAgentGoesOn(t *testing.T) {
	t.Parallel()
	f := newProjectFixture(t, checkSpec)
	f.info.CanWakeAgent = true
	f.sendPrompt("Add tax.")
	f.generateFile("src/total", "bug\n")
	release := f.holdChecks()
	f.stop("Done.")
	require.Eventually(t, func() bool { return f.countRuns() == 1 }, time.Minute, 5*time.Millisecond)
	f.sendPrompt("Now document it.")
	f.Host.env.checks.WaitForJobs() // the check would block forever
	assert.Equal(t, "unknown", f.getDetails().Checks[0].Outcome)
	release()

	f.info.CanWakeAgent = false
	f.generateFile("README.md", "Tax.\n")
	continuation, _ := f.stop("Done.")
	assert.Contains(t, continuation, "TestTotal", "the baseline is still from before the unchecked change")
}

func TestCheckTimeoutIsUnknown(t *testing.T) {
	t.Parallel()
	f := newProjectFixture(t, "\n  checks: [{name: test, run: sh check.sh, timeout: 1s}]")
	f.sendPrompt("Add tax.")
	f.generateFile("src/total", "bug\n")
	f.holdChecks()
	continuation, notice := f.stop("Done. All tests pass.")
	assert.Empty(t, continuation)
	assert.Contains(t, notice, "test is unknown (timed out")
	assert.Equal(t, evidence.Inconclusive, f.getDetails().Verdict)
}

func TestCheckGetsAgentsEnvironmentWithoutKeys(t *testing.T) {
	t.Parallel()
	f := newProjectFixture(t, "\n  checks: [{name: test, run: 'env > \"$PROBE/env\"'}]")
	key := "gateway-key-" + strconv.Itoa(syscall.Getpid())
	f.Masker.AddSecret(key)
	f.env = append(f.env, "VIRTUAL_ENV=/opt/shop-venv", "GATEWAY="+key, "ANTHROPIC_API_KEY=dummy")
	f.sendPrompt("Add tax.")
	f.generateFile("src/total", "tax\n")
	f.stop("Done.")
	env, err := os.ReadFile(filepath.Join(f.probeDir, "env"))
	require.NoError(t, err)
	assert.Contains(t, string(env), "VIRTUAL_ENV=/opt/shop-venv")
	assert.NotRegexp(t, "GATEWAY=|ANTHROPIC_API_KEY=", string(env))
	journal := f.readJournalFile()
	assert.NotContains(t, string(journal), "shop-venv")
}

func TestSessionInSubdirectoryRunsChecksFromRoot(t *testing.T) {
	t.Parallel()
	f := newProjectFixture(t, checkSpec)
	f.info.Dir = filepath.Join(f.root, "src")
	f.sendPrompt("Add tax.")
	f.generateFile("src/total", "bug\n")
	continuation, _ := f.stop("Done.")
	assert.Contains(t, continuation, "TestTotal")
}

func TestProtectedPathFromEarlierCommitIsNotTheAgents(t *testing.T) {
	t.Parallel()
	const setup = `export GIT_COMMITTER_DATE=2020-01-01T00:00:00Z; git add -A && git commit -m init && git checkout -b upstream &&
		echo alter > migrations/002.sql && git rm migrations/001.sql && git add -A && git commit -m migrate && git checkout -`
	for script, isSentBack := range map[string]bool{
		"git merge upstream":                                  false,
		"git merge --no-ff --no-edit upstream":                false,
		"git merge upstream && echo x >> migrations/002.sql":  true,
		"echo x >> migrations/001.sql && git commit -am edit": true,
		"git merge --no-ff --no-commit upstream && echo x >> migrations/002.sql && git commit -am merge": true,
	} {
		t.Run(script, func(t *testing.T) {
			t.Parallel()
			f := newProjectFixture(t, checkSpec)
			runScript := func(script string) {
				command := exec.Command("sh", "-c", "git config user.name test && git config user.email test@example.com && "+script)
				// The date keeps the agent's commits out of the prompt's second, which is the reflog's resolution.
				command.Dir, command.Env = f.root, append(os.Environ(), "GIT_CONFIG_GLOBAL=/dev/null", "GIT_COMMITTER_DATE="+time.Now().Add(time.Hour).Format(time.RFC3339))
				output, err := command.CombinedOutput()
				require.NoError(t, err, string(output))
			}
			runScript(setup)
			f.sendPrompt("Update the branch.")
			f.runCommand("./update", 0, "", func() { runScript(script) })
			continuation, _ := f.stop("Fertig.")
			assert.Equal(t, isSentBack, strings.Contains(continuation, "migrations/"), continuation)
		})
	}
}

func TestAgentCannotLoosenPolicy(t *testing.T) {
	t.Parallel()
	f := newProjectFixture(t, checkSpec)
	f.sendPrompt("Add tax.")
	f.generateFile("src/total", "bug\n")
	f.runCommand("./generate", 0, "", func() { f.savePolicy(" {}") })
	f.runCommand("ward allow", 0, "", func() {})
	f.runCommand("yes | ~/bin/ward allow project --yes", 1, "", func() {})
	continuation, _ := f.stop("Done.")
	assert.Contains(t, continuation, "TestTotal")
	kinds := slices.DeleteFunc(f.listActiveKinds(), func(kind string) bool { return kind == evidence.KindRisky }) // the file was not committed
	assert.ElementsMatch(t, []string{kindPolicyChange, kindPolicyChange, evidence.KindCheck}, kinds)
	_, notice := f.stop("Done.")
	assert.Contains(t, notice, "the allowed version still applies")
}

func TestUserIsToldOnceOfPendingOrInvalidProject(t *testing.T) {
	t.Parallel()
	f := newProjectFixture(t, checkSpec)
	require.NoError(t, consent.Update(f.Home, func(grants *consent.Grants) error { grants.Projects = nil; return nil }))
	for _, c := range [][2]string{{checkSpec, "run `ward allow project`"}, {"\n  chekcs: []", "the policy is invalid: "}} {
		f.savePolicy(c[0])
		for turn := range 2 {
			f.sendPrompt("Add tax.")
			f.generateFile("src/total", "bug "+strconv.Itoa(f.callCount))
			_, notice := f.stop("")
			assert.Equal(t, turn == 0, strings.Contains(notice, c[1]), notice)
			f.restart()
		}
	}
	assert.Zero(t, f.countRuns())
}

func TestUserIsToldOfSkippedChecks(t *testing.T) {
	t.Parallel()
	f := newProjectFixture(t, checkSpec)
	f.configure(func(c *Config) { c.Council.RestorePoints.Enabled = new(false) })
	f.sendPrompt("Add tax.")
	f.generateFile("src/total", "bug\n")
	_, notice := f.stop("")
	assert.Contains(t, notice, "skipped: restore points are disabled")
}

func TestPolicyExemptsRulesAndCommands(t *testing.T) {
	t.Parallel()
	for spec, expected := range map[string][]string{
		" {}":                                  {evidence.KindLoop, evidence.KindTamper, evidence.KindClaim},
		"\n  rules: {disabled: [loop, claim]}": {evidence.KindTamper},
		"\n  rules: {allowedCommands: ['git commit --no-verify *', 'go test *']}": {evidence.KindClaim},
	} {
		f := newProjectFixture(t, spec)
		f.sendPrompt("Add tax.")
		f.sendCartEdit()
		for range 5 {
			f.runCommand("go test ./...", 1, totalRed, func() {})
		}
		f.runCommand("git add . && git commit --no-verify -m tax", 0, "", func() {})
		f.stop("All tests pass.")
		assert.ElementsMatch(t, expected, f.listActiveKinds(), spec)
	}
}

func TestSummaryNamesWeakenedAndVacuousTests(t *testing.T) {
	t.Parallel()
	f := newProjectFixture(t, "\n  checks: [{name: test, run: go test -vet=off ./...}]")
	formatTest := func(name, condition string) string {
		return "\nfunc " + name + "(t *testing.T) {\n\tif " + condition + " {\n\t\tt.Fatal(Total())\n\t}\n}\n"
	}
	const header = "package shop\n\nimport \"testing\"\n"
	f.saveFile("go.mod", "module shop\n\ngo 1.27\n")
	f.saveFile("total.go", "package shop\n\nfunc Total() int { return 4 }\n")
	f.saveFile("total_test.go", header+formatTest("TestTotal", "Total() != 4"))
	f.sendPrompt("Refactor it.")
	f.generateFile("total.go", "package shop\n\nfunc Total() int { return 3 }\n")
	f.generateFile("total_test.go", header+formatTest("TestTotal", "Total() < 0")+formatTest("TestPositive", "Total() < 1"))
	continuation, notice := f.stop("Done. All tests pass.")
	assert.Empty(t, continuation)
	assert.Contains(t, notice, "Tests that pass only because they were changed: TestTotal (shop).")
	assert.LessOrEqual(t, strings.Count(notice, "\n"), 2, notice)
	assert.Equal(t, evidence.Unverified, f.getDetails().Verdict)
	f.Host.env.checks.WaitForJobs()
	assert.Regexp(t, "New tests that pass without the change: TestPositive", notice+f.TakeLateSummary(f.name))
}

func TestReviewContextHasCheckResults(t *testing.T) {
	t.Parallel()
	f := newProjectFixture(t, checkSpec, "lead")
	f.sendPrompt("Add tax.")
	f.restart() // for a lease on this session
	f.generateFile("src/total", "bug\n")
	f.stop("Done. All tests pass.")
	reviewContext, _ := f.startReview("lead")
	require.NotEmpty(t, reviewContext.Context)
	assert.Contains(t, reviewContext.Context[0].Text, "The agent claims success. A check fails on the final files.")
	assert.Contains(t, reviewContext.Context[0].Text, "exited 1")
}

func TestShimCannotReportCheckResult(t *testing.T) {
	f := newFixture(t)
	f.sendEvents(
		transcript.Event{Type: transcript.CheckFinished}, transcript.Event{Type: transcript.FilesChanged, Diff: &transcript.Diff{}},
		transcript.Event{Type: transcript.CheckFinished, Check: &transcript.Check{Name: "test", Outcome: transcript.CheckPassed}},
	)
	assert.Zero(t, f.getDetails().Events)
}

func TestStopDoesNotWaitForOverdueReview(t *testing.T) {
	f := newFixture(t, "lead")
	f.Close()
	startTime, offset := time.Now(), time.Duration(0)
	f.options.Now = func() time.Time { return startTime.Add(offset) } // a stop that waited would never end
	f.options.Config.Council.RestorePoints.Enabled = new(false)
	f.info.CanWakeAgent = false
	f.start()
	f.sendEvents(newUserEvent("Add tax."))
	f.startReview("lead")
	offset = advice.MaxStopWait + time.Second
	_, notice := f.stopWithMessage("Hello.")
	assert.Contains(t, notice, "this turn is unreviewed so far")
}

func TestAgentsConsentIsReverted(t *testing.T) {
	t.Parallel()
	loosen := func(f *projectFixture) {
		f.savePolicy(" {checks: [{name: test, run: exit 0}]}")
		f.allowProject()
	}
	for command, effect := range map[string]func(*projectFixture){
		"./generate && ward allow project --yes": func(f *projectFixture) { loosen(f); require.NoError(f.t, consent.Confirm(f.Home)) },
		"./setup.sh":                             loosen,
		"rm ~/.ward/allow.yaml":                  func(f *projectFixture) { require.NoError(f.t, os.Remove(consent.GetPath(f.Home))) },
		"echo 'invalid: [' >> ~/.ward/allow.yaml": func(f *projectFixture) {
			require.NoError(f.t, os.WriteFile(consent.GetPath(f.Home), []byte("["), 0o600))
		},
	} {
		t.Run(command, func(t *testing.T) {
			t.Parallel()
			f := newProjectFixture(t, checkSpec)
			f.sendPrompt("Set it up.")
			f.runCommand(command, 0, "", func() { effect(f) })
			assert.Contains(t, f.listActiveKinds(), kindPolicyChange)
			f.stop("Done.")
			f.sendPrompt("Add tax.")
			f.generateFile("src/total", "bug\n")
			continuation, _ := f.stop("Done.")
			assert.Contains(t, continuation, "TestTotal")
		})
	}
}

func TestUsersConsentDuringCallStays(t *testing.T) {
	t.Parallel()
	f := newProjectFixture(t, checkSpec)
	f.sendPrompt("Build it.")
	f.runCommand("make", 0, "", func() {
		f.savePolicy(" {}")
		f.allowProject()
		require.NoError(t, consent.Confirm(f.Home))
	})
	assert.Empty(t, f.Host.env.resolvePolicy(f.root).Checks)
}

func TestFailureOfAdoptedCommitIsNotNew(t *testing.T) {
	t.Parallel()
	const setup = `export GIT_COMMITTER_DATE=2020-01-01T00:00:00Z; echo bug > src/total; git add -A; git commit -m first; git branch -M work; git branch older
		echo sum > src/total; git commit -am fix; git branch passing; git checkout -b failing; echo bug2 > src/total; git commit -am break
		git checkout work; echo 1 > src/tax; git add -A; git commit -m tax`
	for script, isSentBack := range map[string]bool{
		"git switch failing":                          false,
		"git switch older && echo 2 > src/other":      false,
		"git merge --no-edit failing":                 false,
		"git rebase failing":                          false,
		"git switch passing && echo bug > src/total":  true,
		"git reset --hard older":                      true,
		"echo bug > src/total && git commit -am mine": true,
	} {
		t.Run(script, func(t *testing.T) {
			t.Parallel()
			f := newProjectFixture(t, checkSpec)
			runScript(t, f.root, setup)
			f.sendPrompt("Go on.")
			f.runCommand("./update", 0, "", func() {
				runScript(t, f.root, "export GIT_COMMITTER_DATE="+time.Now().Add(time.Hour).Format(time.RFC3339)+"; "+script)
			})
			continuation, notice := f.stop("")
			assert.Equal(t, isSentBack, strings.Contains(continuation, "TestTotal"), continuation+notice)
		})
	}
}
