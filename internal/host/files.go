package host

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"wardcouncil.io/ward/internal/host/workspace"
	"wardcouncil.io/ward/internal/paths"
	"wardcouncil.io/ward/internal/transcript"
)

// sessionFiles reads a session's directories, and knows which files the agent has edited.
type sessionFiles struct {
	env     *environment
	state   *state
	sharing *sharingState

	// These are set only while the session is open. Both are keyed by absolute path.
	workspaces   map[string]*workspace.Workspace
	lastEditSeqs map[string]int64
	// citations is replaced, and never modified.
	citations map[citation]citationStatus
}

// openWorkspace returns the session's current directory for reading.
func (f *sessionFiles) openWorkspace() (*workspace.Workspace, error) {
	return f.openDir(f.state.getCurrentDir())
}

// openForAdvisor returns the session's directory that holds path, or the current one if path is not absolute.
// It returns an error for a directory that is not shared with the cluster.
func (f *sessionFiles) openForAdvisor(path string) (*workspace.Workspace, error) {
	dir := f.state.getCurrentDir()
	if filepath.IsAbs(path) {
		dirs, ancestors := f.state.listDirs(), paths.ListAncestors(paths.ResolveSymlinks(filepath.Clean(path)))
		if index := slices.IndexFunc(ancestors, func(ancestor string) bool { return slices.Contains(dirs, ancestor) }); index >= 0 {
			dir = ancestors[index]
		}
	}
	if !f.sharing.isDirShared(dir) {
		return nil, errDirNotShared
	}
	return f.openDir(dir)
}

// openDir opens one of the session's directories. Only a path that a shim has sent is ever opened.
func (f *sessionFiles) openDir(dir string) (*workspace.Workspace, error) {
	if opened := f.workspaces[dir]; opened != nil {
		if !opened.IsReplaced() {
			return opened, nil
		}
		_ = opened.Close() // it was only read
		delete(f.workspaces, dir)
	}
	opened, err := workspace.Open(dir, f.env.Masker, string(f.env.Home))
	if err != nil {
		return nil, fmt.Errorf("the workspace cannot be read: %w", err)
	}
	if f.env.Replay {
		opened.SetRecordedDir(f.env.RecordedDir)
	}
	if f.workspaces == nil {
		f.workspaces = map[string]*workspace.Workspace{}
	}
	f.workspaces[dir] = opened
	return opened, nil
}

func (f *sessionFiles) close() (err error) {
	for _, opened := range f.workspaces {
		err = errors.Join(err, opened.Close())
	}
	f.workspaces, f.lastEditSeqs, f.citations = nil, nil, nil
	return err
}

func (f *sessionFiles) resolvePath(path string) string {
	return resolveAgainst(f.state.getAgentDir(), path)
}

func resolveAgainst(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// recordEdits notes the files that event writes.
func (f *sessionFiles) recordEdits(event transcript.Event) {
	if event.Type != transcript.ToolCall {
		return
	}
	if action := transcript.ParseAction(event.Tool, event.Args); action.Kind == transcript.KindEdit {
		if f.lastEditSeqs == nil {
			f.lastEditSeqs = map[string]int64{}
		}
		for _, path := range action.Paths {
			f.lastEditSeqs[resolveAgainst(cmp.Or(event.Cwd, f.state.getAgentDir()), path)] = event.Seq
		}
	}
}

// hasChangedSince reports whether path was edited after the event seq, or modified after since, which may be zero.
func (f *sessionFiles) hasChangedSince(path string, seq int64, since time.Time) bool {
	path = f.resolvePath(path)
	if f.lastEditSeqs[path] > seq {
		return true
	}
	info, err := os.Stat(path)
	return err == nil && !since.IsZero() && info.ModTime().After(since) && !info.ModTime().After(f.env.Now())
}
