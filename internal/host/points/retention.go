package points

import (
	"context"
	"maps"
	"slices"
	"time"

	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/message"
	"wardcouncil.io/ward/internal/restore"
	"wardcouncil.io/ward/internal/restore/history"
)

// maxSessionPoints bounds a session's pinned points in a directory, other than those that an undo needs.
const maxSessionPoints = 500

// priority orders points for retention. The quota deletes the lowest first.
type priority int

const (
	priorityExpired priority = iota
	priorityRecent
	priorityPinned
	// priorityTurnStart and priorityOthersWork are for the points that an undo needs. Only the quota deletes them.
	priorityTurnStart
	priorityOthersWork
	// priorityEndedSession is for the baseline and the newest point of a session that has ended.
	priorityEndedSession
	priorityRequired
)

// assignDefaultPriorities ranks points that no session of this host owns: manual ones, and those of another Ward.
func (r *Registry) assignDefaultPriorities(points []restore.Point) map[string]priority {
	priorities, countByOwner := map[string]priority{}, map[string]int32{}
	for _, point := range slices.Backward(points) {
		switch countByOwner[point.Owner]++; {
		case r.options.IsExpired(point.Time):
			priorities[point.ID] = priorityExpired
		case countByOwner[point.Owner] == 1:
			priorities[point.ID] = priorityRequired
		case point.Owner != restore.OwnerManual || countByOwner[point.Owner] <= r.getPolicy().Keep:
			priorities[point.ID] = priorityPinned
		}
	}
	return priorities
}

// assignPriorities sets the entries of the session's points in priorities. The caller holds the lock.
func (t *Tracker) assignPriorities(priorities map[string]priority) {
	info, keepCount, countByDir := t.session.GetInfo(), int(t.registry.getPolicy().Keep), map[string]int{}
	for _, point := range slices.Backward(t.list.Points) {
		newerCount := countByDir[point.Path]
		countByDir[point.Path]++
		isBoundary := newerCount == 0 || slices.Contains(point.PinReasons, hostapi.PinBaseline)
		// A queued job may yet pin the point that precedes its own.
		isPinned := len(point.PinReasons) > 0 || point.SavedCount > 0 || point.EndSeq >= info.ReviewedSeq || newerCount <= t.queuedCount
		switch {
		case isBoundary && !info.HasEnded:
			priorities[point.ID] = priorityRequired
		case isBoundary:
			priorities[point.ID] = priorityEndedSession
		case slices.Contains(point.PinReasons, hostapi.PinOthersWork):
			priorities[point.ID] = priorityOthersWork
		case slices.Contains(point.PinReasons, hostapi.PinTurnStart):
			priorities[point.ID] = priorityTurnStart
		case isPinned && newerCount < maxSessionPoints || slices.Contains(point.PinReasons, hostapi.PinAccepted):
			priorities[point.ID] = priorityPinned
		case newerCount < keepCount:
			priorities[point.ID] = priorityRecent
		default:
			priorities[point.ID] = priorityExpired
		}
	}
}

// adoptPoints reconciles the list with stored, the points that dir had at listedAt. A crash or the user may have
// changed those. The caller does not hold the lock.
func (t *Tracker) adoptPoints(dir string, stored []restore.Point, listedAt time.Time) {
	storedIDs := map[string]bool{}
	for _, point := range stored {
		storedIDs[point.ID] = true
	}
	isUnlisted := func(point restore.Point) bool {
		return point.Owner == t.sessionName && t.list.find(point.ID) == nil && t.queuedCount == 0
	}
	// A point's time is set just before its ref is written, so only a clearly older one can have been deleted.
	isDeleted := func(point hostapi.Point) bool {
		return point.Path == dir && !storedIDs[point.ID] && point.Time.Before(listedAt.Add(-time.Minute))
	}
	var differs bool
	t.session.Read(func() {
		differs = slices.ContainsFunc(stored, isUnlisted) || slices.ContainsFunc(t.list.Points, isDeleted)
	})
	if !differs {
		return
	}
	_ = t.session.Update(func() error { // the session reports a journal error
		t.list.Points = slices.DeleteFunc(t.list.Points, isDeleted)
		for _, point := range stored {
			if isUnlisted(point) {
				t.list.add(point, dir, t.registry.options.Text.MaskText)
			}
		}
		slices.SortStableFunc(t.list.Points, func(a, b hostapi.Point) int { return a.Time.Compare(b.Time) })
		return nil
	})
}

// removePoints removes idsToDelete from the list. A point whose priority is now higher than in priorities is retained,
// as are all if the journal fails, and its entry in idsToDelete is set to false. The caller does not hold the lock.
func (t *Tracker) removePoints(idsToDelete map[string]bool, priorities map[string]priority) {
	var ownIDs []string
	t.session.Read(func() {
		for _, point := range t.list.Points {
			if idsToDelete[point.ID] {
				ownIDs = append(ownIDs, point.ID)
			}
		}
	})
	if len(ownIDs) == 0 {
		return
	}
	err := t.session.Update(func() error {
		current := map[string]priority{}
		t.assignPriorities(current)
		t.list.Points = slices.DeleteFunc(t.list.Points, func(point hostapi.Point) bool {
			idsToDelete[point.ID] = idsToDelete[point.ID] && current[point.ID] <= priorities[point.ID]
			if idsToDelete[point.ID] && priorities[point.ID] >= priorityPinned {
				t.session.LogActivity(message.PointPruned.New(point.ShortID()))
			}
			if idsToDelete[point.ID] && priorities[point.ID] >= priorityTurnStart {
				t.list.PrunedCount, t.list.UnreportedPrunedCount = t.list.PrunedCount+1, t.list.UnreportedPrunedCount+1
			}
			return idsToDelete[point.ID]
		})
		return nil
	})
	if err != nil {
		for _, id := range ownIDs {
			idsToDelete[id] = false
		}
	}
}

// DeleteAll deletes the points of a session that is being deleted, in the background. Any that it misses expire by
// their age. The caller holds the lock.
func (t *Tracker) DeleteAll() {
	registry, directories, lastJobDone := t.registry, slices.Collect(maps.Values(t.directories)), t.lastJobDone
	if len(directories) == 0 {
		return
	}
	registry.startJob(func(ctx context.Context) {
		if lastJobDone != nil {
			<-lastJobDone
		}
		registry.pruneMu.Lock()
		defer registry.pruneMu.Unlock()
		if err := registry.getHistoryStore().DeleteLogs(func(log *history.Log) bool { return log.Session == t.sessionName }); err != nil {
			registry.options.Log.Error(err, "Cannot delete a session's history of changes", "session", t.sessionName)
		}
		for _, dir := range directories {
			points, err := dir.ListOwnPoints(ctx)
			if err == nil {
				err = dir.DeletePoints(ctx, slices.DeleteFunc(points, func(point restore.Point) bool { return point.Owner != t.sessionName }))
			}
			if err != nil {
				registry.options.Log.Error(err, "Cannot delete a session's restore points", "session", t.sessionName)
			}
			registry.schedulePruning(dir)
		}
	})
}
