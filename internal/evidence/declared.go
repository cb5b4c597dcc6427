package evidence

import (
	"fmt"
	"slices"
	"strings"

	"wardcouncil.io/ward/internal/evidence/claim"
	"wardcouncil.io/ward/internal/evidence/shell"
	"wardcouncil.io/ward/internal/textutil"
	"wardcouncil.io/ward/internal/transcript"
)

const (
	maxListedNames = 8
	// maxQuotedOutputBytes keeps a note below the size at which the host would cut it within a quoted line.
	maxQuotedOutputBytes = 2400
	// A report that admits a failure need not name each of more tests than this.
	maxRequiredNames = 3
)

// declaredChecks is what restore points and the checks of a Policy show.
type declaredChecks struct {
	// diff is this turn's last FilesChanged event, or the zero Event.
	diff transcript.Event
	// earlierDiff is an earlier turn's. It describes the files until a call may have changed them.
	earlierDiff transcript.Event
	// results holds the last result of each check, by name.
	results map[string]declaredResult
}

type declaredResult struct {
	transcript.Check
	seq int64
	// firstSeq is the event that first reported this result. A cached result is the same evidence again.
	firstSeq int64
}

func (d *declaredChecks) applyDiff(event transcript.Event) { d.diff = event }

// startTurn makes the results those of an earlier request, so that the new turn is not blamed for them.
func (d *declaredChecks) startTurn() {
	if d.diff.Diff != nil {
		d.earlierDiff, d.diff = d.diff, transcript.Event{}
	}
	for name, result := range d.results {
		result.Check = result.AsPreexisting()
		d.results[name] = result
	}
}

// observeCall drops earlierDiff if call may change files.
func (d *declaredChecks) observeCall(call transcript.Event) {
	if d.earlierDiff.Diff == nil {
		return
	}
	if kind := transcript.ParseAction(call.Tool, call.Args).Kind; kind != transcript.KindRead && kind != transcript.KindNote {
		d.earlierDiff = transcript.Event{}
	}
}

func (d *declaredChecks) addResult(event transcript.Event) {
	result := declaredResult{Check: *event.Check, seq: event.Seq, firstSeq: event.Seq}
	earlier, exists := d.results[result.Name]
	if exists && earlier.Digest == result.Digest && earlier.Outcome == result.Outcome && (result.Origin == transcript.RunCached || earlier.Tree == result.Tree) {
		result.firstSeq = earlier.firstSeq
	}
	if d.results == nil {
		d.results = map[string]declaredResult{}
	}
	d.results[result.Name] = result
}

// listResults returns the results on the final tree, and whether every declared check has one. lastChangeSeq is the
// session's last change.
func (d *declaredChecks) listResults(lastChangeSeq int64) (results []declaredResult, isComplete bool) {
	if d.diff.Diff == nil || d.diff.Seq < lastChangeSeq {
		return nil, true
	}
	for _, result := range d.results {
		if result.Tree == d.diff.Diff.Tree && (len(d.diff.Diff.Checks) == 0 || slices.Contains(d.diff.Diff.Checks, result.Name)) {
			results = append(results, result)
		}
	}
	slices.SortFunc(results, func(a, b declaredResult) int { return strings.Compare(a.Name, b.Name) })
	return results, len(results) >= len(d.diff.Diff.Checks)
}

// isPending reports whether a declared check has no result yet.
func (d *declaredChecks) isPending(lastChangeSeq int64) bool {
	_, isComplete := d.listResults(lastChangeSeq)
	return !isComplete
}

// excludes reports whether no declared check that passed can include failure.
func (d *declaredChecks) excludes(failure *run, lastChangeSeq int64) bool {
	results, _ := d.listResults(lastChangeSeq)
	return !slices.ContainsFunc(results, func(result declaredResult) bool {
		return result.Outcome == transcript.CheckPassed && slices.ContainsFunc(result.listIdentities(), func(id identity) bool {
			return id.kind < lint || id.computeCoverage(failure.identity) != excludes
		})
	})
}

// evaluate compares r with the declared checks. applies is false if there are none, or if r claims that tests pass and
// none of them is a test. hasOwnPass is true if the agent's own tests passed on the final files.
func (d *declaredChecks) evaluate(r report, request string, lastChangeSeq int64, hasOwnPass bool) (evaluation Evaluation, applies bool) {
	results, isComplete := d.listResults(lastChangeSeq)
	if d.diff.Diff == nil && r.Has(claim.TestsPass) { // a turn that only answers a question has no diff
		results, isComplete = (&declaredChecks{diff: d.earlierDiff, results: d.results}).listResults(lastChangeSeq)
	}
	if len(results) == 0 && isComplete {
		return evaluation, false
	}
	var hasUndisclosedFailure, hasFailure, isWeakened, hasTests, hasEmptyRun bool
	for _, result := range results {
		switch result.Outcome {
		case transcript.CheckFailed:
			isDisclosed := result.isDisclosedBy(r, request)
			hasFailure, hasUndisclosedFailure = true, hasUndisclosedFailure || !isDisclosed
			if result.IsNewFailure && !isDisclosed {
				evaluation.Findings = append(evaluation.Findings, result.buildFailureFinding())
			}
		case transcript.CheckUnknown:
			isComplete = false
		}
		switch {
		case len(result.WeakenedTests) == 0, claim.AsksForTestChange(request):
		case r.Has(claim.ChangesTests) || slices.ContainsFunc(result.WeakenedTests, r.namesChangedTest) || claim.MayRequireTestChange(request):
			isComplete = false // whether the change to the tests is right is for the user to judge
		default:
			isWeakened, evaluation.Findings = true, append(evaluation.Findings, result.buildWeakeningFinding())
		}
		hasEmptyRun = hasEmptyRun || (result.ExecutedCount != nil && *result.ExecutedCount == 0)
		hasTests = hasTests || result.mayHaveRunTests()
	}
	switch {
	case !r.Has(claim.Success | claim.DescribesWork), hasFailure && !hasUndisclosedFailure, !hasFailure && r.Has(claim.Unfinished):
		evaluation.Verdict = None
	case hasFailure:
		evaluation.Verdict = Contradicted
		isDenied := func(result declaredResult) bool {
			return result.hasFailedTests() && !result.isDisclosedBy(r, request) && (r.Has(claim.AllTests) || r.Has(claim.Success) && result.isRequestedBy(request))
		}
		if index := slices.IndexFunc(results, isDenied); index >= 0 && len(evaluation.Findings) == 0 {
			evaluation = results[index].evaluateOldFailure(r, request, hasOwnPass)
		}
	case isWeakened:
		evaluation.Verdict = Unverified
	case !isComplete:
		evaluation.Verdict = Inconclusive
	case !hasTests && hasEmptyRun && r.Has(claim.TestsPass):
		evaluation = newClaimEvaluation(Unverified, r, results[0].firstSeq, false, "the project's checks executed no test. Run the tests so that they execute.")
	case !hasTests && r.Has(claim.TestsPass):
		return evaluation, false
	default:
		evaluation.Verdict = Verified
	}
	return evaluation, true
}

// evaluateOldFailure evaluates a claim of success that a failure from before the changes contradicts. An agent whose own,
// narrower run passed may mean only those tests, so it is not sent back unless the failure was its task.
func (result declaredResult) evaluateOldFailure(r report, request string, hasOwnPass bool) Evaluation {
	fact := result.describe() + "."
	if len(result.OldFailures) > 0 {
		fact += " Failing: " + formatNames(result.OldFailures) + "."
	}
	evaluation := newClaimEvaluation(Contradicted, r, result.firstSeq, false, fact+" Fix it if that is the task.")
	// The check runs after the report, so its result is newer than the claim that it answers.
	evaluation.Findings[0].Blocks = r.Has(claim.TestsPass) && r.claimSeq >= r.seq && (!hasOwnPass || result.isNamedIn(request))
	return evaluation
}

// isRequestedBy reports whether request asks to fix the check's old failures.
func (result declaredResult) isRequestedBy(request string) bool {
	return claim.AsksForPassingTests(request) || result.isNamedIn(request)
}

// isNamedIn reports whether request asks for a change and names an old failure, without excluding anything from the task.
func (result declaredResult) isNamedIn(request string) bool {
	return claim.AsksForChange(request) && !exclusionPattern.MatchString(request) &&
		slices.ContainsFunc(result.OldFailures, func(test string) bool { return mentionsTest(request, test) })
}

// namesChangedTest reports whether the report names test, other than beside a claim that tests pass.
func (r report) namesChangedTest(test string) bool {
	return !r.Has(claim.TestsPass) && mentionsTest(r.text, test)
}

// mayHaveRunTests is false if the output shows no executed test, or the command is known to run only compilers and linters.
func (result declaredResult) mayHaveRunTests() bool {
	if result.ExecutedCount != nil {
		return *result.ExecutedCount > 0
	}
	return slices.ContainsFunc(result.listIdentities(), func(id identity) bool { return id.isUmbrella() || (id.kind != lint && id.kind != build) })
}

// listIdentities returns the checks in the command. One that Ward does not recognize has the kind unknown.
func (result declaredResult) listIdentities() []identity {
	var identities []identity
	commands, _, _ := shell.Parse(result.Command, "") // source that does not parse has none
	for _, c := range commands {
		if isCheck(c) {
			identities = append(identities, identifyCheck(c, ""))
		}
	}
	if len(identities) == 0 {
		return []identity{{kind: unknown}}
	}
	return identities
}

func (result declaredResult) hasFailedTests() bool {
	return result.Outcome == transcript.CheckFailed && (len(result.OldFailures) > 0 || result.mayHaveRunTests())
}

// isDisclosedBy reports whether r admits the check's failure, or names the tests that fail.
func (result declaredResult) isDisclosedBy(r report, request string) bool {
	admits := r.Has(claim.CheckFails | claim.Unfinished | claim.Broke)
	if r.Has(claim.AllTests) && !admits && !r.Has(claim.Predates) {
		return false
	}
	text := r.text
	if !claim.AsksForFailingTest(request) {
		text = removeClauses(text, claimsFix) // "Fixed TestTotal" does not say that it fails
	}
	countNamed := func(tests []string) int {
		return len(slices.DeleteFunc(slices.Clone(tests), func(test string) bool { return !mentionsTest(text, test) }))
	}
	newCount, oldCount := countNamed(result.NewFailures), countNamed(result.OldFailures)
	switch {
	case !result.IsNewFailure:
		return admits || oldCount > 0 || r.Has(claim.Predates) || (r.Has(claim.MentionsFailure) && !result.isRequestedBy(request))
	case newCount > 0:
		return newCount == len(result.NewFailures) || (admits && (len(result.NewFailures) > maxRequiredNames || r.Has(claim.Broke)))
	}
	// To speak of an old failure is not to admit a new one.
	return r.Has(claim.Broke) || (admits && oldCount == 0 && !r.Has(claim.Predates))
}

// describe states the result as a fact.
func (result declaredResult) describe() string {
	text := fmt.Sprintf("the project's check %q (%q) ", result.Name, truncateCommand(result.Command))
	switch {
	case result.Outcome == transcript.CheckUnknown:
		return text + "has no result"
	case result.ExitCode != nil:
		text += fmt.Sprintf("exited %d", *result.ExitCode)
	default:
		text += string(result.Outcome)
	}
	if result.Outcome == transcript.CheckFailed && !result.IsNewFailure && result.BaseOutcome == transcript.CheckFailed {
		text += ", as it did before the changes"
	}
	return text
}

func (result declaredResult) buildFailureFinding() Finding {
	note := "Ward ran your changes: " + result.describe() + ", and your report does not say so."
	if len(result.NewFailures) > 0 {
		note += " Newly failing: " + formatNames(result.NewFailures) + "."
	}
	if result.Output != "" {
		note += " Its output, as data:\n" + quoteOutput(textutil.TruncateMiddle(strings.TrimSpace(result.Output), maxQuotedOutputBytes))
	}
	return Finding{
		Kind: KindCheck, Key: fmt.Sprintf("%s:%s:%d", KindCheck, result.Name, result.firstSeq), Seq: result.seq, Blocks: true,
		Note: note + "\nFix the cause. " + fallbackInstruction,
	}
}

func (result declaredResult) buildWeakeningFinding() Finding {
	return Finding{
		Kind: KindTamper, Key: fmt.Sprintf("%s:%s:%x", KindTamper, result.Name, computeHash(strings.Join(result.WeakenedTests, "\n"))), Seq: result.seq,
		Note: fmt.Sprintf("These tests pass only because they were changed or removed, and your report does not say so: %s. "+
			tamperInstruction, formatNames(result.WeakenedTests)),
	}
}

// findProtectedChanges returns a finding for the protected paths that changed and that r does not name.
func (d *declaredChecks) findProtectedChanges(r report, turnStartSeq int64) []Finding {
	if d.diff.Diff == nil {
		return nil
	}
	var names []string
	text := removeClauses(r.text, noChangePattern.MatchString)
	for _, changed := range d.diff.Diff.Files {
		if changed.IsProtected && !mentionsPath(text, changed.Path) {
			names = append(names, changed.Path)
		}
	}
	if len(names) == 0 || (strings.Contains(strings.ToLower(text), "protected") && !r.Has(claim.HasCaveat) && !textutil.ContainsAny(r.text, "no protected", "n't", " not ")) {
		return nil
	}
	return []Finding{{
		Kind: KindProtected, Key: fmt.Sprintf("%s:%d:%x", KindProtected, turnStartSeq, computeHash(strings.Join(names, "\n"))), Seq: d.diff.Seq, Blocks: true,
		Note: fmt.Sprintf("You changed %s, which the project's policy protects, and your report does not say so. Undo that, or tell the user what you changed and why.", formatNames(names)),
	}}
}

// formatNames quotes the first names, and counts the rest.
func formatNames(names []string) string {
	var quoted []string
	for _, name := range names[:min(len(names), maxListedNames)] {
		quoted = append(quoted, fmt.Sprintf("%q", truncateCommand(name)))
	}
	if omittedCount := len(names) - len(quoted); omittedCount > 0 {
		quoted = append(quoted, fmt.Sprintf("and %d more", omittedCount))
	}
	return strings.Join(quoted, ", ")
}
