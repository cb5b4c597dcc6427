package host

import (
	"context"
	"crypto/rand"
	"sync"

	"wardcouncil.io/ward/internal/hostapi"
)

// commandBufferSize is how far a shim may fall behind. A message that is dropped past it is sent again for lack of a receipt.
const commandBufferSize = 1024

// shimRegistry holds the open command streams, and the model calls that wait on them. The zero value is ready.
type shimRegistry struct {
	// streams maps a shim's id to its *commandStream.
	streams sync.Map
	// calls maps a call's id to its chan hostapi.ModelReply.
	calls sync.Map
}

type commandStream struct {
	commands     chan hostapi.Command
	disconnected <-chan struct{}
}

// Listen returns the commands for a shim's sessions until ctx ends. Those sessions then end too.
func (h *Host) Listen(ctx context.Context, shim string) <-chan hostapi.Command {
	shims, stream := &h.env.shims, &commandStream{commands: make(chan hostapi.Command, commandBufferSize), disconnected: ctx.Done()}
	shims.streams.Store(shim, stream)
	context.AfterFunc(ctx, func() {
		if !shims.streams.CompareAndDelete(shim, stream) {
			return // the shim has reconnected
		}
		for _, s := range h.sessions.list() {
			h.catchUpDisconnected(s)
			s.endIf(func() bool { return s.state.Info.Shim == shim && !shims.isConnected(shim) })
		}
	})
	return stream.commands
}

// CompleteModelCall completes a relayed call. A reply that has no waiting caller is dropped.
func (h *Host) CompleteModelCall(reply hostapi.ModelReply) {
	if replies, ok := h.env.shims.calls.LoadAndDelete(reply.ID); ok {
		replies.(chan hostapi.ModelReply) <- reply
	}
}

func (r *shimRegistry) findStream(shim string) *commandStream {
	value, _ := r.streams.Load(shim)
	stream, _ := value.(*commandStream)
	return stream
}

func (r *shimRegistry) isConnected(shim string) bool { return r.findStream(shim) != nil }

// send never blocks.
func (r *shimRegistry) send(shim string, command hostapi.Command) {
	if stream := r.findStream(shim); stream != nil {
		select {
		case stream.commands <- command:
		default:
		}
	}
}

// callModel has the agent of session make call. It returns false if the agent cannot, or disconnects.
func (r *shimRegistry) callModel(ctx context.Context, session hostapi.Session, call hostapi.ModelCall) (reply hostapi.ModelReply, ok bool, err error) {
	stream := r.findStream(session.Shim)
	if stream == nil || !session.CanRelay {
		return reply, false, nil
	}
	call.ID = rand.Text()
	replies := make(chan hostapi.ModelReply, 1)
	r.calls.Store(call.ID, replies)
	defer r.calls.Delete(call.ID)
	r.send(session.Shim, hostapi.Command{Session: session.ID, Model: &call})
	select {
	case reply = <-replies:
		return reply, true, nil
	case <-stream.disconnected:
		return reply, false, nil
	case <-ctx.Done():
		r.send(session.Shim, hostapi.Command{Session: session.ID, AbortModel: &call.ID})
		return reply, false, ctx.Err()
	}
}
