package undo

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/kballard/go-shellquote"

	"wardcouncil.io/ward/internal/restore"
	"wardcouncil.io/ward/internal/restore/history"
)

// Apply takes a point of each affected directory, reverts what request selects, and records that in the history.
func (s *Scope) Apply(ctx context.Context, request Request) (*Plan, error) {
	unlock, err := s.lockHistory()
	if err != nil {
		return nil, err
	}
	defer unlock()
	if s.records, err = readLogs(s.logs); err != nil {
		return nil, err
	}
	planner := s.newPlanner(func(ctx context.Context, dir string) (restore.Point, error) { return s.SaveCurrentState(ctx, dir, nil) })
	plan, err := planner.buildPlan(ctx, request)
	if err != nil || len(plan.Directories) == 0 {
		return plan, err
	}
	if err := planner.saveUnheldFiles(ctx, plan); err != nil || len(plan.Directories) == 0 {
		return plan, err
	}
	for _, directory := range plan.Directories {
		for _, change := range directory.Revert {
			if path := filepath.Join(directory.Dir, change.Path); history.ReadChangeTime(path).After(planner.startTime) {
				return nil, fmt.Errorf("nothing was changed, because %s is being written: stop the agent or the program that writes it, and try again", path)
			}
		}
		directory.UndoPoint = directory.current.ID
	}
	first := plan.Directories[0]
	plan.ReverseCommand = shellquote.Join("ward", "undo", first.current.ShortID(), "-C", first.Dir, "--yes")
	// An interrupt must not leave the files half reverted.
	var applyErr error
	for _, directory := range plan.Directories {
		applyErr = errors.Join(applyErr, directory.apply(context.WithoutCancel(ctx)))
	}
	if err := s.recordUndo(plan, applyErr == nil); err != nil {
		plan.ReverseCommand, applyErr = shellquote.Join("ward", "restore", first.current.ShortID(), "-C", first.Dir, "--yes"), errors.Join(applyErr, err)
	}
	if applyErr != nil {
		return nil, fmt.Errorf("%w\nsome files may have been changed; to reverse that: %s", applyErr, plan.ReverseCommand)
	}
	return plan, nil
}

// lockHistory excludes other undos, in any process.
func (s *Scope) lockHistory() (unlock func(), err error) {
	dir, err := os.Open(string(history.NewStore(s.options.Home)))
	if errors.Is(err, fs.ErrNotExist) {
		return func() {}, nil // there is nothing to undo
	} else if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(dir.Fd()), syscall.LOCK_EX); err != nil {
		return nil, errors.Join(err, dir.Close())
	}
	return func() { _ = dir.Close() }, nil
}

// saveUnheldFiles takes points that also hold the files that plan would overwrite and that an ordinary point omits. It then
// updates plan, which skips those that could not be saved.
func (p *planner) saveUnheldFiles(ctx context.Context, plan *Plan) error {
	for _, directory := range plan.Directories {
		if len(directory.unheld) == 0 {
			continue
		}
		saved, err := p.scope.SaveCurrentState(ctx, directory.Dir, directory.unheld)
		if err != nil {
			return fmt.Errorf("nothing was changed, because the current files of %s cannot be saved: %w", directory.Dir, err)
		}
		p.currentByDir[directory.Dir], p.canSaveMore = saved, false
	}
	if p.canSaveMore {
		return nil
	}
	return p.planDirectories(ctx, plan)
}

func (d *DirectoryPlan) apply(ctx context.Context) error {
	var directories, removals, writes []restore.Change
	for _, change := range d.Revert {
		if isDirectoryChange(change) {
			directories = append(directories, change)
		} else if change.Status == restore.Added {
			removals = append(removals, change)
		} else {
			writes = append(writes, change)
		}
	}
	removalErr := d.source.RevertChanges(ctx, d.Dir, removals)
	return errors.Join(removalErr, revertDirectories(d.Dir, directories, func() error { return d.source.RevertChanges(ctx, d.Dir, writes) }))
}

// recordUndo appends the undo to the log of each session that it concerns. Unless isComplete is true, it marks nothing as
// reverted, so that the same request tries again.
func (s *Scope) recordUndo(plan *Plan, isComplete bool) (err error) {
	id, now := rand.Text(), time.Now().UTC()
	for _, directory := range plan.Directories {
		record := history.Record{Time: now, Point: directory.UndoPoint}
		for _, change := range directory.Revert {
			record.AddChange(history.Change{
				Path: history.Path(change.Path), Before: history.Version{FileVersion: change.After}, After: history.Version{FileVersion: change.Before}, Private: change.Private,
			})
		}
		for _, log := range s.logs {
			if log.Dir != directory.Dir {
				continue
			}
			undo := plan.describeUndo(id, log.Session)
			// A session whose call is running must not take the undo's changes for its own.
			records, _ := log.Read() // Apply has read them
			if last, _ := records.FindLastPoint(); len(undo.Calls)+len(undo.Undos)+len(last.Running) == 0 {
				continue
			}
			if !isComplete {
				undo.Calls, undo.Undos = nil, nil
			}
			record.Undo = undo
			err = errors.Join(err, log.Append(record))
		}
	}
	return err
}

// describeUndo returns what the plan reverts of session's records.
func (p *Plan) describeUndo(id, session string) *history.Undo {
	undo := &history.Undo{ID: id}
	for _, change := range p.changes {
		if change.record.Session == session && change.Call != 0 && !slices.Contains(undo.Calls, change.Call) {
			undo.Calls = append(undo.Calls, change.Call)
		}
	}
	for _, record := range p.undos {
		if record.Session == session && !slices.Contains(undo.Undos, record.Undo.ID) {
			undo.Undos = append(undo.Undos, record.Undo.ID)
		}
	}
	return undo
}
