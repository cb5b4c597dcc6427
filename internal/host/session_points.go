package host

import (
	"context"

	"wardcouncil.io/ward/internal/host/points"
	"wardcouncil.io/ward/internal/host/workspace"
	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/message"
)

// maxDiffBytes bounds a patch that the socket serves.
const maxDiffBytes = 256 << 10

// GetDiff compares two of a session's points, by prefixes of their ids. from defaults to the baseline, and to to the current state.
func (h *Host) GetDiff(ctx context.Context, name, from, to string) (hostapi.Diff, error) {
	s, err := h.sessions.get(name)
	if err != nil {
		return hostapi.Diff{}, err
	}
	return s.points.GetDiff(ctx, points.DiffRequest{From: from, To: to, MaxPatchBytes: maxDiffBytes})
}

// pointSession adapts a session to points.Session.
type pointSession struct{ session *session }

func (p pointSession) Read(read func())                 { p.session.read(read) }
func (p pointSession) Stage(change func() error) error  { return p.session.stage(change) }
func (p pointSession) Update(change func() error) error { return p.session.update(change) }

func (p pointSession) GetInfo() points.SessionInfo {
	s := p.session
	return points.SessionInfo{
		Dir: s.state.getCurrentDir(), StartDir: s.state.Info.Dir, Workspace: s.workspaceName, HasEnded: s.state.hasEnded(),
		LastSeq: s.state.LastAppliedSeq, ReviewedSeq: s.advisors.getReviewedSeq(false),
	}
}

func (p pointSession) OpenWorkspace() (*workspace.Workspace, error) {
	return p.session.files.openWorkspace()
}

func (p pointSession) LogActivity(text message.Message) {
	p.session.activity.add(activityPoint, "", text)
}
