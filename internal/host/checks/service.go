// Package checks runs a session's declared checks when its agent stops, and records the changed files and the results
// as events. A Service has what the sessions of a host share, and a Tracker the state of one session.
package checks

import (
	"context"
	"sync"

	"wardcouncil.io/ward/internal/check"
	"wardcouncil.io/ward/internal/home"
	"wardcouncil.io/ward/internal/host/points"
	"wardcouncil.io/ward/internal/policy"
	"wardcouncil.io/ward/internal/redact"
)

// Options are what a Service needs of the host.
type Options struct {
	Home          home.Dir
	Masker        *redact.Masker
	Text          points.Sanitizer
	ResolvePolicy func(dir string) *policy.Effective
}

// Service runs the background jobs of all Trackers, and caches their results.
type Service struct {
	options Options
	cache   check.MemoryCache
	jobs    sync.WaitGroup

	// mu orders the start of a job with Close.
	mu     sync.Mutex
	ctx    context.Context
	cancel context.CancelFunc
}

// NewService returns a Service, which the caller must close.
func NewService(options Options) *Service {
	service := &Service{options: options}
	service.ctx, service.cancel = context.WithCancel(context.Background()) //nolint:gosec // Close calls it
	service.jobs.Go(check.RemoveStaleScratch)
	return service
}

// Close cancels the running checks, and waits until their processes have ended.
func (s *Service) Close() {
	s.mu.Lock()
	s.cancel()
	s.mu.Unlock()
	s.WaitForJobs()
}

// WaitForJobs returns once no check is running.
func (s *Service) WaitForJobs() { s.jobs.Wait() }

// startJob runs work in the background. It returns the function that cancels it, or nil if the Service is closed.
func (s *Service) startJob(work func(context.Context)) context.CancelFunc {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ctx.Err() != nil {
		return nil
	}
	ctx, cancel := context.WithCancel(s.ctx)
	s.jobs.Go(func() {
		defer cancel()
		work(ctx)
	})
	return cancel
}

// directoryCache is one directory's part of a cache. Two directories with the same tree may differ in ignored files,
// such as installed dependencies, so they share no result.
type directoryCache struct {
	shared check.Cache
	dir    string
}

func (c directoryCache) Get(key check.Key) (check.Result, bool) {
	return c.shared.Get(c.addPrefix(key))
}

func (c directoryCache) Put(key check.Key, result check.Result) {
	c.shared.Put(c.addPrefix(key), result)
}

func (c directoryCache) addPrefix(key check.Key) check.Key { return check.Key(c.dir+"\x00") + key }
