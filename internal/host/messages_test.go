package host

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/link"
	"wardcouncil.io/ward/internal/message"
	"wardcouncil.io/ward/internal/redact"
)

func TestReportStoresMaskedCodesAndRecordRendersThem(t *testing.T) {
	const secret = "learned-" + "secret-value"
	f := newFixture(t, "a")
	f.Masker.AddSecret(secret)
	f.sendEvents(newUserEvent("go"))
	reason := message.ReviewsFailed.New(3, message.Verbatim("rejected "+secret))
	f.reportProgress(link.ProgressReport{
		Advisor: "a", State: v1alpha1.AdvisorHalted, EndSeq: f.getDetails().Events,
		Message: reason.String(), MessageCodes: reason, Unreviewed: reason.String(), UnreviewedCodes: reason,
	})

	stored := f.readJournalFile()
	assert.Contains(t, string(stored), message.ReviewSkipped.Code)
	assert.NotContains(t, string(stored), "unreviewed: ")
	assert.NotContains(t, string(stored), secret)

	f.Close()
	f.start()
	expected := message.ReviewsFailed.New(3, message.Verbatim("rejected "+redact.Placeholder))
	require.Len(t, f.getDetails().Unreviewed, 1)
	assert.Equal(t, expected, f.getDetails().Unreviewed[0].ReasonCodes)
	assert.Equal(t, expected.String(), f.getDetails().Unreviewed[0].Reason)

	decision, err := f.DecideStop(t.Context(), hostapi.Batch{Session: f.info})
	require.NoError(t, err)
	assert.Equal(t, []message.Rendered{message.NoticeCannotReview.New("a", v1alpha1.AdvisorHalted, expected).Render()}, decision.Notices)
	assert.Equal(t, "Ward: advisor a cannot review (Halted): "+expected.String(), decision.Notice, "shims of earlier releases parse this")
}

func TestReportFromAnotherReleaseKeepsItsText(t *testing.T) {
	for name, codes := range map[string]message.Message{"earlier": nil, "later": {{Code: "later.code"}}} {
		f := newFixture(t, "a")
		f.reportProgress(link.ProgressReport{Advisor: "a", State: v1alpha1.AdvisorHalted, Message: "its own sentence", MessageCodes: codes})
		assert.Equal(t, "its own sentence", f.getDetails().Advisors[0].Message, name)
	}
}

func TestNoticesAreNotRepeatedForCausesStoredAsText(t *testing.T) {
	f := newFixture(t, "a")
	s, err := f.sessions.get(f.name)
	require.NoError(t, err)
	const earlierState = `{
		"advisors": {"a": {"name": "a", "state": "Watching", "unreviewedCause": "old sentence", "told": "old sentence"}},
		"missedPoints": {"count": 2, "cause": "disk full", "told": "disk full", "untold": true}}`
	require.NoError(t, s.stage(func() error {
		require.NoError(t, json.Unmarshal([]byte(earlierState), &s.state))
		assert.Empty(t, s.advisors.takeUnreviewedNotices())
		assert.Empty(t, s.state.TakeMissedNotices())
		s.state.Advisors["a"].LastNotifiedState = ""
		assert.Equal(t, []message.Message{message.NoticeAdvisorSkippedWork.New("a", message.Verbatim("old sentence"))}, s.advisors.takeUnreviewedNotices())
		assert.Empty(t, s.advisors.takeUnreviewedNotices())
		return nil
	}))
}
