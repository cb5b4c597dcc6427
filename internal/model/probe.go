package model

import (
	"cmp"
	"context"
	"encoding/json"

	"wardcouncil.io/ward/internal/model/chat"
)

// probeTokens lets a reasoning model finish its reasoning and call the tool.
const probeTokens = 1024

// ProbeResult is what a probe found of a model that answered.
type ProbeResult struct {
	// CallsTools is true if the model called the tool with valid arguments and accepted the result. An advisor needs both.
	CallsTools bool
	// Truncated is true if it ran out of tokens, so that a missing call proves nothing.
	Truncated bool
	// Usage is what the probe used.
	Usage chat.Usage
}

// Probe runs a tool loop of two steps, as a review does: the model calls a tool, and then gets the result with the
// opaque state of its reply. An error means that the model cannot be reached or used.
// The call is not forced, since a review's calls are not either.
func Probe(ctx context.Context, client chat.Client) (ProbeResult, error) {
	request := chat.Request{
		System:   "You are checking that tool calls work.",
		Messages: []chat.Message{{Role: chat.RoleUser, Parts: []chat.Part{{Text: `Call the tool "echo" with the word "ready". After its result, write "done".`, Cache: true}}}},
		Tools: []chat.Tool{{
			Name:        "echo",
			Description: "Sends one word back.",
			Parameters:  json.RawMessage(`{"type":"object","properties":{"word":{"type":"string"}},"required":["word"]}`),
		}},
		MaxTokens: probeTokens,
	}
	reply, err := client.Complete(ctx, request, nil)
	probeResult := ProbeResult{Truncated: reply.Truncated, Usage: reply.Usage}
	if err != nil {
		return probeResult, err
	}
	request.Messages = append(request.Messages, reply.Message)
	hasValidCall := false
	for _, call := range reply.Message.Calls {
		var arguments struct{ Word string }
		isValid := call.Name == "echo" && json.Unmarshal([]byte(call.Arguments), &arguments) == nil && arguments.Word != ""
		hasValidCall = hasValidCall || isValid
		result := []chat.Part{{Text: cmp.Or(arguments.Word, "invalid call")}}
		request.Messages = append(request.Messages, chat.Message{Role: chat.RoleTool, CallID: call.ID, IsError: !isValid, Parts: result})
	}
	if !hasValidCall {
		return probeResult, nil
	}
	reply, err = client.Complete(ctx, request, nil)
	probeResult.CallsTools, probeResult.Usage = err == nil, addUsage(probeResult.Usage, reply.Usage)
	return probeResult, err
}
