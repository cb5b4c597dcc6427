package host

import (
	"context"
	"errors"
	"path/filepath"
	"sync"
	"time"

	"wardcouncil.io/ward/internal/home"
	"wardcouncil.io/ward/internal/host/checks"
	"wardcouncil.io/ward/internal/host/journal"
	"wardcouncil.io/ward/internal/host/points"
	"wardcouncil.io/ward/internal/host/reviewlog"
	"wardcouncil.io/ward/internal/link"
)

var errClosed = errors.New("the host is shutting down")

// session is one conversation with an agent. Its state is always in memory. Its journal is open only while it is in use.
type session struct {
	env         *environment
	name        string
	journalPath string
	reviewLogs  *reviewlog.Store

	// mu guards the remaining fields, and the components.
	mu            sync.Mutex
	state         state
	workspaceName string

	activity *activityLog
	sharing  *sharingState
	advisors *advisorTracker
	files    *sessionFiles
	dirs     *directoryTracker
	rules    *ruleEngine
	risks    *riskGuard
	delivery *deliveryQueue
	points   *points.Tracker
	checks   *checks.Tracker
	outcomes outcomeTracker
	analysis analysis

	// store is nil while the session is closed.
	store             *stateStore
	journalErr        error
	journalErrorCount int
	isDeleted         bool
	lastUsed          time.Time
	// changed is closed and replaced, and revision incremented, at each change.
	changed  chan struct{}
	revision int64
}

func newSession(env *environment, name string) *session {
	s := &session{
		env: env, name: name, journalPath: filepath.Join(env.Home.Journals(), name+journalSuffix),
		reviewLogs: reviewlog.NewStore(env.Home.Path("reviews/" + name)),
		changed:    make(chan struct{}), lastUsed: env.Now(),
	}
	s.activity = &activityLog{lines: &s.state.Activity, sessionName: name, now: env.Now}
	s.sharing = &sharingState{env: env, state: &s.state, onGracePeriodEnd: s.reevaluate}
	s.advisors = &advisorTracker{env: env, state: &s.state, activity: s.activity, sharing: s.sharing}
	s.files = &sessionFiles{env: env, state: &s.state, sharing: s.sharing}
	s.dirs = &directoryTracker{env: env, state: &s.state, activity: s.activity}
	s.points = env.points.NewTracker(name, pointSession{s}, &s.state.restorePoints)
	s.checks = env.checks.NewTracker(checkSession{pointSession{s}}, s.points, &s.state.Checks)
	s.rules = &ruleEngine{env: env, state: &s.state, activity: s.activity, checks: s.checks}
	s.risks = &riskGuard{env: env, state: &s.state, activity: s.activity, rules: s.rules}
	s.delivery = &deliveryQueue{
		env: env, state: &s.state, activity: s.activity, advisors: s.advisors, files: s.files, checks: s.checks,
		appendEvents: s.appendEvents, onTimer: s.reevaluate,
	}
	return s
}

// withLock runs run under the lock, without opening the journal. Only the lifecycle uses it directly: to reevaluate,
// close or delete the session.
func (s *session) withLock(run func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	run()
}

// read is withLock for a callback that changes nothing.
func (s *session) read(read func()) { s.withLock(read) }

// stage runs change under the lock on the open session, without committing.
func (s *session) stage(change func() error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.open(); err != nil {
		return err
	}
	return change()
}

// update runs change under the lock on the open session, and commits. A change that returns an error must have changed nothing.
func (s *session) update(change func() error) error {
	return s.stage(func() error {
		if err := change(); err != nil {
			return err
		}
		return s.commit()
	})
}

// commit computes the messages that are due, saves the state, and only then sends them.
func (s *session) commit() error {
	s.advisors.ensureRecords()
	if err := s.delivery.queueDueMessages(); err != nil {
		return err
	}
	s.updateOutcomes()
	hasWritten, err := s.store.save(&s.state, s.journalErr != nil) // only a write shows that an error is over
	if err != nil {
		return s.handleJournalError(err)
	}
	s.journalErr = nil
	s.delivery.sendCommands()
	s.logAuditRecords()
	if hasWritten {
		s.notifyWaiters()
	}
	return nil
}

// reevaluate recomputes the active advisors, the sharing and the due messages, after a timer has fired or the Config or
// the consent has changed. It does not open a closed session. The caller does not hold the lock.
func (s *session) reevaluate() {
	s.readCitedFiles()
	s.withLock(func() {
		s.refreshDerivedState()
		if s.store != nil && !s.env.isClosed.Load() {
			_ = s.commit() // an error is kept in journalErr
		}
		s.notifyWaiters()
	})
}

// refreshDerivedState recomputes what depends on the session's directory, the Config and the consent.
func (s *session) refreshDerivedState() {
	if s.workspaceName == "" && s.state.Info.Dir != "" {
		s.workspaceName = home.BuildWorkspaceName(s.env.Name, s.state.Info.Dir)
	}
	s.advisors.refresh(s.workspaceName)
	s.sharing.refresh()
}

// loadSavedState reads the state at startup. It leaves the session closed, unless a crash left events to apply.
func (s *session) loadSavedState() error {
	file, err := journal.Open(s.journalPath, s.env.Replay)
	if err != nil {
		return err
	}
	lastSeq := file.LastSeq()
	s.state, err = newStateStore(file).load()
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	s.refreshDerivedState()
	s.points.HandleLoad()
	if lastSeq == s.state.LastAppliedSeq && s.state.FirstUnanalyzedSeq == 0 {
		return nil
	}
	return s.update(func() error { return nil })
}

// open opens the journal if it is closed. After an error the session stays closed, with the error in journalErr.
func (s *session) open() error {
	switch s.lastUsed = s.env.Now(); {
	case s.isDeleted:
		return link.ErrNoSession
	case s.env.isClosed.Load():
		return errClosed
	case s.store != nil:
		return nil
	}
	if err := s.load(); err != nil {
		return s.handleJournalError(err)
	}
	return nil
}

// load replaces the state with the stored one, and replays the events to rebuild what is not stored.
func (s *session) load() error {
	file, err := journal.Open(s.journalPath, s.env.Replay)
	if err != nil {
		return err
	}
	s.store = newStateStore(file)
	s.env.openJournalCount.Add(1)
	loaded, err := s.store.load()
	if err != nil {
		return err
	}
	s.state = loaded
	s.activity.clearCache()
	s.refreshDerivedState()
	s.points.HandleLoad()
	s.rules.reset()
	s.checks.Reset()
	s.risks.reset()
	return s.replayJournal()
}

// close saves the state unless the journal has failed, and releases the session's files and caches.
func (s *session) close() {
	if s.store == nil {
		return
	}
	var err error
	if s.journalErr == nil {
		_, err = s.store.save(&s.state, true)
	}
	if err = errors.Join(err, s.files.close(), s.store.journal.Close()); err != nil {
		s.env.Log.Error(err, "Cannot close a session", "session", s.name)
	}
	s.store = nil
	s.analysis.endReplay()
	s.activity.clearCache()
	s.delivery.reset()
	s.rules.release()
	s.checks.Cancel()
	s.checks.Reset()
	s.risks.release()
	s.state.FindingStore.ClearFeatureCache()
	s.env.openJournalCount.Add(-1)
}

// handleJournalError discards what is not saved, so that the next use starts again from the disk. It returns err.
func (s *session) handleJournalError(err error) error {
	isNew := s.journalErr == nil || s.journalErr.Error() != err.Error()
	s.journalErr = err
	s.journalErrorCount++
	s.close()
	if isNew {
		s.env.Log.Error(err, "A session's journal failed", "session", s.name)
		s.notifyWaiters()
	}
	return err
}

// notifyWaiters wakes every waitUntil on the session, and every WatchSessions.
func (s *session) notifyWaiters() {
	s.revision++
	close(s.changed)
	s.changed = make(chan struct{})
	s.env.changes.notify(s.name)
}

// waitUntil returns once isReady is true, or timeout fires if it is not nil. It calls isReady under the lock.
// The caller does not hold the lock.
func (s *session) waitUntil(ctx context.Context, timeout <-chan time.Time, isReady func() bool) error {
	for {
		var isDone bool
		var changed <-chan struct{}
		s.read(func() { isDone, changed = s.isDeleted || s.env.isClosed.Load() || isReady(), s.changed })
		if isDone {
			return nil
		}
		select {
		case <-changed:
		case <-timeout:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// updateAndGetRevision is update for a caller that then waits for the next change, which its own commit is not.
func (s *session) updateAndGetRevision(change func() error) (revision int64, err error) {
	err = s.stage(func() error {
		if err := change(); err != nil {
			return err
		}
		err := s.commit()
		revision = s.revision
		return err
	})
	return revision, err
}
