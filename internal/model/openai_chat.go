package model

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"slices"

	"github.com/openai/openai-go/v4"
	"github.com/openai/openai-go/v4/option"
	"github.com/openai/openai-go/v4/shared"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/model/chat"
)

// openAIChat implements the chat completions API.
type openAIChat struct {
	service  openai.ChatCompletionService
	model    string
	defaults hostDefaults
}

// chatState holds the non-standard fields of an assistant's message and of each of its calls.
type chatState struct {
	Message rawObject   `json:"message,omitempty"`
	Calls   []rawObject `json:"calls,omitempty"`
}

func newOpenAIChat(spec v1alpha1.ModelSpec, defaults hostDefaults) *openAIChat {
	return &openAIChat{service: openai.NewChatCompletionService(buildOpenAIOptions(spec)...), model: spec.Model, defaults: defaults}
}

func (o *openAIChat) stream(ctx context.Context, httpClient *http.Client, request chat.Request, optional *optionalFields, started func()) (chat.Reply, error) {
	stream := o.service.NewStreaming(ctx, o.buildParams(request, optional), option.WithHTTPClient(httpClient))
	defer func() { _ = stream.Close() }()

	var accumulator completionAccumulator
	for stream.Next() {
		chunk := stream.Current()
		if len(chunk.Choices) > 0 { // Azure sends a chunk without any before the model has read the prompt
			started()
		}
		accumulator.addChunk(chunk)
	}
	reply, incomplete := accumulator.buildReply()
	return reply, cmp.Or(convertStreamError(stream.Err()), incomplete)
}

func (o *openAIChat) buildParams(request chat.Request, optional *optionalFields) openai.ChatCompletionNewParams {
	params := openai.ChatCompletionNewParams{
		Model:           o.model,
		ReasoningEffort: shared.ReasoningEffort(request.ReasoningEffort),
		StreamOptions:   openai.ChatCompletionStreamOptionsParam{IncludeUsage: openai.Bool(true)},
	}
	// OpenAI's reasoning models reject max_tokens and name its replacement. Other servers, such as Ollama,
	// ignore the replacement and would run without a limit, so it is never the first choice.
	if optional.include("max_tokens", `max_completion_tokens`) {
		params.MaxTokens = openai.Int(int64(request.MaxTokens))
	} else {
		params.MaxCompletionTokens = openai.Int(int64(request.MaxTokens))
	}
	if o.defaults.sendsCacheHints && optional.includeField(cacheKeyField) {
		params.PromptCacheKey = openai.String(computeCacheKey(request))
	}
	useBreakpoints := o.defaults.sendsCacheHints && optional.includeField(cacheBreakpointField)
	if request.System != "" {
		params.Messages = append(params.Messages, openai.SystemMessage(request.System))
	}
	for _, message := range request.Messages {
		params.Messages = append(params.Messages, o.buildMessage(message, useBreakpoints, optional))
	}
	for _, tool := range request.Tools {
		function := shared.FunctionDefinitionParam{Name: tool.Name, Description: openai.String(tool.Description)}
		// The schema goes as it was written: the order of its properties guides the model.
		function.SetExtraFields(map[string]any{"parameters": tool.Parameters})
		params.Tools = append(params.Tools, openai.ChatCompletionFunctionTool(function))
	}
	return params
}

func (o *openAIChat) buildMessage(message chat.Message, useBreakpoints bool, optional *optionalFields) openai.ChatCompletionMessageParamUnion {
	marked := useBreakpoints && hasCacheBreakpoint(message)
	switch {
	case message.Role == chat.RoleAssistant:
		return o.buildAssistantMessage(message, optional)
	case message.Role == chat.RoleTool && marked:
		return openai.ToolMessage(buildMarkedParts(message), message.CallID)
	case message.Role == chat.RoleTool:
		return openai.ToolMessage(message.Text(), message.CallID)
	case useBreakpoints: // always as parts, so that a prefix stays the same when its mark moves on
		var parts []openai.ChatCompletionContentPartUnionParam
		for _, part := range buildMarkedParts(message) {
			parts = append(parts, openai.ChatCompletionContentPartUnionParam{OfText: &part})
		}
		return openai.UserMessage(parts)
	default:
		return openai.UserMessage(message.Text())
	}
}

func buildMarkedParts(message chat.Message) []openai.ChatCompletionContentPartTextParam {
	parts := make([]openai.ChatCompletionContentPartTextParam, len(message.Parts))
	for i, part := range message.Parts {
		parts[i].Text = part.Text
		if part.Cache {
			parts[i].PromptCacheBreakpoint.Mode = "explicit"
		}
	}
	return parts
}

func (o *openAIChat) buildAssistantMessage(message chat.Message, optional *optionalFields) openai.ChatCompletionMessageParamUnion {
	var state chatState
	_ = json.Unmarshal(message.Reasoning, &state) // a message without state leaves it empty
	param := openai.AssistantMessage(message.Text())
	for index, call := range message.Calls {
		function := &openai.ChatCompletionMessageFunctionToolCallParam{
			ID:       call.ID,
			Function: openai.ChatCompletionMessageFunctionToolCallFunctionParam{Name: call.Name, Arguments: string(normalizeArguments(call.Arguments))},
		}
		if index < len(state.Calls) {
			function.SetExtraFields(selectExtraFields(state.Calls[index], optional))
		}
		param.OfAssistant.ToolCalls = append(param.OfAssistant.ToolCalls, openai.ChatCompletionMessageToolCallUnionParam{OfFunction: function})
	}
	fields := selectExtraFields(state.Message, optional)
	if o.defaults.requiresReasoningContent && fields["reasoning_content"] == nil {
		fields["reasoning_content"] = ""
	}
	param.OfAssistant.SetExtraFields(fields)
	return param
}

// selectExtraFields returns the non-empty fields. Each is optional, because some servers reject as input a field that they generate.
func selectExtraFields(fields rawObject, optional *optionalFields) map[string]any {
	selected := map[string]any{}
	for name, value := range fields {
		if !slices.Contains([]string{`""`, `[]`, `{}`}, string(value)) && optional.includeField(name) {
			selected[name] = value
		}
	}
	return selected
}
