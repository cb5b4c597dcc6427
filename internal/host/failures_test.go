package host

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-logr/logr/funcr"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/advice"
	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/link"
	"wardcouncil.io/ward/internal/message"
	"wardcouncil.io/ward/internal/transcript"
	"wardcouncil.io/ward/test/fulldisk"
)

const year = 365 * 24 * time.Hour

// shiftClock gives the next host a wall clock with the offset that the result stores.
func (f *fixture) shiftClock(by time.Duration) *atomic.Int64 {
	var shift atomic.Int64
	shift.Store(int64(by))
	f.options.Now = func() time.Time { return time.Now().Round(0).Add(time.Duration(shift.Load())) }
	return &shift
}

func (f *fixture) sweep() {
	f.Sweep()
	f.Points.WaitForJobs()
}

func TestFullDiskIsReportedAndLosesNoAcknowledgedEvent(t *testing.T) {
	fulldisk.RunInSubprocess(t, func() { fillAndFreeDisk(t) })
}

func fillAndFreeDisk(t *testing.T) {
	f := newPointFixture(t, "echo one > a.txt", "a")
	clock := f.shiftClock(0)
	f.simulateCrash()
	f.sendEvents(turnCompletedEvent)
	_, finish := f.startReview("a")
	f.Points.WaitForJobs()
	before := f.getDetails()
	refused := hostapi.Batch{Session: f.info, Events: []transcript.Event{{Type: transcript.User, Key: "k", Text: "Go on."}}}
	newcomer := refused
	newcomer.Session.ID = "new"

	free := fulldisk.Fill(t, 100)
	for _, batch := range []hostapi.Batch{refused, newcomer} {
		_, err := f.Ingest(batch)
		require.ErrorContains(t, err, "file too large")
		require.NotErrorIs(t, err, hostapi.ErrInvalid, "a shim sends it again")
	}
	_, err := f.Reviews.SubmitNote(t.Context(), link.NoteRequest{Lease: f.lease, Advisor: "a", EndSeq: before.Events, Note: newInjectionNote(nil)})
	require.Error(t, err)
	require.Empty(t, f.drainCommands(), "what is not on disk is not sent")
	clock.Add(int64(2 * journalRetryDelay))
	f.sweep()
	require.Contains(t, f.getDetails().JournalError, "file too large")

	free()
	clock.Add(int64(2 * journalRetryDelay))
	f.sweep()
	require.Empty(t, f.getDetails().JournalError)
	require.Equal(t, before.Events, f.getDetails().Events)
	require.Equal(t, before.Points[0].ID, f.getDetails().Points[0].ID)
	finish(newInjectionNote(nil))
	require.Len(t, f.confirmDeliveries(), 1)
	for _, batch := range []hostapi.Batch{refused, newcomer} {
		name, err := f.Ingest(batch)
		require.NoError(t, err)
		events, err := f.ListEvents(name, 0)
		require.NoError(t, err)
		require.Equal(t, "Go on.", events[len(events)-1].Text)
	}
}

func TestDeletedWorkspaceIsReportedAndReopened(t *testing.T) {
	f := newPointFixture(t, "echo before > a.txt", "a")
	read := func() link.ToolResult {
		result, err := f.Reviews.CallTool(t.Context(), link.ToolRequest{Lease: f.lease, Name: "read", Arguments: json.RawMessage(`{"path":"a.txt"}`)})
		require.NoError(t, err)
		return result
	}
	edit := newCallEvent("write", map[string]string{"file_path": "a.txt", "content": "x"})
	require.Contains(t, read().Text, "before")

	require.NoError(t, os.RemoveAll(f.info.Dir))
	require.Empty(t, f.decideCall(edit))
	require.NotEmpty(t, f.getDetails().MissedPoints.Reason)
	require.Contains(t, read().Text, "the workspace cannot be read")
	f.runReview("a", newInjectionNote(nil))
	require.Len(t, f.confirmDeliveries(), 1, "the transcript is still reviewed")

	require.NoError(t, os.MkdirAll(f.info.Dir, 0o700))
	f.runShell("git init -q; echo after > a.txt")
	require.Contains(t, read().Text, "after")
	require.Empty(t, f.decideCall(edit))
	points := f.getDetails().Points
	require.Equal(t, "after\n", f.readPointFile(points[len(points)-1].ID, "a.txt"))
}

func TestSweepDelaysDeletionAfterClockJump(t *testing.T) {
	for _, while := range []string{"running", "down"} {
		t.Run(while, func(t *testing.T) {
			f := newPointFixture(t, "echo one > a.txt")
			ended := hostapi.Batch{Session: f.info, Events: []transcript.Event{newUserEvent("hello")}, Ended: true}
			ended.Session.ID = "ended"
			expiredSession, err := f.Ingest(ended)
			require.NoError(t, err)
			f.writeFile("a.txt", "two")
			_, err = f.Points.CreateSnapshot(t.Context(), hostapi.SnapshotRequest{Dir: f.info.Dir})
			require.NoError(t, err)
			clock := f.shiftClock(0)
			if while == "down" {
				clock.Store(int64(year))
			}
			f.simulateCrash()
			names, refs := f.ListSessionNames(), f.listStoredPoints()

			for _, shift := range []time.Duration{year, year + clockJumpGracePeriod/2, 0, 2 * clockJumpGracePeriod} {
				clock.Store(int64(shift))
				f.sweep()
				require.Equal(t, names, f.ListSessionNames())
				require.Equal(t, refs, f.listStoredPoints())
			}
			for _, shift := range []time.Duration{year, year + clockJumpGracePeriod} {
				clock.Store(int64(shift))
				f.sweep()
			}
			require.NotContains(t, f.ListSessionNames(), expiredSession, "a time that persists is trusted")
			require.Equal(t, v1alpha1.PhaseRunning, f.getDetails().Phase)
			require.Contains(t, f.listStoredPoints(), f.getDetails().Points[0].ID)
		})
	}
}

func TestSweepDeletesNothingAcrossRestartsWithWrongClock(t *testing.T) {
	f := newPointFixture(t, "echo one > a.txt")
	ended := hostapi.Batch{Session: f.info, Events: []transcript.Event{newUserEvent("hello")}, Ended: true}
	ended.Session.ID = "ended"
	kept, err := f.Ingest(ended)
	require.NoError(t, err)
	taken, err := f.Points.CreateSnapshot(t.Context(), hostapi.SnapshotRequest{Dir: f.info.Dir})
	require.NoError(t, err)

	var warned atomic.Bool
	f.options.Log = funcr.New(func(_, line string) {
		warned.CompareAndSwap(false, strings.Contains(line, "The clock has moved"))
	}, funcr.Options{})
	clock := f.shiftClock(year)
	for range 3 {
		f.simulateCrash()
		f.sendEvents(newUserEvent("this is stored with the wrong date"))
		clock.Add(-int64(time.Minute)) // a small correction does not make the time trusted
		f.sweep()
		require.Contains(t, f.ListSessionNames(), kept)
		require.Contains(t, f.listStoredPoints(), taken.Point.ID)
		clock.Add(int64(2 * clockJumpGracePeriod))
	}
	require.True(t, warned.Load())
}

func TestDeliveryIsNotDelayedByBackwardClockJump(t *testing.T) {
	f := newFixture(t, "a", "slow")
	clock := f.shiftClock(0)
	f.simulateCrash()
	f.sendEvents(newUserEvent("add search"), turnCompletedEvent)
	f.runReview("a", advice.Note{Text: "The query is built by concatenation.", Severity: advice.Concern})
	require.Empty(t, f.drainCommands(), "it waits for the other advisor")

	clock.Store(-int64(year))
	f.sendEvents()
	clock.Add(int64(time.Minute))
	f.sendEvents()
	require.Len(t, f.confirmDeliveries(), 1)
}

func TestIngestRejectsEventsOverLimitAsUnreviewed(t *testing.T) {
	f := newFixture(t)
	f.sendEvents(newUserEvent("hello"))
	for range 2 {
		_, err := f.Ingest(hostapi.Batch{Session: f.info, Events: slices.Repeat([]transcript.Event{newUserEvent("more")}, maxEvents)})
		require.ErrorIs(t, err, hostapi.ErrInvalid)
		require.ErrorContains(t, err, "limit of 200000 events")
	}
	record := f.getDetails()
	require.EqualValues(t, 1, record.Events)
	require.Len(t, record.Unreviewed, 1)
	require.Contains(t, record.Unreviewed[0].Reason, "start a new one")
}

func TestIngestRejectsOnlyNewSessionsAtSessionLimit(t *testing.T) {
	f := newFixture(t)
	f.env.openJournalCount.Add(maxOpenSessions - 1) // simulates the other sessions
	other := hostapi.Batch{Session: f.info}
	other.Session.ID = "two"
	_, err := f.Ingest(other)
	require.ErrorContains(t, err, "2000 sessions are open, limit is 2000")
	f.sendEvents(newUserEvent("still here"))

	require.NoError(t, f.DeleteSession(f.name))
	_, err = f.Ingest(other)
	require.NoError(t, err)
}

// The state is kept in memory, and copied for each watcher, so it must not grow with the session.
func TestStateSizeIsBounded(t *testing.T) {
	f := newFixture(t, "a")
	s, err := f.sessions.get(f.name)
	require.NoError(t, err)
	sizeAfter := func(rounds int) int {
		require.NoError(t, s.update(func() error {
			for range rounds {
				s.state.LastAppliedSeq++
				text := strings.Repeat("word ", 20)
				s.state.FindingStore.Submit(advice.Submission{Note: advice.Note{Text: text}, Source: "a", Key: time.Unix(s.state.LastAppliedSeq, 0).String(), EndSeq: s.state.LastAppliedSeq}, f.Now())
				s.state.FindingStore.Flush(s.delivery.prepareContext()) // and no receipt ever comes
				s.advisors.applyReport(link.ProgressReport{
					Advisor: "a", EndSeq: s.state.LastAppliedSeq, UnreviewedCodes: message.Verbatim(time.Unix(s.state.LastAppliedSeq, 0).String()), ActivityCodes: message.Verbatim(text),
					Evaluation: &advice.Evaluation{Advice: text}, SaveProposal: &link.Proposal{Text: text},
				})
			}
			return nil
		}))
		saved, err := json.Marshal(&s.state)
		require.NoError(t, err)
		return len(saved)
	}
	f.Points.WaitForJobs()
	full := sizeAfter(600)
	require.InEpsilon(t, full, sizeAfter(600), 0.05)
	t.Logf("with every list full, the state has %d bytes", full)
}

func TestDamagedEventFailsEveryOpen(t *testing.T) {
	f := newFixture(t)
	f.sendEvents(newUserEvent("first"), newUserEvent("unmistakable"), newUserEvent("last"))
	f.Close()
	path := filepath.Join(f.Home.Journals(), f.name+journalSuffix)
	stored, err := os.ReadFile(path)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(path, bytes.ReplaceAll(stored, []byte("unmistakable"), []byte(`un"istakable`)), 0o600))

	f.Host, err = New(f.options)
	require.NoError(t, err)
	s, err := f.sessions.get(f.name)
	require.NoError(t, err)
	require.Error(t, pointSession{s}.Update(func() error { return nil }), "as when pruning adopts a point")

	_, err = f.Ingest(hostapi.Batch{Session: f.info, Events: []transcript.Event{newUserEvent("more")}})
	require.ErrorContains(t, err, "event 2 is damaged")
	require.Contains(t, f.getDetails().JournalError, "event 2 is damaged")
}
