package server

import (
	"slices"
	"strconv"
	"sync"

	"wardcouncil.io/ward/internal/hook"
	"wardcouncil.io/ward/internal/transcript"
)

// callIDState gives ids to the calls of an agent whose hooks have none, such that its log yields the same ids.
type callIDState struct {
	// started lists the newest calls that a hook has reported, oldest first.
	started []startedCall
	// subagentCounts counts the calls with each prefix.
	subagentCounts map[string]int
}

// startedCall is a call whose subagent and arguments have the digest prefix.
type startedCall struct {
	id, prefix string
	hasResult  bool
}

// assignCallID sets call.CallID if it can, and returns the events that it read from the log meanwhile.
func (r *logReader) assignCallID(call *Call) (events []transcript.Event) {
	ids, prefix := &r.callIDs, transcript.BuildSubagentCallPrefix(call.Subagent, call.ToolInput)
	hasResult := call.Event != hook.PreToolUse
	// The newest matches first, because a call that was denied never gets a result.
	for index, started := range slices.Backward(ids.started) {
		if hasResult && !started.hasResult && started.prefix == prefix {
			call.CallID, ids.started[index].hasResult = started.id, true
			return nil
		}
	}
	if call.Subagent != "" {
		if ids.subagentCounts == nil {
			ids.subagentCounts = map[string]int{}
		}
		ids.subagentCounts[prefix]++
		call.CallID = prefix + strconv.Itoa(ids.subagentCounts[prefix])
	} else {
		findCall := func() bool {
			for _, pending := range r.listPendingCalls() {
				if !slices.ContainsFunc(ids.started, func(started startedCall) bool { return started.id == pending.ID }) &&
					transcript.BuildSubagentCallPrefix("", pending.Args) == prefix {
					call.CallID = pending.ID
					return true
				}
			}
			return false
		}
		events = r.waitForLog(call, call.agent.Hooks.LogTimeout, findCall)
	}
	if call.CallID != "" {
		ids.started = append(ids.started[max(0, len(ids.started)+1-maxTrackedCalls):], startedCall{call.CallID, prefix, hasResult})
	}
	return events
}

// maxTrackedSubagents bounds subagentSessions.
const maxTrackedSubagents = 4096

// subagentSessions maps subagents to their sessions, for an agent whose hooks name only a subagent's direct parent.
type subagentSessions struct {
	mu         sync.Mutex
	sessionIDs map[string]string
}

// resolveSession replaces the session id of a call from a nested subagent, which is that of its parent subagent.
func (s *subagentSessions) resolveSession(call *Call) {
	if call.Subagent == "" {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if id, isSubagent := s.sessionIDs[call.SessionID]; isSubagent {
		call.SessionID = id
	}
	if s.sessionIDs == nil || len(s.sessionIDs) >= maxTrackedSubagents {
		s.sessionIDs = map[string]string{}
	}
	s.sessionIDs[call.Subagent] = call.SessionID
}
