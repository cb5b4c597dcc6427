// Package host contains the reconcilers that run on a developer's machine. They copy configuration from the API to the
// host, and publish the state of its sessions, workspaces and local memory engines.
package host

import (
	"context"
	"time"

	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/controllers"
)

// hostOwner is the field manager for the objects and the status that a host writes.
const hostOwner = "ward-host"

// Connection is a host's API client and its identity in the API. Every reconciler in this package embeds it.
type Connection struct {
	Client              client.Client
	Namespace, HostName string
	// Remote is true if the API belongs to a cluster, which receives only shared objects and redacted status.
	Remote bool
	// Owner and Key are the host's user and public key. They are set only if Remote is true.
	Owner, Key string
}

// buildControllerOptions limits the retry backoff, so that a controller recovers quickly after an outage of any length.
func buildControllerOptions() controller.Options {
	return controller.Options{MaxConcurrentReconciles: 4, RateLimiter: workqueue.NewTypedItemExponentialFailureRateLimiter[ctrl.Request](10*time.Millisecond, 5*time.Second)}
}

func (c Connection) buildKey(name string) client.ObjectKey {
	return client.ObjectKey{Namespace: c.Namespace, Name: name}
}

func (c Connection) listWorkspaceRequests(ctx context.Context, _ client.Object) []ctrl.Request {
	return controllers.ListRequests(ctx, c.Client, c.Namespace, &v1alpha1.WorkspaceList{})
}
