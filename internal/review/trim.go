package review

import (
	"slices"
	"strings"

	"wardcouncil.io/ward/internal/model/chat"
)

const (
	// minStepSize is the size below which the text of a step is dropped rather than shortened.
	minStepSize  = 200
	summaryIntro = "<ward:task>Your review is under way. Your earlier steps follow, shortened to fit the context window. Go on from them.</ward:task>\n"
)

// trimToLimit returns request with its tool loop shortened to maxSize, and false if its first message alone is too large.
//
// A provider's opaque state (a thinking signature, encrypted reasoning) is valid only while everything before it is
// unchanged. So no message of the loop is ever edited: when the loop outgrows maxSize, all of it is replaced by text
// at the end of the first message. The function replays the loop step by step, so that each later call reproduces the
// same replacement, and the state that the provider has attached since stays valid.
func trimToLimit(request chat.Request, maxSize int) (chat.Request, bool) {
	first, loop := request.Messages[0], request.Messages[1:]
	request.Messages = []chat.Message{first}
	remaining := maxSize - measureRequest(request, estimateSize)
	if remaining < 0 {
		return request, false
	}
	for index, message := range loop {
		request.Messages = append(request.Messages, message)
		endsRequest := index == len(loop)-1 || loop[index+1].Role == chat.RoleAssistant
		if endsRequest && measureRequest(request, estimateSize) > maxSize {
			summarized := first
			summarized.Parts = append(slices.Clip(first.Parts), chat.Part{Text: summarizeLoop(loop[:index+1], remaining)})
			request.Messages = []chat.Message{summarized}
		}
	}
	return request, true
}

// loopStep is a message or a tool call as text between two tags.
type loopStep struct{ openTag, text, closeTag string }

func (s loopStep) String() string { return s.openTag + s.text + s.closeTag }

// summarizeLoop renders messages within maxSize. It shortens the oldest steps first, and then drops them.
func summarizeLoop(messages []chat.Message, maxSize int) string {
	steps := listLoopSteps(messages)
	excess := estimateSize(summaryIntro) - maxSize
	for _, step := range steps {
		excess += estimateSize(step.String())
	}
	for index := 0; index < len(steps) && excess > 0; index++ {
		size := estimateSize(steps[index].text)
		steps[index].text = truncateToSize(steps[index].text, max(minStepSize, size-excess))
		excess -= size - estimateSize(steps[index].text)
	}
	for ; len(steps) > 0 && excess > 0; steps = steps[1:] {
		excess -= estimateSize(steps[0].String())
	}
	if len(steps) == 0 {
		return ""
	}
	var summary strings.Builder
	summary.WriteString(summaryIntro)
	for _, step := range steps {
		summary.WriteString(step.String())
	}
	return summary.String()
}

func listLoopSteps(messages []chat.Message) []loopStep {
	var steps []loopStep
	var calls []chat.Call
	for _, message := range messages {
		switch message.Role {
		case chat.RoleUser: // a notice of Ward's, which has its own tags
			steps = append(steps, loopStep{openTag: message.Text()})
		case chat.RoleAssistant:
			calls = message.Calls
			if text := strings.TrimSpace(message.Text()); text != "" {
				steps = append(steps, loopStep{"<ward:your-reply>\n", escapeWardTags(text), "\n</ward:your-reply>\n"})
			}
		case chat.RoleTool: // results are in the order of their calls
			call := calls[0]
			calls = calls[1:]
			openTag := "<ward:your-call" + renderAttribute("tool", call.Name) + ">\n" + truncateToLine(escapeWardTags(call.Arguments), minStepSize) + "\n"
			steps = append(steps, loopStep{openTag, message.Text(), "\n</ward:your-call>\n"})
		}
	}
	return steps
}
