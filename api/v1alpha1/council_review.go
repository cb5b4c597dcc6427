package v1alpha1

import "errors"

// The triggers of a review.
const (
	TriggerTurn = "turn"
	TriggerStep = "step"
)

// ReviewPolicy says when advisors review.
type ReviewPolicy struct {
	// Trigger is turn, to review when the agent stops, or step, to review while it works too.
	// +kubebuilder:default=turn
	// +kubebuilder:validation:Enum=turn;step
	// +optional
	Trigger string `json:"trigger,omitempty"`

	// MinUpdateChars defers a smaller update to the next review, unless it contains a significant event.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100000
	// +optional
	MinUpdateChars int32 `json:"minUpdateChars,omitempty"`

	// HoldStop makes a stopping agent wait for the last review even where Ward could wake it later.
	// +optional
	HoldStop bool `json:"holdStop,omitempty"`
}

// RetryPolicy configures retries after a transient error.
type RetryPolicy struct {
	// Enabled retries failed reviews, and asks the agent to continue a turn that ended with a model error.
	// +kubebuilder:default=true
	// +optional
	Enabled *bool `json:"enabled,omitempty"`

	// Delay is the wait before a retry, unless the provider asks for a longer one.
	// +kubebuilder:default="5s"
	// +kubebuilder:validation:XValidation:rule="duration(self) >= duration('1s') && duration(self) <= duration('5m')",message="must be from 1s to 5m"
	// +optional
	Delay *Duration `json:"delay,omitempty"`

	// MaxAttempts limits the retries of one failure. Zero means no limit.
	// +kubebuilder:default=3
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=999
	// +optional
	MaxAttempts *int32 `json:"maxAttempts,omitempty"`
}

// Allows reports whether the nth retry, counted from 1, may be made.
func (p RetryPolicy) Allows(retry int) bool {
	return IsEnabled(p.Enabled) && (*p.MaxAttempts == 0 || retry <= int(*p.MaxAttempts))
}

// BudgetPolicy sets limits that apply to every retry and severity. Zero means no limit.
type BudgetPolicy struct {
	// SessionTokens limits the tokens, cached ones included, of all advisors in one session.
	// +kubebuilder:default=20000000
	// +kubebuilder:validation:Minimum=0
	// +optional
	SessionTokens *int64 `json:"sessionTokens,omitempty"`

	// SessionCost limits the cost of all advisors in one session.
	// +kubebuilder:validation:Minimum=0
	// +optional
	SessionCost float64 `json:"sessionCost,omitempty"`

	// DailyTokens limits the tokens of each Model in a day (UTC). If it is zero, a claude-cli or codex-cli Model gets 1,000,000.
	// +kubebuilder:validation:Minimum=0
	// +optional
	DailyTokens int64 `json:"dailyTokens,omitempty"`

	// DailyCost limits the cost of each Model in a day (UTC).
	// +kubebuilder:validation:Minimum=0
	// +optional
	DailyCost float64 `json:"dailyCost,omitempty"`
}

// CheckPrices returns an error if the policy has a cost limit that cannot be enforced on a Model with spec.
func (p BudgetPolicy) CheckPrices(spec ModelSpec) error {
	if spec.Prices != nil || (p.SessionCost == 0 && p.DailyCost == 0) {
		return nil
	}
	return errors.New("the Council sets a cost limit, but spec.prices is not set: add the prices, or {input: 0, output: 0} if the model is free")
}
