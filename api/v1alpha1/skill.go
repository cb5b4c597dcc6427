package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Skill is review guidance on one subject, for any Advisor that lists its name in spec.skills.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=ward
// +kubebuilder:validation:XValidation:rule="size(self.metadata.name) <= 64 && self.metadata.name.matches('^[a-z0-9]+(-[a-z0-9]+)*$')",message="a Skill's name must have at most 64 lower-case letters, digits and single hyphens"
// +kubebuilder:printcolumn:name="Description",type=string,JSONPath=`.spec.description`,priority=1
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Status",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type Skill struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec SkillSpec `json:"spec"`
	// +kubebuilder:default={"observedGeneration":-1}
	// +optional
	Status SkillStatus `json:"status,omitzero"`
}

// SkillList is a list of Skills.
// +kubebuilder:object:root=true
type SkillList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Skill `json:"items"`
}

func init() { registerKinds(&Skill{}, &SkillList{}) }

// GetHealth returns the kstatus fields of the status.
func (s *Skill) GetHealth() *Health { return &s.Status.Health }

// SkillSpec is the content of a Skill.
type SkillSpec struct {
	// Description says in a line when it applies.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=1024
	Description string `json:"description"`

	// Triggers are words or phrases that select the skill under auto delivery. They default to the words of its name.
	// +kubebuilder:validation:MaxItems=30
	// +kubebuilder:validation:items:MaxLength=64
	// +optional
	Triggers []string `json:"triggers,omitempty"`

	// Body is the skill, in Markdown.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=16384
	Body string `json:"body"`

	// NamespaceSelector shares it with the teams whose Namespace it matches. It applies only in the namespace of a cluster's manager.
	// +optional
	NamespaceSelector *metav1.LabelSelector `json:"namespaceSelector,omitempty"`
}

// SkillStatus says whether a Skill is valid.
type SkillStatus struct {
	Health `json:",inline"`
}
