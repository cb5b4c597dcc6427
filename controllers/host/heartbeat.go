package host

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/controllers"
)

const heartbeatOwner = "ward-heartbeat"

// HeartbeatReconciler reports to a cluster that the host is running, and that RBAC still authorizes its user.
type HeartbeatReconciler struct{ Connection }

// SetupWithManager registers the reconciler.
func (r *HeartbeatReconciler) SetupWithManager(mgr ctrl.Manager) error {
	return ctrl.NewControllerManagedBy(mgr).Named("host-heartbeat").WithOptions(buildControllerOptions()).
		For(&v1alpha1.Workspace{}, controllers.OnSpecChange).
		Watches(&v1alpha1.Council{}, handler.EnqueueRequestsFromMapFunc(r.listWorkspaceRequests), controllers.OnSpecChange).
		Complete(r)
}

// Reconcile renews one Workspace's heartbeat.
func (r *HeartbeatReconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	var obj v1alpha1.Workspace
	if err := r.Client.Get(ctx, request.NamespacedName, &obj); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	council, err := controllers.GetCouncilSpec(ctx, r.Client, r.Namespace)
	if err != nil {
		return ctrl.Result{}, err
	}
	obj.Status = v1alpha1.WorkspaceStatus{Heartbeat: new(metav1.NewTime(time.Now()))}
	if err := controllers.ApplyStatus(ctx, r.Client, &obj, heartbeatOwner); err != nil {
		return ctrl.Result{}, err
	}
	return ctrl.Result{RequeueAfter: council.HostTimeout.Duration.Duration / controllers.HeartbeatsPerTimeout}, nil
}
