// Package hostapi is the protocol of the host's unix socket: JSON over HTTP.
// A refused request gets a 4xx or 5xx status and the cause as plain text.
package hostapi

import (
	"encoding/json"

	"wardcouncil.io/ward/internal/message"
	"wardcouncil.io/ward/internal/model/chat"
	"wardcouncil.io/ward/internal/transcript"
)

// The routes of a shim. Ward's group of the Kubernetes API is served too, under /apis/wardcouncil.io/.
const (
	// RouteEvents takes a Batch and returns an Ack once its events are durable.
	RouteEvents = "/v1/events"
	// RouteTool takes a ToolRequest before a tool runs and returns a ToolDecision.
	RouteTool = "/v1/tool"
	// RouteStop takes a Batch when the agent is about to end its turn and returns a StopDecision, within
	// StopOptions.MaxWaitSeconds.
	// While it waits, the host sends a newline each second, so that a shim can tell a wait from a hang.
	RouteStop = "/v1/stop"
	// RouteCommands (GET, ?shim=ID) streams Commands as lines of JSON, and an empty line each second.
	// When it closes, the shim's sessions end; any later Batch reopens one.
	RouteCommands = "/v1/commands"
	// RouteModelReply takes the ModelReply to a Command.
	RouteModelReply = "/v1/model-reply"
)

// MaxBodyBytes bounds a request.
const MaxBodyBytes = 64 << 20

// Session identifies a session. Every request carries it, so none depends on an earlier one.
type Session struct {
	// Agent is the program, such as dsh, and ID its name for the session.
	Agent string `json:"agent"`
	ID    string `json:"id"`
	// Dir is the absolute path of the directory that the agent works in.
	Dir string `json:"dir"`
	// Log is the path of the agent's own log, from which the host catches up if a shim disconnects before it has sent all.
	Log string `json:"log,omitempty"`
	// Parent is the agent's id of the session that this is a subagent or a fork of.
	Parent   string `json:"parent,omitempty"`
	Subagent bool   `json:"subagent,omitempty"`
	// Shim is the id of the command stream that reaches this session. It is empty for an agent with only hooks.
	Shim string `json:"shim,omitempty"`
	// CanWakeAgent is true if the agent outlives its turn, and the shim can start another.
	CanWakeAgent bool `json:"wakes,omitempty"`
	// CanRelay is true if the shim makes model calls.
	CanRelay bool `json:"relays,omitempty"`
}

// Batch carries a session's next events. Sending one again is harmless, and it may be empty.
type Batch struct {
	Session Session `json:"session"`
	// Events are in Ward's own form.
	Events []transcript.Event `json:"events,omitempty"`
	// DSH holds DSH's own records, which the host reads as it does a recorded session.
	// A tool/result may have a top-level exitCode added, and any record a top-level inherited.
	DSH []json.RawMessage `json:"dsh,omitempty"`
	// Records are the same for any other agent whose transcript.Format has a ParseRecord.
	Records []json.RawMessage `json:"records,omitempty"`
	// HasExcerpts is true if ward-hook has cut the text of some events.
	HasExcerpts bool `json:"-"`
	// LogCursor is stored with the events. Only the hook server sets it, which runs in the host's process.
	LogCursor *LogCursor `json:"-"`
	// Cursor is the shim's own name for the last record of the agent's log in this batch. It is stored with the events.
	Cursor string `json:"cursor,omitempty"`
	// Ended says that the session is over.
	Ended bool `json:"ended,omitempty"`
	// Stop is read only by RouteStop.
	Stop StopOptions `json:"stop,omitzero"`
}

// StopOptions are the parameters of a stop. They are never stored.
type StopOptions struct {
	// Env is the agent's environment as NAME=value, in which checks run. It defaults to Ward's own.
	Env []string `json:"env,omitempty"`
	// MaxWaitSeconds is how long the shim can wait for checks. It is at least 30.
	MaxWaitSeconds int `json:"maxWaitSeconds,omitempty"`
}

// Ack names the session's object in the API. The object is made a moment later.
type Ack struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
	// Cursor is the stored Batch.Cursor, after which a shim that has just started continues.
	Cursor string `json:"cursor,omitempty"`
}

// ToolRequest asks about a call that is about to run. The host answers within 2 s.
type ToolRequest struct {
	Batch
	CallID string          `json:"callId"`
	Tool   string          `json:"tool"`
	Args   json.RawMessage `json:"args"`
	// Cwd is the agent's working directory. It defaults to Session.Dir.
	Cwd string `json:"cwd,omitempty"`
}

// ToolDecision is empty to let a call run. Otherwise Action is deny or ask.
type ToolDecision struct {
	Action string `json:"action,omitempty"`
	Reason string `json:"reason,omitempty"`
}

// StopDecision is empty to let a turn end.
type StopDecision struct {
	// Continue is sent to the agent, whose turn goes on.
	Continue *Message `json:"continue,omitempty"`
	// Notice is for the user only.
	Notice string `json:"notice,omitempty"`
	// Notices are the entries of Notice, each with its codes.
	Notices []message.Rendered `json:"notices,omitempty"`
}

// Message is text for the agent. A shim with receipts never sends one ID twice.
type Message struct {
	ID   string `json:"id"`
	Text string `json:"text"`
	// Summary is a line of at most 120 characters for people.
	Summary string `json:"summary"`
}

// Command is the host's order to a shim. One of its pointers is set.
type Command struct {
	// Session is the agent's id for the session.
	Session string    `json:"session"`
	Deliver *Delivery `json:"deliver,omitempty"`
	// Withdraw is the id of a message to take back, if the agent has not read it yet.
	Withdraw *string    `json:"withdraw,omitempty"`
	Model    *ModelCall `json:"model,omitempty"`
	// AbortModel is the id of a ModelCall that nobody waits for any more.
	AbortModel *string `json:"abortModel,omitempty"`
}

// Delivery names a channel for each state of the agent, since only the shim knows the state as the message arrives.
// A channel is inject, steer, followup, or cancel: cancel the step, keep queued prompts, then steer.
// The host repeats a Delivery until it has the receipt.
type Delivery struct {
	Message
	WhenRunning string `json:"whenRunning"`
	WhenIdle    string `json:"whenIdle"`
}

// ModelCall asks the shim to call a model. An empty Route or Model means the session's own.
type ModelCall struct {
	ID      string       `json:"id"`
	Route   string       `json:"route,omitempty"`
	Model   string       `json:"model,omitempty"`
	Request chat.Request `json:"request"`
}

// ModelReply answers a ModelCall, with Reply or with Failure.
type ModelReply struct {
	ID      string        `json:"id"`
	Reply   chat.Reply    `json:"reply"`
	Failure *ModelFailure `json:"failure,omitempty"`
}

// ModelFailure is a failed call in the agent's own terms, such as DSH's RATE_LIMIT.
type ModelFailure struct {
	Code         string `json:"code"`
	Message      string `json:"message"`
	RetryAfterMs int64  `json:"retryAfterMs,omitempty"`
}
