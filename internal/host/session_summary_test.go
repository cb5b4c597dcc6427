package host

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestListSessionSummariesCountsFindingsNewestFirst(t *testing.T) {
	f := newFixture(t, "a")
	f.sendEvents(newUserEvent("add search"), turnCompletedEvent)
	f.runReview("a", newInjectionNote(nil))
	require.Len(t, f.confirmDeliveries(), 1)
	earlier := f.getDetails()
	f.info.ID = "two"
	f.sendEvents(newUserEvent("add a cart"))

	summaries := f.ListSessionSummaries()
	require.Len(t, summaries, 2)
	require.Equal(t, []string{f.name, earlier.Name}, []string{summaries[0].Name, summaries[1].Name})
	require.Len(t, earlier.Findings, 1)
	require.Equal(t, earlier.Counts, summaries[1].Counts)
	require.Empty(t, summaries[1].Findings)
	require.Empty(t, summaries[1].Activity)
}
