package consent_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/internal/home"
	"wardcouncil.io/ward/internal/home/consent"
)

func TestAllowsSharingMatchesWholePathSegments(t *testing.T) {
	grants := consent.Grants{Directories: []string{"/src/shop", ""}, Remotes: []string{"github.com/acme"}}
	assert.True(t, grants.AllowsSharing("/src/shop", ""))
	assert.True(t, grants.AllowsSharing("/src/shop/api", ""))
	assert.True(t, grants.AllowsSharing("/tmp/clone", "github.com/acme/shop"))
	assert.False(t, grants.AllowsSharing("/src/shop-private", ""))
	assert.False(t, grants.AllowsSharing("/src/shop/../diary", ""))
	assert.False(t, grants.AllowsSharing("/src", "github.com/acme-rival/shop"))
}

func TestAllowsCommandComparesEveryField(t *testing.T) {
	allowed := consent.Command{Program: "node", Args: []string{"a", "b"}, Dir: "/srv", Env: map[string]string{"A": "1"}}
	grants := consent.Grants{Commands: []consent.Command{allowed}}
	assert.True(t, grants.AllowsCommand(allowed))
	for _, change := range []func(*consent.Command){
		func(c *consent.Command) { c.Program = "deno" },
		func(c *consent.Command) { c.Args = []string{"a b"} },
		func(c *consent.Command) { c.Dir = "" },
		func(c *consent.Command) { c.Env = map[string]string{"A": "1", "B": ""} },
	} {
		changed := allowed
		change(&changed)
		assert.False(t, grants.AllowsCommand(changed), "%+v", changed)
	}
}

func TestReadAndUpdateRejectAnInvalidFile(t *testing.T) {
	dir := home.Dir(t.TempDir())
	require.NoError(t, os.WriteFile(consent.GetPath(dir), []byte("\uFEFFfolders:\r\n- /src\r\n"), 0o600))
	grants, err := consent.Read(dir)
	require.NoError(t, err)
	assert.True(t, grants.AllowsSharing("/src", ""))

	require.NoError(t, os.WriteFile(consent.GetPath(dir), []byte("folders: [/src]\nfolder: /etc\n"), 0o600))
	grants, err = consent.Read(dir)
	require.ErrorContains(t, err, "allow.yaml")
	assert.Zero(t, grants)
	require.Error(t, consent.Update(dir, func(*consent.Grants) error { return nil }))
}

func TestRevertKeepsRevocationOfFindingTextAndOutcomes(t *testing.T) {
	dir, shop := home.Dir(t.TempDir()), []string{"/src/shop"}
	require.NoError(t, consent.Update(dir, func(grants *consent.Grants) error { grants.Directories = shop; return nil }))
	isChanged, err := consent.Revert(dir, consent.Grants{Directories: shop, Outcomes: shop, FindingText: shop})
	require.NoError(t, err)
	assert.False(t, isChanged)
}
