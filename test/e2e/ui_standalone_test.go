//go:build e2e

package e2e

import (
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

var uiURLPattern = regexp.MustCompile(`http://127\.0\.0\.1:\d+/#token=\w+`)

// startStandaloneUI starts `ward ui`, and returns the address that it prints.
func (env *testEnv) startStandaloneUI() string {
	site := env.startProcess("ward", "ui")
	env.waitUntil(func(c *assert.CollectT) { assert.Regexp(c, uiURLPattern, site.readStdout()) })
	return uiURLPattern.FindString(site.readStdout())
}

func TestUIStandalone(t *testing.T) {
	env := newTestEnv(t).withModel(replyWithNoFindings)
	env.startWard()
	env.applyManifests(env.buildMainModelManifest(), buildManifest("Council", "default", "{defaultModel: main}"))
	url := env.startStandaloneUI()
	baseURL, _, _ := strings.Cut(url, "#")

	b := env.openBrowser(baseURL)
	b.waitForElement(selectText("with its token"))
	b.sendCommand("open", url)
	b.waitForElement(selectText("No advisor yet"))
	assert.Equal(t, baseURL, b.sendCommand("evaluate", "location.href"))

	b.editCouncil()
	b.editAdvisor()
	env.runCommand("ward", "demo")
	b.scopeAdvisorToWorkspaces()
	b.addMemoryEngine()

	b.click("tab", "Monitor")
	feed := selectRole("region", "Activity")
	b.waitForElement(selectWithin(feed, selectText("reviewed events")))
	b.waitForElement(`role=img[name=/calls [1-9]/]`)
	b.saveScreenshots("site-monitor")
	env.stopWard()
	b.waitForElement(selectText("Ward is not running"))
	b.saveScreenshots("site-down")
	env.startWard()
	b.waitForElement(selectWithin(feed, selectText("reviewed events")))
	b.click("button", "Timeline")
	b.waitForElement(`li:has-text("Done. The cart") ~ li .w-finding`)
	b.saveScreenshots("site-timeline")

	b.click("button", "中文")
	b.waitForElement(selectWithin(selectRole("region", "动态"), selectText("审查了事件")))
	for i, tab := range []string{"监控", "记忆", "工作区", "顾问", "通用"} {
		b.click("tab", tab)
		b.saveScreenshots("site-chinese-" + strconv.Itoa(i))
	}
	b.waitForElement(selectRole("switch", "关注会话"))
}

func (b *browser) editCouncil() {
	b.click("switch", "Watch sessions")
	b.waitForField("council/default", ".spec.enabled", "false")
	b.waitForElement(selectRole("switch", "Watch sessions") + "[checked=false]")
	b.patchSpec("council/default", `{"enabled": true}`)
	b.waitForElement(selectRole("switch", "Watch sessions") + "[checked]")

	b.submitField(selectRole("textbox", "Coalesce advice"), "11s")
	b.waitForElement(selectWithin("role=alert", selectText("must be at most 10s")))
	b.submitField(selectRole("textbox", "Coalesce advice"), "1500ms")
	b.waitForField("council/default", ".spec.delivery.coalesce", "1500ms")
	b.sendCommand("miss", "role=alert")

	// Another client changes the field while it is being edited.
	attempts := selectRole("spinbutton", "Attempts")
	b.sendCommand("fill", attempts, "9")
	b.patchSpec("council/default", `{"retry": {"maxAttempts": 6, "delay": "7s"}}`)
	b.waitForValue(selectRole("textbox", "Delay"), "7s")
	b.sendCommand("press", "Enter")
	b.waitForElement(selectWithin("role=alert", selectText("changed elsewhere")))
	b.sendCommand("press", "Escape")
	b.waitForValue(attempts, "6")
	b.click("button", "Close")
	b.saveScreenshots("site-general")
}

// editAdvisor adds an advisor with only the keyboard, and then edits it.
func (b *browser) editAdvisor() {
	b.click("tab", "General")
	for _, key := range []string{"ArrowRight", "Tab", "Enter"} {
		b.sendCommand("press", key)
	}
	b.sendCommand("type", "red teamer")
	b.saveScreenshots("site-presets")
	b.sendCommand("press", "ArrowDown")
	b.sendCommand("press", "Enter")

	b.click("button", "Remove committed-secrets")
	b.waitForField("advisor/"+auditorName, ".spec.skills[6]", "token-and-session-validation")
	b.click("button", "Reset to preset")
	b.waitForElement(selectRole("button", "Remove committed-secrets"))
	b.click("button", "Copy as YAML")
	b.waitForElement(selectText("Copied."))
	assert.Contains(b.t, b.sendCommand("evaluate", "navigator.clipboard.readText()"), "preset: "+auditorName)

	b.applyManifests(buildManifest("Advisor", "reviewer", "{preset: code-review-gatekeeper}"))
	b.runCommand("kubectl", "label", "advisor/reviewer", "kustomize.toolkit.fluxcd.io/name=team")
	b.waitForElement(selectWithin(selectRole("article", "reviewer"), selectText("Flux")))
	b.saveScreenshots("site-advisors")
}

func (b *browser) scopeAdvisorToWorkspaces() {
	b.click("tab", "Workspaces")
	b.sendCommand("click", `role=checkbox[name=/^reviewer in .*ward-demo/][checked]`)
	b.waitForField("workspaces", ".items[0].spec.disable", `["reviewer"]`)
	b.sendCommand("fill", "role=textbox", "/novels")
	b.click("checkbox", "reviewer in /novels")
	b.waitForField("advisor/reviewer", ".spec.workspaces", `["/novels"]`)
	b.saveScreenshots("site-workspaces")
}

func (b *browser) addMemoryEngine() {
	b.click("tab", "Memory")
	b.click("button", "Add custom MCP engine")
	b.sendCommand("fill", selectRole("textbox", "Name"), "notes")
	b.sendCommand("fill", selectRole("textbox", "Command"), "notes-server")
	b.sendCommand("fill", selectRole("textbox", "Tool that recalls"), "find")
	b.saveScreenshots("site-engine")
	b.click("button", "Add")
	b.waitForField("memoryengine/notes", ".spec.mcp.recall.tool", "find")
	b.waitForElement(selectWithin(selectRole("article", "notes"), selectText("Not installed")))
	b.waitForElement(selectWithin(selectRole("article", "notes"), selectText("program notes-server was not found")))
	b.sendCommand("click", selectWithin(selectRole("article", "notes"), ".w-fold"))
	b.submitField(selectRole("textbox", "Tool that stores"), "add")
	b.waitForField("memoryengine/notes", ".spec.mcp.store.tool", "add")
	b.waitForValue(selectRole("textbox", "Tool that stores"), "add")
	b.submitField(selectRole("textbox", "Tool that stores"), "")
	b.waitForField("memoryengine/notes", ".spec.mcp.store", "")
	b.click("button", "Add mem0")
	b.waitForElement(selectWithin(selectRole("article", "mem0"), selectText("Needs setup")))
	b.sendCommand("miss", selectRole("button", "Add mem0"))
	b.click("button", "Rescan")
	b.waitUntil(func(c *assert.CollectT) {
		assert.Contains(c, b.runCommand("kubectl", "get", "memoryengine/notes", "-o", "yaml"), "rescan:")
	})
	b.saveScreenshots("site-memory")
}
