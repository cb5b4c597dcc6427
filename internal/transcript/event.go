// Package transcript defines the agent-neutral Event, and parses each agent's records into it.
package transcript

import (
	"encoding/json"
	"slices"
	"time"

	"wardcouncil.io/ward/internal/message"
)

// Type identifies what an event records.
type Type string

// Events produced by the agent and its user.
const (
	User       Type = "user"
	Assistant  Type = "assistant"
	Reasoning  Type = "reasoning"
	ToolCall   Type = "tool_call"
	ToolResult Type = "tool_result"
	TurnStart  Type = "turn_start"
	StepEnd    Type = "step_end"
	TurnEnd    Type = "turn_end"
)

// Events produced by Ward. They are journaled so that the range of each review can be derived from the journal alone.
const (
	// Receipt confirms that the agent received the Ward message with this ID. It has no text.
	Receipt Type = "receipt"
	// Stop means that the agent is about to end its turn, which Ward can still continue.
	Stop Type = "stop"
	// ReviewRequest requests an immediate review, even without new work, by the advisor named by ID or by all advisors.
	ReviewRequest Type = "review_request"
	// Gap represents events that Ward missed and cannot recover. Text is the reason.
	Gap Type = "gap"
	// SessionEnd means that the agent exited. A resumed session appends events after it.
	SessionEnd Type = "session_end"
	// FilesChanged records Event.Diff. It follows a Stop, and replaces any earlier one of the same turn.
	FilesChanged Type = "files_changed"
	// CheckFinished records Event.Check. It replaces any earlier one with the same Name and Tree.
	CheckFinished Type = "check_finished"
)

// Values of Event.Reason.
const (
	Completed   = "completed"
	Errored     = "error"
	Aborted     = "aborted"
	Interrupted = "interrupted"
	Blocked     = "blocked"
	MaxTokens   = "max-tokens"
)

// RedundantRecord is the Reason of a Gap that hides no tool call, because hooks have reported those.
const RedundantRecord = "redundant-record"

// Event is one entry of a session's transcript.
type Event struct {
	// Seq is the position in the journal, from 1. In a file it is the file's own number.
	Seq int64 `json:"seq"`
	// Key makes an append idempotent: the journal stores one event per key. It may be empty.
	Key  string    `json:"key,omitempty"`
	Time time.Time `json:"time,omitzero"`
	Type Type      `json:"type"`
	// Text is the message, the tool's output, or the error that ended a turn.
	Text string `json:"text,omitempty"`
	// ID joins a tool's result to its call.
	ID string `json:"id,omitempty"`
	// Tool and Args are the agent's own name and arguments for a call.
	Tool     string          `json:"tool,omitempty"`
	Args     json.RawMessage `json:"args,omitempty"`
	IsError  bool            `json:"isError,omitempty"`
	ExitCode *int            `json:"exitCode,omitempty"`
	// AreCallsRecorded marks the call of a subagent or a script whose own calls are events of this session. Its result is no evidence.
	AreCallsRecorded bool `json:"callsRecorded,omitempty"`
	// Reason is the reason that a turn ended.
	Reason string `json:"reason,omitempty"`
	// Transient marks a turn that ended with a temporary error, such as a rate limit.
	Transient bool `json:"transient,omitempty"`
	// Inherited marks history that a fork copied from its parent. It is context, not work to review.
	Inherited bool `json:"inherited,omitempty"`
	// Cwd is the agent's working directory, if the shim knows it. The journal keeps it only for a call.
	Cwd string `json:"cwd,omitempty"`
	// Dir is the session's directory at this event, if it has followed the agent out of the one where it started.
	// OtherDirs are the further directories outside that one in which a call works. Only the host sets them.
	Dir       string   `json:"dir,omitempty"`
	OtherDirs []string `json:"otherDirs,omitempty"`
	// Diff is set in a FilesChanged event, and Check in a CheckFinished event. Only the host creates them.
	Diff  *Diff  `json:"diff,omitempty"`
	Check *Check `json:"check,omitempty"`
}

// IsFailure reports whether the agent itself marked a tool result as a failure.
func (e Event) IsFailure() bool { return e.IsError || (e.ExitCode != nil && *e.ExitCode != 0) }

// MessagePrefix starts the id of every message that Ward sends to an agent.
const MessagePrefix = "ward-"

// Diff is what the agent has changed since the user's prompt, as restore points show it.
type Diff struct {
	// BaseTree and Tree are the ids of the trees at the start of the turn and at the stop.
	BaseTree string `json:"baseTree"`
	Tree     string `json:"tree"`
	// Files may be empty. OmittedCount counts the changed files that it does not list.
	Files        []FileChange `json:"files,omitempty"`
	OmittedCount int          `json:"omittedCount,omitempty"`
	// Checks names the declared checks that must pass on Tree. A CheckFinished event follows for each, unless it is cancelled.
	Checks []string `json:"checks,omitempty"`
}

// FileChange is a file that differs between the two trees of a Diff.
type FileChange struct {
	// Path is relative to the session's directory, with forward slashes.
	Path      string `json:"path"`
	IsAdded   bool   `json:"added,omitempty"`
	IsDeleted bool   `json:"deleted,omitempty"`
	// IsProtected is true if Path matches a Policy's protectedPaths.
	IsProtected bool `json:"protected,omitempty"`
	// The file last changed after the event AfterSeq, and no later than the event EndSeq.
	AfterSeq int64 `json:"afterSeq"`
	EndSeq   int64 `json:"endSeq"`
}

// AsPreexisting returns c as a later request sees it: its failures are old, and it names no weakened or vacuous tests.
func (c Check) AsPreexisting() Check {
	c.OldFailures, c.NewFailures, c.IsNewFailure = slices.Concat(c.NewFailures, c.OldFailures), nil, false
	c.WeakenedTests, c.VacuousTests = nil, nil
	if c.Outcome == CheckFailed {
		c.BaseOutcome = CheckFailed
	}
	return c
}

// CheckOutcome is the result of running a declared check.
type CheckOutcome string

// The outcomes. CheckUnknown is neither a pass nor a failure, and Check.Reason says why.
const (
	CheckPassed  CheckOutcome = "passed"
	CheckFailed  CheckOutcome = "failed"
	CheckUnknown CheckOutcome = "unknown"
)

// CheckOrigin says which run produced a Check's outcome.
type CheckOrigin string

// The origins. A cached outcome is from an earlier run on the same input files.
const (
	RunByWard  CheckOrigin = "ward"
	RunByAgent CheckOrigin = "agent"
	RunCached  CheckOrigin = "cache"
)

// Check is the result of a declared check on one tree, with what its runs in scratch copies have shown so far.
type Check struct {
	Name    string `json:"name"`
	Command string `json:"command"`
	// Digest identifies the check's definition, and Tree the files that it ran on.
	Digest string `json:"digest"`
	Tree   string `json:"tree"`
	// InputKey identifies the definition together with the files that match its paths.
	InputKey string `json:"inputKey,omitempty"`

	Origin         CheckOrigin     `json:"origin"`
	Outcome        CheckOutcome    `json:"outcome"`
	Reason         message.Message `json:"reason,omitempty"`
	ExitCode       *int            `json:"exitCode,omitempty"`
	DurationMillis int64           `json:"durationMillis,omitempty"`
	// ExecutedCount is the number of tests that ran. It is nil if the output does not say, as for a linter.
	ExecutedCount *int `json:"executedCount,omitempty"`
	// Output is the masked and truncated output of a run that did not pass.
	Output string `json:"output,omitempty"`

	// BaseOutcome is the outcome on the tree from before the change. It is empty unless the check failed.
	BaseOutcome CheckOutcome `json:"baseOutcome,omitempty"`
	// IsNewFailure is true if the change caused the failure, or a part of it.
	IsNewFailure bool `json:"newFailure,omitempty"`
	// NewFailures and OldFailures partition the failing tests that the output names, by whether they failed before the change.
	NewFailures []string `json:"newFailures,omitempty"`
	OldFailures []string `json:"oldFailures,omitempty"`
	// WeakenedTests pass only because they were changed. VacuousTests are new, and pass without the change.
	WeakenedTests []string `json:"weakenedTests,omitempty"`
	VacuousTests  []string `json:"vacuousTests,omitempty"`
}
