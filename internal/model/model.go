// Package model calls the endpoints that Models describe, finds their keys and prices their use.
package model

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync/atomic"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/model/chat"
)

// provider implements one protocol. It calls started for every chunk, and returns the partial reply with an error.
// Message.Reasoning holds the provider's own state in both directions.
type provider interface {
	stream(ctx context.Context, httpClient *http.Client, request chat.Request, optional *optionalFields, started func()) (chat.Reply, error)
}

// client adds what all providers share: limits, credentials, opaque state, truncation detection and error masking.
type client struct {
	provider    provider
	spec        v1alpha1.ModelSpec
	credentials Credentials
	header      http.Header
	// origin identifies the endpoint and model in a replyState.
	origin   string
	rejected rejectedFields
	// verifiedTokens is the countMinTokens of the last prompt that isPromptIgnored showed to be read in full.
	// It is math.MaxInt64 for a server that reports a constant count.
	verifiedTokens atomic.Int64
}

// Credentials are the resolved apiKey and headers of a Model.
type Credentials struct {
	Key string
	// Headers holds every entry of spec.headers by name.
	Headers map[string]string
	// Secrets are the values that an error message must not show: Key, and each header that has a valueFrom.
	Secrets []string
}

// New returns a client that uses spec and credentials, and nothing from the environment but its proxy.
// It calls nothing. A Model of provider agent has no client here, since its calls go through the link.
func New(spec v1alpha1.ModelSpec, credentials Credentials) (chat.Client, error) {
	return newClient(spec, credentials, getHostDefaults(spec.BaseURL))
}

func newClient(spec v1alpha1.ModelSpec, credentials Credentials, defaults hostDefaults) (chat.Client, error) {
	c := &client{
		spec: spec, credentials: credentials, header: buildHeader(spec.Provider, credentials),
		origin: hashStrings(spec.Provider, spec.API, spec.BaseURL, spec.Model),
	}
	switch {
	case spec.Provider == v1alpha1.ProviderAnthropic:
		c.provider = newAnthropic(spec)
	case spec.Provider != v1alpha1.ProviderOpenAI:
		return nil, fmt.Errorf("provider %q has no endpoint to call: use openai or anthropic", spec.Provider)
	case cmp.Or(spec.API, defaults.api) == v1alpha1.APIResponses:
		c.provider = newOpenAIResponses(spec)
	default:
		c.provider = newOpenAIChat(spec, defaults)
	}
	return c, nil
}

// Complete implements chat.Client. With an error, the reply holds only the usage that the provider had reported.
func (c *client) Complete(ctx context.Context, request chat.Request, started func()) (chat.Reply, error) {
	request.MaxTokens = minPositive(request.MaxTokens, int(c.spec.MaxOutputTokens), int(c.spec.ContextWindow/4))
	if request.MaxTokens == 0 {
		return chat.Reply{}, &chat.Error{Kind: chat.Permanent, Message: "the Model has no maxOutputTokens"}
	}
	if request.ReasoningEffort == "" {
		request.ReasoningEffort = c.spec.ReasoningEffort
	}
	call := ctx
	if c.spec.Timeout != nil {
		var cancel context.CancelFunc
		call, cancel = context.WithTimeout(ctx, c.spec.Timeout.Duration.Duration)
		defer cancel()
	}

	reply, err := c.generateReply(call, request, func() {
		if started != nil {
			started()
			started = nil
		}
	})
	switch {
	case err == nil:
		return reply, nil
	case ctx.Err() != nil:
		err = ctx.Err()
	case errors.Is(call.Err(), context.DeadlineExceeded):
		err = &chat.Error{Kind: chat.Transient, Message: fmt.Sprintf("no complete reply within the Model's timeout of %s", c.spec.Timeout.Duration.Duration)}
	default:
		err = sanitizeError(err, c.credentials)
	}
	return chat.Reply{Usage: reply.Usage}, err
}

func (c *client) generateReply(ctx context.Context, request chat.Request, started func()) (chat.Reply, error) {
	request, states := unwrapStates(request, c.origin)
	reply, err := c.sendRequest(ctx, request, started)
	if err != nil {
		return reply, err
	}
	state := replyState{
		Origin: c.origin, Provider: reply.Message.Reasoning,
		MinTokens: countMinTokens(request), InputTokens: sumInputTokens(reply.Usage), OutputTokens: reply.Usage.Output,
	}
	if reply.Usage == (chat.Usage{}) {
		reply.Usage = EstimateUsage(request, reply.Message)
	}
	checkUsage, err := c.checkTruncation(ctx, request, state, states)
	reply.Usage = addUsage(reply.Usage, checkUsage)
	if err != nil {
		return reply, err
	}
	reply.Message.Reasoning, err = json.Marshal(state)
	return reply, err
}

// sendRequest repeats a request without each optional field that the server rejects by name.
// A rejected request runs no model, so this is not a retry.
func (c *client) sendRequest(ctx context.Context, request chat.Request, started func()) (chat.Reply, error) {
	httpClient := &http.Client{Transport: transport{baseURL: parseBaseURL(c.spec.BaseURL), header: c.header, streamLimit: streamOverheadBytes + int64(request.MaxTokens)*streamBytesPerToken}}
	optional := c.rejected.newRequestFields()
	for {
		reply, err := c.provider.stream(ctx, httpClient, request, optional, started)
		if err == nil {
			c.rejected.record(optional)
		}
		if !optional.omitRejected(err) {
			return reply, err
		}
	}
}

func minPositive(limits ...int) int {
	limits = slices.DeleteFunc(limits, func(limit int) bool { return limit <= 0 })
	if len(limits) == 0 {
		return 0
	}
	return slices.Min(limits)
}

func hasCacheBreakpoint(message chat.Message) bool {
	return slices.ContainsFunc(message.Parts, func(part chat.Part) bool { return part.Cache })
}
