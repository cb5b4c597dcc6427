package host

import (
	"context"
	"time"

	"github.com/go-logr/logr"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/diff"
	"wardcouncil.io/ward/internal/home"
	"wardcouncil.io/ward/internal/host/checks"
	"wardcouncil.io/ward/internal/host/points"
	"wardcouncil.io/ward/internal/memory"
	"wardcouncil.io/ward/internal/model/agentcli"
	"wardcouncil.io/ward/internal/outcome/store"
	"wardcouncil.io/ward/internal/redact"
)

const sweepInterval = 5 * time.Second

// Options configure a Host.
type Options struct {
	Home home.Dir
	// Name is the machine's name in the API.
	Name   string
	Masker *redact.Masker
	Log    logr.Logger
	// Config applies until the first call of Configure.
	Config Config
	// Replay is true if the sessions are recordings: nothing has to be durable, and no agent is connected.
	Replay bool
	// RecordedDir is the directory in which a replayed session ran, perhaps on another machine.
	RecordedDir string
	// BranchChanges, if not nil, is the diff of every review of a replay. Its paths are relative to the session's directory.
	BranchChanges []diff.Input
	// Remote is true if the API and the reviewers are in a cluster, which gets only what the owner has shared.
	Remote bool
	// ClusterKey identifies the cluster and the team, if Remote is true. Outcomes that were shared with one never go to another.
	ClusterKey string
	// Logins runs the user's signed-in programs. It defaults to those that are allowed in Home.
	Logins *agentcli.Logins
	// Now defaults to time.Now.
	Now func() time.Time
}

// Host holds one machine's sessions, and serves the agents' shims and the local CLI.
type Host struct {
	Options
	// Reviews serves the link to the manager.
	Reviews *ReviewService
	// Points holds the directories that have restore points.
	Points *points.Registry
	// Cluster tracks the connection to a cluster, and what the owner shares with it.
	Cluster *ClusterConnection
	// Outcomes keeps the sessions' outcomes beyond their journals.
	Outcomes *OutcomeService
	// Engines are the markdown and stdio engines.
	Engines memory.Pool
	// SharedEngines are the Qdrant and HTTP engines, if their keys are in this process. Set it before serving.
	SharedEngines *memory.Pool

	env      *environment
	sessions *sessionRegistry
}

// New returns a Host with the sessions of earlier runs. A journal that cannot be read is reported in its session's status.
func New(options Options) (*Host, error) {
	if options.Now == nil {
		options.Now = time.Now
	}
	if options.Logins == nil {
		options.Logins = agentcli.NewLogins(options.Home)
	}
	env := newEnvironment(options)
	h := &Host{Options: options, env: env, sessions: &sessionRegistry{env: env, byName: map[string]*session{}}}
	h.Reviews = &ReviewService{env: env, sessions: h.sessions, engines: &h.Engines}
	h.Outcomes = &OutcomeService{Store: store.New(options.Home), env: env, sessions: h.sessions}
	h.Cluster = &ClusterConnection{env: env, sessions: h.sessions, outcomes: h.Outcomes}
	h.Points = points.NewRegistry(points.Options{
		Home: options.Home, HostName: options.Name, Log: options.Log, Now: options.Now, Text: env.sanitizer,
		IsExpired: env.isPastRetention, ListTrackers: h.sessions.listPointTrackers,
		GetPolicy: func() (v1alpha1.RestorePointPolicy, bool) {
			policy := env.getCouncil().RestorePoints
			return policy, !options.Replay && env.isEnabled() && v1alpha1.IsEnabled(policy.Enabled)
		},
	})
	env.points = h.Points
	env.checks = checks.NewService(checks.Options{Home: options.Home, Masker: options.Masker, Text: env.sanitizer, ResolvePolicy: env.resolvePolicy})
	h.Engines.Open, h.Engines.Mask = h.openEngine, h.Masker.MaskText
	if err := h.sessions.loadAll(); err != nil {
		return nil, err
	}
	env.retention.load(h.Home.Path("clock"), h.Log, h.Now())
	return h, nil
}

// Configure replaces the configuration. It applies at once to live sessions.
func (h *Host) Configure(config Config) {
	h.Outcomes.recordOverrides(h.env.config.Swap(&config), &config)
	for _, s := range h.sessions.list() {
		s.reevaluate()
	}
}

// Run calls Sweep periodically until ctx ends.
func (h *Host) Run(ctx context.Context) {
	ticker := time.NewTicker(sweepInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			h.Sweep()
		}
	}
}

// Sweep ends abandoned sessions, deletes those past the Council's retention, closes idle journals, saves outcomes and prunes points.
func (h *Host) Sweep() {
	now := h.Now()
	h.env.retention.advance(now)
	for _, s := range h.sessions.list() {
		s.retryFailedJournal(now)
		h.catchUpDisconnected(s)
		s.endIf(func() bool { return s.isAbandoned(now) })
		s.closeIfIdle(now)
		var hasProjectChanged bool
		if s.read(func() { hasProjectChanged = s.advisors.hasProjectChanged() }); hasProjectChanged {
			s.reevaluate()
		}
		if err := h.Outcomes.deleteSessionIf(s, s.isExpired); err != nil {
			h.Log.Error(err, "Cannot delete an expired session", "session", s.name)
		}
	}
	h.Outcomes.sweep(now)
	h.Points.Sweep()
}

// Close releases all files. The sessions do not end: they continue when Ward starts again.
func (h *Host) Close() {
	h.env.isClosed.Store(true)
	defer h.Engines.Close()
	h.env.checks.Close()
	h.Points.Close()
	for _, s := range h.sessions.list() {
		s.withLock(func() {
			s.close()
			s.notifyWaiters()
		})
	}
}

// DeleteSession deletes a session and its journal. It does nothing if there is no such session.
func (h *Host) DeleteSession(name string) error {
	s, err := h.sessions.get(name)
	if err != nil {
		return nil //nolint:nilerr // it is already deleted
	}
	s.recordDeletion()
	return h.Outcomes.deleteSessionIf(s, func() bool { return true })
}

// ListSessionNames returns the names of all sessions, sorted.
func (h *Host) ListSessionNames() []string { return h.sessions.listNames() }

// FindWorkspaceDirectory returns the directory of a Workspace in which a local session has run, or the CLI has created a point.
func (h *Host) FindWorkspaceDirectory(workspace string) (dir string, ok bool) {
	s := h.sessions.find(func(s *session) bool {
		dir = s.state.Info.Dir
		return dir != "" && s.workspaceName == workspace
	})
	if s != nil {
		return dir, true
	}
	return h.Points.FindManualDirectory(workspace)
}
