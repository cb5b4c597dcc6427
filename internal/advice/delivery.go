package advice

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"wardcouncil.io/ward/internal/evidence"
	"wardcouncil.io/ward/internal/message"
	"wardcouncil.io/ward/internal/transcript"
)

// Channel is a mechanism for delivering a message to the agent.
type Channel string

// The channels. Inject adds the message to the agent's next step, and never starts a turn.
const (
	Inject   Channel = "inject"
	Steer    Channel = "steer"
	Followup Channel = "followup"
	Cancel   Channel = "cancel"
)

const (
	// MaxContinuations bounds how often Ward continues an agent's turn between two user prompts.
	MaxContinuations = 2
	// The maximum waits for other advisors of the same range, so that one message can list all sources of a finding.
	blockerBatchTimeout = 2 * time.Second
	noteBatchTimeout    = 30 * time.Second
	// A failed turn that is older than followupExpiry, such as one in a resumed session, gets no follow-up.
	followupExpiry = time.Minute
)

// Policy is the part of the Council that governs delivery.
type Policy struct {
	Interrupt        []Severity
	Coalesce         time.Duration
	MaxInterruptions int
	CancelOnBlocker  bool
	HoldStop         bool
	RetryDelay       time.Duration
	// CanRetry reports whether the nth follow-up to a failed turn is allowed.
	CanRetry func(n int) bool
	// MaxRetries is the limit that a follow-up's text shows. Zero means unlimited.
	MaxRetries int
}

// DeliveryContext is the external input to a delivery decision.
type DeliveryContext struct {
	Now time.Time
	// ReviewedSeq is the last event that every active advisor has processed.
	ReviewedSeq int64
	// AwaitedSeq, if later, is ReviewedSeq without the advisors whose review is overdue. A stop does not wait for those.
	AwaitedSeq int64
	// CanWakeAgent is true if a message can start a turn of an idle agent.
	CanWakeAgent bool
	// ChecksDeadline is zero unless declared checks are running. It is when a stop gives up waiting for them.
	ChecksDeadline time.Time
	// MaxBytes, if set, bounds the advice in one delivery. The rest stays queued.
	MaxBytes int
}

// selectWithinLimit returns the findings that fit in MaxBytes, by descending severity. The first is always selected.
func (deliveryContext DeliveryContext) selectWithinLimit(findings []*Finding) []*Finding {
	used, left := 0, map[*Finding]bool{}
	for _, severity := range slices.Backward(severities) {
		for _, f := range findings {
			if f.Severity != severity || deliveryContext.MaxBytes == 0 {
				continue
			}
			size := len(f.FormatEnvelope()) + 1
			if left[f] = used > 0 && used+size > deliveryContext.MaxBytes; !left[f] {
				used += size
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(findings), func(f *Finding) bool { return left[f] })
}

// Message is one delivery to the agent.
type Message struct {
	ID          string   `json:"id"`
	Text        string   `json:"text"`
	Summary     string   `json:"summary"`
	Findings    []string `json:"findings,omitempty"`
	WhenRunning Channel  `json:"whenRunning"`
	WhenIdle    Channel  `json:"whenIdle"`
	// SummaryCodes is empty in a message that an earlier release stored.
	SummaryCodes message.Message `json:"summaryCodes,omitempty"`
}

// GetSummary returns the summary as codes.
func (m Message) GetSummary() message.Message { return message.Decode(m.Summary, m.SummaryCodes) }

// DequeueDueMessages returns the messages to send now, and adds them to the outbox. If nextCheck is set, call it again then.
func (s *Store) DequeueDueMessages(policy Policy, deliveryContext DeliveryContext) (messages []Message, nextCheck time.Time) {
	if s.Turn.Phase == Stopping {
		return nil, nextCheck
	}
	deferUntil := func(when time.Time) bool {
		if when.After(deliveryContext.Now) && (nextCheck.IsZero() || when.Before(nextCheck)) {
			nextCheck = when
		}
		return when.After(deliveryContext.Now)
	}
	interrupts := func(f *Finding) bool { return slices.Contains(policy.Interrupt, f.Severity) }
	capped := s.Turn.Phase != Idle && s.Turn.Interruptions >= policy.MaxInterruptions
	due := slices.DeleteFunc(s.listUnsent(), func(f *Finding) bool {
		return !s.IsDeliverable(f) || deferUntil(f.getBatchDeadline(deliveryContext)) || (capped && interrupts(f))
	})
	var interrupting, nonInterrupting []*Finding
	for _, f := range deliveryContext.selectWithinLimit(due) {
		if !interrupts(f) {
			nonInterrupting = append(nonInterrupting, f)
		} else {
			interrupting = append(interrupting, f)
		}
	}
	// Non-interrupting notes are sent first, so that they are already queued if an interruption starts a turn.
	if len(nonInterrupting) > 0 && (len(interrupting) > 0 || !deferUntil(findEarliestTime(nonInterrupting).Add(policy.Coalesce))) {
		for _, batch := range splitIntoBatches(nonInterrupting, policy) {
			messages = append(messages, s.enqueueMessage(batch, Inject, Inject))
		}
	}
	if len(interrupting) > 0 {
		messages = append(messages, s.enqueueInterruption(interrupting, policy, deliveryContext))
	}
	if due, ok := s.getFollowupTime(policy, deliveryContext); ok && !deferUntil(due) {
		messages = append(messages, s.buildFollowup(policy))
	}
	return messages, nextCheck
}

// Flush returns one message with all unsent findings that fit, for an agent that is reachable only at a user prompt.
func (s *Store) Flush(deliveryContext DeliveryContext) (Message, bool) {
	if waiting := deliveryContext.selectWithinLimit(s.listUnsent()); len(waiting) > 0 {
		return s.enqueueMessage(waiting, Inject, Inject), true
	}
	return Message{}, false
}

func (s *Store) listUnsent() []*Finding {
	return slices.DeleteFunc(slices.Clone(s.Findings), func(f *Finding) bool { return !f.isUnsent() || f.Recheck })
}

// IsDeliverable reports whether f is unsent and not deferred. Nits and concerns about the running turn are deferred, unless Urgent.
func (s *Store) IsDeliverable(f *Finding) bool {
	deferred := s.Turn.Phase == Running && f.EndSeq >= s.Turn.StartSeq && f.Severity != Blocker && !f.Urgent
	return f.isUnsent() && !deferred
}

// getBatchDeadline is when a finding stops waiting for other advisors, or for the other checks.
func (f *Finding) getBatchDeadline(deliveryContext DeliveryContext) time.Time {
	switch {
	case f.Kind == evidence.KindCheck && !deliveryContext.ChecksDeadline.IsZero():
		return f.CreatedAt.Add(noteBatchTimeout)
	case f.Kind != KindAdvice || deliveryContext.ReviewedSeq >= f.EndSeq:
		return time.Time{}
	case f.Severity == Blocker:
		return f.CreatedAt.Add(blockerBatchTimeout)
	}
	return f.CreatedAt.Add(noteBatchTimeout)
}

func findEarliestTime(findings []*Finding) time.Time {
	return slices.MinFunc(findings, func(a, b *Finding) int { return a.CreatedAt.Compare(b.CreatedAt) }).CreatedAt
}

func splitIntoBatches(findings []*Finding, policy Policy) [][]*Finding {
	if policy.Coalesce > 0 {
		return [][]*Finding{findings}
	}
	return slices.Collect(slices.Chunk(findings, 1))
}

// enqueueInterruption combines findings in one message, which counts as one interruption.
func (s *Store) enqueueInterruption(findings []*Finding, policy Policy, deliveryContext DeliveryContext) Message {
	running, idle := Steer, Inject
	if slices.ContainsFunc(findings, isBlocker) && deliveryContext.CanWakeAgent && s.canContinue() {
		idle = Steer
	}
	switch {
	case s.Turn.Phase == Running:
		s.Turn.Interruptions++
		if policy.CancelOnBlocker && deliveryContext.CanWakeAgent && slices.ContainsFunc(findings, func(f *Finding) bool { return isBlocker(f) && f.Evidence.IsConfirmed() }) {
			running, s.Turn.Cancelling = Cancel, true
		}
	case idle == Steer:
		s.countContinuation(findings)
	}
	return s.enqueueMessage(findings, running, idle)
}

func isBlocker(f *Finding) bool { return f.Severity == Blocker }

func (s *Store) canContinue() bool {
	return !s.Turn.UserStopped && s.Turn.Continuations < MaxContinuations
}

func (s *Store) getFollowupTime(policy Policy, deliveryContext DeliveryContext) (time.Time, bool) {
	turn := s.Turn
	due := turn.FailedAt.Add(policy.RetryDelay)
	return due, deliveryContext.CanWakeAgent && !turn.FailedAt.IsZero() && !turn.UserStopped && deliveryContext.Now.Sub(due) < followupExpiry && policy.CanRetry(turn.Failures)
}

// buildFollowup does not add its message to the outbox: a late resend could wake an agent that the user has since prompted.
func (s *Store) buildFollowup(policy Policy) Message {
	s.Turn.FailedAt = time.Time{}
	attempt := formatAttempt(s.Turn.Failures, policy.MaxRetries)
	summary := message.FailedTurnRetried.New(attempt)
	return Message{
		ID:      s.allocateMessageID(),
		Text:    fmt.Sprintf("[Ward] Your last turn ended on a model error that may have passed. Continue from where you left off (retry %s).", attempt),
		Summary: summary.String(), SummaryCodes: summary,
		WhenRunning: Inject, WhenIdle: Followup,
	}
}

// formatAttempt formats retry n of limit. A limit of zero means unlimited.
func formatAttempt(n, limit int) string {
	if limit == 0 {
		return fmt.Sprintf("%d/∞", n)
	}
	return fmt.Sprintf("%d/%d", n, limit)
}

func (s *Store) allocateMessageID() string {
	s.SentCount++
	return fmt.Sprintf("%s%s-%d", transcript.MessagePrefix, s.Salt, s.SentCount)
}

func (s *Store) enqueueMessage(findings []*Finding, running, idle Channel) Message {
	message := Message{ID: s.allocateMessageID(), Summary: findings[0].FormatSummary(), SummaryCodes: findings[0].summarize(120), WhenRunning: running, WhenIdle: idle}
	var envelopes []string
	for _, f := range findings {
		f.MessageID = message.ID
		message.Findings = append(message.Findings, f.ID)
		envelopes = append(envelopes, f.FormatEnvelope())
	}
	message.Text = strings.Join(envelopes, "\n") + formatEnvelopeFooter(findings)
	s.Outbox = append(s.Outbox, message)
	return message
}

// ClampTimestamps limits timestamps to now, so that setting the clock back does not extend any timeout.
func (s *Store) ClampTimestamps(now time.Time) {
	for _, f := range s.Findings {
		if f.isUnsent() && f.CreatedAt.After(now) {
			f.CreatedAt = now
		}
	}
	if s.Turn.FailedAt.After(now) {
		s.Turn.FailedAt = now
	}
}
