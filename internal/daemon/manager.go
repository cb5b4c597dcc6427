package daemon

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"wardcouncil.io/ward/api/v1alpha1"
	managercontrollers "wardcouncil.io/ward/controllers/manager"
	"wardcouncil.io/ward/internal/daemon/cluster"
	"wardcouncil.io/ward/internal/link/wire"
	"wardcouncil.io/ward/internal/memory/library"
	"wardcouncil.io/ward/internal/model"
	"wardcouncil.io/ward/internal/review"
)

// A leader that cannot renew its lease exits, which disconnects its hosts, so the lease must outlast a restart of the API
// server. Only status summaries wait for a new leader: reviews run on every replica.
const (
	leaseDuration      = 60 * time.Second
	leaseRenewDeadline = 50 * time.Second
	leaseRetryPeriod   = 2 * time.Second
)

// ManagerOptions configure one replica of a cluster's manager.
type ManagerOptions struct {
	REST *rest.Config
	Log  logr.Logger
	// Namespace and Name are those of the replica's pod.
	Namespace, Name string
	// Watches is the one namespace to serve, or empty for all.
	Watches string
	// URL is where hosts reach the link. Without one, they use the API server's port-forward.
	URL                                                        string
	LinkAddress, ProbeAddress, MetricsAddress, ProfilerAddress string
}

// +kubebuilder:rbac:groups=coordination.k8s.io,namespace=ward-system,resources=leases,verbs=create
// +kubebuilder:rbac:groups=coordination.k8s.io,namespace=ward-system,resources=leases,resourceNames=ward-manager,verbs=get;update
// +kubebuilder:rbac:groups="",namespace=ward-system,resources=events,verbs=create;patch

// RunManager serves the hosts that link to it, until ctx ends.
func RunManager(ctx context.Context, options ManagerOptions) error {
	setDefaultGOGC(managerGOGC)
	settings := manager.Options{
		Scheme: clusterScheme, Logger: options.Log,
		Cache:   cache.Options{NewInformer: cluster.NewInformer, DefaultTransform: cluster.TransformCachedObject},
		Metrics: metricsserver.Options{BindAddress: options.MetricsAddress}, HealthProbeBindAddress: options.ProbeAddress, PprofBindAddress: options.ProfilerAddress,
		LeaderElection: true, LeaderElectionID: "ward-manager", LeaderElectionNamespace: options.Namespace, LeaderElectionReleaseOnCancel: true,
		LeaseDuration: new(leaseDuration), RenewDeadline: new(leaseRenewDeadline), RetryPeriod: new(leaseRetryPeriod),
	}
	sharedNamespace := managercontrollers.SharedNamespace(options.Namespace)
	if options.Watches != "" {
		settings.Cache.DefaultNamespaces, sharedNamespace = map[string]cache.Config{options.Watches: {}}, ""
	}
	settings.Cache.ByObject = map[client.Object]cache.ByObject{&v1alpha1.OutcomeReport{}: managercontrollers.UnrecordedReports}
	mgr, err := manager.New(options.REST, settings)
	if err != nil {
		return err
	}
	direct, err := client.New(options.REST, client.Options{Scheme: clusterScheme, Mapper: mgr.GetRESTMapper()})
	if err != nil {
		return err
	}
	hosts, err := cluster.NewHosts(ctx, mgr)
	if err != nil {
		return fmt.Errorf("find Ward's CRDs in the cluster: %w", err)
	}
	keys := model.Keys{Secrets: &cluster.SecretKeys{API: direct}}
	links := &linkServer{ManagerOptions: options, hosts: hosts, api: direct}
	pool, shared := review.NewPool(keys), library.New(mgr.GetClient(), mgr.GetAPIReader(), keys)
	pool.Replicas, pool.MultiTenant, shared.Engines.MultiTenant = links.replicas.Load, true, true
	var stopTracing func()
	pool.Tracer, stopTracing = startTracing(ctx, options.Log)
	defer stopTracing()
	outcomes := &managercontrollers.OutcomeRecorder{
		Client: mgr.GetClient(), APIReader: direct, Namespace: options.Watches, Instance: options.Name, Count: cluster.CountOutcome, Log: options.Log,
	}
	if err := errors.Join(
		addManagerControllers(mgr, &managercontrollers.ModelReconciler{Keys: keys, Shared: sharedNamespace}, pool, shared, hosts),
		addClusterControllers(mgr),
		(&managercontrollers.SharedResourceReconciler{Client: mgr.GetClient(), Shared: sharedNamespace}).SetupWithManager(mgr),
		outcomes.SetupWithManager(mgr),
		mgr.Add(links),
		mgr.AddHealthzCheck("ping", healthz.Ping),
		mgr.AddReadyzCheck("link", links.checkReady),
		metrics.Registry.Register(hosts),
	); err != nil {
		return err
	}
	return mgr.Start(ctx)
}

func addClusterControllers(mgr ctrl.Manager) error {
	return errors.Join(
		(&managercontrollers.Collector{Client: mgr.GetClient()}).SetupWithManager(mgr),
		managercontrollers.RecordHealthEvents(mgr, &v1alpha1.Advisor{}, &v1alpha1.Lesson{}, &v1alpha1.MemoryEngine{}, &v1alpha1.Model{}, &v1alpha1.Policy{}, &v1alpha1.Session{}, &v1alpha1.Skill{}, &v1alpha1.Workspace{}),
	)
}

// linkServer accepts hosts' links on every replica, after the caches have synced and the certificate is published.
type linkServer struct {
	ManagerOptions
	hosts *cluster.Hosts
	api   client.Client
	ready atomic.Bool
	// replicas is the number of replicas in the cluster.Directory.
	replicas atomic.Int64
}

func (*linkServer) NeedLeaderElection() bool { return false }

func (s *linkServer) checkReady(*http.Request) error {
	if !s.ready.Load() {
		return errors.New("the link is not being served")
	}
	return nil
}

func (s *linkServer) Start(ctx context.Context) error {
	listener, err := net.Listen("tcp", s.LinkAddress)
	if err != nil {
		return err
	}
	registration := cluster.Registration{
		API: s.api, Namespace: s.Namespace, Name: s.Name, URL: s.URL, Watches: s.Watches, OnReplicaCount: s.replicas.Store,
		Replica: cluster.Replica{Port: listener.Addr().(*net.TCPAddr).Port, Certificate: s.hosts.Certificate()},
	}
	if err := registration.Publish(ctx); err != nil {
		return errors.Join(err, listener.Close())
	}
	mux := http.NewServeMux()
	mux.Handle("GET "+wire.Path, s.hosts)
	server := &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: time.Minute, BaseContext: func(net.Listener) context.Context { return ctx }}
	serving, stop := context.WithCancel(ctx)
	failure := make(chan error, 1)
	go func() { failure <- server.Serve(listener); stop() }()
	context.AfterFunc(serving, func() { s.ready.Store(false); _ = server.Close() })
	s.ready.Store(true)
	s.Log.Info("The manager is ready", "link", listener.Addr().String())
	registration.RunRenewals(serving, s.Log)
	if err := <-failure; !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
