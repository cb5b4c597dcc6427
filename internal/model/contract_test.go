package model

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/internal/model/chat"
	"wardcouncil.io/ward/test/scripted"
)

// hostURLs are the base URLs whose defaults apply to each mock. They are never dialled.
var hostURLs = map[string]string{
	"openai-responses": openAIURL, "openai-chat": openAIURL,
	"azure-responses": "https://acme.services.ai.azure.com/openai/v1", "azure-chat": "https://acme.openai.azure.com/openai/v1",
	"deepseek": "https://api.deepseek.com/v1",
}

func startProvider(t *testing.T, provider scripted.Provider, script scripted.Script) (chat.Client, *scripted.Server) {
	t.Helper()
	server := scripted.StartProvider(t, provider, script)
	spec := provider.BuildSpec(server)
	spec.ContextWindow, spec.MaxOutputTokens = 128000, 512
	if provider.Name == scripted.OpenAIChatProvider.Name {
		spec.ReasoningEffort = "none"
	}
	c, err := newClient(spec, Credentials{Key: testKey}, getHostDefaults(cmp.Or(hostURLs[provider.Name], spec.BaseURL)))
	require.NoError(t, err)
	return c, server
}

func forEachMock(t *testing.T, test func(t *testing.T, provider scripted.Provider)) {
	t.Helper()
	for _, provider := range scripted.ListProviders() {
		t.Run(provider.Name, func(t *testing.T) { test(t, provider) })
	}
}

func buildReviewRequest(transcript string) chat.Request {
	request := buildRequest(chat.Part{Text: "Guidance.\n", Cache: true}, chat.Part{Text: transcript, Cache: true})
	request.System, request.Tools = strings.Repeat("You review the work of a coding agent. ", 120), []chat.Tool{readTool}
	return request
}

// runStep completes request, and appends the reply and toolResult for each of its calls.
func runStep(t *testing.T, c chat.Client, request *chat.Request, toolResult string) chat.Reply {
	t.Helper()
	reply, err := c.Complete(t.Context(), *request, nil)
	require.NoError(t, err)
	request.Messages = append(request.Messages, reply.Message)
	for _, call := range reply.Message.Calls {
		request.Messages = append(request.Messages, buildToolResult(call, toolResult))
	}
	return reply
}

var parallelReads = scripted.Reply{
	Reasoning: "Two files <matter> & 需要看.", Text: "Looking.",
	Calls: []chat.Call{scripted.Call("read", `{"path":"a.go"}`), scripted.Call("read", `{"path":"b.go"}`)},
}

func TestContractToolLoop(t *testing.T) {
	forEachMock(t, func(t *testing.T, provider scripted.Provider) {
		final := scripted.Reply{Text: "Nothing to report.", Usage: chat.Usage{Input: 500, CacheRead: 2000, Output: 40}}
		c, server := startProvider(t, provider, scripted.Sequence(parallelReads, scripted.Use("read", `{"path":`), scripted.Say("Prose."), final))
		request := buildReviewRequest("The agent edited a.go.")

		reply := runStep(t, c, &request, "package a")
		assert.Equal(t, "Looking.", reply.Message.Text())
		require.Len(t, reply.Message.Calls, 2)
		assert.JSONEq(t, `{"path":"b.go"}`, reply.Message.Calls[1].Arguments)
		firstStepRequests := len(server.Requests())

		assert.Len(t, runStep(t, c, &request, "").Message.Calls, 1)
		runStep(t, c, &request, "")
		request.Messages = append(request.Messages, chat.Message{Role: chat.RoleUser, Parts: []chat.Part{{Text: "Conclude."}}})
		reply = runStep(t, c, &request, "")
		assert.Equal(t, final.Text, reply.Message.Text())
		assert.Equal(t, final.Usage.Output, reply.Usage.Output)
		if provider.Name != "ollama" {
			assert.Equal(t, final.Usage, reply.Usage)
		}

		requests := server.Requests()
		require.Len(t, requests, firstStepRequests+3, "only the first step may have a field rejected")
		last := requests[len(requests)-1]
		assert.Len(t, last.Calls(), 3)
		assert.Equal(t, 512, last.MaxTokens)
		assert.True(t, last.Contains("package a") && last.Contains("Prose."))
	})
}

func TestContractMocksRejectAToolLoopWithoutItsState(t *testing.T) {
	for _, provider := range []scripted.Provider{scripted.AnthropicProvider, scripted.GeminiProvider, scripted.OpenRouterProvider, scripted.DeepSeekProvider} {
		c, _ := startProvider(t, provider, scripted.Sequence(parallelReads))
		request := buildReviewRequest("The agent edited a.go.")
		runStep(t, c, &request, "package a")
		request.Messages[1].Reasoning = nil
		assert.Regexp(t, `^HTTP 400 Bad Request: [^{]*(thinking|thought_signature)[^{]*$`, requireBadRequest(t, c, request), provider.Name)
	}
}

func TestContractMocksRejectReorderedState(t *testing.T) {
	for _, provider := range []scripted.Provider{scripted.AnthropicProvider, scripted.OpenAIResponsesProvider, scripted.AzureResponsesProvider} {
		c, _ := startProvider(t, provider, scripted.Sequence(parallelReads))
		request := buildReviewRequest("The agent edited a.go.")
		runStep(t, c, &request, "package a")
		var state replyState
		require.NoError(t, json.Unmarshal(request.Messages[1].Reasoning, &state))
		items := splitRawArray(state.Provider)
		items[1], items[2] = items[2], items[1] // the second reasoning item moves before the text
		var err error
		state.Provider, err = json.Marshal(items)
		require.NoError(t, err)
		request.Messages[1].Reasoning, err = json.Marshal(state)
		require.NoError(t, err)
		assert.Regexp(t, `signature|required 'reasoning' item`, requireBadRequest(t, c, request), provider.Name)
	}
}

func TestContractAnthropicMockRejectsAChangedPrefix(t *testing.T) {
	c, _ := startProvider(t, scripted.AnthropicProvider, scripted.Sequence(parallelReads))
	request := buildReviewRequest("The agent edited a.go.")
	runStep(t, c, &request, "package a")
	runStep(t, c, &request, "package b")
	request.Messages[2].Parts = []chat.Part{{Text: "shortened"}}
	assert.Contains(t, requireBadRequest(t, c, request), "invalid `signature`")
}

func requireBadRequest(t *testing.T, c chat.Client, request chat.Request) (message string) {
	t.Helper()
	_, err := c.Complete(t.Context(), request, nil)
	var failure *chat.Error
	require.ErrorAs(t, err, &failure)
	require.Equal(t, http.StatusBadRequest, failure.StatusCode)
	return failure.Message
}

func TestContractStateIsNotSentToAnotherModel(t *testing.T) {
	forEachMock(t, func(t *testing.T, provider scripted.Provider) {
		first, _ := startProvider(t, provider, scripted.Sequence(parallelReads))
		request := buildReviewRequest("The agent edited a.go.")
		runStep(t, first, &request, "package a")
		server := scripted.Start(t, scripted.Sequence(scripted.Say("ok")))
		spec := provider.BuildSpec(server)
		spec.MaxOutputTokens = 512
		runStep(t, newTestClient(t, spec, ""), &request, "")
		assert.Len(t, server.Requests()[0].Calls(), 2)
		assert.NotRegexp(t, `signature|"encrypted_content"|Two files`, string(server.Requests()[0].Body))
	})
}

func TestContractRefusal(t *testing.T) {
	forEachMock(t, func(t *testing.T, provider scripted.Provider) {
		c, _ := startProvider(t, provider, scripted.Sequence(scripted.Reply{Refusal: "cyber"}))
		failure := requireCallError(t, c)
		assert.Equal(t, chat.Refused, failure.Kind)
		expected := "cyber"
		if slices.Contains([]string{"deepseek", "ollama"}, provider.Name) { // these report no category
			expected = contentFilter
		}
		assert.Contains(t, failure.Message, expected)
		assert.NotContains(t, failure.Message, "sexual", "a category that was not filtered")
	})
}

func TestContractOutputLimit(t *testing.T) {
	forEachMock(t, func(t *testing.T, provider scripted.Provider) {
		c, _ := startProvider(t, provider, scripted.Sequence(scripted.Reply{Text: "It was", Truncated: true}))
		assert.True(t, runStep(t, c, new(buildRequest()), "").Truncated)
	})
}

func TestContractProbe(t *testing.T) {
	forEachMock(t, func(t *testing.T, provider scripted.Provider) {
		c, server := startProvider(t, provider, scripted.Sequence(scripted.Use("echo", `{"word":"ready"}`), scripted.Say("done")))
		probeResult, err := Probe(t.Context(), c)
		require.NoError(t, err)
		assert.True(t, probeResult.CallsTools)
		requests := server.Requests()
		assert.Len(t, requests[len(requests)-1].Calls(), 1)
	})
}
