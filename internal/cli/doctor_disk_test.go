package cli

import (
	"math"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCheckDiskReportsOnlyLowFreeSpace(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("WARD_HOME", dir)
	assert.Empty(t, checkDisk(1))
	checks := checkDisk(math.MaxUint64)
	require.Len(t, checks, 1)
	assert.Equal(t, resultFault, checks[0].Result)
	assert.Regexp(t, `^only [1-9]\d* MiB are free`, checks[0].Detail)
	assert.Contains(t, checks[0].Detail, dir)

	t.Setenv("WARD_HOME", filepath.Join(dir, "absent"))
	assert.Empty(t, checkDisk(math.MaxUint64))
}
