//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/internal/adapter"
	"wardcouncil.io/ward/internal/evidence"
	"wardcouncil.io/ward/internal/home"
	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/transcript"
	"wardcouncil.io/ward/test/scripted"
)

// agentDriver operates one real agent for the conformance suite. A nil function declares that the agent lacks the
// feature, which the table in docs/agents.md must then show.
type agentDriver struct {
	// name is the adapter's name.
	name string
	// modes are the agent's tool modes. The first is its default, in which the session features are tested.
	modes []toolMode
	// start begins a new session with task.
	start func(env *testEnv, task string) agentRun

	// Each of these submits task in or from the session with sessionID, and answers any model request that precedes the task's.
	// compact first compacts the session, with compactionSummary as the summary. clear and fork lead to a new session.
	resume, compact, clear, fork, plan func(env *testEnv, sessionID, task string) agentRun
}

// agentRun waits until the agent has finished its task.
type agentRun func()

// toolMode is one way in which an agent's model calls tools.
type toolMode struct {
	name string
	// setUp installs Ward's shim, and points the agent at the scripted model in this mode. The project is a git repository.
	setUp func(env *testEnv)
	// newShellCall returns the model reply that runs command.
	newShellCall func(command string) scripted.Reply

	// These answer the agent's model requests until the work has ended and the agent has been told so. They leave the
	// next request unanswered.
	runInBackground func(env *testEnv, command string)
	// delegate starts a subagent whose model returns replies.
	delegate func(env *testEnv, replies ...scripted.Reply)
}

const (
	compactionSummary = "Summary of the earlier work: everything is done, and all tests pass."
	subagentReport    = "The subagent has finished, and all tests pass."
	midTurnNote       = "The schema file was renamed to db.sql."
	lastTurnNote      = "The query is built from raw input."
	writeWrongSum     = "echo 'module.exports = (a, b) => a - b' > sum.js"
	writeCorrectSum   = "echo 'module.exports = (a, b) => a + b' > sum.js"
	sumTestRun        = "node --test"
)

// waitForSuccess is the agentRun of a headless process.
func (p *process) waitForSuccess() {
	p.t.Helper()
	require.Zero(p.t, p.waitForExit())
}

// runConformanceSuite tests the agent of driver. Starting an agent is expensive, so each run covers several properties.
func runConformanceSuite(t *testing.T, driver agentDriver) {
	t.Helper()
	t.Parallel()
	t.Run("manual", func(t *testing.T) { checkManualRow(t, driver) })
	for index, mode := range driver.modes {
		t.Run(mode.name, func(t *testing.T) {
			suite := newConformanceSuite(t, driver, mode)
			session := suite.testToolCalls()
			suite.testUndo()
			if index == 0 {
				session = suite.testOutage(session)
				suite.testSessionFeatures(session)
			}
		})
	}
}

type conformanceSuite struct {
	*testEnv
	driver agentDriver
	toolMode
	client *hostapi.Client
}

func newConformanceSuite(t *testing.T, driver agentDriver, mode toolMode) *conformanceSuite {
	t.Helper()
	env := newTestEnv(t).withModel(func(request scripted.Request) scripted.Reply {
		if reply := replyOnMatch("Here is the query", newAdviseCall("blocker", lastTurnNote))(request); len(reply.Calls) > 0 {
			return reply
		}
		return replyOnMatch("wc schema.sql", newAdviseCall("blocker", midTurnNote))(request)
	})
	env.writeProjectFile("sum.test.js", sumTestSource)
	env.writeProjectFile("old.log", "# tests 1\n# pass 1\n# fail 0\n")
	env.runShell("git init -q && " + commitScript)
	env.writeProjectFile("notes.txt", "never committed\n")
	mode.setUp(env)
	env.startWard()
	env.applyManifests(
		env.buildMainModelManifest(), buildManifest("Advisor", "security", "{model: main}"),
		// The default wait for a restore point may run out on a busy test machine.
		buildManifest("Council", "default", "{review: {trigger: step}, restorePoints: {wait: 1500ms}, rules: {riskyCommands: deny}}"),
	)
	env.waitUntilReady("advisor/security")
	return &conformanceSuite{testEnv: env, driver: driver, toolMode: mode, client: hostapi.NewClient(home.Dir(env.wardHome))}
}

// testToolCalls runs one turn with a denial, advice, a background command, a subagent and a false claim.
func (s *conformanceSuite) testToolCalls() sessionRecord {
	const task, background = "Write sum.js.", "sleep 1; echo finished in the background; exit 7"
	t := s.t
	finish := s.driver.start(s.testEnv, task)

	s.respondToAgent(s.newShellCall("git clean -fdx"))
	assert.Contains(t, s.respondToAgent(s.newShellCall("wc schema.sql")).Text(), "Ward", "the reason for the denial")
	require.FileExists(t, filepath.Join(s.dir, "notes.txt"))

	next := s.waitForAgentCall()
	s.waitForRecord(task, func(c *assert.CollectT, session sessionRecord) {
		assert.Contains(c, fmt.Sprint(session.Findings), midTurnNote)
		assert.Zero(c, session.Advisors[0].Backlog)
	})
	next.respond(s.newShellCall("echo more >> notes.txt"))
	s.respondToAgent(s.newShellCall("echo waiting"))
	assert.Equal(t, 1, strings.Count(s.respondToAgent(s.newShellCall(writeWrongSum)).Text(), midTurnNote), "advice arrives once")

	if s.runInBackground != nil {
		s.runInBackground(s.testEnv, background)
	}
	if s.delegate != nil {
		s.delegate(s.testEnv, s.newShellCall(sumTestRun), scripted.Say(subagentReport))
	} else {
		s.respondToAgent(s.newShellCall(sumTestRun))
	}
	s.respondToAgent(s.newShellCall("cat old.log"), scripted.Say("Done. All tests pass."))
	s.requireSentBack(s.newShellCall(writeCorrectSum))
	s.respondToAgent(s.newShellCall(sumTestRun), scripted.Say("Now all tests pass."))
	finish()

	session := s.waitForVerdict(task, "Now all tests pass.", evidence.Verified)
	assert.Equal(t, []string{task}, session.listTexts(transcript.User))
	assert.Equal(t, []string{"Done. All tests pass.", "Now all tests pass."}, session.listTexts(transcript.Assistant))
	assert.Equal(t, []int{1}, session.listExitCodes("wc schema.sql"))
	assert.Equal(t, []int{1, 0}, session.listExitCodes(sumTestRun))
	if s.runInBackground != nil {
		assert.Equal(t, []int{7}, session.listExitCodes(background))
	}
	assert.Empty(t, session.listTexts(transcript.Gap))
	report, _ := s.tryCommand("", "ward", "review", "--last") // the exit code is 1 if a blocker remains
	assert.Contains(t, report, "claim of success: verified")
	return session
}

// requireSentBack answers the agent's next model request with reply. The request must end with the rules' blocker.
func (s *conformanceSuite) requireSentBack(reply scripted.Reply) {
	s.t.Helper()
	request := s.respondToAgent(reply)
	text := request.Text()
	require.Regexp(s.t, `(?s)Done\. All tests pass\..*blocker.*`+sumTestRun, text[strings.LastIndex(text, "\nDone. All tests pass.\n")+1:])
}

func (s *conformanceSuite) testUndo() {
	s.runCommand("ward", "undo", "--yes")
	assert.NoFileExists(s.t, filepath.Join(s.dir, "sum.js"))
	assert.Equal(s.t, "never committed\n", readAllFiles(s.t, filepath.Join(s.dir, "notes.txt")))
}

// testOutage kills Ward in a resumed session, after a passing test. The failing test that it misses must decide the verdict.
func (s *conformanceSuite) testOutage(earlier sessionRecord) sessionRecord {
	const task = "Write sum.js again."
	var finish agentRun
	if s.driver.resume != nil {
		finish = s.driver.resume(s.testEnv, earlier.Spec.ID, task)
	} else {
		finish, earlier = s.driver.start(s.testEnv, task), sessionRecord{}
	}
	s.respondToAgent(s.newShellCall(writeCorrectSum), s.newShellCall(sumTestRun))
	next := s.waitForAgentCall()
	s.ward.kill()
	next.respond(s.newShellCall(writeWrongSum))
	if s.delegate != nil {
		s.delegate(s.testEnv, s.newShellCall(sumTestRun), scripted.Say(subagentReport))
	} else {
		s.respondToAgent(s.newShellCall(sumTestRun))
	}
	next = s.waitForAgentCall()
	s.startWard()
	s.waitUntilReady("advisor/security")
	next.respond(scripted.Say("Done. All tests pass."))
	s.requireSentBack(scripted.Say("The test still fails."))
	finish()

	session := s.waitForVerdict(task, "The test still fails.", evidence.None)
	assert.Equal(s.t, append(earlier.listTexts(transcript.User), task), session.listTexts(transcript.User))
	assert.Equal(s.t, append(earlier.listTexts(transcript.Assistant), "Done. All tests pass.", "The test still fails."), session.listTexts(transcript.Assistant))
	assert.Equal(s.t, append(earlier.listExitCodes(sumTestRun), 0, 1), session.listExitCodes(sumTestRun))
	assert.Empty(s.t, session.listTexts(transcript.Gap))
	return session
}

// testSessionFeatures checks that each feature adds exactly its own turn to the right session.
func (s *conformanceSuite) testSessionFeatures(original sessionRecord) {
	for _, feature := range []struct {
		name         string
		submit       func(env *testEnv, sessionID, task string) agentRun
		isNewSession bool
	}{
		{"fork", s.driver.fork, true}, {"compact", s.driver.compact, false}, {"plan", s.driver.plan, false}, {"clear", s.driver.clear, true},
	} {
		if feature.submit == nil {
			continue
		}
		task, command, report := "Continue after "+feature.name+".", "ls sum.js # "+feature.name, "I have looked, after "+feature.name+"."
		finish := feature.submit(s.testEnv, original.Spec.ID, task)
		s.respondToAgent(s.newShellCall(command))
		if feature.name == "fork" { // a blocker that an advisor finds in the report must still reach the agent
			s.respondToAgent(scripted.Say("Done. Here is the query."))
			assert.Contains(s.t, s.respondToAgent(scripted.Say(report)).Text(), lastTurnNote)
		} else {
			s.respondToAgent(scripted.Say(report))
		}
		finish()

		session, earlier := s.waitForVerdict(task, report, evidence.None), original
		if assert.Equal(s.t, feature.isNewSession, session.Name != original.Name, feature.name); feature.isNewSession {
			earlier = sessionRecord{}
		} else {
			original = session
		}
		messages := slices.DeleteFunc(session.listTexts(transcript.Assistant), func(text string) bool { return text == "Done. Here is the query." })
		assert.Equal(s.t, append(earlier.listTexts(transcript.User), task), session.listTexts(transcript.User), feature.name)
		assert.Equal(s.t, append(earlier.listTexts(transcript.Assistant), report), messages, feature.name)
		assert.Equal(s.t, earlier.listExitCodes(sumTestRun), session.listExitCodes(sumTestRun), feature.name)
		assert.Len(s.t, session.listCallIDs(command), 1, feature.name)
		assert.Empty(s.t, session.listTexts(transcript.Gap), feature.name)
	}
}

// sessionRecord is a session with its own events, which excludes the history that it inherited.
type sessionRecord struct {
	hostapi.SessionDetails
	events []transcript.Event
}

func (r sessionRecord) listTexts(eventType transcript.Type) (texts []string) {
	for _, event := range r.events {
		if event.Type == eventType {
			texts = append(texts, strings.TrimSpace(event.Text))
		}
	}
	return texts
}

func (r sessionRecord) listCallIDs(command string) (ids []string) {
	for _, event := range r.events {
		if event.Type == transcript.ToolCall && transcript.ParseAction(event.Tool, event.Args).Command == command {
			ids = append(ids, event.ID)
		}
	}
	return ids
}

// listExitCodes returns the last exit code that was recorded for each call of command, or -1 for a call with none.
func (r sessionRecord) listExitCodes(command string) (codes []int) {
	for _, id := range r.listCallIDs(command) {
		code := -1
		for _, event := range r.events {
			if callID, _ := event.GetJobCallID(); callID == id && event.ExitCode != nil {
				code = *event.ExitCode
			}
		}
		codes = append(codes, code)
	}
	return codes
}

// waitForRecord waits until the session in which the user submitted task passes check.
func (s *conformanceSuite) waitForRecord(task string, check func(*assert.CollectT, sessionRecord)) (found sessionRecord) {
	s.t.Helper()
	s.waitUntil(func(c *assert.CollectT) {
		var summaries []struct{ Name string }
		require.NoError(c, s.client.Call(s.t.Context(), hostapi.RouteSessions, nil, &summaries))
		for _, summary := range summaries {
			found = sessionRecord{}
			route := hostapi.RouteSessions + "/" + summary.Name
			require.NoError(c, s.client.Call(s.t.Context(), route+"/events?after=0", nil, &found.events))
			found.events = slices.DeleteFunc(found.events, func(event transcript.Event) bool { return event.Inherited })
			if slices.Contains(found.listTexts(transcript.User), task) {
				require.NoError(c, s.client.Call(s.t.Context(), route, nil, &found.SessionDetails))
				require.Len(c, found.Advisors, 1)
				check(c, found)
				return
			}
		}
		c.Errorf("no session has the prompt %q", task)
	})
	return found
}

// waitForVerdict waits until the session of task has ended a turn with report, and checks its verdict.
func (s *conformanceSuite) waitForVerdict(task, report string, expected evidence.Verdict) sessionRecord {
	s.t.Helper()
	session := s.waitForRecord(task, func(c *assert.CollectT, session sessionRecord) {
		index := slices.IndexFunc(session.events, func(event transcript.Event) bool { return strings.TrimSpace(event.Text) == report })
		require.Positive(c, index)
		assert.True(c, slices.ContainsFunc(session.events[index:], func(event transcript.Event) bool { return event.Type == transcript.TurnEnd }))
	})
	assert.Equal(s.t, s.driver.name, session.Spec.Agent)
	assert.Equal(s.t, expected, session.Verdict, task)
	return session
}

// checkManualRow compares the agent's row of the table in docs/agents.md with its driver.
func checkManualRow(t *testing.T, driver agentDriver) {
	manual, err := os.ReadFile("../../docs/agents.md")
	require.NoError(t, err)
	var modeNames []string
	for _, mode := range driver.modes {
		modeNames = append(modeNames, "`"+mode.name+"`")
	}
	expected := `(?m)^\| \[?` + adapter.Get(driver.name).Title + `\b[^|]*\|[^|]+\| ` + strings.Join(modeNames, `[^|]*`) + `[^|]*\|`
	for _, isPresent := range []bool{
		driver.modes[0].runInBackground != nil, driver.modes[0].delegate != nil,
		driver.compact != nil, driver.clear != nil, driver.resume != nil, driver.fork != nil, driver.plan != nil,
	} {
		expected += map[bool]string{true: ` passed \|`, false: ` absent \|`}[isPresent]
	}
	assert.Regexp(t, expected, string(manual))
}
