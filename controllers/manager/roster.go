package manager

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/controllers"
	"wardcouncil.io/ward/internal/message"
	"wardcouncil.io/ward/internal/roster"
)

// SharedNamespace is the manager's namespace, whose objects may be shared with teams. It is empty if none can be: on
// a single machine, and for a manager that serves one namespace.
type SharedNamespace string

// +kubebuilder:rbac:groups="",resources=namespaces,verbs=get;list;watch
// +kubebuilder:rbac:groups=wardcouncil.io,resources=advisors;councils;models;policies;skills,verbs=get;list;watch

// readRoster returns the Roster of team. It reads the shared objects themselves, never a team's SharedResources.
func (s SharedNamespace) readRoster(ctx context.Context, reader client.Reader, team string) (r roster.Roster, err error) {
	if r.Own, err = readResources(ctx, reader, team); err != nil || s == "" || team == string(s) {
		return r, err
	}
	var namespace corev1.Namespace
	if err := reader.Get(ctx, client.ObjectKey{Name: team}, &namespace); err != nil {
		return r, client.IgnoreNotFound(err) // Creating the Namespace enqueues its objects again.
	}
	r.MatchesTeam = func(selector *metav1.LabelSelector) bool {
		parsed, err := metav1.LabelSelectorAsSelector(selector) // the object's status reports the error
		return err == nil && parsed.Matches(labels.Set(namespace.Labels))
	}
	r.Shared, err = readResources(ctx, reader, string(s))
	return r, err
}

func readResources(ctx context.Context, reader client.Reader, namespace string) (roster.Resources, error) {
	var (
		advisors v1alpha1.AdvisorList
		models   v1alpha1.ModelList
		policies v1alpha1.PolicyList
		skills   v1alpha1.SkillList
	)
	council, err := controllers.GetCouncilSpec(ctx, reader, namespace)
	for _, list := range []client.ObjectList{&advisors, &models, &policies, &skills} {
		err = errors.Join(err, reader.List(ctx, list, client.InNamespace(namespace), client.UnsafeDisableDeepCopy))
	}
	return roster.Resources{Namespace: namespace, Council: council, Advisors: advisors.Items, Models: models.Items, Policies: policies.Items, Skills: skills.Items}, err
}

// getAffectedNamespace returns the namespace whose Roster depends on obj, or metav1.NamespaceAll.
func (s SharedNamespace) getAffectedNamespace(obj client.Object) string {
	if _, isNamespace := obj.(*corev1.Namespace); isNamespace {
		return obj.GetName()
	}
	if obj.GetNamespace() == string(s) {
		return metav1.NamespaceAll
	}
	return obj.GetNamespace()
}

// watchNamespaces makes controller call enqueue whenever the labels that a namespaceSelector matches change.
func (s SharedNamespace) watchNamespaces(controller *ctrl.Builder, enqueue handler.EventHandler) *ctrl.Builder {
	if s == "" {
		return controller
	}
	return controller.Watches(&corev1.Namespace{}, enqueue, builder.WithPredicates(predicate.LabelChangedPredicate{}))
}

// selectorCheck is the result of checking an object's namespaceSelector.
type selectorCheck struct {
	err       error
	isIgnored bool
}

func (s SharedNamespace) checkSelector(obj client.Object) selectorCheck {
	selector := roster.GetNamespaceSelector(obj)
	_, err := metav1.LabelSelectorAsSelector(selector)
	return selectorCheck{err: err, isIgnored: selector != nil && obj.GetNamespace() != string(s)}
}

// markInvalid and markIgnored set the conditions for c.err and c.isIgnored.
func (c selectorCheck) markInvalid(health *v1alpha1.Health, generation int64) {
	controllers.MarkStalled(health, generation, "InvalidSelector", message.Verbatim("spec.namespaceSelector: "+c.err.Error()))
}

func (selectorCheck) markIgnored(health *v1alpha1.Health, generation int64) {
	controllers.MarkReady(health, generation, "NotShared", message.SelectorIgnored.New())
}
