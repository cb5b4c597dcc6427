package cluster

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/url"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/portforward"
	"k8s.io/client-go/transport/spdy"
	"k8s.io/streaming/pkg/httpstream"

	"wardcouncil.io/ward/internal/link/wire"
)

// ListRoutes returns the routes to the managers in namespace: d.URL or else a port-forward to each, in random order.
func (d Directory) ListRoutes(api *rest.Config, namespace string) []wire.Route {
	var certificates []string
	var forwards []wire.Route
	for pod, replica := range d.Replicas {
		certificates = append(certificates, replica.Certificate)
		forwards = append(forwards, wire.Route{
			URL: "http://" + pod, Certificates: []string{replica.Certificate},
			Dial: func(ctx context.Context) (net.Conn, error) {
				return dialPortForward(ctx, api, namespace, pod, replica.Port)
			},
		})
	}
	if d.URL != "" && len(certificates) > 0 {
		return []wire.Route{{URL: d.URL, Certificates: certificates}}
	}
	rand.Shuffle(len(forwards), func(i, j int) { forwards[i], forwards[j] = forwards[j], forwards[i] })
	return forwards
}

// dialPortForward connects to a pod's port through the API server, with no listener on this machine.
func dialPortForward(ctx context.Context, api *rest.Config, namespace, pod string, port int) (net.Conn, error) {
	local, remote := net.Pipe()
	opened := make(chan error, 1)
	// The library's dialers take no context, so a blocked one is abandoned when ctx is cancelled.
	go func() {
		defer func() { _ = remote.Close() }()
		conn, data, err := openPortForward(api, namespace, pod, port)
		if opened <- err; err != nil {
			return
		}
		go func() {
			_, _ = io.Copy(data, remote)
			_ = conn.Close()
		}()
		_, _ = io.Copy(remote, data)
	}()
	var err error
	select {
	case err = <-opened:
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err != nil {
		_ = local.Close()
		return nil, fmt.Errorf("port-forward to pod %s/%s: %w", namespace, pod, err)
	}
	return local, nil
}

func openPortForward(api *rest.Config, namespace, pod string, port int) (httpstream.Connection, io.ReadWriter, error) {
	dialer, err := newPortForwardDialer(api, namespace, pod)
	if err != nil {
		return nil, nil, err
	}
	conn, _, err := dialer.Dial(portforward.PortForwardProtocolV1Name)
	if err != nil {
		return nil, nil, err
	}
	// The kubelet waits for both streams of a pair.
	var stream httpstream.Stream
	for _, kind := range []string{corev1.StreamTypeError, corev1.StreamTypeData} {
		headers := http.Header{}
		headers.Set(corev1.StreamType, kind)
		headers.Set(corev1.PortHeader, strconv.Itoa(port))
		headers.Set(corev1.PortForwardRequestIDHeader, "0")
		if stream, err = conn.CreateStream(headers); err != nil {
			_ = conn.Close()
			return nil, nil, err
		}
	}
	return conn, stream, nil
}

// newPortForwardDialer prefers a WebSocket, as kubectl does, since more proxies let one through.
func newPortForwardDialer(api *rest.Config, namespace, pod string) (httpstream.Dialer, error) {
	server, _, err := rest.DefaultServerUrlFor(api)
	if err != nil {
		return nil, err
	}
	address := server.JoinPath("/api/v1/namespaces", url.PathEscape(namespace), "pods", url.PathEscape(pod), "portforward")
	tunnelled, err := portforward.NewSPDYOverWebsocketDialerForStreaming(address, api)
	if err != nil {
		return nil, err
	}
	transport, upgrader, err := spdy.RoundTripperFor(api)
	if err != nil {
		return nil, err
	}
	plain := spdy.NewDialerForStreaming(upgrader, &http.Client{Transport: transport}, http.MethodPost, address)
	return portforward.NewFallbackDialerForStreaming(tunnelled, plain, func(err error) bool {
		return httpstream.IsUpgradeFailure(err) || httpstream.IsHTTPSProxyError(err)
	}), nil
}
