package review

import (
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/test/scripted"
)

var (
	outageReply  = scripted.Reply{Status: http.StatusServiceUnavailable}
	quotaReply   = scripted.Reply{Status: http.StatusPaymentRequired}
	badKeyReply  = scripted.Reply{Status: http.StatusUnauthorized}
	refusalReply = scripted.Reply{Status: http.StatusBadRequest, Body: `{"error":{"code":"content_filter","message":"The prompt was filtered.","innererror":{"code":"ResponsibleAIPolicyViolation","content_filter_result":{"violence":{"filtered":true}}}}}`}
)

// addFallback appends a Model with its own server to the fallbacks of f.model.
func (f *fixture) addFallback(name string, script scripted.Script) *scripted.Server {
	server, fallback := scripted.Start(f.t, script), *f.model.DeepCopy()
	fallback.Name, fallback.Spec.BaseURL, fallback.Spec.Fallbacks = name, server.URL, nil
	f.fallbacks, f.model.Spec.Fallbacks = append(f.fallbacks, fallback), append(f.model.Spec.Fallbacks, name)
	return server
}

func TestFallbackReviewsUntilCooldownEnds(t *testing.T) {
	for name, failure := range map[string]scripted.Reply{"outage": outageReply, "quota": quotaReply, "rate limit": {Status: http.StatusTooManyRequests}} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, scripted.Sequence(failure, noFindingsReply), "a")
			var elapsed atomic.Int64
			f.pool.now = func() time.Time { return time.Now().Add(time.Duration(elapsed.Load())) }
			fallback := f.addFallback("spare", replyAlways(noFindingsReply))
			f.start().ingestAndWait(buildTurn("first")...)
			f.ingestAndWait(buildTurn("second")...)
			assert.Equal(t, 1, f.countCalls())
			assert.Len(t, fallback.Requests(), 2)
			assert.Equal(t, "spare", f.getProgress("a").Model)
			assert.Contains(t, f.getActivityText(), "Model main failed: HTTP")

			elapsed.Store(int64(2 * quotaCooldown))
			f.ingestAndWait(buildTurn("third")...)
			progress := f.getProgress("a")
			assert.Equal(t, "main", progress.Model)
			assert.EqualValues(t, 3, progress.Reviews)
			assert.Zero(t, progress.Unreviewed)
			require.Len(t, progress.SpendByModel, 2)
			for _, entry := range progress.SpendByModel {
				assert.EqualValues(t, 2, entry.Spend.Calls, entry.Model)
			}
		})
	}
}

func TestFallbackRestartsToolLoop(t *testing.T) {
	f := newFixture(t, scripted.Sequence(scripted.Use("read", map[string]any{"path": "a.go"}), outageReply), "a")
	fallback := f.addFallback("spare", replyAlways(noFindingsReply))
	f.start().ingestAndWait(buildTurn("first")...)
	require.Len(t, fallback.Requests(), 1)
	assert.Len(t, fallback.Requests()[0].Messages, 1, "one provider's replies must not reach another")
}

func TestRefusalIsNotResent(t *testing.T) {
	f := newFixture(t, scripted.Sequence(refusalReply, noFindingsReply), "a").start()
	f.ingestAndWait(buildTurn("first")...)
	assert.Equal(t, 1, f.countCalls())
	assert.Contains(t, f.getProgress("a").UnreviewedCause, "violence")

	f.ingestAndWait(buildTurn("second")...)
	assert.EqualValues(t, 1, f.getProgress("a").Reviews)
}

func TestRefusalFallsBackForOneReview(t *testing.T) {
	f := newFixture(t, scripted.Sequence(refusalReply, noFindingsReply), "a")
	fallback := f.addFallback("spare", scripted.Sequence(outageReply, noFindingsReply))
	f.start().ingestAndWait(buildTurn("first")...)
	assert.Equal(t, 1, f.countCalls(), "the retry must go to the fallback")
	f.ingestAndWait(buildTurn("second")...)
	assert.Equal(t, 2, f.countCalls())
	assert.Len(t, fallback.Requests(), 2)
	assert.Zero(t, f.getProgress("a").Unreviewed)
}

func TestFallbackDoesNotHideConfigurationError(t *testing.T) {
	f := newFixture(t, replyAlways(badKeyReply), "a")
	fallback := f.addFallback("spare", replyAlways(noFindingsReply))
	f.start().ingestAndWait(buildTurn("first")...)
	assert.Equal(t, v1alpha1.AdvisorHalted, f.getProgress("a").State)
	assert.Empty(t, fallback.Requests())
}

func TestBrokenFallbackIsSkipped(t *testing.T) {
	f := newFixture(t, scripted.Sequence(outageReply, outageReply, noFindingsReply), "a")
	f.model.Spec.Fallbacks = []string{"absent", "main"}
	broken := f.addFallback("broken", replyAlways(badKeyReply))
	f.start().ingestAndWait(buildTurn("first")...)
	assert.Len(t, broken.Requests(), 1)
	assert.Equal(t, v1alpha1.AdvisorWatching, f.getProgress("a").State)
	assert.EqualValues(t, 1, f.getProgress("a").Reviews)
	assert.Contains(t, f.getActivityText(), `Model "absent" does not exist`)
}

func TestFailureOfEveryModelEndsUnreviewed(t *testing.T) {
	replies := map[string]scripted.Reply{"outage": outageReply, "quota": quotaReply, "refusal": refusalReply, "bad key": badKeyReply}
	for primaryName, primaryReply := range replies {
		for fallbackName, fallbackReply := range replies {
			t.Run(primaryName+" then "+fallbackName, func(t *testing.T) {
				f := newFixture(t, replyAlways(primaryReply), "a")
				fallback := f.addFallback("spare", replyAlways(fallbackReply))
				f.start().ingestAndWait(buildTurn("first")...)
				assert.Equal(t, f.getDetails().Events, f.getProgress("a").Unreviewed)
				assert.LessOrEqual(t, f.countCalls()+len(fallback.Requests()), 3+int(*f.council.Retry.MaxAttempts), "one call each, one more of the last usable Model, and its retries")
				assert.Equal(t, primaryName == "bad key", f.getProgress("a").State == v1alpha1.AdvisorHalted)
			})
		}
	}
}

func TestCostLimitRequiresPrices(t *testing.T) {
	f := newFixture(t, replyAlways(noFindingsReply), "a")
	f.council.Budget.SessionCost = 1
	f.start().ingestAndWait(buildTurn("first")...)
	assert.Zero(t, f.countCalls())
	assert.Contains(t, f.getProgress("a").UnreviewedCause, "spec.prices is not set")

	f.model.Spec.Prices = &v1alpha1.Prices{}
	f.applyConfig()
	f.ingestAndWait(buildTurn("second")...)
	assert.EqualValues(t, 1, f.getProgress("a").Reviews)
}

func TestPoolKeepsOneEntryForEachModelVersion(t *testing.T) {
	f := newFixture(t, replyAlways(noFindingsReply))
	previous, current := Endpoint{Generation: 1, Spec: f.model.Spec}, Endpoint{Generation: 2, Spec: f.model.Spec}
	entry := f.pool.getEntry(current)
	f.pool.getEntry(previous)
	assert.Same(t, entry, f.pool.getEntry(current))

	f.pool.now = func() time.Time { return time.Now().Add(entryTTL + time.Minute) }
	f.pool.getEntry(Endpoint{Generation: 3})
	assert.Len(t, f.pool.models, 1)
}
