package points

import (
	"cmp"
	"context"
	"slices"
	"time"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/evidence"
	"wardcouncil.io/ward/internal/host/loss"
	"wardcouncil.io/ward/internal/host/workspace"
	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/message"
	"wardcouncil.io/ward/internal/paths"
	"wardcouncil.io/ward/internal/restore"
	"wardcouncil.io/ward/internal/textutil"
	"wardcouncil.io/ward/internal/transcript"
)

// Parts of the policy's wait, in percent: for which a call's result waits for its point, and in which CallRequest.SavePaths are saved.
const resultWaitPercent, savePercent = 10, 80

// Session is what a Tracker needs of the session that owns it.
type Session interface {
	// Read runs read under the session's lock.
	Read(read func())
	// Stage runs change under the lock, on the open session. A later Update makes the change durable.
	Stage(change func() error) error
	// Update is Stage followed by a commit.
	Update(change func() error) error
	// HandleStep is called after each point, before the next is created. The caller does not hold the lock.
	HandleStep(ctx context.Context, step loss.Step)

	// The caller of these methods holds the lock.
	GetInfo() SessionInfo
	// OpenWorkspace returns the files of the current directory.
	OpenWorkspace() (*workspace.Workspace, error)
	LogActivity(text message.Message)
}

// SessionInfo is the state of a session that its points depend on.
type SessionInfo struct {
	// Dir is the session's current directory, and StartDir its first. Both have symbolic links resolved.
	Dir, StartDir string
	Workspace     string
	// LastSeq is the newest event, and ReviewedSeq the last one that every advisor has processed.
	LastSeq, ReviewedSeq int64
	HasEnded             bool
}

// Tracker creates one session's points, one at a time and in the order of their requests.
// The session's lock guards its fields. Each exported method says whether its caller holds that lock.
type Tracker struct {
	registry    *Registry
	session     Session
	sessionName string
	list        *List

	// directories has each directory in which the session has, or has requested, a point. It is keyed by path.
	directories map[string]*directory
	// histories has the same keys.
	histories map[string]*directoryHistory
	// lastJobDone is closed when all queued jobs are done. It is nil before the first.
	lastJobDone <-chan struct{}
	queuedCount int
	// callCount counts the calls that may change files and were allowed to run.
	callCount int64
	// resultJob is the newest job that follows a call's result.
	resultJob *job
}

// NewTracker returns the Tracker of a session, which stores its points in list.
func (r *Registry) NewTracker(sessionName string, session Session, list *List) *Tracker {
	return &Tracker{
		registry: r, session: session, sessionName: sessionName, list: list,
		directories: map[string]*directory{}, histories: map[string]*directoryHistory{},
	}
}

// HandleLoad must be called, with the lock held, after the list has been loaded from the journal.
func (t *Tracker) HandleLoad() {
	startDir := t.session.GetInfo().StartDir
	for index := range t.list.Points {
		point := &t.list.Points[index]
		if point.Path == "" {
			point.Path = startDir // as stored by a release in which a session had one directory
		}
		t.attachDirectory(point.Path)
	}
	if t.list.Missed.Count > 0 {
		t.attachDirectory(startDir)
	}
}

func (t *Tracker) attachDirectory(path string) *directory {
	if t.directories[path] == nil {
		t.directories[path] = t.registry.getDirectory(path)
		t.histories[path] = &directoryHistory{Log: t.registry.getHistoryStore().OpenLog(t.sessionName, path), points: map[string]restore.Point{}}
	}
	return t.directories[path]
}

// HandleEvents requests the points that events call for: at the start of the session, in a directory that it has entered,
// at the start and end of a turn, and after a call. The caller holds the lock.
func (t *Tracker) HandleEvents(events []transcript.Event) {
	policy, isEnabled := t.registry.options.GetPolicy()
	if !isEnabled {
		return
	}
	info, calls := t.session.GetInfo(), &t.list.Calls
	var boundary restore.Request
	var hasResult bool
	seenKeys := map[string]bool{}
	for _, event := range events {
		if event.Key != "" && seenKeys[event.Key] {
			continue
		}
		if seenKeys[event.Key] = true; !event.Inherited {
			calls.observe(event, cmp.Or(event.Dir, info.StartDir), t.registry.options.Text.MaskText)
		}
		switch event.Type {
		case transcript.TurnStart, transcript.User:
			boundary = restore.Request{Reason: restore.ReasonTurnStart}
		case transcript.Stop, transcript.TurnEnd:
			boundary = restore.Request{Reason: restore.ReasonTurnEnd, FullScan: event.Type == transcript.TurnEnd}
		case transcript.ToolResult:
			boundary, hasResult = restore.Request{}, true // files may have changed since the turn boundary
		default:
		}
	}
	// The point after a call separates its changes from those that anyone else makes next.
	isCallPointDue := boundary.Reason != "" || info.HasEnded || hasResult && v1alpha1.IsEnabled(policy.BeforeChanges)
	if t.directories[info.Dir] == nil && !info.HasEnded {
		boundary.Reason = restore.ReasonSessionStart
		t.attachDirectory(info.Dir)
	}
	for dir := range t.directories {
		hasEndedCall := len(calls.listEnded(dir)) > 0
		isInTurn := boundary.Reason == restore.ReasonTurnEnd && t.list.TurnStarts[dir].TurnNumber == calls.Turn.Number
		var queued *job
		if boundary.Reason != "" && (dir == info.Dir || isInTurn) {
			queued = t.enqueueInBackground(dir, boundary)
		} else if isCallPointDue && hasEndedCall {
			queued = t.enqueueInBackground(dir, restore.Request{Reason: restore.ReasonAfterCall})
		}
		if queued != nil && hasEndedCall {
			t.resultJob = queued
		}
	}
}

func (t *Tracker) enqueueInBackground(dir string, request restore.Request) *job {
	callCount := t.callCount
	request.IsInTime = func() (isInTime bool) {
		t.session.Read(func() { isInTime = t.callCount == callCount })
		return isInTime
	}
	return t.enqueue(dir, &job{request: request, isBackground: true})
}

// WaitForResultPoint waits briefly for the point after a call's result, so that the point holds no later change.
// The caller does not hold the lock.
func (t *Tracker) WaitForResultPoint() {
	var queued *job
	t.session.Read(func() { queued, t.resultJob = t.resultJob, nil })
	if queued != nil {
		select {
		case <-queued.recorded:
		case <-time.After(t.registry.getPolicy().Wait.Duration.Duration*resultWaitPercent/100 - time.Since(queued.requestTime)):
		}
	}
}

// CallRequest describes a tool call that is about to run.
type CallRequest struct {
	ID, Tool string
	Action   transcript.Action
	// Dirs are the directories in which the call may write. The default is the session's current directory.
	Dirs []string
	// SavePaths are the absolute paths that the call may destroy. Each is saved in the point of the directory that holds it.
	SavePaths []string
	// StartTime is when the agent started to wait.
	StartTime time.Time
}

// CreateBeforeCall creates a point of each of call.Dirs before a call that may change files. It returns the id of the first,
// or "" if there is none within the policy's wait. The caller does not hold the lock, and commits afterwards.
func (t *Tracker) CreateBeforeCall(ctx context.Context, call CallRequest) (id string, err error) {
	policy, isEnabled := t.registry.options.GetPolicy()
	if !canChangeFiles(call.Action) || !isEnabled {
		return "", nil
	}
	// The jobs outlive this call. By then waitCtx has ended, unless the point was in time.
	waitCtx, cancel := context.WithDeadline(ctx, call.StartTime.Add(policy.Wait.Duration.Duration))
	defer cancel()
	isRestore, mask := restore.IsRestoreCommand(call.Action.Command), t.registry.options.Text.MaskText
	request := restore.Request{
		Reason:   restore.ReasonToolPrefix + textutil.TruncateToLine(mask(call.Tool), maxToolRunes),
		FullScan: isRestore, IsInTime: func() bool { return waitCtx.Err() == nil },
		SaveDeadline: call.StartTime.Add(policy.Wait.Duration.Duration * savePercent / 100),
	}
	var jobs []*job
	var callNumber int64
	if err := t.session.Stage(func() error {
		dirs := resolveDirectories(call.Dirs, t.session.GetInfo().Dir)
		next := t.list.Calls.prepare(call.ID, call.Tool, call.Action, dirs, mask)
		callNumber = next.Number
		for _, dir := range dirs {
			if v1alpha1.IsEnabled(policy.BeforeChanges) || isRestore || t.directories[dir] == nil {
				request.SavePaths = slices.DeleteFunc(slices.Clone(call.SavePaths), func(path string) bool { return !paths.Contains(dir, path) && !paths.Contains(path, dir) })
				jobs = append(jobs, t.enqueue(dir, &job{request: request, nextCall: next}))
			}
		}
		return nil
	}); err != nil {
		return "", err
	}
	pointErrors := make([]error, len(jobs))
	for index, queued := range jobs {
		select {
		case <-queued.done:
			pointErrors[index] = queued.err
		case <-waitCtx.Done():
		}
		if pointErrors[index] == nil && waitCtx.Err() != nil {
			pointErrors[index] = message.PointTimedOut.New(policy.Wait.Duration.Duration).AsError()
		}
	}
	for _, queued := range jobs {
		if call.Action.Kind == transcript.KindShell && evidence.FindWriteScope(call.Action.Command, queued.directory.Dir(), paths.ResolveSymlinks) == nil {
			t.registry.waitForBorrowedObjects(queued.directory, request.SaveDeadline) // a script may delete .git
		}
	}
	if len(jobs) > 0 && pointErrors[0] == nil {
		id = jobs[0].point.ID
	}
	return id, t.session.Stage(func() error {
		t.callCount++
		t.list.Calls.markRunning(callNumber)
		for index, queued := range jobs {
			if pointErrors[index] != nil {
				t.recordMissed(queued, pointErrors[index])
				t.list.Missed.NotificationPending = true
			} else if isRestore {
				t.list.Pin(queued.point.ID, hostapi.PinRestore)
			}
		}
		return nil
	})
}

// resolveDirectories returns the distinct real paths of dirs, or defaultDir if there are none.
func resolveDirectories(dirs []string, defaultDir string) (resolved []string) {
	for _, dir := range dirs {
		if dir = paths.ResolveSymlinks(dir); !slices.Contains(resolved, dir) {
			resolved = append(resolved, dir)
		}
	}
	if len(resolved) == 0 {
		return []string{defaultDir}
	}
	return resolved
}
