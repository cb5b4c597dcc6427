package history

import (
	"cmp"
	"maps"
	"slices"
)

// Origin says who wrote the last recorded version of a file.
type Origin struct {
	// Version is zero if the file was deleted.
	Version Version
	// IsWritten is true if the session wrote this version. Content that it only moved does not count.
	IsWritten bool
	// IsCreated is true if the session created the file, and wrote each of its versions.
	IsCreated bool
}

// FindOrigins returns the origin of each file that has changed during the session, by absolute path. r must be the records of
// one session. Any other file is not the session's work.
func (r Records) FindOrigins() map[string]Origin {
	origins, isOwnBlob := map[string]Origin{}, map[string]bool{}
	for _, record := range r {
		if record.Undo != nil {
			continue // the next record has its changes too
		}
		for _, change := range record.Changes {
			if _, isKnown := isOwnBlob[change.Before.ID]; !isKnown && change.Before.ID != "" {
				isOwnBlob[change.Before.ID] = false
			}
		}
		for _, change := range record.Changes {
			isWritten, isKnown := isOwnBlob[change.After.ID]
			if !isKnown {
				isWritten = change.Call != 0 && change.After.Exists()
			}
			if change.After.ID != "" {
				isOwnBlob[change.After.ID] = isWritten
			}
			path := record.ResolvePath(change)
			origins[path] = Origin{Version: change.After, IsWritten: isWritten, IsCreated: isWritten && (!change.Before.Exists() || origins[path].IsCreated)}
		}
	}
	return origins
}

// TurnChange is the net effect of a turn's calls on one file. Call is the last of them.
type TurnChange struct {
	Change
	// The last change happened after the event AfterSeq, and no later than the event EndSeq.
	AfterSeq, EndSeq int64
}

// ListTurnChanges returns what the session's calls have changed in dir in its last turn, sorted by path.
// r must be the records of one session.
func (r Records) ListTurnChanges(dir string) []TurnChange {
	last, _ := r.FindLastPoint()
	byPath := map[Path]TurnChange{}
	for _, record := range r {
		if record.Dir != dir || record.Turn.Number != last.Turn.Number {
			continue
		}
		for _, change := range record.Changes {
			if change.Call == 0 || record.FindCall(change.Call).Turn.Number != last.Turn.Number {
				continue
			}
			if earlier, isFound := byPath[change.Path]; isFound {
				change.Before = earlier.Before
			}
			byPath[change.Path] = TurnChange{Change: change, AfterSeq: record.PreviousSeq, EndSeq: record.Seq}
		}
	}
	maps.DeleteFunc(byPath, func(_ Path, change TurnChange) bool { return change.Before == change.After })
	return slices.SortedFunc(maps.Values(byPath), func(a, b TurnChange) int { return cmp.Compare(a.Path, b.Path) })
}
