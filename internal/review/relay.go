package review

import (
	"context"
	"slices"
	"time"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/link"
	"wardcouncil.io/ward/internal/model"
	"wardcouncil.io/ward/internal/model/chat"
)

// relayTimeout is the default timeout of a relayed call.
const relayTimeout = 2 * time.Minute

// relayClient is a model that is called on the host: by the watched agent, or by the user's signed-in program.
type relayClient struct {
	host  link.Host
	lease link.Lease
	spec  v1alpha1.ModelSpec
}

func (r relayClient) Complete(ctx context.Context, request chat.Request, started func()) (chat.Reply, error) {
	timeout := relayTimeout
	if r.spec.Timeout != nil {
		timeout = r.spec.Timeout.Duration.Duration
	}
	call, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	relayed := link.RelayRequest{Lease: r.lease, Route: r.spec.Route, Model: r.spec.Model, Request: request}
	if v1alpha1.IsCLIProvider(r.spec.Provider) {
		relayed.Provider = r.spec.Provider
	}
	answer, err := r.host.RelayModelCall(call, relayed)
	switch {
	case err != nil && call.Err() != nil && ctx.Err() == nil:
		return chat.Reply{}, &chat.Error{Kind: chat.Transient, Message: "the agent's model did not answer in " + timeout.String()}
	case err != nil:
		return chat.Reply{}, err
	case answer.Failure != nil && isUsagePlausible(answer.Reply.Usage, request, r.spec):
		return chat.Reply{Usage: answer.Reply.Usage}, answer.Failure
	case answer.Failure != nil:
		return chat.Reply{}, answer.Failure
	}
	if started != nil {
		started()
	}
	if !isUsagePlausible(answer.Reply.Usage, request, r.spec) {
		answer.Reply.Usage = model.EstimateUsage(request, answer.Reply.Message)
	}
	return answer.Reply, nil
}

// isUsagePlausible validates the usage that a host reports, which counts against a daily budget shared with other hosts.
func isUsagePlausible(usage chat.Usage, request chat.Request, spec v1alpha1.ModelSpec) bool {
	if v1alpha1.IsCLIProvider(spec.Provider) {
		request.MaxTokens = cliMaxOutputTokens
	}
	counts, maxTokens := []int64{usage.Input, usage.CacheRead, usage.CacheWrite, usage.Output}, computeMaxUsage(request, spec).Tokens
	return slices.Min(counts) >= 0 && slices.Max(counts) > 0 && slices.Max(counts) <= maxTokens && model.ComputeSpend(nil, usage).Tokens() <= maxTokens
}
