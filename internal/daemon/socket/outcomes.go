package socket

import (
	"context"
	"net/http"

	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/outcome"
)

func (s *Server) routeOutcomes(mux *http.ServeMux) {
	mux.HandleFunc("POST "+hostapi.RouteRate, newJSONHandler(func(_ context.Context, request hostapi.RateRequest) (struct{}, error) {
		return struct{}{}, s.Host.Rate(request)
	}))
	mux.HandleFunc("POST "+hostapi.RouteRefusedOverride, newJSONHandler(func(_ context.Context, request hostapi.RefusedOverride) (struct{}, error) {
		return struct{}{}, s.Host.RecordRefusedOverride(request)
	}))
	mux.HandleFunc("GET "+hostapi.RouteOutcomes, func(w http.ResponseWriter, r *http.Request) {
		query := r.URL.Query()
		writeResponse(w, s.Host.Outcomes.ListOutcomes(outcome.Period{Since: query.Get("since"), Until: query.Get("until")}), nil)
	})
}
