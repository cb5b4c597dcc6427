package model

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/test/scripted"
)

func TestBaseURLKeepsQueryAndEndpointPath(t *testing.T) {
	for _, test := range []struct{ provider, suffix, expectedPath, expectedQuery string }{
		{v1alpha1.ProviderOpenAI, "/v1?api-version=preview", "/v1/chat/completions", "api-version=preview"},
		{v1alpha1.APIResponses, "/v1/?b=a%2Fb&a=1", "/v1/responses", "b=a%2Fb&a=1"},
		{v1alpha1.ProviderAnthropic, "/v1?beta=true", "/v1/messages", "beta=true"},
		{v1alpha1.ProviderOpenAI, "/v1/chat/completions", "/v1/chat/completions", ""},
		{v1alpha1.ProviderOpenAI, "/v1/responses/?api-version=1", "/v1/responses", "api-version=1"},
		{v1alpha1.APIResponses, "/v1/chat/completions", "/v1/responses", ""},
		{v1alpha1.ProviderAnthropic, "/v1/messages", "/v1/messages", ""},
		{v1alpha1.ProviderAnthropic, "/gateway/messages", "/gateway/messages", ""},
	} {
		server := scripted.Start(t, scripted.Sequence(scripted.Say("ok")))
		_, err := newTestClient(t, buildSpec(test.provider, server.URL+test.suffix), "").Complete(t.Context(), buildRequest(), nil)
		require.NoError(t, err, test.suffix)
		assert.Equal(t, test.expectedPath, server.Requests()[0].Path, test.suffix)
		assert.Equal(t, test.expectedQuery, server.Requests()[0].RawQuery, test.suffix)
	}
}

func TestParseBaseURLKeepsHostNamedLikeEndpoint(t *testing.T) {
	assert.Equal(t, baseURL{root: "http://embeddings"}, parseBaseURL("http://embeddings/"))
}
