package socket

import (
	"net/http"

	"wardcouncil.io/ward/internal/daemon/slashcommand"
	"wardcouncil.io/ward/internal/hostapi"
)

func routeSlash(mux *http.ServeMux, executor *slashcommand.Executor) {
	mux.HandleFunc("POST "+hostapi.RouteSlash, func(w http.ResponseWriter, r *http.Request) {
		var request hostapi.SlashRequest
		if decodeRequest(w, r, &request) {
			replyWithHeartbeats(w, r, func() (hostapi.SlashResponse, error) { return executor.Execute(r.Context(), request), nil })
		}
	})
}
