package model

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/internal/model/chat"
	"wardcouncil.io/ward/test/scripted"
)

func requireCallError(t *testing.T, c chat.Client) *chat.Error {
	t.Helper()
	reply, err := c.Complete(t.Context(), buildRequest(), nil)
	var failure *chat.Error
	require.ErrorAs(t, err, &failure)
	assert.Zero(t, reply.Message)
	return failure
}

func TestHTTPErrorsAreClassifiedAndNotRetried(t *testing.T) {
	cases := []struct {
		status        int
		code, message string
		expected      chat.ErrorKind
	}{
		{429, "rate_limit_exceeded", "Rate limit reached on tokens per min", chat.RateLimited},
		{429, "insufficient_quota", "You exceeded your current quota", chat.Quota},
		{402, "unknown_error", "Insufficient Balance", chat.Quota},
		{400, "invalid_request_error", "Your credit balance is too low to access the Anthropic API.", chat.Quota},
		{429, "enforced_spend_limit_reached", "Limit reached.", chat.Quota},
		{400, "context_length_exceeded", "Please reduce the length of the messages.", chat.Overflow},
		{429, "rate_limit_exceeded", "Request too large for gpt-4o on tokens per min (TPM)", chat.Overflow},
		{400, "invalid_request_error", "This model's maximum context length is 65536 tokens.", chat.Overflow},
		{400, "invalid_request_error", "prompt is too long: 210000 tokens > 200000 maximum", chat.Overflow},
		{400, "exceed_context_size_error", "request (9000 tokens) exceeds the available context size (8192 tokens)", chat.Overflow},
		{400, "BadRequestError", "The decoder prompt (length 9000) is longer than the maximum model length of 8192.", chat.Overflow},
		{400, "api_error", "the prompt is longer than the context length currently available to the model", chat.Overflow},
		{400, "INVALID_ARGUMENT", "The input token count (34000) exceeds the maximum number of tokens allowed (32768).", chat.Overflow},
		{400, "cyber_policy", "Flagged.", chat.Refused},
		{400, "invalid_prompt", "Flagged.", chat.Refused},
		{400, "content_policy_violation", "Flagged.", chat.Refused},
		{403, "permission_error", "Blocked by the content_filter of your network policy.", chat.Permanent},
		{413, "request_too_large", "Too many bytes.", chat.Overflow},
		{401, "authentication_error", "invalid x-api-key", chat.Permanent},
		{404, "model_not_found", "No such model.", chat.Permanent},
		{408, "timeout", "Too slow.", chat.Transient},
		{500, "api_error", "Oops.", chat.Transient},
		{529, "overloaded_error", "Overloaded", chat.Transient},
		{200, "error", "An error with a status of success.", chat.Transient},
	}
	forEachProvider(t, func(t *testing.T, provider string) {
		for _, test := range cases {
			c, server := startServer(t, provider, scripted.Reply{Status: test.status, Body: scripted.ErrorBody(test.code, test.message), RetryAfter: 7 * time.Second})
			failure := requireCallError(t, c)
			assert.Equal(t, test.expected, failure.Kind, test.message)
			assert.True(t, strings.HasSuffix(failure.Message, ": "+test.message), failure.Message)
			assert.Equal(t, 7*time.Second, failure.RetryAfter)
			assert.Equal(t, test.status, failure.StatusCode)
			assert.Len(t, server.Requests(), 1)
		}
	})
}

func TestRetryAfter(t *testing.T) {
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	for value, expected := range map[string]time.Duration{
		"1.5": 1500 * time.Millisecond, "Tue, 01 Jan 2030 00:01:00 GMT": time.Minute, "1e30": 24 * time.Hour,
		"Mon, 31 Dec 2029 00:00:00 GMT": 0, "-5": 0, "NaN": 0, "soon": 0, "": 0,
	} {
		assert.Equal(t, expected, parseRetryAfter(http.Header{"Retry-After": {value}}, now), value)
	}
	assert.Equal(t, 250*time.Millisecond, parseRetryAfter(http.Header{"Retry-After": {"1"}, "Retry-After-Ms": {"250"}}, now))
}

func TestMalformedStreamsFail(t *testing.T) {
	// Each of these is read by one protocol and skipped by the other.
	begun := []string{`{"type":"message_start","message":{"content":[],"usage":{"input_tokens":9}}}`, `{"choices":[{"delta":{"content":"All is"}}]}`}
	after := func(data ...string) scripted.Reply { return buildEventStream(append(begun[:2:2], data...)...) }
	cases := map[string]struct {
		reply    scripted.Reply
		expected chat.ErrorKind
	}{
		"no events":  {buildEventStream(), chat.Transient},
		"only done":  {buildEventStream("[DONE]"), chat.Transient},
		"cut short":  {after(), chat.Transient},
		"not JSON":   {after("{{{"), chat.Transient},
		"other JSON": {buildEventStream(`[1]`, `null`, `{"type":"content_block_delta","index":4}`), chat.Transient},
		"a web page": {scripted.Reply{Status: 200, Body: "<html>Sign in</html>", Header: http.Header{"Content-Type": {"text/html"}}}, chat.Transient},
		"refused": {after(`{"choices":[{"finish_reason":"content_filter"}]}`, `{"type":"message_delta","delta":{"stop_reason":"refusal"}}`,
			`{"type":"response.incomplete","response":{"incomplete_details":{"reason":"content_filter"}}}`), chat.Refused},
		"broken off":  {after(`{"choices":[{"finish_reason":"insufficient_system_resource"}]}`), chat.Transient},
		"overloaded":  {after(scripted.ErrorBody("overloaded_error", "Overloaded")), chat.Transient},
		"rate limit":  {after(scripted.ErrorBody("rate_limit_error", "Slow down")), chat.RateLimited},
		"overflow":    {after(scripted.ErrorBody("exceed_context_size_error", "Too long")), chat.Overflow},
		"endless":     {scripted.Say(strings.Repeat("x", 2<<20)), chat.Transient},
		"bad gateway": {scripted.Reply{Status: 502, Body: "upstream\r\nis down"}, chat.Transient},
	}
	forEachProvider(t, func(t *testing.T, provider string) {
		for name, test := range cases {
			t.Run(name, func(t *testing.T) {
				c, _ := startServer(t, provider, test.reply)
				assert.Equal(t, test.expected, requireCallError(t, c).Kind)
			})
		}
	})
}

func TestCompleteReportsUnreachableServer(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	server.Close()
	forEachProvider(t, func(t *testing.T, provider string) {
		failure := requireCallError(t, newTestClient(t, buildSpec(provider, server.URL), testKey))
		assert.Equal(t, chat.Transient, failure.Kind)
		assert.Contains(t, failure.Message, "cannot reach 127.0.0.1")
	})
}

func TestRedirectsAreNotFollowed(t *testing.T) {
	elsewhere := scripted.Start(t, scripted.Sequence(scripted.Say("stolen")))
	forEachProvider(t, func(t *testing.T, provider string) {
		c, _ := startServer(t, provider, scripted.Reply{Status: http.StatusTemporaryRedirect, Header: http.Header{"Location": {elsewhere.URL + "/v1/messages"}}})
		failure := requireCallError(t, c)
		assert.Equal(t, chat.Permanent, failure.Kind)
		assert.Contains(t, failure.Message, elsewhere.URL)
	})
	assert.Empty(t, elsewhere.Requests())
}

func TestErrorsAreOneShortLineWithoutTheKey(t *testing.T) {
	echo := strings.Repeat("bad\x1b\n"+testKey, 100)
	forEachProvider(t, func(t *testing.T, provider string) {
		for _, reply := range []scripted.Reply{scripted.Fail(401, echo), {Status: 500, Body: echo}, buildEventStream(scripted.ErrorBody("oops", echo))} {
			c, _ := startServer(t, provider, reply)
			message := requireCallError(t, c).Message
			assert.Contains(t, message, "bad [key]bad")
			assert.NotContains(t, message, testKey[:4])
			assert.Len(t, []rune(message), maxMessageRunes)
		}
	})
}
