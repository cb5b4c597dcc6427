// Package controllertest runs reconcilers against the embedded API, in one namespace per test.
package controllertest

import (
	"context"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/daemon/apiserver"
	"wardcouncil.io/ward/internal/home"
	"wardcouncil.io/ward/internal/manifest"
)

// The timeout and the poll interval of every wait.
const (
	Timeout      = time.Minute
	PollInterval = 50 * time.Millisecond
)

var (
	stopAPI        = func() {}
	namespaceCount atomic.Int64
)

// getSharedAPI starts the embedded API for the first test that needs it.
var getSharedAPI = sync.OnceValues(func() (*rest.Config, error) {
	dir, err := os.MkdirTemp("", "ward")
	if err != nil {
		return nil, err
	}
	server, err := apiserver.Start(context.Background(), home.Dir(dir))
	if err != nil {
		return nil, err
	}
	stopAPI = func() {
		server.Stop()
		_ = os.RemoveAll(dir)
	}
	return server.Config(), nil
})

// RunTests runs the tests of m and then stops the shared API. Call it from TestMain.
func RunTests(m *testing.M) {
	ctrl.SetLogger(logr.Discard())
	defer func() { stopAPI() }()
	m.Run()
}

// Env is one test's namespace on the shared API. Its client is uncached.
type Env struct {
	client.Client

	Namespace string

	t   *testing.T
	api *rest.Config
}

// Start returns an Env with a new namespace. If there are setups, it passes them to StartManager.
func Start(t *testing.T, setups ...func(ctrl.Manager) error) *Env {
	t.Helper()
	api, err := getSharedAPI()
	require.NoError(t, err)
	direct, err := client.New(api, client.Options{Scheme: manifest.Scheme})
	require.NoError(t, err)
	namespace := fmt.Sprintf("test-%d", namespaceCount.Add(1))
	env := &Env{Client: client.NewNamespacedClient(direct, namespace), Namespace: namespace, t: t, api: api}
	if len(setups) > 0 {
		env.StartManager(setups...)
	}
	return env
}

// StartManager runs a manager that watches only env.Namespace until the test ends. Each setup registers reconcilers.
func (env *Env) StartManager(setups ...func(ctrl.Manager) error) {
	env.t.Helper()
	manager, err := ctrl.NewManager(env.api, ctrl.Options{
		Scheme:     manifest.Scheme,
		Metrics:    metrics.Options{BindAddress: "0"},
		Cache:      cache.Options{DefaultNamespaces: map[string]cache.Config{env.Namespace: {}}},
		Controller: config.Controller{SkipNameValidation: new(true)},
	})
	require.NoError(env.t, err)
	for _, setup := range setups {
		require.NoError(env.t, setup(manager))
	}
	stopped := make(chan error, 1)
	go func() { stopped <- manager.Start(env.t.Context()) }()
	env.t.Cleanup(func() { assert.NoError(env.t, <-stopped) })
}

// BuildMeta returns the metadata of the object name in the test's namespace.
func (env *Env) BuildMeta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: env.Namespace, Name: name}
}

// CreateAll creates objects, and fails the test on an error.
func (env *Env) CreateAll(objects ...client.Object) {
	env.t.Helper()
	for _, obj := range objects {
		require.NoError(env.t, env.Create(env.t.Context(), obj))
	}
}

// Edit calls change, and patches obj with the resulting difference.
func (env *Env) Edit(obj client.Object, change func()) {
	env.t.Helper()
	before, ok := obj.DeepCopyObject().(client.Object)
	require.True(env.t, ok)
	change()
	require.NoError(env.t, env.Patch(env.t.Context(), obj, client.MergeFrom(before)))
}

// WaitUntil rereads obj until check passes.
func (env *Env) WaitUntil(obj client.Object, check func(*assert.CollectT)) {
	env.t.Helper()
	require.EventuallyWithT(env.t, func(t *assert.CollectT) {
		require.NoError(t, env.Get(env.t.Context(), client.ObjectKeyFromObject(obj), obj))
		check(t)
	}, Timeout, PollInterval)
}

// WaitForHealth waits until kstatus computes expected for obj and the Ready message contains text. It then checks kstatus's invariants.
func (env *Env) WaitForHealth(obj client.Object, health *v1alpha1.Health, expected kstatus.Status, text string) {
	env.t.Helper()
	env.WaitUntil(obj, func(t *assert.CollectT) {
		fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
		require.NoError(t, err)
		result, err := kstatus.Compute(&unstructured.Unstructured{Object: fields})
		require.NoError(t, err)
		assert.Equal(t, expected, result.Status, result.Message)
		assert.Equal(t, obj.GetGeneration(), health.ObservedGeneration)
		ready := meta.FindStatusCondition(health.Conditions, v1alpha1.ConditionReady)
		require.NotNil(t, ready)
		assert.Contains(t, ready.Message, text)
	})
	trueCount := 0
	for _, condition := range health.Conditions {
		assert.Equal(env.t, obj.GetGeneration(), condition.ObservedGeneration, condition.Type)
		if condition.Status == metav1.ConditionTrue {
			trueCount++
		} else {
			assert.Equal(env.t, v1alpha1.ConditionReady, condition.Type, "only Ready may be present and false")
		}
	}
	assert.Equal(env.t, 1, trueCount, "exactly one of Ready, Reconciling and Stalled holds")
}
