package catalog

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"sigs.k8s.io/yaml"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/config"
)

// Preset is a predefined advisor.
type Preset struct {
	ID string `json:"id"`
	// Role is its job description, Title its display name, and Bench its group.
	Role         string   `json:"role"`
	Title        string   `json:"title"`
	Bench        string   `json:"bench"`
	Description  string   `json:"description"`
	Instructions string   `json:"instructions"`
	Skills       []string `json:"skills"`
}

// ListPresets returns all presets, by bench and then by id. The caller must not change them.
var ListPresets = sync.OnceValue(func() []Preset {
	paths, _ := fs.Glob(config.Presets, "presets/*.yaml") // the pattern is valid
	var presets []Preset
	for _, path := range paths {
		var advisor v1alpha1.Advisor
		file, err := config.Presets.ReadFile(path)
		if err := errors.Join(err, yaml.UnmarshalStrict(file, &advisor)); err != nil {
			panic(err) // the files are embedded, and a test reads them all
		}
		presets = append(presets, buildPreset(advisor))
	}
	slices.SortFunc(presets, func(a, b Preset) int { return cmp.Or(cmp.Compare(a.Bench, b.Bench), cmp.Compare(a.ID, b.ID)) })
	return presets
})

func buildPreset(advisor v1alpha1.Advisor) Preset {
	prefix := v1alpha1.GroupVersion.Group + "/"
	return Preset{
		ID: advisor.Name, Bench: advisor.Labels[prefix+"bench"],
		Role: advisor.Annotations[prefix+"role"], Title: advisor.Annotations[prefix+"title"], Description: advisor.Annotations[prefix+"description"],
		Instructions: strings.TrimSpace(advisor.Spec.Instructions), Skills: advisor.Spec.Skills,
	}
}

// FindPreset returns a preset by id.
func FindPreset(id string) (Preset, error) {
	if i := slices.IndexFunc(ListPresets(), func(p Preset) bool { return p.ID == id }); i >= 0 {
		return ListPresets()[i], nil
	}
	return Preset{}, fmt.Errorf("there is no preset %q: `ward presets` lists them", id)
}
