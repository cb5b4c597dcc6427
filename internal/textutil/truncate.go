// Package textutil truncates and decodes text.
package textutil

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// CutMarkerFormat is the format of the marker that replaces removed bytes.
const CutMarkerFormat = "\n[... %d bytes cut ...]\n"

// TruncateMiddle shortens text to at most maxBytes. It keeps the head and the tail, where a test run's summary is,
// with a marker between them. If maxBytes is too small for the marker, it returns only the head.
func TruncateMiddle(text string, maxBytes int) string {
	if len(text) <= maxBytes {
		return text
	}
	remainingBytes := maxBytes - len(fmt.Sprintf(CutMarkerFormat, len(text)))
	if remainingBytes < 0 {
		return text[:findRuneStart(text, max(maxBytes, 0))]
	}
	headEnd := findRuneStart(text, remainingBytes/2)
	tailStart := len(text) - (remainingBytes - remainingBytes/2)
	for tailStart < len(text) && !utf8.RuneStart(text[tailStart]) {
		tailStart++
	}
	return text[:headEnd] + fmt.Sprintf(CutMarkerFormat, tailStart-headEnd) + text[tailStart:]
}

func findRuneStart(text string, offset int) int {
	for offset > 0 && !utf8.RuneStart(text[offset]) {
		offset--
	}
	return offset
}

// TruncateToLine returns text as one line of at most maxRunes, without control characters.
func TruncateToLine(text string, maxRunes int) string {
	words := strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
	line := []rune(strings.Join(words, " "))
	if len(line) > maxRunes {
		line = append(line[:maxRunes-1], '…')
	}
	return string(line)
}

// TruncateRunes returns the first maxRunes runes of text.
func TruncateRunes(text string, maxRunes int) string {
	for offset := range text {
		if maxRunes--; maxRunes < 0 {
			return text[:offset]
		}
	}
	return text
}
