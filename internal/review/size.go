package review

import (
	"unicode/utf8"

	"wardcouncil.io/ward/internal/model/chat"
	"wardcouncil.io/ward/internal/textutil"
)

// In this package, a size is a conservative token estimate in thirds of a token, which needs no tokenizer: an ASCII
// character has size 1, and a CJK character size 6.
const (
	sizePerToken     = 3
	nonASCIIByteSize = 2
	// framingOverhead estimates the provider's framing of each message, call and tool.
	framingOverhead = 40
	// fixedOverhead is reserved for the system prompt and the tools.
	fixedOverhead = 6000
	// minContextWindow is the smallest valid spec.contextWindow.
	minContextWindow = 4096
)

func estimateSize(text string) int {
	size := len(text)
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			size += nonASCIIByteSize - 1
		}
	}
	return size
}

// truncateToSize removes the middle of text until it fits in size.
func truncateToSize(text string, size int) string {
	clipped := text
	for limit := size; estimateSize(clipped) > size; limit = limit * 4 / 5 {
		if limit <= 0 {
			return ""
		}
		clipped = textutil.TruncateMiddle(text, limit)
	}
	return clipped
}

// sectionBudgets are the maximum sizes of a prompt's sections. The rest of the context window is for the tool loop. Each
// is capped, since more text adds cost with little benefit.
type sectionBudgets struct {
	guidance, digest, tail int
	// updates bounds a review's new updates and the history before them together, and history the latter.
	updates, history int
	// shared bounds the digest, the updates and one part of the diff together.
	shared int
}

func computeSectionBudgets(inputSize int) sectionBudgets {
	available := inputSize - fixedOverhead
	return sectionBudgets{
		guidance: min(available/10, 20_000),
		digest:   min(available*3/20, 48_000),
		tail:     min(available/5, 60_000),
		updates:  min(available*3/10, 140_000),
		shared:   available * 11 / 20,
		history:  min(available/5, 24_000),
	}
}

// getDiffCapacity returns the size of one part of the diff that follows transcript.
func (b sectionBudgets) getDiffCapacity(transcript []string) int {
	const minCapacity, maxCapacity = 700, 120_000
	remaining := b.shared
	for _, text := range transcript {
		remaining -= estimateSize(text)
	}
	return min(max(remaining, minCapacity), maxCapacity)
}

// tokenLimits are a model's context window and output limit.
type tokenLimits struct{ context, maxOutput int }

func (w tokenLimits) getOutputTokens() int { return min(w.maxOutput, w.context/4) }
func (w tokenLimits) getMaxInputSize() int { return (w.context - w.getOutputTokens()) * sizePerToken }

// measureRequest sums size over all the text of a request.
func measureRequest(request chat.Request, size func(string) int) int {
	total := size(request.System) + framingOverhead
	for _, tool := range request.Tools {
		total += size(tool.Name) + size(tool.Description) + size(string(tool.Parameters)) + framingOverhead
	}
	for _, message := range request.Messages {
		total += size(string(message.Reasoning)) + framingOverhead
		for _, part := range message.Parts {
			total += size(part.Text)
		}
		for _, call := range message.Calls {
			total += size(call.Name) + size(call.Arguments) + framingOverhead
		}
	}
	return total
}
