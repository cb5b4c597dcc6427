package host

import (
	"bytes"
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"wardcouncil.io/ward/internal/evidence"
	"wardcouncil.io/ward/internal/evidence/files"
	"wardcouncil.io/ward/internal/evidence/shell"
	"wardcouncil.io/ward/internal/git"
	"wardcouncil.io/ward/internal/message"
	"wardcouncil.io/ward/internal/paths"
	"wardcouncil.io/ward/internal/transcript"
)

const (
	// maxFollowedDirs bounds the directories that one session follows the agent into.
	maxFollowedDirs = 64
	// maxPendingCalls bounds the calls that have no result yet.
	maxPendingCalls = 256
)

// directoryHistory is the stored record of the directories that a session has followed its agent into.
type directoryHistory struct {
	// Current is the real path of the session's directory. It is empty while that is Info.Dir.
	Current string `json:"current,omitempty"`
	// CwdRoot is the directory that last held the main agent's working directory. It is empty while that is Info.Dir.
	CwdRoot string `json:"cwdRoot,omitempty"`
	// Main is the directory of the main worktree that corresponds to Info.Dir, if that is in a linked worktree.
	Main     string        `json:"main,omitempty"`
	Followed []followedDir `json:"followed,omitempty"`
}

// followedDir is a directory that the agent first entered after the event AfterSeq.
type followedDir struct {
	Dir              string `json:"dir"`
	AfterSeq         int64  `json:"afterSeq"`
	IsLinkedWorktree bool   `json:"linked,omitempty"`
}

// getCurrentDir returns the real path of the directory that the agent works in: Info.Dir, or a worktree that it has entered.
func (s *state) getCurrentDir() string { return cmp.Or(s.Directories.Current, s.Info.Dir) }

// getAgentDir returns the current directory as it appears in the agent's calls.
func (s *state) getAgentDir() string { return cmp.Or(s.Directories.Current, s.Alias, s.Info.Dir) }

// listDirs returns Info.Dir, followed by each directory that the session has followed the agent into.
func (s *state) listDirs() []string {
	dirs := []string{s.Info.Dir}
	for _, followed := range s.Directories.Followed {
		dirs = append(dirs, followed.Dir)
	}
	return dirs
}

// locatedCall is a tool call as the journal has it, with the session's directories in which it may change files.
type locatedCall struct {
	event     transcript.Event
	writeDirs []string
}

// directoryTracker follows the agent into other worktrees and repositories, and records in each event where it was made.
type directoryTracker struct {
	env      *environment
	state    *state
	activity *activityLog
	// pendingCalls is keyed by call id.
	pendingCalls map[string]locatedCall
	// moveCount counts the changes of the current directory.
	moveCount int64
}

// locateEvents sets Dir and OtherDirs of events that are about to be appended, and moves the session with them.
func (t *directoryTracker) locateEvents(events []transcript.Event) {
	if current := t.state.Directories.Current; current != "" && !paths.Exists(current) {
		t.moveTo(t.state.Info.Dir) // the worktree was removed
	}
	for index := range events {
		event := &events[index]
		call, isPending := t.pendingCalls[event.ID]
		switch {
		case isPending && (event.Type == transcript.ToolResult || event.Type == transcript.ToolCall && event.Key != "" && event.Key == call.event.Key):
			event.Dir, event.OtherDirs = call.event.Dir, call.event.OtherDirs
		case event.Type == transcript.ToolCall:
			if len(t.pendingCalls) >= maxPendingCalls || t.pendingCalls == nil {
				t.pendingCalls = map[string]locatedCall{}
			}
			call = t.locateCall(*event)
			*event, t.pendingCalls[event.ID] = call.event, call
		default:
			t.followCwd(event.Cwd)
			event.Cwd, event.Dir, event.OtherDirs = "", t.state.Directories.Current, nil
		}
	}
}

// forgetCall drops the record of a call whose result has been appended.
func (t *directoryTracker) forgetCall(id string) { delete(t.pendingCalls, id) }

// getCall locates a call that is about to run. Codex's hook omits the call's workdir, which the journal's copy has.
func (t *directoryTracker) getCall(call transcript.Event) locatedCall {
	journaled, isPending := t.pendingCalls[call.ID]
	if !isPending || call.ID == "" {
		return t.locateCall(call)
	}
	if bytes.Equal(call.Args, journaled.event.Args) {
		return journaled
	}
	start := shell.Command{Dir: cmp.Or(journaled.event.Cwd, t.state.Alias, t.state.Info.Dir)}
	if call.Cwd = journaled.event.Cwd; transcript.ParseAction(call.Tool, call.Args).Dir == "" {
		if workingDir := transcript.ParseAction(journaled.event.Tool, journaled.event.Args).Dir; workingDir != "" {
			call.Cwd = start.ResolvePath(workingDir)
		}
	}
	return t.locateCall(call)
}

// followCwd moves the session if the main agent's working directory is now in another worktree.
func (t *directoryTracker) followCwd(cwd string) {
	if !filepath.IsAbs(cwd) {
		return
	}
	history := &t.state.Directories
	if root, isFollowed := t.findRoot(cwd); isFollowed && root != cmp.Or(history.CwdRoot, t.state.Info.Dir) {
		t.moveTo(root)
		history.CwdRoot = history.Current
	}
}

// locateCall moves the session to the directory in which call writes. A call that only reads moves nothing.
func (t *directoryTracker) locateCall(call transcript.Event) locatedCall {
	if !filepath.IsAbs(call.Cwd) {
		call.Cwd = ""
	}
	var writeDirs, namedDirs []string
	for _, access := range evidence.ListAccesses(call, cmp.Or(t.state.Alias, t.state.Info.Dir)) {
		path := paths.ExpandHome(access.Path)
		if !filepath.IsAbs(path) {
			continue
		}
		if access.IsWholeWorktree {
			if path = git.FindWorktreeRoot(paths.ResolveSymlinks(path)); path == "" || !t.canFollow(path) {
				continue
			}
		}
		root, isFollowed := t.findRoot(path)
		if isFollowed && access.IsWrite {
			t.moveTo(root)
			writeDirs = appendUnique(writeDirs, root)
		}
		// Outside any repository, an agent reads system and library files, and keeps its scratch files in /tmp.
		if isFollowed || (access.IsWrite || access.IsWorkingDir) && !files.IsTemporary(root) {
			namedDirs = appendUnique(namedDirs, root)
		}
	}
	if len(writeDirs) == 0 {
		writeDirs = []string{t.state.getCurrentDir()}
	}
	call.Dir = t.state.Directories.Current
	call.OtherDirs = slices.DeleteFunc(namedDirs, func(dir string) bool { return dir == t.state.Info.Dir || dir == call.Dir })
	return locatedCall{event: call, writeDirs: writeDirs}
}

// findRoot returns the directory that the session would follow the agent into for path: the innermost worktree that
// holds it, or Info.Dir. If there is none, it returns the real path and false.
func (t *directoryTracker) findRoot(path string) (root string, isFollowed bool) {
	path = paths.ResolveSymlinks(filepath.Clean(path))
	for _, dir := range paths.ListAncestors(path) {
		switch {
		case dir == t.state.Info.Dir:
			return t.findCheckedRoot(), true
		case git.IsWorktreeRoot(dir) && t.canFollow(dir):
			return dir, true
		}
	}
	return path, false
}

// findCheckedRoot returns Info.Dir, or the project around it if that has checks or protected paths. Those need restore
// points of the whole project.
func (t *directoryTracker) findCheckedRoot() string {
	dir := t.state.Info.Dir
	if git.IsWorktreeRoot(dir) {
		return dir
	}
	if effective := t.env.resolvePolicy(dir); len(effective.Checks)+len(effective.ProtectedPaths) > 0 && t.canFollow(effective.Root) {
		return effective.Root
	}
	return dir
}

// canFollow is false for a repository that is no project: a home or system directory, or a program's hidden state in
// the home directory, such as a password store. Agents keep linked worktrees in hidden directories, so those qualify.
func (t *directoryTracker) canFollow(root string) bool {
	if slices.Contains(t.state.listDirs(), root) {
		return true
	}
	if t.env.Replay {
		return false // a recording must not choose what advisors may read
	}
	home := paths.ResolveSymlinks(paths.ExpandHome("~"))
	isHidden := strings.HasPrefix(root, home+"/.") && !paths.Contains(t.state.Info.Dir, root) && !git.IsLinkedWorktree(root)
	isSystem := strings.Count(root, "/") < 2 && (files.IsTemporary(root) || slices.Contains([]string{"/", "/etc", "/root", "/home", "/Users"}, root))
	return len(t.state.Directories.Followed) < maxFollowedDirs && !isHidden && !isSystem && !paths.Contains(root, home) &&
		!paths.Contains(paths.ResolveSymlinks(string(t.env.Home)), root)
}

func (t *directoryTracker) moveTo(dir string) {
	if dir == t.state.getCurrentDir() {
		return
	}
	t.moveCount++
	history := &t.state.Directories
	if history.Current = dir; dir == t.state.Info.Dir {
		history.Current = ""
	} else if !slices.Contains(t.state.listDirs(), dir) {
		history.Followed = append(history.Followed, followedDir{Dir: dir, AfterSeq: t.state.LastAppliedSeq, IsLinkedWorktree: git.IsLinkedWorktree(dir)})
		t.activity.add(activitySession, "", t.env.sanitizer.SanitizeMessage(message.DirectoryFollowed.New(dir)))
	}
}

func appendUnique[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}
