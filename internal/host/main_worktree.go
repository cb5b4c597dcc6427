package host

import (
	"slices"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/git"
	"wardcouncil.io/ward/internal/home"
	"wardcouncil.io/ward/internal/paths"
)

// findMainDir returns the directory of the main worktree that corresponds to dir. It returns "" if dir is in no linked
// worktree, or the repository is bare.
func findMainDir(dir string) string {
	mainDir := git.MapToMainWorktree(dir)
	if mainDir == dir || !paths.Exists(mainDir) || git.FindWorktreeRoot(mainDir) == "" {
		return ""
	}
	return mainDir
}

// describeMainWorktree returns what a linked worktree inherits from mainDir. It returns nil if mainDir is empty, or is
// not shared with the host's cluster.
func (e *environment) describeMainWorktree(config *Config, mainDir string) *v1alpha1.MainWorktree {
	if grants := e.grants.Load(); mainDir == "" || e.Remote && (grants == nil || !IsDirectoryShared(*grants, mainDir)) {
		return nil
	}
	main := &v1alpha1.MainWorktree{Workspace: home.BuildWorkspaceName(e.Name, mainDir), Path: mainDir}
	if index := slices.IndexFunc(config.Workspaces, func(w v1alpha1.Workspace) bool { return w.Name == main.Workspace }); index >= 0 {
		workspace := &config.Workspaces[index]
		main.Enable, main.Disable, main.Labels = workspace.Spec.Enable, workspace.Spec.Disable, workspace.Labels
	}
	return main
}

// findMainDirOfWorkspace returns the main directory that a session of workspace has recorded, or "". The record outlives
// the linked worktree.
func (h *Host) findMainDirOfWorkspace(workspace string) (mainDir string) {
	h.sessions.find(func(s *session) bool {
		if s.workspaceName == workspace {
			mainDir = s.state.Directories.Main
		}
		return mainDir != ""
	})
	return mainDir
}

// DescribeMainWorktree returns what workspace inherits under config, or nil if it is no linked worktree.
func (h *Host) DescribeMainWorktree(config *Config, workspace string) *v1alpha1.MainWorktree {
	return h.env.describeMainWorktree(config, h.findMainDirOfWorkspace(workspace))
}
