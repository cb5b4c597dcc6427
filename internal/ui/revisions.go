package ui

import (
	"context"
	"crypto/rand"
	"sync"
	"time"

	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"

	"wardcouncil.io/ward/api/v1alpha1"
)

// initialSyncTimeout is how long the first request waits for the cache to sync before it returns only the sessions.
const initialSyncTimeout = 3 * time.Second

// revisionTracker identifies the current State. Revision ids are random, so none is reused after a restart.
type revisionTracker struct {
	mu      sync.Mutex
	id      string
	changed chan struct{}
}

// getCurrent returns the revision id, and a channel that is closed when the revision is invalidated.
func (r *revisionTracker) getCurrent() (string, <-chan struct{}) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.changed == nil {
		r.id, r.changed = rand.Text(), make(chan struct{})
	}
	return r.id, r.changed
}

// invalidate ends the current revision. It is a no-op if nothing has read that revision.
func (r *revisionTracker) invalidate() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.changed != nil {
		close(r.changed)
		r.changed = nil
	}
}

// startWatches watches the host's sessions and the API objects until ctx is done.
func (b *Backend) startWatches(ctx context.Context) {
	onChange := func(obj any) {
		if _, ok := obj.(*v1alpha1.Lesson); ok {
			b.lessonChangeCount.Add(1)
		}
		b.revisions.invalidate()
	}
	handler := toolscache.ResourceEventHandlerFuncs{AddFunc: onChange, UpdateFunc: func(_, now any) { onChange(now) }, DeleteFunc: onChange}
	for _, kind := range listVisibleKinds() {
		informer, err := b.cache.GetInformerForKind(ctx, getGVK(kind), cache.BlockUntilSynced(false))
		if err == nil {
			_, err = informer.AddEventHandler(handler)
		}
		if err != nil {
			b.log.Error(err, "cannot watch a kind for the web UI", "kind", kind)
		}
	}
	go func() {
		if err := b.cache.Start(ctx); err != nil {
			b.log.Error(err, "cannot start the web UI's cache")
		}
	}()
	go func() {
		for range b.host.WatchSessions(ctx) {
			b.revisions.invalidate()
		}
	}()
	synced := make(chan struct{})
	go func() {
		b.cache.WaitForCacheSync(ctx)
		b.revisions.invalidate()
		close(synced)
	}()
	select {
	case <-synced:
	case <-time.After(initialSyncTimeout):
	}
}
