// Package paths resolves and compares file paths.
package paths

import (
	"os"
	"path/filepath"
	"strings"
)

// ResolveSymlinks resolves the symbolic links in the longest existing prefix of an absolute path.
func ResolveSymlinks(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(ResolveSymlinks(parent), filepath.Base(path))
	}
	return path
}

// Contains reports whether path is dir or a descendant of dir. The comparison is lexical.
func Contains(dir, path string) bool {
	relative, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(relative)
}

// ListAncestors returns path, followed by each of its ancestors up to the root.
func ListAncestors(path string) []string {
	ancestors := []string{path}
	for path != filepath.Dir(path) {
		path = filepath.Dir(path)
		ancestors = append(ancestors, path)
	}
	return ancestors
}

// Exists reports whether path exists. It does not follow a final symbolic link.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// ExpandHome replaces a leading ~ of path with the user's home directory.
func ExpandHome(path string) string {
	if home, err := os.UserHomeDir(); err == nil && (path == "~" || strings.HasPrefix(path, "~/")) {
		return filepath.Join(home, path[1:])
	}
	return path
}
