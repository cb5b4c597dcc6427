package client

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"time"

	"wardcouncil.io/ward/internal/home"
)

const (
	// DefaultIdleTimeout is the maximum time that ward-hook waits without receiving data.
	DefaultIdleTimeout = 3 * time.Second
	// degradedTimeout replaces the first idle timeout from a timeout until the host calls ClearTimeoutMarker, so an
	// unresponsive daemon delays the agent by seconds only once.
	degradedTimeout = 50 * time.Millisecond
	// timeoutMarkerFile records a timeout for later hook processes.
	timeoutMarkerFile = "hook-timed-out"
)

var errNotRunning = errors.New("no daemon is listening on the socket")

// callHost returns the host's response to request. The total timeout counts from hookStart.
func callHost(dir home.Dir, request Request, hookStart time.Time, idleTimeout time.Duration) ([]byte, error) {
	initialTimeout, limit := idleTimeout, request.GetMaxWait()+timeoutMargin
	_, err := os.Lstat(dir.Path(timeoutMarkerFile))
	if request.PreviousCallTimedOut = err == nil && !request.Wake; request.PreviousCallTimedOut {
		initialTimeout = degradedTimeout
	}
	request.Deadline = time.Now().Add(initialTimeout)
	response, err := postRequest(dir, Route, request, request.Deadline, hookStart.Add(limit), idleTimeout)
	if !errors.Is(err, os.ErrDeadlineExceeded) {
		return response, err
	}
	if initialTimeout == idleTimeout && !request.Wake {
		_ = os.WriteFile(dir.Path(timeoutMarkerFile), nil, 0o600) // without it, later calls are only slower
	}
	return nil, fmt.Errorf("request to socket %q timed out after %s", dir.Socket(), time.Since(hookStart).Round(time.Millisecond))
}

// ClearTimeoutMarker restores the idle timeout for later calls. The host calls it after it has promptly served a request
// with PreviousCallTimedOut, because on a slow disk the client may always disconnect before the response.
func ClearTimeoutMarker(dir home.Dir) {
	_ = os.Remove(dir.Path(timeoutMarkerFile)) // a concurrent call may have removed it
}

func dialSocket(dir home.Dir) (*net.UnixConn, error) {
	path, err := filepath.EvalSymlinks(dir.Socket())
	if err != nil {
		return nil, err
	}
	return net.DialUnix("unix", nil, &net.UnixAddr{Name: path})
}

// postRequest uses HTTP/1.0, in which the response body ends when the connection closes.
func postRequest(dir home.Dir, route string, request any, deadline, maxDeadline time.Time, idleTimeout time.Duration) ([]byte, error) {
	conn, err := dialSocket(dir)
	if err != nil {
		return nil, errNotRunning
	}
	defer func() { _ = conn.Close() }()
	var body bytes.Buffer
	encoder := json.NewEncoder(&body)
	encoder.SetEscapeHTML(false)
	if err := errors.Join(encoder.Encode(request), conn.SetDeadline(deadline)); err != nil {
		return nil, err
	}
	if _, err := fmt.Fprintf(conn, "POST %s HTTP/1.0\r\nContent-Length: %d\r\n\r\n%s", route, body.Len(), body.Bytes()); err != nil {
		return nil, err
	}
	rawResponse, err := io.ReadAll(idleTimeoutConn{conn, maxDeadline, idleTimeout})
	if err != nil {
		return nil, err
	}
	header, response, _ := bytes.Cut(rawResponse, []byte("\r\n\r\n"))
	if response = bytes.TrimSpace(response); !bytes.HasPrefix(header, []byte("HTTP/1.0 200 ")) || !json.Valid(response) {
		return nil, fmt.Errorf("unexpected response %.200q", response)
	}
	return response, nil
}

// idleTimeoutConn extends the deadline by idleTimeout after each successful Read, up to maxDeadline.
type idleTimeoutConn struct {
	net.Conn
	maxDeadline time.Time
	idleTimeout time.Duration
}

func (c idleTimeoutConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if err == nil {
		err = c.SetDeadline(time.Now().Add(min(c.idleTimeout, time.Until(c.maxDeadline))))
	}
	return n, err
}
