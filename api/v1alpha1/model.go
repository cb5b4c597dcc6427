package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Model is a language model endpoint that advisors call.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=ward
// +kubebuilder:printcolumn:name="Provider",type=string,JSONPath=`.spec.provider`
// +kubebuilder:printcolumn:name="Model",type=string,JSONPath=`.spec.model`
// +kubebuilder:printcolumn:name="Cost",type=number,JSONPath=`.status.spend.cost`,priority=1
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Status",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type Model struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec ModelSpec `json:"spec"`
	// +kubebuilder:default={"observedGeneration":-1}
	// +optional
	Status ModelStatus `json:"status,omitzero"`
}

// ModelList is a list of Models.
// +kubebuilder:object:root=true
type ModelList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Model `json:"items"`
}

func init() { registerKinds(&Model{}, &ModelList{}) }

// GetHealth returns the kstatus fields of the status.
func (m *Model) GetHealth() *Health { return &m.Status.Health }

// The providers of a Model.
const (
	ProviderOpenAI    = "openai"
	ProviderAnthropic = "anthropic"
	ProviderAgent     = "agent"
	ProviderClaudeCLI = "claude-cli"
	ProviderCodexCLI  = "codex-cli"
)

// The APIs of provider openai.
const (
	APIResponses = "responses"
	APIChat      = "chat"
)

// ReasonPricesMissing is the reason of a Model that is Stalled because a cost limit cannot be enforced on it.
const ReasonPricesMissing = "PricesMissing"

// IsCLIProvider reports whether provider runs the user's signed-in agent program on the host.
func IsCLIProvider(provider string) bool {
	return provider == ProviderClaudeCLI || provider == ProviderCodexCLI
}

// ModelSpec says where a model is and what it may use.
// +kubebuilder:validation:XValidation:rule="!(self.provider in ['openai', 'anthropic']) || has(self.model)",message="model is required for provider openai and anthropic"
// +kubebuilder:validation:XValidation:rule="self.provider in ['openai', 'anthropic'] || (!has(self.baseURL) && !has(self.apiKey) && !has(self.headers))",message="this provider uses the agent's own endpoint and credentials: remove baseURL, apiKey and headers"
// +kubebuilder:validation:XValidation:rule="self.provider == 'openai' || !has(self.api)",message="api needs provider: openai"
// +kubebuilder:validation:XValidation:rule="self.provider == 'agent' || !has(self.route)",message="route needs provider: agent"
// +kubebuilder:validation:XValidation:rule="!has(self.route) || has(self.model)",message="route needs a model"
// +kubebuilder:validation:XValidation:rule="!has(self.teamBudget) || !has(self.teamBudget.dailyCost) || has(self.prices)",message="teamBudget.dailyCost needs prices"
type ModelSpec struct {
	// Provider is openai or anthropic for an HTTP endpoint, agent to relay calls through DSH or pi, or claude-cli or
	// codex-cli to run the user's signed-in program on the host.
	// +kubebuilder:validation:Enum=openai;anthropic;agent;claude-cli;codex-cli
	Provider string `json:"provider"`

	// API selects the protocol of provider openai. It defaults to responses at OpenAI and Azure, and to chat elsewhere.
	// +kubebuilder:validation:Enum=responses;chat
	// +optional
	API string `json:"api,omitempty"`

	// BaseURL is the endpoint. It defaults to the provider's own.
	// +kubebuilder:validation:MaxLength=2048
	// +kubebuilder:validation:XValidation:rule="self.matches('^https?://[^/@ ]+(/[^ ]*)?$')",message="must be an http or https URL without credentials"
	// +optional
	BaseURL string `json:"baseURL,omitempty"`

	// Model is the provider's id for the model. With provider agent it defaults to the session's model, and with a CLI to the program's.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	// +optional
	Model string `json:"model,omitempty"`

	// Route is a provider in the model list of DSH or pi, such as deepseek-official. It defaults to the session's own.
	// +kubebuilder:validation:MaxLength=256
	// +optional
	Route string `json:"route,omitempty"`

	// APIKey says where the key is. Without it, none is sent.
	// +optional
	APIKey *KeySource `json:"apiKey,omitempty"`

	// Headers are added to every request, for example for a gateway.
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=16
	// +optional
	Headers []Header `json:"headers,omitempty"`

	// Fallbacks name the Models to use, in order, during an outage, an exhausted quota or a refusal. Their own fallbacks are not followed.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=4
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=253
	// +optional
	Fallbacks []string `json:"fallbacks,omitempty"`

	// ReasoningEffort is passed to the provider as it is, for example low or high.
	// +kubebuilder:validation:MaxLength=32
	// +optional
	ReasoningEffort string `json:"reasoningEffort,omitempty"`

	// ContextWindow is the number of tokens that a request and its reply must fit in.
	// +kubebuilder:default=128000
	// +kubebuilder:validation:Minimum=4096
	// +kubebuilder:validation:Maximum=10000000
	// +optional
	ContextWindow int32 `json:"contextWindow,omitempty"`

	// MaxOutputTokens limits each reply, reasoning included. At most a quarter of the context window is requested.
	// +kubebuilder:default=8192
	// +kubebuilder:validation:Minimum=16
	// +kubebuilder:validation:Maximum=128000
	// +optional
	MaxOutputTokens int32 `json:"maxOutputTokens,omitempty"`

	// Timeout is the time limit of one call.
	// +kubebuilder:default="2m"
	// +kubebuilder:validation:XValidation:rule="duration(self) >= duration('1s') && duration(self) <= duration('30m')",message="must be from 1s to 30m"
	// +optional
	Timeout *Duration `json:"timeout,omitempty"`

	// RequestsPerMinute limits the request rate. Zero means no limit. In a cluster, each replica gets an equal share.
	// +kubebuilder:validation:Minimum=0
	// +optional
	RequestsPerMinute int32 `json:"requestsPerMinute,omitempty"`

	// Prices turn tokens into cost. They are required while the Council sets a cost limit; zero prices mean free.
	// +optional
	Prices *Prices `json:"prices,omitempty"`

	// NamespaceSelector shares it with the teams whose Namespace it matches. It applies only in the namespace of a cluster's manager.
	// +optional
	NamespaceSelector *metav1.LabelSelector `json:"namespaceSelector,omitempty"`

	// TeamBudget limits each team that uses this Model from another namespace. A team's Council can only lower it.
	// +optional
	TeamBudget TeamBudget `json:"teamBudget,omitzero"`
}

// TeamBudget is one team's daily limit on a shared Model. Zero means no limit.
type TeamBudget struct {
	// DailyTokens limits the tokens in a day (UTC).
	// +kubebuilder:validation:Minimum=0
	// +optional
	DailyTokens int64 `json:"dailyTokens,omitempty"`
	// DailyCost limits the cost in a day (UTC).
	// +kubebuilder:validation:Minimum=0
	// +optional
	DailyCost float64 `json:"dailyCost,omitempty"`
}

// ListKeySources returns the sources of apiKey and of the headers' secret values.
func (s *ModelSpec) ListKeySources() []KeySource {
	var sources []KeySource
	if s.APIKey != nil {
		sources = append(sources, *s.APIKey)
	}
	for _, header := range s.Headers {
		if header.ValueFrom != nil {
			sources = append(sources, *header.ValueFrom)
		}
	}
	return sources
}

// Header is an HTTP request header.
// +kubebuilder:validation:XValidation:rule="has(self.value) != has(self.valueFrom)",message="set exactly one of value and valueFrom"
// +kubebuilder:validation:XValidation:rule="!has(self.value) || !self.name.matches('(?i)(auth|authorization|api-?key|subscription-key|token|secret|password|cookie)$')",message="this header holds a secret: use valueFrom"
type Header struct {
	// Name is the header's name.
	// +kubebuilder:validation:MaxLength=128
	// +kubebuilder:validation:Pattern=`^[A-Za-z0-9][A-Za-z0-9_.-]*$`
	Name string `json:"name"`
	// Value is a value that is not secret.
	// +kubebuilder:validation:MaxLength=2048
	// +kubebuilder:validation:Pattern=`^[ -~]+$`
	// +optional
	Value string `json:"value,omitempty"`
	// ValueFrom says where a secret value is.
	// +optional
	ValueFrom *KeySource `json:"valueFrom,omitempty"`
}

// Prices are per million tokens, in a currency of your choice.
type Prices struct {
	// Input is the price of input.
	// +kubebuilder:validation:Minimum=0
	Input float64 `json:"input"`
	// CachedInput is the price of input read from the provider's cache. It defaults to Input.
	// +kubebuilder:validation:Minimum=0
	// +optional
	CachedInput *float64 `json:"cachedInput,omitempty"`
	// CacheWrite is the price of input written to the provider's cache. It defaults to Input.
	// +kubebuilder:validation:Minimum=0
	// +optional
	CacheWrite *float64 `json:"cacheWrite,omitempty"`
	// Output is the price of output.
	// +kubebuilder:validation:Minimum=0
	Output float64 `json:"output"`
}

// ModelStatus says whether a model works and what it has used.
type ModelStatus struct {
	Health `json:",inline"`

	// Spend is its usage and cost in the sessions that Ward retains.
	// +optional
	Spend Spend `json:"spend,omitzero"`

	// Ledger is the daily budget and the cooldown. The replicas that call the model write it under an optimistic lock.
	// +optional
	Ledger ModelLedger `json:"ledger,omitzero"`
}

// ModelLedger holds a Model's daily budget and its cooldown.
type ModelLedger struct {
	// Day is the date (UTC) of the reservations. They are recorded while the Council sets a daily limit.
	// +optional
	Day string `json:"day,omitempty"`
	// ReservedTokens counts the tokens that replicas have used or reserved on that day.
	// +optional
	ReservedTokens int64 `json:"reservedTokens,omitempty"`
	// ReservedCost is the same in the currency of the Model's prices.
	// +optional
	ReservedCost float64 `json:"reservedCost,omitempty"`
	// Teams holds the reservations of that day for a shared Model, by the namespace of each team.
	// +optional
	Teams map[string]Reservation `json:"teams,omitempty"`
	// Cooldown is the last pause after a quota error from the provider.
	// +optional
	Cooldown *Cooldown `json:"cooldown,omitempty"`
}

// Reservation is what replicas have used or reserved of one team's daily budget.
type Reservation struct {
	// Tokens is the number of tokens.
	// +optional
	Tokens int64 `json:"tokens,omitempty"`
	// Cost is in the currency of the Model's prices.
	// +optional
	Cost float64 `json:"cost,omitempty"`
}

// Cooldown is a period in which a Model is not called.
type Cooldown struct {
	// Until is when it ends.
	Until metav1.Time `json:"until"`
	// Cause is the provider's error message. In a cluster, it is only in the manager's log.
	// +optional
	Cause string `json:"cause,omitempty"`
	// CauseCodes is Cause as codes with arguments, for programs.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=8
	// +optional
	CauseCodes []MessagePart `json:"causeCodes,omitempty"`
	// Generation is the generation of the spec that got the error. A change of spec ends the cooldown.
	// +optional
	Generation int64 `json:"generation,omitempty"`
}
