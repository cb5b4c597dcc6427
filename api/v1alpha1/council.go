package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// CouncilName is the name of a namespace's one Council.
const CouncilName = "default"

// Council is a namespace's policy. Without one, its defaults apply.
// +kubebuilder:object:root=true
// +kubebuilder:resource:categories=ward
// +kubebuilder:validation:XValidation:rule="self.metadata.name == 'default'",message="a Council must be named default"
// +kubebuilder:printcolumn:name="Enabled",type=boolean,JSONPath=`.spec.enabled`
// +kubebuilder:printcolumn:name="Trigger",type=string,JSONPath=`.spec.review.trigger`
// +kubebuilder:printcolumn:name="Default model",type=string,JSONPath=`.spec.defaultModel`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type Council struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +kubebuilder:default={}
	// +optional
	Spec CouncilSpec `json:"spec,omitzero"`
}

// CouncilList is a list of Councils.
// +kubebuilder:object:root=true
type CouncilList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Council `json:"items"`
}

func init() { registerKinds(&Council{}, &CouncilList{}) }

// CouncilSpec is the policy for all sessions of a namespace.
type CouncilSpec struct {
	// Enabled turns Ward on. When it is false, Ward only records the journal.
	// +kubebuilder:default=true
	// +optional
	Enabled *bool `json:"enabled,omitempty"`

	// DefaultModel names the Model of advisors that name none.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	DefaultModel string `json:"defaultModel,omitempty"`

	// MaxAdvisors limits the advisors of one session. Required advisors run even beyond it.
	// +kubebuilder:default=5
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=25
	// +optional
	MaxAdvisors int32 `json:"maxAdvisors,omitempty"`

	// ProjectAdvisors lets the Advisors in a repository's .ward directory run, after `ward allow project`. Unset means true on a single machine, and false in a cluster.
	// +optional
	ProjectAdvisors *bool `json:"projectAdvisors,omitempty"`

	// Retention is how long an ended session and its journal are kept.
	// +kubebuilder:default="336h"
	// +kubebuilder:validation:XValidation:rule="duration(self) >= duration('1s')",message="must be at least 1s"
	// +optional
	Retention *Duration `json:"retention,omitempty"`

	// OutcomeRetention is how long outcomes and audit records are kept, rounded up to whole days.
	// +kubebuilder:default="4320h"
	// +kubebuilder:validation:XValidation:rule="duration(self) >= duration('24h')",message="must be at least 24h"
	// +optional
	OutcomeRetention *Duration `json:"outcomeRetention,omitempty"`

	// HostTimeout is how long a host in a cluster may send no heartbeat before its sessions are marked as HostGone.
	// +kubebuilder:default="5m"
	// +kubebuilder:validation:XValidation:rule="duration(self) >= duration('4s')",message="must be at least 4s"
	// +optional
	HostTimeout *Duration `json:"hostTimeout,omitempty"`

	// Review says when advisors review.
	// +kubebuilder:default={}
	// +optional
	Review ReviewPolicy `json:"review,omitzero"`

	// Delivery says how findings reach the agent.
	// +kubebuilder:default={}
	// +optional
	Delivery DeliveryPolicy `json:"delivery,omitzero"`

	// Retry configures retries after a failed review or a failed turn of the agent.
	// +kubebuilder:default={}
	// +optional
	Retry RetryPolicy `json:"retry,omitzero"`

	// Intervention lets findings stop the agent. All of it is off by default.
	// +kubebuilder:default={}
	// +optional
	Intervention InterventionPolicy `json:"intervention,omitzero"`

	// CompletionGate checks a claim of success against the evidence.
	// +kubebuilder:default={}
	// +optional
	CompletionGate CompletionGatePolicy `json:"completionGate,omitzero"`

	// Rules configures the checks that need no model.
	// +kubebuilder:default={}
	// +optional
	Rules RulesPolicy `json:"rules,omitzero"`

	// RestorePoints says when the workspace is saved, so that a wrong step can be undone.
	// +kubebuilder:default={}
	// +optional
	RestorePoints RestorePointPolicy `json:"restorePoints,omitzero"`

	// Memory says what advisors recall, and who may store lessons.
	// +kubebuilder:default={}
	// +optional
	Memory MemoryPolicy `json:"memory,omitzero"`

	// Budget limits the tokens and the cost of reviews.
	// +kubebuilder:default={}
	// +optional
	Budget BudgetPolicy `json:"budget,omitzero"`
}

// PermitsProjectAdvisors reports whether a repository's own Advisors may run.
func (s *CouncilSpec) PermitsProjectAdvisors(isCluster bool) bool {
	if s.ProjectAdvisors == nil {
		return !isCluster
	}
	return *s.ProjectAdvisors
}
