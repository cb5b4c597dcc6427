package host

import (
	"context"
	"errors"
	"slices"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/controllers"
	"wardcouncil.io/ward/internal/host"
	"wardcouncil.io/ward/internal/roster"
)

// ConfigReconciler keeps the host's copy of the configuration up to date.
type ConfigReconciler struct {
	Connection
	// Configure receives the complete configuration after each change.
	Configure func(host.Config)
}

// SetupWithManager registers the reconciler.
func (r *ConfigReconciler) SetupWithManager(mgr ctrl.Manager) error {
	enqueueConfig := handler.EnqueueRequestsFromMapFunc(func(context.Context, client.Object) []ctrl.Request {
		return []ctrl.Request{{NamespacedName: r.buildKey(v1alpha1.CouncilName)}}
	})
	onSpecOrLabels := builder.WithPredicates(predicate.Or[client.Object](predicate.GenerationChangedPredicate{}, predicate.LabelChangedPredicate{}))
	return ctrl.NewControllerManagedBy(mgr).Named("host-config").
		Watches(&v1alpha1.Council{}, enqueueConfig, onSpecOrLabels).
		Watches(&v1alpha1.Advisor{}, enqueueConfig, onSpecOrLabels).
		Watches(&v1alpha1.Policy{}, enqueueConfig, onSpecOrLabels).
		Watches(&v1alpha1.SharedResource{}, enqueueConfig, onSpecOrLabels).
		Watches(&v1alpha1.MemoryEngine{}, enqueueConfig, onSpecOrLabels).
		Watches(&v1alpha1.Workspace{}, enqueueConfig, controllers.OnPlacementChange).
		Complete(r)
}

// Reconcile passes the complete configuration to Configure.
func (r *ConfigReconciler) Reconcile(ctx context.Context, _ ctrl.Request) (ctrl.Result, error) {
	config, err := ReadConfig(ctx, r.Client, r.Namespace, r.HostName)
	if err != nil {
		return ctrl.Result{}, err
	}
	r.Configure(config)
	return ctrl.Result{}, nil
}

// ReadConfig reads the Council and the MemoryEngines of namespace, its own and shared Advisors and Policies, and the
// Workspaces of hostName.
func ReadConfig(ctx context.Context, reader client.Reader, namespace, hostName string) (host.Config, error) {
	var (
		advisors   v1alpha1.AdvisorList
		engines    v1alpha1.MemoryEngineList
		policies   v1alpha1.PolicyList
		shared     v1alpha1.SharedResourceList
		workspaces v1alpha1.WorkspaceList
	)
	council, err := controllers.GetCouncilSpec(ctx, reader, namespace)
	for _, list := range []client.ObjectList{&advisors, &engines, &policies, &shared, &workspaces} {
		err = errors.Join(err, reader.List(ctx, list, client.InNamespace(namespace)))
	}
	config := host.Config{Council: council, Engines: engines.Items}
	config.Workspaces = slices.DeleteFunc(workspaces.Items, func(w v1alpha1.Workspace) bool { return w.Spec.Host != hostName })
	config.Advisors, config.Policies = roster.MergeSharedResources(advisors.Items, policies.Items, shared.Items)
	return config, err
}
