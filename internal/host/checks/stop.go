package checks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"wardcouncil.io/ward/internal/check"
	"wardcouncil.io/ward/internal/host/points"
	"wardcouncil.io/ward/internal/message"
	"wardcouncil.io/ward/internal/policy"
	"wardcouncil.io/ward/internal/restore"
	"wardcouncil.io/ward/internal/transcript"
)

const (
	// A stop waits this long for its restore point and diff, and longer if a policy depends on them.
	diffTimeout       = time.Second
	policyDiffTimeout = 20 * time.Second
	// maxListedFiles and maxListedTests bound the lists in an event.
	maxListedFiles = 500
	maxListedTests = 50
)

// stop is the work of one call of HandleStop, which runs without the session's lock.
type stop struct {
	tracker *Tracker
	// log is a copy from the start of the stop.
	log                     eventLog
	effective, promptPolicy *policy.Effective
	dir                     string

	timeline *points.Timeline
	// baseline is the point from before the changes that no check has seen. files are the changes of the request.
	baseline restore.Point
	files    []transcript.FileChange
}

// HandleStop journals what the agent has changed, and starts the checks that are due, with the environment env.
// The Stop event must have been applied. The caller does not hold the lock, and commits afterwards.
func (t *Tracker) HandleStop(ctx context.Context, env []string) error {
	s := stop{tracker: t}
	var isDue bool
	var info points.SessionInfo
	if err := t.session.Stage(func() error {
		isMeasured := t.log.diff != nil && t.log.diffSeq > t.log.lastWriteSeq && (t.job != nil || !t.HasPendingChecks())
		if isDue = t.log.lastWriteSeq > t.log.turnSeq && !isMeasured; isDue {
			t.Cancel()
			s.log, s.promptPolicy, info = t.log, t.promptPolicy, t.session.GetInfo()
			s.log.results, s.log.runs = maps.Clone(s.log.results), slices.Clone(s.log.runs)
		}
		return nil
	}); err != nil || !isDue {
		return err
	}
	uncheckedDirs := s.selectDirectory(info)
	s.promptPolicy = cmp.Or(s.promptPolicy, s.effective)
	hasPolicy, timeout := needsDiff(s.effective) || needsDiff(s.promptPolicy), diffTimeout
	if hasPolicy {
		timeout = policyDiffTimeout
	}
	measureCtx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	events, next, err := s.plan(measureCtx)
	if errors.Is(err, context.DeadlineExceeded) {
		err = message.PointTimedOut.New(timeout).AsError()
	}
	return t.session.Stage(func() error {
		switch {
		case t.log.lastWriteSeq != s.log.lastWriteSeq || t.log.turnSeq != s.log.turnSeq || t.log.diffSeq != s.log.diffSeq:
			return nil // the agent has gone on, or a concurrent stop has done the work
		case err != nil:
			if hasPolicy && ctx.Err() == nil {
				t.skipReason = message.FromError(err)
			}
			return nil
		}
		t.uncheckedDirs = uncheckedDirs
		if err := t.session.AppendEvents(events...); err != nil {
			return err
		}
		t.startJob(next, env)
		return nil
	})
}

// selectDirectory sets dir and effective. If the agent has worked in several directories, it selects the current one, unless
// only another has a policy. It returns the remaining ones that have checks.
func (s *stop) selectDirectory(info points.SessionInfo) (uncheckedDirs []string) {
	resolve := s.tracker.service.options.ResolvePolicy
	s.dir, s.effective = info.Dir, resolve(info.Dir)
	for _, dir := range s.log.writeDirs {
		if dir = cmp.Or(dir, info.StartDir); dir == info.Dir {
			continue
		}
		switch other := resolve(dir); {
		case other.Root == s.effective.Root:
		case !needsDiff(s.effective) && needsDiff(other):
			s.dir, s.effective = dir, other
		case len(other.Checks) > 0:
			uncheckedDirs = append(uncheckedDirs, dir)
		}
	}
	return uncheckedDirs
}

func needsDiff(effective *policy.Effective) bool {
	return len(effective.Checks)+len(effective.ProtectedPaths) > 0
}

// plan returns the FilesChanged event, followed by the results that still hold, and the job for the other checks.
func (s *stop) plan(ctx context.Context) ([]transcript.Event, *job, error) {
	diff, err := s.measureChanges(ctx)
	if err != nil {
		return nil, nil, err
	}
	events, next := []transcript.Event{{Type: transcript.FilesChanged, Diff: diff}}, &job{root: s.effective.Root, treeID: diff.Tree}
	hasTurnChange := slices.ContainsFunc(s.files, func(file transcript.FileChange) bool { return file.EndSeq > s.log.turnSeq })
	if !hasTurnChange || len(s.effective.Checks) == 0 {
		return events, next, nil
	}
	if s.dir != s.effective.Root {
		return nil, nil, fmt.Errorf("the restore points cover %s, and the checks run in %s", s.dir, s.effective.Root)
	}
	unchecked, err := s.listUncheckedPaths(ctx)
	if err != nil {
		return nil, nil, err
	}
	for _, declared := range s.effective.Checks {
		last, hasLast := s.log.results[declared.Digest]
		isAffected := slices.ContainsFunc(unchecked, declared.MatchesPath)
		if !isAffected && !hasLast {
			continue
		}
		diff.Checks = append(diff.Checks, declared.Name)
		task, err := s.planCheck(ctx, declared, last, isAffected, diff)
		if err != nil {
			return nil, nil, err
		}
		if task != nil {
			next.tasks = append(next.tasks, *task)
		} else {
			result := reuseResult(last.Check, last.seq < s.log.requestSeq)
			result.Name, result.Tree = declared.Name, diff.Tree
			events = append(events, transcript.Event{Type: transcript.CheckFinished, Check: &result})
		}
	}
	next.baseline, next.current, next.timeline, next.requestTime = s.baseline, s.timeline.Current, s.timeline, s.log.requestTime
	return events, next, nil
}

// planCheck returns the task that evaluates declared, or nil if its last result still holds.
func (s *stop) planCheck(ctx context.Context, declared policy.Check, last loggedResult, isAffected bool, diff *transcript.Diff) (*task, error) {
	run, hasRun := s.log.runs.findLast(declared.Run, s.effective.Root)
	hasRun = hasRun && run.resultSeq > last.seq
	// A result from an earlier request was compared with another baseline, which matters if this one affects the check.
	// The runner decides whether an unknown result is worth another run.
	canReuse := last.seq > 0 && last.Outcome != transcript.CheckUnknown && (last.seq > s.log.requestSeq || !isAffected)
	isUnchanged := last.Tree == diff.Tree || last.Tree == diff.BaseTree && !isAffected && !s.timeline.HasOtherAuthor(s.log.requestSeq)
	if canReuse && isUnchanged && !hasRun {
		return nil, nil //nolint:nilnil // no task is needed
	}
	key, err := check.ComputeKey(ctx, declared, s.timeline.Current)
	if err != nil {
		return nil, err
	}
	planned := &task{declared: declared, key: key}
	if hasRun && s.isOnInputs(ctx, run, planned) && (last.InputKey != string(key) || (run.exitCode == 0) != (last.Outcome == transcript.CheckPassed)) {
		planned.agentRun = &run.agentRun
	} else if canReuse && last.InputKey == string(key) {
		return nil, nil //nolint:nilnil // no task is needed
	}
	return planned, nil
}

// isOnInputs reports whether the agent's run started on the files for which planned needs a result.
func (s *stop) isOnInputs(ctx context.Context, run matchedRun, planned *task) bool {
	seq, endSeq := run.callSeq, run.resultSeq
	if run.isAfterOthers {
		seq, endSeq = run.resultSeq, run.resultSeq+2 // a step's end may follow the result, but no other call
	}
	point, err := s.timeline.FindPoint(ctx, seq, 0)
	if err != nil || point.Late || point.Seq >= endSeq {
		return false
	}
	if point.TreeID() == s.timeline.Current.TreeID() {
		return true
	}
	key, err := check.ComputeKey(ctx, planned.declared, point)
	return err == nil && key == planned.key
}

// reuseResult returns last as a cached result. What it found in an earlier request is not the current one's doing.
func reuseResult(last transcript.Check, isFromEarlierRequest bool) transcript.Check {
	if last.Origin = transcript.RunCached; isFromEarlierRequest {
		return last.AsPreexisting()
	}
	return last
}

// measureChanges sets timeline, baseline and files, and returns them as a Diff.
func (s *stop) measureChanges(ctx context.Context) (diff *transcript.Diff, err error) {
	if s.timeline, err = s.tracker.points.OpenTimeline(ctx, s.dir, s.log.stopSeq); err != nil {
		return nil, err
	}
	if s.baseline, err = s.timeline.FindPoint(ctx, s.log.requestSeq, s.log.firstWriteSeq); err != nil {
		return nil, err
	}
	if s.files, err = s.timeline.ListAgentChanges(ctx, s.baseline, s.log.requestSeq, s); err != nil {
		return nil, err
	}
	committed := s.findCommittedEarlier(ctx)
	// The files on which a finding depends come first, so that the limit never drops them.
	var listed, others []transcript.FileChange
	for _, file := range s.files {
		isGuarded := s.IsGuarded(file.Path)
		if file.IsProtected, file.Path = s.isProtected(file.Path) && !committed[file.Path], s.tracker.service.options.Text.MaskText(file.Path); isGuarded {
			listed = append(listed, file)
		} else {
			others = append(others, file)
		}
	}
	listed = append(listed, others...)
	count := min(len(listed), maxListedFiles)
	return &transcript.Diff{BaseTree: s.baseline.TreeID(), Tree: s.timeline.Current.TreeID(), Files: listed[:count], OmittedCount: len(listed) - count}, nil
}

// isProtected reports whether path, which is relative to dir, is protected now or was at the prompt.
func (s *stop) isProtected(path string) bool {
	path, _ = filepath.Rel(s.effective.Root, filepath.Join(s.dir, path)) // both are absolute
	return s.effective.IsProtected(path) || s.promptPolicy.Root == s.effective.Root && s.promptPolicy.IsProtected(path)
}

// MayBeAgents implements points.ChangeFilter. It is true after a command that may have outlived its call, and for a file
// that an edit of the request names.
func (s *stop) MayBeAgents(path string, endSeq int64) bool {
	isEdited := slices.Contains(s.log.editedPaths, filepath.Join(s.dir, path))
	return endSeq > s.log.requestSeq && (isEdited || s.log.backgroundSeq > 0 && endSeq > s.log.backgroundSeq)
}

// IsGuarded implements points.ChangeFilter. Such a change is a finding, even if git ignores the file.
func (s *stop) IsGuarded(path string) bool { return s.isProtected(path) || policy.IsProjectFile(path) }

// listUncheckedPaths returns the paths that the agent has changed. If the checks of earlier requests were cancelled,
// and nobody else has changed a file since, it includes their changes and moves the baseline before them.
func (s *stop) listUncheckedPaths(ctx context.Context) (paths []string, err error) {
	files := s.files
	if seq := s.log.uncheckedSeq; seq < s.log.requestSeq && !s.timeline.HasOtherAuthor(seq) {
		if earlier, err := s.timeline.FindPoint(ctx, seq, 0); err == nil {
			s.baseline = earlier
			if files, err = s.timeline.ListAgentChanges(ctx, earlier, seq, s); err != nil {
				return nil, err
			}
		}
	}
	for _, file := range files {
		paths = append(paths, file.Path)
	}
	return paths, nil
}
