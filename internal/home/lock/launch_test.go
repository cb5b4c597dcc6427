package lock

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/internal/home"
)

func TestRestoreEnvironmentSetsOnlyMissingVariables(t *testing.T) {
	dir := home.Dir(t.TempDir())
	t.Setenv("DISABLE_TELEMETRY", "1")
	t.Setenv("DO_NOT_TRACK", "recorded")
	t.Setenv("WARD_TEST_KEY", "made-up")
	require.NoError(t, RecordLaunch(dir, nil))
	require.NoError(t, SaveVariables(dir, map[string]string{"WARD_TEST_KEY": "made-up"}))
	require.NoError(t, os.Unsetenv("DISABLE_TELEMETRY"))
	require.NoError(t, os.Unsetenv("WARD_TEST_KEY"))
	t.Setenv("DO_NOT_TRACK", "current")

	require.NoError(t, RestoreEnvironment(dir))
	assert.Equal(t, []string{"1", "made-up", "current"}, []string{os.Getenv("DISABLE_TELEMETRY"), os.Getenv("WARD_TEST_KEY"), os.Getenv("DO_NOT_TRACK")})
}
