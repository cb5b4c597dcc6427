package scripted

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"wardcouncil.io/ward/internal/model/chat"
)

// Protocol is a provider's wire format.
type Protocol string

// The protocols that the server speaks.
const (
	OpenAI    Protocol = "openai"
	Anthropic Protocol = "anthropic"
	Responses Protocol = "responses"
)

// Request is a call in the same form for both protocols. Each tool result is a message of its own.
type Request struct {
	chat.Request

	Protocol Protocol
	Model    string
	Stream   bool
	Path     string
	RawQuery string
	Header   http.Header
	Body     []byte
}

// Text is the system prompt, the messages and the arguments of their calls, with a newline after each.
func (r Request) Text() string {
	var text strings.Builder
	text.WriteString(r.System + "\n")
	for _, message := range r.Messages {
		text.WriteString(message.Text() + "\n")
		for _, call := range message.Calls {
			text.WriteString(call.Arguments + "\n")
		}
	}
	return text.String()
}

// Contains reports whether Text holds the given text.
func (r Request) Contains(text string) bool { return strings.Contains(r.Text(), text) }

// HasTool reports whether the tool is on offer.
func (r Request) HasTool(name string) bool {
	return slices.ContainsFunc(r.Tools, func(tool chat.Tool) bool { return tool.Name == name })
}

// Last is the newest message.
func (r Request) Last() chat.Message {
	if len(r.Messages) == 0 {
		return chat.Message{}
	}
	return r.Messages[len(r.Messages)-1]
}

// LastToolResult is the newest tool result since the model last spoke, if there is one.
func (r Request) LastToolResult() (string, bool) {
	for _, message := range slices.Backward(r.Messages) {
		if message.Role == chat.RoleAssistant {
			break
		}
		if message.Role == chat.RoleTool {
			return message.Text(), true
		}
	}
	return "", false
}

// Calls lists the tool calls that the model has made so far.
func (r Request) Calls() []chat.Call {
	var calls []chat.Call
	for _, message := range r.Messages {
		calls = append(calls, message.Calls...)
	}
	return calls
}

// wireRequest has the fields of both protocols, which do not clash.
type wireRequest struct {
	Model               string                  `json:"model"`
	Stream              bool                    `json:"stream"`
	MaxTokens           int                     `json:"max_tokens"`
	MaxCompletionTokens int                     `json:"max_completion_tokens"`
	MaxOutputTokens     int                     `json:"max_output_tokens"`
	Instructions        string                  `json:"instructions"`
	Reasoning           struct{ Effort string } `json:"reasoning"`
	ReasoningEffort     string                  `json:"reasoning_effort"`
	OutputConfig        struct{ Effort string } `json:"output_config"`
	System              blocks                  `json:"system"`
	Messages            []wireMessage           `json:"messages"`
	Input               []responseItem          `json:"input"`
	Tools               []struct {
		Function    *chat.Tool      `json:"function"`
		Name        string          `json:"name"`
		Description string          `json:"description"`
		InputSchema json.RawMessage `json:"input_schema"`
		Parameters  json.RawMessage `json:"parameters"`
	} `json:"tools"`
}

type wireMessage struct {
	Role       chat.Role       `json:"role"`
	Content    blocks          `json:"content"`
	Reasoning  json.RawMessage `json:"reasoning_content"`
	ToolCallID string          `json:"tool_call_id"`
	ToolCalls  []struct {
		ID       string                           `json:"id"`
		Function struct{ Name, Arguments string } `json:"function"`
	} `json:"tool_calls"`
}

type block struct {
	Type         string          `json:"type"`
	Text         string          `json:"text"`
	Thinking     json.RawMessage `json:"thinking"`
	CacheControl *struct{}       `json:"cache_control"`
	Breakpoint   *struct{}       `json:"prompt_cache_breakpoint"`
	ID           string          `json:"id"`
	Name         string          `json:"name"`
	Input        json.RawMessage `json:"input"`
	ToolUseID    string          `json:"tool_use_id"`
	IsError      bool            `json:"is_error"`
	Content      blocks          `json:"content"`
}

// blocks is content, which both protocols allow to be a plain string.
type blocks []block

func (b *blocks) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		return json.Unmarshal(data, (*[]block)(b))
	}
	*b = blocks{{Type: "text"}}
	return json.Unmarshal(data, &(*b)[0].Text)
}

func (b blocks) listTextParts() []chat.Part {
	var parts []chat.Part
	for _, block := range b {
		if strings.HasSuffix(block.Type, "text") {
			parts = append(parts, chat.Part{Text: block.Text, Cache: block.CacheControl != nil || block.Breakpoint != nil})
		}
	}
	return parts
}

func parseRequest(protocol Protocol, r *http.Request, body []byte) (Request, error) {
	var wire wireRequest
	if err := json.Unmarshal(body, &wire); err != nil {
		return Request{}, err
	}
	request := Request{Protocol: protocol, Model: wire.Model, Stream: wire.Stream, Path: r.URL.Path, RawQuery: r.URL.RawQuery, Header: r.Header, Body: body}
	request.System = wire.Instructions + chat.Message{Parts: wire.System.listTextParts()}.Text()
	request.MaxTokens = max(wire.MaxTokens, wire.MaxCompletionTokens, wire.MaxOutputTokens)
	request.ReasoningEffort = wire.ReasoningEffort + wire.OutputConfig.Effort + wire.Reasoning.Effort
	for _, tool := range wire.Tools {
		if tool.Function == nil {
			tool.Function = &chat.Tool{Name: tool.Name, Description: tool.Description, Parameters: append(tool.InputSchema, tool.Parameters...)}
		}
		request.Tools = append(request.Tools, *tool.Function)
	}
	for _, message := range wire.Messages {
		if message.Role == "system" || message.Role == "developer" {
			request.System += chat.Message{Parts: message.Content.listTextParts()}.Text()
			continue
		}
		request.Messages = append(request.Messages, message.toChatMessages()...)
	}
	for _, item := range wire.Input {
		request.Messages = append(request.Messages, item.toChatMessages()...)
	}
	return request, nil
}

func (m wireMessage) toChatMessages() []chat.Message {
	var results []chat.Message
	message := chat.Message{Role: m.Role, Parts: m.Content.listTextParts(), Reasoning: m.Reasoning, CallID: m.ToolCallID}
	for _, call := range m.ToolCalls {
		message.Calls = append(message.Calls, chat.Call{ID: call.ID, Name: call.Function.Name, Arguments: call.Function.Arguments})
	}
	for _, block := range m.Content {
		switch block.Type {
		case "thinking":
			message.Reasoning = block.Thinking
		case "tool_use":
			message.Calls = append(message.Calls, chat.Call{ID: block.ID, Name: block.Name, Arguments: string(block.Input)})
		case "tool_result":
			results = append(results, chat.Message{Role: chat.RoleTool, Parts: block.Content.listTextParts(), CallID: block.ToolUseID, IsError: block.IsError})
		}
	}
	if len(results) > 0 && len(message.Parts) == 0 {
		return results
	}
	return append(results, message)
}
