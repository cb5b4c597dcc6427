package memory

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"wardcouncil.io/ward/api/v1alpha1"
)

var (
	errSlowSearch   = errors.New("an earlier request exceeded the timeout")
	errSearchFailed = errors.New("an earlier request failed")
	errTimeout      = errors.New("request to the engine timed out")
)

// engineKey identifies the unit whose health is tracked: a server, or a Markdown file in one directory.
type engineKey struct {
	name       types.NamespacedName
	uid        types.UID
	generation int64
	dir        string
}

// engineHealth decides whether Recall waits for an engine. It outlives connections, and is guarded by Pool.mu.
type engineHealth struct {
	// skipErr is the reason that reviews skip the engine, or nil.
	skipErr error
	// timedOut is true if the last probe timed out.
	timedOut bool
	// retrying is true while a background search is running.
	retrying bool
	// probeStartedAt is the start time of the running probe, or zero.
	probeStartedAt time.Time
}

type searchResult struct {
	lessons []Lesson
	err     error
}

// updateHealth applies change to an engine's health. A zero value is deleted, so entries for directories do not accumulate.
func (p *Pool) updateHealth(obj *v1alpha1.MemoryEngine, scope Scope, change func(*engineHealth)) {
	key := engineKey{name: getObjectKey(obj), uid: obj.UID, generation: obj.Generation}
	if obj.Spec.Markdown != nil {
		key.dir = scope.Dir
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	health := p.healthByEngine[key]
	if change(&health); health == (engineHealth{}) {
		delete(p.healthByEngine, key)
		return
	}
	if p.healthByEngine == nil {
		p.healthByEngine = map[engineKey]engineHealth{}
	}
	p.healthByEngine[key] = health
}

// Search queries an engine regardless of its health, for a user's request.
func (p *Pool) Search(ctx context.Context, obj *v1alpha1.MemoryEngine, scope Scope, query string, limit int) (lessons []Lesson, err error) {
	err = p.callEngine(ctx, obj, func(callCtx context.Context, engine Engine) error {
		found, err := engine.Recall(callCtx, scope, query, limit)
		for _, lesson := range found[:min(len(found), limit)] {
			lesson.Engine = obj.Name
			lessons = append(lessons, p.Clean(lesson))
		}
		if err != nil && !obj.Spec.Local() && ctx.Err() == nil {
			p.disconnect(getObjectKey(obj)) // only the leader probes
		}
		return err
	})
	return lessons, err
}

// Recall searches an engine for a review, and waits at most timeout. An engine that recently failed or was slow is
// skipped and retried in the background, until a search completes within timeout.
func (p *Pool) Recall(ctx context.Context, obj *v1alpha1.MemoryEngine, scope Scope, query string, limit int, timeout time.Duration) ([]Lesson, error) {
	var skipErr error
	var retrying bool
	p.updateHealth(obj, scope, func(health *engineHealth) {
		if skipErr, retrying = health.skipErr, health.retrying; skipErr != nil {
			health.retrying = true
		} else if !health.probeStartedAt.IsZero() && time.Since(health.probeStartedAt) > timeout {
			skipErr, retrying = errSlowSearch, true // the running probe updates the health
		}
	})
	// A search continues after the timeout, to warm the engine.
	search := func() (result searchResult) {
		result.lessons, result.err = p.Search(context.WithoutCancel(ctx), obj, scope, query, limit)
		return result
	}
	retry := func() {
		startedAt := time.Now()
		skipErr := filterServerError(obj, search().err)
		if time.Since(startedAt) > timeout {
			skipErr = errSlowSearch
		}
		p.updateHealth(obj, scope, func(health *engineHealth) { health.skipErr, health.retrying = skipErr, false })
	}
	if skipErr != nil {
		if !retrying {
			go retry()
		}
		if p.MultiTenant && !errors.Is(skipErr, errSlowSearch) {
			skipErr = errSearchFailed
		}
		return nil, fmt.Errorf("skipped until a search completes within recallTimeout %s: %w", timeout, skipErr)
	}

	results := make(chan searchResult, 1)
	go func() { results <- search() }()
	// Retry immediately, so a cold start or a dropped connection affects only one review.
	skipEngine := func(skipErr error, waitForSearch func()) {
		p.updateHealth(obj, scope, func(health *engineHealth) { health.skipErr, retrying, health.retrying = skipErr, health.retrying, true })
		if !retrying {
			go func() { waitForSearch(); retry() }()
		}
	}
	select {
	case result := <-results:
		if skipErr := filterServerError(obj, result.err); skipErr != nil {
			skipEngine(skipErr, func() {})
		}
		return result.lessons, result.err
	case <-time.After(timeout):
		skipEngine(errSlowSearch, func() { <-results })
		return nil, fmt.Errorf("search in MemoryEngine %q exceeded recallTimeout %s", obj.Name, timeout)
	case <-ctx.Done():
		return nil, fmt.Errorf("search in MemoryEngine %q: %w", obj.Name, ctx.Err())
	}
}

// filterServerError returns err, or nil for errors that recur without delay: those of a Markdown file, and SetupError.
func filterServerError(obj *v1alpha1.MemoryEngine, err error) error {
	if obj.Spec.Markdown != nil || errors.As(err, new(*SetupError)) {
		return nil
	}
	return err
}

// recordProbe runs probe and records the result in the engine's health. Success does not clear errSlowSearch, because a probe
// does not measure search latency.
func (p *Pool) recordProbe(obj *v1alpha1.MemoryEngine, scope Scope, probe func() error) error {
	p.updateHealth(obj, scope, func(health *engineHealth) { health.probeStartedAt = time.Now() })
	err := probe()
	p.updateHealth(obj, scope, func(health *engineHealth) {
		if health.probeStartedAt, health.timedOut = (time.Time{}), errors.Is(err, errTimeout); !errors.Is(health.skipErr, errSlowSearch) {
			health.skipErr = filterServerError(obj, err)
		}
	})
	return err
}
