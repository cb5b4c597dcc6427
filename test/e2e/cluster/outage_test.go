//go:build e2e

package cluster

import (
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	coordinationv1 "k8s.io/api/coordination/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/model/chat"
	"wardcouncil.io/ward/internal/transcript"
	"wardcouncil.io/ward/test/kube"
	"wardcouncil.io/ward/test/scripted"
)

const (
	outageDuration = 30 * time.Second
	failoverLimit  = 5 * time.Second
)

// replicaFixture has two managers and two hosts. Each host prefers a different manager.
type replicaFixture struct {
	*testEnv
	managers [2]*kube.Manager
	hosts    [2]*kube.Host
}

func TestReplicatedManagersServeTwoHosts(t *testing.T) {
	f := &replicaFixture{testEnv: newTestEnv(t)}
	f.installChartAndKeys(t)
	for i := range f.managers {
		f.managers[i] = must(f.StartManager(t.Context(), fmt.Sprint("ward-manager-", i)))(t)
	}
	f.hosts = f.startHosts(t, team, "alice", "bob")
	t.Run("a budget holds across replicas", f.testSharedBudget)
	t.Run("the API is down for 30 s", f.testAPIOutage)
	t.Run("a manager is killed in mid-review", f.testFailover)
}

func (f *replicaFixture) startHosts(t *testing.T, namespace string, users ...string) (hosts [2]*kube.Host) {
	for i, user := range users {
		address := startService(t, f.managers[i], f.managers[1-i])
		hosts[i] = must(f.StartHost(t.Context(), must(f.AddUser(user, namespace))(t), nil, "-n", namespace, "--manager-url", address))(t)
	}
	return hosts
}

func (f *replicaFixture) testSharedBudget(t *testing.T) {
	const tokenLimit, perCall = 60_000, 2_000
	budget := newMergePatch(fmt.Sprintf(`{"spec": {"budget": {"dailyTokens": %d}}}`, tokenLimit))
	require.NoError(t, f.Admin.Patch(t.Context(), withName(&v1alpha1.Council{}, otherTeam, v1alpha1.CouncilName), budget))
	f.setScript(t, func(scripted.Request) scripted.Reply {
		return scripted.Reply{Text: "Nothing to report.", Usage: chat.Usage{Output: perCall}}
	})
	var agents []*kube.Agent
	for _, h := range f.startHosts(t, otherTeam, "carol", "dave") {
		defer h.Stop()
		agents = append(agents, startSession(t, h, h.Shared))
		f.runReviewedStep(t, agents[len(agents)-1], "the first step of "+h.Name)
	}
	waitUntil(t, func(c *assert.CollectT) {
		for _, agent := range agents {
			require.NoError(c, agent.Step(t.Context(), "more"))
			assert.Equal(c, v1alpha1.AdvisorOverBudget, getSessionDetails(t, c, agent).Advisors[0].State)
		}
	})
	spent := perCall * len(f.findRequests("Keep it plain."))
	t.Logf("spent %d of %d tokens", spent, tokenLimit)
	assert.LessOrEqual(t, spent, tokenLimit)
	for _, manager := range f.managers {
		assert.Contains(t, must(kube.Fetch(manager.Metrics, "/metrics"))(t), `ward_model_calls_total{advisor="style"`, "both replicas have spent")
	}
}

func (f *replicaFixture) testAPIOutage(t *testing.T) {
	ctx := t.Context()
	var existingAgents []*kube.Agent
	for _, h := range f.hosts {
		existingAgents = append(existingAgents, startSession(t, h, h.Shared))
		f.runReviewedStep(t, existingAgents[len(existingAgents)-1], "before the outage, by "+h.Name)
	}
	require.NoError(t, f.StopAPI())
	outageEnd := time.After(outageDuration)

	// A session that has its reviewers keeps them.
	f.runReviewedStep(t, existingAgents[0], "during the outage")
	assert.Empty(t, must(existingAgents[0].Stop(ctx))(t))

	// A host starts from its cached cluster state. A new session has no Session object yet, so its review is delayed, but its agent is not blocked.
	f.hosts[1].Stop()
	require.NoError(t, f.hosts[1].Restart(ctx))
	f.runReviewedStep(t, existingAgents[1], "after a restart in the outage")
	var newAgents []*kube.Agent
	for _, h := range f.hosts {
		agent := startSession(t, h, h.Shared)
		require.NoError(t, agent.Step(ctx, "begun in the outage, by "+h.Name))
		decision := must(agent.Stop(ctx))(t)
		assert.Nil(t, decision.Continue)
		assert.Contains(t, decision.Notice, "Ward: work is left unreviewed: ", "it was not held for a review")
		assert.Equal(t, v1alpha1.AdvisorWaiting, getSessionDetails(t, t, agent).Advisors[0].State)
		waitUntil(t, func(c *assert.CollectT) {
			assert.Contains(c, getSessionDetails(t, c, agent).Advisors[0].Message, "connection refused")
		})
		newAgents = append(newAgents, agent)
	}
	contradictedAgent := checkWithoutReviewers(t, f.hosts[1], f.hosts[1].Shared)
	must(f.hosts[1].RunWard(ctx, "findings", "decline", "f1", "-s", contradictedAgent.Name))(t)
	<-outageEnd
	f.runReviewedStep(t, existingAgents[0], "at the end of the outage")
	require.NoError(t, f.StartAPI())
	restoredAt := time.Now()

	for _, agent := range newAgents {
		f.waitForReview(t, agent, "begun in the outage, by "+agent.Host.Name)
	}
	t.Logf("reviews caught up %s after the API", time.Since(restoredAt))
	for _, manager := range f.managers {
		assert.True(t, manager.IsRunning())
	}
}

func (f *replicaFixture) testFailover(t *testing.T) {
	ctx := t.Context()
	const step, note = "the step under review", "The discount is applied twice."
	var killed, resumed atomic.Int64
	midReview := make(chan struct{})
	signal := sync.OnceFunc(func() { close(midReview) })
	f.setScript(t, func(r scripted.Request) scripted.Reply {
		// The first manager advises, and dies in its next review. The second has no memory of that, and advises the same.
		switch _, hasToolResult := r.LastToolResult(); {
		case !r.Contains(step):
		case killed.Load() > 0:
			resumed.CompareAndSwap(0, time.Now().UnixNano())
		case !hasToolResult:
			return scripted.Use("glob", `{"pattern": "*"}`)
		default:
			signal()
			return scripted.Reply{Hang: true}
		}
		return scripted.Use("advise", map[string]string{"note": note, "severity": "blocker"})
	})
	h := f.hosts[0]
	agent := must(h.StartSession(ctx, h.Shared, "shim", "Add a discount to the cart."))(t)
	var deliveries atomic.Int64
	go func() {
		_ = h.Socket.Stream(ctx, hostapi.RouteCommands+"?shim=shim", func(command hostapi.Command) error {
			if command.Deliver == nil {
				return nil
			}
			deliveries.Add(1)
			return agent.Send(ctx, transcript.Event{Type: transcript.Receipt, ID: command.Deliver.ID})
		})
	}()
	f.runReviewedStep(t, agent, "the step with the flaw")
	require.NoError(t, agent.Step(ctx, step))
	select {
	case <-midReview:
	case <-time.After(testTimeout):
		t.Fatal("the review did not start")
	}
	waitUntil(t, func(c *assert.CollectT) { assert.EqualValues(c, 1, getSessionDetails(t, c, agent).Counts.Delivered) })

	killed.Store(time.Now().UnixNano())
	f.managers[0].Kill()
	require.NoError(t, agent.Step(ctx, "a step with no manager"))
	f.waitForReview(t, agent, "a step with no manager")
	elapsed := time.Duration(resumed.Load() - killed.Load())
	t.Logf("the other manager resumed the review after %s", elapsed)
	assert.Less(t, elapsed, failoverLimit)
	assert.True(t, f.findRequests("a step with no manager")[0].Contains(step))
	assert.Empty(t, must(agent.Stop(ctx))(t))
	assert.Len(t, getSessionDetails(t, t, agent).Findings, 1)
	assert.Positive(t, getSessionDetails(t, t, agent).Advisors[0].Suppressed, "the repeat was recognised")
	assert.EqualValues(t, 1, deliveries.Load())

	// The killed manager was the leader. Shorten its lease, so that the test does not wait a minute for it to expire.
	lease := withName(&coordinationv1.Lease{}, "ward-system", "ward-manager")
	require.NoError(t, f.Admin.Patch(ctx, lease, newMergePatch(`{"spec": {"leaseDurationSeconds": 1}}`)))
	advisor := withName(&v1alpha1.Advisor{Spec: v1alpha1.AdvisorSpec{Instructions: "Look."}}, team, "late")
	require.NoError(t, f.Admin.Create(ctx, advisor))
	f.waitForReason(t, advisor, &advisor.Status.Health, "Available")
	require.NoError(t, f.Admin.Get(ctx, client.ObjectKeyFromObject(lease), lease))
	assert.EqualValues(t, 1, *lease.Spec.LeaseTransitions)
}
