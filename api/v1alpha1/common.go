package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// The conditions that kstatus, and so Flux, reads.
const (
	// ConditionReady is true when the object is functional.
	ConditionReady = "Ready"
	// ConditionReconciling is true while Ward is still working towards Ready.
	ConditionReconciling = "Reconciling"
	// ConditionStalled is true when a user must act.
	ConditionStalled = "Stalled"
)

// Health is the part of a status that kstatus reads.
type Health struct {
	// ObservedGeneration is the generation of the spec that this status describes.
	// +kubebuilder:default=-1
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// Conditions are Ready and, only while true, Reconciling or Stalled.
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=8
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// MessageCodes is the conditions' message as codes with arguments, for programs. Only Advisors, Models, MemoryEngines and Policies set it.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=8
	// +optional
	MessageCodes []MessagePart `json:"messageCodes,omitempty"`
}

// Severity says how much a finding matters.
// +kubebuilder:validation:Enum=nit;concern;blocker
type Severity string

// Duration is a span of time such as 1500ms, 5s or 336h.
// +kubebuilder:validation:Type=string
// +kubebuilder:validation:MaxLength=32
// +kubebuilder:validation:Pattern=`^([0-9]{1,6}(\.[0-9]+)?(ms|s|m|h))+$`
type Duration struct {
	metav1.Duration `json:",inline"`
}

// Spend is the usage and cost of model calls.
type Spend struct {
	// Calls is the number of model requests.
	// +optional
	Calls int64 `json:"calls,omitempty"`
	// InputTokens counts input that the provider's cache did not serve.
	// +optional
	InputTokens int64 `json:"inputTokens,omitempty"`
	// CachedTokens counts input that the provider's cache served.
	// +optional
	CachedTokens int64 `json:"cachedTokens,omitempty"`
	// OutputTokens counts output, reasoning included.
	// +optional
	OutputTokens int64 `json:"outputTokens,omitempty"`
	// Cost is in the currency of the Model's prices, and zero for a Model without any.
	// +optional
	Cost float64 `json:"cost,omitempty"`
}

// Plus returns the sum of two spends.
func (s Spend) Plus(other Spend) Spend {
	return Spend{
		Calls:        s.Calls + other.Calls,
		InputTokens:  s.InputTokens + other.InputTokens,
		CachedTokens: s.CachedTokens + other.CachedTokens,
		OutputTokens: s.OutputTokens + other.OutputTokens,
		Cost:         s.Cost + other.Cost,
	}
}

// Tokens returns the total that token limits apply to.
func (s Spend) Tokens() int64 { return s.InputTokens + s.CachedTokens + s.OutputTokens }

// KeySource is the location of a secret. Resources never contain the secret itself.
// +kubebuilder:validation:XValidation:rule="[has(self.env), has(self.file), has(self.command), has(self.secretRef)].filter(x, x).size() == 1",message="set exactly one of env, file, command and secretRef"
type KeySource struct {
	// Env names a variable in the environment that `ward up` was started in. Not in a cluster.
	// +kubebuilder:validation:MaxLength=128
	// +kubebuilder:validation:XValidation:rule="self.matches('^[A-Za-z_][A-Za-z0-9_]*$')",message="must be the name of an environment variable, not the key itself"
	// +optional
	Env string `json:"env,omitempty"`
	// File is a file that holds the key: an absolute path, or one that starts with ~/. Not in a cluster.
	// +kubebuilder:validation:MaxLength=4096
	// +kubebuilder:validation:XValidation:rule="self.startsWith('/') || self.startsWith('~/')",message="must be an absolute path or start with ~/"
	// +optional
	File string `json:"file,omitempty"`
	// Command is a program and its arguments, run without a shell, that prints the key. It needs `ward allow`. Only in a Model, and not in a cluster.
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:MaxLength=4096
	// +optional
	Command []string `json:"command,omitempty"`
	// SecretRef names a Secret in the same namespace. Only in a cluster.
	// +optional
	SecretRef *SecretKeyRef `json:"secretRef,omitempty"`
}

// SecretKeyRef names one entry of a Secret.
type SecretKeyRef struct {
	// Name is the Secret's name.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`
	// Key is the entry's name.
	// +kubebuilder:default=apiKey
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Key string `json:"key,omitempty"`
}

// IsEnabled returns the value of an optional boolean. The API fills in defaults, so nil means false.
func IsEnabled(toggle *bool) bool { return toggle != nil && *toggle }
