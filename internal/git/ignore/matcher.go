// Package ignore determines which files git ignores, without running git for each path.
//
// It implements gitignore(5): nested .gitignore files, info/exclude, core.excludesFile and core.ignoreCase.
// A tracked file is never ignored, and a nested repository has its own rules. Outside a repository,
// .gitignore files and the user's excludes file still apply.
package ignore

import (
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"wardcouncil.io/ward/internal/git"
	"wardcouncil.io/ward/internal/paths"
)

// Matcher matches the entries of one directory against the rules that existed when it was created.
// It is safe for concurrent use.
type Matcher struct {
	worktree *worktree
	// dir is absolute. prefix is dir relative to the worktree root, with a trailing slash unless it is empty.
	dir, prefix string
	patterns    *patternList
	// excluded is true if a pattern matches dir or an ancestor, so that all untracked entries are ignored.
	excluded bool
}

// worktree is the state that all Matchers of one worktree share.
type worktree struct {
	cache    *git.TrackedPathCache
	foldCase bool
	// listTrackedPaths returns the sorted paths in the index. It is called only after a pattern has matched.
	listTrackedPaths func() []string
}

// Open returns the Matcher for dir, which must be absolute and free of symbolic links. Calls may share cache.
// It fails if git cannot read the configuration, because the rules are then unknown.
func Open(dir string, cache *git.TrackedPathCache) (*Matcher, error) {
	root, ancestors := dir, paths.ListAncestors(dir)
	if i := slices.IndexFunc(ancestors, git.IsWorktreeRoot); i >= 0 {
		root = ancestors[i]
	}
	matcher, err := openRoot(root, cache)
	for name := range strings.FieldsFuncSeq(dir[len(root):], func(r rune) bool { return r == filepath.Separator }) {
		if err == nil {
			matcher = matcher.EnterWithoutDiscovery(name, true)
		}
	}
	return matcher, err
}

// New returns the Matcher for a worktree root, for a caller that reads the configuration and the index itself.
// excludeFiles apply to the whole worktree, in order of increasing precedence. No file is treated as tracked.
func New(root string, foldCase bool, excludeFiles ...string) *Matcher {
	matcher := &Matcher{worktree: &worktree{foldCase: foldCase, listTrackedPaths: func() []string { return nil }}, dir: root}
	for _, path := range excludeFiles {
		matcher.patterns = matcher.patterns.withPatterns(git.ReadFile(path, 0), "", foldCase)
	}
	matcher.readIgnoreFile()
	return matcher
}

func openRoot(root string, cache *git.TrackedPathCache) (*Matcher, error) {
	metadata, err := git.ReadMetadata(root)
	if err != nil {
		return nil, err
	}
	matcher := New(root, metadata.Config.GetBool("core.ignorecase", false), metadata.Config.ListExcludeFiles(&metadata.Repository)...)
	matcher.worktree.cache = cache
	matcher.worktree.listTrackedPaths = sync.OnceValue(func() []string {
		tracked, _ := cache.ListTrackedPaths(metadata) // If the index is unreadable, every excluded file is ignored.
		return tracked
	})
	return matcher, nil
}

// Enter returns the Matcher for a subdirectory of a Matcher from Open. It fails as Open does for a nested repository.
func (m *Matcher) Enter(name string) (*Matcher, error) {
	if dir := filepath.Join(m.dir, name); git.IsWorktreeRoot(dir) && !m.IsIgnored(name, true) {
		return openRoot(dir, m.worktree.cache)
	}
	return m.EnterWithoutDiscovery(name, true), nil
}

// EnterWithoutDiscovery is Enter without the check for a nested repository. It reads .gitignore only if mayHaveIgnoreFile.
func (m *Matcher) EnterWithoutDiscovery(name string, mayHaveIgnoreFile bool) *Matcher {
	child := &Matcher{worktree: m.worktree, dir: filepath.Join(m.dir, name), prefix: m.prefix + name + "/", patterns: m.patterns}
	if child.excluded = m.IsExcluded(name, true); !child.excluded && mayHaveIgnoreFile {
		child.readIgnoreFile()
	}
	return child
}

// IsIgnored reports whether git ignores the entry name. A subdirectory that contains a tracked file is not ignored,
// although its other files may be. isDir must be false for a symbolic link.
func (m *Matcher) IsIgnored(name string, isDir bool) bool {
	return m.IsExcluded(name, isDir) && !m.worktree.isTracked(m.prefix+name, isDir)
}

// IsExcluded reports whether the patterns exclude the entry name, whether or not it is tracked.
func (m *Matcher) IsExcluded(name string, isDir bool) bool {
	return m.excluded || m.patterns != nil && m.patterns.isExcluded(m.prefix+name, name, isDir)
}

// readIgnoreFile, like git, does not follow a symbolic link.
func (m *Matcher) readIgnoreFile() {
	content := git.ReadFile(filepath.Join(m.dir, ".gitignore"), syscall.O_NOFOLLOW)
	m.patterns = m.patterns.withPatterns(content, m.prefix, m.worktree.foldCase)
}

func (w *worktree) isTracked(path string, isDir bool) bool {
	tracked := w.listTrackedPaths()
	if _, found := slices.BinarySearch(tracked, path); found || !isDir {
		return found
	}
	i, _ := slices.BinarySearch(tracked, path+"/")
	return i < len(tracked) && strings.HasPrefix(tracked[i], path+"/")
}
