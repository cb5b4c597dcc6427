package controllers

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"wardcouncil.io/ward/api/v1alpha1"
)

// JournalFinalizer makes the deletion of a Session delete its journal too.
const JournalFinalizer = "wardcouncil.io/journal"

// DeleteSessionKeepingJournal deletes obj. It removes JournalFinalizer first, or the host would treat the
// deletion as a user's request to delete the journal.
func DeleteSessionKeepingJournal(ctx context.Context, c client.Client, obj *v1alpha1.Session) error {
	if before := obj.DeepCopy(); controllerutil.RemoveFinalizer(obj, JournalFinalizer) {
		if err := c.Patch(ctx, obj, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})); err != nil {
			return client.IgnoreNotFound(err)
		}
	}
	return client.IgnoreNotFound(c.Delete(ctx, obj, client.Preconditions{UID: &obj.UID}))
}
