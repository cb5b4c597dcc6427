package review

import (
	"regexp"
	"slices"
	"strings"

	"wardcouncil.io/ward/internal/advice"
	"wardcouncil.io/ward/internal/advice/quote"
	"wardcouncil.io/ward/internal/diff"
)

var removalSign = regexp.MustCompile(`(?m)^-`)

type quoteFinder func(text quote.Text, quoted string, nearLine int) quote.Match

// citeRemovedLines returns the citation of the removed lines of files that claimed quotes. If it quotes none, the result
// is claimed, which the host checks against the current files and the journal.
func citeRemovedLines(files []diff.File, claimed *advice.Evidence) *advice.Evidence {
	if claimed == nil || claimed.Quote == "" {
		return claimed
	}
	files = slices.DeleteFunc(slices.Clone(files), func(file diff.File) bool {
		return claimed.Path != "" && !strings.HasSuffix("/"+file.Path, "/"+claimed.Path) && !strings.HasSuffix("/"+claimed.Path, "/"+file.Path)
	})
	for _, find := range []quoteFinder{quote.Text.Find, quote.Text.FindApproximate} {
		var removed *advice.Evidence
		var isCurrent bool
		for _, file := range files {
			for _, hunk := range file.Hunks {
				isCurrent = isCurrent || findInHunk(hunk, " +", claimed.Quote, find) != nil
				for _, signs := range []string{"-", " -", " -+"} {
					if found := findInHunk(hunk, signs, claimed.Quote, find); removed == nil && found != nil && found.IsRemoved {
						removed, found.Path = found, file.Path
					}
				}
			}
		}
		if removed != nil && (!isCurrent || removalSign.MatchString(claimed.Quote)) {
			return removed
		} else if isCurrent || claimed.Path == "" { // an approximate search of every file would be slow, and could match by chance
			break
		}
	}
	return claimed
}

// findInHunk searches the lines of hunk that have one of signs. The result's Line is in the new version, or 0 if unknown.
func findInHunk(hunk diff.Hunk, signs, quoted string, find quoteFinder) *advice.Evidence {
	var lines []string
	var newLines []int
	var isRemoved []bool
	newLine := hunk.NewLine
	for line := range strings.Lines(hunk.Text) {
		if strings.Contains(signs, line[:1]) {
			lines, newLines, isRemoved = append(lines, line[1:]), append(newLines, newLine), append(isRemoved, line[0] == '-')
		}
		if line[0] != '-' && newLine > 0 {
			newLine++
		}
	}
	text := quote.NewText(strings.Join(lines, ""))
	match := find(text, quoted, 0)
	if match.Line == 0 {
		return nil
	}
	return &advice.Evidence{Line: newLines[match.Line-1], Quote: text.Repair(quoted, match), IsRemoved: slices.Contains(isRemoved[match.Line-1:match.EndLine], true)}
}
