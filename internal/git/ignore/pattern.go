package ignore

import (
	"strings"
)

// pattern is one line of an ignore file.
type pattern struct {
	glob          glob
	negated       bool
	directoryOnly bool
	// anchored patterns match the path relative to the ignore file's directory. Others match a name at any depth.
	anchored bool
}

// patternList contains the patterns of one ignore file. parent contains those of lower precedence.
type patternList struct {
	// base is the file's directory relative to the worktree root, with a trailing slash unless it is empty.
	base     string
	patterns []pattern
	parent   *patternList
}

// withPatterns returns a list in which the patterns in content take precedence over l.
func (l *patternList) withPatterns(content, base string, foldCase bool) *patternList {
	var patterns []pattern
	for line := range strings.Lines(strings.TrimPrefix(content, "\ufeff")) {
		line = trimTrailingSpaces(strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"))
		if line == "" || line[0] == '#' {
			continue
		}
		var p pattern
		line, p.negated = strings.CutPrefix(line, "!")
		line, p.directoryOnly = strings.CutSuffix(line, "/")
		p.anchored = strings.Contains(line, "/")
		var valid bool
		if p.glob, valid = compileGlob(strings.TrimPrefix(line, "/"), foldCase); valid {
			patterns = append(patterns, p)
		}
	}
	if len(patterns) == 0 {
		return l
	}
	return &patternList{base: base, patterns: patterns, parent: l}
}

// trimTrailingSpaces keeps a space that a backslash escapes.
func trimTrailingSpaces(line string) string {
	trimmed := strings.TrimRight(line, " ")
	backslashes := len(trimmed) - len(strings.TrimRight(trimmed, `\`))
	if backslashes%2 == 1 && len(trimmed) < len(line) {
		return line[:len(trimmed)+1]
	}
	return trimmed
}

// isExcluded applies the last matching pattern of the nearest ignore file. name is the last component of path.
func (l *patternList) isExcluded(path, name string, isDir bool) bool {
	for ; l != nil; l = l.parent {
		for i := len(l.patterns) - 1; i >= 0; i-- {
			p, subject := &l.patterns[i], name
			if p.anchored {
				subject = path[len(l.base):]
			}
			if (isDir || !p.directoryOnly) && p.glob.matches(subject) {
				return !p.negated
			}
		}
	}
	return false
}

// Patterns is an immutable list of case-insensitive patterns for files. The zero value matches nothing.
type Patterns struct{ list *patternList }

// Add returns p with the lines of content. base is their directory, with a trailing slash unless it is empty.
func (p Patterns) Add(content, base string) Patterns {
	return Patterns{p.list.withPatterns(content, base, true)}
}

// Matches reports whether a pattern matches the file name in directory, which is under every base.
func (p Patterns) Matches(directory, name string) bool {
	return p.list != nil && p.list.isExcluded(directory+name, name, false)
}
