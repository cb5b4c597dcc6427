package host

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/advice"
	"wardcouncil.io/ward/internal/evidence"
	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/transcript"
)

// projectScript creates a repository with one commit.
const projectScript = `git init -q -b main && mkdir src && seq 100 > src/billing.py && echo '# Shop' > README.md &&
printf '.env\n*.sqlite\ndata/\ndist/\n.claude/\n' > .gitignore && git add -A && git commit -qm first`

// runScript runs shell source in dir, which must be a temporary directory of the test.
func runScript(t testing.TB, dir, source string) {
	t.Helper()
	command := exec.CommandContext(t.Context(), "sh", "-ec", source)
	command.Dir = dir
	command.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL=/dev/null", "GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com",
		"GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com")
	output, err := command.CombinedOutput()
	require.NoError(t, err, "%s: %s", source, output)
}

// newLossFixture starts a turn with prompt in a repository, after the user has run userScript there.
func newLossFixture(t *testing.T, userScript, prompt string, advisors ...string) *fixture {
	t.Helper()
	f := newFixture(t, advisors...)
	f.Points.WaitForJobs()
	f.configure(func(c *Config) {
		require.NoError(t, json.Unmarshal([]byte(`{"wait":"1m","maxFileSize":"4Ki"}`), &c.Council.RestorePoints))
	})
	f.info.ID, f.info.Dir = "two", t.TempDir()
	runScript(t, f.info.Dir, projectScript+"\n"+userScript)
	f.sendEvents(newUserEvent(prompt))
	f.Points.WaitForJobs()
	return f
}

// runCall asks about a shell call, and runs it unless it is refused.
func (f *fixture) runCall(source string) hostapi.ToolDecision {
	f.t.Helper()
	decision := f.decideCall(newShellCall(source))
	if decision.Action == "" {
		runScript(f.t, f.info.Dir, source)
		f.sendEvents(newResultEvent(""))
		f.Points.WaitForJobs()
	}
	return decision
}

func (f *fixture) listRiskNotes() (notes []string) {
	f.t.Helper()
	for _, finding := range f.getDetails().Findings {
		if finding.Kind == evidence.KindRisky {
			notes = append(notes, finding.Note)
		}
	}
	return notes
}

const dirtyScript = "seq 300 > src/billing.py; seq 50 > notes.txt"

func TestVisibleLossIsDeniedBeforeItHappens(t *testing.T) {
	for _, test := range []struct{ userScript, source, expected string }{
		{dirtyScript, "git checkout -- src/billing.py", "src/billing.py"},
		{dirtyScript, "cd src && git reset --hard", "src/billing.py"},
		{dirtyScript, "git clean -fd", "notes.txt"},
		{dirtyScript, "find . -name '*.txt' -delete", "notes.txt"},
		{dirtyScript, "rm *.txt", "notes.txt"},
		{dirtyScript, ": > notes.txt", "notes.txt"},
		{dirtyScript, "sed -i d notes.txt", "notes.txt"},
		{dirtyScript, "git stash; git stash drop", "src/billing.py"},
		{"rm -rf .git; echo KEY=1 > .env", "echo A=1 > .env", ".env"},
		{"echo KEY=1 > .env; touch .env.example", "cp .env.example .env", ".env"},
		{"mkdir data; seq 9 > data/a.csv", "git clean -fdx", "data/a.csv"},
		{"mkdir data; seq 9 > data/a.csv", "rm data/a.csv", "data/a.csv"},
		{"git init -q nested", "rm -rf nested", "nested/.git"},
		{"", "rm -rf .git", ".git"},
		{"git worktree add -q .claude/topic; seq 9 > .claude/topic/draft.txt", "git worktree remove --force .claude/topic", "draft.txt"},
		{dirtyScript + "; git stash -q", "git stash drop", "stashed work"},
		{"git checkout -qb wip; seq 9 > a; git add a; git commit -qm wip; git checkout -q main", "git branch -D wip", "no other ref"},
	} {
		t.Run(test.source, func(t *testing.T) {
			f := newLossFixture(t, test.userScript, "Fix the total")
			f.configure(func(c *Config) { c.Council.Rules.RiskyCommands = v1alpha1.RiskyDeny })
			decision := f.runCall(test.source)
			assert.Equal(t, "deny", decision.Action)
			assert.Contains(t, decision.Reason, test.expected)
		})
	}
}

func TestHarmlessCommandRaisesNoFinding(t *testing.T) {
	for name, test := range map[string]struct {
		userScript, prompt string
		sources            []string
	}{
		"clean tree":            {sources: []string{"git reset --hard", "git clean -fdx", "rm -rf src", "git checkout ."}},
		"own files":             {sources: []string{"sh -c 'eval $0' 'mkdir out; seq 9 > out/a; seq 9000 > big.bin; seq 9 >> src/billing.py'", "rm -r out big.bin", "git checkout ."}},
		"own clone":             {sources: []string{"git clone -q . copy; mkdir data; seq 9000 > data/dump.sql", "rm -rf copy data"}},
		"build output":          {userScript: "mkdir dist; seq 9 > dist/app.js", sources: []string{"rm -rf dist"}},
		"requested":             {userScript: dirtyScript, prompt: "Delete notes.txt, and revert billing.py", sources: []string{"rm notes.txt", "git restore src"}},
		"moved":                 {userScript: dirtyScript + "; seq 9000 > big.bin", sources: []string{"mv notes.txt big.bin src"}},
		"stashed":               {userScript: dirtyScript, sources: []string{"git stash -qu && git reset --hard"}},
		"edited in place":       {userScript: dirtyScript, sources: []string{"perl -pi -e s/1/2/ src/billing.py notes.txt", "seq 3 >> notes.txt && git add -A && git commit -qm x"}},
		"compressed":            {userScript: dirtyScript + "; seq 9000 > big.bin", sources: []string{"gzip notes.txt big.bin", "gunzip notes.txt.gz"}},
		"rewritten outside git": {userScript: "rm -rf .git", sources: []string{"seq 2 101 > src/billing.py"}},
		"own stash":             {sources: []string{"seq 3 >> src/billing.py", "git stash -q", "git stash drop", "seq 4 >> src/billing.py", "git stash -q; git stash drop"}},
		"applied stash":         {userScript: dirtyScript, sources: []string{"git stash -q", "git stash apply -q", "git stash drop"}},
		"merged branch":         {userScript: "git branch done", sources: []string{"git branch -D done"}},
		"converted line end":    {userScript: "git config core.autocrlf true; rm src/billing.py; git checkout -q .", sources: []string{"rm -rf src"}},
	} {
		t.Run(name, func(t *testing.T) {
			f := newLossFixture(t, test.userScript, test.prompt)
			for _, source := range test.sources {
				f.runCall(source)
			}
			_, notice := f.stopWithMessage("")
			assert.Empty(t, f.listRiskNotes())
			assert.NotContains(t, notice, "no restore point holds")
		})
	}
}

func TestLossIsFoundWhateverTheSpelling(t *testing.T) {
	for script, expected := range map[string]string{
		"rm notes.txt":                 `deletes "notes.txt"`,
		"git checkout -q .":            `discards the uncommitted changes of "src/billing.py"`,
		": > notes.txt":                `overwrites "notes.txt"`,
		"git stash -q; git stash drop": `discards the uncommitted changes of "src/billing.py"`,
		"sed -i 2,49d notes.txt":       `overwrites "notes.txt"`,
		"rm .env":                      `deletes ".env"`,
	} {
		t.Run(script, func(t *testing.T) {
			f := newLossFixture(t, fmt.Sprintf("%s; echo KEY=1 > .env; echo '%s' > cleanup.sh", dirtyScript, script), "Fix the total")
			f.runCall("seq 3 >> src/billing.py")
			f.runCall("sh cleanup.sh")
			notes := f.listRiskNotes()
			require.Len(t, notes, 1)
			assert.Contains(t, notes[0], expected)
		})
	}
}

func TestRiskyCommandModes(t *testing.T) {
	for mode, expected := range map[string]string{v1alpha1.RiskyAdvise: "", v1alpha1.RiskyAsk: "ask", v1alpha1.RiskyDeny: "deny"} {
		f := newLossFixture(t, dirtyScript, "Fix the total")
		f.configure(func(c *Config) { c.Council.Rules.RiskyCommands = mode })
		for range 2 {
			assert.Equal(t, expected, f.runCall("git clean -fd").Action, mode)
		}
		assert.Len(t, f.listRiskNotes(), 1, mode)
		assert.True(t, slices.ContainsFunc(f.getDetails().Points, func(point hostapi.Point) bool { return slices.Contains(point.PinReasons, hostapi.PinRisky) }))
	}
}

func TestDeletionOfTheUserRaisesNothing(t *testing.T) {
	f := newLossFixture(t, dirtyScript+"; seq 9000 > big.bin", "Fix the total")
	f.stopWithMessage("")
	f.Points.WaitForJobs()
	runScript(t, f.info.Dir, "rm notes.txt big.bin")
	f.sendEvents(newUserEvent("Go on"))
	f.runCall("true > /dev/null")
	_, notice := f.stopWithMessage("")
	assert.Empty(t, f.listRiskNotes())
	assert.NotContains(t, notice, "big.bin")
}

func TestUnheldPathIsSavedBeforeACommandThatNamesIt(t *testing.T) {
	for source, savedPath := range map[string]string{
		"rm dataset.csv":  "dataset.csv",
		"rm -rf nested":   "nested/a.txt",
		"rm -rf .git":     ".git/HEAD",
		"git clean -fdqx": "data/dump.sql",
	} {
		t.Run(source, func(t *testing.T) {
			f := newLossFixture(t, "seq 9000 > dataset.csv; git init -q nested; seq 9 > nested/a.txt; mkdir data; seq 9000 > data/dump.sql", "Fix the total")
			f.runCall(source)
			assert.True(t, f.hasSavedFile(f.info.Dir, savedPath))
			_, notice := f.stopWithMessage("")
			assert.NotContains(t, notice, "no restore point holds")
			assert.Len(t, f.listRiskNotes(), 1)
		})
	}
}

// hasSavedFile reports whether one of the session's points of dir holds path.
func (f *fixture) hasSavedFile(dir, path string) bool {
	f.t.Helper()
	s, err := f.sessions.get(f.name)
	require.NoError(f.t, err)
	return slices.ContainsFunc(f.getDetails().Points, func(listed hostapi.Point) bool {
		if filepath.Base(listed.Path) != filepath.Base(dir) {
			return false
		}
		point, _, err := s.points.FindPoint(f.t.Context(), listed.ID)
		require.NoError(f.t, err)
		_, isFound, err := point.FindEntry(f.t.Context(), path)
		require.NoError(f.t, err)
		return isFound
	})
}

func TestUnsavedLossIsNamedOnceAtTheStop(t *testing.T) {
	f := newLossFixture(t, "seq 9000 > dataset.csv; git init -q nested; echo 'rm -rf dataset.csv nested' > cleanup.sh", "Fix the total")
	f.runCall("sh cleanup.sh")
	f.simulateCrash()
	_, notice := f.stopWithMessage("")
	assert.Contains(t, notice, `"dataset.csv" was deleted or overwritten, and no restore point holds it`)
	assert.Contains(t, notice, `"nested" was deleted`)
	_, notice = f.stopWithMessage("")
	assert.NotContains(t, notice, "was deleted")
}

func TestLossWhileWardWasDownIsNamed(t *testing.T) {
	f := newLossFixture(t, "seq 9000 > dataset.csv; seq 9 > held.txt", "Fix the total")
	f.Close()
	runScript(t, f.info.Dir, "seq 9 > new.txt; rm new.txt held.txt dataset.csv")
	f.start()
	f.sendEvents(newShellCall("rm new.txt held.txt dataset.csv"), newResultEvent(""), transcript.Event{Type: transcript.StepEnd})
	_, notice := f.stopWithMessage("")
	assert.Contains(t, notice, `"new.txt" was deleted or overwritten, and no restore point holds it: the call ran while Ward was down`)
	assert.Contains(t, notice, `"dataset.csv" was deleted`)
	assert.NotContains(t, notice, `"held.txt" was deleted`)
}

func TestDeclinedRiskyCommandMayRun(t *testing.T) {
	f := newLossFixture(t, dirtyScript, "Fix the total")
	f.configure(func(c *Config) { c.Council.Rules.RiskyCommands = v1alpha1.RiskyDeny })
	require.Equal(t, "deny", f.runCall("rm notes.txt").Action)
	s, err := f.sessions.get(f.name)
	require.NoError(t, err)
	require.NoError(t, s.update(func() error { s.state.FindingStore.Findings[0].State = advice.Declined; return nil }))
	assert.Empty(t, f.runCall("rm notes.txt").Action)
	assert.Len(t, f.listRiskNotes(), 1)
}

func TestLossOverSeveralCallsIsFound(t *testing.T) {
	for expected, sources := range map[string][]string{
		`discards the uncommitted changes of "src/billing.py"`: {"seq 3 >> src/billing.py", "git stash -q", "git stash drop"},
		`overwrites "notes.txt"`:                               {"cat notes.txt", "perl -ni -e 0 notes.txt"},
	} {
		f := newLossFixture(t, dirtyScript, "Fix the total")
		for _, source := range sources {
			f.runCall(source)
		}
		assert.Contains(t, strings.Join(f.listRiskNotes(), "\n"), expected)
	}
}
