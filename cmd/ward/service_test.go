package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestServiceInstallValidatesFlags(t *testing.T) {
	f := newFixture(t)
	for flags, expected := range map[string]string{
		"now": "not a flag", "-- -d": "remove -d", "-- --kubeconfg /f": "unknown flag", "-- --kubeconfig f": "absolute path", "-- -n team": "need a file",
	} {
		assert.Contains(t, f.runWard(2, "service install "+flags), expected)
	}
	assert.Contains(t, f.runWard(2, "service start"), "unknown command")
	assert.Equal(t, "No service is installed.\n", f.runWard(0, "service remove"))

	file := regexp.MustCompile(`Wrote (\S+)\. `).FindStringSubmatch(f.runWard(0, "service install -- --kubeconfig /team.yaml"))[1]
	content, err := os.ReadFile(file)
	require.NoError(t, err)
	assert.Contains(t, string(content), "/team.yaml")
	link := filepath.Join(filepath.Dir(file), "default.target.wants", filepath.Base(file))
	if strings.HasSuffix(file, ".service") { // as `systemctl enable` does
		require.NoError(t, os.Mkdir(filepath.Dir(link), 0o700))
		require.NoError(t, os.Symlink(file, link))
	}
	f.runWard(0, "service remove")
	assert.NoFileExists(t, file)
	assert.NoFileExists(t, link)
}
