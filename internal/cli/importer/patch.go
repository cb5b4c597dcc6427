package importer

import "wardcouncil.io/ward/api/v1alpha1"

const evaluatorPlugin = "dsh-advisor"

// importPatch imports the plugins' entries of a cordis.patch.yml, also those inside an insert.
func (im *importer) importPatch(entries []section) {
	for _, entry := range entries {
		switch entry.fields["id"] {
		case evaluatorPlugin:
			im.importEvaluator(entry)
		case councilPlugin:
			if _, ok := entry.fields["config"]; ok {
				entry.reportSkipped("config", "only the plugin's namespace in settings.yaml is read")
			}
		default:
			im.importPatch(entry.takeChildren("insert"))
		}
	}
}

func (im *importer) importEvaluator(entry section) {
	spec := map[string]any{"mode": v1alpha1.ModeEvaluate}
	entry.copyFields(spec, fieldMapping{"disabled", "suspend", readBool})
	config := entry.takeChild("config")
	config.copyFields(spec,
		fieldMapping{"evaluateOn", "evaluator.evaluateOn", newEnumListReader("all", "completed", "error", "aborted", "blocked", "max-tokens", "interrupted")},
		fieldMapping{"promptTemplate", "evaluator.promptTemplate", readString},
	)
	if route, model := config.takeString("provider"), config.takeString("model"); model != "" {
		spec["model"] = im.ensureModel(config, route, model)
	} else if route != "" {
		config.reportSkipped("provider", "model is missing")
	}
	config.reportUnknownKeys()
	im.addResource(entry, "Advisor", evaluatorPlugin, spec)
}
