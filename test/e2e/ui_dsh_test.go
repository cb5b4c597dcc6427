//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/test/scripted"
)

const (
	auditorName = "security-auditor"
	// htmlPayload renders an image and throws an error if the UI treats it as HTML.
	htmlPayload = `<img src=x onerror="throw 1">`
	// trustedHost is the host name that is passed to DSH with --trusted-host.
	trustedHost     = "dsh.test"
	untrustedHost   = "other.test"
	evaluatorAdvice = "Say which inputs the search accepts."
)

var pairingCodePattern = regexp.MustCompile(`[A-Z2-7]{4}-[A-Z2-7]{4}`)

// dshUIFixture is one browser session in DSH's web UI. The steps share the browser because starting one is slow.
type dshUIFixture struct {
	*browser
	dsh           *dshWebServer
	sessionID     any
	isKeyRejected atomic.Bool
}

func TestUIEmbeddedInDSH(t *testing.T) {
	env, f := newTestEnv(t), &dshUIFixture{}
	script := replyOnMatch("SELECT * FROM users", scripted.Use("advise", args{
		"severity": "blocker", "note": injectionNote + " " + htmlPayload, "evidence": args{"path": "search.py", "line": 2, "quote": "SELECT * FROM users"},
	}))
	env.withModel(func(request scripted.Request) scripted.Reply {
		if f.isKeyRejected.Load() {
			return scripted.Fail(http.StatusUnauthorized, "the key is not valid")
		}
		return script(request)
	}).configureDSH("")
	grader := scripted.Start(t, func(scripted.Request) scripted.Reply {
		return scripted.Say(`{"verdict": "needs-attention", "issues": ["No test covers the search."], "advice": "` + evaluatorAdvice + `"}`)
	})
	sidebar, err := filepath.Abs("testdata/sidebar")
	require.NoError(t, err)
	env.runCommand("ward", "setup", "dsh", "--profile", "web")
	env.runCommand("dsh", "plugin", "--profile", "web", "add", "file:"+sidebar)
	require.NoError(t, exec.CommandContext(t.Context(), "git", "init", "-q", env.dir).Run()) //nolint:gosec // the tests' own directory
	f.dsh = env.startDSHWeb("--trusted-host", trustedHost)
	f.browser = env.openBrowser(f.dsh.url)
	f.click("button", "Continue")

	f.openSettings()
	f.waitForElement(selectText("Ward is not running"))
	f.saveScreenshots("dsh-down")
	env.startWard()
	f.waitForElement(selectText("No advisor yet"))
	f.checkHostAndOriginGuards()
	f.pairAndAddPreset()
	env.applyManifests(env.buildMainModelManifest(),
		buildManifest("Model", "grader", fmt.Sprintf("{provider: openai, baseURL: %q, model: grader}", grader.URL+"/v1")),
		buildManifest("Advisor", "coach", "{model: grader, mode: evaluate, evaluator: {evaluateOn: [all]}}"))
	env.patchSpec("advisor/"+auditorName, `{"model": "main", "reasoningEffort": null, "maxTurns": 7}`)
	f.waitForValue(selectRole("spinbutton", "Model calls per review"), "7")
	f.saveScreenshots("dsh-advisors")
	env.waitUntilReady("advisor/" + auditorName)
	env.waitUntilReady("advisor/coach")
	f.sendCommand("press", "Escape")

	f.runTurn()
	f.checkSlashCommand()
	f.resumeHaltedAdvisor()
	f.approveLesson()
	f.checkSidebar()
	assert.NotContains(t, f.dsh.readStderr(), "in this DSH", "every part has mounted")

	f.sendCommand("open", "about:blank") // otherwise DSH's page may log an error when its server stops
	f.dsh.sendSignal(syscall.SIGTERM)
	f.dsh.waitForExit()
	env.runCommand("ward", "setup", "dsh", "--profile", "web", "--remove")
	f.dsh = env.startDSHWeb()
	f.sendCommand("open", f.dsh.url)
	f.openSession()
	f.waitForElement(selectText("I will use a parameter."))
	assert.Equal(t, "0", f.sendCommand("evaluate", `document.querySelectorAll(".ward").length`))
}

func (f *dshUIFixture) openSettings() {
	f.click("button", "Settings")
	f.click("button", "Ward")
}

func (f *dshUIFixture) openSession() {
	f.waitForElement("role=treeitem")
	f.sendCommand("evaluate", `document.querySelector("[role=treeitem][aria-expanded=false]")?.click()`)
	f.sendCommand("click", `role=treeitem[name=/Add a search/]`)
}

// checkHostAndOriginGuards sends requests as an unpaired remote page and as a page of another origin.
func (f *dshUIFixture) checkHostAndOriginGuards() {
	call := func(host, origin, method, arguments string) string {
		body := fmt.Sprintf(`{"type": "client-request", "rpcId": "1", "method": "call", "payload": {"method": %q, "args": %s}}`, method, arguments)
		return f.postJSON(f.dsh.url+"/ward/call", host, http.Header{"Origin": {"http://" + origin}}, body)
	}
	trusted := func(method, arguments string) string { return call(trustedHost, trustedHost, method, arguments) }
	assert.Contains(f.t, trusted("watch", "{}"), `"mayWrite":false`)
	for _, method := range []string{"create", "edit", "remove", "rename"} {
		assert.Contains(f.t, trusted(method, "{}"), `"code":"unpaired"`)
	}
	assert.Contains(f.t, call(untrustedHost, untrustedHost, "watch", "{}"), "403 Forbidden")
	assert.Contains(f.t, call(trustedHost, untrustedHost, "watch", "{}"), "403 Forbidden")

	code := pairingCodePattern.FindString(f.runCommand("ward", "ui", "--pair"))
	for _, typed := range append(slices.Repeat([]string{"AAAA-AAAA"}, 5), code) {
		assert.Contains(f.t, trusted("pair", strconv.Quote(typed)), `"code":"wrongCode"`)
	}
}

func (f *dshUIFixture) pairAndAddPreset() {
	f.click("tab", "Advisors")
	f.click("button", "Add from preset")
	f.submitField(selectRole("searchbox", "Search"), "red teamer")
	code := selectRole("textbox", "Pairing code")
	f.submitField(code, "AAAA-AAAA")
	f.waitForElement(selectText("That code is wrong"))
	f.saveScreenshots("dsh-pairing")
	assert.NotContains(f.t, f.runCommand("kubectl", "get", "advisors"), auditorName)
	f.submitField(code, pairingCodePattern.FindString(f.runCommand("ward", "ui", "--pair")))
	f.waitForField("advisor/"+auditorName, ".spec.preset", auditorName)

	f.sendCommand("choose", selectRole("combobox", "Model"), "DeepSeek-V4-Flash")
	f.waitForField("model/dsh-deepseek-v4-flash", ".spec.route", "deepseek-official")
	f.sendCommand("choose", selectRole("combobox", "Reasoning effort"), "high")
	f.waitForField("advisor/"+auditorName, ".spec.reasoningEffort", "high")
}

func (f *dshUIFixture) runTurn() {
	workspace, _ := f.dsh.callAPI("workspace.create", args{"path": f.dir})["workspace"].(args)
	f.sessionID = f.dsh.callAPI("session.create", args{"workspaceId": workspace["workspaceId"]})["sessionId"]
	f.dsh.sendPrompt(f.sessionID, "Add a search by name.")
	f.respondToAgent(newWriteCall("search.py", vulnerableSource), scripted.Say("I added the search."))
	resumedRequest := f.respondToAgent(scripted.Say("I will use a parameter."))
	assert.NotContains(f.t, resumedRequest.Text(), evaluatorAdvice)

	f.openSession()
	advisory := selectRole("article", "Advice to the agent")
	f.waitForElement(selectWithin(advisory, selectText(htmlPayload)))
	f.waitForElement(selectWithin(advisory, selectText("Delivered")))
	f.waitForElement(selectWithin(selectRole("article", "Needs attention"), selectText(evaluatorAdvice)))
	f.click("button", "Ward: 2 advisors")
	f.waitForElement(selectWithin(selectRole("listitem", auditorName), selectText("Watching")))
	f.saveScreenshots("dsh-chat")
	f.sendCommand("press", "Escape")
}

func (f *dshUIFixture) typeSlashCommand(verb string) {
	f.sendCommand("click", "textarea")
	f.sendCommand("type", "/ward "+verb)
	f.sendCommand("press", "Enter")
}

func (f *dshUIFixture) checkSlashCommand() {
	f.typeSlashCommand("off")
	f.waitForField("sessions", ".items[0].spec.paused", `["*"]`)
	f.waitForElement(selectRole("button", "Ward: paused"))

	// The agent can run the command too, which changes nothing.
	f.dsh.runSlashCommand(f.sessionID, "/ward on")
	f.waitForElement(selectText("asked this browser to switch"))
	f.typeSlashCommand("status")
	f.waitForElement(selectText(auditorName + ": Paused"))

	f.typeSlashCommand("on")
	f.waitForElement(selectRole("button", "Ward: 2 advisors"))
}

func (f *dshUIFixture) resumeHaltedAdvisor() {
	f.isKeyRejected.Store(true)
	f.typeSlashCommand("review")
	f.openSettings()
	f.click("tab", "Monitor")
	row := selectRole("listitem", auditorName)
	f.waitForElement(selectWithin(row, selectText("Halted")))
	f.saveScreenshots("dsh-monitor")
	f.click("tab", "Advisors")
	f.waitForElement(selectWithin(selectRole("article", auditorName), selectText("Halted in 1 of 1")))
	f.click("tab", "Monitor")
	f.isKeyRejected.Store(false)
	f.sendCommand("click", selectWithin(row, selectRole("button", "Resume")))
	f.waitForElement(selectWithin(row, selectText("Watching")))

	f.click("button", "Timeline")
	f.waitForElement(selectWithin(selectRole("article", "Advice to the agent"), selectText("search.py:2")))
	f.sendCommand("click", ".w-point >> nth=-1")
	f.waitForElement(selectWithin(".w-patch", selectText("+def search")))
	f.click("button", "Decline")
	f.waitForSession(func(c *assert.CollectT, session v1alpha1.Session) {
		require.Len(c, session.Status.Findings, 1)
		assert.Equal(c, "declined", session.Status.Findings[0].State)
	})
	f.saveScreenshots("dsh-timeline")
}

func (f *dshUIFixture) approveLesson() {
	const lesson = "Queries in this project take parameters."
	workspace := f.listSessions(f.t)[0].Spec.Workspace
	f.applyManifests(buildManifest("Lesson", "queries", fmt.Sprintf("{text: %s, tags: [sql], decision: pending, advisor: %s, scope: {workspace: %s}}", lesson, auditorName, workspace)))
	f.click("tab", "Memory")
	f.waitForElement(selectWithin(selectRole("region", "Pending lessons"), selectText(lesson)))
	f.saveScreenshots("dsh-memory")
	f.click("button", "Approve")
	f.waitForField("lesson/queries", ".spec.decision", "approved")
	f.waitForElement(selectWithin(selectRole("region", "Stored lessons"), selectText(lesson)))
	f.sendCommand("fill", selectRole("searchbox", "Search"), "penguins")
	f.waitForElement(selectText("Nothing matches."))

	for _, tab := range []string{"Workspaces", "General"} {
		f.click("tab", tab)
		f.saveScreenshots("dsh-" + strings.ToLower(tab))
	}
	f.sendCommand("press", "Escape")
}

func (f *dshUIFixture) checkSidebar() {
	f.sendCommand("evaluate", fmt.Sprintf("offerSidebar(%q)", f.sessionID))
	f.waitForElement(selectRole("complementary", "Advisors"))
	f.waitForResult("2", "evaluate", "sidebarBadge()")
	f.click("button", "Disable here")
	f.waitForElement(selectWithin(selectRole("region", "Not active here"), selectText("disabled here")))
	f.waitForField("workspaces", ".items[0].spec.disable", `["coach"]`)
	f.saveScreenshots("dsh-sidebar")
	f.click("button", "Enable here")
	f.sendCommand("miss", selectRole("region", "Not active here"))

	f.click("button", "Add advisor")
	f.submitField(selectRole("searchbox", "Search"), "red teamer")
	f.waitForElement(selectWithin(selectRole("region", "Active in this workspace"), selectText(auditorName+"-2")))
	f.waitForField("advisor/"+auditorName+"-2", ".spec.activation", "manual")
}

// The plugin runs in real DSH 0.1.0-rc.8, in which it finds only the interfaces of later versions, and no slot for its badge.
func TestUIMountsThroughNewerDSHInterfaces(t *testing.T) {
	env, f := newTestEnv(t), &dshUIFixture{}
	env.withAdvisor(replyOnMatch("SELECT * FROM users", newAdviseCall("blocker", injectionNote)))
	env.configureDSH("- {id: ward, inject: [newerDSH]}\n")
	newerDSH, err := filepath.Abs("testdata/newer-dsh")
	require.NoError(t, err)
	profile := filepath.Join(env.dshHome, "profiles", "web")
	require.NoError(t, os.CopyFS(filepath.Join(profile, "node_modules", "newer-dsh"), os.DirFS(newerDSH)))
	manifest := filepath.Join(profile, "package.json")
	require.NoError(t, os.WriteFile(manifest, []byte(strings.Replace(readAllFiles(t, manifest), `"dsh-ward"`+"\n", `"newer-dsh", "dsh-ward"`+"\n", 1)), 0o600))
	client := filepath.Join(profile, "node_modules", "dsh-ward", "client.js")
	hidden := strings.NewReplacer(`"conversationEvents"`, `"absent"`, `"conversation.session.header.actions"`, `"absent"`)
	require.NoError(t, os.WriteFile(client, []byte(hidden.Replace(readAllFiles(t, client))), 0o600))

	f.dsh = env.startDSHWeb()
	workspace, _ := f.dsh.callAPI("workspace.create", args{"path": env.dir})["workspace"].(args)
	f.sessionID = f.dsh.callAPI("session.create", args{"workspaceId": workspace["workspaceId"]})["sessionId"]
	f.dsh.sendPrompt(f.sessionID, "Add a search by name.")
	env.respondToAgent(newWriteCall("search.py", vulnerableSource), scripted.Say("I added the search."), scripted.Say("I will use a parameter."))
	assert.Contains(t, f.dsh.runSlashCommand(f.sessionID, "/ward off"), "nothing was changed")

	f.browser = env.openBrowser(f.dsh.url)
	assert.Contains(t, f.postJSON(f.dsh.url+"/api/ward/call", "127.0.0.1", http.Header{}, "{}"), "401 Unauthorized")
	f.click("button", "Continue")
	f.openSession()
	f.waitForElement(selectWithin(selectRole("article", "Advice to the agent"), selectText("Delivered")))
	f.waitForElement(selectText("cannot show all of its pages"))
	f.typeSlashCommand("off")
	f.submitField(selectRole("textbox", "Pairing code"), pairingCodePattern.FindString(f.runCommand("ward", "ui", "--pair")))
	f.waitForField("sessions", ".items[*].spec.paused", `["*"]`) // the page has opened an empty session too

	report, err := env.tryCommand("", "ward", "doctor")
	require.Error(t, err)
	assert.Equal(t, []string{"could not mount the badge"}, regexp.MustCompile(`could not mount [^:]*`).FindAllString(report, -1), report)
	f.sendCommand("open", "about:blank")
}
