package v1alpha1

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Session is one conversation of a watched agent. The host creates it, and it never holds the transcript.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=ward
// +kubebuilder:validation:XValidation:rule="!has(self.spec.paused) || !has(self.status) || !has(self.status.advisors) || self.status.advisors.all(a, !has(a.required) || !a.required || !(a.name in self.spec.paused) || (has(oldSelf.spec.paused) && a.name in oldSelf.spec.paused))",message="a required advisor cannot be paused: its Advisor sets required: true",fieldPath=".spec.paused",reason=FieldValueForbidden
// +kubebuilder:selectablefield:JSONPath=`.spec.host`
// +kubebuilder:selectablefield:JSONPath=`.spec.owner`
// +kubebuilder:printcolumn:name="Owner",type=string,JSONPath=`.spec.owner`,priority=1
// +kubebuilder:printcolumn:name="Agent",type=string,JSONPath=`.spec.agent`
// +kubebuilder:printcolumn:name="Workspace",type=string,JSONPath=`.spec.workspace`
// +kubebuilder:printcolumn:name="Phase",type=string,JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name="Verdict",type=string,JSONPath=`.status.verdict`
// +kubebuilder:printcolumn:name="Findings",type=integer,JSONPath=`.status.counts.raised`
// +kubebuilder:printcolumn:name="Delivered",type=integer,JSONPath=`.status.counts.delivered`
// +kubebuilder:printcolumn:name="Cost",type=number,JSONPath=`.status.spend.cost`,priority=1
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Status",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type Session struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec SessionSpec `json:"spec"`
	// +kubebuilder:default={"observedGeneration":-1}
	// +optional
	Status SessionStatus `json:"status,omitzero"`
}

// SessionList is a list of Sessions.
// +kubebuilder:object:root=true
type SessionList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Session `json:"items"`
}

func init() { registerKinds(&Session{}, &SessionList{}) }

// GetHealth returns the kstatus fields of the status.
func (s *Session) GetHealth() *Health { return &s.Status.Health }

// The phases of a Session.
const (
	PhaseRunning = "Running"
	PhaseIdle    = "Idle"
	PhaseEnded   = "Ended"
)

// SessionSpec names a session and holds people's requests about it.
// +kubebuilder:validation:XValidation:rule="has(self.owner) == has(oldSelf.owner) && has(self.hostKey) == has(oldSelf.hostKey)",message="owner and hostKey cannot be added or removed"
type SessionSpec struct {
	// Workspace names the Workspace.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="workspace cannot change"
	Workspace string `json:"workspace"`

	// Host is the machine that the agent runs on.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="host cannot change"
	Host string `json:"host"`

	// Owner is the host's user in a cluster. Admission verifies it, and prevents other developers from changing the object.
	// +kubebuilder:validation:MaxLength=512
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="owner cannot change"
	// +optional
	Owner string `json:"owner,omitempty"`

	// HostKey is the host's public key in a cluster. Only a host that proves it has the private key gets the reviews.
	// +kubebuilder:validation:MaxLength=64
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="hostKey cannot change"
	// +optional
	HostKey string `json:"hostKey,omitempty"`

	// Agent is the program, such as dsh.
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="agent cannot change"
	Agent string `json:"agent"`

	// ID is the agent's own name for the session.
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="id cannot change"
	ID string `json:"id"`

	// Parent names the Session that this one is a subagent or a fork of.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Parent string `json:"parent,omitempty"`

	// Paused lists the advisors that are paused in this session. * means all that are not required.
	// +optional
	Paused Names `json:"paused,omitempty"`

	// Declined lists the ids of findings that the user has rejected. Removing an id undoes its decline.
	// +listType=set
	// +kubebuilder:validation:MaxItems=1000
	// +kubebuilder:validation:items:MaxLength=32
	// +optional
	Declined []string `json:"declined,omitempty"`

	// ReviewNow asks for a review whenever its value changes.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	ReviewNow string `json:"reviewNow,omitempty"`

	// Resume restarts halted advisors whenever its value changes.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	Resume string `json:"resume,omitempty"`
}

// SessionStatus summarizes a session. The shim writes Agent, and the host all other fields.
type SessionStatus struct {
	Health `json:",inline"`

	// Agent is the status that the agent's shim reports.
	// +optional
	Agent *AgentStatus `json:"agent,omitempty"`

	// Phase is Running during a turn, Idle between turns, and Ended after the agent has exited.
	// +kubebuilder:validation:Enum=Running;Idle;Ended
	// +optional
	Phase string `json:"phase,omitempty"`
	// Verdict is the result of checking the last turn's claim of success against the evidence.
	// +kubebuilder:validation:Enum=none;verified;unverified;contradicted;inconclusive
	// +optional
	Verdict string `json:"verdict,omitempty"`
	// Checks are the results of the declared checks, for the last turn that changed files.
	// +kubebuilder:validation:MaxItems=50
	// +listType=atomic
	// +optional
	Checks []CheckSummary `json:"checks,omitempty"`
	// Events is the length of the journal.
	// +optional
	Events int64 `json:"events,omitempty"`
	// LastActivity is when the last event arrived.
	// +optional
	LastActivity *metav1.Time `json:"lastActivity,omitempty"`

	// Advisors are those that watch or have watched the session.
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=50
	// +optional
	Advisors []AdvisorProgress `json:"advisors,omitempty"`

	// Counts are over all of the session's findings.
	// +optional
	Counts FindingCounts `json:"counts"`
	// Findings are the newest ones.
	// +kubebuilder:validation:MaxItems=20
	// +listType=atomic
	// +optional
	Findings []FindingSummary `json:"findings,omitempty"`

	// Spend is the usage and cost of the session's reviews.
	// +optional
	Spend Spend `json:"spend,omitzero"`

	// ReviewNow is the last value of spec.reviewNow that was acted on.
	// +optional
	ReviewNow string `json:"reviewNow,omitempty"`
	// Resume is the last value of spec.resume that was acted on.
	// +optional
	Resume string `json:"resume,omitempty"`
}

// CheckSummary is the result of a declared check, without its output or the names of tests.
type CheckSummary struct {
	// Name is the check's name in its Policy.
	Name string `json:"name"`
	// Outcome is unknown for a check that timed out, could not start, was cancelled or is flaky.
	// +kubebuilder:validation:Enum=running;passed;failed;unknown
	Outcome string `json:"outcome"`
	// ExitCode is the command's exit code.
	// +optional
	ExitCode *int64 `json:"exitCode,omitempty"`
	// DurationMillis is how long the command ran.
	// +optional
	DurationMillis int64 `json:"durationMillis,omitempty"`
	// NewFailure is true if the agent's change caused the failure.
	// +optional
	NewFailure bool `json:"newFailure,omitempty"`
	// FailedTests counts the failing tests that the output names.
	// +optional
	FailedTests int64 `json:"failedTests,omitempty"`
	// WeakenedTests counts the tests that pass only because they were changed.
	// +optional
	WeakenedTests int64 `json:"weakenedTests,omitempty"`
	// VacuousTests counts the new tests that pass without the change.
	// +optional
	VacuousTests int64 `json:"vacuousTests,omitempty"`
}

// AgentStatus is what a shim reports of its agent.
type AgentStatus struct {
	// State is running or idle.
	// +kubebuilder:validation:MaxLength=32
	// +optional
	State string `json:"state,omitempty"`
	// Version is the agent's version.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	Version string `json:"version,omitempty"`
	// Route is the provider of the agent's own model.
	// +kubebuilder:validation:MaxLength=256
	// +optional
	Route string `json:"route,omitempty"`
	// Model is the agent's own model.
	// +kubebuilder:validation:MaxLength=256
	// +optional
	Model string `json:"model,omitempty"`
}

// AdvisorState is the state of an advisor in one session.
// +kubebuilder:validation:Enum=Watching;Paused;Retrying;Degraded;CoolingDown;OverBudget;Halted;NoModel;Waiting;Detached
type AdvisorState string

// The states of an advisor in a session.
const (
	// AdvisorWatching reviews work as it comes.
	AdvisorWatching AdvisorState = "Watching"
	// AdvisorPaused was paused by a person.
	AdvisorPaused AdvisorState = "Paused"
	// AdvisorRetrying is retrying after a transient model error.
	AdvisorRetrying AdvisorState = "Retrying"
	// AdvisorDegraded gets replies, but none that count as a review.
	AdvisorDegraded AdvisorState = "Degraded"
	// AdvisorCoolingDown waits for its Model's quota.
	AdvisorCoolingDown AdvisorState = "CoolingDown"
	// AdvisorOverBudget has reached a budget limit.
	AdvisorOverBudget AdvisorState = "OverBudget"
	// AdvisorHalted waits for a change of spec, or a resume.
	AdvisorHalted AdvisorState = "Halted"
	// AdvisorNoModel has no model that it can use.
	AdvisorNoModel AdvisorState = "NoModel"
	// AdvisorWaiting has unreviewed events, and its host cannot reach the cluster.
	AdvisorWaiting AdvisorState = "Waiting"
	// AdvisorDetached no longer matches the session.
	AdvisorDetached AdvisorState = "Detached"
)

// IsPersistentError reports whether an advisor in state s has stopped reviewing. Retrying usually ends within seconds.
func (s AdvisorState) IsPersistentError() bool {
	return slices.Contains([]AdvisorState{AdvisorHalted, AdvisorDegraded, AdvisorCoolingDown, AdvisorOverBudget, AdvisorNoModel}, s)
}

// AdvisorProgress is one advisor's record in a session.
type AdvisorProgress struct {
	// Name is the name of the Advisor.
	Name string `json:"name"`
	// Required is true if it cannot be paused.
	// +optional
	Required bool `json:"required,omitempty"`
	// Model names the Model of its last review, as NAMESPACE/NAME if it is shared. It is empty for the session's own.
	// +optional
	Model string `json:"model,omitempty"`
	// State is the advisor's state in this session.
	State AdvisorState `json:"state"`
	// Message gives the cause of any state but Watching.
	// +optional
	Message string `json:"message,omitempty"`
	// MessageCodes is Message as codes with arguments, for programs. It is omitted in a cluster.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=8
	// +optional
	MessageCodes []MessagePart `json:"messageCodes,omitempty"`
	// Reviews counts finished reviews.
	// +optional
	Reviews int64 `json:"reviews,omitempty"`
	// Backlog counts the events that it has not processed yet.
	// +optional
	Backlog int64 `json:"backlog,omitempty"`
	// Unreviewed counts the events that it skipped.
	// +optional
	Unreviewed int64 `json:"unreviewed,omitempty"`
	// UnreviewedCause is the reason that it last skipped events.
	// +optional
	UnreviewedCause string `json:"unreviewedCause,omitempty"`
	// Suppressed counts its notes that were dropped as empty of content or as duplicates.
	// +optional
	Suppressed int64 `json:"suppressed,omitempty"`
	// Spend is its usage and cost.
	// +optional
	Spend Spend `json:"spend,omitzero"`
	// SpendByModel divides Spend among Models. It is empty while all of Spend belongs to Model.
	// +listType=atomic
	// +optional
	SpendByModel []ModelSpend `json:"spendByModel,omitempty"`
}

// ModelSpend is what one advisor used of one Model.
type ModelSpend struct {
	// Model is the Model's name. It is empty for the session's own.
	// +optional
	Model string `json:"model,omitempty"`
	// Spend is the advisor's usage and cost for this Model.
	// +optional
	Spend Spend `json:"spend,omitzero"`
}

// ListModelSpend returns a new slice with an entry for Model and for each Model that was called earlier.
func (p *AdvisorProgress) ListModelSpend() []ModelSpend {
	if len(p.SpendByModel) == 0 {
		return []ModelSpend{{Model: p.Model, Spend: p.Spend}}
	}
	return slices.Clone(p.SpendByModel)
}

// AddSpend makes model the advisor's current Model, and charges spend to it.
func (p *AdvisorProgress) AddSpend(model string, spend Spend) {
	entries := slices.DeleteFunc(p.ListModelSpend(), func(entry ModelSpend) bool { return entry.Spend == Spend{} })
	index := slices.IndexFunc(entries, func(entry ModelSpend) bool { return entry.Model == model })
	if index < 0 {
		index, entries = len(entries), append(entries, ModelSpend{Model: model})
	}
	entries[index].Spend = entries[index].Spend.Plus(spend)
	p.Model, p.Spend, p.SpendByModel = model, p.Spend.Plus(spend), nil
	if len(entries) > 1 {
		p.SpendByModel = entries
	}
}

// FindingCounts counts findings by outcome.
type FindingCounts struct {
	// Raised counts all findings.
	// +optional
	Raised int32 `json:"raised"`
	// Delivered counts those that reached the agent.
	// +optional
	Delivered int32 `json:"delivered"`
}

// FindingSummary is the summary of a finding.
type FindingSummary struct {
	// ID is unique within the session.
	ID string `json:"id"`
	// Sources are the advisors that reported it, or rules.
	// +listType=atomic
	Sources []string `json:"sources"`
	// Kind is advice, or the rule that reported it.
	Kind string `json:"kind"`
	// Severity is what it is delivered with.
	Severity Severity `json:"severity"`
	// State is open, delivered, fixed, closed, declined, withdrawn or shadow.
	State string `json:"state"`
	// Rating is useful or not-useful, if the user has rated it.
	// +optional
	Rating string `json:"rating,omitempty"`
	// Note is the start of its text. In a cluster it is omitted, unless the owner has run `ward allow findings`.
	// +optional
	Note string `json:"note,omitempty"`
	// DeclineReason is the user's reason for declining it. It is omitted where Note is.
	// +optional
	DeclineReason string `json:"declineReason,omitempty"`
}
