package cluster

import (
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	_ "k8s.io/client-go/plugin/pkg/client/auth" // for a kubeconfig with an auth-provider
	"k8s.io/client-go/rest"
)

var errCredentials = errors.New("the server does not accept the credentials in the kubeconfig, which may have expired: renew them")

// ExplainError replaces an Unauthorized error with one that says how to fix it, and returns any other error unchanged.
func ExplainError(err error) error {
	if apierrors.IsUnauthorized(err) {
		return errCredentials
	}
	return err
}

// Credentials are a user's credentials for one API server. They can be renewed while clients use them.
type Credentials struct {
	server  string
	current atomic.Pointer[credentialState]
}

type credentialState struct {
	config    *rest.Config
	transport http.RoundTripper
}

// NewCredentials returns Credentials initialized from config.
func NewCredentials(config *rest.Config) (*Credentials, error) {
	server, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return nil, err
	}
	c := &Credentials{server: server.String()}
	return c, c.Renew(config)
}

// Renew uses config from the next request on. It rejects a config for another server, whose credentials must not be sent to this one.
func (c *Credentials) Renew(config *rest.Config) error {
	if last := c.current.Load(); last != nil && last.config.Host != config.Host {
		return fmt.Errorf("the kubeconfig now names %s in place of %s", config.Host, last.config.Host)
	}
	transport, err := rest.TransportFor(config)
	if err == nil {
		c.current.Store(&credentialState{config: config, transport: transport})
	}
	return err
}

// Current returns the current config, for a single connection.
func (c *Credentials) Current() *rest.Config { return c.current.Load().config }

// WrapConfig returns a config for a long-lived client, which uses the current credentials for each request.
func (c *Credentials) WrapConfig() *rest.Config {
	return &rest.Config{Host: c.server, Transport: c, QPS: c.Current().QPS}
}

// RoundTrip implements http.RoundTripper.
func (c *Credentials) RoundTrip(request *http.Request) (*http.Response, error) {
	return c.current.Load().transport.RoundTrip(request)
}
