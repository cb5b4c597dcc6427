package undo

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"wardcouncil.io/ward/internal/git"
	"wardcouncil.io/ward/internal/paths"
	"wardcouncil.io/ward/internal/restore"
	"wardcouncil.io/ward/internal/restore/history"
)

// addRepository adds the removal of the nested repository that addition created, with all of its content. It removes all
// or nothing, and only what the undo's point holds, so that the undo can be reversed.
func (p *planner) addRepository(ctx context.Context, plan *DirectoryPlan, addition recordedChange) error {
	name, turn := filepath.Clean(string(addition.Path)), addition.getCall().Turn
	root := filepath.Join(plan.Dir, name)
	// A linked worktree has a .git file. An older directory was moved here, or had files before `git init`.
	if info, err := os.Lstat(filepath.Join(root, ".git")); err != nil || !info.IsDir() || history.ReadBirthTime(root).Add(birthTimeTolerance).Before(turn.Time) {
		plan.Skipped = append(plan.Skipped, restore.Omission{Path: name, Reason: LiveRepository})
		return nil //nolint:nilerr // it is reported as skipped
	}
	held, err := plan.current.FindVersions(ctx, []string{name})
	if err != nil {
		return err
	}
	var removals []restore.Change
	var isChangedSince, hasUnheld bool
	endTime := p.findTurnEndTime(addition).Add(birthTimeTolerance)
	err = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		removal := restore.Change{Path: name + path[len(root):], Status: restore.Added, Private: true}
		if removal.After = held[removal.Path]; entry.IsDir() {
			removal.Path, removal.After = removal.Path+"/", restore.FileVersion{Mode: filemode.Dir, Permissions: info.Mode().Perm()}
		}
		// Editors refresh the index and fetch in the background. A commit or a stash writes a local ref.
		_, inGitDir, isInGitDir := strings.Cut(path[len(root):], "/.git/")
		isWork := !isInGitDir || strings.HasPrefix(inGitDir, "refs/heads/") || inGitDir == "refs/stash" || inGitDir == "HEAD"
		isChangedSince = isChangedSince || isWork && history.ReadChangeTime(path).After(endTime)
		removals, hasUnheld = append(removals, removal), hasUnheld || removal.After == restore.FileVersion{}
		return nil
	})
	switch {
	case err != nil, hasUnheld && !p.canSaveMore:
		plan.Skipped = append(plan.Skipped, restore.Omission{Path: name, Reason: restore.NotRecoverable})
	case isChangedSince:
		plan.Conflicts = append(plan.Conflicts, name+"/")
	default:
		plan.Revert, plan.RemovedRepositories = append(plan.Revert, removals...), append(plan.RemovedRepositories, name+"/")
		if hasUnheld {
			plan.unheld = append(plan.unheld, name)
		}
	}
	return nil
}

// findTurnEndTime returns the time of the last record in which a call of change's turn may have written.
func (p *planner) findTurnEndTime(change recordedChange) time.Time {
	endTime := change.record.Time
	for _, record := range p.scope.records {
		if record.Session == change.record.Session && record.Turn.Number == change.record.Turn.Number && record.Time.After(endTime) {
			endTime = record.Time
		}
	}
	return endTime
}

// findRepositoryAddition returns the agent's change that created the nested repository at path, if there is one.
func (d *DirectoryPlan) findRepositoryAddition(path string) (addition recordedChange, isFound bool) {
	index := slices.IndexFunc(d.changes, func(change recordedChange) bool { return string(change.Path) == path })
	addition = d.changes[index]
	return addition, addition.Path.IsDirectory() && addition.Call != 0 && !addition.Before.Exists() && git.HasGitEntry(filepath.Join(d.Dir, path))
}

// removesDirectory reports whether the absolute path dir is in one of RemovedRepositories.
func (d *DirectoryPlan) removesDirectory(dir string) bool {
	return slices.ContainsFunc(d.RemovedRepositories, func(name string) bool { return paths.Contains(filepath.Join(d.Dir, name), dir) })
}
