package host

import (
	"hash/crc32"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"

	"wardcouncil.io/ward/api/v1alpha1"
)

// The minimum intervals between status writes: for a change of state, and for counters that change during a running turn.
const (
	stateWriteInterval   = 250 * time.Millisecond
	counterWriteInterval = time.Minute
)

// getNextWriteTime returns the earliest time to write current, given the status written at last.
func getNextWriteTime(session string, last time.Time, written, current v1alpha1.SessionStatus) time.Time {
	if current.Phase != v1alpha1.PhaseRunning || !equality.Semantic.DeepEqual(clearCounters(written), clearCounters(current)) {
		return last.Add(stateWriteInterval)
	}
	// Each session has its own offset in the interval. Otherwise sessions that started together, as after an outage,
	// would keep writing at the same time.
	offset := time.Duration(crc32.ChecksumIEEE([]byte(session))) * time.Millisecond % counterWriteInterval
	return last.Add(-offset).Truncate(counterWriteInterval).Add(counterWriteInterval + offset)
}

func clearCounters(status v1alpha1.SessionStatus) v1alpha1.SessionStatus {
	status.Events, status.LastActivity, status.Spend = 0, nil, v1alpha1.Spend{}
	status.Advisors = slices.Clone(status.Advisors)
	for i, p := range status.Advisors {
		status.Advisors[i] = v1alpha1.AdvisorProgress{Name: p.Name, Required: p.Required, Model: p.Model, State: p.State, Message: p.Message}
	}
	return status
}
