package model

import (
	"k8s.io/utils/ptr"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/model/chat"
)

const (
	tokensPerPrice = 1e6
	bytesPerToken  = 4
)

// ComputeSpend is the spend of one call. Without prices it counts tokens only.
func ComputeSpend(prices *v1alpha1.Prices, usage chat.Usage) v1alpha1.Spend {
	spend := v1alpha1.Spend{
		Calls:        1,
		InputTokens:  usage.Input + usage.CacheWrite,
		CachedTokens: usage.CacheRead,
		OutputTokens: usage.Output,
	}
	if prices != nil {
		spend.Cost = (float64(usage.Input)*prices.Input +
			float64(usage.CacheRead)*ptr.Deref(prices.CachedInput, prices.Input) +
			float64(usage.CacheWrite)*ptr.Deref(prices.CacheWrite, prices.Input) +
			float64(usage.Output)*prices.Output) / tokensPerPrice
	}
	return spend
}

// EstimateUsage estimates usage that a server does not report, so that budgets still apply.
func EstimateUsage(request chat.Request, reply chat.Message) chat.Usage {
	input := len(request.System)
	for _, tool := range request.Tools {
		input += len(tool.Description) + len(tool.Parameters)
	}
	for _, message := range request.Messages {
		input += countMessageBytes(message)
	}
	return chat.Usage{Input: int64(input/bytesPerToken + 1), Output: int64(countMessageBytes(reply)/bytesPerToken + 1)}
}

func countMessageBytes(message chat.Message) int {
	total := len(message.Text()) + len(message.Reasoning)
	for _, call := range message.Calls {
		total += len(call.Arguments)
	}
	return total
}

// newUsage clamps a server's counts to zero, since a negative count would increase a budget.
func newUsage(input, cacheRead, cacheWrite, output int64) chat.Usage {
	return chat.Usage{Input: max(input, 0), CacheRead: max(cacheRead, 0), CacheWrite: max(cacheWrite, 0), Output: max(output, 0)}
}

func sumInputTokens(usage chat.Usage) int64 { return usage.Input + usage.CacheRead + usage.CacheWrite }

func addUsage(a, b chat.Usage) chat.Usage {
	return chat.Usage{Input: a.Input + b.Input, CacheRead: a.CacheRead + b.CacheRead, CacheWrite: a.CacheWrite + b.CacheWrite, Output: a.Output + b.Output}
}
