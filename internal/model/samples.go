package model

import (
	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/openai/openai-go/v4"

	"wardcouncil.io/ward/api/v1alpha1"
)

// Sample is a suggested Model for one provider.
type Sample struct {
	// Name identifies the provider. KeyVariable is the environment variable that conventionally holds its API key.
	Name, KeyVariable string
	// Spec has no apiKey.
	Spec v1alpha1.ModelSpec
}

// ListSamples returns the sample Models. It is the only source of model ids: docs and manifests may name no others.
func ListSamples() []Sample {
	return []Sample{
		{"anthropic", "ANTHROPIC_API_KEY", v1alpha1.ModelSpec{Provider: v1alpha1.ProviderAnthropic, Model: anthropic.ModelClaudeSonnet5_6}},
		{"openai", "OPENAI_API_KEY", v1alpha1.ModelSpec{Provider: v1alpha1.ProviderOpenAI, Model: openai.ChatModelGPT6_2Sol}},
		// DeepSeek's default effort is high, and reasoning counts towards maxOutputTokens.
		{"deepseek", "DEEPSEEK_API_KEY", v1alpha1.ModelSpec{
			Provider: v1alpha1.ProviderOpenAI, BaseURL: "https://api.deepseek.com/v1", Model: "deepseek-flash", ReasoningEffort: "low",
		}},
		{"gemini", "GEMINI_API_KEY", v1alpha1.ModelSpec{
			Provider: v1alpha1.ProviderOpenAI, BaseURL: "https://generativelanguage.googleapis.com/v1beta/openai", Model: "gemini-3.8-flash",
		}},
	}
}
