package importer

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"wardcouncil.io/ward/internal/home"
	"wardcouncil.io/ward/internal/manifest"
	"wardcouncil.io/ward/test/testapi"
)

var sampleFiles = []string{"testdata/settings.yaml", "testdata/cordis.patch.yml", "testdata/shop/.dsh-omp-advisor/pending-memory.json"}

func getTestWorkspaceName(dir string) (string, error) {
	return home.BuildWorkspaceName("laptop", dir), nil
}

// importSpecs imports files, and returns each spec as YAML by kind and name.
func importSpecs(t *testing.T, paths ...string) (map[string]string, Result) {
	t.Helper()
	result, err := Import(getTestWorkspaceName, paths...)
	require.NoError(t, err)
	all := map[string]string{}
	for _, resource := range result.Resources {
		spec, err := yaml.Marshal(resource.Written.Object["spec"])
		require.NoError(t, err)
		all[resource.Written.GetKind()+"/"+resource.Written.GetName()] = string(spec)
	}
	return all, result
}

func TestImportConvertsOrReportsEveryKey(t *testing.T) {
	actual, result := importSpecs(t, sampleFiles...)
	assert.YAMLEq(t, `
review: {trigger: step, minUpdateChars: 300}
delivery: {interrupt: [], coalesce: 1500ms}
retry: {enabled: false, delay: 1000ms, maxAttempts: 0}
intervention:
  cancelOnBlocker: true
  toolGate: {enabled: true, mode: ask, note: Ask the lead., tools: [bash], severities: [concern, blocker], maxRefusals: 2}
restorePoints: {enabled: false, keep: 40, beforeChanges: false}
completionGate: {enabled: false}
memory: {enabled: true, writeGate: read-only, maxPerEngine: 5, budgetChars: 2000}`, actual["Council/default"])
	assert.YAMLEq(t, `{provider: agent, route: deepseek-official, model: deepseek-v4-pro}`, actual["Model/deepseek-official-deepseek-v4-pro"])
	assert.YAMLEq(t, `
readOnly: true
mcp:
  command: notes-server
  args: [--port, "80", --api-key, REPLACE-ME, --token=REPLACE-ME]
  dir: /srv/notes
  env: [{name: NOTES_DIR, value: /srv/data}, {name: NOTES_LOGIN, valueFrom: {env: NOTES_LOGIN}}]
  recall: {tool: find}
  store: {tool: add}
  forget: {tool: remove}
  health: {tool: ping}
  unscoped: true`, actual["MemoryEngine/my-notes"])
	assert.YAMLEq(t, `{mcp: {preset: mem0, url: "https://mem0.example.com/mcp"}}`, actual["MemoryEngine/mem0"])
	assert.YAMLEq(t, `{mcp: {preset: openviking}, suspend: true}`, actual["MemoryEngine/openviking"])
	assert.YAMLEq(t, `{mode: evaluate, model: deepseek-official-deepseek-chat, evaluator: {evaluateOn: [], promptTemplate: "Grade turn {turn}.\n{transcript}"}}`, actual["Advisor/dsh-advisor"])
	for _, text := range []string{"preset: security-auditor", "maxTurns: 6", "skillDelivery: lazy", "reasoningEffort: high", "card data", "- =/src/shop\n", "- =/src/shop/vendor",
		"- n-plus-one-query-audit", "- sql-injection-tracing", "- markdown\n- my-notes\n- hindsight\n"} {
		assert.Contains(t, actual["Advisor/the-red-teamer"], text)
	}
	assert.Contains(t, actual["Advisor/"+slugify("审稿人")], "suspend: true")

	shop, err := filepath.Abs("testdata/shop")
	require.NoError(t, err)
	shop, err = filepath.EvalSymlinks(shop)
	require.NoError(t, err)
	lesson := result.Resources[len(result.Resources)-1].Written
	assert.YAMLEq(t, `{text: "Run make generate after editing api/. 👍", tags: [build], advisor: The Red Teamer, engines: [markdown, mem0], decision: pending,
		scope: {workspace: `+home.BuildWorkspaceName("laptop", shop)+`}}`, actual["Lesson/"+lesson.GetName()])

	notes := strings.Join(result.Notes, "\n")
	for _, named := range []string{"futureKey", "autoRetryDelayMs: changed to 1000", "maxDenials: changed to 2", "only-in-the-plugin", "engines[3].label", "engines[4]: skipped",
		"there is no engine inner", "advisors[2]: skipped", "advisors[3]: skipped", "NOTES_LOGIN", "args[3]", "engines[2].url", "[1]: skipped: text is empty"} {
		assert.Contains(t, notes, named)
	}
	for _, spec := range actual {
		assert.NotContains(t, spec+notes, "made-up-secret")
	}
}

func TestImportProducesValidResources(t *testing.T) {
	_, result := importSpecs(t, sampleFiles...)
	api, err := client.New(testapi.Start(t), client.Options{Scheme: manifest.Scheme})
	require.NoError(t, err)
	require.Len(t, result.Resources, 12)
	for _, resource := range result.Resources {
		assert.NoError(t, api.Create(t.Context(), resource.Written, client.FieldValidation("Strict")))
	}
}

func writeTempFile(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestImportAcceptsBOMAndCRLF(t *testing.T) {
	clean, err := os.ReadFile(sampleFiles[0])
	require.NoError(t, err)
	expected, _ := importSpecs(t, sampleFiles[0])
	actual, _ := importSpecs(t, writeTempFile(t, "settings.yaml", "\ufeff---\r\n"+strings.ReplaceAll(string(clean), "\n", "\r\n")+"---\r\n"))
	assert.Equal(t, expected, actual)
}

func TestImportSuspendsAdvisorsOfDisabledPlugin(t *testing.T) {
	actual, result := importSpecs(t, writeTempFile(t, "settings.yaml",
		"dsh-omp-advisor: {reviewTrigger: 7, autoRetry: maybe, advisors: [{name: a, provider: p, model: m, enabled: true}]}"))
	assert.NotContains(t, actual["Council/default"], "enabled")
	assert.YAMLEq(t, "{model: p-m, suspend: true}", actual["Advisor/a"])
	assert.Len(t, result.Notes, 3)
}

func TestImportReportsLineOfSyntaxError(t *testing.T) {
	_, err := Import(getTestWorkspaceName, writeTempFile(t, "settings.yaml", "a: 1\nb: [\n"))
	require.ErrorContains(t, err, "settings.yaml: yaml: line 2")
}

func TestImportResolvesSlugCollisions(t *testing.T) {
	actual, result := importSpecs(t, writeTempFile(t, "settings.yaml", `dsh-omp-advisor:
  enabled: true
  advisors: [{name: "C# reviewer", provider: p, model: m-4.1}, {name: C++ reviewer, provider: p, model: m-4-1}]`))
	assert.Len(t, actual, 5)
	assert.Empty(t, result.Notes)
	assert.Equal(t, slugify("Zo\u00eb"), slugify("Zoe\u0308"))
}

func TestImportOutputContainsNoSecrets(t *testing.T) {
	const secret, word = "Zq81" + "xLw0pT", "open" + "sesame"
	fill := strings.NewReplacer("SECRET", secret, "WORD", word).Replace
	for _, engine := range []string{
		`command: "server --login SECRET"`, `command: "/bin/server --login SECRET"`, `command: s, args: [SECRET, SECRET==]`,
		`command: s, args: [-k, WORD, --db-pass, WORD, -e, DB_PASS=WORD, --dsn=SECRET, -H, "X-Id: WORD"]`,
		`command: s, args: ["https://example.com/s/SECRET/mcp?sig=WORD", "redis://:WORD@db", --token, -SECRET]`,
		`command: s, env: {LOGIN:SECRET, OTHER=WORD}`, `command: s, apiKey:SECRET`,
		`url: "https://me:WORD@example.com/s/SECRET/mcp#WORD"`, `url: "me:SECRET@example.com"`,
	} {
		actual, result := importSpecs(t, writeTempFile(t, "settings.yaml", fill("dsh-omp-advisor: {memory: {engines: [{id: e, tools: {recall: r}, readOnly: true, "+engine+"}]}}")))
		assert.NotRegexp(t, secret+"|"+word, actual["MemoryEngine/e"]+strings.Join(result.Notes, "\n"), engine)
		assert.NotEmpty(t, result.Notes, engine)
	}
	for _, value := range []string{"*SECRET", "{{SECRET: 1}}", "!!int SECRET", "@SECRET"} {
		_, err := Import(getTestWorkspaceName, writeTempFile(t, "settings.yaml", fill("a: 1\nllm: \n  apiKey: "+value)))
		require.Error(t, err, value)
		assert.NotContains(t, err.Error(), secret)
	}
}

func TestSanitizeArgumentKeepsSafeArguments(t *testing.T) {
	for _, word := range []string{"npx", "python3", "-y", "-H", "@modelcontextprotocol/server-memory@0.6.2", "mem0_mcp.main", "--transport=stdio",
		"./dist/Server.js", "~/My Notes/db", "http://localhost:8000/v1/mcp/", "LOG_LEVEL=debug"} {
		assert.Equal(t, word, sanitizeArgument(word))
	}
}
