package restore

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/internal/git"
)

var defaultLimits = Limits{MaxFileSize: 1 << 20, Quota: 1 << 30}

// TestMain isolates the tests from the user's git configuration. If childVariable is set, it creates points until it is killed.
func TestMain(m *testing.M) {
	if dir := os.Getenv(childVariable); dir != "" {
		createPointsForever(dir)
	}
	user, err := os.MkdirTemp("", "user")
	if err != nil {
		panic(err)
	}
	for name, value := range map[string]string{
		"HOME": user, "XDG_CONFIG_HOME": user, "GIT_CONFIG_NOSYSTEM": "1", "GIT_CONFIG_GLOBAL": os.DevNull,
		"GIT_AUTHOR_NAME": "test", "GIT_AUTHOR_EMAIL": "test@example.com", "GIT_COMMITTER_NAME": "test", "GIT_COMMITTER_EMAIL": "test@example.com",
	} {
		_ = os.Setenv(name, value)
	}
	code := m.Run()
	_ = os.RemoveAll(user)
	os.Exit(code)
}

// project is a test directory and a snapshotter that watches it.
type project struct {
	*Snapshotter
	t      *testing.T
	limits Limits
}

func newPlainProject(t *testing.T) *project {
	t.Helper()
	t.Parallel()
	return (&project{t: t, limits: defaultLimits}).open(t.TempDir(), t.TempDir())
}

// newGitProject runs script in a new repository.
func newGitProject(t *testing.T, script string) *project {
	t.Helper()
	p := newPlainProject(t)
	p.runShell("git init -q -b main .; " + script)
	return p
}

func (p *project) open(dir, home string) *project {
	other := &project{Snapshotter: NewSnapshotter(dir, home, true), t: p.t, limits: p.limits}
	p.t.Cleanup(other.Release)
	return other
}

func (p *project) openSubdirectory(path string) *project { return p.open(p.resolvePath(path), p.home) }

func (p *project) resolvePath(name string) string { return filepath.Join(p.dir, name) }

func (p *project) runShell(script string) string {
	p.t.Helper()
	cmd := exec.CommandContext(p.t.Context(), "sh", "-ec", script)
	cmd.Dir = p.dir
	var stderr strings.Builder
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	require.NoError(p.t, err, "%s\n%s%s", script, output, &stderr)
	return strings.TrimSpace(string(output))
}

func (p *project) writeFile(name, content string) {
	p.t.Helper()
	require.NoError(p.t, os.MkdirAll(filepath.Dir(p.resolvePath(name)), 0o755))
	require.NoError(p.t, os.WriteFile(p.resolvePath(name), []byte(content), 0o644))
}

func (p *project) readFile(name string) string {
	p.t.Helper()
	content, err := os.ReadFile(p.resolvePath(name))
	require.NoError(p.t, err)
	return string(content)
}

func (p *project) createPointResult() Result {
	p.t.Helper()
	result, err := p.CreatePoint(p.t.Context(), Request{Owner: "test", Reason: "testing", Limits: p.limits})
	require.NoError(p.t, err)
	return result
}

func (p *project) mustCreatePoint() Point { p.t.Helper(); return p.createPointResult().Point }

// listFiles returns the paths in the point's commit.
func (p *project) listFiles(point Point) []string {
	p.t.Helper()
	return git.SplitRecords(p.runStoreGit(point, "ls-tree", "-r", "-z", "--name-only", point.ID))
}

func (p *project) runStoreGit(point Point, args ...string) string {
	p.t.Helper()
	output, err := point.root.store.Run(p.t.Context(), "", args...)
	require.NoError(p.t, err)
	return output
}

func (p *project) listPrivateFiles(point Point) (names []string) {
	p.t.Helper()
	entries, err := point.ListEntries(p.t.Context(), true)
	require.NoError(p.t, err)
	for _, entry := range entries {
		if entry.Private {
			names = append(names, entry.Path)
		}
	}
	return names
}

func (p *project) listUnheld(point Point) map[string]OmissionReason {
	p.t.Helper()
	unheld, err := point.ListUnheld(p.t.Context())
	require.NoError(p.t, err)
	reasons := map[string]OmissionReason{}
	for _, path := range unheld {
		reasons[path.Path] = path.Reason
	}
	return reasons
}

func (p *project) readPointFile(point Point, path string) string {
	p.t.Helper()
	entry, found, err := point.FindEntry(p.t.Context(), path)
	require.NoError(p.t, err)
	require.True(p.t, found, path)
	content, err := point.ReadBlob(p.t.Context(), entry.BlobID)
	require.NoError(p.t, err)
	return string(content)
}

func (p *project) mustListPoints() []Point {
	p.t.Helper()
	points, err := p.ListPoints(p.t.Context())
	require.NoError(p.t, err)
	return points
}

func (p *project) mustMaintain() Maintenance {
	p.t.Helper()
	result, err := p.Maintain(p.t.Context(), p.limits.Quota)
	require.NoError(p.t, err)
	return result
}

// reopen returns the project as a new process would see it.
func (p *project) reopen() *project { return p.open(p.dir, p.home) }

func (p *project) mustRestore(point Point) *Plan {
	p.t.Helper()
	plan := p.mustPlan(point)
	require.NoError(p.t, plan.Apply(p.t.Context()))
	return plan
}

// describeFiles returns the mode and content of each file under dir, outside its .git.
func describeFiles(t *testing.T, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	require.NoError(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		require.NoError(t, err)
		if path == filepath.Join(dir, ".git") {
			return fs.SkipDir
		}
		info, err := entry.Info()
		require.NoError(t, err)
		if target, err := os.Readlink(path); err == nil {
			files[path[len(dir):]] = "-> " + target
		} else if !entry.IsDir() {
			content, err := os.ReadFile(path)
			require.NoError(t, err)
			files[path[len(dir):]] = info.Mode().String() + " " + string(content)
		}
		return nil
	}))
	return files
}

// waitUntilIndexIsTrusted rewrites the index once its entries are too old to be racily clean.
func (p *project) waitUntilIndexIsTrusted() {
	p.t.Helper()
	require.Eventually(p.t, func() bool { return git.StatFile(p.resolvePath(".git/index")).IsStableAt(time.Now()) }, time.Minute, 10*time.Millisecond)
	p.runShell("touch .git/index")
}

// requireMatchesGit creates a point, and compares it with what git stages into a copy of the index without cached file stats,
// and without conversions.
func (p *project) requireMatchesGit(messageAndArgs ...any) Point {
	p.t.Helper()
	point := p.mustCreatePoint()
	expected := p.runShell(`index="$(git rev-parse --absolute-git-dir)/oracle"; rm -f "$index"
		git ls-files -s -z | GIT_INDEX_FILE="$index" git update-index -z --index-info
		export GIT_INDEX_FILE="$index"; attributes="$(git rev-parse --git-path info/attributes)"
		echo '* -text -filter' > "$attributes"; git -c core.fileMode=true add -A; rm "$attributes"; git write-tree`)
	if expected != point.Tree {
		require.Fail(p.t, "git's tree, then the point's:\n"+p.runShell("GIT_ALTERNATE_OBJECT_DIRECTORIES="+point.root.store.getPath("objects")+" git diff-tree -r "+expected+" "+point.Tree), messageAndArgs...)
	}
	return point
}

func (p *project) mustPlan(point Point) *Plan {
	p.t.Helper()
	plan, err := p.PlanRestore(p.t.Context(), point, p.mustCreatePoint())
	require.NoError(p.t, err)
	return plan
}

// readGitState returns the repository state that points and restores must not modify.
func (p *project) readGitState() string {
	p.t.Helper()
	return p.runShell(`git rev-parse HEAD; git symbolic-ref -q HEAD || :; git for-each-ref refs/heads refs/stash; cksum < "$(git rev-parse --git-path index)"`)
}

func (p *project) assertFsckPasses() {
	p.t.Helper()
	assert.Empty(p.t, p.runShell("git fsck --strict --no-dangling --no-progress 2>&1 | grep -v '^notice:' || :"))
	for _, r := range listRoots(p.home) {
		assert.Empty(p.t, p.runShell("git --git-dir="+r.store.gitDir+" fsck --strict --no-dangling --no-progress 2>&1 | grep -v '^notice:' || :"))
	}
}

const commitAll = "; git add -A; git commit -qm work; "
