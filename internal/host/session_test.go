package host

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/advice"
	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/link"
	"wardcouncil.io/ward/internal/transcript"
)

func (f *fixture) waitUntil(condition func(hostapi.SessionDetails) bool) {
	f.t.Helper()
	require.Eventually(f.t, func() bool { return condition(f.getDetails()) }, time.Minute, time.Millisecond)
}

func TestIngestAcceptsReusedDSHSeq(t *testing.T) {
	f := newFixture(t)
	record := func(time, text string) json.RawMessage {
		return json.RawMessage(`{"type":"user/message","seq":7,"time":` + time + `,"surfaceOp":"append","data":{"id":"m","source":{"kind":"user"},"content":[{"type":"text","text":"` + text + `"}]}}`)
	}
	for range 2 {
		_, err := f.Ingest(hostapi.Batch{Session: f.info, DSH: []json.RawMessage{record("1000", "before"), record("2000", "after")}})
		require.NoError(t, err)
		f.simulateCrash()
	}
	events, err := f.ListEvents(f.name, 0)
	require.NoError(t, err)
	require.Len(t, events, 2)
	require.Equal(t, "after", events[1].Text)
}

func TestMessageIsResentUntilReceipt(t *testing.T) {
	f := newFixture(t, "a")
	f.sendEvents(newUserEvent("add search"), turnCompletedEvent)
	f.runReview("a", newInjectionNote(nil))
	first := f.drainCommands()[0].Deliver

	f.simulateCrash()
	again := f.confirmDeliveries()
	require.Len(t, again, 1)
	require.Equal(t, first.Message, again[0].Message)

	f.simulateCrash()
	require.Empty(t, f.drainCommands())
	require.Equal(t, advice.Delivered, f.getDetails().Findings[0].State)
}

func TestStopWaitEndsWithReview(t *testing.T) {
	for name, finish := range map[string]struct {
		with      func(*fixture)
		continues bool
		notice    string
	}{
		"blocker": {with: func(f *fixture) { f.runReview("a", newInjectionNote(nil)) }, continues: true},
		"nit":     {with: func(f *fixture) { f.runReview("a", advice.Note{Text: "Rename tmp."}) }, notice: "Rename tmp."},
		"failing": {with: func(f *fixture) {
			f.reportProgress(link.ProgressReport{Advisor: "a", State: v1alpha1.AdvisorRetrying, Message: "HTTP 429"})
		}, notice: "HTTP 429"},
		"removed": {with: func(f *fixture) { f.configure(func(c *Config) { c.Advisors = nil }) }},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, "a")
			f.info.CanWakeAgent = false
			decided := make(chan hostapi.StopDecision)
			go func() {
				decision, err := f.DecideStop(t.Context(), hostapi.Batch{Session: f.info, Events: []transcript.Event{newUserEvent("add search")}})
				assert.NoError(t, err)
				decided <- decision
			}()
			f.waitUntil(func(record hostapi.SessionDetails) bool { return record.Events == 2 })
			finish.with(f)

			decision := <-decided
			require.Equal(t, finish.continues, decision.Continue != nil)
			require.Contains(t, decision.Notice, finish.notice)
			require.NotContains(t, decision.Notice, "took over")
		})
	}
}

func TestEndedSessionGetsNoAdviceAndExpires(t *testing.T) {
	f := newFixture(t, "a")
	f.sendEvents(newUserEvent("add search"), turnCompletedEvent)
	f.disconnect()
	f.waitUntil(func(record hostapi.SessionDetails) bool { return record.Phase == v1alpha1.PhaseEnded })
	f.runReview("a", newInjectionNote(nil))
	require.Empty(t, f.drainCommands())
	require.Len(t, f.getDetails().Findings, 1, "the review still counts")
	f.Close()

	for _, step := range [][2]int{{13, 1}, {15, 0}} {
		days, kept := step[0], step[1]
		clock := f.shiftClock(time.Duration(days) * 24 * time.Hour)
		later, err := New(f.options)
		require.NoError(t, err)
		later.Sweep()
		clock.Add(int64(clockJumpGracePeriod))
		later.Sweep()
		require.Len(t, later.ListSessionNames(), kept)
		files, err := os.ReadDir(f.Home.Journals())
		require.NoError(t, err)
		require.Len(t, files, kept)
		later.Close()
	}
}

func TestAcquireLeaseFencesPreviousLease(t *testing.T) {
	f := newFixture(t, "a")
	waiting := make(chan error)
	go func() {
		_, err := f.Reviews.ReadEvents(t.Context(), link.ReadRequest{Lease: f.lease})
		waiting <- err
	}()
	_, err := f.Reviews.AcquireLease(t.Context(), link.LeaseRequest{Session: f.name})
	require.NoError(t, err)

	require.ErrorIs(t, <-waiting, link.ErrFenced)
	_, err = f.Reviews.SubmitNote(t.Context(), link.NoteRequest{Lease: f.lease, Advisor: "a", Note: newInjectionNote(nil)})
	require.ErrorIs(t, err, link.ErrFenced)
}

func TestIngestMasksThenTruncatesOversizedEvents(t *testing.T) {
	f := newFixture(t)
	key := "sk-" + "ant-api03-" + strings.Repeat("Zq7", 20)
	huge := strings.Repeat("line\n", 300_000) + key + "\nFAIL"
	f.sendEvents(transcript.Event{Type: transcript.ToolResult, Text: huge}, newCallEvent("write", map[string]string{"file_path": "a.txt", "content": huge}))

	events, err := f.ListEvents(f.name, 0)
	require.NoError(t, err)
	require.LessOrEqual(t, len(events[0].Text), maxTextBytes)
	require.Regexp(t, `(?s)^line\n.*\[\.\.\. \d+ bytes cut \.\.\.\].*FAIL$`, events[0].Text)
	require.Equal(t, []string{"a.txt"}, transcript.ParseAction("write", events[1].Args).Paths)
	f.Close()
	stored, err := os.ReadFile(f.Home.Journals() + "/" + f.name + journalSuffix)
	require.NoError(t, err)
	require.NotContains(t, string(stored), "Zq7Zq7")
}

func TestDamagedJournalAffectsOnlyItsSession(t *testing.T) {
	f := newFixture(t)
	other := f.info
	other.ID = "two"
	name, err := f.Ingest(hostapi.Batch{Session: other, Events: []transcript.Event{newUserEvent("hello")}})
	require.NoError(t, err)
	f.Close()
	require.NoError(t, os.WriteFile(f.Home.Journals()+"/"+name+journalSuffix, []byte(strings.Repeat("rubbish ", 9000)), 0o600))

	f.start()
	f.sendEvents(newUserEvent("still here"))
	damaged, err := f.GetSessionDetails(name)
	require.NoError(t, err)
	require.Contains(t, damaged.JournalError, name)
	_, err = f.Ingest(hostapi.Batch{Session: other})
	require.Error(t, err)

	require.NoError(t, os.Remove(f.Home.Journals()+"/"+name+journalSuffix))
	_, err = f.Ingest(hostapi.Batch{Session: other})
	require.NoError(t, err, "with the file out of the way, the session starts afresh")
}

func TestSymlinkedDirectoryIsSameWorkspace(t *testing.T) {
	f := newFixture(t)
	direct, alias := f.getDetails(), filepath.Join(t.TempDir(), "alias")
	require.NoError(t, os.Symlink(f.info.Dir, alias))
	f.info.ID, f.info.Dir = "linked", alias
	f.sendEvents(newUserEvent("Go."))
	f.simulateCrash()
	assert.NotEqual(t, direct.Name, f.getDetails().Name)
	assert.Equal(t, direct.Dir, f.getDetails().Dir)
	assert.Equal(t, direct.Spec.Workspace, f.getDetails().Spec.Workspace)
	s, err := f.sessions.get(f.name)
	require.NoError(t, err)
	assert.Equal(t, s.files.resolvePath(filepath.Join(alias, "a.go")), s.files.resolvePath("a.go"), "the agent's own paths still name its files")
}

func TestIngestNamesInvalidSessionField(t *testing.T) {
	f := newFixture(t)
	for field, info := range map[string]hostapi.Session{
		"session.agent": {ID: "x", Dir: "/x"}, "session.id": {Agent: "dsh", Dir: "/x"}, "session.dir": {Agent: "dsh", ID: "x", Dir: "x"},
	} {
		_, err := f.Ingest(hostapi.Batch{Session: info})
		require.ErrorIs(t, err, hostapi.ErrInvalid)
		require.ErrorContains(t, err, field)
	}
}
