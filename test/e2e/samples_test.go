//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/internal/model"
)

// The samples without a baseURL are checked against their Go SDKs, in internal/model.
func TestSampleModelsAreInTheirProvidersCatalogs(t *testing.T) {
	catalogs := map[string]struct{ file, declaration string }{
		"gemini":   {"@google/genai/dist/node/node.d.ts", `declare type Model_\d+ = .*`},
		"deepseek": {"@deepseek-ai/dsh-llm-deepseek/lib/index.js", `(?s)const DEFAULT_MODELS = .*?\}\];`},
	}
	for _, sample := range model.ListSamples() {
		if sample.Spec.BaseURL == "" {
			continue
		}
		require.Contains(t, catalogs, sample.Name)
		catalog := catalogs[sample.Name]
		source, err := os.ReadFile(filepath.Join(programDirs[1], "model-catalogs", catalog.file))
		require.NoError(t, err)
		assert.Contains(t, regexp.MustCompile(catalog.declaration).FindString(string(source)), `"`+sample.Spec.Model+`"`)
	}
}
