package manifest

import (
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"wardcouncil.io/ward/api/v1alpha1"
)

// ApplyDefaults sets the fields of obj that the API server would default.
func ApplyDefaults(obj runtime.Object) error {
	gvk, err := apiutil.GVKForObject(obj, Scheme)
	if err != nil {
		return err
	}
	def, err := findDefinition(gvk)
	if err != nil {
		return err
	}
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
	if err != nil {
		return err
	}
	defaulting.Default(fields, def.schema)
	return runtime.DefaultUnstructuredConverter.FromUnstructured(fields, obj)
}

// GetDefaultCouncil returns the policy of a namespace that has no Council.
func GetDefaultCouncil() v1alpha1.CouncilSpec { return *loadDefaultCouncil().Spec.DeepCopy() }

var loadDefaultCouncil = sync.OnceValue(func() *v1alpha1.Council {
	council := &v1alpha1.Council{}
	utilruntime.Must(ApplyDefaults(council))
	return council
})
