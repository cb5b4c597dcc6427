package review

import (
	"context"
	"errors"
	"time"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/link"
	"wardcouncil.io/ward/internal/message"
	"wardcouncil.io/ward/internal/model/chat"
)

const (
	// maxConsecutiveFailures is the number of failed reviews at which the backlog is dropped.
	maxConsecutiveFailures = 3
	// cooldownPollInterval is how often a waiting advisor checks whether a cooldown has been cleared.
	cooldownPollInterval = 30 * time.Second
)

// handleError applies the fallback and retry policies to the error of job. To retry job, it leaves the cursor unchanged.
// It returns an error only if the link has failed or ctx has ended.
func (r *workerRun) handleError(ctx context.Context, job reviewJob, err error) error {
	if r.models.shouldFallBack(ctx, err, r.reporter.cursor, r.health.hasOverflowed) {
		r.health.hasOverflowed = false
		return r.reporter.reportActivity(ctx, message.ModelFailed.New(r.models.current.Name, err))
	}
	if failure, ok := errors.AsType[*chat.Error](err); ok {
		return r.handleProviderError(ctx, job, failure)
	}
	if reviewErr, ok := errors.AsType[*reviewError](err); ok {
		return r.handleReviewError(ctx, job, reviewErr)
	}
	return err
}

func (r *workerRun) handleReviewError(ctx context.Context, job reviewJob, err *reviewError) error {
	r.health.recordReviewError(err, r.models.isOnFallback())
	if r.config.live && !err.retryAt.IsZero() {
		return r.waitForRetry(ctx, min(time.Until(err.retryAt), cooldownPollInterval), nil)
	}
	return r.reporter.reportUnreviewed(ctx, job.last.endSeq, err.reason)
}

func (r *workerRun) handleProviderError(ctx context.Context, job reviewJob, failure *chat.Error) error {
	reason, retryPolicy := message.Verbatim(failure.Message), r.config.council.Retry
	switch {
	case failure.Kind == chat.Overflow && !r.health.hasOverflowed:
		r.health.hasOverflowed = true
		return r.reporter.reportActivity(ctx, message.ContextOverflow.New(r.models.reduceWindow(r.caller.last.tokenCount)))
	case failure.Kind == chat.Refused:
		return r.handleReviewError(ctx, job, newInconclusiveError(reason))
	case failure.Kind == chat.PromptTruncated:
		return r.handleReviewError(ctx, job, &reviewError{state: v1alpha1.AdvisorDegraded, reason: reason})
	case failure.Kind == chat.NotConfigured:
		return r.handleReviewError(ctx, job, &reviewError{state: v1alpha1.AdvisorNoModel, reason: reason})
	case failure.Kind == chat.Overflow:
		return r.handleReviewError(ctx, job, newHaltError(message.RepeatedOverflow.New(reason)))
	case failure.Kind == chat.Permanent:
		return r.handleReviewError(ctx, job, newHaltError(reason))
	case failure.Kind != chat.Quota && retryPolicy.Allows(r.health.retryCount+1):
		r.health.recordRetry(reason)
		delay := max(retryPolicy.Delay.Duration.Duration, min(failure.RetryAfter, maxRetryAfter))
		return r.waitForRetry(ctx, delay, message.RetryScheduled.New(r.health.retryCount, delay, reason))
	}

	needsCooldown := failure.Kind == chat.Quota || failure.Kind == chat.RateLimited
	if needsCooldown {
		r.health.recordFailure(v1alpha1.AdvisorCoolingDown, reason)
		r.models.startCooldown(ctx, failure)
	} else {
		r.health.recordFailure(v1alpha1.AdvisorRetrying, reason)
	}
	switch {
	case r.health.failureCount >= maxConsecutiveFailures:
		reason = message.ReviewsFailed.New(r.health.failureCount, reason)
		return r.reporter.sendReport(ctx, link.ProgressReport{EndSeq: job.backlogEndSeq, UnreviewedCodes: reason, ActivityCodes: message.BacklogDropped.New()})
	case needsCooldown:
		return r.reporter.reportActivity(ctx, message.CooldownStarted.New(reason))
	}
	return r.reporter.reportUnreviewed(ctx, job.last.endSeq, reason)
}

// waitForRetry reports the advisor's state, then sleeps for delay or until the workerConfig changes.
func (r *workerRun) waitForRetry(ctx context.Context, delay time.Duration, activity message.Message) error {
	if err := r.reporter.reportActivity(ctx, activity); err != nil {
		return err
	}
	select {
	case <-time.After(delay):
	case <-r.configCtx.Done():
	}
	return nil
}
