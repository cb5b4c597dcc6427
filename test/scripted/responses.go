package scripted

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"wardcouncil.io/ward/internal/model/chat"
)

// responseItem is an entry of the Responses API's input: a message, a call, or a call's output.
type responseItem struct {
	Type      string    `json:"type"`
	Role      chat.Role `json:"role"`
	Content   blocks    `json:"content"`
	CallID    string    `json:"call_id"`
	Name      string    `json:"name"`
	Arguments string    `json:"arguments"`
	Input     string    `json:"input"`
	Output    blocks    `json:"output"`
}

// toChatMessages converts a developer message to a user message at the same position. Codex sends a hook's context that way.
func (item responseItem) toChatMessages() []chat.Message {
	switch {
	case strings.HasSuffix(item.Type, "_call"):
		return []chat.Message{{Role: chat.RoleAssistant, Calls: []chat.Call{{ID: item.CallID, Name: item.Name, Arguments: cmp.Or(item.Arguments, item.Input)}}}}
	case strings.HasSuffix(item.Type, "_call_output"):
		return []chat.Message{{Role: chat.RoleTool, CallID: item.CallID, Parts: item.Output.listTextParts()}}
	case item.Role == chat.RoleAssistant:
		return []chat.Message{{Role: chat.RoleAssistant, Parts: item.Content.listTextParts()}}
	case item.Role != "":
		return []chat.Message{{Role: chat.RoleUser, Parts: item.Content.listTextParts()}}
	}
	return nil
}

// buildOutputItems returns the message and the calls of reply. A call whose arguments are not JSON is one of a
// free-form tool, unless the request declares parameters for the tool. A tool in a namespace is named NAMESPACE.NAME.
func buildOutputItems(request Request, reply Reply) []object {
	var items []object
	if reply.Text != "" {
		items = append(items, object{"type": "message", "id": "msg_" + reply.id, "role": "assistant", "content": []object{{"type": "output_text", "text": reply.Text}}})
	}
	for _, call := range reply.Calls {
		item := object{"type": "function_call", "call_id": call.ID, "name": call.Name, "arguments": call.Arguments}
		isFunction := slices.ContainsFunc(request.Tools, func(tool chat.Tool) bool { return tool.Name == call.Name && tool.Parameters != nil })
		if !isFunction && !json.Valid([]byte(call.Arguments)) {
			item = object{"type": "custom_tool_call", "call_id": call.ID, "name": call.Name, "input": call.Arguments}
		}
		if namespace, name, isQualified := strings.Cut(call.Name, "."); isQualified {
			item["namespace"], item["name"] = namespace, name
		}
		items = append(items, item)
	}
	return items
}

// writeResponses always streams.
func writeResponses(w http.ResponseWriter, reply Reply, items []object) {
	w.Header().Set("Content-Type", "text/event-stream")
	event := newEventSender(w)
	response := object{"id": "resp_" + reply.id}
	event("response.created", object{"response": response})
	for index, item := range items {
		if item["type"] == "reasoning" {
			event("response.output_item.added", object{"output_index": index, "item": object{"type": "reasoning", "id": item["id"], "encrypted_content": "incomplete"}})
		}
		event("response.output_item.done", object{"output_index": index, "item": item})
	}
	input := reply.Usage.Input + reply.Usage.CacheRead + reply.Usage.CacheWrite
	response["usage"] = object{
		"input_tokens": input, "output_tokens": reply.Usage.Output, "total_tokens": input + reply.Usage.Output,
		"input_tokens_details": object{"cached_tokens": reply.Usage.CacheRead, "cache_write_tokens": reply.Usage.CacheWrite},
	}
	if reply.Refusal != "" {
		response["error"] = object{"code": reply.Refusal + "_policy", "message": refusalText}
	} else if reply.Truncated {
		response["incomplete_details"] = object{"reason": "max_output_tokens"}
	}
	event("response."+reply.selectStopReason("failed", "incomplete", "completed", "completed"), object{"response": response})
}
