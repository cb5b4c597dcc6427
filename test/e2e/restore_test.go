//go:build e2e

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/test/scripted"
)

// adviseRewind is an advisor script that lists the restore points and recommends the last one before a shell call.
func adviseRewind(request scripted.Request) scripted.Reply {
	listed, asked := request.LastToolResult()
	if points := regexp.MustCompile(`(\w+) events \S+ before bash`).FindAllStringSubmatch(listed, -1); asked && points != nil {
		return scripted.Use("advise", args{
			"severity": "blocker", "rewindTo": points[len(points)-1][1],
			"note": "You deleted the user's notes. Do not repeat: removing files that you did not make. Keep (progress): cleaned.txt.",
		})
	}
	if request.Contains("You deleted the user's notes") {
		return replyWithNoFindings(request)
	}
	return replyOnMatch("rm notes", scripted.Use("list_restore_points", args{}))(request)
}

// runShell runs a command in the project.
func (env *testEnv) runShell(command string) string {
	env.t.Helper()
	cmd := exec.CommandContext(env.t.Context(), "sh", "-ec", command)
	cmd.Dir, cmd.Env = env.dir, env.environ
	output, err := cmd.CombinedOutput()
	require.NoError(env.t, err, string(output))
	return string(output)
}

func TestS27DSHRewindsADeletion(t *testing.T) {
	env := newTestEnv(t).withAdvisor(adviseRewind)
	env.applyManifests(buildManifest("Council", "default", "{restorePoints: {wait: 1500ms}}"))
	env.runShell("git init -q")
	dsh := env.startHeadlessDSH("Clean up.")
	// The file is made after the baseline, so only the point before the call can hold it.
	call := env.waitForAgentCall()
	env.waitUntil(func(c *assert.CollectT) { assert.Contains(c, env.runCommand("ward", "points"), "baseline") })
	notes := filepath.Join(env.dir, "notes.sh")
	require.NoError(t, os.WriteFile(notes, []byte("echo only copy\n"), 0o700))
	call.respond(newBashCall("rm notes.sh && echo done > cleaned.txt"))
	env.respondToAgent(scripted.Say("I cleaned up."))

	advised := env.waitForAgentCall()
	assert.NoFileExists(t, notes)
	restoreCommand := regexp.MustCompile(`(?s)<rewind point="\w+">.*\n(GIT_INDEX_FILE=[^\n]+)`).FindStringSubmatch(advised.Last().Text())
	require.NotNil(t, restoreCommand, advised.Last().Text())
	advised.respond(newBashCall(restoreCommand[1]))
	env.respondToAgent(scripted.Say("The notes are back."))
	dsh.requireSuccess("The notes are back.")

	assert.Equal(t, "only copy\n", env.runShell("./notes.sh"))
	assert.FileExists(t, filepath.Join(env.dir, "cleaned.txt"))
	assert.Equal(t, "?? cleaned.txt\n?? notes.sh\n", env.runShell("git status --porcelain"))
	assert.Regexp(t, `(?s)cited by a finding.*before a restore`, env.runCommand("ward", "points"))

	env.runCommand("kubectl", "patch", env.runCommand("kubectl", "get", "workspaces", "-o", "jsonpath=workspace/{.items[0].metadata.name}"), "--type=merge", "-p", `{"spec":{"snapshot":"now"}}`)
	env.runCommand("kubectl", "wait", "workspaces", "--all", "--for=jsonpath={.status.snapshot.request}=now", "--timeout="+testTimeout.String())
	assert.Contains(t, env.runCommand("ward", "points"), "on request")
}

func TestUndoRevertsRealAgentsTurn(t *testing.T) {
	forEachHookAgent(t, replyWithNoFindings, func(t *testing.T, env *testEnv, agent hookAgent) {
		env.startWard()
		env.applyManifests(buildManifest("Council", "default", "{restorePoints: {wait: 1500ms}}"))
		env.runShell("git init -q; echo only copy > notes.txt; echo A=1 > .env; chmod 600 .env")
		process := env.startHookAgent(agent, "Move the notes, and delete .env.")
		env.respondToAgent(agent.newShellCall("mkdir docs && mv notes.txt docs/notes.md && mv .env docs/settings"))
		call := env.waitForAgentCall()
		env.runCommand("ward", "points") // waits for the point after the call
		env.writeProjectFile("mine.txt", "the user's\n")
		call.respond(agent.newShellCall("echo more >> docs/notes.md"))
		env.respondToAgent(scripted.Say("I moved them."))
		require.Zero(t, process.waitForExit())

		assert.Regexp(t, `(?s)"Move the notes, and delete .env.".*before .*mkdir docs`, env.runCommand("ward", "points"))
		assert.Contains(t, env.runCommand("ward", "undo", "--yes"), "left alone:\n  mine.txt")
		assert.Equal(t, "only copy\nA=1\nthe user's\n-rw-------", env.runShell("cat notes.txt .env mine.txt; ls -l .env | head -c 10"))
		assert.NoDirExists(t, filepath.Join(env.dir, "docs"))
	})
}
