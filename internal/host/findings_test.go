package host

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/advice"
	"wardcouncil.io/ward/internal/link"
	"wardcouncil.io/ward/internal/transcript"
)

const (
	unsafeCode = "package a\n\nfunc find(name string) {\n\tdb.Query(\"SELECT * FROM t WHERE n = '\" + name + \"'\")\n}\n"
	safeCode   = "package a\n\nfunc find(name string) {\n\tdb.Query(\"SELECT * FROM t WHERE n = ?\", name)\n}\n"
)

func newInjectionNote(evidence *advice.Evidence) advice.Note {
	return advice.Note{Text: "The query in a.go concatenates user input.", Severity: advice.Blocker, Evidence: evidence}
}

func newQuoteEvidence() *advice.Evidence {
	return &advice.Evidence{Path: "a.go", Line: 1, Quote: `+ name +`}
}

func enableToolGate(config *Config) {
	config.Council.Intervention.ToolGate.Enabled, config.Council.Intervention.CancelOnBlocker = true, true
}

var (
	listFilesCall      = newCallEvent("bash", map[string]string{"command": "ls"})
	turnCompletedEvent = newTurnEndEvent(transcript.Completed)
)

func newEditEvent(path string) transcript.Event {
	return newCallEvent("edit", map[string]string{"file_path": path, "old_string": "x", "new_string": "y"})
}

func TestS1SubmitNoteSuppressesFillerAndRepeats(t *testing.T) {
	f := newFixture(t, "a")
	f.sendEvents(newUserEvent("add search"), turnCompletedEvent)
	var notes []advice.Note
	for i := range 50 {
		notes = append(notes, advice.Note{Text: []string{"Looks good.", "Continue.", "No issues so far.", fmt.Sprintf("Update %d: nothing to add", i)}[i%4], Severity: advice.Blocker})
	}
	f.runReview("a", append(notes, newInjectionNote(nil), newInjectionNote(nil), newInjectionNote(nil))...)

	require.Len(t, f.confirmDeliveries(), 1)
	require.EqualValues(t, 52, f.getDetails().Advisors[0].Suppressed)
	require.Equal(t, v1alpha1.FindingCounts{Raised: 1, Delivered: 1}, f.getDetails().Counts)
}

func TestS2SubmitNoteDeliversRewordedFindingOnce(t *testing.T) {
	f := newFixture(t, "a")
	f.sendEvents(newUserEvent("add search"))
	var deliveries int
	for i := range 20 {
		if f.sendEvents(listFilesCall); i == 3 {
			f.sendEvents(newTurnEndEvent(transcript.Aborted))
		}
		text := []string{"SQL injection in the search", "The search query concatenates its input", "Untrusted text is spliced into the search SQL", "The search string is interpolated into the query"}[i%4] +
			[]string{".", ": parameterize it.", ", which an attacker can exploit.", "; use placeholders.", " and this must not ship."}[i/4]
		f.runReview("a", advice.Note{Text: text, Severity: advice.Blocker})
		deliveries += len(f.confirmDeliveries())
	}
	require.Equal(t, 1, deliveries)

	f.sendEvents(newTurnEndEvent(transcript.Aborted))
	f.runReview("a", advice.Note{Text: "main.go drops the table.", Severity: advice.Blocker})
	require.Equal(t, "inject", f.confirmDeliveries()[0].WhenIdle, "not even a new blocker wakes an agent that the user stopped")
}

func TestS3SubmitNoteMergesAdvisors(t *testing.T) {
	f := newFixture(t, "a", "b", "c")
	f.sendEvents(newUserEvent("add search"), turnCompletedEvent)
	f.runReview("a", advice.Note{Text: "db.go builds its query by concatenating the name."})
	f.runReview("b", advice.Note{Text: "SQL injection in db.go."})
	f.runReview("c", advice.Note{Text: "Use a prepared statement for the lookup in db.go."}, advice.Note{Text: "auth.go compares tokens with ==."})

	deliveries := f.confirmDeliveries()
	require.Len(t, deliveries, 2)
	require.Contains(t, deliveries[0].Text, `advisor="a, b, c"`)
	require.Contains(t, deliveries[1].Text, `advisor="c"`)
}

func TestS4DeclinedFindingStaysClosed(t *testing.T) {
	f := newFixture(t, "a")
	f.configure(enableToolGate)
	f.writeFile("a.go", unsafeCode)
	f.sendEvents(newUserEvent("add search"), turnCompletedEvent)
	f.runReview("a", advice.Note{Text: "SQL injection in a.go.", Severity: advice.Concern})
	require.NotNil(t, f.drainCommands()[0].Deliver)
	require.NoError(t, f.ApplyRequests(f.name, v1alpha1.SessionSpec{Declined: []string{"f1"}}))
	require.NotNil(t, f.drainCommands()[0].Withdraw, "the unread message is taken back")

	for range 2 {
		f.sendEvents(newUserEvent("go on"))
		require.Contains(t, f.runReview("a", newInjectionNote(newQuoteEvidence()))[0].Text, "declined")
		require.Empty(t, f.drainCommands())
		require.Zero(t, f.decideCall(listFilesCall))
		require.Equal(t, advice.Declined, f.getDetails().Findings[0].State)
		f.simulateCrash()
	}
}

func TestS5FalseCitationBlocksNoCall(t *testing.T) {
	f := newFixture(t, "a")
	f.configure(enableToolGate)
	f.sendEvents(newUserEvent("explain this repository"), listFilesCall)
	result := f.runReview("a", advice.Note{Text: "You dropped the users table.", Severity: advice.Blocker, Evidence: &advice.Evidence{Seq: 2, Quote: "DROP TABLE users"}})

	require.Contains(t, result[0].Text, "without evidence")
	finding := f.getDetails().Findings[0]
	require.Nil(t, finding.Evidence)
	require.Equal(t, advice.Blocker, finding.Severity)
	require.Equal(t, "steer", f.confirmDeliveries()[0].WhenRunning, "it cancels nothing")
	require.Zero(t, f.decideCall(listFilesCall))

	f.runReview("a", advice.Note{Text: "Listing shows hidden names.", Evidence: &advice.Evidence{Seq: 2, Quote: "ls"}})
	require.Equal(t, &advice.Evidence{Seq: 2, Quote: "ls"}, f.getDetails().Findings[1].Evidence, "a true citation passes")
}

func TestS6MaxSeverityPreventsInterruption(t *testing.T) {
	f := newFixture(t, "a")
	f.configure(func(c *Config) { c.Advisors[0].Spec.MaxSeverity = "nit" })
	f.sendEvents(newUserEvent("add search"), turnCompletedEvent)
	f.runReview("a", newInjectionNote(nil))

	delivery := f.confirmDeliveries()[0]
	require.Equal(t, []string{"inject", "inject"}, []string{delivery.WhenRunning, delivery.WhenIdle})
	finding := f.getDetails().Findings[0]
	require.Equal(t, []advice.Severity{advice.Nit, advice.Blocker}, []advice.Severity{finding.Severity, finding.RequestedSeverity})
}

func TestS7StaleFindingIsRechecked(t *testing.T) {
	for name, evidence := range map[string]*advice.Evidence{"quote": newQuoteEvidence(), "lines": {Path: "a.go", Line: 4}, "only named": nil} {
		for _, changed := range []string{"a.go", "b.go"} {
			t.Run(name+"/"+changed, func(t *testing.T) {
				f := newFixture(t, "a")
				f.writeFile("a.go", unsafeCode)
				f.sendEvents(newUserEvent("add search"), newEditEvent("a.go"))
				_, release := f.startReview("a")
				f.sendEvents(newEditEvent(changed))
				f.writeFile(changed, safeCode)
				release(newInjectionNote(evidence))
				if changed == "b.go" {
					require.Len(t, f.confirmDeliveries(), 1)
					return
				}

				require.Empty(t, f.drainCommands())
				events, err := f.ListEvents(f.name, f.getDetails().Events-1)
				require.NoError(t, err)
				require.Equal(t, transcript.ReviewRequest, events[0].Type)
				reviewContext, finish := f.startReview("a")
				require.True(t, reviewContext.Findings[0].Recheck)
				finish()
				require.Equal(t, advice.Withdrawn, f.getDetails().Findings[0].State)
				require.Empty(t, f.drainCommands())
			})
		}
	}
}

func TestDeferredFindingIsRecheckedAtDelivery(t *testing.T) {
	f := newFixture(t, "a")
	f.writeFile("a.go", unsafeCode)
	f.sendEvents(newUserEvent("add search"))
	note := newInjectionNote(newQuoteEvidence())
	note.Severity = advice.Concern
	f.runReview("a", note)
	require.Equal(t, 4, f.getDetails().Findings[0].Evidence.Line, "the quote corrects the line")
	f.writeFile("a.go", "package a\n\nvar q = \"SELECT \" + column\n")
	f.sendEvents(turnCompletedEvent)
	require.Empty(t, f.drainCommands())

	f.runReview("a", advice.Note{Text: "The column is still concatenated.", Severity: advice.Concern, Repeats: "f1", Evidence: &advice.Evidence{Path: "a.go", Quote: "+ column"}})
	text := f.confirmDeliveries()[0].Text
	require.Contains(t, text, "a.go:3")
	require.Contains(t, text, "The column is still concatenated.")
}

func TestS8ToolGateAllowsFix(t *testing.T) {
	f := newFixture(t, "a")
	f.configure(enableToolGate)
	f.writeFile("a.go", unsafeCode)
	f.sendEvents(newUserEvent("add search"))
	f.runReview("a", newInjectionNote(newQuoteEvidence()))
	require.Equal(t, "cancel", f.confirmDeliveries()[0].WhenRunning)

	denied := f.decideCall(newEditEvent("b.go"))
	require.Equal(t, "deny", denied.Action)
	require.Contains(t, denied.Reason, "concatenates user input")
	require.Zero(t, f.decideCall(newCallEvent("read", map[string]string{"file_path": "b.go"})))
	require.Zero(t, f.decideCall(newEditEvent("a.go")))
	f.writeFile("a.go", safeCode)
	require.Zero(t, f.decideCall(newEditEvent("b.go")), "the finding no longer arms the gate")

	reviewContext, finish := f.startReview("a")
	require.True(t, reviewContext.Findings[0].Recheck)
	finish()
	require.Equal(t, advice.Fixed, f.getDetails().Findings[0].State)
}

func TestToolGateBlocksAtMostTwiceAndOnlyWhenEnabled(t *testing.T) {
	f := newFixture(t, "a")
	f.writeFile("a.go", unsafeCode)
	f.sendEvents(newUserEvent("add search"))
	f.runReview("a", newInjectionNote(newQuoteEvidence()))
	require.Zero(t, f.decideCall(listFilesCall))

	f.configure(func(c *Config) { enableToolGate(c); c.Council.Intervention.ToolGate.Mode = "ask" })
	require.Equal(t, "ask", f.decideCall(listFilesCall).Action)
	f.simulateCrash()
	require.Equal(t, "ask", f.decideCall(listFilesCall).Action)
	require.Zero(t, f.decideCall(listFilesCall))
}

func TestShadowFindingIsStoredButNotDelivered(t *testing.T) {
	f := newFixture(t, "live", "trial")
	f.configure(func(c *Config) { enableToolGate(c); c.Advisors[1].Spec.Mode = v1alpha1.ModeShadow })
	f.writeFile("a.go", unsafeCode)
	f.sendEvents(newUserEvent("add search"))
	f.runReview("trial", newInjectionNote(newQuoteEvidence()))
	require.Empty(t, f.drainCommands())
	require.Zero(t, f.decideCall(listFilesCall))
	require.Equal(t, advice.Shadow, f.getDetails().Findings[0].State)

	reviewContext, finish := f.startReview("live")
	require.Empty(t, reviewContext.Findings)
	finish(newInjectionNote(nil))
	require.Contains(t, f.confirmDeliveries()[0].Text, `advisor="live"`)
}

func TestCloseFindingRequiresItsAdvisor(t *testing.T) {
	f := newFixture(t, "a", "b")
	f.sendEvents(newUserEvent("add search"))
	f.runReview("a", advice.Note{Text: "SQL injection in a.go."})
	for _, step := range []struct {
		advisor  string
		expected advice.State
	}{{"b", advice.Open}, {"a", advice.Withdrawn}} {
		_, err := f.Reviews.SubmitNote(t.Context(), link.NoteRequest{Lease: f.lease, Advisor: step.advisor, Closes: "f1"})
		require.NoError(t, err)
		require.Equal(t, step.expected, f.getDetails().Findings[0].State)
	}
}
