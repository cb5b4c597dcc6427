package workspace

import (
	"math"
	"slices"
)

// maxSequenceLength is the number of bits in a position mask.
const maxSequenceLength = 64

// byteClass is the set of bytes that match at one position.
type byteClass []byte

// sequence is a searchable sequence of byte classes, such as a literal, a case-insensitive literal or \d{16}.
type sequence struct {
	length int
	// positionMasks has bit i set for each byte that matches at position i.
	positionMasks [256]uint64
	// selectivity increases with the length, and decreases with the size of each class.
	selectivity float64
}

func newSequence(classes []byteClass) *sequence {
	r := &sequence{length: min(len(classes), maxSequenceLength)}
	for position, class := range classes[:r.length] {
		for _, c := range class {
			r.positionMasks[c] |= 1 << position
		}
		r.selectivity += math.Log(128 / float64(max(len(class), 1)))
	}
	return r
}

// isPrefixOf reports whether text starts with the sequence.
func (r *sequence) isPrefixOf(text []byte) bool {
	for position := range r.length {
		if position == len(text) || r.positionMasks[text[position]]>>position&1 == 0 {
			return false
		}
	}
	return true
}

// findIndex returns the offset of the first occurrence in text, or -1. It uses BNDM: each window is read backwards
// until the bytes read are not a substring of the sequence, which skips most of text.
func (r *sequence) findIndex(text []byte) int {
	for end := r.length; end <= len(text); {
		start := end - 1
		// candidates has a bit for each position of the sequence at which text[start:end] could start.
		candidates := r.positionMasks[text[start]]
		if r.length > 1 {
			// Reading two bytes at once avoids an unpredictable branch.
			start--
			candidates = candidates >> 1 & r.positionMasks[text[start]]
		}
		for candidates != 0 {
			if end-start == r.length {
				return start
			}
			start--
			candidates = candidates >> 1 & r.positionMasks[text[start]]
		}
		end = start + 1 + r.length
	}
	return -1
}

// requirement is a set of sequences, at least one of which occurs in every match.
type requirement struct {
	sequences []*sequence
	// mergedPrefix is the union of the sequences' prefixes, so that one pass finds the candidates for all of them.
	mergedPrefix sequence
}

func newRequirement(sequences ...*sequence) *requirement {
	n := &requirement{sequences: sequences, mergedPrefix: sequence{length: maxSequenceLength, selectivity: math.Inf(1)}}
	for _, r := range sequences {
		n.mergedPrefix.length, n.mergedPrefix.selectivity = min(n.mergedPrefix.length, r.length), min(n.mergedPrefix.selectivity, r.selectivity)
	}
	for _, r := range sequences {
		for c, mask := range r.positionMasks {
			n.mergedPrefix.positionMasks[c] |= mask & (1<<n.mergedPrefix.length - 1)
		}
	}
	return n
}

func (n *requirement) isSatisfiedBy(text []byte) bool {
	for offset := n.mergedPrefix.findIndex(text); offset >= 0; offset = n.mergedPrefix.findIndex(text) {
		if slices.ContainsFunc(n.sequences, func(r *sequence) bool { return r.isPrefixOf(text[offset:]) }) {
			return true
		}
		text = text[offset+1:]
	}
	return false
}
