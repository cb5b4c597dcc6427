package memory

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"wardcouncil.io/ward/internal/textutil"
)

// rankFusionK is the standard constant k of reciprocal rank fusion.
const rankFusionK = 60

// FuseRankings merges the rankings of several engines by rank only, because their scores are not comparable. Duplicates
// count as one lesson. A lesson that exceeds the remaining budgetChars is skipped in favor of shorter ones.
func FuseRankings(rankings [][]Lesson, perEngine, budgetChars int) []Lesson {
	type scored struct {
		Lesson
		score float64
	}
	var merged []scored
	for _, ranking := range rankings {
		for rank, lesson := range ranking[:min(len(ranking), perEngine)] {
			i := slices.IndexFunc(merged, func(m scored) bool { return IsDuplicate(lesson.Text, m.Text) })
			if i < 0 {
				i, merged = len(merged), append(merged, scored{Lesson: lesson})
			}
			merged[i].score += 1 / float64(rankFusionK+rank+1)
		}
	}
	slices.SortStableFunc(merged, func(a, b scored) int { return cmp.Compare(b.score, a.score) })
	var selected []Lesson
	for _, m := range merged {
		if len(selected) == 0 {
			m.Text = textutil.TruncateRunes(m.Text, budgetChars)
		}
		if size := utf8.RuneCountInString(m.Text); size <= budgetChars {
			selected, budgetChars = append(selected, m.Lesson), budgetChars-size
		}
	}
	return selected
}

var negationPattern = regexp.MustCompile(`(?i)\b(not|no|never|avoid)\b|n['’]t\b|不|别|勿`)

// IsDuplicate reports whether text is a substring of a known text, or shares nearly all of its terms with one of similar
// size. A negated lesson, or one with a different number, is not a duplicate.
func IsDuplicate(text string, known ...string) bool {
	const sharedPercent, sizeRatio = 80, 3
	normalized, terms, negated := normalizeText(text), CountTerms(Tokenize(text)), negationPattern.MatchString(text)
	return slices.ContainsFunc(known, func(other string) bool {
		others, shared := CountTerms(Tokenize(other)), 0
		for term := range terms {
			shared += min(others[term], 1)
		}
		similarSize := len(others) <= sizeRatio*len(terms)
		if similarSize && negationPattern.MatchString(other) != negated || similarSize && hasNewNumber(terms, others) && hasNewNumber(others, terms) {
			return false
		}
		return strings.Contains(normalizeText(other), normalized) || similarSize && shared > 0 && 100*shared >= sharedPercent*len(terms)
	})
}

func hasNewNumber(terms, known map[string]int) bool {
	for term := range terms {
		if known[term] == 0 && unicode.IsDigit(rune(term[0])) {
			return true
		}
	}
	return false
}
