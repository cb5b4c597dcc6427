package host

import (
	"reflect"
	"sync"

	"wardcouncil.io/ward/internal/git"
	"wardcouncil.io/ward/internal/home/consent"
	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/message"
	"wardcouncil.io/ward/internal/paths"
)

// ClusterConnection tracks whether a host's cluster is reachable, and what the owner shares with it.
type ClusterConnection struct {
	env      *environment
	sessions *sessionRegistry
	outcomes *OutcomeService

	consentMu sync.Mutex
	// lastConsentError is the last error of the consent file that was logged.
	lastConsentError string
}

// SetOutage records why the managers are unreachable. With nil, the link is up.
func (c *ClusterConnection) SetOutage(err error) {
	c.env.linkError.Store(describeError(message.ClusterUnreachable, err))
}

// SetAPIError records why the host cannot use the API. With nil, it can.
func (c *ClusterConnection) SetAPIError(err error) {
	c.env.apiError.Store(describeError(message.ClusterAPIUnavailable, err))
}

func describeError(template message.Template1, err error) *message.Message {
	if err == nil {
		return nil
	}
	return new(template.New(err))
}

// GetClusterStatus returns the current status.
func (c *ClusterConnection) GetClusterStatus() hostapi.ClusterStatus {
	return hostapi.ClusterStatus{Remote: c.env.Remote, Error: c.env.getClusterError().String()}
}

// ReadConsent applies any change of the consent file to every session. A file that cannot be read shares nothing.
func (c *ClusterConnection) ReadConsent() {
	c.consentMu.Lock()
	defer c.consentMu.Unlock()
	grants, err := consent.Read(c.env.Home)
	if err == nil {
		c.lastConsentError = ""
	} else if err.Error() != c.lastConsentError {
		c.lastConsentError = err.Error()
		c.env.Log.Error(err, "Nothing is shared until the consent file is fixed")
	}
	if reflect.DeepEqual(c.env.grants.Load(), &grants) {
		return
	}
	if c.env.grants.Load() != nil {
		c.outcomes.Flush() // what happened while a session was shared stays with the team
	}
	c.env.grants.Store(&grants)
	for _, s := range c.sessions.list() {
		s.reevaluate()
	}
	c.outcomes.recordRevocations(grants.SelectOutcomeGrants())
}

// SetUnpublished records why a session's Session object could not be written. With nil, it was written.
func (h *Host) SetUnpublished(name string, err error) {
	_ = h.sessions.read(name, func(s *session) { s.sharing.publishError = describeError(message.SessionWriteFailed, err) }) // it may be deleted
}

// IsShared reports whether a session may be seen through the API and the link.
func (h *Host) IsShared(name string) bool { return h.Reviews.IsShared(name) }

// IsWorkspaceShared reports whether a workspace has a session that is shared.
func (h *Host) IsWorkspaceShared(workspace string) bool {
	return h.sessions.find(func(s *session) bool { return s.workspaceName == workspace && s.sharing.isShared() }) != nil
}

// IsDirectoryShared reports whether grants share dir, by its real path or its git remote.
func IsDirectoryShared(grants consent.Grants, dir string) bool {
	dir = paths.ResolveSymlinks(dir)
	var remote string
	if len(grants.Remotes) > 0 {
		remote, _ = git.ReadRemoteName(dir) // on error, no remote grant matches
	}
	return grants.AllowsSharing(dir, remote)
}
