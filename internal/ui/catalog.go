package ui

import (
	"context"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"wardcouncil.io/ward/internal/catalog"
	"wardcouncil.io/ward/internal/manifest"
)

// Catalog is the data that is built into Ward. It never changes, so the web UI requests it once.
type Catalog struct {
	// Schemas describe each kind's spec. Forms take their bounds and defaults from them.
	Schemas map[string]apiextensionsv1.JSONSchemaProps `json:"schemas"`
	Presets []catalog.Preset                           `json:"presets"`
	// Skills are descriptions by id.
	Skills map[string]string `json:"skills"`
}

func getCatalog(context.Context, struct{}) (Catalog, error) {
	result := Catalog{Schemas: map[string]apiextensionsv1.JSONSchemaProps{}, Presets: catalog.ListPresets(), Skills: map[string]string{}}
	for _, skill := range catalog.ListSkills() {
		result.Skills[skill.ID] = skill.Description
	}
	for _, crd := range manifest.ListCRDs() {
		result.Schemas[crd.Spec.Names.Kind] = crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"]
	}
	return result, nil
}
