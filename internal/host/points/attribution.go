package points

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"wardcouncil.io/ward/internal/host/loss"
	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/paths"
	"wardcouncil.io/ward/internal/restore"
	"wardcouncil.io/ward/internal/restore/history"
)

const (
	// formatterDelay is for how long after an edit a change of layout counts as part of it, as the agent's own hooks make it.
	formatterDelay = 10 * time.Second
	// layoutCharacters are those that formatters add, remove or replace.
	layoutCharacters = " \t\n,;()'\""
)

// directoryHistory is a session's log in one directory.
type directoryHistory struct {
	*history.Log
	// points caches the points that the next comparison needs, by id. Only the session's running job uses it.
	points map[string]restore.Point
}

func (r *Registry) getHistoryStore() history.Store { return history.NewStore(string(r.options.Home)) }

// ReadHistory returns the session's records in all of its directories, once the points that are queued now have been compared.
// The caller does not hold the lock.
func (t *Tracker) ReadHistory(ctx context.Context) (records history.Records, err error) {
	if err := t.waitForJobs(ctx); err != nil {
		return nil, err
	}
	var logs []*directoryHistory
	t.session.Read(func() { logs = slices.Collect(maps.Values(t.histories)) })
	for _, log := range logs {
		read, err := log.Read()
		if err != nil {
			return nil, err
		}
		records = append(records, read...)
	}
	records.SortByTime()
	return records, nil
}

// WaitForHistory returns once the points that are queued now, in any session, are in their logs, or ctx ends.
func (r *Registry) WaitForHistory(ctx context.Context) {
	for _, tracker := range r.options.ListTrackers() {
		_ = tracker.waitForJobs(ctx) // the reader then sees a call as still running
	}
}

// recordChanges compares the job's point with the previous one, and logs who changed what. The caller does not hold the lock.
func (t *Tracker) recordChanges(ctx context.Context, finished *job) error {
	log, dir := finished.history, finished.directory
	records, err := log.Read()
	if err != nil {
		return err
	}
	record := history.Record{
		Session: t.sessionName, Dir: dir.Dir(), Time: finished.pointTime, Seq: finished.request.Seq, Point: finished.point.ID,
		Turn: finished.turn, Running: finished.running,
	}
	last, hasLast := records.FindLastPoint()
	record.Follow(last)
	log.points[finished.point.ID] = finished.point
	defer maps.DeleteFunc(log.points, func(id string, _ restore.Point) bool { return id != record.Point && id != finished.turnStartID })
	var compareErr error
	defer func() {
		step := loss.Step{Previous: log.points[record.Previous], Current: finished.point, Record: record, Earlier: records, NotSaved: finished.notSaved}
		for _, call := range finished.authors {
			step.Calls = append(step.Calls, call.Call)
		}
		t.session.HandleStep(ctx, step)
	}()
	if hasLast && last.Point != record.Point {
		compareErr = t.attributeChanges(ctx, finished, records, &record)
	} else if hasLast && last.Turn.Number == record.Turn.Number && len(last.Running)+len(record.Running) == 0 {
		return nil
	}
	if err := log.Append(record); err != nil {
		return err
	}
	return compareErr
}

func (h *directoryHistory) findPoint(ctx context.Context, dir *directory, id string) (point restore.Point, err error) {
	point, isCached := h.points[id]
	if !isCached {
		if point, err = dir.FindPoint(ctx, id); err == nil {
			h.points[id] = point
		}
	}
	return point, err
}

// attributeChanges sets the changes of record, which follows records, and pins the previous point if it is the only copy
// of a version that they replace.
func (t *Tracker) attributeChanges(ctx context.Context, finished *job, records history.Records, record *history.Record) error {
	previous, err := finished.history.findPoint(ctx, finished.directory, record.Previous)
	if err != nil {
		return err
	}
	changes, err := history.ListChanges(ctx, finished.directory.Snapshotter, previous, finished.point, record.PreviousTime)
	if err != nil || len(changes) == 0 {
		return err
	}
	var authors []history.Author
	for _, call := range finished.authors {
		authors = append(authors, call.buildAuthor(record.PreviousTime, record.Time))
	}
	var others history.Others
	if len(authors) > 0 {
		others = t.findOtherWriters(record.Dir, record.PreviousTime)
	}
	record.Attribute(changes, authors, others)
	attributeFormatting(ctx, finished.point, records, record)
	if replacesOnlyCopy(ctx, finished, records, *record) {
		return t.session.Update(func() error { t.list.Pin(previous.ID, hostapi.PinOthersWork); return nil })
	}
	return nil
}

// findOtherWriters returns the undos, and the calls of other sessions, that may have written in dir after since.
func (t *Tracker) findOtherWriters(dir string, since time.Time) (others history.Others) {
	overlaps := func(other string) bool { return paths.Contains(dir, other) || paths.Contains(other, dir) }
	var logs []*directoryHistory
	t.registry.forEachTracker(func(other *directory) bool { return overlaps(other.Dir()) }, func(tracker *Tracker) {
		logs = slices.AppendSeq(logs, maps.Values(tracker.histories))
		for _, call := range tracker.list.Calls.Open {
			if tracker != t && call.Phase != callPending && overlaps(call.Dir) {
				others.Running = append(others.Running, call.Call)
			}
		}
	})
	for _, log := range logs {
		if overlaps(log.Dir) && log.GetModificationTime().After(since.Add(-time.Second)) {
			records, _ := log.Read() // that log's own session reports the error
			firstNewer, _ := slices.BinarySearchFunc(records, since, func(record history.Record, since time.Time) int { return record.Time.Compare(since) })
			others.Records = append(others.Records, records[firstNewer:]...)
		}
	}
	others.Records.SortByTime()
	return others
}

// attributeFormatting gives an edit of the previous record the changes of layout that directly followed it. A formatter in
// the agent's own hooks runs concurrently with Ward's hook, so the point after the edit may precede it.
func attributeFormatting(ctx context.Context, point restore.Point, records history.Records, record *history.Record) {
	last, _ := records.FindLastPoint()
	readSignificant := func(version history.Version) []byte {
		content, _ := point.ReadBlob(ctx, version.ID) // nil is never treated as equal
		return slices.DeleteFunc(content, func(char byte) bool { return strings.IndexByte(layoutCharacters, char) >= 0 })
	}
	for index, change := range record.Changes {
		path := record.ResolvePath(change)
		callIndex := slices.IndexFunc(last.Calls, func(call history.Call) bool { return call.NamesPath(path) })
		if callIndex < 0 || change.Call != 0 || last.Turn.Number != record.Turn.Number || change.Before.ID == "" || change.After.ID == "" ||
			change.Before.ID == change.After.ID || history.ReadChangeTime(path).Sub(last.Time) > formatterDelay {
			continue
		}
		if before := readSignificant(change.Before); len(before) > 0 && bytes.Equal(before, readSignificant(change.After)) {
			call := last.Calls[callIndex]
			if record.Changes[index].Call = call.Number; record.FindCall(call.Number).Number == 0 {
				record.Calls = append(record.Calls, call)
			}
		}
	}
}

// replacesOnlyCopy reports whether record replaces a version that the agent did not write, and that the turn's first point lacks.
func replacesOnlyCopy(ctx context.Context, finished *job, records history.Records, record history.Record) bool {
	if record.Previous == finished.turnStartID {
		return false
	}
	agentVersions := map[history.Path]history.Version{}
	for _, earlier := range slices.Backward(records) {
		if earlier.Undo == nil && earlier.Turn.Number != record.Turn.Number {
			break
		}
		for _, change := range slices.Backward(earlier.Changes) {
			if _, isFound := agentVersions[change.Path]; !isFound && change.Call != 0 {
				agentVersions[change.Path] = change.After
			}
		}
	}
	replaced := map[string]restore.FileVersion{}
	for _, change := range record.Changes {
		// A program that keeps rewriting an ignored file, such as a log, would otherwise pin every point.
		isChurn := change.Call == 0 && change.Private && change.After.Exists()
		if change.Before.ID != "" && !isChurn && agentVersions[change.Path] != change.Before {
			replaced[string(change.Path)] = change.Before.FileVersion
		}
	}
	if len(replaced) == 0 {
		return false
	}
	turnStart, err := finished.history.findPoint(ctx, finished.directory, finished.turnStartID)
	if err != nil {
		return true
	}
	held, err := turnStart.FindVersions(ctx, slices.Collect(maps.Keys(replaced)))
	maps.DeleteFunc(replaced, func(path string, version restore.FileVersion) bool { return held[path] == version })
	return err != nil || len(replaced) > 0
}

// deleteOrphanedHistory deletes the expired logs in dir of sessions that no longer exist, as after the loss of a journal.
func (r *Registry) deleteOrphanedHistory(dir *directory) error {
	hasSession := map[string]bool{}
	for _, tracker := range r.options.ListTrackers() {
		hasSession[tracker.sessionName] = true
	}
	return r.getHistoryStore().DeleteLogs(func(log *history.Log) bool {
		return log.Dir == dir.Dir() && !hasSession[log.Session] && r.options.IsExpired(log.GetModificationTime())
	})
}
