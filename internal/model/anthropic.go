package model

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/anthropics/anthropic-sdk-go/v2/packages/param"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/model/chat"
)

const anthropicURL = "https://api.anthropic.com"

// anthropicMessages speaks Anthropic's messages protocol.
type anthropicMessages struct {
	service anthropic.MessageService
	model   string
}

func newAnthropic(spec v1alpha1.ModelSpec) *anthropicMessages {
	// The SDK adds /v1, which people used to OpenAI's URLs will have written.
	base := strings.TrimSuffix(cmp.Or(parseBaseURL(spec.BaseURL).root, anthropicURL), "/v1")
	// Unlike anthropic.NewClient, a service on its own reads no environment and no profile.
	return &anthropicMessages{service: anthropic.NewMessageService(option.WithBaseURL(base), option.WithMaxRetries(0)), model: spec.Model}
}

func (a *anthropicMessages) stream(ctx context.Context, httpClient *http.Client, request chat.Request, _ *optionalFields, started func()) (chat.Reply, error) {
	stream := a.service.NewStreaming(ctx, a.buildParams(request), option.WithHTTPClient(httpClient))
	defer func() { _ = stream.Close() }()

	var message anthropic.Message
	var malformed error
	for malformed == nil && stream.Next() {
		started()
		malformed = message.Accumulate(stream.Current())
	}
	// The SDK applies deltas to a block's raw JSON at a stop event, which a server may omit. This event cannot fail.
	_ = message.Accumulate(anthropic.MessageStreamEventUnion{Type: "message_stop"})
	reply, incomplete := convertAnthropicReply(message)
	if event, ok := errors.AsType[*anthropic.Error](stream.Err()); ok {
		return reply, newStreamError([]byte(event.RawJSON()))
	}
	return reply, cmp.Or(stream.Err(), malformed, incomplete)
}

func convertAnthropicReply(message anthropic.Message) (chat.Reply, error) {
	usage := message.Usage
	reply := chat.Reply{
		Message:   chat.Message{Role: chat.RoleAssistant},
		Usage:     newUsage(usage.InputTokens, usage.CacheReadInputTokens, usage.CacheCreationInputTokens, usage.OutputTokens),
		Truncated: message.StopReason == anthropic.StopReasonMaxTokens,
	}
	switch message.StopReason {
	case "":
		return reply, errIncompleteStream
	case anthropic.StopReasonRefusal:
		return reply, newRefusalError(string(message.StopDetails.Category), message.StopDetails.Explanation)
	case anthropic.StopReasonModelContextWindowExceeded:
		return reply, &chat.Error{Kind: chat.Overflow, Message: "the reply ran into the end of the context window"}
	default:
	}
	// The state is the whole content, because a thinking block is valid only at its original position.
	var blocks []rawObject
	hasOpaqueBlock := false
	for _, block := range message.Content {
		raw, err := parseRawObject(block.RawJSON())
		if err != nil {
			return reply, err
		}
		switch block.Type {
		case "text":
			reply.Message.Parts = append(reply.Message.Parts, chat.Part{Text: block.Text})
			if strings.TrimSpace(block.Text) == "" {
				continue // the API generates blank text blocks, but rejects them as input
			}
		case "tool_use":
			reply.Message.Calls = append(reply.Message.Calls, chat.Call{ID: block.ID, Name: block.Name, Arguments: string(block.Input)})
			raw["input"] = normalizeArguments(string(block.Input))
		default:
			hasOpaqueBlock = true
		}
		blocks = append(blocks, raw)
	}
	var err error
	if hasOpaqueBlock {
		reply.Message.Reasoning, err = json.Marshal(blocks)
	}
	return reply, err
}

func (a *anthropicMessages) buildParams(request chat.Request) anthropic.MessageNewParams {
	params := anthropic.MessageNewParams{
		Model:        a.model,
		MaxTokens:    int64(request.MaxTokens),
		OutputConfig: anthropic.OutputConfigParam{Effort: anthropic.OutputConfigEffort(request.ReasoningEffort)},
	}
	if request.System != "" {
		// Tools and the system prompt outlast every conversation, so they get the fourth of the four breakpoints.
		params.System = []anthropic.TextBlockParam{{Text: request.System, CacheControl: anthropic.NewCacheControlEphemeralParam()}}
	}
	for _, tool := range request.Tools {
		params.Tools = append(params.Tools, anthropic.ToolUnionParam{OfTool: &anthropic.ToolParam{
			Name:        tool.Name,
			Description: anthropic.String(tool.Description),
			InputSchema: param.Override[anthropic.ToolInputSchemaParam](tool.Parameters),
		}})
	}
	for _, message := range request.Messages {
		params.Messages = appendMessage(params.Messages, message)
	}
	return params
}

// appendMessage follows two rules of the protocol: no message is empty, and the results of parallel calls share one message.
func appendMessage(messages []anthropic.MessageParam, message chat.Message) []anthropic.MessageParam {
	blocks, last := buildContentBlocks(message), len(messages)-1
	switch {
	case len(blocks) == 0:
		return messages
	case message.Role == chat.RoleAssistant:
		return append(messages, anthropic.NewAssistantMessage(blocks...))
	case last >= 0 && messages[last].OfUser != nil:
		messages[last].OfUser.Content = append(messages[last].OfUser.Content, blocks...)
		return messages
	default:
		return append(messages, anthropic.NewUserMessage(blocks...))
	}
}

func buildContentBlocks(message chat.Message) []anthropic.ContentBlockParamUnion {
	if message.Role == chat.RoleTool {
		return []anthropic.ContentBlockParamUnion{buildResultBlock(message)}
	}
	var blocks []anthropic.ContentBlockParamUnion
	for _, raw := range splitRawArray(message.Reasoning) {
		blocks = append(blocks, param.Override[anthropic.ContentBlockParamUnion](raw))
	}
	if len(blocks) > 0 {
		return blocks
	}
	blocks = buildTextBlocks(message.Parts)
	for _, call := range message.Calls {
		blocks = append(blocks, anthropic.NewToolUseBlock(call.ID, normalizeArguments(call.Arguments), call.Name))
	}
	return blocks
}

func buildResultBlock(message chat.Message) anthropic.ContentBlockParamUnion {
	text := message.Text()
	if strings.TrimSpace(text) == "" {
		text = "(no output)"
	}
	block := anthropic.NewToolResultBlock(message.CallID, text, message.IsError)
	if hasCacheBreakpoint(message) {
		block.OfToolResult.CacheControl = anthropic.NewCacheControlEphemeralParam()
	}
	return block
}

// buildTextBlocks makes a block of each part. Blank blocks are refused, so white space joins the next part.
func buildTextBlocks(parts []chat.Part) []anthropic.ContentBlockParamUnion {
	var blocks []anthropic.ContentBlockParamUnion
	var pending string
	for _, part := range parts {
		if pending += part.Text; strings.TrimSpace(pending) != "" {
			blocks, pending = append(blocks, anthropic.NewTextBlock(pending)), ""
		}
		if part.Cache && len(blocks) > 0 {
			blocks[len(blocks)-1].OfText.CacheControl = anthropic.NewCacheControlEphemeralParam()
		}
	}
	return blocks
}
