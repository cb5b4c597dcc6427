package host

import (
	"os"
	"time"

	"wardcouncil.io/ward/internal/transcript"
)

const (
	// shimGracePeriod is how long a shim may take to reconnect after Ward has started, before its sessions end.
	shimGracePeriod = 30 * time.Second
	// hookIdleTimeout ends a session that has no connection whose loss would show that its agent has exited.
	hookIdleTimeout   = 12 * time.Hour
	endedCloseTimeout = 3 * time.Second
	idleCloseTimeout  = 30 * time.Minute
	// journalRetryDelay is how long a failed journal stays closed, unless its session uses it.
	journalRetryDelay = 30 * time.Second
)

// closeIfIdle closes a session that is idle, or has ended and has no review pending. The caller does not hold the lock.
func (s *session) closeIfIdle(now time.Time) {
	s.withLock(func() {
		idle := now.Sub(s.lastUsed)
		if s.store != nil && !s.checks.HasJob() && (idle > idleCloseTimeout || idle > endedCloseTimeout && s.state.hasEnded() && !s.advisors.hasBacklog()) {
			s.close()
		}
	})
}

func (s *session) isAbandoned(now time.Time) bool {
	idle := now.Sub(s.state.LastActivity)
	if s.state.Info.Shim == "" {
		return idle > hookIdleTimeout
	}
	return !s.env.shims.isConnected(s.state.Info.Shim) && now.Sub(s.env.startedAt) > shimGracePeriod && idle > sweepInterval
}

// isExpired reports whether the retention period is over. For an unreadable journal, it uses the file's age.
func (s *session) isExpired() bool {
	endedAt := s.state.Ended
	if endedAt.IsZero() && (s.state.Created.IsZero() || s.journalErr != nil) {
		if info, err := os.Stat(s.journalPath); err == nil {
			endedAt = info.ModTime()
		}
	}
	return !endedAt.IsZero() && s.env.isPastRetention(endedAt)
}

// endIf ends a live session if shouldEnd, which it calls under the lock, is true. The caller does not hold the lock.
func (s *session) endIf(shouldEnd func() bool) {
	var isDue bool
	// The first check avoids opening the journal.
	if s.read(func() { isDue = s.state.isLive() && shouldEnd() }); !isDue {
		return
	}
	_ = s.update(func() error { // an error is kept in journalErr, and the next sweep tries again
		if !s.state.isLive() || !shouldEnd() {
			return nil
		}
		return s.appendEvents(transcript.Event{Type: transcript.SessionEnd})
	})
}

// retryFailedJournal attempts a write, so that journalErr is cleared once its cause is gone. The caller does not hold the lock.
func (s *session) retryFailedJournal(now time.Time) {
	var isDue bool
	if s.read(func() { isDue = s.journalErr != nil && now.Sub(s.lastUsed) > journalRetryDelay }); isDue {
		_ = s.update(func() error { return nil }) // an error is kept in journalErr
	}
}
