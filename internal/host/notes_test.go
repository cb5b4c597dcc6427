package host

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/internal/advice"
	"wardcouncil.io/ward/internal/link"
	"wardcouncil.io/ward/internal/model/chat"
)

func (f *fixture) submitNote(advisor, closes string, note advice.Note) link.ToolResult {
	f.t.Helper()
	result, err := f.Reviews.SubmitNote(f.t.Context(), link.NoteRequest{Lease: f.lease, Advisor: advisor, EndSeq: f.getDetails().Events, Closes: closes, Note: note, ReviewID: "review", Turn: 1})
	require.NoError(f.t, err)
	return result
}

func (f *fixture) listStates() (states []advice.State) {
	for _, finding := range f.getDetails().Findings {
		states = append(states, finding.State)
	}
	return states
}

func TestSubmitNoteRepairsNearQuote(t *testing.T) {
	for _, quoted := range []string{`db.Query("SELECT * FROM t ...`, "4\t\tdb.Query(\"SELECT", "+\tdb.Query(\"SELECT", "`db.Query(\"SELECT`", `db.Query("SELECT * FROM t WHERE n = '" + name)`} {
		f := newFixture(t, "a")
		f.writeFile("a.go", unsafeCode)
		f.sendEvents(newUserEvent("add search"))
		assert.Equal(t, "Filed as f1.", f.runReview("a", newInjectionNote(&advice.Evidence{Path: "b/a.go", Line: 1, Quote: quoted}))[0].Text)
		expected := &advice.Evidence{Path: "a.go", Line: 4, EndLine: 4, Quote: strings.TrimSpace(strings.Split(unsafeCode, "\n")[3])}
		assert.Equal(t, expected, f.getDetails().Findings[0].Evidence, quoted)
	}
}

func TestLineWithoutQuoteIsUnconfirmed(t *testing.T) {
	f := newFixture(t, "a")
	f.configure(enableToolGate)
	f.writeFile("a.go", unsafeCode)
	f.sendEvents(newUserEvent("add search"))
	f.runReview("a", newInjectionNote(&advice.Evidence{Path: "a.go", Line: 1}))
	delivery := f.confirmDeliveries()[0]
	assert.Equal(t, "steer", delivery.WhenRunning)
	assert.NotContains(t, delivery.Text, "a.go:1")
	assert.Zero(t, f.decideCall(listFilesCall))
}

func TestClosesKeepsNewPoint(t *testing.T) {
	for text, expected := range map[string][]advice.State{
		"The concatenation is gone, but the new format string still lets name inject SQL.": {advice.Fixed, advice.Open},
		"Fixed: the query now binds the name.":                                             {advice.Fixed},
		"":                                                                                 {advice.Fixed},
	} {
		f := newFixture(t, "a")
		f.sendEvents(newUserEvent("add search"))
		f.runReview("a", newInjectionNote(nil))
		f.confirmDeliveries()
		f.sendEvents(newEditEvent("a.go"))
		f.submitNote("a", "f1", advice.Note{Text: text, Severity: advice.Blocker})
		assert.Equal(t, expected, f.listStates(), text)
	}
}

func TestMergedFindingStandsUntilEverySourceClosesIt(t *testing.T) {
	f := newFixture(t, "a", "b")
	f.sendEvents(newUserEvent("add search"))
	f.runReview("a", newInjectionNote(nil))
	f.runReview("b", newInjectionNote(nil))
	f.confirmDeliveries()
	f.sendEvents(newEditEvent("a.go"))
	assert.Contains(t, f.submitNote("b", "f1", advice.Note{}).Text, "stands until a closes it")
	f.simulateCrash()
	assert.Equal(t, []advice.State{advice.Delivered}, f.listStates())
	f.submitNote("a", "f1", advice.Note{})
	assert.Equal(t, []advice.State{advice.Fixed}, f.listStates())
}

func TestBlockerWithholdsAcceptance(t *testing.T) {
	acceptance := advice.Note{Acceptance: advice.Completed}
	f := newFixture(t, "a", "b")
	f.sendEvents(newUserEvent("add search"), turnCompletedEvent)
	assert.Equal(t, "Filed as f1.", f.submitNote("a", "", acceptance).Text)
	contradictory := newInjectionNote(nil)
	contradictory.Acceptance = advice.Completed
	f.runReview("b", contradictory)
	assert.Contains(t, f.runReview("a", acceptance)[0].Text, "while the blocker f2 stands")

	deliveries := f.confirmDeliveries()
	require.Len(t, deliveries, 1)
	assert.Contains(t, deliveries[0].Text, `severity="blocker"`)
	assert.NotContains(t, deliveries[0].Text, "Commit this state")
}

func TestInvalidRewindKeepsBlocker(t *testing.T) {
	f := newFixture(t, "a")
	f.sendEvents(newUserEvent("add search"))
	note := newInjectionNote(nil)
	note.RewindTo = "0000dead"
	assert.Contains(t, f.runReview("a", note)[0].Text, "Filed as f1. It has no rewind")
	assert.Len(t, f.confirmDeliveries(), 1)
}

func TestSavedReviewsAreBoundedAndDeletedWithSession(t *testing.T) {
	f := newFixture(t, "a")
	saveReview := func(prompt string, findingIDs ...string) {
		_, err := f.Reviews.SaveReview(t.Context(), link.SaveReviewRequest{
			Lease: f.lease, Advisor: "a", FindingIDs: findingIDs, Messages: []chat.Message{{Role: chat.RoleUser, Parts: []chat.Part{{Text: prompt}}}},
		})
		require.NoError(t, err)
	}
	saveReview(strings.Repeat("some text\n", maxReviewPromptBytes/9), "f1")
	for range 201 {
		saveReview("short")
	}
	f.simulateCrash()
	summaries, err := f.ListReviews(f.name)
	require.NoError(t, err)
	require.Len(t, summaries, 200)
	assert.Equal(t, []string{"r1", "r4"}, []string{summaries[0].ID, summaries[1].ID}, "a review with a finding is evicted last")
	reviews, err := f.GetReviews(f.name, "f1")
	require.NoError(t, err)
	assert.LessOrEqual(t, len(reviews[0].Messages[1].Text), maxReviewPromptBytes)
	assert.Contains(t, reviews[0].Messages[1].Text, "bytes cut")
	_, err = f.GetReviews(f.name, "../r2")
	require.ErrorContains(t, err, "no finding or stored review")

	require.NoError(t, f.DeleteSession(f.name))
	entries, err := os.ReadDir(f.Home.Path("reviews"))
	require.NoError(t, err)
	assert.Empty(t, entries)
}
