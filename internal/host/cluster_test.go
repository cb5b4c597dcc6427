package host

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/home/consent"
	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/message"
)

// newRemoteFixture returns the host of an unreachable cluster, with an agent whose stops would wait.
func newRemoteFixture(t *testing.T) *fixture {
	f := newFixture(t, "security")
	f.Close()
	f.options.Remote, f.info.CanWakeAgent = true, false
	f.start()
	f.Cluster.SetOutage(errors.New("no route"))
	return f
}

func (f *fixture) setGrants(grants consent.Grants) {
	for i, directory := range grants.Directories {
		grants.Directories[i], _ = filepath.EvalSymlinks(directory)
	}
	require.NoError(f.t, consent.Update(f.Home, func(saved *consent.Grants) error { *saved = grants; return nil }))
	f.Cluster.ReadConsent()
}

func (f *fixture) createSession(id, dir string, ended bool) string {
	name, err := f.Ingest(hostapi.Batch{Session: hostapi.Session{Agent: "dsh", ID: id, Dir: dir}, Ended: ended})
	require.NoError(f.t, err)
	return name
}

func TestStopDoesNotWaitForUnreachableCluster(t *testing.T) {
	f := newRemoteFixture(t)
	f.sendEvents(newUserEvent("go"))
	decision, err := f.DecideStop(t.Context(), hostapi.Batch{Session: f.info})
	require.NoError(t, err)
	assert.Equal(t, "Ward: work is left unreviewed: "+message.WorkspaceNotShared.New().String(), decision.Notice)

	f.setGrants(consent.Grants{Directories: []string{f.info.Dir}})
	advisor := f.getDetails().Advisors[0]
	assert.Equal(t, v1alpha1.AdvisorWaiting, advisor.State)
	assert.Equal(t, "the cluster is unreachable: no route", advisor.Message)
	assert.Positive(t, advisor.Backlog)
	reason := message.ReviewPending.New(message.ClusterUnreachable.New(message.Verbatim("no route")))
	assert.Equal(t, []hostapi.UnreviewedRange{{Advisor: "security", EndSeq: advisor.Backlog, Reason: "not yet: " + advisor.Message, ReasonCodes: reason}}, f.getDetails().ListUnreviewedRanges())

	f.Cluster.SetOutage(nil)
	assert.Equal(t, message.NoManagerAttached.New().String(), f.getDetails().Advisors[0].Message)
	f.Reviews.SetReviewersAttached(f.name, true)
	assert.Equal(t, v1alpha1.AdvisorWatching, f.getDetails().Advisors[0].State)
}

func TestSharingExcludesSessionsThatEndedEarlier(t *testing.T) {
	f := newRemoteFixture(t)
	earlier := f.createSession("earlier", f.info.Dir, true)
	f.setGrants(consent.Grants{Directories: []string{f.info.Dir}})
	later := f.createSession("later", f.info.Dir, true)
	f.Close()
	f.start()
	f.Cluster.ReadConsent()
	assert.False(t, f.IsShared(earlier))
	assert.True(t, f.IsShared(later))

	require.NoError(t, os.WriteFile(consent.GetPath(f.Home), []byte("folders: {"), 0o600))
	f.Cluster.ReadConsent()
	assert.False(t, f.IsShared(later), "a broken file shares nothing")
}

func TestSharingMatchesRealPathOrRemote(t *testing.T) {
	f, elsewhere, clone := newRemoteFixture(t), t.TempDir(), t.TempDir()
	inside := filepath.Join(f.info.Dir, "shortcut")
	require.NoError(t, os.Symlink(elsewhere, inside))
	require.NoError(t, exec.Command("git", "-C", clone, "init").Run())
	require.NoError(t, exec.Command("git", "-C", clone, "remote", "add", "origin", "git@example.com:acme/shop.git").Run())
	f.setGrants(consent.Grants{Directories: []string{f.info.Dir}, Remotes: []string{"example.com/acme"}})
	assert.False(t, f.IsShared(f.createSession("linked", inside, false)))
	assert.True(t, f.IsShared(f.createSession("cloned", clone, false)))
}

func TestSharingExcludesSessionThatEndedWhileRevoked(t *testing.T) {
	f := newRemoteFixture(t)
	f.setGrants(consent.Grants{Directories: []string{f.info.Dir}})
	name := f.createSession("once shared", f.info.Dir, false)
	require.True(t, f.IsShared(name))
	f.setGrants(consent.Grants{})
	require.False(t, f.IsShared(name))
	f.createSession("once shared", f.info.Dir, true)
	f.setGrants(consent.Grants{Directories: []string{f.info.Dir}})
	assert.False(t, f.IsShared(name))
}

func TestWaitReasonReportsPublishError(t *testing.T) {
	f := newRemoteFixture(t)
	f.sendEvents(newUserEvent("go"))
	f.setGrants(consent.Grants{Directories: []string{f.info.Dir}})
	f.Cluster.SetOutage(nil)
	f.SetUnpublished(f.name, errors.New("exceeded quota"))
	assert.Equal(t, "cannot write the Session: exceeded quota", f.getDetails().Advisors[0].Message)
	f.Cluster.SetAPIError(errors.New("expired"))
	assert.Equal(t, hostapi.ClusterStatus{Remote: true, Error: "the cluster's API is unavailable: expired"}, f.Cluster.GetClusterStatus())
	assert.Equal(t, f.Cluster.GetClusterStatus().Error, f.getDetails().Advisors[0].Message)
}
