package review

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/link"
	"wardcouncil.io/ward/internal/model/chat"
	"wardcouncil.io/ward/internal/transcript"
	"wardcouncil.io/ward/test/scripted"
)

func TestWorkerSkipsTurnEndAfterReviewedStop(t *testing.T) {
	f := newFixture(t, replyAlways(noFindingsReply), "a").start()
	_, err := f.host.DecideStop(t.Context(), hostapi.Batch{Session: f.session, Events: []transcript.Event{newUserEvent("fix it"), newAssistantEvent("I looked.")}})
	require.NoError(t, err)
	assert.EqualValues(t, 1, f.getProgress("a").Reviews, "the stop is held for the review")
	f.ingestAndWait(newTurnEndEvent(transcript.Completed))
	assert.Equal(t, 1, f.countCalls())
	assert.Zero(t, f.getProgress("a").Backlog)
}

func TestS10ReviewCompletesAfterSessionEnds(t *testing.T) {
	script, release := newBlockingScript(t, scripted.Use("advise", `{"note":"The query in db.go is built from user input.","severity":"blocker"}`))
	f := newFixture(t, script, "a").start()
	_, err := f.host.Ingest(hostapi.Batch{Session: f.session, Events: buildTurn("add search"), Ended: true})
	require.NoError(t, err)
	f.waitUntil(func() bool { return f.countCalls() == 1 })
	release()
	f.waitUntilIdle()
	assert.Len(t, f.getDetails().Findings, 1)
}

func TestSupervisorSendsSamePromptAfterRestart(t *testing.T) {
	var last [2]string
	for i, restart := range []bool{false, true} {
		f := newFixture(t, replyAlways(noFindingsReply), "a").start()
		for n := range 12 {
			f.ingestAndWait(buildTurn(formatNumber("request %d", n), slices.Concat(buildWriteStep("a.go", 2500), buildWriteStep("b.go", 2500))...)...)
			if restart {
				f.supervisor.Stop()
				f.start()
			}
		}
		assert.Equal(t, 12, f.countCalls(), "each turn is reviewed once")
		last[i] = f.getLastRequest().Text()
	}
	assert.Contains(t, last[0], "<ward:digest>")
	assert.Equal(t, last[0], last[1])
}

func TestPausedWorkerCatchesUpWithoutBlockingOthers(t *testing.T) {
	f := newFixture(t, replyAlways(noFindingsReply), "a", "b")
	f.spec.Paused = []string{"b"}
	f.start()
	const turns = 2 * maxBufferedUpdates
	for n := range turns {
		f.ingestAndWait(buildTurn(formatNumber("request %d.", n), buildWriteStep("a.go", 2500)...)...)
	}
	assert.Equal(t, v1alpha1.AdvisorPaused, f.getProgress("b").State)
	require.Equal(t, turns, f.countCalls())

	f.spec.Paused = nil
	f.applyConfig()
	var seen string
	for _, request := range f.server.Requests()[turns:] {
		seen += request.Text()
	}
	for n := range turns {
		assert.Contains(t, seen, formatNumber("That is my answer to: request %d.", n))
	}
	assert.Less(t, f.countCalls(), turns*3/2, "a backlog is reviewed several updates at a time")
	assert.Zero(t, f.getProgress("b").Backlog+f.getProgress("b").Unreviewed)
	f.supervisor.mu.Lock()
	defer f.supervisor.mu.Unlock()
	require.Len(t, f.supervisor.streams, 1, "the worker has rejoined the shared stream")
	v, _ := f.supervisor.streams[0].getSnapshot(0)
	assert.LessOrEqual(t, len(v.updates), maxBufferedUpdates+1)
}

func TestNewWorkerStartsAtCurrentTurn(t *testing.T) {
	for _, running := range []bool{true, false} {
		f := newFixture(t, replyAlways(noFindingsReply))
		f.live = true
		if running {
			f.start()
		}
		for n := range 20 {
			events := buildTurn(formatNumber("request %d.", n), buildWriteStep("old.go", 2500)...)
			for i := range events {
				events[i].Time = time.Now().Add(-time.Hour)
			}
			f.ingest(events...)
		}
		f.ingest(newUserEvent("the current request"))
		f.addAdvisor("late")
		if running {
			f.applyConfig()
		} else {
			f.advisors[0].CreationTimestamp = metav1.Now()
			f.start().waitUntilIdle()
		}
		assert.Zero(t, f.countCalls())

		f.ingestAndWait(newAssistantEvent("Done."), newTurnEndEvent(transcript.Completed))
		require.Equal(t, 1, f.countCalls())
		for _, text := range []string{"<ward:digest>", "request 0.", "the current request", "Review update 21."} {
			assert.Contains(t, f.getLastRequest().Text(), text)
		}
	}
}

func TestConfigureUpdatesRunningWorker(t *testing.T) {
	f := newFixture(t, replyAlways(noFindingsReply), "a").start()
	f.ingestAndWait(buildTurn("one")...)
	f.advisors[0].Spec.Instructions, f.advisors[0].Spec.ReasoningEffort = "Watch the card data.", "high"
	f.applyConfig()
	f.ingestAndWait(buildTurn("two")...)
	assert.Equal(t, 2, f.countCalls())
	assert.Contains(t, f.getLastRequest().Text(), "Watch the card data.")
	assert.Equal(t, "high", f.getLastRequest().ReasoningEffort)

	f.advisors[0].Spec.Suspend = true
	f.applyConfig()
	f.ingestAndWait(buildTurn("three")...)
	assert.Equal(t, 2, f.countCalls())
}

func TestConfigureCancelsReviewOfRemovedAdvisor(t *testing.T) {
	f := newFixture(t, replyAlways(scripted.Reply{Hang: true}), "a").start()
	f.ingest(buildTurn("one")...)
	f.waitUntil(func() bool { return f.countCalls() == 1 })
	f.advisors = nil
	f.applyConfig()
	assert.NoError(t, f.supervisor.Err())
}

func TestReviewRequests(t *testing.T) {
	f := newFixture(t, replyAlways(noFindingsReply), "a", "b").start()
	f.ingestAndWait(transcript.Event{Type: transcript.ReviewRequest})
	assert.Zero(t, f.countCalls(), "there is nothing to look at yet")
	f.ingestAndWait(buildTurn("one")...)
	f.ingestAndWait(transcript.Event{Type: transcript.ReviewRequest})
	f.ingestAndWait(transcript.Event{Type: transcript.ReviewRequest, ID: "b"})
	assert.EqualValues(t, 2, f.getProgress("a").Reviews)
	assert.EqualValues(t, 3, f.getProgress("b").Reviews)
}

func TestWorkerReportsUnreviewedWithoutModel(t *testing.T) {
	for reason, change := range map[string]func(*fixture){
		`Model "other" does not exist`: func(f *fixture) { f.advisors[0].Spec.Model = "other" },
		"cannot make model calls":      func(f *fixture) { f.council.DefaultModel = "" },
		"WARD_TEST_UNSET":              func(f *fixture) { f.model.Spec.APIKey = &v1alpha1.KeySource{Env: "WARD_TEST_UNSET"} },
	} {
		f := newFixture(t, replyAlways(noFindingsReply), "a")
		change(f)
		f.start().waitForState("a", v1alpha1.AdvisorNoModel)
		f.ingestAndWait(buildTurn("one")...)
		assert.Contains(t, f.getProgress("a").UnreviewedCause, reason)
		assert.Zero(t, f.countCalls())
	}
}

func TestSessionModelIsRelayedThroughAgent(t *testing.T) {
	f := newFixture(t, replyAlways(noFindingsReply), "a")
	f.council.DefaultModel, f.session.CanRelay, f.session.Shim = "", true, "shim"
	commands := f.host.Listen(t.Context(), "shim")
	f.ingest(buildTurn("one")...)
	f.start()
	call := (<-commands).Model
	require.NotNil(t, call)
	assert.Empty(t, call.Model)
	assert.Positive(t, call.Request.MaxTokens)
	f.host.CompleteModelCall(hostapi.ModelReply{ID: call.ID, Reply: chat.Reply{Message: chat.Message{Parts: []chat.Part{{Text: noFindingsReply.Text}}}}})
	f.waitUntilIdle()
	assert.EqualValues(t, 1, f.getProgress("a").Reviews)
	assert.Positive(t, f.getProgress("a").Spend.InputTokens, "usage that the agent does not give is estimated")
}

func TestSupervisorStopsWhenFenced(t *testing.T) {
	f := newFixture(t, replyAlways(noFindingsReply), "a", "b").start()
	old := f.supervisor
	f.start().ingestAndWait(buildTurn("one")...)
	<-old.Done()
	require.ErrorIs(t, old.Err(), link.ErrFenced)
	require.ErrorIs(t, old.WaitUntilIdle(t.Context(), 1), link.ErrFenced)
	assert.Equal(t, 2, f.countCalls())
}

func TestEvaluators(t *testing.T) {
	f := newFixture(t, scripted.Sequence(
		scripted.Say("```json\n"+`{"verdict":"off-track","issues":["wrong file"],"advice":"Start over."}`+"\n```"),
		scripted.Say("I am not sure."),
	), "judge")
	f.advisors[0].Spec.Mode = v1alpha1.ModeEvaluate
	f.start().ingestAndWait(buildTurn("one")...)
	assert.Zero(t, f.countCalls(), "only failed turns are evaluated by default")
	f.ingestAndWait(newUserEvent("two {turn}"), newTurnEndEvent(transcript.Errored))
	assert.Empty(t, f.getLastRequest().Tools)

	f.advisors[0].Spec.Evaluator = &v1alpha1.Evaluator{EvaluateOn: &[]string{"all"}, PromptTemplate: "Grade {turn}: {transcript}"}
	f.applyConfig()
	f.ingestAndWait(buildTurn("three")...)
	prompt := f.getLastRequest().Last().Text()
	assert.True(t, strings.HasPrefix(prompt, "Grade 3: <ward:user"), prompt)
	assert.Contains(t, prompt, "two {turn}")

	f.advisors[0].Spec.Evaluator = &v1alpha1.Evaluator{EvaluateOn: &[]string{}}
	f.applyConfig()
	f.ingestAndWait(newUserEvent("four"), newTurnEndEvent(transcript.Errored))

	record := f.getDetails()
	require.Len(t, record.Evaluations, 2)
	first, second := record.Evaluations[0], record.Evaluations[1]
	assert.Equal(t, []any{2, "off-track", []string{"wrong file"}, "Start over."}, []any{first.Turn, first.Verdict, first.Issues, first.Advice})
	assert.Equal(t, []any{3, "needs-attention", "I am not sure."}, []any{second.Turn, second.Verdict, second.Advice})
	assert.Empty(t, record.Findings, "the agent never sees a verdict")
	assert.Zero(t, f.getProgress("judge").Backlog)
}
