package host

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"wardcouncil.io/ward/internal/host/points"
	"wardcouncil.io/ward/internal/host/workspace"
	"wardcouncil.io/ward/internal/link"
	"wardcouncil.io/ward/internal/memory"
	"wardcouncil.io/ward/internal/message"
	"wardcouncil.io/ward/internal/model/chat"
)

const maxBatchBytes = 1 << 20

// ReviewService is the host's side of the link: what review workers may ask of its sessions.
type ReviewService struct {
	env      *environment
	sessions *sessionRegistry
	engines  *memory.Pool
}

var _ link.Host = (*ReviewService)(nil)

// stageWithLease is session.stage on the session of lease, if lease is still the current one.
func (r *ReviewService) stageWithLease(lease link.Lease, change func(*session) error) error {
	s, err := r.sessions.get(lease.Session)
	if err != nil {
		return err
	}
	if err := s.waitForAnalysis(context.Background()); err != nil {
		return err
	}
	s.readCitedFiles()
	return s.stage(func() error {
		if s.state.Epoch != lease.Epoch {
			return link.ErrFenced
		}
		return change(s)
	})
}

// updateWithLease is stageWithLease followed by a commit.
func (r *ReviewService) updateWithLease(lease link.Lease, change func(*session)) error {
	return r.stageWithLease(lease, func(s *session) error {
		change(s)
		return s.commit()
	})
}

// AcquireLease implements link.Host.
func (r *ReviewService) AcquireLease(_ context.Context, request link.LeaseRequest) (response link.LeaseResponse, err error) {
	s, err := r.sessions.get(request.Session)
	if err != nil {
		return response, err
	}
	var dir string
	err = s.update(func() error {
		state := &s.state
		state.Epoch++
		dir, response = state.Info.Dir, link.LeaseResponse{
			Lease: link.Lease{Session: s.name, Epoch: state.Epoch}, Agent: state.Info.Agent, CanRelay: state.Info.CanRelay, RunsCLI: true, CanDiff: true,
			Tools: slices.Concat(workspace.ListTools(), []chat.Tool{eventTool}, r.env.points.ListTools()), Cursors: map[string]int64{}, Spend: s.advisors.sumSpend(),
			Proposals: slices.Clone(state.Proposals),
		}
		for name, progress := range state.Advisors {
			if progress.Cursor > 0 {
				response.Cursors[name] = progress.Cursor
			}
		}
		return nil
	})
	if dir != "" {
		response.Remote = buildMemoryScope("", dir).Remote
	}
	return response, err
}

// ReadEvents implements link.Host.
func (r *ReviewService) ReadEvents(ctx context.Context, request link.ReadRequest) (batch link.Batch, err error) {
	s, err := r.sessions.get(request.Lease.Session)
	if err != nil {
		return batch, err
	}
	isReady := func() bool { return s.state.LastAppliedSeq > request.AfterSeq || s.state.Epoch != request.Lease.Epoch }
	if err := s.waitUntil(ctx, nil, isReady); err != nil {
		return batch, err
	}
	err = r.stageWithLease(request.Lease, func(s *session) (err error) {
		batch.LastSeq = s.store.journal.LastSeq()
		if batch.Events, err = s.store.journal.Read(request.AfterSeq, maxBatchBytes); err != nil {
			return s.handleJournalError(err)
		}
		s.sharing.withholdEvents(batch.Events)
		return nil
	})
	return batch, err
}

// CallTool implements link.Host. The tool runs without the session's lock, so a long search never delays the agent.
func (r *ReviewService) CallTool(ctx context.Context, request link.ToolRequest) (link.ToolResult, error) {
	var target *session
	var files *workspace.Workspace
	var toolErr error
	var note string
	var arguments struct{ Path string }
	_ = json.Unmarshal(request.Arguments, &arguments) // the tool reports malformed arguments
	if err := r.stageWithLease(request.Lease, func(s *session) error {
		target = s
		files, toolErr = s.files.openForAdvisor(arguments.Path)
		note = s.files.describeAbsentFiles(files)
		return nil
	}); err != nil {
		return link.ToolResult{}, err
	}
	var text string
	switch {
	case request.Name == eventTool.Name:
		note = ""
		text, toolErr = r.callEventTool(target, request)
	case request.Name == points.ListTool || request.Name == points.DiffTool:
		sharingErr := target.runInSharedDir(func() { text, toolErr = target.points.CallTool(ctx, request.Name, request.Arguments) })
		toolErr = cmp.Or(sharingErr, toolErr)
	case toolErr == nil:
		text, toolErr = files.CallTool(ctx, request.Name, request.Arguments)
	}
	if toolErr != nil {
		return newToolError("%s", r.env.sanitizer.SanitizeText(toolErr.Error())+note), nil //nolint:nilerr // the model gets the error
	}
	if strings.HasPrefix(text, "[no matches") {
		text += note
	}
	return link.ToolResult{Text: text}, nil
}

// ReportProgress implements link.Host.
func (r *ReviewService) ReportProgress(_ context.Context, report link.ProgressReport) (link.Ack, error) {
	sanitize := r.env.sanitizer.SanitizeMessage
	report.MessageCodes = sanitize(message.Decode(report.Message, report.MessageCodes))
	report.UnreviewedCodes = sanitize(message.Decode(report.Unreviewed, report.UnreviewedCodes))
	report.ActivityCodes = sanitize(message.Decode(report.Activity, report.ActivityCodes))
	return link.Ack{}, r.updateWithLease(report.Lease, func(s *session) {
		s.advisors.applyReport(report)
		s.notifyWaiters() // a stop waits for the cursor, which causes no write by itself
	})
}

// IsShared reports whether a session may be seen through the link.
func (r *ReviewService) IsShared(name string) (isShared bool) {
	_ = r.sessions.read(name, func(s *session) { isShared = s.sharing.isShared() }) // false for an unknown session
	return isShared
}

// SetReviewersAttached records that a session has gained or lost its reviewers in the cluster.
func (r *ReviewService) SetReviewersAttached(name string, isAttached bool) {
	s, err := r.sessions.get(name)
	if err != nil {
		return
	}
	s.read(func() {
		s.sharing.setReviewersAttached(isAttached)
		s.notifyWaiters()
	})
	if isAttached {
		_ = s.update(func() error { s.advisors.resetWaitingNotices(); return nil }) // an error is kept in journalErr
	}
}
