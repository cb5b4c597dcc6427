package socket

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"wardcouncil.io/ward/internal/hostapi"
)

func (s *Server) routeShims(mux *http.ServeMux) {
	mux.Handle("POST "+hostapi.RouteEvents, newJSONHandler(func(_ context.Context, batch hostapi.Batch) (hostapi.Ack, error) {
		name, err := s.Host.Ingest(batch)
		return hostapi.Ack{Name: name, Namespace: s.Namespace, Cursor: s.Host.GetShimCursor(name)}, err
	}))
	mux.Handle("POST "+hostapi.RouteTool, newJSONHandler(s.Host.DecideToolCall))
	mux.HandleFunc("POST "+hostapi.RouteStop, s.handleStop)
	mux.HandleFunc("GET "+hostapi.RouteCommands, func(w http.ResponseWriter, r *http.Request) {
		if shim := r.URL.Query().Get("shim"); shim != "" {
			streamLines(w, r, s.Host.Listen(r.Context(), shim))
		} else {
			writeResponse(w, nil, fmt.Errorf("%w: the shim parameter is missing", hostapi.ErrInvalid))
		}
	})
	mux.Handle("POST "+hostapi.RouteModelReply, newJSONHandler(func(_ context.Context, reply hostapi.ModelReply) (struct{}, error) {
		s.Host.CompleteModelCall(reply)
		return struct{}{}, nil
	}))
}

func (s *Server) handleStop(w http.ResponseWriter, r *http.Request) {
	var batch hostapi.Batch
	if decodeRequest(w, r, &batch) {
		replyWithHeartbeats(w, r, func() (hostapi.StopDecision, error) { return s.Host.DecideStop(r.Context(), batch) })
	}
}

// replyWithHeartbeats writes the result of decide. Until that returns, it sends heartbeats so that the client does not time out.
func replyWithHeartbeats[T any](w http.ResponseWriter, r *http.Request, decide func() (T, error)) {
	var err error
	decided := make(chan T, 1)
	go func() {
		defer close(decided)
		var decision T
		decision, err = decide()
		decided <- decision
	}()
	select {
	case decision := <-decided:
		writeResponse(w, decision, err)
	case <-time.After(heartbeatInterval):
		// The status line is sent now, so an error results in the zero decision, which lets the turn end.
		streamLines(w, r, decided)
	}
}
