package importer

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/paths"
)

// createWatchdogHome writes files into a new home directory, in which shop is a git repository.
func createWatchdogHome(t *testing.T, files map[string]string) string {
	userHome := paths.ResolveSymlinks(t.TempDir())
	t.Setenv("HOME", userHome)
	t.Setenv("PI_CODING_AGENT_DIR", "")
	for name, text := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(userHome, name)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(userHome, name), []byte(text), 0o600))
	}
	for _, args := range []string{"init -q", "remote add origin git@example.com:acme/shop.git"} {
		cmd := exec.CommandContext(t.Context(), "git", strings.Fields(args)...)
		cmd.Dir = filepath.Join(userHome, "shop")
		require.NoError(t, cmd.Run())
	}
	return userHome
}

func TestImportMergesWatchdogFiles(t *testing.T) {
	userHome := createWatchdogHome(t, map[string]string{
		".omp/agent/WATCHDOG.yml": "advisors:\n- {name: SQL review, instructions: the user's}\n- {name: Style, enabled: false}\n",
		"WATCHDOG.md":             "outside the repository",
		"shop/WATCHDOG.md":        "\ufeffAmounts are in cents.\r\nNever floats.\r\n",
		"shop/.omp/WATCHDOG.yaml": "instructions: Be brief.\nadvisors:\n- {name: sql-review, model: acme/large:high, tools: [read, bash], instructions: the project's}\n- {instructions: unnamed}\n",
		"shop/api/WATCHDOG.yml":   "advisors:\n- {name: API, agents: [task], maxNotesPerUpdate: 2}\n",
	})
	result, err := Import(nil, FindWatchdogFiles(userHome+"/shop/api")...)
	require.NoError(t, err)
	specs := map[string]any{}
	for _, resource := range result.Resources {
		specs[resource.Written.GetKind()+" "+resource.Written.GetName()] = resource.Written.Object["spec"]
	}
	type spec = map[string]any
	remotes := []any{"=example.com/acme/shop"}
	assert.Equal(t, spec{
		"Policy watchdog-shop": spec{"remotes": remotes, "guidance": "Amounts are in cents.\nNever floats.\n\nBe brief."},
		"Advisor style":        spec{"suspend": true},
		"Advisor sql-review":   spec{"remotes": remotes, "instructions": "the project's"},
		"Advisor api":          spec{"suspend": true, "workspaces": []any{"=" + userHome + "/shop/api", userHome + "/shop/api/"}},
	}, specs)
	for _, expected := range []string{"acme/large:high", "tools: skipped", "has the same name", "it has no name", "agents: skipped", "maxNotesPerUpdate: skipped"} {
		assert.Contains(t, strings.Join(result.Notes, "\n"), expected)
	}
}

func TestImportExpandsWatchdogImportsInsideTheRepository(t *testing.T) {
	const unchanged = "`@docs/a.md` me@docs/a.md @team @~/private.md @../private.md @.env\n```\n@docs/a.md\n```"
	userHome := createWatchdogHome(t, map[string]string{
		"private.md":       "private",
		"shop/WATCHDOG.md": "See @docs/a.md.\n" + unchanged,
		"shop/.env":        "PIN=1234",
		"shop/docs/a.md":   "A @b.md\n",
		"shop/docs/b.md":   "B @a.md\n",
	})
	result, err := Import(nil, userHome+"/shop/WATCHDOG.md")
	require.NoError(t, err)
	require.Len(t, result.Resources, 1)
	assert.Equal(t, "See A B @a.md.\n"+unchanged, result.Resources[0].Object.(*v1alpha1.Policy).Spec.Guidance)
	assert.Regexp(t, `(?s)imports itself.*outside the repository`, strings.Join(result.Notes, "\n"))
}

func TestImportRejectsInvalidWatchdogFile(t *testing.T) {
	for text, expected := range map[string]string{"- a": "expected a mapping", "advisors: [": "line 1", "instructions: caf\xe9": "not UTF-8"} {
		_, err := Import(nil, createWatchdogHome(t, map[string]string{"shop/WATCHDOG.yml": text})+"/shop/WATCHDOG.yml")
		require.ErrorContains(t, err, expected)
	}
}
