package catalog

import (
	"cmp"
	"slices"
	"strings"
)

// minTriggerMatches prevents one incidental word from adding a skill's body to a review.
const minTriggerMatches = 2

// MatchSkills returns the skills whose triggers occur in text, most matches first.
func MatchSkills(skills []Skill, text string) []Skill {
	text = normalizeText(text)
	matchCounts := map[string]int{}
	var matching []Skill
	for _, skill := range skills {
		for _, trigger := range skill.Triggers {
			if hasWordPrefix(text, trigger) {
				matchCounts[skill.ID]++
			}
		}
		if matchCounts[skill.ID] >= max(1, min(minTriggerMatches, len(skill.Triggers)-1)) {
			matching = append(matching, skill)
		}
	}
	slices.SortStableFunc(matching, func(a, b Skill) int { return cmp.Compare(matchCounts[b.ID], matchCounts[a.ID]) })
	return matching
}

// normalizeText converts text to lower case and collapses whitespace, so a phrase matches in any case and across lines.
func normalizeText(text string) string {
	return strings.Join(strings.Fields(strings.ToLower(text)), " ")
}

// hasWordPrefix reports whether trigger occurs at the start of a word: "index" matches "indexes", but "orm" does not match
// "format".
func hasWordPrefix(text, trigger string) bool {
	for from := 0; ; {
		offset := strings.Index(text[from:], trigger)
		if offset < 0 {
			return false
		}
		if offset += from; offset == 0 || !isLetter(text[offset-1]) || !isLetter(trigger[0]) {
			return true
		}
		from = offset + 1
	}
}

func isLetter(c byte) bool { return c >= 'a' && c <= 'z' }

// SearchSkills returns the skills that contain every word of query. Matches in the summary precede matches in the body.
func SearchSkills(skills []Skill, query string) []Skill {
	var inSummary, inBody []Skill
	hasAll := func(text string) bool {
		return !slices.ContainsFunc(strings.Fields(strings.ToLower(query)), func(word string) bool { return !hasWordPrefix(strings.ToLower(text), word) })
	}
	for _, skill := range skills {
		switch summary := skill.ID + " " + skill.Description + " " + strings.Join(skill.Triggers, " "); {
		case hasAll(summary):
			inSummary = append(inSummary, skill)
		case hasAll(summary + " " + skill.Body):
			inBody = append(inBody, skill)
		}
	}
	return slices.Concat(inSummary, inBody)
}
