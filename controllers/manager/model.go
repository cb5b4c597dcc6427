package manager

import (
	"bytes"
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/controllers"
	"wardcouncil.io/ward/internal/message"
	"wardcouncil.io/ward/internal/model"
	"wardcouncil.io/ward/internal/roster"
)

const (
	// keyResyncInterval is the interval between lookups of an API key, since no event reports a change of it.
	keyResyncInterval = 10 * time.Second
	// consentPollInterval is the interval between reads of ConsentPath.
	consentPollInterval = 250 * time.Millisecond
)

// ModelReconciler reports whether a Model can be used, and what it has spent. It never calls the model.
type ModelReconciler struct {
	Client client.Client
	Keys   model.Keys
	Shared SharedNamespace
	// CheckLogin returns why a CLI provider cannot be used. It is nil in a cluster, where each host decides.
	CheckLogin func(provider string) error
	// ConsentPath is the path of allow.yaml. A change of that file reconciles every Model. It is empty in a cluster.
	ConsentPath string
}

// +kubebuilder:rbac:groups=wardcouncil.io,resources=sessions,verbs=get;list;watch
// +kubebuilder:rbac:groups=wardcouncil.io,resources=models/status,verbs=patch

// SetupWithManager registers the reconciler.
func (r *ModelReconciler) SetupWithManager(mgr ctrl.Manager) error {
	if err := byModel.addIndex(mgr); err != nil {
		return err
	}
	all := handler.EnqueueRequestsFromMapFunc(r.listModelRequests)
	models := r.Shared.watchNamespaces(ctrl.NewControllerManagedBy(mgr), all)
	if r.ConsentPath != "" {
		models = models.WatchesRawSource(source.Func(r.watchConsent))
	}
	return models.
		For(&v1alpha1.Model{}, controllers.OnSpecChange).
		Watches(&v1alpha1.Model{}, controllers.EnqueueCoalesced(listOwnName)).
		Watches(&v1alpha1.Session{}, controllers.EnqueueCoalesced(byModel.listNames)).
		Watches(&v1alpha1.SharedResource{}, enqueueSources(v1alpha1.KindModel)).
		Watches(&v1alpha1.Council{}, all, controllers.OnSpecChange).
		Watches(&v1alpha1.Model{}, all, controllers.OnSpecChange). // It may be the fallback of another Model.
		Complete(r)
}

func (r *ModelReconciler) listModelRequests(ctx context.Context, obj client.Object) []ctrl.Request {
	return controllers.ListRequests(ctx, r.Client, r.Shared.getAffectedNamespace(obj), &v1alpha1.ModelList{})
}

// watchConsent enqueues every Model whenever the content of ConsentPath changes, until ctx is cancelled.
func (r *ModelReconciler) watchConsent(ctx context.Context, queue workqueue.TypedRateLimitingInterface[ctrl.Request]) error {
	previous, _ := os.ReadFile(r.ConsentPath) // an unreadable file grants nothing, and Reconcile reports the error
	go wait.Until(func() {
		if current, _ := os.ReadFile(r.ConsentPath); !bytes.Equal(current, previous) {
			previous = current
			for _, request := range controllers.ListRequests(ctx, r.Client, metav1.NamespaceAll, &v1alpha1.ModelList{}) {
				queue.Add(request)
			}
		}
	}, consentPollInterval, ctx.Done())
	return nil
}

// modelFacts are what a Model's status depends on, besides its spec.
type modelFacts struct {
	keyErr, loginErr, pricesErr error
	selector                    selectorCheck
	fallbacks                   []roster.ModelReference
	sessions                    sessionAggregate
}

// Reconcile brings one Model's status up to date.
func (r *ModelReconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	var obj v1alpha1.Model
	if err := r.Client.Get(ctx, request.NamespacedName, &obj); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	facts, err := r.gatherFacts(ctx, &obj)
	if err != nil {
		return ctrl.Result{}, err
	}
	var result ctrl.Result
	if len(obj.Spec.ListKeySources()) > 0 || v1alpha1.IsCLIProvider(obj.Spec.Provider) {
		result.RequeueAfter = keyResyncInterval
	}
	if status := computeModelStatus(&obj, facts); !equality.Semantic.DeepEqual(status, obj.Status) {
		obj.Status = status
		obj.Status.Ledger = v1alpha1.ModelLedger{} // The replicas that call the model write it.
		if err := controllers.ApplyStatus(ctx, r.Client, &obj, summaryOwner); err != nil {
			return ctrl.Result{}, err
		}
	}
	return result, nil
}

func (r *ModelReconciler) gatherFacts(ctx context.Context, obj *v1alpha1.Model) (facts modelFacts, err error) {
	team, err := r.Shared.readRoster(ctx, r.Client, obj.Namespace)
	if err != nil {
		return facts, err
	}
	facts.selector, facts.fallbacks = r.Shared.checkSelector(obj), team.ListFallbacks(obj)
	facts.pricesErr = team.Own.Council.Budget.CheckPrices(obj.Spec)
	facts.keyErr = r.Keys.CheckCredentials(ctx, obj.Namespace, obj.Spec)
	if r.CheckLogin != nil && v1alpha1.IsCLIProvider(obj.Spec.Provider) {
		facts.loginErr = r.CheckLogin(obj.Spec.Provider)
	}
	facts.sessions, err = byModel.aggregateCached(ctx, r.Client, client.ObjectKeyFromObject(obj))
	return facts, errors.Join(err, r.Shared.sumTeams(ctx, r.Client, v1alpha1.KindModel, obj, &facts.sessions))
}

func computeModelStatus(obj *v1alpha1.Model, facts modelFacts) v1alpha1.ModelStatus {
	status, sessions := *obj.Status.DeepCopy(), facts.sessions
	status.Spend = sessions.spend
	fallbackIndex := slices.IndexFunc(facts.fallbacks, func(f roster.ModelReference) bool { return slices.Contains(sessions.successors, f.Name) })
	var missingFallbacks []string
	for _, fallback := range facts.fallbacks {
		if fallback.Model == nil {
			missingFallbacks = append(missingFallbacks, fallback.Name)
		}
	}
	switch {
	case facts.selector.err != nil:
		facts.selector.markInvalid(&status.Health, obj.Generation)
	case facts.keyErr != nil:
		controllers.MarkStalled(&status.Health, obj.Generation, "KeyUnavailable", message.FromError(facts.keyErr))
	case facts.loginErr != nil:
		controllers.MarkStalled(&status.Health, obj.Generation, "LoginUnavailable", message.FromError(facts.loginErr))
	case facts.pricesErr != nil:
		controllers.MarkStalled(&status.Health, obj.Generation, v1alpha1.ReasonPricesMissing, message.FromError(facts.pricesErr))
	case sessions.unhealthyCount > 0:
		// It stays Ready, or one developer's session would fail the team's deployment in Flux or Argo CD.
		controllers.MarkReady(&status.Health, obj.Generation, string(sessions.example.State), sessions.describeUnhealthy())
	case len(missingFallbacks) > 0:
		controllers.MarkReady(&status.Health, obj.Generation, "FallbackNotFound", message.FallbacksNotFound.New(strings.Join(missingFallbacks, ", ")))
	case fallbackIndex >= 0:
		controllers.MarkReady(&status.Health, obj.Generation, "FallbackInUse", message.FallbackInUse.New(facts.fallbacks[fallbackIndex].Name))
	case facts.selector.isIgnored:
		facts.selector.markIgnored(&status.Health, obj.Generation)
	case sessions.spend.Calls == 0:
		controllers.MarkReady(&status.Health, obj.Generation, "Configured", message.ModelNotCalled.New())
	default:
		controllers.MarkReady(&status.Health, obj.Generation, "InUse", message.ModelHealthy.New())
	}
	return status
}
