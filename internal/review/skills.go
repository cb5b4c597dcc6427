package review

import (
	"encoding/json"
	"slices"
	"strings"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/catalog"
	"wardcouncil.io/ward/internal/link"
	"wardcouncil.io/ward/internal/model/chat"
)

// claimSkillID is the skill that is loaded first when the agent claims success, if the advisor has it.
const claimSkillID = "completion-claim-check"

var loadSkillTool = chat.Tool{
	Name:        "load_skill",
	Description: "Get one of your skills.",
	Parameters:  json.RawMessage(`{"type":"object","properties":{"id":{"type":"string"}},"required":["id"]}`),
}

// listSkills returns the advisor's custom and built-in skills, followed by the workspace's.
func (b promptBuilder) listSkills(reviewContext link.ReviewContext) []catalog.Skill {
	return slices.Concat(b.config.Persona.Skills, reviewContext.Skills)
}

// renderStaticSkills renders the skills that every review includes: the bodies that fit if delivery is inject, and an
// index of the rest. For auto, the index has ids only, since matching bodies are sent separately.
func (b promptBuilder) renderStaticSkills(skills []catalog.Skill, size int) string {
	var bodies string
	var index []string
	for _, skill := range skills {
		switch body := renderSkill(skill); {
		case b.config.Spec.SkillDelivery == v1alpha1.SkillsInject && estimateSize(bodies+body) <= size*4/5:
			bodies += body
		case b.config.Spec.SkillDelivery == v1alpha1.SkillsLazy:
			index = append(index, skill.ID+": "+truncateToLine(skill.Description, 300))
		default:
			index = append(index, skill.ID)
		}
	}
	if len(index) == 0 {
		return bodies
	}
	return bodies + renderElement("skills", renderAttribute("via", loadSkillTool.Name), strings.Join(index, "\n"), size-estimateSize(bodies))
}

// renderMatchedSkills renders the bodies for auto delivery: the best match, and a second one if the agent has stopped.
func (b promptBuilder) renderMatchedSkills(skills []catalog.Skill, job reviewJob, hasClaim bool, size int) string {
	if b.config.Spec.SkillDelivery != v1alpha1.SkillsAuto {
		return ""
	}
	limit := 2
	if job.last.midTurn {
		limit = 1
	}
	var text string
	matching := catalog.MatchSkills(skills, strings.Join(job.last.transcript[len(job.first.transcript)-1:], "")+job.diff.text)
	isClaimSkill := func(skill catalog.Skill) bool { return skill.ID == claimSkillID }
	if index := slices.IndexFunc(skills, isClaimSkill); hasClaim && index >= 0 {
		matching = slices.Insert(slices.DeleteFunc(matching, isClaimSkill), 0, skills[index])
	}
	for _, skill := range matching[:min(limit, len(matching))] {
		if body := renderSkill(skill); estimateSize(text+body) <= size {
			text += body
		}
	}
	return text
}

func renderSkill(skill catalog.Skill) string {
	return renderElement("skill", renderAttribute("id", skill.ID), skill.Body, 2*catalog.MaxSkillBytes)
}

func loadSkill(skills []catalog.Skill, arguments string) link.ToolResult {
	var requested struct{ ID string }
	_ = json.Unmarshal([]byte(arguments), &requested) // any other shape names no skill
	if i := slices.IndexFunc(skills, func(s catalog.Skill) bool { return s.ID == requested.ID }); i >= 0 {
		return link.ToolResult{Text: skills[i].Body}
	}
	return link.ToolResult{Text: "you have no skill with that id", IsError: true}
}
