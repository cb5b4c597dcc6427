package transcript

import (
	"cmp"
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"
)

// FormatArguments formats a call's arguments without JSON escapes. Short values come first, so that truncation keeps a path.
func FormatArguments(arguments json.RawMessage) string {
	const maxShortBytes = 200
	var text string
	var items []json.RawMessage
	var fields map[string]json.RawMessage
	var short, long []string
	switch {
	case json.Unmarshal(arguments, &text) == nil:
		return text
	case len(arguments) > maxShortBytes && json.Unmarshal(arguments, &items) == nil:
		for _, item := range items {
			long = append(long, FormatArguments(item))
		}
	case json.Unmarshal(arguments, &fields) == nil:
		for _, name := range slices.Sorted(maps.Keys(fields)) {
			if value := FormatArguments(fields[name]); len(value) <= maxShortBytes {
				short = append(short, name+": "+value)
			} else {
				long = append(long, name+":\n"+value)
			}
		}
	default:
		return string(arguments)
	}
	return strings.Join(append(short, long...), "\n")
}

// ResolvePath joins a relative path in a call's arguments to the call's working directory, if that is known.
func (e Event) ResolvePath(filePath string) string {
	if path.IsAbs(filePath) {
		return path.Clean(filePath)
	}
	return path.Join(cmp.Or(e.Cwd, e.Dir), filePath)
}

// IsTodoTool reports whether a tool only maintains the agent's to-do list.
func IsTodoTool(tool string) bool {
	return slices.Contains([]string{
		"todowrite", "todoread", "taskcreate", "taskupdate", "taskget", "tasklist", "tasktracker", "updateplan", "updatetodo",
	}, normalizeToolName(tool))
}

// IsPlanApprovalTool reports whether a tool submits a plan, and succeeds only if the user approves it.
func IsPlanApprovalTool(tool string) bool { return normalizeToolName(tool) == "exitplanmode" }
