package undo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"wardcouncil.io/ward/internal/restore"
	"wardcouncil.io/ward/internal/restore/history"
)

// Request selects what to revert. The zero value selects the agent's last turn that changed files.
type Request struct {
	// IsStep selects the last call that changed files.
	IsStep bool `json:"step,omitempty"`
	// Point is a prefix of a point's id. It selects the agent's changes since that point or, if an undo took the point, that
	// undo and later ones.
	Point string `json:"point,omitempty"`
	// Session, if set, skips the turns and calls of other sessions.
	Session string `json:"session,omitempty"`
}

// Plan describes an undo. It has no Directories if there is nothing to revert.
type Plan struct {
	// Session and Turn are set unless the Request has a Point, and Call only for a step.
	Session string        `json:"session,omitempty"`
	Turn    history.Turn  `json:"turn,omitzero"`
	Call    *history.Call `json:"call,omitempty"`
	// Point is the id of the Request's point. IsReversal is true if an undo took it.
	Point      string `json:"point,omitempty"`
	IsReversal bool   `json:"reversal,omitempty"`
	// Unfinished are the calls that have not reported a result. All changes since they began count as theirs.
	Unfinished  []history.Call   `json:"unfinished,omitempty"`
	Directories []*DirectoryPlan `json:"directories"`
	// ReverseCommand is set once the plan has been applied.
	ReverseCommand string `json:"reverseCommand,omitempty"`

	changes []recordedChange
	undos   history.Records
}

// DirectoryPlan is the part of a Plan in one directory. Its paths are relative to Dir.
type DirectoryPlan struct {
	Dir string `json:"dir"`
	// Revert lists the files to restore or remove. Each Status is the change that is reverted, so an added file is removed.
	// A path with a trailing slash is a directory.
	Revert []restore.Change `json:"revert"`
	// RemovedRepositories are the nested repositories that the agent created, with a trailing slash. Revert has their content.
	RemovedRepositories []string `json:"removedRepositories,omitempty"`
	// Partial lists those of Revert that go back only as far as a change by someone else.
	Partial []string `json:"partial,omitempty"`
	// Conflicts lists the files that are left alone because someone else has changed them since.
	Conflicts []string `json:"conflicts,omitempty"`
	// Skipped lists the files that cannot be reverted.
	Skipped []restore.Omission `json:"skipped,omitempty"`
	// Others lists the remaining files that have changed since, none of them by what is reverted.
	Others []string `json:"others,omitempty"`
	// UndoPoint is the id of the point that was taken first, once the plan has been applied.
	UndoPoint string `json:"undoPoint,omitempty"`

	// changes are the recorded changes that the plan covers, oldest first.
	changes []recordedChange
	// source is the point before the first reverted change, or the nearest one that is retained.
	source, current restore.Point
	// unheld lists those of Revert whose present content current does not hold.
	unheld []string
}

func (d *DirectoryPlan) isEmpty() bool { return len(d.Revert)+len(d.Conflicts)+len(d.Skipped) == 0 }

// planner computes plans against one reading of each directory.
type planner struct {
	scope *Scope
	// readCurrent reads a directory, and currentByDir caches its results. No reading began before startTime.
	readCurrent  func(ctx context.Context, dir string) (restore.Point, error)
	currentByDir map[string]restore.Point
	startTime    time.Time
	// canSaveMore is true while files that the current point lacks may yet be saved.
	canSaveMore bool
}

func (s *Scope) newPlanner(readCurrent func(ctx context.Context, dir string) (restore.Point, error)) *planner {
	return &planner{scope: s, readCurrent: readCurrent, currentByDir: map[string]restore.Point{}, startTime: time.Now(), canSaveMore: true}
}

// Preview returns the plan for request. It changes nothing.
func (s *Scope) Preview(ctx context.Context, request Request) (*Plan, error) {
	return s.newPlanner(s.PreviewCurrentState).buildPlan(ctx, request)
}

func (p *planner) getCurrent(ctx context.Context, dir string) (current restore.Point, err error) {
	current, isCached := p.currentByDir[dir]
	if !isCached {
		if current, err = p.readCurrent(ctx, dir); err != nil {
			return current, fmt.Errorf("nothing was changed, because the current files of %s cannot be read or saved: %w", dir, err)
		}
		p.currentByDir[dir] = current
	}
	return current, nil
}

func (p *planner) findOwnPoint(ctx context.Context, dir, id string) (point restore.Point, isFound bool, err error) {
	points, err := p.scope.listOwnPoints(ctx, dir)
	if index := slices.IndexFunc(points, func(point restore.Point) bool { return point.ID == id }); index >= 0 {
		return points[index], true, nil
	}
	return point, false, err
}

func (p *planner) buildPlan(ctx context.Context, request Request) (*Plan, error) {
	if request.Point != "" {
		if request.IsStep {
			return nil, errors.New("an undo is either of one step or back to a point, not both")
		}
		return p.planSincePoint(ctx, request.Point)
	}
	records, err := p.listRecordsUntilNow(ctx)
	if err != nil {
		return nil, err
	}
	for rest := listAgentChanges(records); len(rest) > 0; {
		plan := &Plan{}
		plan.changes, rest = splitLastUnit(rest, request.IsStep)
		last := plan.changes[len(plan.changes)-1]
		if request.Session != "" && last.record.Session != request.Session {
			continue
		}
		call := last.getCall()
		if plan.Session, plan.Turn = last.record.Session, call.Turn; request.IsStep {
			plan.Call = &call
		}
		if err := p.planDirectories(ctx, plan); err != nil || len(plan.Directories) > 0 {
			return plan, err
		}
	}
	return &Plan{Directories: []*DirectoryPlan{}}, nil
}

func (p *planner) planSincePoint(ctx context.Context, prefix string) (*Plan, error) {
	point, err := p.scope.FindPoint(ctx, prefix)
	if err != nil {
		return nil, err
	}
	plan := &Plan{Point: point.ID, undos: selectUndosSince(p.scope.records, point)}
	if plan.IsReversal = len(plan.undos) > 0; plan.IsReversal {
		plan.changes = listUndoChanges(plan.undos)
	} else {
		records, err := p.listRecordsUntilNow(ctx)
		if err != nil {
			return nil, err
		}
		plan.changes = selectAgentChangesSince(records, point)
	}
	return plan, p.planDirectories(ctx, plan)
}

// planDirectories sets the Directories and the Unfinished calls of plan from its changes.
func (p *planner) planDirectories(ctx context.Context, plan *Plan) error {
	plan.Directories, plan.Unfinished = []*DirectoryPlan{}, nil
	changesByDir := map[string][]recordedChange{}
	for _, undo := range plan.undos {
		changesByDir[undo.Dir] = nil // an undo that changed no file can be reversed too
	}
	for _, change := range plan.changes {
		changesByDir[change.record.Dir] = append(changesByDir[change.record.Dir], change)
		isListed := func(call history.Call) bool { return call.Number == change.Call }
		if change.record.Point == "" && !slices.ContainsFunc(plan.Unfinished, isListed) {
			plan.Unfinished = append(plan.Unfinished, change.getCall())
		}
	}
	if err := p.mergeSubdirectories(ctx, changesByDir); err != nil {
		return err
	}
	for _, dir := range slices.Sorted(maps.Keys(changesByDir)) {
		if slices.ContainsFunc(plan.Directories, func(parent *DirectoryPlan) bool { return parent.removesDirectory(dir) }) {
			continue
		}
		directory, err := p.planDirectory(ctx, dir, changesByDir[dir])
		if err != nil {
			return err
		}
		if !directory.isEmpty() || plan.IsReversal {
			plan.Directories = append(plan.Directories, directory)
		}
	}
	return nil
}

// findSource returns the point that precedes the changes of record or, if that has been pruned, the newest earlier point
// of its session. If there is none, it returns current.
func (p *planner) findSource(ctx context.Context, record *history.Record, current restore.Point) (restore.Point, error) {
	id := record.Previous
	if record.Undo != nil {
		id = record.Point
	}
	points, err := p.scope.listOwnPoints(ctx, record.Dir)
	for _, point := range slices.Backward(points) {
		if point.ID == id || point.Owner == record.Session && point.Time.Before(record.PreviousTime) {
			return point, nil
		}
	}
	return current, err
}

// CompareLastTurn returns the changes of the turn that an undo would revert, with one comparison for each directory.
// A change is Unheld if a version of it has been pruned.
func (s *Scope) CompareLastTurn(ctx context.Context) (plan *Plan, comparisons []*restore.Comparison, err error) {
	if plan, err = s.Preview(ctx, Request{}); err != nil {
		return nil, nil, err
	}
	for _, directory := range plan.Directories {
		comparison, err := s.OpenSnapshotter(directory.Dir).Compare(ctx, directory.source, directory.current)
		if err != nil {
			return nil, nil, err
		}
		comparison.Changes = nil
		var blobIDs []string
		for path, changes := range groupByPath(directory.changes) {
			net := history.Change{Before: changes[0].Before, After: changes[len(changes)-1].After}
			isPrivate := slices.ContainsFunc(changes, func(change history.Change) bool { return change.Private || change.After.IsUnheld() })
			if net.Before != net.After && !history.Path(path).IsDirectory() {
				blobIDs = append(blobIDs, net.Before.ID, net.After.ID)
				comparison.Changes = append(comparison.Changes, restore.Change{
					Path: path, Status: net.GetStatus(), Private: isPrivate, Before: net.Before.FileVersion, After: net.After.FileVersion,
				})
			}
		}
		// The versions of a call that is still running are only in the current point.
		blobIDs = slices.DeleteFunc(blobIDs, func(id string) bool { return id == "" })
		isMissing, err := directory.source.FindMissingBlobs(ctx, blobIDs)
		if err == nil && len(isMissing) > 0 {
			isMissing, err = directory.current.FindMissingBlobs(ctx, slices.Collect(maps.Keys(isMissing)))
		}
		if err != nil {
			return nil, nil, err
		}
		for index, change := range comparison.Changes {
			comparison.Changes[index].Unheld = isMissing[change.Before.ID] || isMissing[change.After.ID]
		}
		slices.SortFunc(comparison.Changes, func(a, b restore.Change) int { return cmp.Compare(a.Path, b.Path) })
		comparisons = append(comparisons, comparison)
	}
	return plan, comparisons, nil
}
