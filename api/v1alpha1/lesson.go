package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Lesson is something worth recalling in later sessions. An advisor proposes it, or a person writes it.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=ward
// +kubebuilder:printcolumn:name="Decision",type=string,JSONPath=`.spec.decision`
// +kubebuilder:printcolumn:name="Advisor",type=string,JSONPath=`.spec.advisor`
// +kubebuilder:printcolumn:name="Text",type=string,JSONPath=`.spec.text`,priority=1
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Status",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type Lesson struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec LessonSpec `json:"spec"`
	// +kubebuilder:default={"observedGeneration":-1}
	// +optional
	Status LessonStatus `json:"status,omitzero"`
}

// LessonList is a list of Lessons.
// +kubebuilder:object:root=true
type LessonList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Lesson `json:"items"`
}

func init() { registerKinds(&Lesson{}, &LessonList{}) }

// GetHealth returns the kstatus fields of the status.
func (l *Lesson) GetHealth() *Health { return &l.Status.Health }

// The decisions on a Lesson.
const (
	DecisionPending   = "pending"
	DecisionApproved  = "approved"
	DecisionDiscarded = "discarded"
	DecisionForgotten = "forgotten"
)

// LessonSpec is a lesson, where it applies, and what people decided.
// +kubebuilder:validation:XValidation:rule="oldSelf.decision == 'pending' || self.text == oldSelf.text",message="text can change only while the lesson is pending: forget this one and write another"
// +kubebuilder:validation:XValidation:rule="oldSelf.decision == 'pending' || self.decision != 'pending'",message="a decided lesson cannot be pending again"
type LessonSpec struct {
	// Text is the lesson.
	// +kubebuilder:validation:MaxLength=2000
	// +kubebuilder:validation:XValidation:rule="self.trim() != ''",message="must not be empty"
	Text string `json:"text"`

	// Tags are additional search terms.
	// +kubebuilder:validation:MaxItems=8
	// +kubebuilder:validation:items:MaxLength=64
	// +optional
	Tags []string `json:"tags,omitempty"`

	// Scope says where it is recalled.
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="scope cannot change"
	Scope LessonScope `json:"scope"`

	// Engines names the MemoryEngines to store it in. The default is markdown.
	// +optional
	Engines EngineNames `json:"engines,omitempty"`

	// Decision is approved to store it, and discarded or forgotten to remove it. Proposals start as pending.
	// +kubebuilder:default=approved
	// +kubebuilder:validation:Enum=pending;approved;discarded;forgotten
	// +optional
	Decision string `json:"decision,omitempty"`

	// Advisor names who proposed it.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Advisor string `json:"advisor,omitempty"`
}

// LessonScope is a workspace, a repository's clones, or both.
// +kubebuilder:validation:XValidation:rule="has(self.workspace) || has(self.remote)",message="set workspace or remote"
type LessonScope struct {
	// Workspace names the one Workspace whose host stores the lesson. Without it, each clone of Remote gets a copy.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Workspace string `json:"workspace,omitempty"`
	// Remote is the origin in the form github.com/acme/shop. It is the scope in MCP and Qdrant engines.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=1024
	// +kubebuilder:validation:XValidation:rule="!self.contains('://') && !self.contains('@') && !self.endsWith('.git')",message="must have the form github.com/acme/shop"
	// +optional
	Remote string `json:"remote,omitempty"`
}

// Covers reports whether a lesson of this scope is stored for the workspace.
func (s LessonScope) Covers(workspace *Workspace) bool {
	if s.Workspace != "" {
		return s.Workspace == workspace.Name || s.Workspace == workspace.GetMainWorkspace()
	}
	return workspace.Status.Git != nil && workspace.Status.Git.Remote == s.Remote
}

// EngineNames is a set of MemoryEngines.
// +listType=set
// +kubebuilder:validation:MaxItems=10
// +kubebuilder:validation:items:MaxLength=253
type EngineNames []string

// OrDefault returns the names, or the default engine's if there are none.
func (n EngineNames) OrDefault() []string {
	if len(n) == 0 {
		return []string{DefaultEngine}
	}
	return n
}

// LessonStatus lists the stored copies of a lesson.
type LessonStatus struct {
	Health `json:",inline"`

	// Engines has an entry for each copy. A host writes those of its workspaces, and the manager the rest.
	// +listType=map
	// +listMapKey=name
	// +listMapKey=workspace
	// +kubebuilder:validation:MaxItems=1000
	// +optional
	Engines []LessonCopy `json:"engines,omitempty"`
}

// The states of a LessonCopy.
const (
	CopyStored    = "Stored"
	CopyForgotten = "Forgotten"
	CopyFailed    = "Failed"
	CopySkipped   = "Skipped"
	CopyRemoved   = "Removed"
)

// LessonCopy is the state of a lesson in one engine.
type LessonCopy struct {
	// Name is the name of the MemoryEngine.
	Name string `json:"name"`
	// Workspace is set for an engine that runs on a host.
	// +kubebuilder:default=""
	// +optional
	Workspace string `json:"workspace"`
	// Remote is the git remote that the copy is stored under, so that it can be found after the workspace's remote changes.
	// +optional
	Remote string `json:"remote,omitempty"`
	// State is Stored, Forgotten, Failed (and retried), Skipped, or Removed from the engine by someone else.
	// +kubebuilder:validation:Enum=Stored;Forgotten;Failed;Skipped;Removed
	State string `json:"state"`
	// Message says why it failed or was skipped.
	// +optional
	Message string `json:"message,omitempty"`
}
