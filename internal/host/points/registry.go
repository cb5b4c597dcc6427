// Package points decides when a session's restore points are created, and which are retained.
// A Registry has the state of each directory, and a Tracker that of one session.
package points

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/go-logr/logr"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/home"
	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/message"
	"wardcouncil.io/ward/internal/paths"
	"wardcouncil.io/ward/internal/restore"
)

// Options are what a Registry needs of the host.
type Options struct {
	Home     home.Dir
	HostName string
	Log      logr.Logger
	Now      func() time.Time
	Text     Sanitizer
	// GetPolicy returns the current policy, and whether sessions create points under it.
	GetPolicy func() (policy v1alpha1.RestorePointPolicy, isEnabled bool)
	// IsExpired reports whether the retention period of something that ended at a time is over.
	IsExpired func(ended time.Time) bool
	// ListTrackers returns the Tracker of every session.
	ListTrackers func() []*Tracker
}

// Sanitizer masks secrets in text that is stored or shown.
type Sanitizer interface {
	MaskText(text string) string
	MaskFile(path, content string) string
	SanitizeText(text string) string
	SanitizeMessage(text message.Message) message.Message
}

// Registry holds the directories that have restore points, and runs their background jobs.
type Registry struct {
	options Options
	ctx     context.Context
	cancel  context.CancelFunc
	jobs    sync.WaitGroup
	changes chan Change
	// pruneMu lets one directory at a time be pruned, which bounds the CPU that pruning takes from the agent.
	pruneMu sync.Mutex

	mu sync.Mutex
	// directories is keyed by real path.
	directories map[string]*directory
}

// directory is shared by the sessions that run in it.
type directory struct {
	*restore.Snapshotter

	// Registry.mu guards these fields.
	isOpenedManually bool
	lastAccess       time.Time
	// lastPointAt is zero while the directory is not watched.
	lastPointAt             time.Time
	needsPruning, isPruning bool
	lastPrunedAt            time.Time
	status                  v1alpha1.RestorePointsStatus
	// firstMaintenanceDone is closed once the objects that the first point borrows from git have been copied.
	firstMaintenanceDone chan struct{}

	// Registry.pruneMu guards lastOrphanScan.
	lastOrphanScan time.Time
}

// Change reports that a Workspace's restore point status has changed.
type Change struct {
	Workspace string
	// Manual is true if the local CLI has created points in the directory.
	Manual bool
}

// NewRegistry returns a Registry with the directories in which the CLI has created points.
func NewRegistry(options Options) *Registry {
	registry := &Registry{options: options, directories: map[string]*directory{}, changes: make(chan Change, 256)}
	registry.ctx, registry.cancel = context.WithCancel(context.Background()) //nolint:gosec // Close calls it
	for _, path := range restore.ListRegisteredDirectories(string(options.Home)) {
		registry.getDirectory(path).isOpenedManually = true
	}
	return registry
}

// Close cancels the background jobs, waits for them, and stops watching every directory.
func (r *Registry) Close() {
	r.withLock(r.cancel)
	r.WaitForJobs()
	for _, dir := range r.listDirectories() {
		dir.Release()
	}
}

// WaitForJobs returns once no point is being created or pruned.
func (r *Registry) WaitForJobs() { r.jobs.Wait() }

func (r *Registry) withLock(work func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	work()
}

func (r *Registry) getPolicy() v1alpha1.RestorePointPolicy {
	policy, _ := r.options.GetPolicy()
	return policy
}

func (r *Registry) isEnabled() bool {
	_, isEnabled := r.options.GetPolicy()
	return isEnabled
}

func (r *Registry) listDirectories() (directories []*directory) {
	r.withLock(func() { directories = slices.Collect(maps.Values(r.directories)) })
	return directories
}

// getDirectory returns the entry for path, and creates it if there is none.
func (r *Registry) getDirectory(path string) (dir *directory) {
	snapshotter := restore.NewSnapshotter(path, string(r.options.Home), true)
	r.withLock(func() {
		if dir = r.directories[snapshotter.Dir()]; dir == nil {
			dir = &directory{Snapshotter: snapshotter, needsPruning: true}
			r.directories[snapshotter.Dir()] = dir
		}
		dir.lastAccess = r.options.Now()
	})
	return dir
}

// startJob runs work in the background. It returns false if the Registry is closed.
func (r *Registry) startJob(work func(context.Context)) (isStarted bool) {
	r.withLock(func() {
		if isStarted = r.ctx.Err() == nil; isStarted {
			r.jobs.Go(func() {
				ctx, cancel := context.WithTimeout(r.ctx, hostapi.PointTimeout)
				defer cancel()
				work(ctx)
			})
		}
	})
	return isStarted
}

func (r *Registry) schedulePruning(dir *directory) { r.withLock(func() { dir.needsPruning = true }) }

func (r *Registry) createPoint(ctx context.Context, dir *directory, request restore.Request) (restore.Result, error) {
	result, err := dir.CreatePoint(ctx, request)
	r.withLock(func() {
		dir.lastPointAt, dir.needsPruning = r.options.Now(), dir.needsPruning || err == nil && !result.Unchanged
	})
	if result.NeedsMaintenance {
		done := make(chan struct{})
		r.withLock(func() { dir.firstMaintenanceDone = done })
		r.startJob(func(ctx context.Context) {
			defer close(done)
			// The copy must not take the CPU from the call that waits for this point.
			time.Sleep(maintenanceDelay)
			_, _ = dir.Maintain(ctx, request.Limits.Quota) // pruning repeats it, and reports its errors
			r.schedulePruning(dir)
		})
	}
	return result, err
}

// waitForBorrowedObjects returns once dir's points no longer depend on its .git, or at deadline.
func (r *Registry) waitForBorrowedObjects(dir *directory, deadline time.Time) {
	var done chan struct{}
	if r.withLock(func() { done = dir.firstMaintenanceDone }); done == nil {
		return
	}
	select {
	case <-done:
	case <-r.ctx.Done():
	case <-time.After(time.Until(deadline)):
	}
}

// forEachTracker calls visit, with its session locked, for each Tracker that has used a directory that filter accepts.
func (r *Registry) forEachTracker(filter func(*directory) bool, visit func(*Tracker)) {
	for _, tracker := range r.options.ListTrackers() {
		tracker.session.Read(func() {
			if slices.ContainsFunc(slices.Collect(maps.Values(tracker.directories)), filter) {
				visit(tracker)
			}
		})
	}
}

// CreateSnapshot creates a point of a directory that the local CLI names, or in which a session has run.
func (r *Registry) CreateSnapshot(ctx context.Context, request hostapi.SnapshotRequest) (restore.Result, error) {
	if !filepath.IsAbs(request.Dir) {
		return restore.Result{}, fmt.Errorf("%w: dir must be an absolute path", hostapi.ErrInvalid)
	}
	ctx, cancel := context.WithTimeout(ctx, hostapi.PointTimeout)
	defer cancel()
	defer context.AfterFunc(r.ctx, cancel)()
	dir := r.getDirectory(request.Dir)
	result, err := r.createPoint(ctx, dir, request.BuildRestoreRequest(hostapi.BuildPointLimits(r.getPolicy())))
	if err != nil {
		return result, err
	}
	r.withLock(func() { dir.isOpenedManually = true })
	return result, dir.RegisterDirectory()
}

// GetDirectoryPointInfo reports on the sessions in, above and below path.
func (r *Registry) GetDirectoryPointInfo(path string) hostapi.DirectoryPointInfo {
	info := hostapi.DirectoryPointInfo{Limits: hostapi.BuildPointLimits(r.getPolicy()), PinReasons: map[string][]string{}, Missed: map[string]hostapi.MissedPoints{}}
	path = paths.ResolveSymlinks(path)
	isRelated := func(dir *directory) bool { return paths.Contains(dir.Dir(), path) || paths.Contains(path, dir.Dir()) }
	r.forEachTracker(isRelated, func(tracker *Tracker) {
		for _, point := range tracker.list.Points {
			info.PinReasons[point.ID] = point.PinReasons
		}
		if info.PrunedCount += tracker.list.PrunedCount; tracker.list.Missed.Count > 0 {
			info.Missed[tracker.sessionName] = tracker.list.Missed.Render()
		}
	})
	return info
}

// FindManualDirectory returns the directory of workspace, if the local CLI has created points in it.
func (r *Registry) FindManualDirectory(workspace string) (path string, ok bool) {
	r.withLock(func() {
		for _, dir := range r.directories {
			if dir.isOpenedManually && home.BuildWorkspaceName(r.options.HostName, dir.Dir()) == workspace {
				path, ok = dir.Dir(), true
			}
		}
	})
	return path, ok
}

// GetPointsStatus returns the summary of path's points as of their last pruning.
func (r *Registry) GetPointsStatus(path string) (status v1alpha1.RestorePointsStatus) {
	dir := r.getDirectory(path)
	r.withLock(func() { status = *dir.status.DeepCopy() })
	return status
}

// WatchPoints returns the changes of GetPointsStatus. It supports one reader.
func (r *Registry) WatchPoints() <-chan Change { return r.changes }
