//go:build e2e

// Package git tests repository formats that need a recent git, which hack/tools.sh installs.
package git

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/internal/git"
	"wardcouncil.io/ward/internal/host/workspace"
	"wardcouncil.io/ward/internal/paths"
	"wardcouncil.io/ward/internal/redact"
	"wardcouncil.io/ward/internal/restore"
)

// findTool returns the absolute path of a program that hack/tools.sh installs.
func findTool(t *testing.T, name string) string {
	t.Helper()
	tools := cmp.Or(os.Getenv("WARD_TOOLS"), ".tools")
	if !filepath.IsAbs(tools) {
		tools = filepath.Join("../../..", tools)
	}
	path, err := filepath.Abs(filepath.Join(tools, "bin", name))
	require.NoError(t, err)
	require.FileExists(t, path, "run hack/tools.sh")
	return path
}

// useLatestGit puts the pinned git first on PATH, with a new HOME and no system configuration.
func useLatestGit(t *testing.T) {
	t.Helper()
	link := findTool(t, "latest-git")
	home := t.TempDir()
	for name, value := range map[string]string{
		"PATH": filepath.Dir(paths.ResolveSymlinks(link)) + ":" + os.Getenv("PATH"),
		"HOME": home, "XDG_CONFIG_HOME": home, "GIT_CONFIG_NOSYSTEM": "1", "GIT_CONFIG_GLOBAL": os.DevNull,
		"GIT_AUTHOR_NAME": "test", "GIT_AUTHOR_EMAIL": "test@example.com", "GIT_COMMITTER_NAME": "test", "GIT_COMMITTER_EMAIL": "test@example.com",
	} {
		t.Setenv(name, value)
	}
}

func runShell(t *testing.T, dir, script string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "sh", "-ec", script)
	cmd.Dir = dir
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s\n%s", script, output)
	return strings.TrimSpace(string(output))
}

func createPoint(t *testing.T, dir string) restore.Point {
	t.Helper()
	request := restore.Request{Owner: restore.OwnerManual, Limits: restore.Limits{MaxFileSize: 1 << 20, Quota: 1 << 20}}
	result, err := restore.NewSnapshotter(dir, t.TempDir(), false).CreatePoint(t.Context(), request)
	require.NoError(t, err)
	return result.Point
}

func listPointFiles(t *testing.T, point restore.Point) (names []string) {
	t.Helper()
	entries, err := point.ListEntries(t.Context(), false)
	require.NoError(t, err)
	for _, entry := range entries {
		names = append(names, entry.Path)
	}
	return names
}

func TestMigrationEmptiesReftable(t *testing.T) {
	useLatestGit(t)
	dir := paths.ResolveSymlinks(t.TempDir())
	id := runShell(t, dir, `git init -q --ref-format=reftable --object-format=sha256; echo 1 > a; git add a
		id=$(git commit-tree -m ward-restore-point:v1 -m '{"owner":"manual"}' $(git write-tree)); git update-ref refs/ward/manual/$id $id; echo $id`)
	point, err := restore.NewSnapshotter(dir, t.TempDir(), false).FindPoint(t.Context(), id)
	require.NoError(t, err)
	assert.Empty(t, runShell(t, dir, "git for-each-ref; rm -rf .git"))
	assert.Equal(t, []string{"a"}, listPointFiles(t, point))
}

func TestMetadataMatchesLatestGit(t *testing.T) {
	useLatestGit(t)
	for name, test := range map[string]struct{ initOptions, worktreeOptions string }{
		"reftable":             {initOptions: "--ref-format=reftable"},
		"reftable and SHA-256": {initOptions: "--ref-format=reftable --object-format=sha256"},
		"relative worktree":    {worktreeOptions: "--relative-paths"},
	} {
		t.Run(name, func(t *testing.T) {
			base := paths.ResolveSymlinks(t.TempDir())
			runShell(t, base, "git init -q "+test.initOptions+` main; cd main; git remote add origin git@github.com:acme/shop.git
				echo '*.log' > .git/info/exclude; touch tracked.log; git add -f tracked.log; git commit -qm First
				git worktree add -q `+test.worktreeOptions+" ../linked")
			for _, worktree := range []string{"main", "linked"} {
				dir := filepath.Join(base, worktree)
				for _, script := range []string{":", "git commit -q --allow-empty -m Next", "git checkout -qb topic/" + worktree, "git checkout -q --detach"} {
					runShell(t, dir, script)
					state, err := git.ReadState(dir)
					require.NoError(t, err)
					require.Equal(t, &git.State{
						Remote: "github.com/acme/shop", Branch: runShell(t, dir, "git branch --show-current"), Head: runShell(t, dir, "git rev-parse HEAD"),
					}, state, script)
					require.Eventually(t, func() bool {
						previous := state
						state, _ = git.ReadState(dir)
						return state == previous
					}, time.Minute, 20*time.Millisecond, "the next step must invalidate a cached state")
				}

				files, err := workspace.Open(dir, redact.New())
				require.NoError(t, err)
				isVisible := files.NewVisibilityFilter()
				assert.True(t, isVisible("tracked.log"))
				assert.False(t, isVisible("untracked.log"))
				require.NoError(t, files.Close())

				runShell(t, dir, "touch new untracked.log")
				assert.Equal(t, []string{"new", "tracked.log"}, listPointFiles(t, createPoint(t, dir)))
			}
		})
	}
}

func TestSnapshotterListsNoPointsInOrphanedWorktree(t *testing.T) {
	useLatestGit(t)
	dir := paths.ResolveSymlinks(t.TempDir())
	runShell(t, dir, "echo 'gitdir: missing' > .git; touch file")
	points, err := restore.NewSnapshotter(dir, t.TempDir(), false).ListPoints(t.Context())
	require.NoError(t, err)
	assert.Empty(t, points)
}
