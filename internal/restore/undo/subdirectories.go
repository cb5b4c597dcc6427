package undo

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"

	"wardcouncil.io/ward/internal/restore"
	"wardcouncil.io/ward/internal/restore/history"
)

// mergeSubdirectories moves the changes of each subdirectory to its worktree's root, if that has changes too. A session
// that starts in a subdirectory and also writes above it has a log of each, and a file's versions are spread over both.
func (p *planner) mergeSubdirectories(ctx context.Context, changesByDir map[string][]recordedChange) error {
	if len(changesByDir) < 2 {
		return nil
	}
	for dir, changes := range changesByDir {
		points, err := p.scope.listOwnPoints(ctx, dir)
		if err != nil {
			return err
		}
		for root, rootChanges := range changesByDir {
			index := slices.IndexFunc(points, func(point restore.Point) bool { return filepath.Join(root, point.Directory) == dir })
			if root != dir && index >= 0 && len(rootChanges) > 0 {
				changesByDir[root] = addSubdirectoryChanges(rootChanges, changes, points[index].Directory)
				delete(changesByDir, dir)
				break
			}
		}
	}
	return nil
}

// addSubdirectoryChanges returns rootChanges with those of changes that it lacks, oldest first. prefix has a trailing slash.
func addSubdirectoryChanges(rootChanges, changes []recordedChange, prefix string) []recordedChange {
	isListed := map[history.Change]bool{}
	for _, change := range rootChanges {
		isListed[change.Change] = true
	}
	for _, change := range changes {
		if change.Path = history.Path(prefix) + change.Path; !isListed[change.Change] {
			rootChanges = append(rootChanges, change)
		}
	}
	slices.SortStableFunc(rootChanges, func(a, b recordedChange) int {
		return cmp.Or(a.record.Time.Compare(b.record.Time), cmp.Compare(a.Call, b.Call))
	})
	return rootChanges
}
