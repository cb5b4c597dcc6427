package host

import (
	"context"
	"time"

	"wardcouncil.io/ward/internal/advice"
	"wardcouncil.io/ward/internal/hostapi"
)

// IsTurnContinued reports whether the agent is in a turn that Ward has continued.
func (h *Host) IsTurnContinued(name string) (isContinued bool) {
	_ = h.sessions.read(name, func(s *session) { // false for an unknown session
		turn := s.state.FindingStore.Turn
		isContinued = turn.Continuations > 0 && turn.Phase != advice.Idle
	})
	return isContinued
}

// IsEnabled reports whether the Council is enabled.
func (h *Host) IsEnabled() bool { return h.env.isEnabled() }

// PullAdvice returns the messages for an agent that has only hooks: those that are due, or with atPrompt all that are
// pending. The caller must be able to pass them on, since they are never sent again.
func (h *Host) PullAdvice(name string, atPrompt bool) (messages []hostapi.Message, err error) {
	s, err := h.sessions.get(name)
	if err != nil || !h.env.isEnabled() {
		return nil, err
	}
	choose := func(deliveryContext advice.DeliveryContext) []advice.Message {
		if !atPrompt {
			deliveryContext.CanWakeAgent = false // no hook can cancel a step or retry a turn
			due, _ := s.state.FindingStore.DequeueDueMessages(s.delivery.getPolicy(), deliveryContext)
			return due
		}
		if pending, ok := s.state.FindingStore.Flush(deliveryContext); ok {
			return []advice.Message{pending}
		}
		return nil
	}
	err = s.update(func() (err error) {
		messages, err = s.delivery.takeForHook(choose)
		return err
	})
	return messages, err
}

// WaitForBlocker waits for a blocker with which to wake an idle agent that has only hooks.
// It returns nil once the turn has been checked and reviewed without one, or when ctx ends.
func (h *Host) WaitForBlocker(ctx context.Context, name string) (*hostapi.Message, error) {
	s, err := h.sessions.get(name)
	if err != nil {
		return nil, err
	}
	var nextDue time.Time
	var isDone bool
	choose := func(deliveryContext advice.DeliveryContext) []advice.Message {
		if isDone = s.state.hasEnded(); isDone {
			return nil
		}
		var blocker *advice.Message
		if blocker, nextDue = s.state.FindingStore.DequeueWakeMessage(s.delivery.getPolicy(), deliveryContext); blocker != nil {
			blocker.Text = s.state.FindingStore.FormatProse(*blocker)
			return []advice.Message{*blocker}
		}
		isDone = s.state.FindingStore.Turn.Phase == advice.Idle && !s.checks.IsRunning() && deliveryContext.ReviewedSeq >= s.state.LastReviewableSeq && nextDue.IsZero()
		return nil
	}
	for ctx.Err() == nil && h.env.isEnabled() {
		var messages []hostapi.Message
		revision, err := s.updateAndGetRevision(func() (err error) {
			messages, err = s.delivery.takeForHook(choose)
			return err
		})
		switch {
		case err != nil:
			return nil, err
		case len(messages) > 0:
			return &messages[0], nil
		case isDone:
			return nil, nil
		}
		var timeout <-chan time.Time
		if !nextDue.IsZero() {
			timeout = time.After(nextDue.Sub(h.Now()))
		}
		_ = s.waitUntil(ctx, timeout, func() bool { return s.revision > revision }) // the loop checks ctx
	}
	return nil, nil
}
