package markdown

import (
	"cmp"
	"regexp"
	"strings"
	"time"

	"wardcouncil.io/ward/internal/memory"
)

const timeLayout = "2006-01-02T15:04:05.000Z"

var (
	// headerPattern accepts any level, a date without a time, and a missing or escaped author, because users edit the file manually.
	headerPattern  = regexp.MustCompile(`^#{2,6}[ \t]+(\d{4}-\d\d-\d\d[^\[\s]*(?: [\d:]+)?)(?:[ \t]+\\?\[([^\]]*?)\\?\])?(?:[ \t]+(?i:tags):(.*))?\s*$`)
	lineEndPattern = regexp.MustCompile(`\r\n?|\n`)
)

// entry is a lesson and its byte range in the file.
type entry struct {
	memory.Lesson
	start, end int
}

// parseEntries reads the entries of a file. It skips the text before the first header, and empty bodies.
func parseEntries(text string) []entry {
	var entries []entry
	var current *entry
	var body []string
	finishEntry := func(end int) {
		if current != nil {
			current.Text, current.end = strings.TrimSpace(strings.Join(body, "\n")), end
			if current.ID = memory.ComputeID(current.Text); current.Text != "" {
				entries = append(entries, *current)
			}
		}
		body = body[:0]
	}
	for offset := len(text) - len(strings.TrimPrefix(text, "\uFEFF")); offset < len(text); {
		line, next := text[offset:], len(text)
		if i := strings.IndexAny(line, "\r\n"); i >= 0 {
			if next = offset + i + 1; strings.HasPrefix(line[i:], "\r\n") {
				next++
			}
			line = line[:i]
		}
		line = strings.TrimRight(line, " \t")
		if fields := headerPattern.FindStringSubmatch(line); fields != nil {
			finishEntry(offset)
			current = &entry{start: offset, Lesson: memory.Lesson{Advisor: fields[2], Tags: parseTags(fields[3])}}
			current.Time, _ = time.Parse(time.RFC3339, fields[1]) // a manually typed time may have any format
		} else if isHeaderLike(line) {
			body = append(body, line[1:])
		} else {
			body = append(body, line)
		}
		offset = next
	}
	finishEntry(len(text))
	return entries
}

func parseTags(list string) (tags []string) {
	for tag := range strings.SplitSeq(list, ",") {
		if tag = strings.TrimSpace(tag); tag != "" {
			tags = append(tags, tag)
		}
	}
	return tags
}

// isHeaderLike reports whether line is a header after any number of backslashes. formatEntry escapes such a body line
// with one more.
func isHeaderLike(line string) bool { return headerPattern.MatchString(strings.TrimLeft(line, `\`)) }

// formatEntry returns an entry that parseEntries reads back as exactly one lesson, for any text.
func formatEntry(lesson memory.Lesson) string {
	sanitizeLabel := func(text string) string {
		return strings.Join(strings.Fields(strings.NewReplacer(",", " ", "[", " ", "]", " ").Replace(text)), " ")
	}
	text := "## " + lesson.Time.UTC().Format(timeLayout) + " [" + cmp.Or(sanitizeLabel(lesson.Advisor), "user") + "]"
	for i, tag := range lesson.Tags {
		if i == 0 {
			text += " tags: " + sanitizeLabel(tag)
		} else {
			text += ", " + sanitizeLabel(tag)
		}
	}
	for _, line := range lineEndPattern.Split(lesson.Text, -1) {
		if isHeaderLike(line) {
			line = `\` + line
		}
		text += "\n" + line
	}
	return text + "\n\n"
}
