package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/internal/home"
	"wardcouncil.io/ward/internal/home/consent"
)

func TestAllowGrantsListsAndRevokes(t *testing.T) {
	dir := home.Dir(t.TempDir())
	t.Setenv("WARD_HOME", string(dir))
	runWard := func(code int, args ...string) string {
		var out strings.Builder
		require.Equal(t, code, Run(t.Context(), "test", args, Streams{Out: &out, Err: &out}), out.String())
		return out.String()
	}
	shop, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	command := consent.Command{Program: "node", Args: []string{"my server.js", "--fast"}, Dir: "/srv", Env: map[string]string{"A": "b=c"}}
	for range 2 {
		runWard(0, "allow", "folder", shop+"/")
		runWard(0, "allow", "remote", "git@Example.com:acme/shop.git")
		runWard(0, "allow", "command", "--cwd", "/srv", "--env", "A=b=c", "--", "node", "my server.js", "--fast")
		runWard(0, "allow", "provider", "claude-cli")
	}
	runWard(exitUsage, "allow", "provider", "openai")
	grants, err := consent.Read(dir)
	require.NoError(t, err)
	assert.Equal(t, consent.Grants{
		Directories: []string{shop}, Remotes: []string{"example.com/acme/shop"}, Outcomes: []string{shop, "example.com/acme/shop"},
		Commands: []consent.Command{command}, Providers: []string{"claude-cli"},
	}, grants)
	assert.Contains(t, runWard(0, "allow"), `cd /srv && A=b=c node 'my server.js' --fast`)

	runWard(1, "allow", "folder", filepath.Join(shop, "missing"))
	for _, remote := range []string{"", "origin", "./shop", "/src/shop"} {
		runWard(1, "allow", "remote", remote)
	}
	assert.Contains(t, runWard(1, "allow", "revoke", "other"), "no entry is named other")
	require.NoError(t, os.Mkdir(filepath.Join(shop, "cart"), 0o700))
	for kind, inner := range map[string]string{"folder": filepath.Join(shop, "cart"), "remote": "example.com/acme/shop/cart"} {
		runWard(0, "allow", kind, inner)
		assert.Contains(t, runWard(0, "allow", "revoke", inner), "still shared")
	}
	for _, name := range []string{shop, "https://example.com/acme/shop"} {
		assert.Equal(t, "Revoked "+name+".\n"+keptOutcomesNotice+"\n", runWard(0, "allow", "revoke", name))
	}
	require.NoError(t, consent.Update(dir, func(grants *consent.Grants) error { grants.Directories = []string{shop}; return nil }))
	assert.Contains(t, runWard(0, "allow"), "without outcomes")
	for _, name := range []string{shop, command.ID(), "claude-cli"} {
		assert.Equal(t, "Revoked "+name+".\n", runWard(0, "allow", "revoke", name))
	}
	assert.Equal(t, "Nothing is allowed.\n", runWard(0, "allow"))

	assert.Contains(t, runWard(exitUsage, "up", "-n", "team"), "need a file in --kubeconfig")
	assert.Contains(t, runWard(exitUsage, "up", "--kubeconfig", "file", "--manager-url", "ward:8080"), "not an http or https URL")
	assert.Contains(t, runWard(1, "up", "--kubeconfig", filepath.Join(shop, "missing")), "no such file")
}
