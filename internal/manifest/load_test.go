package manifest_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/manifest"
)

const advisorYAML = `apiVersion: wardcouncil.io/v1alpha1
kind: Advisor
metadata:
  name: security
spec:
  model: security
  instructions: |
    Café 🔒
`

const advisorJSON = `{
	"apiVersion": "wardcouncil.io/v1alpha1", "kind": "Advisor", "metadata": {"name": "security"},
	"spec": {"model": "security", "instructions": "Café 🔒\n"}
}`

func readManifest(text string) ([]manifest.Resource, error) {
	return manifest.Read(strings.NewReader(text), "-")
}

func TestReadAcceptsEquivalentFormats(t *testing.T) {
	expected, err := readManifest(advisorYAML)
	require.NoError(t, err)
	assert.EqualValues(t, 4, expected[0].Object.(*v1alpha1.Advisor).Spec.MaxTurns)
	assert.Equal(t, map[string]any{"model": "security", "instructions": "Café 🔒\n"}, expected[0].Written.Object["spec"])

	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(advisorYAML)
	require.NoError(t, err)
	for name, text := range map[string]string{
		"BOM and CRLF":    "\ufeff" + strings.ReplaceAll(advisorYAML, "\n", "\r\n"),
		"UTF-16":          utf16,
		"empty documents": "# ours\n---\n---\n" + advisorYAML + "--- # end\n# nothing\n",
		"anchors":         strings.NewReplacer("name: security", "name: &n security", "model: security", "<<: {model: *n}").Replace(advisorYAML),
		"JSON":            advisorJSON,
		"JSON escapes":    strings.NewReplacer("🔒", `\ud83d\udd12`, "/", `\/`).Replace(advisorJSON),
		"List":            `{"apiVersion": "v1", "kind": "List", "items": [` + advisorJSON + `]}`,
		"exported":        strings.Replace(advisorYAML, "metadata:", "status: {sessions: 3}\nmetadata:\n  uid: old\n  resourceVersion: '7'", 1),
	} {
		actual, err := readManifest(text)
		require.NoError(t, err, name)
		require.Len(t, actual, 1, name)
		assert.Equal(t, expected[0].Written, actual[0].Written, name)
		assert.Equal(t, expected[0].Object, actual[0].Object, name)
	}
}

func TestReadErrorsIncludeLineFieldAndReason(t *testing.T) {
	pasted := "sk-" + "0123456789"
	for _, c := range []struct{ text, expected string }{
		{"---\n" + formatManifest("Model", "m", "{provider: agent}") + "---\n" + advisorYAML + "  maxTurns: 11\n  colour: red\n",
			"stdin:16: Advisor security: spec.colour: unknown field\n" +
				"stdin:15: Advisor security: spec.maxTurns: should be less than or equal to 10"},
		{advisorYAML + "  workspaces:\n  - shop\n  - ''\n", "stdin:11: Advisor security: spec.workspaces[1]: should be at least 1 chars long"},
		{formatManifest("Model", "m", "{provider: openai, model: m, apiKey: {env: "+pasted+"}}"),
			"stdin:4: Model m: spec.apiKey.env: must be the name of an environment variable, not the key itself"},
		{formatManifest("Council", "default", "{retention: 14d}"), "stdin:4: Council default: spec.retention: must be a duration in ms, s, m or h, such as 90s or 336h"},
		{formatManifest("Council", "ours", "{}"), "stdin:1: Council ours: a Council must be named default"},
		{advisorYAML + "---\n" + advisorYAML, "stdin:10: Advisor security: already declared at stdin:1"},
		{advisorYAML + "  model: other\n", "stdin: yaml: unmarshal errors:\n  line 9: mapping key \"model\" already defined at line 6"},
		{advisorYAML + "---\nkind: a: b\n", "stdin: yaml: line 10: mapping values are not allowed in this context"},
		{"apiVersion: v1\nkind: Secret\n", "stdin:1: Secret: apiVersion: must be wardcouncil.io/v1alpha1"},
		{"spec:\n\tmodel: m\n", "stdin: yaml: line 2: found character that cannot start any token: indent with spaces, not tabs, and quote text that starts with @ or `"},
		{"just words\n", "stdin:1: not a resource: expected apiVersion, kind, metadata and spec"},
		{"a: b\nc: caf\xe9\n", "stdin:2: encoding: invalid UTF-8"},
		{"\ufeffa: b\nc: caf\xe9\n", "stdin:2: encoding: invalid UTF-8"},
		{"# nothing\n", "no resources in -"},
	} {
		resources, err := readManifest(c.text)
		assert.EqualError(t, err, c.expected)
		assert.Empty(t, resources)
	}
	_, err := readManifest(formatManifest("advisor", "a", "{}"))
	assert.ErrorContains(t, err, `stdin:2: kind "advisor" is not one of Ward's: Advisor, `)
}

func TestLoadReadsOnlyManifestsInDirectory(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"a.YML": advisorYAML, "b.yaml": formatManifest("Model", "m", "{provider: agent}"),
		"README.md": "words", "kustomization.yaml": "resources: []", "._a.yaml": "\x00",
	} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	objects, err := manifest.Load(dir)
	require.NoError(t, err)
	assert.Len(t, objects, 2)

	_, err = manifest.Load(dir, filepath.Join(dir, "missing.yaml"))
	assert.ErrorIs(t, err, os.ErrNotExist)
}

func TestSamplesAreValid(t *testing.T) {
	objects, err := manifest.Load("../../config/samples")
	require.NoError(t, err)
	assert.NotEmpty(t, objects)
}

func TestApplyDefaultsFillsNestedFieldsAndKeepsSetValues(t *testing.T) {
	*manifest.GetDefaultCouncil().Enabled = false
	spec := manifest.GetDefaultCouncil()
	assert.True(t, *spec.Enabled, "each caller gets a copy")
	assert.Equal(t, 14*24*time.Hour, spec.Retention.Duration.Duration)
	assert.Equal(t, "deny", spec.Intervention.ToolGate.Mode)

	council := &v1alpha1.Council{Spec: v1alpha1.CouncilSpec{Enabled: new(false), Delivery: v1alpha1.DeliveryPolicy{Interrupt: []v1alpha1.Severity{}}}}
	require.NoError(t, manifest.ApplyDefaults(council))
	assert.False(t, *council.Spec.Enabled)
	assert.Empty(t, council.Spec.Delivery.Interrupt)
	assert.EqualValues(t, 5, council.Spec.MaxAdvisors)
}

func TestReadRejectsOversizedManifestEarly(t *testing.T) {
	huge := strings.NewReader(strings.Repeat("#", 17<<20))
	_, err := manifest.Read(huge, "-")
	require.ErrorContains(t, err, "stdin: a manifest may have at most 16 MiB")
	assert.Positive(t, huge.Len())
}
