// Package excerpt truncates a large tool result before masking, and removes partial secrets at the cuts afterwards. It
// scans raw JSON, because decoding megabytes would delay the agent.
package excerpt

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const (
	// retainedEndBytes is the number of bytes kept at each end of a long string.
	retainedEndBytes = 128 << 10
	// maxValueBytes limits a value that consists of many short strings.
	maxValueBytes = 2 << 20
	// marginBytes exceeds the length of any secret plus the keyword that identifies it.
	marginBytes = 16 << 10

	// A marker contains no space or backslash, so truncated base64 data is still detected as a blob.
	markerStart, markerEnd = "[ward-hook-cut:", "]"
)

// TruncateFields removes the middle of long strings in the named fields of a JSON object. All other bytes are unchanged.
// A cut can split a secret, so the text must pass through MaskAroundCuts before it is stored or shown.
func TruncateFields(object []byte, names ...string) (truncated []byte, wasTruncated bool) {
	if len(object) <= 2*retainedEndBytes {
		return object, false
	}
	var name string
	depth, start, copiedEnd := 0, 0, 0
	for offset := 0; offset < len(object); offset++ {
		switch c := object[offset]; {
		case c == '"':
			end := findClosingQuote(object, offset)
			if start == 0 {
				name = string(object[offset+1 : end])
			}
			offset = end
		case depth == 1 && c == ':':
			start = offset + 1
		case depth == 1 && (c == ',' || c == '}'):
			if start > 0 && slices.Contains(names, name) {
				value := truncateValue(object[start:offset])
				wasTruncated = wasTruncated || len(value) < offset-start
				truncated, copiedEnd = slices.Concat(truncated, object[copiedEnd:start], value), offset
			}
			start = 0
		case c == '{' || c == '[':
			depth++
		case c == '}' || c == ']':
			depth--
		}
	}
	if !wasTruncated {
		return object, false
	}
	return append(truncated, object[copiedEnd:]...), true
}

// truncateValue truncates each long string in value. If the result exceeds maxValueBytes, it returns the head and tail of the
// JSON text as one string.
func truncateValue(value []byte) (truncated []byte) {
	rest := value
	for len(truncated) <= maxValueBytes {
		open := bytes.IndexByte(rest, '"')
		if open < 0 {
			break
		}
		end := findClosingQuote(rest, open)
		truncated = append(append(append(truncated, rest[:open+1]...), truncateMiddle(rest[open+1:end])...), '"')
		rest = rest[min(end+1, len(rest)):]
	}
	if len(truncated)+len(rest) > maxValueBytes {
		truncated, _ = json.Marshal(string(truncateMiddle(value))) // a string always encodes
		return truncated
	}
	return append(truncated, rest...)
}

// truncateMiddle replaces the middle of JSON text with a marker, without splitting an escape sequence.
func truncateMiddle(text []byte) []byte {
	const minRemovedBytes = 64
	if len(text) <= 2*retainedEndBytes+minRemovedBytes {
		return text
	}
	head, tail := findEscapeStart(text, retainedEndBytes), findEscapeStart(text, len(text)-retainedEndBytes)
	return slices.Concat(text[:head], fmt.Append(nil, markerStart, tail-head, markerEnd), text[tail:])
}

// findEscapeStart moves offset back to the start of the escape sequence that may contain it.
func findEscapeStart(text []byte, offset int) int {
	searchStart := offset - len(`\u000`)
	if last := bytes.LastIndexByte(text[searchStart:offset], '\\'); last >= 0 && !isEscaped(text, searchStart+last) {
		return searchStart + last
	}
	return offset
}

// findClosingQuote returns the index of the quote that closes the string at offset, or len(text).
func findClosingQuote(text []byte, offset int) int {
	for {
		next := bytes.IndexByte(text[offset+1:], '"')
		if next < 0 {
			return len(text)
		}
		if offset += next + 1; !isEscaped(text, offset) {
			return offset
		}
	}
}

func isEscaped(text []byte, offset int) bool {
	return (offset-len(bytes.TrimRight(text[:offset], `\`)))%2 == 1
}

// MaskAroundCuts masks both sides of each cut, then widens the cut by marginBytes to remove any partial secret that mask
// did not recognize. markerFormat formats the number of removed bytes.
func MaskAroundCuts(text string, mask func(string) string, markerFormat string) string {
	var out strings.Builder
	segment, removedBytes, rest := splitAtMarker(text)
	segment = mask(segment)
	for removedBytes > 0 {
		head := segment[:max(0, len(segment)-marginBytes)]
		omittedBytes := len(segment) - len(head) + removedBytes
		segment, removedBytes, rest = splitAtMarker(rest)
		segment = mask(segment)
		margin := min(marginBytes, len(segment))
		out.WriteString(head + fmt.Sprintf(markerFormat, omittedBytes+margin))
		segment = segment[margin:]
	}
	return strings.ToValidUTF8(out.String()+segment, "")
}

// MaskLongText is MaskAroundCuts for a text that has not been truncated yet. It masks only the ends of a long text.
func MaskLongText(text string, mask func(string) string, markerFormat string) string {
	const retainedBytes = retainedEndBytes + marginBytes
	if len(text) <= 2*retainedBytes {
		return mask(text)
	}
	marker := fmt.Sprint(markerStart, len(text)-2*retainedEndBytes, markerEnd)
	return MaskAroundCuts(text[:retainedEndBytes]+marker+text[len(text)-retainedEndBytes:], mask, markerFormat)
}

// GetOriginalLength returns the length of text before truncation.
func GetOriginalLength(text string) (length int) {
	for text != "" {
		segment, removedBytes, rest := splitAtMarker(text)
		length, text = length+len(segment)+removedBytes, rest
	}
	return length
}

// splitAtMarker splits text at its first marker. removedBytes is 0 if there is none.
func splitAtMarker(text string) (before string, removedBytes int, after string) {
	for searchStart := 0; ; {
		offset := strings.Index(text[searchStart:], markerStart)
		if offset < 0 {
			return text, 0, ""
		}
		searchStart += offset + len(markerStart)
		number, _, _ := strings.Cut(text[searchStart:min(searchStart+len("1234567890"+markerEnd), len(text))], markerEnd)
		if removedBytes, err := strconv.Atoi(number); err == nil && removedBytes > 0 && strings.HasPrefix(text[searchStart+len(number):], markerEnd) {
			return text[:searchStart-len(markerStart)], removedBytes, text[searchStart+len(number)+len(markerEnd):]
		}
	}
}
