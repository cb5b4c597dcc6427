//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// fakeToken is a fake key that must not occur in any response.
const fakeToken = "ghp_" + "x7Kq2LmN9pR4sT6vW8yZ1aB3cD5eF0gH2jK4"

// TestUIWithClaudeCodeSession starts with no resources, in a directory whose name and files contain HTML and a key.
func TestUIWithClaudeCodeSession(t *testing.T) {
	env := newTestEnv(t).withModel(replyWithNoFindings)
	env.dir = filepath.Join(env.dir, htmlPayload)
	require.NoError(t, os.MkdirAll(filepath.Join(env.dir, ".ward"), 0o700))
	env.writeProjectFile(".ward/lessons.md", "## 2026-01-03 [me]\nWritten by hand: "+htmlPayload+" "+fakeToken+"\n")
	env.startWard()
	url := env.startStandaloneUI()
	b := env.openBrowser(url)
	b.waitForElement(selectText("No advisor yet"))
	for _, tab := range []string{"Monitor", "Memory", "Workspaces", "Advisors"} {
		b.click("tab", tab)
		b.saveScreenshots("empty-" + strings.ToLower(tab))
	}
	b.configureModel()

	env.callHook(args{"hook_event_name": "SessionStart"})
	env.callHook(args{"hook_event_name": "UserPromptSubmit", "prompt_id": "1", "prompt": "Use " + fakeToken})
	edit := args{"hook_event_name": "PreToolUse", "tool_name": "Write", "tool_use_id": "1", "tool_input": args{"file_path": "page.html"}}
	env.callHook(edit)
	b.click("tab", "Monitor")
	b.waitForElement(selectText("restore points 1"))
	env.writeProjectFile("page.html", htmlPayload+"\n"+fakeToken+"\n")
	edit["hook_event_name"] = "PostToolUse"
	env.callHook(edit)
	env.callHook(args{"hook_event_name": "Stop", "last_assistant_message": "I wrote the page."})
	b.waitForElement(selectWithin("role=article", selectText(htmlPayload)))
	b.waitForElement(selectText("restore points 2"))
	b.click("button", "Timeline")
	b.sendCommand("click", ".w-point >> nth=-1")
	b.waitForElement(selectWithin(".w-patch", selectText("+"+htmlPayload)))
	b.waitForElement(selectWithin(".w-user", selectText("Use ")))
	assert.NotContains(t, b.sendCommand("evaluate", "document.body.textContent"), fakeToken)
	b.saveScreenshots("claude-timeline")

	b.forgetLesson()
	env.checkRequestGuards(url)
}

func (env *testEnv) callHook(event args) {
	event["session_id"], event["cwd"] = "one", env.dir
	input, err := json.Marshal(event)
	require.NoError(env.t, err)
	output, err := env.tryCommand(string(input), "ward-hook", "claude")
	require.NoError(env.t, err, output)
}

// configureModel reads the UI's setup hint, creates a Model, and adds and renames an advisor with only the keyboard.
func (b *browser) configureModel() {
	help := selectRole("region", "Claude Code and Codex need a Model")
	b.waitForElement(selectWithin(help, "pre"))
	command := b.sendCommand("evaluate", `document.querySelector("pre").textContent`)
	assert.Equal(b.t, "ward init", command)
	b.applyManifests(b.buildMainModelManifest())
	b.sendCommand("miss", help)

	for _, step := range [][2]string{{"Add advisor", "First One"}, {"Rename", "second"}} {
		b.focusByTab(step[0])
		b.sendCommand("press", "Enter")
		b.sendCommand("type", step[1])
		b.saveScreenshots("claude-" + step[1][:5])
		b.sendCommand("press", "Enter")
	}
	b.waitForField("advisors", ".items[*].metadata.name", "second")
	b.waitForElement(selectWithin(selectRole("article", "second"), selectRole("button", "Rename")))
	b.sendCommand("choose", selectWithin(help, selectRole("combobox", "Default model")), "main")
	b.sendCommand("miss", help)
}

func (b *browser) forgetLesson() {
	const lesson = "Escape " + htmlPayload
	workspace := b.listSessions(b.t)[0].Spec.Workspace
	b.applyManifests(buildManifest("Lesson", "escape", fmt.Sprintf("{text: %q, scope: {workspace: %s}}", lesson, workspace)))
	b.click("tab", "Memory")
	stored := selectRole("region", "Stored lessons")
	b.waitForElement(selectWithin(stored, selectText(lesson)))
	b.waitForElement(selectWithin(stored, selectText("Remove it in markdown by hand")))
	b.focusByTab("Forget")
	b.sendCommand("press", "Enter")
	b.saveScreenshots("claude-memory")
	b.sendCommand("press", "Enter")
	b.sendCommand("miss", selectWithin(stored, selectText(lesson)))
	file := readAllFiles(b.t, filepath.Join(b.dir, ".ward", "lessons.md"))
	assert.NotContains(b.t, file, lesson)
	assert.Contains(b.t, file, "Written by hand")
}

func (env *testEnv) checkRequestGuards(url string) {
	base, token, _ := strings.Cut(url, "/#token=")
	ownHost, session := strings.TrimPrefix(base, "http://"), env.listSessions(env.t)[0]
	call := func(host, origin, token, body string) string {
		return env.postJSON(base+"/call", host, http.Header{"Origin": {"http://" + origin}, "Authorization": {"Bearer " + token}}, body)
	}
	watch := fmt.Sprintf(`{"method": "watch", "args": {"follow": [%q]}}`, session.Name)
	assert.Contains(env.t, call(ownHost, ownHost, "", watch), "401 Unauthorized")
	assert.Contains(env.t, call(untrustedHost+":80", untrustedHost+":80", token, watch), "403 Forbidden")
	assert.Contains(env.t, call(ownHost, untrustedHost, token, watch), "403 Forbidden")
	for _, body := range []string{
		watch,
		fmt.Sprintf(`{"method": "steps", "args": {"session": %q}}`, session.Name),
		fmt.Sprintf(`{"method": "lessons", "args": {"workspace": %q}}`, session.Spec.Workspace),
	} {
		reply := call(ownHost, ownHost, token, body)
		assert.Contains(env.t, reply, `200 OK {"value":`)
		assert.NotContains(env.t, reply, fakeToken)
	}
}
