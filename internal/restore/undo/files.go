package undo

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"

	"wardcouncil.io/ward/internal/git"
	"wardcouncil.io/ward/internal/paths"
	"wardcouncil.io/ward/internal/restore"
	"wardcouncil.io/ward/internal/restore/history"
)

// Reasons that an undo skips a path, beside those of package restore.
const (
	NeverHeld      restore.OmissionReason = "no point held its earlier content"
	Pruned         restore.OmissionReason = "the point that held its earlier content has been deleted"
	LiveRepository restore.OmissionReason = "an undo removes only a repository that the agent created, and overwrites none"
	MayBeMove      restore.OmissionReason = "it may be the new name of a file that cannot be restored"
	MovedIn        restore.OmissionReason = "it was moved here from a location that no point covers"
	LiveDatabase   restore.OmissionReason = "someone else has since changed another file of this SQLite database"
)

// birthTimeTolerance exceeds the lag of the kernel's coarse clock, from which a file gets its birth time.
const birthTimeTolerance = 100 * time.Millisecond

func groupByPath(changes []recordedChange) map[string][]history.Change {
	byPath := map[string][]history.Change{}
	for _, change := range changes {
		byPath[string(change.Path)] = append(byPath[string(change.Path)], change.Change)
	}
	return byPath
}

// planDirectory decides what becomes of each file of changes, which are in dir, and oldest first.
func (p *planner) planDirectory(ctx context.Context, dir string, changes []recordedChange) (*DirectoryPlan, error) {
	current, err := p.getCurrent(ctx, dir)
	if err != nil {
		return nil, err
	}
	plan := &DirectoryPlan{Dir: dir, Revert: []restore.Change{}, changes: changes, source: current, current: current}
	if len(changes) == 0 {
		return plan, nil
	}
	first := changes[slices.IndexFunc(changes, func(change recordedChange) bool { return change.record.Dir == dir })]
	if plan.source, err = p.findSource(ctx, first.record, current); err != nil {
		return nil, err
	}
	byPath := groupByPath(changes)
	sortedPaths := slices.Sorted(maps.Keys(byPath))
	held, err := current.FindVersions(ctx, slices.DeleteFunc(slices.Clone(sortedPaths), func(path string) bool { return history.Path(path).IsDirectory() }))
	if err != nil {
		return nil, err
	}
	for _, path := range sortedPaths {
		if plan.removesDirectory(filepath.Join(dir, path)) {
			delete(byPath, path)
		} else if !history.Path(path).IsDirectory() {
			plan.addFile(path, byPath[path], presentFile{path: filepath.Join(dir, path), held: held[path]}, p.canSaveMore)
		} else if addition, isRepository := plan.findRepositoryAddition(path); !isRepository {
			plan.addDirectory(path, byPath[path])
		} else if err := p.addRepository(ctx, plan, addition); err != nil {
			return nil, err
		}
	}
	if plan.isEmpty() {
		return plan, nil
	}
	if err := plan.skipPruned(ctx); err != nil {
		return nil, err
	}
	plan.skipLiveGitDirectories(byPath)
	plan.skipPossibleMoves(byPath)
	plan.skipMovedIn()
	plan.skipObstructed()
	comparison, err := p.scope.OpenSnapshotter(dir).CompareAll(ctx, plan.source, current)
	if err != nil {
		return nil, err
	}
	for _, change := range comparison.Changes {
		if byPath[change.Path] == nil && !change.Unheld && !plan.removesDirectory(filepath.Join(dir, change.Path)) {
			plan.Others = append(plan.Others, change.Path)
		}
	}
	plan.skipLiveDatabases()
	return plan, nil
}

// addFile adds the file at path, to which changes were made, to one of the plan's lists unless it is already reverted.
func (d *DirectoryPlan) addFile(path string, changes []history.Change, file presentFile, canSaveMore bool) {
	first, last := changes[0], changes[len(changes)-1]
	index := findChainStart(changes)
	target := changes[index].Before
	switch isUnheld := file.isUnheld(); {
	case index == 0 && target == last.After || file.hasVersion(target):
	case !file.hasVersion(last.After):
		if !file.hasVersion(first.Before) {
			d.Conflicts = append(d.Conflicts, path)
		}
	case target.IsUnheld():
		d.Skipped = append(d.Skipped, restore.Omission{Path: path, Reason: NeverHeld})
	case isUnheld && !canSaveMore:
		d.Skipped = append(d.Skipped, restore.Omission{Path: path, Reason: restore.NotRecoverable})
	default:
		d.Revert = append(d.Revert, restore.Change{
			Path: path, Status: history.Change{Before: target, After: last.After}.GetStatus(), Before: target.FileVersion, After: file.held,
			Private: slices.ContainsFunc(changes, func(change history.Change) bool { return change.Private }),
		})
		if index > 0 {
			d.Partial = append(d.Partial, path)
		}
		if isUnheld {
			d.unheld = append(d.unheld, path)
		}
	}
}

// findChainStart returns the index of the earliest of changes that no change by someone else separates from the last.
func findChainStart(changes []history.Change) (index int) {
	index = len(changes) - 1
	for index > 0 && isSameVersion(changes[index-1].After, changes[index].Before) {
		index--
	}
	return index
}

// isSameVersion reports whether a and b are equal, or are files that cannot be compared because a point did not hold one.
func isSameVersion(a, b history.Version) bool {
	return a == b || a.Exists() && b.Exists() && (a.IsUnheld() || b.IsUnheld())
}

// skipIf moves each change for which findReason returns a reason from Revert to Skipped.
func (d *DirectoryPlan) skipIf(findReason func(restore.Change) restore.OmissionReason) {
	d.Revert = slices.DeleteFunc(d.Revert, func(change restore.Change) bool {
		reason := findReason(change)
		if reason != "" {
			d.Skipped = append(d.Skipped, restore.Omission{Path: change.Path, Reason: reason})
			d.Partial = slices.DeleteFunc(d.Partial, func(path string) bool { return path == change.Path })
		}
		return reason != ""
	})
}

func (d *DirectoryPlan) skipPruned(ctx context.Context) error {
	var blobIDs []string
	for _, change := range d.Revert {
		if change.Before.ID != "" {
			blobIDs = append(blobIDs, change.Before.ID)
		}
	}
	isMissing, err := d.source.FindMissingBlobs(ctx, blobIDs)
	d.skipIf(func(change restore.Change) restore.OmissionReason {
		if isMissing[change.Before.ID] {
			return Pruned
		}
		return ""
	})
	return err
}

// skipLiveGitDirectories skips each whole .git that would be restored into a newer one, or removed. Either could corrupt a repository.
func (d *DirectoryPlan) skipLiveGitDirectories(byPath map[string][]history.Change) {
	for path, changes := range byPath {
		gitDir := filepath.Dir(path)
		if filepath.Base(gitDir) != ".git" || filepath.Base(path) != "HEAD" || changes[0].GetStatus() == restore.Modified || !paths.Exists(filepath.Join(d.Dir, path)) {
			continue
		}
		isInside := func(path string) bool { return paths.Contains(gitDir, path) }
		d.Revert = slices.DeleteFunc(d.Revert, func(change restore.Change) bool { return isInside(change.Path) })
		d.Conflicts, d.unheld = slices.DeleteFunc(d.Conflicts, isInside), slices.DeleteFunc(d.unheld, isInside)
		d.Skipped = append(d.Skipped, restore.Omission{Path: gitDir, Reason: LiveRepository})
	}
}

// skipLiveDatabases skips the files of each SQLite database whose write-ahead log or main file stays as someone else
// left it. A main file with the log of another version is corrupt.
func (d *DirectoryPlan) skipLiveDatabases() {
	isLive := map[string]bool{}
	for _, path := range slices.Concat(d.Conflicts, d.Others) {
		if mainPath := strings.TrimSuffix(path, "-wal"); paths.Exists(filepath.Join(d.Dir, path)) {
			isLive[mainPath] = true
		}
	}
	d.skipIf(func(change restore.Change) restore.OmissionReason {
		if isLive[strings.TrimSuffix(strings.TrimSuffix(change.Path, "-wal"), "-shm")] {
			return LiveDatabase
		}
		return ""
	})
}

// skipPossibleMoves retains an added file if it may be the only copy of a deleted file that stays deleted.
func (d *DirectoryPlan) skipPossibleMoves(byPath map[string][]history.Change) {
	isLostBlob := map[string]bool{}
	for _, skipped := range d.Skipped {
		if changes := byPath[skipped.Path]; len(changes) > 0 && !changes[len(changes)-1].After.Exists() {
			isLostBlob[changes[0].Before.ID] = true // "" stands for any file that no point held
		}
	}
	d.skipIf(func(change restore.Change) restore.OmissionReason {
		if change.Status != restore.Added || isDirectoryChange(change) || len(isLostBlob) == 0 || byPath[change.Path] == nil {
			return ""
		}
		// A move preserves the modification time, which is the only trace of content that no point held.
		info, err := os.Lstat(filepath.Join(d.Dir, change.Path))
		isOld := err == nil && info.ModTime().Before(d.source.Time)
		if changes := byPath[change.Path]; isLostBlob[changes[len(changes)-1].After.ID] || isLostBlob[""] && isOld {
			return MayBeMove
		}
		return ""
	})
}

// skipMovedIn retains an added file that is older than its turn, unless the plan has its earlier name. The undo cannot
// move it back, so removing it would delete the user's only copy.
func (d *DirectoryPlan) skipMovedIn() {
	isReplacedBlob, hasDeleted, additions := map[string]bool{}, map[int64]bool{}, map[string]recordedChange{}
	for _, change := range d.changes {
		if !change.Before.Exists() {
			additions[string(change.Path)] = change
		} else if !change.Path.IsDirectory() {
			isReplacedBlob[change.Before.ID], hasDeleted[change.Call] = true, hasDeleted[change.Call] || !change.After.Exists()
		}
	}
	d.skipIf(func(change restore.Change) restore.OmissionReason {
		addition, isFound := additions[change.Path]
		if !isFound || change.Status != restore.Added || isDirectoryChange(change) || hasDeleted[addition.Call] || isReplacedBlob[addition.After.ID] {
			return ""
		}
		birthTime := history.ReadBirthTime(filepath.Join(d.Dir, change.Path))
		if !birthTime.IsZero() && birthTime.Add(birthTimeTolerance).Before(addition.getCall().Turn.Time) {
			return MovedIn
		}
		return ""
	})
}

// skipObstructed skips each file that could be restored only by deleting something that the plan does not remove.
func (d *DirectoryPlan) skipObstructed() {
	isRemoved := d.retainOccupiedDirectories()
	d.skipIf(func(change restore.Change) restore.OmissionReason {
		if isObstructed(d.Dir, change, isRemoved) {
			return restore.PathConflict
		}
		return ""
	})
}

func isObstructed(dir string, change restore.Change, isRemoved map[string]bool) bool {
	path := filepath.Join(dir, change.Path)
	if ancestor := findNonDirectoryAncestor(dir, path); ancestor != "" {
		return !isRemoved[ancestor]
	}
	info, err := os.Lstat(path)
	switch {
	case err != nil:
		return !errors.Is(err, fs.ErrNotExist)
	case info.IsDir() != isDirectoryChange(change):
		return !isRemoved[path]
	}
	return !info.IsDir() && !info.Mode().IsRegular() && info.Mode().Type() != fs.ModeSymlink
}

// findNonDirectoryAncestor returns the file or symbolic link between dir and path, or "" if there is none.
func findNonDirectoryAncestor(dir, path string) string {
	for _, ancestor := range slices.Backward(paths.ListAncestors(filepath.Dir(path))) {
		if len(ancestor) <= len(dir) {
			continue
		}
		if info, err := os.Lstat(ancestor); err != nil {
			return ""
		} else if !info.IsDir() {
			return ancestor
		}
	}
	return ""
}

// presentFile is a path as it is now.
type presentFile struct {
	// path is absolute. held is its version in the current point, which may be zero although the file exists.
	path string
	held restore.FileVersion
}

// isUnheld reports whether there is a file at the path, and the current point does not hold it.
func (f presentFile) isUnheld() bool {
	parent := filepath.Dir(f.path)
	return f.held.ID == "" && !history.ReadChangeTime(f.path).IsZero() && paths.ResolveSymlinks(parent) == parent
}

func (f presentFile) hasVersion(version history.Version) bool {
	switch {
	case version.IsUnheld():
		changeTime := history.ReadChangeTime(f.path)
		return !changeTime.IsZero() && changeTime.UnixNano() == version.ChangeTime
	case f.isUnheld():
		return version.Exists() && hasContent(f.path, version.ID)
	}
	return f.held == version.FileVersion
}

// hasContent reports whether the regular file at path is the blob with id.
func hasContent(path, id string) bool {
	info, err := os.Lstat(path)
	if err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	hasher := git.NewObjectHasher(len(id)/2, plumbing.BlobObject, int(info.Size()))
	_, err = io.Copy(hasher, file)
	return err == nil && git.ObjectID(hasher.Sum(nil)).String() == id
}
