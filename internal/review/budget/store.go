package budget

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"wardcouncil.io/ward/api/v1alpha1"
)

// StoreTimeout bounds one StateStore.Update.
const StoreTimeout = 10 * time.Second

// StateStore holds the state of each Model that all replicas must agree on.
type StateStore interface {
	// Read may return a slightly stale value.
	Read(ctx context.Context, model types.NamespacedName) (v1alpha1.ModelLedger, error)
	// Update applies change atomically. It may call change more than once, and stores the last result.
	Update(ctx context.Context, model types.NamespacedName, change func(*v1alpha1.ModelLedger)) error
}

type memoryStore struct {
	mu      sync.Mutex
	entries map[types.NamespacedName]v1alpha1.ModelLedger
}

// NewMemoryStore returns a StateStore that is neither persisted nor shared with other processes.
func NewMemoryStore() StateStore {
	return &memoryStore{entries: map[types.NamespacedName]v1alpha1.ModelLedger{}}
}

func (s *memoryStore) Read(_ context.Context, model types.NamespacedName) (v1alpha1.ModelLedger, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.entries[model], nil
}

func (s *memoryStore) Update(_ context.Context, model types.NamespacedName, change func(*v1alpha1.ModelLedger)) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	entry := s.entries[model]
	change(&entry)
	s.entries[model] = entry
	return nil
}
