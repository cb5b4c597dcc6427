package review

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/link"
	"wardcouncil.io/ward/internal/model/chat"
)

// cliHost answers each relayed call itself, with the largest usage that a worker accepts.
type cliHost struct {
	link.Host
	runsCLI bool
}

func (h cliHost) AcquireLease(ctx context.Context, request link.LeaseRequest) (link.LeaseResponse, error) {
	leaseResponse, err := h.Host.AcquireLease(ctx, request)
	leaseResponse.RunsCLI = h.runsCLI
	return leaseResponse, err
}

func (cliHost) RelayModelCall(_ context.Context, request link.RelayRequest) (link.RelayReply, error) {
	usage := chat.Usage{Input: computeMaxUsage(request.Request, v1alpha1.ModelSpec{Provider: request.Provider}).Tokens}
	return link.RelayReply{Reply: chat.Reply{Usage: usage, Message: chat.Message{Parts: []chat.Part{{Text: "Nothing to report."}}}}}, nil
}

func newCLIFixture(t *testing.T) *fixture {
	f := newFixture(t, replyAlways(noFindingsReply), "a")
	f.model.Spec.Provider, f.model.Spec.BaseURL = v1alpha1.ProviderClaudeCLI, ""
	return f
}

func (f *fixture) startOn(host link.Host) {
	supervisor, err := Start(f.t.Context(), host, f.name, f.pool, f.buildPlan())
	require.NoError(f.t, err)
	f.t.Cleanup(supervisor.Stop)
	f.supervisor = supervisor
}

func TestCLIProviderNeedsConsent(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	f := newCLIFixture(t).start()
	f.ingestAndWait(buildTurn("first")...)
	assert.Equal(t, v1alpha1.AdvisorNoModel, f.getProgress("a").State)
	assert.Contains(t, f.getProgress("a").UnreviewedCause, "ward allow provider claude-cli")
}

func TestCLIProviderIsNotSentToOlderHost(t *testing.T) {
	f := newCLIFixture(t)
	f.startOn(cliHost{Host: f.host.Reviews})
	f.ingestAndWait(buildTurn("first")...)
	assert.Contains(t, f.getProgress("a").UnreviewedCause, "upgrade Ward")
}

func TestCLIProviderHasDefaultDailyLimit(t *testing.T) {
	f := newCLIFixture(t)
	f.startOn(cliHost{Host: f.host.Reviews, runsCLI: true})
	for index := range defaultCLIDailyTokens / cliOverheadTokens {
		f.ingestAndWait(buildTurn(formatNumber("request %d", index))...)
	}
	progress := f.getProgress("a")
	assert.Equal(t, v1alpha1.AdvisorOverBudget, progress.State)
	assert.InDelta(t, defaultCLIDailyTokens*0.95, progress.Spend.Tokens(), defaultCLIDailyTokens*0.05)

	f.council.Budget.DailyTokens = 2 * defaultCLIDailyTokens
	f.applyConfig()
	f.ingestAndWait(buildTurn("after the limit was raised")...)
	assert.Equal(t, progress.Reviews+1, f.getProgress("a").Reviews)
}
