package manager

import (
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/home"
	"wardcouncil.io/ward/internal/host"
	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/link"
	"wardcouncil.io/ward/internal/manifest"
	"wardcouncil.io/ward/internal/model"
	"wardcouncil.io/ward/internal/redact"
	"wardcouncil.io/ward/internal/review"
	"wardcouncil.io/ward/internal/transcript"
	"wardcouncil.io/ward/test/scripted"
	"wardcouncil.io/ward/test/testapi/controllertest"
)

type singleHost struct{ host link.Host }

func (o singleHost) FindHost(*v1alpha1.Session) (link.Host, bool) { return o.host, true }

func TestSessionReconcilerStartsReconfiguresAndStopsSupervisor(t *testing.T) {
	server := scripted.Start(t, scripted.Sequence(scripted.Say("Nothing to report.")))
	h, err := host.New(host.Options{Home: home.Dir(t.TempDir()), Name: "test", Masker: redact.New(), Log: logr.Discard(), Config: host.Config{Council: manifest.GetDefaultCouncil()}})
	require.NoError(t, err)
	t.Cleanup(h.Close)
	reconciler := &SessionReconciler{Hosts: singleHost{h.Reviews}, Pool: review.NewPool(model.Keys{})}
	env := controllertest.Start(t, func(mgr ctrl.Manager) error {
		reconciler.Client = mgr.GetClient()
		return reconciler.SetupWithManager(mgr)
	})
	agent := hostapi.Session{Agent: "test", ID: "one", Dir: t.TempDir()}
	name, err := h.Ingest(hostapi.Batch{Session: agent})
	require.NoError(t, err)
	waitForReview := func(text string) {
		t.Helper()
		require.Eventually(t, func() bool {
			_, err := h.Ingest(hostapi.Batch{Session: agent, Events: []transcript.Event{{Type: transcript.User, Text: "go on"}, {Type: transcript.Assistant, Text: "I updated the code."}, {Type: transcript.TurnEnd}}})
			requests := server.Requests()
			return err == nil && len(requests) > 0 && requests[len(requests)-1].Contains(text)
		}, controllertest.Timeout, controllertest.PollInterval)
	}
	session := &v1alpha1.Session{ObjectMeta: env.BuildMeta(name), Spec: v1alpha1.SessionSpec{Workspace: "shop", Host: "test", Agent: "test", ID: "one"}}
	waitForSupervisorStop := func() {
		t.Helper()
		require.Eventually(t, func() bool {
			_, running := reconciler.supervisors.Load(client.ObjectKeyFromObject(session))
			return !running
		}, controllertest.Timeout, controllertest.PollInterval)
	}
	setPhase := func(phase string) {
		session.Status.Phase = phase
		require.NoError(t, env.Status().Update(t.Context(), session))
	}

	advisor := &v1alpha1.Advisor{ObjectMeta: env.BuildMeta("security"), Spec: v1alpha1.AdvisorSpec{Model: "main", Instructions: "First instructions."}}
	shared := &v1alpha1.Model{ObjectMeta: env.BuildMeta("main"), Spec: v1alpha1.ModelSpec{Provider: v1alpha1.ProviderOpenAI, BaseURL: server.URL, Model: "scripted"}}
	env.CreateAll(session, advisor, shared,
		&v1alpha1.Council{ObjectMeta: env.BuildMeta(v1alpha1.CouncilName), Spec: v1alpha1.CouncilSpec{Budget: v1alpha1.BudgetPolicy{DailyTokens: 1e9}}},
		&v1alpha1.Workspace{ObjectMeta: env.BuildMeta("shop"), Spec: v1alpha1.WorkspaceSpec{Host: "test", Path: agent.Dir}})
	waitForReview("First instructions.")
	env.Edit(advisor, func() { advisor.Spec.Instructions = "Second instructions." })
	waitForReview("Second instructions.")
	env.WaitUntil(shared, func(t *assert.CollectT) { assert.Positive(t, shared.Status.Ledger.ReservedTokens) })

	setPhase(v1alpha1.PhaseEnded)
	waitForSupervisorStop()
	env.Edit(advisor, func() { advisor.Spec.Instructions = "Third instructions." })
	setPhase(v1alpha1.PhaseRunning)
	waitForReview("Third instructions.")
	require.NoError(t, env.Delete(t.Context(), session))
	waitForSupervisorStop()
}

func TestNeedsSupervisorForEndedSessions(t *testing.T) {
	now := time.Now()
	old, added := review.AdvisorConfig{Name: "a", Created: now.Add(-48 * time.Hour)}, review.AdvisorConfig{Name: "a", Created: now}
	for name, testCase := range map[string]struct {
		advisor  review.AdvisorConfig
		endedAgo time.Duration
		progress []v1alpha1.AdvisorProgress
		expected bool
	}{
		"a review is running":          {old, time.Hour, []v1alpha1.AdvisorProgress{{Name: "a", Backlog: 3}}, true},
		"all is reviewed":              {old, time.Second, []v1alpha1.AdvisorProgress{{Name: "a"}}, false},
		"the backlog is paused":        {review.AdvisorConfig{Name: "a", Paused: true}, time.Second, []v1alpha1.AdvisorProgress{{Name: "a", Backlog: 3}}, false},
		"it ended before a report":     {old, time.Second, nil, true},
		"the advisor is new":           {added, time.Second, nil, false},
		"it was enabled after the end": {old, time.Hour, nil, false},
	} {
		session := &v1alpha1.Session{Status: v1alpha1.SessionStatus{Phase: v1alpha1.PhaseEnded, Advisors: testCase.progress, LastActivity: new(metav1.NewTime(now.Add(-testCase.endedAgo)))}}
		assert.Equal(t, testCase.expected, needsSupervisor(session, review.Plan{Advisors: []review.AdvisorConfig{testCase.advisor}}, now), name)
	}
}

func TestModelStateStoreKeepsConcurrentUpdates(t *testing.T) {
	env := controllertest.Start(t, func(mgr ctrl.Manager) error {
		return (&ModelReconciler{Client: mgr.GetClient(), Keys: model.Keys{}}).SetupWithManager(mgr)
	})
	shared := &v1alpha1.Model{ObjectMeta: env.BuildMeta("main"), Spec: v1alpha1.ModelSpec{Provider: v1alpha1.ProviderAgent}}
	env.CreateAll(shared)
	ledger, name := modelStateStore{client: env, apiReader: env}, client.ObjectKeyFromObject(shared)
	var replicas sync.WaitGroup
	for range 4 {
		replicas.Go(func() {
			for range 5 {
				assert.NoError(t, ledger.Update(t.Context(), name, func(entry *v1alpha1.ModelLedger) { entry.ReservedTokens++ }))
			}
		})
	}
	replicas.Wait()
	env.Edit(shared, func() { shared.Spec.Model = "another" })
	env.WaitForHealth(shared, &shared.Status.Health, kstatus.CurrentStatus, "configured")
	entry, err := ledger.Read(t.Context(), name)
	require.NoError(t, err)
	assert.EqualValues(t, 20, entry.ReservedTokens, "the reconciler's own writes must not change status.ledger")
}

func TestListAffectedSessionsFiltersByWorkspace(t *testing.T) {
	reconciler := &SessionReconciler{Hosts: singleHost{}, Pool: review.NewPool(model.Keys{})}
	env := controllertest.Start(t, func(mgr ctrl.Manager) error {
		reconciler.Client = mgr.GetClient()
		return reconciler.SetupWithManager(mgr)
	})
	for _, name := range []string{"shop", "blog"} {
		env.CreateAll(&v1alpha1.Session{ObjectMeta: env.BuildMeta(name), Spec: v1alpha1.SessionSpec{Workspace: name, Host: "test", Agent: "test", ID: name}})
	}
	require.Eventually(t, func() bool {
		return len(reconciler.listAffectedSessions(t.Context(), &v1alpha1.Advisor{ObjectMeta: env.BuildMeta("security")})) == 2
	}, controllertest.Timeout, controllertest.PollInterval)
	expected := []ctrl.Request{{NamespacedName: client.ObjectKey{Namespace: env.Namespace, Name: "shop"}}}
	assert.Equal(t, expected, reconciler.listAffectedSessions(t.Context(), &v1alpha1.Workspace{ObjectMeta: env.BuildMeta("shop")}))
}
