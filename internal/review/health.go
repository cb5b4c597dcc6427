package review

import (
	"time"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/message"
)

// reviewError is the reason that a review did not complete. An error of the provider is a *chat.Error instead.
type reviewError struct {
	state  v1alpha1.AdvisorState
	reason message.Message
	// retryAt, if set, is when to try again.
	retryAt time.Time
	// permanent is true if the error persists until the workerConfig changes.
	permanent bool
	// tolerateOnce is true if a single occurrence leaves the advisor Watching.
	tolerateOnce bool
}

func (e *reviewError) Error() string { return e.reason.String() }

// Unwrap exposes the codes to message.FromError.
func (e *reviewError) Unwrap() error { return e.reason.AsError() }

func newHaltError(reason message.Message) *reviewError {
	return &reviewError{state: v1alpha1.AdvisorHalted, reason: reason, permanent: true}
}

// newInconclusiveError is the error of a review that ended without a result, which any model does occasionally.
func newInconclusiveError(reason message.Message) *reviewError {
	return &reviewError{state: v1alpha1.AdvisorDegraded, reason: reason, tolerateOnce: true}
}

// healthTracker holds an advisor's reported state and counts its failures.
type healthTracker struct {
	state  v1alpha1.AdvisorState
	reason message.Message
	// retryCount counts the retries of the current review, and failureCount the consecutive failed reviews.
	retryCount, failureCount int
	// isHalted is true if no review is attempted until the workerConfig or the key changes.
	isHalted bool
	// hasOverflowed is true from a context overflow until a review succeeds.
	hasOverflowed bool
}

func (h *healthTracker) recordSuccess() { *h = healthTracker{state: v1alpha1.AdvisorWatching} }

func (h *healthTracker) recordReviewError(err *reviewError, isOnFallback bool) {
	h.state, h.reason, h.retryCount, h.isHalted = err.state, err.reason, 0, err.permanent
	if h.isHalted && isOnFallback {
		// The first Model may take the next review, so a fallback never halts the advisor.
		h.state, h.isHalted = v1alpha1.AdvisorDegraded, false
	}
	if err.tolerateOnce {
		if h.failureCount++; h.failureCount == 1 {
			h.state, h.reason = v1alpha1.AdvisorWatching, nil
		}
	}
}

func (h *healthTracker) recordRetry(reason message.Message) {
	h.state, h.reason = v1alpha1.AdvisorRetrying, reason
	h.retryCount++
}

// recordFailure records a review that has no retries left.
func (h *healthTracker) recordFailure(state v1alpha1.AdvisorState, reason message.Message) {
	h.state, h.reason, h.retryCount = state, reason, 0
	h.failureCount++
}
