package manifest

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
)

// BuildResource validates an object that Ward generated, as Read validates one from a file.
func BuildResource(object client.Object) (Resource, error) {
	kind, err := apiutil.GVKForObject(object, Scheme)
	if err != nil {
		return Resource{}, err
	}
	object.GetObjectKind().SetGroupVersionKind(kind)
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	if err != nil {
		return Resource{}, err
	}
	return document{file: "generated", number: 1, value: fields}.buildResource(metav1.NamespaceDefault)
}

// StripNamespace returns the explicitly set fields of the resource, without metadata.namespace.
func (r Resource) StripNamespace() map[string]any {
	fields := r.Written.DeepCopy().Object
	unstructured.RemoveNestedField(fields, "metadata", "namespace")
	return fields
}
