package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// DefaultEngine names the workspace's .ward/lessons.md, which needs no MemoryEngine.
const DefaultEngine = "markdown"

// MemoryEngine is a storage backend for lessons.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=ward
// +kubebuilder:validation:XValidation:rule="self.metadata.name != 'markdown' || has(self.spec.markdown)",message="the name markdown is reserved for the default markdown engine"
// +kubebuilder:printcolumn:name="State",type=string,JSONPath=`.status.state`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Status",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type MemoryEngine struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec MemoryEngineSpec `json:"spec"`
	// +kubebuilder:default={"observedGeneration":-1}
	// +optional
	Status MemoryEngineStatus `json:"status,omitzero"`
}

// MemoryEngineList is a list of MemoryEngines.
// +kubebuilder:object:root=true
type MemoryEngineList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []MemoryEngine `json:"items"`
}

func init() { registerKinds(&MemoryEngine{}, &MemoryEngineList{}) }

// GetHealth returns the kstatus fields of the status.
func (m *MemoryEngine) GetHealth() *Health { return &m.Status.Health }

// MemoryEngineSpec says where an engine is.
// +kubebuilder:validation:XValidation:rule="[has(self.markdown), has(self.mcp), has(self.qdrant)].filter(x, x).size() == 1",message="set exactly one of markdown, mcp and qdrant"
type MemoryEngineSpec struct {
	// Markdown is a file in each workspace.
	// +optional
	Markdown *MarkdownEngine `json:"markdown,omitempty"`
	// MCP is a memory server that speaks the Model Context Protocol.
	// +optional
	MCP *MCPEngine `json:"mcp,omitempty"`
	// Qdrant is a collection in a Qdrant server.
	// +optional
	Qdrant *QdrantEngine `json:"qdrant,omitempty"`

	// ReadOnly recalls from the engine, and never changes it.
	// +optional
	ReadOnly bool `json:"readOnly,omitempty"`
	// Suspend stops all use of the engine.
	// +optional
	Suspend bool `json:"suspend,omitempty"`
	// Rescan is any text. Changing it reconnects and probes the engine immediately.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	Rescan string `json:"rescan,omitempty"`
}

// KeySource says where the engine's API key is, or is nil if it has none.
func (s *MemoryEngineSpec) KeySource() *KeySource {
	switch {
	case s.MCP != nil:
		return s.MCP.APIKey
	case s.Qdrant != nil:
		return s.Qdrant.APIKey
	}
	return nil
}

// Local reports whether the engine runs on each host, and not in the manager.
func (s *MemoryEngineSpec) Local() bool { return s.Markdown != nil || s.MCP != nil && s.MCP.URL == "" }

// MarkdownEngine is a file that people can edit.
type MarkdownEngine struct {
	// File is a file name in the workspace's .ward directory.
	// +kubebuilder:default=lessons.md
	// +kubebuilder:validation:MaxLength=100
	// +kubebuilder:validation:XValidation:rule="self.matches('^[A-Za-z0-9][A-Za-z0-9._-]*[.]md$')",message="must be a file name that ends in .md, without a directory"
	// +optional
	File string `json:"file,omitempty"`
}

// MCPEngine is a command that a host runs, or a URL that the manager calls. Each field overrides the preset's.
// +kubebuilder:validation:XValidation:rule="has(self.preset) || has(self.command) || has(self.url)",message="set preset, command or url"
// +kubebuilder:validation:XValidation:rule="has(self.preset) || has(self.recall)",message="recall is required without a preset"
// +kubebuilder:validation:XValidation:rule="!has(self.url) || !(has(self.command) || has(self.args) || has(self.dir) || has(self.env))",message="url excludes command, args, dir and env"
// +kubebuilder:validation:XValidation:rule="has(self.url) || !has(self.apiKey)",message="apiKey needs url: give a command its key in env"
// +kubebuilder:validation:XValidation:rule="has(self.command) || !has(self.args)",message="args needs command"
type MCPEngine struct {
	// Preset fills in the command and the tools of a known server.
	// +kubebuilder:validation:Enum=openviking;hindsight;misakanet;mem0;server-memory;mcp-server-qdrant
	// +optional
	Preset string `json:"preset,omitempty"`

	// Command is a program to talk to over stdio. It runs only after `ward allow engine NAME` on the host.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=4096
	// +optional
	Command string `json:"command,omitempty"`
	// Args are the command's arguments.
	// +kubebuilder:validation:MaxItems=50
	// +kubebuilder:validation:items:MaxLength=4096
	// +optional
	Args []string `json:"args,omitempty"`
	// Dir is the command's working directory. The default is the user's home directory.
	// +kubebuilder:validation:MaxLength=4096
	// +kubebuilder:validation:XValidation:rule="self.startsWith('/') || self.startsWith('~/')",message="must be an absolute path or start with ~/"
	// +optional
	Dir string `json:"dir,omitempty"`
	// Env is added to the command's minimal environment.
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=50
	// +optional
	Env []EnvVar `json:"env,omitempty"`

	// URL is a streamable HTTP endpoint.
	// +kubebuilder:validation:MaxLength=2048
	// +kubebuilder:validation:XValidation:rule="self.matches('^https?://[^/@ ]+(/[^ ]*)?$')",message="must be an http or https URL without credentials"
	// +optional
	URL string `json:"url,omitempty"`
	// APIKey is sent to the URL as a bearer token.
	// +kubebuilder:validation:XValidation:rule="!has(self.command)",message="command is supported only in a Model"
	// +optional
	APIKey *KeySource `json:"apiKey,omitempty"`

	// Recall searches the server.
	// +optional
	Recall *ToolCall `json:"recall,omitempty"`
	// Store adds a lesson. Without it the engine is read-only.
	// +optional
	Store *ToolCall `json:"store,omitempty"`
	// Forget removes a lesson.
	// +optional
	Forget *ToolCall `json:"forget,omitempty"`
	// Health is called by each probe.
	// +optional
	Health *ToolCall `json:"health,omitempty"`

	// Search is text, to send the query, or substring, for a server that cannot rank: Ward fetches the scope's lessons and ranks them.
	// +kubebuilder:validation:Enum=text;substring
	// +optional
	Search string `json:"search,omitempty"`
	// Unscoped also recalls what Ward did not store, in every workspace. It is on by default for a read-only engine.
	// +optional
	Unscoped *bool `json:"unscoped,omitempty"`
}

// SearchSubstring is the search of a server that cannot rank.
const SearchSubstring = "substring"

// EnvVar is a variable of a command.
// +kubebuilder:validation:XValidation:rule="!has(self.value) || !has(self.valueFrom)",message="set value or valueFrom, not both"
type EnvVar struct {
	// Name is the name of the variable.
	// +kubebuilder:validation:MaxLength=128
	// +kubebuilder:validation:Pattern=`^[A-Za-z_][A-Za-z0-9_]*$`
	Name string `json:"name"`
	// Value is a value that is not secret.
	// +kubebuilder:validation:MaxLength=4096
	// +optional
	Value string `json:"value,omitempty"`
	// ValueFrom says where a secret is. Not in a cluster.
	// +kubebuilder:validation:XValidation:rule="!has(self.command)",message="command is supported only in a Model"
	// +optional
	ValueFrom *KeySource `json:"valueFrom,omitempty"`
}

// ToolCall names a server's tool and maps its arguments.
type ToolCall struct {
	// Tool is the name that the server lists.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=128
	Tool string `json:"tool"`
	// Arguments may hold {query}, {limit}, {text}, {title}, {tags}, {id} and {scope}. By default Ward sends those of
	// the usual names that the tool declares.
	// +kubebuilder:pruning:PreserveUnknownFields
	// +optional
	Arguments *runtime.RawExtension `json:"arguments,omitempty"`
}

// QdrantEngine is a collection that Ward creates and fills.
// +kubebuilder:validation:XValidation:rule="self.tls || !has(self.caBundle)",message="caBundle needs tls"
type QdrantEngine struct {
	// Address is the host and port of the gRPC API, such as qdrant.example.com:6334.
	// +kubebuilder:validation:MaxLength=300
	// +kubebuilder:validation:XValidation:rule="self.matches('^[^/@ ]+:[0-9]{1,5}$')",message="must be host:port"
	Address string `json:"address"`
	// TLS encrypts the connection.
	// +kubebuilder:default=true
	// +optional
	TLS *bool `json:"tls,omitempty"`
	// CABundle holds the PEM certificates to trust instead of the system's.
	// +kubebuilder:validation:MaxLength=65536
	// +optional
	CABundle string `json:"caBundle,omitempty"`
	// APIKey says where the key is.
	// +kubebuilder:validation:XValidation:rule="!has(self.command)",message="command is supported only in a Model"
	// +optional
	APIKey *KeySource `json:"apiKey,omitempty"`
	// Collection holds the lessons of all scopes.
	// +kubebuilder:default=ward-lessons
	// +kubebuilder:validation:MaxLength=200
	// +kubebuilder:validation:Pattern=`^[A-Za-z0-9._-]+$`
	// +optional
	Collection string `json:"collection,omitempty"`
	// EmbeddingModel names a Model of provider openai. With it the search is hybrid, and without it by keywords.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	EmbeddingModel string `json:"embeddingModel,omitempty"`
}

// EngineState says whether an engine can be used.
// +kubebuilder:validation:Enum=Available;NeedsSetup;NotInstalled;Unavailable;Suspended
type EngineState string

// The states of an engine.
const (
	EngineAvailable    EngineState = "Available"
	EngineNeedsSetup   EngineState = "NeedsSetup"
	EngineNotInstalled EngineState = "NotInstalled"
	EngineUnavailable  EngineState = "Unavailable"
	EngineSuspended    EngineState = "Suspended"
)

// MemoryEngineStatus is the result of the last probe. For an engine that runs on hosts, it is the best that any reports.
type MemoryEngineStatus struct {
	Health `json:",inline"`

	// State says whether the engine can be used. The Ready condition has the cause.
	// +optional
	State EngineState `json:"state,omitempty"`
}

// EngineHealth is what a host found when it probed an engine that it runs.
type EngineHealth struct {
	// Name is the name of the MemoryEngine.
	Name string `json:"name"`
	// State says whether the engine can be used.
	State EngineState `json:"state"`
	// Message describes the error and how to fix it.
	// +optional
	Message string `json:"message,omitempty"`
	// MessageCodes is Message as codes with arguments, for programs. It is omitted in a cluster.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=8
	// +optional
	MessageCodes []MessagePart `json:"messageCodes,omitempty"`
	// Generation is the generation of the spec that was probed.
	// +optional
	Generation int64 `json:"generation,omitempty"`
}
