package review

import (
	"context"
	"sync"
	"time"
)

// warmupTimeout bounds the wait for another advisor's request to warm the provider's cache.
const warmupTimeout = 5 * time.Second

// cacheWarmupBarrier sends one advisor's request before others with the same prefix, so that those hit the provider's cache.
type cacheWarmupBarrier struct {
	mu      sync.Mutex
	byModel map[string]firstRequest
}

type firstRequest struct {
	endSeq  int64
	started chan struct{}
}

// waitForFirstRequest returns immediately to the first caller for model and endSeq. Later callers block until the first
// calls started, or for warmupTimeout.
func (b *cacheWarmupBarrier) waitForFirstRequest(ctx context.Context, model string, endSeq int64) (started func()) {
	b.mu.Lock()
	first, ok := b.byModel[model]
	if !ok || endSeq > first.endSeq {
		first = firstRequest{endSeq: endSeq, started: make(chan struct{})}
		b.byModel[model] = first
		b.mu.Unlock()
		return sync.OnceFunc(func() { close(first.started) })
	}
	b.mu.Unlock()
	if endSeq == first.endSeq {
		select {
		case <-first.started:
		case <-time.After(warmupTimeout):
		case <-ctx.Done():
		}
	}
	return func() {}
}
