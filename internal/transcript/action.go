package transcript

import (
	"cmp"
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
)

// Kind classifies tool calls by effect, independently of the agent's tool names.
type Kind string

// The kinds of action.
const (
	// KindRead reads files, output or the web, and changes nothing.
	KindRead Kind = "read"
	// KindEdit writes the files in Paths.
	KindEdit Kind = "edit"
	// KindShell runs Command.
	KindShell Kind = "shell"
	// KindNote updates a to-do list, plan or goal, or sends a message to the user. It changes no file.
	KindNote Kind = "note"
	// KindOther is any other tool. It may have side effects.
	KindOther Kind = "other"
)

// Action is what a tool call does.
type Action struct {
	Kind Kind
	// Paths are the files or directories in the call's arguments, not normalized.
	Paths []string
	// Command is shell source. Dir is its working directory, if the call specifies one.
	Command, Dir string
	Changes      []Change
}

// Change replaces Old with New in a file. Old is empty where a file is written whole or text is inserted.
type Change struct {
	Path, Old, New string
	// Deleted is true if the file is removed.
	Deleted bool
}

// toolSet names an agent's tools, in lower case with no underscores.
type toolSet struct {
	byKind map[Kind][]string
	// questions are the tools whose result is the user's own answer.
	questions []string
	// delegations are the tools that start or wait for a subagent whose calls are recorded in the same session.
	delegations []string
}

// knownTools merges the tools of all formats, because a neutral transcript does not name its agent.
// It is set by init, since a format's parser may call ParseAction.
var knownTools struct {
	kinds                  map[string]Kind
	questions, delegations []string
}

func init() {
	knownTools.kinds = map[string]Kind{}
	for _, format := range formats {
		for kind, names := range format.tools.byKind {
			for _, name := range names {
				knownTools.kinds[name] = kind
			}
		}
		knownTools.questions = append(knownTools.questions, format.tools.questions...)
		knownTools.delegations = append(knownTools.delegations, format.tools.delegations...)
	}
}

// ParseAction returns the effect of a tool call. Missing or malformed arguments leave their fields empty.
func ParseAction(tool string, args json.RawMessage) Action {
	name := normalizeToolName(tool)
	kind := cmp.Or(knownTools.kinds[name], KindOther)
	if kind == KindNote || kind == KindOther {
		return Action{Kind: kind}
	}
	call := parseArguments(args)
	switch {
	case name == "applypatch":
		return parsePatch(call.getString("input", "patch", "command"))
	case kind == KindShell:
		return call.buildShellAction()
	case kind == KindRead || call.getString("command") == "view":
		return Action{Kind: KindRead, Paths: call.listPaths()}
	default:
		return Action{Kind: KindEdit, Paths: call.listPaths(), Changes: call.listChanges()}
	}
}

// IsUserQuestionTool reports whether a tool's result is the user's own answer to a question.
func IsUserQuestionTool(tool string) bool {
	return slices.Contains(knownTools.questions, normalizeToolName(tool))
}

// IsDelegationTool reports whether a tool starts or waits for a subagent whose calls are recorded in the same session.
func IsDelegationTool(tool string) bool {
	return slices.Contains(knownTools.delegations, normalizeToolName(tool))
}

func normalizeToolName(tool string) string { return strings.ReplaceAll(strings.ToLower(tool), "_", "") }

type arguments map[string]any

// parseArguments decodes args. A bare string, which Codex's free-form tools send, becomes the argument "input".
func parseArguments(args json.RawMessage) arguments {
	var value any
	if json.Unmarshal(args, &value) != nil {
		return nil
	}
	if object, ok := value.(map[string]any); ok {
		return object
	}
	return arguments{"input": value}
}

// getString returns the first of the named arguments that is a string.
func (a arguments) getString(names ...string) string {
	for _, name := range names {
		if text, ok := a[name].(string); ok {
			return text
		}
	}
	return ""
}

func (a arguments) getPath() string {
	return a.getString("file_path", "path", "notebook_path", "dir_path")
}

func (a arguments) listPaths() []string {
	if file := a.getPath(); file != "" {
		return []string{file}
	}
	return nil
}

func (a arguments) listChanges() []Change {
	edits, ok := a["edits"].([]any)
	if !ok {
		edits = []any{map[string]any(a)}
	}
	var changes []Change
	for _, entry := range edits {
		object, _ := entry.(map[string]any)
		edit := arguments(object)
		if file := cmp.Or(edit.getPath(), a.getPath()); file != "" {
			changes = append(changes, Change{
				Path: file,
				Old:  edit.getString("old_string", "old_str", "oldText"),
				New:  edit.getString("new_string", "new_str", "newText", "content", "file_text", "insert_text", "new_source"),
			})
		}
	}
	return changes
}

func (a arguments) buildShellAction() Action {
	command := a.getString("command", "cmd")
	if words, ok := a["command"].([]any); ok {
		argv := make([]string, len(words))
		for i, word := range words {
			argv[i], _ = word.(string)
		}
		if len(argv) == 2 && argv[0] == "apply_patch" {
			return parsePatch(argv[1])
		}
		command = buildShellSource(argv)
	}
	if isPatchCommand(command) {
		return parsePatch(command)
	}
	return Action{Kind: KindShell, Command: command, Dir: a.getString("workdir", "cwd")}
}

// buildShellSource turns an argument vector into shell source, and unwraps `bash -lc SCRIPT`.
func buildShellSource(argv []string) string {
	if len(argv) == 3 && slices.Contains([]string{"sh", "bash", "zsh"}, path.Base(argv[0])) && (argv[1] == "-c" || argv[1] == "-lc") {
		return argv[2]
	}
	return shellquote.Join(argv...)
}
