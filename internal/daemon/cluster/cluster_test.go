package cluster

import (
	"context"
	"encoding/base64"
	"errors"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/model"
)

// fakeSecretAPI is an API with a single Secret.
type fakeSecretAPI struct {
	client.Reader
	secret corev1.Secret
	err    error
}

func (o *fakeSecretAPI) Get(_ context.Context, _ client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	o.secret.DeepCopyInto(into.(*corev1.Secret))
	return o.err
}

func TestSecretKeysRefreshAndSurviveOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api := &fakeSecretAPI{secret: corev1.Secret{Data: map[string][]byte{"apiKey": []byte("first\r\n")}}}
		api.secret.Labels = map[string]string{SecretLabel: "true"}
		keys := model.Keys{Secrets: &SecretKeys{API: api}}
		resolveAfterTTL := func(entry string) (string, error) {
			time.Sleep(secretTTL + time.Second)
			return keys.Resolve(t.Context(), "team", v1alpha1.KeySource{SecretRef: &v1alpha1.SecretKeyRef{Name: "model", Key: entry}})
		}
		assertKey := func(expected string) {
			key, err := resolveAfterTTL("apiKey")
			require.NoError(t, err)
			assert.Equal(t, expected, key)
		}
		assertKey("first")
		api.secret.Data["apiKey"] = []byte("second")
		assertKey("second")
		api.err = errors.New("connection refused")
		assertKey("second")
		assertKey("second")
		_, err := resolveAfterTTL("token")
		require.ErrorContains(t, err, `no entry "token"`)

		api.err, api.secret.Labels = nil, nil
		_, err = resolveAfterTTL("apiKey")
		require.ErrorContains(t, err, "with the label")
		api.err = errors.New("connection refused")
		_, err = resolveAfterTTL("apiKey")
		require.Error(t, err, "an outage does not bring back a key that was withdrawn")
	})
}

func TestDirectoryRemovesStoppedAndCrashedReplicas(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api := fake.NewClientBuilder().Build()
		var replicaCount atomic.Int64
		crashed := Registration{API: api, Namespace: "ward", Name: "crashed", OnReplicaCount: func(int64) {}}
		live := Registration{API: api, Namespace: "ward", Name: "live", OnReplicaCount: replicaCount.Store}
		listReplicas := func() map[string]Replica {
			directory, err := ReadDirectory(t.Context(), api, "ward")
			require.NoError(t, err)
			return directory.Replicas
		}
		require.NoError(t, errors.Join(crashed.Publish(t.Context()), live.Publish(t.Context())))
		ctx, stop := context.WithCancel(t.Context())
		go live.RunRenewals(ctx, logr.Discard())
		assert.Len(t, listReplicas(), 2)
		assert.EqualValues(t, 2, replicaCount.Load())

		time.Sleep(replicaTTL + 2*renewInterval)
		assert.Len(t, listReplicas(), 1)
		assert.Contains(t, listReplicas(), "live")
		assert.EqualValues(t, 1, replicaCount.Load())
		stop()
		synctest.Wait()
		assert.Empty(t, listReplicas())
	})
}

func TestTransformCachedObjectAppliesMissingDefaults(t *testing.T) {
	council := &v1alpha1.Council{Spec: v1alpha1.CouncilSpec{Enabled: new(false), Budget: v1alpha1.BudgetPolicy{SessionTokens: new(int64(0))}}}
	council.Spec.Delivery.Interrupt = []v1alpha1.Severity{}
	_, err := TransformCachedObject(council)
	require.NoError(t, err)
	assert.Equal(t, 5*time.Minute, council.Spec.HostTimeout.Duration.Duration)
	assert.False(t, *council.Spec.Enabled)
	assert.Empty(t, council.Spec.Delivery.Interrupt)
	assert.Zero(t, *council.Spec.Budget.SessionTokens)
}

func TestCredentialsRenewalAppliesToExistingClient(t *testing.T) {
	authHeaders := make(chan string, 1)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { authHeaders <- r.Header.Get("Authorization") }))
	defer server.Close()
	credentials, err := NewCredentials(&rest.Config{Host: server.URL, BearerToken: "first"})
	require.NoError(t, err)
	running, err := rest.HTTPClientFor(credentials.WrapConfig())
	require.NoError(t, err)
	assertToken := func(token string) {
		response, err := running.Get(server.URL)
		require.NoError(t, err)
		require.NoError(t, response.Body.Close())
		assert.Equal(t, "Bearer "+token, <-authHeaders)
	}
	assertToken("first")

	require.NoError(t, credentials.Renew(&rest.Config{Host: server.URL, ExecProvider: &clientcmdapi.ExecConfig{
		APIVersion: "client.authentication.k8s.io/v1", InteractiveMode: clientcmdapi.NeverExecInteractiveMode, Command: "echo",
		Args: []string{`{"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": {"token": "second"}}`},
	}}))
	assertToken("second")

	idToken := "e30." + base64.RawURLEncoding.EncodeToString([]byte(`{"exp": 99999999999}`)) + ".c2ln"
	require.NoError(t, credentials.Renew(&rest.Config{Host: server.URL, AuthProvider: &clientcmdapi.AuthProviderConfig{
		Name: "oidc", Config: map[string]string{"idp-issuer-url": server.URL, "client-id": "ward", "id-token": idToken},
	}}))
	assertToken(idToken)

	require.ErrorContains(t, credentials.Renew(&rest.Config{Host: server.URL + "/other", BearerToken: "another's"}), "in place of")
	assertToken(idToken)
}
