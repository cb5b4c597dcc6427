// Package manager contains the reconcilers that run in the manager, which has the API keys and runs the reviews.
// It reaches a host only through link.Host, and must not import internal/host.
package manager

import (
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// summaryOwner is the field manager for the status of Models, Advisors and MemoryEngines.
const summaryOwner = "ward-manager"

// listOwnName re-enqueues an object after a status write, since the last reconcile may have read a stale cache.
func listOwnName(obj client.Object) []string { return []string{obj.GetName()} }
