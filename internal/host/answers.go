package host

import (
	"wardcouncil.io/ward/internal/message"
	"wardcouncil.io/ward/internal/transcript"
)

// recordAnswers stores the answers to findings in a message of the agent's. A fork's history answers its parent's findings.
func (s *session) recordAnswers(event transcript.Event) {
	if event.Inherited {
		return
	}
	for _, finding := range s.state.FindingStore.RecordAnswers(event.Text) {
		s.activity.add(activityFinding, finding.Sources[0], message.FindingAnswered.New(finding.ID, finding.Answer))
	}
}
