package diff

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxListedBytes bounds the paths that are named for one Omission. The rest are counted.
const maxListedBytes = 1500

var omissionLabels = map[Omission]string{
	LockFile:     "lock files",
	Generated:    "generated",
	Vendored:     "vendored",
	Binary:       "binary",
	Private:      "private",
	TooLarge:     "too large",
	LongDeletion: "long deleted files",
	SameText:     "only masked text or line endings differ",
	External:     "changed between the agent's turns",
	Reverted:     "edited, with no net change",
	OverLimit:    "over the size limit of a diff",
}

// Paginate formats files as pages of at most capacity, as size measures text. It drops no line: a file or a hunk that
// exceeds a page continues on the next. The files that are only listed come first.
func Paginate(files []File, capacity int, size func(string) int) []string {
	p := &paginator{capacity: capacity, size: size}
	for _, line := range listOmittedFiles(files, min(maxListedBytes, capacity/4)) {
		p.reserve(size(line))
		p.write(line)
	}
	for _, file := range files {
		if file.Omission == "" || len(file.Hunks) > 0 {
			p.writeFile(file)
		}
	}
	p.finishPage()
	return p.pages
}

// FormatPaths names the files, and counts those that do not fit in maxBytes.
func FormatPaths(files []File, maxBytes int) string {
	var names []string
	for _, file := range files {
		name := quotePath(file.Path)
		if file.Status == Added || file.Status == Deleted {
			name += " (" + string(file.Status) + ")"
		}
		if maxBytes -= len(name) + len(", "); maxBytes < 0 {
			names = append(names, fmt.Sprintf("and %d more", len(files)-len(names)))
			break
		}
		names = append(names, name)
	}
	return strings.Join(names, ", ")
}

func listOmittedFiles(files []File, maxBytes int) (lines []string) {
	var order []Omission
	byOmission := map[Omission][]File{}
	for _, file := range files {
		if file.Omission != "" && byOmission[file.Omission] == nil {
			order = append(order, file.Omission)
		}
		byOmission[file.Omission] = append(byOmission[file.Omission], file)
	}
	for _, omission := range order {
		lines = append(lines, fmt.Sprintf("Not shown (%s): %s\n", omissionLabels[omission], FormatPaths(byOmission[omission], maxBytes)))
	}
	return lines
}

// quotePath quotes a path that could otherwise pass for more than one line of a diff.
func quotePath(path string) string {
	if !utf8.ValidString(path) || strings.ContainsFunc(path, unicode.IsControl) {
		return strconv.Quote(path)
	}
	return path
}

func (f File) formatHeader() string {
	var notes []string
	switch {
	case f.Omission != "":
		notes = append(notes, "generated: only removals are shown")
	case f.Status == Written:
		notes = append(notes, "written whole")
	case f.Status != Modified:
		notes = append(notes, string(f.Status))
	}
	if f.Note != "" {
		notes = append(notes, f.Note)
	}
	if len(notes) == 0 {
		return "diff " + quotePath(f.Path) + "\n"
	}
	return "diff " + quotePath(f.Path) + " (" + strings.Join(notes, "; ") + ")\n"
}

// String returns h in the unified format. Its header has no ranges if the line numbers are unknown.
func (h Hunk) String() string {
	header := "@@"
	if h.NewLine > 0 {
		oldCount, newCount := countLines(slices.Collect(strings.Lines(h.Text)))
		header = fmt.Sprintf("@@ -%s +%s @@", formatRange(h.OldLine, oldCount), formatRange(h.NewLine, newCount))
	}
	return strings.TrimSpace(header+" "+h.Heading) + "\n" + h.Text
}

func formatRange(line, count int) string {
	if count == 0 {
		line--
	}
	return fmt.Sprintf("%d,%d", line, count)
}

type paginator struct {
	capacity int
	size     func(string) int
	pages    []string
	page     strings.Builder
	pageSize int
}

func (p *paginator) write(text string) {
	p.page.WriteString(text)
	p.pageSize += p.size(text)
}

// reserve starts a new page unless size fits on the current one. It reports whether it did.
func (p *paginator) reserve(size int) (isNewPage bool) {
	if isNewPage = p.pageSize+size > p.capacity; isNewPage {
		p.finishPage()
	}
	return isNewPage
}

func (p *paginator) finishPage() {
	if p.pageSize > 0 {
		p.pages, p.pageSize = append(p.pages, p.page.String()), 0
		p.page.Reset()
	}
}

// writeFile keeps a file on one page if it fits on one, and otherwise repeats its header on each.
func (p *paginator) writeFile(file File) {
	header := file.formatHeader()
	var pieces []string
	for _, hunk := range file.Hunks {
		pieces = append(pieces, p.splitHunk(hunk, p.capacity-p.size(header))...)
	}
	if whole := header + strings.Join(pieces, ""); p.size(whole) <= p.capacity || len(pieces) == 0 {
		p.reserve(p.size(whole))
		p.write(whole)
		return
	}
	for index, piece := range pieces {
		if index == 0 {
			p.reserve(p.size(header + piece))
		}
		if index == 0 || p.reserve(p.size(piece)) {
			p.write(header)
		}
		p.write(piece)
	}
}

// splitHunk formats hunk as pieces of at most capacity, each with its own header.
func (p *paginator) splitHunk(hunk Hunk, capacity int) (pieces []string) {
	if text := hunk.String(); p.size(text) <= capacity {
		return []string{text}
	}
	const headerSize, minCapacity = 50 + maxHeadingRunes, 100
	capacity = max(capacity-headerSize, minCapacity)
	lines := slices.Collect(strings.Lines(hunk.Text))
	for start, end := 0, 0; start < len(lines); start = end {
		for size := 0; end < len(lines) && (end == start || size+p.size(lines[end]) <= capacity); end++ {
			size += p.size(lines[end])
		}
		piece := hunk
		if heading := findHeading(lines, start); start > 0 && (heading != "" || measureIndent(lines[start][1:]) == 0) {
			piece.Heading = heading
		}
		for _, piece.Text = range p.wrapLine(strings.Join(lines[start:end], ""), capacity) {
			pieces = append(pieces, piece.String())
		}
		hunk.advance(lines[start:end])
	}
	return pieces
}

// wrapLine returns text if it fits in capacity. Otherwise text is one line, which it divides into lines with its prefix.
func (p *paginator) wrapLine(text string, capacity int) (parts []string) {
	const continuation = "[the line continues]\n"
	for p.size(text) > capacity {
		end := min(len(text)-1, capacity-len(continuation))
		for p.size(text[:end]) > capacity-len(continuation) {
			end = end * 3 / 4
		}
		for end > utf8.UTFMax && !utf8.RuneStart(text[end]) {
			end--
		}
		parts, text = append(parts, text[:end]+continuation), text[:1]+text[end:]
	}
	return append(parts, text)
}
