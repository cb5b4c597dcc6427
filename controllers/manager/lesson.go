package manager

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/controllers"
	"wardcouncil.io/ward/internal/memory"
	"wardcouncil.io/ward/internal/message"
)

// LessonReconciler synchronizes Lessons with Qdrant and HTTP engines, and sets a Lesson's conditions from all of its copies.
type LessonReconciler struct {
	Client  client.Client
	Engines *memory.Pool

	syncer controllers.LessonSyncer
}

// +kubebuilder:rbac:groups=wardcouncil.io,resources=lessons,verbs=get;list;watch;create;delete
// +kubebuilder:rbac:groups=wardcouncil.io,resources=lessons/status,verbs=patch

// SetupWithManager registers the reconciler.
func (r *LessonReconciler) SetupWithManager(mgr ctrl.Manager) error {
	r.syncer = controllers.LessonSyncer{Client: r.Client, APIReader: mgr.GetAPIReader(), Engines: r.Engines}
	affected := controllers.EnqueueAffectedLessons(r.Client)
	return ctrl.NewControllerManagedBy(mgr).WithOptions(controller.Options{MaxConcurrentReconciles: 8}).
		For(&v1alpha1.Lesson{}).
		Watches(&v1alpha1.MemoryEngine{}, affected).
		Watches(&v1alpha1.Council{}, affected).
		Watches(&v1alpha1.Workspace{}, affected, controllers.OnMemoryChange).
		Complete(r)
}

// Reconcile applies the decision of one Lesson, or deletes it if it has expired.
func (r *LessonReconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	var (
		lesson     v1alpha1.Lesson
		engines    v1alpha1.MemoryEngineList
		workspaces v1alpha1.WorkspaceList
	)
	if err := r.Client.Get(ctx, request.NamespacedName, &lesson); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	council, err := controllers.GetCouncilSpec(ctx, r.Client, lesson.Namespace)
	inNamespace := client.InNamespace(lesson.Namespace)
	if err := errors.Join(err, r.Client.List(ctx, &engines, inNamespace), r.Client.List(ctx, &workspaces, inNamespace, client.UnsafeDisableDeepCopy)); err != nil {
		return ctrl.Result{}, err
	}
	if isExpired(&lesson, council.Retention.Duration.Duration) {
		return ctrl.Result{}, client.IgnoreNotFound(r.Client.Delete(ctx, &lesson, client.Preconditions{ResourceVersion: &lesson.ResourceVersion}))
	}
	scoped := slices.DeleteFunc(workspaces.Items, func(w v1alpha1.Workspace) bool { return !lesson.Spec.Scope.Covers(&w) })
	result, err := r.syncer.Sync(ctx, &lesson, listSharedTargets(&lesson, engines.Items, scoped), council.Memory)
	if err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	before := lesson.DeepCopy()
	if markLesson(&lesson, engines.Items, len(scoped) > 0, council.Memory); !equality.Semantic.DeepEqual(before.Status, lesson.Status) {
		if err := r.Client.Status().Patch(ctx, &lesson, client.MergeFrom(before)); err != nil {
			return ctrl.Result{}, client.IgnoreNotFound(err)
		}
	}
	return result, nil
}

// isExpired reports whether an advisor's lesson has had no copy in any engine for longer than retention.
func isExpired(lesson *v1alpha1.Lesson, retention time.Duration) bool {
	ready := meta.FindStatusCondition(lesson.Status.Conditions, v1alpha1.ConditionReady)
	// A copy in an unavailable workspace is deleted when its host reconnects, which requires the Lesson.
	hasStoredCopy := slices.ContainsFunc(lesson.Status.Engines, func(c v1alpha1.LessonCopy) bool { return c.State == v1alpha1.CopyStored })
	return lesson.Spec.Advisor != "" && !hasStoredCopy && ready != nil && ready.Reason == "Removed" && ready.ObservedGeneration == lesson.Generation &&
		time.Since(ready.LastTransitionTime.Time) > retention
}

func listSharedTargets(lesson *v1alpha1.Lesson, engines []v1alpha1.MemoryEngine, scoped []v1alpha1.Workspace) (targets []controllers.SyncTarget) {
	scope := memory.Scope{Workspace: lesson.Spec.Scope.Workspace, Remote: lesson.Spec.Scope.Remote}
	if scope.Remote == "" && len(scoped) > 0 && scoped[0].Status.Git != nil {
		scope.Remote = scoped[0].Status.Git.Remote
	}
	for _, name := range controllers.ListLessonEngines(lesson) {
		if engine, found := memory.FindEngine(engines, name); found && !engine.Spec.Local() {
			targets = append(targets, controllers.SyncTarget{Engine: engine, Scope: scope})
		}
	}
	return targets
}

// describeCopies returns the synchronization state of lesson in each engine.
func describeCopies(lesson *v1alpha1.Lesson, engines []v1alpha1.MemoryEngine, hasWorkspace bool) (notes []string, isPending, isStalled bool) {
	for _, name := range controllers.ListLessonEngines(lesson) {
		engine, found := memory.FindEngine(engines, name)
		copies := slices.DeleteFunc(slices.Clone(lesson.Status.Engines), func(c v1alpha1.LessonCopy) bool { return c.Name != name })
		pendingIndex := slices.IndexFunc(copies, func(c v1alpha1.LessonCopy) bool {
			return c.State == v1alpha1.CopyFailed || c.State != v1alpha1.CopySkipped && (c.State != v1alpha1.CopyForgotten) != (lesson.Spec.Decision == v1alpha1.DecisionApproved)
		})
		var note string
		switch {
		case len(copies) == 0 && lesson.Spec.Decision == v1alpha1.DecisionDiscarded:
			continue
		case len(copies) > 0 && pendingIndex < 0:
			shown := copies[max(0, slices.IndexFunc(copies, func(c v1alpha1.LessonCopy) bool { return c.State == v1alpha1.CopyRemoved }))]
			note = strings.TrimSuffix(strings.ToLower(shown.State)+", "+shown.Message, ", ")
		case !found:
			note, isStalled = "there is no such MemoryEngine", true
		case pendingIndex >= 0 && copies[pendingIndex].Message != "":
			note, isPending = copies[pendingIndex].Message, true
		case engine.Spec.Local() && !hasWorkspace:
			note = "waits for a session in its scope" // not pending, or this Lesson would block a GitOps sync
		default:
			note, isPending = "waits for its host", true
		}
		notes = append(notes, name+": "+note)
	}
	return notes, isPending, isStalled
}

func markLesson(lesson *v1alpha1.Lesson, engines []v1alpha1.MemoryEngine, hasWorkspace bool, policy v1alpha1.MemoryPolicy) {
	health, decision := &lesson.Status.Health, lesson.Spec.Decision
	notes, isPending, isStalled := describeCopies(lesson, engines, hasWorkspace)
	summary := strings.Join(notes, "; ")
	switch {
	case decision == v1alpha1.DecisionPending:
		controllers.MarkReconciling(health, lesson.Generation, "AwaitingApproval", message.Verbatim(fmt.Sprintf("waits for `ward lessons approve %s`", lesson.Name)))
	case isStalled:
		controllers.MarkStalled(health, lesson.Generation, "EngineMissing", message.Verbatim(summary))
	case isPending && decision == v1alpha1.DecisionApproved && !policy.Writes():
		controllers.MarkStalled(health, lesson.Generation, "WritesOff", message.Verbatim("the Council has memory switched off or read-only"))
	case isPending:
		controllers.MarkReconciling(health, lesson.Generation, "Syncing", message.Verbatim(summary))
	case decision == v1alpha1.DecisionApproved:
		controllers.MarkReady(health, lesson.Generation, "Synced", message.Verbatim(summary))
	default:
		if ready := meta.FindStatusCondition(health.Conditions, v1alpha1.ConditionReady); ready != nil && ready.Reason != "Removed" {
			ready.LastTransitionTime = metav1.Now() // the retention starts now, even if Ready was already true
		}
		controllers.MarkReady(health, lesson.Generation, "Removed", message.Verbatim(strings.TrimSuffix(decision+"; "+summary, "; ")))
	}
}
