//go:build e2e

package e2e

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/internal/home"
	"wardcouncil.io/ward/internal/home/lock"
	"wardcouncil.io/ward/test/scripted"
)

const (
	initTask    = "Write the query."
	initReport  = "Here is the query."
	initBlocker = "The query is built from raw input."
)

// newInitEnv returns a testEnv with no Ward state, whose three agents use the scripted model. Its advisor blocks initReport.
func newInitEnv(t *testing.T) *testEnv {
	t.Helper()
	env := newTestEnv(t).withModel(replyOnMatch(initReport, newAdviseCall("blocker", initBlocker)))
	env.wardHome = filepath.Join(env.home, ".ward")
	env.environ = slices.DeleteFunc(env.environ, func(variable string) bool { return strings.HasPrefix(variable, "WARD_HOME=") })
	env.environ = append(env.environ, "KUBECONFIG="+home.Dir(env.wardHome).Kubeconfig())
	env.configureDSH("")
	env.configureHookAgents()
	t.Cleanup(func() {
		output, err := env.newCommand(context.WithoutCancel(t.Context()), "ward", "down").CombinedOutput()
		assert.NoError(t, err, "%s", output)
		if t.Failed() {
			t.Logf("ward.log:\n%s", readAllFiles(t, home.Dir(env.wardHome).Log()))
		}
	})
	return env
}

// initWithResponsesServer runs `ward init` with the scripted model as a Responses server.
func (env *testEnv) initWithResponsesServer(flags ...string) string {
	env.t.Helper()
	return env.runCommand("ward", append([]string{"init", "--yes", "--base-url", env.model.URL + "/v1", "--model", "reviewer", "--api", "responses"}, flags...)...)
}

func (env *testEnv) startAgent(name string) *process {
	env.t.Helper()
	if index := slices.IndexFunc(hookAgents, func(agent hookAgent) bool { return agent.name == name }); index >= 0 {
		return env.startHookAgent(hookAgents[index], initTask)
	}
	return env.startHeadlessDSH(initTask)
}

// requireBlockerDelivered runs the shortest possible session, and returns the advisor's request that led to the blocker.
func (env *testEnv) requireBlockerDelivered(agent string) scripted.Request {
	env.t.Helper()
	previousCount := len(env.listAdvisorRequests())
	run := env.startAgent(agent)
	env.respondToAgent(scripted.Say(initReport))
	advised := env.respondToAgent(scripted.Say("I will bind it."))
	// An agent with hooks displays a continuation, so it gets prose in place of the envelope.
	assert.Regexp(env.t, `a blocker from code-review-gatekeeper:|<advisory advisor="code-review-gatekeeper" severity="blocker"`, advised.Text())
	assert.Contains(env.t, advised.Text(), initBlocker)
	run.requireSuccess("I will bind it.")
	requests := env.listAdvisorRequests()[previousCount:]
	index := slices.IndexFunc(requests, func(r scripted.Request) bool { return strings.Contains(extractLatestUpdate(r.Last()), initReport) })
	require.GreaterOrEqual(env.t, index, 0)
	assert.Contains(env.t, extractLatestUpdate(requests[index].Last()), initTask, "the review has the whole session")
	return requests[index]
}

func (env *testEnv) findDaemonPID() int {
	env.t.Helper()
	pid, err := lock.FindDaemonPID(home.Dir(env.wardHome))
	require.NoError(env.t, err)
	return pid
}

func (env *testEnv) killDaemon() {
	env.t.Helper()
	pid := env.findDaemonPID()
	require.Positive(env.t, pid)
	require.NoError(env.t, syscall.Kill(pid, syscall.SIGKILL))
	env.waitUntil(func(c *assert.CollectT) { assert.Zero(c, env.findDaemonPID()) })
}

func TestInitAdvisesDSHWithItsOwnModel(t *testing.T) {
	env := newInitEnv(t)
	assert.Contains(t, env.runCommand("ward", "init", "--yes", "--agents", "dsh"), "ward init --yes --provider dsh")
	assert.Contains(t, env.runCommand("ward", "get", "advisors"), "No advisors")
	env.runCommand("ward", "init", "--yes", "--agents", "dsh", "--provider", "dsh")
	assert.Equal(t, "Bearer "+dshKey, env.requireBlockerDelivered("dsh").Header.Get("Authorization"))
}

func TestInitAdvisesClaudeCodeAndDSHThroughClaudeCLI(t *testing.T) {
	env := newInitEnv(t)
	env.runCommand("ward", "init", "--yes", "--provider", "claude-cli")
	for _, agent := range []string{"claude", "dsh"} {
		assert.True(t, scripted.IsCLIRequest(env.requireBlockerDelivered(agent)), agent)
	}
}

func TestInitAdvisesCodexThroughAResponsesServer(t *testing.T) {
	env := newInitEnv(t)
	env.initWithResponsesServer("--agents", "codex")
	assert.Equal(t, scripted.Responses, env.requireBlockerDelivered("codex").Protocol)
}

func TestSessionStartsWardAfterAKillButNotAfterDown(t *testing.T) {
	t.Parallel()
	for _, agent := range []string{"claude", "codex", "dsh"} {
		t.Run(agent, func(t *testing.T) {
			env := newInitEnv(t)
			env.environ = append(env.environ, "REVIEWER_KEY=key-at-init", "TZ=UTC")
			env.initWithResponsesServer("--agents", agent, "--key-env", "REVIEWER_KEY")
			env.killDaemon()

			env.environ = append(env.environ, "REVIEWER_KEY=key-of-the-project", "TZ=Asia/Tokyo")
			assert.Equal(t, "Bearer key-at-init", env.requireBlockerDelivered(agent).Header.Get("Authorization"))
			assert.Positive(t, env.findDaemonPID(), "the daemon outlives the agent")
			launch, err := lock.ReadLaunch(home.Dir(env.wardHome))
			require.NoError(t, err)
			assert.Equal(t, "UTC", launch.Env["TZ"], "the daemon has the environment of init, not the agent's")
			env.waitForSession(expectReviewCount(2))

			env.runCommand("ward", "down")
			run := env.startAgent(agent)
			env.respondToAgent(scripted.Say(initReport))
			run.requireSuccess(initReport)
			assert.Zero(t, lock.GetStartTime(home.Dir(env.wardHome)), "no daemon runs or starts")

			env.runCommand("ward", "restart")
			env.killDaemon()
			env.requireBlockerDelivered(agent)
		})
	}
}

// listModificationTimes maps each file below the roots to its modification time, except for the daemon's store and log.
func listModificationTimes(t *testing.T, roots ...string) map[string]int64 {
	t.Helper()
	times := map[string]int64{}
	for _, root := range roots {
		require.NoError(t, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil:
				return err
			case entry.Name() == "etcd":
				return filepath.SkipDir
			case entry.IsDir() || entry.Name() == "ward.log" || entry.Name() == "clock":
				return nil
			}
			info, err := entry.Info()
			if err == nil {
				times[path] = info.ModTime().UnixNano()
			}
			return err
		}))
	}
	return times
}

func TestInitIsIdempotentAndUninstallRevertsIt(t *testing.T) {
	env := newInitEnv(t)
	listGenerations := func() string {
		return env.runCommand("kubectl", "get", "models,advisors,councils", "-o", "jsonpath={range .items[*]}{.metadata.uid} {.metadata.generation} {end}")
	}
	env.initWithResponsesServer("--key-env", "SCRIPTED_KEY")
	assert.Contains(t, env.runCommand("ward", "status"), "Agents: claude, codex, copilot, dsh, pi")
	generations, times, pid := listGenerations(), listModificationTimes(t, env.home, env.dshHome), env.findDaemonPID()
	assert.NotContains(t, env.initWithResponsesServer("--key-env", "SCRIPTED_KEY")+env.runCommand("ward", "init", "--yes"), "  - ")
	assert.Equal(t, times, listModificationTimes(t, env.home, env.dshHome))
	assert.Equal(t, pid, env.findDaemonPID())

	env.runCommand("ward", "restart")
	assert.NotContains(t, []int{0, pid}, env.findDaemonPID())
	assert.Equal(t, generations, listGenerations())

	env.writeProjectFile("query.sql", "SELECT 1")
	env.requireBlockerDelivered("claude")
	env.runCommand("ward", "setup", "claude", "--project")
	project := env.dir
	env.dir = filepath.Dir(project) // so that only the session's journal names the project
	report := env.runCommand("ward", "uninstall", "--yes")
	assert.Contains(t, report, "(cd "+project+" && ward setup claude --project --remove)")
	assert.NotContains(t, report, "for-each-ref", "the repository has no restore points")
	assert.Contains(t, report, "rm -r "+env.wardHome)
	status, _ := env.tryCommand("", "ward", "status")
	assert.Regexp(t, `(?s)not running.*Agents: none`, status)

	env.dir = project
	run := env.startAgent("claude")
	env.respondToAgent(scripted.Say(initReport))
	run.requireSuccess(initReport)
	assert.Zero(t, lock.GetStartTime(home.Dir(env.wardHome)), "the project's hooks start no daemon")
	_, err := os.Stat(home.Dir(env.wardHome).Journals())
	assert.NoError(t, err, "the data is kept")
}
