// Package advice implements the lifecycle of findings and the policy for delivering them to an agent. It does no I/O.
package advice

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"wardcouncil.io/ward/internal/advice/similarity"
	"wardcouncil.io/ward/internal/message"
	"wardcouncil.io/ward/internal/textutil"
)

// Severity says how much a finding matters.
type Severity string

// The severities, from least to most.
const (
	Nit     Severity = "nit"
	Concern Severity = "concern"
	Blocker Severity = "blocker"
)

var severities = []Severity{Nit, Concern, Blocker}

// IsValid reports whether s is one of the severities.
func (s Severity) IsValid() bool { return slices.Contains(severities, s) }

// IsAbove reports whether s matters more than other.
func (s Severity) IsAbove(other Severity) bool {
	return slices.Index(severities, s) > slices.Index(severities, other)
}

// State is a stage in a finding's lifecycle.
type State string

// The states of a finding.
const (
	Open      State = "open"
	Delivered State = "delivered"
	Fixed     State = "fixed"
	// Closed is the state of a delivered finding that ended without a fix: it was replaced, or its advisor retracted it.
	Closed    State = "closed"
	Declined  State = "declined"
	Withdrawn State = "withdrawn"
	// Shadow is the state of a shadow advisor's finding, which is never delivered.
	Shadow State = "shadow"
)

// Rules is the source of findings that need no model.
const Rules = "rules"

// KindAdvice is the kind of an advisor's finding.
const KindAdvice = "advice"

// Evidence is the citation of a note: an event of the journal, or lines of a file.
type Evidence struct {
	Seq     int64  `json:"seq,omitempty"`
	Path    string `json:"path,omitempty"`
	Line    int    `json:"line,omitempty"`
	EndLine int    `json:"endLine,omitempty"`
	// Quote is text that must be found there.
	Quote string `json:"quote,omitempty"`
	// IsRemoved is true if the reviewed change removed Quote. Line is then where it used to be in the current file.
	IsRemoved bool `json:"removed,omitempty"`
	// IsUnconfirmed is true for lines that were cited without a quote, so that their numbers may be wrong.
	IsUnconfirmed bool `json:"unconfirmed,omitempty"`
}

// IsConfirmed reports whether e is set and has passed Ward's check.
func (e *Evidence) IsConfirmed() bool { return e != nil && !e.IsUnconfirmed }

// How an advisor accepts work: as all that was asked, or as less that the user has agreed to.
const (
	Completed          = "completed"
	CompromiseAccepted = "compromise-accepted"
)

// Note is one piece of advice from an advisor or a rule.
type Note struct {
	Text     string    `json:"note"`
	Severity Severity  `json:"severity"`
	Evidence *Evidence `json:"evidence,omitempty"`
	// Acceptance, if set, is Completed or CompromiseAccepted.
	Acceptance string `json:"acceptance,omitempty"`
	// Repeats is the id of the finding that this note duplicates.
	Repeats string `json:"repeats,omitempty"`
	// RewindTo names a restore point that the agent should go back to.
	RewindTo string `json:"rewindTo,omitempty"`
}

// MakesNewPoint reports whether the note says more than that all is well, or that an earlier finding is fixed.
func (n Note) MakesNewPoint() bool {
	return !similarity.IsFiller(n.Text) && !similarity.ReportsFix(n.Text)
}

// ReplyID identifies one reply of a model. The zero value matches no reply.
type ReplyID struct {
	ReviewID string
	Turn     int32
}

// Finding is one issue in a session, reported by one or more sources.
type Finding struct {
	ID string `json:"id"`
	// Seq is the cited event, or else the end of the reviewed range.
	Seq     int64    `json:"seq"`
	Sources []string `json:"sources"`
	Kind    string   `json:"kind"`
	Note    string   `json:"note"`
	// Severity is used for delivery. RequestedSeverity is set if the source requested a higher one.
	Severity          Severity  `json:"severity"`
	RequestedSeverity Severity  `json:"asked,omitempty"`
	State             State     `json:"state"`
	CreatedAt         time.Time `json:"raised"`
	// Evidence is set only if it passed Ward's check, or is marked IsUnconfirmed.
	Evidence *Evidence `json:"evidence,omitempty"`
	// Path is the file that the advisor cited, if Evidence has no lines of it.
	Path string `json:"path,omitempty"`
	// Children follow the note in its envelope.
	Children []Child `json:"children,omitempty"`
	// Recheck is true while its cited lines have changed and its advisor has yet to repeat or close it.
	Recheck bool `json:"recheck,omitempty"`
	// Rating and DeclineReason are the user's.
	Rating        Rating `json:"rating,omitempty"`
	DeclineReason string `json:"declineReason,omitempty"`
	// Answer is the agent's reason for declining the finding. IsAnswerUnseen is true until the user has been shown it at a stop.
	Answer         string `json:"answer,omitempty"`
	IsAnswerUnseen bool   `json:"answerUnseen,omitempty"`

	// CitedText is the text of the cited lines, by which Ward sees that they have changed.
	CitedText string `json:"cited,omitempty"`
	// EndSeq is the end of the range whose review last reported the finding.
	EndSeq int64 `json:"through,omitempty"`
	// AlternateTexts are the texts of merged duplicates, against which later notes are also matched.
	AlternateTexts []string `json:"wordings,omitempty"`
	// ClosedBy are the sources that have closed the finding while others still support it.
	ClosedBy []string `json:"closedBy,omitempty"`
	// Key identifies a rule's finding, instead of its text.
	Key string `json:"key,omitempty"`
	// Urgent findings are of no use after the turn, so they are not deferred to its end.
	Urgent bool `json:"urgent,omitempty"`
	// MessageID is the id of the last message that contained the finding. DeliveryCount counts the confirmed deliveries.
	MessageID     string `json:"message,omitempty"`
	DeliveryCount int    `json:"deliveries,omitempty"`
	// RefusalCount counts the tool calls that the finding has blocked.
	RefusalCount int `json:"refusals,omitempty"`
	// UserNotified is true once the user has been shown it at a stop.
	UserNotified bool `json:"noticed,omitempty"`
	// FirstCreatedAt is the first value of CreatedAt, which changes when the finding is submitted again.
	FirstCreatedAt time.Time `json:"firstRaised,omitzero"`
	// StateBeforeDecline is the state that UndoDecline restores.
	StateBeforeDecline State `json:"stateBeforeDecline,omitempty"`
	// StateAfterReceipt replaces Withdrawn if the receipt of MessageID still arrives.
	StateAfterReceipt State `json:"stateAfterReceipt,omitempty"`
	// HasBlockerRecord is true once the audit log has recorded the finding as a blocker.
	HasBlockerRecord bool `json:"audited,omitempty"`

	// recheckRequested is true while a review whose prompt included the recheck is running.
	recheckRequested bool
	// reviewID is the review that created the finding or last replaced its content.
	reviewID string
	// lastReplies holds each source's last reply that reported or closed the finding.
	lastReplies map[string]ReplyID
	// featureCache maps Note and each of AlternateTexts to its features.
	featureCache map[string]similarity.Features
}

// CloneStoredFields returns a deep copy of the fields that are stored.
func (f *Finding) CloneStoredFields() *Finding {
	clone := *f
	clone.recheckRequested, clone.reviewID, clone.lastReplies, clone.featureCache = false, "", nil, nil
	clone.ClosedBy = slices.Clone(clone.ClosedBy)
	clone.Sources, clone.Children, clone.AlternateTexts = slices.Clone(clone.Sources), slices.Clone(clone.Children), slices.Clone(clone.AlternateTexts)
	if clone.Evidence != nil {
		clone.Evidence = new(*clone.Evidence)
	}
	return &clone
}

// HasSameStoredFields reports whether f and other would be stored identically. Each commit calls it for every finding,
// so it does not use reflection.
func (f *Finding) HasSameStoredFields(other *Finding) bool {
	return f.ID == other.ID && f.Seq == other.Seq && slices.Equal(f.Sources, other.Sources) && f.Kind == other.Kind && f.Note == other.Note &&
		f.Severity == other.Severity && f.RequestedSeverity == other.RequestedSeverity && f.State == other.State && f.CreatedAt.Equal(other.CreatedAt) &&
		(f.Evidence == other.Evidence || f.Evidence != nil && other.Evidence != nil && *f.Evidence == *other.Evidence) &&
		f.Path == other.Path && slices.Equal(f.ClosedBy, other.ClosedBy) &&
		slices.Equal(f.Children, other.Children) && f.Recheck == other.Recheck && f.CitedText == other.CitedText && f.EndSeq == other.EndSeq &&
		slices.Equal(f.AlternateTexts, other.AlternateTexts) && f.Key == other.Key && f.Urgent == other.Urgent && f.MessageID == other.MessageID &&
		f.DeliveryCount == other.DeliveryCount && f.RefusalCount == other.RefusalCount && f.UserNotified == other.UserNotified &&
		f.hasSameOutcomeFields(other) && f.Answer == other.Answer && f.IsAnswerUnseen == other.IsAnswerUnseen
}

// IsActive reports whether the finding is Open or Delivered.
func (f *Finding) IsActive() bool { return f.State == Open || f.State == Delivered }

// FormatSummary is the finding in one line of at most 120 characters.
func (f *Finding) FormatSummary() string {
	return textutil.TruncateToLine(fmt.Sprintf("%s (%s): %s", strings.Join(f.Sources, ", "), f.Severity, f.Note), 120)
}

// summarize returns the finding's sources, its severity and the first noteChars characters of its note.
func (f *Finding) summarize(noteChars int) message.Message {
	return message.FindingSummary.New(strings.Join(f.Sources, ", "), f.Severity, textutil.TruncateToLine(f.Note, noteChars))
}

// Evaluation is an evaluator's verdict on a turn. People see it, and the agent never does.
type Evaluation struct {
	Advisor string `json:"advisor"`
	// Turn counts the session's turn ends from 1, and Seq is that event.
	Turn int   `json:"turn"`
	Seq  int64 `json:"seq"`
	// Verdict is ok, needs-attention or off-track.
	Verdict string   `json:"verdict"`
	Issues  []string `json:"issues,omitempty"`
	Advice  string   `json:"advice,omitempty"`
}
