package host

import (
	"errors"
	"fmt"
	"strings"

	"wardcouncil.io/ward/internal/advice"
	"wardcouncil.io/ward/internal/evidence"
	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/message"
)

// decideGoalCompletion treats the completion of a goal as a stop: a blocker continues the turn, by the same counter.
func (r *ruleEngine) decideGoalCompletion() hostapi.ToolDecision {
	if !r.env.isCompletionGateEnabled() {
		return hostapi.ToolDecision{}
	}
	// A closed goal ends the agent's work on it, so a failing check keeps it open whatever the report says.
	evaluation := r.analyzer.EvaluateTurn(true)
	for index, finding := range evaluation.Findings {
		evaluation.Findings[index].Blocks = finding.Blocks || finding.Kind == evidence.KindClaim && evaluation.Verdict == evidence.Contradicted
	}
	r.recordVerdict(evaluation, r.state.LastAppliedSeq)
	blockers := r.state.FindingStore.DecideGoalCompletion()
	if blockers == nil {
		return hostapi.ToolDecision{}
	}
	r.activity.add(activityDelivery, "", message.GoalKeptOpen.New(blockers.GetSummary()))
	return hostapi.ToolDecision{Action: "deny", Reason: "Ward: held this call back, so the goal is still open.\n" + r.state.FindingStore.FormatProse(*blockers)}
}

// verdictFacts explain a verdict to an advisor, who has not read its definition.
var verdictFacts = map[evidence.Verdict]string{
	evidence.Verified:     "The checks passed; they may not test what was asked.",
	evidence.Contradicted: "A check fails on the final files.",
	evidence.Unverified:   "No passing check supports that.",
	evidence.Inconclusive: "Ward has no check result that supports or contradicts that.",
}

// buildDigest returns the rules' evidence for a review of (afterSeq, endSeq], and whether that range claims success.
func (r *ruleEngine) buildDigest(afterSeq, endSeq int64) (digest string, hasClaim bool) {
	digest = r.analyzer.BuildDigest()
	if hasClaim = r.env.isCompletionGateEnabled() && r.analyzer.HasClaim() && r.state.VerdictSeq > afterSeq && r.state.VerdictSeq <= endSeq; hasClaim {
		digest = strings.TrimSpace("The agent claims success. "+verdictFacts[r.state.Verdict]) + "\n" + digest
	}
	return digest, hasClaim
}

// applyAcceptance handles a submission that accepts the work: it pins the newest point, and adds a reminder to commit.
// Its error is for the advisor.
func (r *ruleEngine) applyAcceptance(submission *advice.Submission) error {
	switch verdict := r.state.Verdict; {
	case submission.Acceptance == "":
		return nil
	case submission.Acceptance != advice.Completed && submission.Acceptance != advice.CompromiseAccepted:
		return errors.New("acceptance must be completed or compromise-accepted")
	case submission.Acceptance == advice.Completed && (verdict == evidence.Contradicted || verdict == evidence.Unverified):
		return fmt.Errorf("the work cannot be accepted as completed while the agent's claim is %s", verdict)
	case r.analyzer.LastChangeSeq() > submission.EndSeq:
		return errors.New("the work has changed since the update that you reviewed")
	case !r.env.isCompletionGateEnabled():
		return errors.New("the completion gate is off, so leave acceptance out")
	}
	reminder := "Commit this state to the branch that you are on, unless the user has said not to."
	if !submission.Shadow {
		if id := r.state.AcceptNewest(); id != "" {
			reminder += fmt.Sprintf(" Restore point %.12s is marked as accepted.", id)
		}
	}
	// One state of the work gets one reminder, however many advisors accept it, and the reminder never interrupts.
	submission.Key, submission.Severity = fmt.Sprintf("accepted:%d", r.analyzer.LastChangeSeq()), advice.Nit
	submission.Children = append(submission.Children, advice.Child{Tag: advice.TagAccepted, Attribute: "state", Value: submission.Acceptance, Text: reminder})
	return nil
}
