package importer

import (
	"slices"

	"wardcouncil.io/ward/api/v1alpha1"
)

const markdownEngine = "builtin-md"

// enginePresets have the same ids in the plugin and in Ward.
var enginePresets = []string{"openviking", "hindsight", "misakanet", "mem0"}

// importMemory imports the memory settings and their engines. It returns the reader for an advisor's list of engines.
func (im *importer) importMemory(s section, spec map[string]any) fieldReader {
	if s.fields["writeGate"] == "readonly" {
		s.fields["writeGate"] = v1alpha1.WriteGateReadOnly
	}
	s.copyFields(spec,
		fieldMapping{"enabled", "memory.enabled", readBool},
		fieldMapping{"writeGate", "memory.writeGate", newEnumReader(v1alpha1.WriteGateApproval, v1alpha1.WriteGateAuto, v1alpha1.WriteGateReadOnly)},
		fieldMapping{"recallMaxPerEngine", "memory.maxPerEngine", newIntReader(1, 10)},
		fieldMapping{"recallBudgetChars", "memory.budgetChars", newIntReader(500, 40_000)},
	)
	delete(s.fields, "presetVersion") // Ward looks its presets up at run time
	for _, engine := range s.takeChildren("engines") {
		im.importEngine(engine)
	}
	s.reportUnknownKeys()
	return im.readEngineNames
}

// readEngineNames reads a list of engine ids. It creates the preset engines in it, which the plugin provided without an entry.
func (im *importer) readEngineNames(s section, key string) any {
	var names []any
	for _, id := range s.takeStrings(key) {
		name := convertEngineID(id.(string))
		if name != "mem0" && slices.Contains(enginePresets, name) && !im.hasResource("MemoryEngine", name) {
			im.addResource(s, "MemoryEngine", name, map[string]any{"mcp": map[string]any{"preset": name}})
		}
		if name == v1alpha1.DefaultEngine || im.hasResource("MemoryEngine", name) {
			names = append(names, name)
		} else {
			s.reportSkipped(key, "there is no engine "+name)
		}
	}
	if len(names) == 0 {
		return nil
	}
	return names
}

func convertEngineID(id string) string {
	if id == markdownEngine {
		return v1alpha1.DefaultEngine
	}
	return slugify(id)
}

func (im *importer) importEngine(s section) {
	id, kind, transport := s.takeString("id"), s.takeString("kind"), s.takeString("transport")
	spec := map[string]any{}
	s.copyFields(spec, fieldMapping{"enabled", "suspend", readDisabled}, fieldMapping{"readOnly", "readOnly", readBool})
	delete(s.fields, "builtin")
	switch {
	case id == "":
		im.addNote("%s: skipped: id is missing", s)
		return
	case id == markdownEngine || kind == markdownEngine:
		spec["markdown"] = map[string]any{}
	case slices.Contains(enginePresets, id):
		// The rest of the entry is the plugin's copy of its own preset.
		spec["mcp"] = map[string]any{"preset": id}
		s.copyFields(spec, fieldMapping{"url", "mcp.url", readEndpoint})
		if id != "mem0" {
			im.addNote("%s: Ward's own preset %s is used, in place of any command and tools given here", s, id)
		}
	case kind == "service":
		im.addNote("%s: skipped: only DSH can reach an engine of the kind service", s)
		return
	default:
		convertCustomEngine(s, transport, spec)
	}
	im.addResource(s, "MemoryEngine", convertEngineID(id), spec)
}

func convertCustomEngine(s section, transport string, spec map[string]any) {
	// The plugin recalled all that an engine holds, and marked nothing with a workspace.
	spec["mcp"] = map[string]any{"unscoped": true}
	if transport == "http" || s.fields["command"] == nil {
		s.copyFields(spec, fieldMapping{"url", "mcp.url", readEndpoint})
	} else {
		s.copyFields(spec, fieldMapping{"command", "mcp.command", readCommand}, fieldMapping{"args", "mcp.args", readArguments}, fieldMapping{"cwd", "mcp.dir", readString}, fieldMapping{"env", "mcp.env", readEnvironment})
		s.im.addNote("%s: the command runs only after `ward allow engine`", s)
	}
	tools := s.takeChild("tools")
	for _, tool := range []string{"recall", "store", "forget", "health"} {
		tools.copyFields(spec, fieldMapping{tool, "mcp." + tool + ".tool", readString})
	}
	tools.reportUnknownKeys()
	s.reportUnknownKeys()
}
