// Package budget limits calls to a Model: spend per session and per day, the rate limit, and cooldowns.
// Replicas of the manager share daily spend and cooldowns through a StateStore.
package budget

import (
	"cmp"
	"context"
	"errors"
	"math"
	"sync"

	"wardcouncil.io/ward/api/v1alpha1"
)

// ErrExceeded means that a call could take the spend above a limit.
var ErrExceeded = errors.New("budget exceeded")

// Amount is a quantity of spend. In a limit, a zero field means unlimited.
type Amount struct {
	Tokens int64
	Cost   float64
}

// FromSpend returns the part of spend that limits apply to.
func FromSpend(spend v1alpha1.Spend) Amount { return Amount{spend.Tokens(), spend.Cost} }

func (a Amount) add(b Amount) Amount      { return Amount{a.Tokens + b.Tokens, a.Cost + b.Cost} }
func (a Amount) subtract(b Amount) Amount { return Amount{a.Tokens - b.Tokens, a.Cost - b.Cost} }
func (a Amount) exceeds(b Amount) bool    { return a.Tokens > b.Tokens || a.Cost > b.Cost }

// computeAllowance returns the maximum spend under limit, given that granted of it has been reserved.
func computeAllowance(limit, granted Amount) Amount {
	allowance := Amount{math.MaxInt64, math.Inf(1)}
	if limit.Tokens > 0 {
		allowance.Tokens = min(limit.Tokens, granted.Tokens)
	}
	if limit.Cost > 0 {
		allowance.Cost = min(limit.Cost, granted.Cost)
	}
	return allowance
}

// CommitFunc replaces a reservation with the actual usage. It must be called exactly once.
type CommitFunc func(used Amount)

// Account tracks spend, and reserves the maximum usage of each call in flight.
type Account struct {
	mu              sync.Mutex
	spent, reserved Amount
	inFlightCount   int
	// committed is closed when a call ends. It is nil if no caller is waiting.
	committed chan struct{}
}

// NewAccount returns an Account whose initial spend is spent.
func NewAccount(spent Amount) *Account { return &Account{spent: spent} }

// Reserve reserves maxUsage under limit, or returns ErrExceeded. If only calls in flight prevent that, it waits for them.
func (a *Account) Reserve(ctx context.Context, maxUsage, limit Amount) (CommitFunc, error) {
	return a.reserveAllowance(ctx, maxUsage, func(Amount) (Amount, error) { return computeAllowance(limit, limit), nil })
}

// reserveAllowance calls getAllowance, with a.mu held, with the total spend that the reservation could lead to.
func (a *Account) reserveAllowance(ctx context.Context, maxUsage Amount, getAllowance func(requested Amount) (Amount, error)) (CommitFunc, error) {
	for {
		a.mu.Lock()
		requested := a.spent.add(a.reserved).add(maxUsage)
		allowance, err := getAllowance(requested)
		if err != nil || a.spent.add(maxUsage).exceeds(allowance) {
			a.mu.Unlock()
			return nil, cmp.Or(err, ErrExceeded)
		}
		if a.inFlightCount == 0 || !requested.exceeds(allowance) {
			a.reserved, a.inFlightCount = a.reserved.add(maxUsage), a.inFlightCount+1
			a.mu.Unlock()
			return func(used Amount) { a.commitUsage(maxUsage, used) }, nil
		}
		if a.committed == nil {
			a.committed = make(chan struct{})
		}
		committed := a.committed
		a.mu.Unlock()
		select {
		case <-committed:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (a *Account) commitUsage(maxUsage, used Amount) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.spent, a.reserved, a.inFlightCount = a.spent.add(used), a.reserved.subtract(maxUsage), a.inFlightCount-1
	if a.committed != nil {
		close(a.committed)
		a.committed = nil
	}
}
