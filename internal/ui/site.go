package ui

import (
	"context"
	"crypto/subtle"
	"encoding/json"
	"io/fs"
	"net"
	"net/http"
)

const (
	maxCallBytes  = 1 << 20
	contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src 'self'; " +
		"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)

// Site is the HTTP server of `ward ui`. It serves static files, which contain no data, and calls, which require Token.
type Site struct {
	Files fs.FS
	// Token is sent in a header. A cookie would also be sent to every other port on the machine.
	Token string
	// Forward passes a call to the running Ward.
	Forward func(context.Context, Call) (Response, error)
}

// Handler routes the site's requests.
func (s Site) Handler() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /", http.FileServerFS(s.Files))
	mux.HandleFunc("POST /call", s.handleCall)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", contentPolicy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Referrer-Policy", "same-origin")
		w.Header().Set("Cache-Control", "no-store")
		if origin := r.Header.Get("Origin"); !isLoopback(r.Host) || (origin != "" && origin != "http://"+r.Host) {
			http.Error(w, "Ward's page is served only to itself, at the address that `ward ui` printed", http.StatusForbidden)
			return
		}
		mux.ServeHTTP(w, r)
	})
}

// isLoopback accepts only loopback hosts, to prevent DNS rebinding. It accepts any port, because a tunnel changes it.
func isLoopback(authority string) bool {
	name, _, err := net.SplitHostPort(authority)
	return err == nil && (name == "localhost" || net.ParseIP(name).IsLoopback())
}

func (s Site) handleCall(w http.ResponseWriter, r *http.Request) {
	status, result := s.forwardCall(r)
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(result) // fails only if the browser has disconnected
}

func (s Site) forwardCall(r *http.Request) (int, Response) {
	if subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+s.Token)) != 1 {
		return http.StatusUnauthorized, Response{Failure: newFailure(codeToken, "open the address that `ward ui` printed, with its token")}
	}
	var call Call
	if err := json.NewDecoder(http.MaxBytesReader(nil, r.Body, maxCallBytes)).Decode(&call); err != nil {
		return http.StatusBadRequest, Response{Failure: newFailure(codeFailed, "invalid request body: %v", err)}
	}
	result, err := s.Forward(r.Context(), call)
	if err != nil {
		result.Failure = newFailure(codeDown, "%v", err)
	}
	return http.StatusOK, result
}
