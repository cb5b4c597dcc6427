package placement

import (
	"testing"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"wardcouncil.io/ward/api/v1alpha1"
)

func newAdvisor(name string, spec v1alpha1.AdvisorSpec) v1alpha1.Advisor {
	return v1alpha1.Advisor{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: spec}
}

func TestComputePlacements(t *testing.T) {
	type spec = v1alpha1.AdvisorSpec
	type patterns = v1alpha1.Patterns
	workspace := &v1alpha1.Workspace{
		ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"tier": "prod"}},
		Spec:       v1alpha1.WorkspaceSpec{Path: "/src/shop/api", Enable: v1alpha1.Names{"chosen", "chosen but off"}, Disable: v1alpha1.Names{"unwanted"}},
		Status:     v1alpha1.WorkspaceStatus{Git: &v1alpha1.GitState{Remote: "example.com/acme/shop"}},
	}
	tier := func(value string) *metav1.LabelSelector {
		return &metav1.LabelSelector{MatchLabels: map[string]string{"tier": value}}
	}
	for name, test := range map[string]struct {
		spec   spec
		reason string
	}{
		"everywhere":     {spec{}, ""},
		"substring":      {spec{Workspaces: patterns{"other", " /src/shop "}}, ""},
		"exact":          {spec{Workspaces: patterns{"=/src/shop/api/"}}, ""},
		"exact parent":   {spec{Workspaces: patterns{"=/src/shop"}}, NotHere},
		"exclusion wins": {spec{Workspaces: patterns{"shop"}, DisabledWorkspaces: patterns{"api"}}, DisabledHere},
		"remote":         {spec{Remotes: patterns{"example.com/acme/"}}, ""},
		"other remote":   {spec{Workspaces: patterns{"shop"}, Remotes: patterns{"=example.com/acme"}}, NotHere},
		"label":          {spec{WorkspaceSelector: tier("prod")}, ""},
		"other label":    {spec{WorkspaceSelector: tier("dev")}, NotHere},
		"manual":         {spec{Activation: v1alpha1.ActivationManual}, NotHere},
		"chosen":         {spec{Activation: v1alpha1.ActivationManual, Workspaces: patterns{"other"}}, ""},
		"chosen but off": {spec{Suspend: true}, Suspended},
		"unwanted":       {spec{}, DisabledHere},
	} {
		got := ComputePlacements(v1alpha1.CouncilSpec{Enabled: new(true), MaxAdvisors: 5}, []v1alpha1.Advisor{newAdvisor(name, test.spec)}, workspace)
		assert.Equal(t, []v1alpha1.Placement{{Name: name, Active: test.reason == "", Reason: test.reason}}, got)
	}
}

func TestComputePlacementsPrefersExplicitlyEnabledAdvisors(t *testing.T) {
	var none v1alpha1.AdvisorSpec
	advisors := []v1alpha1.Advisor{newAdvisor("c", none), newAdvisor("b", none), newAdvisor("a", none)}
	workspace := &v1alpha1.Workspace{Spec: v1alpha1.WorkspaceSpec{Enable: v1alpha1.Names{"c"}}}
	council := v1alpha1.CouncilSpec{Enabled: new(true), MaxAdvisors: 2}
	assert.Equal(t, []v1alpha1.Placement{{Name: "a", Active: true}, {Name: "b", Reason: OverLimit}, {Name: "c", Active: true}}, ComputePlacements(council, advisors, workspace))

	council.Enabled = new(false)
	assert.Empty(t, ListActiveAdvisors(council, advisors, workspace))
}

func TestProjectAdvisorsYieldToAppliedOnes(t *testing.T) {
	council := v1alpha1.CouncilSpec{Enabled: new(true), MaxAdvisors: 4}
	applied := []v1alpha1.Advisor{
		{Name: "same"}, {Name: "zeta"}, {Name: "elsewhere", Spec: v1alpha1.AdvisorSpec{Workspaces: v1alpha1.Patterns{"/other"}}},
	}
	workspace := &v1alpha1.Workspace{Spec: v1alpha1.WorkspaceSpec{Path: "/shop", Disable: v1alpha1.Names{"disabled"}}}
	for _, name := range []string{"alpha", "disabled", "elsewhere", "last", "same"} {
		workspace.Status.ProjectAdvisors = append(workspace.Status.ProjectAdvisors, v1alpha1.ProjectAdvisor{Name: name, Spec: v1alpha1.AdvisorSpec{Instructions: "project"}})
	}
	instructions := map[string]string{}
	for _, advisor := range ListActiveAdvisors(council, applied, workspace) {
		instructions[advisor.Name] = advisor.Spec.Instructions
	}
	assert.Equal(t, map[string]string{"alpha": "project", "elsewhere": "project", "same": "", "zeta": ""}, instructions)
	assert.Contains(t, ComputePlacements(council, applied, workspace), v1alpha1.Placement{Name: "last", Reason: OverLimit})
}

func TestMaxAdvisorsSelectsByPrecedence(t *testing.T) {
	type spec = v1alpha1.AdvisorSpec
	older := newAdvisor("z-older", spec{})
	newer := newAdvisor("a-newer", spec{})
	older.CreationTimestamp, newer.CreationTimestamp = metav1.Unix(1, 0), metav1.Unix(2, 0)
	workspace := &v1alpha1.Workspace{Spec: v1alpha1.WorkspaceSpec{Enable: v1alpha1.Names{"enabled"}}}
	workspace.Status.ProjectAdvisors = []v1alpha1.ProjectAdvisor{{Name: "project", Spec: spec{Priority: 1000, Required: true}}}
	for name, test := range map[string]struct {
		advisors []v1alpha1.Advisor
		expected []string
	}{
		"priority over name":      {[]v1alpha1.Advisor{newAdvisor("a", spec{}), newAdvisor("z", spec{Priority: 1})}, []string{"z"}},
		"priority over enable":    {[]v1alpha1.Advisor{newAdvisor("enabled", spec{}), newAdvisor("z", spec{Priority: 1})}, []string{"z"}},
		"age over name":           {[]v1alpha1.Advisor{newer, older}, []string{"z-older"}},
		"advising over shadow":    {[]v1alpha1.Advisor{newAdvisor("enabled", spec{Mode: v1alpha1.ModeShadow, Priority: 9}), newAdvisor("z", spec{Priority: -1})}, []string{"z"}},
		"advising over evaluator": {[]v1alpha1.Advisor{newAdvisor("a", spec{Mode: v1alpha1.ModeEvaluate}), newAdvisor("z", spec{})}, []string{"z"}},
		"required beyond limit":   {[]v1alpha1.Advisor{newAdvisor("a", spec{Priority: 9}), newAdvisor("y", spec{Required: true}), newAdvisor("z", spec{Required: true})}, []string{"y", "z"}},
		"required shadow":         {[]v1alpha1.Advisor{newAdvisor("a", spec{Mode: v1alpha1.ModeShadow, Required: true}), newAdvisor("z", spec{})}, []string{"a", "z"}},
	} {
		var active []string
		for _, advisor := range ListActiveAdvisors(v1alpha1.CouncilSpec{Enabled: new(true), MaxAdvisors: 1}, test.advisors, workspace) {
			active = append(active, advisor.Name)
		}
		assert.Equal(t, test.expected, active, name)
	}
}

func TestRequiredAdvisorIgnoresWorkspaceOverrides(t *testing.T) {
	workspace := &v1alpha1.Workspace{Spec: v1alpha1.WorkspaceSpec{Disable: v1alpha1.Names{"security"}}}
	workspace.Status.MainWorktree = &v1alpha1.MainWorktree{Disable: v1alpha1.Names{"security"}}
	workspace.Status.ProjectAdvisors = []v1alpha1.ProjectAdvisor{{Name: "security", Spec: v1alpha1.AdvisorSpec{Suspend: true}}}
	advisors := []v1alpha1.Advisor{newAdvisor("security", v1alpha1.AdvisorSpec{Required: true})}
	placements := ComputePlacements(v1alpha1.CouncilSpec{Enabled: new(true), MaxAdvisors: 1}, advisors, workspace)
	assert.Equal(t, []v1alpha1.Placement{{Name: "security", Active: true, Required: true}}, placements)
}
