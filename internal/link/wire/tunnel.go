package wire

import (
	"errors"
	"io"
	"net"
	"time"

	"github.com/gorilla/websocket"
)

const (
	// Protocol is the link's version, as a WebSocket subprotocol. It changes when old and new ends cannot work together.
	Protocol = "v1.link.wardcouncil.io"

	handshakeTimeout = 10 * time.Second
	pingInterval     = 3 * time.Second
	// idleTimeout closes a link on which neither data nor a ping has arrived.
	idleTimeout = 15 * time.Second
	// maxFrameBytes fits a flight of the TLS handshake. Later frames hold one record of 16 KiB.
	maxFrameBytes = 64 << 10
)

// tunnel is a net.Conn over a WebSocket. A read fails after idleTimeout.
type tunnel struct {
	net.Conn
	socket *websocket.Conn
	frame  io.Reader
}

func newTunnel(socket *websocket.Conn) *tunnel {
	t := &tunnel{Conn: socket.NetConn(), socket: socket}
	socket.SetReadLimit(maxFrameBytes)
	// Both ends ping, so neither needs to answer.
	socket.SetPingHandler(func(string) error { return t.extendReadDeadline() })
	go func() {
		for socket.WriteControl(websocket.PingMessage, nil, time.Now().Add(idleTimeout)) == nil {
			time.Sleep(pingInterval)
		}
	}()
	return t
}

func (t *tunnel) extendReadDeadline() error {
	return t.socket.SetReadDeadline(time.Now().Add(idleTimeout))
}

func (t *tunnel) Read(p []byte) (n int, err error) {
	for n == 0 && err == nil {
		if err = t.extendReadDeadline(); err == nil && t.frame == nil {
			_, t.frame, err = t.socket.NextReader()
		}
		if err != nil {
			return 0, err
		}
		if n, err = t.frame.Read(p); errors.Is(err, io.EOF) {
			t.frame, err = nil, nil
		}
	}
	return n, err
}

func (t *tunnel) Write(p []byte) (int, error) {
	err := errors.Join(t.socket.SetWriteDeadline(time.Now().Add(idleTimeout)), t.socket.WriteMessage(websocket.BinaryMessage, p))
	if err != nil {
		return 0, err
	}
	return len(p), nil
}
