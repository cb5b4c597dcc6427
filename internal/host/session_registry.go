package host

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"wardcouncil.io/ward/internal/home"
	"wardcouncil.io/ward/internal/host/journal"
	"wardcouncil.io/ward/internal/host/points"
	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/link"
)

const (
	journalSuffix = ".db"
	// maxOpenSessions bounds the sessions whose journals are open at once.
	maxOpenSessions = 2000
)

// sessionRegistry holds a host's sessions by name.
type sessionRegistry struct {
	env *environment

	mu     sync.Mutex
	byName map[string]*session
}

// loadAll reads the state of every journal. It must be called before the registry is shared.
func (r *sessionRegistry) loadAll() error {
	if err := os.MkdirAll(r.env.Home.Journals(), 0o700); err != nil {
		return err
	}
	entries, err := os.ReadDir(r.env.Home.Journals())
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name(), journalSuffix); ok {
			s := newSession(r.env, name)
			if s.journalErr = s.loadSavedState(); s.journalErr != nil {
				r.env.Log.Error(s.journalErr, "Cannot read a session", "session", name)
			}
			r.byName[name] = s
		}
	}
	return nil
}

func (r *sessionRegistry) listNames() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Sorted(maps.Keys(r.byName))
}

func (r *sessionRegistry) list() []*session {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Collect(maps.Values(r.byName))
}

func (r *sessionRegistry) listPointTrackers() (trackers []*points.Tracker) {
	for _, s := range r.list() {
		trackers = append(trackers, s.points)
	}
	return trackers
}

// get returns the session with name, or link.ErrNoSession.
func (r *sessionRegistry) get(name string) (*session, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if s := r.byName[name]; s != nil {
		return s, nil
	}
	return nil, link.ErrNoSession
}

// read runs read on the locked session with name.
func (r *sessionRegistry) read(name string, read func(*session)) error {
	s, err := r.get(name)
	if err == nil {
		s.read(func() { read(s) })
	}
	return err
}

// find returns any session that filter accepts, or nil. It calls filter with the session locked.
func (r *sessionRegistry) find(filter func(*session) bool) *session {
	for _, s := range r.list() {
		var isMatch bool
		if s.read(func() { isMatch = filter(s) }); isMatch {
			return s
		}
	}
	return nil
}

func (r *sessionRegistry) getOrCreate(info hostapi.Session) (*session, error) {
	switch {
	case info.Agent == "" || len(info.Agent) > 32:
		return nil, fmt.Errorf("%w: session.agent must have 1 to 32 characters", hostapi.ErrInvalid)
	case info.ID == "" || len(info.ID) > 256:
		return nil, fmt.Errorf("%w: session.id must have 1 to 256 characters", hostapi.ErrInvalid)
	case !filepath.IsAbs(info.Dir) || len(info.Dir) > 4096:
		return nil, fmt.Errorf("%w: session.dir must be an absolute path", hostapi.ErrInvalid)
	}
	name := home.BuildSessionName(r.env.Name, info.Agent, info.ID)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.byName[name] == nil {
		if openCount := r.env.openJournalCount.Load(); openCount >= maxOpenSessions {
			return nil, fmt.Errorf("cannot create session %q: %d sessions are open, limit is %d", name, openCount, maxOpenSessions)
		}
		r.byName[name] = newSession(r.env, name)
	}
	return r.byName[name], nil
}

// deleteIf deletes s with its journal and points if shouldDelete is true. It holds the session's lock throughout, so a
// session that is resumed meanwhile is safe.
func (r *sessionRegistry) deleteIf(s *session, shouldDelete func() bool) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	// Once s is deleted, a new session may have its name and its file.
	if s.isDeleted || !shouldDelete() {
		return nil
	}
	s.close()
	if err := journal.Remove(s.journalPath); err != nil {
		return err
	}
	s.isDeleted = true
	if err := s.reviewLogs.DeleteAll(); err != nil {
		r.env.Log.Error(err, "Cannot delete a session's stored reviews", "session", s.name)
	}
	s.points.DeleteAll()
	r.mu.Lock()
	delete(r.byName, s.name)
	r.mu.Unlock()
	s.notifyWaiters()
	return nil
}
