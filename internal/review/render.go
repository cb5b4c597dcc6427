package review

import (
	"fmt"
	"html"
	"regexp"
	"strings"

	"wardcouncil.io/ward/internal/textutil"
	"wardcouncil.io/ward/internal/transcript"
)

// Size limits of rendered events. Longer text is truncated in the middle, and the advisor's event tool returns it whole.
const (
	maxMessageSize = 16_000
	// maxReasoningSize also applies to a message that a call follows.
	maxReasoningSize = 250
	maxArgumentsSize = 2000
	maxLookupSize    = 250
	maxOutputSize    = 600
	maxFailureSize   = 1500
	maxPatchSize     = 8000
	// minCutSize is the least that a cut must remove to be made.
	minCutSize = 500
	// tagOverhead is reserved for the tags around an event's text.
	tagOverhead = 250
)

var (
	wardTagStart = regexp.MustCompile(`(?i)<(\s*/?\s*ward\s*:)`)
	patchPattern = regexp.MustCompile(`(?m)^@@ -\d.* @@`)
	// editEchoPattern matches the start of an edit tool's confirmation, and diagnosticPattern a problem that may follow it.
	editEchoPattern   = regexp.MustCompile(`(?i)^.{0,300}?\n?.{0,300}?\b(has been (updated|edited)|success(fully)?|applied \d+ edits?|(updated|created|modified|wrote) (file|\d+))\b`)
	diagnosticPattern = regexp.MustCompile(`(?im)^\W*(error|warning|diagnostics?)\b`)
	// overwrittenPattern matches the part of a line that a progress display has overwritten, and trailing white space.
	overwrittenPattern = regexp.MustCompile(`(?m)[ \t\r]+$|^.*\r`)
)

// escapeWardTags escapes Ward's opening and closing tags. All other text is unchanged, so that an advisor can quote it.
func escapeWardTags(text string) string { return wardTagStart.ReplaceAllString(text, "&lt;$1") }

// renderElement wraps data, escaped and truncated to size, in one of Ward's tags.
func renderElement(name, attributes, data string, size int) string {
	return wrapElement(name, attributes, truncateToSize(escapeWardTags(data), size))
}

// wrapElement wraps data, escaped, in one of Ward's tags.
func wrapElement(name, attributes, data string) string {
	if data == "" {
		return fmt.Sprintf("<ward:%s%s/>\n", name, attributes)
	}
	return fmt.Sprintf("<ward:%s%s>\n%s\n</ward:%[1]s>\n", name, attributes, escapeWardTags(data))
}

func renderAttribute(name string, value any) string {
	return fmt.Sprintf(` %s="%s"`, name, html.EscapeString(truncateToLine(fmt.Sprint(value), 80)))
}

func truncateToLine(text string, size int) string {
	return strings.Join(strings.Fields(truncateToSize(text, size)), " ")
}

// renderEvent renders event within size. It returns "" for an event without reviewable content.
func renderEvent(event transcript.Event, step classifiedCall, size int) string {
	name, attributes, text, limit := string(event.Type), "", textutil.StripEscapes(event.Text), maxMessageSize
	switch event.Type {
	case transcript.User, transcript.Assistant:
		if strings.TrimSpace(text) == "" {
			return ""
		}
	case transcript.Reasoning:
		limit = maxReasoningSize
	case transcript.Gap:
		text = "Events are missing here: " + text
	case transcript.ToolCall:
		if transcript.IsTodoTool(event.Tool) {
			return ""
		}
		name, attributes = "call", renderAttribute("tool", event.Tool)
		text, limit = renderCall(step, size)
	case transcript.ToolResult:
		if isEcho(text, step) {
			return ""
		}
		name, attributes = "result", renderResultAttributes(event, step)
		text, limit = strings.Trim(overwrittenPattern.ReplaceAllString(text, ""), "\n"), getResultLimit(text, step)
		// The two ends of a long file say nothing, and the advisor can read it.
		if isFileRead := step.action.Kind == transcript.KindRead && len(step.action.Paths) > 0; isFileRead && !step.Failed && len(text) > limit+minCutSize {
			attributes, text = attributes+renderAttribute("bytes-cut", len(text)), ""
		}
	case transcript.TurnEnd:
		if event.Reason == transcript.Completed {
			return ""
		}
		attributes, limit = renderAttribute("reason", event.Reason), maxFailureSize
	default:
		return ""
	}
	return wrapElement(name, renderAttribute("seq", event.Seq)+attributes, truncateEvent(text, event.Seq, limit, size-tagOverhead))
}

// truncateEvent truncates the text of the event seq to limit if that removes at least minCutSize, and always to maxSize.
// The marker names the call that returns the rest.
func truncateEvent(text string, seq int64, limit, maxSize int) string {
	if text = escapeWardTags(text); estimateSize(text) <= min(limit+minCutSize, maxSize) {
		return text
	}
	hint := fmt.Sprintf(" bytes cut: event %d ...]\n", seq)
	return strings.Replace(truncateToSize(text, min(limit, maxSize)-len(hint)), " bytes cut ...]\n", hint, 1)
}

// renderCall returns the text of a call and its size limit. An edit's content is in the diff. A command is shown whole
// if it fits in size, since it may write a file that no diff shows.
func renderCall(step classifiedCall, size int) (text string, limit int) {
	switch action := step.action; {
	case action.Kind == transcript.KindShell && action.Command != "" && action.Dir != "":
		return "(in " + action.Dir + ")\n" + action.Command, size
	case action.Kind == transcript.KindShell && action.Command != "":
		return action.Command, size
	case len(listEdits(step)) > 0:
		return strings.Join(action.Paths, "\n"), maxMessageSize
	case action.Kind == transcript.KindRead, action.Kind == transcript.KindOther:
		return transcript.FormatArguments(step.call.Args), maxArgumentsSize
	}
	return transcript.FormatArguments(step.call.Args), maxMessageSize
}

// isEcho reports whether a result only confirms or repeats its call.
func isEcho(text string, step classifiedCall) bool {
	return transcript.IsTodoTool(step.call.Tool) || !step.Failed && step.action.Kind == transcript.KindEdit &&
		(strings.TrimSpace(text) == "" || editEchoPattern.MatchString(text) && !diagnosticPattern.MatchString(text))
}

func getResultLimit(text string, step classifiedCall) int {
	switch {
	case transcript.IsUserQuestionTool(step.call.Tool):
		return maxMessageSize
	case step.action.Kind == transcript.KindEdit:
		return maxLookupSize
	case step.action.Kind != transcript.KindRead && patchPattern.MatchString(text):
		return maxPatchSize
	case step.Failed:
		return maxFailureSize
	case step.ReadOnly:
		return maxLookupSize
	}
	return maxOutputSize
}

func renderResultAttributes(result transcript.Event, step classifiedCall) string {
	var attributes string
	if step.call.Seq != 0 && step.call.Seq != result.Seq-1 {
		attributes += renderAttribute("call", step.call.Seq)
	}
	if result.ExitCode != nil && (*result.ExitCode != 0 || !step.ReadOnly) {
		attributes += renderAttribute("exit", *result.ExitCode)
	}
	if result.IsError {
		attributes += renderAttribute("error", true)
	}
	return attributes
}
