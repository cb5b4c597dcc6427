package host

import (
	"context"
	"time"

	"wardcouncil.io/ward/internal/message"
	"wardcouncil.io/ward/internal/transcript"
)

// maxReviewDelay is how long a review waits for running checks, so that its prompt has their results.
const maxReviewDelay = 3 * time.Second

// checkSession adapts a session to checks.Session.
type checkSession struct{ pointSession }

func (c checkSession) AppendEvents(events ...transcript.Event) error {
	return c.session.appendEvents(events...)
}

func (c checkSession) NotifyWaiters() { c.session.notifyWaiters() }

func (c checkSession) LogActivity(text message.Message) {
	c.session.activity.add(activityCheck, "", text)
}

// waitForEvidence waits briefly until a stop has been evaluated and its checks have finished.
// The caller does not hold the lock.
func (s *session) waitForEvidence(ctx context.Context) {
	_ = s.waitUntil(ctx, time.After(maxReviewDelay), func() bool { return !s.rules.isStopPending && !s.checks.IsRunning() }) // the caller checks ctx
}

// TakeLateSummary returns the turn summary if it has changed since the stop, as when a check has finished after it.
func (h *Host) TakeLateSummary(name string) (text string) {
	s, err := h.sessions.get(name)
	if err != nil {
		return ""
	}
	_ = s.stage(func() error { // the caller's commit reports an error
		text = convertNotices(s.checks.TakeSummary()).Notice
		return nil
	})
	return text
}
