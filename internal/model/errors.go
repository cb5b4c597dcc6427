package model

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"wardcouncil.io/ward/internal/model/chat"
	"wardcouncil.io/ward/internal/textutil"
)

const (
	maxMessageRunes = 400
	maxRetryAfter   = 24 * time.Hour
)

// Providers agree on neither status nor code for these errors, so they are classified by their message.
var (
	quotaPattern = compileAlternatives(
		`insufficient_quota`, `billing_hard_limit`, // OpenAI, with 429 and 400
		`insufficient (balance|credits)`,                                                        // DeepSeek, OpenRouter
		`credit balance is too low`, `billing_error`, `spend_limit_reached`, `API usage limits`, // Anthropic
	)
	overflowPattern = compileAlternatives(
		`context_length_exceeded`, `exceeds the context window`, // OpenAI
		`request too large for`,                      // OpenAI, with 429: more than a minute's allowance, so no wait helps
		`maximum (context|model) length`,             // OpenAI, DeepSeek, vLLM
		`context length is only`,                     // vLLM
		`prompt is too long`, `exceed context limit`, // Anthropic
		`exceed_context_size`, `exceeds the available context size`, // llama.cpp
		`prompt is longer than the context length`,     // Ollama
		`exceeds the maximum number of tokens allowed`, // Gemini
	)
	rateLimitPattern = compileAlternatives(`rate_limit`)
)

var errIncompleteStream = &chat.Error{Kind: chat.Transient, Message: "the stream ended before the reply was complete"}

func compileAlternatives(patterns ...string) *regexp.Regexp {
	return regexp.MustCompile("(?i)" + strings.Join(patterns, "|"))
}

// newResponseError describes a response that is not a stream.
func newResponseError(response *http.Response, body []byte, now time.Time) *chat.Error {
	status := response.StatusCode
	summary := strings.TrimSpace(fmt.Sprintf("HTTP %d %s", status, http.StatusText(status)))
	if status < http.StatusMultipleChoices {
		summary += ", but no event stream"
	} else if target, err := response.Location(); err == nil && status < http.StatusBadRequest {
		summary += " to " + target.Scheme + "://" + target.Host + target.Path + " (redirects are not followed: correct baseURL)"
	}
	failure := classifyError(body, summary, chat.ClassifyHTTPStatus(status))
	failure.StatusCode, failure.RetryAfter = status, parseRetryAfter(response.Header, now)
	return failure
}

// newStreamError describes an error event within a stream, which has no status of its own.
func newStreamError(event []byte) *chat.Error {
	kind := chat.Transient
	if rateLimitPattern.Match(event) {
		kind = chat.RateLimited
	}
	return classifyError(event, "error in the stream", kind)
}

// classifyError builds the error for a response body or a stream event. The message starts with summary.
func classifyError(body []byte, summary string, defaultKind chat.ErrorKind) *chat.Error {
	details := parseErrorDetails(body)
	failure := &chat.Error{Kind: defaultKind, Message: summary}
	if details.Message != "" {
		failure.Message += ": " + details.Message
	}
	switch category := findRefusalCategory(details, body); {
	case category != "":
		return newRefusalError(category, failure.Message)
	case quotaPattern.Match(body):
		failure.Kind = chat.Quota
	case overflowPattern.Match(body):
		failure.Kind = chat.Overflow
	}
	return failure
}

// errorDetails is the error object of a response. Code is a string at some providers and a number at others.
type errorDetails struct {
	Message string
	Code    any
	// Metadata is OpenRouter's: the upstream provider's error, or the reasons of its moderation.
	Metadata struct {
		Raw     string
		Reasons []string
	}
}

// parseErrorDetails finds the error object in body. If there is none, Message is the whole body.
func parseErrorDetails(body []byte) errorDetails {
	var elements []json.RawMessage
	if json.Unmarshal(body, &elements) == nil && len(elements) > 0 { // Gemini wraps its error in an array
		body = elements[0]
	}
	var parsed struct {
		errorDetails
		Error errorDetails
	}
	_ = json.Unmarshal(body, &parsed) // fields of another type stay empty
	details := parsed.Error
	if details.Message == "" && details.Code == nil {
		details = parsed.errorDetails
	}
	details.Message = cmp.Or(details.Message, strings.TrimSpace(string(body)))
	if details.Metadata.Raw != "" {
		details.Message += ": " + parseErrorDetails([]byte(details.Metadata.Raw)).Message
	}
	return details
}

func parseRetryAfter(header http.Header, now time.Time) time.Duration {
	var seconds float64
	if millis, err := strconv.ParseFloat(header.Get("Retry-After-Ms"), 64); err == nil {
		seconds = millis / 1000
	} else if number, err := strconv.ParseFloat(header.Get("Retry-After"), 64); err == nil {
		seconds = number
	} else if date, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		seconds = date.Sub(now).Seconds()
	}
	if seconds > 0 {
		return time.Duration(min(seconds, maxRetryAfter.Seconds()) * float64(time.Second))
	}
	return 0
}

// sanitizeError converts err to a chat.Error of one short line. Servers echo secrets, so they are masked before the line is cut.
func sanitizeError(err error, credentials Credentials) *chat.Error {
	failure := chat.Error{Kind: chat.Transient, Message: "unreadable reply: " + err.Error()}
	if classified, ok := errors.AsType[*chat.Error](err); ok {
		failure = *classified
	} else if tooLong, ok := errors.AsType[*http.MaxBytesError](err); ok {
		failure.Message = fmt.Sprintf("the reply ran past %d bytes: the server ignores the cap on output", tooLong.Limit)
	}
	failure.Message = textutil.TruncateToLine(maskSecrets(failure.Message, credentials), maxMessageRunes)
	return &failure
}

func maskSecrets(text string, credentials Credentials) string {
	secrets := append([]string{credentials.Key}, credentials.Secrets...)
	for _, secret := range credentials.Secrets {
		if _, token, found := strings.Cut(secret, " "); found { // a server may echo "Bearer TOKEN" without the scheme
			secrets = append(secrets, token)
		}
	}
	// The longest is first, because one secret may contain another.
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) })
	var replacements []string
	for _, secret := range secrets {
		if strings.TrimSpace(secret) != "" {
			replacements = append(replacements, secret, "[key]")
		}
	}
	return strings.NewReplacer(replacements...).Replace(text)
}
