package check

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/internal/home"
	"wardcouncil.io/ward/internal/paths"
	"wardcouncil.io/ward/internal/policy"
	"wardcouncil.io/ward/internal/restore"
)

// fixture is a git repository with a Runner.
type fixture struct {
	*Runner
	t           *testing.T
	snapshotter *restore.Snapshotter
}

func newFixture(t *testing.T, files map[string]string) *fixture {
	dir, wardHome := paths.ResolveSymlinks(t.TempDir()), t.TempDir()
	f := &fixture{
		Runner: &Runner{Dir: dir, Home: home.Dir(wardHome), Env: os.Environ(), Cache: new(MemoryCache)},
		t:      t, snapshotter: restore.NewSnapshotter(dir, wardHome, false),
	}
	f.runShell("git init -q")
	f.writeFiles(files)
	return f
}

func (f *fixture) runShell(script string) string {
	f.t.Helper()
	cmd := exec.Command("sh", "-c", script)
	cmd.Dir = f.Dir
	output, err := cmd.CombinedOutput()
	require.NoError(f.t, err, "%s: %s", script, output)
	return string(output)
}

// writeFiles deletes each file whose content is empty.
func (f *fixture) writeFiles(files map[string]string) {
	for name, content := range files {
		path := filepath.Join(f.Dir, name)
		require.NoError(f.t, os.MkdirAll(filepath.Dir(path), 0o700))
		require.NoError(f.t, os.WriteFile(path, []byte(content), 0o600))
		if content == "" {
			require.NoError(f.t, os.Remove(path))
		}
	}
}

func (f *fixture) replaceText(name, oldText, newText string) {
	f.t.Helper()
	content, err := os.ReadFile(filepath.Join(f.Dir, name))
	require.NoError(f.t, err)
	require.Contains(f.t, string(content), oldText)
	f.writeFiles(map[string]string{name: strings.Replace(string(content), oldText, newText, 1)})
}

func (f *fixture) createPoint() restore.Point {
	result, err := f.snapshotter.CreatePoint(f.t.Context(), restore.Request{Owner: "test", Limits: restore.Limits{MaxFileSize: 1 << 20, Quota: 1 << 30}, FullScan: true})
	require.NoError(f.t, err)
	return result.Point
}

// evaluate makes all four runs, for the change since earlier.
func (f *fixture) evaluate(check policy.Check, earlier Tree) (facts Facts, vacuous Comparison) {
	current := f.createPoint()
	facts, err := f.Evaluate(f.t.Context(), check, earlier, current)
	require.NoError(f.t, err)
	if facts.HasNewTests {
		vacuous, err = f.FindVacuousTests(f.t.Context(), check, earlier, current)
		require.NoError(f.t, err)
	}
	return facts, vacuous
}

func newCheck(run string, patterns ...string) policy.Check {
	return policy.Check{Name: "test", Run: run, Paths: patterns, Digest: run}
}
