//go:build e2e

package e2e

import (
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/test/scripted"
)

// codexOfflineConfig points the default model at the scripted server, and disables the Codex features that use the network.
const codexOfflineConfig = `model_provider = "scripted"
check_for_update_on_startup = false
web_search = "disabled"
analytics.enabled = false
feedback.enabled = false
features = {plugins = false, apps = false}
model_providers.scripted = {name = "scripted", base_url = "%s/v1", env_key = "SCRIPTED_KEY", wire_api = "responses"}
`

// hookAgent is Claude Code or Codex.
type hookAgent struct {
	name string
	// headlessArgs run one task. The commands and the trusted hooks are all defined by the tests.
	headlessArgs []string
	// newShellCall returns the reply with which the agent's default model runs command.
	newShellCall func(command string) scripted.Reply
}

var hookAgents = []hookAgent{
	{"claude", []string{"--allowedTools", "Bash", "-p"}, func(command string) scripted.Reply {
		return scripted.Use("Bash", args{"command": command})
	}},
	{"codex", []string{"exec", "--dangerously-bypass-hook-trust", "--sandbox", "danger-full-access"}, func(command string) scripted.Reply {
		return scripted.Use("exec", fmt.Sprintf("text(await tools.exec_command({cmd: %q}))", command))
	}},
}

// newPollCall returns a call that only lets time pass. Its command differs each time, so that it is not a loop.
func (a hookAgent) newPollCall() scripted.Reply { return a.newShellCall("sleep 0.5 # " + rand.Text()) }

// forEachHookAgent runs a test for each agent, in a git repository, with the hooks set up and Ward not yet running.
func forEachHookAgent(t *testing.T, advisor scripted.Script, test func(t *testing.T, env *testEnv, agent hookAgent)) {
	t.Helper()
	t.Parallel()
	for _, agent := range hookAgents {
		t.Run(agent.name, func(t *testing.T) {
			test(t, newTestEnv(t).withModel(advisor).withHooks(agent), agent)
		})
	}
}

// withHooks runs `git init` in the project, installs the hooks of agent and configures it for the scripted model.
func (env *testEnv) withHooks(agent hookAgent) *testEnv {
	env.t.Helper()
	env.configureHookAgents()
	env.runCommand("ward", "setup", agent.name)
	return env
}

// configureHookAgents makes the project a git repository, and points Claude Code and Codex at the scripted model.
func (env *testEnv) configureHookAgents() {
	t := env.t
	t.Helper()
	env.environ = append(env.environ,
		"SCRIPTED_KEY=dummy", "ANTHROPIC_API_KEY=dummy", "ANTHROPIC_BASE_URL="+env.model.URL, "CLAUDE_CODE_TMPDIR="+env.home,
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_AUTOUPDATER=1", "DISABLE_TELEMETRY=1", "DISABLE_ERROR_REPORTING=1",
		// Any other traffic goes to the scripted server, which rejects it.
		"HTTPS_PROXY="+env.model.URL, "NO_PROXY=127.0.0.1,localhost",
	)
	require.NoError(t, os.Mkdir(filepath.Join(env.home, ".codex"), 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(env.home, ".codex", "config.toml"), fmt.Appendf(nil, codexOfflineConfig, env.model.URL), 0o600))
	git := exec.CommandContext(t.Context(), "git", "init", "-q")
	git.Dir, git.Env = env.dir, env.environ
	require.NoError(t, git.Run())
}

func (env *testEnv) startHookAgent(agent hookAgent, task string) *process {
	env.t.Helper()
	return env.startProcess(agent.name, append(slices.Clip(agent.headlessArgs), task)...)
}
