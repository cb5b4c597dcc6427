package config_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	lua "github.com/yuin/gopher-lua"
	"sigs.k8s.io/yaml"

	"wardcouncil.io/ward/internal/catalog"
	"wardcouncil.io/ward/internal/manifest"
	"wardcouncil.io/ward/internal/roster"
)

func TestGitOpsExamplesKeepPresetsAndResolveReferences(t *testing.T) {
	for _, file := range []string{"gitops/roster/roster.yaml", "gitops/shared/shared.yaml"} {
		objects, err := manifest.Load(file)
		require.NoError(t, err)
		team := roster.FromObjects(objects)
		require.NotEmpty(t, team.ListAdvisors())
		for _, advisor := range team.ListAdvisors() {
			persona, err := catalog.ResolvePersona(advisor.Spec, team.ListSkills(&advisor))
			require.NoError(t, err)
			preset, _ := catalog.FindPreset(advisor.Spec.Preset) // an Advisor without one expects no text
			assert.Contains(t, persona.Instructions, preset.Instructions)
			assert.Contains(t, persona.Instructions, advisor.Spec.AdditionalInstructions)
			assert.Empty(t, persona.UnknownSkills)
			assert.NotNil(t, team.FindAdvisorModel(&advisor).Model)
		}
	}
}

// Argo CD runs the script in this same interpreter, with only its base and table libraries.
func TestArgoHealth(t *testing.T) {
	script, err := os.ReadFile("gitops/argocd/health.lua")
	require.NoError(t, err)
	const ready, stalled = `{type: Ready, status: "True", message: fine}`, `{type: Ready, status: "False", message: no model}, {type: Stalled, status: "True", message: no model}`
	for object, expected := range map[string]string{
		`spec: {}`:                         "Progressing",
		`status: {observedGeneration: -1}`: "Progressing",
		`status: {observedGeneration: 2}`:  "Progressing",
		`status: {observedGeneration: 2, conditions: [` + ready + `]}`:                                 "Healthy",
		`status: {observedGeneration: 1, conditions: [` + ready + `]}`:                                 "Progressing",
		`status: {observedGeneration: 2, conditions: [` + stalled + `]}`:                               "Degraded",
		`status: {observedGeneration: 1, conditions: [` + stalled + `]}`:                               "Progressing",
		`status: {observedGeneration: 2, conditions: [{type: Ready, status: "False", message: wait}]}`: "Progressing",
		`spec: {suspend: true}, status: {observedGeneration: 2, conditions: [` + stalled + `]}`:        "Suspended",
	} {
		var parsed any
		require.NoError(t, yaml.Unmarshal([]byte("{metadata: {generation: 2}, "+object+"}"), &parsed))
		state := lua.NewState(lua.Options{SkipOpenLibs: true})
		lua.OpenBase(state)
		lua.OpenTable(state)
		state.SetGlobal("obj", convertToLua(state, parsed))
		require.NoError(t, state.DoString(string(script)), object)
		health := state.Get(-1)
		assert.Equal(t, expected, state.GetField(health, "status").String(), object)
		assert.IsType(t, lua.LString(""), state.GetField(health, "message"), object)
		state.Close()
	}
}

func convertToLua(state *lua.LState, value any) lua.LValue {
	table := state.NewTable()
	switch value := value.(type) {
	case string:
		return lua.LString(value)
	case float64:
		return lua.LNumber(value)
	case bool:
		return lua.LBool(value)
	case []any:
		for _, item := range value {
			table.Append(convertToLua(state, item))
		}
	case map[string]any:
		for key, item := range value {
			table.RawSetString(key, convertToLua(state, item))
		}
	}
	return table
}
