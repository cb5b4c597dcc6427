package model

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"sync"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/model/chat"
)

// ResolveCredentials resolves spec's apiKey and headers.
func (k Keys) ResolveCredentials(ctx context.Context, namespace string, spec v1alpha1.ModelSpec) (Credentials, error) {
	credentials := Credentials{Headers: map[string]string{}}
	if spec.APIKey != nil {
		key, err := k.Resolve(ctx, namespace, *spec.APIKey)
		if err != nil {
			return Credentials{}, err
		}
		credentials.Key, credentials.Secrets = key, []string{key}
	}
	for _, header := range spec.Headers {
		credentials.Headers[header.Name] = header.Value
		if header.ValueFrom != nil {
			scheme, secret, err := k.resolveHeader(ctx, namespace, *header.ValueFrom)
			if err != nil {
				return Credentials{}, fmt.Errorf("header %s: %w", header.Name, err)
			}
			credentials.Headers[header.Name], credentials.Secrets = scheme+secret, append(credentials.Secrets, secret)
		}
	}
	return credentials, nil
}

// CheckCredentials returns the error that ResolveCredentials would, as far as that is known without running a command.
func (k Keys) CheckCredentials(ctx context.Context, namespace string, spec v1alpha1.ModelSpec) error {
	var errs []error
	for _, source := range spec.ListKeySources() {
		if k.canRun(source) {
			errs = append(errs, k.Commands.check(source.Command))
		}
	}
	if spec.APIKey != nil && k.canRun(*spec.APIKey) {
		spec.APIKey = nil
	}
	spec.Headers = slices.DeleteFunc(slices.Clone(spec.Headers), func(header v1alpha1.Header) bool {
		return header.ValueFrom != nil && k.canRun(*header.ValueFrom)
	})
	_, err := k.ResolveCredentials(ctx, namespace, spec)
	return errors.Join(append(errs, err)...)
}

// CallWithCredentials runs call with spec's credentials. If the server rejects credentials that came from a command,
// it runs the command again and, given a different result, repeats call once. An error in resolving is chat.NotConfigured.
func (k Keys) CallWithCredentials(ctx context.Context, namespace string, spec v1alpha1.ModelSpec, call func(Credentials) error) error {
	var rejected Credentials
	var callErr error
	for range 2 {
		credentials, err := k.ResolveCredentials(ctx, namespace, spec)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case err != nil:
			return &chat.Error{Kind: chat.NotConfigured, Message: err.Error()}
		case callErr == nil || !reflect.DeepEqual(credentials, rejected):
			callErr = call(credentials)
		}
		if !isUnauthorized(callErr) {
			break
		}
		rejected = credentials
		k.invalidateCommands(spec, rejected)
	}
	return callErr
}

func (k Keys) invalidateCommands(spec v1alpha1.ModelSpec, rejected Credentials) {
	for _, source := range spec.ListKeySources() {
		if k.canRun(source) {
			k.Commands.invalidate(source.Command, func(output string) bool {
				return slices.ContainsFunc(rejected.Secrets, func(secret string) bool { return strings.HasSuffix(output, secret) })
			})
		}
	}
}

// isUnauthorized includes 403, which AWS answers for an expired token.
func isUnauthorized(err error) bool {
	failure, ok := errors.AsType[*chat.Error](err)
	return ok && (failure.StatusCode == http.StatusUnauthorized || failure.StatusCode == http.StatusForbidden)
}

// Connection is the chat.Client of an HTTP Model. It resolves the credentials for each call.
type Connection struct {
	keys      Keys
	namespace string
	spec      v1alpha1.ModelSpec

	mu          sync.Mutex
	credentials Credentials
	client      chat.Client
	version     int64
}

// NewConnection returns a Connection to the Model with spec, whose Secrets are in namespace.
func NewConnection(keys Keys, namespace string, spec v1alpha1.ModelSpec) *Connection {
	return &Connection{keys: keys, namespace: namespace, spec: spec}
}

// Refresh resolves the credentials without calling the model.
func (c *Connection) Refresh(ctx context.Context) error {
	return c.useClient(ctx, func(chat.Client) error { return nil })
}

// Version increases whenever the resolved credentials change.
func (c *Connection) Version() int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.version
}

// Complete implements chat.Client.
func (c *Connection) Complete(ctx context.Context, request chat.Request, started func()) (reply chat.Reply, err error) {
	err = c.useClient(ctx, func(client chat.Client) (err error) {
		reply, err = client.Complete(ctx, request, started)
		return err
	})
	return reply, err
}

func (c *Connection) useClient(ctx context.Context, use func(chat.Client) error) error {
	return c.keys.CallWithCredentials(ctx, c.namespace, c.spec, func(credentials Credentials) error {
		client, err := c.getClient(credentials)
		if err != nil {
			return &chat.Error{Kind: chat.NotConfigured, Message: err.Error()}
		}
		return use(client)
	})
}

// getClient keeps one client while credentials stay the same, since it remembers what its server does not support.
func (c *Connection) getClient(credentials Credentials) (chat.Client, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.client == nil || !reflect.DeepEqual(credentials, c.credentials) {
		client, err := New(c.spec, credentials)
		if err != nil {
			return nil, err
		}
		c.client, c.credentials = client, credentials
		c.version++
	}
	return c.client, nil
}
