package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Advisor is a model with instructions that reviews the sessions it matches.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=ward
// +kubebuilder:validation:XValidation:rule="self.metadata.name != 'rules'",message="the name rules is reserved for Ward's own findings"
// +kubebuilder:printcolumn:name="Preset",type=string,JSONPath=`.spec.preset`
// +kubebuilder:printcolumn:name="Model",type=string,JSONPath=`.status.model`
// +kubebuilder:printcolumn:name="Mode",type=string,JSONPath=`.spec.mode`
// +kubebuilder:printcolumn:name="Required",type=boolean,JSONPath=`.spec.required`,priority=1
// +kubebuilder:printcolumn:name="Priority",type=integer,JSONPath=`.spec.priority`,priority=1
// +kubebuilder:printcolumn:name="Sessions",type=integer,JSONPath=`.status.sessions`
// +kubebuilder:printcolumn:name="Cost",type=number,JSONPath=`.status.spend.cost`,priority=1
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Status",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type Advisor struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +kubebuilder:default={}
	// +optional
	Spec AdvisorSpec `json:"spec,omitzero"`
	// +kubebuilder:default={"observedGeneration":-1}
	// +optional
	Status AdvisorStatus `json:"status,omitzero"`
}

// AdvisorList is a list of Advisors.
// +kubebuilder:object:root=true
type AdvisorList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Advisor `json:"items"`
}

func init() { registerKinds(&Advisor{}, &AdvisorList{}) }

// GetHealth returns the kstatus fields of the status.
func (a *Advisor) GetHealth() *Health { return &a.Status.Health }

// The modes of an Advisor.
const (
	ModeAdvise   = "advise"
	ModeShadow   = "shadow"
	ModeEvaluate = "evaluate"
)

// ReasonOverLimit is the reason of a Ready Advisor that the Council's maxAdvisors excludes from a workspace.
const ReasonOverLimit = "OverLimit"

// The activations of an Advisor.
const (
	ActivationAuto   = "auto"
	ActivationManual = "manual"
)

// AdvisorSpec says what an advisor looks for, with which model, and where.
// +kubebuilder:validation:XValidation:rule="!has(self.evaluator) || self.mode == 'evaluate'",message="evaluator needs mode: evaluate"
// +kubebuilder:validation:XValidation:rule="!has(self.required) || !self.required || (self.activation == 'auto' && !has(self.workspaceSelector))",message="required cannot be combined with activation: manual or workspaceSelector, since a Workspace controls both"
type AdvisorSpec struct {
	// Preset names a built-in advisor, whose instructions and skills apply wherever this one sets none.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	Preset string `json:"preset,omitempty"`

	// Instructions tell the advisor what to look for. They replace the preset's.
	// +kubebuilder:validation:MaxLength=20000
	// +optional
	Instructions string `json:"instructions,omitempty"`

	// AdditionalInstructions are appended to Instructions, or to the preset's.
	// +kubebuilder:validation:MaxLength=20000
	// +optional
	AdditionalInstructions string `json:"additionalInstructions,omitempty"`

	// Skills name Skill resources, built-in skills, or a repository's skills, in that order of precedence. An empty list removes the preset's.
	// +kubebuilder:validation:MaxItems=50
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=64
	// +optional
	Skills []string `json:"skills,omitzero"`

	// CustomSkills are your own skills, in addition to Skills.
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=20
	// +optional
	CustomSkills []CustomSkill `json:"customSkills,omitempty"`

	// SkillDelivery is auto, for the bodies that match the work under review and an index of the rest; inject, for all bodies; or lazy, for the index alone.
	// +kubebuilder:default=auto
	// +kubebuilder:validation:Enum=auto;inject;lazy
	// +optional
	SkillDelivery string `json:"skillDelivery,omitempty"`

	// Model names a Model. Without it the advisor uses the Council's default, else the watched session's own model in DSH or pi.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Model string `json:"model,omitempty"`

	// ReasoningEffort overrides the Model's.
	// +kubebuilder:validation:MaxLength=32
	// +optional
	ReasoningEffort string `json:"reasoningEffort,omitempty"`

	// MaxTurns limits the model calls of one review.
	// +kubebuilder:default=4
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=10
	// +optional
	MaxTurns int32 `json:"maxTurns,omitempty"`

	// Mode is advise; shadow, whose findings are recorded but never delivered; or evaluate, which grades ended turns for people.
	// +kubebuilder:default=advise
	// +kubebuilder:validation:Enum=advise;shadow;evaluate
	// +optional
	Mode string `json:"mode,omitempty"`

	// Evaluator configures the evaluate mode.
	// +optional
	Evaluator *Evaluator `json:"evaluator,omitempty"`

	// MaxSeverity is the highest severity that this advisor's findings are delivered with.
	// +kubebuilder:default=blocker
	// +optional
	MaxSeverity Severity `json:"maxSeverity,omitempty"`

	// Activation is auto, to run wherever its scope matches, or manual, to run only where a Workspace enables it.
	// +kubebuilder:default=auto
	// +kubebuilder:validation:Enum=auto;manual
	// +optional
	Activation string `json:"activation,omitempty"`

	// Required prevents a Workspace, a Session or a repository from disabling or pausing it. It is exempt from the Council's maxAdvisors.
	// +optional
	Required bool `json:"required,omitempty"`

	// Priority decides which advisors run when more than the Council's maxAdvisors match. Higher values come first.
	// +kubebuilder:validation:Minimum=-1000000
	// +kubebuilder:validation:Maximum=1000000
	// +optional
	Priority int32 `json:"priority,omitempty"`

	Scope `json:",inline"`

	// NamespaceSelector shares it with the teams whose Namespace it matches. It applies only in the namespace of a cluster's manager.
	// +optional
	NamespaceSelector *metav1.LabelSelector `json:"namespaceSelector,omitempty"`

	// MemoryEngines names the engines that it recalls from and proposes lessons for. The default is markdown.
	// +optional
	MemoryEngines EngineNames `json:"memoryEngines,omitempty"`

	// Suspend stops the advisor everywhere.
	// +optional
	Suspend bool `json:"suspend,omitempty"`
}

// Evaluator selects the turns that an advisor grades, and the prompt.
type Evaluator struct {
	// EvaluateOn lists the turn end reasons that trigger an evaluation. Unset means error; an empty list means none.
	// +kubebuilder:validation:MaxItems=8
	// +kubebuilder:validation:items:Enum=all;completed;error;aborted;blocked;max-tokens;interrupted
	// +optional
	EvaluateOn *[]string `json:"evaluateOn,omitempty"`

	// PromptTemplate replaces the built-in prompt. Ward fills in {turn} and {transcript}.
	// +kubebuilder:validation:MaxLength=20000
	// +optional
	PromptTemplate string `json:"promptTemplate,omitempty"`
}

// AdvisorStatus summarizes an advisor over the sessions that Ward retains.
type AdvisorStatus struct {
	Health `json:",inline"`

	// Model is the Model in use, or (session) for the watched session's own.
	// +optional
	Model string `json:"model,omitempty"`
	// Skills are the ids that were resolved.
	// +listType=atomic
	// +optional
	Skills []string `json:"skills,omitempty"`
	// UnknownSkills are ids that Ward does not have. They are skipped, except in a workspace that has them.
	// +listType=atomic
	// +optional
	UnknownSkills []string `json:"unknownSkills,omitempty"`
	// Sessions counts the live sessions that it watches.
	// +optional
	Sessions int32 `json:"sessions"`
	// Spend is the usage and cost of its reviews in the sessions that Ward retains.
	// +optional
	Spend Spend `json:"spend,omitzero"`
}
