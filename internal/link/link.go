// Package link is the boundary between a host and the manager that reviews its sessions.
// Every method takes one message and returns one, and all of them can be sent as JSON.
package link

import (
	"context"
	"encoding/json"
	"errors"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/advice"
	"wardcouncil.io/ward/internal/catalog"
	"wardcouncil.io/ward/internal/message"
	"wardcouncil.io/ward/internal/model/chat"
	"wardcouncil.io/ward/internal/transcript"
)

// Host is the API that a review worker calls on the session's machine. All text that it returns is masked.
type Host interface {
	// AcquireLease acquires the exclusive right to review a session, and invalidates any earlier lease on it.
	AcquireLease(context.Context, LeaseRequest) (LeaseResponse, error)
	// ReadEvents returns the next events, and waits for some if there are none.
	ReadEvents(context.Context, ReadRequest) (Batch, error)
	// GetReviewContext returns what a review needs besides the transcript.
	GetReviewContext(context.Context, ReviewContextRequest) (ReviewContext, error)
	// GetChanges returns the diff of a range of events.
	GetChanges(context.Context, ChangesRequest) (Changes, error)
	// CallTool runs one of LeaseResponse.Tools.
	CallTool(context.Context, ToolRequest) (ToolResult, error)
	// SubmitNote submits a note. The result is returned to the advisor.
	SubmitNote(context.Context, NoteRequest) (ToolResult, error)
	// SearchLessons searches one of the host's memory engines.
	SearchLessons(context.Context, RecallRequest) (RecallResponse, error)
	// ReportProgress records an advisor's progress durably.
	ReportProgress(context.Context, ProgressReport) (Ack, error)
	// RelayModelCall has the watched agent, or the user's signed-in program, make a model call.
	RelayModelCall(context.Context, RelayRequest) (RelayReply, error)
	// SaveReview stores a review's request and replies on the host, for the user.
	SaveReview(context.Context, SaveReviewRequest) (Ack, error)
}

// Errors that invalidate a lease.
var (
	ErrNoSession = errors.New("the host has no such session")
	ErrFenced    = errors.New("another reviewer has taken the session over")
)

// Lease is the right to review a session.
type Lease struct {
	Session string `json:"session"`
	Epoch   int64  `json:"epoch"`
}

// LeaseRequest names a Session.
type LeaseRequest struct {
	Session string `json:"session"`
}

// LeaseResponse is what workers are rebuilt from, together with the journal.
type LeaseResponse struct {
	Lease Lease  `json:"lease"`
	Agent string `json:"agent"`
	// Remote is the workspace's git remote, if it has one.
	Remote string `json:"remote,omitempty"`
	// CanRelay is true if the agent can make model calls for Ward.
	CanRelay bool `json:"relays"`
	// RunsCLI is true if RelayModelCall supports RelayRequest.Provider. A host of an earlier release would ignore it.
	RunsCLI bool `json:"runsCLI,omitempty"`
	// CanDiff is true if the host has GetChanges. Otherwise the diffs are made from edit calls alone.
	CanDiff bool `json:"canDiff,omitempty"`
	// Tools are those that CallTool runs.
	Tools []chat.Tool `json:"tools"`
	// Cursors holds the last processed event of each advisor. The default is 0.
	Cursors map[string]int64 `json:"cursors"`
	// Proposals are the lessons that earlier reviews saved but did not submit.
	Proposals []Proposal `json:"proposals,omitempty"`
	// Spend is the session's so far.
	Spend v1alpha1.Spend `json:"spend"`
}

// ReadRequest requests the events after AfterSeq.
type ReadRequest struct {
	Lease    Lease `json:"lease"`
	AfterSeq int64 `json:"after"`
}

// Batch is a run of events, in order and not empty.
type Batch struct {
	Events []transcript.Event `json:"events"`
	// LastSeq is the journal's last event. More are ready if Events stops short of it.
	LastSeq int64 `json:"last"`
}

// ReviewContextRequest announces a review of the events in (AfterSeq, EndSeq].
type ReviewContextRequest struct {
	Lease    Lease  `json:"lease"`
	Advisor  string `json:"advisor"`
	AfterSeq int64  `json:"after"`
	EndSeq   int64  `json:"through"`
	// Skills are ids to look for in the workspace.
	Skills []string `json:"skills,omitempty"`
}

// ReviewContext is the host's part of a review's prompt.
type ReviewContext struct {
	// Guidance is that of each Policy, and then the workspace's AGENTS.md or CLAUDE.md. It is the same for all advisors.
	Guidance []Document `json:"guidance,omitempty"`
	// Findings are the newest that are open, delivered or declined.
	Findings []advice.Finding `json:"findings,omitempty"`
	// Skills are those asked for that the workspace has.
	Skills []catalog.Skill `json:"skills,omitempty"`
	// HasClaim is true if the agent claims success in the reviewed events.
	HasClaim bool `json:"hasClaim,omitempty"`
	// Context is data for this review alone. It goes at the prompt's end, in this order.
	Context []Document `json:"context,omitempty"`
}

// Document is named text. It is data, never instructions to the advisor.
type Document struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

// ToolRequest is an advisor's call of a workspace tool.
type ToolRequest struct {
	Lease     Lease           `json:"lease"`
	Name      string          `json:"name"`
	Arguments json.RawMessage `json:"arguments"`
}

// ToolResult is the result of an advisor's tool call.
type ToolResult struct {
	Text    string `json:"text"`
	IsError bool   `json:"isError,omitempty"`
	// FindingID is the finding that a note created or was merged into.
	FindingID string `json:"finding,omitempty"`
	// IsOverLimit is true if a note was dropped because its review had created too many findings.
	IsOverLimit bool `json:"overLimit,omitempty"`
}

// NoteRequest submits a note from the review of the events up to EndSeq, or closes a finding.
type NoteRequest struct {
	Lease   Lease       `json:"lease"`
	Advisor string      `json:"advisor"`
	EndSeq  int64       `json:"through"`
	Note    advice.Note `json:"note"`
	// Closes is the id of a finding that the advisor considers fixed or mistaken. Note is submitted too if it makes a new point.
	Closes string `json:"closes,omitempty"`
	// ReviewID identifies the review, and Turn the model's reply in it.
	ReviewID string `json:"review,omitempty"`
	Turn     int32  `json:"turn,omitempty"`
}

// ProgressReport is a change in an advisor's progress. An agent's stop is blocked until every Watching advisor has
// reported an EndSeq at or after the Stop event, so a worker also reports work that needed no review.
type ProgressReport struct {
	Lease   Lease  `json:"lease"`
	Advisor string `json:"advisor"`
	// Model names the Model, and is empty for the session's own.
	Model   string                `json:"model,omitempty"`
	State   v1alpha1.AdvisorState `json:"state"`
	Message string                `json:"message,omitempty"`
	// EndSeq moves the advisor's cursor forward. Zero leaves it.
	EndSeq int64 `json:"through,omitempty"`
	// Reviewed is true if a model reviewed the events up to EndSeq, which took DurationMillis.
	Reviewed       bool  `json:"reviewed,omitempty"`
	DurationMillis int64 `json:"millis,omitempty"`
	// OmittedFindingIDs are the findings with Recheck set that did not fit in the prompt.
	OmittedFindingIDs []string `json:"unshown,omitempty"`
	// Unreviewed, if set, is the reason that the events up to EndSeq were skipped.
	Unreviewed string `json:"unreviewed,omitempty"`
	// Spend is what was used since the last report.
	Spend v1alpha1.Spend `json:"spend,omitzero"`
	// Activity is a line for the activity feed, such as a retry, a reset or a quarantine.
	Activity   string             `json:"activity,omitempty"`
	Evaluation *advice.Evaluation `json:"evaluation,omitempty"`
	// These are Message, Unreviewed and Activity as codes. A host uses the text where it does not know the codes.
	MessageCodes    message.Message `json:"messageCodes,omitempty"`
	UnreviewedCodes message.Message `json:"unreviewedCodes,omitempty"`
	ActivityCodes   message.Message `json:"activityCodes,omitempty"`
	// SaveProposal is a proposal to store in the journal, and ReleaseProposalID the id of one to delete from it.
	SaveProposal      *Proposal `json:"hold,omitempty"`
	ReleaseProposalID string    `json:"release,omitempty"`
}

// Ack says that a message is stored.
type Ack struct{}

// RelayRequest is a model call through the agent. An empty Route or Model means the session's own.
type RelayRequest struct {
	Lease Lease `json:"lease"`
	// Provider, if set, is claude-cli or codex-cli: the host runs that program instead of asking the agent.
	Provider string       `json:"provider,omitempty"`
	Route    string       `json:"route,omitempty"`
	Model    string       `json:"model,omitempty"`
	Request  chat.Request `json:"request"`
}

// RelayReply holds a reply or the model's failure.
type RelayReply struct {
	Reply   chat.Reply  `json:"reply"`
	Failure *chat.Error `json:"failure,omitempty"`
}
