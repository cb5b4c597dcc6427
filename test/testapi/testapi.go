// Package testapi runs the embedded Kubernetes API for a test, with Ward's CRDs installed.
package testapi

import (
	"testing"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"

	"wardcouncil.io/ward/internal/daemon/apiserver"
	"wardcouncil.io/ward/internal/home"
)

// Discard the server's log, which would obscure the test output.
func init() { klog.SetLogger(logr.Discard()) }

// Start runs an empty API until the test ends. Namespaces need not be created, so subtests can share one server.
func Start(t testing.TB) *rest.Config {
	t.Helper()
	server, err := apiserver.Start(t.Context(), home.Dir(t.TempDir()))
	require.NoError(t, err)
	t.Cleanup(server.Stop)
	return server.Config()
}
