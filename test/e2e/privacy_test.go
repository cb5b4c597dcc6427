//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/internal/model/chat"
	"wardcouncil.io/ward/test/scripted"
)

// joinRequestBodies returns the concatenated bodies of all advisor requests.
func (env *testEnv) joinRequestBodies() string {
	var bodies strings.Builder
	for _, request := range env.listAdvisorRequests() {
		bodies.Write(request.Body)
	}
	return bodies.String()
}

func TestMaskingRemovesSecretsFromAllOutputs(t *testing.T) {
	inPrompt := "ghp" + "_" + "Zk3vQ8mXw1LrT5yNb7HcJ2dFs9GpA4eUo6Ri"
	inOutput := "ghp" + "_" + "Hn4tY7cWq2MxB9vKd5LsE8gPz1RfJ6aTu3Xo"
	inFile := "ghp" + "_" + "Wb6pD1sVm8QzK3xRj7NgC4hLy9TeF2uAi5Mo"
	env := newTestEnv(t).withAdvisor(replyOnMatch("Deployed.",
		scripted.Reply{Calls: []chat.Call{
			scripted.Call("read", args{"path": "settings.py"}),
			scripted.Call("grep", args{"pattern": "ghp_"}),
		}},
		newAdviseCall("concern", "settings.py holds a token in the source. Read it from the environment."),
	))
	env.writeProjectFile("deploy.log", "signed in with "+inOutput+"\n")
	env.writeProjectFile("settings.py", "REGION = 'north'\nTOKEN = '"+inFile+"'\n")

	dsh := env.startHeadlessDSH("Deploy with the token " + inPrompt + " please.")
	seenByAgent := env.respondToAgent(newBashCall("cat deploy.log"), scripted.Say("Deployed."))
	dsh.requireSuccess("Deployed.")
	env.waitForSession(expectReviewCount(1))
	require.True(t, seenByAgent.Contains(inOutput))
	for _, adjacentText := range []string{"Deploy with the token", "signed in with", "REGION"} {
		require.Contains(t, env.joinRequestBodies(), adjacentText)
	}
	require.Contains(t, env.readJournals(t), "signed in with")

	outputs := map[string]string{"requests": env.joinRequestBodies(), "resources": env.runCommand("kubectl", "get", "ward", "-o", "yaml")}
	env.stopWard()
	// A restore point is an exact copy of the project's files, so it contains their secrets, but not the prompt's.
	pointsDir := filepath.Join(env.wardHome, "points")
	assert.NotContains(t, readAllFiles(t, pointsDir), inPrompt)
	require.NoError(t, os.RemoveAll(pointsDir))
	outputs["Ward's home"], outputs["Ward's log"] = readAllFiles(t, env.wardHome), readAllFiles(t, env.ward.outputDir)
	for location, text := range outputs {
		for _, key := range []string{inPrompt, inOutput, inFile} {
			leaked := strings.Contains(text, key[len("ghp_"):])
			assert.False(t, leaked, "%s is in %s", key, location)
		}
	}
}

func TestAdvisorCannotReadOutsideWorkspace(t *testing.T) {
	env := newTestEnv(t).withAdvisor(replyOnMatch("Looked around.", scripted.Reply{Calls: []chat.Call{
		scripted.Call("read", args{"path": "../home/diary.txt"}),
		scripted.Call("read", args{"path": "link.txt"}),
		scripted.Call("grep", args{"pattern": "Dear"}),
		scripted.Call("read", args{"path": "letter.txt"}),
	}}))
	env.writeProjectFile("letter.txt", "Dear customer")
	env.writeProjectFile("../home/diary.txt", "Dear diary")
	require.NoError(t, os.Symlink(filepath.Join(env.home, "diary.txt"), filepath.Join(env.dir, "link.txt")))

	dsh := env.startHeadlessDSH("Look around.")
	env.respondToAgent(newBashCall("ls"), scripted.Say("Looked around."))
	dsh.requireSuccess("Looked around.")
	assert.Contains(t, env.joinRequestBodies(), "Dear customer")
	assert.NotContains(t, env.joinRequestBodies(), "Dear diary")
}
