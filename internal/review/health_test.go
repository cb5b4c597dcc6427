package review

import (
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/message"
	"wardcouncil.io/ward/internal/model"
	"wardcouncil.io/ward/test/scripted"
)

var (
	serverErrorReply = scripted.Fail(http.StatusInternalServerError, "the server is down")
	wrongKeyReply    = scripted.Fail(http.StatusUnauthorized, "the key is wrong")
	noQuotaReply     = scripted.Reply{Status: http.StatusTooManyRequests, Body: scripted.ErrorBody("insufficient_quota", "the quota is used up")}
	overflowReply    = scripted.Reply{Status: http.StatusBadRequest, Body: scripted.ErrorBody("context_length_exceeded", "maximum context length exceeded")}
)

func TestRetries(t *testing.T) {
	for name, c := range map[string]struct {
		change         func(*v1alpha1.RetryPolicy)
		calls, reviews int
	}{
		"capped":   {func(*v1alpha1.RetryPolicy) {}, 4, 0},
		"uncapped": {func(p *v1alpha1.RetryPolicy) { *p.MaxAttempts = 0 }, 7, 1},
		"off":      {func(p *v1alpha1.RetryPolicy) { *p.Enabled = false }, 1, 0},
	} {
		f := newFixture(t, scripted.Sequence(append(slices.Repeat([]scripted.Reply{serverErrorReply}, 6), noFindingsReply)...), "a")
		c.change(&f.council.Retry)
		f.start().ingestAndWait(buildTurn("one")...)
		assert.Equal(t, c.calls, f.countCalls(), name)
		assert.Equal(t, f.server.Requests()[0].Text(), f.getLastRequest().Text(), "the same update is retried")
		assert.EqualValues(t, c.reviews, f.getProgress("a").Reviews, name)
		assert.Equal(t, c.reviews == 0, strings.Contains(f.getProgress("a").UnreviewedCause, "the server is down"), name)
	}
}

func TestRetryAfterIsHonoured(t *testing.T) {
	f := newFixture(t, scripted.Sequence(scripted.Reply{Status: http.StatusTooManyRequests, RetryAfter: time.Second}, noFindingsReply), "a").start()
	startedAt := time.Now()
	f.ingestAndWait(buildTurn("one")...)
	assert.GreaterOrEqual(t, time.Since(startedAt), time.Second)
	assert.Equal(t, v1alpha1.AdvisorWatching, f.getProgress("a").State)
	assert.EqualValues(t, 1, f.getProgress("a").Reviews)
}

func TestWorkerDropsBacklogAfterThreeFailures(t *testing.T) {
	f := newFixture(t, scripted.Sequence(serverErrorReply, serverErrorReply, serverErrorReply, noFindingsReply), "a")
	*f.council.Retry.Enabled, f.model.Spec.ContextWindow = false, 8000
	for n := range 10 {
		f.ingest(buildTurn(formatNumber("request %d", n), buildWriteStep("a.go", 2900)...)...)
	}
	f.start().waitUntilIdle()
	assert.Equal(t, 3, f.countCalls())
	assert.Equal(t, f.getDetails().Events, f.getProgress("a").Unreviewed)
	assert.Contains(t, f.getActivityText(), "backlog dropped")

	f.ingestAndWait(buildTurn("later")...)
	assert.Equal(t, v1alpha1.AdvisorWatching, f.getProgress("a").State)
	assert.Contains(t, f.getLastRequest().Text(), "request 0")
}

func TestPermanentErrorHaltsUntilConfigChanges(t *testing.T) {
	for name, change := range map[string]func(*fixture){
		"resume": func(f *fixture) { f.spec.Resume = "now" },
		"spec":   func(f *fixture) { f.model.Spec.Model = "another" },
	} {
		f := newFixture(t, scripted.Sequence(wrongKeyReply, noFindingsReply), "a")
		*f.council.Retry.MaxAttempts = 0
		f.start().ingestAndWait(buildTurn("one")...)
		f.applyConfig()
		f.ingestAndWait(buildTurn("two")...)
		assert.Equal(t, 1, f.countCalls(), name)
		assert.Equal(t, v1alpha1.AdvisorHalted, f.getProgress("a").State, name)
		assert.Equal(t, f.getDetails().Events, f.getProgress("a").Unreviewed, name)

		change(f)
		f.applyConfig()
		f.ingestAndWait(buildTurn("three")...)
		assert.EqualValues(t, 1, f.getProgress("a").Reviews, name)
	}
}

func TestCooldownAppliesToAllSessionsUntilResume(t *testing.T) {
	f := newFixture(t, scripted.Sequence(noQuotaReply, noFindingsReply), "a")
	f.live = true
	f.start().ingest(buildTurn("one")...)
	f.waitForState("a", v1alpha1.AdvisorCoolingDown)

	other := f.newSiblingSession()
	other.pool = NewPool(model.Keys{}) // as on another replica
	other.pool.StateStore = f.pool.StateStore
	other.start().ingest(buildTurn("two")...)
	other.waitForState("a", v1alpha1.AdvisorCoolingDown)
	assert.Contains(t, other.getProgress("a").Message, "the quota is used up")
	assert.Equal(t, 1, f.countCalls())

	other.spec.Resume = "now"
	other.applyConfig()
	assert.EqualValues(t, 1, other.getProgress("a").Reviews, "the work waited")
	assert.Zero(t, other.getProgress("a").Unreviewed)

	f.supervisor.Stop()
	f.start().waitUntilIdle()
	assert.EqualValues(t, 1, f.getProgress("a").Reviews, "the cooldown is also cleared on the replica that started it")
}

func TestReplayDoesNotWaitForCooldown(t *testing.T) {
	f := newFixture(t, replyAlways(noQuotaReply), "a").start()
	f.ingestAndWait(buildTurn("one")...)
	f.ingestAndWait(buildTurn("two")...)
	assert.Equal(t, 1, f.countCalls())
	assert.Equal(t, f.getDetails().Events, f.getProgress("a").Unreviewed)
}

func TestOverflowResetsTheHistoryOnceAndThenHalts(t *testing.T) {
	f := newFixture(t, scripted.Sequence(noFindingsReply, noFindingsReply, overflowReply, noFindingsReply, overflowReply), "a").start()
	for n := range 3 {
		f.ingestAndWait(buildTurn(formatNumber("request %d.", n), slices.Concat(buildWriteStep("a.go", 2900), buildWriteStep("b.go", 2900))...)...)
	}
	requests := f.server.Requests()
	require.Greater(t, len(requests), 3)
	assert.Less(t, len(requests[3].Text()), len(requests[2].Text()))
	assert.Contains(t, requests[3].Text(), "request 0.")
	assert.Contains(t, f.getActivityText(), "context overflow")

	f.ingestAndWait(buildTurn("more")...)
	f.ingestAndWait(buildTurn("yet more")...)
	assert.Equal(t, 6, f.countCalls())
	assert.Equal(t, v1alpha1.AdvisorHalted, f.getProgress("a").State)
}

func TestHaltEndsWhenKeyChanges(t *testing.T) {
	f := newFixture(t, scripted.Sequence(wrongKeyReply, noFindingsReply), "a")
	f.model.Spec.APIKey = &v1alpha1.KeySource{Env: "WARD_TEST_KEY"}
	t.Setenv("WARD_TEST_KEY", "the-old-one")
	f.start().ingestAndWait(buildTurn("one")...)
	f.ingestAndWait(buildTurn("two")...)
	assert.Equal(t, 1, f.countCalls())
	t.Setenv("WARD_TEST_KEY", "the-new-one")
	f.ingestAndWait(buildTurn("three")...)
	assert.Equal(t, v1alpha1.AdvisorWatching, f.getProgress("a").State)
	assert.Contains(t, f.getLastRequest().Header.Get("Authorization"), "the-new-one")
}

func TestCooldownOfRelayedModelIsPerHost(t *testing.T) {
	f := newFixture(t, replyAlways(noFindingsReply), "a")
	f.model.Spec.Provider = v1alpha1.ProviderAgent
	on := func(host string) *modelEntry {
		return f.pool.getEntry(NewPlan(f.buildRoster(), &v1alpha1.Workspace{}, v1alpha1.SessionSpec{Host: host}).Advisors[0].Model)
	}
	on("one").throttle.StartCooldown(t.Context(), time.Hour, message.Verbatim("no quota"))
	require.NoError(t, on("two").throttle.Wait(t.Context()))
	require.ErrorContains(t, on("one").throttle.Wait(t.Context()), "no quota")
}

func TestMultiTenantCooldownOmitsProviderMessage(t *testing.T) {
	f := newFixture(t, replyAlways(noQuotaReply), "a")
	f.live, f.pool.MultiTenant = true, true
	f.start().ingest(buildTurn("one")...)
	f.waitForState("a", v1alpha1.AdvisorCoolingDown)
	assert.Contains(t, f.getActivityText(), "the quota is used up")

	other := f.newSiblingSession()
	other.start().ingest(buildTurn("two")...)
	other.waitForState("a", v1alpha1.AdvisorCoolingDown)
	entry, err := f.pool.StateStore.Read(t.Context(), f.buildPlan().Advisors[0].Model.Object)
	require.NoError(t, err)
	assert.NotContains(t, entry.Cooldown.Cause+other.getProgress("a").Message+other.getActivityText(), "the quota is used up")
}

func TestRateLimitIsSharedByReplicas(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const perMinute, replicas = 60, 3
		pool := NewPool(model.Keys{})
		pool.Replicas = func() int64 { return replicas }
		limited := pool.getEntry(Endpoint{Spec: v1alpha1.ModelSpec{Provider: v1alpha1.ProviderOpenAI, RequestsPerMinute: perMinute}})
		calls := -1 // the first needs no wait
		for startedAt := time.Now(); time.Since(startedAt) < time.Minute; calls++ {
			require.NoError(t, limited.throttle.Wait(t.Context()))
		}
		assert.InDelta(t, perMinute/replicas, calls, 1)
	})
}

func TestAdvisorIsWatchingBeforeStopOnceKeyIsFixed(t *testing.T) {
	for expectedState, firstKey := range map[v1alpha1.AdvisorState]string{v1alpha1.AdvisorHalted: "expired", v1alpha1.AdvisorNoModel: ""} {
		f := newFixture(t, func(request scripted.Request) scripted.Reply {
			if request.Header.Get("Authorization") != "Bearer valid" {
				return scripted.Fail(http.StatusUnauthorized, "wrong key")
			}
			return scripted.Say("Nothing to report.")
		}, "a")
		f.model.Spec.APIKey = &v1alpha1.KeySource{File: filepath.Join(f.session.Dir, "key")}
		f.writeFile("key", firstKey)
		f.start().ingestAndWait(buildTurn("first")...)
		f.ingestAndWait(newUserEvent("second"))
		require.Equal(t, expectedState, f.getProgress("a").State)

		f.writeFile("key", "valid")
		f.ingestAndWait(newAssistantEvent("still working"))
		assert.Equal(t, v1alpha1.AdvisorWatching, f.getProgress("a").State)
	}
}

func TestAdvisorStaysOverBudgetWhileAgentWorks(t *testing.T) {
	f := newFixture(t, func(scripted.Request) scripted.Reply { return noFindingsReply }, "a")
	f.model.Spec.APIKey = &v1alpha1.KeySource{File: filepath.Join(f.session.Dir, "key")}
	f.writeFile("key", "valid")
	f.council.Budget.SessionTokens = new(int64(1000))
	f.start().ingestAndWait(buildTurn("first")...)
	require.Equal(t, v1alpha1.AdvisorOverBudget, f.getProgress("a").State)

	f.ingestAndWait(newUserEvent("second"))
	assert.Equal(t, v1alpha1.AdvisorOverBudget, f.getProgress("a").State)
}
