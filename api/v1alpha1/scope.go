package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Scope selects the workspaces in which an Advisor or a Policy applies.
type Scope struct {
	// Workspaces are patterns for the session's directory: a substring, or with a leading = the whole path. An empty list matches all.
	// +optional
	Workspaces Patterns `json:"workspaces,omitempty"`

	// DisabledWorkspaces are patterns for directories where it does not apply. They take precedence over Workspaces.
	// +optional
	DisabledWorkspaces Patterns `json:"disabledWorkspaces,omitempty"`

	// Remotes are patterns, as in Workspaces, for the git remote in the form github.com/acme/shop.
	// +optional
	Remotes Patterns `json:"remotes,omitempty"`

	// WorkspaceSelector matches the labels of the Workspace.
	// +optional
	WorkspaceSelector *metav1.LabelSelector `json:"workspaceSelector,omitempty"`
}

// Patterns match a substring of a value or, with a leading =, all of it.
// +kubebuilder:validation:MaxItems=100
// +kubebuilder:validation:items:MinLength=1
// +kubebuilder:validation:items:MaxLength=4096
type Patterns []string
