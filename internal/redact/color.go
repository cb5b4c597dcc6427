package redact

import (
	"sort"
	"strings"
)

// colorCodeStart is followed by digits and semicolons, and then by m or K.
const colorCodeStart = "\x1b["

// findIgnoringColor runs find on text without its ANSI color codes, which grep puts in the middle of names and values.
// It returns the spans as offsets in text.
func findIgnoringColor(text string, find func(string) []span) []span {
	if !strings.Contains(text, colorCodeStart) {
		return find(text)
	}
	var plain strings.Builder
	// Run i of the text between codes starts at plainStarts[i] in plain, and at textStarts[i] in text.
	plainStarts, textStarts := []int{0}, []int{0}
	for offset := 0; ; {
		distance := strings.Index(text[offset:], colorCodeStart)
		if distance < 0 {
			break
		}
		start := offset + distance
		offset = skipForward(text, start+len(colorCodeStart), func(c byte) bool { return isDigit(c) || c == ';' })
		if offset < len(text) && (text[offset] == 'm' || text[offset] == 'K') {
			plain.WriteString(text[textStarts[len(textStarts)-1]:start])
			plainStarts, textStarts = append(plainStarts, plain.Len()), append(textStarts, offset+1)
		}
	}
	plain.WriteString(text[textStarts[len(textStarts)-1]:])
	convertOffset := func(offset int) int {
		run := sort.SearchInts(plainStarts, offset+1) - 1
		return textStarts[run] + offset - plainStarts[run]
	}
	spans := find(plain.String())
	for index, found := range spans {
		spans[index] = span{convertOffset(found.start), convertOffset(found.end-1) + 1}
	}
	return spans
}
