package model

import (
	"bytes"
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/model/chat"
	"wardcouncil.io/ward/test/scripted"
)

// captureBody returns the request body of a chat completions client that has the defaults of hostURL, and calls a loopback server.
func captureBody(t *testing.T, hostURL string, request chat.Request) string {
	t.Helper()
	server := scripted.Start(t, scripted.Sequence(scripted.Say("ok")))
	spec := buildSpec(v1alpha1.ProviderOpenAI, server.URL)
	spec.API = v1alpha1.APIChat
	c, err := newClient(spec, Credentials{}, getHostDefaults(hostURL))
	require.NoError(t, err)
	_, err = c.Complete(t.Context(), request, nil)
	require.NoError(t, err)
	return string(server.Requests()[0].Body)
}

func TestDefaultAPIDependsOnBaseURL(t *testing.T) {
	for url, expected := range map[string]string{
		"":                             "/responses",
		"https://eu.api.openai.com/v1": "/responses",
		"https://acme.openai.azure.com/openai/v1":                     "/responses",
		"https://acme.openai.azure.us/openai/v1":                      "/responses",
		"https://acme.services.ai.azure.com/openai/v1/":               "/responses",
		"https://Acme.cognitiveservices.azure.com/openai/v1":          "/responses",
		"https://acme.openai.azure.com/openai/deployments/main":       "/chat/completions",
		"https://acme.services.ai.azure.com/models":                   "/chat/completions",
		"https://api.openai.com/v1/chat/completions":                  "/chat/completions",
		"https://acme.openai.azure.com/openai/v1?api-version=preview": "/responses",
		"https://api.openai.com.example/v1":                           "/chat/completions",
		"https://api.deepseek.com/v1":                                 "/chat/completions",
		"http://localhost:11434/v1":                                   "/chat/completions",
	} {
		server := scripted.Start(t, scripted.Sequence(scripted.Say("ok")))
		c, err := newClient(buildSpec(v1alpha1.ProviderOpenAI, server.URL), Credentials{}, getHostDefaults(url))
		require.NoError(t, err)
		_, err = c.Complete(t.Context(), buildRequest(), nil)
		require.NoError(t, err)
		assert.Equal(t, expected, server.Requests()[0].Path, url)
	}
}

func TestOutputLimitIsFirstSentAsMaxTokens(t *testing.T) {
	body := captureBody(t, "http://localhost:11434/v1", chat.Request{MaxTokens: 9})
	assert.Contains(t, body, `"max_tokens":9`)
	assert.NotContains(t, body, "max_completion_tokens")
}

func TestRejectedMaxTokensIsReplacedByMaxCompletionTokens(t *testing.T) {
	server := scripted.Start(t, func(request scripted.Request) scripted.Reply {
		if bytes.Contains(request.Body, []byte(`"max_tokens"`)) {
			return scripted.Fail(400, "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.")
		}
		return scripted.Say("ok")
	})
	c := newTestClient(t, buildSpec(v1alpha1.ProviderOpenAI, server.URL), "")
	for range 2 {
		_, err := c.Complete(t.Context(), buildRequest(), nil)
		require.NoError(t, err)
	}
	require.Len(t, server.Requests(), 3)
	assert.Equal(t, 512, server.Requests()[2].MaxTokens)
}

func TestChatCacheHintsGoOnlyToOpenAIHosts(t *testing.T) {
	request := buildRequest(chat.Part{Text: "shared", Cache: true})
	body := captureBody(t, "https://acme.openai.azure.com/openai/v1", request)
	assert.Contains(t, body, `"text":"shared","prompt_cache_breakpoint":{"mode":"explicit"}`)
	assert.Contains(t, body, `"prompt_cache_key":"ward-`)
	body = captureBody(t, "http://localhost:8080", request)
	assert.Contains(t, body, `"content":"sharedReview this."`)
	assert.NotContains(t, body, "prompt_cache")
}

func TestDeepSeekGetsReasoningOnEveryAssistantMessage(t *testing.T) {
	request := chat.Request{Messages: []chat.Message{{Role: chat.RoleAssistant, Reasoning: json.RawMessage(`[{"thinking":"of another provider"}]`)}}}
	assert.Contains(t, captureBody(t, "https://api.deepseek.com", request), `"reasoning_content":""`)
	assert.NotContains(t, captureBody(t, "", request), "reasoning")
}

func TestOpenAIUsage(t *testing.T) {
	const done = `{"choices":[{"delta":{"content":"12345678"},"finish_reason":"stop"}]}`
	const plain = `{"choices":[],"usage":{"prompt_tokens":100,"completion_tokens":5}}`
	for name, test := range map[string]struct {
		reply    scripted.Reply
		expected chat.Usage
	}{
		"DeepSeek": {buildEventStream(done, `{"usage":{"prompt_tokens":100,"completion_tokens":5,"prompt_cache_hit_tokens":64}}`), chat.Usage{Input: 36, CacheRead: 64, Output: 5}},
		"Gemini":   {buildEventStream(done, `{"usage":{"prompt_tokens":100,"completion_tokens":5,"total_tokens":150}}`), chat.Usage{Input: 100, Output: 50}},
		"repeated": {buildEventStream(plain, plain, done), chat.Usage{Input: 100, Output: 5}},
		"negative": {buildEventStream(done, `{"usage":{"prompt_tokens":-100,"completion_tokens":5}}`), chat.Usage{Output: 5}},
		"absent":   {buildEventStream(done, "[DONE]"), chat.Usage{Input: 4, Output: 3}},
	} {
		c, _ := startServer(t, v1alpha1.ProviderOpenAI, test.reply)
		reply, err := c.Complete(t.Context(), buildRequest(), nil)
		require.NoError(t, err, name)
		assert.Equal(t, test.expected, reply.Usage, name)
	}
}

func TestCallsWithoutIndexOrID(t *testing.T) {
	c, server := startServer(t, v1alpha1.ProviderOpenAI, buildEventStream(
		`{"choices":[{"delta":{"reasoning":"hm","tool_calls":[{"id":"a","function":{"name":"read","arguments":"{}"}},{"id":"b","function":{"name":"grep","arguments":"{"}}]}}]}`,
		`{"choices":[{"delta":{"tool_calls":[{"function":{"arguments":"}"}},{"index":2,"function":{"name":"glob"}}]},"finish_reason":"stop"}]}`,
	))
	reply, err := c.Complete(t.Context(), buildRequest(), nil)
	require.NoError(t, err)
	require.Len(t, reply.Message.Calls, 3)
	assert.Equal(t, []chat.Call{{ID: "a", Name: "read", Arguments: "{}"}, {ID: "b", Name: "grep", Arguments: "{}"}}, reply.Message.Calls[:2])
	assert.NotEmpty(t, reply.Message.Calls[2].ID)
	_, err = c.Complete(t.Context(), chat.Request{Messages: []chat.Message{reply.Message}}, nil)
	require.NoError(t, err)
	assert.Contains(t, string(server.Requests()[1].Body), `"reasoning":"hm"`)
}

// replayReply serves first, sends its message back, and returns field ("messages" or "input") of that second request.
func replayReply(t *testing.T, provider string, first scripted.Reply, field string) string {
	t.Helper()
	c, server := startServer(t, provider, first, scripted.Say("ok"))
	reply, err := c.Complete(t.Context(), buildRequest(), nil)
	require.NoError(t, err)
	_, err = c.Complete(t.Context(), chat.Request{Messages: []chat.Message{reply.Message}}, nil)
	require.NoError(t, err)
	var body map[string]json.RawMessage
	require.NoError(t, json.Unmarshal(server.Requests()[1].Body, &body))
	return string(body[field])
}

func buildDeltaStream(deltas ...string) scripted.Reply {
	var chunks []string
	for _, delta := range deltas {
		chunks = append(chunks, `{"choices":[{"delta":`+delta+`}]}`)
	}
	return buildEventStream(append(chunks, `{"choices":[{"finish_reason":"stop"}]}`)...)
}

func TestChatExtraFieldsAreReassembled(t *testing.T) {
	const function = `"function":{"name":"read","arguments":"{}"}`
	for name, test := range map[string]struct {
		deltas   []string
		expected string
	}{
		"fragments":       {[]string{`{"reasoning_text":"a"}`, `{"reasoning_text":"a"}`, `{"reasoning_text":"b"}`}, `"reasoning_text":"aab"`},
		"equal fragments": {[]string{`{"reasoning_content":"ha"}`, `{"reasoning_content":"ha"}`}, `"reasoning_content":"haha"`},
		"equal fragments in an element": {
			[]string{`{"details":[{"type":"t","text":"ha"}]}`, `{"details":[{"type":"t","text":"ha"}]}`}, `"details":[{"type":"t","text":"haha"}]`,
		},
		"repeated value": {[]string{`{"reasoning_opaque":"c2ln"}`, `{"reasoning_opaque":"c2ln"}`, `{"reasoning_opaque":null}`}, `"reasoning_opaque":"c2ln"`},
		"unknown field":  {[]string{`{"a.b":{"n":12345678901234567890,"on":true},"empty":"","none":[]}`}, `"a.b":{"n":12345678901234567890,"on":true}`},
		"on the message": {[]string{`{"extra_content":{"google":{"thought_signature":"s"}}}`}, `"extra_content":{"google":{"thought_signature":"s"}}`},
		"before its call": {
			[]string{`{"tool_calls":[{"extra_content":{"s":"1"}}]}`, `{"tool_calls":[{"id":"a",` + function + `}]}`, `{"tool_calls":[{"id":"b",` + function + `}]}`},
			`"tool_calls":[{"id":"a","type":"function",` + function + `,"extra_content":{"s":"1"}},{"id":"b","type":"function",` + function + `}]`,
		},
		"reused index": {
			[]string{
				`{"details":[{"index":0,"text":"a"}]}`, `{"details":[{"index":0,"text":"b","signature":"1"}]}`, `{"details":[{"index":0,"text":"c"}]}`,
				`{"details":[{"index":1,"data":"x"}]}`, `{"details":[{"index":1,"data":"y"}]}`,
			},
			`"details":[{"index":0,"text":"ab","signature":"1"},{"index":0,"text":"c"},{"index":1,"data":"x"},{"index":1,"data":"y"}]`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			assert.JSONEq(t, `[{"role":"assistant","content":"",`+test.expected+`}]`, replayReply(t, v1alpha1.ProviderOpenAI, buildDeltaStream(test.deltas...), "messages"))
		})
	}
}

func TestCallsWithNeitherIndexNorIDStayDistinct(t *testing.T) {
	const delta = `{"tool_calls":[{"function":{"name":"read","arguments":"{}"}}]}`
	c, _ := startServer(t, v1alpha1.ProviderOpenAI, buildDeltaStream(delta, delta))
	reply, err := c.Complete(t.Context(), buildRequest(), nil)
	require.NoError(t, err)
	assert.Len(t, reply.Message.Calls, 2)
}

func TestRejectedExtraFieldIsOmitted(t *testing.T) {
	c, server := startServer(t, v1alpha1.ProviderOpenAI,
		buildDeltaStream(`{"channel":"analysis","reasoning":"hm"}`), scripted.Fail(400, "property 'channel' is unsupported with reasoning_effort"), scripted.Say("ok"))
	reply, err := c.Complete(t.Context(), buildRequest(), nil)
	require.NoError(t, err)
	_, err = c.Complete(t.Context(), chat.Request{Messages: []chat.Message{reply.Message}}, nil)
	require.NoError(t, err)
	assert.NotContains(t, string(server.Requests()[2].Body), "channel")
	assert.Contains(t, string(server.Requests()[2].Body), `"reasoning":"hm"`)
}
