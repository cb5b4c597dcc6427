package scripted

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"wardcouncil.io/ward/internal/model/chat"
)

const (
	claudeOutputTool    = "StructuredOutput"
	conversationHeading = "\n\n# Conversation format\n"
)

// AdaptCLI lets script answer requests of the providers claude-cli and codex-cli as it answers those of any other:
// it sees Ward's system prompt, tools and messages, and replies with text and calls of Ward's tools.
// Other requests, such as those of the watched agent, reach script unchanged.
func AdaptCLI(script Script) Script {
	return func(request Request) Reply {
		switch {
		case isCodexCLIRequest(request):
			return script(decodeCodexRequest(request))
		case !isClaudeCLIRequest(request):
			return script(request)
		}
		reply := script(decodeClaudeRequest(request))
		if len(reply.Calls) == 0 || !request.HasTool(claudeOutputTool) {
			return reply
		}
		var calls []object
		for _, call := range reply.Calls {
			var arguments any = call.Arguments
			if json.Valid([]byte(call.Arguments)) {
				arguments = json.RawMessage(call.Arguments)
			}
			calls = append(calls, object{"name": call.Name, "arguments": arguments})
		}
		reply.Calls = []chat.Call{Call(claudeOutputTool, object{"calls": calls})}
		return reply
	}
}

// IsCLIRequest reports whether Ward sent request through Claude Code or Codex. It also accepts what AdaptCLI passes to its script.
func IsCLIRequest(request Request) bool {
	return isClaudeCLIRequest(request) || isCodexCLIRequest(request)
}

func isClaudeCLIRequest(request Request) bool {
	return request.Protocol == Anthropic && strings.Contains(getClaudeSystemPrompt(request), conversationHeading)
}

func isCodexCLIRequest(request Request) bool {
	return request.Protocol == Responses && request.Header.Get("Originator") == "ward"
}

// getClaudeSystemPrompt returns the last system block, which follows Claude Code's own.
func getClaudeSystemPrompt(request Request) string {
	var body struct{ System []struct{ Text string } }
	if json.Unmarshal(request.Body, &body) != nil || len(body.System) == 0 {
		return ""
	}
	return body.System[len(body.System)-1].Text
}

func decodeClaudeRequest(request Request) Request {
	prompt := getClaudeSystemPrompt(request)
	index := strings.LastIndex(prompt, conversationHeading)
	wireMessages := request.Messages
	request.System, request.Tools, request.Messages = prompt[:index], nil, nil
	for line := range strings.Lines(prompt[index:]) {
		var tool chat.Tool
		if json.Unmarshal([]byte(line), &tool) == nil {
			request.Tools = append(request.Tools, tool)
		}
	}
	for _, wireMessage := range wireMessages {
		for _, part := range wireMessage.Parts {
			var record struct {
				Role     chat.Role
				ID, Text string
				IsError  bool
				Calls    []struct {
					ID, Name  string
					Arguments json.RawMessage
				}
			}
			if json.Unmarshal([]byte(part.Text), &record) != nil {
				continue
			}
			part.Text = record.Text
			if record.Role == chat.RoleUser && request.Last().Role == chat.RoleUser {
				last := &request.Messages[len(request.Messages)-1]
				last.Parts = append(last.Parts, part)
				continue
			}
			message := chat.Message{Role: record.Role, Parts: []chat.Part{part}, CallID: record.ID, IsError: record.IsError}
			for _, call := range record.Calls {
				message.Calls = append(message.Calls, chat.Call{ID: call.ID, Name: call.Name, Arguments: string(call.Arguments)})
			}
			request.Messages = append(request.Messages, message)
		}
	}
	return request
}

// codexTool is a tool definition, or a namespace of them.
type codexTool struct {
	chat.Tool

	Type  string
	Tools []codexTool
}

// decodeCodexRequest reads the tools and instructions, which Codex sends as input items for most models.
func decodeCodexRequest(request Request) Request {
	var body struct {
		Instructions string
		Tools        []codexTool
		Input        []struct {
			Role    string
			Tools   []codexTool
			Content []struct{ Text string }
		}
	}
	if err := json.Unmarshal(request.Body, &body); err != nil {
		panic("cannot decode the request of codex-cli: " + err.Error())
	}
	request.System, request.Tools = body.Instructions, flattenCodexTools(body.Tools)
	for _, item := range body.Input {
		request.Tools = append(request.Tools, flattenCodexTools(item.Tools)...)
		if item.Role == "developer" && len(item.Content) > 0 {
			request.System += item.Content[0].Text
		}
	}
	request.Messages = slices.DeleteFunc(slices.Clone(request.Messages), func(message chat.Message) bool {
		return message.Role == chat.RoleUser && (message.Text() == "" || message.Text() == request.System)
	})
	return request
}

// flattenCodexTools names a hosted tool, which has no name, by its type.
func flattenCodexTools(definitions []codexTool) []chat.Tool {
	var tools []chat.Tool
	for _, definition := range definitions {
		if definition.Type == "namespace" {
			tools = append(tools, flattenCodexTools(definition.Tools)...)
			continue
		}
		definition.Name = cmp.Or(definition.Name, definition.Type)
		tools = append(tools, definition.Tool)
	}
	return tools
}
