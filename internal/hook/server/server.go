// Package server is the shim for agents with hooks. It runs in the daemon, converts hook calls to events, and
// formats the host's decisions for each agent.
package server

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"strings"
	"sync"
	"time"

	"wardcouncil.io/ward/internal/home"
	"wardcouncil.io/ward/internal/hook"
	hookclient "wardcouncil.io/ward/internal/hook/client"
	"wardcouncil.io/ward/internal/host"
	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/transcript"
)

const (
	// sessionIdleTimeout is how long an idle session's logReader is cached.
	sessionIdleTimeout = time.Hour
	// maxHealthyLatency is the maximum duration of a call that clears the client's timeout marker.
	maxHealthyLatency = time.Second
)

// hostAPI is the part of host.Host that the service calls.
type hostAPI interface {
	GetSessionDetails(name string) (hostapi.SessionDetails, error)
	GetLogState(name string) (hostapi.LogState, error)
	ListLogStates() []hostapi.LogState
	CountStoredEvents(name string, events []transcript.Event) int
	IsTurnContinued(name string) bool
	Stage(batch hostapi.Batch, own ...transcript.Event) (host.StagedBatch, error)
	Ingest(batch hostapi.Batch) (string, error)
	DecideToolCall(ctx context.Context, request hostapi.ToolRequest) (hostapi.ToolDecision, error)
	DecideStop(ctx context.Context, batch hostapi.Batch, end ...transcript.Event) (hostapi.StopDecision, error)
	PullAdvice(name string, atPrompt bool) ([]hostapi.Message, error)
	TakeLateSummary(name string) string
	WaitForBlocker(ctx context.Context, name string) (*hostapi.Message, error)
}

// Service handles hook calls.
type Service struct {
	// ExecuteSlashCommand must be set before the first call.
	ExecuteSlashCommand func(context.Context, hostapi.SlashRequest) hostapi.SlashResponse
	// agentNotices maps a session's name to a string for its next prompt.
	agentNotices sync.Map
	duplicates   duplicateFilter
	subagents    subagentSessions

	host     hostAPI
	hostName string
	homeDir  home.Dir

	mu       sync.Mutex
	sessions map[string]*sessionState
}

// NewService returns a Service that forwards hook calls to h.
func NewService(h *host.Host) *Service {
	return &Service{host: h, hostName: h.Name, homeDir: h.Home, sessions: map[string]*sessionState{}}
}

// sessionState is the state of a session between hook calls. All of it can be rebuilt.
type sessionState struct {
	// lastUsedAt and cancelWake are guarded by Service.mu.
	lastUsedAt time.Time
	cancelWake context.CancelFunc

	// mu keeps a session's events in order, since an agent runs the hooks of parallel calls at once.
	mu sync.Mutex
	// logReader is nil until the first call, and after an error.
	*logReader
	// hasAbandonedCall is true if a call was dropped since the last one that was handled.
	hasAbandonedCall bool
	// openTurn has the transcript path and working directory of the turn that is in progress, and info its session.
	// It is nil between turns.
	openTurn *Call
	info     hostapi.Session
}

// HandleCall stores the events of call, and returns the host's decision.
func (s *Service) HandleCall(ctx context.Context, call *Call) (hook.Response, error) {
	s.subagents.resolveSession(call)
	info := hostapi.Session{
		Agent: call.request.Agent, ID: call.SessionID, Dir: cmp.Or(call.request.ProjectDir, call.Cwd), CanWakeAgent: call.request.Interactive,
	}
	name := home.BuildSessionName(s.hostName, info.Agent, info.ID)
	if call.request.Wake {
		return s.waitForBlocker(ctx, name, call.request.GetMaxWait())
	} else if s.duplicates.isDuplicate(call.request.Input, call.request.Source) {
		return hook.Response{}, nil
	} else if input, isCommand := call.parseSlashCommand(); isCommand && !call.isAbandoned(ctx) {
		return s.handleSlashCommand(ctx, name, hostapi.SlashRequest{Session: info, Input: input}), nil
	}
	defer func(startTime time.Time) {
		if call.request.PreviousCallTimedOut && time.Since(startTime) < maxHealthyLatency {
			hookclient.ClearTimeoutMarker(s.homeDir)
		}
	}(time.Now())
	state := s.getOrCreateSession(name)
	state.mu.Lock()
	release := sync.OnceFunc(state.mu.Unlock)
	defer release()
	// A daemon that was suspended receives queued calls in any order, after their clients have disconnected. Their events
	// are read from the transcript instead, in order.
	if call.isAbandoned(ctx) {
		state.hasAbandonedCall = true
		return hook.Response{}, nil
	}
	if state.logReader == nil {
		stored, err := s.host.GetLogState(name)
		if err != nil {
			return hook.Response{}, err
		}
		state.logReader = s.newLogReader(name, call.agent, stored, call.Event)
	}
	state.hasMissedCalls, state.hasAbandonedCall = state.hasMissedCalls || state.hasAbandonedCall, false
	events := state.collectEvents(call)
	call.setCwd(events)
	transcript.MarkDelegations(events)
	if call.Subagent == "" {
		state.openTurn, state.info = nil, info
		if call.Tool != "" || call.Event == hook.UserPromptSubmit {
			state.openTurn = &Call{Call: hook.Call{LogPath: call.LogPath, Cwd: call.Cwd}}
		}
	}
	if s.host.IsTurnContinued(name) {
		markContinuations(events)
	}
	staged, err := s.host.Stage(hostapi.Batch{Session: info, Events: events, LogCursor: state.getCursor(), HasExcerpts: call.request.Truncated, Ended: call.Event == hook.SessionEnd && call.Subagent == ""})
	release()
	var response hook.Response
	if err == nil {
		response, err = s.requestDecision(ctx, call, name, info, state)
		err = errors.Join(err, staged.Commit())
	}
	if err != nil {
		state.mu.Lock()
		defer state.mu.Unlock()
		state.logReader = nil // so that the next call resumes from the stored cursor
	}
	return response, err
}

// requestDecision returns the host's decision for call, whose events must already be staged.
func (s *Service) requestDecision(ctx context.Context, call *Call, name string, info hostapi.Session, state *sessionState) (hook.Response, error) {
	batch := hostapi.Batch{Session: info}
	switch {
	case call.Event == hook.PreToolUse:
		decision, err := s.host.DecideToolCall(ctx, hostapi.ToolRequest{Batch: batch, CallID: call.CallID, Tool: call.Tool, Args: call.ToolInput, Cwd: call.Cwd})
		return hook.Response{Permission: decision.Action, PermissionReason: decision.Reason}, err
	case call.Subagent != "":
		return hook.Response{}, nil // it would not reach the agent that the advice is for
	case call.Event == hook.Stop:
		return s.handleStop(ctx, call, batch, state)
	case call.canDeliverAdvice() && !call.isAbandoned(ctx):
		messages, err := s.host.PullAdvice(name, call.Event == hook.UserPromptSubmit)
		response := buildAdviceResponse(messages)
		if call.Event == hook.UserPromptSubmit {
			response.Context = strings.TrimSpace(s.takeAgentNotice(name) + "\n" + response.Context)
			response.Notice = strings.TrimSpace(s.host.TakeLateSummary(name) + "\n" + response.Notice)
		}
		return response, err
	}
	return hook.Response{}, nil
}

// handleStop returns the stop decision, and ends the turn unless it is continued.
func (s *Service) handleStop(ctx context.Context, call *Call, batch hostapi.Batch, state *sessionState) (hook.Response, error) {
	state.mu.Lock()
	end := transcript.NewTurnEndEvent(call.TurnID, transcript.Completed)
	if state.logReader != nil {
		end = state.clearDuplicateKey(end)
	}
	state.mu.Unlock()
	batch.Stop = hostapi.StopOptions{Env: call.request.Env, MaxWaitSeconds: int(call.request.GetMaxWait().Seconds())}
	decision, err := s.host.DecideStop(ctx, batch, end)
	if err != nil { // for example, the user interrupted the wait
		batch.Events = []transcript.Event{end}
		_, ingestErr := s.host.Ingest(batch)
		err = errors.Join(err, ingestErr)
	}
	state.mu.Lock()
	defer state.mu.Unlock()
	if decision.Continue == nil && state.logReader != nil {
		state.reportedKeys[end.Key] = true
	}
	return buildStopResponse(decision), err
}

// waitForBlocker waits for a blocker that is found after the turn. Each call cancels the session's previous wait.
func (s *Service) waitForBlocker(ctx context.Context, name string, maxWait time.Duration) (hook.Response, error) {
	ctx, cancel := context.WithTimeout(ctx, maxWait)
	defer cancel()
	state := s.getOrCreateSession(name)
	s.mu.Lock()
	if state.cancelWake != nil {
		state.cancelWake()
	}
	state.cancelWake = cancel
	s.mu.Unlock()
	message, err := s.host.WaitForBlocker(ctx, name)
	return buildStopResponse(hostapi.StopDecision{Continue: message}), err
}

func (s *Service) getOrCreateSession(name string) *sessionState {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.sessions[name] == nil {
		maps.DeleteFunc(s.sessions, func(_ string, old *sessionState) bool { return time.Since(old.lastUsedAt) > sessionIdleTimeout })
		s.sessions[name] = &sessionState{}
	}
	s.sessions[name].lastUsedAt = time.Now()
	return s.sessions[name]
}
