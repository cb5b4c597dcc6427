package v1alpha1

// DeliveryPolicy says how findings reach the agent.
type DeliveryPolicy struct {
	// Interrupt lists the severities that interrupt a running agent. Other findings are delivered with its next step.
	// +kubebuilder:default={concern,blocker}
	// +kubebuilder:validation:MaxItems=3
	// +listType=set
	// +optional
	Interrupt []Severity `json:"interrupt,omitzero"`

	// Coalesce is how long notes are batched into one message. An interrupting note ends the wait.
	// +kubebuilder:default="0s"
	// +kubebuilder:validation:XValidation:rule="duration(self) <= duration('10s')",message="must be at most 10s"
	// +optional
	Coalesce *Duration `json:"coalesce,omitempty"`

	// MaxInterruptions limits the messages that may interrupt the agent between two user prompts, blockers included.
	// +kubebuilder:default=3
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=20
	// +optional
	MaxInterruptions int32 `json:"maxInterruptions,omitempty"`
}

// InterventionPolicy lets a finding whose evidence Ward has checked stop the agent.
type InterventionPolicy struct {
	// CancelOnBlocker cancels the running step when a blocker arrives. Prompts that the user has queued are kept.
	// +optional
	CancelOnBlocker bool `json:"cancelOnBlocker,omitempty"`

	// ToolGate blocks tool calls while a finding is unresolved.
	// +kubebuilder:default={}
	// +optional
	ToolGate ToolGate `json:"toolGate,omitzero"`
}

// ToolGate blocks tool calls while a finding is unresolved, except edits to a file that the finding cites.
type ToolGate struct {
	// Enabled turns the gate on.
	// +optional
	Enabled bool `json:"enabled,omitempty"`

	// Mode is deny, or ask to leave the call to the user.
	// +kubebuilder:default=deny
	// +kubebuilder:validation:Enum=deny;ask
	// +optional
	Mode string `json:"mode,omitempty"`

	// Tools names the gated tools. The default is all that run commands or change files.
	// +optional
	Tools Names `json:"tools,omitempty"`

	// Severities lists the severities that trigger the gate.
	// +kubebuilder:default={blocker}
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=3
	// +listType=set
	// +optional
	Severities []Severity `json:"severities,omitempty"`

	// MaxRefusals limits the calls that one finding may block.
	// +kubebuilder:default=2
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=2
	// +optional
	MaxRefusals int32 `json:"maxRefusals,omitempty"`

	// Note is added to the reason that the agent is given.
	// +kubebuilder:validation:MaxLength=1000
	// +optional
	Note string `json:"note,omitempty"`
}
