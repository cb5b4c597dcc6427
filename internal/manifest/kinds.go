// Package manifest reads, defaults and validates Ward's resources without a server. It runs the API server's code on the
// embedded CRDs, so both give the same result.
package manifest

import (
	"fmt"
	"io/fs"
	"path"
	"strings"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apiextensions-apiserver/pkg/registry/customresource"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apiserver/pkg/registry/rest"
	"sigs.k8s.io/yaml"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/config"
)

// Scheme contains Ward's kinds.
var Scheme = runtime.NewScheme()

func init() { utilruntime.Must(v1alpha1.AddToScheme(Scheme)) }

// ListCRDs returns the definition of each kind, in order of name.
func ListCRDs() []*apiextensionsv1.CustomResourceDefinition {
	var crds []*apiextensionsv1.CustomResourceDefinition
	for _, file := range crdFiles {
		crds = append(crds, definitions[file]().crd.DeepCopy())
	}
	return crds
}

// definition is one kind's CRD in the forms that defaulting and validation need.
type definition struct {
	crd    *apiextensionsv1.CustomResourceDefinition
	schema *structural.Structural
	// getStrategy compiles the CEL rules on first use, because defaulting does not need them.
	getStrategy func() rest.RESTCreateStrategy
}

var (
	crdFiles = must(fs.Glob(config.CRDs, "crd/*.yaml"))
	// definitions parses each file on first use.
	definitions = func() map[string]func() *definition {
		byFile := map[string]func() *definition{}
		for _, file := range crdFiles {
			byFile[file] = sync.OnceValue(func() *definition { return parseDefinition(file) })
		}
		return byFile
	}()
)

func findDefinition(gvk schema.GroupVersionKind) (*definition, error) {
	plural, _ := meta.UnsafeGuessKindToResource(gvk)
	load, ok := definitions[path.Join("crd", gvk.Group+"_"+plural.Resource+".yaml")]
	if ok && Scheme.Recognizes(gvk) {
		return load(), nil
	}
	var kinds []string
	for _, crd := range ListCRDs() {
		kinds = append(kinds, crd.Spec.Names.Kind)
	}
	return nil, fmt.Errorf("kind %q is not one of Ward's: %s", gvk.Kind, strings.Join(kinds, ", "))
}

func parseDefinition(file string) *definition {
	crd := &apiextensionsv1.CustomResourceDefinition{}
	utilruntime.Must(yaml.Unmarshal(must(config.CRDs.ReadFile(file)), crd))
	props := &apiextensions.JSONSchemaProps{}
	utilruntime.Must(apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(
		crd.Spec.Versions[0].Schema.OpenAPIV3Schema, props, nil))

	def := &definition{crd: crd, schema: must(structural.NewStructural(props))}
	def.getStrategy = sync.OnceValue(func() rest.RESTCreateStrategy {
		validator, _, err := validation.NewSchemaValidator(props)
		utilruntime.Must(err)
		gvk := v1alpha1.GroupVersion.WithKind(crd.Spec.Names.Kind)
		return customresource.NewStrategy(Scheme, true, gvk, validator, nil, def.schema, nil, nil, nil)
	})
	return def
}

// must panics on err. It is only for the embedded CRDs, where an error means a broken build.
func must[T any](value T, err error) T {
	utilruntime.Must(err)
	return value
}
