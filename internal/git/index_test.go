package git

import (
	"crypto"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// FuzzIndex checks that decode fails only with errIndexFormat, for which ReadIndex runs git.
func FuzzIndex(f *testing.F) {
	dir := f.TempDir()
	for _, script := range []string{
		"git init -q; mkdir d; echo 1 | tee a d/b d/bb; git add .; git write-tree",
		"git update-index --skip-worktree a",
		"git update-index --index-version 4",
	} {
		cmd := exec.CommandContext(f.Context(), "sh", "-ec", script)
		cmd.Dir = dir
		require.NoError(f, cmd.Run())
		validIndex, err := os.ReadFile(filepath.Join(dir, ".git", "index"))
		require.NoError(f, err)
		require.NoError(f, new(Index).decode(string(validIndex), crypto.SHA1.Size()))
		for length := len(validIndex); length > 0; length -= 13 {
			f.Add(string(validIndex[:length]))
		}
	}
	f.Fuzz(func(t *testing.T, data string) {
		if err := new(Index).decode(data, crypto.SHA1.Size()); err != nil {
			require.ErrorIs(t, err, errIndexFormat)
		}
	})
}
