package catalog

import (
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/skills"
)

// The bounds of a built-in skill's body.
const minBodyBytes, maxBodyBytes = 900, 2200

// auditSkills returns the problems in files, which maps skill IDs to SKILL.md contents.
func auditSkills(files map[string]string) (problems []string) {
	skillsByPhrase := map[string][]string{}
	phrases := map[string]int{}
	for id, file := range files {
		skill, err := ParseSkill(id, file)
		if err != nil {
			problems = append(problems, fmt.Sprintf("%s is malformed: %v", id, err))
			continue
		}
		if len(skill.Body) < minBodyBytes || len(skill.Body) > maxBodyBytes {
			problems = append(problems, fmt.Sprintf("%s is the wrong size: %d bytes", id, len(skill.Body)))
		}
		words := strings.Fields(strings.ToLower(skill.Body))
		for i := range max(0, len(words)-3) {
			if phrase := strings.Join(words[i:i+4], " "); !slices.Contains(skillsByPhrase[phrase], id) {
				skillsByPhrase[phrase] = append(skillsByPhrase[phrase], id)
				phrases[id]++
			}
		}
	}
	shared := map[[2]string]int{}
	for _, ids := range skillsByPhrase {
		for i, a := range ids {
			for _, b := range ids[:i] {
				shared[[2]string{min(a, b), max(a, b)}]++
			}
		}
	}
	for pair, count := range shared {
		if count*100 > 15*min(phrases[pair[0]], phrases[pair[1]]) {
			problems = append(problems, fmt.Sprintf("%s and %s are nearly the same", pair[0], pair[1]))
		}
	}
	return problems
}

func readBuiltInFiles(t *testing.T) map[string]string {
	t.Helper()
	paths, err := fs.Glob(skills.Files, "*/SKILL.md")
	require.NoError(t, err)
	files := map[string]string{}
	for _, path := range paths {
		file, err := skills.Files.ReadFile(path)
		require.NoError(t, err)
		files[strings.TrimSuffix(path, "/SKILL.md")] = string(file)
	}
	return files
}

func TestBuiltInSkillsPassAudit(t *testing.T) {
	require.Empty(t, auditSkills(readBuiltInFiles(t)))
}

func TestAuditRejectsInvalidSkills(t *testing.T) {
	const id = "n-plus-one-query-audit"
	valid := readBuiltInFiles(t)[id]
	renamed := strings.Replace(valid, "name: "+id, "name: other", 1)
	for expected, file := range map[string]string{
		"front matter between":          "no front matter",
		"front matter: ":                "---\nname: [\n---\nbody",
		"must equal the directory name": valid,
		"no description":                "---\nname: other\n---\nbody",
		"no body":                       "---\nname: other\ndescription: x\n---\n",
		"wrong size":                    "---\nname: other\ndescription: x\n---\n" + strings.Repeat("long ", 1000),
		"bytes, limit is":               renamed + strings.Repeat("long ", 5000),
		"nearly the same":               strings.NewReplacer("query", "request", "loop", "cycle", "Django", "Rails").Replace(renamed),
	} {
		problems := auditSkills(map[string]string{id: valid, "other": file})
		require.Len(t, problems, 1, expected)
		assert.Contains(t, problems[0], expected)
	}
}

func TestPresetsListEachSkillOnce(t *testing.T) {
	var listed, builtIn []string
	for _, preset := range ListPresets() {
		assert.Len(t, preset.Skills, 10, preset.ID)
		assert.NotContains(t, []string{preset.Role, preset.Title, preset.Bench, preset.Description, preset.Instructions}, "", preset.ID)
		listed = append(listed, preset.Skills...)
	}
	for _, skill := range ListSkills() {
		builtIn = append(builtIn, skill.ID)
	}
	assert.ElementsMatch(t, builtIn, listed)
}

func TestParseSkillAcceptsBOMAndCRLF(t *testing.T) {
	clean := "---\nname: house-style\ndescription: When writing.\nlicense: MIT\n---\n\nOne.\nTwo.\n"
	expected, err := ParseSkill("house-style", clean)
	require.NoError(t, err)
	require.Equal(t, []string{"house", "style"}, expected.Triggers)
	actual, err := ParseSkill("house-style", "\ufeff"+strings.ReplaceAll(clean, "\n", "\r\n"))
	require.NoError(t, err)
	require.Equal(t, expected, actual)
}

func TestResolvePersonaOverridesPresetFields(t *testing.T) {
	preset, err := FindPreset("security-auditor")
	require.NoError(t, err)
	spec := v1alpha1.AdvisorSpec{Preset: preset.ID}
	plain, err := ResolvePersona(spec, nil)
	require.NoError(t, err)
	require.Equal(t, preset.Instructions, plain.Instructions)
	require.Len(t, plain.Skills, 10)

	spec.Instructions, spec.Skills = "We handle card data.", []string{"n-plus-one-query-audit", "committed-secrets", "../ours", "../ours"}
	spec.CustomSkills = []v1alpha1.CustomSkill{{Name: "committed-secrets", Body: "Our own."}}
	custom, err := ResolvePersona(spec, nil)
	require.NoError(t, err)
	require.Equal(t, "Your role: Security Auditor.\nWe handle card data.", custom.Instructions)
	require.Len(t, custom.Skills, 2)
	require.Equal(t, "Our own.", custom.Skills[0].Body)
	require.Equal(t, []string{"../ours"}, custom.UnknownSkills)
	require.Empty(t, GetWorkspaceSkillPath("../ours"))

	none, err := ResolvePersona(v1alpha1.AdvisorSpec{Preset: preset.ID, Skills: []string{}}, nil)
	require.NoError(t, err)
	require.Empty(t, none.Skills)
	_, err = ResolvePersona(v1alpha1.AdvisorSpec{Preset: "nobody"}, nil)
	require.ErrorContains(t, err, `no preset "nobody"`)
}

func TestMatchSkillsRequiresTwoWordPrefixMatches(t *testing.T) {
	skills := []Skill{{ID: "a", Triggers: []string{"orm", "index", "n+1"}}, {ID: "b", Triggers: []string{"orm", "index", ".raw("}}}
	assert.Empty(t, MatchSkills(skills, "format the Index"))
	matching := MatchSkills(skills, "the ORM's indexes, and db.raw(x)")
	assert.Equal(t, []Skill{skills[1], skills[0]}, matching)
}

func TestParseSkillAcceptsTriggerStringOrList(t *testing.T) {
	for _, triggers := range []string{`"Amount, unit  price"`, "[Amount, unit price]"} {
		skill, err := ParseSkill("money", "---\nname: money\ndescription: x\nmetadata:\n  triggers: "+triggers+"\n---\nCents.")
		require.NoError(t, err)
		assert.Equal(t, []string{"amount", "unit price"}, skill.Triggers)
	}
}

func TestMatchSkillsIgnoresRoutineCode(t *testing.T) {
	const routine = `file_path: app.py
limit: 80
offset: 200
rows = []
seen = {}
try:
    for i in range(3): print(len(rows))
finally:
    print("done.")
1 failed, 3 passed; .pytest_cache; dependencies are in pyproject.toml`
	assert.Empty(t, MatchSkills(ListSkills(), routine))
	for id, work := range map[string]string{
		"swallowed-errors":       "try:\n    save()\nexcept Exception:\n    pass",
		"boundary-conditions":    "offset = page * page_size",
		"completion-claim-check": "All tests\npass.",
	} {
		skill, _ := FindBuiltInSkill(id)
		assert.Contains(t, MatchSkills(ListSkills(), work), skill, id)
	}
}

func TestResolvePersonaAppendsInstructionsAndPrefersSkillResources(t *testing.T) {
	preset := ListPresets()[0]
	spec := v1alpha1.AdvisorSpec{Preset: preset.ID, AdditionalInstructions: "We handle card data."}
	persona, err := ResolvePersona(spec, []v1alpha1.Skill{{Name: preset.Skills[0], Spec: v1alpha1.SkillSpec{Body: "Ours."}}, {Name: "unlisted"}})
	require.NoError(t, err)
	assert.Equal(t, preset.Instructions+"\n\nWe handle card data.", persona.Instructions)
	require.Len(t, persona.Skills, len(preset.Skills))
	assert.Equal(t, "Ours.", persona.Skills[0].Body)
}
