package host

import (
	"time"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/advice"
	"wardcouncil.io/ward/internal/evidence"
	"wardcouncil.io/ward/internal/host/checks"
	"wardcouncil.io/ward/internal/host/points"
	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/link"
	"wardcouncil.io/ward/internal/message"
)

// state is what the journal stores beside a session's events. Its JSON is a stored format.
type state struct {
	Info         hostapi.Session `json:"info"`
	Created      time.Time       `json:"created"`
	LastActivity time.Time       `json:"lastActivity"`
	Ended        time.Time       `json:"ended,omitzero"`
	// Alias is the agent's path for Info.Dir, if that path contains a symbolic link.
	Alias       string           `json:"alias,omitempty"`
	Directories directoryHistory `json:"directories,omitzero"`
	Unsaved     unsavedLosses    `json:"unsaved,omitzero"`
	// LastAppliedSeq is the last event that the state reflects. Later ones are applied again after a crash.
	LastAppliedSeq int64 `json:"applied"`
	// FirstUnanalyzedSeq, unless it is 0, is the first applied event that the rules have yet to see.
	FirstUnanalyzedSeq int64 `json:"unanalyzed,omitempty"`
	// LastReviewableSeq is the last event that advisors have to process.
	LastReviewableSeq int64 `json:"lastWork"`
	// LogCursor is the position in the logs of an agent with hooks, after those events. It is replaced, never modified.
	LogCursor *hostapi.LogCursor `json:"logCursor,omitempty"`
	// ShimCursor is the last hostapi.Batch.Cursor.
	ShimCursor string `json:"shimCursor,omitempty"`
	// Epoch identifies the current lease.
	Epoch int64 `json:"epoch"`
	// WasSharedWhileLive is true if the workspace was shared with a cluster when the session was last live.
	WasSharedWhileLive bool `json:"sharedLive,omitempty"`

	FindingStore advice.Store                `json:"book"`
	Advisors     map[string]*advisorProgress `json:"advisors,omitempty"`
	Unreviewed   []hostapi.UnreviewedRange   `json:"unreviewed,omitempty"`
	Evaluations  []advice.Evaluation         `json:"evaluations,omitempty"`
	Activity     []hostapi.Activity          `json:"activity,omitempty"`
	// Verdict evaluates the claim of the last turn that ended, as of the event VerdictSeq.
	Verdict    evidence.Verdict `json:"verdict,omitempty"`
	VerdictSeq int64            `json:"judged,omitempty"`
	Checks     checks.State     `json:"checks,omitzero"`
	restorePoints
	Spending []hostapi.HourSpend `json:"spending,omitempty"`
	Outcomes outcomeLedger       `json:"outcomes,omitzero"`
	// Proposals are the lessons that are not yet Lesson objects.
	Proposals []link.Proposal `json:"proposals,omitempty"`
	// Requests is the part of the Session's spec that was last applied.
	Requests v1alpha1.SessionSpec `json:"requests,omitzero"`
}

// restorePoints names the embedded field, whose own fields are stored at the top level of the state.
type restorePoints = points.List

// advisorProgress is one advisor's record in a session.
type advisorProgress struct {
	v1alpha1.AdvisorProgress
	// Cursor is the last event that the advisor has processed.
	Cursor int64 `json:"cursor,omitempty"`
	// UnreviewedCauseCodes is UnreviewedCause as codes.
	UnreviewedCauseCodes message.Message `json:"unreviewedCauseCodes,omitempty"`
	// The user was last notified either of the state in LastNotifiedState, or of the reason for unreviewed work in
	// LastNotifiedCodes. Journals of format 1 store that reason's text in LastNotifiedState.
	LastNotifiedState string          `json:"told,omitempty"`
	LastNotifiedCodes message.Message `json:"toldCodes,omitempty"`

	reviewStartedAt, reviewEndedAt time.Time
	// loggedSkills are the skipped skills that the activity feed has already named.
	loggedSkills []string
}

func (s *state) hasEnded() bool { return !s.Ended.IsZero() }

func (s *state) isLive() bool { return !s.Created.IsZero() && !s.hasEnded() }

// appendBounded appends item, and drops the oldest items beyond limit.
func appendBounded[T any](list []T, item T, limit int) []T {
	list = append(list, item)
	return list[max(0, len(list)-limit):]
}
