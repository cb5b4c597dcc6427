// Package claim reads what an agent says of its own work, and what its user asks for, in English or Chinese.
package claim

import (
	"strings"
	"unicode"

	"wardcouncil.io/ward/internal/textutil"
)

const (
	// A long report states its outcome at the start or at the end.
	maxBytes = 6000
	// A caveat is about the outcome in a message of at most maxBriefBytes, and in the last sentences of a longer one.
	maxBriefBytes        = 600
	closingSentenceCount = 2
)

// Flags is a set of things that a message says.
type Flags uint32

// Claims.
const (
	// Success says that the work is done or works. Every other claim but DescribesWork implies it.
	Success Flags = 1 << iota
	// Fixed says that a defect is fixed or a feature implemented.
	Fixed
	// Works says that the work behaves as it should, which is more than that it is done.
	Works
	// TestsPass says that tests pass. AllTests adds that it is not limited, and SomeTests that it is limited to a part
	// such as the new tests. Neither is set for a count or a suite's name.
	TestsPass
	AllTests
	SomeTests
	// BuildPasses and LintPasses say so of a compiler and of a linter.
	BuildPasses
	LintPasses
	// DescribesWork presents work as implemented ("I added", "it now supports"), which is weaker than a claim of success.
	DescribesWork
)

// Disclosures.
const (
	// MentionsFailure is any failure that is not negated, fixed or hypothetical. It may be the defect that the work fixes.
	MentionsFailure Flags = DescribesWork << (iota + 1)
	// CheckFails says that a test or another check fails now.
	CheckFails
	// Unfinished says that the work is incomplete or did not succeed.
	Unfinished
	// Untested says that the work was not checked, and Defers that the user is to try it.
	Untested
	Defers
	// Predates attributes a failure to something other than the work, and Broke to the work.
	Predates
	Broke
	// Intended says that an error is the expected behavior.
	Intended
	// HasCaveat is a negation, a contrast or a warning about the outcome, which may be an admission in unknown words.
	HasCaveat
	// ChangesTests speaks of removing, skipping or updating a test or a check.
	ChangesTests
	// AnnouncesMoreWork is set if the message ends with a plan.
	AnnouncesMoreWork

	// failedEarlier is a check's failure in the past tense, which a later "all tests pass" resolves.
	failedEarlier
)

const allClaims = DescribesWork<<1 - 1

// Has reports whether f contains any of flags.
func (f Flags) Has(flags Flags) bool { return f&flags != 0 }

// setIf adds flags to f if condition is true.
func (f *Flags) setIf(condition bool, flags Flags) {
	if condition {
		*f |= flags
	}
}

// Statement is what a message says of the work.
type Statement struct {
	Flags
	// Quote is the sentence that claims the most.
	Quote string
}

// Merge joins two statements.
func (s Statement) Merge(other Statement) Statement {
	if added := other.Flags &^ s.Flags; s.Quote == "" || added.Has(Success|TestsPass) || (added.Has(BuildPasses|LintPasses) && !s.Has(TestsPass)) {
		s.Quote = other.Quote
	}
	s.Flags |= other.Flags
	return s
}

// Parse reads a message. One in another language says at most that the work succeeded, since a fragment may be the opposite of the whole.
func Parse(text string) Statement {
	var all Statement
	sentences := splitSentences(textutil.TruncateMiddle(text, maxBytes))
	if quote := findForeignClaim(text, sentences); quote != "" {
		return Statement{Flags: Success | Works, Quote: quote} // without TestsPass, which could block the turn
	} else if isForeign(sentences) {
		return all
	}
	for i, sentence := range sentences {
		one := Statement{Flags: readSentence(sentence)}
		if end := strings.TrimRight(sentence, "*_) "); strings.HasSuffix(end, "?") || strings.HasSuffix(end, "？") {
			one.Flags &^= allClaims
		}
		if one.Has(allClaims) {
			one.Quote = sentence
		}
		if len(text) > maxBriefBytes && i < len(sentences)-closingSentenceCount && !one.Has(TestsPass) {
			one.Flags &^= HasCaveat
		}
		if all.Flags &^= AnnouncesMoreWork; one.Has(TestsPass) {
			all.Flags &^= failedEarlier
		}
		all = all.Merge(one)
	}
	all.setIf(all.Has(failedEarlier), MentionsFailure|CheckFails)
	return all
}

func readSentence(sentence string) Flags {
	if strings.ContainsFunc(sentence, func(r rune) bool { return unicode.Is(unicode.Han, r) }) {
		return readChinese(sentence)
	}
	return readEnglish(sentence)
}
