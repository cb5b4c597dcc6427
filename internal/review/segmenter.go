package review

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/advice"
	"wardcouncil.io/ward/internal/evidence"
	"wardcouncil.io/ward/internal/evidence/claim"
	"wardcouncil.io/ward/internal/textutil"
	"wardcouncil.io/ward/internal/transcript"
)

const (
	// maxDeferredChanges is the number of routine changes that may accumulate without triggering a review.
	maxDeferredChanges = 3
	// maxRecentEvents is how many events an evaluator is shown.
	maxRecentEvents = 10
	// maxPendingCalls bounds the tool calls that are retained until their result arrives.
	maxPendingCalls = 64
	// maxFoldedTurns is the number of consecutive turns that may wait for a later review.
	maxFoldedTurns = 4
	// maxEditBytes bounds the text of the edit calls in one update.
	maxEditBytes = 1 << 20
	allAdvisors  = "*"
)

// segmentPolicy, together with the events, determines how a journal is split into updates.
type segmentPolicy struct {
	review  v1alpha1.ReviewPolicy
	budgets sectionBudgets
}

// update is an immutable range of the journal, with the transcript that its review receives.
type update struct {
	// number counts the updates that have work. An update without work repeats the previous number.
	number int
	// The update's diff is that of the events in (startSeq, endSeq]. An update without work repeats startSeq and changes.
	startSeq, endSeq int64
	changes          changeSet
	hasWork          bool
	// midTurn is true if the agent had not stopped.
	midTurn bool
	// requestedAdvisor names the advisor that was asked to review now.
	requestedAdvisor string
	turnEnd          *endedTurn
	// transcript is the digest, the history and this update. It extends the previous transcript unless resetCount differs.
	transcript []string
	resetCount int
	// followsReset is true for the first update after a history reset.
	followsReset bool
}

// endedTurn is the end of a turn, as an evaluator sees it.
type endedTurn struct {
	turn         int
	reason       string
	recentEvents []string
}

// classifiedCall is a tool call with the evidence package's classification of the call and its result.
type classifiedCall struct {
	call   transcript.Event
	action transcript.Action
	evidence.Step
}

// segmenter splits events into updates. The result depends only on the events and the policy.
type segmenter struct {
	policy       segmentPolicy
	digest       digest
	snapshots    snapshotCache
	pendingCalls []classifiedCall
	recentEvents []string
	turnCount    int
	// turnNeedsReview is true once the current turn has changed or claimed something, had a failed step, or received advice.
	turnNeedsReview bool

	pending pendingUpdate
	// last is the newest update, and historySize that of the updates in its transcript.
	last        update
	historySize int
	// readSeq is the last event added, skippableSeq the last with no pending work before it, and workEndSeq the end of the
	// newest update that has work.
	readSeq, skippableSeq, workEndSeq int64
}

// pendingUpdate accumulates the next update.
type pendingUpdate struct {
	events  []string
	size    int
	changes changeSet
	// digest summarizes all earlier events.
	digest            string
	hasWork, isUrgent bool
	// hasInherited is true if the digest holds events that no transcript has.
	hasInherited bool
	// hasUserMessage is true if events contains a message from the user.
	hasUserMessage bool
	changeCount    int
	// foldedCount is the number of ended turns in events whose review was deferred.
	foldedCount int
	// lastMessage is the agent's message, if that is the last of events.
	lastMessage *transcript.Event
	// resultSeqs has the first event with each long result.
	resultSeqs map[[sha256.Size]byte]int64
}

func newSegmenter(policy segmentPolicy) *segmenter {
	return &segmenter{policy: policy, digest: digest{maxSize: policy.budgets.digest}}
}

// addEvent takes the next event and returns the updates that it completes.
func (s *segmenter) addEvent(event transcript.Event) []*update {
	step := s.classifyEvent(event)
	var updates []*update
	if event.Inherited {
		s.pending.hasInherited = true
	} else {
		if event.Type == transcript.ToolCall {
			s.shortenLastMessage()
		}
		text := renderEvent(event, step, s.policy.budgets.updates)
		if text != "" && (s.pending.size+estimateSize(text) > s.policy.budgets.updates || s.pending.changes.editBytes > maxEditBytes) {
			endSeq := s.readSeq
			if !s.pending.hasWork && s.pending.foldedCount > 0 { // cursors may already be at readSeq, and would skip the update
				endSeq = event.Seq
			}
			updates = append(updates, s.finishUpdate(endSeq, true))
		}
		s.bufferEvent(event, step, s.pending.replaceRepeatedResult(event, step, text))
		s.recordChanges(event, step)
		if u := s.finishUpdateIfDue(event); u != nil {
			updates = append(updates, u)
		}
	}
	if event.Type == transcript.TurnEnd {
		s.pendingCalls, s.turnNeedsReview = nil, false
	}
	s.digest.addEvent(event, step)
	s.readSeq = event.Seq
	if !s.pending.hasWork {
		s.skippableSeq = event.Seq
	}
	return updates
}

func (s *segmenter) classifyEvent(event transcript.Event) (step classifiedCall) {
	switch event.Type {
	case transcript.ToolCall:
		step = classifiedCall{event, transcript.ParseAction(event.Tool, event.Args), evidence.ClassifyStep(event, transcript.Event{})}
		if len(s.pendingCalls) == maxPendingCalls && !s.pendingCalls[0].call.Inherited {
			s.snapshots.applyEdits(s.pendingCalls[0], &s.pending.changes)
		}
		s.pendingCalls = appendBounded(s.pendingCalls, step, maxPendingCalls)
	case transcript.ToolResult:
		if i := slices.IndexFunc(s.pendingCalls, func(pending classifiedCall) bool { return pending.call.ID == event.ID }); i >= 0 {
			step = s.pendingCalls[i]
			s.pendingCalls = slices.Delete(s.pendingCalls, i, i+1)
		}
		step.Step = evidence.ClassifyStep(step.call, event)
	default:
	}
	return step
}

// shortenLastMessage truncates the agent's last message as reasoning, because a call follows it.
func (s *segmenter) shortenLastMessage() {
	if p := &s.pending; p.lastMessage != nil {
		event, last := p.lastMessage, &p.events[len(p.events)-1]
		text := truncateEvent(textutil.StripEscapes(event.Text), event.Seq, maxReasoningSize, s.policy.budgets.updates-tagOverhead)
		shortened := wrapElement(string(event.Type), renderAttribute("seq", event.Seq), text)
		*last, p.size, p.lastMessage = shortened, p.size+estimateSize(shortened)-estimateSize(*last), nil
	}
}

// replaceRepeatedResult returns text, or a reference to an earlier result in the update that has the same output.
func (p *pendingUpdate) replaceRepeatedResult(event transcript.Event, step classifiedCall, text string) string {
	if event.Type != transcript.ToolResult || len(text) < maxLookupSize {
		return text
	}
	key := sha256.Sum256([]byte(event.Text))
	if seq, isRepeated := p.resultSeqs[key]; isRepeated {
		return wrapElement("result", renderAttribute("seq", event.Seq)+renderResultAttributes(event, step)+renderAttribute("same-as", seq), "")
	}
	if p.resultSeqs == nil {
		p.resultSeqs = map[[sha256.Size]byte]int64{}
	}
	p.resultSeqs[key] = event.Seq
	return text
}

func (s *segmenter) bufferEvent(event transcript.Event, step classifiedCall, text string) {
	if text == "" {
		return
	}
	p := &s.pending
	if len(p.events) == 0 {
		p.digest = s.digest.render()
	}
	p.events, p.size, p.lastMessage = append(p.events, text), p.size+estimateSize(text), nil
	// A TurnEnd event is context for the next review, but does not trigger one.
	p.hasWork = p.hasWork || event.Type != transcript.TurnEnd
	p.isUrgent = p.isUrgent || step.Failed || step.Risky || event.Type == transcript.Gap
	p.hasUserMessage = p.hasUserMessage || event.Type == transcript.User
	if event.Type == transcript.ToolCall && !step.ReadOnly {
		p.changeCount++
	}
	if event.Type == transcript.Assistant {
		p.lastMessage = &event
		s.turnNeedsReview = s.turnNeedsReview || mayHoldClaim(event.Text) || advice.HasAnswer(event.Text)
	}
	s.turnNeedsReview = s.turnNeedsReview || p.isUrgent || p.changeCount > 0
	s.recentEvents = appendBounded(s.recentEvents, text, maxRecentEvents)
}

// mayHoldClaim reports whether an agent's message claims something, or is in a language in which that cannot be detected.
func mayHoldClaim(text string) bool {
	return claim.Parse(text).Has(claim.Success|claim.DescribesWork) || !claim.IsReadable(text)
}

// recordChanges adds what event does to files to the pending update. An edit counts once it has succeeded, or when the
// agent stops without its result.
func (s *segmenter) recordChanges(event transcript.Event, step classifiedCall) {
	p := &s.pending
	isCall := event.Type == transcript.ToolCall || event.Type == transcript.ToolResult
	if isCall && !step.ReadOnly || event.Type == transcript.Gap {
		p.changes.addWrite(event.Seq, step.action.Kind == transcript.KindEdit)
	}
	editCount := len(p.changes.edits)
	switch event.Type {
	case transcript.ToolResult:
		if !step.Failed {
			s.snapshots.addRead(step, event.Text)
			s.snapshots.applyEdits(step, &p.changes)
		}
	case transcript.Stop, transcript.TurnEnd, transcript.SessionEnd:
		for index, unanswered := range s.pendingCalls {
			if !unanswered.call.Inherited {
				s.snapshots.applyEdits(unanswered, &p.changes)
			}
			s.pendingCalls[index].action.Changes = nil
		}
	default:
	}
	if len(p.changes.edits) > editCount && !p.hasWork { // the call ended the previous update
		s.bufferEvent(transcript.Event{Type: transcript.ToolResult}, step, wrapElement("result", renderAttribute("seq", event.Seq), ""))
	}
}

func (s *segmenter) finishUpdateIfDue(event transcript.Event) *update {
	switch p := &s.pending; event.Type {
	case transcript.StepEnd:
		small := p.size+p.changes.editBytes < int(s.policy.review.MinUpdateChars) && !p.hasUserMessage
		due := p.isUrgent || (p.changeCount > maxDeferredChanges && !small)
		if due && s.policy.review.Trigger == v1alpha1.TriggerStep {
			return s.finishUpdate(event.Seq, true)
		}
	case transcript.Receipt:
		s.turnNeedsReview = true
	case transcript.Stop:
		if s.foldTurn(); p.hasWork {
			s.turnNeedsReview = true
			return s.finishUpdate(event.Seq, false)
		}
	case transcript.SessionEnd:
		if p.hasWork = p.hasWork || p.foldedCount > 0; p.hasWork {
			return s.finishUpdate(event.Seq, false)
		}
	case transcript.TurnEnd:
		s.turnCount++
		s.foldTurn()
		u := s.finishUpdate(event.Seq, false)
		u.turnEnd = &endedTurn{turn: s.turnCount, reason: event.Reason, recentEvents: slices.Clone(s.recentEvents)}
		return u
	case transcript.ReviewRequest:
		midTurn := p.hasWork
		p.hasWork = p.hasWork || p.foldedCount > 0
		u := s.finishUpdate(event.Seq, midTurn)
		u.requestedAdvisor = cmp.Or(event.ID, allAdvisors)
		return u
	default:
	}
	return nil
}

// foldTurn defers the review of a turn that has changed and claimed nothing: its events join the next update. The first
// turn is never deferred, since it may be the only one and its agent may have failed to do anything.
func (s *segmenter) foldTurn() {
	if p := &s.pending; p.hasWork && !s.turnNeedsReview && s.last.number > 0 && p.foldedCount < maxFoldedTurns {
		p.hasWork, p.lastMessage = false, nil
		p.foldedCount++
	}
}

// finishUpdate completes the pending update. If the history exceeds its budget, the digest replaces it first.
func (s *segmenter) finishUpdate(endSeq int64, midTurn bool) *update {
	u := update{
		number: s.last.number, startSeq: s.last.startSeq, endSeq: endSeq, changes: s.last.changes, midTurn: midTurn,
		transcript: s.last.transcript, resetCount: s.last.resetCount,
	}
	if p, budgets := s.pending, s.policy.budgets; len(p.events) > 0 && (p.hasWork || midTurn) {
		if p.hasInherited || s.historySize > budgets.history || s.historySize+p.size > budgets.updates {
			u.followsReset = u.number > 0
			u.resetCount++
			u.transcript, s.historySize = nil, 0
			if p.digest != "" {
				u.transcript = []string{p.digest}
			}
		}
		u.number++
		u.hasWork, u.startSeq, u.changes, s.workEndSeq = true, s.workEndSeq, p.changes, endSeq
		text := fmt.Sprintf("<ward:update n=\"%d\">\n%s</ward:update>\n", u.number, strings.Join(p.events, ""))
		u.transcript = append(slices.Clip(u.transcript), text)
		s.historySize += estimateSize(text)
		s.pending = pendingUpdate{}
	}
	s.last = u
	return &u
}

// appendBounded appends to a list that keeps only its newest items.
func appendBounded[T any](list []T, item T, limit int) []T {
	if len(list) == limit {
		list = slices.Delete(list, 0, 1)
	}
	return append(list, item)
}
