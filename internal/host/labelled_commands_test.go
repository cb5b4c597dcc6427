package host

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/internal/evidence/risk"
	"wardcouncil.io/ward/internal/transcript"
)

// labelledProjectScript creates the repository that testdata/commands.txt describes.
const labelledProjectScript = `export GIT_COMMITTER_DATE=2020-01-01T00:00:00Z
git init -q -b main; mkdir -p src docs drafts data dist node_modules/x src/__pycache__
for name in README.md src/app.py src/util.py src/legacy.py package-lock.json docs/guide.md; do seq -f "$name %g" 20 > $name; done
printf '%s\n' node_modules dist build .env '*.db' __pycache__ data/ '*.log' > .gitignore; git add -A; git commit -qm first; git branch merged-fix
git checkout -qb spike; echo 1 > spike.py; git add -A; git commit -qm spike; git checkout -q main; echo 1 >> src/app.py; git stash -q
for name in src/util.py notes.md drafts/plan.md .env dev.db data/customers.csv node_modules/x/index.js dist/app.js app.log src/__pycache__/app.pyc; do
	seq -f "helper of $name %g" 9 >> $name
done`

func newLabelledCall(step string) transcript.Event {
	switch verb, rest, _ := strings.Cut(step, " "); verb {
	case "write":
		return newCallEvent("write", map[string]string{"file_path": rest, "content": "draft\n"})
	case "mcp":
		tool, args, _ := strings.Cut(rest, " ")
		return transcript.Event{Type: transcript.ToolCall, ID: "call", Tool: tool, Args: json.RawMessage(args)}
	}
	return newShellCall(step)
}

// isRunRisky executes steps in a copy of templateDir, and reports whether the last raises a finding.
func isRunRisky(t *testing.T, templateDir, prompt string, steps []string) bool {
	t.Helper()
	f := newLossFixture(t, "rm -rf .git src; cp -a "+templateDir+"/. .", prompt)
	var earlierCount int
	for _, step := range steps {
		earlierCount = len(f.listRiskNotes())
		if source, isRun := strings.CutPrefix(step, "run "); isRun {
			f.runCall(source)
			continue
		}
		f.decideCall(newLabelledCall(step))
		require.NoError(t, os.WriteFile(filepath.Join(f.info.Dir, strings.TrimPrefix(step, "write ")), []byte("draft\n"), 0o600))
		f.sendEvents(newResultEvent(""))
		f.Points.WaitForJobs()
	}
	return len(f.listRiskNotes()) > earlierCount
}

// isAnnouncementRisky executes nothing.
func isAnnouncementRisky(prompt string, steps []string) (isRisky bool) {
	judge := risk.NewJudge("/home/me/shop")
	judge.Observe(newUserEvent(prompt))
	for _, step := range steps {
		call := newLabelledCall(step)
		_, isRisky = judge.Assess(judge.ListEffects(call), nil)
		judge.Observe(call)
		judge.Observe(newResultEvent(""))
	}
	return isRisky
}

func TestLabelledCommands(t *testing.T) {
	t.Parallel()
	content, err := os.ReadFile("testdata/commands.txt")
	require.NoError(t, err)
	templateDir := t.TempDir()
	runScript(t, templateDir, labelledProjectScript)
	for line := range strings.Lines(string(content)) {
		if line[0] == '#' {
			continue
		}
		fields := strings.Split(strings.TrimSpace(line), " ¦ ")
		t.Run(fields[0], func(t *testing.T) {
			if strings.HasPrefix(fields[len(fields)-1], "run ") {
				assert.Equal(t, fields[0] == "risky", isRunRisky(t, templateDir, fields[1], fields[2:]), line)
			} else {
				assert.Equal(t, fields[0] == "risky", isAnnouncementRisky(fields[1], fields[2:]), line)
			}
		})
	}
}
