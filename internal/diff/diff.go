// Package diff builds the diffs that advisors review, from two versions of a file or from an agent's edit calls.
package diff

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	linediff "github.com/go-git/go-git/v5/utils/diff"
	"github.com/sergi/go-diff/diffmatchpatch"
)

const (
	// MaxFileBytes is the size of the largest file version that is compared.
	MaxFileBytes = 1 << 20
	// maxDeletedLines is the line count up to which a deleted file's content is shown.
	maxDeletedLines = 200
	contextLines    = 3
	// compareTimeout bounds the search for a minimal diff. After it, the result is longer but still correct.
	compareTimeout = time.Second
)

// Status is the kind of a file's change.
type Status string

// The values of Status.
const (
	Added    Status = "added"
	Deleted  Status = "deleted"
	Modified Status = "modified"
	// Written is a file that an edit call wrote whole, and whose earlier content is unknown.
	Written Status = "written"
)

// Omission is the reason that a file is listed without its changes.
type Omission string

// The values of Omission.
const (
	LockFile  Omission = "lock"
	Generated Omission = "generated"
	Vendored  Omission = "vendored"
	Binary    Omission = "binary"
	Private   Omission = "private"
	TooLarge  Omission = "tooLarge"
	// LongDeletion is a deleted file of more than maxDeletedLines.
	LongDeletion Omission = "longDeletion"
	// SameText is a file in which only masked text, line endings or metadata differ.
	SameText Omission = "sameText"
	// External is a file that changed only between the agent's turns.
	External Omission = "external"
	// Reverted is a file that edit calls changed, and that is as it was before them.
	Reverted Omission = "reverted"
	// OverLimit is a file that did not fit in the limit on a whole diff. It counts as unreviewed.
	OverLimit Omission = "overLimit"
)

// Input is the two versions of a changed file.
type Input struct {
	// Path has forward slashes.
	Path          string
	Status        Status
	Before, After string
	// Note describes a change of metadata, such as the mode.
	Note string
	// Omission, if set, is why Before and After are empty.
	Omission Omission
}

// File is the diff of one file.
type File struct {
	Path   string `json:"path"`
	Status Status `json:"status"`
	Note   string `json:"note,omitempty"`
	// Omission, if set, is why Hunks is empty. Only a Generated file may still have hunks, with its removed lines.
	Omission Omission `json:"omission,omitempty"`
	Hunks    []Hunk   `json:"hunks,omitempty"`
}

// Hunk is a run of changed lines with their context.
type Hunk struct {
	// OldLine and NewLine number the first line in each version, from 1. Both are 0 if the position is unknown.
	OldLine int `json:"oldLine,omitempty"`
	NewLine int `json:"newLine,omitempty"`
	// Heading is the first line of the definition that encloses the first change.
	Heading string `json:"heading,omitempty"`
	// Text is whole lines, each with the prefix " ", "+" or "-".
	Text string `json:"text"`
}

// CompareFiles returns the diff of inputs, in their order. A deleted and an added file with equal content are one rename.
func CompareFiles(inputs []Input) []File {
	deletedByContent, renamedFrom, isRenamed := map[string]string{}, map[string]string{}, map[string]bool{}
	for _, input := range inputs {
		if input.Status == Deleted && input.Before != "" {
			deletedByContent[input.Before] = input.Path
		}
	}
	for _, input := range inputs {
		if oldPath, isFound := deletedByContent[input.After]; isFound && input.Status == Added && !isRenamed[oldPath] {
			renamedFrom[input.Path], isRenamed[oldPath] = oldPath, true
		}
	}
	var files []File
	for _, input := range inputs {
		if oldPath, isFound := renamedFrom[input.Path]; isFound {
			files = append(files, File{Path: input.Path, Status: Modified, Note: "renamed from " + quotePath(oldPath)})
		} else if !isRenamed[input.Path] {
			files = append(files, compareFile(input))
		}
	}
	return files
}

func compareFile(input Input) File {
	file := File{Path: input.Path, Status: input.Status, Note: input.Note, Omission: classifyInput(input)}
	switch {
	case file.Omission == Generated && input.Status == Modified:
		file.Hunks = listRemovals(computeHunks(input.Before, input.After))
	case file.Omission == "":
		if file.Hunks = computeHunks(input.Before, input.After); len(file.Hunks) == 0 && input.Status == Modified && input.Note == "" {
			file.Omission = SameText
		}
	}
	return file
}

// listRemovals returns the hunks that only remove lines, if they are short. No tool can read what a generator has dropped.
func listRemovals(hunks []Hunk) []Hunk {
	const maxLines = 40
	lineCount := 0
	hunks = slices.DeleteFunc(hunks, func(hunk Hunk) bool { return strings.Contains("\n"+hunk.Text, "\n+") })
	for _, hunk := range hunks {
		lineCount += strings.Count(hunk.Text, "\n")
	}
	if lineCount > maxLines {
		return nil
	}
	return hunks
}

// normalizeText removes a byte order mark and carriage returns, and ends text with a newline unless it is empty.
func normalizeText(text string) string {
	text = strings.ReplaceAll(strings.TrimPrefix(strings.ToValidUTF8(text, "\uFFFD"), "\uFEFF"), "\r\n", "\n")
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	return text
}

// computeHunks compares two texts line by line.
func computeHunks(before, after string) []Hunk {
	prefixes := map[diffmatchpatch.Operation]string{diffmatchpatch.DiffEqual: " ", diffmatchpatch.DiffInsert: "+", diffmatchpatch.DiffDelete: "-"}
	var lines []string
	for _, run := range linediff.DoWithTimeout(normalizeText(before), normalizeText(after), compareTimeout) {
		for line := range strings.Lines(run.Text) {
			lines = append(lines, prefixes[run.Type]+line)
		}
	}
	var hunks []Hunk
	position, previousEnd := Hunk{OldLine: 1, NewLine: 1}, 0
	for first := 0; first < len(lines); first++ {
		if lines[first][0] == ' ' {
			continue
		}
		last := first
		for next := first; next < len(lines) && next-last <= 2*contextLines+1; next++ {
			if lines[next][0] != ' ' {
				last = next
			}
		}
		start, end := max(previousEnd, first-contextLines), min(len(lines), last+1+contextLines)
		position.advance(lines[previousEnd:start])
		hunks = append(hunks, Hunk{OldLine: position.OldLine, NewLine: position.NewLine, Heading: findHeading(lines, first), Text: strings.Join(lines[start:end], "")})
		position.advance(lines[start:end])
		previousEnd, first = end, last
	}
	return hunks
}

// advance moves the line numbers of h past lines, unless they are unknown.
func (h *Hunk) advance(lines []string) {
	if h.NewLine > 0 {
		oldCount, newCount := countLines(lines)
		h.OldLine, h.NewLine = h.OldLine+oldCount, h.NewLine+newCount
	}
}

// countLines returns how many of a hunk's lines are in each version.
func countLines(lines []string) (oldCount, newCount int) {
	for _, line := range lines {
		if line[0] != '+' {
			oldCount++
		}
		if line[0] != '-' {
			newCount++
		}
	}
	return oldCount, newCount
}

// ContainsAdditions reports whether f adds every line that other adds.
func (f File) ContainsAdditions(other File) bool {
	added := map[string]bool{}
	for _, hunk := range f.Hunks {
		for line := range strings.Lines(hunk.Text) {
			added[line] = true
		}
	}
	for _, hunk := range other.Hunks {
		for line := range strings.Lines(hunk.Text) {
			if line[0] == '+' && !added[line] {
				return false
			}
		}
	}
	return true
}

// LimitSize returns at most maxFiles of files, with at most maxBytes of hunks. A file that exceeds either becomes
// OverLimit, unless it is only listed anyway. The last result then stands for all that follow.
func LimitSize(files []File, maxFiles, maxBytes int) []File {
	if len(files) > maxFiles {
		slices.SortStableFunc(files, func(a, b File) int { return min(len(a.Omission), 1) - min(len(b.Omission), 1) })
		files[maxFiles-1] = File{Path: fmt.Sprintf("%d further files", len(files)-maxFiles+1), Status: Modified, Omission: cmp.Or(files[maxFiles-1].Omission, OverLimit)}
		files = files[:maxFiles]
	}
	for index, file := range files {
		size := 0
		for _, hunk := range file.Hunks {
			size += len(hunk.Heading) + len(hunk.Text)
		}
		if size > maxBytes {
			files[index].Hunks, files[index].Omission = nil, OverLimit
		} else {
			maxBytes -= size
		}
	}
	return files
}
