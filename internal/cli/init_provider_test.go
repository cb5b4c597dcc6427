package cli

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/api/v1alpha1"
)

func TestBuildChoiceSelectsResponsesForTheOpenAISampleModel(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "key")
	t.Setenv("OPENAI_BASE_URL", "https://gateway.example/v1")
	for options, expectedAPI := range map[modelOptions]string{
		{provider: "openai"}:                        v1alpha1.APIResponses,
		{provider: "openai", api: v1alpha1.APIChat}: v1alpha1.APIChat,
		{provider: "openai", modelID: "other"}:      "",
	} {
		choice, err := options.buildChoice()
		require.NoError(t, err)
		assert.Equal(t, expectedAPI, choice.spec.API, "%+v", options)
	}
}

func TestModelOptionsRejectABlankModel(t *testing.T) {
	for _, options := range []modelOptions{{baseURL: "https://gateway.example/v1", modelID: " "}, {provider: "claude-cli", modelID: "\t"}} {
		assert.ErrorContains(t, options.validate(), "is blank")
	}
}
