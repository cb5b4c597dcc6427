package review

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/link"
	"wardcouncil.io/ward/internal/message"
	"wardcouncil.io/ward/test/scripted"
)

// failingSharedMemory is a SharedMemory whose API server is unavailable.
type failingSharedMemory struct{ SharedMemory }

func (failingSharedMemory) Propose(context.Context, string, v1alpha1.LessonSpec, int) (message.Message, error) {
	return nil, errors.New("the API is down")
}

func TestFailedProposalIsSubmittedByNextSupervisor(t *testing.T) {
	const lesson = "Migrations run twice in staging, so each must be idempotent."
	f := newFixture(t, scripted.Sequence(scripted.Use("advise", map[string]string{"note": "", "lesson": lesson}), noFindingsReply), "security")
	proposed := f.enableMemory()
	library := f.pool.SharedMemory
	f.pool.SharedMemory = failingSharedMemory{library}
	f.start().runBillingTurns(1)
	f.supervisor.Stop()
	require.Contains(t, f.getActivityText(), "lesson not submitted yet (the API is down)")
	require.Empty(t, proposed())

	f.pool.SharedMemory = library
	f.start().waitUntilIdle()
	require.Len(t, proposed(), 1)
	require.Equal(t, lesson, proposed()[0].Spec.Text)
	leaseResponse, err := f.host.Reviews.AcquireLease(t.Context(), link.LeaseRequest{Session: f.name})
	require.NoError(t, err)
	require.Empty(t, leaseResponse.Proposals)
}
