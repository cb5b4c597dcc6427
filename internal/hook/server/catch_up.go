package server

import (
	"maps"
	"slices"

	"wardcouncil.io/ward/internal/adapter"
	"wardcouncil.io/ward/internal/home"
	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/transcript"
)

// This file reads logs at times when no hook has called.

func (s *Service) newLogReader(name string, agent adapter.Adapter, stored hostapi.LogState, event string) *logReader {
	return newLogReader(agent, stored, event, func(events []transcript.Event) int { return s.host.CountStoredEvents(name, events) })
}

// CatchUp stores what the agents logged while the daemon was not running. A session that exited meanwhile makes no further hook call.
func (s *Service) CatchUp() {
	for _, stored := range s.host.ListLogStates() {
		if agent := adapter.Get(stored.Session.Agent); agent.Hooks != nil && hasUnreadEvents(agent, stored) {
			s.catchUpSession(agent, stored)
		}
	}
}

// hasUnreadEvents reads only the text after the cursor, which for most sessions is none.
func hasUnreadEvents(agent adapter.Adapter, stored hostapi.LogState) bool {
	file := logFile{position: stored.Cursor.LogPosition, follower: agent.GetFormat().NewFollower()}
	chunk, _ := file.read(stored.Cursor.Path, agent.GetFormat()) // the session's next hook call reports an error as a gap
	return chunk.isTruncated || slices.ContainsFunc(chunk.events, func(event transcript.Event) bool { return event.Type != transcript.TurnEnd }) ||
		stored.Cursor.IsStopped && !stored.HasEnded // opening the session evaluates a stop that a crash interrupted
}

func (s *Service) catchUpSession(agent adapter.Adapter, stored hostapi.LogState) {
	name := home.BuildSessionName(s.hostName, agent.Name, stored.Session.ID)
	state := s.getOrCreateSession(name)
	state.mu.Lock()
	defer state.mu.Unlock()
	stored, err := s.host.GetLogState(name)
	if err != nil || stored.Cursor == nil || state.logReader != nil {
		return // the session has been deleted, or a hook call has caught up
	}
	state.logReader = s.newLogReader(name, agent, stored, "")
	s.ingestLog(name, state, &Call{}, hostapi.Batch{Session: stored.Session, Ended: stored.HasEnded})
	state.hasAbandonedCall = true // the log may still lag behind the last hook call that was missed
}

// ReadOpenTurns stores the new log events of each turn that is in progress. No hook reports an interrupt or a
// rejected call, so without this the call would count as running until the user's next prompt.
func (s *Service) ReadOpenTurns() {
	s.mu.Lock()
	states := maps.Clone(s.sessions)
	s.mu.Unlock()
	for name, state := range states {
		s.readOpenTurn(name, state)
	}
}

func (s *Service) readOpenTurn(name string, state *sessionState) {
	state.mu.Lock()
	defer state.mu.Unlock()
	if state.openTurn == nil || state.logReader == nil {
		return
	}
	if _, err := s.host.GetSessionDetails(name); err == nil { // otherwise the session has been deleted
		s.ingestLog(name, state, state.openTurn, hostapi.Batch{Session: state.info})
	}
}

// ingestLog stores the new log events, if there are any, in batch. The caller holds state.mu.
func (s *Service) ingestLog(name string, state *sessionState, call *Call, batch hostapi.Batch) {
	if batch.Events = state.readEvents(call); len(batch.Events) == 0 {
		return
	}
	call.setCwd(batch.Events)
	if transcript.MarkDelegations(batch.Events); s.host.IsTurnContinued(name) {
		markContinuations(batch.Events)
	}
	batch.LogCursor = state.getCursor()
	if _, err := s.host.Ingest(batch); err != nil {
		state.logReader = nil // so that the next call resumes from the stored cursor
	}
}
