package manager

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/controllers"
	"wardcouncil.io/ward/internal/message"
	"wardcouncil.io/ward/internal/roster"
)

// teamRequestName is the name in every request of SharedResourceReconciler, which reconciles a namespace at a time.
const teamRequestName = "shared"

// spendResyncInterval is the interval between updates of spend during running turns. Following each Session write
// would multiply it by the number of shared objects.
const spendResyncInterval = time.Minute

// SharedResourceReconciler keeps a SharedResource in each team's namespace for each object that is shared with it.
// It uses the indexes of AdvisorReconciler and ModelReconciler.
type SharedResourceReconciler struct {
	Client client.Client
	Shared SharedNamespace
}

// +kubebuilder:rbac:groups=wardcouncil.io,resources=sharedresources,verbs=get;list;watch;create;update;delete
// +kubebuilder:rbac:groups=wardcouncil.io,resources=sharedresources/status,verbs=patch

// SetupWithManager registers the reconciler.
func (r *SharedResourceReconciler) SetupWithManager(mgr ctrl.Manager) error {
	teams := handler.EnqueueRequestsFromMapFunc(r.listAffectedTeams)
	ownTeam := controllers.EnqueueCoalesced(func(client.Object) []string { return []string{teamRequestName} })
	controller := ctrl.NewControllerManagedBy(mgr).Named("sharedresource")
	for _, kind := range []client.Object{&v1alpha1.Advisor{}, &v1alpha1.Model{}, &v1alpha1.Policy{}, &v1alpha1.Skill{}} {
		controller = controller.Watches(kind, teams, onUsabilityChange)
	}
	return r.Shared.watchNamespaces(controller, teams).
		Watches(&v1alpha1.Council{}, teams, controllers.OnSpecChange).
		Watches(&v1alpha1.SharedResource{}, ownTeam).
		Watches(&v1alpha1.Session{}, ownTeam, builder.WithPredicates(predicate.Funcs{UpdateFunc: hasSessionStateChanged})).
		Watches(&v1alpha1.Workspace{}, controllers.EnqueueCoalesced(func(obj client.Object) []string {
			return slices.Repeat([]string{teamRequestName}, min(1, len(listOverLimitNames(obj))))
		})).
		Complete(r)
}

// hasSessionStateChanged is false if only the counters of a running turn have changed.
func hasSessionStateChanged(e event.UpdateEvent) bool {
	before, after := &e.ObjectOld.(*v1alpha1.Session).Status, &e.ObjectNew.(*v1alpha1.Session).Status
	isSameState := func(a, b v1alpha1.AdvisorProgress) bool {
		return a.Name == b.Name && a.Model == b.Model && a.State == b.State
	}
	return before.Phase != v1alpha1.PhaseRunning || after.Phase != v1alpha1.PhaseRunning || !slices.EqualFunc(before.Advisors, after.Advisors, isSameState)
}

func (r *SharedResourceReconciler) listAffectedTeams(ctx context.Context, obj client.Object) []ctrl.Request {
	requests := []ctrl.Request{{NamespacedName: client.ObjectKey{Name: r.Shared.getAffectedNamespace(obj)}}}
	if requests[0].Name == metav1.NamespaceAll {
		requests = controllers.ListRequests(ctx, r.Client, metav1.NamespaceAll, &corev1.NamespaceList{})
	}
	for index, namespace := range requests {
		requests[index].NamespacedName = client.ObjectKey{Namespace: namespace.Name, Name: teamRequestName}
	}
	return requests
}

// Reconcile creates, updates and deletes the SharedResources of one namespace.
func (r *SharedResourceReconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	var existing v1alpha1.SharedResourceList
	team, err := r.Shared.readRoster(ctx, r.Client, request.Namespace)
	if err := errors.Join(err, r.Client.List(ctx, &existing, client.InNamespace(request.Namespace))); err != nil {
		return ctrl.Result{}, err
	}
	obsolete := map[string]*v1alpha1.SharedResource{}
	for index := range existing.Items {
		obsolete[existing.Items[index].Name] = &existing.Items[index]
	}
	var errs []error
	for _, object := range team.ListSharedObjects() {
		name := roster.FormatResourceName(object.Spec.Kind, object.Spec.Name)
		if err := r.syncResource(ctx, team, object, name, obsolete[name]); err != nil {
			errs = append(errs, fmt.Errorf("writing SharedResource %s: %w", name, err))
		}
		delete(obsolete, name)
	}
	for _, resource := range obsolete {
		errs = append(errs, client.IgnoreNotFound(r.Client.Delete(ctx, resource)))
	}
	if err := errors.Join(errs...); err != nil || len(existing.Items) == 0 {
		return ctrl.Result{}, err
	}
	return ctrl.Result{RequeueAfter: spendResyncInterval}, nil
}

// syncResource writes the SharedResource name for object. resource is the cached one, or nil.
func (r *SharedResourceReconciler) syncResource(ctx context.Context, team roster.Roster, object roster.SharedObject, name string, resource *v1alpha1.SharedResource) (err error) {
	if resource == nil {
		resource = &v1alpha1.SharedResource{ObjectMeta: metav1.ObjectMeta{Namespace: team.Own.Namespace, Name: name}, Spec: object.Spec}
		err = r.Client.Create(ctx, resource, client.FieldOwner(summaryOwner))
	} else if !equality.Semantic.DeepEqual(resource.Spec, object.Spec) {
		resource.Spec = object.Spec
		err = r.Client.Update(ctx, resource, client.FieldOwner(summaryOwner))
	}
	// A stale cache is followed by an event, which enqueues the namespace again.
	if apierrors.IsAlreadyExists(err) || apierrors.IsConflict(err) || apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
		return nil
	} else if err != nil {
		return err
	}
	status, err := r.computeStatus(ctx, team, object, resource)
	if err != nil || equality.Semantic.DeepEqual(status, resource.Status) {
		return err
	}
	resource.Status = status
	return controllers.ApplyStatus(ctx, r.Client, resource, summaryOwner)
}

// computeStatus returns the state of object in team. It includes nothing of another team's sessions.
func (r *SharedResourceReconciler) computeStatus(ctx context.Context, team roster.Roster, object roster.SharedObject, resource *v1alpha1.SharedResource) (status v1alpha1.SharedResourceStatus, err error) {
	status.Health = *resource.Status.Health.DeepCopy()
	health, generation := &status.Health, resource.Generation
	if advisor, ok := object.Source.(*v1alpha1.Advisor); ok && !object.IsOverridden {
		facts, err := gatherAdvisorFacts(ctx, r.Client, team, advisor)
		status.Sessions, status.Spend = facts.sessions.liveCount, facts.sessions.spend
		markAdvisor(health, generation, &advisor.Spec, facts)
		return status, err
	}
	var sessions sessionAggregate
	var pricesErr error
	if model, ok := object.Source.(*v1alpha1.Model); ok {
		pricesErr = team.Own.Council.Budget.CheckPrices(model.Spec)
		sessions, err = byModel.aggregateCached(ctx, r.Client, client.ObjectKey{Namespace: team.Own.Namespace, Name: roster.FormatSharedName(model)})
		status.Sessions, status.Spend = sessions.liveCount, sessions.spend
	}
	switch source := getUsability(object.Source.(HealthObject)); {
	case object.IsOverridden:
		controllers.MarkReady(health, generation, v1alpha1.ReasonOverridden, message.SharedOverridden.New(object.Spec.Kind))
	case source.isUnchecked:
		controllers.MarkReconciling(health, generation, "Unchecked", message.SharedSourceUnchecked.New())
	case source.stalledMessage != nil:
		controllers.MarkStalled(health, generation, source.stalledReason, source.stalledMessage)
	case pricesErr != nil:
		controllers.MarkStalled(health, generation, v1alpha1.ReasonPricesMissing, message.FromError(pricesErr))
	case sessions.unhealthyCount > 0:
		controllers.MarkReady(health, generation, string(sessions.example.State), sessions.describeUnhealthy())
	case object.IsDependency:
		controllers.MarkReady(health, generation, "Dependency", message.SharedDependency.New())
	case object.Spec.Policy != nil:
		markValidPolicy(health, generation, object.Spec.Name, object.Spec.Policy)
	default:
		controllers.MarkReady(health, generation, "Available", message.SharedAvailable.New())
	}
	return status, err
}

// sumTeams adds to total the sessions and the spend of every team that the object of kind is shared with.
func (s SharedNamespace) sumTeams(ctx context.Context, reader client.Reader, kind string, obj client.Object, total *sessionAggregate) error {
	if obj.GetNamespace() != string(s) {
		return nil
	}
	resources, err := listSharedResources(ctx, reader, kind, obj.GetName())
	for _, resource := range resources {
		total.liveCount += resource.Status.Sessions
		total.spend = total.spend.Plus(resource.Status.Spend)
	}
	return err
}

// listSharedResources returns each team's SharedResource for the object of kind with name. They are sorted by namespace,
// since a sum of floats in another order would look like a change.
func listSharedResources(ctx context.Context, reader client.Reader, kind, name string) ([]v1alpha1.SharedResource, error) {
	var list v1alpha1.SharedResourceList
	err := reader.List(ctx, &list, client.UnsafeDisableDeepCopy)
	resources := slices.DeleteFunc(list.Items, func(r v1alpha1.SharedResource) bool { return r.Name != roster.FormatResourceName(kind, name) })
	slices.SortFunc(resources, func(a, b v1alpha1.SharedResource) int { return cmp.Compare(a.Namespace, b.Namespace) })
	return resources, err
}

// enqueueSources enqueues the object of kind that a SharedResource describes.
func enqueueSources(kind string) handler.EventHandler {
	return controllers.EnqueueKeysCoalesced(func(obj client.Object) []client.ObjectKey {
		if spec := obj.(*v1alpha1.SharedResource).Spec; spec.Kind == kind {
			return []client.ObjectKey{{Namespace: spec.Namespace, Name: spec.Name}}
		}
		return nil
	})
}
