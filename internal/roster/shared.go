package roster

import (
	"net/url"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/catalog"
)

// SharedObject is an object of the manager's namespace that serves the team.
type SharedObject struct {
	// Source is the *Advisor, *Model, *Policy or *Skill.
	Source metav1.Object
	// Spec is what the team may see of Source.
	Spec v1alpha1.SharedResourceSpec
	// IsOverridden is true if the team's own object of the same name takes precedence.
	IsOverridden bool
	// IsDependency is true if Source has no namespaceSelector, and serves the team only through another shared object.
	IsDependency bool
}

// FormatResourceName returns the name of the SharedResource for the object of kind with name.
func FormatResourceName(kind, name string) string { return strings.ToLower(kind) + "." + name }

// ListSharedObjects returns the objects that select the team, and the Models and Skills that those refer to.
func (r Roster) ListSharedObjects() (objects []SharedObject) {
	add := func(kind string, source metav1.Object, spec v1alpha1.SharedResourceSpec, isOverridden, isDependency bool) {
		spec.Kind, spec.Namespace, spec.Name, spec.CreatedAt = kind, source.GetNamespace(), source.GetName(), source.GetCreationTimestamp()
		objects = append(objects, SharedObject{source, spec, isOverridden && !isDependency, isDependency})
	}
	modelNames, skillNames := r.listDependencies()
	// The copies omit namespaceSelector, which names other teams.
	for _, advisor := range r.ListSharedAdvisors() {
		spec := advisor.Spec.DeepCopy()
		spec.NamespaceSelector = nil
		add(v1alpha1.KindAdvisor, &advisor, v1alpha1.SharedResourceSpec{Advisor: spec}, findByName(r.Own.Advisors, advisor.Name) != nil && !OverridesTeam(spec), false)
	}
	for _, model := range r.Shared.Models {
		if selector := model.Spec.NamespaceSelector; r.isAccessible(selector, slices.Contains(modelNames, FormatSharedName(&model))) {
			add(v1alpha1.KindModel, &model, v1alpha1.SharedResourceSpec{Model: describeModel(model.Spec)}, findByName(r.Own.Models, model.Name) != nil, selector == nil)
		}
	}
	for _, policy := range r.listSharedPolicies() {
		spec := policy.Spec.DeepCopy()
		spec.NamespaceSelector = nil
		add(v1alpha1.KindPolicy, &policy, v1alpha1.SharedResourceSpec{Policy: spec}, findByName(r.Own.Policies, policy.Name) != nil, false)
	}
	for _, skill := range r.Shared.Skills {
		if selector := skill.Spec.NamespaceSelector; r.isAccessible(selector, slices.Contains(skillNames, skill.Name)) {
			spec := skill.Spec.DeepCopy()
			spec.NamespaceSelector = nil
			add(v1alpha1.KindSkill, &skill, v1alpha1.SharedResourceSpec{Skill: spec}, findByName(r.Own.Skills, skill.Name) != nil, selector == nil)
		}
	}
	return objects
}

// listDependencies returns the ModelReference names and the skill ids that shared objects refer to.
func (r Roster) listDependencies() (modelNames, skillNames []string) {
	addModel := func(reference ModelReference) {
		for _, used := range append(r.ListFallbacks(reference.Model), reference) {
			modelNames = append(modelNames, used.Name)
		}
	}
	for _, advisor := range r.ListSharedAdvisors() {
		addModel(r.FindAdvisorModel(&advisor))
		persona, _ := catalog.ResolvePersona(advisor.Spec, r.ListSkills(&advisor)) // the Advisor's status reports the error
		for _, skill := range persona.Skills {
			skillNames = append(skillNames, skill.ID)
		}
	}
	for _, model := range r.Shared.Models {
		if r.isAccessible(model.Spec.NamespaceSelector, false) {
			addModel(ModelReference{Model: &model})
		}
	}
	return modelNames, skillNames
}

// describeModel omits the key, the headers, and the path and query of baseURL, any of which may hold a credential.
func describeModel(spec v1alpha1.ModelSpec) *v1alpha1.SharedModel {
	model := &v1alpha1.SharedModel{Provider: spec.Provider, Model: spec.Model, Prices: spec.Prices.DeepCopy(), TeamBudget: spec.TeamBudget}
	if address, err := url.Parse(spec.BaseURL); err == nil {
		model.Host = address.Host
	}
	return model
}

// MergeSharedResources is Roster.ListAdvisors and Roster.ListPolicies for a host, which can read only its team's namespace.
func MergeSharedResources(advisors []v1alpha1.Advisor, policies []v1alpha1.Policy, resources []v1alpha1.SharedResource) ([]v1alpha1.Advisor, []v1alpha1.Policy) {
	var shared Resources
	for _, resource := range resources {
		spec := resource.Spec
		metadata := metav1.ObjectMeta{Namespace: spec.Namespace, Name: spec.Name, CreationTimestamp: spec.CreatedAt}
		if spec.Advisor != nil {
			shared.Advisors = append(shared.Advisors, v1alpha1.Advisor{ObjectMeta: metadata, Spec: *spec.Advisor})
		}
		if spec.Policy != nil {
			shared.Policies = append(shared.Policies, v1alpha1.Policy{ObjectMeta: metadata, Spec: *spec.Policy})
		}
	}
	return mergeAdvisors(advisors, shared.Advisors), mergePolicies(policies, shared.Policies)
}
