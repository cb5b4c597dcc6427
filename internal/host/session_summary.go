package host

import (
	"cmp"
	"slices"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/advice"
	"wardcouncil.io/ward/internal/evidence"
	"wardcouncil.io/ward/internal/home"
	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/transcript"
)

// GetSessionDetails returns a copy of a session's state.
func (h *Host) GetSessionDetails(name string) (details hostapi.SessionDetails, err error) {
	err = h.sessions.read(name, func(s *session) {
		details = s.buildSummary()
		details.Evaluations, details.Points, details.Activity = slices.Clone(s.state.Evaluations), slices.Clone(s.state.Points), s.activity.render()
		details.Summaries = s.checks.ListSummaries()
		for _, finding := range s.state.FindingStore.Findings {
			details.Findings = append(details.Findings, *finding)
		}
	})
	return details, err
}

// ListSessionSummaries returns each session's details without the findings, evaluations, activity and points, which
// are most of their size. The most recently active session is first.
func (h *Host) ListSessionSummaries() []hostapi.SessionDetails {
	summaries := []hostapi.SessionDetails{}
	for _, s := range h.sessions.list() {
		s.read(func() { summaries = append(summaries, s.buildSummary()) })
	}
	slices.SortFunc(summaries, func(a, b hostapi.SessionDetails) int {
		return cmp.Or(b.LastActivity.Compare(a.LastActivity), cmp.Compare(a.Name, b.Name))
	})
	return summaries
}

// ListEvents returns a page of a session's events after afterSeq.
func (h *Host) ListEvents(name string, afterSeq int64) (events []transcript.Event, err error) {
	s, err := h.sessions.get(name)
	if err != nil {
		return nil, err
	}
	err = s.stage(func() (err error) {
		events, err = s.store.journal.Read(afterSeq, maxBatchBytes)
		return err
	})
	return events, err
}

func (s *session) buildSummary() hostapi.SessionDetails {
	state := &s.state
	summary := hostapi.SessionDetails{
		Name: s.name, Spec: s.buildSpec(), Dir: state.Info.Dir, Phase: state.getPhase(), Created: state.Created, LastActivity: state.LastActivity,
		Events: state.LastAppliedSeq, Advisors: s.advisors.listProgress(), Spend: s.advisors.sumSpend(), Verdict: cmp.Or(state.Verdict, evidence.None),
		MissedPoints: state.Missed.Render(), Spending: slices.Clone(state.Spending), Unshared: !s.sharing.isShared(), Checks: s.checks.ListCheckSummaries(),
	}
	for _, unreviewed := range state.Unreviewed {
		summary.Unreviewed = append(summary.Unreviewed, unreviewed.Render())
	}
	summary.Counts.Raised = int32(state.FindingStore.TotalCount) //nolint:gosec // a count of findings
	for _, finding := range state.FindingStore.Findings {
		if finding.DeliveryCount > 0 {
			summary.Counts.Delivered++
		}
	}
	if afterSeq, isFound := s.sharing.findPrivateSeq(); isFound {
		summary.UnsharedAfterSeq = &afterSeq
	}
	summary.SharesFindingText = s.sharing.checkedGrants != nil && s.sharing.checkedGrants.AllowsFindingText(state.Info.Dir)
	if s.journalErr != nil {
		summary.JournalError = s.journalErr.Error()
	}
	return summary
}

func (s *session) buildSpec() v1alpha1.SessionSpec {
	spec, info := s.state.Requests, s.state.Info
	spec.Workspace, spec.Host, spec.Agent, spec.ID = s.workspaceName, s.env.Name, info.Agent, info.ID
	if info.Parent != "" {
		spec.Parent = home.BuildSessionName(s.env.Name, info.Agent, info.Parent)
	}
	return spec
}

func (s *state) getPhase() string {
	switch {
	case s.hasEnded():
		return v1alpha1.PhaseEnded
	case s.FindingStore.Turn.Phase == advice.Idle:
		return v1alpha1.PhaseIdle
	}
	return v1alpha1.PhaseRunning
}
