package host

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/api/v1alpha1"
)

func TestStopReportsAdvisorOverLimitOnce(t *testing.T) {
	f := newFixture(t, "a11y", "security")
	f.configure(func(config *Config) { config.Council.MaxAdvisors, config.Advisors[1].Spec.Priority = 1, 1 })
	getNotice := func() string {
		f.sendEvents(newUserEvent("Go on."))
		_, notice := f.stopWithMessage("Which file?")
		return notice
	}
	assert.Contains(t, getNotice(), "maxAdvisors is 1, so these advisors do not review this session: a11y")
	assert.Empty(t, getNotice())
}

func TestRequiredAdvisorIgnoresPause(t *testing.T) {
	f := newFixture(t, "security", "style")
	f.configure(func(config *Config) { config.Advisors[0].Spec.Required = true })
	require.NoError(t, f.ApplyRequests(f.name, v1alpha1.SessionSpec{Paused: v1alpha1.Names{"*", "security"}}))
	advisors := f.getDetails().Advisors
	assert.True(t, advisors[0].Required)
	assert.Equal(t, []v1alpha1.AdvisorState{v1alpha1.AdvisorWatching, v1alpha1.AdvisorPaused}, []v1alpha1.AdvisorState{advisors[0].State, advisors[1].State})
}
