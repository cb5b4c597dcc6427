package socket

import (
	"fmt"
	"net/http"

	hookclient "wardcouncil.io/ward/internal/hook/client"
	hookserver "wardcouncil.io/ward/internal/hook/server"
	"wardcouncil.io/ward/internal/hostapi"
)

func (s *Server) routeHooks(mux *http.ServeMux, service *hookserver.Service) {
	mux.HandleFunc("POST "+hookclient.Route, func(w http.ResponseWriter, r *http.Request) {
		var request hookclient.Request
		if !decodeRequest(w, r, &request) {
			return
		}
		call, err := hookserver.Parse(request)
		if err != nil {
			writeResponse(w, nil, fmt.Errorf("%w: %w", hostapi.ErrInvalid, err))
			return
		}
		handleCall := func() (any, error) {
			response, err := service.HandleCall(r.Context(), call)
			return call.FormatResponse(response), err
		}
		if call.CanWait() {
			replyWithHeartbeats(w, r, handleCall)
			return
		}
		out, err := handleCall()
		writeResponse(w, out, err)
	})
}
