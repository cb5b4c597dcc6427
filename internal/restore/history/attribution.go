package history

import (
	"slices"
	"time"

	"wardcouncil.io/ward/internal/restore"
)

const (
	// MaxUnfinishedDuration is for how long a call that never reported a result is assumed to have run.
	MaxUnfinishedDuration = 15 * time.Minute
	// timestampTolerance is the allowed difference between an event's time and the ctime of a file that it wrote.
	timestampTolerance = time.Second
)

// Author is a call that may have written since the previous Record.
type Author struct {
	Call
	// StartTime and EndTime bound the time in which the call ran. Either is zero if it is not known.
	StartTime, EndTime time.Time
	// CanChange, if set, reports whether a call without Paths can have changed the file at a path that is relative to the
	// Record's Dir. isModification is false if the file was created or deleted.
	CanChange func(path string, isModification bool) bool
}

// canHaveWritten reports whether the call ran at changeTime, which is zero for a deleted file.
func (a Author) canHaveWritten(changeTime time.Time) bool {
	return changeTime.IsZero() || !changeTime.Before(a.StartTime.Add(-timestampTolerance)) &&
		(a.EndTime.IsZero() || !changeTime.After(a.EndTime.Add(timestampTolerance)))
}

// Others is what is known of other writers since the previous Record.
type Others struct {
	// Records are undos, and those of other sessions, in any directory. Older ones are ignored.
	Records Records
	// Running are the calls of other sessions that have no Record yet.
	Running []Call
}

// indexChanges returns the changes that others made between the previous record and record, by absolute path.
func (o Others) indexChanges(record Record) map[string][]Change {
	byPath, seenUndos := map[string][]Change{}, map[[2]string]bool{}
	for _, other := range o.Records {
		if other.Undo != nil {
			key := [2]string{other.Undo.ID, other.Dir}
			if seenUndos[key] {
				continue
			}
			seenUndos[key] = true
		} else if other.Session == record.Session {
			continue
		}
		if !other.Time.After(record.PreviousTime) || other.Time.After(record.Time) {
			continue
		}
		for _, change := range other.ListAllChanges() {
			// Of two calls that may have written a file, the one that names it, or else that started later, is its author.
			path := other.ResolvePath(change)
			if other.Undo != nil || change.Call != 0 && (other.PreviousTime.After(record.PreviousTime) || other.FindCall(change.Call).NamesPath(path)) {
				byPath[path] = append(byPath[path], change)
			}
		}
	}
	return byPath
}

// Attribute adds changes to r, each with its author, and sets r.Calls. authors are oldest first.
// A change that is partly another writer's is split.
func (r *Record) Attribute(changes []Change, authors []Author, others Others) {
	othersChanges := others.indexChanges(*r)
	add := func(change Change, before, after Version, author Call) {
		if change.Before, change.After, change.Call = before, after, author.Number; before == after {
			return
		}
		if r.AddChange(change); author.Number != 0 && r.FindCall(author.Number).Number == 0 {
			r.Calls = append(r.Calls, author)
		}
	}
	for _, change := range changes {
		path := r.ResolvePath(change)
		author := selectAuthor(authors, path, change)
		isNamed := author.NamesPath(path)
		if !isNamed && slices.ContainsFunc(others.Running, func(call Call) bool { return call.NamesPath(path) }) {
			author = Call{}
		}
		version := change.Before
		for _, other := range othersChanges[path] {
			if other.Call != 0 && (other.After == version || isNamed && other.After == change.After) {
				continue // the previous point already held it, or this call wrote it
			}
			add(change, version, other.Before, author)
			add(change, other.Before, other.After, Call{})
			version = other.After
		}
		add(change, version, change.After, author)
	}
}

// selectAuthor returns the call that changed the absolute path: of those that ran at its ctime, the newest that names the
// path, or else the newest that can have written it. It returns the zero Call if there is none.
func selectAuthor(authors []Author, path string, change Change) (selected Call) {
	if len(authors) == 0 {
		return Call{}
	}
	changeTime := ReadChangeTime(path)
	for _, author := range slices.Backward(authors) {
		if !author.canHaveWritten(changeTime) {
			continue
		} else if author.NamesPath(path) {
			return author.Call
		} else if len(author.Paths) == 0 && selected.Number == 0 &&
			(author.CanChange == nil || change.Path.IsDirectory() || author.CanChange(string(change.Path), change.GetStatus() == restore.Modified)) {
			selected = author.Call
		}
	}
	return selected
}
