package advice

import (
	"cmp"
	"slices"
)

// Rating is the user's opinion of a finding. It is empty if they have given none.
type Rating string

// The ratings.
const (
	Useful    Rating = "useful"
	NotUseful Rating = "not-useful"
)

// Resolve ends an active finding whose cause is gone: as Fixed if it was delivered, otherwise as Withdrawn.
func (f *Finding) Resolve() { f.setFinalState(Fixed) }

// Close ends an active finding that was not fixed: as Closed if it was delivered, otherwise as Withdrawn.
func (f *Finding) Close() { f.setFinalState(Closed) }

// Withdraw cancels the pending delivery of an active finding whose cause remains. One that the agent has received stays Delivered.
func (f *Finding) Withdraw() { f.setFinalState(Delivered) }

func (f *Finding) setFinalState(stateIfDelivered State) {
	f.Recheck, f.State, f.StateAfterReceipt = false, stateIfDelivered, ""
	if f.DeliveryCount == 0 {
		f.State, f.StateAfterReceipt = Withdrawn, stateIfDelivered
	}
}

// applyReceipt records that the message f.MessageID has arrived, and reports whether that is news. The finding may have
// ended while the message was in transit.
func (f *Finding) applyReceipt() bool {
	switch {
	case f.State == Open:
		f.State = Delivered
	case f.State == Withdrawn && f.StateAfterReceipt != "":
		f.State, f.StateAfterReceipt = f.StateAfterReceipt, ""
	case f.State == Declined && f.StateBeforeDecline == Open:
		f.StateBeforeDecline = Delivered
	default:
		return false
	}
	f.DeliveryCount++
	return true
}

// Decline records that the user rejected the finding, and reports whether its state changed. A shadow finding is rated
// NotUseful instead, since advisors that deliver advice see the declined findings and may not repeat them.
func (f *Finding) Decline(reason string) bool {
	f.DeclineReason = cmp.Or(reason, f.DeclineReason)
	if f.State == Shadow {
		f.Rating = NotUseful
	}
	if f.State == Shadow || f.State == Declined {
		return false
	}
	f.StateBeforeDecline, f.State, f.Recheck = f.State, Declined, false
	return true
}

// UndoDecline restores the state from before Decline, and reports whether the finding was Declined.
func (f *Finding) UndoDecline() bool {
	if f.State != Declined {
		return false
	}
	f.State, f.StateBeforeDecline, f.DeclineReason = f.StateBeforeDecline, "", ""
	switch {
	case f.State == "" && f.DeliveryCount > 0: // declined by a release that did not store the earlier state
		f.State = Delivered
	case f.State == "" || f.State == Open:
		f.State, f.MessageID = Open, "" // its message was withdrawn
	}
	return true
}

// FindMatch returns the finding that has the same subject as note, or nil. note may belong to another session.
func (s *Store) FindMatch(note Note) *Finding {
	note.Repeats = ""
	return s.findDuplicate(Submission{Note: note})
}

// SendBack is one continuation of a turn, or one wake-up of an idle agent.
type SendBack struct {
	// Blockers are the findings that caused it.
	Blockers []*Finding
	IsWake   bool
}

func (s *Store) countContinuation(findings []*Finding) {
	s.Turn.Continuations++
	blockers := slices.DeleteFunc(slices.Clone(findings), func(f *Finding) bool { return !isBlocker(f) })
	s.sendBacks = append(s.sendBacks, SendBack{Blockers: blockers, IsWake: s.Turn.Phase == Idle})
}

// TakeSendBacks returns the send-backs since its last call.
func (s *Store) TakeSendBacks() (taken []SendBack) {
	taken, s.sendBacks = s.sendBacks, nil
	return taken
}

func (f *Finding) hasSameOutcomeFields(other *Finding) bool {
	return f.Rating == other.Rating && f.DeclineReason == other.DeclineReason && f.FirstCreatedAt.Equal(other.FirstCreatedAt) &&
		f.StateBeforeDecline == other.StateBeforeDecline && f.StateAfterReceipt == other.StateAfterReceipt && f.HasBlockerRecord == other.HasBlockerRecord
}
