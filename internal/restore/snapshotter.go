// Package restore creates restore points of a directory as git commits, compares them, and restores their files.
//
// Points are stored in private repositories under Ward's state directory. Restoring only writes files in the worktree.
package restore

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-git/go-git/v5/plumbing"

	"wardcouncil.io/ward/internal/paths"
)

// Limits restrict the untracked content of points, in bytes.
type Limits struct {
	MaxFileSize int64 `json:"maxFileSize"`
	Quota       int64 `json:"quota"`
}

// Snapshotter creates and manages the points of one directory. It is safe for concurrent use.
type Snapshotter struct {
	dir, home string
	watch     bool
	// storeStates maps a store's directory to its *storeState.
	storeStates sync.Map

	repairsMu sync.Mutex
	repairs   Repairs

	// semaphore guards the following fields. Unlike a mutex, waiting for it can be canceled.
	semaphore chan struct{}
	tracker   *tracker
	// lastPoints maps each owner to its newest point, until that point is deleted or Release is called.
	lastPoints map[string]Point
}

// NewSnapshotter returns a snapshotter for dir. home is Ward's state directory. If watch is true, dir is watched from the first
// point until Release, and the cost of each later point is proportional to the changes.
func NewSnapshotter(dir, home string, watch bool) *Snapshotter {
	return &Snapshotter{dir: paths.ResolveSymlinks(dir), home: paths.ResolveSymlinks(home), watch: watch, semaphore: make(chan struct{}, 1), lastPoints: map[string]Point{}}
}

// Dir returns the directory's path, with symbolic links resolved.
func (f *Snapshotter) Dir() string { return f.dir }

func (f *Snapshotter) validateDirectory() error {
	info, err := os.Stat(f.dir)
	user, _ := os.UserHomeDir() // without one, the standard home directories are still rejected
	switch {
	case err != nil:
		return err
	case !info.IsDir():
		return fmt.Errorf("%s is not a directory", f.dir)
	case paths.Contains(f.dir, paths.ResolveSymlinks(user)) || slices.Contains([]string{"/", "/root", "/home", "/Users"}, f.dir) ||
		slices.Contains([]string{"/home", "/Users"}, filepath.Dir(f.dir)):
		return fmt.Errorf("%s is a home directory or contains one, so it gets no restore points: work in a project's directory", f.dir)
	case f.dir == f.home || paths.Contains(getPointsDirectory(f.home), f.dir):
		return fmt.Errorf("%s is Ward's state directory, so it gets no restore points", f.dir)
	}
	return nil
}

func (f *Snapshotter) withLock(ctx context.Context, work func() error) error {
	select {
	case f.semaphore <- struct{}{}:
		defer func() { <-f.semaphore }()
		return work()
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Release frees the watches and the cached state. The next point starts from the index again.
func (f *Snapshotter) Release() {
	_ = f.withLock(context.Background(), func() error { // cannot fail
		f.discardTracker()
		f.lastPoints = map[string]Point{}
		return nil
	})
}

func (f *Snapshotter) discardTracker() {
	if f.tracker != nil {
		f.tracker.watcher.close()
		f.tracker = nil
	}
}

// Request contains the parameters of a new point.
type Request struct {
	// Owner is a session name, or Manual. It must be a valid component of a ref name.
	Owner  string
	Reason string
	Seq    int64
	Limits Limits
	// FullScan scans every file, which also detects writes that produce no event.
	FullScan bool
	// IsInTime, if set, is called after the files have been read. If it returns false, the point is Late.
	IsInTime func() bool
	// SavePaths are absolute, or relative to the directory. Whatever a point would not hold at or under them is saved
	// in this point as private files, within the quota and until SaveDeadline, if that is set.
	SavePaths    []string
	SaveDeadline time.Time
}

// Result is a point and statistics on its creation.
type Result struct {
	Point Point `json:"point"`
	// Unchanged is true if Point is the owner's previous point, because the content has not changed.
	Unchanged bool `json:"unchanged,omitempty"`
	// ReadCount counts the files whose content was read.
	ReadCount int `json:"read"`
	// NotSaved lists what Request.SavePaths covers and the point does not hold in full.
	NotSaved []Omission `json:"notSaved,omitempty"`
	// NeedsMaintenance is true if the point may depend on the user's repository until the next call of Maintain.
	NeedsMaintenance bool `json:"-"`
}

// CreatePoint creates a point that includes every write that completed before the call. A Snapshotter that does not
// watch has no background jobs, so it also calls Maintain.
func (f *Snapshotter) CreatePoint(ctx context.Context, request Request) (result Result, err error) {
	if !isValidOwner(request.Owner) {
		return result, fmt.Errorf("restore point owner %q is not a valid file name", request.Owner)
	}
	err = f.withLock(ctx, func() error {
		err := withDirectoryLock(ctx, getPointsDirectory(f.home), false, func() (err error) {
			result, err = f.createPoint(ctx, request)
			return err
		})
		if err != nil {
			f.discardTracker()
		}
		return err
	})
	if err == nil && (!f.watch || f.mayDestroyBorrowedObjects(result.Point, request.SavePaths)) {
		_, _ = f.Maintain(ctx, request.Limits.Quota) // the point exists either way, and the next call tries again
	}
	return result, err
}

// mayDestroyBorrowedObjects reports whether one of savePaths overlaps an object directory that point borrows from.
func (f *Snapshotter) mayDestroyBorrowedObjects(point Point, savePaths []string) bool {
	if len(savePaths) == 0 {
		return false
	}
	borrowed := point.root.store.listBorrowedDirectories()
	return slices.ContainsFunc(savePaths, func(path string) bool {
		if !filepath.IsAbs(path) {
			path = filepath.Join(f.dir, path)
		}
		path = paths.ResolveSymlinks(path)
		return slices.ContainsFunc(borrowed, func(dir string) bool { return paths.Contains(path, dir) || paths.Contains(dir, path) })
	})
}

func (f *Snapshotter) createPoint(ctx context.Context, request Request) (result Result, err error) {
	isFirst := f.tracker == nil || !f.tracker.isValid(request.Limits)
	if isFirst {
		f.discardTracker()
		if f.tracker, err = f.newTracker(ctx, request.Limits, ""); err != nil {
			return result, err
		}
	}
	t := f.tracker
	if result, err = t.scanDirectory(ctx, request); err != nil {
		return Result{}, err
	}
	point := &result.Point
	point.Owner, point.Reason, point.Seq = request.Owner, request.Reason, request.Seq
	point.Late, result.NeedsMaintenance = request.IsInTime != nil && !request.IsInTime(), isFirst
	last := f.lastPoints[request.Owner]
	// A user's point expires by age, so an old one must not be reused for a new request.
	expired := (request.Owner == OwnerManual || request.Owner == OwnerUndo) && point.Time.Sub(last.Time) > time.Minute
	if !expired && last.hasSameContent(*point) && (point.Late || !last.Late) && (last.ref() == t.lastRef || paths.Exists(t.getPath(last.ref()))) {
		t.lastRef, result.Point, result.Unchanged = last.ref(), last, true
		return result, nil
	}
	id, err := t.newObjectWriter().addObject(plumbing.CommitObject, point.encode())
	if point.ID = id.String(); err == nil {
		err = t.writeRef(point.ref(), point.ID)
	}
	if err != nil {
		return Result{}, err
	}
	f.lastPoints[request.Owner], t.lastRef = *point, point.ref()
	return result, nil
}

// scanDirectory stores the directory's current state, and returns it as a point without a commit.
func (t *tracker) scanDirectory(ctx context.Context, request Request) (result Result, err error) {
	writer := t.newObjectWriter()
	defer func() { err = errors.Join(err, writer.close()) }()
	if result.ReadCount, err = t.updateTree(ctx, writer, request.FullScan, false); err != nil {
		return result, err
	}
	if t.canBorrow {
		t.canBorrow, t.borrowedEntries = false, t.index.Entries.FilterByPrefix(t.root.path)
	}
	saved := t.savePaths(ctx, writer, request)
	if manifest := slices.Concat(appendDefaultsRecord(nil, t.defaults), t.root.records, saved.records); !bytes.Equal(manifest, t.manifest) {
		if t.manifestID, err = writer.addObject(plumbing.BlobObject, manifest); err != nil {
			return result, err
		}
		t.manifest = manifest
	}
	tree, err := t.writeRootTree(writer)
	result.NotSaved, result.Point = saved.notSaved, Point{
		Time: time.Now().UTC(), Directory: t.root.path, Worktree: t.getWorktreeName(), Sparse: t.index.Sparse, Omitted: saved.excludeSaved(t.root.omitted),
		Tree: tree.String(), SavedCount: saved.fileCount, root: t.location, manifestID: t.manifestID.String(),
	}
	return result, errors.Join(err, ctx.Err())
}

// PreviewPoint returns the directory's current state as an uncommitted point, for comparisons. It writes only to scratchDir,
// an empty directory that must exist for as long as the result is used. The caller must delete it, since it gets private files.
func (f *Snapshotter) PreviewPoint(ctx context.Context, limits Limits, scratchDir string) (Point, error) {
	t, err := f.newTracker(ctx, limits, scratchDir)
	if err != nil {
		return Point{}, err
	}
	result, err := t.scanDirectory(ctx, Request{FullScan: true})
	return result.Point, err
}

// PreviewCommit returns the directory as of a commit, as an uncommitted point. Its entries, comparisons and exports have
// the bytes that a checkout would write, but its tree is git's. scratchDir is as in PreviewPoint.
func (f *Snapshotter) PreviewCommit(ctx context.Context, revision string, limits Limits, scratchDir string) (Point, error) {
	t, err := f.newTracker(ctx, limits, scratchDir)
	if err != nil {
		return Point{}, err
	} else if !t.isRepository() {
		return Point{}, fmt.Errorf("cannot read revision %q: %s is not in a git repository", revision, f.dir)
	}
	tree, err := t.repo.Run(ctx, "", "rev-parse", "--verify", "--end-of-options", revision+"^{tree}")
	if err != nil {
		return Point{}, fmt.Errorf("cannot read revision %q: %w", revision, err)
	}
	return Point{Time: time.Now().UTC(), Directory: t.root.path, Worktree: t.getWorktreeName(), Tree: strings.TrimSpace(tree), root: t.location, isFiltered: true}, nil
}
