package host

import (
	"context"
	"errors"
	"time"

	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/link"
	"wardcouncil.io/ward/internal/model/chat"
)

// RelayModelCall implements link.Host.
func (r *ReviewService) RelayModelCall(ctx context.Context, request link.RelayRequest) (link.RelayReply, error) {
	var info hostapi.Session
	if err := r.stageWithLease(request.Lease, func(s *session) error { info = s.state.Info; return nil }); err != nil {
		return link.RelayReply{}, err
	}
	if request.Provider != "" {
		return r.callLogin(ctx, request)
	}
	reply, ok, err := r.env.shims.callModel(ctx, info, hostapi.ModelCall{Route: request.Route, Model: request.Model, Request: request.Request})
	switch failure := reply.Failure; {
	case err != nil:
		return link.RelayReply{}, err
	case !ok:
		return link.RelayReply{Failure: &chat.Error{Kind: chat.Unreachable, Message: "the agent that relays model calls is not connected"}}, nil
	case failure != nil:
		return link.RelayReply{Reply: reply.Reply, Failure: &chat.Error{
			Kind:       chat.ClassifyErrorCode(failure.Code),
			Message:    r.env.Masker.MaskText(failure.Code + ": " + failure.Message),
			RetryAfter: time.Duration(failure.RetryAfterMs) * time.Millisecond,
		}}, nil
	}
	return link.RelayReply{Reply: reply.Reply}, nil
}

// callLogin makes the call with the user's signed-in program.
func (r *ReviewService) callLogin(ctx context.Context, request link.RelayRequest) (link.RelayReply, error) {
	reply, err := r.env.Logins.NewClient(request.Provider, request.Model).Complete(ctx, request.Request, nil)
	if failure, ok := errors.AsType[*chat.Error](err); ok {
		masked := *failure
		masked.Message = r.env.Masker.MaskText(failure.Message)
		return link.RelayReply{Reply: reply, Failure: &masked}, nil
	}
	return link.RelayReply{Reply: reply}, err
}
