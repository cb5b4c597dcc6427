package points

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/home"
	"wardcouncil.io/ward/internal/restore"
)

const (
	// A directory is watched for unusedWatchTimeout after its last point, or for idleTimeout while it has a live session.
	unusedWatchTimeout = 2 * time.Minute
	idleTimeout        = 30 * time.Minute
	pruneInterval      = time.Hour
	maintenanceDelay   = 50 * time.Millisecond
	recentPointCount   = 10
)

// Sweep stops watching idle directories, evicts unused ones, and prunes those that have new points, in the background.
func (r *Registry) Sweep() {
	// hasLiveSession has an entry for each directory that a session uses.
	now, hasLiveSession := r.options.Now(), map[*directory]bool{}
	r.forEachTracker(func(*directory) bool { return true }, func(tracker *Tracker) {
		for _, dir := range tracker.directories {
			hasLiveSession[dir] = hasLiveSession[dir] || !tracker.session.GetInfo().HasEnded
		}
	})
	for _, dir := range r.listDirectories() {
		isLive, hasSession := hasLiveSession[dir]
		var shouldRelease, shouldPrune bool
		r.withLock(func() {
			idle := now.Sub(dir.lastPointAt)
			if shouldRelease = !dir.lastPointAt.IsZero() && (idle > idleTimeout || idle > unusedWatchTimeout && !isLive); shouldRelease {
				dir.lastPointAt = time.Time{}
			}
			if shouldPrune = !dir.isPruning && (dir.needsPruning || dir.status.Count > 0 && now.Sub(dir.lastPrunedAt) > pruneInterval); shouldPrune {
				dir.isPruning, dir.needsPruning, dir.lastPrunedAt = true, false, now
			}
			isUnused := !hasSession && !dir.isOpenedManually && !dir.isPruning && dir.status.Count == 0 && dir.lastPointAt.IsZero()
			if isUnused && now.Sub(dir.lastAccess) > idleTimeout {
				delete(r.directories, dir.Dir())
			}
		})
		if shouldRelease {
			r.startJob(func(context.Context) { dir.Release() })
		}
		if shouldPrune {
			r.startJob(func(ctx context.Context) { r.pruneDirectory(ctx, dir) })
		}
	}
}

// pruneDirectory deletes the points that are not retained, and updates dir's status.
func (r *Registry) pruneDirectory(ctx context.Context, dir *directory) {
	r.pruneMu.Lock()
	defer r.pruneMu.Unlock()
	points, err := r.deleteExcessPoints(ctx, dir)
	if now := r.options.Now(); now.Sub(dir.lastOrphanScan) > pruneInterval {
		dir.lastOrphanScan, err = now, errors.Join(err, r.deleteOrphanedPoints(ctx, dir), r.deleteOrphanedHistory(dir))
	}
	maintenance, maintenanceErr := dir.Maintain(ctx, r.getPolicy().Quota.Value())
	err = errors.Join(err, maintenanceErr)
	repairs := dir.TakeRepairs()
	if maintenance.IsPostponed || repairs.CorruptObjects+repairs.CorruptPoints > 0 {
		r.schedulePruning(dir)
	}
	status, changes := buildStatus(points), map[Change]bool{}
	for _, line := range repairs.Describe() {
		status.Message = line.String()
		r.options.Log.Info(status.Message, "directory", dir.Dir())
	}
	if maintenance.DependsOnRepository {
		status.Message = "a copy of the checkout would take over half of the quota, so restore points depend on the repository's .git"
	}
	var trackers []*Tracker
	r.forEachTracker(dir.isSame, func(tracker *Tracker) {
		trackers = append(trackers, tracker)
		changes[Change{Workspace: tracker.session.GetInfo().Workspace}] = true
		if missed := tracker.list.Missed; missed.Count > 0 {
			status.Missed += missed.Count
			status.Message = max(status.Message, "missed: "+missed.GetReason().String()) // max makes the choice deterministic
		}
	})
	for _, tracker := range trackers {
		for _, line := range repairs.Describe() {
			_ = tracker.session.Update(func() error { tracker.session.LogActivity(line); return nil }) // the session reports a journal error
		}
	}
	if err != nil && ctx.Err() == nil {
		status.Message = r.options.Text.SanitizeText(err.Error())
		r.options.Log.Error(err, "Cannot prune restore points", "directory", dir.Dir())
	}
	r.withLock(func() {
		if dir.status, dir.isPruning = status, false; err == nil && len(points) == 0 && dir.isOpenedManually && !dir.needsPruning {
			dir.isOpenedManually = false
			dir.UnregisterDirectory()
		}
		changes[Change{Workspace: home.BuildWorkspaceName(r.options.HostName, dir.Dir()), Manual: dir.isOpenedManually}] = true
	})
	for change := range changes {
		select {
		case r.changes <- change:
		default: // Workspaces are also reconciled periodically
		}
	}
}

func (d *directory) isSame(other *directory) bool { return d == other }

func (r *Registry) deleteOrphanedPoints(ctx context.Context, dir *directory) error {
	orphans, err := dir.ListOrphanedPoints(ctx)
	return errors.Join(err, dir.DeletePoints(ctx, slices.DeleteFunc(orphans, func(point restore.Point) bool { return !r.options.IsExpired(point.Time) })))
}

// deleteExcessPoints deletes expired points, and then the lowest priorities until the quota is met. It returns the rest.
func (r *Registry) deleteExcessPoints(ctx context.Context, dir *directory) ([]restore.Point, error) {
	listedAt := time.Now()
	points, err := dir.ListOwnPoints(ctx)
	if err != nil {
		return nil, err
	}
	var trackers []*Tracker
	r.forEachTracker(dir.isSame, func(tracker *Tracker) { trackers = append(trackers, tracker) })
	priorities := r.assignDefaultPriorities(points)
	for _, tracker := range trackers {
		tracker.adoptPoints(dir.Dir(), points, listedAt)
		tracker.session.Read(func() { tracker.assignPriorities(priorities) })
	}
	ranked := slices.Clone(points)
	slices.SortStableFunc(ranked, func(a, b restore.Point) int { return int(priorities[a.ID] - priorities[b.ID]) })
	findFirst := func(lowest priority) int {
		index, _ := slices.BinarySearchFunc(ranked, lowest, func(point restore.Point, target priority) int { return int(priorities[point.ID] - target) })
		return index
	}
	deleteCount, firstRequired, quota := findFirst(priorityRecent), findFirst(priorityRequired), r.getPolicy().Quota.Value()
	overQuotaCount, size, err := restore.CountPointsOverQuota(ctx, ranked[deleteCount:firstRequired], ranked[firstRequired:], quota)
	if err != nil {
		return points, err
	}
	var quotaErr error
	if deleteCount += overQuotaCount; size > quota {
		quotaErr = fmt.Errorf("the baselines and newest points alone take %d bytes, which is over the quota", size)
	}
	idsToDelete := map[string]bool{}
	for _, point := range ranked[:deleteCount] {
		idsToDelete[point.ID] = true
	}
	for _, tracker := range trackers {
		tracker.removePoints(idsToDelete, priorities)
	}
	err = dir.DeletePoints(ctx, slices.DeleteFunc(ranked, func(point restore.Point) bool { return !idsToDelete[point.ID] }))
	return slices.DeleteFunc(points, func(point restore.Point) bool { return idsToDelete[point.ID] }), errors.Join(err, quotaErr)
}

func buildStatus(points []restore.Point) v1alpha1.RestorePointsStatus {
	status := v1alpha1.RestorePointsStatus{Count: int64(len(points))}
	for _, point := range points[max(0, len(points)-recentPointCount):] {
		status.Recent = append(status.Recent, v1alpha1.RestorePoint{
			ID: point.ID, Time: metav1.NewTime(point.Time.Truncate(time.Second)), Owner: point.Owner, Reason: point.Label(), LeftOut: int64(point.Omitted.Count),
		})
	}
	return status
}
