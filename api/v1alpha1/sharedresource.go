package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// SharedResource shows a team one Advisor, Model, Policy or Skill that the manager's namespace shares with it. Only the manager writes it.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=ward,shortName=shared
// +kubebuilder:printcolumn:name="From",type=string,JSONPath=`.spec.namespace`
// +kubebuilder:printcolumn:name="Required",type=boolean,JSONPath=`.spec.advisor.required`
// +kubebuilder:printcolumn:name="Sessions",type=integer,JSONPath=`.status.sessions`
// +kubebuilder:printcolumn:name="Cost",type=number,JSONPath=`.status.spend.cost`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Status",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:selectablefield:JSONPath=`.spec.kind`
type SharedResource struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec SharedResourceSpec `json:"spec"`
	// +kubebuilder:default={"observedGeneration":-1}
	// +optional
	Status SharedResourceStatus `json:"status,omitzero"`
}

// SharedResourceList is a list of SharedResources.
// +kubebuilder:object:root=true
type SharedResourceList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []SharedResource `json:"items"`
}

func init() { registerKinds(&SharedResource{}, &SharedResourceList{}) }

// GetHealth returns the kstatus fields of the status.
func (s *SharedResource) GetHealth() *Health { return &s.Status.Health }

// The kinds that can be shared.
const (
	KindAdvisor = "Advisor"
	KindModel   = "Model"
	KindPolicy  = "Policy"
	KindSkill   = "Skill"
)

// ReasonOverridden is the reason of a SharedResource that the team's own object of the same name replaces, and of a
// team's Advisor that a required shared one replaces.
const ReasonOverridden = "Overridden"

// SharedResourceSpec identifies the shared object, and has a copy of what the team may see of it.
type SharedResourceSpec struct {
	// Kind is the shared object's kind.
	// +kubebuilder:validation:Enum=Advisor;Model;Policy;Skill
	Kind string `json:"kind"`
	// Namespace is the manager's.
	Namespace string `json:"namespace"`
	// Name is the shared object's name.
	Name string `json:"name"`
	// CreatedAt is when the shared object was created.
	CreatedAt metav1.Time `json:"createdAt"`

	// Advisor is the spec of an Advisor.
	// +optional
	Advisor *AdvisorSpec `json:"advisor,omitempty"`
	// Model describes a Model, without its key and headers.
	// +optional
	Model *SharedModel `json:"model,omitempty"`
	// Policy is the spec of a Policy.
	// +optional
	Policy *PolicySpec `json:"policy,omitempty"`
	// Skill is the spec of a Skill.
	// +optional
	Skill *SkillSpec `json:"skill,omitempty"`
}

// SharedModel says where a shared Model sends a team's transcripts, and at what cost.
type SharedModel struct {
	// Provider is as in the Model.
	Provider string `json:"provider"`
	// Host is the host of the Model's baseURL. It is empty for the provider's own.
	// +optional
	Host string `json:"host,omitempty"`
	// Model is the provider's id for the model.
	// +optional
	Model string `json:"model,omitempty"`
	// Prices are as in the Model.
	// +optional
	Prices *Prices `json:"prices,omitempty"`
	// TeamBudget is as in the Model.
	// +optional
	TeamBudget TeamBudget `json:"teamBudget,omitzero"`
}

// SharedResourceStatus is the state of the shared object in this team.
type SharedResourceStatus struct {
	Health `json:",inline"`

	// Sessions counts the team's live sessions that use an Advisor or a Model.
	// +optional
	Sessions int32 `json:"sessions,omitempty"`
	// Spend is the team's usage and cost of an Advisor or a Model, in the sessions that Ward retains.
	// +optional
	Spend Spend `json:"spend,omitzero"`
}
