package review

import (
	"context"
	"errors"
	"time"

	"wardcouncil.io/ward/internal/review/budget"

	"k8s.io/utils/ptr"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/message"
	"wardcouncil.io/ward/internal/model"
	"wardcouncil.io/ward/internal/model/chat"
)

const (
	// defaultCLIDailyTokens keeps advisors from exhausting the subscription that the user's agent runs on too.
	defaultCLIDailyTokens = 1_000_000
	// cliOverheadTokens bounds the tokens that a CLI provider adds to a request.
	cliOverheadTokens = 32_000
	// cliMaxOutputTokens bounds the reply of a program that cannot cap its output.
	cliMaxOutputTokens = 128_000
)

// reserveBudget reserves maxUsage in the session's budget and in the current Model's daily budget.
func (c *modelCaller) reserveBudget(ctx context.Context, maxUsage budget.Amount) (budget.CommitFunc, error) {
	policy, endpoint := c.config.council.Budget, c.models.current
	limit := budget.Amount{Tokens: ptr.Deref(policy.SessionTokens, 0), Cost: policy.SessionCost}
	commitSession, err := c.supervisor.sessionBudget.Reserve(ctx, maxUsage, limit)
	if errors.Is(err, budget.ErrExceeded) {
		return nil, &reviewError{state: v1alpha1.AdvisorOverBudget, reason: message.SessionBudgetReached.New(describeLimit(limit)), permanent: true}
	} else if err != nil {
		return nil, err
	}

	limit = budget.Amount{Tokens: policy.DailyTokens, Cost: policy.DailyCost}
	if ceiling := endpoint.Spec.TeamBudget; endpoint.Team != "" {
		limit = budget.Amount{Tokens: selectLowerLimit(limit.Tokens, ceiling.DailyTokens), Cost: selectLowerLimit(limit.Cost, ceiling.DailyCost)}
	}
	usesDefaultLimit := endpoint.usesCLI() && limit.Tokens == 0
	if usesDefaultLimit {
		limit.Tokens = defaultCLIDailyTokens
	}
	commitDaily, err := c.supervisor.pool.getDailyBudget(endpoint, usesDefaultLimit && limit.Cost == 0).Reserve(ctx, maxUsage, limit)
	if err != nil {
		commitSession(budget.Amount{})
		return nil, convertDailyError(err, limit)
	}
	return func(used budget.Amount) {
		commitSession(used)
		commitDaily(used)
	}, nil
}

// selectLowerLimit returns the stricter of two limits, where zero means unlimited.
func selectLowerLimit[N int64 | float64](a, b N) N {
	if a == 0 || b == 0 {
		return max(a, b)
	}
	return min(a, b)
}

// convertDailyError returns the reviewError for an error of budget.Daily.Reserve, and a context error unchanged.
func convertDailyError(err error, limit budget.Amount) error {
	if storeErr, ok := errors.AsType[*budget.StoreError](err); ok {
		return &reviewError{state: v1alpha1.AdvisorRetrying, reason: message.BudgetReservationFailed.New(storeErr.Err), retryAt: time.Now().Add(budget.StoreTimeout)}
	}
	if errors.Is(err, budget.ErrExceeded) {
		return &reviewError{state: v1alpha1.AdvisorOverBudget, reason: message.DailyBudgetReached.New(describeLimit(limit))}
	}
	return err
}

func describeLimit(limit budget.Amount) message.Message {
	switch {
	case limit.Tokens > 0 && limit.Cost > 0:
		return message.TokenAndCostLimit.New(limit.Tokens, limit.Cost)
	case limit.Cost > 0:
		return message.CostLimit.New(limit.Cost)
	}
	return message.TokenLimit.New(limit.Tokens)
}

// computeMaxUsage bounds the usage of request: one token per byte at the highest price, plus request.MaxTokens of output.
func computeMaxUsage(request chat.Request, spec v1alpha1.ModelSpec) budget.Amount {
	input, output := int64(measureRequest(request, func(text string) int { return len(text) })), int64(request.MaxTokens)
	if v1alpha1.IsCLIProvider(spec.Provider) {
		input += cliOverheadTokens
	}
	maxUsage := budget.Amount{Tokens: input + output}
	for _, usage := range []chat.Usage{{Input: input}, {CacheWrite: input}, {CacheRead: input}} {
		usage.Output = output
		maxUsage.Cost = max(maxUsage.Cost, model.ComputeSpend(spec.Prices, usage).Cost)
	}
	return maxUsage
}
