package host

import (
	"errors"
	"os/exec"
	"slices"
	"testing"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/home"
	"wardcouncil.io/ward/internal/host"
	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/manifest"
	"wardcouncil.io/ward/internal/redact"
	"wardcouncil.io/ward/test/testapi/controllertest"
)

func TestPlacementFollowsChangeOfGitRemote(t *testing.T) {
	dir := t.TempDir()
	runGit := func(args ...string) {
		t.Helper()
		output, err := exec.CommandContext(t.Context(), "git", append([]string{"-C", dir}, args...)...).CombinedOutput()
		require.NoError(t, err, string(output))
	}
	runGit("init")
	runGit("remote", "add", "origin", "git@example.com:other/shop.git")

	h, err := host.New(host.Options{Home: home.Dir(t.TempDir()), Name: "test", Masker: redact.New(), Log: logr.Discard(), Config: host.Config{Council: manifest.GetDefaultCouncil()}})
	require.NoError(t, err)
	t.Cleanup(h.Close)
	env := controllertest.Start(t)
	env.StartManager(func(mgr ctrl.Manager) error {
		connection := Connection{Client: mgr.GetClient(), Namespace: env.Namespace, HostName: "test"}
		return errors.Join(
			(&ConfigReconciler{Connection: connection, Configure: h.Configure}).SetupWithManager(mgr),
			(&SessionPublisher{Connection: connection, Host: h}).SetupWithManager(mgr),
			(&WorkspaceReconciler{Connection: connection, Host: h, Points: h.Points}).SetupWithManager(mgr),
		)
	})
	workspace := &v1alpha1.Workspace{ObjectMeta: env.BuildMeta(home.BuildWorkspaceName("test", dir))}
	startSession := func(id string) *v1alpha1.Session {
		t.Helper()
		name, err := h.Ingest(hostapi.Batch{Session: hostapi.Session{Agent: "test", ID: id, Dir: dir}})
		require.NoError(t, err)
		session := &v1alpha1.Session{ObjectMeta: env.BuildMeta(name)}
		env.WaitUntil(session, func(*assert.CollectT) {})
		return session
	}
	// waitForPlacement waits until both the Workspace and the host's own state of session select only the advisor expected.
	waitForPlacement := func(session *v1alpha1.Session, expected string) {
		t.Helper()
		env.WaitUntil(workspace, func(t *assert.CollectT) {
			active := slices.DeleteFunc(slices.Clone(workspace.Status.Advisors), func(p v1alpha1.Placement) bool { return !p.Active })
			assert.Equal(t, []v1alpha1.Placement{{Name: expected, Active: true}}, active)
			details, err := h.GetSessionDetails(session.Name)
			require.NoError(t, err)
			attached := slices.DeleteFunc(details.Advisors, func(p v1alpha1.AdvisorProgress) bool { return p.State == v1alpha1.AdvisorDetached })
			require.Len(t, attached, 1)
			assert.Equal(t, expected, attached[0].Name)
		})
	}
	first := startSession("first")
	env.WaitUntil(workspace, func(t *assert.CollectT) { assert.NotNil(t, workspace.Status.Git) })
	// Creating the Advisors reloads the host's Config, which then contains status.git with the first remote.
	for _, owner := range []string{"acme", "other"} {
		env.CreateAll(&v1alpha1.Advisor{ObjectMeta: env.BuildMeta(owner), Spec: v1alpha1.AdvisorSpec{Remotes: v1alpha1.Patterns{"example.com/" + owner}}})
	}
	waitForPlacement(first, "other")

	for _, owner := range []string{"acme", "other"} {
		runGit("remote", "set-url", "origin", "git@example.com:"+owner+"/shop.git")
		session := startSession(owner)
		require.NoError(t, env.Get(t.Context(), client.ObjectKeyFromObject(workspace), workspace))
		assert.Equal(t, "example.com/"+owner+"/shop", workspace.Status.Git.Remote, "status.git must be current once the Session exists")
		waitForPlacement(session, owner)
		waitForPlacement(first, owner)
	}
}
