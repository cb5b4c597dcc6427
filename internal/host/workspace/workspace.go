// Package workspace gives advisors a read-only, masked view of an agent's working directory.
package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"wardcouncil.io/ward/internal/git"
	"wardcouncil.io/ward/internal/git/ignore"
	"wardcouncil.io/ward/internal/paths"
	"wardcouncil.io/ward/internal/redact"
)

// Workspace is an open directory. It is safe for concurrent use.
type Workspace struct {
	root *os.Root
	// dir is the directory's path with symbolic links resolved, and alias the path that was passed to Open.
	dir, alias   string
	masker       *redact.Masker
	privacy      privacyFilter
	trackedPaths git.TrackedPathCache
	// isRecording and recordedDir are set by SetRecordedDir.
	isRecording bool
	recordedDir string
}

// Open opens dir. The paths in hidden, such as Ward's state directory, are not shown even if they are under dir.
func Open(dir string, masker *redact.Masker, hidden ...string) (*Workspace, error) {
	alias, err := filepath.Abs(dir)
	if err != nil {
		return nil, fmt.Errorf("open the workspace: %w", err)
	}
	w := &Workspace{dir: paths.ResolveSymlinks(alias), alias: alias, masker: masker, privacy: newPrivacyFilter(hidden)}
	if slices.Contains(w.privacy.paths, w.dir) {
		return nil, fmt.Errorf("open the workspace: %s is private", dir)
	}
	if w.root, err = os.OpenRoot(w.dir); err != nil {
		return nil, fmt.Errorf("open the workspace: %w", err)
	}
	return w, nil
}

// Close closes the directory.
func (w *Workspace) Close() error { return w.root.Close() }

// IsReplaced reports whether the directory was deleted after Open, or its path now resolves to another directory.
func (w *Workspace) IsReplaced() bool {
	opened, err := w.root.Stat(".")
	current, statErr := os.Stat(w.alias)
	return err != nil || statErr != nil || !os.SameFile(opened, current)
}

// location is a file or directory that is visible to advisors.
type location struct {
	// path is relative to the workspace, and free of symbolic links.
	path  string
	isDir bool
	// matcher applies to a directory's entries.
	matcher *ignore.Matcher
}

var (
	errOutside = errors.New("outside the workspace")
	errPrivate = errors.New("private, so not shown")
	errIgnored = errors.New("ignored by git, so not shown")
)

// locate validates a path from a model. The checks apply to its target, after resolving all symbolic links.
func (w *Workspace) locate(requestedPath string) (location, error) {
	path, err := w.resolvePath(requestedPath)
	if err != nil {
		return location{}, newPathError(requestedPath, err)
	}
	matcher, err := ignore.Open(w.dir, &w.trackedPaths)
	if err != nil {
		return location{}, err
	}
	target := location{path: ".", isDir: true, matcher: matcher}
	if path == "." {
		return target, nil
	}
	for name := range strings.SplitSeq(path, "/") {
		if target, err = w.descend(target, name); err != nil {
			return location{}, newPathError(requestedPath, err)
		}
	}
	return target, nil
}

// resolvePath resolves symbolic links, and returns a path relative to the workspace.
func (w *Workspace) resolvePath(requestedPath string) (string, error) {
	path := w.MapRecordedPath(requestedPath)
	if !filepath.IsAbs(path) {
		path = filepath.Join(w.dir, path)
	}
	target, err := filepath.EvalSymlinks(path)
	if err == nil && paths.Contains(w.dir, target) {
		return filepath.Rel(w.dir, target)
	}
	// The error must not reveal whether a path outside the workspace exists.
	if err != nil && (paths.Contains(w.dir, path) || paths.Contains(w.alias, path)) {
		return "", err
	}
	return "", errOutside
}

func (w *Workspace) descend(parent location, name string) (location, error) {
	path := filepath.Join(parent.path, name)
	info, err := w.root.Lstat(path)
	switch {
	case err != nil:
		return location{}, err
	case w.privacy.isPrivate(filepath.Join(w.dir, parent.path), name):
		return location{}, errPrivate
	case parent.matcher.IsIgnored(name, info.IsDir()):
		return location{}, errIgnored
	case !w.hasExactEntry(parent.path, name):
		return location{}, syscall.ENOENT
	case info.IsDir():
		matcher, err := parent.matcher.Enter(name)
		return location{path: path, isDir: true, matcher: matcher}, err
	case info.Mode().IsRegular():
		return location{path: path}, nil
	default:
		return location{}, errors.New("not a regular file")
	}
}

// hasExactEntry reports whether dir has an entry named exactly name. On a case-insensitive file system,
// a name in another case would open the same file and bypass the ignore rules.
func (w *Workspace) hasExactEntry(dir, name string) bool {
	directory, err := w.root.OpenFile(dir, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return false
	}
	defer func() { _ = directory.Close() }()
	names, _ := directory.Readdirnames(0)
	return slices.Contains(names, name)
}

// newPathError wraps err with requestedPath, and omits the name of the failed system call.
func newPathError(requestedPath string, err error) error {
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	return fmt.Errorf("%s: %w", requestedPath, err)
}
