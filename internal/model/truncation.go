package model

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strings"
	"unicode"

	"wardcouncil.io/ward/internal/model/chat"
)

const (
	// minReportedTokens is less than any system prompt or window that a truncating server keeps.
	// A smaller input count is absent, a placeholder or partial.
	minReportedTokens = 256
	// checkMaxTokens is the smallest output limit that all APIs accept.
	checkMaxTokens = 16
	// shortfallMarginTokens is how far the input count may be below the expected count without a check.
	shortfallMarginTokens = 128
)

// checkSuffix has more than 1,024 tokens, so that it changes a count that the server rounds.
var checkSuffix = strings.Repeat("\nThis line only changes the length of the prompt. Ignore it.", 100) + "\n"

// checkTruncation returns a chat.PromptTruncated error if the server dropped part of request, and the usage of the check.
// current describes the reply to request, and previous the earlier replies of its tool loop.
func (c *client) checkTruncation(ctx context.Context, request chat.Request, current replyState, previous []replyState) (chat.Usage, error) {
	expected := computeExpectedTokens(current.MinTokens, previous)
	if current.InputTokens < minReportedTokens || current.InputTokens >= expected-shortfallMarginTokens || current.MinTokens <= c.verifiedTokens.Load() || len(request.Messages) == 0 {
		return chat.Usage{}, nil
	}
	isIgnored, usage, err := c.isPromptIgnored(ctx, request, current.InputTokens)
	switch {
	case err != nil:
		return usage, err
	case !isIgnored:
		c.verifiedTokens.Store(current.MinTokens)
		return usage, nil
	}
	isConstant, shortUsage, err := c.isUsageConstant(ctx, request, current.InputTokens)
	usage = addUsage(usage, shortUsage)
	switch {
	case err != nil:
		return usage, err
	case isConstant:
		c.verifiedTokens.Store(math.MaxInt64)
		return usage, nil
	}
	return usage, &chat.Error{Kind: chat.PromptTruncated, Message: fmt.Sprintf(
		"the server truncated the prompt: it read %d of at least %d tokens. Set the server's context window to the Model's spec.contextWindow "+
			"(for Ollama: OLLAMA_CONTEXT_LENGTH=%d), or lower spec.contextWindow to the server's",
		current.InputTokens, expected, c.spec.ContextWindow)}
}

// isPromptIgnored repeats request with a longer first message. If the input count is still inputTokens, the server
// dropped that message or cut the prompt to a fixed length. The count changes at a server that only undercounts,
// for example by omitting cached tokens.
func (c *client) isPromptIgnored(ctx context.Context, request chat.Request, inputTokens int64) (bool, chat.Usage, error) {
	request.MaxTokens = min(request.MaxTokens, checkMaxTokens)
	request.Messages = slices.Clone(request.Messages)
	request.Messages[0].Parts = append(slices.Clip(request.Messages[0].Parts), chat.Part{Text: checkSuffix})
	reply, err := c.sendRequest(ctx, request, func() {})
	if count := sumInputTokens(reply.Usage); count > 0 {
		return count == inputTokens, reply.Usage, nil
	}
	// A server that rejects the longer message, for its size or for the signatures after it, has read it.
	if failure, ok := errors.AsType[*chat.Error](err); ok && failure.StatusCode == http.StatusBadRequest && failure.Kind != chat.Quota {
		return false, reply.Usage, nil
	}
	return err == nil, reply.Usage, err
}

// isUsageConstant reports whether the server also reports inputTokens for a prompt of a few tokens.
// A truncating server reports fewer.
func (c *client) isUsageConstant(ctx context.Context, request chat.Request, inputTokens int64) (bool, chat.Usage, error) {
	reply, err := c.sendRequest(ctx, chat.Request{
		Messages:  []chat.Message{{Role: chat.RoleUser, Parts: []chat.Part{{Text: "Reply with OK."}}}},
		MaxTokens: min(request.MaxTokens, checkMaxTokens), ReasoningEffort: request.ReasoningEffort,
	}, func() {})
	if count := sumInputTokens(reply.Usage); count > 0 {
		return count >= inputTokens, reply.Usage, nil
	}
	return false, reply.Usage, err
}

// computeExpectedTokens returns a lower bound of the input count for a request whose countMinTokens is minTokens.
func computeExpectedTokens(minTokens int64, previous []replyState) int64 {
	// The margin covers chat templates that render tools compactly. Ollama cuts a long message to half of its window.
	expected := minTokens * 3 / 4
	// In a tool loop the count must grow by the added messages, which detects a small dropped message.
	// A server may drop the reasoning of earlier replies, so their output is subtracted.
	var earlierOutput int64
	for _, state := range previous {
		expected = max(expected, state.InputTokens+minTokens-state.MinTokens-earlierOutput)
		earlierOutput += state.OutputTokens
	}
	return expected
}

// countMinTokens estimates a lower bound of the tokens in request. It excludes reasoning and call arguments, which servers rewrite.
func countMinTokens(request chat.Request) int64 {
	count := countMinTextTokens(request.System)
	for _, tool := range request.Tools {
		count += countMinTextTokens(tool.Description) + countMinTextTokens(string(tool.Parameters))
	}
	for _, message := range request.Messages {
		count += countMinTextTokens(message.Text())
	}
	return count
}

type runeClass int

const (
	classSpace runeClass = iota
	classLetter
	classDigit
	classSymbol
	// classUnspaced is a letter of a script that has no spaces between words.
	classUnspaced
)

func classifyRune(r rune) runeClass {
	switch {
	case unicode.IsSpace(r):
		return classSpace
	case unicode.IsDigit(r):
		return classDigit
	case r > unicode.MaxLatin1 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana):
		return classUnspaced
	case unicode.IsLetter(r), unicode.IsMark(r):
		return classLetter
	default:
		return classSymbol
	}
}

// countMinTextTokens counts the runs that tokenizers split text into before they apply their vocabulary,
// so a long run of one character counts once. The result is at most the common estimate of bytesPerToken.
func countMinTextTokens(text string) int64 {
	var count int64
	runClass, runLength := classSpace, 0
	for _, r := range text {
		class := classifyRune(r)
		if class != runClass {
			if runClass == classSymbol && runLength == 1 && (class == classLetter || class == classUnspaced) {
				count-- // a token may be one symbol and a word, such as ".Name"
			}
			runClass, runLength = class, 0
		}
		runLength++
		switch class {
		case classSpace:
			if runLength == 3 { // indentation; a shorter run may belong to the adjacent tokens
				count++
			}
		case classUnspaced:
			count += int64(runLength % 2)
		default:
			if runLength == 1 {
				count++
			}
		}
	}
	return min(count, int64(len(text)/bytesPerToken))
}
