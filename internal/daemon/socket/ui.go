package socket

import (
	"context"
	"net/http"

	"wardcouncil.io/ward/internal/hostapi"
)

func (s *Server) routeUI(mux *http.ServeMux) {
	if s.UI == nil {
		return
	}
	mux.Handle("POST "+hostapi.RouteUIGuest, newJSONHandler(s.UI.HandleGuestCall))
	mux.Handle("POST "+hostapi.RouteUIOwner, newJSONHandler(s.UI.HandleOwnerCall))
	mux.Handle("POST "+hostapi.RouteUICode, newJSONHandler(func(context.Context, struct{}) (string, error) { return s.UI.Pairing.NewCode(), nil }))
}
