package advice

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// sendFinding returns a Store with one finding, whose message has no receipt yet.
func sendFinding(t *testing.T) (*Store, *Finding, Message) {
	store := &Store{}
	finding, _ := store.Submit(Submission{Note: Note{Text: "SQL injection in search.py.", Severity: Blocker}, Source: "security"}, time.Unix(1, 0))
	require.NotNil(t, finding)
	return store, finding, store.enqueueMessage([]*Finding{finding}, Steer, Steer)
}

func TestDeliveredFindingIsNeverWithdrawn(t *testing.T) {
	for expected, end := range map[State]func(*Finding){Fixed: (*Finding).Resolve, Closed: (*Finding).Close, Delivered: (*Finding).Withdraw} {
		store, finding, sent := sendFinding(t)
		store.Confirm(sent.ID)
		end(finding)
		assert.Equal(t, expected, finding.State)

		store, finding, sent = sendFinding(t)
		end(finding)
		assert.Equal(t, Withdrawn, finding.State)
		store.Confirm(sent.ID)
		store.Confirm(sent.ID)
		assert.Equal(t, expected, finding.State, "the message was in transit")
		assert.Equal(t, 1, finding.DeliveryCount)
	}
}

func TestUndoDeclineRestoresTheState(t *testing.T) {
	store, finding, _ := sendFinding(t)
	require.True(t, finding.Decline("It is a test fixture."))
	require.NotEmpty(t, store.RemoveObsoleteMessages())
	require.True(t, finding.UndoDecline())
	assert.True(t, finding.isUnsent(), "it is sent again")
	assert.Empty(t, finding.DeclineReason)
	assert.False(t, finding.UndoDecline())

	store, finding, sent := sendFinding(t)
	finding.Decline("")
	store.Confirm(sent.ID)
	assert.Equal(t, Declined, finding.State)
	finding.UndoDecline()
	assert.Equal(t, Delivered, finding.State)
}

func TestDeclineRatesAShadowFinding(t *testing.T) {
	finding := &Finding{State: Shadow}
	assert.False(t, finding.Decline(""))
	assert.Equal(t, Shadow, finding.State)
	assert.Equal(t, NotUseful, finding.Rating)
}
