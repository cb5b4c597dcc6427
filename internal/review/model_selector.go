package review

import (
	"cmp"
	"context"
	"errors"
	"time"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/message"
	"wardcouncil.io/ward/internal/model/chat"
)

const (
	// quotaCooldown is the duration of a cooldown when the provider sends no Retry-After.
	quotaCooldown = 5 * time.Minute
	// minOutageDuration is how long fallbacks are preferred to a Model after a transient error.
	minOutageDuration = time.Minute
	// maxRetryAfter bounds a provider's Retry-After.
	maxRetryAfter         = time.Hour
	maxCooldownReasonSize = 500
)

// availability ranks an advisor's Models. The first Model with the lowest value is used.
type availability int

const (
	modelAvailable availability = iota
	// modelFailing has had an outage recently, and is retried only if no Model is available.
	modelFailing
	modelCoolingDown
	// modelExcluded has refused the pending work, or is a fallback that cannot review it.
	modelExcluded
)

// modelAttempts records how each Model, by name, has failed on the work after cursor.
type modelAttempts struct {
	cursor  int64
	results map[string]availability
}

// modelSelector chooses among an advisor's Model and its fallbacks, and records their failures.
type modelSelector struct {
	pool *Pool
	// sessionModel is the entry of the watched session's own model.
	sessionModel *modelEntry
	config       *workerConfig
	current      Endpoint
	attempts     modelAttempts
	// reducedWindows holds, by Model name, the context window that is assumed after an overflow.
	reducedWindows map[string]int
}

func (s *modelSelector) isOnFallback() bool { return s.current.Name != s.config.Models[0].Name }

// getEntry returns the shared state of the current Model.
func (s *modelSelector) getEntry() *modelEntry {
	if s.current.Name == "" {
		return s.sessionModel
	}
	return s.pool.getEntry(s.current)
}

func (s *modelSelector) getLimits() tokenLimits {
	spec := s.current.Spec
	return tokenLimits{context: cmp.Or(s.reducedWindows[s.current.Name], int(spec.ContextWindow)), maxOutput: int(spec.MaxOutputTokens)}
}

func (s *modelSelector) getSectionBudgets() sectionBudgets {
	return computeSectionBudgets(s.getLimits().getMaxInputSize())
}

// reduceWindow halves the assumed context window after a request of requestTokens overflowed it, and returns the result.
func (s *modelSelector) reduceWindow(requestTokens int) int {
	window := max(minContextWindow, min(s.getLimits().context, requestTokens)/2)
	s.reducedWindows[s.current.Name] = window
	return window
}

// startCooldown pauses the current Model for all sessions after a quota or rate limit error.
func (s *modelSelector) startCooldown(ctx context.Context, failure *chat.Error) {
	reason := message.Verbatim(truncateToSize(failure.Message, maxCooldownReasonSize))
	if s.pool.MultiTenant && !s.current.isRelayed() {
		reason = message.ProviderLimitReached.New()
	}
	duration := max(cmp.Or(min(failure.RetryAfter, maxRetryAfter), quotaCooldown), s.config.council.Retry.Delay.Duration.Duration)
	s.getEntry().throttle.StartCooldown(ctx, duration, reason)
}

// clearCooldowns ends the cooldowns of all the advisor's Models. The current Model must be the first.
func (s *modelSelector) clearCooldowns(ctx context.Context) {
	s.getEntry().throttle.ClearCooldown(ctx)
	for _, fallback := range s.config.Models[1:] {
		s.pool.getEntry(fallback).throttle.ClearCooldown(ctx)
	}
}

// rankModels returns the best of the advisor's Models for the work after cursor.
func (s *modelSelector) rankModels(ctx context.Context, cursor int64) (Endpoint, availability) {
	if s.attempts.results == nil || s.attempts.cursor != cursor {
		s.attempts = modelAttempts{cursor: cursor, results: map[string]availability{}}
	}
	best, bestRank := s.config.Models[0], modelExcluded
	for _, endpoint := range s.config.Models {
		throttle, rank := s.pool.getEntry(endpoint).throttle, s.attempts.results[endpoint.Name]
		if throttle.CheckCooldown(ctx) != nil {
			rank = max(rank, modelCoolingDown)
		} else if throttle.HasOutage() {
			rank = max(rank, modelFailing)
		}
		if rank < bestRank {
			best, bestRank = endpoint, rank
		}
	}
	return best, bestRank
}

// selectModel sets the Model for the work after cursor. A whole review runs on one, since opaque state does not carry over.
func (s *modelSelector) selectModel(ctx context.Context, cursor int64) (hasChanged bool) {
	if len(s.config.Models) < 2 {
		return false
	}
	best, _ := s.rankModels(ctx, cursor)
	hasChanged, s.current = best.Name != s.current.Name, best
	return hasChanged
}

// shouldFallBack records reviewErr against the current Model, and reports whether another one should take the review.
// A configuration error of the first Model, or one of Ward's own limits on it, is never hidden by a fallback.
func (s *modelSelector) shouldFallBack(ctx context.Context, reviewErr error, cursor int64, hasOverflowed bool) bool {
	if len(s.config.Models) < 2 {
		return false
	}
	result := s.classifyError(reviewErr, hasOverflowed)
	if result == modelAvailable {
		return false
	}
	if failure, ok := errors.AsType[*chat.Error](reviewErr); ok && result == modelCoolingDown {
		s.startCooldown(ctx, failure)
	} else if ok && failure.Kind != chat.Refused {
		s.getEntry().throttle.RecordOutage(max(minOutageDuration, min(failure.RetryAfter, maxRetryAfter)))
	}
	s.attempts.results[s.current.Name] = result
	_, rank := s.rankModels(ctx, cursor)
	if rank == modelAvailable || (result == modelExcluded && rank != modelExcluded) {
		return true
	}
	// The retry policy takes over, and each retry may try every Model again that is not excluded.
	for name, result := range s.attempts.results {
		if result != modelExcluded {
			delete(s.attempts.results, name)
		}
	}
	return false
}

// classifyError returns modelAvailable for an error that a fallback does not apply to.
func (s *modelSelector) classifyError(reviewErr error, hasOverflowed bool) availability {
	if failure, ok := errors.AsType[*chat.Error](reviewErr); ok {
		switch {
		case failure.Kind == chat.Transient, failure.Kind == chat.Unreachable:
			return modelFailing
		case failure.Kind == chat.Quota, failure.Kind == chat.RateLimited:
			return modelCoolingDown
		case failure.Kind == chat.Overflow && !hasOverflowed:
			return modelAvailable
		case failure.Kind == chat.Refused, s.isOnFallback():
			return modelExcluded
		}
	}
	if failure, ok := errors.AsType[*reviewError](reviewErr); ok {
		switch {
		case failure.state == v1alpha1.AdvisorCoolingDown:
			return modelCoolingDown
		case s.isOnFallback() && failure.state != v1alpha1.AdvisorDegraded:
			return modelExcluded
		}
	}
	return modelAvailable
}
