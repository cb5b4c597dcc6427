// Package v1alpha1 holds Ward's resource kinds. Every default is written once, as a schema marker.
//
// +kubebuilder:object:generate=true
// +groupName=wardcouncil.io
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion names this API.
var GroupVersion = schema.GroupVersion{Group: "wardcouncil.io", Version: "v1alpha1"}

// kinds is filled by the file of each kind.
var kinds []runtime.Object

func registerKinds(objects ...runtime.Object) { kinds = append(kinds, objects...) }

// AddToScheme registers all of Ward's kinds.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, kinds...)
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
