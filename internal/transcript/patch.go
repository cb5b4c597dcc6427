package transcript

import (
	"regexp"
	"strings"
)

var patchHeaderPattern = regexp.MustCompile(`^\*\*\* (Add File|Update File|Delete File|Move to): (.+)$`)

// isPatchCommand reports whether a command is one apply_patch with a here-document, and nothing after it.
func isPatchCommand(command string) bool {
	if !strings.HasPrefix(command, "apply_patch") {
		return false
	}
	_, after, found := strings.Cut(command, "\n*** End Patch")
	return found && len(strings.Fields(after)) <= 1
}

// parsePatch reads Codex's patch format. Each hunk is one change, with its context on both sides.
func parsePatch(patch string) Action {
	action := Action{Kind: KindEdit}
	var file string
	var before, after strings.Builder
	endHunk := func() {
		if file != "" && before.String() != after.String() {
			action.Changes = append(action.Changes, Change{Path: file, Old: before.String(), New: after.String()})
		}
		before.Reset()
		after.Reset()
	}
	for line := range strings.Lines(patch) {
		switch line[0] {
		case '-':
			before.WriteString(line[1:])
		case '+':
			after.WriteString(line[1:])
		case ' ', '\n', '\r':
			before.WriteString(strings.TrimPrefix(line, " "))
			after.WriteString(strings.TrimPrefix(line, " "))
		default:
			endHunk()
			if header := patchHeaderPattern.FindStringSubmatch(strings.TrimSpace(line)); header != nil {
				file = header[2]
				action.Paths = append(action.Paths, file)
				if header[1] == "Delete File" {
					action.Changes = append(action.Changes, Change{Path: file, Deleted: true})
				}
			}
		}
	}
	endHunk()
	return action
}
