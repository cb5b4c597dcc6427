package host

import (
	"encoding/json"
	"strings"
	"unicode"

	"wardcouncil.io/ward/internal/message"
	"wardcouncil.io/ward/internal/redact"
	"wardcouncil.io/ward/internal/textutil"
	"wardcouncil.io/ward/internal/transcript"
	"wardcouncil.io/ward/internal/transcript/excerpt"
)

const (
	// maxTextBytes bounds an event's text, and each argument of a call.
	maxTextBytes    = 256 << 10
	maxArgsBytes    = 4 * maxTextBytes
	maxArgCount     = 64
	maxNameBytes    = 512
	maxNoteBytes    = 4000
	maxMessageRunes = 500
)

// sanitizer masks text and then truncates it. In the other order, a cut could leave half of a secret unrecognized.
// It does not mask the middle of a long text, which it drops anyway, so masking cannot make a call miss its restore point.
type sanitizer struct{ *redact.Masker }

// SanitizeText makes a model's text safe to store and to print in a terminal.
func (s sanitizer) SanitizeText(text string) string {
	text = strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, text)
	return textutil.TruncateMiddle(strings.TrimSpace(s.MaskText(text)), maxNoteBytes)
}

// SanitizeMessage masks each argument of text, and truncates it to one line.
func (s sanitizer) SanitizeMessage(text message.Message) message.Message {
	return text.MapArgs(func(arg string) string { return textutil.TruncateToLine(s.MaskText(arg), maxMessageRunes) })
}

// sanitizeLongText masks and truncates text. isExcerpt is true if ward-hook may have cut it.
func (s sanitizer) sanitizeLongText(text string, isExcerpt bool) string {
	mask := excerpt.MaskLongText
	if isExcerpt {
		mask = excerpt.MaskAroundCuts
	}
	return textutil.TruncateMiddle(mask(text, s.MaskText, textutil.CutMarkerFormat), maxTextBytes)
}

func (s sanitizer) sanitizeEvent(event *transcript.Event, isExcerpt bool) {
	event.Text = s.sanitizeLongText(event.Text, isExcerpt)
	event.Tool, event.ID = textutil.TruncateMiddle(s.MaskText(event.Tool), maxNameBytes), textutil.TruncateMiddle(event.ID, maxNameBytes)
	if event.Check != nil {
		event.Check = new(*event.Check)
		event.Check.Output = s.sanitizeLongText(event.Check.Output, false)
	}
	if len(event.Args) > 0 {
		event.Args = s.MaskJSON(s.truncateArgs(event.Args, isExcerpt))
	}
}

// truncateArgs shortens each long argument separately, so that short ones, such as a path, are kept.
func (s sanitizer) truncateArgs(args json.RawMessage, isExcerpt bool) json.RawMessage {
	// The length does not show a cut: decoding escapes can shorten a value to less than maxTextBytes.
	hasCut := func(value []byte) bool { return isExcerpt && excerpt.GetOriginalLength(string(value)) != len(value) }
	if len(args) <= maxArgsBytes && !hasCut(args) {
		return args
	}
	var fields map[string]json.RawMessage
	if json.Unmarshal(args, &fields) != nil || len(fields) > maxArgCount {
		fields = map[string]json.RawMessage{"arguments": args}
	}
	for name, value := range fields {
		if len(value) > maxTextBytes || hasCut(value) {
			text := string(value)
			_ = json.Unmarshal(value, &text) // a value that is no string is truncated as JSON text
			fields[name], _ = json.Marshal(s.sanitizeLongText(text, isExcerpt))
		}
	}
	truncated, _ := json.Marshal(fields) // every field is valid JSON
	return truncated
}
