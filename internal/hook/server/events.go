package server

import (
	"cmp"
	"context"
	"crypto/rand"
	"slices"
	"strings"
	"time"

	"wardcouncil.io/ward/internal/hook"
	"wardcouncil.io/ward/internal/transcript"
)

// catchUpTimeout limits the wait, at the first stop after an outage, for the log to reach the report. Until then it may
// lack calls whose hooks were missed.
const catchUpTimeout = 500 * time.Millisecond

// isAbandoned reports whether the hook process has stopped waiting for the response.
func (c *Call) isAbandoned(ctx context.Context) bool {
	return ctx.Err() != nil || (!c.request.Deadline.IsZero() && time.Now().After(c.request.Deadline))
}

// canDeliverAdvice reports whether the call is followed by a model request that includes the hook's response.
func (c *Call) canDeliverAdvice() bool {
	return c.Event == hook.UserPromptSubmit || c.Event == hook.PostToolUse || (c.Event == hook.PostToolUseFailure && !c.IsInterrupt)
}

// collectEvents returns the logs' new events, followed by the events of call. The host deduplicates them by key.
func (r *logReader) collectEvents(call *Call) (events []transcript.Event) {
	// A subagent's tool calls count as the session's work. Its messages do not.
	if call.Subagent != "" {
		if call.Tool == "" {
			return nil
		}
		if r.hasMissedCalls {
			events = r.readEvents(call)
		}
		if call.SubagentLogPath != "" {
			events = append(events, r.readSubagentEvents(call.SubagentLogPath, false)...)
		}
		return r.collectToolEvents(call, events)
	}
	r.isInheriting = r.isInheriting && (call.Event == hook.SessionStart || call.Event == hook.UserPromptSubmit || call.Event == hook.SessionEnd)
	events = r.readEvents(call)
	for index := range events {
		events[index].Inherited = events[index].Inherited || r.isInheriting
	}
	switch call.Event {
	case hook.UserPromptSubmit:
		return append(r.collectPrompt(call, events), call.ExtraEvents...)
	case hook.Stop:
		return r.collectReport(call, events)
	case hook.StopFailure:
		end := transcript.NewTurnEndEvent(call.TurnID, transcript.Errored)
		end.Text = cmp.Or(call.LastMessage, call.Error)
		return append(events, end)
	}
	return r.collectToolEvents(call, events)
}

// collectPrompt appends the prompt of call to events.
func (r *logReader) collectPrompt(call *Call, events []transcript.Event) []transcript.Event {
	prompt := transcript.NewPromptEvent(call.TurnID, call.Prompt)
	if r.isInheriting {
		events = slices.DeleteFunc(events, func(event transcript.Event) bool { return event.Key == prompt.Key })
	}
	if prompt.Type == transcript.User {
		r.cursor.IsFirstPromptPending = r.cursor.PromptKey == "" && r.position.Offset == 0 || r.isInheriting && len(events) == 0
		r.cursor.PromptKey = prompt.Key
	}
	events = append(events, r.clearDuplicateKey(prompt))
	r.isInheriting, r.reportedKeys[prompt.Key], r.cursor.LastMessage = false, true, ""
	return events
}

// collectReport appends the agent's final message to events, unless the log has already supplied it.
func (r *logReader) collectReport(call *Call, events []transcript.Event) []transcript.Event {
	text, digest := strings.TrimSpace(call.LastMessage), ""
	if text == "" {
		events = append(events, r.waitForLog(call, call.agent.Hooks.LogTimeout, func() bool { return r.cursor.LastMessage != "" })...)
	} else if digest = computeDigest(text); r.isCatchingUp && !r.cursor.IsStopped {
		events = append(events, r.waitForLog(call, catchUpTimeout, func() bool { return r.cursor.LastMessage == digest })...)
	}
	isLogged := digest == r.cursor.LastMessage
	r.recordStop(digest)
	if text == "" {
		return events
	}
	// The hook has the whole message, of which the log may have several parts.
	count := len(events)
	for count > 0 && events[count-1].Type == transcript.Assistant && strings.Contains(text, strings.TrimSpace(events[count-1].Text)) {
		count--
	}
	if isLogged && count == len(events) {
		return events
	}
	report := transcript.Event{Type: transcript.Assistant, Text: text}
	if isLogged {
		report.Key = events[len(events)-1].Key
	}
	return append(events[:count], report)
}

// setCwd gives the hook's working directory to each tool call that has none, and to the main agent's newest event.
func (c *Call) setCwd(events []transcript.Event) {
	for i := range events {
		if events[i].Type == transcript.ToolCall || (i == len(events)-1 && c.Subagent == "") {
			events[i].Cwd = cmp.Or(events[i].Cwd, c.Cwd)
		}
	}
}

// clearDuplicateKey clears event.Key if it is already stored, so that the host does not drop the event. This
// happens for a second prompt in one turn.
func (r *logReader) clearDuplicateKey(event transcript.Event) transcript.Event {
	if r.reportedKeys[event.Key] {
		event.Key = ""
	}
	return event
}

// markContinuations converts prompts that contain Ward's stop response to continuations, up to the first real user
// prompt or interruption.
func markContinuations(events []transcript.Event) {
	for i := range events {
		if events[i] = transcript.ConvertToContinuation(events[i]); events[i].Type == transcript.User || events[i].Reason == transcript.Interrupted {
			return
		}
	}
}

// collectToolEvents appends the tool events of call to events. A result includes its call, in case PreToolUse was missed.
func (r *logReader) collectToolEvents(call *Call, events []transcript.Event) []transcript.Event {
	// Such an agent logs a result only after its hook has returned.
	isIdentifiedByLog := call.Tool != "" && call.agent.Hooks.LacksCallIDs
	if isIdentifiedByLog {
		if events = append(events, r.assignCallID(call)...); call.CallID == "" && r.isReadable {
			return events // the log reports the call later
		}
	}
	if call.Tool == "" || (call.Event == hook.PreToolUse && call.CallID == "") {
		return events // with no id to match, the result's hook reports both
	}
	file := &r.logFile
	if call.SubagentLogPath != "" {
		file = r.getSubagentLog(call.SubagentLogPath)
	}
	toolCall := transcript.NewCallEvent(cmp.Or(call.CallID, rand.Text()), call.Tool, call.ToolInput)
	if completer, ok := file.follower.(transcript.CallCompleter); ok {
		toolCall = completer.CompleteCall(toolCall)
	}
	hasOwnLog := call.Subagent == "" || call.SubagentLogPath != ""
	if call.Event != hook.PreToolUse && hasOwnLog && !isIdentifiedByLog && transcript.ParseAction(call.Tool, nil).Kind == transcript.KindShell {
		events = append(events, r.waitForLog(call, call.agent.Hooks.LogTimeout, func() bool { return file.hasResult(toolCall.ID) })...)
	}
	if call.Subagent == "" {
		r.cursor.LastMessage = ""
		if !slices.ContainsFunc(file.calls, func(logged loggedCall) bool { return logged.ID == toolCall.ID }) {
			r.reportedKeys[toolCall.Key] = true
		}
	}
	if call.Event == hook.PreToolUse {
		return append(events, toolCall)
	}
	return append(events, toolCall, call.agent.Hooks.BuildResult(call.Call, toolCall), transcript.NewStepEndEvent(toolCall.ID))
}
