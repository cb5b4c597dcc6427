package review

import (
	"context"
	"fmt"
	"time"
)

// worker is the goroutine of one advisor in one session. It starts a workerRun for each workerConfig.
type worker struct {
	supervisor *Supervisor

	// Supervisor.mu guards these fields.
	config workerConfig
	// joinedAt, if set, is when the advisor joined a live session.
	joinedAt time.Time
	// interrupt ends the waits of the current run. cancel also aborts its review.
	interrupt, cancel context.CancelFunc
	// idleSeq is the last event after which the worker had no work.
	idleSeq int64

	// These fields carry over from one run to the next. Only the worker's goroutine uses them.
	cursor int64
	// lastResume is the last Plan.Resume that cleared the cooldowns.
	lastResume string
	lessons    lessonState
}

// setConfig ends the current run. The caller must hold Supervisor.mu.
func (w *worker) setConfig(config workerConfig) {
	w.config, w.idleSeq = config, 0
	if w.interrupt == nil {
		return
	}
	w.interrupt()
	if !config.active {
		w.cancel()
	}
}

func (w *worker) run() {
	for supervisor := w.supervisor; supervisor.ctx.Err() == nil; {
		ctx, cancel := context.WithCancel(supervisor.ctx)
		configCtx, interrupt := context.WithCancel(ctx)
		supervisor.mu.Lock()
		run := newWorkerRun(configCtx, w, new(w.config))
		w.interrupt, w.cancel = interrupt, cancel
		supervisor.mu.Unlock()

		if err := run.processUpdates(ctx); configCtx.Err() == nil {
			supervisor.stop(fmt.Errorf("advisor %s: %w", run.config.Name, err))
		}
		cancel()
		w.cursor = run.reporter.cursor
		supervisor.mu.Lock()
		supervisor.unsubscribe(run.stream)
		supervisor.mu.Unlock()
	}
}
