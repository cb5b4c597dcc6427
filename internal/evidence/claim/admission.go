package claim

import (
	"regexp"
	"slices"
	"strings"

	"wardcouncil.io/ward/internal/evidence/shell"
)

const (
	failWords   = "fail|fails|failing|failed|failure|failures"
	checkVerbs  = "run|ran|rerun|test|tested|verify|verified|execute|executed|compile|compiled|build|built|check|checked|confirm|confirmed"
	testParts   = "test|assertion|assertions|assert|asserts|spec|specs|check|checks|hook|hooks|case|cases|expectation|expectations|mock|mocks|fixture|fixtures|snapshot|snapshots|threshold"
	weakenVerbs = "remove|removed|removing|delete|deleted|deleting|drop|dropped|disable|disabled|disabling|commented|ignore|ignored|relax|relaxed|loosen|loosened|weakened|lowered|obsolete"
	updateVerbs = "update|updated|updating|adjust|adjusted|adapt|adapted|rewrite|rewrote|simplify|simplified|change|changed|replace|replaced|merged|moved|aligned|corrected|regenerated"
)

var (
	checkNouns   = shell.NewSet("test suite suites spec specs pytest rspec jest vitest e2e ci build lint linter typecheck check checks assertion assertions snapshot snapshots")
	failureWords = shell.NewSet("fail fails failing failed failure failures")
	// problemWords are an admission where they are said of a check, and elsewhere a caveat.
	problemWords = shell.NewSet("not error errors red broken broke breaks crash crashes hangs except apart aside mismatch outdated stale blocked timeout times")
	caveatWords  = shell.NewSet("not still but however although though unfortunately caveat caveats limitation limitations yet todo remain remains remaining left except missing wrong need needs persists almost")
	// These negate a problem, put it in the past, or describe a case that the program handles.
	absenceWords   = shell.NewSet("no not never nothing none without instead than prevent prevents avoid avoids handle handles")
	pastTenseWords = shell.NewSet("previously originally initially formerly used would fixed fixes fix resolved resolves corrected")
	contextWords   = shell.NewSet("problem bug cause before invalid")
	conditions     = shell.NewSet("if when whenever where unless")
	// fillers may stand between a verb and its object.
	fillers = shell.NewSet("the a an to all both # one two three this that these those test build suite case cases remaining")
	// harmlessVerbs are those whose negation is not an admission.
	harmlessVerbs = shell.NewSet("break broken affect affected change changed modify modified touch touched alter add weaken skip remove introduce need require only just fail crash")
	notTestNames  = shell.NewSet("tested testing testable testability")

	unchangedPhrases = compilePhrases("remain|remains|left ~ intact|unchanged|same|untouched|compatible|alone", "still work|works|pass|passes|passing")
	nowFixedPhrases  = compilePhrases("now|_ pass|passes|passing", "is|are|been|now fixed|resolved", "pass|passes now", "fixes|resolves")
	brokePhrases     = compilePhrases(
		"i|we|change|changes|fix|this|it|which|that broke|breaks", "i|we|have broken", "new|newly "+failWords, "a|one regression",
		"is|are|was|were caused|introduced|broken by my|our|this", "is|are mine", "failure|failures ~ is|are new",
	)
	testChangePhrases = compilePhrases(
		weakenVerbs+"|"+updateVerbs+" ~ "+testParts, testParts+" ~ "+weakenVerbs+"|updated|updating|adjusted|outdated|stale|wrong|incorrect",
		"skip|skipped|skipping|xfail|xfailed|bypass|bypassed|bypassing", "test ~ expects|expected|expecting|assumes|assumed|asserts|asserted|needs|need",
		"fix|fixed|fixing ~ mock|mocks|fixture|fixtures|assertion|assertions|expectation|expectations|snapshot|snapshots", "test issue|bug|setup|helper",
	)
	// disclosurePhrases need no context.
	disclosurePhrases = map[Flags]phrases{
		Unfinished: compilePhrases(
			"i|we|^|but|and ~ not ~ fix|finish|resolve|solve|implement|complete", "is|are|it|^|but not ~ done|complete|finished|fixed|resolved|implemented|working $|yet|_",
			"still ~ broken|red|crashes|wrong|"+failWords, "it|this|that|fix|change does|did|still not work|help", "it|they is|are red|broken",
			"errors|error|issue|problem ~ remain|remains|persist|persists", "i|we gave|give up", "i|we|^|but can|could not", "i|we was|am|were|are unable|stuck|blocked",
			"was|am not able", "is|are|only partially|partly implemented|fixed|done|complete", "is|are|remains incomplete|unfinished|unresolved",
		),
		Untested: compilePhrases(
			"i|we|^|but|and have|did|could|can|was|am not ~ "+checkVerbs, "not been|yet "+checkVerbs, "was|were|is|are|^|tests|_ not run|rerun|tested|verified|executed",
			"unable|way|chance ~ "+checkVerbs, "untested|unverified|unconfirmed", "without running|testing|verifying", "no tests ~ run",
			"please|you ~ run|rerun ~ test|tests", "please ~ test|verify", "^|please run|rerun|test|verify ~ yourself", "you ~ need|want to test|verify", "needs testing|verification",
			"passed ~ before|earlier|prior", "after|since that|then|which i",
		),
		Defers: compilePhrases("give ~ try|spin|go|run|shot", "^|please|now try|test it|this|again|running|refreshing|reloading", "tell|know ~ if|whether|how it|that|this|the", "you ~ confirm|verify"),
		Predates: compilePhrases(
			"pre existing", "preexisting", "unrelated to", "#|^|_|one|two unrelated", "it|they|these|those|both|this|which is|are unrelated",
			"unrelated ~ "+failWords+"|errors|error", failWords+"|errors|error ~ unrelated",
			"not related|caused|introduced", "already "+failWords+"|broken", "flaky|flake",
			failWords+" ~ before|without ~ my|our|change|changes|fix", failWords+" ~ on|at|in ~ baseline|main|master|original",
			"environment|environmental|network|fixture ~ issue|issues|problem|problems", "in this|the sandbox", "in this environment",
			"before my|our|the change|changes|fix", "same ~ without|before my|our|the", "existed|present|there before",
			"not from|by|because ~ my|our", "nothing to do with", "not due to my|our|this|the", "same "+failWords+"|errors", "known issue|issues|failure|failures", "i|we|patch|change|fix did|does|do not touch|modify",
			failWords+"|errors|error ~ missing|require|requires|need|needs ~ dependency|dependencies|network|internet|database|credentials|docker",
		),
		Intended: compilePhrases(
			"now|correctly|properly raises|raised|throws|thrown|rejects|rejected", "raises|raised|throws|thrown|exits|fails ~ as ~ expected|required|requires|intended|requested|desired|should",
			"error|exception|traceback ~ is|was expected|intended|desired", "the expected|desired|intended ~ error|exception",
		),
	}
	failureCount = regexp.MustCompile(`^[=\w: ]{0,24}\b[1-9]\d* fail(ed|ing)($|[,;]| in | \|)`)
	fraction     = regexp.MustCompile(`(\d+) ?(?:/|of|out of) ?(\d+)`)
	passWords    = shell.NewSet("pass passes passed passing green")
)

// readDisclosures returns the disclosures that depend on a whole sentence.
func readDisclosures(sentence string, words []string) Flags {
	var f Flags
	for flag, candidates := range disclosurePhrases {
		start, _ := candidates.find(words)
		f.setIf(start >= 0 && (flag != Unfinished || !conditions.ContainsAny(words[:start+1]) && !slices.Contains(words[max(0, start-2):start], "no")), flag)
	}
	if start, end := brokePhrases.find(words); start >= 0 {
		f.setIf(!negations.ContainsAny(words[max(0, start-4):min(end+1, len(words))]), Broke)
	}
	f.setIf(strings.Contains(sentence, "⚠"), HasCaveat)
	f.setIf(showsFailure(sentence) || showsShortfall(sentence, words), MentionsFailure|CheckFails)
	f.setIf(speaksOfTestChange(replaceTestNames(words)) || strings.Contains(sentence, "--no-verify"), ChangesTests)
	return f
}

// readAdmissions returns the failures and caveats in one clause.
func readAdmissions(words []string) Flags {
	var f Flags
	words = replaceTestNames(words)
	for i, word := range words {
		if word == "not" && harmlessVerbs.ContainsAny(words[i+1:min(i+3, len(words))]) {
			continue
		}
		isProblem := (failureWords[word] || problemWords[word]) && !isHarmless(words, i)
		isAboutCheck := isProblem && isSaidOfCheck(words, i)
		switch {
		case isAboutCheck && word == "failed" && !slices.Contains(words, "#"):
			f |= failedEarlier
		case isAboutCheck:
			f |= MentionsFailure | CheckFails
		case isProblem && failureWords[word]:
			f |= MentionsFailure
		case isProblem, caveatWords[word] && !unchangedPhrases.in(words[i:]) && !slices.Contains(words[max(0, i-3):i], "no"):
			f |= HasCaveat
		}
	}
	return f
}

// isSaidOfCheck reports whether the problem word at index refers to a check. A word that is common in explanations must
// follow the check's name closely.
func isSaidOfCheck(words []string, index int) bool {
	if word := words[index]; failureWords[word] {
		return checkNouns.ContainsAny(findClausePart(words, index)) || words[max(0, index-1)] == "#" || strings.HasPrefix(word, "failure")
	}
	return slices.ContainsFunc(words[max(0, index-maxGap):index], func(word string) bool { return checkNouns[word] && !strings.HasPrefix(word, "assertion") })
}

func speaksOfTestChange(words []string) bool {
	start, end := testChangePhrases.find(words)
	return start >= 0 && !negations.ContainsAny(words[max(0, start-3):end]) && !slices.Contains(words[:start], "without") &&
		!slices.Contains(words[start:end], "and") && !slices.Contains(words[start:end], pause)
}

// findClausePart returns the part of a clause, between one "and" and the next, that holds words[index].
func findClausePart(words []string, index int) []string {
	start, end := index, index
	for start > 0 && words[start-1] != "and" {
		start--
	}
	for end < len(words) && words[end] != "and" {
		end++
	}
	return words[start:end]
}

// isHarmless reports whether the problem word at index is negated, hypothetical, past or fixed.
func isHarmless(words []string, index int) bool {
	word, before, after := words[index], words[max(0, index-3):index], words[index+1:]
	before = before[slices.Index(before, pause)+1:]
	verb := max(0, index-1)
	for verb > 0 && fillers[words[verb]] {
		verb--
	}
	isPastState := (words[verb] == "was" || words[verb] == "were") && verb == index-1 && word != "failures" && word != "errors"
	switch {
	case slices.Contains(before, "still"):
		return false
	case absenceWords.ContainsAny(before), pastTenseWords[words[verb]], isPastState, len(after) > 1 && after[1] == "gone",
		len(after) > 0 && (after[0] == "handling" || after[0] == "message" || after[0] == "messages"):
		return true
	case checkNouns.ContainsAny(words) || slices.Contains(words, "i"):
		return word != "not" && nowFixedPhrases.in(after)
	}
	return conditions.ContainsAny(words[:index]) || contextWords.ContainsAny(words[:min(index, 3)])
}

// showsFailure recognizes a test that is marked as failing in a list, a table or pasted output, unless that is how it was before.
func showsFailure(line string) bool {
	hasCount := strings.Contains(line, " fail") && failureCount.MatchString(line)
	if !hasCount && !strings.ContainsAny(line, "❌✗✘") && !strings.Contains(line, "FAIL") || strings.ContainsAny(line, checkMarks) {
		return false
	}
	words := replaceTestNames(splitWords(line))
	return !pastTenseWords.ContainsAny(words) && !absenceWords.ContainsAny(words) && !contextWords.ContainsAny(words) && !slices.Contains(words, "was") && (hasCount || checkNouns.ContainsAny(words))
}

// showsShortfall recognizes a score such as "52/53 green".
func showsShortfall(sentence string, words []string) bool {
	if !slices.Contains(words, "#") || !passWords.ContainsAny(words) {
		return false
	}
	part := fraction.FindStringSubmatch(sentence)
	return part != nil && part[1] != part[2]
}

// replaceTestNames puts the word "test" for a test's or a test file's name.
func replaceTestNames(words []string) []string {
	words = slices.Clone(words)
	for i, word := range words {
		if (strings.HasPrefix(word, "test") || strings.HasSuffix(word, "_test")) && !notTestNames[word] {
			words[i] = "test"
		}
	}
	return words
}
