package model

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/model/chat"
	"wardcouncil.io/ward/test/scripted"
)

func TestAnthropicRequest(t *testing.T) {
	c, server := startServer(t, v1alpha1.ProviderAnthropic, buildEventStream(
		`{"type":"message_start","message":{"content":[]}}`,
		`{"type":"content_block_start","index":0,"content_block":{"type":"thinking","thinking":"","signature":"signed"}}`,
		`{"type":"content_block_start","index":1,"content_block":{"type":"redacted_thinking","data":"sealed"}}`,
		`{"type":"content_block_start","index":2,"content_block":{"type":"tool_use","id":"a","name":"glob","input":{}}}`,
		`{"type":"content_block_start","index":3,"content_block":{"type":"tool_use","id":"b","name":"glob","input":{}}}`,
		`{"type":"message_delta","delta":{"stop_reason":"tool_use"}}`,
	), scripted.Say("ok"))
	request := buildRequest(chat.Part{Text: "shared"}, chat.Part{Text: "\n", Cache: true})
	request.System = "You review."
	reply, err := c.Complete(t.Context(), request, nil)
	require.NoError(t, err)
	failed := chat.Message{Role: chat.RoleTool, CallID: "b", IsError: true, Parts: []chat.Part{{Text: "no", Cache: true}}}
	request.Messages = append(request.Messages, reply.Message, buildToolResult(reply.Message.Calls[0], ""), failed, chat.Message{Role: chat.RoleAssistant})
	_, err = c.Complete(t.Context(), request, nil)
	require.NoError(t, err)

	var sent struct{ System, Messages json.RawMessage }
	require.NoError(t, json.Unmarshal(server.Requests()[1].Body, &sent))
	assert.JSONEq(t, `[{"type":"text","text":"You review.","cache_control":{"type":"ephemeral"}}]`, string(sent.System))
	assert.JSONEq(t, `[
		{"role":"user","content":[
			{"type":"text","text":"shared","cache_control":{"type":"ephemeral"}},
			{"type":"text","text":"\nReview this."}]},
		{"role":"assistant","content":[
			{"type":"thinking","thinking":"","signature":"signed"},
			{"type":"redacted_thinking","data":"sealed"},
			{"type":"tool_use","id":"a","name":"glob","input":{}},
			{"type":"tool_use","id":"b","name":"glob","input":{}}]},
		{"role":"user","content":[
			{"type":"tool_result","tool_use_id":"a","content":[{"type":"text","text":"(no output)"}]},
			{"type":"tool_result","tool_use_id":"b","is_error":true,"content":[{"type":"text","text":"no"}],"cache_control":{"type":"ephemeral"}}]}
	]`, string(sent.Messages))
}

func TestFailedCallKeepsReportedUsage(t *testing.T) {
	c, _ := startServer(t, v1alpha1.ProviderAnthropic, buildEventStream(`{"type":"message_start","message":{"usage":{"input_tokens":900}}}`))
	reply, err := c.Complete(t.Context(), buildRequest(), nil)
	require.ErrorContains(t, err, "ended before")
	assert.Equal(t, chat.Usage{Input: 900}, reply.Usage)
}
