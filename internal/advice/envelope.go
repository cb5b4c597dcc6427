package advice

import (
	"cmp"
	"fmt"
	"strings"

	"wardcouncil.io/ward/internal/textutil"
)

const (
	// blockerRequest ends an advisor's blocker. A rule's note, and a child such as a rewind, have a request of their own.
	blockerRequest = "Fix this, or tell the user why not."
	maxQuoteChars  = 400
)

var (
	escapeText      = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace
	escapeAttribute = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", `"`, "&quot;").Replace
)

// formatNote returns the note, with the cited line if it does not name that.
func (f *Finding) formatNote() string {
	note := f.Note
	if citation := f.formatCitation(); citation != "" {
		note += "\n" + citation
	}
	if f.Kind == KindAdvice && isBlocker(f) && len(f.Children) == 0 {
		note += "\n" + blockerRequest
	}
	return note
}

// FormatEnvelope wraps a finding for the agent. No text inside can close it or forge another.
func (f *Finding) FormatEnvelope() string {
	return fmt.Sprintf("<advisory advisor=\"%s\" severity=\"%s\" guidance=\"weigh, don't blindly obey\">\n%s\n</advisory>",
		escapeAttribute(strings.Join(f.Sources, ", ")), escapeAttribute(string(f.Severity)), escapeText(f.formatNote())+f.formatChildren())
}

// formatCitation returns the sentence that leads the agent to the evidence, or "" if the note has it. A rule's note quotes its own.
func (f *Finding) formatCitation() string {
	e := cmp.Or(f.Evidence, &Evidence{})
	location, quoted := fmt.Sprintf("%s:%d", e.Path, e.Line), textutil.TruncateToLine(e.Quote, maxQuoteChars)
	switch {
	case e.IsRemoved && e.Line == 0:
		return fmt.Sprintf("Removed from %s: %s", e.Path, quoted)
	case e.IsRemoved:
		return fmt.Sprintf("Removed at %s: %s", location, quoted)
	case e.Path != "" && strings.Contains(f.Note, location):
	case e.Path != "" && e.IsUnconfirmed:
		return fmt.Sprintf("See %s, perhaps near line %d.", e.Path, e.Line)
	case e.Path != "" && e.Line > 0:
		return "See " + location + "."
	case f.Kind == KindAdvice && quoted != "" && !strings.Contains(f.Note, e.Quote):
		return "From this session: " + quoted
	case !strings.Contains(f.Note, f.Path):
		return "See " + f.Path + "."
	}
	return ""
}
