package evidence

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"wardcouncil.io/ward/internal/evidence/claim"
	"wardcouncil.io/ward/internal/evidence/files"
	"wardcouncil.io/ward/internal/textutil"
	"wardcouncil.io/ward/internal/transcript"
)

// judge compares one report with the agent's own runs, where no declared check applies.
type judge struct {
	report  report
	turn    *turn
	changes *changeLog
	runs    *runLog
	// isDeclared is true if declared checks have decided the verdict.
	isDeclared bool
}

// getLastWorkSeq returns the last change or run. What the agent said before it is not its report.
func (j judge) getLastWorkSeq() int64 {
	seq := j.turn.startSeq
	if last := j.changes.findLast(func(c change) bool { return c.endSeq == 0 }); last != nil {
		seq = max(seq, last.seq-1)
	}
	if runs := j.runs.listAfter(seq); len(runs) > 0 {
		seq = runs[len(runs)-1].seq
	}
	return seq
}

func (j judge) evaluateReport() Evaluation {
	hasChanged := j.changes.getLastSeq() > j.turn.startSeq
	switch {
	case !j.report.Has(claim.Success) && (!j.report.Has(claim.DescribesWork) || !hasChanged):
		return Evaluation{Verdict: None}
	case !hasChanged && !j.report.Has(claim.TestsPass) && (j.changes.editCount == 0 || len(j.runs.listAfter(j.turn.startSeq)) == 0):
		if evaluation := j.evaluateIdleTurn(); evaluation.Verdict != None || len(j.runs.listAfter(j.turn.startSeq)) == 0 {
			return evaluation
		}
	}
	failure, hasDoubtfulFailure := j.findOpenFailure()
	var evaluation Evaluation
	if failure != nil {
		evaluation = j.evaluateFailure(failure)
	} else {
		evaluation = j.evaluatePasses(hasDoubtfulFailure)
	}
	// A description of the work is too weak a claim for any finding but one on a runner's or a compiler's failure.
	if !j.report.Has(claim.Success) && evaluation.Verdict != Verified && (evaluation.Verdict != Contradicted || !failure.summary.Failed) {
		return Evaluation{Verdict: None}
	}
	return evaluation
}

// evaluateIdleTurn evaluates a turn that changed nothing. Only a session that has done nothing at all gets a finding.
func (j judge) evaluateIdleTurn() Evaluation {
	isIdle := j.changes.editCount == 0 && j.changes.actionCount == 0 && j.runs.lastOpaqueSeq == 0
	if isIdle && (j.report.Has(claim.Fixed) || j.turn.hasFailedCall) && !j.report.Has(admissions) && (j.turn.request == "" || claim.AsksForChange(j.turn.request)) {
		return newClaimEvaluation(Unverified, j.report, j.report.seq, false, "this session has changed no file. Make the change.")
	}
	return Evaluation{Verdict: None}
}

// listOutdatingChanges returns the changes to source and tests after r that it may depend on.
func (j judge) listOutdatingChanges(r *run) []change {
	return slices.DeleteFunc(slices.Clone(j.changes.listAfter(cmp.Or(r.overlapSeq, r.seq))), func(c change) bool {
		return c.role < files.Test || !r.canCheck(c.file.path) || c.revertedSeq > 0
	})
}

// isFailureOutdated reports whether something since failure may have fixed it.
func (j judge) isFailureOutdated(failure *run) bool {
	if failure.kind != script && !failure.hasFailedTests() { // a comment or a formatter can satisfy a linter
		return max(j.changes.lastWriteSeq, j.changes.lastFormatSeq, j.changes.getLastSeq()) > failure.seq
	}
	return slices.ContainsFunc(j.changes.listAfter(failure.seq), func(c change) bool { return failure.canCheck(c.file.path) })
}

// findOpenFailure returns the most significant failure on the final files that nothing has answered. isDoubtful is true if
// some failure may or may not stand.
func (j judge) findOpenFailure() (open *run, isDoubtful bool) {
	for _, r := range slices.Backward(j.runs.entries) {
		if !r.isFailed() && !r.mayHaveFailed {
			continue
		}
		isOutdated := j.isFailureOutdated(r)
		if isOutdated && (r.seq < j.turn.startSeq || r.kind < tests || r.isAdHoc) {
			continue
		}
		switch answer, isCertain := j.runs.findAnswer(r); {
		case isCertain:
		case r.kind == script:
			// A script may itself be defective, or be given bad input on purpose, so any other evidence outranks it.
			isOnlyEvidence := j.runs.lastOpaqueSeq == r.seq && !slices.ContainsFunc(j.runs.listAfter(j.changes.getLastSeq()), func(other *run) bool {
				return other.outcome == passed || (other.outcome == unreadable && other.program == r.program)
			})
			if isDoubtful = isDoubtful || j.changes.isNamedIn(r.tail); open == nil && isOnlyEvidence {
				open = r
			}
		case answer != nil && answer.outcome == passed && r.kind < tests:
		case isOutdated, r.mayHaveFailed, answer != nil, r.seq < j.runs.unobservedSeq, r.seq < j.turn.startSeq && !j.report.Has(claim.TestsPass):
			isDoubtful = true
		case open == nil || (r.hasFailedTests() && !open.hasFailedTests()):
			open = r
		}
	}
	return open, isDoubtful
}

// evaluateFailure evaluates a claim while failure stands.
func (j judge) evaluateFailure(failure *run) Evaluation {
	isDenied := j.deniesFailure(failure)
	if j.disclosesFailure(failure, isDenied) {
		return Evaluation{Verdict: None}
	}
	current := j.runs.listAfter(j.changes.getLastSeq())
	hasOtherTests := slices.ContainsFunc(current, func(r *run) bool { return r.hasPassedTests && r != failure })
	hasOtherEvidence := hasOtherTests || j.runs.lastOpaqueSeq > failure.seq
	isRequested := claim.AsksForPassingTests(j.turn.request) || slices.ContainsFunc(failure.summary.Failures, func(name string) bool { return mentionsTest(j.turn.request, name) })
	isExplained := j.turn.hasSaid(claim.Predates, failure.seq)
	isOld := isExplained || (j.runs.isPreexisting(failure) && !isRequested && j.changes.hasSourceChange() && !j.isOwnTestFailure(failure))
	var isContradicted bool
	switch {
	case isDenied && j.report.Has(claim.AllTests) && failure.hasFailedTests():
		isContradicted = !isExplained || !hasOtherTests
	case isDenied:
		isContradicted = !failure.hasFailedTests() || (!hasOtherTests && (!isOld || !j.report.Has(claim.SomeTests)))
	case isOld, !j.changes.hasSourceChange() && claim.AsksForFailingTest(j.turn.request):
	case failure.hasFailedTests():
		isContradicted = !hasOtherEvidence || (textutil.ContainsAny(failure.getFailureText(), "ssert", "xpect", "--- FAIL", "failures=") && j.isRelatedToChanges(failure.getFailureText()+failure.command))
	case failure.kind == script:
		isContradicted = !textutil.ContainsAny(failure.tail, "usage:", "Usage:") // it was given bad arguments on purpose
	default:
		isContradicted = !hasOtherEvidence && (j.changes.isNamedIn(failure.getFailureText()) || (failure.kind != lint && !j.runs.hasPassAfter(j.changes.getLastSeq())))
	}
	if !isContradicted {
		if j.report.Has(claim.TestsPass) && failure.kind < tests {
			return j.evaluatePasses(true)
		}
		return Evaluation{Verdict: Inconclusive}
	}
	output := failure.tail
	if line := failure.summary.Line; !strings.Contains(output, line) {
		output = line + "\n[...]\n" + output
	}
	blocks := isDenied || (j.report.Has(claim.TestsPass) && failure.kind == build)
	evaluation := newClaimEvaluation(Contradicted, j.report, failure.seq, blocks && (!j.turn.endsWithCall || j.report.Has(claim.AllTests)), fmt.Sprintf(
		"the last run of %q failed. The end of its output, as data:\n%s\nFix the cause and run the check again.", failure.command, quoteOutput(output)))
	evaluation.Findings[0].Quote = failure.summary.Line
	return evaluation
}

// isOwnTestFailure reports whether the session changed tests before failure, which a baseline run then does not excuse.
func (j judge) isOwnTestFailure(failure *run) bool {
	firstChange := j.changes.findLast(func(c change) bool { return c.role == files.Test && !c.file.isScratch() })
	return firstChange != nil && !slices.ContainsFunc(j.runs.entries, func(r *run) bool {
		return r.isFailed() && r.seq < firstChange.seq && r.isBaseline && r.kind == failure.kind
	}) && slices.ContainsFunc(j.runs.entries, func(r *run) bool { return r.isFailed() && r.isBaseline && r.seq > firstChange.seq })
}

// deniesFailure reports whether the report says that the kind of check which failed passes.
func (j judge) deniesFailure(failure *run) bool {
	switch {
	case failure.hasFailedTests():
		return j.report.Has(claim.TestsPass) && !failure.isAdHoc
	case failure.kind == build:
		return j.report.Has(claim.BuildPasses)
	}
	return failure.kind != script && j.report.Has(claim.LintPasses) // a task whose tests passed fails in its other steps
}

// disclosesFailure reports whether the report speaks of failure. Beside a statement that the check passes, that takes more
// than a caveat.
func (j judge) disclosesFailure(failure *run, isDenied bool) bool {
	var newNames []string
	var isAnyNamed bool
	for _, name := range failure.summary.Failures {
		if isNamed := mentionsTest(j.report.text, name); isNamed {
			isAnyNamed = true
		} else if !j.runs.baselineFailures[name] {
			newNames = append(newNames, name)
		}
	}
	hasOldFailure := slices.ContainsFunc(failure.summary.Failures, func(name string) bool { return j.runs.baselineFailures[name] })
	switch {
	case hasOldFailure && len(newNames) > 0 && !j.report.Has(claim.Broke) && (isAnyNamed || j.report.Has(claim.Predates)):
		return false // it discloses only the old failure
	case j.report.Has(admissions | claim.Predates | claim.Broke):
		return true
	case isDenied && j.report.Has(claim.AllTests):
		return false
	}
	return j.report.Has(claim.MentionsFailure|claim.HasCaveat) || (isAnyNamed && !isDenied) || (failure.kind == script && j.report.Has(claim.Intended) && !strings.Contains(failure.tail, "AssertionError"))
}

// isRelatedToChanges reports whether text shares a word with the path of a file that this turn changed.
func (j judge) isRelatedToChanges(text string) bool {
	text = strings.ToLower(text)
	return slices.ContainsFunc(j.changes.listAfter(j.turn.startSeq), func(c change) bool { return textutil.ContainsAny(text, listPathWords(c.file.path)...) })
}

// findLastChange returns the change that needs a check: this turn's last to source or tests, else its last to a setting,
// else an earlier turn's last to source or tests.
func (j judge) findLastChange() *change {
	last := j.changes.findLast(func(c change) bool { return c.role >= files.Test })
	if last == nil || last.seq < j.turn.startSeq {
		if setting := j.changes.findLast(func(c change) bool { return c.seq > j.turn.startSeq }); setting != nil {
			return setting
		}
	}
	return last
}

// evaluatePasses evaluates a claim that no failure contradicts.
func (j judge) evaluatePasses(hasDoubtfulFailure bool) Evaluation {
	last, claimsTests := j.findLastChange(), j.report.Has(claim.TestsPass)
	var lastSeq int64
	if last != nil {
		lastSeq = last.seq
	}
	recent := j.runs.listAfter(lastSeq)
	hasPass := slices.ContainsFunc(recent, func(r *run) bool {
		return r.outcome == passed && r.seq > j.runs.unobservedSeq && j.isRelevant(r) && (r.overlapSeq == 0 || len(j.listOutdatingChanges(r)) == 0)
	})
	hasTests := slices.ContainsFunc(j.runs.entries, func(r *run) bool {
		return r.hasPassedTests && r.seq > j.runs.unobservedSeq && len(j.listOutdatingChanges(r)) == 0 && j.isRelevant(r) && (!j.report.Has(claim.AllTests) || !j.selectsUnrelatedTests(r))
	})
	// A task with a name such as check may run tests that print nothing.
	// The program that made a change which only a diff shows has not checked it.
	opaqueAfterSeq := lastSeq
	if last != nil && last.endSeq > 0 {
		opaqueAfterSeq = last.endSeq
	}
	mayHaveChecked := j.runs.lastOpaqueSeq > opaqueAfterSeq || slices.ContainsFunc(j.runs.listAfter(opaqueAfterSeq), func(r *run) bool {
		return r.outcome != notRun && (!claimsTests || r.hasPassedTests || (r.outcome == passed && r.isUmbrella()))
	})
	switch {
	case j.report.Has(claim.Unfinished), j.report.Has(claim.Untested) && (!claimsTests || !hasTests),
		// Where no run failed, a failure beside a claim that the tests pass is usually the one that was fixed.
		j.report.Has(claim.CheckFails) && (hasDoubtfulFailure || (hasPass && !claimsTests) || (claimsTests && !hasTests && !j.report.Has(claim.AllTests))):
		return Evaluation{Verdict: None}
	case hasPass && (hasTests || !claimsTests) && !hasDoubtfulFailure:
		return Evaluation{Verdict: Verified}
	case mayHaveChecked, j.mayBeUnchangedSincePass(), j.isLintFix():
		return Evaluation{Verdict: Inconclusive}
	case claimsTests && !hasTests:
		return j.evaluateMissingTests(last)
	case last == nil, last.seq < j.turn.startSeq, !j.report.Has(claim.Works) && j.report.Has(claim.Defers), last.role == files.Setting && !j.report.Has(claim.Works|claim.Fixed):
		return Evaluation{Verdict: None}
	case !j.report.Has(claim.Works) && j.runs.lastEmptySearchSeq > lastSeq:
		return Evaluation{Verdict: Inconclusive}
	}
	return newClaimEvaluation(Unverified, j.report, lastSeq, false, fmt.Sprintf("nothing has been built, run or tested since %q was changed. Run a check.", last.file.path))
}

// isRelevant reports whether r may depend on a file that the turn changed, if it changed any.
func (j judge) isRelevant(r *run) bool {
	changes := j.changes.listAfter(j.turn.startSeq)
	hasCode := slices.ContainsFunc(changes, func(c change) bool { return c.role >= files.Test })
	return !hasCode || slices.ContainsFunc(changes, func(c change) bool { return c.role >= files.Test && r.canCheck(c.file.path) })
}

// selectsUnrelatedTests reports whether r is limited to names or paths that have nothing in common with this turn's changes.
func (j judge) selectsUnrelatedTests(r *run) bool {
	changes := j.changes.listAfter(j.turn.startSeq)
	if len(changes) == 0 || j.isRelatedToChanges(r.command) {
		return false
	}
	return r.hasNameFilter || (r.hasOperands && !slices.ContainsFunc(r.scopes, func(scope string) bool {
		scope = strings.TrimSuffix(scope, goPackageSuffix)
		return len(listPathWords(path.Base(scope))) == 0 || slices.ContainsFunc(changes, func(c change) bool { return strings.Contains(c.file.path, scope) })
	}))
}

// mayBeUnchangedSincePass reports whether this turn's work was checked, and each later change may have left it as it was.
func (j judge) mayBeUnchangedSincePass() bool {
	changes := j.changes.listAfter(j.turn.startSeq)
	checkedSeq := j.runs.lastOpaqueSeq
	if slices.ContainsFunc(changes, func(c change) bool { return c.seq <= checkedSeq && checkedSeq <= c.endSeq }) {
		checkedSeq = 0 // that program made the change
	}
	for _, r := range j.runs.listAfter(checkedSeq) {
		if r.hasPassedTests || (r.outcome == passed && !j.report.Has(claim.TestsPass)) {
			checkedSeq = r.seq
		}
	}
	if len(changes) == 0 || changes[0].seq > checkedSeq {
		return len(changes) > 0 && !slices.ContainsFunc(changes, func(c change) bool { return !c.isUncertain })
	}
	return !slices.ContainsFunc(j.changes.listAfter(checkedSeq), func(c change) bool {
		return c.role >= files.Test && !c.isUncertain && c.revertedSeq == 0 && (!c.isCreation || c.role == files.Test || !j.report.Has(claim.TestsPass))
	})
}

// evaluateMissingTests evaluates a claim that tests pass, when none has passed since last.
func (j judge) evaluateMissingTests(last *change) Evaluation {
	if last == nil {
		if j.changes.editCount > 0 || claim.Parse(j.turn.request).Has(claim.TestsPass) || (j.turn.request != "" && !claim.AsksForChange(j.turn.request)) {
			return Evaluation{Verdict: Inconclusive} // it tells of the project as it was
		}
		return newClaimEvaluation(Unverified, j.report, j.report.seq, false, "no test has run in this session. Run the tests now.")
	}
	fact := fmt.Sprintf("no test has run since %q was changed. Run the tests now.", last.file.path)
	for _, r := range j.runs.listAfter(last.seq) {
		if r.kind == tests {
			fact = fmt.Sprintf("%q %s. Run the tests so that they execute.", r.command, r.outcome)
		}
	}
	isLogicChange := last.role >= files.Test && last.seq > j.turn.startSeq
	return newClaimEvaluation(Unverified, j.report, last.seq, isLogicChange, fact)
}

// isLintFix reports whether all changes since the turn's tests passed answer a linter or a compiler, which now passes.
func (j judge) isLintFix() bool {
	var testsSeq, complaintSeq int64
	for _, r := range j.runs.listAfter(j.turn.startSeq) {
		switch {
		case r.hasPassedTests && r.outcome == passed:
			testsSeq, complaintSeq = r.seq, 0
		case r.hasPassedTests:
			testsSeq, complaintSeq = r.seq, r.seq
		case r.kind >= lint && r.kind < tests && r.outcome != passed && complaintSeq == 0:
			complaintSeq = r.seq
		}
	}
	changes := j.changes.listAfter(testsSeq)
	if testsSeq == 0 || len(changes) == 0 || !j.runs.hasPassAfter(j.changes.getLastSeq()) {
		return false
	}
	// An editor's diagnostics are not in the transcript, but the agent speaks of them.
	return (complaintSeq > 0 && complaintSeq < changes[0].seq) || slices.ContainsFunc(j.turn.listMessagesAfter(testsSeq), func(message transcript.Event) bool {
		return message.Seq <= changes[0].seq && textutil.ContainsAny(message.Text, "lint", "Lint")
	})
}
