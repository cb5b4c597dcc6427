package scripted

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The contract suite in internal/model shows that each mock accepts a valid tool loop, and rejects one without its state.
func TestProvidersRejectInvalidRequests(t *testing.T) {
	const (
		chatCall   = `{"role":"assistant","tool_calls":[{"id":"1","function":{"name":"read","arguments":"{"}}]}`
		chatResult = `{"role":"tool","tool_call_id":"1","content":"ok"}`
		chatTools  = `"tools":[{"function":{"name":"read"}}]`
		chatLoop   = `{` + chatTools + `,"messages":[` + chatCall + `,` + chatResult + `]}`
		cacheMark  = `{"type":"text","text":"a","cache_control":{}}`
	)
	buildMessages := func(blocks string) string {
		return `{"max_tokens":9,"messages":[{"role":"assistant","content":[` + blocks + `]}]}`
	}
	reasoningItem := `{"type":"reasoning","id":"rs_1","summary":[]`
	for _, test := range []struct {
		provider       Provider
		body, expected string
	}{
		{OpenAIResponsesProvider, `{"max_tokens":99}`, "Unknown parameter: 'max_tokens'"},
		{OpenAIResponsesProvider, `{"max_output_tokens":15}`, "Invalid 'max_output_tokens'"},
		{OpenAIResponsesProvider, `{` + chatTools + `}`, "tools[0].name"},
		{OpenAIResponsesProvider, `{"tools":[{"name":"read","strict":true,"parameters":{"properties":{"path":{}}}}]}`, "Invalid schema"},
		{OpenAIResponsesProvider, `{"input":[{"role":"assistant","content":[{"type":"input_text"}]}]}`, "Invalid value"},
		{OpenAIResponsesProvider, `{"input":[` + reasoningItem + `}]}`, "not persisted"},
		{OpenAIResponsesProvider, `{"input":[` + reasoningItem + `,"status":"completed"}]}`, "'status'"},
		{OpenAIResponsesProvider, `{"input":[` + reasoningItem + `,"encrypted_content":"incomplete"}]}`, "could not be verified"},
		{OpenAIResponsesProvider, `{"input":[` + reasoningItem + `,"encrypted_content":"` + computeSignature("rs_1") + `"}]}`, "required following item"},
		{OpenAIResponsesProvider, `{"input":[{"type":"function_call","call_id":"1"}]}`, "no tool result"},
		{AzureResponsesProvider, `{"prompt_cache_key":"a"}`, "prompt_cache_key"},
		{AzureResponsesProvider, `{"input":[{"role":"user","content":[{"type":"input_text","prompt_cache_breakpoint":{}}]}]}`, "prompt_cache_breakpoint"},
		{OpenAIChatProvider, `{` + chatTools + `}`, "/v1/responses"},
		{OpenAIChatProvider, `{"max_tokens":99}`, "max_completion_tokens"},
		{OpenAIChatProvider, `{"messages":[` + chatResult + `]}`, "no tool call"},
		{AzureChatProvider, `{"prompt_cache_key":"a"}`, "prompt_cache_key"},
		{AzureChatProvider, `{"max_tokens":99}`, "max_completion_tokens"},
		{AnthropicProvider, `{}`, "max_tokens"},
		{AnthropicProvider, `{"max_tokens":9,"reasoning_effort":"low"}`, "Extra inputs"},
		{AnthropicProvider, buildMessages(`{"type":"text","text":" "}`), "non-whitespace"},
		{AnthropicProvider, buildMessages(`{"type":"tool_use","input":[]}`), "should be an object"},
		{AnthropicProvider, buildMessages(`{"type":"thinking","thinking":"a","signature":"b"}`), "invalid `signature`"},
		{AnthropicProvider, buildMessages(strings.Repeat(cacheMark+",", 4) + cacheMark), "maximum of 4"},
		{GeminiProvider, `{"prompt_cache_key":"a"}`, `[{"error":`},
		{GeminiProvider, chatLoop, "thought_signature"},
		{OpenRouterProvider, `{"messages":[` + chatCall + `]}`, "no tool result"},
		{DeepSeekProvider, chatLoop, "reasoning_content"},
		{NewOllamaProvider(4096), chatLoop, "invalid tool call arguments"},
	} {
		t.Run(test.provider.Name+"/"+test.expected, func(t *testing.T) {
			status, body := postRequest(t, test.provider, test.body, http.Header{"Authorization": {"Bearer key"}, "Anthropic-Version": {"2023-06-01"}})
			assert.Equal(t, http.StatusBadRequest, status)
			assert.Contains(t, body, test.expected)
		})
	}
}

func TestHostedProvidersRequireAKey(t *testing.T) {
	for _, provider := range ListProviders() {
		status, _ := postRequest(t, provider, `{}`, http.Header{})
		assert.Equal(t, provider.Name != "ollama", status == http.StatusUnauthorized, provider.Name)
	}
}

func postRequest(t *testing.T, provider Provider, body string, header http.Header) (status int, responseBody string) {
	t.Helper()
	server := StartProvider(t, provider, Sequence(Say("ok")))
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, server.URL+provider.getEndpointPath(), strings.NewReader(body))
	require.NoError(t, err)
	request.Header = header
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer func() { _ = response.Body.Close() }()
	data, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return response.StatusCode, string(data)
}
