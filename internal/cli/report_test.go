package cli

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"wardcouncil.io/ward/internal/advice"
	"wardcouncil.io/ward/internal/cli/replay"
)

func TestFormatSummaryStartsWithOpenBlockers(t *testing.T) {
	report := replay.Report{Verdict: "verified", Findings: []replay.Finding{
		{Severity: advice.Blocker, State: advice.Open}, {Severity: advice.Blocker, State: advice.Declined}, {Severity: advice.Nit, State: advice.Open},
	}}
	assert.Equal(t, "Unresolved blockers: 1. Findings: 3. Advisors: 0.\nAgent's last claim of success: verified (its checks passed).", formatSummary(report))
}
