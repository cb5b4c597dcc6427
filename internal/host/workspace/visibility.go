package workspace

import (
	"path/filepath"
	"strings"

	"wardcouncil.io/ward/internal/git/ignore"
)

// NewVisibilityFilter returns a predicate that reports whether the tools would show a clean relative path. The file need not exist.
func (w *Workspace) NewVisibilityFilter() func(path string) bool {
	// A nil Matcher means that git failed. The directory's rules are then unknown, so all of its entries are hidden.
	matchers := map[string]*ignore.Matcher{}
	matchers[w.dir], _ = ignore.Open(w.dir, &w.trackedPaths)
	return func(path string) bool {
		dir, names := w.dir, strings.Split(path, "/")
		for i, name := range names {
			matcher, isDir := matchers[dir], i < len(names)-1
			if matcher == nil || name == "" || name == ".." || w.privacy.isPrivate(dir, name) || matcher.IsIgnored(name, isDir) {
				return false
			}
			dir = filepath.Join(dir, name)
			if _, found := matchers[dir]; isDir && !found {
				matchers[dir], _ = matcher.Enter(name)
			}
		}
		return true
	}
}
