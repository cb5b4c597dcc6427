package host

import (
	"context"

	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/host/points"
	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/restore"
)

// RestorePoints is the part of the host's restore point service that WorkspaceReconciler uses.
type RestorePoints interface {
	CreateSnapshot(ctx context.Context, request hostapi.SnapshotRequest) (restore.Result, error)
	GetPointsStatus(dir string) v1alpha1.RestorePointsStatus
	WatchPoints() <-chan points.Change
}

// watchPoints enqueues each Workspace whose restore points have changed. It creates the Workspace of a directory that
// only the local CLI has opened.
func (r *WorkspaceReconciler) watchPoints() source.Source {
	return source.Func(func(ctx context.Context, queue workqueue.TypedRateLimitingInterface[ctrl.Request]) error {
		go func() {
			for {
				select {
				case <-ctx.Done():
					return
				case change := <-r.Points.WatchPoints():
					if dir, opened := r.Host.FindWorkspaceDirectory(change.Workspace); opened && change.Manual && !r.isPrivate(change.Workspace) {
						if err := r.ensureWorkspace(ctx, change.Workspace, dir); err != nil {
							ctrl.LoggerFrom(ctx).Error(err, "Cannot create a Workspace", "workspace", change.Workspace)
						}
					}
					queue.Add(ctrl.Request{NamespacedName: r.buildKey(change.Workspace)})
				}
			}
		}()
		return nil
	})
}

// reconcilePoints handles a new spec.snapshot request, and returns status with the directory's restore points.
func (r *WorkspaceReconciler) reconcilePoints(ctx context.Context, obj *v1alpha1.Workspace, status v1alpha1.WorkspaceStatus) v1alpha1.WorkspaceStatus {
	dir, opened := r.Host.FindWorkspaceDirectory(obj.Name)
	if status.RestorePoints = (v1alpha1.RestorePointsStatus{}); opened {
		status.RestorePoints = r.redactPoints(r.Points.GetPointsStatus(dir))
	}
	if obj.Spec.Snapshot == "" || obj.Spec.Snapshot == status.Snapshot.Request {
		return status
	}
	status.Snapshot = v1alpha1.SnapshotStatus{Request: obj.Spec.Snapshot}
	if !opened {
		status.Snapshot.Error = "no local session or `ward snapshot` has opened this directory"
	} else if result, err := r.Points.CreateSnapshot(ctx, hostapi.SnapshotRequest{Dir: dir}); err == nil {
		status.Snapshot.Point = result.Point.ID
	} else if status.Snapshot.Error = r.MaskText(err.Error()); r.Remote {
		r.Log.Info("Cannot create the restore point that a Workspace requested", "cause", status.Snapshot.Error)
		status.Snapshot.Error = redactedPointError
	}
	return status
}
