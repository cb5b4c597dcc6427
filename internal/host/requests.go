package host

import (
	"reflect"
	"slices"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/outcome"
	"wardcouncil.io/ward/internal/transcript"
)

// ApplyRequests applies what users have set in a Session's spec.
func (h *Host) ApplyRequests(name string, spec v1alpha1.SessionSpec) error {
	s, err := h.sessions.get(name)
	if err != nil {
		return err
	}
	requests := v1alpha1.SessionSpec{Paused: spec.Paused, Declined: spec.Declined, ReviewNow: spec.ReviewNow, Resume: spec.Resume}
	var isApplied bool
	if s.read(func() { isApplied = reflect.DeepEqual(s.state.Requests, requests) }); isApplied {
		return nil
	}
	return s.update(func() error {
		if requests.ReviewNow != s.state.Requests.ReviewNow && requests.ReviewNow != "" {
			if err := s.appendEvents(transcript.Event{Type: transcript.ReviewRequest}); err != nil {
				return err
			}
		}
		s.applyDeclines(s.state.Requests.Declined, requests.Declined)
		s.recordPauses(s.state.Requests.Paused, requests.Paused)
		s.state.Requests = requests
		return nil
	})
}

// applyDeclines declines the findings that have entered spec.declined, and undoes the decline of those that have left it.
func (s *session) applyDeclines(previous, current []string) {
	for _, finding := range s.state.FindingStore.Findings {
		switch wasListed, isListed := slices.Contains(previous, finding.ID), slices.Contains(current, finding.ID); {
		case isListed && !wasListed:
			s.declineFinding(finding, "", false)
		case wasListed && !isListed:
			s.undoDecline(finding)
		}
	}
}

// recordPauses adds an audit record for each name that has entered or left spec.paused.
func (s *session) recordPauses(previous, current []string) {
	for _, name := range current {
		if !slices.Contains(previous, name) {
			result := auditPaused
			if s.advisors.isRequired(name) {
				result = auditIgnored
			}
			s.state.Outcomes.addAudit(outcome.ActionOverride, result, newSubject(s.env.Now(), name))
		}
	}
	for _, name := range previous {
		if !slices.Contains(current, name) {
			s.state.Outcomes.addAudit(outcome.ActionOverride, auditResumed, newSubject(s.env.Now(), name))
		}
	}
}
