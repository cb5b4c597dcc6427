package roster

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/manifest"
)

// FromObjects returns the Roster that manifests declare. If they span several namespaces, the one whose objects have a
// namespaceSelector is the manager's. Manifests have no Namespace labels, so every selector matches.
func FromObjects(objects []client.Object) Roster {
	r := Roster{MatchesTeam: func(*metav1.LabelSelector) bool { return true }}
	if index := slices.IndexFunc(objects, func(object client.Object) bool { return GetNamespaceSelector(object) != nil }); index >= 0 {
		namespace := objects[index].GetNamespace()
		if slices.ContainsFunc(objects, func(object client.Object) bool { return object.GetNamespace() != namespace }) {
			r.Shared.Namespace = namespace
		}
	}
	r.Own.Council = manifest.GetDefaultCouncil()
	for _, object := range objects {
		resources := &r.Own
		if r.IsShared(object) {
			resources = &r.Shared
		}
		resources.Namespace = object.GetNamespace()
		switch object := object.(type) {
		case *v1alpha1.Council:
			resources.Council = object.Spec
		case *v1alpha1.Advisor:
			resources.Advisors = append(resources.Advisors, *object)
		case *v1alpha1.Model:
			resources.Models = append(resources.Models, *object)
		case *v1alpha1.Policy:
			resources.Policies = append(resources.Policies, *object)
		case *v1alpha1.Skill:
			resources.Skills = append(resources.Skills, *object)
		}
	}
	return r
}

// GetNamespaceSelector returns spec.namespaceSelector of object, or nil if it has none.
func GetNamespaceSelector(object client.Object) *metav1.LabelSelector {
	switch object := object.(type) {
	case *v1alpha1.Advisor:
		return object.Spec.NamespaceSelector
	case *v1alpha1.Model:
		return object.Spec.NamespaceSelector
	case *v1alpha1.Policy:
		return object.Spec.NamespaceSelector
	case *v1alpha1.Skill:
		return object.Spec.NamespaceSelector
	}
	return nil
}
