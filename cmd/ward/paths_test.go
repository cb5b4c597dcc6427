package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/internal/cli"
	"wardcouncil.io/ward/test/scripted"
)

func TestReviewAcceptsPathsWithSpacesAndNonASCIICharacters(t *testing.T) {
	model := scripted.Start(t, scripted.Sequence(scripted.Say("Nothing to report.")))
	dir := filepath.Join(t.TempDir(), "my 项目 (old)")
	require.NoError(t, os.MkdirAll(filepath.Join(dir, ".ward"), 0o700))
	for name, text := range map[string]string{
		"our team.yaml":    buildManifest("Model", "m", "{provider: openai, model: x, baseURL: '"+model.URL+"'}") + "---\n" + buildManifest("Advisor", "a", "{model: m}"),
		"会话 one.jsonl":     `{"seq":1,"type":"user","text":"Change the billing."}`,
		".ward/lessons.md": "## 2026-01-02 [me]\nBilling is in cents.",
	} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}

	var output strings.Builder
	args := []string{"review", filepath.Join(dir, "会话 one.jsonl"), "-f", filepath.Join(dir, "our team.yaml"), "-C", dir}
	require.Zero(t, cli.Run(t.Context(), "dev", args, cli.Streams{Out: &output, Err: &output}), &output)
	require.Len(t, model.Requests(), 1)
	assert.True(t, model.Requests()[0].Contains("Billing is in cents."))
}
