package points

import (
	"context"
	"slices"
	"time"

	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/message"
	"wardcouncil.io/ward/internal/restore"
	"wardcouncil.io/ward/internal/restore/history"
)

// maxQueuedPoints bounds the points that wait behind a slow one.
const maxQueuedPoints = 16

// job is a requested point.
type job struct {
	request restore.Request
	// isBackground is true if no tool call waits for the job, which then commits its own result and records its own failure.
	isBackground bool
	// nextCall is the call that waits for the job, if any.
	nextCall history.Call

	// enqueue sets these fields.
	directory   *directory
	history     *directoryHistory
	requestTime time.Time
	turn        history.Turn
	endedCalls  []OpenCall

	// point and err may be read once done is closed.
	done  chan struct{}
	point restore.Point
	err   error
	// notSaved is what the point could not save of request.SavePaths.
	notSaved []restore.Omission
	// pointTime is when the files had been read. point.Time is earlier if the point is reused.
	pointTime time.Time
	// authors are the calls that may have written since the previous point, and running those that may write after this one.
	authors     []OpenCall
	running     []history.Call
	turnStartID string
	// recorded is closed after done, once the point's changes are in the history.
	recorded chan struct{}
}

// enqueue starts queued, which creates a point of dir, after the session's earlier jobs. It returns queued.
func (t *Tracker) enqueue(dir string, queued *job) *job {
	request, previousDone := &queued.request, t.lastJobDone
	queued.done, queued.recorded = make(chan struct{}), make(chan struct{})
	request.Owner, request.Seq, request.Limits = t.sessionName, t.session.GetInfo().LastSeq, hostapi.BuildPointLimits(t.registry.getPolicy())
	queued.directory, queued.requestTime = t.attachDirectory(dir), time.Now()
	queued.history = t.histories[dir]
	queued.turn, queued.endedCalls = t.list.Calls.Turn, t.list.Calls.listEnded(dir)
	work := func(ctx context.Context) {
		defer close(queued.recorded)
		if previousDone != nil {
			<-previousDone
		}
		result, err := t.registry.createPoint(ctx, queued.directory, queued.request)
		queued.point, queued.err, queued.pointTime = result.Point, err, time.Now().UTC()
		queued.notSaved = result.NotSaved
		t.finishJob(queued)
		close(queued.done)
		if err == nil {
			if err := t.recordChanges(ctx, queued); err != nil && ctx.Err() == nil {
				t.registry.options.Log.Error(err, "Cannot record who changed files", "session", t.sessionName, "directory", dir)
			}
		}
		t.session.Read(func() {
			if t.queuedCount--; t.session.GetInfo().HasEnded {
				queued.history.Release()
			}
		})
	}
	if t.queuedCount >= maxQueuedPoints || !t.registry.startJob(work) {
		queued.err = message.PointQueueFull.New(dir).AsError()
		close(queued.done)
		close(queued.recorded)
		return queued
	}
	t.lastJobDone = queued.recorded
	t.queuedCount++
	return queued
}

// wait returns the job's point once it is done.
func (j *job) wait(ctx context.Context) (restore.Point, error) {
	select {
	case <-j.done:
		return j.point, j.err
	case <-ctx.Done():
		return restore.Point{}, ctx.Err()
	}
}

// waitForJobs returns once the jobs that are queued now are done. The caller does not hold the lock.
func (t *Tracker) waitForJobs(ctx context.Context) error {
	var done <-chan struct{}
	if t.session.Read(func() { done = t.lastJobDone }); done == nil {
		return nil
	}
	select {
	case <-done:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// finishJob records the result of a job. The caller does not hold the lock.
func (t *Tracker) finishJob(finished *job) {
	request := finished.request
	isInTime := request.IsInTime == nil || request.IsInTime()
	apply := t.session.Update
	isAtStop := request.Reason == restore.ReasonTurnEnd && !request.FullScan
	if isInTime && (!finished.isBackground || request.Reason == restore.ReasonAfterCall || isAtStop) {
		apply = t.session.Stage // The agent's request commits, so that the agent waits for one write.
	}
	// If the journal fails, the session reports that, and the next pruning adopts the point.
	_ = apply(func() error {
		if finished.err == nil {
			dir := finished.directory.Dir()
			finished.authors = t.list.Calls.takeAuthors(dir, finished.endedCalls)
			t.recordTurnStart(finished, t.recordPoint(finished, isInTime))
			finished.running, finished.turnStartID = t.list.Calls.listRunning(dir, finished.nextCall.Number), t.list.TurnStarts[dir].PointID
		} else if finished.isBackground && request.Reason != restore.ReasonAfterCall {
			t.recordMissed(finished, finished.err)
		}
		return nil
	})
}

// recordPoint lists the job's point. It returns the id of the directory's previous point, or "" if there is none.
func (t *Tracker) recordPoint(finished *job, isInTime bool) (previousID string) {
	text, created, dir := t.registry.options.Text, finished.point, finished.directory.Dir()
	var previous hostapi.Point
	if points := t.list.ListIn(dir); len(points) > 0 {
		previous = points[len(points)-1]
	}
	if t.list.find(created.ID) == nil {
		if previous.Omitted.Count != created.Omitted.Count {
			for _, line := range created.Omitted.Describe(maxNamedOmissions) {
				t.session.LogActivity(text.SanitizeMessage(line))
			}
		}
		t.list.add(created, dir, text.MaskText)
		t.session.LogActivity(message.PointCreated.New(created.ShortID(), created.Describe()))
	}
	if listed := t.list.find(created.ID); isInTime {
		// What follows a point says more than what preceded it.
		if listed.EndSeq = finished.request.Seq; listed.Reason == restore.ReasonAfterCall && finished.request.Reason != restore.ReasonComparison {
			listed.Reason = finished.request.Reason
		}
	}
	return previous.ID
}

// recordTurnStart pins the first point of the job's turn in its directory. If calls of the turn preceded that point, as
// after Ward was down, the point with previousID takes its place.
func (t *Tracker) recordTurnStart(finished *job, previousID string) {
	dir, start := finished.directory.Dir(), TurnStart{TurnNumber: finished.turn.Number, PointID: finished.point.ID}
	if last, ok := t.list.TurnStarts[dir]; ok && last.TurnNumber == start.TurnNumber {
		return
	}
	if previousID != "" && slices.ContainsFunc(finished.authors, func(call OpenCall) bool { return call.Turn.Number == start.TurnNumber }) {
		start.PointID = previousID
	}
	if t.list.TurnStarts == nil {
		t.list.TurnStarts = map[string]TurnStart{}
	}
	if t.list.TurnStarts[dir] = start; start.TurnNumber > 0 {
		t.list.Pin(start.PointID, hostapi.PinTurnStart)
	}
}

func (t *Tracker) recordMissed(failed *job, err error) {
	missed, reason := &t.list.Missed, t.registry.options.Text.SanitizeMessage(message.FromError(err))
	if !reason.Equal(missed.GetReason()) {
		t.session.LogActivity(message.PointMissed.New(restore.DescribeReason(failed.request.Reason).WithCause(reason)))
	}
	missed.Count, missed.Seq, missed.Reason, missed.ReasonCodes = missed.Count+1, t.session.GetInfo().LastSeq, "", reason
	t.registry.schedulePruning(failed.directory)
}
