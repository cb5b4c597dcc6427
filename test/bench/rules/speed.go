package main

import (
	"fmt"
	"slices"
	"time"

	"wardcouncil.io/ward/internal/evidence"
	"wardcouncil.io/ward/internal/transcript"
)

const (
	// Each event's time is the minimum of this many runs, which excludes other load on the machine.
	rounds = 3
	// The scaling test concatenates this many copies of the longest session.
	repeatCount = 8
)

func timeEvents(events []transcript.Event) []time.Duration {
	times := slices.Repeat([]time.Duration{time.Hour}, len(events))
	for range rounds {
		analyzer := evidence.New("")
		for i, event := range events {
			start := time.Now()
			applyEvent(analyzer, event)
			if event.Type == transcript.ToolResult {
				analyzer.IsFailureFixed()
			}
			times[i] = min(times[i], time.Since(start))
		}
	}
	return times
}

func sumDurations(times []time.Duration) (total time.Duration) {
	for _, t := range times {
		total += t
	}
	return total
}

func computeSpeedMetrics(sessions []*session) []metric {
	var times []time.Duration
	for _, s := range sessions {
		times = append(times, timeEvents(s.recording.Events)...)
	}
	slices.Sort(times)
	p99 := times[len(times)*99/100]
	longest := slices.MaxFunc(sessions, func(a, b *session) int { return len(a.recording.Events) - len(b.recording.Events) }).recording.Events
	growth := float64(sumDurations(timeEvents(slices.Repeat(longest, repeatCount)))) / float64(sumDurations(timeEvents(longest)))
	return []metric{
		{
			name:  fmt.Sprintf("time an event, of %d (least of %d runs)", len(times), rounds),
			value: fmt.Sprintf("p50 %v, p99 %v, max %v", times[len(times)/2], p99, times[len(times)-1]), target: "p99 under 1ms", missed: p99 >= time.Millisecond,
		},
		{
			name:  fmt.Sprintf("time for %d times the %d events", repeatCount, len(longest)),
			value: fmt.Sprintf("%.1f times", growth), target: fmt.Sprintf("at most %d times", repeatCount*3/2), missed: growth > repeatCount*3/2,
		},
	}
}
