package mcp

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/home"
	"wardcouncil.io/ward/internal/home/consent"
	"wardcouncil.io/ward/internal/memory"
	"wardcouncil.io/ward/internal/message"
)

// preset is a known server. A MemoryEngine stores only the preset's name, so a change here needs no migration.
type preset struct {
	v1alpha1.MCPEngine
	// script is a file of a package in a DSH profile, for node to run.
	script string
	// fileVariable is an environment variable that is set to a file in Ward's home directory.
	fileVariable string
	installHint  string
	// http holds the tools of the server's HTTP endpoint, where they differ.
	http *v1alpha1.MCPEngine
}

func newToolCall(name, arguments string) *v1alpha1.ToolCall {
	return &v1alpha1.ToolCall{Tool: name, Arguments: &runtime.RawExtension{Raw: []byte(arguments)}}
}

var presets = map[string]preset{
	// OpenViking's remember tool rewrites its input, so each lesson is a file whose path contains the scope. Level 2
	// excludes directory summaries, which outlive a forgotten lesson.
	"openviking": {script: "@openviking/dsh-memory-plugin/servers/mcp-proxy.mjs", MCPEngine: v1alpha1.MCPEngine{
		Recall: newToolCall("find", `{"query":"{query}","limit":"{limit}","target_uri":"viking://resources/ward/{scope}","level":[2],"read_content":true}`),
		Store:  newToolCall("write", `{"uri":"viking://resources/ward/{scope}/{id}.md","content":"{text}","wait":true}`),
		Forget: newToolCall("forget", `{"uri":"viking://resources/ward/{scope}/{id}.md"}`),
		Health: newToolCall("health", `{}`), Unscoped: new(false), // replies are prose, even when nothing matches
	}},
	"hindsight": {script: "@vectorize-io/hindsight-coding-agents/dist/mcp-server.js", MCPEngine: v1alpha1.MCPEngine{
		Env:    []v1alpha1.EnvVar{{Name: "HINDSIGHT_MCP_HARNESS", Value: "dsh"}},
		Recall: newToolCall("hindsight_search_knowledge_pages", `{"query":"{query}"}`),
		Store:  newToolCall("hindsight_ingest_document", `{"title":"{title}","content":"{text}"}`),
	}, http: &v1alpha1.MCPEngine{
		Recall: newToolCall("recall", `{"query":"{query}","budget":"low","tags":["ward-{scope}"],"tags_match":"all_strict"}`),
		// retain is asynchronous: it can fail silently, or restore a lesson that was forgotten in the meantime.
		Store:  newToolCall("sync_retain", `{"content":"{text}","document_id":"ward-{scope}-{id}","tags":["ward-{scope}"]}`),
		Forget: newToolCall("delete_document", `{"document_id":"ward-{scope}-{id}"}`),
	}},
	"misakanet": {installHint: "clone MisakaNet into ~/.dsh/plugins, or set dir", MCPEngine: v1alpha1.MCPEngine{
		Command: "python3", Args: []string{"scripts/mcp_deepseek_adapter.py"}, Dir: "~/.dsh/plugins/MisakaNet",
		Recall: newToolCall("deepseek.recovery.search", `{"query":"{query}","top":"{limit}"}`),
		Health: newToolCall("deepseek.recovery.status", `{}`),
	}},
	"mem0": {MCPEngine: v1alpha1.MCPEngine{
		Recall: newToolCall("search_memories", `{"query":"{query}","limit":"{limit}","filters":{"AND":[{"user_id":"ward-{scope}"}]}}`),
		Store:  newToolCall("add_memory", `{"text":"{text}","user_id":"ward-{scope}"}`),
	}},
	"server-memory": {installHint: "run `npm install -g @modelcontextprotocol/server-memory`", fileVariable: "MEMORY_FILE_PATH", MCPEngine: v1alpha1.MCPEngine{
		Command: "mcp-server-memory", Search: v1alpha1.SearchSubstring,
		Recall: newToolCall("search_nodes", `{"query":"{query}"}`),
		Store:  newToolCall("create_entities", `{"entities":[{"name":"ward-{scope}-{id}","entityType":"lesson","observations":["{text}"]}]}`),
		Forget: newToolCall("delete_entities", `{"entityNames":["ward-{scope}-{id}"]}`),
	}},
	"mcp-server-qdrant": {installHint: "run `pipx install mcp-server-qdrant`", MCPEngine: v1alpha1.MCPEngine{
		Command: "mcp-server-qdrant", Env: []v1alpha1.EnvVar{{Name: "COLLECTION_NAME", Value: "ward-lessons"}},
		Recall: newToolCall("qdrant-find", `{"query":"{query}"}`),
		Store:  newToolCall("qdrant-store", `{"information":"{text}"}`),
	}},
}

// applyPreset fills in the tools that a spec leaves to its preset.
func applyPreset(spec v1alpha1.MCPEngine) v1alpha1.MCPEngine {
	known := presets[spec.Preset].MCPEngine
	if http := presets[spec.Preset].http; http != nil && spec.URL != "" {
		known = *http
	}
	spec.Recall, spec.Store = cmp.Or(spec.Recall, known.Recall), cmp.Or(spec.Store, known.Store)
	spec.Forget, spec.Health = cmp.Or(spec.Forget, known.Forget), cmp.Or(spec.Health, known.Health)
	spec.Search, spec.Unscoped = cmp.Or(spec.Search, known.Search), cmp.Or(spec.Unscoped, known.Unscoped)
	return spec
}

// BuildCommand returns the command that a stdio engine runs on this machine, which its owner must allow.
func BuildCommand(obj *v1alpha1.MemoryEngine, wardHome home.Dir) (consent.Command, error) {
	spec, known := obj.Spec.MCP, presets[obj.Spec.MCP.Preset]
	userHome, err := os.UserHomeDir()
	if err != nil {
		return consent.Command{}, err
	}
	command := consent.Command{Program: spec.Command, Args: spec.Args, Dir: cmp.Or(spec.Dir, known.Dir, userHome), Env: map[string]string{}}
	if rest, ok := strings.CutPrefix(command.Dir, "~/"); ok {
		command.Dir = filepath.Join(userHome, rest)
	}
	if known.fileVariable != "" {
		command.Env[known.fileVariable] = wardHome.Path("memory-" + obj.Name + ".jsonl")
	}
	for _, variables := range [][]v1alpha1.EnvVar{known.Env, spec.Env} {
		for _, variable := range variables {
			if from := variable.ValueFrom; from != nil {
				// Variable names contain no space, so this key cannot collide with a literal variable.
				command.Env[variable.Name+" from"] = cmp.Or(from.File, from.Env)
			} else {
				command.Env[variable.Name] = variable.Value
			}
		}
	}
	switch {
	case spec.Command != "":
	case known.script != "":
		found, _ := filepath.Glob(filepath.Join(cmp.Or(os.Getenv("DSH_HOME"), filepath.Join(userHome, ".dsh")), "profiles", "*", "node_modules", known.script))
		if len(found) == 0 {
			return command, memory.NewNotInstalledError(message.EnginePackageNotFound.New(known.script))
		}
		command.Program, command.Args = "node", found[:1]
	case known.Command != "":
		command.Program, command.Args = known.Command, known.Args
	default:
		return command, memory.NewNeedsSetupError(message.EngineAddressMissing.New(spec.Preset))
	}
	return command, nil
}

// checkInstalled returns a SetupError if the directory or the program of command is missing.
func checkInstalled(command consent.Command, presetName string) error {
	hint := message.EngineInstallHint.New()
	if install := presets[presetName].installHint; install != "" {
		hint = message.Verbatim(install)
	}
	if _, err := os.Stat(command.Dir); err != nil {
		return memory.NewNotInstalledError(message.EngineDirectoryNotFound.New(command.Dir, hint))
	}
	program := command.Program
	if strings.Contains(program, "/") && !filepath.IsAbs(program) {
		program = filepath.Join(command.Dir, program)
	}
	if _, err := exec.LookPath(program); err != nil {
		return memory.NewNotInstalledError(message.EngineProgramNotFound.New(command.Program, hint))
	}
	return nil
}
