package cluster

import (
	"context"
	"net/http"

	"github.com/go-logr/logr"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/link"
	"wardcouncil.io/ward/internal/link/wire"
)

const hostKeyIndex = "spec.hostKey"

// Hosts maps Sessions, by spec.hostKey, to the links of this replica.
type Hosts struct {
	hub     *wire.Hub
	cache   client.Reader
	log     logr.Logger
	changes workqueue.TypedInterface[wire.Identity]
}

// NewHosts returns a replica's hosts, of which there are none until ServeHTTP is served.
func NewHosts(ctx context.Context, mgr ctrl.Manager) (hosts *Hosts, err error) {
	hosts = &Hosts{cache: mgr.GetCache(), log: mgr.GetLogger(), changes: workqueue.NewTyped[wire.Identity]()}
	if hosts.hub, err = wire.NewHub(hosts.changes.Add); err != nil {
		return nil, err
	}
	return hosts, mgr.GetFieldIndexer().IndexField(ctx, &v1alpha1.Session{}, hostKeyIndex, func(obj client.Object) []string {
		return []string{obj.(*v1alpha1.Session).Spec.HostKey}
	})
}

// Certificate returns the certificate that hosts use to authenticate this replica.
func (h *Hosts) Certificate() string { return h.hub.Certificate() }

// ServeHTTP serves one host's link until it closes.
func (h *Hosts) ServeHTTP(w http.ResponseWriter, r *http.Request) { h.hub.ServeHTTP(w, r) }

// FindHost returns the link of the host that authenticated with spec.hostKey for the namespace of session.
func (h *Hosts) FindHost(session *v1alpha1.Session) (link.Host, bool) {
	peer, linked := h.hub.FindPeer(wire.Identity{Namespace: session.Namespace, Key: session.Spec.HostKey})
	return meteredPeer{Peer: peer, namespace: session.Namespace, hosts: h}, linked
}

// Start implements source.Source. It enqueues the Sessions of each host that connects or disconnects.
func (h *Hosts) Start(ctx context.Context, queue workqueue.TypedRateLimitingInterface[ctrl.Request]) error {
	context.AfterFunc(ctx, h.changes.ShutDown)
	go func() {
		for identity, shutdown := h.changes.Get(); !shutdown; identity, shutdown = h.changes.Get() {
			var sessions v1alpha1.SessionList
			err := h.cache.List(ctx, &sessions, client.MatchingFields{hostKeyIndex: identity.Key}, client.UnsafeDisableDeepCopy)
			if err != nil {
				h.log.Error(err, "Cannot list a host's sessions")
			}
			for i := range sessions.Items {
				queue.Add(ctrl.Request{NamespacedName: client.ObjectKeyFromObject(&sessions.Items[i])})
			}
			h.changes.Done(identity)
		}
	}()
	return nil
}
