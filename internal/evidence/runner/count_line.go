package runner

import (
	"strings"
	"unicode"

	"wardcouncil.io/ward/internal/evidence/shell"
)

// Runners use similar summaries, so a line with only these words and numbers is treated as one.
var (
	failureWords = shell.NewSet("failed failing fail failure failures error errors exceptions")
	passWords    = shell.NewSet("passed passing pass ok succeeded")
	countedNouns = shell.NewSet("test tests example examples runs specs suites suite assertions cases checks")
	neutralWords = shell.NewSet(`skipped skip skips ignored pending todo xfailed xpassed deselected warning warnings total in of out to and with
		s ms m sec secs second seconds min time elapsed duration finished completed run ran result results measured filtered files file found
		expected unexpected successes info listed below flaky rerun subtests summary problem problems checked source generated cancelled executed`)
)

type token struct {
	word string
	// isNumber is true if word starts with a digit, and isLabel if a colon or an equals sign follows it.
	isNumber, isLabel bool
}

// parseCountLine records a line such as "2 failed, 7 passed" or "Tests run: 9, Failures: 2", and reports whether line has that
// form.
func (s *Summary) parseCountLine(line string) bool {
	tokens := tokenizeCountLine(line)
	var failures, passes, zeroFailures, zeroPasses, tests bool
	for i, t := range tokens {
		count := findCount(tokens, i)
		isNonzero := strings.Trim(count, "0.") != ""
		isExpected := (i > 0 && tokens[i-1].word == "expected") || (i > 1 && tokens[i-2].word == "expected" && tokens[i-1].word == "to")
		switch {
		case failureWords[t.word] && !isExpected && count != "":
			failures, zeroFailures = failures || isNonzero, zeroFailures || !isNonzero
			tests = tests || !strings.HasPrefix(t.word, "error")
		case passWords[t.word]:
			zeroPasses = zeroPasses || (count != "" && !isNonzero)
			passes, tests = passes || isNonzero || (t.word == "ok" && len(tokens) > 1), true
		case countedNouns[t.word]:
			tests = true
		}
	}
	switch {
	case failures && len(tokens) == 2 && tokens[0].isLabel && !s.Passed: // a program may be counting errors in its data
	case failures:
		s.recordFailure(line, tests)
		s.failureConfirmed = s.failureConfirmed || tests || len(tokens) > 3
	case zeroPasses, !passes && !zeroFailures && len(tokens) > 3 && strings.Contains(line, " skipped") && (tests || strings.Contains(line, " in ")):
		s.hasEmptyRun = s.hasEmptyRun || !strings.Contains(line, " 0 filtered") // cargo's last part, of doc tests, is often empty
	case !passes && !zeroFailures:
		return false
	case tests && (zeroFailures || len(tokens) > 3):
		s.recordPassSummary(line)
	default:
		s.recordPass(line, tests)
	}
	return true
}

// findCount finds the number that belongs to a word.
func findCount(tokens []token, i int) string {
	after := i+1 < len(tokens) && tokens[i+1].isNumber
	before := i - 1
	if before > 0 && countedNouns[tokens[before].word] && !tokens[before].isLabel {
		before--
	}
	switch {
	case after && tokens[i].isLabel:
		return tokens[i+1].word
	case before >= 0 && tokens[before].isNumber && (before == 0 || !countedNouns[tokens[before-1].word] || len(tokens) > 3 || tokens[before-1].word != "test"):
		return tokens[before].word
	case after && i == 0 && !strings.HasPrefix(tokens[i].word, "error"):
		return tokens[i+1].word
	}
	return ""
}

// tokenizeCountLine splits a summary line into tokens. It returns nil if line has a word that summaries do not use.
func tokenizeCountLine(line string) []token {
	var tokens []token
	inWord := func(r rune) bool {
		return r < unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_')
	}
	for {
		start := strings.IndexFunc(line, inWord)
		if start < 0 {
			return tokens
		}
		rest := strings.TrimLeftFunc(line[start:], inWord)
		t := token{word: strings.ToLower(line[start : len(line)-len(rest)]), isLabel: strings.HasPrefix(rest, ":") || strings.HasPrefix(rest, "=")}
		t.isNumber = unicode.IsDigit(rune(t.word[0]))
		if !t.isNumber && !failureWords[t.word] && !passWords[t.word] && !countedNouns[t.word] && !neutralWords[t.word] {
			return nil
		}
		tokens, line = append(tokens, t), rest
	}
}
