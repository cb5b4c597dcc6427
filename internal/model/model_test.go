package model

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/model/chat"
	"wardcouncil.io/ward/test/scripted"
)

const (
	testKey    = "made-up-" + "key-0123456789"
	readSchema = `{"type":"object","properties":{"path":{"type":"string"},"from":{"type":"integer"}},"additionalProperties":false}`
)

var readTool = chat.Tool{Name: "read", Description: "Reads.", Parameters: json.RawMessage(readSchema)}

// buildSpec accepts a provider, or v1alpha1.APIResponses for that API of provider openai.
func buildSpec(provider, url string) v1alpha1.ModelSpec {
	spec := v1alpha1.ModelSpec{Provider: provider, BaseURL: url, Model: "m", ContextWindow: 128000, MaxOutputTokens: 512}
	if provider == v1alpha1.APIResponses {
		spec.Provider, spec.API = v1alpha1.ProviderOpenAI, v1alpha1.APIResponses
	}
	return spec
}

func forEachProvider(t *testing.T, test func(t *testing.T, provider string)) {
	t.Helper()
	for _, provider := range []string{v1alpha1.ProviderOpenAI, v1alpha1.APIResponses, v1alpha1.ProviderAnthropic} {
		t.Run(provider, func(t *testing.T) { test(t, provider) })
	}
}

func newTestClient(t *testing.T, spec v1alpha1.ModelSpec, key string) chat.Client {
	t.Helper()
	c, err := New(spec, Credentials{Key: key, Secrets: []string{key}})
	require.NoError(t, err)
	return c
}

func startServer(t *testing.T, provider string, replies ...scripted.Reply) (chat.Client, *scripted.Server) {
	t.Helper()
	server := scripted.Start(t, scripted.Sequence(replies...))
	return newTestClient(t, buildSpec(provider, server.URL+"/v1"), testKey), server
}

func buildRequest(parts ...chat.Part) chat.Request {
	return chat.Request{Messages: []chat.Message{{Role: chat.RoleUser, Parts: append(parts, chat.Part{Text: "Review this."})}}}
}

func buildToolResult(call chat.Call, text string) chat.Message {
	return chat.Message{Role: chat.RoleTool, CallID: call.ID, Parts: []chat.Part{{Text: text}}}
}

// buildEventStream is a reply that streams each JSON text as one event.
func buildEventStream(data ...string) scripted.Reply {
	var body strings.Builder
	for _, text := range data {
		var event struct{ Type string }
		_ = json.Unmarshal([]byte(text), &event)
		body.WriteString("event: " + event.Type + "\ndata: " + text + "\n\n")
	}
	return scripted.Reply{Status: http.StatusOK, Body: body.String(), Header: http.Header{"Content-Type": {"text/event-stream"}}}
}

func TestToolLoop(t *testing.T) {
	forEachProvider(t, func(t *testing.T, provider string) {
		usage := chat.Usage{Input: 200, CacheRead: 800, CacheWrite: 50, Output: 30}
		c, server := startServer(t, provider, scripted.Reply{
			Reasoning: "Two files matter.", Text: "Looking, 请稍等.", Usage: usage,
			Calls: []chat.Call{scripted.Call("read", `{"path":"a.go"}`), scripted.Call("read", `{"path":"b.go"}`)},
		}, scripted.Reply{Text: "It was cut", Truncated: true})
		request := buildRequest()
		request.System, request.ReasoningEffort = "You review.", "low"
		request.Tools = []chat.Tool{readTool}

		starts := 0
		reply, err := c.Complete(t.Context(), request, func() { starts++ })
		require.NoError(t, err)
		assert.Equal(t, 1, starts)
		assert.Equal(t, usage, reply.Usage)
		assert.Equal(t, "Looking, 请稍等.", reply.Message.Text())
		assert.False(t, reply.Truncated)
		calls := reply.Message.Calls
		require.Len(t, calls, 2)
		assert.JSONEq(t, `{"path":"b.go"}`, calls[1].Arguments)

		request.Messages = append(request.Messages, reply.Message, buildToolResult(calls[0], "package a"), buildToolResult(calls[1], "package b"))
		reply, err = c.Complete(t.Context(), request, nil)
		require.NoError(t, err)
		assert.True(t, reply.Truncated)

		expected, sent := request, server.Requests()[1]
		expected.MaxTokens, expected.Messages[1].Reasoning = 512, json.RawMessage(`"Two files matter."`)
		if provider == v1alpha1.APIResponses { // each call is an item of its own, and only the strict mock sends reasoning
			text := chat.Message{Role: chat.RoleAssistant, Parts: expected.Messages[1].Parts}
			expected.Messages = slices.Replace(expected.Messages, 1, 2, text, chat.Message{Role: chat.RoleAssistant, Calls: calls[:1]}, chat.Message{Role: chat.RoleAssistant, Calls: calls[1:]})
		}
		assert.Equal(t, expected, sent.Request)
		assert.Contains(t, []string{"/v1/chat/completions", "/v1/responses", "/v1/messages"}, sent.Path)
		assert.Contains(t, sent.Header.Get("Authorization")+sent.Header.Get("X-Api-Key"), testKey)
	})
}

func TestInvalidArgumentsAreNormalizedInNextRequest(t *testing.T) {
	forEachProvider(t, func(t *testing.T, provider string) {
		c, server := startServer(t, provider, scripted.Use("read", `{"path":`))
		request := buildRequest()
		request.Tools = []chat.Tool{readTool}
		reply, err := c.Complete(t.Context(), request, nil)
		require.NoError(t, err)
		request.Messages = append(request.Messages, reply.Message, buildToolResult(reply.Message.Calls[0], "not JSON"))
		_, err = c.Complete(t.Context(), request, nil)
		require.NoError(t, err)
		assert.Equal(t, "{}", server.Requests()[1].Calls()[0].Arguments)
	})
}

func TestOutputIsAlwaysCapped(t *testing.T) {
	forEachProvider(t, func(t *testing.T, provider string) {
		server := scripted.Start(t, scripted.Sequence(scripted.Say("ok")))
		for i, c := range []struct{ asked, window, expected int32 }{{0, 128000, 8192}, {100, 128000, 100}, {1e6, 128000, 8192}, {0, 4096, 1024}} {
			spec, request := buildSpec(provider, server.URL), buildRequest()
			spec.MaxOutputTokens, spec.ContextWindow, spec.ReasoningEffort, request.MaxTokens = 8192, c.window, "high", int(c.asked)
			_, err := newTestClient(t, spec, "").Complete(t.Context(), request, nil)
			require.NoError(t, err)
			assert.EqualValues(t, c.expected, server.Requests()[i].MaxTokens)
			assert.Equal(t, "high", server.Requests()[i].ReasoningEffort)
		}
	})
}

func TestClientIgnoresEnvironment(t *testing.T) {
	elsewhere := scripted.Start(t, scripted.Sequence(scripted.Say("wrong")))
	for _, maker := range []string{"OPENAI_", "ANTHROPIC_"} {
		for _, name := range []string{"API_KEY", "ADMIN_KEY", "AUTH_TOKEN", "ORG_ID", "PROJECT_ID", "PROFILE"} {
			t.Setenv(maker+name, "ambient")
		}
		t.Setenv(maker+"CUSTOM_HEADERS", "X-Extra: ambient")
		t.Setenv(maker+"BASE_URL", elsewhere.URL)
	}
	forEachProvider(t, func(t *testing.T, provider string) {
		server := scripted.Start(t, scripted.Sequence(scripted.Say("ok")))
		_, err := newTestClient(t, buildSpec(provider, server.URL), "").Complete(t.Context(), buildRequest(), nil)
		require.NoError(t, err)
		for name, values := range server.Requests()[0].Header {
			assert.NotContains(t, []string{"Authorization", "X-Api-Key"}, name)
			assert.NotContains(t, strings.Join(values, ""), "ambient", name)
		}
	})
	assert.Empty(t, elsewhere.Requests())
}

func TestTimeoutAndCancellation(t *testing.T) {
	forEachProvider(t, func(t *testing.T, provider string) {
		spec := buildSpec(provider, scripted.Start(t, scripted.Sequence(scripted.Reply{Hang: true})).URL)
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		defer cancel()
		_, err := newTestClient(t, spec, "").Complete(ctx, buildRequest(), nil)
		require.Equal(t, context.DeadlineExceeded, err)

		require.NoError(t, json.Unmarshal([]byte(`{"timeout":"20ms"}`), &spec))
		failure := requireCallError(t, newTestClient(t, spec, ""))
		assert.Equal(t, chat.Transient, failure.Kind)
		assert.Contains(t, failure.Message, "timeout of 20ms")
	})
}

func TestAgentProviderHasNoClient(t *testing.T) {
	_, err := New(v1alpha1.ModelSpec{Provider: v1alpha1.ProviderAgent}, Credentials{})
	require.ErrorContains(t, err, `"agent" has no endpoint`)
}

func TestComputeSpend(t *testing.T) {
	usage := chat.Usage{Input: 1e6, CacheRead: 2e6, CacheWrite: 4e6, Output: 8e6}
	assert.Equal(t, v1alpha1.Spend{Calls: 1, InputTokens: 5e6, CachedTokens: 2e6, OutputTokens: 8e6}, ComputeSpend(nil, usage))
	assert.InDelta(t, 7*2+8*10, ComputeSpend(&v1alpha1.Prices{Input: 2, Output: 10}, usage).Cost, 1e-9)
	assert.InDelta(t, 2+0+4*3+8*10, ComputeSpend(&v1alpha1.Prices{Input: 2, CachedInput: new(0.0), CacheWrite: new(3.0), Output: 10}, usage).Cost, 1e-9)
}

func TestProbe(t *testing.T) {
	forEachProvider(t, func(t *testing.T, provider string) {
		c, _ := startServer(t, provider, scripted.Use("echo", `{"word":"ready"}`), scripted.Say("done"), scripted.Say(`echo("ready")`), scripted.Use("echo", `{"wor`), scripted.Fail(401, "bad key"))
		for _, expected := range []bool{true, false, false} {
			probeResult, err := Probe(t.Context(), c)
			require.NoError(t, err)
			assert.Equal(t, expected, probeResult.CallsTools)
		}
		_, err := Probe(t.Context(), c)
		require.ErrorContains(t, err, "bad key")
	})
}

func TestProbeReportsAFailedSecondStep(t *testing.T) {
	forEachProvider(t, func(t *testing.T, provider string) {
		call := scripted.Use("echo", `{"word":"ready"}`)
		call.Usage = chat.Usage{Input: 70, Output: 5}
		c, server := startServer(t, provider, call, scripted.Fail(400, "missing signature"))
		probeResult, err := Probe(t.Context(), c)
		require.ErrorContains(t, err, "missing signature")
		assert.Equal(t, ProbeResult{Usage: call.Usage}, probeResult)
		toolResult, _ := server.Requests()[1].LastToolResult()
		assert.Equal(t, "ready", toolResult)
	})
}
