package host

import (
	"cmp"
	"crypto/rand"
	"path/filepath"
	"strings"
	"time"

	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/message"
	"wardcouncil.io/ward/internal/paths"
	"wardcouncil.io/ward/internal/transcript"
)

// appendEvents applies the events whose keys are new. The next commit makes them durable.
func (s *session) appendEvents(events ...transcript.Event) error {
	if len(events) == 0 {
		return nil
	}
	for index := range events {
		if events[index].Time.IsZero() {
			events[index].Time = s.env.Now()
		}
	}
	s.dirs.locateEvents(events)
	appended, err := s.store.journal.Append(events)
	if err != nil {
		return s.handleJournalError(err)
	}
	for _, event := range appended {
		s.applyEvent(event)
	}
	return nil
}

// applyEvent updates the session for a new event. If a replay is running, that analyzes the event later.
func (s *session) applyEvent(event transcript.Event) {
	if !s.analysis.isLagging() {
		s.analyzeEvent(event, true)
	} else if s.state.FirstUnanalyzedSeq == 0 {
		s.state.FirstUnanalyzedSeq = event.Seq
	}
	s.applyToState(event)
}

// applyToState makes the changes to the stored state that need no analysis.
func (s *session) applyToState(event transcript.Event) {
	if event.Type == transcript.ToolResult {
		s.dirs.forgetCall(event.ID)
	}
	s.state.LastAppliedSeq, s.state.LastActivity = event.Seq, s.env.Now()
	for _, finding := range s.state.FindingStore.Observe(event) {
		s.activity.add(activityDelivery, finding.Sources[0], message.DeliveryConfirmed.New(finding.ID))
	}
	if event.Type != transcript.Receipt && !s.sharing.isEventShared(event) && s.sharing.isShared() {
		s.advisors.recordUnreviewedRange(hostapi.UnreviewedRange{AfterSeq: event.Seq - 1, EndSeq: event.Seq, ReasonCodes: message.DirectoryNotShared.New()})
	}
	switch event.Type {
	case transcript.Receipt, transcript.FilesChanged, transcript.CheckFinished:
		return
	case transcript.Assistant:
		s.recordAnswers(event)
	case transcript.Gap:
		s.advisors.recordUnreviewedRange(hostapi.UnreviewedRange{AfterSeq: event.Seq - 1, EndSeq: event.Seq, ReasonCodes: message.Verbatim(event.Text)})
	case transcript.SessionEnd:
		s.state.Ended = s.env.Now()
		s.activity.add(activitySession, "", message.SessionEnded.New())
	}
	s.state.LastReviewableSeq = event.Seq
}

// isNewInfo reports whether info creates or resumes the session, or differs from the stored info.
func (s *session) isNewInfo(info hostapi.Session) bool {
	info.Dir = s.state.Info.Dir
	return !s.state.isLive() || info != s.state.Info
}

// applySessionInfo stores info, and resumes the session if it has ended.
func (s *session) applySessionInfo(info hostapi.Session) {
	state := &s.state
	if state.Created.IsZero() {
		// A directory is one Workspace, whichever symbolic link the agent uses for it.
		agentDir := filepath.Clean(cmp.Or(s.env.RecordedDir, info.Dir))
		if state.Info.Dir = paths.ResolveSymlinks(filepath.Clean(info.Dir)); state.Info.Dir != agentDir {
			state.Alias = agentDir
		}
		state.Created, state.FindingStore.Salt, s.workspaceName = s.env.Now(), strings.ToLower(rand.Text()[:8]), ""
		s.rules.reset()
		s.risks.reset()
		s.activity.add(activitySession, "", message.SessionStarted.New(info.Agent, state.Info.Dir))
	} else if state.hasEnded() {
		s.activity.add(activitySession, "", message.SessionResumed.New())
	}
	info.Dir = state.Info.Dir // the Workspace is where the session started; directoryTracker follows the agent
	state.Info, state.Ended, state.LastActivity = info, time.Time{}, s.env.Now()
	state.Directories.Main = cmp.Or(findMainDir(state.Info.Dir), state.Directories.Main)
	s.advisors.invalidate()
	s.sharing.invalidate()
	s.refreshDerivedState()
	s.sharing.handleStart()
}
