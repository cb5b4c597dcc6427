// Command kinddocs writes a reference page for each kind into docs/kinds, from its CRD and its sample.
package main

import (
	"fmt"
	"log"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	apiextensions "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"
)

// guides are the pages that say how to use each kind.
var guides = map[string]string{
	"Advisor":        "[presets and skills](../presets.md) and [reviews](../reviews.md)",
	"Council":        "[reviews](../reviews.md), [findings](../findings.md), [rules](../rules.md) and [restore points](../restore-points.md)",
	"Lesson":         "[memory](../memory.md)",
	"MemoryEngine":   "[memory](../memory.md)",
	"Model":          "[models](../models.md)",
	"OutcomeReport":  "[stats](../stats.md)",
	"Policy":         "[policies](../policy.md)",
	"Session":        "[findings](../findings.md)",
	"SharedResource": "[sharing](../sharing.md)",
	"Skill":          "[presets and skills](../presets.md#skills)",
	"Workspace":      "[presets and skills](../presets.md#where-an-advisor-runs) and [restore points](../restore-points.md)",
}

func main() {
	files, err := filepath.Glob("config/crd/*_*.yaml")
	exitOnError(err)
	exitOnError(os.MkdirAll("docs/kinds", 0o750))
	for _, file := range files {
		text, err := os.ReadFile(file)
		exitOnError(err)
		var crd apiextensions.CustomResourceDefinition
		exitOnError(yaml.Unmarshal(text, &crd))
		exitOnError(os.WriteFile("docs/kinds/"+crd.Spec.Names.Singular+".md", []byte(renderPage(crd)), 0o600))
	}
}

func exitOnError(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func renderPage(crd apiextensions.CustomResourceDefinition) string {
	names, schema := crd.Spec.Names, crd.Spec.Versions[0].Schema.OpenAPIV3Schema
	text := fmt.Sprintf("<!-- Generated from api/v1alpha1 by `make generate`. -->\n# %s\n\n%s See %s.\n", names.Kind, escapeCell(schema.Description), guides[names.Kind])
	if sample, err := os.ReadFile("config/samples/" + names.Singular + ".yaml"); err == nil {
		text += fmt.Sprintf("\n```yaml\n%s```\n", sample)
	}
	for _, part := range []string{"spec", "status"} {
		if fields, ok := schema.Properties[part]; ok {
			text += fmt.Sprintf("\n## %s\n\n| Field | Values | Default | Meaning |\n|---|---|---|---|\n%s", part, renderRows("", fields))
			for _, rule := range fields.XValidations {
				text += fmt.Sprintf("\nRule: %s.\n", escapeCell(rule.Message))
			}
		}
	}
	return text
}

func renderRows(prefix string, object apiextensions.JSONSchemaProps) (text string) {
	for _, name := range slices.Sorted(maps.Keys(object.Properties)) {
		field := object.Properties[name]
		text += fmt.Sprintf("| `%s%s` | %s | %s | %s |\n", prefix, name, formatValues(field), formatDefault(field, slices.Contains(object.Required, name)), formatDescription(field))
		switch {
		case name == "conditions" || strings.HasSuffix(name, "Selector"): // Kubernetes' own types
		case slices.Contains([]string{"spec", "advisor", "policy", "skill"}, name): // another kind's, which has its own page
		case field.Items != nil:
			text += renderRows(prefix+name+"[].", *field.Items.Schema)
		default:
			text += renderRows(prefix+name+".", field)
		}
	}
	return text
}

func formatValues(field apiextensions.JSONSchemaProps) string {
	var choices []string
	for _, choice := range field.Enum {
		choices = append(choices, formatLiteral(choice))
	}
	switch {
	case choices != nil:
		return strings.Join(choices, ", ")
	case field.Items != nil:
		return "list: " + formatValues(*field.Items.Schema)
	case field.Minimum != nil && field.Maximum != nil:
		return fmt.Sprintf("%.0f to %.0f", *field.Minimum, *field.Maximum)
	}
	return field.Type
}

func formatDefault(field apiextensions.JSONSchemaProps, required bool) string {
	switch {
	case field.Default != nil && field.Type != "object":
		return formatLiteral(*field.Default)
	case required:
		return "required"
	}
	return ""
}

func formatDescription(field apiextensions.JSONSchemaProps) string {
	text := field.Description
	for _, rule := range field.XValidations {
		text += " Rule: " + rule.Message + "."
	}
	return escapeCell(text)
}

func formatLiteral(value apiextensions.JSON) string {
	return "`" + strings.ReplaceAll(string(value.Raw), `"`, "") + "`"
}

func escapeCell(text string) string {
	return strings.NewReplacer("|", `\|`, "*", `\*`, "<", "&lt;").Replace(strings.Join(strings.Fields(text), " "))
}
