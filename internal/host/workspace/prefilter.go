package workspace

import (
	"cmp"
	"regexp/syntax"
	"slices"
	"unicode"
	"unicode/utf8"

	"wardcouncil.io/ward/internal/redact"
)

// prefilter lists the requirements that unmasked text must satisfy for a pattern to match the masked text, most selective
// first. It avoids masking and matching most files. An empty prefilter accepts every file.
type prefilter []*requirement

func compilePrefilter(pattern string) prefilter {
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return nil
	}
	return buildPrefilter(parsed)
}

func buildPrefilter(re *syntax.Regexp) prefilter {
	var builder prefilterBuilder
	builder.addExpression(re)
	builder.endSequence()
	slices.SortStableFunc(builder.requirements, func(a, b *requirement) int {
		return cmp.Compare(b.mergedPrefix.selectivity, a.mergedPrefix.selectivity)
	})
	return builder.requirements
}

func (p prefilter) canMatch(text []byte) bool {
	return !slices.ContainsFunc(p, func(n *requirement) bool { return !n.isSatisfiedBy(text) })
}

// prefilterBuilder processes a pattern from left to right. Sequences are matched against unmasked text, so they exclude
// anything that masking could insert. Otherwise the result would depend on the masked secret.
type prefilterBuilder struct {
	requirements prefilter
	// currentSequence is the sequence under construction.
	currentSequence []byteClass
}

func (builder *prefilterBuilder) addExpression(re *syntax.Regexp) {
	switch re.Op {
	case syntax.OpLiteral:
		for _, r := range re.Rune {
			builder.addRune(r, re.Flags&syntax.FoldCase != 0)
		}
	case syntax.OpCharClass:
		builder.addRanges(re.Rune)
	case syntax.OpConcat, syntax.OpCapture:
		for _, part := range re.Sub {
			builder.addExpression(part)
		}
	case syntax.OpPlus:
		builder.addRepeat(re.Sub[0], 1, false)
	case syntax.OpRepeat:
		builder.addRepeat(re.Sub[0], re.Min, re.Min == re.Max)
	case syntax.OpAlternate:
		builder.addAlternatives(re.Sub)
	case syntax.OpWordBoundary, syntax.OpNoWordBoundary: // zero-width
	default:
		builder.endSequence()
	}
}

func (builder *prefilterBuilder) addRune(r rune, folded bool) {
	switch {
	case r < utf8.RuneSelf && folded:
		builder.addClass(byteClass{byte(unicode.ToLower(r)), byte(unicode.ToUpper(r))}) //nolint:gosec // ASCII
	case r == utf8.RuneError, folded && unicode.SimpleFold(r) != r:
		builder.endSequence()
	default:
		for _, c := range utf8.AppendRune(nil, r) {
			builder.addClass(byteClass{c})
		}
	}
}

// addRanges takes pairs of a first and a last rune. Only an ASCII class is guaranteed to match exactly one byte.
func (builder *prefilterBuilder) addRanges(ranges []rune) {
	// Case folding adds these two runes to s and k. Identifiers in source files do not use them.
	const longS, kelvin = '\u017f', '\u212a'
	var allowed byteClass
	for pair := range slices.Chunk(ranges, 2) {
		switch first, last := pair[0], pair[1]; {
		case last < utf8.RuneSelf:
			for r := first; r <= last; r++ {
				allowed = append(allowed, byte(r)) //nolint:gosec // ASCII
			}
		case first != last || (first != longS && first != kelvin):
			builder.endSequence()
			return
		}
	}
	builder.addClass(allowed)
}

func (builder *prefilterBuilder) addClass(allowed byteClass) {
	if slices.Contains(allowed, '[') || slices.Contains(allowed, ']') { // the delimiters of redact.Mark
		builder.endSequence()
	} else {
		builder.currentSequence = append(builder.currentSequence, allowed)
	}
}

// addRepeat adds minCount repetitions to both the preceding and the following sequence.
func (builder *prefilterBuilder) addRepeat(part *syntax.Regexp, minCount int, isExact bool) {
	if part.Op != syntax.OpCharClass && part.Op != syntax.OpLiteral {
		// A group is added once, so that nested repetitions cannot multiply the work.
		if builder.endSequence(); minCount > 0 {
			builder.addExpression(part)
			builder.endSequence()
		}
		return
	}
	for range minCount {
		builder.addExpression(part)
	}
	if !isExact {
		builder.endSequence()
		builder.addRepeat(part, minCount, true)
	}
}

func (builder *prefilterBuilder) addAlternatives(branches []*syntax.Regexp) {
	builder.endSequence()
	var alternatives []*sequence
	for _, branch := range branches {
		requirements := buildPrefilter(branch)
		if len(requirements) == 0 {
			return
		}
		alternatives = append(alternatives, requirements[0].sequences...)
	}
	builder.requirements = append(builder.requirements, newRequirement(alternatives...))
}

// endSequence ends currentSequence. It is called where the pattern matches text of unknown length.
func (builder *prefilterBuilder) endSequence() {
	if len(builder.currentSequence) == 0 {
		return
	}
	if n := newRequirement(newSequence(builder.currentSequence)); !n.isSatisfiedBy([]byte(redact.Placeholder)) {
		builder.requirements = append(builder.requirements, n)
	}
	builder.currentSequence = nil
}
