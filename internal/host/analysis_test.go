package host

import (
	"context"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/internal/evidence"
	"wardcouncil.io/ward/internal/transcript"
)

// A claim is contradicted only by a failure that the replay has to reach, and a risky call arrives before it does.
func TestEventsDuringReplayAreAnalyzedOnceInOrder(t *testing.T) {
	for _, isInterrupted := range []bool{false, true} {
		f := newFixture(t)
		f.sendEvents(newUserEvent("fix it"))
		f.sendEvents(slices.Repeat([]transcript.Event{{Type: transcript.Assistant, Text: "Reading."}}, maxForegroundEvents)...)
		f.sendEvents(newRunEvents("go test ./...", 1, "--- FAIL: TestTotal\nFAIL")...)
		f.Points.WaitForJobs()
		s, err := f.sessions.get(f.name)
		require.NoError(t, err)
		s.withLock(func() {
			s.close()
			require.NoError(t, s.open())
			require.True(t, s.analysis.isLagging())
			require.NoError(t, s.appendEvents(newRunEvents("git push --force origin main", 0, "")...))
			require.NoError(t, s.appendEvents(transcript.Event{Type: transcript.Assistant, Text: "All tests pass."}, turnCompletedEvent))
			require.NoError(t, s.commit())
			assert.Empty(t, s.state.FindingStore.Findings)
			if isInterrupted {
				s.close()
			}
		})
		require.NoError(t, s.waitForAnalysis(t.Context()))
		details := f.getDetails()
		assert.EqualValues(t, evidence.Contradicted, details.Verdict)
		require.Len(t, details.Findings, 2)
		assert.Contains(t, details.Findings[0].Note, "git push --force")
	}
}

// notifyingContext calls onDone whenever a caller is about to wait on it.
type notifyingContext struct {
	context.Context //nolint:containedctx // it implements the interface
	onDone          func()
}

func (c notifyingContext) Done() <-chan struct{} {
	c.onDone()
	return c.Context.Done()
}

func TestWaitForAnalysisRestartsReplayOfClosedSession(t *testing.T) {
	f := newFixture(t)
	f.sendEvents(newUserEvent("fix it"))
	f.Points.WaitForJobs()
	s, err := f.sessions.get(f.name)
	require.NoError(t, err)
	s.withLock(func() { s.analysis = analysis{done: make(chan struct{})} }) // a replay that has not read any event
	require.NoError(t, s.waitForAnalysis(notifyingContext{t.Context(), sync.OnceFunc(func() { s.withLock(s.close) })}))
	s.read(func() { assert.Equal(t, s.state.LastAppliedSeq, s.analysis.lastSeq) })
}

func TestReplayOfEarlierPromptKeepsConsentWatch(t *testing.T) {
	f := newFixture(t)
	f.sendEvents(newUserEvent("set it up"))
	s, err := f.sessions.get(f.name)
	require.NoError(t, err)
	s.withLock(func() {
		s.rules.beginConsentWatch("call", transcript.Action{Kind: transcript.KindShell, Command: "./setup.sh"})
		s.rules.revertAgentsConsent(transcript.Event{Type: transcript.User, Seq: s.state.LastAppliedSeq})
		assert.Contains(t, s.rules.consent.runningCalls, "call")
	})
}
