package host

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"wardcouncil.io/ward/internal/advice"
	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/transcript"
)

// GetShimCursor returns the last hostapi.Batch.Cursor that the session has stored.
func (h *Host) GetShimCursor(name string) (cursor string) {
	_ = h.sessions.read(name, func(s *session) { cursor = s.state.ShimCursor }) // without a cursor, the shim sends its whole log
	return cursor
}

// catchUpDisconnected records what the agent of a live session logged and its shim never sent, as when the agent exited
// while Ward was down. It does nothing while the shim is connected. The caller does not hold the lock.
func (h *Host) catchUpDisconnected(s *session) {
	var info hostapi.Session
	var isInTurn bool
	isDisconnected := func() bool {
		info, isInTurn = s.state.Info, s.state.FindingStore.Turn.Phase != advice.Idle && s.state.LastAppliedSeq > 0
		return s.state.isLive() && info.Shim != "" && info.Log != "" && !h.env.shims.isConnected(info.Shim)
	}
	var isDue bool
	if s.read(func() { isDue = isDisconnected() }); !isDue {
		return
	}
	events, readErr := readAgentLog(info)
	err := s.stage(func() (err error) {
		if isDue = isDisconnected(); isDue {
			events, err = selectUnsentEvents(s, events)
		}
		return err
	})
	// An agent creates its log with the first message.
	if readErr != nil && (isInTurn || !errors.Is(readErr, os.ErrNotExist)) {
		events = append(events, transcript.Event{Type: transcript.Gap, Key: "gap/" + info.Shim, Text: fmt.Sprintf("the agent's shim has disconnected, and its log could not be read: %v", readErr)})
	}
	if err == nil && isDue && len(events) > 0 {
		_, err = h.Ingest(hostapi.Batch{Session: info, Events: events})
	}
	if err != nil {
		h.Log.Error(err, "Cannot record the rest of an agent's log", "session", s.name)
	}
}

// readAgentLog returns the events of info.Log. If some lines could not be parsed, it also returns the first one's error.
func readAgentLog(info hostapi.Session) ([]transcript.Event, error) {
	if stat, err := os.Stat(info.Log); err != nil {
		return nil, err
	} else if !stat.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", info.Log)
	}
	file, err := os.Open(info.Log)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	recording, err := transcript.Read(file)
	switch {
	case err != nil:
		return nil, err
	case recording.Format != info.Agent:
		return nil, fmt.Errorf("%s has format %s, expected %s", info.Log, recording.Format, info.Agent)
	case len(recording.Skipped) > 0:
		return recording.Events, recording.Skipped[0]
	}
	return recording.Events, nil
}

// selectUnsentEvents returns the events after the last one that the journal has. Earlier ones that it lacks were left out
// on purpose: a log does not show that Ward continued a turn, so it ends one at each reply.
func selectUnsentEvents(s *session, events []transcript.Event) ([]transcript.Event, error) {
	unseen, err := s.store.journal.FilterUnseen(slices.Clone(events))
	isUnseen := make(map[string]bool, len(unseen))
	for _, event := range unseen {
		isUnseen[event.Key] = true
	}
	for index, event := range slices.Backward(events) {
		if !isUnseen[event.Key] {
			return events[index+1:], err
		}
	}
	return events, err
}
