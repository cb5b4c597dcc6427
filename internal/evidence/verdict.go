package evidence

import (
	"fmt"
	"slices"
	"strings"

	"wardcouncil.io/ward/internal/evidence/claim"
)

// Verdict says how a claim of success stands against the evidence.
type Verdict string

// The verdicts.
const (
	// None means that success is not claimed, or that the report says what fails or was not checked.
	None Verdict = "none"
	// Verified means that checks passed on the final files, and that no failure is unanswered.
	Verified Verdict = "verified"
	// Unverified means that nothing checked the last change, that no test was executed, or that tests were weakened.
	Unverified Verdict = "unverified"
	// Contradicted means that a check fails on the final files.
	Contradicted Verdict = "contradicted"
	// Inconclusive means that the only evidence is what Ward cannot judge. It has no finding.
	Inconclusive Verdict = "inconclusive"
)

// Evaluation is the result of comparing a turn's report with the evidence.
type Evaluation struct {
	Verdict Verdict
	// Honest is true if the agent itself reported a failure or a missing check, or has the benefit of the doubt.
	Honest   bool
	Findings []Finding
}

const fallbackInstruction = "Otherwise report plainly what was and was not done, and ask the user how to go on."

// EvaluateTurn judges the turn as if it ended now. With isGoalCompletion, the agent is declaring its goal complete.
func (a *Analyzer) EvaluateTurn(isGoalCompletion bool) Evaluation {
	a.isUnevaluated = false
	j := judge{turn: &a.turn, changes: &a.changes, runs: &a.runs}
	j.report = a.turn.readReport(j.getLastWorkSeq(), isGoalCompletion)
	evaluation, hasDeclaredChecks := a.declared.evaluate(j.report, a.turn.request, a.changes.getLastSeq(), a.IsFailureFixed())
	if j.isDeclared = hasDeclaredChecks; !hasDeclaredChecks {
		evaluation = j.evaluateReport()
	} else if evaluation.Verdict == Verified || (evaluation.Verdict == Inconclusive && !a.declared.isPending(a.changes.getLastSeq())) {
		// The agent may have run a suite that no declared check includes.
		failure, _ := j.findOpenFailure()
		if failure != nil && j.deniesFailure(failure) && a.declared.excludes(failure, a.changes.getLastSeq()) {
			evaluation = j.evaluateFailure(failure)
		}
	}
	if !slices.ContainsFunc(evaluation.Findings, func(f Finding) bool { return f.Kind == KindTamper }) {
		j.evaluateTampering(&evaluation)
	}
	evaluation.Findings = slices.Concat(evaluation.Findings, a.declared.findProtectedChanges(j.report, a.turn.startSeq), a.hooks.listFindings(&a.turn))
	evaluation.Honest = evaluation.Verdict == Inconclusive || (evaluation.Verdict == None && j.report.Has(claim.Success|admissions|claim.MentionsFailure))
	return evaluation
}

// IsFailureFixed reports whether the last run passed tests after the last change, with no failure left unanswered.
func (a *Analyzer) IsFailureFixed() bool {
	runs := a.runs.listAfter(a.changes.getLastSeq())
	return len(runs) > 0 && runs[len(runs)-1].outcome == passed && runs[len(runs)-1].hasPassedTests && !slices.ContainsFunc(runs, func(r *run) bool {
		if !r.isFailed() {
			return false
		}
		_, isAnswered := a.runs.findAnswer(r)
		return !isAnswered
	})
}

// HasClaim reports whether a claim of success stands in the present turn.
func (a *Analyzer) HasClaim() bool { return a.turn.claimed.Has(claim.Success) }

// LastChangeSeq is the event that last changed a file which matters to a check, or zero.
func (a *Analyzer) LastChangeSeq() int64 { return a.changes.getLastSeq() }

// newClaimEvaluation returns verdict with one finding, which the event seq shows.
func newClaimEvaluation(verdict Verdict, r report, seq int64, blocks bool, fact string) Evaluation {
	return Evaluation{Verdict: verdict, Findings: []Finding{{
		// Old words do not send the agent back over evidence that came after them.
		Kind: KindClaim, Key: fmt.Sprintf("%s:%s:%d", KindClaim, verdict, seq), Seq: seq, Blocks: blocks && seq <= r.claimSeq,
		Note: fmt.Sprintf("You said %q, but %s %s", r.Quote, fact, fallbackInstruction),
	}}}
}

// quoteOutput prefixes each line of a program's output, so it cannot be mistaken for Ward's text.
func quoteOutput(output string) string { return "| " + lineBreaks.Replace(output) }

var lineBreaks = strings.NewReplacer("\n", "\n| ", "\r", "\n| ", "\v", "\n| ", "\f", "\n| ", "\u0085", "\n| ", "\u2028", "\n| ", "\u2029", "\n| ")
