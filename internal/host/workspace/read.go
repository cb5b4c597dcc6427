package workspace

import (
	"fmt"
	"strings"

	"wardcouncil.io/ward/internal/textutil"
)

const (
	defaultLines, maxLines = 400, 2000
	maxReadWidth           = 2000
	maxGuidanceBytes       = 20000
)

func (w *Workspace) read(requestedPath string, offset, limit int) (string, error) {
	_, lines, err := w.loadFile(requestedPath)
	switch {
	case err != nil:
		return "", err
	case len(lines) == 0:
		return "[empty file]", nil
	case offset > len(lines):
		return "", fmt.Errorf("%s has only %d lines", requestedPath, len(lines))
	}
	var out strings.Builder
	for number := offset; number <= len(lines); number++ {
		line := fmt.Sprintf("%d\t%s\n", number, truncateLine(lines[number-1], 0, maxReadWidth))
		if number == offset+limit || out.Len()+len(line) > maxOutputBytes {
			fmt.Fprintf(&out, "[%d lines in all; go on with offset %d]", len(lines), number)
			break
		}
		out.WriteString(line)
	}
	return strings.TrimSuffix(out.String(), "\n"), nil
}

// ReadLines returns a file's path relative to the workspace, and its masked lines in the 1-based inclusive range [from, to].
// If to is 0 or exceeds the line count, the range ends at the last line. It is an error if from exceeds the line count.
func (w *Workspace) ReadLines(path string, from, to int) (relPath, text string, err error) {
	relPath, lines, err := w.loadFile(path)
	from = max(from, 1)
	switch {
	case err != nil:
	case from > max(len(lines), 1):
		err = fmt.Errorf("%s has only %d lines", path, len(lines))
	case to != 0 && to < from:
		err = fmt.Errorf("%s: line %d comes before line %d", path, to, from)
	}
	if err != nil {
		return "", "", w.maskError(err)
	}
	if to == 0 || to > len(lines) {
		to = len(lines)
	}
	return relPath, strings.Join(lines[from-1:to], "\n"), nil
}

// ReadGuidance returns the name and the masked, truncated content of AGENTS.md, or else CLAUDE.md.
// Both results are empty if neither file is visible to advisors.
func (w *Workspace) ReadGuidance() (name, text string) {
	for _, name := range []string{"AGENTS.md", "CLAUDE.md"} {
		if _, text, err := w.ReadLines(name, 1, 0); err == nil && strings.TrimSpace(text) != "" {
			return name, textutil.TruncateMiddle(text, maxGuidanceBytes)
		}
	}
	return "", ""
}
