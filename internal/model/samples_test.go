package model

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// readModelConstants maps the value of each string constant in a source file of an SDK to whether it is deprecated.
func readModelConstants(t *testing.T, packagePath, fileName string) map[string]bool {
	t.Helper()
	directory, err := exec.CommandContext(t.Context(), "go", "list", "-f", "{{.Dir}}", packagePath).Output()
	require.NoError(t, err)
	file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(strings.TrimSpace(string(directory)), fileName), nil, parser.ParseComments)
	require.NoError(t, err)
	isDeprecated := map[string]bool{}
	for node := range ast.Preorder(file) {
		if spec, ok := node.(*ast.ValueSpec); ok && len(spec.Values) == 1 {
			if literal, ok := spec.Values[0].(*ast.BasicLit); ok {
				value, _ := strconv.Unquote(literal.Value)
				isDeprecated[value] = isDeprecated[value] || strings.Contains(spec.Doc.Text(), "Deprecated:")
			}
		}
	}
	return isDeprecated
}

func TestSampleModelsAreCurrentInTheirSDKs(t *testing.T) {
	constants := map[string]map[string]bool{
		"anthropic": readModelConstants(t, "github.com/anthropics/anthropic-sdk-go/v2", "message.go"),
		"openai":    readModelConstants(t, "github.com/openai/openai-go/v4/shared", "shared.go"),
	}
	for _, sample := range ListSamples() {
		if sample.Spec.BaseURL == "" { // test/e2e checks the others against their npm packages
			isDeprecated, found := constants[sample.Name][sample.Spec.Model]
			assert.True(t, found, "%s is not in the SDK", sample.Spec.Model)
			assert.False(t, isDeprecated, "%s is deprecated in the SDK", sample.Spec.Model)
		}
	}
}

func TestDocsAndManifestsNameOnlySampleModels(t *testing.T) {
	modelID := regexp.MustCompile(`\b(claude-(opus|sonnet|haiku|fable|mythos|\d\b)|gpt-\d|gemini-\d|deepseek-(chat|reasoner|flash|pro|v\d))([\w.-]*\w)?`)
	var expected []string
	for _, sample := range ListSamples() {
		require.Equal(t, sample.Spec.Model, modelID.FindString(sample.Spec.Model), "modelID must match every sample")
		expected = append(expected, sample.Spec.Model)
	}
	repository := os.DirFS("../..")
	for _, root := range []string{"README.md", "docs", "config", "charts", "shim/src"} {
		require.NoError(t, fs.WalkDir(repository, root, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.Type().IsRegular() {
				return err
			}
			content, err := fs.ReadFile(repository, path)
			for _, id := range modelID.FindAllString(string(content), -1) {
				assert.Contains(t, expected, id, "%s names a model that is not in ListSamples", path)
			}
			return err
		}))
	}
}
