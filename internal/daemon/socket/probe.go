package socket

import (
	"context"
	"net/http"

	"wardcouncil.io/ward/internal/hostapi"
)

func (s *Server) routeProbe(mux *http.ServeMux) {
	mux.Handle("POST "+hostapi.RouteProbe, newJSONHandler(func(ctx context.Context, request hostapi.ProbeRequest) (hostapi.ProbeResponse, error) {
		if s.Probe == nil {
			return hostapi.ProbeResponse{Skipped: "the cluster holds its key"}, nil
		}
		return s.Probe(ctx, request.Model)
	}))
}
