// Package similarity decides whether two notes describe the same defect. It uses no model and does no I/O.
package similarity

import (
	"math"
	"slices"
	"strings"
)

const (
	// maxFunctionLines is the distance up to which two cited lines are taken to be in the function that both notes name.
	maxFunctionLines = 40
	// nearlyIdenticalCosine is the share of words at which one note adds nothing to another.
	nearlyIdenticalCosine = 0.85
)

// IsNearlyIdentical reports whether a and b consist of almost the same words.
func IsNearlyIdentical(a, b Features) bool {
	return computeCosine(a.words, b.words) >= nearlyIdenticalCosine
}

// AddsExploit reports whether note describes a vulnerability of which known says nothing.
func AddsExploit(note, known Features) bool {
	isShared, _ := compareSets(note.categories, known.categories)
	return !isShared && !matchesCategoryHint(note, known) && slices.ContainsFunc(note.categories, func(c *defectCategory) bool { return c.isExploit })
}

// mentionsName reports whether b has one of a's identifiers as a word, as in "the load function" and "load()".
func mentionsName(a, b Features) bool {
	return slices.ContainsFunc(a.names, func(name string) bool { return slices.Contains(b.tokens, name) })
}

// matchesCategoryHint reports whether b has no category of its own, and matches the hint of one of a's.
func matchesCategoryHint(a, b Features) bool {
	return len(b.categories) == 0 && slices.ContainsFunc(a.categories, func(c *defectCategory) bool { return c.hint != nil && c.hint.MatchString(b.text) })
}

// ComputeMargin returns a positive value if a and b describe the same defect. The closer their locations, the fewer
// words they must share. It prefers false negatives, since a false merge hides a defect.
func ComputeMargin(a, b Features) float64 {
	wordSimilarity := computeCosine(a.words, b.words)
	sameCategory, otherCategory := compareSets(a.categories, b.categories)
	sameFile, otherFile := compareSetsFunc(a.files, b.files, isSamePath)
	sameName, otherName := compareSets(a.names, b.names)
	sameSubject, _ := compareSets(a.subject, b.subject)
	sameLines := sameFile && a.line > 0 && b.line > 0 && a.line <= b.endLine && b.line <= a.endLine
	otherLines := sameFile && a.line > 0 && b.line > 0 && !sameLines && (a.quote == "" || a.quote != b.quote)

	if sameName = sameName || mentionsName(a, b) || mentionsName(b, a); sameName {
		otherName = false
	}
	// Of two notes about one function or file, it is enough that one is of a category whose hint the other matches.
	if (sameName || sameFile) && (matchesCategoryHint(a, b) || matchesCategoryHint(b, a)) {
		sameCategory, otherCategory = true, false
	}

	var threshold float64
	switch {
	case otherFile, !sameLines && !sameName && hasDifferentSubject(a, b):
		return 0
	case !sameLines && differsOnlyInSubject(a.tokens, b.tokens, slices.Concat(a.categories, b.categories)):
		return 0
	case sameName && sameCategory && otherLines && max(a.line-b.line, b.line-a.line) <= maxFunctionLines && !hasDifferentSubject(a, b):
		threshold = -0.01
	case otherCategory && !sameLines:
		threshold = 0.8
	case otherCategory:
		threshold = 0.6
	case otherLines || (otherName && !sameLines):
		if !sameName && (otherName || sameCategory) {
			return 0
		}
		threshold = 0.85
	case sameCategory && (sameFile || sameName || sameSubject):
		threshold = -0.01
	case sameCategory:
		threshold = 0.1
	case sameLines:
		threshold = 0.25
	case len(a.categories)+len(b.categories) > 0: // only one note has a category
		threshold = 0.65
	case sameName && !hasDifferentSubject(a, b):
		threshold = 0.3
	case sameFile || sameName:
		threshold = 0.45
	default:
		threshold = 0.55
	}
	return wordSimilarity - threshold
}

// compareSets reports whether a and b intersect, and whether they are both non-empty and disjoint.
func compareSets[T comparable](a, b []T) (shared, disjoint bool) {
	return compareSetsFunc(a, b, func(x, y T) bool { return x == y })
}

func compareSetsFunc[T any](a, b []T, same func(x, y T) bool) (shared, disjoint bool) {
	shared = slices.ContainsFunc(a, func(x T) bool {
		return slices.ContainsFunc(b, func(y T) bool { return same(x, y) })
	})
	return shared, !shared && len(a) > 0 && len(b) > 0
}

// isSamePath reports whether one path is a suffix of the other.
func isSamePath(a, b string) bool {
	return strings.HasSuffix("/"+a, "/"+b) || strings.HasSuffix("/"+b, "/"+a)
}

func computeCosine(a, b map[string]bool) float64 {
	var shared float64
	for word := range a {
		if b[word] {
			shared++
		}
	}
	return shared / math.Max(1, math.Sqrt(float64(len(a)*len(b))))
}
