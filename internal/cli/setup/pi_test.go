package setup

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/shim"
)

func TestPiExtensionReplacesOnlyItsOwnFile(t *testing.T) {
	t.Setenv("PI_CODING_AGENT_DIR", t.TempDir())
	findExtension := func() PiExtension {
		extension, err := FindPiExtension()
		require.NoError(t, err)
		return extension
	}
	assert.False(t, findExtension().IsInstalled)
	require.NoError(t, findExtension().Install())
	path := findExtension().Path
	assert.Equal(t, PiExtension{Path: path, IsInstalled: true, IsCurrent: true}, findExtension())

	require.NoError(t, os.WriteFile(path, []byte(shim.PiExtensionMarker), 0o600))
	assert.Equal(t, PiExtension{Path: path, IsInstalled: true}, findExtension())
	require.NoError(t, findExtension().Install())
	assert.True(t, findExtension().IsCurrent)

	require.NoError(t, os.WriteFile(path, []byte("export default () => {}"), 0o600))
	require.ErrorContains(t, findExtension().Install(), "is not Ward's extension")
	assert.False(t, findExtension().IsInstalled)
}
