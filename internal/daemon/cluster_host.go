package daemon

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"wardcouncil.io/ward/api/v1alpha1"
	hostcontrollers "wardcouncil.io/ward/controllers/host"
	"wardcouncil.io/ward/internal/daemon/cluster"
	"wardcouncil.io/ward/internal/host"
	"wardcouncil.io/ward/internal/link/wire"
	"wardcouncil.io/ward/internal/redact"
)

const (
	// apiTimeout bounds a single request that a host makes outside its controllers.
	apiTimeout       = 10 * time.Second
	apiRetryInterval = 3 * time.Second
	// consentPollInterval is the maximum delay until `ward allow` applies to running sessions.
	consentPollInterval = 500 * time.Millisecond
)

// clusterScheme adds the core kinds that Ward uses in a cluster.
var clusterScheme = runtime.NewScheme()

func init() {
	utilruntime.Must(errors.Join(v1alpha1.AddToScheme(clusterScheme), corev1.AddToScheme(clusterScheme), eventsv1.AddToScheme(clusterScheme), authenticationv1.AddToScheme(clusterScheme)))
}

// Membership identifies the namespaces and the manager that a host uses in a cluster.
type Membership struct {
	// Namespace is the team's, and ManagerNamespace the one that the manager runs in.
	Namespace, ManagerNamespace string
	// ManagerURL, if set, overrides the URL that the managers publish.
	ManagerURL string
}

// clusterHost is a host whose reviews run in a cluster.
type clusterHost struct {
	Options
	Membership
	credentials *cluster.Credentials
	// api is not cached.
	api   client.Client
	key   wire.Key
	cache *clusterCache
	host  *host.Host
}

// RunHost runs only a host, against a cluster, until ctx is cancelled. It serves shims even while the cluster is unreachable.
func RunHost(ctx context.Context, options Options, membership Membership, credentials *cluster.Credentials) error {
	options.REST = credentials.WrapConfig()
	h := &clusterHost{Options: options, Membership: membership, credentials: credentials}
	if err := h.openHost(ctx); err != nil {
		return err
	}
	var goroutines sync.WaitGroup
	defer goroutines.Wait()
	running, stop := closeHostBeforeCancel(ctx, h.host)
	defer stop()

	dialAttempted := make(chan struct{})
	goroutines.Go(func() { h.maintainLink(running, sync.OnceFunc(func() { close(dialAttempted) })) })
	goroutines.Go(func() { h.superviseControllers(running) })
	goroutines.Go(func() { wait.Until(h.host.Cluster.ReadConsent, consentPollInterval, running.Done()) })
	ready := options.Ready
	options.Ready = func() {
		// Shims are already served. Waiting for the first dial avoids a spurious outage notice to an agent that starts immediately.
		goroutines.Go(func() {
			select {
			case <-dialAttempted:
			case <-time.After(apiRetryInterval):
			}
			ready()
		})
	}
	return serveSocket(running, h.host, options, h.Namespace)
}

func (h *clusterHost) openHost(ctx context.Context) error {
	name, err := h.Home.EnsureHostName()
	if err != nil {
		return err
	}
	if h.key, err = wire.LoadKey(h.Home.Path("host.key")); err != nil {
		return err
	}
	restConfig := rest.CopyConfig(h.REST)
	restConfig.Timeout = apiTimeout
	if h.api, err = client.New(restConfig, client.Options{Scheme: clusterScheme}); err != nil {
		return err
	}
	if h.cache, err = loadClusterCache(h.Home, h.REST.Host, h.Membership, h.Log); err != nil {
		return err
	}
	if h.cache.getState().Config == nil {
		if err := h.joinCluster(ctx); err != nil {
			return err
		}
	}
	h.host, err = host.New(host.Options{
		Home: h.Home, Name: name, Masker: redact.New(), Log: h.Log, Config: h.cache.getConfig(), Remote: true,
		ClusterKey: formatClusterKey(h.cache.getState().ClusterKey),
	})
	if err == nil {
		h.host.Cluster.SetOutage(errors.New("Ward has only just started"))
		h.host.Cluster.ReadConsent()
	}
	return err
}

// joinCluster reads the configuration on first use of a cluster. It fails on a configuration or authorization error,
// and treats any other error as an outage.
func (h *clusterHost) joinCluster(ctx context.Context) error {
	config, err := hostcontrollers.ReadConfig(ctx, h.api, h.Namespace, "")
	if err == nil {
		if _, err = h.readDirectory(ctx); apierrors.IsNotFound(err) || apierrors.IsForbidden(err) {
			return fmt.Errorf("%w\nWait for one to start, or name its namespace with --manager-namespace", err)
		}
	}
	switch {
	case err == nil:
		h.cache.saveConfig(config)
	case meta.IsNoMatchError(err):
		return fmt.Errorf("Ward is not installed in the cluster at %s", h.REST.Host)
	case apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err) || errors.Is(err, errNotServed):
		return fmt.Errorf("cannot join namespace %s at %s: %w", h.Namespace, h.REST.Host, cluster.ExplainError(err))
	}
	return nil
}

func (h *clusterHost) superviseControllers(ctx context.Context) {
	var lastLogged string
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		err := cluster.ExplainError(h.runControllers(ctx))
		if h.host.Cluster.SetAPIError(err); err != nil && ctx.Err() == nil && err.Error() != lastLogged {
			lastLogged = err.Error()
			h.Log.Error(err, "The API cannot be used: continuing with the cached configuration")
		}
	}, apiRetryInterval)
}

func (h *clusterHost) runControllers(ctx context.Context) error {
	var self authenticationv1.SelfSubjectReview
	if err := h.api.Create(ctx, &self); err != nil {
		return err
	}
	// An informer without authorization would time out without reporting the reason.
	if err := h.api.List(ctx, &v1alpha1.CouncilList{}, client.InNamespace(h.Namespace)); err != nil {
		return err
	}
	owner := self.Status.UserInfo.Username
	own := cache.ByObject{Field: fields.SelectorFromSet(fields.Set{"spec.host": h.host.Name, "spec.owner": owner})}
	settings := buildHostManagerOptions(h.Log)
	settings.Cache = cache.Options{
		DefaultNamespaces: map[string]cache.Config{h.Namespace: {}},
		NewInformer:       cluster.NewInformer,
		DefaultTransform:  cluster.TransformCachedObject,
		ByObject:          map[client.Object]cache.ByObject{&v1alpha1.Session{}: own, &v1alpha1.Workspace{}: own},
	}
	mgr, err := manager.New(h.REST, settings)
	if err != nil {
		return err
	}
	connection := hostcontrollers.Connection{Client: mgr.GetClient(), Namespace: h.Namespace, HostName: h.host.Name, Remote: true, Owner: owner, Key: h.key.Public()}
	err = addHostControllers(mgr, h.host, hostControllerOptions{
		connection: connection,
		configure: func(config host.Config) {
			h.host.Configure(config)
			h.cache.saveConfig(config)
		},
		onPublish: func(session string, err error) { h.host.SetUnpublished(session, cluster.ExplainError(err)) },
	})
	if err := errors.Join(err, (&hostcontrollers.HeartbeatReconciler{Connection: connection}).SetupWithManager(mgr)); err != nil {
		return err
	}
	if err := h.addOutcomePublisher(mgr, connection); err != nil {
		return err
	}
	h.host.Cluster.SetAPIError(nil)
	h.Log.Info("Joined the cluster", "server", h.REST.Host, "namespace", h.Namespace, "user", owner)
	return mgr.Start(ctx)
}

func (h *clusterHost) addOutcomePublisher(mgr manager.Manager, connection hostcontrollers.Connection) error {
	secret, err := os.ReadFile(h.Home.Path("host.key"))
	if err != nil {
		return err
	}
	connection.Client = h.api
	return mgr.Add(&hostcontrollers.OutcomePublisher{
		Connection: connection, Store: h.host.Outcomes.Store, Flush: h.host.Outcomes.Flush, ClusterKey: h.host.ClusterKey, Secret: secret, Log: h.Log,
	})
}
