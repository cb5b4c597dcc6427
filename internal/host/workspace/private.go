package workspace

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"wardcouncil.io/ward/internal/paths"
	"wardcouncil.io/ward/internal/redact"
)

// systemPaths expose other processes and devices. They are relevant when the workspace is the root directory.
var systemPaths = []string{"/proc", "/sys", "/dev", "/run", "/etc", "/private/etc"}

// privacyFilter identifies the paths that are always hidden, whether or not git ignores them.
type privacyFilter struct {
	home  string
	paths []string
}

func newPrivacyFilter(hidden []string) privacyFilter {
	var p privacyFilter
	if home, err := os.UserHomeDir(); err == nil {
		p.home = paths.ResolveSymlinks(home)
	}
	for _, path := range hidden {
		p.paths = append(p.paths, paths.ResolveSymlinks(path))
	}
	return p
}

// isPrivate reports whether the entry name of dir is hidden. dir must be free of symbolic links.
func (p privacyFilter) isPrivate(dir, name string) bool {
	if name[0] == '.' && isPrivateName(name) {
		return true
	}
	if (name[0] == '.' || name == "Library") && p.isHome(dir) {
		return true
	}
	isEntry := func(path string) bool { return strings.HasSuffix(path, name) && path == filepath.Join(dir, name) }
	return slices.ContainsFunc(p.paths, isEntry) || slices.ContainsFunc(systemPaths, isEntry)
}

// isPrivateName reports whether name is hidden at any depth.
func isPrivateName(name string) bool {
	return strings.EqualFold(name, ".git") || redact.IsCredentialStore(name)
}

func (p privacyFilter) isHome(dir string) bool {
	parent := filepath.Dir(dir)
	return dir == p.home || dir == "/root" || parent == "/home" || parent == "/Users"
}
