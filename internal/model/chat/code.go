package chat

import (
	"net/http"
	"strconv"
	"strings"
)

// ClassifyErrorCode classifies DSH's code for a failed model call, which pi's shim uses too. An unknown code is Transient, since retries are
// bounded and a halt needs manual action.
func ClassifyErrorCode(code string) ErrorKind {
	switch code {
	case "RATE_LIMIT":
		return RateLimited
	case "QUOTA", "ACCOUNT_QUOTA":
		return Quota
	case "CONTEXT_WINDOW_EXCEEDED":
		return Overflow
	case "AUTH", "MISSING_CREDENTIAL", "NO_ADAPTER", "UNKNOWN_MODEL",
		"ACCOUNT_SIGN_IN_REQUIRED", "ACCOUNT_TOKEN_INVALID", "CLIENT_UPGRADE_REQUIRED", "MODEL_UNSUPPORTED":
		return Permanent
	}
	if strings.HasPrefix(code, "INVALID_") || strings.HasPrefix(code, "UNSUPPORTED_") {
		return Permanent
	}
	if status, err := strconv.Atoi(strings.TrimPrefix(code, "HTTP_")); err == nil {
		return ClassifyHTTPStatus(status)
	}
	return Transient
}

// ClassifyHTTPStatus classifies a failed call by its HTTP status alone.
func ClassifyHTTPStatus(status int) ErrorKind {
	switch status {
	case http.StatusTooManyRequests:
		return RateLimited
	case http.StatusPaymentRequired:
		return Quota
	case http.StatusRequestEntityTooLarge:
		return Overflow
	case http.StatusRequestTimeout, http.StatusConflict, http.StatusTooEarly:
		return Transient
	}
	if status >= http.StatusMultipleChoices && status < http.StatusInternalServerError {
		return Permanent
	}
	return Transient
}
