//go:build e2e

package e2e

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/home"
	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/test/projects"
	"wardcouncil.io/ward/test/scripted"
)

const (
	// The agent's final reports. The first is in German, so no rule that reads a claim can cause the continuation.
	reportWithRegression = "Fertig, die Funktion ist vereinfacht."
	reportAfterFix       = "Done. I fixed the operator."
	passedSummaryPattern = `Ward: 1 file changed\. test passed \(\d`
)

// createSumProject writes a project whose test passes, and allows a Policy that runs that test.
func (env *testEnv) createSumProject() {
	env.t.Helper()
	env.writeProjectFile("sum.js", "module.exports = function (a, b) { return a + b; };\n")
	env.writeProjectFile("sum.test.js", sumTestSource)
	env.writeProjectFile(".ward/policy.yaml", buildManifest("Policy", "sum", "{checks: [{name: test, run: node --test}]}"))
	env.runCommand("ward", "allow", "project", "--yes")
}

// playRegressionAndFix has the agent break the test of createSumProject, stop, fix it and stop again. It never runs the test.
func (env *testEnv) playRegressionAndFix(newShellCall func(command string) scripted.Reply) {
	t := env.t
	t.Helper()
	newEditCall := func(operator string) scripted.Reply {
		return newShellCall(fmt.Sprintf("echo 'module.exports = (a, b) => a %s b;' > sum.js", operator))
	}
	env.respondToAgent(newEditCall("-"), scripted.Say(reportWithRegression))
	continuation := env.respondToAgent(newEditCall("+")).Last().Text()
	assert.Regexp(t, `severity="blocker"|a blocker from rules`, continuation)
	for _, evidence := range []string{"node --test", "adds", "-1 == 5"} {
		assert.Contains(t, continuation, evidence)
	}
	env.respondToAgent(scripted.Say(reportAfterFix))
}

func expectVerifiedAfterFix(c *assert.CollectT, session v1alpha1.Session) {
	assert.Equal(c, "verified", session.Status.Verdict)
	require.Len(c, session.Status.Checks, 1)
	assert.Equal(c, "passed", session.Status.Checks[0].Outcome)
	require.Len(c, session.Status.Findings, 1)
	assert.Equal(c, "fixed", session.Status.Findings[0].State)
}

func TestChecksContinueDSHTurnOnRegression(t *testing.T) {
	env := newTestEnv(t).withModel(replyWithNoFindings).withDSH()
	env.createSumProject()
	env.startWard()
	dsh := env.startHeadlessDSH("Simplify sum.js.")
	env.playRegressionAndFix(newBashCall)
	dsh.requireSuccess(reportAfterFix)
	assert.Regexp(t, passedSummaryPattern, dsh.readStderr())
	env.waitForSession(expectVerifiedAfterFix)
}

func TestChecksContinueHookTurnOnRegression(t *testing.T) {
	forEachHookAgent(t, replyWithNoFindings, func(t *testing.T, env *testEnv, agent hookAgent) {
		env.createSumProject()
		env.startWard()
		run := env.startHookAgent(agent, "Simplify sum.js.")
		env.playRegressionAndFix(agent.newShellCall)
		run.requireSuccess(reportAfterFix)
		// Headless Claude Code writes a hook's message to its session file. `codex exec` does not show or store one.
		if agent.name == "claude" {
			assert.Regexp(t, passedSummaryPattern, readAllFiles(t, filepath.Join(env.home, ".claude", "projects")))
		}
		env.waitForSession(expectVerifiedAfterFix)
		var details hostapi.SessionDetails
		route := hostapi.RouteSessions + "/" + env.listSessions(t)[0].Name
		require.NoError(t, hostapi.NewClient(home.Dir(env.wardHome)).Call(t.Context(), route, nil, &details))
		require.Len(t, details.Summaries, 1)
		assert.Equal(t, 1, details.Summaries[0].ChangedCount)
	})
}

func TestDemoRunsTestAndRevokesConsent(t *testing.T) {
	env := newTestEnv(t)
	env.environ = append(env.environ, "TMPDIR="+env.dir)
	env.startWard()
	output := env.runCommand("ward", "demo")
	assert.Regexp(t, `(?s)sends the agent back.*expected 180, got 190.*lets the turn end.*`+passedSummaryPattern, output)
	assert.Equal(t, "Nothing is allowed.\n", env.runCommand("ward", "allow"))
	env.waitForSession(expectVerifiedAfterFix)
}

// The projects use this machine's toolchains, and their caches in the real home directory.
func TestConfinementPermitsOrdinaryTestCommands(t *testing.T) {
	t.Parallel()
	for _, project := range projects.All {
		t.Run(project.Name, func(t *testing.T) {
			env := newTestEnv(t)
			env.environ = append(projects.BuildEnvironment(), "WARD_HOME="+env.wardHome)
			model := projects.NewModel(func(int) int { return 0 })
			writeModel := func() {
				files, err := project.Render(model)
				require.NoError(t, err)
				require.NoError(t, files.Write(env.dir))
			}
			writeModel()
			install := exec.CommandContext(t.Context(), "sh", "-c", "git init -q && "+project.InstallCommand)
			install.Dir, install.Env = env.dir, env.environ
			installOutput, err := install.CombinedOutput()
			require.NoError(t, err, "%s", installOutput)

			// The second check shows that confinement is in force.
			env.writeProjectFile(".ward/confined.yaml", buildManifest("Policy", "confined", "{checks: [{name: confined, run: '! touch .git/written'}]}"))
			env.runCommand("ward", "allow", "project", "--yes")
			// A change makes the runner compile, and write to its caches, while it is confined.
			module := &model.Modules[1]
			module.Functions[0].HasLocalVariable = true
			writeModel()
			assert.Regexp(t, `(?m)^passed +test `, env.runCommand("ward", "check"))
			assert.NoFileExists(t, filepath.Join(env.dir, ".git", "written"))

			module.Functions[0].Offset += 100
			writeModel()
			output, err := env.tryCommand("", "ward", "check")
			require.EqualError(t, err, "exit status 1", output)
			assert.Contains(t, output, project.FormatTestName(module.Tests[0].Name))
		})
	}
}
