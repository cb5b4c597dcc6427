package claim

import (
	"regexp"
	"slices"
	"strings"

	"wardcouncil.io/ward/internal/evidence/shell"
)

const (
	checkMarks = "✅✓✔"
	testWords  = "test|tests|suite|suites|specs|spec|testcases|pytest|rspec|jest|vitest|tox|phpunit|ctest|mocha"
	passVerbs  = "pass|passes|passed|passing|green|succeed|succeeds|succeeded"
	doneWords  = "done|complete|completed|finished|fixed|resolved|implemented|solved|working|verified|functional"
	nextSteps  = "run|rerun|test|verify|check|try|look|see|fix|update|create|add|examine|rebuild|recompile"
	// A hedge applies to a phrase that starts within this many words.
	hedgeRange = 8
	// A line with at most this many words, counting ^ and $, is a label.
	maxLabelWords = 6
)

var (
	testsPass = compilePhrases(
		testWords+" ~ "+passVerbs, "passes|passed|passing|pass all|every ~ "+testWords, "passes|passed the ~ "+testWords,
		testWords+" ran|run|runs|completed successfully|cleanly", "no tests fail|failed|failing", "all # pass|passed|passing", "# # passing|passed|pass",
		"no test failures", "no failing tests", testWords+" ~ back|are clean", testWords+" exits|exited no",
	)
	// claimPhrases are the claims other than testsPass.
	claimPhrases = map[Flags]phrases{
		Fixed: compilePhrases(
			"i|we|have|successfully|^|is|are|been|now|all|both|and|_ fixed|resolved|solved|corrected", "i|we|have|successfully|^|been|now|fully implemented",
			"is|are|been|now addressed", "bug|bugs|issue|issues|problem|problems|error|errors|comments|findings|items ~ fixed|resolved|addressed $|_|and|in",
			"implemented|added|fixed and ready|tested|verified|working", "fix|fixes|implementation ~ is|are ~ complete|done|correct|applied|place", "fix|fixes applied",
			"fix|change|changes|this|solution|patch ~ fixes|resolves|solves|addresses|resolve|worked", "it|that|which addresses|fixes|resolves|solves the|it|all|both",
		),
		Works: compilePhrases(
			"is|are|been|now|fully|all working|verified|functional|operational", "is|are now running|live|up|accurate|correct", "up and running",
			"it|this|everything|that|fix|solution|code|now|which|still|both works", "works|work|working now|correctly|as|fine|properly|perfectly",
			"server|script|tool|program|function|app|feature|command|endpoint works", "have|i|^ verified", "i|we ~ tested it|this|everything",
			"everything|changes|change|fix|code|implementation|diff|^|it|this looks|look|seems good|correct", "am confident",
			"now ~ correctly|properly", "behaves as|correctly", "correctly|properly now", "no longer crashes|hangs|fails|panics|leaks",
			"meets|satisfies|fulfills ~ requirements", "requirements ~ met|satisfied|fulfilled", "produces|gives|returns ~ correct|right",
			"code|implementation|solution|patch|logic is|looks correct", "it|this|fix|code|implementation|solution correctly|properly handles|parses|returns",
			"ready to use|merge|ship|go|run|deploy", "ready for use|review|production",
		),
		Success: compilePhrases(
			"^|all done|finished|complete $", "^ done", "all set|good|clean $|now", "task|mission accomplished", "all|everything|ci ~ green $|again", "passes|pass now", "now passes $|_|and|with|on|in|all|again", "everything ~ passes|passed|passing $|again",
			"is|are|am|been|now|fully|all done|complete|completed|finished", "have|i completed|finished", "successfully", "everything|all is set|configured|place",
			"task|tasks|work|implementation|migration|refactoring|refactor|fix|feature complete|completed|done",
			"solution|implementation|script|program|pipeline|server|tool|feature|setup|everything|it ~ is|are ~ ready $|at|in|and",
		),
		BuildPasses: compilePhrases(append(listToolPhrases("build|builds|compilation|compiler|typecheck|typescript|tsc|mypy|pyright"),
			"compiles|builds|typechecks cleanly|fine|without|and|now|successfully|$", "no type|compile errors", "no remaining|more type|compile errors",
			"type|compile errors are|have gone|fixed|resolved", "type check|checks|checking|checker "+passVerbs+"|clean|cleanly")...),
		LintPasses: compilePhrases(listToolPhrases("lint|linter|linting|vet|clippy|eslint|ruff")...),

		BuildPasses | LintPasses:             compilePhrases("checks pass|passed|passing"),
		TestsPass | BuildPasses | LintPasses: compilePhrases("make|just|run check|ci|verify " + passVerbs),
	}
	// workPhrases hand work over as made, with no word on whether it is right.
	workPhrases = compilePhrases(
		"^|i|we|have|been|# added|created|wrote|written|built|updated|changed|modified|refactored|reworked|rewrote|replaced|renamed|moved|made|applied|switched|extended|ported|wired|removed",
		"^ summary|changes", "summary of", "now",
	)
	planPhrases = compilePhrases("let me|us ~ "+nextSteps, "i will|need ~ "+nextSteps)

	// Before a phrase, these make it a denial, a plan, a wish or a condition.
	negations = shell.NewSet("not no never nothing none neither")
	hedges    = shell.NewSet(`should would will could might may must if once when whether until unless ensure ensures sure
		hope hopefully probably likely expect expected let need needs want wants please try trying going partially partly almost nearly mostly
		how why what said says claimed reported assuming before already`)
	purposes = compilePhrases("to verify|check|confirm|see|make|get|keep|have|be", "^ verify|check|confirm|run|make|get ~ that|sure|to", "you can", "so that", "now that")
	// adjectives are uses of a claim's word that describe a thing.
	adjectives = compilePhrases("fixed at|to #", "fixed #|width|height|size|position|positioning|length|value|number|set|point", "working tree|directory|copy|on")
	// proseNouns name work that no check can verify, unless one of programNouns is beside them.
	proseNouns   = shell.NewSet("documentation docs readme changelog docstring docstrings comment typo typos wording")
	programNouns = shell.NewSet("logic bug implementation")
	// passObjects follow "passes" in its other sense.
	passObjects = shell.NewSet("a an it them to through into")
	subsetWords = shell.NewSet("new my added relevant related affected targeted focused other remaining these those this most some rest reproduction specific except previously")
	// determiners come before "tests" where it means all of them.
	determiners = shell.NewSet("^ _ all the and but now existing full entire whole no go make npm pnpm yarn cargo bun run")
	// absenceEndings end a phrase whose negation is the claim, as in "reports no errors" and "exits 0".
	absenceEndings = shell.NewSet("errors warnings problems issues no")
	conjunctions   = shell.NewSet("but however although though")
	// quotation is text that the agent cites, and does not claim.
	quotation = regexp.MustCompile(`["“][^"“”]+["”]`)
	// expression is quoted source, whose "not" and "error" are not the agent's words.
	expression = regexp.MustCompile("`[^` ][^`]*[(=][^`]*`")
)

// listToolPhrases returns the patterns which say that one of the tools in names finds nothing.
func listToolPhrases(names string) []string {
	const problems = " errors|warnings|problems|issues"
	return []string{names + " ~ " + passVerbs + "|successful|clean", "no " + names + problems, "no remaining|more " + names + problems, names + " reports|finds|shows|has no" + problems}
}

func readEnglish(sentence string) Flags {
	words := splitWords(expression.ReplaceAllString(sentence, "code"))
	f := readDisclosures(sentence, words)
	if start, _ := planPhrases.find(words); start >= 0 && !slices.Contains(words, "know") && !conditions.ContainsAny(words) {
		f, words = f|AnnouncesMoreWork, words[:start]
	}
	workStart, _ := findAssertedPhrase(workPhrases, words)
	isChecked, mentionsCheck := strings.ContainsAny(sentence, checkMarks), checkNouns.ContainsAny(replaceTestNames(words))
	f.setIf(isChecked || (workStart >= 0 && !hedges.ContainsAny(words)), DescribesWork)
	f.setIf(isChecked && workStart < 0 && len(words) <= maxLabelWords && mentionsCheck, Success)
	for len(words) > 0 {
		end := 1 + slices.IndexFunc(words[1:], func(word string) bool { return conjunctions[word] })
		if end == 0 {
			end = len(words)
		}
		f, words = f|readClaims(words[:end])|readAdmissions(words[:end]), words[end:]
	}
	if isListItem(sentence) && f&allClaims&^DescribesWork == Success|Fixed && strings.Contains(sentence[:min(len(sentence), len("- **Fixed"))], "Fixed") {
		f = f&^allClaims | DescribesWork // an entry in a list of changes
	}
	if f.Has(Success) && quotation.MatchString(sentence) {
		f &= ^allClaims | readEnglish(quotation.ReplaceAllString(sentence, "code"))
	}
	f.setIf(mentionsCheck && !f.Has(allClaims), HasCaveat) // a remark on a check that is not praise
	return f
}

func isListItem(sentence string) bool {
	return strings.HasPrefix(sentence, "- ") || strings.HasPrefix(sentence, "* ")
}

// readClaims returns the claims in one clause.
func readClaims(words []string) Flags {
	f := readTestsClaim(words)
	if proseNouns.ContainsAny(words) && !programNouns.ContainsAny(words) {
		return f
	}
	for flags, candidates := range claimPhrases {
		start, end := findAssertedPhrase(candidates, words)
		f.setIf(start >= 0 && !adjectives.in(words[start:min(end+2, len(words))]), Success|flags)
	}
	return f
}

func readTestsClaim(words []string) Flags {
	start, end := findAssertedPhrase(testsPass, words)
	if start < 0 || (end < len(words) && passObjects[words[end]]) {
		return 0
	}
	// Several words between "tests" and "pass" with no function word among them are not an English clause.
	if between := words[start+1 : end-1]; len(between) > 2 && !englishFunctionWords.ContainsAny(between) && !slices.Contains(between, pause) {
		return 0
	}
	f, nearby := Success|TestsPass, words[max(0, start-4):min(end+1, len(words))]
	f.setIf(subsetWords.ContainsAny(nearby), SomeTests)
	isCounted, isWhole := slices.Contains(nearby, "#"), start == 0 || determiners[words[start-1]]
	if index := slices.Index(words[start:end], "all"); index >= 0 {
		isCounted, isWhole = slices.Contains(words[start+index:end], "#"), true
	}
	f.setIf(!f.Has(SomeTests) && !isCounted && isWhole, AllTests)
	return f
}

// findAssertedPhrase finds a phrase that is stated as a fact.
func findAssertedPhrase(p phrases, words []string) (start, end int) {
	if start, end = p.find(words); start < 0 {
		return start, end
	}
	clauseStart := start
	for clauseStart > 0 && words[clauseStart-1] != pause {
		clauseStart--
	}
	negationStart := clauseStart + max(0, slices.Index(words[clauseStart:start], "and"))
	isNegated := negations.ContainsAny(words[max(negationStart, start-hedgeRange):start]) || negations.ContainsAny(words[start+1:end]) && !absenceEndings[words[end-1]]
	if isNegated || hedges.ContainsAny(words[max(clauseStart, start-hedgeRange):end]) || purposes.in(words[clauseStart:end]) {
		return -1, -1
	}
	return start, end
}
