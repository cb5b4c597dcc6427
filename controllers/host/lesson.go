package host

import (
	"context"
	"slices"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/controllers"
	"wardcouncil.io/ward/internal/memory"
)

// LessonReconciler synchronizes Lessons with the markdown and stdio engines of this host.
type LessonReconciler struct {
	Connection
	Host    LocalMemory
	Engines *memory.Pool

	syncer controllers.LessonSyncer
}

// SetupWithManager registers the reconciler.
func (r *LessonReconciler) SetupWithManager(mgr ctrl.Manager) error {
	r.syncer = controllers.LessonSyncer{Client: r.Client, APIReader: mgr.GetAPIReader(), Engines: r.Engines, RedactError: r.Host.RedactEngineError}
	affected := controllers.EnqueueAffectedLessons(r.Client)
	return ctrl.NewControllerManagedBy(mgr).Named("host-lessons").WithOptions(buildControllerOptions()).
		For(&v1alpha1.Lesson{}, controllers.OnSpecChange).
		Watches(&v1alpha1.MemoryEngine{}, affected, controllers.OnSpecChange).
		Watches(&v1alpha1.Council{}, affected, controllers.OnSpecChange).
		Watches(&v1alpha1.Workspace{}, affected, controllers.OnMemoryChange).
		WatchesRawSource(source.Func(r.watchLessonFiles)).
		Complete(r)
}

// Reconcile applies the decision of one Lesson to the workspaces in its scope that a local session has opened.
func (r *LessonReconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	var lesson v1alpha1.Lesson
	if err := r.Client.Get(ctx, request.NamespacedName, &lesson); err != nil || request.Namespace != r.Namespace {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	config, err := ReadConfig(ctx, r.Client, r.Namespace, r.HostName)
	if err != nil {
		return ctrl.Result{}, err
	}
	var targets []controllers.SyncTarget
	for _, workspace := range config.Workspaces {
		if !lesson.Spec.Scope.Covers(&workspace) {
			continue
		}
		scope, open := r.Host.GetMemoryScope(workspace.Name)
		for _, engine := range config.ListLocalEngines() {
			if open && slices.Contains(controllers.ListLessonEngines(&lesson), engine.Name) {
				targets = append(targets, controllers.SyncTarget{Engine: engine, Workspace: workspace.Name, Scope: scope})
			}
		}
	}
	result, err := r.syncer.Sync(ctx, &lesson, targets, config.Council.Memory)
	return result, client.IgnoreNotFound(err)
}
