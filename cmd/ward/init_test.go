package main

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/internal/home/lock"
	"wardcouncil.io/ward/test/scripted"
)

// newInitFixture returns a fixture whose PATH holds only a placeholder for ward-hook, and the URL of a mock model server.
func newInitFixture(t *testing.T) (f fixture, serverURL string) {
	t.Helper()
	f = newFixture(t)
	f.dir = t.TempDir() // `ward init` writes into the repository that it runs in
	f.writeFile("bin/ward-hook", "#!/bin/sh\n")
	f.env = []string{"PATH=" + f.home.Path("bin")}
	return f, scripted.Start(t, func(scripted.Request) scripted.Reply { return scripted.Say("Nothing to add.") }).URL
}

func (f fixture) writeFile(name, content string) {
	f.t.Helper()
	require.NoError(f.t, os.MkdirAll(filepath.Dir(f.home.Path(name)), 0o700))
	require.NoError(f.t, os.WriteFile(f.home.Path(name), []byte(content), 0o700))
}

func TestInitChangesNothingWithoutATerminalOrWithInvalidFlags(t *testing.T) {
	f, serverURL := newInitFixture(t)
	f.writeFile(".claude/settings.json", "{}")
	assert.Regexp(t, `(?s)Start Ward.*Add hooks for Claude Code.*Create Model server.*add --yes`, f.runWard(2, "init --model m --base-url "+serverURL))
	for flags, expected := range map[string]string{
		"--provider other":                    `unknown --provider "other"`,
		"--agents vim":                        `unknown agent "vim"`,
		"--provider openai":                   "$OPENAI_API_KEY, which is not set",
		"--base-url " + serverURL:             "needs --base-url and --model",
		"--model m":                           "need --base-url",
		"--provider dsh --api chat":           "remove --base-url, --api and --key-env",
		"--model m --base-url localhost:1234": "must be an http or https URL",
		"--save-env sk-a-key":                 "takes the name of an environment variable",
	} {
		assert.Contains(t, f.runWard(2, "init --yes "+flags), expected)
	}
	assert.NoFileExists(t, f.home.Path("ward.pid"))
	assert.Contains(t, f.runWard(1, "status"), "Agents: none")
}

func TestInitUsesAKeyOnlyOnRequestAndOnlyAtItsEndpoint(t *testing.T) {
	f, serverURL := newInitFixture(t)
	f.runWard(0, "up -d")
	f.env = append(f.env, "OPENAI_API_KEY=key-of-the-gateway", "OPENAI_BASE_URL="+serverURL)
	assert.Regexp(t, `ward init --yes --provider openai .*`+serverURL+` \(from \$OPENAI_BASE_URL\)`, f.runWard(0, "init --yes"))
	assert.Contains(t, f.runWard(0, "get models"), "No models")
	assert.NoDirExists(t, f.home.Path("keys"))

	assert.NotContains(t, f.runWard(0, "init --yes --provider openai"), "key-of-the-gateway")
	assert.Contains(t, f.runWard(0, "get model/openai -o yaml"), "baseURL: "+serverURL)
	keyPaths, err := filepath.Glob(f.home.Path("keys", "*"))
	require.NoError(t, err)
	require.Len(t, keyPaths, 1)
	info, err := os.Stat(keyPaths[0])
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode())
	assert.NotContains(t, f.runWard(1, "doctor"), "spec.apiKey", "the daemon was started without the variable")
	assert.NotContains(t, f.runWard(0, "init --yes --provider openai"), "  - ")
}

func TestInitSwitchesItsOwnModelAndKeepsTheUsersChoices(t *testing.T) {
	f, serverURL := newInitFixture(t)
	command := "init --yes --base-url " + serverURL + " --model "
	f.runWard(0, "up -d")
	f.runWard(0, "apply -f -", buildManifest("Model", "server", "{provider: openai, model: own, baseURL: "+serverURL+"}"))
	assert.Contains(t, f.runWard(0, command+"first"), "code-review-gatekeeper uses Model server-2.")
	assert.Contains(t, f.runWard(0, command+"second"), "code-review-gatekeeper uses Model server-3.")
	assert.NotContains(t, f.runWard(0, command+"first"), "Create Model")
	assert.Contains(t, f.runWard(0, "get council/default -o yaml"), "defaultModel: server-2")
	assert.Contains(t, f.runWard(0, "get model/server -o yaml"), "model: own")

	f.runWard(0, "add code-review-gatekeeper --model server")
	assert.Contains(t, f.runWard(1, command+"second"), "`ward add code-review-gatekeeper --model server-3` switches it")
	assert.Contains(t, f.runWard(0, "init --yes"), "code-review-gatekeeper uses Model server.")
}

func TestInitKeepsOtherAdvisorsOnTheSessionModel(t *testing.T) {
	f, serverURL := newInitFixture(t)
	f.runWard(0, "up -d")
	f.runWard(0, "add security-auditor")
	assert.Regexp(t, `(?s)gatekeeper uses Model server\..*security-auditor uses Model \(session\)`, f.runWard(0, "init --yes --model m --base-url "+serverURL))
}

func TestInitConnectsTheOtherAgentsWhenSomeFail(t *testing.T) {
	f, serverURL := newInitFixture(t)
	f.writeFile(".claude/settings.json", "{damaged")
	f.writeFile(".codex/config.toml", "")
	f.writeFile("bin/dsh", "#!/bin/sh\n")
	assert.Regexp(t, `(?s)Create Advisor.*connect claude: .*not JSON.*connect dsh: pnpm is not on PATH`, f.runWard(1, "init --yes --model m --base-url "+serverURL))
	assert.FileExists(t, f.home.Path(".codex", "hooks.json"))
}

func TestInitSavesAKeyVariableOnlyOnRequest(t *testing.T) {
	f, serverURL := newInitFixture(t)
	f.env = append(f.env, "OWN_KEY=own-secret")
	f.runWard(0, "up -d")
	f.runWard(0, "apply -f -", buildManifest("Model", "own", "{provider: openai, model: m, apiKey: {env: OWN_KEY}, baseURL: "+serverURL+"}"))
	assert.Contains(t, f.runWard(0, "init --yes"), "ward init --save-env OWN_KEY")
	assert.Contains(t, f.runWard(1, "doctor"), "ward init --save-env OWN_KEY")
	output := f.runWard(0, "init --yes --save-env OWN_KEY")
	assert.NotContains(t, output, "Warning")
	assert.Contains(t, output, "Run `ward restart` to apply the saved variables")

	f.env = f.env[:1]
	f.runWard(0, "restart")
	assert.NotContains(t, f.runWard(1, "doctor"), "OWN_KEY")
}

func TestRestartKeepsTheClusterFlagsAndInitCreatesNoAdvisorOnAClusterHost(t *testing.T) {
	f, _ := newInitFixture(t)
	// A host also runs while its cluster is unavailable.
	cluster := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) }))
	t.Cleanup(cluster.Close)
	kubeconfig := `{apiVersion: v1, kind: Config, clusters: [{name: c, cluster: {server: "` + cluster.URL + `"}}],
contexts: [{name: team, context: {cluster: c}}, {name: other, context: {cluster: c}}], current-context: `
	f.writeFile("team.yaml", kubeconfig+"team}")
	f.writeFile("cluster.json", "{}")
	assert.Contains(t, f.runWard(1, "restart"), "are not recorded")
	require.NoError(t, os.Remove(f.home.Path("cluster.json")))

	f.runWard(0, "up -d -n payments --kubeconfig "+f.home.Path("team.yaml"))
	assert.Contains(t, f.runWard(0, "init --yes"), "The cluster provides the advisors")
	assert.Contains(t, f.runWard(1, "init --yes --provider dsh"), "declare the Model in the cluster")
	f.writeFile("team.yaml", kubeconfig+"other}")
	f.runWard(0, "restart")
	launch, err := lock.ReadLaunch(f.home)
	require.NoError(t, err)
	assert.Equal(t, []string{"--kubeconfig=" + f.home.Path("team.yaml"), "--context=team", "--namespace=payments"}, launch.Flags)
}

func TestRestartStartsAnInstalledServiceThroughItsManager(t *testing.T) {
	f, _ := newInitFixture(t)
	for _, manager := range []string{"systemctl", "launchctl"} {
		f.writeFile("bin/"+manager, "#!/bin/sh\necho mock manager refuses; exit 1\n")
	}
	f.runWard(0, "service install")
	for _, command := range []string{"restart", "autostart"} {
		assert.Contains(t, f.runWard(1, command), "mock manager refuses")
	}
	assert.NoFileExists(t, f.home.Path("ward.pid"))
	assert.Contains(t, f.runWard(2, "uninstall"), "Delete the service")
	f.runWard(0, "uninstall --yes")
	assert.Equal(t, "No service is installed.\n", f.runWard(0, "service remove"))
}

func TestInitKeepsAutostartDisabledUntilItIsRequested(t *testing.T) {
	f, _ := newInitFixture(t)
	f.runWard(0, "init --yes --autostart=false")
	assert.NotContains(t, f.runWard(0, "init --yes"), "  - ")
	assert.Empty(t, lock.GetAutostartHook(f.home))

	f.runWard(0, "init --yes --autostart")
	f.runWard(0, "init --yes")
	assert.True(t, lock.IsAutostartActive(f.home))
}

func TestInitSwitchesNoAdvisorToAModelWithoutPricesUnderACostLimit(t *testing.T) {
	f, serverURL := newInitFixture(t)
	command := "init --yes --model m --base-url " + serverURL
	f.runWard(0, "up -d")
	f.runWard(0, "apply -f -", buildManifest("Council", "default", "{budget: {dailyCost: 5}}"))
	assert.Contains(t, f.runWard(1, command), "spec.prices is not set")
	assert.Contains(t, f.runWard(0, "get advisors"), "No advisors")

	f.runWard(0, "apply -f -", strings.Replace(f.runWard(0, "get model server -o yaml"), "\nspec:\n", "\nspec:\n  prices: {input: 1, output: 2}\n", 1))
	assert.Contains(t, f.runWard(0, command), "code-review-gatekeeper uses Model server.")
}

func TestInitDryRunRunsNoAgentProgram(t *testing.T) {
	f, _ := newInitFixture(t)
	for _, program := range []string{"claude", "codex"} {
		f.writeFile("bin/"+program, "#!/bin/sh\n: > '"+f.home.Path("was-run")+"'\n")
	}
	assert.Contains(t, f.runWard(2, "init"), "--provider codex-cli")
	assert.Contains(t, f.runWard(2, "init --provider claude-cli"), "Create Model claude-cli")
	assert.NoFileExists(t, f.home.Path("was-run"))
}

func TestInitRepairsAMovedProgramAndReportsADamagedLaunchFileOnce(t *testing.T) {
	f, _ := newInitFixture(t)
	f.runWard(0, "up -d")
	expected, err := lock.ReadLaunch(f.home)
	require.NoError(t, err)
	require.NoError(t, lock.SetProgram(f.home, f.home.Path("old", "ward")))
	f.runWard(0, "init --yes")
	repaired, err := lock.ReadLaunch(f.home)
	require.NoError(t, err)
	assert.Equal(t, expected, repaired)

	f.writeFile("launch.json", "{damaged")
	assert.Equal(t, 1, strings.Count(f.runWard(1, "init --yes"), "parse "+lock.GetLaunchPath(f.home)))
}
