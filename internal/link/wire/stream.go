package wire

import (
	"bufio"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"sync/atomic"

	"github.com/sourcegraph/jsonrpc2"

	"wardcouncil.io/ward/internal/link"
)

// maxMessageBytes holds a batch of events, or a relayed prompt that fills a large context window.
const maxMessageBytes = 16 << 20

// The manager's notifications. Its requests are in methods.go.
const (
	// methodCancel takes the id of a request that nobody waits for any more.
	methodCancel = "cancel"
	// methodRelease takes the name of a session whose Supervisor has stopped.
	methodRelease = "release"
)

var errTooLarge = fmt.Errorf("a message of the link is over %d MiB", maxMessageBytes>>20)

// sentinels keep their identity across the wire. Each one's code is its index plus one, so only append.
var sentinels = []error{link.ErrNoSession, link.ErrFenced}

func encodeError(err error) *jsonrpc2.Error {
	for i, sentinel := range sentinels {
		if errors.Is(err, sentinel) {
			return &jsonrpc2.Error{Code: int64(i + 1), Message: sentinel.Error()}
		}
	}
	return &jsonrpc2.Error{Code: jsonrpc2.CodeInternalError, Message: err.Error()}
}

func decodeError(err error) error {
	var remote *jsonrpc2.Error
	switch {
	case !errors.As(err, &remote):
		return err
	case remote.Code >= 1 && remote.Code <= int64(len(sentinels)):
		return sentinels[remote.Code-1]
	}
	return fmt.Errorf("error from the host: %.500s", remote.Message)
}

// stream sends each message as a line of JSON.
type stream struct {
	conn  *tls.Conn
	lines *bufio.Reader
	// limit bounds an incoming message.
	limit atomic.Int64
}

func newStream(conn *tls.Conn, limit int64) *stream {
	s := &stream{conn: conn, lines: bufio.NewReader(conn)}
	s.limit.Store(limit)
	return s
}

func (s *stream) open(ctx context.Context, handler jsonrpc2.Handler) *jsonrpc2.Conn {
	// The library would log each response to a cancelled call, including text that the remote end controls.
	return jsonrpc2.NewConn(ctx, s, handler, jsonrpc2.SetLogger(log.New(io.Discard, "", 0)))
}

// WriteObject rejects a message over maxMessageBytes, so that one call fails instead of the connection.
func (s *stream) WriteObject(message any) error {
	line, err := json.Marshal(message)
	if err != nil {
		return err
	}
	if len(line) >= maxMessageBytes {
		return errTooLarge
	}
	if _, err = s.conn.Write(append(line, '\n')); err != nil {
		_ = s.Close()
	}
	return err
}

func (s *stream) ReadObject(message any) error {
	var line []byte
	for more := true; more; {
		part, unfinished, err := s.lines.ReadLine()
		if err != nil {
			return err
		}
		if line, more = append(line, part...), unfinished; int64(len(line)) > s.limit.Load() {
			return errTooLarge
		}
	}
	return json.Unmarshal(line, message)
}

// Close skips the TLS close notification, which could block on an unreachable peer.
func (s *stream) Close() error { return s.conn.NetConn().Close() }
