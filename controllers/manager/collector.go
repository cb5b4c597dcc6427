package manager

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/controllers"
)

const collectorOwner = "ward-collector"

// Collector runs on a cluster's leader. It marks the objects of an unresponsive host with HostGone, and deletes them after
// the Council's retention. A host that reconnects overwrites the condition, or recreates its objects.
type Collector struct{ Client client.Client }

// +kubebuilder:rbac:groups=wardcouncil.io,resources=sessions;workspaces,verbs=get;list;watch;delete;administer
// +kubebuilder:rbac:groups=wardcouncil.io,resources=sessions;sessions/status;workspaces/status,verbs=patch

// SetupWithManager registers a reconciler for each of the two kinds.
func (c *Collector) SetupWithManager(mgr ctrl.Manager) error {
	for name, kind := range map[string]hostOwnedKind{
		"collect-sessions":   {func() HealthObject { return &v1alpha1.Session{} }, func() client.ObjectList { return &v1alpha1.SessionList{} }},
		"collect-workspaces": {func() HealthObject { return &v1alpha1.Workspace{} }, func() client.ObjectList { return &v1alpha1.WorkspaceList{} }},
	} {
		r := &kindCollector{client: c.Client, hostOwnedKind: kind, observations: map[client.ObjectKey]observation{}}
		err := ctrl.NewControllerManagedBy(mgr).Named(name).For(kind.newObject()).
			Watches(&v1alpha1.Council{}, handler.EnqueueRequestsFromMapFunc(r.listNamespaceRequests)).Complete(r)
		if err != nil {
			return err
		}
	}
	return nil
}

// hostOwnedKind is a kind whose objects belong to a host.
type hostOwnedKind struct {
	newObject func() HealthObject
	newList   func() client.ObjectList
}

type kindCollector struct {
	hostOwnedKind
	client       client.Client
	observations map[client.ObjectKey]observation
}

// observation is the last observed change of an object. It uses this replica's clock, since a host's may be wrong.
type observation struct {
	versions  [2]string
	changedAt time.Time
}

func (r *kindCollector) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	obj := r.newObject()
	if err := r.client.Get(ctx, request.NamespacedName, obj); err != nil {
		delete(r.observations, request.NamespacedName)
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	council, err := controllers.GetCouncilSpec(ctx, r.client, request.Namespace)
	if err != nil {
		return ctrl.Result{}, err
	}
	if condition := findHostGoneCondition(obj.GetHealth()); condition != nil {
		delete(r.observations, request.NamespacedName)
		if remaining := council.Retention.Duration.Duration - time.Since(condition.LastTransitionTime.Time); remaining > 0 && obj.GetDeletionTimestamp().IsZero() {
			return ctrl.Result{RequeueAfter: remaining}, nil
		}
		return ctrl.Result{}, r.deleteObject(ctx, obj)
	}
	timeout := council.HostTimeout.Duration.Duration
	if r.getIdleDuration(ctx, obj) < timeout {
		return ctrl.Result{RequeueAfter: timeout / controllers.HeartbeatsPerTimeout}, nil
	}
	return ctrl.Result{}, r.markHostGone(ctx, obj, timeout)
}

// getIdleDuration returns the time since obj, or the heartbeat of its Workspace, last changed.
func (r *kindCollector) getIdleDuration(ctx context.Context, obj client.Object) time.Duration {
	name, versions := client.ObjectKeyFromObject(obj), [2]string{obj.GetResourceVersion()}
	if session, ok := obj.(*v1alpha1.Session); ok {
		var workspace v1alpha1.Workspace
		_ = r.client.Get(ctx, client.ObjectKey{Namespace: name.Namespace, Name: session.Spec.Workspace}, &workspace) // a missing Workspace has no heartbeat
		if heartbeat := workspace.Status.Heartbeat; heartbeat != nil && workspace.Spec.Owner == session.Spec.Owner {
			versions[1] = heartbeat.String()
		}
	}
	if r.observations[name].versions != versions {
		r.observations[name] = observation{versions: versions, changedAt: time.Now()}
	}
	return time.Since(r.observations[name].changedAt)
}

func (r *kindCollector) markHostGone(ctx context.Context, obj client.Object, timeout time.Duration) error {
	marked := r.newObject()
	marked.SetNamespace(obj.GetNamespace())
	marked.SetName(obj.GetName())
	health := marked.GetHealth()
	health.ObservedGeneration = obj.GetGeneration()
	meta.SetStatusCondition(&health.Conditions, metav1.Condition{
		Type: v1alpha1.ConditionReady, Status: metav1.ConditionUnknown, ObservedGeneration: obj.GetGeneration(),
		Reason: controllers.ReasonHostGone, Message: fmt.Sprintf("the host has sent no heartbeat for %s", timeout),
	})
	return controllers.ApplyStatus(ctx, r.client, marked, collectorOwner)
}

func (r *kindCollector) deleteObject(ctx context.Context, obj client.Object) error {
	if session, ok := obj.(*v1alpha1.Session); ok {
		return controllers.DeleteSessionKeepingJournal(ctx, r.client, session)
	}
	return client.IgnoreNotFound(r.client.Delete(ctx, obj, client.Preconditions{ResourceVersion: new(obj.GetResourceVersion())}))
}

func (r *kindCollector) listNamespaceRequests(ctx context.Context, council client.Object) []ctrl.Request {
	return controllers.ListRequests(ctx, r.client, council.GetNamespace(), r.newList())
}

// findHostGoneCondition returns the Ready condition if Collector has set it, or nil.
func findHostGoneCondition(health *v1alpha1.Health) *metav1.Condition {
	if ready := meta.FindStatusCondition(health.Conditions, v1alpha1.ConditionReady); ready != nil && ready.Reason == controllers.ReasonHostGone {
		return ready
	}
	return nil
}
