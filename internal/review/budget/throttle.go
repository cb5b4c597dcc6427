package budget

import (
	"context"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"golang.org/x/time/rate"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/message"
)

// CooldownError means that the Model must not be called before Until.
type CooldownError struct {
	Reason message.Message
	Until  time.Time
}

func (e *CooldownError) Error() string { return e.Reason.String() }

// Unwrap exposes the codes to message.FromError.
func (e *CooldownError) Unwrap() error { return e.Reason.AsError() }

// ThrottleOptions configures a Throttle.
type ThrottleOptions struct {
	Model types.NamespacedName
	// Generation is the Model's. A cooldown applies only to the generation that it was started for.
	Generation int64
	// RequestsPerMinute is zero for no rate limit.
	RequestsPerMinute int64
	// CountReplicas, if set, returns the number of replicas that share RequestsPerMinute.
	CountReplicas func() int64
	Store         StateStore
	Now           func() time.Time
}

// Throttle holds the rate limit, the cooldown and the last outage of one Model.
type Throttle struct {
	options ThrottleOptions
	limiter *rate.Limiter

	mu        sync.Mutex
	outageEnd time.Time
	// localCooldown is the last cooldown that this replica started, until the store returns it.
	localCooldown v1alpha1.Cooldown
	// clearedUntil is the end of a cleared cooldown, which a stale read of the store may still return.
	clearedUntil time.Time
}

// NewThrottle returns a Throttle with no cooldown of its own.
func NewThrottle(options ThrottleOptions) *Throttle {
	return &Throttle{options: options, limiter: rate.NewLimiter(computeRate(options.RequestsPerMinute, 1), 1)}
}

func computeRate(requestsPerMinute, replicaCount int64) rate.Limit {
	if requestsPerMinute <= 0 {
		return rate.Inf
	}
	return rate.Every(time.Minute * time.Duration(max(1, replicaCount)) / time.Duration(requestsPerMinute))
}

// Wait blocks until the rate limit allows a request. It returns a *CooldownError during a cooldown.
func (t *Throttle) Wait(ctx context.Context) error {
	if err := t.CheckCooldown(ctx); err != nil {
		return err
	}
	if t.options.RequestsPerMinute > 0 && t.options.CountReplicas != nil {
		t.limiter.SetLimit(computeRate(t.options.RequestsPerMinute, t.options.CountReplicas()))
	}
	if err := t.limiter.Wait(ctx); err != nil {
		return err
	}
	return t.CheckCooldown(ctx) // A cooldown may have started during the wait.
}

// CheckCooldown returns a *CooldownError during a cooldown, and nil otherwise.
func (t *Throttle) CheckCooldown(ctx context.Context) error {
	entry, _ := t.options.Store.Read(ctx, t.options.Model) // If the read fails, localCooldown still applies.
	t.mu.Lock()
	defer t.mu.Unlock()
	cooldown := t.localCooldown
	if shared := entry.Cooldown; shared != nil && shared.Generation == t.options.Generation && !shared.Until.Before(&cooldown.Until) && !shared.Until.Time.Equal(t.clearedUntil) {
		// The store is authoritative from now on, so that any replica can clear the cooldown.
		cooldown, t.localCooldown = *shared, v1alpha1.Cooldown{}
	}
	if t.options.Now().Before(cooldown.Until.Time) {
		return &CooldownError{Reason: message.Decode(cooldown.Cause, cooldown.CauseCodes), Until: cooldown.Until.Time}
	}
	return nil
}

// StartCooldown blocks calls to the Model on all replicas for duration.
func (t *Throttle) StartCooldown(ctx context.Context, duration time.Duration, reason message.Message) {
	cooldown := v1alpha1.Cooldown{Until: metav1.NewTime(t.options.Now().Add(duration).Round(time.Second)), Generation: t.options.Generation}
	cooldown.Cause, cooldown.CauseCodes = message.Encode[v1alpha1.MessagePart](reason)
	t.setCooldown(ctx, cooldown, func(entry *v1alpha1.ModelLedger) { entry.Cooldown = &cooldown })
}

// ClearCooldown ends the cooldown on all replicas, and the outage on this one.
func (t *Throttle) ClearCooldown(ctx context.Context) {
	t.setCooldown(ctx, v1alpha1.Cooldown{}, func(entry *v1alpha1.ModelLedger) {
		if entry.Cooldown != nil {
			t.mu.Lock()
			defer t.mu.Unlock()
			t.clearedUntil, entry.Cooldown = entry.Cooldown.Until.Time, nil
		}
	})
}

func (t *Throttle) setCooldown(ctx context.Context, local v1alpha1.Cooldown, changeShared func(*v1alpha1.ModelLedger)) {
	t.mu.Lock()
	t.localCooldown, t.outageEnd = local, time.Time{}
	t.mu.Unlock()
	ctx, cancel := context.WithTimeout(ctx, StoreTimeout)
	defer cancel()
	if err := t.options.Store.Update(ctx, t.options.Model, changeShared); err != nil {
		logr.FromContextOrDiscard(ctx).Error(err, "cannot store the Model's cooldown", "model", t.options.Model.Name)
	}
}

// RecordOutage makes HasOutage true for duration. Unlike a cooldown, an outage blocks no call and is not shared.
func (t *Throttle) RecordOutage(duration time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.outageEnd = t.options.Now().Add(duration)
}

// HasOutage reports whether the duration of the last RecordOutage has yet to elapse.
func (t *Throttle) HasOutage() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.options.Now().Before(t.outageEnd)
}
