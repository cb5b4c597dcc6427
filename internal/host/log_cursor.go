package host

import (
	"slices"

	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/transcript"
)

func (s *state) getLogState() hostapi.LogState {
	return hostapi.LogState{Session: s.Info, HasEnded: s.hasEnded(), Cursor: s.LogCursor}
}

// GetLogState returns the cursor that matches the session's journal. It opens the session, which discards a cursor that a
// failed write has not stored.
func (h *Host) GetLogState(name string) (logState hostapi.LogState, err error) {
	if s, findErr := h.sessions.get(name); findErr == nil {
		err = s.stage(func() error {
			logState = s.state.getLogState()
			return nil
		})
	}
	return logState, err
}

// ListLogStates returns the state of each session that has a cursor, without opening any.
func (h *Host) ListLogStates() (logStates []hostapi.LogState) {
	for _, s := range h.sessions.list() {
		s.read(func() {
			if s.state.LogCursor != nil {
				logStates = append(logStates, s.state.getLogState())
			}
		})
	}
	return logStates
}

// CountStoredEvents returns the length of the shortest prefix of events that includes all those in the session's journal.
func (h *Host) CountStoredEvents(name string, events []transcript.Event) (count int) {
	s, err := h.sessions.get(name)
	if err != nil {
		return 0
	}
	_ = s.stage(func() error { // after an error the events cannot be stored either
		for index := range slices.Backward(events) {
			if unseen, err := s.store.journal.FilterUnseen([]transcript.Event{events[index]}); err != nil || len(unseen) == 0 {
				count = index + 1
				return err
			}
		}
		return nil
	})
	return count
}
