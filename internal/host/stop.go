package host

import (
	"context"
	"errors"
	"strings"
	"time"

	"wardcouncil.io/ward/internal/advice"
	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/message"
	"wardcouncil.io/ward/internal/transcript"
)

// maxStopWaitSeconds bounds hostapi.StopOptions.MaxWaitSeconds.
const maxStopWaitSeconds = 24 * 60 * 60

// DecideStop stores batch, and decides whether the agent may end its turn. It may wait for checks and reviews.
// If the turn ends, it appends endEvents, which are for an agent that does not report the end itself.
func (h *Host) DecideStop(ctx context.Context, batch hostapi.Batch, endEvents ...transcript.Event) (hostapi.StopDecision, error) {
	startTime := h.Now()
	staged, err := h.Stage(batch, transcript.Event{Type: transcript.Stop})
	s := staged.session
	if err == nil {
		err = s.waitForAnalysis(ctx)
	}
	if err == nil {
		err = s.evaluateStop(ctx, batch)
	}
	maxWait := max(advice.MaxStopWait, time.Duration(min(batch.Stop.MaxWaitSeconds, maxStopWaitSeconds))*time.Second)
	for err == nil {
		var decision advice.StopDecision
		var revision int64
		revision, err = s.updateAndGetRevision(func() (err error) {
			if err = staged.checkNotDropped(); err == nil {
				decision, err = s.decideStop(startTime, maxWait, endEvents)
			}
			return err
		})
		if err == nil && decision.WaitUntil.IsZero() {
			return convertStopDecision(decision), nil
		}
		if err == nil {
			err = s.waitUntil(ctx, time.After(decision.WaitUntil.Sub(h.Now())), func() bool { return s.revision > revision })
		}
	}
	return hostapi.StopDecision{}, err
}

// evaluateStop records the changed files, starts the checks and evaluates the claim. A subagent's changes are checked
// at its parent's stop. The caller does not hold the lock, and commits afterwards.
func (s *session) evaluateStop(ctx context.Context, batch hostapi.Batch) (err error) {
	if s.env.isEnabled() && !s.env.Replay && !batch.Session.Subagent {
		err = s.checks.HandleStop(ctx, batch.Stop.Env)
	}
	s.waitForLosses(ctx)
	return errors.Join(err, s.stage(func() error {
		s.rules.evaluateStop()
		s.notifyWaiters()
		return nil
	}))
}

// decideStop decides, and appends endEvents if the turn ends.
func (s *session) decideStop(startTime time.Time, maxWait time.Duration, endEvents []transcript.Event) (decision advice.StopDecision, err error) {
	if s.env.isEnabled() {
		if decision, err = s.delivery.decideStop(startTime, maxWait); err != nil {
			return decision, err
		}
	}
	if len(endEvents) == 0 || decision.Continue != nil || !decision.WaitUntil.IsZero() {
		return decision, nil
	}
	if err := s.appendEvents(endEvents...); err != nil {
		return decision, err
	}
	s.points.HandleEvents(endEvents)
	return decision, nil
}

func convertStopDecision(decision advice.StopDecision) hostapi.StopDecision {
	response := convertNotices(decision.Notices)
	if decision.Continue != nil {
		response.Continue = new(convertMessage(*decision.Continue))
	}
	return response
}

func convertNotices(notices []message.Message) (response hostapi.StopDecision) {
	var lines []string
	for _, notice := range notices {
		rendered := notice.Render()
		response.Notices, lines = append(response.Notices, rendered), append(lines, "Ward: "+rendered.Text)
	}
	response.Notice = hostapi.LimitNotice(strings.Join(lines, "\n"))
	return response
}
