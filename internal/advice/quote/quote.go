// Package quote finds the lines that a model has quoted, although the quote may be inexact. It does no I/O.
package quote

import (
	"html"
	"regexp"
	"slices"
	"strings"
)

const (
	// MaxLines bounds the lines of a citation.
	MaxLines = 30
	// minPieceBytes is the size below which a repaired quote could match by chance.
	minPieceBytes = 6
	// bytesPerEdit is the length of quote that permits one edit in an approximate match.
	bytesPerEdit = 8
	// minApproximateBytes is the size below which one edit changes the meaning of a quote.
	minApproximateBytes = 14
	// maxComparisons bounds the work of an approximate search, to a few milliseconds.
	maxComparisons = 2 << 20
)

var (
	// linePrefix matches what Ward's tools and diffs put before a line: a hunk header, a path, a line number or a sign.
	linePrefix = regexp.MustCompile(`(?m)^[ \t]*(@@.*$|([\w./-]+:)?\d+(\t|:|\||→| {2,})|[+-])`)
	enclosure  = regexp.MustCompile("^\\s*(```\\w*\\n|[`\"'“]+)|[`\"'”]+\\s*$")
	ellipsis   = regexp.MustCompile(`(//|#)?\s*\[?(\.\.\.|…)\]?`)
)

// Match is the location of a quote. Lines count from 1, and are 0 if it was not found.
type Match struct {
	Line, EndLine int
	// IsVerbatim is true if the lines contain the quote as it was written, apart from white space.
	IsVerbatim bool
}

// StripWhitespace drops white space, which neither a quote nor a reformatting need preserve.
func StripWhitespace(text string) string { return strings.Join(strings.Fields(text), "") }

// Text is a text prepared for searching.
type Text struct {
	lines []string
	// stripped has no white space, and lineEnds holds the offset in it of each line's end.
	stripped string
	lineEnds []int
}

// NewText prepares text for searching.
func NewText(text string) Text {
	t := Text{lines: strings.Split(text, "\n")}
	var stripped strings.Builder
	for _, line := range t.lines {
		stripped.WriteString(StripWhitespace(line))
		t.lineEnds = append(t.lineEnds, stripped.Len())
	}
	t.stripped = stripped.String()
	return t
}

// GetLines returns the lines from line to endLine that exist, up to MaxLines of them.
func (t Text) GetLines(line, endLine int) []string {
	if line < 1 || line > len(t.lines) {
		return nil
	}
	return t.lines[line-1 : min(max(line, endLine), len(t.lines), line+MaxLines-1)]
}

func (t Text) getLine(offset int) int {
	index, _ := slices.BinarySearch(t.lineEnds, offset+1)
	return index + 1
}

// listRepairs returns quote without what models add to one, from the least to the most changed.
func listRepairs(quote string) []string {
	unwrapped := enclosure.ReplaceAllString(quote, "")
	unescaped := html.UnescapeString(strings.NewReplacer(`\n`, "\n", `\t`, "\t", `\"`, `"`).Replace(unwrapped))
	return []string{unwrapped, linePrefix.ReplaceAllString(unwrapped, ""), linePrefix.ReplaceAllString(unescaped, "")}
}

// Find returns the occurrence of quote that is nearest to nearLine. It ignores white space, line prefixes, enclosing
// quotation marks, and what an ellipsis omits.
func (t Text) Find(quote string, nearLine int) Match {
	if match := t.findPieces([]string{StripWhitespace(quote)}, nearLine); match.Line > 0 {
		match.IsVerbatim = true
		return match
	}
	for _, repaired := range listRepairs(quote) {
		pieces := ellipsis.Split(repaired, -1)
		for index := range pieces {
			pieces[index] = StripWhitespace(pieces[index])
		}
		if pieces = slices.DeleteFunc(pieces, func(piece string) bool { return piece == "" }); len(strings.Join(pieces, "")) < minPieceBytes {
			continue
		}
		if match := t.findPieces(pieces, nearLine); match.Line > 0 {
			return match
		}
	}
	return Match{}
}

// findPieces returns the nearest lines that contain pieces in order, each starting within MaxLines of the one before.
func (t Text) findPieces(pieces []string, nearLine int) (best Match) {
	getDistance := func(line int) int { return max(line-nearLine, nearLine-line) }
	for start := 0; pieces[0] != ""; start += len(pieces[0]) {
		offset := strings.Index(t.stripped[start:], pieces[0])
		if offset < 0 {
			break
		}
		start += offset
		line := t.getLine(start)
		if best.Line > 0 && getDistance(line) >= getDistance(best.Line) {
			continue
		}
		if end := t.skipPieces(start+len(pieces[0]), pieces[1:]); end > 0 {
			best = Match{Line: line, EndLine: t.getLine(end - 1)}
		}
	}
	return best
}

// skipPieces returns the offset after pieces, which must follow offset in order, or 0.
func (t Text) skipPieces(offset int, pieces []string) int {
	for _, piece := range pieces {
		limit := min(len(t.stripped), t.lineEnds[min(t.getLine(offset)+MaxLines, len(t.lineEnds))-1]+len(piece))
		index := strings.Index(t.stripped[offset:limit], piece)
		if index < 0 {
			return 0
		}
		offset += index + len(piece)
	}
	return offset
}

// FindApproximate returns the lines around nearLine that differ least from quote, if they differ in few characters.
func (t Text) FindApproximate(quote string, nearLine int) Match {
	pattern := StripWhitespace(ellipsis.ReplaceAllString(listRepairs(quote)[1], ""))
	if len(pattern) < minApproximateBytes || len(pattern)*len(pattern) > maxComparisons {
		return Match{}
	}
	center, width := t.lineEnds[min(max(nearLine, 1), len(t.lineEnds))-1], maxComparisons/len(pattern)
	first := max(0, min(center-width/2, len(t.stripped)-width))

	// Sellers' algorithm: cells[i] is the cheapest alignment of pattern[:i] that ends at the current offset.
	type cell struct{ editCount, start int }
	cells := make([]cell, len(pattern)+1)
	for index := range cells {
		cells[index] = cell{index, first}
	}
	var best Match
	bestEditCount := len(pattern) / bytesPerEdit
	getDistance := func(line int) int { return max(line-nearLine, nearLine-line) }
	for offset := first; offset < min(first+width, len(t.stripped)); offset++ {
		diagonal := cells[0]
		cells[0] = cell{0, offset + 1}
		for index := 1; index < len(cells); index++ {
			next := diagonal
			if pattern[index-1] != t.stripped[offset] {
				next.editCount++
			}
			for _, neighbor := range [...]cell{cells[index-1], cells[index]} {
				if neighbor.editCount+1 < next.editCount {
					next = cell{neighbor.editCount + 1, neighbor.start}
				}
			}
			diagonal, cells[index] = cells[index], next
		}
		if last := cells[len(pattern)]; last.editCount <= bestEditCount {
			if line := t.getLine(last.start); best.Line == 0 || last.editCount < bestEditCount || getDistance(line) < getDistance(best.Line) {
				best, bestEditCount = Match{Line: line, EndLine: t.getLine(offset)}, last.editCount
			}
		}
	}
	return best
}

// Repair returns quote if match is verbatim, and otherwise the text of its lines.
func (t Text) Repair(quote string, match Match) string {
	if match.IsVerbatim {
		return quote
	}
	return strings.TrimSpace(strings.Join(t.GetLines(match.Line, match.EndLine), "\n"))
}
