package history

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/go-git/go-git/v5/plumbing/filemode"
	"golang.org/x/sys/unix"

	"wardcouncil.io/ward/internal/paths"
	"wardcouncil.io/ward/internal/restore"
)

// clockResolution covers the lag of the kernel's coarse clock, from which files get their timestamps.
const clockResolution = 20 * time.Millisecond

// ReadChangeTime returns the ctime of the file or symbolic link at path, or zero if there is none.
func ReadChangeTime(path string) time.Time {
	var stat unix.Stat_t
	if unix.Lstat(path, &stat) != nil || stat.Mode&unix.S_IFMT == unix.S_IFDIR {
		return time.Time{}
	}
	return time.Unix(stat.Ctim.Unix())
}

// ListChanges returns the changes of files and directories from one point to current, which must be the present state of the directory.
// The files were last known to be as in from at fromTime. It sets no Change.Call.
func ListChanges(ctx context.Context, snapshotter *restore.Snapshotter, from, current restore.Point, fromTime time.Time) (changes []Change, err error) {
	if from.ID != "" && from.ID == current.ID {
		return nil, nil
	}
	comparison, err := snapshotter.CompareAll(ctx, from, current)
	if err != nil {
		return nil, err
	}
	// readUnheld returns the version of a path that current does not hold, and whether the file has changed.
	readUnheld := func(path string) (Version, bool) {
		changeTime := ReadChangeTime(filepath.Join(comparison.Dir, path))
		if changeTime.IsZero() {
			return Version{}, true
		}
		return Version{ChangeTime: changeTime.UnixNano()}, changeTime.After(fromTime.Add(-clockResolution))
	}
	isCompared := map[string]bool{}
	for _, compared := range comparison.Changes {
		isCompared[compared.Path] = true
		change := Change{Path: Path(compared.Path), Before: Version{FileVersion: compared.Before}, After: Version{FileVersion: compared.After}, Private: compared.Private}
		hasChanged := compared.Before.Mode != filemode.Submodule && compared.After.Mode != filemode.Submodule
		if compared.Unheld && hasChanged {
			change.After, hasChanged = readUnheld(compared.Path)
		}
		if hasChanged {
			changes = append(changes, change)
		}
	}
	directories, err := comparison.ListDirectoryChanges(ctx)
	if err != nil {
		return nil, err
	}
	for _, directory := range directories {
		changes = append(changes, Change{Path: Path(directory.Path), Before: Version{FileVersion: directory.Before}, After: Version{FileVersion: directory.After}})
	}
	before, err := from.ListUnheld(ctx)
	if err != nil {
		return nil, err
	}
	after, err := current.ListUnheld(ctx)
	if err != nil {
		return nil, err
	}
	wasUnheld := map[string]bool{}
	for _, unheld := range before {
		wasUnheld[filepath.Clean(unheld.Path)] = true
		if unheld.Reason != restore.Generated && !isCompared[unheld.Path] && !paths.Exists(filepath.Join(comparison.Dir, unheld.Path)) {
			changes = append(changes, Change{Path: Path(unheld.Path), Before: Version{ChangeTime: UnknownChangeTime}, Private: true})
		}
	}
	for _, unheld := range after {
		if unheld.Reason == restore.NestedRepository && !wasUnheld[unheld.Path] {
			if info, err := os.Lstat(filepath.Join(comparison.Dir, unheld.Path)); err == nil {
				changes = append(changes, Change{Path: Path(unheld.Path + "/"), After: Version{FileVersion: restore.FileVersion{Mode: filemode.Dir, Permissions: info.Mode().Perm()}}})
			}
		}
		if !isLargeFile(unheld) || isCompared[unheld.Path] || slices.ContainsFunc(paths.ListAncestors(unheld.Path), func(path string) bool { return wasUnheld[path] }) {
			continue
		}
		if version, hasChanged := readUnheld(unheld.Path); hasChanged && version.Exists() {
			changes = append(changes, Change{Path: Path(unheld.Path), After: version, Private: true})
		}
	}
	return changes, nil
}

func isLargeFile(unheld restore.UnheldPath) bool {
	return !unheld.IsDirectory && (unheld.Reason == restore.TooLarge || unheld.Reason == restore.OverQuota)
}
