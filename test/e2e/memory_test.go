//go:build e2e

package e2e

import (
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/home"
	"wardcouncil.io/ward/internal/home/consent"
	"wardcouncil.io/ward/internal/memory/mcp"
	"wardcouncil.io/ward/test/enginetest"
	"wardcouncil.io/ward/test/scripted"
)

func TestLessonSurvivesCrashAndIsRecalled(t *testing.T) {
	const lesson = "Invoice amounts are integer cents here, because floats once broke the ledger."
	env := newTestEnv(t).withModel(replyOnMatch("price = 9.99", scripted.Use("advise", args{"note": "", "lesson": lesson}))).withDSH()
	notes := httptest.NewServer(enginetest.NewNotes().Handler())
	t.Cleanup(notes.Close)
	env.startWard()
	env.applyManifests(
		env.buildMainModelManifest(),
		buildManifest("Council", "default", "{memory: {recallTimeout: 10s}}"),
		buildManifest("MemoryEngine", "graph", "{mcp: {preset: server-memory}}"),
		buildManifest("MemoryEngine", "notes", `{mcp: {url: "`+notes.URL+`", recall: {tool: search}, store: {tool: add}}}`),
		buildManifest("Advisor", "billing", "{model: main, memoryEngines: [graph, markdown, notes]}"),
	)
	env.waitUntilReady("advisor/billing")
	markdown, graph := filepath.Join(env.dir, ".ward"), filepath.Join(env.wardHome, "memory-graph.jsonl")
	waitForOutput := func(expected string, command ...string) {
		env.waitUntil(func(c *assert.CollectT) {
			output, _ := env.tryCommand("", command[0], command[1:]...)
			assert.Contains(c, output, expected)
		})
	}
	session := func(task string, replies ...scripted.Reply) {
		dsh := env.startHeadlessDSH(task)
		env.respondToAgent(append(replies, scripted.Say("That is all."))...)
		dsh.requireSuccess("That is all.")
	}

	session("Add a price.", newWriteCall("invoice.py", "price = 9.99\n"))
	waitForOutput("pending", "kubectl", "get", "lessons")
	waitForOutput("not allowed yet: run `ward allow engine graph`", "kubectl", "get", "memoryengines")
	env.ward.kill()
	env.startWard()
	assert.Contains(t, env.runCommand("ward", "lessons", "--pending"), lesson)
	assert.NoDirExists(t, markdown)

	name := strings.TrimSpace(env.runCommand("kubectl", "get", "lessons", "-o", "name"))
	env.runCommand("kubectl", "patch", name, "--type=merge", "-p", `{"spec":{"decision":"approved"}}`)
	waitForOutput("graph: the engine's command is not allowed yet", "ward", "lessons")
	assert.NoFileExists(t, graph)
	env.runCommand("ward", "allow", "engine", "graph", "--yes")
	env.waitUntilReady(name)
	waitForOutput("Available", "kubectl", "get", "memoryengines")
	assert.Equal(t, 1, strings.Count(readAllFiles(t, markdown), lesson))
	assert.Equal(t, 1, strings.Count(readAllFiles(t, graph), lesson))
	assert.Regexp(t, `(?s)markdown .*Invoice amounts.*graph .*Invoice amounts.*notes .*Invoice amounts`, env.runCommand("ward", "lessons", "search", "invoice"))

	session("Add tax to the invoice.", newWriteCall("tax.py", "rate = 20\n"))
	env.waitUntil(func(c *assert.CollectT) {
		requests := env.listAdvisorRequests()
		prompt := requests[len(requests)-1].Text()
		assert.Contains(c, prompt, "- [graph] "+lesson)
		assert.Equal(c, 1, strings.Count(prompt, lesson))
	})

	require.NoError(t, os.Rename(markdown, markdown+".old"))
	waitForOutput("markdown: removed", "ward", "lessons")
	require.NoError(t, os.Rename(markdown+".old", markdown))
	waitForOutput("markdown: stored", "ward", "lessons")

	env.runCommand("ward", "lessons", "forget", filepath.Base(name))
	waitForOutput("graph: forgotten; markdown: forgotten", "ward", "lessons")
	assert.NotContains(t, readAllFiles(t, markdown)+readAllFiles(t, graph), lesson)
	env.stopWard()
}

func TestReferenceMemoryServerPassesEngineTests(t *testing.T) {
	env := newTestEnv(t)
	require.NoError(t, os.Mkdir(env.wardHome, 0o700))
	wardHome := home.Dir(env.wardHome)
	obj := &v1alpha1.MemoryEngine{Spec: v1alpha1.MemoryEngineSpec{MCP: &v1alpha1.MCPEngine{
		Preset: "server-memory", Command: findProgram(t, "node"), Args: []string{findProgram(t, "mcp-server-memory")}, Dir: env.home,
		Env: []v1alpha1.EnvVar{{Name: "HOME", Value: env.home}},
	}}}
	command, err := mcp.BuildCommand(obj, wardHome)
	require.NoError(t, err)
	require.NoError(t, consent.Update(wardHome, func(grants *consent.Grants) error { grants.Commands = []consent.Command{command}; return nil }))
	engine, err := mcp.NewStdio(obj, wardHome, nil)
	require.NoError(t, err)
	defer engine.Close()
	enginetest.Run(t, engine)
}
