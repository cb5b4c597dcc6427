package points

import (
	"context"
	"maps"
	"slices"

	"wardcouncil.io/ward/internal/diff"
	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/link"
	"wardcouncil.io/ward/internal/restore"
	"wardcouncil.io/ward/internal/restore/history"
)

// RangeChanges is what changed in one directory over a range of events.
type RangeChanges struct {
	// Inputs are unmasked, with paths relative to the directory.
	Inputs []diff.Input
	// IsComplete is false if a change in the range may precede the first point or follow the last.
	IsComplete bool
	omitted    [2]restore.Omissions
}

// HoldsPath reports whether Inputs would have a change of path.
func (c RangeChanges) HoldsPath(path string) bool {
	return !c.omitted[0].ContainsPath(path) && !c.omitted[1].ContainsPath(path)
}

// ListDirectories returns the directories in which the session has points, sorted. The caller holds the lock.
func (t *Tracker) ListDirectories() []string { return slices.Sorted(maps.Keys(t.directories)) }

// CompareRange returns the changes in dir over the events of request, for the paths that isVisible accepts.
// Each range starts at the point where the previous one ended, or earlier, so a late point loses no change.
// The caller does not hold the lock.
func (t *Tracker) CompareRange(ctx context.Context, dir string, request link.ChangesRequest, isVisible func(string) bool) (changes RangeChanges, err error) {
	ctx, cancel := context.WithTimeout(ctx, diffTimeout)
	defer cancel()
	listed, err := t.listPointsThrough(ctx, dir, request.EndSeq)
	if err != nil {
		return changes, err
	}
	timeline := &Timeline{tracker: t}
	t.session.Read(func() { timeline.directory = t.attachDirectory(dir) })
	first, last := findPointAt(listed, request.AfterSeq), findPointAt(listed, request.EndSeq)
	precedesWrites := func(point hostapi.Point) bool {
		return request.FirstWriteSeq == 0 || point.Seq <= request.FirstWriteSeq && !point.Late
	}
	// A point that was requested by AfterSeq ended the previous range, which therefore had all that it holds.
	for first > 0 && listed[first].Seq > request.AfterSeq && !precedesWrites(listed[first]) {
		first--
	}
	changes.IsComplete = (first > 0 || precedesWrites(listed[first])) && listed[last].EndSeq >= request.LastWriteSeq
	from, err := timeline.loadPoint(ctx, listed[first].Point)
	if err != nil {
		return changes, err
	}
	to, err := timeline.loadPoint(ctx, listed[last].Point)
	if changes.omitted = [2]restore.Omissions{from.Omitted, to.Omitted}; err != nil || from.ID == to.ID {
		return changes, err
	}
	comparison, err := timeline.directory.Compare(ctx, from, to)
	if err != nil {
		return changes, err
	}
	comparison.Changes = slices.DeleteFunc(comparison.Changes, func(change restore.Change) bool { return !changes.HoldsPath(change.Path) || !isVisible(change.Path) })
	records, _ := t.ReadHistory(ctx) // without it, every change is shown
	external := findExternalPaths(records, timeline.directory.Dir(), from.Seq, to.Seq)
	var listedInputs []diff.Input
	comparison.Changes = slices.DeleteFunc(comparison.Changes, func(change restore.Change) bool {
		if external[change.Path] {
			listedInputs = append(listedInputs, diff.Input{Path: change.Path, Status: diff.Status(change.Status), Omission: diff.External})
		}
		return external[change.Path]
	})
	changes.Inputs, err = comparison.ReadInputs(ctx)
	changes.Inputs = append(changes.Inputs, listedInputs...)
	return changes, err
}

// listPointsThrough returns the points of dir. If the session is live and none is as recent as endSeq, it creates one.
func (t *Tracker) listPointsThrough(ctx context.Context, dir string, endSeq int64) (listed []hostapi.Point, err error) {
	if !t.registry.isEnabled() {
		return nil, errNoPoints
	}
	if err := t.waitForJobs(ctx); err != nil {
		return nil, err
	}
	var queued *job
	if err := t.session.Stage(func() error {
		info := t.session.GetInfo()
		if listed = t.list.ListIn(dir); len(listed) == 0 {
			return errNoPoints
		}
		// In a directory that the session has left, each call is followed by a point.
		if listed[len(listed)-1].EndSeq < endSeq && !info.HasEnded && dir == info.Dir {
			queued = t.enqueueInBackground(dir, restore.Request{Reason: restore.ReasonComparison})
		}
		return nil
	}); err != nil || queued == nil {
		return listed, err
	}
	_, _ = queued.wait(ctx) // without the point, the range is not complete
	t.session.Read(func() { listed = t.list.ListIn(dir) })
	if len(listed) == 0 {
		return nil, errNoPoints
	}
	return listed, nil
}

// findPointAt returns the index of the first point that holds the files at the event seq or later, or else of the last.
func findPointAt(listed []hostapi.Point, seq int64) int {
	if index := slices.IndexFunc(listed, func(point hostapi.Point) bool { return point.EndSeq >= seq }); index >= 0 {
		return index
	}
	return len(listed) - 1
}

// findExternalPaths returns the paths of dir that, in the events (afterSeq, endSeq], changed only between two turns and
// with no call running, as by the user's editor or checkout.
func findExternalPaths(records history.Records, dir string, afterSeq, endSeq int64) map[string]bool {
	isExternal := map[string]bool{}
	var previous history.Record
	for _, record := range records {
		if record.Dir != dir || record.Undo != nil {
			continue
		}
		isBetweenTurns := previous.Turn.Number > 0 && record.Turn.Number != previous.Turn.Number && len(record.Calls)+len(previous.Running) == 0
		if previous = record; record.Seq <= afterSeq || record.Seq > endSeq {
			continue
		}
		for _, change := range record.Changes {
			wasExternal, isKnown := isExternal[string(change.Path)]
			isExternal[string(change.Path)] = isBetweenTurns && (wasExternal || !isKnown)
		}
	}
	return isExternal
}
