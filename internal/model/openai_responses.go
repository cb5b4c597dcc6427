package model

import (
	"cmp"
	"context"
	"net/http"

	"github.com/openai/openai-go/v4"
	"github.com/openai/openai-go/v4/option"
	"github.com/openai/openai-go/v4/packages/param"
	"github.com/openai/openai-go/v4/responses"
	"github.com/openai/openai-go/v4/shared"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/model/chat"
)

// openAIResponses implements the Responses API without server-side state: every request holds the whole conversation.
type openAIResponses struct {
	service responses.ResponseService
	model   string
}

func newOpenAIResponses(spec v1alpha1.ModelSpec) *openAIResponses {
	return &openAIResponses{service: responses.NewResponseService(buildOpenAIOptions(spec)...), model: spec.Model}
}

func (o *openAIResponses) stream(ctx context.Context, httpClient *http.Client, request chat.Request, optional *optionalFields, started func()) (chat.Reply, error) {
	stream := o.service.NewStreaming(ctx, o.buildParams(request, optional), option.WithHTTPClient(httpClient))
	defer func() { _ = stream.Close() }()

	var accumulator responseAccumulator
	for accumulator.finalEvent == "" && stream.Next() {
		event := stream.Current()
		switch event.Type {
		case "response.created", "response.queued", "response.in_progress", "keepalive": // sent before the model has read the prompt
		case "error":
			return chat.Reply{}, newStreamError([]byte(event.RawJSON()))
		default:
			started()
			accumulator.addEvent(event)
		}
	}
	reply, err := accumulator.buildReply()
	return reply, cmp.Or(convertStreamError(stream.Err()), err)
}

func (o *openAIResponses) buildParams(request chat.Request, optional *optionalFields) responses.ResponseNewParams {
	params := responses.ResponseNewParams{
		Model:           o.model,
		Store:           openai.Bool(false),
		MaxOutputTokens: openai.Int(int64(request.MaxTokens)),
		Reasoning:       shared.ReasoningParam{Effort: shared.ReasoningEffort(request.ReasoningEffort)},
	}
	if request.System != "" {
		params.Instructions = openai.String(request.System)
	}
	// Models without reasoning reject this with "Encrypted content is not supported".
	if optional.include("include", `(?i)encrypted content is not supported|reasoning\.encrypted_content|['"]include['"]`) {
		params.Include = []responses.ResponseIncludable{responses.ResponseIncludableReasoningEncryptedContent}
	}
	if optional.includeField(cacheKeyField) {
		params.PromptCacheKey = openai.String(computeCacheKey(request))
	}
	for _, tool := range request.Tools {
		// Strict mode, the default, would make every optional parameter required.
		function := &responses.FunctionToolParam{Name: tool.Name, Description: openai.String(tool.Description), Strict: openai.Bool(false)}
		function.SetExtraFields(map[string]any{"parameters": tool.Parameters}) // raw JSON keeps the order of properties
		params.Tools = append(params.Tools, responses.ToolUnionParam{OfFunction: function})
	}
	for _, message := range request.Messages {
		params.Input.OfInputItemList = append(params.Input.OfInputItemList, buildInputItems(message, optional)...)
	}
	return params
}

func buildInputItems(message chat.Message, optional *optionalFields) []responses.ResponseInputItemUnionParam {
	switch message.Role {
	case chat.RoleAssistant:
		return buildAssistantItems(message)
	case chat.RoleTool:
		output := &responses.ResponseInputItemFunctionCallOutputParam{CallID: openai.String(message.CallID)}
		output.Output.OfString = openai.String(message.Text()) // the implicit breakpoint covers the end of a tool loop
		return []responses.ResponseInputItemUnionParam{{OfFunctionCallOutput: output}}
	default:
		var content responses.ResponseInputMessageContentListParam
		for _, part := range message.Parts {
			text := &responses.ResponseInputTextParam{Text: part.Text}
			if part.Cache && optional.includeField(cacheBreakpointField) {
				text.PromptCacheBreakpoint.Mode = "explicit"
			}
			content = append(content, responses.ResponseInputContentUnionParam{OfInputText: text})
		}
		return []responses.ResponseInputItemUnionParam{responses.ResponseInputItemParamOfMessage(content, responses.EasyInputMessageRoleUser)}
	}
}

// buildAssistantItems returns the output items of the reply, or equivalent items for a message without state.
func buildAssistantItems(message chat.Message) []responses.ResponseInputItemUnionParam {
	var items []responses.ResponseInputItemUnionParam
	for _, raw := range splitRawArray(message.Reasoning) {
		items = append(items, param.Override[responses.ResponseInputItemUnionParam](raw))
	}
	if len(items) > 0 {
		return items
	}
	if text := message.Text(); text != "" {
		items = append(items, responses.ResponseInputItemParamOfMessage(text, responses.EasyInputMessageRoleAssistant))
	}
	for _, call := range message.Calls {
		items = append(items, responses.ResponseInputItemParamOfFunctionCall(string(normalizeArguments(call.Arguments)), call.ID, call.Name))
	}
	return items
}
