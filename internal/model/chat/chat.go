// Package chat is the provider-neutral form of a model call. All of it can be sent as JSON.
package chat

import (
	"context"
	"encoding/json"
	"strings"
	"time"
)

// Client calls one model.
type Client interface {
	// Complete generates one reply, with no retry. A failure is an *Error, unless ctx ended.
	// It calls started, if not nil, once the provider has read the prompt and so has it cached.
	Complete(ctx context.Context, request Request, started func()) (Reply, error)
}

// Request is one call.
type Request struct {
	System          string    `json:"system,omitempty"`
	Messages        []Message `json:"messages"`
	Tools           []Tool    `json:"tools,omitempty"`
	MaxTokens       int       `json:"maxTokens"`
	ReasoningEffort string    `json:"reasoningEffort,omitempty"`
}

// Role says who wrote a message.
type Role string

// The roles of a message.
const (
	RoleUser      Role = "user"
	RoleAssistant Role = "assistant"
	RoleTool      Role = "tool"
)

// Message is one entry of a conversation.
type Message struct {
	Role Role `json:"role"`
	// Parts are the text. A provider without parts gets them joined with nothing between.
	Parts []Part `json:"parts,omitempty"`
	// Calls are the tools that an assistant's message asks for.
	Calls []Call `json:"calls,omitempty"`
	// Reasoning is the opaque state of an assistant's message, such as signed thinking. In a tool loop, send the
	// message back unmodified and after the same prefix. A client ignores the state of another model.
	Reasoning json.RawMessage `json:"reasoning,omitempty"`
	// CallID and IsError belong to a tool's message.
	CallID  string `json:"callId,omitempty"`
	IsError bool   `json:"isError,omitempty"`
}

// Text joins the message's parts.
func (m Message) Text() string {
	texts := make([]string, len(m.Parts))
	for i, part := range m.Parts {
		texts[i] = part.Text
	}
	return strings.Join(texts, "")
}

// Part is a segment of a message's text.
type Part struct {
	Text string `json:"text"`
	// Cache marks the end of a prefix that later requests will share. A request may have three.
	Cache bool `json:"cache,omitempty"`
}

// Tool is offered to a model. Parameters is a JSON Schema.
type Tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Parameters  json.RawMessage `json:"parameters"`
}

// Call is a model's use of a tool. Arguments is what the model wrote, which may not be JSON.
type Call struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
}

// Reply is a model's answer.
type Reply struct {
	Message Message `json:"message"`
	Usage   Usage   `json:"usage"`
	// Truncated is true if the reply was cut at MaxTokens.
	Truncated bool `json:"truncated,omitempty"`
}

// Usage counts a call's tokens. The four counts do not overlap.
type Usage struct {
	Input      int64 `json:"input"`
	CacheRead  int64 `json:"cacheRead,omitempty"`
	CacheWrite int64 `json:"cacheWrite,omitempty"`
	Output     int64 `json:"output"`
}

// ErrorKind classifies errors by how they are handled.
type ErrorKind string

// The kinds of error.
const (
	// Transient may succeed on retry: a timeout, a server error, a broken connection or a malformed reply.
	Transient ErrorKind = "transient"
	// RateLimited may succeed after a delay.
	RateLimited ErrorKind = "rate-limited"
	// Quota lasts until a balance or an allowance is restored.
	Quota ErrorKind = "quota"
	// Overflow means that the request does not fit the context window.
	Overflow ErrorKind = "overflow"
	// Permanent lasts until a person changes something: a bad key, an unknown model.
	Permanent ErrorKind = "permanent"
	// Refused means that the model or its provider declined this request, and would decline it again unchanged.
	Refused ErrorKind = "refused"
	// PromptTruncated means that the server dropped part of the prompt without an error, so the reply is not a review of it.
	PromptTruncated ErrorKind = "prompt-truncated"
	// NotConfigured means that the call was not made: consent, a credential, a login or the program is missing.
	NotConfigured ErrorKind = "not-configured"
	// Unreachable means that the agent which relays calls is not connected.
	Unreachable ErrorKind = "unreachable"
)

// Error is a failed call. Its message holds no key.
type Error struct {
	Kind       ErrorKind     `json:"fault"`
	Message    string        `json:"message"`
	RetryAfter time.Duration `json:"retryAfter,omitempty"`
	// StatusCode is the HTTP status of the response, if there was one.
	StatusCode int `json:"statusCode,omitempty"`
}

func (e *Error) Error() string { return e.Message }
