package socket

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/link"
)

// heartbeatInterval is the interval between newlines on a pending response. They let a client tell a slow request from a hang.
const heartbeatInterval = time.Second

// newJSONHandler adapts serve to a handler with a JSON request and a JSON response.
func newJSONHandler[In, Out any](serve func(context.Context, In) (Out, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var in In
		if decodeRequest(w, r, &in) {
			out, err := serve(r.Context(), in)
			writeResponse(w, out, err)
		}
	}
}

func decodeRequest(w http.ResponseWriter, r *http.Request, in any) bool {
	if r.ContentLength > hostapi.MaxBodyBytes {
		writeResponse(w, nil, fmt.Errorf("%w: request body has %d bytes, and the limit is %d MiB", hostapi.ErrInvalid, r.ContentLength, hostapi.MaxBodyBytes>>20))
		return false
	}
	err := json.NewDecoder(http.MaxBytesReader(w, r.Body, hostapi.MaxBodyBytes)).Decode(in)
	if err != nil {
		writeResponse(w, nil, fmt.Errorf("%w: %w", hostapi.ErrInvalid, err))
	}
	return err == nil
}

func writeResponse(w http.ResponseWriter, out any, err error) {
	switch {
	case err == nil:
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(out) // fails only if the client has disconnected
	case errors.Is(err, hostapi.ErrInvalid):
		http.Error(w, err.Error(), http.StatusBadRequest)
	case errors.Is(err, link.ErrNoSession):
		http.Error(w, err.Error(), http.StatusNotFound)
	default:
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
	}
}

// streamLines writes each item as a line of JSON, with heartbeats between, until the items or the request end.
func streamLines[T any](w http.ResponseWriter, r *http.Request, items <-chan T) {
	w.Header().Set("Content-Type", "application/x-ndjson")
	ticker := time.NewTicker(heartbeatInterval)
	defer ticker.Stop()
	for err := error(nil); err == nil && http.NewResponseController(w).Flush() == nil; {
		select {
		case item, open := <-items:
			if !open {
				return
			}
			err = json.NewEncoder(w).Encode(item)
		case <-ticker.C:
			_, err = fmt.Fprintln(w)
		case <-r.Context().Done():
			return
		}
	}
}
