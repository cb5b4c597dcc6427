package budget

import (
	"context"
	"maps"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"wardcouncil.io/ward/api/v1alpha1"
)

// quotasPerDay divides a daily limit into the quotas that a replica reserves at a time.
const quotasPerDay = 100

// StoreError is a failure to reserve a quota in the StateStore.
type StoreError struct{ Err error }

func (e *StoreError) Error() string { return e.Err.Error() }

func (e *StoreError) Unwrap() error { return e.Err }

// Daily is this replica's spend on one Model in one UTC day. It spends only what it has reserved in the StateStore,
// so replicas cannot jointly exceed a limit, and a crash loses allowance but no recorded spend.
type Daily struct {
	account Account
	store   StateStore
	model   types.NamespacedName
	// team is the namespace that is charged for a shared Model, and otherwise empty.
	team string
	// date and nextDate are in time.DateOnly format, which sorts chronologically.
	date, nextDate string
	// granted is the sum of the reserved quotas. It is guarded by account.mu.
	granted Amount
}

// NewDaily returns the budget of team on model for the UTC day of now.
func NewDaily(store StateStore, model types.NamespacedName, team string, now time.Time) *Daily {
	return &Daily{store: store, model: model, team: team, date: formatDate(now), nextDate: formatDate(now.Add(24 * time.Hour))}
}

func formatDate(now time.Time) string { return now.UTC().Format(time.DateOnly) }

// IsCurrent reports whether now is in d's day.
func (d *Daily) IsCurrent(now time.Time) bool { return d.date == formatDate(now) }

// Reserve is like Account.Reserve. It reserves another quota when needed, and returns a *StoreError if that fails.
func (d *Daily) Reserve(ctx context.Context, maxUsage, limit Amount) (CommitFunc, error) {
	return d.account.reserveAllowance(ctx, maxUsage, func(requested Amount) (Amount, error) {
		if requested.exceeds(computeAllowance(limit, d.granted)) {
			if err := d.reserveQuota(ctx, requested, limit); err != nil {
				return Amount{}, &StoreError{err}
			}
		}
		return computeAllowance(limit, d.granted), nil
	})
}

func (d *Daily) reserveQuota(ctx context.Context, requested, limit Amount) error {
	ctx, cancel := context.WithTimeout(ctx, StoreTimeout)
	defer cancel()
	var quota Amount
	err := d.store.Update(ctx, d.model, func(entry *v1alpha1.ModelLedger) {
		// A replica whose clock is behind charges the newer day. A date after nextDate comes from a wrong clock, and is reset.
		if entry.Day < d.date || entry.Day > d.nextDate {
			entry.Day, entry.ReservedTokens, entry.ReservedCost, entry.Teams = d.date, 0, 0, nil
		}
		reserved := Amount{entry.ReservedTokens, entry.ReservedCost}
		if d.team != "" {
			reserved = Amount(entry.Teams[d.team])
		}
		needed, unreserved := requested.subtract(d.granted), d.account.spent.subtract(d.granted)
		quota = Amount{
			Tokens: computeQuota(limit.Tokens, reserved.Tokens, needed.Tokens, unreserved.Tokens),
			Cost:   computeQuota(limit.Cost, reserved.Cost, needed.Cost, unreserved.Cost),
		}
		if reserved = reserved.add(quota); d.team == "" {
			entry.ReservedTokens, entry.ReservedCost = reserved.Tokens, reserved.Cost
			return
		}
		teams := map[string]v1alpha1.Reservation{} // a copy, since a caller of Read may hold the previous map
		maps.Copy(teams, entry.Teams)
		teams[d.team], entry.Teams = v1alpha1.Reservation(reserved), teams
	})
	if err == nil {
		d.granted = d.granted.add(quota)
	}
	return err
}

// computeQuota returns how much of limit to reserve. It covers unreserved, which was spent before the limit was set.
func computeQuota[N int64 | float64](limit, reserved, needed, unreserved N) N {
	if limit == 0 || needed <= 0 {
		return 0
	}
	return max(0, unreserved, min(needed+limit/quotasPerDay, limit-reserved))
}
