package agentcli

import (
	"cmp"
	"encoding/json"
	"net/http"
	"regexp"
	"strings"

	"wardcouncil.io/ward/internal/model/chat"
)

const codexLoginHint = "not signed in: run `codex login`"

var webSocketPattern = regexp.MustCompile(`(?i)websocket|\bwss?://`)

// turnError is the error of an app server notification.
type turnError struct {
	Message string
	// AdditionalDetails has the cause if Message only announces a retry.
	AdditionalDetails string
	// CodexErrorInfo is a code, or an object with the code as its only key and the HTTP status in the value.
	CodexErrorInfo json.RawMessage
}

func (e turnError) isTruncation() bool {
	return strings.Contains(e.Message+e.AdditionalDetails, "reason: max_output_tokens")
}

func (e turnError) isWebSocketError() bool { return webSocketPattern.MatchString(e.AdditionalDetails) }

// classify converts the error. resetsAt is the Unix time at which the exhausted usage limit resets, or zero.
func (e turnError) classify(resetsAt int64) *chat.Error {
	code := unquoteJSON(e.CodexErrorInfo, "")
	var variants map[string]struct{ HTTPStatusCode int }
	_ = json.Unmarshal(e.CodexErrorInfo, &variants) // a plain code has no status
	status := 0
	for _, variant := range variants {
		status = variant.HTTPStatusCode
	}
	message := cmp.Or(e.AdditionalDetails, e.Message)
	callError := &chat.Error{Kind: chat.ClassifyHTTPStatus(status), Message: message, StatusCode: status}
	// For HTTP 400, the message is the response body and there is no code.
	var body struct {
		Error  struct{ Message string }
		Detail string
	}
	switch {
	case code == "unauthorized", status == http.StatusUnauthorized:
		callError.Kind, callError.Message = chat.NotConfigured, codexLoginHint+": "+message
	case strings.HasPrefix(message, "Missing environment variable"):
		callError.Kind = chat.NotConfigured
	case code == "usageLimitExceeded", strings.HasSuffix(code, "SpendLimitExceeded"):
		callError.Kind, callError.RetryAfter = chat.Quota, computeRetryAfter(resetsAt)
	case code == "rateLimitExceeded", strings.HasPrefix(message, "rate limit exceeded"):
		callError.Kind = chat.RateLimited
	case code == "contextWindowExceeded":
		callError.Kind = chat.Overflow
	case code == "cyberPolicy", code == "bioPolicy", code == "misalignmentPolicyViolation", code == "inferenceHookDenied":
		return newRefusalError(code)
	case strings.Contains(message, "reason: content_filter"):
		return newRefusalError("content_filter")
	case code == "modelNotFound", code == "badRequest":
		callError.Kind = chat.Permanent
	case json.Unmarshal([]byte(message), &body) == nil:
		callError.Kind, callError.Message = chat.Permanent, cmp.Or(body.Error.Message, body.Detail, message)
	}
	return callError
}
