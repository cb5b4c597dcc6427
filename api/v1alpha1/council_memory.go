package v1alpha1

// The write gates of memory.
const (
	WriteGateApproval = "approval"
	WriteGateAuto     = "auto"
	WriteGateReadOnly = "read-only"
)

// MemoryPolicy says what advisors recall, and who may store lessons.
type MemoryPolicy struct {
	// Enabled turns memory on. When it is false, nothing is recalled or stored.
	// +kubebuilder:default=true
	// +optional
	Enabled *bool `json:"enabled,omitempty"`

	// WriteGate is approval, where a proposal waits for a person; auto, where it is stored at once; or read-only.
	// +kubebuilder:default=approval
	// +kubebuilder:validation:Enum=approval;auto;read-only
	// +optional
	WriteGate string `json:"writeGate,omitempty"`

	// MaxPerEngine limits the lessons that one engine adds to a review.
	// +kubebuilder:default=3
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=10
	// +optional
	MaxPerEngine int32 `json:"maxPerEngine,omitempty"`

	// BudgetChars limits the recalled characters of one review.
	// +kubebuilder:default=6000
	// +kubebuilder:validation:Minimum=500
	// +kubebuilder:validation:Maximum=40000
	// +optional
	BudgetChars int32 `json:"budgetChars,omitempty"`

	// RecallTimeout is how long a review waits for its engines. An engine that times out is skipped temporarily.
	// +kubebuilder:default="500ms"
	// +kubebuilder:validation:XValidation:rule="duration(self) >= duration('10ms') && duration(self) <= duration('10s')",message="must be from 10ms to 10s"
	// +optional
	RecallTimeout *Duration `json:"recallTimeout,omitempty"`

	// MaxPending limits the pending proposals of one workspace.
	// +kubebuilder:default=100
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=1000
	// +optional
	MaxPending int32 `json:"maxPending,omitempty"`
}

// Writes reports whether lessons may be proposed and stored.
func (p MemoryPolicy) Writes() bool { return IsEnabled(p.Enabled) && p.WriteGate != WriteGateReadOnly }
