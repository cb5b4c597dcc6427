package undo

import (
	"cmp"
	"context"
	"slices"
	"time"

	"wardcouncil.io/ward/internal/restore"
	"wardcouncil.io/ward/internal/restore/history"
)

type callKey struct {
	session string
	number  int64
}

// revertedIndex says what the undos that are in effect have reverted.
type revertedIndex struct {
	undosByCall map[callKey]history.Records
	isReversed  map[string]bool
}

func indexReverted(records history.Records) revertedIndex {
	index := revertedIndex{undosByCall: map[callKey]history.Records{}, isReversed: map[string]bool{}}
	for _, record := range slices.Backward(records) {
		if record.Undo == nil || index.isReversed[record.Undo.ID] {
			continue
		}
		for _, id := range record.Undo.Undos {
			index.isReversed[id] = true
		}
		for _, number := range record.Undo.Calls {
			key := callKey{record.Session, number}
			index.undosByCall[key] = append(index.undosByCall[key], record)
		}
	}
	return index
}

// hasChange reports whether an undo has reverted change, which is one of record's.
func (i revertedIndex) hasChange(record history.Record, change history.Change) bool {
	if record.Undo != nil {
		return i.isReversed[record.Undo.ID]
	}
	return slices.ContainsFunc(i.undosByCall[callKey{record.Session, change.Call}], func(undo history.Record) bool {
		// A call that was running during the undo may have made further changes after it.
		return !record.Time.After(undo.Time) || slices.ContainsFunc(undo.ListAllChanges(), func(reverting history.Change) bool {
			return reverting.Path == change.Path && reverting.Before == change.After
		})
	})
}

// recordedChange is a change with the record that has it.
type recordedChange struct {
	history.Change
	record *history.Record
}

func (c recordedChange) getCall() history.Call { return c.record.FindCall(c.Call) }

// listAgentChanges returns the changes by calls that no undo has reverted, oldest first.
func listAgentChanges(records history.Records) (changes []recordedChange) {
	reverted := indexReverted(records)
	for index := range records {
		record, firstIndex := &records[index], len(changes)
		for _, change := range record.ListAllChanges() {
			if change.Call != 0 && !reverted.hasChange(*record, change) {
				changes = append(changes, recordedChange{change, record})
			}
		}
		slices.SortStableFunc(changes[firstIndex:], func(a, b recordedChange) int { return cmp.Compare(a.Call, b.Call) })
	}
	return changes
}

// splitLastUnit separates the changes of the last turn, or of the last call if isStep is true, from the rest.
func splitLastUnit(changes []recordedChange, isStep bool) (unit, rest []recordedChange) {
	last := changes[len(changes)-1]
	turnNumber := last.getCall().Turn.Number
	for _, change := range changes {
		if change.record.Session == last.record.Session && (change.Call == last.Call || !isStep && change.getCall().Turn.Number == turnNumber) {
			unit = append(unit, change)
		} else {
			rest = append(rest, change)
		}
	}
	return unit, rest
}

// selectAgentChangesSince returns the changes after point. For a session's point, it excludes those of sessions that ran in
// parallel with that session.
func selectAgentChangesSince(records history.Records, point restore.Point) []recordedChange {
	startTimes, lastChangeTime := map[string]time.Time{}, time.Time{}
	for _, record := range records {
		if startTimes[record.Session] = cmp.Or(startTimes[record.Session], record.Time); record.Session == point.Owner && len(record.Calls) > 0 {
			lastChangeTime = record.Time
		}
	}
	return slices.DeleteFunc(listAgentChanges(records), func(change recordedChange) bool {
		isParallel := change.record.Session != point.Owner && startTimes[change.record.Session].Before(lastChangeTime)
		return isParallel || change.record.Point == point.ID || !change.record.Time.After(point.Time)
	})
}

// selectUndosSince returns the records of the undo that followed point, and of the later undos in the same directories.
func selectUndosSince(records history.Records, point restore.Point) (undos history.Records) {
	reverted := indexReverted(records)
	var first history.Record
	for _, record := range records {
		// A point is reused while nothing changes, so several undos may follow it.
		if record.Undo != nil && record.Point == point.ID && (first.Undo == nil || !reverted.isReversed[record.Undo.ID]) {
			first = record
		}
	}
	if first.Undo == nil {
		return nil
	}
	isAffected := map[string]bool{}
	for _, record := range records {
		isAffected[record.Dir] = isAffected[record.Dir] || record.Undo != nil && record.Undo.ID == first.Undo.ID
	}
	return slices.DeleteFunc(slices.Clone(records), func(record history.Record) bool {
		return record.Undo == nil || record.Time.Before(first.Time) || !isAffected[record.Dir]
	})
}

// listUndoChanges returns the changes of undos, once each although several logs have them.
func listUndoChanges(undos history.Records) (changes []recordedChange) {
	isListed := map[[2]string]bool{}
	for index := range undos {
		record := &undos[index]
		if key := [2]string{record.Undo.ID, record.Dir}; !isListed[key] {
			isListed[key] = true
			for _, change := range record.ListAllChanges() {
				changes = append(changes, recordedChange{change, record})
			}
		}
	}
	return changes
}

// listRecordsUntilNow returns the scope's records, with one for each log whose last point was followed by calls that have not
// reported a result. That is so in the middle of a call, after an interrupt, and if the daemon has stopped.
func (p *planner) listRecordsUntilNow(ctx context.Context) (history.Records, error) {
	records := slices.Clone(p.scope.records)
	for _, log := range p.scope.logs {
		own, _ := log.Read() // Open has read them
		last, _ := own.FindLastPoint()
		if len(last.Running) == 0 {
			continue
		}
		previous, isRetained, err := p.findOwnPoint(ctx, log.Dir, last.Point)
		if err != nil {
			return nil, err
		} else if !isRetained {
			continue
		}
		current, err := p.getCurrent(ctx, log.Dir)
		if err != nil {
			return nil, err
		}
		changes, err := history.ListChanges(ctx, p.scope.OpenSnapshotter(log.Dir), previous, current, last.Time)
		if err != nil {
			return nil, err
		}
		var authors []history.Author
		for _, call := range last.Running {
			authors = append(authors, history.Author{Call: call, EndTime: last.Time.Add(history.MaxUnfinishedDuration)})
		}
		open := history.Record{Session: log.Session, Dir: log.Dir, Time: time.Now(), Turn: last.Turn, Running: last.Running}
		open.Follow(last)
		open.Attribute(changes, authors, history.Others{Records: p.scope.records})
		open.Time = last.Time.Add(1) // so that a call that crashed long ago is not the newest work
		records = append(records, open)
	}
	records.SortByTime()
	return records, nil
}
