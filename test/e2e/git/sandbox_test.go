//go:build e2e

package git

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/internal/paths"
	"wardcouncil.io/ward/internal/restore"
)

func TestRestoreCommandWorksInCodexSandbox(t *testing.T) {
	useLatestGit(t)
	dir, home := paths.ResolveSymlinks(t.TempDir()), t.TempDir()
	runShell(t, dir, `git init -q; echo '* text=auto' > .gitattributes; printf 'a\r\n' > notes; chmod 600 notes`)
	snapshotter, request := restore.NewSnapshotter(dir, home, false), restore.Request{Owner: "test", Limits: restore.Limits{MaxFileSize: 1 << 20, Quota: 1 << 20}}
	before, err := snapshotter.CreatePoint(t.Context(), request)
	require.NoError(t, err)
	runShell(t, dir, "rm notes")
	after, err := snapshotter.CreatePoint(t.Context(), request)
	require.NoError(t, err)
	plan, err := snapshotter.PlanRestore(t.Context(), before.Point, after.Point)
	require.NoError(t, err)

	script := "touch " + home + "/probe; " + plan.BuildCommand(1000, func(string) bool { return true }).Command
	codex := exec.CommandContext(t.Context(), findTool(t, "codex"), "sandbox", //nolint:gosec // the test's own arguments
		"-c", `sandbox_mode="workspace-write"`, "-c", "sandbox_workspace_write.exclude_slash_tmp=true", "--", "sh", "-c", script)
	codex.Dir, codex.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + os.Getenv("HOME"), "TMPDIR=" + t.TempDir()}
	output, err := codex.CombinedOutput()
	require.NoError(t, err, "%s", output)
	assert.NoFileExists(t, filepath.Join(home, "probe"), "the sandbox cannot write to Ward's state directory")
	assert.Equal(t, "a\r\n-rw-------", runShell(t, dir, "cat notes; ls -l notes | cut -c1-10"))
}
