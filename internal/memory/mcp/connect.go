package mcp

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/home"
	"wardcouncil.io/ward/internal/home/consent"
	"wardcouncil.io/ward/internal/memory"
	"wardcouncil.io/ward/internal/message"
	"wardcouncil.io/ward/internal/redact"
)

const (
	stopGracePeriod = time.Second
	maxReplyBytes   = 16 << 20
	maxStderrBytes  = 4096
)

// inheritedVariables lists the only variables that a server inherits, because Ward's environment contains model API keys.
var inheritedVariables = []string{"PATH", "HOME", "LANG", "LC_ALL", "TMPDIR", "TZ", "USER"}

// SecretResolver resolves a key.
type SecretResolver func(context.Context, v1alpha1.KeySource) (string, error)

// NewStdio returns an engine that starts its server on first use, and runs it only while the owner allows its command.
func NewStdio(obj *v1alpha1.MemoryEngine, wardHome home.Dir, resolveSecret SecretResolver) (*Engine, error) {
	command, err := BuildCommand(obj, wardHome)
	if err != nil {
		return nil, err
	}
	if err := checkInstalled(command, obj.Spec.MCP.Preset); err != nil {
		return nil, err
	}
	e := newEngine(obj)
	e.checkConsent = func() error {
		grants, err := consent.Read(wardHome)
		if err == nil && !grants.AllowsCommand(command) {
			return memory.NewNeedsSetupError(message.EngineNotAllowed.New(obj.Name))
		}
		return err
	}
	e.newTransport = func(ctx context.Context) (sdk.Transport, error) {
		cmd := exec.Command(command.Program, command.Args...) //nolint:gosec,noctx // the owner allowed it, and it outlives the call
		cmd.Dir, cmd.Stderr, cmd.WaitDelay = command.Dir, &e.stderr, stopGracePeriod
		var err error
		cmd.Env, err = buildEnvironment(ctx, command, obj.Spec.MCP.Env, resolveSecret)
		return &sdk.CommandTransport{Command: cmd, TerminateDuration: stopGracePeriod}, err
	}
	return e, nil
}

func buildEnvironment(ctx context.Context, command consent.Command, variables []v1alpha1.EnvVar, resolveSecret SecretResolver) ([]string, error) {
	env := []string{} // nil would inherit the whole environment
	for _, name := range inheritedVariables {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	for name, value := range command.Env {
		if !strings.Contains(name, " ") {
			env = append(env, name+"="+value)
		}
	}
	for _, variable := range variables {
		if variable.ValueFrom != nil {
			value, err := resolveSecret(ctx, *variable.ValueFrom)
			if err != nil {
				return nil, memory.NewNeedsSetupError(message.Verbatim(variable.Name).WithCause(message.FromError(err)))
			}
			env = append(env, variable.Name+"="+value)
		}
	}
	return env, nil
}

// NewHTTP returns an engine for a streamable HTTP endpoint. The key may be empty.
func NewHTTP(obj *v1alpha1.MemoryEngine, key string) *Engine {
	e := newEngine(obj)
	address, err := url.Parse(e.spec.URL)
	if err != nil {
		e.newTransport = func(context.Context) (sdk.Transport, error) {
			return nil, memory.NewNeedsSetupError(message.EngineURLInvalid.New())
		}
		return e
	}
	maskedURL := url.URL{Scheme: address.Scheme, Host: address.Host, Path: redact.MaskURLPath(address.Path)}
	client := &http.Client{Transport: authTransport{key: key, address: address, maskedPath: maskedURL.Path}, CheckRedirect: func(next *http.Request, via []*http.Request) error {
		if first := via[0].URL; len(via) > 2 || next.URL.Host != first.Host || next.URL.Scheme != first.Scheme {
			return errors.New("the server redirects to another origin or too many times: set url to the final address")
		}
		return nil
	}}
	e.newTransport = func(context.Context) (sdk.Transport, error) {
		return &sdk.StreamableClientTransport{Endpoint: maskedURL.String(), HTTPClient: client, MaxRetries: -1, DisableStandaloneSSE: true}, nil
	}
	return e
}

// authTransport adds the credentials to each request. Some servers take a key in the URL, and http.Client errors quote the
// URL, so the client only has the masked one.
type authTransport struct {
	key, maskedPath string
	address         *url.URL
}

func (c authTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.URL.RawQuery = cmp.Or(request.URL.RawQuery, c.address.RawQuery)
	if request.URL.Path == c.maskedPath {
		request.URL.Path, request.URL.RawPath = c.address.Path, c.address.RawPath
	}
	if c.key != "" {
		request.Header.Set("Authorization", "Bearer "+c.key)
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	if err == nil {
		response.Body = http.MaxBytesReader(nil, response.Body, maxReplyBytes)
	}
	return response, err
}

// connection is an open session, and the input schema of each of its tools.
type connection struct {
	*sdk.ClientSession
	tools map[string]toolSchema
}

// toolSchema holds the parameters that a tool declares.
type toolSchema struct {
	properties map[string]any
	required   []string
}

// connect returns the active connection, or opens one.
func (e *Engine) connect(ctx context.Context) (*connection, error) {
	select {
	case e.connectSemaphore <- struct{}{}:
		defer func() { <-e.connectSemaphore }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if err := errors.Join(e.lifetimeCtx.Err(), e.checkConsent()); err != nil {
		e.disconnect(e.activeConnection.Load())
		return nil, err
	}
	if open := e.activeConnection.Load(); open != nil {
		return open, nil
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(e.lifetimeCtx, cancel)()
	transport, err := e.newTransport(ctx)
	if err != nil {
		return nil, err
	}
	session, err := sdk.NewClient(&sdk.Implementation{Name: "ward", Version: "1"}, nil).Connect(ctx, transport, nil)
	if err != nil {
		return nil, fmt.Errorf("cannot connect: %w%s", err, e.stderr.formatLastLine())
	}
	open := &connection{ClientSession: session, tools: map[string]toolSchema{}}
	for tool, err := range session.Tools(ctx, nil) {
		if err != nil {
			_ = session.Close()
			return nil, fmt.Errorf("cannot list the tools: %w", err)
		}
		schema, _ := tool.InputSchema.(map[string]any)
		properties, _ := schema["properties"].(map[string]any)
		open.tools[tool.Name] = toolSchema{properties, collectStrings(schema["required"])}
	}
	e.activeConnection.Store(open)
	go func() {
		_ = session.Wait() // the next use connects again
		e.disconnect(open)
	}()
	return open, nil
}

func (e *Engine) disconnect(open *connection) {
	if open != nil {
		e.activeConnection.CompareAndSwap(open, nil)
		_ = open.Close() // an error only means that the server was killed
	}
}

// Close implements memory.Engine. It ends a stdio server.
func (e *Engine) Close() {
	e.cancelLifetime()
	e.connectSemaphore <- struct{}{}
	defer func() { <-e.connectSemaphore }()
	e.disconnect(e.activeConnection.Load())
}

// tailBuffer retains the end of a server's stderr, which often explains a startup failure.
type tailBuffer struct {
	mu   sync.Mutex
	data []byte
}

func (t *tailBuffer) Write(data []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.data = append(t.data, data...)
	t.data = t.data[max(0, len(t.data)-maxStderrBytes):]
	return len(data), nil
}

func (t *tailBuffer) formatLastLine() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	text := bytes.TrimSpace(t.data)
	if len(text) == 0 {
		return ""
	}
	return "; last line of stderr: " + string(text[bytes.LastIndexByte(text, '\n')+1:])
}
