package host

import (
	"slices"
	"time"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/advice"
	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/link"
	"wardcouncil.io/ward/internal/message"
	"wardcouncil.io/ward/internal/outcome"
)

const (
	maxUnreviewedRanges = 50
	maxEvaluations      = 50
	maxEvaluationIssues = 20
)

var stateTemplates = map[v1alpha1.AdvisorState]message.Template0{
	v1alpha1.AdvisorWatching:    message.AdvisorWatching,
	v1alpha1.AdvisorPaused:      message.AdvisorPaused,
	v1alpha1.AdvisorDetached:    message.AdvisorDetached,
	v1alpha1.AdvisorRetrying:    message.AdvisorRetrying,
	v1alpha1.AdvisorDegraded:    message.AdvisorDegraded,
	v1alpha1.AdvisorCoolingDown: message.AdvisorCoolingDown,
	v1alpha1.AdvisorOverBudget:  message.AdvisorOverBudget,
	v1alpha1.AdvisorHalted:      message.AdvisorHalted,
	v1alpha1.AdvisorNoModel:     message.AdvisorNoModel,
}

// describeStateChange returns the activity line for report.State. It omits a cause that the state implies, or that the
// report's own activity line has.
func describeStateChange(report link.ProgressReport) message.Message {
	line := message.FromEnum(stateTemplates, report.State)
	if report.State == v1alpha1.AdvisorPaused || report.State == v1alpha1.AdvisorDetached || report.ActivityCodes.HasCause(report.MessageCodes) {
		return line
	}
	return line.WithCause(report.MessageCodes)
}

// applyReport records report. It reads the sanitized codes, never the text fields beside them.
func (t *advisorTracker) applyReport(report link.ProgressReport) {
	progress := t.getOrCreateProgress(report.Advisor)
	if report.State != progress.State {
		t.activity.add(activityAdvisor, progress.Name, describeStateChange(report))
	}
	if report.ActivityCodes != nil {
		t.activity.add(activityReview, progress.Name, report.ActivityCodes)
	}
	progress.State = report.State
	progress.Message, progress.MessageCodes = message.Encode[v1alpha1.MessagePart](report.MessageCodes)
	progress.AddSpend(report.Model, report.Spend)
	if report.Spend.Calls > 0 {
		t.state.Outcomes.addRow(t.env.Now(), v1alpha1.OutcomeRow{Advisor: progress.Name, Spend: report.Spend})
		t.state.Spending = hostapi.AddSpend(t.state.Spending, hostapi.HourSpend{Hour: t.env.Now().UTC().Truncate(time.Hour), Spend: report.Spend})
	}
	t.updateProposals(report)
	if report.Evaluation != nil {
		t.addEvaluation(*report.Evaluation)
	}
	if report.EndSeq > progress.Cursor {
		t.advanceCursor(progress, report)
	}
}

func (t *advisorTracker) advanceCursor(progress *advisorProgress, report link.ProgressReport) {
	switch {
	case report.UnreviewedCodes != nil:
		progress.Unreviewed += report.EndSeq - progress.Cursor
		progress.UnreviewedCause, progress.UnreviewedCauseCodes = message.Encode[message.Part](report.UnreviewedCodes)
		t.recordUnreviewedRange(hostapi.UnreviewedRange{Advisor: progress.Name, AfterSeq: progress.Cursor, EndSeq: report.EndSeq, ReasonCodes: report.UnreviewedCodes})
		t.state.FindingStore.FinishRechecks(progress.Name, false)
	case report.Reviewed:
		progress.Reviews++
		t.state.Outcomes.addReview(t.env.Now(), progress.Name, report.EndSeq-progress.Cursor)
		t.activity.add(activityReview, progress.Name, message.ReviewCompleted.New(progress.Cursor+1, report.EndSeq, report.DurationMillis))
		for _, finding := range t.state.FindingStore.FinishRechecks(progress.Name, true, report.OmittedFindingIDs...) {
			t.activity.add(activityFinding, progress.Name, message.FindingRechecked.New(finding.ID, finding.State))
		}
	}
	progress.Cursor, progress.reviewEndedAt = report.EndSeq, t.env.Now()
}

// recordUnreviewedRange records added, merging it into an adjacent range with the same advisor and reason.
func (t *advisorTracker) recordUnreviewedRange(added hostapi.UnreviewedRange) {
	t.state.Outcomes.addCount(t.env.Now(), added.Advisor, outcome.UnreviewedEvents, added.EndSeq-added.AfterSeq)
	for index := range t.state.Unreviewed {
		if previous := &t.state.Unreviewed[index]; previous.Advisor == added.Advisor && previous.EndSeq == added.AfterSeq && previous.GetReason().Equal(added.ReasonCodes) {
			previous.EndSeq = added.EndSeq
			return
		}
	}
	if t.state.Unreviewed = append(t.state.Unreviewed, added); len(t.state.Unreviewed) > maxUnreviewedRanges {
		t.state.Unreviewed = mergeOldestRanges(t.state.Unreviewed)
	}
	t.activity.add(activityReview, added.Advisor, message.ReviewSkipped.New(added.ReasonCodes))
}

// mergeOldestRanges merges the oldest range into its advisor's next one, so that no unreviewed event loses its mark.
func mergeOldestRanges(ranges []hostapi.UnreviewedRange) []hostapi.UnreviewedRange {
	for index, oldest := range ranges {
		later := ranges[index+1:]
		if next := slices.IndexFunc(later, func(other hostapi.UnreviewedRange) bool { return other.Advisor == oldest.Advisor }); next >= 0 {
			later[next].AfterSeq = oldest.AfterSeq
			return slices.Delete(ranges, index, index+1)
		}
	}
	return ranges
}

// updateProposals stores a proposed lesson until its worker releases it.
func (t *advisorTracker) updateProposals(report link.ProgressReport) {
	if report.ReleaseProposalID != "" {
		t.state.Proposals = slices.DeleteFunc(t.state.Proposals, func(proposal link.Proposal) bool { return proposal.ID == report.ReleaseProposalID })
	}
	if report.SaveProposal != nil {
		proposal := *report.SaveProposal
		proposal.Text = t.env.sanitizer.SanitizeText(proposal.Text)
		t.state.Proposals = appendBounded(t.state.Proposals, proposal, link.MaxProposals)
	}
}

func (t *advisorTracker) addEvaluation(evaluation advice.Evaluation) {
	evaluation.Advice = t.env.sanitizer.SanitizeText(evaluation.Advice)
	issues := evaluation.Issues
	evaluation.Issues = nil
	for _, issue := range issues[:min(len(issues), maxEvaluationIssues)] {
		evaluation.Issues = append(evaluation.Issues, t.env.sanitizer.SanitizeText(issue))
	}
	t.state.Evaluations = appendBounded(t.state.Evaluations, evaluation, maxEvaluations)
	t.activity.add(activityVerdict, evaluation.Advisor, message.TurnGraded.New(evaluation.Turn, evaluation.Verdict, evaluation.Advice))
}
