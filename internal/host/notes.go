package host

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/advice"
	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/link"
	"wardcouncil.io/ward/internal/message"
)

// maxFindingsPerBranchReview exceeds a session's limit, since there is no agent to interrupt and no later review.
const maxFindingsPerBranchReview = 25

// SubmitNote implements link.Host.
func (r *ReviewService) SubmitNote(ctx context.Context, request link.NoteRequest) (result link.ToolResult, err error) {
	s, err := r.sessions.get(request.Lease.Session)
	if err != nil {
		return result, err
	}
	note := &request.Note
	note.Text = r.env.sanitizer.SanitizeText(note.Text)
	if note.Severity != "" && !note.Severity.IsValid() {
		return newToolError("severity must be nit, concern or blocker"), nil
	}
	if note.Acceptance != "" && note.MakesNewPoint() && (note.Severity == advice.Blocker || note.Severity == advice.Concern && note.Evidence != nil) {
		note.Acceptance = "" // the call contradicts itself, and the defect matters more
	}
	var children []advice.Child
	var rewindErr error
	if s.runInSharedDir(func() { children, rewindErr = s.points.BuildRewind(ctx, *note) }) != nil {
		children, rewindErr = nil, nil
	}
	if rewindErr != nil && !note.Severity.IsAbove(advice.Nit) {
		return newToolError("Not filed: %s.", r.env.sanitizer.SanitizeText(rewindErr.Error())), nil //nolint:nilerr // the model can correct its call
	}
	files := s.readNoteFiles(*note)
	err = r.updateWithLease(request.Lease, func(s *session) { result = s.applyNoteRequest(request, children, files) })
	if rewindErr != nil {
		result.Text, result.IsError = fmt.Sprintf("%s It has no rewind: %s.", result.Text, r.env.sanitizer.SanitizeText(rewindErr.Error())), true
	}
	return result, err
}

func newToolError(format string, args ...any) link.ToolResult {
	return link.ToolResult{Text: fmt.Sprintf(format, args...), IsError: true}
}

// applyNoteRequest closes the finding that request names, and submits its note unless that only explains the closing.
func (s *session) applyNoteRequest(request link.NoteRequest, children []advice.Child, files []citedFile) link.ToolResult {
	reply := advice.ReplyID{ReviewID: request.ReviewID, Turn: request.Turn}
	if request.Closes == "" {
		return s.submitNote(request, reply, children, files)
	}
	closed, note := s.closeFinding(request.Advisor, request.Closes, reply), request.Note
	if isNewPoint := note.MakesNewPoint() && (closed.IsError || note.Severity.IsAbove(advice.Nit) || note.Evidence != nil); !isNewPoint && note.Acceptance == "" {
		return closed
	}
	result := s.submitNote(request, reply, children, files)
	result.Text = closed.Text + " " + result.Text
	return result
}

func (s *session) closeFinding(advisor, id string, reply advice.ReplyID) link.ToolResult {
	finding := s.state.FindingStore.Get(id)
	if finding == nil || !slices.Contains(finding.Sources, advisor) {
		return newToolError("You raised no finding with that id.")
	}
	if finding.IsActive() {
		if supporters := finding.Retract(advisor, reply, func(source string) bool { return s.advisors.findActive(source) != nil }); len(supporters) > 0 {
			return link.ToolResult{Text: fmt.Sprintf("%s stands until %s closes it too.", id, strings.Join(supporters, ", "))}
		}
		s.endRetractedFinding(finding)
		s.activity.add(activityFinding, advisor, message.FindingStateChanged.New(id, finding.State))
	}
	return link.ToolResult{Text: fmt.Sprintf("%s is %s.", id, finding.State)}
}

func (s *session) submitNote(request link.NoteRequest, reply advice.ReplyID, children []advice.Child, files []citedFile) link.ToolResult {
	advisor := s.advisors.findActive(request.Advisor)
	if advisor == nil {
		return link.ToolResult{Text: "Not filed: you no longer watch this session."}
	}
	submission := advice.Submission{
		Note: request.Note, Source: request.Advisor, EndSeq: request.EndSeq, Reply: reply, Children: children,
		MaxSeverity: advice.Severity(advisor.Spec.MaxSeverity), Shadow: advisor.Spec.Mode == v1alpha1.ModeShadow,
	}
	if s.env.BranchChanges != nil {
		submission.MaxPerReview = maxFindingsPerBranchReview
	}
	if submission.Acceptance != "" {
		if blocker := s.state.FindingStore.FindStandingBlocker(); blocker != nil {
			return newToolError("Not filed: the work cannot be accepted while the blocker %s stands.", blocker.ID)
		}
		submission.Text = cmp.Or(submission.Text, "The work is accepted.")
	}
	if err := s.rules.applyAcceptance(&submission); err != nil {
		return newToolError("Not filed: %s.", err)
	}
	checker := citationChecker{files: s.files, journal: s.store.journal, sanitizer: s.env.sanitizer, noteFiles: files}
	isQuoteValid := checker.check(&submission, s.advisors.getProgress(request.Advisor).reviewStartedAt)
	finding, outcome := s.state.FindingStore.Submit(submission, s.env.Now())
	outcome = s.applyProjectDecline(finding, outcome)
	if outcome.IsSuppressed() {
		s.advisors.getOrCreateProgress(request.Advisor).Suppressed++
	} else {
		s.activity.add(activityFinding, request.Advisor, message.FindingSubmitted.New(outcome, finding.ID, finding.Severity, finding.Note))
	}
	if finding == nil {
		return link.ToolResult{Text: fmt.Sprintf("Not filed: %s.", outcome), IsOverLimit: outcome == advice.TooMany}
	}
	if rewind, ok := finding.FindChild(advice.TagRewind); ok {
		s.state.Pin(rewind.Value, hostapi.PinCited)
	}
	result := link.ToolResult{Text: fmt.Sprintf("Filed as %s.", finding.ID), FindingID: finding.ID}
	switch {
	case outcome.IsSuppressed():
		result.Text = fmt.Sprintf("Not sent (%s): this is %s.", outcome, finding.ID)
	case !isQuoteValid:
		result.Text = fmt.Sprintf("Filed as %s, without evidence: the quote is in neither the cited file, the diff nor the transcript.", finding.ID)
	}
	return result
}
