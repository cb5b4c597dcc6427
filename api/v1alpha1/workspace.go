package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Workspace is a directory on a host that an agent has worked in. The host creates it.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=ward
// +kubebuilder:validation:XValidation:rule="!has(self.spec.disable) || !has(self.status) || !has(self.status.advisors) || self.status.advisors.all(a, !has(a.required) || !a.required || !(a.name in self.spec.disable) || (has(oldSelf.spec.disable) && a.name in oldSelf.spec.disable))",message="a required advisor cannot be disabled: its Advisor sets required: true",fieldPath=".spec.disable",reason=FieldValueForbidden
// +kubebuilder:selectablefield:JSONPath=`.spec.host`
// +kubebuilder:selectablefield:JSONPath=`.spec.owner`
// +kubebuilder:printcolumn:name="Owner",type=string,JSONPath=`.spec.owner`,priority=1
// +kubebuilder:printcolumn:name="Path",type=string,JSONPath=`.spec.path`
// +kubebuilder:printcolumn:name="Host",type=string,JSONPath=`.spec.host`,priority=1
// +kubebuilder:printcolumn:name="Branch",type=string,JSONPath=`.status.git.branch`,priority=1
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Status",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type Workspace struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec WorkspaceSpec `json:"spec"`
	// +kubebuilder:default={"observedGeneration":-1}
	// +optional
	Status WorkspaceStatus `json:"status,omitzero"`
}

// WorkspaceList is a list of Workspaces.
// +kubebuilder:object:root=true
type WorkspaceList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Workspace `json:"items"`
}

func init() { registerKinds(&Workspace{}, &WorkspaceList{}) }

// GetHealth returns the kstatus fields of the status.
func (w *Workspace) GetHealth() *Health { return &w.Status.Health }

// WorkspaceSpec identifies a directory and holds the overrides for it.
// +kubebuilder:validation:XValidation:rule="!has(self.enable) || !has(self.disable) || self.enable.all(a, !(a in self.disable))",message="an advisor cannot be in both enable and disable"
// +kubebuilder:validation:XValidation:rule="has(self.owner) == has(oldSelf.owner)",message="owner cannot be added or removed"
type WorkspaceSpec struct {
	// Host is the machine that has the directory.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="host cannot change"
	Host string `json:"host"`

	// Owner is the host's user in a cluster. Admission verifies it, and prevents other developers from changing the object.
	// +kubebuilder:validation:MaxLength=512
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="owner cannot change"
	// +optional
	Owner string `json:"owner,omitempty"`

	// Path is the directory. Setting it grants no access: only a local session opens a directory.
	// +kubebuilder:validation:MaxLength=4096
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="path cannot change"
	Path string `json:"path"`

	// Enable lists advisors that run here regardless of their own patterns.
	// +optional
	Enable Names `json:"enable,omitempty"`

	// Disable lists advisors that do not run here. A required advisor cannot be added.
	// +optional
	Disable Names `json:"disable,omitempty"`

	// Snapshot requests a restore point whenever it changes. The value is arbitrary, such as a timestamp.
	// +kubebuilder:validation:MaxLength=128
	// +optional
	Snapshot string `json:"snapshot,omitempty"`
}

// Names is a set of object names.
// +listType=set
// +kubebuilder:validation:MaxItems=100
// +kubebuilder:validation:items:MaxLength=253
type Names []string

// WorkspaceStatus is the observed state of a directory.
type WorkspaceStatus struct {
	Health `json:",inline"`

	// Heartbeat is the time of the host's last heartbeat to a cluster.
	// +optional
	Heartbeat *metav1.Time `json:"heartbeat,omitempty"`

	// Git describes the repository, if the directory is in one.
	// +optional
	Git *GitState `json:"git,omitempty"`

	// MainWorktree is set in a linked git worktree, which shares the lessons and overrides of its repository's main worktree.
	// +optional
	MainWorktree *MainWorktree `json:"mainWorktree,omitempty"`

	// RestorePoints summarizes the directory's restore points.
	// +optional
	RestorePoints RestorePointsStatus `json:"restorePoints,omitzero"`

	// Snapshot is the result of the last spec.snapshot request.
	// +optional
	Snapshot SnapshotStatus `json:"snapshot,omitzero"`

	// MemoryEngines is the health of the markdown and stdio engines in this workspace.
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=100
	// +optional
	MemoryEngines []EngineHealth `json:"memoryEngines,omitempty"`

	// Advisors lists each advisor and whether it runs here.
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=200
	// +optional
	Advisors []Placement `json:"advisors,omitempty"`

	// ProjectAdvisors are the Advisors in the repository's .ward directory that the host's user has allowed and the Council permits.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=25
	// +optional
	ProjectAdvisors []ProjectAdvisor `json:"projectAdvisors,omitempty"`
}

// MainWorktree is the directory of the main worktree that corresponds to a linked one, with its Workspace's overrides.
type MainWorktree struct {
	// Workspace is the name of its Workspace, which need not exist.
	// +kubebuilder:validation:MaxLength=253
	Workspace string `json:"workspace"`
	// Path is the directory.
	// +kubebuilder:validation:MaxLength=4096
	Path string `json:"path"`
	// Enable is that Workspace's spec.enable.
	// +optional
	Enable Names `json:"enable,omitempty"`
	// Disable is that Workspace's spec.disable.
	// +optional
	Disable Names `json:"disable,omitempty"`
	// Labels are that Workspace's labels.
	// +optional
	Labels map[string]string `json:"labels,omitempty"`
}

// GetMainWorkspace returns the name of the Workspace whose lessons w uses: its main worktree's, or else its own.
func (w *Workspace) GetMainWorkspace() string {
	if w.Status.MainWorktree != nil {
		return w.Status.MainWorktree.Workspace
	}
	return w.Name
}

// ProjectAdvisor is an Advisor that a repository declares.
type ProjectAdvisor struct {
	// Name is the Advisor's name.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:XValidation:rule="self != 'rules'",message="the name rules is reserved for Ward's own findings"
	Name string `json:"name"`
	// AllowedAt is when the user allowed it. It does not review turns that ended before.
	AllowedAt metav1.Time `json:"allowedAt"`
	// Spec is as in an Advisor.
	Spec AdvisorSpec `json:"spec"`
}

// GitState describes a repository.
type GitState struct {
	// Remote is the origin in the form github.com/acme/shop.
	// +optional
	Remote string `json:"remote,omitempty"`
	// Branch is the checked-out branch.
	// +optional
	Branch string `json:"branch,omitempty"`
	// Head is the checked-out commit.
	// +optional
	Head string `json:"head,omitempty"`
}

// Placement says whether an advisor runs in a workspace.
type Placement struct {
	// Name is the name of the Advisor.
	Name string `json:"name"`
	// Active is true if it runs here.
	Active bool `json:"active"`
	// Required is true if spec.disable cannot disable it.
	// +optional
	Required bool `json:"required,omitempty"`
	// Reason says why it does not.
	// +optional
	Reason string `json:"reason,omitempty"`
}
