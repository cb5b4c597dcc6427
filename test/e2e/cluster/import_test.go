//go:build e2e

package cluster

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"wardcouncil.io/ward/api/v1alpha1"
)

func TestAddAndImportSkipUnsharedDirectories(t *testing.T) {
	env := newTestEnv(t)
	env.installChartAndKeys(t)
	env.addPod(t, must(env.StartManager(t.Context(), "ward-manager-a"))(t))
	h := must(env.StartHost(t.Context(), must(env.AddUser("carol", "platform", team))(t), nil, "-n", team))(t)
	unsharedDir := filepath.Join(filepath.Dir(h.Shared), "diary")
	require.NoError(t, os.Mkdir(unsharedDir, 0o700))
	runWardIn := func(dir string, args ...string) string {
		cmd := exec.CommandContext(t.Context(), env.Ward, args...)
		cmd.Dir, cmd.Env = dir, []string{"WARD_HOME=" + string(h.Home)}
		output, _ := cmd.CombinedOutput()
		return string(output)
	}
	waitUntil(t, func(c *assert.CollectT) {
		assert.Contains(c, runWardIn(h.Shared, "add", "technical-writer", "--here"), "enabled in")
	})
	assert.Contains(t, runWardIn(unsharedDir, "add", "technical-writer", "--here"), "not shared")
	for dir, expected := range map[string]string{h.Shared: "created", unsharedDir: "not shared"} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, "pending-memory.json"), []byte(`[{"text": "Of the `+filepath.Base(dir)+`."}]`), 0o600))
		assert.Contains(t, runWardIn(dir, "import", "--apply", "pending-memory.json"), expected)
	}

	require.NoError(t, env.Admin.Get(t.Context(), client.ObjectKey{Namespace: team, Name: "technical-writer"}, &v1alpha1.Advisor{}))
	var lessons v1alpha1.LessonList
	require.NoError(t, env.Admin.List(t.Context(), &lessons))
	require.Len(t, lessons.Items, 1)
	assert.Equal(t, team, lessons.Items[0].Namespace)
	assert.NotContains(t, env.dumpResources(t), "diary")
}
