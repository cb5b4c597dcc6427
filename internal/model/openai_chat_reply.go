package model

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"slices"
	"strings"

	"github.com/openai/openai-go/v4"

	"wardcouncil.io/ward/internal/model/chat"
)

// completionAccumulator accumulates a stream's chunks. The SDK's accumulator drops non-standard fields, and sums usage that servers repeat.
type completionAccumulator struct {
	text, refusal strings.Builder

	extraFields  streamedObject
	calls        []*partialCall
	finishReason string
	// filterCategories are those of Azure's content filter that blocked the reply.
	filterCategories string
	usage            chat.Usage
}

type partialCall struct {
	index       int64
	id, name    string
	arguments   strings.Builder
	extraFields streamedObject
}

func (c *completionAccumulator) addChunk(chunk openai.ChatCompletionChunk) {
	if chunk.JSON.Usage.Valid() {
		c.usage = convertOpenAIUsage(chunk.Usage)
	}
	for _, choice := range chunk.Choices {
		c.text.WriteString(choice.Delta.Content)
		c.refusal.WriteString(choice.Delta.Refusal)
		if choice.FinishReason != "" {
			c.finishReason, c.filterCategories = choice.FinishReason, findFilterCategories([]byte(choice.RawJSON()))
		}
		c.extraFields.mergeJSON(choice.Delta.RawJSON(), "role", "content", "refusal", "tool_calls", "function_call")
		for _, delta := range choice.Delta.ToolCalls {
			call := c.findOrAddCall(delta)
			call.id = cmp.Or(call.id, delta.ID)
			call.name = cmp.Or(call.name, delta.Function.Name)
			call.arguments.WriteString(delta.Function.Arguments)
			call.extraFields.mergeJSON(delta.RawJSON(), "index", "id", "type", "function")
		}
	}
}

// findOrAddCall returns the call that delta continues, or a new one. Some servers give every call index 0, so a new id
// also starts a call, and so does a name with arguments but no id after complete arguments.
func (c *completionAccumulator) findOrAddCall(delta openai.ChatCompletionChunkChoiceDeltaToolCall) *partialCall {
	for _, call := range slices.Backward(c.calls) {
		if call.index != delta.Index || (delta.ID != "" && delta.ID != call.id && call.name != "") {
			continue
		}
		if delta.ID == "" && delta.Function.Name != "" && delta.Function.Arguments != "" && json.Valid([]byte(call.arguments.String())) {
			break
		}
		return call
	}
	call := &partialCall{index: delta.Index}
	c.calls = append(c.calls, call)
	return call
}

// buildReply returns the accumulated reply, and an error unless the model finished it.
func (c *completionAccumulator) buildReply() (chat.Reply, error) {
	reply := chat.Reply{Message: chat.Message{Role: chat.RoleAssistant}, Usage: c.usage, Truncated: c.finishReason == "length"}
	switch {
	case strings.HasPrefix(c.finishReason, contentFilter): // Gemini appends the category
		return reply, newRefusalError(appendCategories(c.finishReason, c.filterCategories), c.refusal.String())
	case c.refusal.Len() > 0:
		return reply, newRefusalError("", c.refusal.String())
	case c.finishReason == "":
		return reply, errIncompleteStream
	case slices.Contains([]string{"insufficient_system_resource", "error", "abort", "aborted"}, c.finishReason),
		strings.Contains(c.finishReason, "MALFORMED_FUNCTION_CALL"):
		return reply, newAbortError(c.finishReason)
	}
	if c.text.Len() > 0 {
		reply.Message.Parts = []chat.Part{{Text: c.text.String()}}
	}
	var callFields []streamedObject
	fieldCount := len(c.extraFields)
	for _, call := range c.calls {
		reply.Message.Calls = append(reply.Message.Calls, chat.Call{ID: cmp.Or(call.id, "call_"+rand.Text()), Name: call.name, Arguments: call.arguments.String()})
		callFields = append(callFields, call.extraFields)
		fieldCount += len(call.extraFields)
	}
	if fieldCount == 0 {
		return reply, nil
	}
	var err error
	reply.Message.Reasoning, err = json.Marshal(map[string]any{"message": c.extraFields, "calls": callFields}) // decoded as chatState
	return reply, err
}

// convertOpenAIUsage takes the cached tokens out of prompt_tokens, which includes them.
func convertOpenAIUsage(usage openai.CompletionUsage) chat.Usage {
	var deepSeek struct {
		Hits int64 `json:"prompt_cache_hit_tokens"`
	}
	_ = json.Unmarshal([]byte(usage.RawJSON()), &deepSeek) // without it, all input counts at the full price
	read := max(usage.PromptTokensDetails.CachedTokens, deepSeek.Hits)
	written := usage.PromptTokensDetails.CacheWriteTokens
	// Gemini counts reasoning in total_tokens only.
	output := usage.CompletionTokens
	if usage.PromptTokens > 0 {
		output = max(output, usage.TotalTokens-usage.PromptTokens)
	}
	return newUsage(usage.PromptTokens-read-written, read, written, output)
}
