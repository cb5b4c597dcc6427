package host

import (
	"fmt"
	"slices"
	"time"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/advice"
	"wardcouncil.io/ward/internal/host/checks"
	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/message"
	"wardcouncil.io/ward/internal/transcript"
)

// maxHookAdviceBytes bounds the advice in one response to a hook. Above 10,000 characters Claude Code gives its model
// only a preview, and so does Codex above 2,500 tokens.
const maxHookAdviceBytes = 9000

// maxScratchWait is how long a stop waits, after its last check, for the runs that find vacuous tests. They never continue
// a turn, but a headless agent has no later chance to show their result.
const maxScratchWait = 10 * time.Second

// deliveryQueue decides which findings go to the agent, and holds a shim's commands until the state has been saved.
type deliveryQueue struct {
	env          *environment
	state        *state
	activity     *activityLog
	advisors     *advisorTracker
	files        *sessionFiles
	checks       *checks.Tracker
	appendEvents func(...transcript.Event) error
	onTimer      func()

	commands []hostapi.Command
	timer    *time.Timer
}

// prepareContext returns the input of a delivery decision. If the clock has been set back, it first clamps the
// findings' timestamps, so that no wait is extended.
func (q *deliveryQueue) prepareContext() advice.DeliveryContext {
	context := advice.DeliveryContext{Now: q.env.Now(), ReviewedSeq: q.advisors.getReviewedSeq(true), CanWakeAgent: q.state.Info.CanWakeAgent}
	if q.state.Info.Shim == "" {
		context.MaxBytes = maxHookAdviceBytes
	}
	if q.checks.IsRunning() {
		context.ChecksDeadline = context.Now.Add(advice.MaxStopWait)
	}
	q.state.FindingStore.ClampTimestamps(context.Now)
	return context
}

func (q *deliveryQueue) getPolicy() advice.Policy { return buildDeliveryPolicy(q.env.getCouncil()) }

// queueDueMessages queues what is due to an agent whose shim is connected. An agent with only hooks pulls its advice.
func (q *deliveryQueue) queueDueMessages() error {
	if !q.state.isLive() || !q.env.isEnabled() || !q.env.shims.isConnected(q.state.Info.Shim) {
		return nil
	}
	store := &q.state.FindingStore
	for _, id := range store.RemoveObsoleteMessages() {
		q.commands = append(q.commands, hostapi.Command{Session: q.state.Info.ID, Withdraw: &id})
	}
	if err := q.requestRechecks(); err != nil {
		return err
	}
	context := q.prepareContext()
	messages, nextDue := store.DequeueDueMessages(q.getPolicy(), context)
	for _, due := range messages {
		channel := due.WhenRunning
		if store.Turn.Phase == advice.Idle {
			channel = due.WhenIdle
		}
		q.activity.add(activityDelivery, "", message.DeliverySent.New(channel, due.GetSummary()))
		q.queueMessage(due)
	}
	q.stopTimer()
	if !nextDue.IsZero() {
		q.timer = time.AfterFunc(nextDue.Sub(context.Now), q.onTimer)
	}
	return nil
}

// requestRechecks returns stale findings to their advisors, among those that the agent may be about to get.
func (q *deliveryQueue) requestRechecks() error {
	store := &q.state.FindingStore
	q.files.markStaleFindings(store.IsDeliverable)
	var requests []transcript.Event
	for _, finding := range store.Findings {
		if !finding.Recheck || !store.IsDeliverable(finding) {
			continue
		}
		advisor := finding.Sources[0]
		if state := q.advisors.getState(advisor); state != v1alpha1.AdvisorWatching && state != v1alpha1.AdvisorRetrying {
			store.FinishRechecks(advisor, false)
			continue
		}
		// The key allows one request each time that a finding becomes stale. Requests that are appended together share a review.
		requests = append(requests, transcript.Event{Type: transcript.ReviewRequest, ID: advisor, Key: fmt.Sprintf("recheck/%s/%d", finding.ID, finding.EndSeq)})
	}
	return q.appendEvents(requests...)
}

// queueUnconfirmed queues each message that has no receipt again. The shim drops one that the agent already has.
func (q *deliveryQueue) queueUnconfirmed() {
	for _, unconfirmed := range q.state.FindingStore.ListUnconfirmed() {
		q.queueMessage(unconfirmed)
	}
}

func (q *deliveryQueue) queueMessage(due advice.Message) {
	q.commands = append(q.commands, hostapi.Command{Session: q.state.Info.ID, Deliver: &hostapi.Delivery{
		Message: convertMessage(due), WhenRunning: string(due.WhenRunning), WhenIdle: string(due.WhenIdle),
	}})
}

// sendCommands sends the queued commands. The state that explains them must have been saved.
func (q *deliveryQueue) sendCommands() {
	for _, command := range q.commands {
		q.env.shims.send(q.state.Info.Shim, command)
	}
	q.commands = nil
}

// markMessageSent records a message that goes out in a response. Hooks send no receipt, so they get it at most once.
func (q *deliveryQueue) markMessageSent(sent advice.Message) {
	if q.state.Info.Shim == "" {
		q.state.FindingStore.Confirm(sent.ID)
	}
}

// takeForHook returns the messages that choose selects, after stale findings have been returned to their advisors.
func (q *deliveryQueue) takeForHook(choose func(advice.DeliveryContext) []advice.Message) (taken []hostapi.Message, err error) {
	if err := q.requestRechecks(); err != nil {
		return nil, err
	}
	for _, due := range choose(q.prepareContext()) {
		q.activity.add(activityDelivery, "", message.DeliverySentByHook.New(due.GetSummary()))
		q.markMessageSent(due)
		taken = append(taken, convertMessage(due))
	}
	return taken, nil
}

// decideStop decides a stop that started at startTime, and whose shim can wait for maxWait.
func (q *deliveryQueue) decideStop(startTime time.Time, maxWait time.Duration) (advice.StopDecision, error) {
	if err := q.requestRechecks(); err != nil {
		return advice.StopDecision{}, err
	}
	context := q.prepareContext()
	context.AwaitedSeq = q.advisors.getAwaitedSeq(startTime.Add(-advice.MaxStopWait))
	if scratchStart := q.checks.GetScratchStartTime(); q.checks.IsRunning() {
		context.ChecksDeadline = startTime.Add(maxWait)
	} else if !scratchStart.IsZero() {
		context.ChecksDeadline = startTime.Add(min(maxWait, scratchStart.Add(maxScratchWait).Sub(startTime)))
	}
	decision := q.state.FindingStore.DecideStop(q.getPolicy(), context, startTime, q.state.LastReviewableSeq)
	switch {
	case decision.Continue != nil:
		q.activity.add(activityDelivery, "", message.TurnContinued.New(decision.Continue.GetSummary()))
		q.markMessageSent(*decision.Continue)
		if q.state.Info.Shim == "" {
			decision.Continue.Text = q.state.FindingStore.FormatProse(*decision.Continue)
		}
	case decision.WaitUntil.IsZero():
		if q.checks.IsRunning() && !context.Now.Before(context.ChecksDeadline) {
			decision.Notices = append(decision.Notices, message.NoticeChecksTimedOut.New(maxWait, q.state.Info.Agent))
		}
		decision.Notices = slices.Concat(
			q.checks.TakeSummary(), q.state.FindingStore.TakeAnswerNotices(), decision.Notices, q.checks.TakeNotices(), q.advisors.takeUnreviewedNotices(), q.state.TakeMissedNotices(),
			q.state.Unsaved.takeNotices(),
		)
	}
	return decision, nil
}

// reset drops the queued commands and the timer.
func (q *deliveryQueue) reset() {
	q.stopTimer()
	q.commands = nil
}

func (q *deliveryQueue) stopTimer() {
	if q.timer != nil {
		q.timer.Stop()
		q.timer = nil
	}
}

func convertMessage(source advice.Message) hostapi.Message {
	return hostapi.Message{ID: source.ID, Text: source.Text, Summary: source.Summary}
}
