package host

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/link"
	"wardcouncil.io/ward/internal/message"
)

func TestDescribeStateChangeOmitsRepeatedReason(t *testing.T) {
	reason := message.Verbatim("HTTP 503")
	for expected, report := range map[string]link.ProgressReport{
		"is watching":         {State: v1alpha1.AdvisorWatching},
		"is paused":           {State: v1alpha1.AdvisorPaused, MessageCodes: message.PausedInSession.New()},
		"has halted: bad key": {State: v1alpha1.AdvisorHalted, MessageCodes: message.Verbatim("bad key")},
		"has a failing model": {State: v1alpha1.AdvisorRetrying, MessageCodes: reason, ActivityCodes: message.RetryScheduled.New(1, "5s", reason)},
	} {
		assert.Equal(t, expected, describeStateChange(report).String())
	}
}

func TestUnreviewedRangesOverLimitAreMerged(t *testing.T) {
	f := newFixture(t, "a")
	for n := range int64(maxUnreviewedRanges + 5) {
		f.sendEvents(newUserEvent("one"), newUserEvent("two"))
		f.reportProgress(link.ProgressReport{Advisor: "a", State: v1alpha1.AdvisorWatching, EndSeq: 2*n + 1, Unreviewed: "the model failed"})
		f.reportProgress(link.ProgressReport{Advisor: "a", State: v1alpha1.AdvisorWatching, EndSeq: 2*n + 2, Reviewed: true})
	}
	ranges := f.getDetails().Unreviewed
	assert.Len(t, ranges, maxUnreviewedRanges)
	assert.Zero(t, ranges[0].AfterSeq, "the oldest event is still marked")
}
