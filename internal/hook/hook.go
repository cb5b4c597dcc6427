// Package hook defines a hook call and its response in agent-neutral terms. Its subpackages are the two ends of a call.
package hook

import (
	"encoding/json"
	"time"

	"wardcouncil.io/ward/internal/transcript"
)

// The hook events that Ward uses.
const (
	SessionStart       = "SessionStart"
	UserPromptSubmit   = "UserPromptSubmit"
	PreToolUse         = "PreToolUse"
	PostToolUse        = "PostToolUse"
	PostToolUseFailure = "PostToolUseFailure"
	Stop               = "Stop"
	StopFailure        = "StopFailure"
	SessionEnd         = "SessionEnd"
)

// Call is a hook call. The JSON names are those that the agents have in common.
type Call struct {
	Event     string `json:"hook_event_name"`
	SessionID string `json:"session_id"`
	// LogPath is the main agent's log. If it is empty, the session's last known log is read.
	LogPath string `json:"transcript_path"`
	Cwd     string `json:"cwd"`
	// TurnID is empty if the agent does not identify turns.
	TurnID string `json:"turn_id"`
	// Subagent is the id of the subagent that made the call, if any.
	Subagent string `json:"agent_id"`
	// SubagentLogPath is that subagent's own log, if it has one.
	SubagentLogPath string `json:"-"`
	Prompt          string `json:"prompt"`
	// ExtraEvents are the events that Prompt reports, such as the exit of a background command.
	ExtraEvents []transcript.Event `json:"-"`

	Tool      string          `json:"tool_name"`
	ToolInput json.RawMessage `json:"tool_input"`
	// CallID is empty if the agent's hooks do not identify calls. The call and its result are then taken from the log.
	CallID       string          `json:"tool_use_id"`
	ToolResponse json.RawMessage `json:"tool_response"`
	Error        string          `json:"error"`
	IsInterrupt  bool            `json:"is_interrupt"`
	// LastMessage is the agent's report at a stop. If it is empty, the report is taken from the log.
	LastMessage string `json:"last_assistant_message"`
}

// The values of Response.Permission. Ward never allows a call, which would skip the user's own permission prompt.
const (
	Deny = "deny"
	Ask  = "ask"
)

// Response is the host's decision on a Call. The zero value has no effect.
type Response struct {
	// Notice is for the user only.
	Notice string
	// Context is added to the agent's next model request.
	Context string
	// Continuation is the prompt with which a stopping agent continues its turn.
	Continuation string
	// Rejection is shown to the user in place of a prompt, which the model then never gets.
	Rejection string
	// Permission stops a tool call, with PermissionReason as the explanation.
	Permission, PermissionReason string
}

// Dialect is the part of an adapter that describes an agent's hooks.
type Dialect struct {
	// Events are the hook events that Ward installs.
	Events []string
	// UserFile is the hooks' settings file, relative to the agent's directory. ProjectFile is relative to a project.
	UserFile, ProjectFile string
	// RejectsBOM is true if the agent ignores a settings file that has a byte order mark.
	RejectsBOM bool
	// RunsDuplicates is true if a hook that is in both settings files runs twice.
	RunsDuplicates bool
	// NeedsTrust is true if the agent skips a hook until the user has trusted it.
	NeedsTrust bool
	// LacksCallIDs is true if the input has no call id, so that a hook is matched to a logged call by its arguments.
	LacksCallIDs bool
	// DeniesOnFailure is true if the agent denies a tool call whose hook exits with an error.
	DeniesOnFailure bool
	// HasSkills is true if a skill beside the settings file declares the command /ward.
	HasSkills bool
	// CanWake is true if a background hook can start a turn.
	CanWake bool
	// CanAsk is true if the agent supports the permission Ask. Otherwise it gets Deny.
	CanAsk bool
	// LogTimeout limits the wait for the log to show what a hook's input lacks: a call's id, a shell command's exit code,
	// or the report. It is zero if the input has all three.
	LogTimeout time.Duration

	// GetLogPath is set if the input does not always name the log. agentDir is the agent's directory.
	GetLogPath func(agentDir, sessionID string) string
	// ParseCall decodes a hook's input.
	ParseCall func(input json.RawMessage) (Call, error)
	// BuildResult returns the ToolResult event of toolCall, from a call of PostToolUse or PostToolUseFailure.
	BuildResult func(call Call, toolCall transcript.Event) transcript.Event
	// FormatResponse returns the value that the hook prints as JSON.
	FormatResponse func(call Call, response Response) any
}
