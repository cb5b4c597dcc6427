package host

import (
	"testing"

	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/advice"
	"wardcouncil.io/ward/internal/link"
	"wardcouncil.io/ward/internal/transcript"
)

func TestRecheckIsRequestedForEachFinding(t *testing.T) {
	f := newFixture(t, "a")
	f.writeFile("a.go", unsafeCode)
	f.writeFile("b.go", "package b\n\nconst port = 22\n")
	f.sendEvents(newUserEvent("add search"), newEditEvent("a.go"))
	_, release := f.startReview("a")
	f.sendEvents(newEditEvent("a.go"))
	f.writeFile("a.go", safeCode)
	release(newInjectionNote(newQuoteEvidence()), advice.Note{Text: "That is the port of SSH.", Evidence: &advice.Evidence{Path: "b.go", Quote: "port = 22"}})
	f.runReview("a")

	f.writeFile("b.go", "package b\n")
	f.sendEvents(turnCompletedEvent)
	events, err := f.ListEvents(f.name, f.getDetails().Events-1)
	require.NoError(t, err)
	require.Equal(t, transcript.ReviewRequest, events[0].Type)
}

func TestRecheckKeepsFindingOmittedFromPrompt(t *testing.T) {
	f := newFixture(t, "a")
	f.writeFile("a.go", unsafeCode)
	f.sendEvents(newUserEvent("add search"))
	f.runReview("a", newInjectionNote(newQuoteEvidence()))
	f.writeFile("a.go", safeCode)
	f.sendEvents(transcript.Event{Type: transcript.Receipt, ID: f.confirmDeliveries()[0].Message.ID}, turnCompletedEvent)

	reviewContext, _ := f.startReview("a")
	require.True(t, reviewContext.Findings[0].Recheck)
	f.reportProgress(link.ProgressReport{Advisor: "a", State: v1alpha1.AdvisorWatching, EndSeq: f.getDetails().Events, Reviewed: true, OmittedFindingIDs: []string{"f1"}})
	require.Equal(t, advice.Delivered, f.getDetails().Findings[0].State)
}
