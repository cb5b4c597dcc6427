package review

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/types"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/model"
	"wardcouncil.io/ward/internal/model/chat"
	"wardcouncil.io/ward/test/scripted"
)

// replyWithMaxUsage reports no findings, and the maximum usage that request allows.
func replyWithMaxUsage(request scripted.Request) scripted.Reply {
	return scripted.Reply{Text: noFindingsReply.Text, Usage: chat.Usage{Input: int64(len(request.Text())), Output: int64(request.MaxTokens)}}
}

func TestS11SpendStaysWithinSessionLimit(t *testing.T) {
	f := newFixture(t, replyWithMaxUsage, "a", "b", "c")
	f.council.Budget.SessionCost, f.model.Spec.Prices = 1, &v1alpha1.Prices{Input: 3, Output: 15}
	f.start()
	noticeCount := 0
	for n := range 200 {
		if n == 100 {
			f.supervisor.Stop()
			f.start()
		}
		f.ingestAndWait(buildTurn(formatNumber("request %d", n))...)
		decision, err := f.host.DecideStop(t.Context(), hostapi.Batch{Session: f.session})
		require.NoError(t, err)
		if decision.Notice != "" {
			noticeCount++
		}
	}
	assert.Equal(t, 1, noticeCount)
	assert.LessOrEqual(t, f.getDetails().Spend.Cost, 1.0)
	assert.Greater(t, f.getDetails().Spend.Cost, 0.8)
	for _, progress := range f.getDetails().Advisors {
		assert.Equal(t, v1alpha1.AdvisorOverBudget, progress.State)
		assert.Greater(t, progress.Unreviewed, int64(500))
	}

	f.council.Budget.SessionCost = 2
	f.applyConfig()
	f.ingestAndWait(buildTurn("after a raise")...)
	assert.Equal(t, v1alpha1.AdvisorWatching, f.getProgress("a").State)
}

func TestDailyLimitAppliesAcrossReplicasUntilNextDay(t *testing.T) {
	const dailyLimit = 150_000
	f := newFixture(t, replyWithMaxUsage, "a", "b")
	today := time.Now()
	f.pool.now = func() time.Time { return today }
	f.start().ingestAndWait(buildTurn("before there is a limit")...)
	f.council.Budget.DailyTokens = dailyLimit
	f.applyConfig()
	f.ingestAndWait(buildTurn("with a limit")...)

	other := f.newSiblingSession()
	other.pool = NewPool(model.Keys{})
	other.pool.StateStore, other.pool.now = f.pool.StateStore, f.pool.now
	other.start()
	for n := range 10 {
		f.ingest(buildTurn(formatNumber("request %d", n))...)
		other.ingestAndWait(buildTurn(formatNumber("request %d", n))...)
		f.waitUntilIdle()
	}
	spent := f.getDetails().Spend.Tokens() + other.getDetails().Spend.Tokens()
	entry, err := f.pool.StateStore.Read(t.Context(), types.NamespacedName{Name: "main"})
	require.NoError(t, err)
	assert.LessOrEqual(t, spent, entry.ReservedTokens)
	assert.LessOrEqual(t, entry.ReservedTokens, int64(dailyLimit))
	assert.Greater(t, spent, int64(dailyLimit*2/3))
	assert.Contains(t, f.getProgress("a").Message, "Model's limit of 150000 tokens")

	today = today.Add(24 * time.Hour)
	f.ingestAndWait(buildTurn("tomorrow")...)
	assert.Equal(t, v1alpha1.AdvisorWatching, f.getProgress("a").State)
}

func TestDailyBudgetResetsDateFromWrongClock(t *testing.T) {
	for ahead, state := range map[int]v1alpha1.AdvisorState{1: v1alpha1.AdvisorOverBudget, 365: v1alpha1.AdvisorWatching} {
		f, today := newFixture(t, replyAlways(noFindingsReply), "a"), time.Now().UTC()
		f.pool.now = func() time.Time { return today }
		f.council.Budget.DailyTokens = 150_000
		require.NoError(t, f.pool.StateStore.Update(t.Context(), types.NamespacedName{Name: "main"}, func(entry *v1alpha1.ModelLedger) {
			entry.Day, entry.ReservedTokens = today.AddDate(0, 0, ahead).Format(time.DateOnly), 150_000
		}))
		f.start().ingestAndWait(buildTurn("one")...)
		assert.Equal(t, state, f.getProgress("a").State, "a day used up %d days ahead", ahead)
	}
}

func TestRateLimitSpacesCalls(t *testing.T) {
	f := newFixture(t, replyAlways(noFindingsReply), "a", "b", "c")
	f.model.Spec.RequestsPerMinute = 300
	startedAt := time.Now()
	f.start().ingestAndWait(buildTurn("one")...)
	assert.Equal(t, 3, f.countCalls())
	assert.GreaterOrEqual(t, time.Since(startedAt), 400*time.Millisecond)
}

func TestIsUsagePlausible(t *testing.T) {
	request := chat.Request{System: generateText(1000), MaxTokens: 100}
	assert.True(t, isUsagePlausible(chat.Usage{Input: 50, CacheRead: 200, Output: 10}, request, sessionModelSpec))
	assert.True(t, isUsagePlausible(chat.Usage{Input: 50, Output: 60_000}, request, v1alpha1.ModelSpec{Provider: v1alpha1.ProviderCodexCLI}))
	for _, usage := range []chat.Usage{{}, {Input: 50, Output: -1000}, {Input: 1 << 62, Output: 1 << 62}, {Input: 1000, CacheRead: 1000}} {
		assert.False(t, isUsagePlausible(usage, request, sessionModelSpec), "%+v", usage)
	}
}
