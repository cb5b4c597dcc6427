// Package daemon runs the manager and the host: both in one process, or either alone against a cluster.
package daemon

import (
	"context"
	"errors"
	"sync"

	"github.com/go-logr/logr"
	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"wardcouncil.io/ward/api/v1alpha1"
	hostcontrollers "wardcouncil.io/ward/controllers/host"
	managercontrollers "wardcouncil.io/ward/controllers/manager"
	"wardcouncil.io/ward/internal/daemon/socket"
	"wardcouncil.io/ward/internal/home"
	"wardcouncil.io/ward/internal/home/consent"
	"wardcouncil.io/ward/internal/host"
	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/manifest"
	"wardcouncil.io/ward/internal/memory/library"
	"wardcouncil.io/ward/internal/model"
	"wardcouncil.io/ward/internal/redact"
	"wardcouncil.io/ward/internal/review"
	"wardcouncil.io/ward/internal/ui"
)

// localNamespace is the namespace of all objects in the embedded API.
const localNamespace = "default"

// Options specify the daemon's state directory and its API.
type Options struct {
	Home home.Dir
	REST *rest.Config
	Log  logr.Logger
	// Ready is called once, when the daemon is serving.
	Ready func()

	// probe is set if this process has the API keys.
	probe func(ctx context.Context, model string) (hostapi.ProbeResponse, error)
}

// runHostAndManager runs the host and the manager until ctx ends.
func runHostAndManager(ctx context.Context, options Options) error {
	mgr, err := manager.New(options.REST, buildHostManagerOptions(options.Log))
	if err != nil {
		return err
	}
	h, err := openHost(ctx, mgr, options)
	if err != nil {
		return err
	}
	running, stop := closeHostBeforeCancel(ctx, h)
	defer stop()

	keys := model.Keys{Commands: model.NewKeyCommands(options.Home)}.WithObserver(h.Masker.AddSecret)
	var models v1alpha1.ModelList
	var engines v1alpha1.MemoryEngineList
	if err := errors.Join(mgr.GetAPIReader().List(ctx, &models), mgr.GetAPIReader().List(ctx, &engines)); err != nil {
		return err
	}
	keys.Preload(ctx, models.Items, engines.Items)
	options.probe = modelProber{api: mgr.GetAPIReader(), keys: keys, logins: h.Logins}.probeModel
	shared := library.New(mgr.GetClient(), mgr.GetAPIReader(), keys)
	shared.Engines.Mask, h.SharedEngines = h.Masker.MaskText, &shared.Engines // the host's Masker also masks the Models' keys
	pool := review.NewPool(keys)
	var stopTracing func()
	pool.Tracer, stopTracing = startTracing(ctx, options.Log)
	defer stopTracing()
	connection := hostcontrollers.Connection{Client: mgr.GetClient(), Namespace: localNamespace, HostName: h.Name}
	modelReconciler := &managercontrollers.ModelReconciler{Keys: keys, CheckLogin: h.Logins.Check, ConsentPath: consent.GetPath(options.Home)}
	if err := errors.Join(
		addHostControllers(mgr, h, hostControllerOptions{connection: connection, configure: h.Configure}),
		addManagerControllers(mgr, modelReconciler, pool, shared, inProcessHost{h}),
	); err != nil {
		return err
	}
	// The host is already configured, so shims are served while the controllers read the retained Sessions.
	group, running := errgroup.WithContext(running)
	group.Go(func() error { return mgr.Start(running) })
	group.Go(func() error { return serveSocket(running, h, options, localNamespace) })
	return group.Wait()
}

// buildHostManagerOptions returns the controller-runtime options for a user's machine. They open no port.
func buildHostManagerOptions(log logr.Logger) manager.Options {
	return manager.Options{
		Scheme:     manifest.Scheme,
		Logger:     log.V(1), // errors only: omit the start-up messages of each controller
		Cache:      cache.Options{DefaultTransform: cache.TransformStripManagedFields()},
		Metrics:    metrics.Options{BindAddress: "0"},
		Controller: config.Controller{SkipNameValidation: new(true)}, // names matter only to metrics, and the controllers may be restarted
	}
}

// closeHostBeforeCancel returns a context that is cancelled after h is closed, when ctx is cancelled or stop is called.
// Otherwise the host would treat the closing of its shims' streams as the end of their sessions.
func closeHostBeforeCancel(ctx context.Context, h *host.Host) (running context.Context, stop func()) {
	running, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop = sync.OnceFunc(func() { h.Close(); cancel() })
	context.AfterFunc(ctx, stop)
	return running, stop
}

// openHost configures the host before any shim can connect, so that the first stop decision uses the right advisors.
func openHost(ctx context.Context, mgr ctrl.Manager, options Options) (*host.Host, error) {
	name, err := options.Home.EnsureHostName()
	if err != nil {
		return nil, err
	}
	config, err := hostcontrollers.ReadConfig(ctx, mgr.GetAPIReader(), localNamespace, name)
	if err != nil {
		return nil, err
	}
	return host.New(host.Options{Home: options.Home, Name: name, Masker: redact.New(), Log: options.Log, Config: config})
}

// serveSocket runs the host and serves its socket until ctx is cancelled.
func serveSocket(ctx context.Context, h *host.Host, options Options, namespace string) error {
	api, err := newAPIProxy(options.REST)
	if err != nil {
		return err
	}
	if h.Remote {
		api = rejectUnsharedRequests(h, api)
	}
	server := &socket.Server{Host: h, Namespace: namespace, API: api, Probe: options.probe}
	if server.UI, err = ui.New(ctx, h, options.REST, namespace); err != nil {
		return err
	}
	server.Client = server.UI.Client()
	listener, err := socket.Listen(options.Home)
	if err != nil {
		return err
	}
	go h.Run(ctx)
	options.Ready()
	return socket.Serve(ctx, listener, server.Handler())
}
