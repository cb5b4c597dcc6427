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

func TestResponsesRequest(t *testing.T) {
	c, server := startServer(t, v1alpha1.APIResponses, scripted.Say("ok"))
	request := buildRequest(chat.Part{Text: "shared", Cache: true})
	request.System, request.ReasoningEffort, request.Tools = "You review.", "low", []chat.Tool{readTool}
	call := chat.Call{ID: "1", Name: "read", Arguments: "{"}
	request.Messages = append(request.Messages, chat.Message{Role: chat.RoleAssistant, Parts: []chat.Part{{Text: "Reading."}}, Calls: []chat.Call{call}}, buildToolResult(call, ""))
	_, err := c.Complete(t.Context(), request, nil)
	require.NoError(t, err)

	body := string(server.Requests()[0].Body)
	assert.Contains(t, body, readSchema, "the order of properties is kept")
	assert.JSONEq(t, `{
		"model":"m","stream":true,"store":false,"max_output_tokens":512,"instructions":"You review.","reasoning":{"effort":"low"},
		"include":["reasoning.encrypted_content"],"prompt_cache_key":"`+computeCacheKey(request)+`",
		"tools":[{"type":"function","name":"read","description":"Reads.","strict":false,"parameters":`+readSchema+`}],
		"input":[
			{"role":"user","content":[{"type":"input_text","text":"shared","prompt_cache_breakpoint":{"mode":"explicit"}},{"type":"input_text","text":"Review this."}]},
			{"role":"assistant","content":"Reading."},
			{"type":"function_call","call_id":"1","name":"read","arguments":"{}"},
			{"type":"function_call_output","call_id":"1","output":""}]}`, body)
}

func TestCacheKeyDependsOnTheSharedPrefixOnly(t *testing.T) {
	key := computeCacheKey(buildRequest(chat.Part{Text: "shared"}, chat.Part{Text: "first advisor"}))
	assert.Equal(t, key, computeCacheKey(buildRequest(chat.Part{Text: "shared"}, chat.Part{Text: "second advisor"})))
	assert.NotEqual(t, key, computeCacheKey(buildRequest(chat.Part{Text: "other"})))
}

func TestResponsesOutputItemsAreSentBack(t *testing.T) {
	const (
		reasoning = `{"type":"reasoning","id":"rs_1","summary":[],"encrypted_content":"e"}`
		message   = `{"type":"message","id":"msg_1","role":"assistant","phase":"commentary","content":[{"type":"output_text","text":"a"}]}`
		call      = `{"type":"function_call","id":"fc_1","call_id":"1","name":"read","arguments":"{}","namespace":"n"}`
	)
	buildFinalEvent := func(items string) string {
		return `{"type":"response.completed","response":{"output":[` + items + `]}}`
	}
	buildItemEvent := func(index, item string) string {
		return `{"type":"response.output_item.done","output_index":` + index + `,"item":` + item + `}`
	}
	all := reasoning + "," + message + "," + call
	for name, test := range map[string]struct {
		reply    scripted.Reply
		expected string
	}{
		"final response only": {buildEventStream(buildFinalEvent(all)), all},
		"events out of order": {buildEventStream(buildItemEvent("2", call), buildItemEvent("0", reasoning), buildItemEvent("1", message), buildFinalEvent("")), all},
		"trailing reasoning":  {buildEventStream(buildFinalEvent(message + "," + reasoning)), message},
		"encrypted content in the final response only": {
			buildEventStream(buildItemEvent("0", `{"type":"reasoning","id":"rs_1","summary":[]}`), buildItemEvent("1", message), buildItemEvent("2", call), buildFinalEvent(all)), all,
		},
		"no encrypted content": {
			buildEventStream(buildFinalEvent(`{"type":"reasoning","id":"rs_1","summary":[]},` + call)),
			`{"type":"function_call","call_id":"1","name":"read","arguments":"{}","namespace":"n"}`,
		},
	} {
		assert.JSONEq(t, "["+test.expected+"]", replayReply(t, v1alpha1.APIResponses, test.reply, "input"), name)
	}
}

func TestResponsesFailures(t *testing.T) {
	for event, expected := range map[string]struct {
		kind    chat.ErrorKind
		message string
	}{
		`{"type":"error","code":"rate_limit_exceeded","message":"Slow down."}`:                                                          {chat.RateLimited, "Slow down."},
		`{"type":"response.failed","response":{"error":{"code":"server_error","message":"Oops."}}}`:                                     {chat.Transient, "Oops."},
		`{"type":"response.failed","response":{"error":{"code":"context_length_exceeded","message":"Too long."}}}`:                      {chat.Overflow, "Too long."},
		`{"type":"response.incomplete","response":{"incomplete_details":{"reason":"reasoning_deadline_exceeded"}}}`:                     {chat.Transient, "reasoning_deadline_exceeded"},
		`{"type":"response.incomplete","response":{}}`:                                                                                  {chat.Transient, "incomplete"},
		`{"type":"response.completed","response":{"output":[{"type":"message","content":[{"type":"refusal","refusal":"I cannot."}]}]}}`: {chat.Refused, "I cannot."},
	} {
		c, _ := startServer(t, v1alpha1.APIResponses, buildEventStream(event))
		failure := requireCallError(t, c)
		assert.Equal(t, expected.kind, failure.Kind, event)
		assert.Contains(t, failure.Message, expected.message)
	}
}

func TestResponsesStartsAfterThePromptIsRead(t *testing.T) {
	c, _ := startServer(t, v1alpha1.APIResponses, buildEventStream(`{"type":"response.created"}`, `{"type":"response.in_progress"}`))
	_, err := c.Complete(t.Context(), buildRequest(), func() { t.Error("started was called before any output") })
	require.ErrorContains(t, err, "ended before")
}

func TestOptionalFieldStaysOmittedOnlyAfterASuccess(t *testing.T) {
	rejection := scripted.Fail(400, "Encrypted content is not supported with this model.")
	c, server := startServer(t, v1alpha1.APIResponses, rejection, rejection, rejection, scripted.Say("ok"))
	assert.Equal(t, chat.Permanent, requireCallError(t, c).Kind)
	for range 2 {
		_, err := c.Complete(t.Context(), buildRequest(), nil)
		require.NoError(t, err)
	}
	var hasInclude []bool
	for _, request := range server.Requests() {
		var body struct{ Include []string }
		require.NoError(t, json.Unmarshal(request.Body, &body))
		hasInclude = append(hasInclude, body.Include != nil)
	}
	assert.Equal(t, []bool{true, false, true, false, false}, hasInclude)
}
