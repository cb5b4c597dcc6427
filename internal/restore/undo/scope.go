// Package undo reverts an agent's changes, and leaves those of anyone else. It reads only restore points and their history,
// so it works with or without the daemon.
package undo

import (
	"context"
	"os"
	"slices"
	"strings"
	"time"

	"wardcouncil.io/ward/internal/git"
	"wardcouncil.io/ward/internal/paths"
	"wardcouncil.io/ward/internal/restore"
	"wardcouncil.io/ward/internal/restore/history"
)

// Options are what a Scope needs of its caller.
type Options struct {
	// Home is Ward's state directory.
	Home   string
	Limits restore.Limits
	// CreatePoint creates the point that precedes an undo in dir, with savePaths as in restore.Request, and returns its id.
	CreatePoint func(ctx context.Context, dir string, savePaths []string) (id string, err error)
}

// Scope is the sessions that have worked in a directory, with their history in all of their directories.
// It is not safe for concurrent use.
type Scope struct {
	options Options
	dir     string
	logs    []*history.Log
	records history.Records
	// deletedLogs are the logs, of any session, whose directories no longer exist.
	deletedLogs []*history.Log
	// pointsByDir caches the result of ListOwnPoints.
	pointsByDir map[string][]restore.Point
	// listed caches the result of ListPoints. isElsewhere has the ids of those that are not the directory's own.
	listed       []restore.Point
	isElsewhere  map[string]bool
	scratchDirs  []string
	snapshotters []*restore.Snapshotter
}

// Open returns the Scope of dir, which must have its symbolic links resolved. The caller must call Close.
//
// For a main checkout, it includes the sessions in linked worktrees that began after the last change by a session of its own.
// Those that ran in parallel are separate work.
func Open(ctx context.Context, dir string, options Options) (*Scope, error) {
	s := &Scope{options: options, dir: dir, pointsByDir: map[string][]restore.Point{}, isElsewhere: map[string]bool{}}
	logs, err := history.NewStore(options.Home).ListLogs()
	if err != nil {
		return nil, err
	}
	s.deletedLogs = slices.DeleteFunc(slices.Clone(logs), func(log *history.Log) bool { return paths.Exists(log.Dir) })
	logs = slices.DeleteFunc(logs, func(log *history.Log) bool { return slices.Contains(s.deletedLogs, log) })
	// Without a usable repository, as after its .git was damaged, dir is treated as a plain directory.
	repository, _ := git.FindRepository(ctx, dir)
	isOwn := func(other string) bool {
		return coversDirectory(other, dir) || repository != nil && coversDirectory(dir, other)
	}
	if err := s.addSessions(logs, isOwn, time.Time{}); err != nil {
		return nil, err
	}
	if repository == nil || repository.GitDir != repository.CommonDir || len(s.logs) == len(logs) {
		return s, nil
	}
	worktrees, err := listLinkedWorktrees(ctx, repository)
	if err != nil {
		return nil, err
	}
	var lastChangeTime time.Time
	for _, record := range s.records {
		if len(record.Calls) > 0 {
			lastChangeTime = record.Time
		}
	}
	isLinked := func(other string) bool {
		return slices.ContainsFunc(worktrees, func(root string) bool { return coversDirectory(root, other) })
	}
	return s, s.addSessions(logs, isLinked, lastChangeTime)
}

// coversDirectory reports whether inner is outer, or is below it and in no nested repository.
func coversDirectory(outer, inner string) bool {
	return paths.Contains(outer, inner) && !slices.ContainsFunc(paths.ListAncestors(inner), func(dir string) bool {
		return len(dir) > len(outer) && git.HasGitEntry(dir)
	})
}

func listLinkedWorktrees(ctx context.Context, repository *git.Repository) (roots []string, err error) {
	output, err := repository.Run(ctx, "", "worktree", "list", "--porcelain")
	for line := range strings.SplitSeq(output, "\n") {
		if root, isRoot := strings.CutPrefix(line, "worktree "); isRoot && root != repository.Root {
			roots = append(roots, paths.ResolveSymlinks(root))
		}
	}
	return roots, err
}

// addSessions adds all logs of each session that has one in a directory that isRelated accepts, unless it began before startTime.
func (s *Scope) addSessions(logs []*history.Log, isRelated func(dir string) bool, startTime time.Time) error {
	bySession := map[string][]*history.Log{}
	for _, log := range logs {
		if !slices.Contains(s.logs, log) {
			bySession[log.Session] = append(bySession[log.Session], log)
		}
	}
	for _, sessionLogs := range bySession {
		if !slices.ContainsFunc(sessionLogs, func(log *history.Log) bool { return isRelated(log.Dir) }) {
			continue
		}
		records, err := readLogs(sessionLogs)
		if err != nil {
			return err
		}
		if len(records) > 0 && records[0].Time.After(startTime) {
			s.logs, s.records = append(s.logs, sessionLogs...), append(s.records, records...)
		}
	}
	s.records.SortByTime()
	return nil
}

func readLogs(logs []*history.Log) (records history.Records, err error) {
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

// ListDeletedDirectories returns the last record of each directory that a call of the scope's sessions, after since,
// has deleted whole. An undo does not reach those.
func (s *Scope) ListDeletedDirectories(since time.Time) (lastRecords history.Records) {
	for _, log := range s.deletedLogs {
		if !slices.ContainsFunc(s.logs, func(own *history.Log) bool { return own.Session == log.Session }) || paths.Exists(log.Dir) {
			continue
		}
		records, _ := log.Read() // an unreadable log could restore nothing
		if last, _ := records.FindLastPoint(); len(last.Running) > 0 && last.Time.After(since) {
			lastRecords = append(lastRecords, last)
		}
	}
	return lastRecords
}

// Dir returns the directory.
func (s *Scope) Dir() string { return s.dir }

// Close deletes the scratch files of previews, which makes their points unusable.
func (s *Scope) Close() {
	for _, dir := range s.scratchDirs {
		_ = os.RemoveAll(dir) // it is in the system's temporary directory
	}
}

// OpenSnapshotter returns a Snapshotter of dir that does not watch it.
func (s *Scope) OpenSnapshotter(dir string) *restore.Snapshotter {
	snapshotter := restore.NewSnapshotter(dir, s.options.Home, false)
	s.snapshotters = append(s.snapshotters, snapshotter)
	return snapshotter
}

// TakeRepairs describes what reading the points has migrated or repaired since the last call.
func (s *Scope) TakeRepairs() (lines []string) {
	for _, snapshotter := range s.snapshotters {
		for _, repair := range snapshotter.TakeRepairs().Describe() {
			lines = append(lines, repair.String())
		}
	}
	return lines
}

// PreviewCurrentState returns a point of dir's current files, which is not stored, and is usable until Close.
func (s *Scope) PreviewCurrentState(ctx context.Context, dir string) (restore.Point, error) {
	scratchDir, err := os.MkdirTemp("", "ward-objects-")
	if err != nil {
		return restore.Point{}, err
	}
	s.scratchDirs = append(s.scratchDirs, scratchDir)
	return s.OpenSnapshotter(dir).PreviewPoint(ctx, s.options.Limits, scratchDir)
}

// SaveCurrentState returns a stored point of dir's current files. savePaths are as in restore.Request.
func (s *Scope) SaveCurrentState(ctx context.Context, dir string, savePaths []string) (restore.Point, error) {
	id, err := s.options.CreatePoint(ctx, dir, savePaths)
	if err != nil {
		return restore.Point{}, err
	}
	delete(s.pointsByDir, dir)
	s.listed = nil
	points, err := s.listOwnPoints(ctx, dir)
	if err != nil {
		return restore.Point{}, err
	}
	return restore.FindByIDPrefix(points, getPointID, id)
}

func getPointID(point restore.Point) string { return point.ID }

func (s *Scope) listOwnPoints(ctx context.Context, dir string) (points []restore.Point, err error) {
	points, isCached := s.pointsByDir[dir]
	if !isCached {
		if points, err = s.OpenSnapshotter(dir).ListOwnPoints(ctx); err == nil {
			s.pointsByDir[dir] = points
		}
	}
	return points, err
}
