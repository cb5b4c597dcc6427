package git

import (
	"path/filepath"
	"strings"

	"wardcouncil.io/ward/internal/paths"
)

// IsLinkedWorktree reports whether `git worktree add` created the worktree at root. It does not run git.
func IsLinkedWorktree(root string) bool { return readCommonDir(root) != "" }

// IsRegisteredWorktree reports whether root is a linked worktree to which its repository points back. A copy of one is not.
func IsRegisteredWorktree(root string) bool {
	if !IsLinkedWorktree(root) {
		return false
	}
	gitDir := resolveGitDir(root)
	gitFile := resolvePath(gitDir, strings.TrimSpace(ReadFile(filepath.Join(gitDir, "gitdir"), 0)))
	return paths.ResolveSymlinks(gitFile) == filepath.Join(root, ".git")
}

// readCommonDir returns the git directory that a linked worktree shares with its repository, or "" for any other root.
func readCommonDir(root string) string {
	gitDir := resolveGitDir(root)
	if gitDir == "" {
		return ""
	}
	commonDir := strings.TrimSpace(ReadFile(filepath.Join(gitDir, "commondir"), 0))
	if commonDir == "" {
		return ""
	}
	return paths.ResolveSymlinks(resolvePath(gitDir, commonDir))
}

// MapToMainWorktree returns the directory of the main worktree that corresponds to dir, if dir is in a linked worktree.
// For a bare repository that is its git directory. Otherwise it returns dir. It does not run git.
func MapToMainWorktree(dir string) string {
	for _, root := range paths.ListAncestors(dir) {
		if !HasGitEntry(root) {
			continue
		}
		commonDir := readCommonDir(root)
		if commonDir == "" {
			break
		} else if filepath.Base(commonDir) != ".git" {
			return commonDir
		}
		return filepath.Join(filepath.Dir(commonDir), dir[len(root):])
	}
	return dir
}

// FindWorktreeRoot returns the root of the innermost worktree that holds path, or "" if there is none. It does not run git.
func FindWorktreeRoot(path string) string {
	root, _ := findWorktreeRoot(path) // a .git that points nowhere makes no worktree
	return root
}
