package hostapi

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"path/filepath"
	"strings"

	"wardcouncil.io/ward/internal/home"
)

// ErrNotRunning says that nothing answers on the socket.
var ErrNotRunning = errors.New("Ward is not running: start it with `ward up -d`") //nolint:staticcheck,revive // a name

// Client calls the host through its socket.
type Client struct{ HTTP *http.Client }

// NewClient returns a client for the Ward that lives in dir.
func NewClient(dir home.Dir) *Client {
	return &Client{HTTP: &http.Client{Transport: &http.Transport{DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
		path, err := filepath.EvalSymlinks(dir.Socket())
		if err != nil {
			return nil, ErrNotRunning
		}
		conn, err := (&net.Dialer{}).DialContext(ctx, "unix", path)
		if err != nil {
			return nil, ErrNotRunning
		}
		return conn, nil
	}}}}
}

// Call posts in, or makes a GET if it is nil, and decodes the reply into out.
func (c *Client) Call(ctx context.Context, route string, in, out any) error {
	body, err := c.open(ctx, route, in)
	if err != nil {
		return err
	}
	return errors.Join(json.NewDecoder(body).Decode(out), body.Close())
}

// Stream passes each line of a streaming route to handle, until it returns an error or the stream ends.
func (c *Client) Stream[T any](ctx context.Context, route string, handle func(T) error) error {
	body, err := c.open(ctx, route, nil)
	if err != nil {
		return err
	}
	defer func() { _ = body.Close() }()
	for decoder := json.NewDecoder(body); ; {
		var item T
		if err := decoder.Decode(&item); err != nil {
			return err
		}
		if err := handle(item); err != nil {
			return err
		}
	}
}

func (c *Client) open(ctx context.Context, route string, in any) (io.ReadCloser, error) {
	method, payload := http.MethodGet, &bytes.Buffer{}
	if in != nil {
		method = http.MethodPost
		if err := json.NewEncoder(payload).Encode(in); err != nil {
			return nil, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, "http://ward"+route, payload)
	if err != nil {
		return nil, err
	}
	response, err := c.HTTP.Do(request)
	if errors.Is(err, ErrNotRunning) {
		return nil, ErrNotRunning
	} else if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		cause, _ := io.ReadAll(io.LimitReader(response.Body, 4096)) // the status stands without it
		_ = response.Body.Close()
		return nil, fmt.Errorf("%s", strings.TrimSpace(string(cause)))
	}
	return response.Body, nil
}
