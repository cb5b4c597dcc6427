// Package roster resolves the Advisors, Models, Policies and Skills of a team: its own, and those that the manager's
// namespace shares with it.
//
// A team's object takes precedence over a shared one of the same name, unless that is a required Advisor. A reference
// in a shared object is resolved only in the manager's namespace, so a team cannot redirect it.
package roster

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"wardcouncil.io/ward/api/v1alpha1"
)

// Resources are the objects of one namespace, with defaults applied. They may share memory with a cache.
type Resources struct {
	Namespace string
	Council   v1alpha1.CouncilSpec
	Advisors  []v1alpha1.Advisor
	Models    []v1alpha1.Model
	Policies  []v1alpha1.Policy
	Skills    []v1alpha1.Skill
}

// Roster is the configuration of one team.
type Roster struct {
	Own Resources
	// Shared is the manager's namespace. It is zero outside a cluster, and for that namespace itself.
	Shared Resources
	// MatchesTeam reports whether a namespaceSelector selects the team. It must be set if Shared is.
	MatchesTeam func(*metav1.LabelSelector) bool
}

// IsShared reports whether object is in the manager's namespace and not in the team's.
func (r Roster) IsShared(object metav1.Object) bool {
	return r.Shared.Namespace != "" && object.GetNamespace() == r.Shared.Namespace
}

// isAccessible reports whether a reference may resolve to a shared object with selector. An object without a selector
// is accessible only to other shared objects.
func (r Roster) isAccessible(selector *metav1.LabelSelector, isReferrerShared bool) bool {
	if selector == nil {
		return isReferrerShared
	}
	return r.MatchesTeam(selector)
}

// ListSharedAdvisors returns the shared Advisors that select the team, including those that it overrides.
func (r Roster) ListSharedAdvisors() []v1alpha1.Advisor {
	return slices.DeleteFunc(slices.Clone(r.Shared.Advisors), func(a v1alpha1.Advisor) bool { return !r.isAccessible(a.Spec.NamespaceSelector, false) })
}

func (r Roster) listSharedPolicies() []v1alpha1.Policy {
	return slices.DeleteFunc(slices.Clone(r.Shared.Policies), func(p v1alpha1.Policy) bool { return !r.isAccessible(p.Spec.NamespaceSelector, false) })
}

// ListAdvisors returns the Advisors that apply to the team. Their names are unique.
func (r Roster) ListAdvisors() []v1alpha1.Advisor {
	return mergeAdvisors(r.Own.Advisors, r.ListSharedAdvisors())
}

// ListPolicies returns the Policies that apply to the team. Their names are unique.
func (r Roster) ListPolicies() []v1alpha1.Policy {
	return mergePolicies(r.Own.Policies, r.listSharedPolicies())
}

// ListModels returns the Models of both namespaces, whether or not the team may use them.
func (r Roster) ListModels() []v1alpha1.Model { return slices.Concat(r.Own.Models, r.Shared.Models) }

// ListSkills returns the Skills that advisor may use, in order of precedence.
func (r Roster) ListSkills(advisor *v1alpha1.Advisor) []v1alpha1.Skill {
	isShared := r.IsShared(advisor)
	shared := slices.DeleteFunc(slices.Clone(r.Shared.Skills), func(s v1alpha1.Skill) bool { return !r.isAccessible(s.Spec.NamespaceSelector, isShared) })
	if isShared {
		return shared
	}
	return slices.Concat(r.Own.Skills, shared)
}

// ModelReference is a resolved reference to a Model.
type ModelReference struct {
	// Name is NAMESPACE/NAME for a shared Model, and empty for the watched session's own model.
	Name string
	// Model is nil if Name is empty, or if the Model does not exist or is not shared with the team.
	Model *v1alpha1.Model
}

// FindAdvisorModel resolves spec.model of advisor, or else the defaultModel of its namespace's Council, or else that of the team's.
func (r Roster) FindAdvisorModel(advisor *v1alpha1.Advisor) ModelReference {
	if name := cmp.Or(advisor.Spec.Model, r.Shared.Council.DefaultModel); r.IsShared(advisor) && name != "" {
		return r.findModel(name, true)
	}
	return r.findModel(cmp.Or(advisor.Spec.Model, r.Own.Council.DefaultModel), false)
}

// ListFallbacks resolves spec.fallbacks of model, which may be nil.
func (r Roster) ListFallbacks(model *v1alpha1.Model) (fallbacks []ModelReference) {
	if model == nil {
		return nil
	}
	for _, name := range model.Spec.Fallbacks {
		fallbacks = append(fallbacks, r.findModel(name, r.IsShared(model)))
	}
	return fallbacks
}

func (r Roster) findModel(name string, isReferrerShared bool) ModelReference {
	if own := findByName(r.Own.Models, name); own != nil && !isReferrerShared {
		return ModelReference{name, own}
	}
	if shared := findByName(r.Shared.Models, name); shared != nil && r.isAccessible(shared.Spec.NamespaceSelector, isReferrerShared) {
		return ModelReference{FormatSharedName(shared), shared}
	}
	if isReferrerShared {
		name = r.Shared.Namespace + "/" + name
	}
	return ModelReference{Name: name}
}

// FormatSharedName returns the name by which a team's sessions report a shared Model.
func FormatSharedName(object metav1.Object) string {
	return object.GetNamespace() + "/" + object.GetName()
}

// OverridesTeam reports whether a shared Advisor with spec takes precedence over the team's own of the same name.
func OverridesTeam(spec *v1alpha1.AdvisorSpec) bool { return spec.Required && !spec.Suspend }

func mergeAdvisors(own, shared []v1alpha1.Advisor) []v1alpha1.Advisor {
	merged := slices.Clone(own)
	for _, advisor := range shared {
		if existing := findByName(merged, advisor.Name); existing == nil {
			merged = append(merged, advisor)
		} else if OverridesTeam(&advisor.Spec) {
			*existing = advisor
		}
	}
	return merged
}

func mergePolicies(own, shared []v1alpha1.Policy) []v1alpha1.Policy {
	return slices.Concat(own, slices.DeleteFunc(shared, func(p v1alpha1.Policy) bool { return findByName(own, p.Name) != nil }))
}

// findByName returns the element of objects with name, or nil.
func findByName[T any, P interface {
	*T
	GetName() string
}](objects []T, name string) *T {
	for index := range objects {
		if P(&objects[index]).GetName() == name {
			return &objects[index]
		}
	}
	return nil
}
