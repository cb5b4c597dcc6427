//go:build e2e

package faults

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"sync"
	"time"

	"github.com/stretchr/testify/assert"

	"wardcouncil.io/ward/internal/adapter"
	"wardcouncil.io/ward/internal/hook"
	hookclient "wardcouncil.io/ward/internal/hook/client"
	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/transcript"
)

const (
	retryDelay = 20 * time.Millisecond
	// turnsPerSession keeps a session's points below the number that a Council keeps.
	turnsPerSession = 25
)

// markPattern matches the unique marker that identifies an event, a finding or a lesson.
var markPattern = regexp.MustCompile(`mark\d+x\d+`)

// fakeAgent sends turns through the shim protocol or through hooks, and records everything that Ward has acknowledged.
type fakeAgent struct {
	env            *testEnv
	index          int
	dir            string
	usesHooks      bool
	reportProgress func()

	mu sync.Mutex
	// sessions is keyed by the agent's session ID.
	sessions map[string]*observedSession
}

// observedSession is the state of one session as a fakeAgent has observed it.
type observedSession struct {
	info hostapi.Session
	// events holds marks, findings the marks by id, and points the commits.
	events   []string
	findings map[string]string
	points   map[string]bool
	// advice counts the deliveries of each marker to the agent.
	advice map[string]int
	// receipts holds each message that arrived, and when its receipt was acknowledged.
	receipts map[string]time.Time
}

func (a *fakeAgent) withLock(work func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	work()
}

func (a *fakeAgent) getShimID() string { return fmt.Sprint("shim", a.index) }

// runTurns runs turns until ctx is done, and finishes the current turn.
func (a *fakeAgent) runTurns(ctx context.Context) {
	var s *observedSession
	for turn := 0; ctx.Err() == nil; turn++ {
		if turn%turnsPerSession == 0 {
			s = &observedSession{findings: map[string]string{}, points: map[string]bool{}, advice: map[string]int{}, receipts: map[string]time.Time{}}
			s.info = hostapi.Session{Agent: "dsh", ID: fmt.Sprint(a.index, "-", turn), Dir: a.dir, Shim: a.getShimID(), CanWakeAgent: true}
			a.withLock(func() { a.sessions[s.info.ID] = s })
		}
		prompt, result := fmt.Sprintf("mark%dx%d", a.index, 2*turn), fmt.Sprintf("mark%dx%d", a.index, 2*turn+1)
		if a.usesHooks {
			a.runHookTurn(s, prompt, result)
		} else {
			a.runShimTurn(s, prompt, result)
		}
		a.retryUntilSuccess(func() bool { return a.recordObservedState(s) })
	}
}

func (a *fakeAgent) retryUntilSuccess(try func() bool) {
	for !try() && a.env.t.Context().Err() == nil {
		time.Sleep(retryDelay)
	}
}

func (a *fakeAgent) callHost(route string, in, out any) bool {
	return a.env.Call(a.env.t.Context(), route, in, out) == nil
}

// editFile changes the workspace, so that the next restore point differs from the last.
func (a *fakeAgent) editFile(text string) {
	assert.NoError(a.env.t, os.WriteFile(filepath.Join(a.dir, "work.txt"), []byte(text), 0o600))
}

// runShimTurn sends each request again until it is acknowledged.
func (a *fakeAgent) runShimTurn(s *observedSession, prompt, result string) {
	batch := func(events ...transcript.Event) hostapi.Batch {
		for i := range events {
			events[i].Key = prompt + string(events[i].Type)
		}
		return hostapi.Batch{Session: s.info, Events: events}
	}
	send := func(route string, request any, marks ...string) {
		a.retryUntilSuccess(func() bool { return a.callHost(route, request, new(any)) })
		s.events = append(s.events, marks...)
		a.reportProgress()
	}
	args := encodeJSON(map[string]string{"file_path": "work.txt", "content": "more"})
	call := transcript.Event{Type: transcript.ToolCall, ID: prompt, Tool: "write", Args: args}
	send(hostapi.RouteEvents, batch(transcript.Event{Type: transcript.TurnStart}, transcript.Event{Type: transcript.User, Text: prompt}), prompt)
	send(hostapi.RouteTool, hostapi.ToolRequest{Batch: batch(call), CallID: call.ID, Tool: call.Tool, Args: args})
	a.editFile(result)
	send(hostapi.RouteEvents, batch(
		transcript.Event{Type: transcript.ToolResult, ID: call.ID, Text: result},
		transcript.Event{Type: transcript.TurnEnd, Reason: transcript.Completed},
	), result)
}

// runHookTurn makes each call once, as an agent does. After a failure it waits until Ward responds again.
func (a *fakeAgent) runHookTurn(s *observedSession, prompt, result string) {
	callHook := func(event string, fields map[string]any, marks ...string) {
		input := map[string]any{"hook_event_name": event, "session_id": s.info.ID, "cwd": a.dir, "prompt_id": prompt}
		maps.Copy(input, fields)
		var answer adapter.ClaudeResponse
		if !a.callHost(hookclient.Route, hookclient.Request{Agent: transcript.Claude, Input: encodeJSON(input)}, &answer) {
			a.retryUntilSuccess(func() bool { return a.callHost(hostapi.RouteSessions, nil, new(any)) })
			return
		}
		s.events, answer.SystemMessage = append(s.events, marks...), "" // which is for the user
		a.withLock(func() { s.countAdvice(string(encodeJSON(answer))) })
		a.reportProgress()
	}
	call := map[string]any{"tool_name": "Bash", "tool_use_id": prompt, "tool_input": map[string]string{"command": "date > work.txt"}}
	callHook(hook.UserPromptSubmit, map[string]any{"prompt": prompt}, prompt)
	callHook(hook.PreToolUse, call)
	a.editFile(result)
	call["tool_response"] = map[string]string{"stdout": result}
	callHook(hook.PostToolUse, call, result)
	callHook(hook.Stop, nil)
}

func (s *observedSession) countAdvice(advice string) {
	for _, found := range markPattern.FindAllString(advice, -1) {
		s.advice[found]++
	}
}

// recordObservedState records the session's findings and restore points, and reports whether the review backlog is empty.
func (a *fakeAgent) recordObservedState(s *observedSession) (reviewed bool) {
	var details hostapi.SessionDetails
	if !a.callHost(hostapi.RouteSessions+"/"+a.getSessionName(s), nil, &details) {
		return len(s.events) == 0 // Ward has not received any event of this session
	}
	for _, f := range details.Findings {
		if found := markPattern.FindString(f.Note); found != "" {
			s.findings[f.ID] = found
		}
	}
	for _, point := range details.Points {
		s.points[point.ID] = true
	}
	// A turn whose stop was lost has no end to review.
	return a.usesHooks || len(details.Advisors) > 0 && details.Advisors[0].Backlog == 0
}

// receiveCommands reads commands until the test ends. Like the real shim, it ignores a duplicate message, unless Ward
// acknowledged the receipt before this stream opened: Ward must never resend such a message.
func (a *fakeAgent) receiveCommands() {
	a.retryUntilSuccess(func() bool {
		opened := time.Now()
		_ = a.env.Client.Stream(a.env.t.Context(), hostapi.RouteCommands+"?shim="+a.getShimID(), func(command hostapi.Command) error {
			if command.Deliver != nil {
				a.handleDelivery(command, opened)
			}
			return nil
		})
		return false
	})
}

func (a *fakeAgent) handleDelivery(command hostapi.Command, opened time.Time) {
	var s *observedSession
	id := command.Deliver.ID
	a.withLock(func() {
		s = a.sessions[command.Session]
		if confirmed, has := s.receipts[id]; !has || !confirmed.IsZero() && confirmed.Before(opened) {
			s.countAdvice(command.Deliver.Text)
			s.receipts[id] = time.Time{}
		}
	})
	a.reportProgress()
	receipt := hostapi.Batch{Session: s.info, Events: []transcript.Event{{Type: transcript.Receipt, ID: id, Key: id}}}
	a.retryUntilSuccess(func() bool { return a.callHost(hostapi.RouteEvents, receipt, new(any)) })
	a.withLock(func() { s.receipts[id] = time.Now() })
}
