package setup

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/internal/home"
)

func TestInstallDSHReportsMissingProgram(t *testing.T) {
	bin, dir := t.TempDir(), home.Dir(t.TempDir())
	t.Setenv("PATH", bin)
	t.Setenv("DSH_HOME", t.TempDir())
	require.ErrorContains(t, InstallDSH(t.Context(), dir, "web"), "dsh is not on PATH")

	require.NoError(t, os.Symlink("/bin/sh", filepath.Join(bin, "dsh")))
	require.ErrorContains(t, InstallDSH(t.Context(), dir, "web"), "pnpm is not on PATH")
}

func TestRemoveDSHRejectsInvalidProfileNames(t *testing.T) {
	for _, profile := range []string{"", "..", "/", "a/b", "--help"} {
		_, err := RemoveDSH(t.Context(), profile)
		assert.ErrorContains(t, err, "is not the name of a DSH profile", profile)
	}
}

func TestRemoveDSHDoesNotCreateProfile(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "dsh")
	t.Setenv("DSH_HOME", dir)
	removed, err := RemoveDSH(t.Context(), "web")
	require.NoError(t, err)
	assert.False(t, removed)
	assert.NoDirExists(t, dir)
}
