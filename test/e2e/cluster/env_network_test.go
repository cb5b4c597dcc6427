//go:build e2e

package cluster

import (
	"context"
	"encoding/pem"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/portforward"
	"k8s.io/streaming/pkg/httpstream"
	"k8s.io/streaming/pkg/httpstream/spdy"

	"wardcouncil.io/ward/internal/daemon/cluster"
	"wardcouncil.io/ward/test/kube"
)

// newLoadBalancer simulates a Service or an Ingress: it proxies each connection to the first manager that accepts it.
func newLoadBalancer(t *testing.T, managers ...*kube.Manager) *httptest.Server {
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: "ward"})
	proxy.Transport = &http.Transport{DialContext: func(context.Context, string, string) (conn net.Conn, err error) {
		for _, manager := range managers {
			if conn, err = net.Dial("tcp", manager.Link); err == nil {
				break
			}
		}
		return conn, err
	}}
	server := httptest.NewUnstartedServer(proxy)
	server.Config.ErrorLog = log.New(io.Discard, "", 0) // refused handshakes are part of the tests
	t.Cleanup(server.Close)
	return server
}

func startService(t *testing.T, managers ...*kube.Manager) string {
	server := newLoadBalancer(t, managers...)
	server.Start()
	return server.URL
}

// startIngress starts a proxy that terminates TLS. roots is an environment variable that makes its certificate trusted.
func startIngress(t *testing.T, managers ...*kube.Manager) (address, roots string) {
	server := newLoadBalancer(t, managers...)
	server.StartTLS()
	file := filepath.Join(t.TempDir(), "roots.pem")
	require.NoError(t, os.WriteFile(file, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
	return server.URL, "SSL_CERT_FILE=" + file
}

// addPod creates the Deployment's pod for manager, on a node with a fake kubelet that only forwards ports.
// The namespace admits the pod only if it meets the restricted Pod Security profile.
func (env *testEnv) addPod(t *testing.T, manager *kube.Manager) {
	kubelet := httptest.NewTLSServer(newPortForwardHandler(manager.Link))
	t.Cleanup(kubelet.Close)
	node := withName(&corev1.Node{}, "", manager.Name)
	node.Status.Addresses = []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: "127.0.0.1"}}
	node.Status.DaemonEndpoints.KubeletEndpoint.Port = int32(kubelet.Listener.Addr().(*net.TCPAddr).Port)
	require.NoError(t, env.Admin.Create(t.Context(), node))
	pod := withName(&corev1.Pod{Spec: must(env.GetPodSpec(t.Context()))(t)}, cluster.DefaultNamespace, manager.Name)
	pod.Spec.NodeName = node.Name
	require.NoError(t, env.Admin.Create(t.Context(), pod))
}

func newPortForwardHandler(address string) http.HandlerFunc {
	_, port, _ := net.SplitHostPort(address)
	return func(writer http.ResponseWriter, r *http.Request) {
		if _, err := httpstream.Handshake(r, writer, []string{portforward.PortForwardProtocolV1Name}); err != nil {
			return
		}
		data := make(chan httpstream.Stream, 1)
		conn := spdy.NewResponseUpgrader().UpgradeResponse(writer, r, func(stream httpstream.Stream, replied <-chan struct{}) error {
			if headers := stream.Headers(); headers.Get(corev1.StreamType) == corev1.StreamTypeData && headers.Get(corev1.PortHeader) == port {
				go func() { <-replied; data <- stream }()
			}
			return nil
		})
		if conn == nil {
			return
		}
		defer func() { _ = conn.Close() }()
		select {
		case <-conn.CloseChan():
		case stream := <-data:
			if pod, err := net.Dial("tcp", address); err == nil {
				go func() { _, _ = io.Copy(pod, stream); _ = pod.Close() }()
				_, _ = io.Copy(stream, pod)
			}
		}
	}
}
