package controllers

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"wardcouncil.io/ward/api/v1alpha1"
)

// CoalesceDelay is the period within which EnqueueCoalesced merges events into one reconcile.
const CoalesceDelay = 2 * time.Second

// OnSpecChange ignores updates of status and metadata.
var OnSpecChange = builder.WithPredicates(predicate.GenerationChangedPredicate{})

// OnMemoryChange ignores Workspace updates that cannot affect memory engines or lessons.
var OnMemoryChange = buildWorkspacePredicate(func(before, after *v1alpha1.Workspace) bool {
	return getRemote(before) != getRemote(after) || before.GetMainWorkspace() != after.GetMainWorkspace() ||
		!equality.Semantic.DeepEqual(before.Status.MemoryEngines, after.Status.MemoryEngines) ||
		!equality.Semantic.DeepEqual(before.Status.Conditions, after.Status.Conditions)
})

// OnPlacementChange ignores Workspace updates that cannot affect which advisors run there. The host and the manager
// both use it, so that they compute placement from the same inputs.
var OnPlacementChange = buildWorkspacePredicate(hasPlacementChanged)

// hasPlacementChanged compares the mutable fields that package placement reads. The UID covers the immutable ones.
func hasPlacementChanged(before, after *v1alpha1.Workspace) bool {
	return before.UID != after.UID || !maps.Equal(before.Labels, after.Labels) ||
		!slices.Equal(before.Spec.Enable, after.Spec.Enable) || !slices.Equal(before.Spec.Disable, after.Spec.Disable) ||
		(before.Status.Git == nil) != (after.Status.Git == nil) || getRemote(before) != getRemote(after) ||
		!equality.Semantic.DeepEqual(before.Status.ProjectAdvisors, after.Status.ProjectAdvisors) ||
		!equality.Semantic.DeepEqual(before.Status.MainWorktree, after.Status.MainWorktree)
}

func getRemote(workspace *v1alpha1.Workspace) string {
	return cmp.Or(workspace.Status.Git, &v1alpha1.GitState{}).Remote
}

func buildWorkspacePredicate(hasChanged func(before, after *v1alpha1.Workspace) bool) builder.Predicates {
	return builder.WithPredicates(predicate.Funcs{UpdateFunc: func(update event.UpdateEvent) bool {
		return hasChanged(update.ObjectOld.(*v1alpha1.Workspace), update.ObjectNew.(*v1alpha1.Workspace))
	}})
}

// ListRequests fills list with the cached objects in namespace that match options, and returns a request for each,
// in the same order. The items of list share memory with the cache.
func ListRequests(ctx context.Context, reader client.Reader, namespace string, list client.ObjectList, options ...client.ListOption) (requests []ctrl.Request) {
	if err := reader.List(ctx, list, append(options, client.InNamespace(namespace), client.UnsafeDisableDeepCopy)...); err != nil {
		ctrl.LoggerFrom(ctx).Error(err, "Cannot list the objects affected by a change", "list", fmt.Sprintf("%T", list))
	}
	_ = meta.EachListItem(list, func(item runtime.Object) error { // every Ward list type has Items
		requests = append(requests, ctrl.Request{NamespacedName: client.ObjectKeyFromObject(item.(client.Object))})
		return nil
	})
	return requests
}

// EnqueueCoalesced is EnqueueKeysCoalesced for names in the namespace of the changed object.
func EnqueueCoalesced(names func(client.Object) []string) handler.EventHandler {
	return EnqueueKeysCoalesced(func(obj client.Object) (keys []client.ObjectKey) {
		for _, name := range names(obj) {
			keys = append(keys, client.ObjectKey{Namespace: obj.GetNamespace(), Name: name})
		}
		return keys
	})
}

// EnqueueKeysCoalesced enqueues the objects that listKeys returns, after CoalesceDelay. The queue keeps the earliest
// deadline for each object, so continuous events neither multiply nor postpone reconciles.
func EnqueueKeysCoalesced(listKeys func(client.Object) []client.ObjectKey) handler.EventHandler {
	type queue = workqueue.TypedRateLimitingInterface[ctrl.Request]
	enqueue := func(q queue, objects ...client.Object) {
		for _, obj := range objects {
			for _, key := range listKeys(obj) {
				q.AddAfter(ctrl.Request{NamespacedName: key}, CoalesceDelay)
			}
		}
	}
	return handler.Funcs{
		CreateFunc: func(_ context.Context, e event.CreateEvent, q queue) { enqueue(q, e.Object) },
		UpdateFunc: func(_ context.Context, e event.UpdateEvent, q queue) { enqueue(q, e.ObjectOld, e.ObjectNew) },
		DeleteFunc: func(_ context.Context, e event.DeleteEvent, q queue) { enqueue(q, e.Object) },
	}
}
