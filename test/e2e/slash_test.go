//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/test/scripted"
)

// The hooks are installed twice, in the settings and by the plugin.
func TestSlashCommandsInInteractiveClaude(t *testing.T) {
	const note = "The query is built from raw input."
	claude := hookAgents[0]
	env := newTestEnv(t).withModel(replyOnMatch("Here is the query", newAdviseCall("blocker", note))).withHooks(claude)
	require.NoError(t, os.WriteFile(filepath.Join(env.home, ".claude.json"), fmt.Appendf(nil,
		`{"hasCompletedOnboarding": true, "customApiKeyResponses": {"approved": ["dummy"]}, "projects": {%q: {"hasTrustDialogAccepted": true}}}`, env.dir), 0o600))
	env.runCommand("ward", "setup", "claude", "--plugin", "--status-line")
	env.startWard()
	env.applyManifests(env.buildMainModelManifest(), buildManifest("Advisor", "security", "{model: main}"), buildManifest("Council", "default", "{restorePoints: {wait: 1500ms}}"))
	env.waitUntilReady("advisor/security")
	// Claude Code also asks its model for a title, with no tools.
	env.scriptSubagent(func(request scripted.Request) bool { return !request.HasTool("Bash") }, scripted.Say("Query"))

	term := env.startTerminal("claude", "--permission-mode", "acceptEdits", "--allowedTools", "Bash")
	term.waitForText("Ward: no open findings")
	term.submit("Write the query.")
	env.respondToAgent(claude.newShellCall("echo SELECT > query.sql"), scripted.Say("Here is the query."))
	assert.Contains(t, env.respondToAgent(scripted.Say("f1 declined, because the input is a constant.")).Text(), "f1, a blocker from security:")
	term.waitForText(`(?s)Ward: the agent declined f1.*Ward: 1 blocker`)
	env.waitUntil(func(c *assert.CollectT) {
		requests := env.listAdvisorRequests()
		assert.Regexp(c, "The agent declined it.*the input is a constant", requests[len(requests)-1].Text())
	})

	for _, step := range [][2]string{
		{"/ward findings", "f1, a blocker from security"},
		{"/ward decline f1", `(?s)Ward: declined f1.*Ward: no open findings`},
		{"/ward off", `(?s)advisors are paused.*· advisors paused`},
		{"/ward on", "advisors are on"},
		{"/ward undo --step", `Would remove:\s+query.sql`},
		{"/ward undo --yes", `Removed:\s+query.sql`},
		{"/ward status", "Advisor security: Watching"},
	} {
		term.submit(step[0])
		assert.NotContains(t, term.waitForText(step[1]), "<advisory")
	}
	assert.NoFileExists(t, filepath.Join(env.dir, "query.sql"))
	term.submit("What now?")
	request := env.respondToAgent(scripted.Say("Nothing."))
	assert.Regexp(t, `(?s)What now\?.*reverted.*query.sql|reverted.*query.sql.*What now\?`, request.Text(), "no command has called the model")
	assert.NotContains(t, request.Text(), "/ward undo")

	env.runCommand("ward", "setup", "claude", "--remove")
	assert.NotRegexp(t, "ward[-@]", readAllFiles(t, filepath.Join(env.home, ".claude", "settings.json")))
}

func TestSlashCommandsInInteractiveCodex(t *testing.T) {
	codex := hookAgents[1]
	env := newTestEnv(t).withModel(replyWithNoFindings).withHooks(codex)
	env.runCommand("ward", "setup", "codex", "--project")
	env.startWard()
	term := env.startTerminal("codex", "--dangerously-bypass-hook-trust", "--sandbox", "danger-full-access", "-c", fmt.Sprintf(`projects={%q={trust_level="trusted"}}`, env.dir))
	term.waitForText("Ask Codex")
	term.submit("$ward status")
	term.waitForText("Ward: no open findings")
	term.submit("$ward undo --yes")
	screen := term.waitForText("Ward: nothing to undo")
	assert.Equal(t, 1, strings.Count(screen, "Ward: no open findings"), "the project's copy of the hook is ignored")
}
