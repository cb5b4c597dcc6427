package importer

import (
	"slices"
	"strings"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/advice"
	"wardcouncil.io/ward/internal/catalog"
	"wardcouncil.io/ward/internal/manifest"
)

const councilPlugin = "dsh-omp-advisor"

var readSeverities = newEnumListReader(string(advice.Nit), string(advice.Concern), string(advice.Blocker))

// importSettings imports the plugin's namespace of DSH's settings, and ignores the other namespaces.
func (im *importer) importSettings(file section) {
	if _, ok := file.fields[councilPlugin]; ok {
		im.importCouncil(file.takeChild(councilPlugin))
	}
}

func (im *importer) importCouncil(s section) {
	// The Council's own switch would also stop the rules, restore points and advisors that came from elsewhere.
	isPluginEnabled := readBool(s, "enabled") == true // the plugin is off by default
	spec := map[string]any{}
	s.copyFields(spec,
		fieldMapping{"reviewTrigger", "review.trigger", newEnumReader(v1alpha1.TriggerTurn, v1alpha1.TriggerStep)},
		fieldMapping{"minDeltaChars", "review.minUpdateChars", newIntReader(0, 100_000)},
		fieldMapping{"interruptSeverities", "delivery.interrupt", readSeverities},
		fieldMapping{"adviceCoalesceMs", "delivery.coalesce", newMillisecondsReader(0, 10_000)},
		fieldMapping{"autoRetry", "retry.enabled", readBool},
		fieldMapping{"autoRetryDelayMs", "retry.delay", newMillisecondsReader(1000, 300_000)},
		fieldMapping{"autoRetryMax", "retry.maxAttempts", newIntReader(0, 999)},
		fieldMapping{"interveneOnBlocker", "intervention.cancelOnBlocker", readBool},
		fieldMapping{"restorePoints", "restorePoints.enabled", readBool},
		fieldMapping{"restorePointKeep", "restorePoints.keep", newIntReader(1, 100)},
		fieldMapping{"restorePointOnMutation", "restorePoints.beforeChanges", readBool},
		fieldMapping{"completionGate", "completionGate.enabled", readBool},
	)
	convertToolGate(s.takeChild("toolGate"), spec)
	engines := im.importMemory(s.takeChild("memory"), spec)

	var advisors int64
	for _, entry := range s.takeChildren("advisors") {
		if im.importAdvisor(entry, engines, isPluginEnabled) {
			advisors++
		}
	}
	if !isPluginEnabled && advisors > 0 {
		im.addNote("%s: the plugin was disabled, so its advisors are suspended: enable them in `ward ui`, or clear spec.suspend", s)
	}
	// The plugin had no limit, and one more may come from dsh-advisor.
	if advisors >= int64(manifest.GetDefaultCouncil().MaxAdvisors) {
		spec["maxAdvisors"] = min(advisors+1, 25)
	}
	s.reportUnknownKeys()
	im.addResource(s, "Council", v1alpha1.CouncilName, spec)
}

func convertToolGate(s section, spec map[string]any) {
	if denials := s.fields["maxDenials"]; denials == 0 || denials == 0.0 {
		s.fields["maxDenials"] = 20 // no limit
	}
	s.copyFields(spec,
		fieldMapping{"enabled", "intervention.toolGate.enabled", readBool},
		fieldMapping{"mode", "intervention.toolGate.mode", newEnumReader("deny", "ask")},
		fieldMapping{"note", "intervention.toolGate.note", readString},
		fieldMapping{"tools", "intervention.toolGate.tools", readList},
		fieldMapping{"severities", "intervention.toolGate.severities", omitEmptyList(readSeverities)},
		fieldMapping{"maxDenials", "intervention.toolGate.maxRefusals", newIntReader(1, 2)},
	)
	s.reportUnknownKeys()
}

func omitEmptyList(read fieldReader) fieldReader {
	return func(s section, key string) any {
		if items, _ := read(s, key).([]any); len(items) > 0 {
			return items
		}
		return nil
	}
}

func (im *importer) importAdvisor(s section, engines fieldReader, isPluginEnabled bool) bool {
	label, route, model := s.takeString("name"), s.takeString("provider"), s.takeString("model")
	if label == "" || route == "" || model == "" {
		im.addNote("%s: skipped, as in the plugin: name, provider and model are required", s)
		return false
	}
	spec := map[string]any{"model": im.ensureModel(s, route, model)}
	s.copyFields(spec,
		fieldMapping{"preset", "preset", readPreset},
		fieldMapping{"instructions", "instructions", readString},
		fieldMapping{"reasoningEffort", "reasoningEffort", readString},
		fieldMapping{"maxTurns", "maxTurns", newIntReader(1, 10)},
		fieldMapping{"skillMode", "skillDelivery", newEnumReader(v1alpha1.SkillsInject, v1alpha1.SkillsLazy)},
		fieldMapping{"enabled", "suspend", readDisabled},
		fieldMapping{"workspaces", "workspaces", readList},
		fieldMapping{"disabledWorkspaces", "disabledWorkspaces", readList},
		fieldMapping{"memoryEngines", "memoryEngines", engines},
	)
	if !isPluginEnabled {
		spec["suspend"] = true
	}
	presetID, _ := spec["preset"].(string)
	s.copyFields(spec, fieldMapping{"skills", "skills", newSkillsReader(presetID)})
	s.reportUnknownKeys()
	return im.addResource(s, "Advisor", im.assignName("Advisor", label), spec)
}

// readPreset finds a preset by its ID or its title.
func readPreset(s section, key string) any {
	normalize := func(label string) string {
		return strings.ReplaceAll(strings.TrimPrefix(slugify(label), "the-"), "-", "")
	}
	label := s.takeString(key)
	for _, known := range catalog.ListPresets() {
		if slices.Contains([]string{normalize(known.ID), normalize(known.Title)}, normalize(label)) {
			return known.ID
		}
	}
	if label != "" {
		s.reportSkipped(key, "Ward has no preset "+label)
	}
	return nil
}

// newSkillsReader returns a reader that keeps the skill ids that Ward also has. The preset's skills replace the others.
func newSkillsReader(presetID string) fieldReader {
	return func(s section, key string) any {
		var kept []any
		var unknown []string
		for _, id := range s.takeStrings(key) {
			if _, ok := catalog.FindBuiltInSkill(id.(string)); ok {
				kept = append(kept, id)
			} else {
				unknown = append(unknown, id.(string))
			}
		}
		if len(unknown) > 0 {
			reason := "Ward has no skill named " + strings.Join(unknown, ", ")
			if preset, err := catalog.FindPreset(presetID); err == nil {
				reason += "; the advisor gets those of the preset " + presetID
				if kept = slices.DeleteFunc(kept, func(id any) bool { return slices.Contains(preset.Skills, id.(string)) }); len(kept) > 0 {
					for _, id := range preset.Skills {
						kept = append(kept, id)
					}
				}
			}
			s.reportSkipped(key, reason)
		}
		if len(kept) == 0 {
			return nil
		}
		return kept
	}
}
