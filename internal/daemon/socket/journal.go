package socket

import (
	"context"
	"net/http"
	"strconv"

	"wardcouncil.io/ward/internal/hostapi"
)

func (s *Server) routeJournal(mux *http.ServeMux) {
	mux.HandleFunc("GET "+hostapi.RouteSessions, func(w http.ResponseWriter, _ *http.Request) {
		writeResponse(w, s.Host.ListSessionSummaries(), nil)
	})
	mux.HandleFunc("GET "+hostapi.RouteSessions+"/{name}", func(w http.ResponseWriter, r *http.Request) {
		details, err := s.Host.GetSessionDetails(r.PathValue("name"))
		writeResponse(w, details, err)
	})
	mux.HandleFunc("GET "+hostapi.RouteSessions+"/{name}/events", func(w http.ResponseWriter, r *http.Request) {
		after, _ := strconv.ParseInt(r.URL.Query().Get("after"), 10, 64) // 0 if missing, which lists all events
		events, err := s.Host.ListEvents(r.PathValue("name"), after)
		writeResponse(w, events, err)
	})
	mux.HandleFunc("GET "+hostapi.RouteSessions+"/{name}/reviews", func(w http.ResponseWriter, r *http.Request) {
		summaries, err := s.Host.ListReviews(r.PathValue("name"))
		writeResponse(w, summaries, err)
	})
	mux.HandleFunc("GET "+hostapi.RouteSessions+"/{name}/reviews/{id}", func(w http.ResponseWriter, r *http.Request) {
		reviews, err := s.Host.GetReviews(r.PathValue("name"), r.PathValue("id"))
		writeResponse(w, reviews, err)
	})
	mux.HandleFunc("GET "+hostapi.RouteWatch, s.handleWatch)
	mux.HandleFunc("POST "+hostapi.RouteDecline, newJSONHandler(func(_ context.Context, request hostapi.DeclineRequest) (struct{}, error) {
		return struct{}{}, s.Host.Decline(request)
	}))
	mux.HandleFunc("GET "+hostapi.RouteCluster, func(w http.ResponseWriter, _ *http.Request) { writeResponse(w, s.Host.Cluster.GetClusterStatus(), nil) })
}

func (s *Server) handleWatch(w http.ResponseWriter, r *http.Request) {
	changes := make(chan hostapi.SessionChange)
	go func() {
		for name := range s.Host.WatchSessions(r.Context()) {
			change := hostapi.SessionChange{Name: name}
			if details, err := s.Host.GetSessionDetails(name); err == nil {
				change.Details = &details
			}
			select {
			case changes <- change:
			case <-r.Context().Done():
				return
			}
		}
	}()
	streamLines(w, r, changes)
}
