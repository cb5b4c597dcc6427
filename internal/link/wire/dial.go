package wire

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/gorilla/websocket"
)

// Path is where a manager serves the link.
const Path = "/link"

// Route says how a host reaches a manager, and which ones it trusts.
type Route struct {
	// URL is http or https. With https, the server's certificate is verified against the system's roots.
	URL string
	// Dial, if set, opens the connection in place of the network.
	Dial func(ctx context.Context) (net.Conn, error)
	// Certificates are those of the managers, in PEM. Whatever the URL, only they can read the link.
	Certificates []string
}

// ParseURL checks the address of a manager.
func ParseURL(address string) (*url.URL, error) {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" || (parsed.Scheme != "http" && parsed.Scheme != "https") {
		return nil, fmt.Errorf("the manager's address %q is not an http or https URL", address)
	}
	return parsed, nil
}

// Dial connects to a manager, as the holder of key, for reviews in one namespace.
func Dial(ctx context.Context, route Route, key Key, namespace string) (*Uplink, error) {
	ctx, cancel := context.WithTimeout(ctx, handshakeTimeout)
	defer cancel()
	certificate, err := key.createCertificate(namespace)
	if err != nil {
		return nil, err
	}
	socket, err := openSocket(ctx, route)
	if err != nil {
		return nil, err
	}
	managers := x509.NewCertPool()
	managers.AppendCertsFromPEM([]byte(strings.Join(route.Certificates, "\n")))
	conn := tls.Client(newTunnel(socket), &tls.Config{
		MinVersion: tls.VersionTLS13, ServerName: managerName, RootCAs: managers, Certificates: []tls.Certificate{certificate},
	})
	if err := conn.HandshakeContext(ctx); err != nil {
		_ = socket.Close()
		return nil, fmt.Errorf("cannot authenticate %s as one of the cluster's managers: %w", route.URL, err)
	}
	return &Uplink{stream: newStream(conn, maxMessageBytes)}, nil
}

func openSocket(ctx context.Context, route Route) (*websocket.Conn, error) {
	address, err := ParseURL(route.URL)
	if err != nil {
		return nil, err
	}
	address.Scheme = strings.Replace(address.Scheme, "http", "ws", 1)
	dialer := websocket.Dialer{Subprotocols: []string{Protocol}, Proxy: http.ProxyFromEnvironment}
	if route.Dial != nil {
		dialer.Proxy, dialer.NetDialContext = nil, func(ctx context.Context, _, _ string) (net.Conn, error) { return route.Dial(ctx) }
	}
	socket, response, err := dialer.DialContext(ctx, address.JoinPath(Path).String(), nil)
	if err != nil && response != nil {
		body, _ := io.ReadAll(response.Body) // the library has read it, and kept at most 1 KiB
		return nil, fmt.Errorf("%s responded with %s: %.200q", route.URL, response.Status, strings.TrimSpace(string(body)))
	}
	return socket, err
}
