package advice

import (
	"fmt"
	"strings"

	"wardcouncil.io/ward/internal/textutil"
	"wardcouncil.io/ward/internal/transcript"
)

// maxProseBytes bounds the text of one finding.
const maxProseBytes = 6000

// FormatProse returns the content of a continuation for an agent that also displays it to the user.
func (s *Store) FormatProse(continuation Message) string {
	findings, text := s.listMessageFindings(continuation), transcript.ContinuationHeading
	for _, f := range findings {
		text += "\n" + f.formatProse()
	}
	return text + formatAnswerInstruction(findings)
}

// formatProse indents every line that a model or a tool wrote, so that none can pass for a heading.
func (f *Finding) formatProse() string {
	body := f.formatNote()
	for _, child := range f.Children {
		body += "\n" + child.Text
	}
	text := fmt.Sprintf("%s, a %s from %s:", f.ID, f.Severity, textutil.TruncateToLine(strings.Join(f.Sources, ", "), 200))
	for line := range strings.Lines(textutil.TruncateMiddle(body, maxProseBytes)) {
		text += strings.TrimRight("\n  "+textutil.SanitizeLine(line), " ")
	}
	return text
}
