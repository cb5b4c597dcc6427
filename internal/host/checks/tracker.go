package checks

import (
	"slices"
	"time"

	"wardcouncil.io/ward/internal/host/points"
	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/message"
	"wardcouncil.io/ward/internal/policy"
	"wardcouncil.io/ward/internal/transcript"
)

// Session is what a Tracker needs of the session that owns it.
type Session interface {
	points.Session
	// AppendEvents needs the lock, and an open session.
	AppendEvents(events ...transcript.Event) error
	// NotifyWaiters makes a waiting stop decide again. It needs the lock.
	NotifyWaiters()
}

// State is the stored part of a Tracker.
type State struct {
	// Summaries are those of the last turns that changed files, oldest first.
	Summaries []hostapi.TurnSummary `json:"summaries,omitempty"`
	// HasUnseenSummary is true if the newest summary has changed since the user saw it.
	HasUnseenSummary bool `json:"unseenSummary,omitempty"`
	// NotifiedKeys identify the notices that the user has seen.
	NotifiedKeys []string `json:"notified,omitempty"`
}

// Tracker measures one session's changes and runs its checks. The session's lock guards its fields. Each exported method
// says whether its caller holds that lock.
type Tracker struct {
	service *Service
	session Session
	points  *points.Tracker
	state   *State

	log eventLog
	// job is nil unless checks are running.
	job *job
	// promptPolicy is the policy at the prompt log.requestSeq. Without consent, an agent could otherwise unprotect a path.
	promptPolicy *policy.Effective
	// skipReason is why the last stop could not apply the policy, until the user has been notified.
	skipReason message.Message
	// uncheckedDirs are the other directories of the last stop, until the user has been notified.
	uncheckedDirs []string
}

// NewTracker returns the Tracker of a session, which stores its summaries in state.
func (s *Service) NewTracker(session Session, pointTracker *points.Tracker, state *State) *Tracker {
	return &Tracker{service: s, session: session, points: pointTracker, state: state}
}

// Reset forgets the events, as is needed before the journal is replayed. The caller holds the lock.
func (t *Tracker) Reset() { t.log = eventLog{} }

// Observe applies event, which is new unless the journal is being replayed. shellDir is the working directory of the
// agent's shell before the event. The caller holds the lock.
func (t *Tracker) Observe(event transcript.Event, shellDir string, isNew bool) {
	var previous loggedResult
	if event.Check != nil {
		if previous = t.log.results[event.Check.Digest]; !isNew {
			t.restoreCachedResult(event)
		}
	}
	if t.log.observe(event, shellDir); !isNew || event.Inherited {
		return
	}
	switch event.Type {
	case transcript.Stop:
		t.editSummary(func(*hostapi.TurnSummary) {}) // it moves to this turn
	case transcript.User:
		t.Cancel()
		if event.Seq == t.log.requestSeq {
			t.promptPolicy = t.service.options.ResolvePolicy(t.session.GetInfo().Dir)
		}
	case transcript.ToolCall:
		t.Cancel()
	case transcript.SessionEnd:
		// A run in a scratch copy disturbs nobody, and its result is of use after the agent has exited.
		if t.HasPendingChecks() {
			t.Cancel()
		}
	case transcript.FilesChanged:
		t.editSummary(t.copyResults)
		t.state.HasUnseenSummary = len(event.Diff.Files) > 0
	case transcript.CheckFinished:
		t.logResult(*event.Check, previous.seq > t.log.diffSeq)
		if t.log.diff != nil {
			t.editSummary(t.copyResults)
			t.state.HasUnseenSummary = len(t.log.diff.Files) > 0
		}
	default:
	}
}

// logResult adds the activity lines of result. A result that amends an earlier one adds only its vacuous tests.
func (t *Tracker) logResult(result transcript.Check, isAmendment bool) {
	if isAmendment {
		t.session.LogActivity(message.TestsVacuous.New(formatNames(result.VacuousTests)))
		return
	}
	t.session.LogActivity(describeResult(result))
	if len(result.WeakenedTests) > 0 {
		t.session.LogActivity(message.TestsWeakened.New(formatNames(result.WeakenedTests)))
	}
}

// Cancel ends the running checks, whose results are discarded. The caller holds the lock.
func (t *Tracker) Cancel() {
	if t.job == nil {
		return
	}
	for _, name := range t.log.listPendingChecks() {
		t.session.LogActivity(message.CheckUnknown.New(name, message.CheckNotFinished.New()))
	}
	t.job.cancel()
	t.job = nil
}

// HasPendingChecks reports whether a check of the last stop has no result. The caller holds the lock.
func (t *Tracker) HasPendingChecks() bool { return len(t.log.listPendingChecks()) > 0 }

// IsRunning reports whether a result that may continue the turn is still to come. The caller holds the lock.
func (t *Tracker) IsRunning() bool { return t.job != nil && t.HasPendingChecks() }

// GetScratchStartTime returns since when the only runs left are those that find vacuous tests, or zero.
// The caller holds the lock.
func (t *Tracker) GetScratchStartTime() time.Time {
	if t.job == nil || t.HasPendingChecks() {
		return time.Time{}
	}
	return t.job.lastResultTime
}

// IsResultSeq reports whether the event seq is a check's last result. The caller holds the lock.
func (t *Tracker) IsResultSeq(seq int64) bool {
	for _, result := range t.log.results {
		if result.seq == seq {
			return true
		}
	}
	return false
}

// LastWriteSeq returns the last call that may have changed files or run a command. The caller holds the lock.
func (t *Tracker) LastWriteSeq() int64 { return t.log.lastWriteSeq }

// HasJob reports whether any run is in progress. The caller holds the lock.
func (t *Tracker) HasJob() bool { return t.job != nil }

// IsFailureFixed reports whether the last stop shows that an earlier new failure is gone. Within its request, it is enough
// that no check fails newly. Later, the failure counts as old, so every check must pass. The caller holds the lock.
func (t *Tracker) IsFailureFixed(isSameRequest bool) bool {
	return t.log.diff != nil && (isSameRequest || len(t.log.diff.Checks) > 0) && !slices.ContainsFunc(t.log.diff.Checks, func(name string) bool {
		result, _ := t.log.findResult(name)
		return result.Outcome != transcript.CheckPassed && (!isSameRequest || result.Outcome != transcript.CheckFailed || result.IsNewFailure)
	})
}

// HasProtectedChange reports whether the last stop found a changed protected path. The caller holds the lock.
func (t *Tracker) HasProtectedChange() bool {
	return t.log.diff != nil && slices.ContainsFunc(t.log.diff.Files, func(file transcript.FileChange) bool { return file.IsProtected })
}
