package scripted

import (
	"net/http"

	"wardcouncil.io/ward/internal/model/chat"
)

func buildChatUsage(usage chat.Usage) object {
	prompt := usage.Input + usage.CacheRead + usage.CacheWrite
	return object{
		"prompt_tokens":         prompt,
		"completion_tokens":     usage.Output,
		"total_tokens":          prompt + usage.Output,
		"prompt_tokens_details": object{"cached_tokens": usage.CacheRead, "cache_write_tokens": usage.CacheWrite},
	}
}

func getFinishReason(reply Reply) string {
	return reply.selectStopReason("content_filter", "length", "tool_calls", "stop")
}

// chatStream writes the chunks of a chat completion.
type chatStream struct {
	w     http.ResponseWriter
	model string
	reply Reply
}

func newChatStream(w http.ResponseWriter, request Request, reply Reply) chatStream {
	w.Header().Set("Content-Type", "text/event-stream")
	return chatStream{w, request.Model, reply}
}

func (s chatStream) sendChunk(usage object, choices ...object) {
	writeAndFlush(s.w, "data: "+encodeJSON(object{
		"id": "chatcmpl-" + s.reply.id, "object": "chat.completion.chunk", "created": 0, "model": s.model, "choices": append([]object{}, choices...), "usage": usage,
	})+"\n\n")
}

func (s chatStream) sendDelta(delta object) {
	s.sendChunk(nil, object{"index": 0, "delta": delta, "finish_reason": nil})
}

func (s chatStream) sendText(field, text string) {
	for _, half := range splitInHalf(text) {
		s.sendDelta(object{field: half})
	}
}

// sendContent sends the text and the calls, in fragments.
func (s chatStream) sendContent() {
	s.sendText("content", s.reply.Text)
	for i, call := range s.reply.Calls {
		s.sendDelta(object{"tool_calls": []object{{"index": i, "id": call.ID, "type": "function", "function": object{"name": call.Name, "arguments": ""}}}})
		for _, text := range splitInHalf(call.Arguments) {
			s.sendDelta(object{"tool_calls": []object{{"index": i, "function": object{"arguments": text}}}})
		}
	}
}

func (s chatStream) sendEnd(finishReason string, usage object) {
	s.sendChunk(usage, object{"index": 0, "delta": object{}, "finish_reason": finishReason})
	writeAndFlush(s.w, "data: [DONE]\n\n")
}

func writeOpenAI(w http.ResponseWriter, request Request, reply Reply) {
	usage, finish := buildChatUsage(reply.Usage), getFinishReason(reply)
	if !request.Stream {
		message := object{"role": "assistant", "content": reply.Text, "reasoning_content": reply.Reasoning}
		var calls []object
		for _, call := range reply.Calls {
			calls = append(calls, object{"id": call.ID, "type": "function", "function": object{"name": call.Name, "arguments": call.Arguments}})
			message["tool_calls"] = calls
		}
		choices := []object{{"index": 0, "message": message, "finish_reason": finish}}
		writeJSON(w, object{"id": "chatcmpl-" + reply.id, "object": "chat.completion", "created": 0, "model": request.Model, "choices": choices, "usage": usage})
		return
	}

	stream := newChatStream(w, request, reply)
	stream.sendDelta(object{"role": "assistant"})
	stream.sendText("reasoning_content", reply.Reasoning)
	stream.sendContent()
	stream.sendEnd(finish, usage)
}
