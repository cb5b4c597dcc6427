package manager

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/workqueue"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/controllers"
	"wardcouncil.io/ward/internal/home"
	"wardcouncil.io/ward/internal/home/consent"
	"wardcouncil.io/ward/internal/manifest"
	"wardcouncil.io/ward/internal/model"
	"wardcouncil.io/ward/test/scripted"
	"wardcouncil.io/ward/test/testapi/controllertest"
)

func setUpModels(keys model.Keys) func(ctrl.Manager) error {
	return func(mgr ctrl.Manager) error {
		return (&ModelReconciler{Client: mgr.GetClient(), Keys: keys}).SetupWithManager(mgr)
	}
}

// createModel creates a Model whose endpoint fails the test if it is called.
func createModel(t *testing.T, env *controllertest.Env, name string, key *v1alpha1.KeySource) *v1alpha1.Model {
	server := scripted.Start(t, func(scripted.Request) scripted.Reply {
		t.Error("a Model was called only because it was applied")
		return scripted.Reply{}
	})
	obj := &v1alpha1.Model{ObjectMeta: env.BuildMeta(name), Spec: v1alpha1.ModelSpec{Provider: v1alpha1.ProviderOpenAI, Model: "m", BaseURL: server.URL, APIKey: key}}
	env.CreateAll(obj)
	return obj
}

// reportSession creates a Session if it is missing, and writes its status as a host would.
func reportSession(t *testing.T, env *controllertest.Env, name, phase string, advisors ...v1alpha1.AdvisorProgress) *v1alpha1.Session {
	t.Helper()
	session := &v1alpha1.Session{ObjectMeta: env.BuildMeta(name)}
	_, err := ctrl.CreateOrUpdate(t.Context(), env, session, func() error {
		session.Spec = v1alpha1.SessionSpec{Workspace: "shop", Host: "laptop", Agent: "dsh", ID: name}
		return nil
	})
	require.NoError(t, err)
	session.Status = v1alpha1.SessionStatus{Phase: phase, Advisors: advisors}
	require.NoError(t, controllers.ApplyStatus(t.Context(), env, session, "test-host"))
	return session
}

func newProgress(advisor, modelName string, state v1alpha1.AdvisorState, calls int64) v1alpha1.AdvisorProgress {
	return v1alpha1.AdvisorProgress{
		Name: advisor, Model: modelName, State: state, Message: "cause of " + string(state),
		Spend: v1alpha1.Spend{Calls: calls, InputTokens: 100 * calls, Cost: 0.25 * float64(calls)},
	}
}

func TestModelStallsUntilItsKeyAppears(t *testing.T) {
	t.Parallel()
	env := controllertest.Start(t, setUpModels(model.Keys{}))
	file := filepath.Join(t.TempDir(), "key")
	obj := createModel(t, env, "main", &v1alpha1.KeySource{Env: "WARD_TEST_UNSET_KEY"})
	env.WaitForHealth(obj, &obj.Status.Health, kstatus.FailedStatus, "variable WARD_TEST_UNSET_KEY is not set")

	env.Edit(obj, func() { obj.Spec.APIKey = &v1alpha1.KeySource{File: file} })
	env.WaitForHealth(obj, &obj.Status.Health, kstatus.FailedStatus, "no such file")

	require.NoError(t, os.WriteFile(file, []byte("made-up\n"), 0o600))
	env.WaitForHealth(obj, &obj.Status.Health, kstatus.CurrentStatus, "not called yet")
}

func TestModelAggregatesSessionSpendAndErrorsAndStaysReady(t *testing.T) {
	t.Parallel()
	env := controllertest.Start(t, setUpModels(model.Keys{}))
	obj := createModel(t, env, "main", nil)
	ended := reportSession(t, env, "old", v1alpha1.PhaseEnded, newProgress("a", "main", v1alpha1.AdvisorHalted, 4))
	reportSession(t, env, "fine", v1alpha1.PhaseIdle, newProgress("a", "main", v1alpha1.AdvisorWatching, 1), newProgress("b", "other", v1alpha1.AdvisorHalted, 50))
	reportSession(t, env, "new", v1alpha1.PhaseRunning, newProgress("a", "main", v1alpha1.AdvisorCoolingDown, 2), newProgress("b", "main", v1alpha1.AdvisorWatching, 1))
	env.WaitForHealth(obj, &obj.Status.Health, kstatus.CurrentStatus, "CoolingDown in 1 of 2 live sessions: cause of CoolingDown")
	assert.Equal(t, v1alpha1.Spend{Calls: 8, InputTokens: 800, Cost: 2}, obj.Status.Spend)

	require.NoError(t, env.Delete(t.Context(), ended))
	reportSession(t, env, "new", v1alpha1.PhaseRunning, newProgress("a", "other", v1alpha1.AdvisorWatching, 2))
	env.WaitForHealth(obj, &obj.Status.Health, kstatus.CurrentStatus, "no live session reports an error")
	assert.Equal(t, v1alpha1.Spend{Calls: 1, InputTokens: 100, Cost: 0.25}, obj.Status.Spend)
}

// countingSecretReader counts reconciles, each of which reads the Secret once.
type countingSecretReader struct{ lookups atomic.Int64 }

func (k *countingSecretReader) ReadSecret(context.Context, string, v1alpha1.SecretKeyRef) (string, error) {
	k.lookups.Add(1)
	return "made-up", nil
}

func TestModelCoalescesBusySessions(t *testing.T) {
	t.Parallel()
	keys := &countingSecretReader{}
	env := controllertest.Start(t, setUpModels(model.Keys{Secrets: keys}))
	obj := createModel(t, env, "main", &v1alpha1.KeySource{SecretRef: &v1alpha1.SecretKeyRef{Name: "key"}})
	env.WaitForHealth(obj, &obj.Status.Health, kstatus.CurrentStatus, "")

	const writes = 40
	before, start := keys.lookups.Load(), time.Now()
	for calls := range int64(writes) {
		reportSession(t, env, "busy", v1alpha1.PhaseRunning, newProgress("a", "main", v1alpha1.AdvisorWatching, calls+1))
	}
	env.WaitUntil(obj, func(t *assert.CollectT) { assert.EqualValues(t, writes, obj.Status.Spend.Calls) })
	assert.LessOrEqual(t, keys.lookups.Load()-before, int64(time.Since(start)/controllers.CoalesceDelay)+2)
}

func TestModelStatusIsIndependentOfSessionOrder(t *testing.T) {
	sessions := make([]v1alpha1.Session, 1000)
	for i := range sessions {
		progress := newProgress("a", "main", []v1alpha1.AdvisorState{v1alpha1.AdvisorHalted, v1alpha1.AdvisorDegraded, v1alpha1.AdvisorNoModel}[i%3], 1)
		progress.Spend.Cost = 1 / float64(i+3)
		sessions[i].Name, sessions[i].Status.Advisors = fmt.Sprint(i), []v1alpha1.AdvisorProgress{progress}
	}
	obj := &v1alpha1.Model{}
	obj.Status = computeModelStatus(obj, modelFacts{sessions: byModel.aggregateSessions(sessions, "main")})
	rand.Shuffle(len(sessions), func(i, j int) { sessions[i], sessions[j] = sessions[j], sessions[i] })
	assert.Equal(t, obj.Status, computeModelStatus(obj, modelFacts{sessions: byModel.aggregateSessions(sessions, "main")}))
}

func TestModelWithoutPricesStallsUnderCostLimit(t *testing.T) {
	t.Parallel()
	env := controllertest.Start(t, setUpModels(model.Keys{}))
	obj := createModel(t, env, "main", nil)
	env.WaitForHealth(obj, &obj.Status.Health, kstatus.CurrentStatus, "not called yet")

	env.CreateAll(&v1alpha1.Council{ObjectMeta: env.BuildMeta(v1alpha1.CouncilName), Spec: v1alpha1.CouncilSpec{Budget: v1alpha1.BudgetPolicy{DailyCost: 5}}})
	env.WaitForHealth(obj, &obj.Status.Health, kstatus.FailedStatus, "spec.prices is not set")

	env.Edit(obj, func() { obj.Spec.Prices = &v1alpha1.Prices{} })
	env.WaitForHealth(obj, &obj.Status.Health, kstatus.CurrentStatus, "not called yet")
}

func TestModelStatusShowsFallbacksAndTheirSpend(t *testing.T) {
	t.Parallel()
	env := controllertest.Start(t, setUpModels(model.Keys{}))
	primary := createModel(t, env, "main", nil)
	env.Edit(primary, func() { primary.Spec.Fallbacks = []string{"spare"} })
	env.WaitForHealth(primary, &primary.Status.Health, kstatus.CurrentStatus, "these fallbacks do not exist: spare")

	fallback := createModel(t, env, "spare", nil)
	progress := newProgress("a", "main", v1alpha1.AdvisorWatching, 4)
	progress.AddSpend("spare", v1alpha1.Spend{Calls: 1})
	reportSession(t, env, "live", v1alpha1.PhaseIdle, progress)
	env.WaitForHealth(primary, &primary.Status.Health, kstatus.CurrentStatus, "switched to the fallback spare")
	assert.Equal(t, v1alpha1.Spend{Calls: 4, InputTokens: 400, Cost: 1}, primary.Status.Spend)
	env.WaitUntil(fallback, func(t *assert.CollectT) { assert.Equal(t, v1alpha1.Spend{Calls: 1}, fallback.Status.Spend) })
}

func TestModelAndAdvisorBecomeReadyAfterConsent(t *testing.T) {
	wardHome := home.Dir(t.TempDir())
	env := controllertest.Start(t, setUpAdvisors, func(mgr ctrl.Manager) error {
		return (&ModelReconciler{Client: mgr.GetClient(), ConsentPath: consent.GetPath(wardHome), CheckLogin: func(provider string) error {
			if grants, _ := consent.Read(wardHome); !grants.AllowsProvider(provider) {
				return errors.New("not allowed")
			}
			return nil
		}}).SetupWithManager(mgr)
	})
	advisor := &v1alpha1.Advisor{ObjectMeta: env.BuildMeta("security"), Spec: v1alpha1.AdvisorSpec{Model: "main"}}
	env.CreateAll(advisor, &v1alpha1.Model{ObjectMeta: env.BuildMeta("main"), Spec: v1alpha1.ModelSpec{Provider: v1alpha1.ProviderClaudeCLI}})
	env.WaitForHealth(advisor, &advisor.Status.Health, kstatus.FailedStatus, "not allowed")

	require.NoError(t, consent.Update(wardHome, func(grants *consent.Grants) error {
		grants.Providers = []string{v1alpha1.ProviderClaudeCLI}
		return nil
	}))
	env.WaitForHealth(advisor, &advisor.Status.Health, kstatus.CurrentStatus, "ready to review")
}

func TestWatchConsentEnqueuesModelsOnlyAfterChange(t *testing.T) {
	api := fake.NewClientBuilder().WithScheme(manifest.Scheme).WithObjects(&v1alpha1.Model{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "main"}}).Build()
	reconciler := &ModelReconciler{Client: api, ConsentPath: filepath.Join(t.TempDir(), "allow.yaml")}
	synctest.Test(t, func(t *testing.T) {
		queue := workqueue.NewTypedRateLimitingQueue(workqueue.DefaultTypedControllerRateLimiter[ctrl.Request]())
		defer queue.ShutDown()
		require.NoError(t, reconciler.watchConsent(t.Context(), queue))
		synctest.Sleep(time.Minute)
		assert.Zero(t, queue.Len())

		require.NoError(t, os.WriteFile(reconciler.ConsentPath, []byte("providers: [claude-cli]"), 0o600))
		synctest.Sleep(consentPollInterval)
		assert.Equal(t, 1, queue.Len())
	})
}
