// Package discovery finds the sessions that agents have left on disk.
package discovery

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"wardcouncil.io/ward/internal/adapter"
	"wardcouncil.io/ward/internal/transcript"
)

// SessionFile is a top-level session that an agent has stored.
type SessionFile struct {
	Path   string
	Format *transcript.Format
}

// ListSessionFiles returns the session files of all agents, the most recently modified first.
func ListSessionFiles() (files []SessionFile, err error) {
	modTimes, formats := map[string]time.Time{}, map[string]*transcript.Format{}
	for _, agent := range adapter.All {
		agentDir, err := agent.GetDirectory()
		if err != nil {
			return nil, err
		}
		names, err := fs.Glob(os.DirFS(agentDir), agent.SessionPattern)
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			path := filepath.Join(agentDir, name)
			if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
				modTimes[path], formats[path] = info.ModTime(), agent.GetFormat()
			}
		}
	}
	for _, path := range slices.SortedFunc(maps.Keys(modTimes), func(a, b string) int { return modTimes[b].Compare(modTimes[a]) }) {
		files = append(files, SessionFile{path, formats[path]})
	}
	return files, nil
}

// FindLatestSession returns the most recently modified session file that started in dir, which must have its symlinks resolved.
func FindLatestSession(dir string) (string, error) {
	files, err := ListSessionFiles()
	if err != nil {
		return "", err
	}
	for _, file := range files {
		if isSessionStartedIn(file.Format, file.Path, dir) {
			return file.Path, nil
		}
	}
	return "", fmt.Errorf("none of the %d stored sessions of %s started in %s", len(files), adapter.FormatTitles("and"), dir)
}

// isSessionStartedIn reads the directory from the file's content, because the agents' encoded directory names can collide.
func isSessionStartedIn(format *transcript.Format, path, dir string) bool {
	file, err := os.Open(path) //nolint:gosec // the user's own session
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	origin, err := filepath.EvalSymlinks(format.ReadSessionDirectory(file))
	return err == nil && origin == dir
}
