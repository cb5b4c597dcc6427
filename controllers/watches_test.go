package controllers

import (
	"testing"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"wardcouncil.io/ward/api/v1alpha1"
)

func TestHasPlacementChangedComparesOnlyPlacementInputs(t *testing.T) {
	before := &v1alpha1.Workspace{Status: v1alpha1.WorkspaceStatus{Git: &v1alpha1.GitState{}}}
	for name, testCase := range map[string]struct {
		change   func(*v1alpha1.Workspace)
		expected bool
	}{
		"remote":        {func(w *v1alpha1.Workspace) { w.Status.Git.Remote = "example.com/shop" }, true},
		"repository":    {func(w *v1alpha1.Workspace) { w.Status.Git = nil }, true},
		"labels":        {func(w *v1alpha1.Workspace) { w.Labels = map[string]string{"team": "a"} }, true},
		"enable":        {func(w *v1alpha1.Workspace) { w.Spec.Enable = v1alpha1.Names{"a"} }, true},
		"disable":       {func(w *v1alpha1.Workspace) { w.Spec.Disable = v1alpha1.Names{"a"} }, true},
		"recreated":     {func(w *v1alpha1.Workspace) { w.UID = "new" }, true},
		"commit":        {func(w *v1alpha1.Workspace) { w.Status.Git.Head = "abc" }, false},
		"heartbeat":     {func(w *v1alpha1.Workspace) { w.Status.Heartbeat = new(metav1.Now()) }, false},
		"restore point": {func(w *v1alpha1.Workspace) { w.Spec.Snapshot, w.Status.RestorePoints.Count = "now", 1 }, false},
	} {
		after := before.DeepCopy()
		testCase.change(after)
		assert.Equal(t, testCase.expected, hasPlacementChanged(before, after), name)
	}
}
