package v1alpha1

import (
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// RestorePointPolicy says when Ward takes restore points, and how many it keeps.
type RestorePointPolicy struct {
	// Enabled takes a point at a session's start and at each turn's start and end. Points can be asked for even when it is off.
	// +kubebuilder:default=true
	// +optional
	Enabled *bool `json:"enabled,omitempty"`

	// BeforeChanges also takes one before each tool call that may change files.
	// +kubebuilder:default=true
	// +optional
	BeforeChanges *bool `json:"beforeChanges,omitempty"`

	// Keep is how many of a session's newest points are kept, besides its baseline and those that are pinned.
	// +kubebuilder:default=20
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=100
	// +optional
	Keep int32 `json:"keep,omitempty"`

	// MaxFileSize is the size above which an untracked file is omitted.
	// +kubebuilder:default="10Mi"
	// +kubebuilder:validation:XValidation:rule="!quantity(string(self)).isLessThan(quantity('1'))",message="must be at least 1"
	// +optional
	MaxFileSize *resource.Quantity `json:"maxFileSize,omitempty"`

	// Quota limits the disk space of the restore points of one workspace.
	// +kubebuilder:default="1Gi"
	// +kubebuilder:validation:XValidation:rule="!quantity(string(self)).isLessThan(quantity('1'))",message="must be at least 1"
	// +optional
	Quota *resource.Quantity `json:"quota,omitempty"`

	// Wait is the longest that a tool call waits for its point. After it the call runs, and the point is reported as missed.
	// +kubebuilder:default="1s"
	// +kubebuilder:validation:XValidation:rule="duration(self) >= duration('1ms') && duration(self) <= duration('1500ms')",message="must be from 1ms to 1500ms"
	// +optional
	Wait *Duration `json:"wait,omitempty"`
}

// RestorePointsStatus summarizes a workspace's restore points.
type RestorePointsStatus struct {
	// Count is the number of restore points.
	// +optional
	Count int64 `json:"count,omitempty"`
	// Missed counts the points that could not be created for the workspace's sessions.
	// +optional
	Missed int64 `json:"missed,omitempty"`
	// Message is the reason for the last missed point, or another error.
	// +optional
	Message string `json:"message,omitempty"`
	// Recent lists the newest points, in chronological order.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=10
	// +optional
	Recent []RestorePoint `json:"recent,omitempty"`
}

// RestorePoint describes one point.
type RestorePoint struct {
	// ID is its commit.
	ID string `json:"id"`
	// Time is when it was taken.
	Time metav1.Time `json:"time"`
	// Owner is a Session's name, manual, or restore for a point that undoes a restore.
	Owner string `json:"owner"`
	// Reason says what it was taken for.
	Reason string `json:"reason"`
	// LeftOut counts the paths whose content is omitted. `ward points ID` lists them.
	// +optional
	LeftOut int64 `json:"leftOut,omitempty"`
}

// SnapshotStatus is the result of a Workspace's snapshot request.
type SnapshotStatus struct {
	// Request is the token that was acted on.
	Request string `json:"request"`
	// Point is the commit that was taken.
	// +optional
	Point string `json:"point,omitempty"`
	// Error is the reason that no point was created.
	// +optional
	Error string `json:"error,omitempty"`
}
