package review

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"time"

	"wardcouncil.io/ward/internal/review/budget"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/link"
)

// Supervisor reviews one session, with a worker for each advisor.
type Supervisor struct {
	host          link.Host
	session       link.LeaseResponse
	pool          *Pool
	sessionBudget *budget.Account
	warmup        cacheWarmupBarrier
	// sessionModel is the watched session's own model, which no other session shares.
	sessionModel *modelEntry

	ctx     context.Context
	stop    context.CancelCauseFunc
	running sync.WaitGroup
	done    chan struct{}

	mu      sync.Mutex
	workers map[string]*worker
	streams []*updateStream
	// idleChanged is closed and replaced whenever a worker becomes idle.
	idleChanged chan struct{}
}

// workerConfig is the part of a Plan that applies to one worker.
type workerConfig struct {
	AdvisorConfig
	council v1alpha1.CouncilSpec
	resume  string
	live    bool
	// active is false once the advisor has left the plan.
	active bool
}

// Start acquires the session's lease and starts its workers. They run until ctx ends, Stop is called or the link fails.
func Start(ctx context.Context, host link.Host, session string, pool *Pool, plan Plan) (*Supervisor, error) {
	leaseResponse, err := host.AcquireLease(ctx, link.LeaseRequest{Session: session})
	if err != nil {
		return nil, fmt.Errorf("acquire the lease of session %s: %w", session, err)
	}
	s := &Supervisor{
		host: host, session: leaseResponse, pool: pool, sessionBudget: budget.NewAccount(budget.FromSpend(leaseResponse.Spend)),
		warmup: cacheWarmupBarrier{byModel: map[string]firstRequest{}}, sessionModel: pool.newEntry(Endpoint{Spec: sessionModelSpec}),
		done: make(chan struct{}), workers: map[string]*worker{}, idleChanged: make(chan struct{}),
	}
	s.ctx, s.stop = context.WithCancelCause(ctx)
	s.applyPlan(plan, time.Time{})
	context.AfterFunc(s.ctx, func() {
		s.mu.Lock() // applyPlan starts no worker after this.
		s.workers = nil
		s.mu.Unlock()
		s.running.Wait()
		close(s.done)
	})
	return s, nil
}

// Configure applies plan. A running review finishes under the previous plan, unless its advisor was removed.
func (s *Supervisor) Configure(plan Plan) { s.applyPlan(plan, time.Now()) }

func (s *Supervisor) applyPlan(plan Plan, now time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ctx.Err() != nil {
		return
	}
	for name, w := range s.workers {
		if w.config.active && !slices.ContainsFunc(plan.Advisors, func(other AdvisorConfig) bool { return other.Name == name }) {
			w.setConfig(workerConfig{AdvisorConfig: AdvisorConfig{Name: name}})
		}
	}
	for _, advisorConfig := range plan.Advisors {
		w := s.workers[advisorConfig.Name]
		if w == nil {
			w = &worker{supervisor: s, cursor: s.session.Cursors[advisorConfig.Name], lastResume: plan.Resume, lessons: lessonState{proposals: listSavedProposals(s.session, advisorConfig.Name)}}
			s.workers[advisorConfig.Name] = w
			s.running.Go(w.run)
		}
		if !w.config.active && plan.Live {
			if w.joinedAt = now; now.IsZero() && s.session.Cursors[advisorConfig.Name] == 0 {
				w.joinedAt = advisorConfig.Created
			}
		}
		next := workerConfig{AdvisorConfig: advisorConfig, council: plan.Council, resume: plan.Resume, live: plan.Live, active: true}
		if !reflect.DeepEqual(next, w.config) {
			w.setConfig(next)
		}
	}
}

// Stop cancels the running reviews and waits for the workers to exit. The next Supervisor repeats those reviews.
func (s *Supervisor) Stop() {
	s.stop(nil)
	<-s.done
}

// Done is closed once the Supervisor has stopped.
func (s *Supervisor) Done() <-chan struct{} { return s.done }

// Err returns the reason that the Supervisor stopped, or nil while it runs.
func (s *Supervisor) Err() error { return context.Cause(s.ctx) }

// WaitUntilIdle returns once every worker has seen the event seq and has no review left to run.
func (s *Supervisor) WaitUntilIdle(ctx context.Context, seq int64) error {
	for {
		s.mu.Lock()
		isIdle, progress := s.workers != nil, s.idleChanged
		for _, w := range s.workers {
			isIdle = isIdle && w.idleSeq >= seq
		}
		s.mu.Unlock()
		if isIdle {
			return nil
		}
		select {
		case <-progress:
		case <-s.ctx.Done():
			return fmt.Errorf("reviews stopped: %w", s.Err())
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
