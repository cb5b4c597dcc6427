package cli

import (
	"context"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/daemon/cluster"
)

// resourceSummary holds the fields that `ward status`, `ward doctor` and completion read from a resource of any kind.
type resourceSummary struct {
	Metadata metav1.ObjectMeta `json:"metadata"`
	Spec     struct {
		Suspend      bool   `json:"suspend"`
		Activation   string `json:"activation"`
		Enabled      *bool  `json:"enabled"`
		Host         string `json:"host"`
		Path         string `json:"path"`
		Provider     string `json:"provider"`
		Model        string `json:"model"`
		DefaultModel string `json:"defaultModel"`
	} `json:"spec"`
	Status struct {
		v1alpha1.Health
		State    v1alpha1.EngineState    `json:"state"`
		Engines  []v1alpha1.EngineHealth `json:"memoryEngines"`
		Advisors []v1alpha1.Placement    `json:"advisors"`
	} `json:"status"`

	// isShared is true if it describes a SharedResource.
	isShared bool
}

// getReadyCondition returns the Ready condition, with status Unknown if there is none.
func (o resourceSummary) getReadyCondition() metav1.Condition {
	if ready := meta.FindStatusCondition(o.Status.Conditions, "Ready"); ready != nil {
		return *ready
	}
	return metav1.Condition{Status: metav1.ConditionUnknown, Message: "not reconciled yet"}
}

// listObjects returns the objects of kind that apply in namespace, including shared ones.
func (a *app) listObjects(ctx context.Context, namespace, kind string) ([]resourceSummary, error) {
	q, err := a.newQuery(namespace, []string{kind})
	if err != nil {
		return nil, err
	}
	var list struct {
		Items []resourceSummary `json:"items"`
	}
	if err = q.fetchKind(ctx, q.kinds[0], "application/json", &list); err == nil {
		list.Items, err = q.addSharedObjects(ctx, list.Items)
	}
	return list.Items, cluster.ExplainError(err)
}
