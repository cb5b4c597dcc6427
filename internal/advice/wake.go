package advice

import (
	"slices"
	"time"
)

// DequeueWakeMessage returns the message that wakes an idle agent for a blocker, where no other message can reach the
// agent before its next prompt. If nextCheck is set, call it again then.
func (s *Store) DequeueWakeMessage(policy Policy, deliveryContext DeliveryContext) (message *Message, nextCheck time.Time) {
	waiting := s.listUnsent()
	first := slices.IndexFunc(waiting, isBlocker)
	if first < 0 || s.Turn.Phase != Idle || !s.canContinue() || !slices.Contains(policy.Interrupt, Blocker) {
		return nil, nextCheck
	}
	if batchDeadline := waiting[first].getBatchDeadline(deliveryContext); batchDeadline.After(deliveryContext.Now) {
		return nil, batchDeadline
	}
	waiting[0], waiting[first] = waiting[first], waiting[0]
	return s.continueTurn(s.enqueueMessage(deliveryContext.selectWithinLimit(waiting), Steer, Steer)).Continue, nextCheck
}
