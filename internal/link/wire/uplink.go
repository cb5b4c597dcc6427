package wire

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"

	"github.com/sourcegraph/jsonrpc2"

	"wardcouncil.io/ward/internal/link"
)

// ServedHost is the host API that an Uplink needs.
type ServedHost interface {
	link.Host
	// IsShared reports whether the session may reach the cluster.
	IsShared(session string) bool
	// SetReviewersAttached is called when a manager acquires or releases the session's lease.
	SetReviewersAttached(session string, attached bool)
}

// Uplink is a host's connection to a manager.
type Uplink struct {
	stream *stream
	host   ServedHost
	// leases holds, by session, the link.Lease that was given out on this connection.
	leases sync.Map
	// calls holds the context.CancelFunc of each request under way, by its id.
	calls   sync.Map
	running sync.WaitGroup

	mu     sync.Mutex
	closed bool
}

// Serve handles the manager's requests until the connection or ctx ends. It then releases all leases.
func (u *Uplink) Serve(ctx context.Context, host ServedHost) {
	u.host = host
	<-u.stream.open(ctx, u).DisconnectNotify()
	u.mu.Lock()
	u.closed = true
	u.mu.Unlock()
	u.running.Wait()
	for session := range u.leases.Range {
		u.releaseLease(session.(string))
	}
}

// Handle implements jsonrpc2.Handler. It runs in the order of the messages, so a cancel always finds its request.
func (u *Uplink) Handle(ctx context.Context, conn *jsonrpc2.Conn, request *jsonrpc2.Request) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.closed || request.Params == nil {
		return
	}
	if request.Notif {
		u.handleNotification(request.Method, *request.Params)
		return
	}
	ctx, cancel := context.WithCancel(ctx)
	u.calls.Store(request.ID.Str, cancel)
	u.running.Go(func() {
		defer u.calls.Delete(request.ID.Str)
		defer cancel()
		result, err := u.dispatch(ctx, request.Method, *request.Params)
		if err == nil {
			err = conn.Reply(ctx, request.ID, result)
		}
		if err != nil {
			_ = conn.ReplyWithError(ctx, request.ID, encodeError(err)) // fails only if the link is closed
		}
	})
}

// handleNotification ignores unknown methods, which a newer manager may send.
func (u *Uplink) handleNotification(method string, params json.RawMessage) {
	var subject string
	if json.Unmarshal(params, &subject) != nil {
		return
	}
	switch method {
	case methodCancel:
		if cancel, ok := u.calls.Load(subject); ok {
			cancel.(context.CancelFunc)()
		}
	case methodRelease:
		u.releaseLease(subject)
	}
}

func (u *Uplink) releaseLease(session string) {
	if _, held := u.leases.LoadAndDelete(session); held {
		u.host.SetReviewersAttached(session, false)
	}
}

func (u *Uplink) dispatch(ctx context.Context, name string, params json.RawMessage) (any, error) {
	serve, ok := handlers[name]
	if !ok {
		return nil, fmt.Errorf("this host does not know %s: upgrade Ward on it", name)
	}
	return serve(ctx, u, params)
}
