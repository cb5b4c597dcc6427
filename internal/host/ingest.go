package host

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/message"
	"wardcouncil.io/ward/internal/textutil"
	"wardcouncil.io/ward/internal/transcript"
)

// maxEvents bounds a session, whose whole journal is replayed whenever it is opened.
const maxEvents = 200_000

var errBatchDropped = errors.New("the session's journal failed before these events were stored")

// StagedBatch is a batch that its session has applied, and that may not be durable until Commit.
// A decision that is committed in between stores the batch too, so that the agent waits for one write.
type StagedBatch struct {
	session *session
	// journalErrorCount is the session's count when the batch was staged. A later error discards the batch.
	journalErrorCount int
}

// Commit makes the batch durable.
func (b StagedBatch) Commit() error {
	defer b.session.points.WaitForResultPoint()
	return b.session.update(b.checkNotDropped)
}

// checkNotDropped needs the session's lock.
func (b StagedBatch) checkNotDropped() error {
	if b.session.journalErrorCount != b.journalErrorCount {
		return errBatchDropped
	}
	return nil
}

// Ingest stores batch durably, and returns the session's name.
func (h *Host) Ingest(batch hostapi.Batch) (string, error) {
	staged, err := h.Stage(batch)
	if err != nil {
		return "", err
	}
	return staged.session.name, staged.Commit()
}

// Stage applies batch, followed by hostEvents, which Ward itself generates.
func (h *Host) Stage(batch hostapi.Batch, hostEvents ...transcript.Event) (StagedBatch, error) {
	s, err := h.sessions.getOrCreate(batch.Session)
	if err != nil {
		return StagedBatch{}, err
	}
	events := parseBatch(batch, h.Replay)
	var isStarting, isOverLimit bool
	// A resumed session sends its whole history again. Filtering first avoids masking it twice.
	if err := s.stage(func() (err error) {
		events, err = s.store.journal.FilterUnseen(events)
		isStarting, isOverLimit = s.isNewInfo(batch.Session), len(events) > 0 && s.state.LastAppliedSeq+int64(len(events)) > maxEvents
		return err
	}); err != nil {
		return StagedBatch{}, err
	}
	if isOverLimit {
		return StagedBatch{}, s.rejectOverEventLimit()
	}
	if isStarting && h.Remote {
		h.Cluster.ReadConsent()
	}
	h.env.credentials.addSecrets(batch.Session.Dir, events)
	for index := range events {
		h.env.sanitizer.sanitizeEvent(&events[index], batch.HasExcerpts)
	}
	s.readCitedFiles()
	staged := StagedBatch{session: s}
	err = s.stage(func() error {
		staged.journalErrorCount = s.journalErrorCount
		return s.applyBatch(batch, events, hostEvents)
	})
	return staged, err
}

// applyBatch applies the sanitized events of batch, followed by hostEvents.
func (s *session) applyBatch(batch hostapi.Batch, events, hostEvents []transcript.Event) error {
	if batch.Ended && s.state.hasEnded() && len(events) == 0 {
		return nil
	}
	isNewInfo := s.isNewInfo(batch.Session)
	if isNewInfo {
		s.applySessionInfo(batch.Session)
	}
	events = slices.Concat(events, hostEvents)
	if batch.Ended {
		events = append(events, transcript.Event{Type: transcript.SessionEnd})
	}
	if err := s.appendEvents(events...); err != nil {
		return err
	}
	s.state.LogCursor = cmp.Or(batch.LogCursor, s.state.LogCursor)
	s.state.ShimCursor = cmp.Or(textutil.TruncateMiddle(batch.Cursor, maxNameBytes), s.state.ShimCursor)
	s.points.HandleEvents(events)
	// This batch's receipts have been applied. A new turn may follow a cancellation that emptied the agent's inbox.
	startsTurn := slices.ContainsFunc(events, func(event transcript.Event) bool { return event.Type == transcript.TurnStart })
	if !s.state.hasEnded() && (isNewInfo || len(events) == 0 || startsTurn) {
		s.delivery.queueUnconfirmed()
	}
	if isNewInfo {
		return s.commit() // a reader could otherwise sync the events without the info that they depend on
	}
	return nil
}

// rejectOverEventLimit records the rejected work as unreviewed, once, and returns the error for the shim.
// The caller does not hold the lock.
func (s *session) rejectOverEventLimit() error {
	reason := message.EventLimitReached.New(maxEvents)
	_ = s.update(func() error { // an error is kept in journalErr
		if !slices.ContainsFunc(s.state.Unreviewed, func(r hostapi.UnreviewedRange) bool { return r.ReasonCodes.Is(message.EventLimitReached.Code) }) {
			s.advisors.recordUnreviewedRange(hostapi.UnreviewedRange{AfterSeq: s.state.LastAppliedSeq, EndSeq: s.state.LastAppliedSeq, ReasonCodes: reason})
		}
		return nil
	})
	return fmt.Errorf("%w: %s", hostapi.ErrInvalid, reason)
}

// parseBatch returns the events of batch. A record that cannot be parsed becomes a gap, so that it never blocks the rest.
// Only a recording may have the events that the host measures itself.
func parseBatch(batch hostapi.Batch, isRecording bool) []transcript.Event {
	events := slices.DeleteFunc(slices.Clone(batch.Events), func(event transcript.Event) bool {
		isMeasurement := event.Type == transcript.FilesChanged || event.Type == transcript.CheckFinished || event.Diff != nil || event.Check != nil
		isValid := event.Type == transcript.FilesChanged && event.Diff != nil && event.Check == nil || event.Type == transcript.CheckFinished && event.Check != nil && event.Diff == nil
		return isMeasurement && (!isRecording || !isValid)
	})
	events = slices.Concat(events, parseRecords(transcript.DSH, batch.DSH), parseRecords(batch.Session.Agent, batch.Records))
	for index := range events {
		events[index].Key = textutil.TruncateMiddle(events[index].Key, maxNameBytes)
	}
	return events
}

// parseRecords translates records of an agent's own log.
func parseRecords(agent string, records []json.RawMessage) (events []transcript.Event) {
	format := transcript.FindFormat(agent)
	for _, record := range records {
		var parsed []transcript.Event
		err := fmt.Errorf("agent %.40q has no record parser", agent)
		if format != nil && format.ParseRecord != nil {
			parsed, err = format.ParseRecord(record)
		}
		if err != nil {
			parsed = []transcript.Event{transcript.NewUnreadableRecordEvent(record, err)}
		}
		events = append(events, parsed...)
	}
	return events
}
