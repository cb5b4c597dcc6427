package model

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/test/scripted"
)

var gatewayCredentials = Credentials{
	Key:     testKey,
	Headers: map[string]string{"authorization": "Bearer gateway-token", "X-Api-Key": testKey + "-suffix", "X-Team": "blue", "User-Agent": "custom"},
	Secrets: []string{testKey, "Bearer gateway-token", testKey + "-suffix", ""},
}

const (
	echoedSecrets = "bad gateway-token, " + testKey + "-suffix and " + testKey + " for blue"
	maskedSecrets = "bad [key], [key] and [key] for blue"
)

func assertGatewayHeaders(t *testing.T, header http.Header) {
	t.Helper()
	for name, value := range gatewayCredentials.Headers {
		assert.Equal(t, []string{value}, header.Values(name))
	}
}

func TestHeadersOverrideDefaultsAndAreMasked(t *testing.T) {
	forEachProvider(t, func(t *testing.T, provider string) {
		server := scripted.Start(t, scripted.Sequence(scripted.Fail(http.StatusUnauthorized, echoedSecrets)))
		c, err := New(buildSpec(provider, server.URL), gatewayCredentials)
		require.NoError(t, err)
		assert.Equal(t, "HTTP 401 Unauthorized: "+maskedSecrets, requireCallError(t, c).Message)
		assertGatewayHeaders(t, server.Requests()[0].Header)
	})
}

func TestEmbedSendsHeadersAndMasksSecrets(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if r.Header.Get("X-Team") == "" {
			assert.Equal(t, "Bearer "+testKey, r.Header.Get("Authorization"))
			_, _ = io.WriteString(w, `{"data":[{"embedding":[0.5,1]}]}`)
			return
		}
		assertGatewayHeaders(t, r.Header)
		http.Error(w, echoedSecrets, http.StatusUnauthorized)
	}))
	defer server.Close()
	spec := buildSpec(v1alpha1.ProviderOpenAI, server.URL)
	vector, err := Embed(t.Context(), spec, Credentials{Key: testKey}, "text")
	require.NoError(t, err)
	assert.Equal(t, []float32{0.5, 1}, vector)
	_, err = Embed(t.Context(), spec, gatewayCredentials, "text")
	require.EqualError(t, err, "embedding: HTTP 401 Unauthorized: "+maskedSecrets)
}
