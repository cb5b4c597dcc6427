package review

import (
	"cmp"
	"context"
	"errors"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/message"
	"wardcouncil.io/ward/internal/model"
	"wardcouncil.io/ward/internal/model/chat"
	"wardcouncil.io/ward/internal/review/budget"
)

// modelCaller calls the advisor's current Model within its context window, rate limit and budgets.
type modelCaller struct {
	supervisor *Supervisor
	config     *workerConfig
	models     *modelSelector
	reporter   *progressReporter
	// last is reset when a review succeeds.
	last requestInfo
}

type requestInfo struct {
	// tokenCount is the estimated size of the request plus its output limit.
	tokenCount int
	// keyVersion is the model.Connection.Version that the request used.
	keyVersion int64
}

// getClient returns the client of the current Model, or the reason why it cannot be called.
func (c *modelCaller) getClient(ctx context.Context) (chat.Client, error) {
	switch session, endpoint := c.supervisor.session, c.models.current; {
	case c.config.ConfigError != "":
		return nil, errors.New(c.config.ConfigError)
	case endpoint.ConfigError != nil:
		return nil, endpoint.ConfigError.AsError()
	case !endpoint.isRelayed():
		connection := c.models.getEntry().connection
		if err := connection.Refresh(ctx); err != nil {
			return nil, message.ModelKeyUnavailable.New(endpoint.Name, err).AsError()
		}
		return connection, nil
	case endpoint.usesCLI() && !session.RunsCLI:
		return nil, message.HostLacksProvider.New(endpoint.Spec.Provider).AsError()
	case !endpoint.usesCLI() && !session.CanRelay:
		return nil, message.NoModelConfigured.New().AsError()
	default:
		return relayClient{host: c.supervisor.host, lease: session.Lease, spec: endpoint.Spec}, nil
	}
}

// callModel makes one model call. It calls started as chat.Client.Complete does.
func (c *modelCaller) callModel(ctx context.Context, request chat.Request, started func()) (chat.Reply, error) {
	if err := c.reporter.flushSpend(ctx); err != nil {
		return chat.Reply{}, err
	}
	client, err := c.getClient(ctx)
	if err != nil {
		return chat.Reply{}, &reviewError{state: v1alpha1.AdvisorNoModel, reason: message.FromError(err)}
	}
	// Deferred, because the call may refresh the key, and an error before the call concerns the current key too.
	defer func() { c.last.keyVersion = c.models.getEntry().connection.Version() }()
	spec, limits := c.models.current.Spec, c.models.getLimits()
	request.MaxTokens = limits.getOutputTokens()
	request.ReasoningEffort = cmp.Or(c.config.Spec.ReasoningEffort, spec.ReasoningEffort)
	request, fits := trimToLimit(request, limits.getMaxInputSize())
	if !fits {
		return chat.Reply{}, newHaltError(message.PromptTooLarge.New())
	}
	c.last.tokenCount = measureRequest(request, estimateSize)/sizePerToken + request.MaxTokens

	err = c.models.getEntry().throttle.Wait(ctx)
	if cooldown, ok := errors.AsType[*budget.CooldownError](err); ok {
		return chat.Reply{}, &reviewError{state: v1alpha1.AdvisorCoolingDown, reason: cooldown.Reason, retryAt: cooldown.Until}
	} else if err != nil {
		return chat.Reply{}, err
	}
	commitUsage, err := c.reserveBudget(ctx, computeMaxUsage(request, spec))
	if err != nil {
		return chat.Reply{}, err
	}
	callCtx, span := c.startCallSpan(ctx, request)
	reply, err := client.Complete(callCtx, request, started)
	spend := model.ComputeSpend(spec.Prices, reply.Usage)
	endCallSpan(span, reply, spend, err)
	commitUsage(budget.FromSpend(spend))
	c.reporter.unreportedSpend = spend
	return reply, err
}

// hasNewKey reports whether the key has changed since the last request, which happens without a change of spec.
func (c *modelCaller) hasNewKey(ctx context.Context) bool {
	_, err := c.getClient(ctx)
	return err == nil && c.models.getEntry().connection.Version() != c.last.keyVersion
}
