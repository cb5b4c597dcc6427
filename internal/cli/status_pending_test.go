package cli

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/hostapi"
)

func TestSessionStatusShowsPendingEvents(t *testing.T) {
	var details hostapi.SessionDetails
	details.Events = 10
	details.Advisors = []v1alpha1.AdvisorProgress{{Name: "slow", Backlog: 8}, {Name: "failing", Backlog: 3, Message: "HTTP 500"}}
	assert.Equal(t, "3 (8 pending)", buildSessionStatus(details).formatUnreviewed())
}
