package review

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/test/scripted"
)

func startWithSkills(f *fixture, delivery string) *fixture {
	f.advisors[0].Spec.SkillDelivery = delivery
	f.advisors[0].Spec.CustomSkills = []v1alpha1.CustomSkill{
		{Name: "money", Description: "When sums are added.", Triggers: []string{"invoice", "rounding", "vat"}, Body: "Count in cents."},
		{Name: "dates", Description: "When days are counted.", Triggers: []string{"timezone", "midnight", "leap"}, Body: "Store instants."},
	}
	return f.start()
}

func TestSkillDelivery(t *testing.T) {
	for delivery, expected := range map[string][3]bool{
		v1alpha1.SkillsInject: {true, true, false},
		v1alpha1.SkillsLazy:   {false, false, true},
		v1alpha1.SkillsAuto:   {true, false, false},
	} {
		f := startWithSkills(newFixture(t, replyAlways(noFindingsReply), "a"), delivery)
		f.ingestAndWait(buildTurn("Fix the rounding on the invoice.")...)
		request := f.getLastRequest()
		assert.Equal(t, expected, [3]bool{request.Contains("Count in cents."), request.Contains("Store instants."), request.Contains("When days are counted.")}, delivery)
		assert.Contains(t, request.Text(), "dates", delivery)
	}
}

func TestAutoSkillDeliveryMatchesNewUpdatesOnly(t *testing.T) {
	f := startWithSkills(newFixture(t, replyAlways(noFindingsReply), "a"), v1alpha1.SkillsAuto)
	f.ingestAndWait(buildTurn("Fix the rounding on the invoice.")...)
	f.ingestAndWait(buildTurn("Now the timezone bug at midnight.")...)
	assert.Contains(t, f.getLastRequest().Text(), "Store instants.")
	assert.NotContains(t, f.getLastRequest().Text(), "Count in cents.")
}

func TestLoadSkillRequiresSkillInSpec(t *testing.T) {
	load := func(id string) scripted.Reply { return scripted.Use("load_skill", map[string]string{"id": id}) }
	f := newFixture(t, scripted.Sequence(load("unnamed"), load("house-style"), noFindingsReply), "a")
	for _, id := range []string{"house-style", "unnamed"} {
		require.NoError(t, os.MkdirAll(filepath.Join(f.getDetails().Dir, ".agents/skills", id), 0o700))
		f.writeFile(".agents/skills/"+id+"/SKILL.md", "---\nname: "+id+"\ndescription: Ours.\n---\nShort sentences.\n")
	}
	f.advisors[0].Spec.Skills = []string{"house-style", "missing"}
	f.start().ingestAndWait(buildTurn("one")...)

	var results []string
	for _, request := range f.server.Requests()[1:] {
		result, _ := request.LastToolResult()
		results = append(results, result)
	}
	assert.Equal(t, []string{"you have no skill with that id", "Short sentences."}, results)
	assert.Contains(t, f.getActivityText(), "skipped the skill missing")
}
