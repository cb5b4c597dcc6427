package socket

import (
	"context"
	"net/http"
	"time"

	hookserver "wardcouncil.io/ward/internal/hook/server"
	"wardcouncil.io/ward/internal/hostapi"
)

// historyTimeout bounds the wait for queued points, which the CLI must see in the history that it reads next.
const historyTimeout = 5 * time.Second

func (s *Server) routePoints(mux *http.ServeMux, hooks *hookserver.Service) {
	mux.HandleFunc("POST "+hostapi.RouteSnapshot, newJSONHandler(s.Host.Points.CreateSnapshot))
	mux.HandleFunc("GET "+hostapi.RoutePoints, func(w http.ResponseWriter, r *http.Request) {
		writeResponse(w, s.getPointInfo(r.Context(), hooks, r.URL.Query().Get("dir")), nil)
	})
	mux.HandleFunc("GET "+hostapi.RouteSessions+"/{name}/diff", func(w http.ResponseWriter, r *http.Request) {
		diff, err := s.Host.GetDiff(r.Context(), r.PathValue("name"), r.URL.Query().Get("from"), r.URL.Query().Get("to"))
		writeResponse(w, diff, err)
	})
}

// getPointInfo brings the history up to date before it describes dir.
func (s *Server) getPointInfo(ctx context.Context, hooks *hookserver.Service, dir string) hostapi.DirectoryPointInfo {
	ctx, cancel := context.WithTimeout(ctx, historyTimeout)
	defer cancel()
	hooks.ReadOpenTurns()
	s.Host.Points.WaitForHistory(ctx)
	return s.Host.Points.GetDirectoryPointInfo(dir)
}
