package manager

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"wardcouncil.io/ward/api/v1alpha1"
)

const ledgerOwner = "ward-ledger"

var ledgerBackoff = wait.Backoff{Steps: 20, Duration: 10 * time.Millisecond, Factor: 1.2, Jitter: 1}

// modelStateStore implements review.ModelStateStore in Model status, which survives restarts and is shared by replicas.
type modelStateStore struct {
	client client.Client
	// apiReader bypasses the cache, which may lack this replica's last write and so fail the optimistic lock.
	apiReader client.Reader
}

// +kubebuilder:rbac:groups=wardcouncil.io,resources=models/status,verbs=patch

func (l modelStateStore) Read(ctx context.Context, name types.NamespacedName) (v1alpha1.ModelLedger, error) {
	var model v1alpha1.Model
	err := l.client.Get(ctx, name, &model)
	return model.Status.Ledger, err
}

func (l modelStateStore) Update(ctx context.Context, name types.NamespacedName, change func(*v1alpha1.ModelLedger)) error {
	return retry.RetryOnConflict(ledgerBackoff, func() error {
		var model v1alpha1.Model
		if err := l.apiReader.Get(ctx, name, &model); err != nil {
			return err
		}
		before := model.DeepCopy()
		if change(&model.Status.Ledger); equality.Semantic.DeepEqual(before.Status.Ledger, model.Status.Ledger) {
			return nil
		}
		patch := client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})
		return l.client.Status().Patch(ctx, &model, patch, client.FieldOwner(ledgerOwner))
	})
}
