package agentcli

import (
	"encoding/json"
	"fmt"

	"wardcouncil.io/ward/internal/model/chat"
)

// codexState is the content of Message.Reasoning: the items of a response, in order, with its encrypted reasoning.
type codexState struct {
	Items []json.RawMessage `json:"codexItems"`
}

// buildCodexItems converts messages to input items of the Responses API.
func buildCodexItems(messages []chat.Message) []any {
	var items []any
	for _, message := range messages {
		var state codexState
		_ = json.Unmarshal(message.Reasoning, &state) // another provider's state leaves Items empty
		switch {
		case message.Role == chat.RoleTool:
			items = append(items, object{"type": "function_call_output", "call_id": message.CallID, "output": message.Text()})
		case message.Role == chat.RoleUser:
			items = append(items, newMessageItem(message, "input_text"))
		case len(state.Items) > 0:
			for _, item := range state.Items {
				items = append(items, item)
			}
		default:
			if message.Text() != "" {
				items = append(items, newMessageItem(message, "output_text"))
			}
			for _, call := range message.Calls {
				items = append(items, object{"type": "function_call", "call_id": call.ID, "name": call.Name, "arguments": call.Arguments})
			}
		}
	}
	return items
}

func newMessageItem(message chat.Message, contentType string) object {
	return object{"type": "message", "role": message.Role, "content": []object{{"type": contentType, "text": message.Text()}}}
}

// parseCodexItems converts the items of a turn, and skips those that the model did not write.
func parseCodexItems(items []json.RawMessage) (chat.Message, error) {
	var texts []string
	var calls []chat.Call
	var state codexState
	hasReasoning, hasCustomCall := false, false
	for _, raw := range items {
		var item struct {
			Type, Name, Input string
			Role              chat.Role
			CallID            string `json:"call_id"`
			Arguments         json.RawMessage
			Content           []struct{ Text string }
		}
		if err := json.Unmarshal(raw, &item); err != nil {
			return chat.Message{}, fmt.Errorf("invalid response item: %w", err)
		}
		switch {
		case item.Type == "reasoning":
			hasReasoning = true
		case item.Type == "message" && item.Role == chat.RoleAssistant:
			for _, part := range item.Content {
				texts = append(texts, part.Text)
			}
		case item.Type == "function_call":
			calls = append(calls, chat.Call{ID: item.CallID, Name: item.Name, Arguments: unquoteJSON(item.Arguments, "{}")})
		case item.Type == "custom_tool_call":
			hasCustomCall = true
			calls = append(calls, chat.Call{ID: item.CallID, Name: item.Name, Arguments: item.Input})
		default:
			continue
		}
		state.Items = append(state.Items, raw)
	}
	message := newAssistantMessage(texts, calls)
	// A custom call is replayed as a function call, to match the type of its output item.
	if !hasReasoning || hasCustomCall {
		return message, nil
	}
	var err error
	message.Reasoning, err = json.Marshal(state)
	return message, err
}
