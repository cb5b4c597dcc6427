package advice

import (
	"slices"
	"time"

	"wardcouncil.io/ward/internal/message"
)

// MaxStopWait is the longest that a stopping agent waits for a review.
const MaxStopWait = 30 * time.Second

// StopDecision is the answer to an agent that is about to end its turn. If it is empty, the turn ends.
type StopDecision struct {
	// WaitUntil, if set, is when to call DecideStop again, unless the state changes earlier.
	WaitUntil time.Time
	Continue  *Message
	// Notices are for the user.
	Notices []message.Message
}

// DecideStop decides a stop that started at since and needs the events up to endSeq reviewed.
func (s *Store) DecideStop(policy Policy, deliveryContext DeliveryContext, since time.Time, endSeq int64) StopDecision {
	deadline := since.Add(MaxStopWait)
	// A blocker that is found after the turn reaches an agent that can be woken.
	shouldWait := !deliveryContext.CanWakeAgent || policy.HoldStop
	isWaitingForChecks := deliveryContext.Now.Before(deliveryContext.ChecksDeadline) && (shouldWait || !slices.Contains(policy.Interrupt, Blocker))
	waiting := s.listUnsent()
	if s.canContinue() {
		if message := s.findUnconfirmedBlocker(); message != nil {
			return s.continueTurn(*message)
		}
		if blockers := slices.DeleteFunc(slices.Clone(waiting), func(f *Finding) bool { return !isBlocker(f) }); len(blockers) > 0 {
			batchDeadline, limit := blockers[0].getBatchDeadline(deliveryContext), deadline
			if isWaitingForChecks {
				limit = deliveryContext.ChecksDeadline
			}
			if batchDeadline.After(deliveryContext.Now) && batchDeadline.Before(limit) {
				return StopDecision{WaitUntil: batchDeadline}
			}
			// The turn continues anyway, so less severe notes are included.
			return s.continueTurn(s.enqueueMessage(deliveryContext.selectWithinLimit(slices.Concat(blockers, slices.DeleteFunc(waiting, isBlocker))), Steer, Steer))
		}
	}
	if isWaitingForChecks {
		return StopDecision{WaitUntil: deliveryContext.ChecksDeadline}
	}
	mustWait := deliveryContext.ReviewedSeq < endSeq && shouldWait
	if mustWait && deliveryContext.AwaitedSeq < endSeq && deliveryContext.Now.Before(deadline) {
		return StopDecision{WaitUntil: deadline}
	}
	var stop StopDecision
	for _, f := range waiting {
		if !f.UserNotified {
			f.UserNotified = true
			stop.Notices = append(stop.Notices, message.NoticeFinding.New(f.ID, f.summarize(600)))
		}
	}
	if mustWait {
		stop.Notices = append(stop.Notices, message.NoticeReviewTimedOut.New(MaxStopWait))
	}
	return stop
}

// DecideGoalCompletion returns the blockers, if any, that reject an agent's call to complete its goal. They are
// delivered as the call's result, so they need no receipt.
func (s *Store) DecideGoalCompletion() *Message {
	blockers := slices.DeleteFunc(s.listUnsent(), func(f *Finding) bool { return !isBlocker(f) })
	if len(blockers) == 0 || !s.canContinue() {
		return nil
	}
	message := s.continueTurn(s.enqueueMessage(blockers, Steer, Steer)).Continue
	s.Confirm(message.ID)
	return message
}

// findUnconfirmedBlocker returns a message with a blocker that was sent and has not arrived.
func (s *Store) findUnconfirmedBlocker() *Message {
	for _, message := range s.Outbox {
		if slices.ContainsFunc(s.listMessageFindings(message), func(f *Finding) bool { return f.State == Open && isBlocker(f) }) {
			return &message
		}
	}
	return nil
}

func (s *Store) continueTurn(message Message) StopDecision {
	s.countContinuation(s.listMessageFindings(message))
	return StopDecision{Continue: &message}
}
