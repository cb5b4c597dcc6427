package review

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"wardcouncil.io/ward/internal/textutil"
	"wardcouncil.io/ward/internal/transcript"
)

const (
	minRequestSize = 160
	maxActionsSize = 2400
	// A message of at most maxReplyBytes is kept with the question that it answers.
	maxReplyBytes   = 200
	maxQuestionSize = 600
)

// localCommandPattern matches a slash command without arguments, and the output of one that the agent's harness runs.
var localCommandPattern = regexp.MustCompile(`(?s)^\s*(/[\w:-]+\s*$|<local-command-|<command-(name|message)>.*<command-args>\s*</command-args>\s*$)`)

// digest summarizes the updates that no longer fit in the prompt. It is built without a model.
type digest struct {
	maxSize int
	// requests are the user's messages. actions has one line for each recent change or statement of the agent.
	requests, actions []digestEntry
	// droppedCount is the number of requests that were dropped to fit maxSize.
	droppedCount int
	// lastQuestion is the question with which the agent's last message ended, or "".
	lastQuestion string
}

type digestEntry struct {
	seq  int64
	text string
	// original is the request before it was truncated to text.
	original string
}

func (d *digest) addEvent(event transcript.Event, step classifiedCall) {
	switch event.Type {
	case transcript.User:
		text := textutil.StripEscapes(event.Text)
		if localCommandPattern.MatchString(text) {
			return
		} else if len(text) <= maxReplyBytes && d.lastQuestion != "" {
			text = "Asked: " + d.lastQuestion + "\nAnswered: " + text
		}
		d.addRequest(event.Seq, text)
		d.lastQuestion = ""
	case transcript.Assistant:
		d.addAction(event.Seq, "said: "+truncateToLine(event.Text, 240))
		d.lastQuestion = findClosingQuestion(event.Text)
	case transcript.ToolResult:
		if transcript.IsUserQuestionTool(step.call.Tool) && !step.Failed {
			d.addRequest(event.Seq, "Asked: "+truncateToLine(transcript.FormatArguments(step.call.Args), maxQuestionSize)+"\nAnswered: "+event.Text)
		}
		if transcript.IsPlanApprovalTool(step.call.Tool) && !step.Failed {
			// An agent that keeps its plan in a file has it in the result instead of the arguments.
			d.addRequest(event.Seq, "Approved: "+cmp.Or(transcript.FormatArguments(step.call.Args), event.Text))
		}
		if step.ReadOnly {
			return
		}
		action := step.action
		actionText := truncateToLine(step.call.Tool+" "+cmp.Or(action.Command, strings.Join(action.Paths, " ")), 140)
		if step.Failed {
			actionText += " (failed)"
		}
		d.addAction(event.Seq, actionText)
	default:
	}
}

// findClosingQuestion returns the last line that ends with a question mark, if it is near the end of text.
func findClosingQuestion(text string) (question string) {
	for line := range strings.Lines(strings.ToValidUTF8(text[max(0, len(text)-maxQuestionSize):], "")) {
		if line = strings.TrimRight(line, "*_ \r\n"); strings.HasSuffix(line, "?") || strings.HasSuffix(line, "？") {
			question = strings.TrimSpace(line)
		}
	}
	return question
}

func (d *digest) getMaxRequestsSize() int { return d.maxSize * 2 / 3 }

// addRequest truncates the longest requests to fit, since a short one is often a rule that still applies. It drops a
// request only if none can be truncated further.
func (d *digest) addRequest(seq int64, text string) {
	text = truncateToSize(escapeWardTags(text), min(maxMessageSize, d.getMaxRequestsSize()))
	d.requests = append(d.requests, digestEntry{seq: seq, text: text, original: text})
	for sumEntrySizes(d.requests) > d.getMaxRequestsSize() {
		longest, maxExcess := 0, 0
		for i, request := range d.requests {
			if excess := estimateSize(request.text) - d.getMinSize(i); excess > maxExcess {
				longest, maxExcess = i, excess
			}
		}
		switch request := &d.requests[longest]; {
		case maxExcess > 0:
			request.text = truncateToSize(request.original, d.getMinSize(longest)+maxExcess*3/4)
		case len(d.requests) > 2:
			d.requests = slices.Delete(d.requests, 1, 2)
			d.droppedCount++
		default:
			return
		}
	}
}

// getMinSize returns the size below which request i is not truncated. It is largest for the first and the last.
func (d *digest) getMinSize(i int) int {
	if i == 0 || i == len(d.requests)-1 {
		return d.getMaxRequestsSize() / 4
	}
	return minRequestSize
}

func (d *digest) addAction(seq int64, text string) {
	d.actions = append(d.actions, digestEntry{seq: seq, text: escapeWardTags(text)})
	for len(d.actions) > 0 && sumEntrySizes(d.actions) > min(d.maxSize/5, maxActionsSize) {
		d.actions = slices.Delete(d.actions, 0, 1)
	}
}

func sumEntrySizes(memos []digestEntry) int {
	const label = 30
	size := 0
	for _, m := range memos {
		size += estimateSize(m.text) + label
	}
	return size
}

// render puts the requests first: they change least, so a provider's cache still serves them after a reset.
func (d *digest) render() string {
	if len(d.requests)+len(d.actions) == 0 {
		return ""
	}
	var text strings.Builder
	text.WriteString("<ward:digest>\n")
	for _, request := range d.requests {
		text.WriteString(renderElement("user", renderAttribute("seq", request.seq), request.text, d.maxSize))
	}
	if d.droppedCount > 0 {
		fmt.Fprintf(&text, "(%d older requests after the first are left out)\n", d.droppedCount)
	}
	for _, actionText := range d.actions {
		fmt.Fprintf(&text, "%d %s\n", actionText.seq, actionText.text)
	}
	text.WriteString("</ward:digest>\n")
	return text.String()
}
