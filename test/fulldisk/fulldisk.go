// Package fulldisk makes a test's writes fail as they do on a full disk.
package fulldisk

import (
	"os"
	"os/exec"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

// RunInSubprocess runs test in a separate process, because Fill affects the whole process.
func RunInSubprocess(t *testing.T, test func()) {
	t.Helper()
	if os.Getenv("WARD_TEST_ALONE") != "" {
		test()
		return
	}
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run", t.Name())
	cmd.Env = append(os.Environ(), "WARD_TEST_ALONE=1")
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", output)
}

// Fill makes every write past an offset fail, for this whole process and its children, until free is called.
func Fill(t *testing.T, offset uint64) (free func()) {
	t.Helper()
	var before syscall.Rlimit
	require.NoError(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &before))
	require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: offset, Max: before.Max}))
	free = func() { require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &before)) }
	t.Cleanup(free)
	return free
}
