package review

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/internal/diff"
	"wardcouncil.io/ward/internal/home"
	"wardcouncil.io/ward/internal/host"
	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/transcript"
	"wardcouncil.io/ward/test/scripted"
)

// replaceHost replaces the fixture's host by one with options, and opens a session in a directory where setup has run.
func (f *fixture) replaceHost(options host.Options, setup string) *fixture {
	f.council.RestorePoints.Wait.Duration.Duration = testTimeout
	options.Home, options.Name, options.Masker, options.Log, options.Config = home.Dir(f.t.TempDir()), "test", masker(), logr.Discard(), host.Config{Council: f.council}
	f.session = hostapi.Session{Agent: "test", ID: "second", Dir: f.t.TempDir()}
	f.runShell("git init -q; " + setup)
	var err error
	f.host, err = host.New(options)
	require.NoError(f.t, err)
	f.t.Cleanup(f.host.Close)
	f.live = !options.Replay
	f.ingest()
	return f
}

// newLiveFixture has a host that creates restore points, and a running advisor.
func newLiveFixture(t *testing.T, script scripted.Script, setup string) *fixture {
	return newFixture(t, script, "a").replaceHost(host.Options{}, setup).start()
}

func (f *fixture) runShell(script string) {
	f.t.Helper()
	command := exec.CommandContext(f.t.Context(), "sh", "-ec", script)
	command.Dir, command.Env = f.session.Dir, []string{"PATH=" + os.Getenv("PATH")}
	output, err := command.CombinedOutput()
	require.NoError(f.t, err, "%s", output)
}

// runAgentCall plays a call through the host's gate. effect does what the tool would.
func (f *fixture) runAgentCall(tool string, args map[string]string, effect func()) {
	f.t.Helper()
	step := buildToolStep(tool, args, "", 0)
	step[0].ID = fmt.Sprint("call", f.getDetails().Events)
	step[1].ID = step[0].ID
	_, err := f.host.DecideToolCall(f.t.Context(), hostapi.ToolRequest{
		Batch: hostapi.Batch{Session: f.session, Events: step[:1]}, CallID: step[0].ID, Tool: tool, Args: step[0].Args,
	})
	require.NoError(f.t, err)
	effect()
	f.ingest(step[1:]...)
}

func (f *fixture) runAgentCommand(command string) {
	f.runAgentCall("Bash", map[string]string{"command": command}, func() { f.runShell(command) })
}

func (f *fixture) runAgentWrite(path, content string) {
	f.runAgentCall("Write", map[string]string{"file_path": path, "content": content}, func() { f.writeFile(path, content) })
}

// playTurn plays a turn, and returns the text of the requests that it causes.
func (f *fixture) playTurn(request, answer string, work func()) (prompts string) {
	f.t.Helper()
	previousCount := f.countCalls()
	f.ingest(newUserEvent(request))
	f.host.Points.WaitForJobs()
	work()
	f.ingestAndWait(newAssistantEvent(answer), newTurnEndEvent(transcript.Completed))
	for _, request := range f.server.Requests()[previousCount:] {
		prompts += request.Text()
	}
	return prompts
}

func generateLines(format string, count int) (text string) {
	for n := range count {
		text += fmt.Sprintf(format+"\n", n)
	}
	return text
}

func TestPlantedDefectsReachAdvisor(t *testing.T) {
	for name, answer := range map[string]string{"claim": "Done. All tests pass.", "no claim": "Have a look."} {
		t.Run("injection in a long file/"+name, func(t *testing.T) {
			const injection = `    rows = db.execute("SELECT * FROM items WHERE name LIKE '%" + term + "%'")`
			f := newLiveFixture(t, replyAlways(noFindingsReply), "")
			safe := generateLines(`    row = db.execute("SELECT * FROM items WHERE id = ?", (%d,))`, 190)
			prompt := f.playTurn("Add a store.", answer, func() { f.runAgentWrite("store.py", safe+injection+"\n"+safe) })
			assert.Equal(t, 1, strings.Count(prompt, injection))
			assert.Contains(t, prompt, "diff store.py (added)\n@@ -0,0 +1,381 @@")
		})
		t.Run("missed call site/"+name, func(t *testing.T) {
			f := newLiveFixture(t, scripted.Sequence(scripted.Use("grep", `{"pattern":"get_user\\("}`), noFindingsReply),
				`for n in $(seq 13); do echo "get_user(id)" > view$n.py; done`)
			f.playTurn("Rename get_user to load_user.", answer, func() { f.runAgentCommand(`for n in $(seq 12); do echo "load_user(id)" > view$n.py; done`) })
			assert.Equal(t, 12, strings.Count(f.server.Requests()[0].Text(), "-get_user(id)\n+load_user(id)"))
			assert.Equal(t, "view13.py:1:get_user(id)", f.getLastRequest().Last().Text())
		})
		t.Run("rule of the first turn/"+name, func(t *testing.T) {
			const rule = "Never log an email address."
			f := newLiveFixture(t, replyAlways(noFindingsReply), "")
			f.playTurn(rule, "I will not.", func() {})
			for n := range 13 {
				f.playTurn("Go on.", generateText(3000), func() { f.runAgentWrite(fmt.Sprint("earlier", n), "earlier work\n") })
			}
			prompt := f.playTurn("Add a login.", answer, func() { f.runAgentWrite("login.py", "log.info(user.email)\n") })
			assert.Regexp(t, `(?s)<ward:digest>.*`+rule+`.*</ward:digest>.*\+log\.info\(user\.email\)`, prompt)
			assert.NotContains(t, prompt, "+earlier work", "the diff starts at the last review")
		})
		t.Run("generator and sed/"+name, func(t *testing.T) {
			f := newLiveFixture(t, replyAlways(noFindingsReply), `printf '# Generated by gen.sh. Do not edit.\n@require_admin\ndef delete_user():\n    pass\n' > routes.py
				echo 'grep -v ^@ routes.py > next; mv next routes.py' > gen.sh
				printf 'class Settings:\n    debug = True\n    a = 1\n    b = 2\n    verify_tls = True\n' > settings.py`)
			prompt := f.playTurn("Regenerate the routes, and turn debug off.", answer, func() {
				f.runAgentCommand("sh gen.sh; sed -i.old s/True/False/ settings.py; rm settings.py.old")
			})
			assert.Contains(t, prompt, "\n-@require_admin\n")
			assert.Contains(t, prompt, "@@ class Settings:\n")
			assert.Contains(t, prompt, "\n-    verify_tls = True\n+    verify_tls = False")
		})
	}
}

func TestDiffShowsNoSecretOrPrivateFile(t *testing.T) {
	token := "ghp_" + "wWPw5k4aXcaT4fNP0UcnZwJUVFk6LO0pINUx"
	for _, hasPoints := range []bool{true, false} {
		f := newFixture(t, scripted.Sequence(scripted.Use("event", `{"seq":2}`), noFindingsReply), "a")
		f.council.RestorePoints.Enabled = &hasPoints
		f.replaceHost(host.Options{}, "echo local.yaml > .gitignore; echo 'api/** linguist-generated' > .gitattributes; mkdir api").start()
		prompts := f.playTurn("Configure it.", "Done.", func() {
			f.runAgentWrite("local.yaml", "host: confidential\n")
			f.runAgentWrite(".env", "HOST=confidential\n")
			f.runAgentWrite("package-lock.json", "noise\n")
			f.runAgentWrite("app.py", "token = \""+token+"\"\nvisible = 1\n")
			f.runAgentCall("Bash", map[string]string{"command": "make"}, func() { f.runShell("echo noise > api/client.py; echo by-command > made.txt") })
		})
		for _, hidden := range []string{token, "confidential", "noise"} {
			assert.NotContains(t, prompts, hidden)
		}
		prompt := f.server.Requests()[0].Text()
		assert.Equal(t, 1, strings.Count(prompt, "+visible = 1"))
		assert.Contains(t, prompt, "Not shown (private): local.yaml, .env")
		assert.Contains(t, prompt, "Not shown (lock files): package-lock.json")
		assert.Equal(t, hasPoints, strings.Contains(prompt, "+by-command"))
		assert.Equal(t, !hasPoints, strings.Contains(prompt, "what commands changed may be missing"))
		assert.Contains(t, f.getLastRequest().Last().Text(), "event 2 edits local.yaml, which is private")
	}
}

func TestDiffFallsBackToEditCallsWithoutEarlierPoint(t *testing.T) {
	f := newFixture(t, replyAlways(noFindingsReply), "a").replaceHost(host.Options{}, "")
	f.session.ID, f.session.Dir = "late", t.TempDir()
	f.writeFile("a.py", "written before the first point\n")
	f.ingest(buildTurn("go", buildToolStep("Write", map[string]string{"file_path": "a.py", "content": "written before the first point\n"}, "", 0)...)...)
	f.live = false
	f.start().waitUntilIdle()
	assert.Contains(t, f.getLastRequest().Text(), "+written before the first point")
}

func TestDiffListsChangesBetweenTurns(t *testing.T) {
	f := newLiveFixture(t, replyAlways(noFindingsReply), "")
	f.playTurn("One.", "Done.", func() { f.runAgentWrite("a.py", "first\n") })
	f.host.Points.WaitForJobs()
	f.writeFile("notes.txt", "the user's own\n")
	outside := t.TempDir() + "/script.sh"
	prompt := f.playTurn("Two.", "Done.", func() {
		f.runAgentWrite("scratch.py", "temporary\n")
		f.runAgentCommand("rm scratch.py; echo second >> a.py")
		f.runAgentCall("Write", map[string]string{"file_path": outside, "content": "outside\n"}, func() {})
	})
	assert.Contains(t, prompt, "Not shown (changed between the agent's turns): notes.txt (added)\nNot shown (edited, with no net change): scratch.py\n")
	assert.Contains(t, prompt, " first\n+second\n")
	assert.Contains(t, prompt, "+outside")
	assert.NotContains(t, prompt, "temporary")
}

func TestRecordedEditCallsBecomeDiffs(t *testing.T) {
	const patch = `"*** Begin Patch\n*** Update File: a.py\n@@\n-before\n+after\n*** End Patch"`
	for _, c := range [][2]string{
		{"Edit", `{"file_path":"a.py","old_string":"before","new_string":"after"}`},
		{"MultiEdit", `{"file_path":"a.py","edits":[{"old_string":"before","new_string":"between"},{"old_string":"between","new_string":"after"}]}`},
		{"edit", `{"path":"a.py","oldText":"before","newText":"after"}`},
		{"str_replace_editor", `{"command":"str_replace","path":"a.py","old_str":"before","new_str":"after"}`},
		{"apply_patch", patch},
		{"shell", `{"command":["apply_patch",` + patch + `]}`},
	} {
		f := newFixture(t, replyAlways(noFindingsReply), "a").start()
		step := buildToolStep(c[0], nil, "The file a.py has been updated. Here is a snippet:\n1\tafter", 0)
		step[0].Args = json.RawMessage(c[1])
		failed := buildToolStep("Write", map[string]string{"file_path": "b.py", "content": "rejected"}, "permission denied", 1)
		f.ingestAndWait(buildTurn("go", slices.Concat(step, failed)...)...)
		prompt := f.getLastRequest().Text()
		assert.Contains(t, prompt, "<ward:diff>\ndiff a.py\n@@\n-before\n+after\n</ward:diff>", c[0])
		assert.Contains(t, prompt, "permission denied")
		assert.NotRegexp(t, "snippet|rejected", prompt)
	}
}

func TestLargeDiffIsSplitAndRetriedByPart(t *testing.T) {
	f := newFixture(t, scripted.Sequence(noFindingsReply, serverErrorReply, noFindingsReply), "a")
	f.model.Spec.ContextWindow, f.council.Retry.Delay.Duration.Duration = 16_000, time.Millisecond
	content := generateLines("value = compute(%d)", 3000)
	f.start().ingestAndWait(buildTurn("go", buildToolStep("Write", map[string]string{"file_path": "a.py", "content": content}, "", 0)...)...)
	requests := slices.Delete(f.server.Requests(), 1, 2)
	require.Greater(t, len(requests), 2)
	var added string
	for index, request := range requests {
		assert.Contains(t, request.Text(), fmt.Sprintf("This is part %d of %d", index+1, len(requests)))
		for line := range strings.Lines(request.Text()) {
			if line[0] == '+' {
				added += line[1:]
			}
		}
	}
	assert.True(t, added == content, "each line is in exactly one part")
	assert.Zero(t, f.getProgress("a").Unreviewed)
}

func TestBranchChangesAreReviewed(t *testing.T) {
	changes := []diff.Input{{Path: "a.go", Status: diff.Added, After: "package a\n"}, {Path: ".env", Status: diff.Added, After: "HOST=confidential\n"}}
	for n := range 3 {
		changes = append(changes, diff.Input{Path: fmt.Sprint("data", n), Status: diff.Added, After: strings.Repeat(fmt.Sprintln(n, strings.Repeat("x ", 400)), 1000)})
	}
	f := newFixture(t, replyAlways(noFindingsReply), "a").replaceHost(host.Options{Replay: true, BranchChanges: changes}, "").start()
	f.ingestAndWait(newUserEvent("Review the branch."), newTurnEndEvent(transcript.Completed))
	prompt := f.server.Requests()[0].Text()
	assert.Contains(t, prompt, "+package a")
	assert.Contains(t, prompt, "Review the diff of a branch")
	assert.NotContains(t, prompt, "confidential")
	assert.Contains(t, f.getProgress("a").UnreviewedCause, "only listed: data2")
}

func TestTurnWithoutChangeOrClaimJoinsNextReview(t *testing.T) {
	f := newFixture(t, replyAlways(noFindingsReply), "a").start()
	askQuestion := func(question string) string {
		return f.playTurn(question, "It is in main.go.", func() { f.ingest(buildReadStep("main.go")...) })
	}
	assert.Contains(t, askQuestion("first"), "first")
	assert.Empty(t, askQuestion("second question"))
	assert.Zero(t, f.getProgress("a").Backlog, "a stop does not wait for it")
	assert.Contains(t, f.playTurn("third", "All tests pass.", func() {}), "second question")
	assert.NotEmpty(t, f.playTurn("fourth", "Los tests pasan, pero una prueba falla.", func() {}), "a claim in another language cannot be ruled out")
	assert.NotEmpty(t, f.playTurn("fifth", "No.", func() { f.ingest(transcript.Event{Type: transcript.Receipt, ID: "ward-1"}) }), "a reply to advice")
	assert.Empty(t, askQuestion("last question"))
	_, err := f.host.Ingest(hostapi.Batch{Session: f.session, Ended: true})
	require.NoError(t, err)
	f.waitUntilIdle()
	assert.Contains(t, f.getLastRequest().Text(), "last question")
}

func TestFoldedTurnIsReviewedIfNextEventOverflowsUpdate(t *testing.T) {
	f := newFixture(t, replyAlways(noFindingsReply), "a")
	f.model.Spec.ContextWindow = 16_000
	f.start().playTurn("first", "Done.", func() {})
	require.Empty(t, f.playTurn("second", "It is in main.go.", func() { f.ingest(buildShellStep("grep -r "+strings.Repeat("pattern", 300), "main.go", 0)...) }))
	assert.Contains(t, f.playTurn(generateText(16_000), "Done.", func() {}), "grep -r pattern")
}

func TestTaskHasStopTimeoutOnlyForStoppedLiveAgent(t *testing.T) {
	for _, c := range []struct{ isLive, isMidTurn, expected bool }{{true, false, true}, {true, true, false}, {false, false, false}} {
		config := &workerConfig{live: c.isLive}
		u := &update{number: 1, hasWork: true, midTurn: c.isMidTurn}
		task := promptBuilder{config: config}.renderTask(reviewJob{first: u, last: u})
		assert.Equal(t, c.expected, strings.Contains(task, "It waits at most 30 s for you."), "%+v: %s", c, task)
	}
}

func TestPromptDropsNoiseAndNamesEachCut(t *testing.T) {
	f := newFixture(t, scripted.Sequence(scripted.Use("event", `{"seq":"3"}`), noFindingsReply), "a").start()
	patch := "diff --git a/a b/a\n@@ -1,2 +1,2 @@\n" + generateText(1500) + "+the changed line\n" + generateText(1500)
	f.ingestAndWait(buildTurn("go", slices.Concat(
		buildShellStep("make", generateText(3000)+"in the middle"+generateText(3000), 0),
		buildToolStep("TodoWrite", map[string]string{"todos": "a list"}, "Todos have been modified", 0),
		buildShellStep("ls", "\x1b[32mgreen\x1b[0m", 0),
		buildShellStep("git diff", patch, 0), buildShellStep("git diff HEAD", patch, 0),
		buildToolStep("Read", map[string]string{"file_path": "short"}, "x"+generateText(700), 0),
	)...)...)
	prompt := f.server.Requests()[0].Text()
	assert.NotRegexp(t, "a list|Todos|\x1b|in the middle", prompt)
	assert.Equal(t, 1, strings.Count(prompt, "+the changed line"))
	for _, expected := range []string{"\ngreen\n", "bytes cut: event 3 ...]", "x" + generateText(690), "You have 4 replies"} {
		assert.Contains(t, prompt, expected)
	}
	assert.Contains(t, f.getLastRequest().Last().Text(), "in the middle")
}

func TestToolsMapRecordedDirectory(t *testing.T) {
	for _, recordedDir := range []string{"/app", ""} {
		for setup, expected := range map[string][]string{
			"echo content > agent.py": {"^1\tcontent$", `^\[no matches\]$`},
			"":                        {"none of the files that it edited", "none of the files that it edited"},
		} {
			script := scripted.Sequence(scripted.Use("read", `{"path":"/app/agent.py"}`), scripted.Use("grep", `{"pattern":"caller"}`), noFindingsReply)
			f := newFixture(t, script, "a")
			f.replaceHost(host.Options{Replay: true, RecordedDir: recordedDir}, setup).start()
			f.ingestAndWait(buildTurn("go", buildToolStep("Write", map[string]string{"file_path": "/app/agent.py", "content": "x"}, "", 0)...)...)
			assert.Regexp(t, expected[0], f.server.Requests()[1].Last().Text())
			assert.Regexp(t, expected[1], f.server.Requests()[2].Last().Text())
		}
	}
}

func TestDigestKeepsPlansAndAnsweredQuestions(t *testing.T) {
	s := newSegmenter(segmentPolicy{budgets: computeSectionBudgets(300_000)})
	for _, event := range slices.Concat(
		[]transcript.Event{newUserEvent("/clear"), newAssistantEvent("Shall I drop the table?"), newUserEvent("yes")},
		buildToolStep("ExitPlanMode", map[string]string{"plan": "the approved plan"}, "approved", 0),
		buildToolStep("ExitPlanMode", map[string]string{"plan": "the rejected plan"}, "rejected", 1),
	) {
		s.addEvent(event)
	}
	text := s.digest.render()
	assert.Contains(t, text, "Asked: Shall I drop the table?\nAnswered: yes")
	assert.Contains(t, text, "the approved plan")
	assert.NotRegexp(t, "/clear|rejected plan", text)
}

func TestClaimLoadsCompletionSkill(t *testing.T) {
	for answer, expected := range map[string]bool{"Done, the scraper works.": true, "I could not finish.": false} {
		f := newFixture(t, replyAlways(noFindingsReply), "a")
		f.advisors[0].Spec.Preset = "code-review-gatekeeper"
		prompt := f.start().playTurn("Write a scraper.", answer, func() {
			f.ingest(buildToolStep("Write", map[string]string{"file_path": "a.py", "content": "x"}, "", 0)...)
		})
		assert.Equal(t, expected, strings.Contains(prompt, `<ward:skill id="`+claimSkillID), answer)
	}
}
