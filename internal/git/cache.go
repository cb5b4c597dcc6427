package git

import (
	"context"
	"errors"
	"sync"
	"time"
)

const (
	// queryTimeout limits the git commands that load one cached value.
	queryTimeout = 10 * time.Second
	// timeoutRetryDelay is how long a timeout is cached, so that callers do not each wait for a git that hangs.
	timeoutRetryDelay = 30 * time.Second
)

// Dependencies maps the files that a value was computed from to their FileStat, which is zero for a missing file.
type Dependencies map[string]FileStat

// Add records the current FileStat of each path.
func (d Dependencies) Add(paths ...string) {
	for _, path := range paths {
		if _, found := d[path]; !found {
			d[path] = StatFile(path)
		}
	}
}

// HasChanged reports whether any file was created, modified or deleted after it was added.
func (d Dependencies) HasChanged() bool {
	for path, recorded := range d {
		if StatFile(path) != recorded {
			return true
		}
	}
	return false
}

func (d Dependencies) isStableAt(timestamp time.Time) bool {
	for _, recorded := range d {
		if !recorded.IsStableAt(timestamp) {
			return false
		}
	}
	return true
}

// cachedValue stores a value until one of its dependencies changes. It is safe for concurrent use.
type cachedValue[T any] struct {
	mu    sync.Mutex
	value T
	err   error
	// dependencies is nil if value must be reloaded.
	dependencies Dependencies
	retryAt      time.Time
}

// get returns the cached value, or calls load, which must add each file that it depends on. Of errors, only a timeout is cached.
func (c *cachedValue[T]) get(load func(context.Context, Dependencies) (T, error)) (T, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	startTime := time.Now()
	if startTime.Before(c.retryAt) || c.dependencies != nil && !c.dependencies.HasChanged() {
		return c.value, c.err
	}
	ctx, cancel := context.WithTimeout(context.Background(), queryTimeout)
	defer cancel()
	dependencies := Dependencies{}
	c.value, c.err = load(ctx, dependencies)
	c.dependencies = nil
	if errors.Is(c.err, context.DeadlineExceeded) {
		c.retryAt = time.Now().Add(timeoutRetryDelay)
	} else if c.err == nil && dependencies.isStableAt(startTime) { // otherwise a file may have changed between its read and its stat
		c.dependencies = dependencies
	}
	return c.value, c.err
}
