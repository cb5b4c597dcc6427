package manager

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/controllers"
	"wardcouncil.io/ward/internal/memory"
	"wardcouncil.io/ward/internal/message"
)

// MemoryEngineReconciler probes Qdrant and HTTP engines, and aggregates the hosts' reports on local engines.
type MemoryEngineReconciler struct {
	Client  client.Client
	Engines *memory.Pool
}

// +kubebuilder:rbac:groups=wardcouncil.io,resources=memoryengines,verbs=get;list;watch
// +kubebuilder:rbac:groups=wardcouncil.io,resources=memoryengines/status,verbs=patch

// SetupWithManager registers the reconciler.
func (r *MemoryEngineReconciler) SetupWithManager(mgr ctrl.Manager) error {
	reported := controllers.EnqueueCoalesced(func(obj client.Object) (names []string) {
		for _, health := range obj.(*v1alpha1.Workspace).Status.MemoryEngines {
			names = append(names, health.Name)
		}
		return names
	})
	return ctrl.NewControllerManagedBy(mgr).WithOptions(controller.Options{MaxConcurrentReconciles: 8}).
		Named("memoryengine").
		Watches(&v1alpha1.MemoryEngine{}, &handler.EnqueueRequestForObject{}, controllers.OnSpecChange).
		Watches(&v1alpha1.Workspace{}, reported, controllers.OnMemoryChange).
		Complete(r)
}

// Reconcile brings one MemoryEngine's status up to date.
func (r *MemoryEngineReconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	var obj v1alpha1.MemoryEngine
	if err := r.Client.Get(ctx, request.NamespacedName, &obj); err != nil {
		if apierrors.IsNotFound(err) {
			r.Engines.Drop(request.NamespacedName)
		}
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	status := obj.Status.DeepCopy()
	if obj.Spec.Local() && !obj.Spec.Suspend {
		var workspaces v1alpha1.WorkspaceList
		if err := r.Client.List(ctx, &workspaces, client.InNamespace(obj.Namespace), client.UnsafeDisableDeepCopy); err != nil {
			return ctrl.Result{}, err
		}
		aggregateHostReports(status, &obj, workspaces.Items)
	} else {
		health := r.Engines.Probe(ctx, &obj, memory.Scope{})
		markEngine(status, &obj, health.State, message.Decode(health.Message, health.MessageCodes))
	}
	if !equality.Semantic.DeepEqual(*status, obj.Status) {
		obj.Status = *status
		if err := controllers.ApplyStatus(ctx, r.Client, &obj, summaryOwner); err != nil {
			return ctrl.Result{}, err
		}
	}
	return ctrl.Result{RequeueAfter: controllers.EngineProbeInterval}, nil
}

func markEngine(status *v1alpha1.MemoryEngineStatus, obj *v1alpha1.MemoryEngine, state v1alpha1.EngineState, text message.Message) {
	reason := string(state)
	if state == v1alpha1.EngineAvailable && text == nil {
		text = message.EngineAvailable.New()
	}
	switch status.State = state; {
	case state == v1alpha1.EngineAvailable || state == v1alpha1.EngineSuspended:
		controllers.MarkReady(&status.Health, obj.Generation, reason, text)
	case state == v1alpha1.EngineNeedsSetup && !obj.Spec.Local():
		controllers.MarkStalled(&status.Health, obj.Generation, reason, text)
	default:
		// A problem on one host is not an error in the spec, so it must not fail a GitOps sync.
		controllers.MarkReconciling(&status.Health, obj.Generation, reason, text)
	}
}

func aggregateHostReports(status *v1alpha1.MemoryEngineStatus, obj *v1alpha1.MemoryEngine, workspaces []v1alpha1.Workspace) {
	var reports []v1alpha1.EngineHealth
	available := 0
	for i := range workspaces {
		for _, health := range workspaces[i].Status.MemoryEngines {
			if health.Name == obj.Name && health.Generation == obj.Generation {
				if reports = append(reports, health); health.State == v1alpha1.EngineAvailable {
					available++
				}
			}
		}
	}
	switch {
	case available > 0:
		markEngine(status, obj, v1alpha1.EngineAvailable, message.EngineAvailableIn.New(available, len(reports)))
	case len(reports) > 0:
		example := slices.MinFunc(reports, func(a, b v1alpha1.EngineHealth) int { return cmp.Compare(a.Message, b.Message) })
		markEngine(status, obj, example.State, message.Decode(example.Message, example.MessageCodes))
	case obj.Spec.Markdown != nil:
		markEngine(status, obj, v1alpha1.EngineAvailable, nil)
	default:
		status.State = v1alpha1.EngineNeedsSetup
		controllers.MarkReady(&status.Health, obj.Generation, "NotProbed", message.EngineNotProbed.New(obj.Name))
	}
}
