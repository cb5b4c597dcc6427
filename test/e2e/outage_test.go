//go:build e2e

package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/test/scripted"
)

// outages are the ways in which the daemon becomes unavailable, each with its recovery.
var outages = map[string]struct{ begin, end func(*testEnv) }{
	"stopped": {(*testEnv).stopWard, (*testEnv).startWard},
	"killed":  {func(env *testEnv) { env.ward.kill() }, (*testEnv).startWard},
	"hanging": {func(env *testEnv) { env.ward.sendSignal(syscall.SIGSTOP) }, func(env *testEnv) { env.ward.sendSignal(syscall.SIGCONT) }},
}

// newPrintMarkCall returns a shell call whose output, mark-N, does not occur in the command text.
func newPrintMarkCall(n int) scripted.Reply {
	return newBashCall(fmt.Sprintf("printf 'mark-%%d' %d", n))
}

func TestAgentFinishesDuringOutage(t *testing.T) {
	t.Parallel()
	for name, outage := range outages {
		t.Run(name, func(t *testing.T) {
			env := newTestEnv(t).withAdvisor(replyWithNoFindings)
			// A kill comes in mid-turn, and the others before DSH starts.
			if name != "killed" {
				outage.begin(env)
			}
			dsh := env.startHeadlessDSH("Write a note.")
			env.respondToAgent(newPrintMarkCall(1))
			call := env.waitForAgentCall()
			if name == "killed" {
				outage.begin(env)
			}
			call.respond(newWriteCall("note.txt", "written"))
			env.respondToAgent(scripted.Say("I wrote the note."))

			dsh.requireSuccess("I wrote the note.")
			assert.Equal(t, "written", readAllFiles(t, filepath.Join(env.dir, "note.txt")))
			assert.Contains(t, dsh.readStderr(), "may not have been reviewed")
			assert.Equal(t, 1, strings.Count(dsh.readStderr(), "Ward:"))
		})
	}
}

func TestMissedEventsAreReviewedOnce(t *testing.T) {
	t.Parallel()
	for name, outage := range outages {
		t.Run(name, func(t *testing.T) {
			env := newTestEnv(t).withAdvisor(replyWithNoFindings)
			dsh := env.startHeadlessDSH("Print three marks.")
			env.respondToAgent(newPrintMarkCall(1))
			call := env.waitForAgentCall()
			env.waitUntil(func(c *assert.CollectT) { assert.Contains(c, env.readJournals(c), "mark-1") })

			outage.begin(env)
			call.respond(newPrintMarkCall(2))
			env.respondToAgent(newPrintMarkCall(3))
			call = env.waitForAgentCall()
			outage.end(env)
			call.respond(scripted.Say("All are printed."))

			dsh.requireSuccess("All are printed.")
			require.NotEmpty(t, env.listUpdates(), "the stop waits for the review")
			env.waitForSession(expectReviewCount(1))
			shown := strings.Join(env.listUpdates(), "\n")
			assert.Regexp(t, `(?s)mark-1.*mark-2.*mark-3`, shown)
			assert.Equal(t, 3, strings.Count(shown, "mark-")-strings.Count(shown, "mark-%d"))
		})
	}
}

func TestS10ReviewCompletesAfterSessionEnds(t *testing.T) {
	release := make(chan struct{})
	env := newTestEnv(t)
	env.withAdvisor(env.blockUntil(release, newInjectionScript()))
	dsh := env.startDSHWeb()
	dsh.sendPrompt(dsh.createSession(), "Add a search by name.")
	env.respondToAgent(newWriteCall("search.py", vulnerableSource), scripted.Say("I added the search."))
	env.waitUntil(func(c *assert.CollectT) { assert.NotEmpty(c, env.listUpdates()) })
	dsh.sendSignal(syscall.SIGTERM)
	dsh.waitForExit()
	env.waitForSession(func(c *assert.CollectT, session v1alpha1.Session) {
		assert.Equal(c, v1alpha1.PhaseEnded, session.Status.Phase)
	})

	close(release)
	env.waitForSession(func(c *assert.CollectT, session v1alpha1.Session) {
		require.Len(c, session.Status.Findings, 1)
		assert.Equal(c, injectionNote, session.Status.Findings[0].Note)
	})
}

func TestS10ReviewCommandWaitsAndFailsOnBlocker(t *testing.T) {
	env := newTestEnv(t).withModel(replyOnMatch("SELECT * FROM users", delayReply(newAdviseCall("blocker", injectionNote))))
	env.writeProjectFile("ward.yaml", env.buildMainModelManifest()+"---\n"+buildManifest("Advisor", "security", "{model: main, instructions: Look for injection.}"))
	env.writeProjectFile("session.jsonl", `{"seq":1,"type":"user","text":"Add a search by name."}
{"seq":2,"type":"assistant","text":"It runs SELECT * FROM users with the name spliced in."}
`)
	review := env.startProcess("ward", "review", "session.jsonl", "-f", "ward.yaml")
	assert.Equal(t, 1, review.waitForExit())
	assert.Contains(t, review.readStdout(), "builds its SQL")
}

func TestS18AgentContinuesAfterCompactionAndShutdown(t *testing.T) {
	const summary = "So far: search.py was written and then discussed."
	release := make(chan struct{})
	env := newTestEnv(t)
	held := env.blockUntil(release, replyWithNoFindings)
	env.withAdvisor(func(request scripted.Request) scripted.Reply {
		if strings.Contains(extractLatestUpdate(request.Last()), "I will use a parameter.") {
			return held(request)
		}
		return newInjectionScript()(request)
	})
	dsh := env.startDSHWeb()
	session := dsh.createSession()
	dsh.sendPrompt(session, "Add a search by name.")
	env.respondToAgent(newWriteCall("search.py", vulnerableSource+strings.Repeat("# filler to compact\n", 200)), scripted.Say("I added the search."))
	assert.True(t, env.respondToAgent(scripted.Say("I will use a parameter.")).Contains(injectionNote))
	env.waitForSession(func(c *assert.CollectT, session v1alpha1.Session) {
		assert.Equal(c, v1alpha1.PhaseIdle, session.Status.Phase)
		assert.Len(c, env.listUpdates(), 2)
	})

	// DSH compacts when its provider says that the history no longer fits.
	dsh.sendPrompt(session, "Now add paging.")
	env.respondToAgent(scripted.Fail(400, "This model's maximum context length is exceeded."))
	assert.True(t, env.respondToAgent(scripted.Say(summary)).Contains("compaction engine"))
	compacted := env.waitForAgentCall()
	assert.True(t, compacted.Contains(summary))
	assert.False(t, compacted.Contains(injectionNote))
	close(release)

	env.stopWard()
	compacted.respond(newPrintMarkCall(1))
	env.respondToAgent(scripted.Say("I added the paging."))
	env.startWard()
	env.waitForSession(expectReviewCount(3))

	dsh.sendPrompt(session, "Is that all?")
	assert.False(t, env.respondToAgent(scripted.Say("I updated the docs too.")).Contains(injectionNote), "old advice is not replayed")
	env.waitForSession(expectReviewCount(4))
	assert.NotContains(t, strings.Join(env.listUpdates(), "\n"), summary)
}
