package wire

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/sourcegraph/jsonrpc2"

	"wardcouncil.io/ward/internal/link"
)

// acquireLeaseTimeout disconnects a host that would block a controller.
const acquireLeaseTimeout = 10 * time.Second

var errProtocolViolation = errors.New("link protocol violation")

// Peer is a remote host. Its responses are untrusted, and are validated against the contract of link.Host.
type Peer struct {
	stream     *stream
	conn       *jsonrpc2.Conn
	lastCallID atomic.Uint64
}

var _ link.Host = (*Peer)(nil)

// newPeer starts with a message limit of 0 bytes, since an unverified peer has no request to respond to.
func newPeer(ctx context.Context, conn *tls.Conn) *Peer {
	p := &Peer{stream: newStream(conn, 0)}
	p.conn = p.stream.open(ctx, p)
	return p
}

// Handle implements jsonrpc2.Handler. A host only ever answers.
func (p *Peer) Handle(context.Context, *jsonrpc2.Conn, *jsonrpc2.Request) { p.disconnect() }

func (p *Peer) disconnect() { _ = p.stream.Close() }

// Release notifies the host that session has no Supervisor, so that no stop waits for a review.
func (p *Peer) Release(session string) {
	_ = p.conn.Notify(context.Background(), methodRelease, session) // a disconnect releases all leases
}

func (p *Peer) call[Request, Response any](ctx context.Context, m method[Request, Response], request Request) (response Response, err error) {
	id := strconv.FormatUint(p.lastCallID.Add(1), 10)
	err = p.conn.Call(ctx, m.name, request, &response, jsonrpc2.PickID(jsonrpc2.ID{Str: id, IsString: true}))
	if err != nil && ctx.Err() != nil {
		_ = p.conn.Notify(ctx, methodCancel, id) // a disconnect cancels all calls
	}
	return response, decodeError(err)
}

// AcquireLease implements link.Host.
func (p *Peer) AcquireLease(ctx context.Context, request link.LeaseRequest) (link.LeaseResponse, error) {
	defer time.AfterFunc(acquireLeaseTimeout, p.disconnect).Stop()
	leaseResponse, err := p.call(ctx, acquireLease, request)
	if err == nil && leaseResponse.Lease.Session != request.Session {
		return link.LeaseResponse{}, fmt.Errorf("%w: Attach returned a lease for session %.100q, expected %q", errProtocolViolation, leaseResponse.Lease.Session, request.Session)
	}
	return leaseResponse, err
}

// ReadEvents implements link.Host. It rejects a batch that does not advance, on which a worker would loop forever.
func (p *Peer) ReadEvents(ctx context.Context, request link.ReadRequest) (link.Batch, error) {
	batch, err := p.call(ctx, readEvents, request)
	if err != nil {
		return link.Batch{}, err
	}
	last := request.AfterSeq
	for _, event := range batch.Events {
		if event.Seq <= last {
			return link.Batch{}, fmt.Errorf("%w: Read returned event seq %d, expected greater than %d", errProtocolViolation, event.Seq, last)
		}
		last = event.Seq
	}
	if len(batch.Events) == 0 || last > batch.LastSeq {
		return link.Batch{}, fmt.Errorf("%w: Read returned %d events up to seq %d with last seq %d", errProtocolViolation, len(batch.Events), last, batch.LastSeq)
	}
	return batch, nil
}

// SaveReview implements link.Host.
func (p *Peer) SaveReview(ctx context.Context, request link.SaveReviewRequest) (link.Ack, error) {
	return p.call(ctx, saveReview, request)
}

// RelayModelCall implements link.Host. It rejects negative usage, which would increase a budget.
func (p *Peer) RelayModelCall(ctx context.Context, request link.RelayRequest) (link.RelayReply, error) {
	reply, err := p.call(ctx, relayModelCall, request)
	if usage := reply.Reply.Usage; min(usage.Input, usage.CacheRead, usage.CacheWrite, usage.Output) < 0 {
		return link.RelayReply{}, fmt.Errorf("%w: Relay returned negative usage %+v", errProtocolViolation, usage)
	}
	return reply, err
}

// GetReviewContext implements link.Host.
func (p *Peer) GetReviewContext(ctx context.Context, request link.ReviewContextRequest) (link.ReviewContext, error) {
	return p.call(ctx, getReviewContext, request)
}

// GetChanges implements link.Host.
func (p *Peer) GetChanges(ctx context.Context, request link.ChangesRequest) (link.Changes, error) {
	return p.call(ctx, getChanges, request)
}

// SearchLessons implements link.Host.
func (p *Peer) SearchLessons(ctx context.Context, request link.RecallRequest) (link.RecallResponse, error) {
	return p.call(ctx, searchLessons, request)
}

// CallTool implements link.Host.
func (p *Peer) CallTool(ctx context.Context, request link.ToolRequest) (link.ToolResult, error) {
	return p.call(ctx, callTool, request)
}

// SubmitNote implements link.Host.
func (p *Peer) SubmitNote(ctx context.Context, request link.NoteRequest) (link.ToolResult, error) {
	return p.call(ctx, submitNote, request)
}

// ReportProgress implements link.Host.
func (p *Peer) ReportProgress(ctx context.Context, report link.ProgressReport) (link.Ack, error) {
	return p.call(ctx, reportProgress, report)
}
