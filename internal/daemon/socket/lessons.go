package socket

import (
	"cmp"
	"net/http"
	"strconv"

	"wardcouncil.io/ward/internal/hostapi"
)

func (s *Server) routeLessons(mux *http.ServeMux) {
	const defaultLimit, maxLimit = 20, 1000
	mux.HandleFunc("GET "+hostapi.RouteWorkspaces+"/{name}/lessons", func(w http.ResponseWriter, r *http.Request) {
		limit, err := strconv.Atoi(cmp.Or(r.URL.Query().Get("limit"), strconv.Itoa(defaultLimit)))
		if err != nil || limit < 1 || limit > maxLimit {
			http.Error(w, "limit must be from 1 to "+strconv.Itoa(maxLimit), http.StatusBadRequest)
			return
		}
		lessons, err := s.Host.BrowseLessons(r.Context(), r.PathValue("name"), r.URL.Query().Get("q"), limit)
		writeResponse(w, lessons, err)
	})
}
