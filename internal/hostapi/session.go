package hostapi

import (
	"slices"
	"time"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/advice"
	"wardcouncil.io/ward/internal/evidence"
	"wardcouncil.io/ward/internal/message"
	"wardcouncil.io/ward/internal/transcript"
)

// SessionDetails is a copy of a session's state, without its events.
type SessionDetails struct {
	Name string `json:"name"`
	// Spec is the session's identity, with the requests that have been applied.
	Spec         v1alpha1.SessionSpec       `json:"spec"`
	Dir          string                     `json:"dir"`
	Phase        string                     `json:"phase"`
	Created      time.Time                  `json:"created"`
	LastActivity time.Time                  `json:"lastActivity"`
	Events       int64                      `json:"events"`
	Advisors     []v1alpha1.AdvisorProgress `json:"advisors"`
	Counts       v1alpha1.FindingCounts     `json:"counts"`
	Findings     []advice.Finding           `json:"findings"`
	Unreviewed   []UnreviewedRange          `json:"unreviewed"`
	Evaluations  []advice.Evaluation        `json:"evaluations"`
	Activity     []Activity                 `json:"activity"`
	Spend        v1alpha1.Spend             `json:"spend"`
	// Verdict is the evaluation of the last turn's claim of success.
	Verdict evidence.Verdict `json:"verdict"`
	// Checks are the results of the newest of Summaries, which are for the last turns that changed files, oldest first.
	Checks    []v1alpha1.CheckSummary `json:"checks,omitempty"`
	Summaries []TurnSummary           `json:"summaries,omitempty"`
	// Points are the restore points, oldest first.
	Points       []Point      `json:"points"`
	MissedPoints MissedPoints `json:"missedPoints,omitzero"`
	Spending     []HourSpend  `json:"spending,omitempty"`
	// Unshared is true if the host belongs to a cluster and does not share this session with it.
	Unshared bool `json:"unshared,omitempty"`
	// SharesFindingText is true if the owner has allowed the cluster to show the text of the findings.
	SharesFindingText bool `json:"sharesFindingText,omitempty"`
	// UnsharedAfterSeq is the event after which the agent first worked in another directory that is not shared, if it has.
	UnsharedAfterSeq *int64 `json:"unsharedAfterSeq,omitempty"`
	// JournalError is set if the journal cannot be used. If it could never be read, the other fields are empty.
	JournalError string `json:"fault,omitempty"`
}

// OmitUnshared returns d without the checks, and the notes of the findings, that may quote a directory which is not shared with the cluster.
func (d SessionDetails) OmitUnshared() SessionDetails {
	if d.UnsharedAfterSeq == nil {
		return d
	}
	d.Findings, d.Checks = slices.Clone(d.Findings), nil
	for index := range d.Findings {
		if finding := &d.Findings[index]; MayQuoteUnshared(finding, *d.UnsharedAfterSeq) {
			finding.Note, finding.DeclineReason = message.DirectoryNotShared.New().String(), ""
		}
	}
	return d
}

// MayQuoteUnshared reports whether the rules raised finding after the event afterSeq. Advisors see only what is shared.
func MayQuoteUnshared(finding *advice.Finding, afterSeq int64) bool {
	return max(finding.Seq, finding.EndSeq) >= afterSeq && slices.Contains(finding.Sources, advice.Rules)
}

// ListUnreviewedRanges returns the ranges that were skipped, and those that are delayed for a known reason.
func (d SessionDetails) ListUnreviewedRanges() []UnreviewedRange {
	ranges := slices.Clone(d.Unreviewed)
	for _, progress := range d.Advisors {
		if progress.Backlog > 0 && progress.Message != "" {
			reason := message.ReviewPending.New(message.Decode(progress.Message, progress.MessageCodes))
			ranges = append(ranges, UnreviewedRange{Advisor: progress.Name, AfterSeq: d.Events - progress.Backlog, EndSeq: d.Events, ReasonCodes: reason}.Render())
		}
	}
	return ranges
}

// CheckRunning is the outcome, in a TurnSummary, of a check that has no result yet.
const CheckRunning transcript.CheckOutcome = "running"

// TurnSummary is what the agent changed for one user prompt, and the results of the declared checks.
type TurnSummary struct {
	// PromptSeq is the event that began the work, and StopSeq its last stop. Turn numbers the turn end that follows, as in an Evaluation.
	StopSeq      int64            `json:"stopSeq"`
	PromptSeq    int64            `json:"promptSeq"`
	Turn         int              `json:"turn"`
	ChangedCount int              `json:"changedCount"`
	Verdict      evidence.Verdict `json:"verdict,omitempty"`
	// ProtectedPaths, and the lists of tests in Checks, are truncated. Checks have no Output.
	ProtectedPaths []string      `json:"protectedPaths,omitempty"`
	Checks         []CheckResult `json:"checks,omitempty"`
	// Notices say what kept the policy from applying. A summary without changes exists only for them.
	Notices []message.Rendered `json:"notices,omitempty"`
}

// CheckResult is a check's result in a TurnSummary.
type CheckResult struct {
	transcript.Check
	// ReasonText is Reason in English. It is not stored.
	ReasonText string `json:"reasonText,omitempty"`
}

// UnreviewedRange is the events in (AfterSeq, EndSeq] that Advisor did not review. With no Advisor, Ward missed them.
type UnreviewedRange struct {
	Advisor  string `json:"advisor,omitempty"`
	AfterSeq int64  `json:"after"`
	EndSeq   int64  `json:"through"`
	// Reason is set by Render. It is stored only in entries that originate in journal format 1.
	Reason      string          `json:"cause"`
	ReasonCodes message.Message `json:"causeCodes,omitempty"`
}

// GetReason returns the reason from either of its two fields.
func (r UnreviewedRange) GetReason() message.Message { return message.Decode(r.Reason, r.ReasonCodes) }

// Render returns r with Reason set.
func (r UnreviewedRange) Render() UnreviewedRange {
	r.Reason, r.ReasonCodes = message.Encode[message.Part](r.GetReason())
	return r
}

// Activity is one line of a session's activity feed.
type Activity struct {
	// Number counts a session's lines from 1.
	Number  int64     `json:"n"`
	Time    time.Time `json:"time"`
	Session string    `json:"session"`
	// Kind is session, review, advisor, finding, delivery, point, gate, check or verdict.
	Kind   string `json:"kind"`
	Source string `json:"source,omitempty"`
	// Text is set by Render. It is stored only in entries that originate in journal format 1.
	Text      string          `json:"text"`
	TextCodes message.Message `json:"textCodes,omitempty"`
}

// Render returns a with Text set.
func (a Activity) Render() Activity {
	a.Text, a.TextCodes = message.Encode[message.Part](message.Decode(a.Text, a.TextCodes))
	return a
}
