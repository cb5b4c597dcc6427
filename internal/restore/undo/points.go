package undo

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"wardcouncil.io/ward/internal/paths"
	"wardcouncil.io/ward/internal/restore"
	"wardcouncil.io/ward/internal/restore/history"
)

// minIDLength is the length of the shortest prefix that restore.FindByIDPrefix accepts.
const minIDLength = 4

// ListPoints returns the points of the directory, and those that its sessions have in other directories, oldest first.
func (s *Scope) ListPoints(ctx context.Context) ([]restore.Point, error) {
	if s.listed != nil {
		return s.listed, nil
	}
	points, err := s.OpenSnapshotter(s.dir).ListPoints(ctx)
	if err != nil {
		return nil, err
	}
	isListedDir, isOwner := map[string]bool{s.dir: true}, map[string]bool{restore.OwnerUndo: true}
	for _, point := range points {
		isListedDir[point.Dir()] = true
	}
	for _, log := range s.logs {
		isOwner[log.Session] = true
	}
	for _, log := range s.logs {
		if isListedDir[log.Dir] {
			continue
		}
		isListedDir[log.Dir] = true
		others, err := s.listOwnPoints(ctx, log.Dir)
		if err != nil {
			return nil, err
		}
		for _, point := range others {
			if isOwner[point.Owner] {
				points, s.isElsewhere[point.ID] = append(points, point), true
			}
		}
	}
	slices.SortStableFunc(points, func(a, b restore.Point) int { return a.Time.Compare(b.Time) })
	s.listed = points
	return points, nil
}

// FindCommonDirectory returns the directory that both the scope's directory and a listed point cover. For a point of another
// worktree, it returns the point's directory.
func (s *Scope) FindCommonDirectory(point restore.Point) string {
	if s.isElsewhere[point.ID] {
		return point.Dir()
	}
	return s.OpenSnapshotter(s.dir).FindCommonDirectory(point)
}

// IsPointID reports whether an argument that may also be a path starts the id of a listed point.
func (s *Scope) IsPointID(ctx context.Context, argument string) (bool, error) {
	points, err := s.ListPoints(ctx)
	prefix := strings.ToLower(strings.TrimSpace(argument))
	return len(prefix) >= minIDLength && slices.ContainsFunc(points, func(point restore.Point) bool { return strings.HasPrefix(point.ID, prefix) }), err
}

// FindPoint returns the only listed point whose id has prefix.
func (s *Scope) FindPoint(ctx context.Context, prefix string) (restore.Point, error) {
	points, err := s.ListPoints(ctx)
	if err != nil {
		return restore.Point{}, err
	}
	return restore.FindByIDPrefix(points, getPointID, prefix)
}

// ResolvePath returns the absolute path of a file that is named relative to the directory. It does not follow a final symbolic link.
func (s *Scope) ResolvePath(path string) string {
	if !filepath.IsAbs(path) {
		path = filepath.Join(s.dir, path)
	}
	return filepath.Join(paths.ResolveSymlinks(filepath.Dir(filepath.Clean(path))), filepath.Base(path))
}

// findVersions returns the versions that point has of the files at or under the absolute path, by absolute path.
func findVersions(ctx context.Context, point restore.Point, path string) (map[string]restore.FileVersion, error) {
	if !paths.Contains(point.Dir(), path) {
		return nil, nil
	}
	relative, _ := filepath.Rel(point.Dir(), path) // both are absolute
	versions, err := point.FindVersions(ctx, []string{relative})
	byAbsolutePath := make(map[string]restore.FileVersion, len(versions))
	for name, version := range versions {
		byAbsolutePath[filepath.Join(point.Dir(), name)] = version
	}
	return byAbsolutePath, err
}

// ListPointsWithPath returns the newest point of each version of the file or directory at path, newest first, up to limit of them.
func (s *Scope) ListPointsWithPath(ctx context.Context, path string, limit int) (found []restore.Point, err error) {
	var seen []map[string]restore.FileVersion
	err = s.forEachPointWithPath(ctx, path, func(point restore.Point, versions map[string]restore.FileVersion) (bool, error) {
		if !slices.ContainsFunc(seen, func(other map[string]restore.FileVersion) bool { return maps.Equal(other, versions) }) {
			found, seen = append(found, point), append(seen, versions)
		}
		return len(found) < limit, nil
	})
	return found, err
}

// FindPointToRestore returns the newest point that has a file at or under path that is now missing or different.
// If there is none, it returns the newest point that has path.
func (s *Scope) FindPointToRestore(ctx context.Context, path string) (found restore.Point, err error) {
	currentByDir := map[string]map[string]restore.FileVersion{}
	err = s.forEachPointWithPath(ctx, path, func(point restore.Point, versions map[string]restore.FileVersion) (bool, error) {
		current, isRead := currentByDir[point.Dir()]
		if !isRead && paths.Exists(s.ResolvePath(path)) {
			preview, err := s.PreviewCurrentState(ctx, point.Dir())
			if err != nil {
				return false, err
			}
			if current, err = findVersions(ctx, preview, s.ResolvePath(path)); err != nil {
				return false, err
			}
			currentByDir[point.Dir()] = current
		}
		maps.DeleteFunc(versions, func(name string, version restore.FileVersion) bool { return current[name] == version })
		if len(versions) > 0 || found.ID == "" {
			found = point
		}
		return len(versions) == 0, nil
	})
	return found, err
}

// forEachPointWithPath calls visit for each point that has path, newest first, while it returns true. It is an error if there is none.
func (s *Scope) forEachPointWithPath(ctx context.Context, path string, visit func(restore.Point, map[string]restore.FileVersion) (bool, error)) error {
	points, err := s.ListPoints(ctx)
	if err != nil {
		return err
	}
	absolutePath, notFoundErr := s.ResolvePath(path), fmt.Errorf("there is no restore point %q here, and no point has a file of that name", path)
	for _, point := range slices.Backward(points) {
		versions, err := findVersions(ctx, point, absolutePath)
		if err != nil {
			return err
		} else if len(versions) == 0 {
			continue
		}
		notFoundErr = nil
		if shouldContinue, err := visit(point, versions); err != nil || !shouldContinue {
			return err
		}
	}
	return notFoundErr
}

// Sequel is what followed a point, up to the next point of its session that is retained.
type Sequel struct {
	// Turn is zero for a point that no session took.
	Turn history.Turn `json:"turn,omitzero"`
	// Calls are those that changed files, and any that has not finished.
	Calls []history.Call `json:"calls,omitempty"`
	// Changes are by Calls, or by the undo, and OthersChanges by anyone else. Their paths are relative to the point's directory.
	Changes       []restore.Change `json:"changes,omitempty"`
	OthersChanges []restore.Change `json:"othersChanges,omitempty"`
	// IsUndo is true if `ward undo` followed, and IsUndone if one has reverted all of Changes.
	IsUndo   bool `json:"undo,omitempty"`
	IsUndone bool `json:"undone,omitempty"`
}

// DescribeSequels returns what followed each of points, by id. points must be the result of ListPoints.
func (s *Scope) DescribeSequels(points []restore.Point) map[string]*Sequel {
	sequels := map[string]*Sequel{}
	for _, point := range points {
		sequels[point.ID] = &Sequel{}
	}
	reverted := indexReverted(s.records)
	for _, log := range s.logs {
		records, _ := log.Read() // Open has read them
		// undoResults has the versions that undos have written since the last point, which are not listed again.
		current, undoResults := &Sequel{}, map[history.Path]history.Version{}
		for _, record := range records {
			sequel := sequels[record.Point]
			if record.Undo != nil {
				for _, change := range record.Changes {
					undoResults[change.Path] = change.After
				}
				if sequel != nil {
					*sequel = Sequel{IsUndo: true}
					sequel.addChanges(record, reverted)
				}
				continue
			}
			record.Changes = slices.DeleteFunc(slices.Clone(record.Changes), func(change history.Change) bool {
				version, isFound := undoResults[change.Path]
				return isFound && change.Call == 0 && version == change.After
			})
			clear(undoResults)
			if current.addChanges(record, reverted); sequel != nil {
				current, sequel.Turn = sequel, record.Turn
			}
		}
		last, _ := records.FindLastPoint()
		for _, call := range last.Running {
			current.addCall(call)
		}
	}
	for _, sequel := range sequels {
		sequel.Changes, sequel.OthersChanges = mergeChanges(sequel.Changes), mergeChanges(sequel.OthersChanges)
	}
	return sequels
}

func (q *Sequel) addChanges(record history.Record, reverted revertedIndex) {
	for _, change := range record.Changes {
		listed := restore.Change{Path: string(change.Path), Status: change.GetStatus(), Private: change.Private}
		if change.Call == 0 && record.Undo == nil {
			q.OthersChanges = append(q.OthersChanges, listed)
			continue
		}
		q.IsUndone = (q.IsUndone || len(q.Changes) == 0) && reverted.hasChange(record, change)
		q.Changes = append(q.Changes, listed)
	}
	for _, call := range record.Calls {
		q.addCall(call)
	}
}

func (q *Sequel) addCall(call history.Call) {
	if !slices.ContainsFunc(q.Calls, func(other history.Call) bool { return other.Number == call.Number }) {
		call.Turn, call.Paths = history.Turn{}, nil
		q.Calls = append(q.Calls, call)
	}
}

// mergeChanges returns one change for each path of changes, which are oldest first, with the net status.
func mergeChanges(changes []restore.Change) (merged []restore.Change) {
	indexByPath := map[string]int{}
	for _, change := range changes {
		index, isFound := indexByPath[change.Path]
		switch {
		case !isFound:
			indexByPath[change.Path], merged = len(merged), append(merged, change)
		case change.Status == restore.Deleted:
			merged[index].Status = restore.Deleted
		case merged[index].Status == restore.Deleted:
			merged[index].Status = restore.Modified
		}
	}
	return merged
}
