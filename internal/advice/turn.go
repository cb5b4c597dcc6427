package advice

import (
	"time"

	"wardcouncil.io/ward/internal/transcript"
)

// Phase says what the agent is doing.
type Phase string

// The phases of an agent. A message sent to a stopping agent would restart its turn.
const (
	Idle     Phase = ""
	Running  Phase = "running"
	Stopping Phase = "stopping"
)

// Turn is what delivery needs to know of the agent.
type Turn struct {
	Phase Phase `json:"phase,omitempty"`
	// StartSeq is the event at which Phase last became Running.
	StartSeq int64 `json:"began,omitempty"`
	// Continuations and Interruptions count since the user's last prompt.
	Continuations int `json:"continuations,omitempty"`
	Interruptions int `json:"interruptions,omitempty"`
	// UserStopped is true from an interruption by the user to their next prompt.
	UserStopped bool `json:"userStopped,omitempty"`
	// Cancelling is true while Ward expects the abort that it caused itself.
	Cancelling bool `json:"cancelling,omitempty"`
	// Failures counts the consecutive turns that ended with a transient error. FailedAt is set until the follow-up is sent.
	Failures int       `json:"failures,omitempty"`
	FailedAt time.Time `json:"failedAt,omitzero"`
}

// Observe updates Turn from event. It returns the findings that a receipt confirmed.
func (s *Store) Observe(event transcript.Event) []*Finding {
	if event.Inherited {
		return nil
	}
	turn := &s.Turn
	switch event.Type {
	case transcript.Receipt:
		return s.Confirm(event.ID)
	case transcript.User:
		turn.markRunning(event.Seq)
		*turn = Turn{Phase: Running, StartSeq: turn.StartSeq}
	case transcript.TurnStart, transcript.Assistant, transcript.ToolCall:
		turn.markRunning(event.Seq)
	case transcript.Stop:
		turn.Phase = Stopping
	case transcript.TurnEnd:
		turn.markEnded(event)
	case transcript.SessionEnd:
		turn.Phase, turn.FailedAt = Idle, time.Time{}
	}
	return nil
}

func (t *Turn) markRunning(seq int64) {
	if t.Phase != Running {
		t.Phase, t.StartSeq, t.FailedAt = Running, seq, time.Time{}
	}
}

func (t *Turn) markEnded(event transcript.Event) {
	switch event.Reason {
	case transcript.Aborted, transcript.Interrupted:
		t.UserStopped = t.UserStopped || !t.Cancelling
	case transcript.Errored:
		if event.Transient {
			t.Failures++
			t.FailedAt = event.Time
		}
	case transcript.Completed:
		t.Failures = 0
	}
	t.Phase, t.Cancelling = Idle, false
}
