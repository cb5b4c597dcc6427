package wire

import (
	"context"
	"encoding/json"

	"wardcouncil.io/ward/internal/link"
)

// method is one request of the link's protocol.
type method[Request, Response any] struct {
	// name is the JSON-RPC method. Hosts and managers of different releases rely on it, so it never changes.
	name   string
	invoke func(link.Host, context.Context, Request) (Response, error)
	// getLease returns the lease that authorizes request. For acquireLease, only its Session is set.
	getLease func(request Request) link.Lease
}

// The protocol has one method for each of link.Host's.
var (
	acquireLease     = method[link.LeaseRequest, link.LeaseResponse]{"Attach", link.Host.AcquireLease, func(r link.LeaseRequest) link.Lease { return link.Lease{Session: r.Session} }}
	readEvents       = method[link.ReadRequest, link.Batch]{"Read", link.Host.ReadEvents, func(r link.ReadRequest) link.Lease { return r.Lease }}
	getReviewContext = method[link.ReviewContextRequest, link.ReviewContext]{"Brief", link.Host.GetReviewContext, func(r link.ReviewContextRequest) link.Lease { return r.Lease }}
	getChanges       = method[link.ChangesRequest, link.Changes]{"GetChanges", link.Host.GetChanges, func(r link.ChangesRequest) link.Lease { return r.Lease }}
	callTool         = method[link.ToolRequest, link.ToolResult]{"CallTool", link.Host.CallTool, func(r link.ToolRequest) link.Lease { return r.Lease }}
	submitNote       = method[link.NoteRequest, link.ToolResult]{"Advise", link.Host.SubmitNote, func(r link.NoteRequest) link.Lease { return r.Lease }}
	searchLessons    = method[link.RecallRequest, link.RecallResponse]{"Recall", link.Host.SearchLessons, func(r link.RecallRequest) link.Lease { return r.Lease }}
	reportProgress   = method[link.ProgressReport, link.Ack]{"Report", link.Host.ReportProgress, func(r link.ProgressReport) link.Lease { return r.Lease }}
	relayModelCall   = method[link.RelayRequest, link.RelayReply]{"Relay", link.Host.RelayModelCall, func(r link.RelayRequest) link.Lease { return r.Lease }}
	saveReview       = method[link.SaveReviewRequest, link.Ack]{"SaveReview", link.Host.SaveReview, func(r link.SaveReviewRequest) link.Lease { return r.Lease }}
)

// handler serves one method on the host.
type handler func(ctx context.Context, uplink *Uplink, params json.RawMessage) (any, error)

// handlers is all that a manager can call on a host.
var handlers = map[string]handler{
	acquireLease.name:     acquireLease.serve,
	readEvents.name:       readEvents.serve,
	getReviewContext.name: getReviewContext.serve,
	getChanges.name:       getChanges.serve,
	callTool.name:         callTool.serve,
	submitNote.name:       submitNote.serve,
	searchLessons.name:    searchLessons.serve,
	reportProgress.name:   reportProgress.serve,
	relayModelCall.name:   relayModelCall.serve,
	saveReview.name:       saveReview.serve,
}

// serve decodes, authorizes and runs one request. A session that is not shared is reported as one that does not exist.
func (m method[Request, Response]) serve(ctx context.Context, uplink *Uplink, params json.RawMessage) (any, error) {
	var request Request
	if err := json.Unmarshal(params, &request); err != nil {
		return nil, err
	}
	lease := m.getLease(request)
	if !uplink.host.IsShared(lease.Session) {
		return nil, link.ErrNoSession
	}
	if held, _ := uplink.leases.Load(lease.Session); m.name != acquireLease.name && held != lease {
		return nil, link.ErrFenced
	}
	response, err := m.invoke(uplink.host, ctx, request)
	// Consent may have been revoked while the call was running.
	if !uplink.host.IsShared(lease.Session) {
		return nil, link.ErrNoSession
	}
	if err != nil {
		return nil, err
	}
	if leaseResponse, ok := any(response).(link.LeaseResponse); ok {
		uplink.leases.Store(lease.Session, leaseResponse.Lease)
		uplink.host.SetReviewersAttached(lease.Session, true)
	}
	return response, nil
}
