package formats

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/internal/host/reviewlog"
	"wardcouncil.io/ward/internal/hostapi"
)

func TestReviewSampleStillLoads(t *testing.T) {
	AssertFields(t, "testdata/review.fields", hostapi.Review{})
	store := reviewlog.NewStore("testdata/reviews")
	summaries, err := store.List()
	require.NoError(t, err)
	require.Len(t, summaries, 1)
	assert.Equal(t, []string{"f1"}, summaries[0].FindingIDs)
	review, err := store.Read(summaries[0])
	require.NoError(t, err)
	assert.Equal(t, []hostapi.ReviewMessage{{Role: "user", Text: "Review update 1."}, {Role: "assistant", Text: `advise {"note":"Bind the name."}`}}, review.Messages)
}
