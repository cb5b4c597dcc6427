package manager

import (
	"context"

	"k8s.io/apimachinery/pkg/api/equality"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/controllers"
	"wardcouncil.io/ward/internal/message"
)

// SkillReconciler reports whether each Skill is valid.
type SkillReconciler struct {
	Client client.Client
	Shared SharedNamespace
}

// +kubebuilder:rbac:groups=wardcouncil.io,resources=skills/status,verbs=patch

// SetupWithManager registers the reconciler.
func (r *SkillReconciler) SetupWithManager(mgr ctrl.Manager) error {
	return ctrl.NewControllerManagedBy(mgr).For(&v1alpha1.Skill{}).Complete(r)
}

// Reconcile writes the status of a Skill if it has changed.
func (r *SkillReconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	var skill v1alpha1.Skill
	if err := r.Client.Get(ctx, request.NamespacedName, &skill); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	previous, health := *skill.Status.DeepCopy(), skill.GetHealth()
	switch selector := r.Shared.checkSelector(&skill); {
	case selector.err != nil:
		selector.markInvalid(health, skill.Generation)
	case selector.isIgnored:
		selector.markIgnored(health, skill.Generation)
	default:
		controllers.MarkReady(health, skill.Generation, "Valid", message.SkillValid.New())
	}
	if equality.Semantic.DeepEqual(previous, skill.Status) {
		return ctrl.Result{}, nil
	}
	return ctrl.Result{}, controllers.ApplyStatus(ctx, r.Client, &skill, summaryOwner)
}
