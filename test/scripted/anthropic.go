package scripted

import (
	"encoding/json"
	"net/http"

	"wardcouncil.io/ward/internal/model/chat"
)

// Signature is what the server signs Anthropic thinking blocks with.
const Signature = "c2NyaXB0ZWQ="

// contentBlock is a block both whole and as a stream carries it.
type contentBlock struct {
	whole, start object
	deltas       []object
}

func buildDeltas(kind, field, text string) []object {
	var deltas []object
	for _, half := range splitInHalf(text) {
		deltas = append(deltas, object{"type": kind, field: half})
	}
	return deltas
}

func buildThinkingBlock(text, signature string) contentBlock {
	return contentBlock{
		whole:  object{"type": "thinking", "thinking": text, "signature": signature},
		start:  object{"type": "thinking", "thinking": "", "signature": ""},
		deltas: append(buildDeltas("thinking_delta", "thinking", text), object{"type": "signature_delta", "signature": signature}),
	}
}

func buildTextBlock(text string) contentBlock {
	return contentBlock{
		whole:  object{"type": "text", "text": text},
		start:  object{"type": "text", "text": ""},
		deltas: buildDeltas("text_delta", "text", text),
	}
}

func buildToolUseBlock(call chat.Call) contentBlock {
	return contentBlock{
		whole:  object{"type": "tool_use", "id": call.ID, "name": call.Name, "input": json.RawMessage(call.Arguments)},
		start:  object{"type": "tool_use", "id": call.ID, "name": call.Name, "input": object{}},
		deltas: buildDeltas("input_json_delta", "partial_json", call.Arguments),
	}
}

func buildContentBlocks(reply Reply) []contentBlock {
	var list []contentBlock
	if reply.Reasoning != "" {
		list = append(list, buildThinkingBlock(reply.Reasoning, Signature))
	}
	if reply.Text != "" {
		list = append(list, buildTextBlock(reply.Text))
	}
	for _, call := range reply.Calls {
		list = append(list, buildToolUseBlock(call))
	}
	return list
}

func writeAnthropic(w http.ResponseWriter, request Request, reply Reply, blocks []contentBlock) {
	stop := reply.selectStopReason("refusal", "max_tokens", "tool_use", "end_turn")
	message := func(content []object, stop any, output int64) object {
		return object{
			"id": "msg_" + reply.id, "type": "message", "role": "assistant", "model": request.Model,
			"content": content, "stop_reason": stop, "stop_sequence": nil,
			"usage": object{
				"input_tokens":                reply.Usage.Input,
				"cache_read_input_tokens":     reply.Usage.CacheRead,
				"cache_creation_input_tokens": reply.Usage.CacheWrite,
				"output_tokens":               output,
			},
		}
	}

	if !request.Stream {
		content := []object{}
		for _, block := range blocks {
			content = append(content, block.whole)
		}
		writeJSON(w, message(content, stop, reply.Usage.Output))
		return
	}

	w.Header().Set("Content-Type", "text/event-stream")
	event := newEventSender(w)
	event("message_start", object{"message": message([]object{}, nil, 0)})
	for i, block := range blocks {
		event("content_block_start", object{"index": i, "content_block": block.start})
		for _, delta := range block.deltas {
			event("content_block_delta", object{"index": i, "delta": delta})
		}
		event("content_block_stop", object{"index": i})
	}
	delta := object{"stop_reason": stop, "stop_sequence": nil}
	if reply.Refusal != "" {
		delta["stop_details"] = object{"type": "refusal", "category": reply.Refusal, "explanation": refusalText}
	}
	event("message_delta", object{"delta": delta, "usage": object{"output_tokens": reply.Usage.Output}})
	event("message_stop", object{})
}
