package v1alpha1

// The values of AdvisorSpec.SkillDelivery.
const (
	SkillsAuto   = "auto"
	SkillsInject = "inject"
	SkillsLazy   = "lazy"
)

// CustomSkill is a team's own skill.
type CustomSkill struct {
	// Name is the skill's id. It overrides a built-in skill with the same id.
	// +kubebuilder:validation:MaxLength=64
	// +kubebuilder:validation:Pattern=`^[a-z0-9]+(-[a-z0-9]+)*$`
	Name string `json:"name"`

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
}
