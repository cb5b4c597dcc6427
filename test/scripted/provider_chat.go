package scripted

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
)

const chatFields = "model messages tools tool_choice stream stream_options reasoning_effort max_tokens max_completion_tokens"

// OpenAIChatProvider is a current model on chat completions. It accepts tools only with reasoning_effort "none".
var OpenAIChatProvider = Provider{
	Name: "openai-chat", Protocol: OpenAI, basePath: "/v1", keyHeaders: []string{"Authorization"},
	validate: func(e *exchange) error {
		if len(e.Tools) > 0 && e.ReasoningEffort != "none" {
			return errors.New("Function tools with reasoning_effort are not supported in /v1/chat/completions. Use /v1/responses or set reasoning_effort to 'none'")
		}
		return validateOpenAIChat(e)
	},
	write: writeOpenAIChat,
}

// AzureChatProvider is a deployment of an older reasoning model, which rejects cache hints, behind Azure's content filter.
var AzureChatProvider = Provider{
	Name: "azure-chat", Protocol: OpenAI, basePath: "/openai/v1", keyHeaders: []string{"Api-Key", "Authorization"},
	validate: func(e *exchange) error { return cmp.Or(rejectCacheHints(e), validateOpenAIChat(e)) },
	write: func(e *exchange, w http.ResponseWriter, reply Reply) {
		if reply.Refusal != "" {
			writeFilterError(w, "innererror", object{"code": "ResponsibleAIPolicyViolation", "content_filter_result": buildFilterResults(reply)})
			return
		}
		newChatStream(w, e.Request, reply).sendChunk(nil) // the results of the prompt filter come without choices
		writeOpenAIChat(e, w, reply)
	},
}

// GeminiProvider signs the first call of a reply. Its calls have no index, and its errors are wrapped in an array.
var GeminiProvider = Provider{
	Name: "gemini", Protocol: OpenAI, basePath: "/v1beta/openai", keyHeaders: []string{"Authorization"},
	validate: validateGemini, write: writeGemini,
	formatError: func(status int, message string) string {
		return encodeJSON([]object{{"error": object{"code": status, "message": message, "status": "INVALID_ARGUMENT"}}})
	},
}

// OpenRouterProvider streams signed and encrypted reasoning_details in fragments, and requires them back reassembled.
var OpenRouterProvider = Provider{
	Name: "openrouter", Protocol: OpenAI, basePath: "/api/v1", keyHeaders: []string{"Authorization"},
	validate: func(e *exchange) error {
		return checkMessageState(e, "reasoning_details", "Invalid `signature` in `thinking` block")
	},
	write: writeOpenRouter,
	formatError: func(status int, message string) string {
		return encodeJSON(object{"error": object{"code": status, "message": "Provider returned error", "metadata": object{"raw": ErrorBody("invalid_request_error", message)}}})
	},
}

// DeepSeekProvider requires reasoning_content on every assistant message of a request with tools.
var DeepSeekProvider = Provider{
	Name: "deepseek", Protocol: OpenAI, basePath: "/v1", keyHeaders: []string{"Authorization"},
	validate: validateDeepSeek, write: writeDeepSeek,
}

func validateOpenAIChat(e *exchange) error {
	if name := findUnknownField(e.body, chatFields+" store prompt_cache_key"); name != "" {
		return fmt.Errorf("Unknown parameter: '%s'", name)
	}
	if e.body["max_tokens"] != nil {
		return errors.New("Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead")
	}
	return nil
}

// writeOpenAIChat sends usage in a chunk of its own, and only on request.
func writeOpenAIChat(e *exchange, w http.ResponseWriter, reply Reply) {
	stream := newChatStream(w, e.Request, reply)
	stream.sendDelta(object{"role": "assistant", "content": nil, "refusal": nil})
	if reply.Refusal != "" {
		stream.sendText("refusal", refusalText+" Topic: "+reply.Refusal)
	}
	stream.sendContent()
	stream.sendChunk(nil, object{"index": 0, "delta": object{}, "finish_reason": reply.selectStopReason("stop", "length", "tool_calls", "stop")})
	if options, _ := e.body["stream_options"].(object); options["include_usage"] == true {
		stream.sendChunk(buildChatUsage(reply.Usage))
	}
	writeAndFlush(w, "data: [DONE]\n\n")
}

// checkMessageState returns errorMessage if field of an assistant message differs from the recorded state.
func checkMessageState(e *exchange, field, errorMessage string) error {
	for index, message := range listObjects(e.body["messages"]) {
		if calls := listObjects(message["tool_calls"]); len(calls) > 0 && e.isStateAltered(calls[0]["id"], message[field]) {
			return fmt.Errorf("messages.%d: %s", index, errorMessage)
		}
	}
	return nil
}

func validateGemini(e *exchange) error {
	if name := findUnknownField(e.body, chatFields); name != "" {
		return fmt.Errorf("Invalid JSON payload received. Unknown name %q: Cannot find field", name)
	}
	for _, message := range listObjects(e.body["messages"]) {
		calls := listObjects(message["tool_calls"])
		if len(calls) > 0 && (calls[0]["extra_content"] == nil || e.isStateAltered(calls[0]["id"], calls[0]["extra_content"])) {
			return errors.New("Function call is missing a thought_signature in functionCall parts")
		}
	}
	return nil
}

func writeGemini(e *exchange, w http.ResponseWriter, reply Reply) {
	signature := object{"google": object{"thought_signature": computeSignature(reply.id)}}
	e.recordState(reply, signature)
	stream := newChatStream(w, e.Request, reply)
	stream.sendText("content", reply.Text)
	for index, call := range reply.Calls {
		stream.sendDelta(object{"role": "assistant", "tool_calls": []object{{"id": call.ID, "type": "function", "function": object{"name": call.Name, "arguments": call.Arguments}}}})
		if index == 0 {
			stream.sendDelta(object{"role": "assistant", "tool_calls": []object{{"extra_content": signature}}})
		}
	}
	if len(reply.Calls) == 0 {
		stream.sendDelta(object{"role": "assistant", "extra_content": signature})
	}
	usage := buildChatUsage(reply.Usage)
	usage["completion_tokens"] = reply.Usage.Output / 2 // reasoning is in total_tokens only
	stream.sendEnd(reply.selectStopReason("content_filter: "+reply.Refusal, "length", "stop", "stop"), usage)
}

func writeOpenRouter(e *exchange, w http.ResponseWriter, reply Reply) {
	if reply.Refusal != "" {
		failure := object{"code": http.StatusForbidden, "message": refusalText, "metadata": object{"reasons": []string{reply.Refusal}}}
		writeFailure(w, Reply{Status: http.StatusForbidden, Body: encodeJSON(object{"error": failure})})
		return
	}
	text, signature := cmp.Or(reply.Reasoning, "Thinking."), computeSignature(reply.id)
	buildDetail := func(text, signature string) object {
		return object{"type": "reasoning.text", "format": "anthropic-claude-v1", "index": 0, "text": text, "signature": signature}
	}
	encrypted := object{"type": "reasoning.encrypted", "format": "anthropic-claude-v1", "index": 0, "data": computeSignature(signature)}
	e.recordState(reply, []object{buildDetail(text, signature), encrypted})
	stream := newChatStream(w, e.Request, reply)
	writeAndFlush(w, ": OPENROUTER PROCESSING\n\n")
	for _, half := range splitInHalf(text) {
		stream.sendDelta(object{"role": "assistant", "content": "", "reasoning": half, "reasoning_details": []object{buildDetail(half, "")}})
	}
	stream.sendDelta(object{"reasoning": nil, "reasoning_details": []object{buildDetail("", signature)}})
	stream.sendDelta(object{"reasoning_details": []object{encrypted}})
	stream.sendDelta(object{"reasoning": nil, "reasoning_details": []object{}})
	stream.sendContent()
	stream.sendEnd(getFinishReason(reply), buildChatUsage(reply.Usage))
}

func validateDeepSeek(e *exchange) error {
	const errorMessage = "The `reasoning_content` in the thinking mode must be passed back to the API"
	for index, message := range listObjects(e.body["messages"]) {
		if len(e.Tools) > 0 && message["role"] == "assistant" && message["reasoning_content"] == nil {
			return fmt.Errorf("messages.%d: %s", index, errorMessage)
		}
	}
	return checkMessageState(e, "reasoning_content", errorMessage)
}

func writeDeepSeek(e *exchange, w http.ResponseWriter, reply Reply) {
	text := cmp.Or(reply.Reasoning, "Thinking.")
	e.recordState(reply, text)
	stream := newChatStream(w, e.Request, reply)
	stream.sendDelta(object{"role": "assistant", "content": nil, "reasoning_content": ""})
	writeAndFlush(w, ": keep-alive\n\n")
	stream.sendText("reasoning_content", text)
	stream.sendContent()
	usage := buildChatUsage(reply.Usage)
	delete(usage, "prompt_tokens_details")
	usage["prompt_cache_hit_tokens"] = reply.Usage.CacheRead
	stream.sendEnd(getFinishReason(reply), usage)
}
