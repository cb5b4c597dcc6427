package ui

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/home"
	"wardcouncil.io/ward/internal/home/consent"
	"wardcouncil.io/ward/internal/host"
	"wardcouncil.io/ward/internal/hostapi"
)

const denialMessage = `User "dana" cannot get resource "sessions"`

// startDenyingCluster starts a server that responds to every request with an RBAC denial, and counts the requests.
func startDenyingCluster(t *testing.T) (*rest.Config, *atomic.Int32) {
	requests := new(atomic.Int32)
	status := apierrors.NewForbidden(v1alpha1.GroupVersion.WithResource("sessions").GroupResource(), "", errors.New(denialMessage)).Status()
	status.APIVersion, status.Kind = "v1", "Status"
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusForbidden)
		assert.NoError(t, json.NewEncoder(w).Encode(status))
	}))
	t.Cleanup(server.Close)
	return &rest.Config{Host: server.URL}, requests
}

func TestBackendContactsClusterOnlyForSharedWorkspacesAndReturnsDenial(t *testing.T) {
	config, requests := startDenyingCluster(t)
	f := newFixture(t, config, "team", host.Options{Remote: true})
	dir, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	session, err := f.host.Ingest(hostapi.Batch{Session: hostapi.Session{Agent: "dsh", ID: "one", Dir: dir}})
	require.NoError(t, err)
	assertForbidden := func(reason string) {
		for _, edit := range []string{
			fmt.Sprintf("{kind: Session, name: %s, changes: [{path: paused, add: [a]}]}", session),
			fmt.Sprintf("{kind: Workspace, name: %s, changes: [{path: disable, add: [a]}]}", home.BuildWorkspaceName(f.host.Name, dir)),
		} {
			message, code := f.call(true, "edit", edit)
			assert.Equal(t, codeForbidden, code)
			assert.Contains(t, message, reason)
		}
	}

	assertForbidden("not shared with the cluster")
	assert.Zero(t, requests.Load())

	require.NoError(t, consent.Update(f.host.Home, func(grants *consent.Grants) error { grants.Directories = []string{dir}; return nil }))
	f.host.Cluster.ReadConsent()
	assertForbidden(denialMessage)
}
