package cli

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/roster"
)

// selectShared returns the query for the SharedResources that stand for the objects of q. It returns false unless q
// selects one kind that can be shared.
func (q resourceQuery) selectShared() (resourceQuery, bool) {
	kind := q.kinds[0].Kind
	if len(q.kinds) > 1 || !slices.Contains([]string{v1alpha1.KindAdvisor, v1alpha1.KindModel, v1alpha1.KindPolicy, v1alpha1.KindSkill}, kind) {
		return q, false
	}
	sharedKind, _ := findKind("sharedresource") // the CRD is embedded
	if q.kinds = []kindNames{sharedKind}; q.name == "" {
		q.fieldSelector = "spec.kind=" + kind
	} else {
		q.name = roster.FormatResourceName(kind, q.name)
	}
	return q, true
}

// addSharedObjects adds to own, the result of q, the shared objects of that kind. It omits those that are overridden.
func (q resourceQuery) addSharedObjects(ctx context.Context, own []resourceSummary) ([]resourceSummary, error) {
	q, isShareable := q.selectShared()
	if !isShareable {
		return own, nil
	}
	var list v1alpha1.SharedResourceList
	err := q.fetchKind(ctx, q.kinds[0], "application/json", &list)
	for _, resource := range list.Items {
		summary := resourceSummary{isShared: true}
		summary.Metadata.Name, summary.Status.Health = resource.Spec.Name, resource.Status.Health
		if spec := resource.Spec.Advisor; spec != nil {
			summary.Spec.Suspend, summary.Spec.Activation = spec.Suspend, spec.Activation
		}
		if spec := resource.Spec.Model; spec != nil {
			summary.Spec.Provider = spec.Provider
		}
		own = append(own, summary)
	}
	return slices.DeleteFunc(own, func(o resourceSummary) bool { return o.getReadyCondition().Reason == v1alpha1.ReasonOverridden }), err
}

// isModelMissing reports whether the team certainly has no Model of that name, neither its own nor a shared one.
func isModelMissing(ctx context.Context, api client.Reader, name string) bool {
	namespace := getHomeNamespace()
	sharedKey := client.ObjectKey{Namespace: namespace, Name: roster.FormatResourceName(v1alpha1.KindModel, name)}
	return apierrors.IsNotFound(api.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, &v1alpha1.Model{})) &&
		apierrors.IsNotFound(api.Get(ctx, sharedKey, &v1alpha1.SharedResource{}))
}

// listTeamObjects returns the Advisors and the Policies that apply to the team, including shared ones.
func listTeamObjects(ctx context.Context, api client.Reader) ([]v1alpha1.Advisor, []v1alpha1.Policy, error) {
	var (
		advisors v1alpha1.AdvisorList
		policies v1alpha1.PolicyList
		shared   v1alpha1.SharedResourceList
	)
	for _, list := range []client.ObjectList{&policies, &advisors, &shared} {
		if err := api.List(ctx, list, client.InNamespace(getHomeNamespace())); err != nil {
			return nil, nil, err
		}
	}
	mergedAdvisors, mergedPolicies := roster.MergeSharedResources(advisors.Items, policies.Items, shared.Items)
	return mergedAdvisors, mergedPolicies, nil
}
