package manager

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/api/equality"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/controllers"
	"wardcouncil.io/ward/internal/message"
	"wardcouncil.io/ward/internal/policy"
	"wardcouncil.io/ward/internal/textutil"
)

// maxPolicyErrorBytes keeps the message of an invalid Policy within the limits of a condition.
const maxPolicyErrorBytes = 1000

// PolicyReconciler reports whether each Policy is valid. The hosts enforce it.
type PolicyReconciler struct {
	Client client.Client
	Shared SharedNamespace
}

// +kubebuilder:rbac:groups=wardcouncil.io,resources=policies,verbs=get;list;watch
// +kubebuilder:rbac:groups=wardcouncil.io,resources=policies/status,verbs=patch

// SetupWithManager registers the reconciler.
func (r *PolicyReconciler) SetupWithManager(mgr ctrl.Manager) error {
	return ctrl.NewControllerManagedBy(mgr).For(&v1alpha1.Policy{}).Complete(r)
}

// Reconcile writes the status of a Policy if it has changed.
func (r *PolicyReconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	var object v1alpha1.Policy
	if err := r.Client.Get(ctx, request.NamespacedName, &object); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	previous, spec, health := *object.Status.DeepCopy(), &object.Spec, object.GetHealth()
	selector := r.Shared.checkSelector(&object)
	switch err := policy.Validate(spec, func(field, reason string) error { return fmt.Errorf("%s: %s", field, reason) }); {
	case err != nil:
		controllers.MarkStalled(health, object.Generation, "InvalidSpec", message.Verbatim(textutil.TruncateMiddle(err.Error(), maxPolicyErrorBytes)))
	case selector.err != nil:
		selector.markInvalid(health, object.Generation)
	case selector.isIgnored && !spec.Suspend:
		selector.markIgnored(health, object.Generation)
	default:
		markValidPolicy(health, object.Generation, object.Name, spec)
	}
	if equality.Semantic.DeepEqual(previous, object.Status) {
		return ctrl.Result{}, nil
	}
	return ctrl.Result{}, controllers.ApplyStatus(ctx, r.Client, &object, summaryOwner)
}

func markValidPolicy(health *v1alpha1.Health, generation int64, name string, spec *v1alpha1.PolicySpec) {
	switch {
	case spec.Suspend:
		controllers.MarkReady(health, generation, "Suspended", message.PolicySuspended.New())
	case len(spec.Checks) > 0:
		controllers.MarkReady(health, generation, "Valid", message.PolicyValidWithChecks.New(name))
	default:
		controllers.MarkReady(health, generation, "Valid", message.PolicyValid.New())
	}
}
