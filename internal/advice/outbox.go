package advice

import "slices"

// Confirm records that a message has reached the agent, and returns its findings.
func (s *Store) Confirm(id string) []*Finding {
	s.Outbox = slices.DeleteFunc(s.Outbox, func(m Message) bool { return m.ID == id })
	var confirmed []*Finding
	for _, f := range s.Findings {
		if f.MessageID == id && f.applyReceipt() {
			confirmed = append(confirmed, f)
		}
	}
	return confirmed
}

// ListUnconfirmed returns the messages to resend. They use Inject, since the agent's state has changed since the first attempt.
func (s *Store) ListUnconfirmed() []Message {
	messages := slices.Clone(s.Outbox)
	for i := range messages {
		messages[i].WhenRunning, messages[i].WhenIdle = Inject, Inject
	}
	return messages
}

// RemoveObsoleteMessages removes the outbox messages that contain no active finding, and returns their ids.
func (s *Store) RemoveObsoleteMessages() []string {
	var ids []string
	s.Outbox = slices.DeleteFunc(s.Outbox, func(m Message) bool {
		if slices.ContainsFunc(s.listMessageFindings(m), (*Finding).IsActive) {
			return false
		}
		ids = append(ids, m.ID)
		return true
	})
	return ids
}

func (s *Store) listMessageFindings(message Message) []*Finding {
	return slices.DeleteFunc(slices.Clone(s.Findings), func(f *Finding) bool { return f.MessageID != message.ID })
}
