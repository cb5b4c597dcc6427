package advice

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"wardcouncil.io/ward/internal/advice/similarity"
)

const (
	maxFindings   = 500
	maxPerReview  = 5
	maxDeliveries = 2 // of a finding that was fixed and recurs
)

// Store holds a session's findings and what has been sent of them. It is stored as JSON.
type Store struct {
	Findings []*Finding `json:"findings,omitempty"`
	// TotalCount counts all findings ever created, and generates their ids.
	TotalCount int `json:"raised,omitempty"`
	// Outbox holds the messages that await a receipt. SentCount counts all messages, and generates their ids.
	Outbox    []Message `json:"outbox,omitempty"`
	SentCount int       `json:"sent,omitempty"`
	// Salt distinguishes this Store's message ids from those that a fork has copied from its parent.
	Salt string `json:"salt"`
	Turn Turn   `json:"turn,omitzero"`

	// sendBacks holds the result of the next TakeSendBacks.
	sendBacks []SendBack
}

// Submission is a note together with what the host knows of it.
type Submission struct {
	// Note's Evidence must have passed the host's check, or be nil.
	Note
	Source string
	Kind   string
	// Key, if set, replaces text similarity in deduplication.
	Key       string
	CitedText string
	// Path is the file that the advisor cited. It is kept if Evidence has no lines.
	Path   string
	EndSeq int64
	Reply  ReplyID
	// MaxPerReview, if set, replaces the default limit on the findings of one review.
	MaxPerReview int
	// MaxSeverity, if set, is the most severity that the note is delivered with.
	MaxSeverity Severity
	Shadow      bool
	Urgent      bool
	// Stale is true if the cited lines changed during the review.
	Stale bool
	// Children follow the note in its envelope.
	Children []Child
}

// Outcome is the result of Submit.
type Outcome string

// The outcomes of a submission.
const (
	New       Outcome = "new"
	Escalated Outcome = "escalated"
	Confirmed Outcome = "confirmed"
	Repeat    Outcome = "repeat"
	Refused   Outcome = "declined by the user"
	Filler    Outcome = "filler"
	TooMany   Outcome = "over the limit for one review"
)

// IsSuppressed reports whether the note added nothing.
func (o Outcome) IsSuppressed() bool { return o != New && o != Escalated && o != Confirmed }

// Submit adds a note. It returns the finding that the note created or was merged into, if any.
func (s *Store) Submit(submission Submission, now time.Time) (*Finding, Outcome) {
	requested := cmp.Or(submission.Severity, Nit)
	submission.Severity = requested
	if submission.MaxSeverity != "" && requested.IsAbove(submission.MaxSeverity) {
		submission.Severity = submission.MaxSeverity
	}
	if submission.Key == "" && similarity.IsFiller(submission.Text) {
		if s.Get(submission.Repeats) == nil {
			return nil, Filler
		}
		submission.Text = "" // "still there" confirms a finding, but must not replace its text
	}
	finding, outcome := s.findDuplicate(submission), New
	switch {
	case finding != nil:
		outcome = finding.mergeSubmission(submission, now)
	case submission.Text == "":
		return nil, Filler
	case submission.Key == "" && !s.enforceReviewLimit(submission):
		return nil, TooMany
	default:
		finding = s.addFinding(submission, now)
	}
	if requested.IsAbove(finding.Severity) && requested.IsAbove(finding.RequestedSeverity) {
		finding.RequestedSeverity = requested
	}
	finding.recordReply(submission.Source, submission.Reply)
	if !outcome.IsSuppressed() && finding.isStandingBlocker() {
		s.withdrawAcceptance()
	}
	return finding, outcome
}

func (s *Store) addFinding(submission Submission, now time.Time) *Finding {
	s.TotalCount++
	finding := &Finding{
		ID: fmt.Sprintf("f%d", s.TotalCount), Sources: []string{submission.Source}, Kind: cmp.Or(submission.Kind, KindAdvice),
		Key: submission.Key, Urgent: submission.Urgent, State: Open,
	}
	finding.applySubmission(submission, now)
	if submission.Shadow {
		finding.State = Shadow
	}
	if len(s.Findings) >= maxFindings {
		// Declined and open findings are evicted last.
		oldest := max(0, slices.IndexFunc(s.Findings, func(f *Finding) bool { return f.State != Declined && f.State != Open }))
		s.Findings = slices.Delete(s.Findings, oldest, oldest+1)
	}
	s.Findings = append(s.Findings, finding)
	return finding
}

// enforceReviewLimit reports whether submission fits in maxPerReview. If necessary, it withdraws a less severe unsent finding.
func (s *Store) enforceReviewLimit(submission Submission) bool {
	var count int
	var leastSevere *Finding
	for _, f := range s.Findings {
		if f.EndSeq != submission.EndSeq || f.reviewID != submission.Reply.ReviewID || f.Sources[0] != submission.Source || f.State == Withdrawn {
			continue
		}
		count++
		if f.isUnsent() && len(f.Sources) == 1 && (leastSevere == nil || !f.Severity.IsAbove(leastSevere.Severity)) {
			leastSevere = f
		}
	}
	if count < cmp.Or(submission.MaxPerReview, maxPerReview) {
		return true
	}
	if leastSevere == nil || !submission.Severity.IsAbove(leastSevere.Severity) {
		return false
	}
	leastSevere.Withdraw()
	return true
}

func (f *Finding) isUnsent() bool { return f.State == Open && f.MessageID == "" }

// applySubmission replaces the finding's content with that of submission.
func (f *Finding) applySubmission(submission Submission, now time.Time) {
	if submission.Text != "" {
		f.Note = submission.Text
	}
	if submission.Text != "" || len(submission.Children) > 0 {
		f.Children = submission.Children
	}
	f.Severity, f.CreatedAt = submission.Severity, now
	f.Seq, f.EndSeq, f.reviewID = submission.EndSeq, submission.EndSeq, submission.Reply.ReviewID
	if submission.Evidence.IsConfirmed() || !f.Evidence.IsConfirmed() && submission.Evidence != nil || f.Recheck {
		f.Evidence, f.CitedText = submission.Evidence, submission.CitedText
	}
	if f.Path = cmp.Or(submission.Path, f.Path); f.Evidence != nil && f.Evidence.Path != "" {
		f.Path = ""
	}
	if f.Evidence != nil && f.Evidence.Seq > 0 {
		f.Seq = f.Evidence.Seq
	}
	f.Recheck, f.recheckRequested = submission.Stale && !submission.Shadow, false
}

// Get returns a finding by id, or nil.
func (s *Store) Get(id string) *Finding {
	if i := slices.IndexFunc(s.Findings, func(f *Finding) bool { return f.ID == id }); i >= 0 {
		return s.Findings[i]
	}
	return nil
}

// ListForReview returns up to limit findings for the advisor's prompt, newest first, starting with those it must recheck.
func (s *Store) ListForReview(advisor string, limit int) []Finding {
	var rechecks, rest []Finding
	for _, f := range slices.Backward(s.Findings) {
		shown := Finding{ID: f.ID, Seq: f.Seq, Sources: slices.Clone(f.Sources), Kind: f.Kind, Note: f.Note, Severity: f.Severity, State: f.State, Evidence: f.Evidence, Answer: f.Answer}
		switch own := f.Sources[0] == advisor; {
		case f.Recheck && own && len(rechecks) < limit:
			f.recheckRequested, shown.Recheck = true, true
			rechecks = append(rechecks, shown)
		case f.IsActive() || f.State == Declined || (f.State == Shadow && own):
			rest = append(rest, shown)
		}
	}
	all := append(rechecks, rest...) //nolint:gocritic // a new list is meant
	return all[:min(len(all), limit)]
}

// FinishRechecks completes the advisor's rechecks, and returns the findings that it resolved. A finding that the review
// did not repeat is resolved. If reviewed is false or the finding is in omittedIDs, it stays active without its
// evidence.
func (s *Store) FinishRechecks(advisor string, reviewed bool, omittedIDs ...string) []*Finding {
	var ended []*Finding
	for _, f := range s.Findings {
		switch {
		case !f.Recheck || f.Sources[0] != advisor:
		case !reviewed || slices.Contains(omittedIDs, f.ID):
			f.Recheck, f.Evidence, f.CitedText = false, nil, ""
		case f.recheckRequested:
			f.Resolve()
			ended = append(ended, f)
		}
	}
	return ended
}
