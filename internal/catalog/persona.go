package catalog

import (
	"fmt"
	"slices"
	"strings"

	"wardcouncil.io/ward/api/v1alpha1"
)

// Persona is an Advisor's instructions and skills, with its preset resolved.
type Persona struct {
	Instructions string
	Skills       []Skill
	// UnknownSkills lists the ids that are neither the Advisor's own, nor Skill resources, nor built in. A workspace may have them.
	UnknownSkills []string
}

// ResolvePersona merges spec over its preset. skills are the Skill resources that it may use, in order of precedence.
// It returns an error if the preset does not exist.
func ResolvePersona(spec v1alpha1.AdvisorSpec, skills []v1alpha1.Skill) (Persona, error) {
	persona, ids := Persona{Instructions: spec.Instructions}, spec.Skills
	if spec.Preset != "" {
		preset, err := FindPreset(spec.Preset)
		if err != nil {
			return persona, err
		}
		persona.Instructions = preset.Instructions
		if spec.Instructions != "" {
			// Keep the role, because instructions such as "We handle card data" do not state one.
			persona.Instructions = fmt.Sprintf("Your role: %s.\n%s", preset.Role, spec.Instructions)
		}
		if ids == nil {
			ids = preset.Skills
		}
	}
	if spec.AdditionalInstructions != "" {
		persona.Instructions = strings.TrimSpace(strings.TrimSpace(persona.Instructions) + "\n\n" + spec.AdditionalInstructions)
	}
	for _, custom := range spec.CustomSkills {
		persona.Skills = append(persona.Skills, Skill{ID: custom.Name, Description: custom.Description, Triggers: normalizeTriggers(custom.Name, custom.Triggers), Body: custom.Body})
	}
	for _, id := range ids {
		if slices.ContainsFunc(persona.Skills, func(s Skill) bool { return s.ID == id }) || slices.Contains(persona.UnknownSkills, id) {
			continue
		}
		if skill, ok := FindSkillResource(skills, id); ok {
			persona.Skills = append(persona.Skills, skill)
		} else if skill, ok := FindBuiltInSkill(id); ok {
			persona.Skills = append(persona.Skills, skill)
		} else {
			persona.UnknownSkills = append(persona.UnknownSkills, id)
		}
	}
	return persona, nil
}

// FindSkillResource returns the first of skills whose name is id.
func FindSkillResource(skills []v1alpha1.Skill, id string) (Skill, bool) {
	index := slices.IndexFunc(skills, func(skill v1alpha1.Skill) bool { return skill.Name == id })
	if index < 0 {
		return Skill{}, false
	}
	spec := skills[index].Spec
	return Skill{ID: id, Description: spec.Description, Triggers: normalizeTriggers(id, spec.Triggers), Body: spec.Body}, true
}

// GetWorkspaceSkillPath returns a skill's path relative to the workspace, or "" for an invalid id, which could name
// another file.
func GetWorkspaceSkillPath(id string) string {
	if !skillIDPattern.MatchString(id) {
		return ""
	}
	return ".agents/skills/" + id + "/SKILL.md"
}
