package review

import (
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/link"
	"wardcouncil.io/ward/internal/message"
	"wardcouncil.io/ward/internal/transcript"
)

// workerRun is the state of a worker for one workerConfig. A new config starts a new run, which clears the Halted state.
type workerRun struct {
	supervisor *Supervisor
	worker     *worker
	config     *workerConfig
	// configCtx ends when config is replaced.
	configCtx context.Context
	stream    *updateStream

	health   *healthTracker
	models   *modelSelector
	reporter *progressReporter
	caller   *modelCaller
	lessons  *lessonManager
	prompts  promptBuilder
	progress partProgress
}

func newWorkerRun(configCtx context.Context, w *worker, config *workerConfig) *workerRun {
	supervisor := w.supervisor
	r := &workerRun{supervisor: supervisor, worker: w, config: config, configCtx: configCtx, health: &healthTracker{}}
	r.models = &modelSelector{pool: supervisor.pool, sessionModel: supervisor.sessionModel, config: config, current: config.Model, reducedWindows: map[string]int{}}
	r.reporter = &progressReporter{host: supervisor.host, lease: supervisor.session.Lease, advisor: config.Name, models: r.models, health: r.health, cursor: w.cursor}
	r.caller = &modelCaller{supervisor: supervisor, config: config, models: r.models, reporter: r.reporter}
	r.lessons = &lessonManager{supervisor: supervisor, config: config, reporter: r.reporter, state: &w.lessons}
	r.prompts = promptBuilder{config: config, tools: append(slices.Clone(supervisor.session.Tools), r.lessons.buildAdviseTool())}
	return r
}

// processUpdates reviews until the config changes or the link fails.
func (r *workerRun) processUpdates(ctx context.Context) error {
	r.health.state, r.health.reason = r.getInitialState(ctx)
	if r.health.state == v1alpha1.AdvisorWatching && r.config.resume != r.worker.lastResume {
		r.worker.lastResume = r.config.resume
		r.models.clearCooldowns(ctx)
	}
	if err := r.reporter.sendReport(ctx, link.ProgressReport{}); err != nil {
		return err
	}
	r.lessons.submitProposals(ctx)
	if r.config.active {
		if err := r.skipEarlierTurns(r.configCtx); err != nil {
			return err
		}
	}
	if !r.config.active || r.config.Paused {
		r.markIdle(math.MaxInt64)
		<-r.configCtx.Done()
	}
	for r.configCtx.Err() == nil {
		if err := r.processNext(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (r *workerRun) getInitialState(ctx context.Context) (v1alpha1.AdvisorState, message.Message) {
	switch {
	case !r.config.active:
		return v1alpha1.AdvisorDetached, message.DetachedFromWorkspace.New()
	case r.config.Paused:
		return v1alpha1.AdvisorPaused, message.PausedInSession.New()
	}
	if _, err := r.caller.getClient(ctx); err != nil {
		return v1alpha1.AdvisorNoModel, message.FromError(err)
	}
	return v1alpha1.AdvisorWatching, nil
}

// processNext runs one review, reports that none is needed, or waits for events.
func (r *workerRun) processNext(ctx context.Context) error {
	cursor := r.reporter.cursor
	if r.models.selectModel(ctx, cursor) {
		if err := r.reporter.reportActivity(ctx, message.ModelSwitched.New(r.models.current.Name)); err != nil {
			return err
		}
	}
	var snapshot streamSnapshot
	r.stream, snapshot = r.supervisor.subscribeToUpdates(r.stream, segmentPolicy{review: r.config.council.Review, budgets: r.models.getSectionBudgets()}, cursor)
	if job, ok := r.config.buildNextJob(snapshot.updates); ok {
		return errors.Join(r.runJob(ctx, job), r.reporter.flushSpend(ctx))
	}
	if snapshot.skippableSeq > cursor {
		return r.reporter.sendReport(ctx, link.ProgressReport{EndSeq: snapshot.skippableSeq})
	}
	if snapshot.readSeq > cursor && r.hasRecovered(ctx) {
		// The agent is at work. The host waits at its stop only for an advisor that is Watching by then.
		r.health.recordSuccess()
		return r.reporter.sendReport(ctx, link.ProgressReport{})
	}
	r.markIdle(snapshot.readSeq)
	return r.stream.readNextBatch(r.configCtx, snapshot.readSeq)
}

// hasRecovered reports whether the key that halted the advisor has been replaced, or a missing one has been supplied.
func (r *workerRun) hasRecovered(ctx context.Context) bool {
	if r.health.isHalted {
		return r.health.state == v1alpha1.AdvisorHalted && r.caller.hasNewKey(ctx)
	}
	if r.health.state != v1alpha1.AdvisorNoModel || r.models.current.isRelayed() {
		return false
	}
	_, err := r.caller.getClient(ctx)
	return err == nil
}

// runJob attempts job once and reports the result.
func (r *workerRun) runJob(ctx context.Context, job reviewJob) error {
	if r.health.isHalted = r.health.isHalted && !r.caller.hasNewKey(ctx); r.health.isHalted {
		return r.reporter.reportUnreviewed(ctx, job.last.endSeq, r.health.reason)
	}
	startedAt, run := time.Now(), r.reviewInParts
	if r.config.isEvaluator() {
		run = r.evaluateTurn
	}
	reviewCtx, span := r.caller.startReviewSpan(ctx)
	report, err := run(reviewCtx, job)
	endSpan(span, err)
	if err != nil {
		return r.handleError(ctx, job, err)
	}
	r.health.recordSuccess()
	r.caller.last = requestInfo{}
	report.EndSeq, report.Reviewed, report.DurationMillis = job.last.endSeq, true, time.Since(startedAt).Milliseconds()
	return r.reporter.sendReport(ctx, report)
}

// skipEarlierTurns moves the cursor past the turns that ended before joinedAt. They remain in the history or the digest.
func (r *workerRun) skipEarlierTurns(ctx context.Context) error {
	r.supervisor.mu.Lock()
	joinedAt := r.worker.joinedAt
	r.supervisor.mu.Unlock()
	if joinedAt.IsZero() {
		return nil
	}
	startSeq, err := r.findLastTurnEnd(ctx, joinedAt)
	if err == nil && startSeq > r.reporter.cursor {
		err = r.reporter.sendReport(ctx, link.ProgressReport{EndSeq: startSeq, ActivityCodes: message.AdvisorJoined.New(startSeq)})
	}
	r.supervisor.mu.Lock()
	defer r.supervisor.mu.Unlock()
	if err == nil && r.worker.joinedAt.Equal(joinedAt) {
		r.worker.joinedAt = time.Time{}
	}
	return err
}

func (r *workerRun) findLastTurnEnd(ctx context.Context, before time.Time) (int64, error) {
	var end int64
	// ReadEvents blocks if it has no event to return, so the read starts before the cursor.
	for after := max(0, r.reporter.cursor-1); ; {
		batch, err := r.supervisor.host.ReadEvents(ctx, link.ReadRequest{Lease: r.supervisor.session.Lease, AfterSeq: after})
		if err != nil {
			return 0, err
		}
		for _, event := range batch.Events {
			if event.Time.After(before) {
				return end, nil
			}
			if !event.Time.IsZero() && (event.Type == transcript.TurnEnd || event.Type == transcript.SessionEnd) {
				end = event.Seq
			}
			after = event.Seq
		}
		if after >= batch.LastSeq {
			return end, nil
		}
	}
}

// markIdle records for WaitUntilIdle that the worker has no work up to seq.
func (r *workerRun) markIdle(seq int64) {
	r.supervisor.mu.Lock()
	defer r.supervisor.mu.Unlock()
	if r.configCtx.Err() == nil {
		r.worker.idleSeq = seq
		close(r.supervisor.idleChanged)
		r.supervisor.idleChanged = make(chan struct{})
	}
}
