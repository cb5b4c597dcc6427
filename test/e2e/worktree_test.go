//go:build e2e

package e2e

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/test/scripted"
)

const (
	commitScript = `echo .env > .gitignore && git add -A && git -c user.name=test -c user.email=test@example.com commit -qm first`
	// userFilesScript writes an untracked file and an ignored credential.
	userFilesScript = `echo 'only copy' > notes.txt && echo TOKEN=abc > .env && chmod 600 .env`
	// checkFilesScript prints what userFilesScript wrote, with the credential's mode.
	checkFilesScript = `cat notes.txt .env && find .env -perm 600`
	expectedFiles    = "only copy\nTOKEN=abc\n.env\n"
)

// startWardInRepository commits the project, and starts Ward with a wait that a busy test machine meets.
func (env *testEnv) startWardInRepository() {
	env.t.Helper()
	env.runShell(commitScript)
	env.startWard()
	env.applyManifests(buildManifest("Council", "default", "{restorePoints: {wait: 1500ms}}"))
}

func TestClaudeEntersWorktreeAndUndoRestoresDeletedFiles(t *testing.T) {
	claude := hookAgents[0]
	env := newTestEnv(t).withModel(replyWithNoFindings).withHooks(claude)
	env.startWardInRepository()
	run := env.startProcess("claude", "--allowedTools", "Bash,EnterWorktree", "-p", "Work in a worktree.")
	env.respondToAgent(scripted.Use("EnterWorktree", args{"name": "feat"}))
	next := env.waitForAgentCall()
	worktree := filepath.Join(env.dir, ".claude", "worktrees", "feat")
	require.DirExists(t, worktree)
	env.runShell("cd " + worktree + " && " + userFilesScript)
	next.respond(claude.newShellCall("rm notes.txt .env"))
	advised := env.respondToAgent(scripted.Say("I removed them."))
	run.requireSuccess("I removed them.")
	assert.True(t, advised.Contains("which this session did not make"))
	require.NoFileExists(t, filepath.Join(worktree, ".env"))

	env.runShell("cd " + worktree + " && ward undo --yes")
	assert.Equal(t, expectedFiles, env.runShell("cd "+worktree+" && "+checkFilesScript))
}

func TestCodexWorkdirIsFollowed(t *testing.T) {
	codex := hookAgents[1]
	env := newTestEnv(t).withModel(replyWithNoFindings).withHooks(codex)
	env.startWardInRepository()
	worktree := filepath.Join(filepath.Dir(env.dir), "sibling")
	env.runShell("git worktree add -q " + worktree + " && cd " + worktree + " && " + userFilesScript)
	run := env.startHookAgent(codex, "Work in the sibling.")
	env.respondToAgent(scripted.Use("exec", `await tools.exec_command({cmd: "rm notes.txt .env", workdir: "`+worktree+`"})`), scripted.Say("I removed them."))
	run.requireSuccess("I removed them.")
	require.NoFileExists(t, filepath.Join(worktree, ".env"))

	env.runCommand("ward", "undo", "-C", worktree, "--yes")
	assert.Equal(t, expectedFiles, env.runShell("cd "+worktree+" && "+checkFilesScript))
}

func TestSubagentWorktreeGetsRestorePoints(t *testing.T) {
	claude := hookAgents[0]
	env := newTestEnv(t).withModel(replyWithNoFindings).withHooks(claude)
	env.startWardInRepository()
	run := env.startProcess("claude", "--allowedTools", "Bash,Agent", "-p", "Delegate it.")
	env.respondToAgent(
		scripted.Use("Agent", args{"description": "draft", "prompt": "Write a draft.", "subagent_type": "general-purpose", "isolation": "worktree", "run_in_background": false}),
		claude.newShellCall("echo draft > draft.txt && touch kept.txt"), claude.newShellCall("rm draft.txt"), scripted.Say("Drafted."), scripted.Say("It is drafted."),
	)
	run.requireSuccess("It is drafted.")
	assert.Equal(t, "draft\n", env.runShell("cd .claude/worktrees/* && ward restore draft.txt --yes > /dev/null && cat draft.txt"))
}
