package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Policy is what a project requires of an agent's work. Ward enforces it without a model.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=ward
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Status",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type Policy struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +kubebuilder:default={}
	// +optional
	Spec PolicySpec `json:"spec,omitzero"`
	// +kubebuilder:default={"observedGeneration":-1}
	// +optional
	Status PolicyStatus `json:"status,omitzero"`
}

// PolicyList is a list of Policies.
// +kubebuilder:object:root=true
type PolicyList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Policy `json:"items"`
}

func init() { registerKinds(&Policy{}, &PolicyList{}) }

// GetHealth returns the kstatus fields of the status.
func (p *Policy) GetHealth() *Health { return &p.Status.Health }

// PolicySpec holds the requirements, and the scope in which they apply.
type PolicySpec struct {
	// Checks are commands that must pass when the agent stops. Each runs only after `ward allow`.
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=20
	// +optional
	Checks []Check `json:"checks,omitempty"`

	// ProtectedPaths are files that the agent must not change without saying so.
	// +optional
	ProtectedPaths PathPatterns `json:"protectedPaths,omitempty"`

	// Rules adjusts the findings that need no model.
	// +optional
	Rules RuleOverrides `json:"rules,omitzero"`

	// Guidance is added to the prompt of every advisor. Ward never sends it to the agent.
	// +kubebuilder:validation:MaxLength=20000
	// +optional
	Guidance string `json:"guidance,omitempty"`

	Scope `json:",inline"`

	// NamespaceSelector shares it with the teams whose Namespace it matches. It applies only in the namespace of a cluster's manager.
	// +optional
	NamespaceSelector *metav1.LabelSelector `json:"namespaceSelector,omitempty"`

	// Suspend stops the Policy from applying anywhere.
	// +optional
	Suspend bool `json:"suspend,omitempty"`
}

// Check is a command whose exit code says whether the work passes.
type Check struct {
	// Name identifies the check in results.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[A-Za-z0-9][A-Za-z0-9._:-]*$`
	Name string `json:"name"`

	// Run is a shell command. It starts in the repository's root.
	// +kubebuilder:validation:MaxLength=4096
	// +kubebuilder:validation:Pattern=`\S`
	Run string `json:"run"`

	// Paths are the files whose change makes the check run again. An empty list matches all.
	// +optional
	Paths PathPatterns `json:"paths,omitempty"`

	// Timeout limits one run. A run that exceeds it has an unknown result.
	// +kubebuilder:default="5m"
	// +kubebuilder:validation:XValidation:rule="duration(self) > duration('0s')",message="must be greater than 0s"
	// +optional
	Timeout *Duration `json:"timeout,omitempty"`

	// Sandbox widens the confinement of this check. `ward allow` shows it.
	// +optional
	Sandbox CheckSandbox `json:"sandbox,omitzero"`
}

// CheckSandbox is the access that a check gets in addition to the default confinement.
type CheckSandbox struct {
	// Disabled runs the check without confinement, as one that starts containers needs.
	// +optional
	Disabled bool `json:"disabled,omitempty"`

	// Network lets the check reach any address, and not only loopback.
	// +optional
	Network bool `json:"network,omitempty"`

	// WritablePaths are more files or directories that it may write: absolute, starting with ~/, or relative to the repository's root.
	// +optional
	WritablePaths SandboxPaths `json:"writablePaths,omitempty"`

	// ReadablePaths are files or directories that it may read although they are hidden by default, such as ~/.aws.
	// +optional
	ReadablePaths SandboxPaths `json:"readablePaths,omitempty"`
}

// SandboxPaths are literal paths, without wildcards.
// +listType=atomic
// +kubebuilder:validation:MaxItems=20
// +kubebuilder:validation:items:MinLength=1
// +kubebuilder:validation:items:MaxLength=4096
type SandboxPaths []string

// PathPatterns match paths from the repository's root, with the syntax of .gitignore and {a,b} alternatives.
// +listType=atomic
// +kubebuilder:validation:MaxItems=100
// +kubebuilder:validation:items:MinLength=1
// +kubebuilder:validation:items:MaxLength=1024
type PathPatterns []string

// RuleOverrides exempts a project from some of the findings that need no model.
type RuleOverrides struct {
	// Disabled lists the rules that raise no finding.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=10
	// +kubebuilder:validation:items:Enum=claim;loop;risky-command;tamper
	// +optional
	Disabled []string `json:"disabled,omitempty"`

	// AllowedCommands are commands that raise no finding. A * by itself matches any arguments, and within a word any text of one argument.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=100
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=1024
	// +optional
	AllowedCommands []string `json:"allowedCommands,omitempty"`
}

// PolicyStatus says whether a Policy is valid. Consent is given on each machine, and `ward allow` shows it.
type PolicyStatus struct {
	Health `json:",inline"`
}
