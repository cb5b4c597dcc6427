package textutil

import (
	"fmt"
	"strings"
	"unicode"
)

// SanitizeLine replaces control characters and line separators with spaces, so that untrusted text cannot break a
// layout or inject escape sequences.
func SanitizeLine(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.In(r, unicode.Zl, unicode.Zp) {
			return ' '
		}
		return r
	}, text)
}

// LimitLines returns the first lines of text that fit in maxLines and maxBytes. If it drops any, it appends a line of
// omissionFormat, which takes their count. The first line is kept, and truncated if necessary.
func LimitLines(text string, maxLines, maxBytes int, omissionFormat string) string {
	lines := strings.Split(text, "\n")
	kept, count := TruncateRunes(lines[0], maxBytes/4), 1
	if len(lines[0]) <= maxBytes {
		kept = lines[0]
	} else {
		kept += "…"
	}
	for ; count < min(len(lines), maxLines) && len(kept)+1+len(lines[count]) <= maxBytes; count++ {
		kept += "\n" + lines[count]
	}
	if count < len(lines) {
		kept += "\n" + fmt.Sprintf(omissionFormat, len(lines)-count)
	}
	return kept
}
