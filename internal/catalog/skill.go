// Package catalog contains the built-in presets and skills, and resolves them for an Advisor.
package catalog

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"strings"
	"sync"

	"golang.org/x/text/transform"
	"sigs.k8s.io/yaml"

	"wardcouncil.io/ward/internal/textutil"
	"wardcouncil.io/ward/skills"
)

// MaxSkillBytes limits a SKILL.md, which costs tokens in each review that includes it.
const MaxSkillBytes = 16 << 10

// Skill is review guidance on one subject.
type Skill struct {
	ID          string `json:"id"`
	Description string `json:"description"`
	// Triggers are lower-case words or phrases that select the skill when they occur in an update.
	Triggers []string `json:"triggers,omitempty"`
	Body     string   `json:"body,omitempty"`
}

var (
	skillIDPattern     = regexp.MustCompile(`^[a-z0-9]+(-[a-z0-9]+)*$`)
	frontMatterPattern = regexp.MustCompile(`(?s)\A\s*---[ \t]*\n(.*?)\n---[ \t]*(?:\n|\z)(.*)`)
)

// ParseSkill parses file, the content of the SKILL.md in the directory named id.
func ParseSkill(id, file string) (Skill, error) {
	if len(file) > MaxSkillBytes {
		return Skill{}, fmt.Errorf("skill file has %d bytes, limit is %d", len(file), MaxSkillBytes)
	}
	file, _, err := transform.String(textutil.NewDecoder(), file)
	if err != nil {
		return Skill{}, err
	}
	parts := frontMatterPattern.FindStringSubmatch(strings.ReplaceAll(file, "\r\n", "\n"))
	if parts == nil {
		return Skill{}, errors.New("skill file must start with front matter between two lines of ---")
	}
	var front struct {
		Name, Description string
		Metadata          struct{ Triggers triggerList }
	}
	if err := yaml.Unmarshal([]byte(parts[1]), &front); err != nil {
		return Skill{}, fmt.Errorf("front matter: %w", err)
	}
	skill := Skill{ID: id, Description: strings.TrimSpace(front.Description), Triggers: normalizeTriggers(id, front.Metadata.Triggers), Body: strings.TrimSpace(parts[2])}
	switch {
	case front.Name != id || !skillIDPattern.MatchString(id):
		return Skill{}, fmt.Errorf("skill name %q must equal the directory name %q and use lower-case letters, digits and hyphens", front.Name, id)
	case skill.Description == "":
		return Skill{}, errors.New("skill has no description")
	case skill.Body == "":
		return Skill{}, errors.New("skill has no body")
	}
	return skill, nil
}

// triggerList decodes a comma-separated string, as in the Agent Skills format, or a list, as in an Advisor.
type triggerList []string

func (l *triggerList) UnmarshalJSON(data []byte) error {
	var joined string
	if json.Unmarshal(data, &joined) != nil {
		return json.Unmarshal(data, (*[]string)(l))
	}
	*l = strings.Split(joined, ",")
	return nil
}

// normalizeTriggers normalizes listed. If none remain, it returns the words of id that are longer than two bytes.
func normalizeTriggers(id string, listed []string) []string {
	var triggers []string
	for _, trigger := range listed {
		if trigger = normalizeText(trigger); trigger != "" {
			triggers = append(triggers, trigger)
		}
	}
	if len(triggers) > 0 {
		return triggers
	}
	for word := range strings.SplitSeq(id, "-") {
		if len(word) > 2 {
			triggers = append(triggers, word)
		}
	}
	return triggers
}

// builtInSkillCache maps an ID to its Skill. It is filled on demand, so startup parses no skills.
var builtInSkillCache sync.Map

// FindBuiltInSkill returns a built-in skill.
func FindBuiltInSkill(id string) (Skill, bool) {
	if skill, ok := builtInSkillCache.Load(id); ok {
		return skill.(Skill), true
	}
	file, err := fs.ReadFile(skills.Files, path.Join(id, "SKILL.md"))
	if err != nil {
		return Skill{}, false
	}
	skill, err := ParseSkill(id, string(file))
	if err == nil { // a test validates every built-in skill
		builtInSkillCache.Store(id, skill)
	}
	return skill, err == nil
}

// ListSkills returns all built-in skills, in order of id.
func ListSkills() []Skill {
	directories, _ := skills.Files.ReadDir(".") // embedded
	all := make([]Skill, 0, len(directories))
	for _, directory := range directories {
		if skill, ok := FindBuiltInSkill(directory.Name()); ok {
			all = append(all, skill)
		}
	}
	return all
}
