package markdown

import (
	"regexp"
	"strings"

	"wardcouncil.io/ward/internal/memory"
)

var (
	headingPattern  = regexp.MustCompile(`^(#{1,6})[\pZ\t]+(.*?)[ \t#]*$`)
	listItemPattern = regexp.MustCompile(`^(?:[-*+•]|\d{1,9}[.)])[\pZ\t]+(?:\[[ xX]\][ \t]+)?`)
	fencePattern    = regexp.MustCompile("^[ \t]*(?:```|~~~)")
	// rulePattern matches a thematic break, or the underline of a heading.
	rulePattern    = regexp.MustCompile(`^(?:[-=*_][ \t]*){3,}$`)
	commentPattern = regexp.MustCompile(`(?s)<!--.*?-->`)
)

// noteParser splits hand-written Markdown into lessons.
type noteParser struct {
	lessons []memory.Lesson
	// heading is the current heading, unless that is the document's title.
	heading       string
	isHeadingUsed bool
	lines         []string
	// isIntroduction is true if the current lesson starts with a paragraph that ends in a colon, and so includes the list after it.
	isIntroduction bool
}

// parseNotes returns a lesson for each paragraph and top-level list item, prefixed with its heading. A heading with no text is a lesson too.
func parseNotes(text string) []memory.Lesson {
	var p noteParser
	var isInFence, isAfterBlank, isInList, hasHeading bool
	for _, line := range lineEndPattern.Split(commentPattern.ReplaceAllString(strings.TrimPrefix(text, "\uFEFF"), ""), -1) {
		line = strings.TrimRight(line, " \t")
		heading, marker := headingPattern.FindStringSubmatch(line), listItemPattern.FindString(line)
		switch {
		case fencePattern.MatchString(line):
			isInFence = !isInFence
		case isInFence || line == "" || line[0] == ' ' || line[0] == '\t':
		case heading != nil:
			p.finishSection()
			if line, isInList = "", false; len(heading[1]) > 1 || hasHeading {
				p.heading = heading[2]
			}
			hasHeading = true
		case rulePattern.MatchString(line):
			line = ""
		case marker != "" && !p.isIntroduction:
			p.finishLesson()
			line, isInList = line[len(marker):], true
		case marker == "":
			if isAfterBlank {
				p.finishLesson()
				isInList = false
			}
			p.isIntroduction = !isInList && strings.HasSuffix(line, ":")
		}
		p.lines, isAfterBlank = append(p.lines, line), line == ""
	}
	p.finishSection()
	return p.lessons
}

func (p *noteParser) finishLesson() {
	if text := strings.TrimSpace(strings.Join(p.lines, "\n")); text != "" {
		if p.isHeadingUsed = true; p.heading != "" {
			text = strings.TrimSuffix(p.heading, ":") + ": " + text
		}
		p.add(text)
	}
	p.lines, p.isIntroduction = nil, false
}

func (p *noteParser) finishSection() {
	if p.finishLesson(); p.heading != "" && !p.isHeadingUsed {
		p.add(p.heading)
	}
	p.heading, p.isHeadingUsed = "", false
}

func (p *noteParser) add(text string) {
	p.lessons = append(p.lessons, memory.Lesson{ID: memory.ComputeID(text), Text: text})
}

// parseLessons returns all lessons of a file: the notes before its first entry, and its entries. An entry that is longer than
// a lesson may be has had notes added to it, and is split likewise.
func parseLessons(text string, entries []entry) []memory.Lesson {
	if len(entries) > 0 {
		text = text[:entries[0].start]
	}
	lessons := parseNotes(text)
	for _, entry := range entries {
		if len([]rune(entry.Text)) > memory.MaxChars {
			lessons = append(lessons, parseNotes(entry.Text)...)
		} else {
			lessons = append(lessons, entry.Lesson)
		}
	}
	return lessons
}
