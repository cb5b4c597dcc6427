//go:build e2e

package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/internal/catalog"
)

func TestAddCommandCreatesWorkingAdvisor(t *testing.T) {
	t.Parallel()
	for scope, flags := range map[string][]string{"everywhere": nil, "here": {"--here"}} {
		t.Run(scope, func(t *testing.T) {
			env := newTestEnv(t).withModel(newInjectionScript()).withDSH()
			env.startWard()
			env.runCommand("ward", append([]string{"add", "security-auditor", "--name", "security"}, flags...)...)
			env.waitUntilReady("advisor/security")

			preset, err := catalog.FindPreset("security-auditor")
			require.NoError(t, err)
			request := runInjectionScenario(env)
			assert.Contains(t, request.Text(), preset.Instructions)
			assert.Contains(t, request.Text(), "sql-injection-tracing")
		})
	}
}

func TestKubectlAppliesPresetsAndBenches(t *testing.T) {
	config, err := filepath.Abs("../../config")
	require.NoError(t, err)
	env := newTestEnv(t)
	env.startWard()
	applyAndCount := func(flag, path string) int {
		return strings.Count(env.runCommand("kubectl", "apply", flag, filepath.Join(config, path)), "advisor.wardcouncil.io/")
	}
	assert.Equal(t, 1, applyAndCount("-f", "presets/security-auditor.yaml"))
	benches := map[string]int{}
	for _, preset := range catalog.ListPresets() {
		benches[preset.Bench]++
	}
	for bench, size := range benches {
		assert.Equal(t, size, applyAndCount("-k", "benches/"+bench), bench)
	}
	assert.Equal(t, 25, applyAndCount("-k", "presets"))
	assert.Equal(t, 25, applyAndCount("-f", "presets"))
}
