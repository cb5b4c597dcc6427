package workspace

import (
	"path/filepath"
	"strings"

	"wardcouncil.io/ward/internal/paths"
)

// SetRecordedDir makes the workspace stand for dir, in which a recorded session ran. dir is empty if it is unknown.
// It must be called before any other use.
func (w *Workspace) SetRecordedDir(dir string) { w.isRecording, w.recordedDir = true, dir }

// MapRecordedPath returns the workspace's counterpart of an absolute path in a recording, or else path itself. If the
// recorded directory is unknown, the counterpart is the longest suffix of path that exists.
func (w *Workspace) MapRecordedPath(path string) string {
	if !w.isRecording || !filepath.IsAbs(path) || paths.Contains(w.dir, path) || paths.Contains(w.alias, path) {
		return path
	}
	if w.recordedDir != "" {
		if relative, err := filepath.Rel(w.recordedDir, path); err == nil && filepath.IsLocal(relative) {
			return filepath.Join(w.dir, relative)
		}
		return path
	}
	for suffix, isFound := filepath.Clean(path)[1:], true; isFound; _, suffix, isFound = strings.Cut(suffix, "/") {
		if _, err := w.root.Lstat(suffix); err == nil {
			return filepath.Join(w.dir, suffix)
		}
	}
	return path
}

// HasFile reports whether path is a file or a directory that the tools would show.
func (w *Workspace) HasFile(path string) bool {
	_, err := w.locate(path)
	return err == nil
}
