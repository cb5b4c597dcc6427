package harness

import (
	"fmt"
	"slices"
	"time"
)

// Timings are repeated measurements of one operation.
type Timings []time.Duration

// Repeat calls measure rounds times and returns the results.
func Repeat(rounds int, measure func() time.Duration) (times Timings) {
	for range rounds {
		times = append(times, measure())
	}
	return times
}

// Percentile returns the given percentile, or 0 if t is empty.
func (t Timings) Percentile(percent int) time.Duration {
	if len(t) == 0 {
		return 0
	}
	return slices.Sorted(slices.Values(t))[min(len(t)*percent/100, len(t)-1)]
}

// Median returns the 50th percentile.
func (t Timings) Median() time.Duration { return t.Percentile(50) }

// FormatMillis writes a duration in milliseconds, so that a column has one unit.
func FormatMillis(d time.Duration) string {
	if d < 10*time.Millisecond {
		return fmt.Sprintf("%.2f ms", d.Seconds()*1000)
	}
	return fmt.Sprintf("%.1f ms", d.Seconds()*1000)
}
