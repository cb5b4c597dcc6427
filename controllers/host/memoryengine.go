package host

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/controllers"
	"wardcouncil.io/ward/internal/host"
	"wardcouncil.io/ward/internal/memory"
	"wardcouncil.io/ward/internal/message"
)

const (
	enginesOwner = "ward-host-memory"
	// consentResyncInterval is the interval between probes of an engine that needs `ward allow`, which emits no event.
	consentResyncInterval = 2 * time.Second
)

// LocalMemory is the part of the host that the Lesson and MemoryEngine reconcilers use.
type LocalMemory interface {
	// GetMemoryScope returns false if no local session has opened the workspace.
	GetMemoryScope(workspace string) (memory.Scope, bool)
	// RedactEngineError returns the form of an engine's error text that may be written to the API.
	RedactEngineError(errorText string) string
}

// MemoryEngineReconciler probes the markdown and stdio engines, and reports their health in each Workspace.
type MemoryEngineReconciler struct {
	Connection
	Host    LocalMemory
	Engines *memory.Pool
}

// SetupWithManager registers the reconciler.
func (r *MemoryEngineReconciler) SetupWithManager(mgr ctrl.Manager) error {
	all := handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, _ client.Object) []ctrl.Request {
		declared := controllers.ListRequests(ctx, r.Client, r.Namespace, &v1alpha1.MemoryEngineList{})
		return append(declared, ctrl.Request{NamespacedName: r.buildKey(v1alpha1.DefaultEngine)})
	})
	return ctrl.NewControllerManagedBy(mgr).Named("host-engines").WithOptions(buildControllerOptions()).
		For(&v1alpha1.MemoryEngine{}, controllers.OnSpecChange).
		Watches(&v1alpha1.Workspace{}, all, controllers.OnMemoryChange).
		Watches(&v1alpha1.Council{}, all).
		Complete(r)
}

// Reconcile probes one engine. Each engine has its own field manager, so a slow probe does not delay the other reports.
func (r *MemoryEngineReconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	config, err := ReadConfig(ctx, r.Client, r.Namespace, r.HostName)
	if err != nil || request.Namespace != r.Namespace {
		return ctrl.Result{}, err
	}
	probe := r.buildProbe(ctx, config, request.Name)
	if probe == nil {
		r.Engines.Drop(request.NamespacedName)
	}
	var result ctrl.Result
	for _, workspace := range config.Workspaces {
		var reports []v1alpha1.EngineHealth
		if scope, open := r.Host.GetMemoryScope(workspace.Name); open && probe != nil {
			health := probe(scope)
			if needsConsent(health) {
				result.RequeueAfter = consentResyncInterval
			} else if result.IsZero() {
				result.RequeueAfter = controllers.EngineProbeInterval
			}
			if r.Remote {
				health.MessageCodes = nil // see redactSession
			}
			reports = append(reports, health)
		}
		published := slices.DeleteFunc(workspace.Status.MemoryEngines, func(h v1alpha1.EngineHealth) bool { return h.Name != request.Name })
		if !equality.Semantic.DeepEqual(published, reports) {
			workspace.Status = v1alpha1.WorkspaceStatus{MemoryEngines: reports}
			err = errors.Join(err, controllers.ApplyStatus(ctx, r.Client, &workspace, enginesOwner+"-"+memory.ComputeID(request.Name)))
		}
	}
	if err != nil {
		return ctrl.Result{}, err
	}
	return result, nil
}

// buildProbe returns nil if the engine does not run on this host. An MCP server is probed once for all workspaces.
func (r *MemoryEngineReconciler) buildProbe(ctx context.Context, config host.Config, name string) func(memory.Scope) v1alpha1.EngineHealth {
	engine, found := memory.FindEngine(config.Engines, name)
	if !found || !engine.Spec.Local() || !v1alpha1.IsEnabled(config.Council.Memory.Enabled) {
		return nil
	}
	probe := func(scope memory.Scope) v1alpha1.EngineHealth {
		health := r.Engines.Probe(ctx, engine, scope)
		if health.State == v1alpha1.EngineUnavailable || health.State == v1alpha1.EngineNeedsSetup && !needsConsent(health) {
			health.Message = r.Host.RedactEngineError(health.Message)
		}
		return health
	}
	if engine.Spec.Markdown != nil {
		return probe
	}
	once := sync.OnceValue(func() v1alpha1.EngineHealth { return probe(memory.Scope{}) })
	return func(memory.Scope) v1alpha1.EngineHealth { return once() }
}

func needsConsent(health v1alpha1.EngineHealth) bool {
	return message.Decode(health.Message, health.MessageCodes).Is(message.EngineNotAllowed.Code)
}
