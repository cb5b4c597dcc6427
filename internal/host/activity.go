package host

import (
	"slices"
	"time"

	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/message"
	"wardcouncil.io/ward/internal/textutil"
)

const (
	maxActivityLines    = 100
	maxActivityArgRunes = 300
)

// The values of hostapi.Activity.Kind.
const (
	activitySession  = "session"
	activityReview   = "review"
	activityAdvisor  = "advisor"
	activityFinding  = "finding"
	activityDelivery = "delivery"
	activityPoint    = "point"
	activityGate     = "gate"
	activityCheck    = "check"
	activityVerdict  = "verdict"
)

// activityLog holds the newest lines of a session's activity feed.
type activityLog struct {
	lines       *[]hostapi.Activity
	sessionName string
	now         func() time.Time
	// rendered caches the result of render, since watchers read the feed after every change.
	rendered []hostapi.Activity
}

// add appends a line. source is an advisor's name, advice.Rules or empty.
func (l *activityLog) add(kind, source string, text message.Message) {
	text = text.MapArgs(func(arg string) string { return textutil.TruncateToLine(arg, maxActivityArgRunes) })
	line := hostapi.Activity{Number: 1, Time: l.now(), Session: l.sessionName, Kind: kind, Source: source, TextCodes: text}
	if lines := *l.lines; len(lines) > 0 {
		line.Number += lines[len(lines)-1].Number
	}
	*l.lines = appendBounded(*l.lines, line, maxActivityLines)
}

// render returns the lines with their English text.
func (l *activityLog) render() []hostapi.Activity {
	for _, line := range *l.lines {
		if count := len(l.rendered); count == 0 || line.Number > l.rendered[count-1].Number {
			l.rendered = appendBounded(l.rendered, line.Render(), maxActivityLines)
		}
	}
	return slices.Clone(l.rendered)
}

// clearCache must be called when lines is replaced, because a line that was not saved leaves its number to the next.
func (l *activityLog) clearCache() { l.rendered = nil }
