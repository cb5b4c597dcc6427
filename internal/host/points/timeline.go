package points

import (
	"context"
	"slices"

	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/message"
	"wardcouncil.io/ward/internal/restore"
	"wardcouncil.io/ward/internal/restore/history"
	"wardcouncil.io/ward/internal/transcript"
)

// Timeline is a copy of the points of one of a session's directories, up to a stop. Its methods need no lock.
type Timeline struct {
	// Current is the point of the stop.
	Current restore.Point

	tracker   *Tracker
	directory *directory
	points    []hostapi.Point
	// records are those of the directory. They are read at the first use.
	records history.Records
}

// OpenTimeline waits for the point of dir at the Stop event stopSeq. The caller does not hold the lock.
func (t *Tracker) OpenTimeline(ctx context.Context, dir string, stopSeq int64) (*Timeline, error) {
	if !t.registry.isEnabled() {
		return nil, message.PointsDisabled.New().AsError()
	}
	if err := t.session.Stage(func() error {
		if dir != t.session.GetInfo().Dir { // the event requests a point of only that directory
			t.enqueueInBackground(dir, restore.Request{Reason: restore.ReasonTurnEnd})
		}
		return nil
	}); err != nil {
		return nil, err
	}
	if err := t.waitForJobs(ctx); err != nil {
		return nil, err
	}
	timeline := &Timeline{tracker: t}
	var missedReason message.Message
	t.session.Read(func() {
		timeline.directory, timeline.points, missedReason = t.attachDirectory(dir), t.list.ListIn(dir), t.list.Missed.GetReason()
	})
	index := slices.IndexFunc(timeline.points, func(point hostapi.Point) bool { return point.EndSeq >= stopSeq })
	if index < 0 {
		return nil, message.PointMissed.New(missedReason).AsError()
	}
	var err error
	timeline.points = timeline.points[:index+1]
	timeline.Current, err = timeline.loadPoint(ctx, timeline.points[index].Point)
	return timeline, err
}

// FindPoint returns the state of the directory at the event seq. If no point was taken between that event and the
// event endSeq, which may be zero, it returns the last earlier one.
func (l *Timeline) FindPoint(ctx context.Context, seq, endSeq int64) (restore.Point, error) {
	index := slices.IndexFunc(l.points, func(point hostapi.Point) bool { return point.EndSeq >= seq })
	if index >= 0 && endSeq > 0 && l.points[index].Seq >= endSeq {
		index--
	}
	if index < 0 {
		return restore.Point{}, message.NoTurnStartPoint.New().AsError()
	}
	return l.loadPoint(ctx, l.points[index].Point)
}

// loadPoint looks up a point that was read from the journal.
func (l *Timeline) loadPoint(ctx context.Context, point restore.Point) (restore.Point, error) {
	if point.IsReadable() {
		return point, nil
	}
	return l.directory.FindPoint(ctx, point.ID)
}

// PreviewCommit returns the directory as of a commit. scratchDir is an empty directory that must outlive the result.
func (l *Timeline) PreviewCommit(ctx context.Context, commit, scratchDir string) (restore.Point, error) {
	return l.directory.PreviewCommit(ctx, commit, hostapi.BuildPointLimits(l.tracker.registry.getPolicy()), scratchDir)
}

// ChangeFilter widens the result of ListAgentChanges. Its paths are relative to the directory.
type ChangeFilter interface {
	// IsGuarded reports whether a change of path counts even if the file is private.
	IsGuarded(path string) bool
	// MayBeAgents reports whether a change of path that no running call explains, up to the event endSeq, counts as the agent's.
	MayBeAgents(path string, endSeq int64) bool
}

// ListAgentChanges returns the files that differ between start, the point at the event startSeq, and Current.
// It omits private files, and those that only the user, a check or another session has changed.
func (l *Timeline) ListAgentChanges(ctx context.Context, start restore.Point, startSeq int64, filter ChangeFilter) (files []transcript.FileChange, err error) {
	if start.ID == l.Current.ID {
		return nil, nil
	}
	comparison, err := l.directory.CompareAll(ctx, start, l.Current)
	if err != nil {
		return nil, err
	}
	if l.records == nil {
		if l.records, err = l.tracker.ReadHistory(ctx); err != nil {
			return nil, err
		}
	}
	// A path maps to the last record in which the agent changed it, or to nil if only others did.
	lastRecords := map[string]*history.Record{}
	for index, record := range l.records {
		if record.Dir != l.directory.Dir() || record.Seq <= startSeq {
			continue
		}
		for _, change := range record.Changes {
			if _, isKnown := lastRecords[string(change.Path)]; change.Call != 0 || filter.MayBeAgents(string(change.Path), record.Seq) {
				lastRecords[string(change.Path)] = &l.records[index]
			} else if !isKnown {
				lastRecords[string(change.Path)] = nil
			}
		}
	}
	for _, change := range comparison.Changes {
		file := transcript.FileChange{
			Path: change.Path, IsAdded: change.Status == restore.Added, IsDeleted: change.Status == restore.Deleted, AfterSeq: startSeq, EndSeq: l.Current.Seq,
		}
		record, isKnown := lastRecords[change.Path]
		if record != nil {
			file.AfterSeq, file.EndSeq = record.PreviousSeq, record.Seq
		}
		if (record != nil || !isKnown) && !change.Unheld && (!change.Private || filter.IsGuarded(change.Path)) {
			files = append(files, file)
		}
	}
	return files, nil
}

// HasOtherAuthor reports whether anyone but the agent has changed a file since the point at the event seq.
// It must follow a call of ListAgentChanges that found a change.
func (l *Timeline) HasOtherAuthor(seq int64) bool {
	return slices.ContainsFunc(l.records, func(record history.Record) bool {
		return record.Dir == l.directory.Dir() && record.PreviousSeq >= seq &&
			slices.ContainsFunc(record.Changes, func(change history.Change) bool { return change.Call == 0 && !change.Private })
	})
}
