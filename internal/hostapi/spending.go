package hostapi

import (
	"slices"
	"time"

	"wardcouncil.io/ward/api/v1alpha1"
)

// maxSpendHours is two weeks of reviews in every hour.
const maxSpendHours = 14 * 24

// HourSpend is what reviews used in the hour that starts at Hour.
type HourSpend struct {
	Hour  time.Time      `json:"hour"`
	Spend v1alpha1.Spend `json:"spend"`
}

// AddSpend adds to a history that is in order of time, and drops the oldest hours of one that is too long.
func AddSpend(history []HourSpend, more HourSpend) []HourSpend {
	i, found := slices.BinarySearchFunc(history, more.Hour, func(h HourSpend, hour time.Time) int { return h.Hour.Compare(hour) })
	if !found {
		history = slices.Insert(history, i, HourSpend{Hour: more.Hour})
	}
	history[i].Spend = history[i].Spend.Plus(more.Spend)
	return history[max(0, len(history)-maxSpendHours):]
}
