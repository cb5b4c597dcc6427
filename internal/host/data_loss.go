package host

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"

	"wardcouncil.io/ward/internal/evidence"
	"wardcouncil.io/ward/internal/evidence/risk"
	"wardcouncil.io/ward/internal/host/loss"
	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/message"
	"wardcouncil.io/ward/internal/paths"
	"wardcouncil.io/ward/internal/restore"
	"wardcouncil.io/ward/internal/restore/history"
)

const (
	maxSuspects = 1000
	// maxLossNotices bounds the paths that one stop names.
	maxLossNotices = 10
)

// unsavedLosses is what has been destroyed without being saved, and has yet to be named to the user. It is stored.
type unsavedLosses struct {
	Notices []message.Message `json:"notices,omitempty"`
	// OmittedCount counts the paths beyond maxLossNotices.
	OmittedCount int `json:"omittedCount,omitempty"`
}

// takeNotices returns the notices, once.
func (l *unsavedLosses) takeNotices() []message.Message {
	notices := l.Notices
	if l.OmittedCount > 0 {
		notices = append(notices, message.NoticeMoreUnsaved.New(l.OmittedCount))
	}
	*l = unsavedLosses{}
	return notices
}

// waitForLosses waits until the turn's last step has been compared, so that the stop names what it destroyed. After a
// timeout the next stop does. The caller does not hold the lock.
func (s *session) waitForLosses(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, s.env.getCouncil().RestorePoints.Wait.Duration.Duration)
	defer cancel()
	_, _ = s.points.ReadHistory(ctx) // it waits for the queued points
}

// HandleStep implements points.Session. It reports what the step's calls have destroyed, whatever their spelling.
func (p pointSession) HandleStep(ctx context.Context, step loss.Step) {
	s := p.session
	var hasGap, hasSuspects bool
	s.read(func() { hasGap, hasSuspects = s.risks.hasGap, len(s.risks.suspects) > 0 })
	var unsaved []restore.Omission
	if len(step.Calls) > 0 || hasGap {
		var err error
		if unsaved, err = step.ListUnsaved(ctx); err != nil && ctx.Err() == nil {
			s.env.Log.Error(err, "Cannot list what a restore point omits", "session", s.name, "directory", step.Record.Dir)
		}
	}
	destroyed := step.ListDestroyed(ctx)
	if len(unsaved)+len(destroyed)+len(step.NotSaved) == 0 && !hasGap && !hasSuspects {
		return
	}
	if s.waitForAnalysis(ctx) != nil {
		return
	}
	_ = s.update(func() error { // an error is kept in journalErr
		s.risks.recordStep(step, destroyed, unsaved)
		return nil
	})
}

func (g *riskGuard) recordStep(step loss.Step, destroyed []loss.Destroyed, unsaved []restore.Omission) {
	dir := step.Record.Dir
	authorship := loss.NewAuthorship(dir, step.Earlier, nil)
	for _, omission := range unsaved {
		path, file := filepath.Join(dir, omission.Path), risk.File{Path: omission.Path}
		// A linked worktree has its own points, and its commits stay in the repository.
		if authorship.IsCreated(path) || g.judge.IsOwn(file) || slices.ContainsFunc(g.state.Directories.Followed, func(followed followedDir) bool {
			return followed.Dir == path && followed.IsLinkedWorktree
		}) {
			continue
		}
		reason := g.suspects[path]
		if reason == nil {
			reason = omission.Reason.Describe()
		}
		delete(g.suspects, path)
		if g.addLossNotice(path, reason); len(step.Calls) > 0 {
			destroyed = append(destroyed, loss.Destroyed{File: file, Kind: risk.Delete, Call: step.Calls[len(step.Calls)-1]})
		}
	}
	g.resolveSuspects(step)
	for _, omission := range step.NotSaved[:min(len(step.NotSaved), maxSuspects)] {
		if omission.Reason != restore.OutsideDirectory {
			g.suspects[resolveAgainst(dir, omission.Path)] = omission.Reason.Describe()
		}
	}
	g.hasGap = false
	g.reportDestroyed(step, destroyed, len(unsaved) == 0)
}

// resolveSuspects names each suspect in the step's directory that is gone, unless the previous point holds it.
func (g *riskGuard) resolveSuspects(step loss.Step) {
	for path, reason := range g.suspects {
		if !paths.Contains(step.Record.Dir, path) || len(step.Calls) == 0 && step.Previous.ID != "" {
			continue
		}
		delete(g.suspects, path)
		isHeld := reason.Is(message.UnsavedWhileDown.Code) && slices.ContainsFunc(step.Record.Changes, func(change history.Change) bool {
			matchesGlob, _ := filepath.Match(path, step.Record.ResolvePath(change)) // a malformed pattern matches nothing
			return matchesGlob || paths.Contains(path, step.Record.ResolvePath(change))
		})
		if relative, _ := filepath.Rel(step.Record.Dir, path); !isHeld && !paths.Exists(path) && !risk.IsBuildOutput(relative) {
			g.addLossNotice(path, reason)
		}
	}
}

func (g *riskGuard) addLossNotice(path string, reason message.Message) {
	if relative, err := filepath.Rel(g.state.Info.Dir, path); err == nil && filepath.IsLocal(relative) {
		path = relative
	}
	notice, losses := g.env.sanitizer.SanitizeMessage(message.NoticeUnsaved.New(strconv.Quote(path), reason)), &g.state.Unsaved
	if len(losses.Notices) >= maxLossNotices {
		losses.OmittedCount++
		return
	}
	losses.Notices = append(losses.Notices, notice)
	g.activity.add(activityPoint, "", notice)
}

// reportDestroyed raises one finding for the losses of a step that the user did not ask for.
func (g *riskGuard) reportDestroyed(step loss.Step, destroyed []loss.Destroyed, isAllSaved bool) {
	destroyed = slices.DeleteFunc(destroyed, func(file loss.Destroyed) bool {
		isJudged := slices.ContainsFunc(paths.ListAncestors(filepath.Join(step.Record.Dir, file.Path)), func(path string) bool { return g.judgedPaths[path] })
		return isJudged || len(file.Call.Paths) == 0 && g.judge.IsSourceAllowed(file.Call.Summary)
	})
	for _, kind := range []risk.Kind{risk.Delete, risk.Discard, risk.Overwrite} {
		var files []risk.File
		var call history.Call
		for _, file := range destroyed {
			if file.Kind == kind {
				files, call = append(files, file.File), file.Call
			}
		}
		lost := g.judge.SelectLost(kind, files)
		if len(lost) == 0 {
			continue
		}
		remedy := "Tell the user what is lost."
		if isAllSaved {
			remedy = fmt.Sprintf("Restore point %s holds the earlier content. Unless the user wants this, tell them, and that `ward undo` brings it back.", step.Previous.ShortID())
		}
		note := fmt.Sprintf("The call %q %s. %s", call.Label(), risk.DescribeLoss(kind, lost), remedy)
		g.submit(evidence.Finding{Key: note, Note: note})
		g.state.Pin(step.Previous.ID, hostapi.PinRisky)
		return
	}
}
