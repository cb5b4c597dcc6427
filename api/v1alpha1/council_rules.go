package v1alpha1

// The values of RulesPolicy.RiskyCommands.
const (
	RiskyAdvise = "advise"
	RiskyAsk    = "ask"
	RiskyDeny   = "deny"
)

// CompletionGatePolicy governs the check of an agent's claim of success.
type CompletionGatePolicy struct {
	// Enabled creates a finding for a claim that the evidence does not support. The verdict is shown either way.
	// +kubebuilder:default=true
	// +optional
	Enabled *bool `json:"enabled,omitempty"`
}

// RulesPolicy governs the findings that need no model.
type RulesPolicy struct {
	// RiskyCommands is advise to let a destructive command run after a restore point, ask to have the user confirm it, or deny.
	// +kubebuilder:validation:Enum=advise;ask;deny
	// +kubebuilder:default=advise
	// +optional
	RiskyCommands string `json:"riskyCommands,omitempty"`
}
