package manager

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/manifest"
	"wardcouncil.io/ward/test/testapi/controllertest"
)

func TestAdvisorIsReadyWithTenSkillsForEveryPreset(t *testing.T) {
	env := controllertest.Start(t, setUpAdvisors)
	presets, err := manifest.Load("../../config/presets")
	require.NoError(t, err)
	require.Len(t, presets, 25)
	env.CreateAll(&v1alpha1.Council{ObjectMeta: env.BuildMeta(v1alpha1.CouncilName), Spec: v1alpha1.CouncilSpec{MaxAdvisors: 25}})
	var advisors []*v1alpha1.Advisor
	for _, preset := range presets {
		preset.SetNamespace(env.Namespace)
		byName := &v1alpha1.Advisor{ObjectMeta: env.BuildMeta(preset.GetName() + "-by-name"), Spec: v1alpha1.AdvisorSpec{Preset: preset.GetName()}}
		env.CreateAll(preset, byName)
		advisors = append(advisors, preset.(*v1alpha1.Advisor), byName)
		assert.Equal(t, v1alpha1.ActivationManual, preset.(*v1alpha1.Advisor).Spec.Activation, "applying a preset must not start reviews")
	}
	for _, advisor := range advisors {
		expected := "ready to review"
		if advisor.Spec.Activation == v1alpha1.ActivationManual {
			expected = "off, except in Workspaces that enable it"
		}
		env.WaitForHealth(advisor, &advisor.Status.Health, kstatus.CurrentStatus, expected)
		assert.Len(t, advisor.Status.Skills, 10, advisor.Name)
		assert.Empty(t, advisor.Status.UnknownSkills, advisor.Name)
	}
}

func TestAdvisorReportsUnknownPresetsAndSkills(t *testing.T) {
	env := controllertest.Start(t, setUpAdvisors)
	advisor := &v1alpha1.Advisor{ObjectMeta: env.BuildMeta("a"), Spec: v1alpha1.AdvisorSpec{Preset: "nobody", Skills: []string{"typo", "committed-secrets"}}}
	env.CreateAll(advisor)
	env.WaitForHealth(advisor, &advisor.Status.Health, kstatus.FailedStatus, `no preset "nobody"`)

	env.Edit(advisor, func() { advisor.Spec.Preset = "security-auditor" })
	env.WaitForHealth(advisor, &advisor.Status.Health, kstatus.CurrentStatus, "typo")
	assert.Equal(t, []string{"committed-secrets"}, advisor.Status.Skills)

	env.Edit(advisor, func() { advisor.Spec.Skills = nil })
	env.WaitForHealth(advisor, &advisor.Status.Health, kstatus.CurrentStatus, "ready to review")
	assert.Len(t, advisor.Status.Skills, 10, "clearing a field resets it to the preset's")
}
