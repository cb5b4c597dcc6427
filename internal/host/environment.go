package host

import (
	"sync/atomic"
	"time"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/advice"
	"wardcouncil.io/ward/internal/home/consent"
	"wardcouncil.io/ward/internal/host/checks"
	"wardcouncil.io/ward/internal/host/points"
	"wardcouncil.io/ward/internal/message"
)

// environment is what all sessions of a host share. It gives no access to another session, and is safe for concurrent use.
type environment struct {
	Options
	startedAt time.Time
	sanitizer sanitizer
	points    *points.Registry
	checks    *checks.Service
	shims     shimRegistry
	changes   changeNotifier
	retention retentionClock
	declines  projectDeclineRegistry

	credentials credentialScanner

	config atomic.Pointer[Config]
	// grants is what the owner shares with the cluster. It is nil until it has been read.
	grants atomic.Pointer[consent.Grants]
	// linkError and apiError are nil while the link and the host's controllers work.
	linkError, apiError atomic.Pointer[message.Message]

	openJournalCount atomic.Int64
	isClosed         atomic.Bool
}

func newEnvironment(options Options) *environment {
	env := &environment{Options: options, startedAt: options.Now(), sanitizer: sanitizer{options.Masker}, credentials: newCredentialScanner(options.Masker)}
	env.declines.home, env.declines.matchers = options.Home, map[[2]string]*advice.Finding{}
	env.config.Store(&options.Config)
	return env
}

func (e *environment) getCouncil() *v1alpha1.CouncilSpec { return &e.config.Load().Council }

func (e *environment) isEnabled() bool { return v1alpha1.IsEnabled(e.getCouncil().Enabled) }

func (e *environment) isCompletionGateEnabled() bool {
	return v1alpha1.IsEnabled(e.getCouncil().CompletionGate.Enabled)
}

// isPastRetention reports whether the Council's retention period is over for something that ended at endedAt.
func (e *environment) isPastRetention(endedAt time.Time) bool {
	return e.retention.advance(e.Now()).Sub(endedAt) > e.getCouncil().Retention.Duration.Duration
}

// getClusterError returns why no session can reach the cluster, or nil.
func (e *environment) getClusterError() message.Message {
	for _, reason := range []*message.Message{e.apiError.Load(), e.linkError.Load()} {
		if reason != nil {
			return *reason
		}
	}
	return nil
}
