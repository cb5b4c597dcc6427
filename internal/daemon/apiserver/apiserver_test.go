package apiserver

import (
	"crypto/x509"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/util/cert"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/home"
	"wardcouncil.io/ward/internal/home/lock"
	"wardcouncil.io/ward/internal/manifest"
)

func init() { klog.SetLogger(logr.Discard()) }

func startServer(t *testing.T, dir home.Dir) *Server {
	t.Helper()
	server, err := Start(t.Context(), dir)
	require.NoError(t, err)
	t.Cleanup(server.Stop)
	return server
}

func TestRunningServer(t *testing.T) {
	// Too long for a socket's path.
	dir := home.Dir(filepath.Join(t.TempDir(), strings.Repeat("long", 30)))
	server := startServer(t, dir)

	t.Run("refuses requests without the token", func(t *testing.T) {
		for _, token := range []string{"", "wrong"} {
			config := server.Config()
			config.BearerToken = token
			httpClient, err := rest.HTTPClientFor(config)
			require.NoError(t, err)
			for _, path := range []string{"/api", "/apis", "/readyz", "/version", "/metrics", "/openapi/v3", "/apis/wardcouncil.io/v1alpha1/models"} {
				response, err := httpClient.Get(config.Host + path)
				require.NoError(t, err)
				require.NoError(t, response.Body.Close())
				assert.Equal(t, http.StatusUnauthorized, response.StatusCode, "%s with token %q", path, token)
			}
		}
	})

	t.Run("keeps its secrets private", func(t *testing.T) {
		for _, path := range []string{string(dir), dir.Kubeconfig(), dir.Path(certificateFile)} {
			info, err := os.Stat(path)
			require.NoError(t, err)
			assert.Zero(t, info.Mode().Perm()&0o077, path)
		}
	})

	t.Run("refuses a second start and continues serving", func(t *testing.T) {
		_, err := Start(t.Context(), dir)
		require.ErrorIs(t, err, lock.ErrRunning)
		info, err := clientset.NewForConfigOrDie(server.Config()).Discovery().ServerVersion()
		require.NoError(t, err)
		_, err = version.ParseSemantic(info.GitVersion)
		assert.NoError(t, err)
	})
}

func TestRestartKeepsObjectsAndKubeconfigAndUpgradesCRDs(t *testing.T) {
	ctx, dir := t.Context(), home.Dir(t.TempDir())
	first := startServer(t, dir)
	config, err := clientcmd.BuildConfigFromFlags("", dir.Kubeconfig())
	require.NoError(t, err)
	api, err := client.New(config, client.Options{Scheme: manifest.Scheme})
	require.NoError(t, err)
	advisor := &v1alpha1.Advisor{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "security"}}
	require.NoError(t, api.Create(ctx, advisor))

	crds := clientset.NewForConfigOrDie(config).ApiextensionsV1().CustomResourceDefinitions()
	current, err := crds.Get(ctx, "advisors.wardcouncil.io", metav1.GetOptions{})
	require.NoError(t, err)
	older := `{"metadata": {"annotations": {"wardcouncil.io/digest": "older"}}, "spec": {"names": {"categories": ["older"]}}}`
	_, err = crds.Patch(ctx, "models.wardcouncil.io", types.MergePatchType, []byte(older), metav1.PatchOptions{})
	require.NoError(t, err)

	first.Stop()
	startServer(t, dir)

	var restored v1alpha1.Advisor
	require.NoError(t, api.Get(ctx, client.ObjectKeyFromObject(advisor), &restored))
	assert.Equal(t, advisor.UID, restored.UID)
	untouched, err := crds.Get(ctx, current.Name, metav1.GetOptions{})
	require.NoError(t, err)
	assert.Equal(t, current.ResourceVersion, untouched.ResourceVersion)
	upgraded, err := crds.Get(ctx, "models.wardcouncil.io", metav1.GetOptions{})
	require.NoError(t, err)
	assert.Equal(t, []string{"ward"}, upgraded.Spec.Names.Categories)
}

func TestEndpointUsesNewPortWhenPreviousIsInUse(t *testing.T) {
	dir := home.Dir(t.TempDir())
	var listeners []net.Listener
	for range 2 {
		e, err := openEndpoint(dir)
		require.NoError(t, err)
		t.Cleanup(func() { _ = e.listener.Close() })
		require.NoError(t, e.writeKubeconfig(dir))
		listeners = append(listeners, e.listener)
	}
	assert.NotEqual(t, listeners[0].Addr(), listeners[1].Addr())
}

func TestCertificateIsReusedAndNeverExpires(t *testing.T) {
	expiring, key, err := cert.GenerateSelfSignedCertKey(loopback, nil, nil)
	require.NoError(t, err)
	for _, saved := range []string{"damaged", string(expiring) + string(key)} {
		file := filepath.Join(t.TempDir(), certificateFile)
		require.NoError(t, os.WriteFile(file, []byte(saved), 0o600))
		first, _, err := ensureCertificate(file)
		require.NoError(t, err)
		second, _, err := ensureCertificate(file)
		require.NoError(t, err)
		assert.Equal(t, first, second)
		assert.NotContains(t, string(second), "PRIVATE KEY")

		chain, err := cert.ParseCertsPEM(first)
		require.NoError(t, err)
		roots := x509.NewCertPool()
		roots.AddCert(chain[0])
		for _, years := range []int{-30, 0, 30} {
			_, err := chain[0].Verify(x509.VerifyOptions{Roots: roots, DNSName: loopback, CurrentTime: time.Now().AddDate(years, 0, 0)})
			assert.NoError(t, err)
		}
	}
}
