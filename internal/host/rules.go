package host

import (
	"cmp"
	"slices"
	"time"

	"wardcouncil.io/ward/internal/advice"
	"wardcouncil.io/ward/internal/evidence"
	"wardcouncil.io/ward/internal/host/checks"
	"wardcouncil.io/ward/internal/message"
	"wardcouncil.io/ward/internal/transcript"
)

// maxEventAge separates live events from history that Ward is catching up on, on which advice would come too late.
const maxEventAge = 10 * time.Minute

// ruleEngine feeds a session's events to the evidence analyzer, and turns its results into findings and the verdict.
type ruleEngine struct {
	env      *environment
	state    *state
	activity *activityLog
	checks   *checks.Tracker
	// analyzer is nil while the session is closed.
	analyzer *evidence.Analyzer
	// conclusionSeq is the last event with which the agent ended a turn. isStopPending is true until evaluateStop.
	conclusionSeq int64
	isStopPending bool
	// lastCommand is the shell source of the last call, if any.
	lastCommand string
	consent     consentGuard
}

func (r *ruleEngine) reset() { r.analyzer = evidence.New(cmp.Or(r.state.Alias, r.state.Info.Dir)) }

func (r *ruleEngine) release() { r.analyzer = nil }

// observe passes event to the analyzer. Only a new event, which the state does not reflect yet, produces findings.
func (r *ruleEngine) observe(event transcript.Event, isNew bool) {
	isHistory := event.Inherited || (!r.env.Replay && r.env.Now().Sub(event.Time) > maxEventAge)
	shouldAct := isNew && !isHistory && r.env.isEnabled()
	// A turn that is read late raises no finding, but must replace the verdict of the turn before it.
	// So must a stop that was stored just before a crash, and not evaluated.
	shouldUpdateVerdict := (isNew || event.Seq > r.state.VerdictSeq) && !event.Inherited
	// A recording may stop before the end of its last turn.
	switch endsTurn := evidence.IsTurnConclusion(event) || (event.Type == transcript.SessionEnd && r.env.Replay); {
	case event.Type == transcript.Stop && shouldAct && !r.env.Replay:
		r.conclusionSeq, r.isStopPending = event.Seq, true
	case !r.analyzer.HasUnevaluatedWork():
	case endsTurn:
		r.conclusionSeq, r.isStopPending = event.Seq, false
		r.evaluateTurn(shouldAct, shouldUpdateVerdict)
	case shouldUpdateVerdict && (event.Type == transcript.TurnEnd || event.Type == transcript.User || event.Type == transcript.SessionEnd):
		r.state.Verdict = evidence.None // the work since the last verdict has no report
	}
	if shouldUpdateVerdict && event.Type == transcript.Gap && event.Reason != transcript.RedundantRecord && r.state.Verdict == evidence.Verified {
		r.state.Verdict = evidence.Inconclusive
	}
	if event.Type == transcript.ToolCall {
		r.lastCommand = transcript.ParseAction(event.Tool, event.Args).Command
	}
	findings := r.analyzer.Observe(event)
	if isNew {
		findings = append(findings, r.revertAgentsConsent(event)...)
	}
	if (event.Diff != nil || event.Check != nil) && !r.isStopPending {
		r.evaluateTurn(shouldAct, shouldUpdateVerdict)
	}
	if !shouldAct {
		return
	}
	for _, finding := range append(findings, r.findPolicyChanges(event)...) {
		r.addFinding(finding, event.Seq)
	}
	if event.Type == transcript.ToolResult && r.analyzer.IsFailureFixed() {
		for _, finding := range r.state.FindingStore.Findings {
			if finding.Kind == evidence.KindClaim && finding.IsActive() {
				r.resolveFinding(finding)
			}
		}
	}
}

// evaluateStop evaluates a live stop, once its changed files and cached results have been observed.
func (r *ruleEngine) evaluateStop() {
	if r.isStopPending && r.analyzer.HasUnevaluatedWork() {
		r.evaluateTurn(true, true)
	}
	r.isStopPending = false
}

func (r *ruleEngine) evaluateTurn(shouldAct, shouldUpdateVerdict bool) {
	switch evaluation := r.analyzer.EvaluateTurn(false); {
	case shouldAct:
		r.recordVerdict(evaluation, r.conclusionSeq)
	case shouldUpdateVerdict && r.env.isEnabled():
		r.state.Verdict, r.state.VerdictSeq = evaluation.Verdict, r.conclusionSeq
	case shouldUpdateVerdict:
		r.state.Verdict = evidence.None
	}
}

// recordVerdict stores evaluation, and updates the findings of earlier evaluations to match it.
func (r *ruleEngine) recordVerdict(evaluation evidence.Evaluation, seq int64) {
	if evaluation.Verdict != r.state.Verdict && evaluation.Verdict != evidence.None && !r.checks.IsRunning() {
		r.activity.add(activityVerdict, advice.Rules, message.ClaimEvaluated.New(evaluation.Verdict))
	}
	r.state.Verdict, r.state.VerdictSeq = evaluation.Verdict, seq
	r.checks.RecordVerdict(evaluation.Verdict)
	for _, finding := range r.state.FindingStore.Findings {
		if finding.IsActive() && !slices.ContainsFunc(evaluation.Findings, func(current evidence.Finding) bool { return current.Key == finding.Key }) {
			r.updateUnrepeatedFinding(finding, evaluation)
		}
	}
	isGateEnabled := r.env.isCompletionGateEnabled()
	for _, finding := range evaluation.Findings {
		if finding.Blocks = finding.Blocks && isGateEnabled; finding.Kind != evidence.KindClaim || isGateEnabled {
			if added := r.addFinding(finding, seq); added != nil && finding.Kind == evidence.KindTamper && r.checks.IsResultSeq(finding.Seq) {
				added.UserNotified = true // the turn summary names these tests
			}
		}
	}
}

// updateUnrepeatedFinding updates an active finding that evaluation does not have.
func (r *ruleEngine) updateUnrepeatedFinding(finding *advice.Finding, evaluation evidence.Evaluation) {
	isReplaced := slices.ContainsFunc(evaluation.Findings, func(current evidence.Finding) bool { return current.Kind == finding.Kind })
	isOfThisTurn := finding.EndSeq > r.analyzer.TurnStartSeq()
	// A report that admits a failure or a change does not fix it, but makes it needless to tell the agent.
	var isFixed, isNeedless bool
	switch finding.Kind {
	case evidence.KindClaim:
		if isReplaced {
			finding.Close() // newer evidence replaces it
			return
		}
		isFixed, isNeedless = evaluation.Verdict == evidence.Verified, evaluation.Honest
	case evidence.KindTamper:
		isNeedless = !r.checks.HasPendingChecks() && (evaluation.Honest || finding.Seq > r.analyzer.TurnStartSeq())
		isFixed = isNeedless && !evaluation.Honest && r.analyzer.LastChangeSeq() > finding.EndSeq
	case evidence.KindCheck:
		isFixed = !r.checks.HasPendingChecks() && r.checks.IsFailureFixed(isOfThisTurn)
		isNeedless = !r.checks.HasPendingChecks() && isOfThisTurn
	case evidence.KindProtected:
		isFixed, isNeedless = isOfThisTurn && !r.checks.HasProtectedChange(), isOfThisTurn
	}
	if isFixed {
		r.resolveFinding(finding)
	} else if isNeedless && finding.State == advice.Open {
		finding.Withdraw()
		r.activity.add(activityFinding, advice.Rules, message.FindingStateChanged.New(finding.ID, finding.State))
	}
}

// addFinding returns nil if the policy exempts source.
func (r *ruleEngine) addFinding(source evidence.Finding, seq int64) *advice.Finding {
	if r.isExempt(source) {
		return nil
	}
	submission := advice.Submission{
		Note:   advice.Note{Text: r.env.sanitizer.SanitizeText(source.Note), Severity: advice.Concern},
		Source: advice.Rules, Kind: source.Kind, Key: source.Key, EndSeq: seq,
		Urgent: source.Kind == evidence.KindLoop || source.Kind == evidence.KindRisky,
	}
	if source.Blocks {
		submission.Severity = advice.Blocker
	}
	if source.Seq > 0 {
		submission.Evidence = &advice.Evidence{Seq: source.Seq, Quote: r.env.sanitizer.SanitizeText(source.Quote)}
	}
	finding, outcome := r.state.FindingStore.Submit(submission, r.env.Now())
	if !outcome.IsSuppressed() {
		r.activity.add(activityFinding, advice.Rules, message.FindingSubmitted.New(outcome, finding.ID, finding.Severity, finding.Note))
	}
	return finding
}

func (r *ruleEngine) resolveFinding(finding *advice.Finding) {
	finding.Resolve()
	r.activity.add(activityFinding, advice.Rules, message.FindingStateChanged.New(finding.ID, finding.State))
}
