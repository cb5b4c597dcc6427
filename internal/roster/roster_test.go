package roster

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/manifest"
)

const (
	selectsTeam  = "namespaceSelector: {}"
	selectsOther = "namespaceSelector: {matchLabels: {team: search}}"
	skillFields  = "description: d, body: b, "
	modelFields  = `provider: openai, model: m, baseURL: "https://gateway.test/path-token/v1", apiKey: {secretRef: {name: org-secret}}, `
)

// buildRoster parses declarations of the form {kind, namespace, name, spec}. Only an empty selector matches the team.
func buildRoster(t *testing.T, declarations ...[4]string) Roster {
	var text string
	for _, d := range declarations {
		text += fmt.Sprintf("---\napiVersion: wardcouncil.io/v1alpha1\nkind: %s\nmetadata: {namespace: %s, name: %s}\nspec: {%s}\n", d[0], d[1], d[2], d[3])
	}
	resources, err := manifest.Parse(map[string]string{"roster.yaml": text})
	require.NoError(t, err)
	var objects []client.Object
	for _, resource := range resources {
		objects = append(objects, resource.Object)
	}
	r := FromObjects(objects)
	r.MatchesTeam = func(selector *metav1.LabelSelector) bool { return len(selector.MatchLabels) == 0 }
	return r
}

func listNames[T any, P interface {
	*T
	metav1.Object
}](objects []T) (names []string) {
	for index := range objects {
		names = append(names, FormatSharedName(P(&objects[index])))
	}
	return names
}

func TestTeamWinsNameClashUnlessSharedAdvisorIsRequired(t *testing.T) {
	r := buildRoster(t,
		[4]string{"Advisor", "org", "style", selectsTeam}, [4]string{"Advisor", "team", "style", ""},
		[4]string{"Advisor", "org", "security", "required: true, " + selectsTeam}, [4]string{"Advisor", "team", "security", "suspend: true"},
		[4]string{"Advisor", "org", "retired", "required: true, suspend: true, " + selectsTeam}, [4]string{"Advisor", "team", "retired", ""},
		[4]string{"Advisor", "org", "private", ""}, [4]string{"Advisor", "org", "elsewhere", selectsOther},
		[4]string{"Policy", "org", "base", selectsTeam}, [4]string{"Policy", "team", "base", ""},
		[4]string{"Policy", "org", "extra", selectsTeam}, [4]string{"Policy", "org", "private", ""},
	)
	assert.Equal(t, []string{"team/style", "org/security", "team/retired"}, listNames(r.ListAdvisors()))
	assert.Equal(t, []string{"team/base", "org/extra"}, listNames(r.ListPolicies()))

	var resources []v1alpha1.SharedResource
	for _, object := range r.ListSharedObjects() {
		resources = append(resources, v1alpha1.SharedResource{Spec: object.Spec})
	}
	advisors, policies := MergeSharedResources(r.Own.Advisors, r.Own.Policies, resources)
	assert.Equal(t, listNames(r.ListAdvisors()), listNames(advisors), "the host agrees with the manager")
	assert.Equal(t, listNames(r.ListPolicies()), listNames(policies))
}

func TestReferencesResolveOnlyWhereShared(t *testing.T) {
	r := buildRoster(t,
		[4]string{"Advisor", "org", "security", "model: main, skills: [cards], " + selectsTeam},
		[4]string{"Model", "org", "main", modelFields + "fallbacks: [spare, restricted]"}, [4]string{"Model", "team", "main", modelFields},
		[4]string{"Model", "org", "spare", modelFields}, [4]string{"Model", "org", "unused", modelFields},
		[4]string{"Model", "org", "open", modelFields + selectsTeam}, [4]string{"Model", "org", "restricted", modelFields + selectsOther},
		[4]string{"Skill", "org", "cards", skillFields}, [4]string{"Skill", "team", "cards", skillFields},
		[4]string{"Skill", "org", "open", skillFields + selectsTeam}, [4]string{"Council", "team", "default", "defaultModel: main"},
	)
	describe := func(reference ModelReference) string { return fmt.Sprint(reference.Name, " ", reference.Model != nil) }
	for reference, expected := range map[[2]string]string{
		{"org", "main"}: "org/main true", {"org", "restricted"}: "org/restricted false", {"org", ""}: "main true",
		{"team", "main"}: "main true", {"team", "open"}: "org/open true",
		{"team", "spare"}: "spare false", {"team", "restricted"}: "restricted false", {"team", "org/main"}: "org/main false",
	} {
		advisor := &v1alpha1.Advisor{Namespace: reference[0], Spec: v1alpha1.AdvisorSpec{Model: reference[1]}}
		assert.Equal(t, expected, describe(r.FindAdvisorModel(advisor)), reference)
	}
	fallbacks := r.ListFallbacks(&r.Shared.Models[0])
	assert.Equal(t, []string{"org/spare true", "org/restricted false"}, []string{describe(fallbacks[0]), describe(fallbacks[1])})
	assert.Equal(t, []string{"org/cards", "org/open"}, listNames(r.ListSkills(&r.Shared.Advisors[0])))
	assert.Equal(t, []string{"team/cards", "org/open"}, listNames(r.ListSkills(&v1alpha1.Advisor{Namespace: "team"})))

	var visible []string
	for _, object := range r.ListSharedObjects() {
		visible = append(visible, FormatResourceName(object.Spec.Kind, object.Spec.Name))
		text, err := json.Marshal(object.Spec)
		require.NoError(t, err)
		assert.NotRegexp(t, "org-secret|path-token|namespaceSelector", string(text))
	}
	assert.Equal(t, []string{"advisor.security", "model.main", "model.spare", "model.open", "skill.cards", "skill.open"}, visible)
}

func TestFromObjectsTreatsSingleNamespaceAsOwn(t *testing.T) {
	r := buildRoster(t, [4]string{"Advisor", "org", "security", selectsOther}, [4]string{"Advisor", "org", "style", ""})
	assert.Equal(t, []string{"org/security", "org/style"}, listNames(r.ListAdvisors()))
}
