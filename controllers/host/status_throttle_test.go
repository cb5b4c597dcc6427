package host

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"wardcouncil.io/ward/api/v1alpha1"
)

func TestNextWriteTimePrioritizesStateAndSpreadsCounters(t *testing.T) {
	last := time.Date(2027, 1, 2, 3, 4, 5, 0, time.UTC)
	written := v1alpha1.SessionStatus{Phase: v1alpha1.PhaseRunning}
	stateChanged, counterChanged := written, written
	stateChanged.Verdict, counterChanged.Events = "verified", 7
	assert.Equal(t, last.Add(stateWriteInterval), getNextWriteTime("a", last, written, stateChanged))

	const sessions = 6000
	perSecond := map[time.Duration]int{}
	for i := range sessions {
		name := fmt.Sprint("session", i)
		due := getNextWriteTime(name, last, written, counterChanged)
		assert.WithinRange(t, due, last, last.Add(counterWriteInterval))
		assert.Equal(t, due.Add(counterWriteInterval), getNextWriteTime(name, due.Add(time.Second), written, counterChanged))
		perSecond[due.Sub(last).Truncate(time.Second)]++
	}
	for second, writes := range perSecond {
		assert.Less(t, writes, 2*sessions/int(counterWriteInterval.Seconds()), second)
	}
}
