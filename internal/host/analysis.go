package host

import (
	"context"
	"runtime"

	"wardcouncil.io/ward/internal/transcript"
)

const (
	// replayChunkBytes is how much of the journal is replayed while the lock is held.
	replayChunkBytes = 2 << 10
	// maxForegroundEvents is the length of a journal that is replayed as its session opens. A longer one is replayed in the background.
	maxForegroundEvents = 250
)

// analysis tracks how far the components that derive their state from the journal have read it. While it lags, the session
// stores events and creates restore points as usual, and whatever needs the derived state calls waitForAnalysis.
type analysis struct {
	// lastSeq is the last event that has been analyzed.
	lastSeq int64
	// done is nil unless a replay is running in the background. It is closed when that ends.
	done chan struct{}
}

func (a *analysis) isLagging() bool { return a.done != nil }

func (a *analysis) endReplay() {
	if a.isLagging() {
		close(a.done)
		a.done = nil
	}
}

// analyzeEvent passes event to each component. For an event that is not new, they rebuild only what is not stored.
func (s *session) analyzeEvent(event transcript.Event, isNew bool) {
	s.files.recordEdits(event)
	s.checks.Observe(event, s.rules.analyzer.ShellDir(), isNew)
	s.rules.observe(event, isNew)
	s.risks.observe(event, isNew)
	s.countEvent(event, isNew)
	s.analysis.lastSeq = event.Seq
}

// replayJournal rebuilds the derived state, and applies the events that a crash left unapplied.
func (s *session) replayJournal() error {
	s.analysis = analysis{done: make(chan struct{})}
	for s.store.journal.LastSeq() <= maxForegroundEvents {
		if err := s.replayChunk(); err != nil || !s.analysis.isLagging() {
			return err
		}
	}
	go s.replayInBackground(s.store)
	return s.store.journal.ForEach(s.state.LastAppliedSeq, s.store.journal.LastSeq(), s.applyEvent)
}

// replayChunk analyzes the next events, and ends the replay if there are no more.
func (s *session) replayChunk() error {
	lastSeq := s.analysis.lastSeq
	events, err := s.store.journal.Read(lastSeq, replayChunkBytes)
	if err != nil {
		return err
	}
	for _, event := range events {
		first := s.state.FirstUnanalyzedSeq
		if event.Seq > s.state.LastAppliedSeq {
			s.analyzeEvent(event, true)
			s.applyToState(event)
		} else {
			s.analyzeEvent(event, first > 0 && event.Seq >= first)
		}
		if event.Seq == first {
			s.state.FirstUnanalyzedSeq++
		}
	}
	if len(events) == 0 || s.analysis.lastSeq >= s.store.journal.LastSeq() {
		s.state.FirstUnanalyzedSeq = 0
		s.analysis.endReplay()
	}
	return nil
}

// replayInBackground continues the replay until it ends, or store is closed. The caller does not hold the lock.
func (s *session) replayInBackground(store *stateStore) {
	for isLagging := true; isLagging; runtime.Gosched() {
		s.withLock(func() {
			if isLagging = s.store == store; !isLagging {
				return
			}
			err := s.replayChunk()
			if isLagging = err == nil && s.analysis.isLagging(); err != nil {
				_ = s.handleJournalError(err) // kept in journalErr
			} else if !isLagging {
				_ = s.commit() // likewise
			}
		})
	}
}

// waitForAnalysis opens the session, and returns once all its events have been analyzed. The caller does not hold the lock.
func (s *session) waitForAnalysis(ctx context.Context) error {
	for { // closing the session also ends a replay, which then starts again
		var done <-chan struct{}
		if err := s.stage(func() error { done = s.analysis.done; return nil }); err != nil || done == nil {
			return err
		}
		select {
		case <-done:
		case <-ctx.Done():
			return ctx.Err()
		}
		var err error
		if s.read(func() { err = s.journalErr }); err != nil {
			return err
		}
	}
}
