// Package socket serves the host on its unix socket: the shims' protocol, journal data, and Ward's group of the API.
package socket

import (
	"context"
	"errors"
	"io/fs"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"wardcouncil.io/ward/internal/daemon/slashcommand"
	"wardcouncil.io/ward/internal/home"
	hookserver "wardcouncil.io/ward/internal/hook/server"
	"wardcouncil.io/ward/internal/host"
	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/ui"
)

// Server is the handler behind the socket.
type Server struct {
	Host      *host.Host
	Namespace string
	// API serves /apis/wardcouncil.io/ with the host's credentials.
	API http.Handler
	// Client changes Sessions for /ward commands.
	Client client.Writer
	// Probe sends a test request to a Model. It is nil if the API keys are in a cluster.
	Probe func(ctx context.Context, model string) (hostapi.ProbeResponse, error)
	// UI serves the web UI's calls.
	UI *ui.Backend
}

// Handler routes the socket's requests, and starts reading what agents logged while the socket was down.
func (s *Server) Handler() http.Handler {
	mux := http.NewServeMux()
	s.routeShims(mux)
	hooks := hookserver.NewService(s.Host)
	executor := &slashcommand.Executor{Host: s.Host, API: s.Client, Namespace: s.Namespace, GetPointInfo: func(ctx context.Context, dir string) hostapi.DirectoryPointInfo {
		return s.getPointInfo(ctx, hooks, dir)
	}}
	hooks.ExecuteSlashCommand = executor.Execute
	routeSlash(mux, executor)
	go hooks.CatchUp()
	s.routeHooks(mux, hooks)
	s.routeProbe(mux)
	s.routeJournal(mux)
	s.routePoints(mux, hooks)
	s.routeLessons(mux)
	s.routeOutcomes(mux)
	s.routeUI(mux)
	if s.API != nil {
		mux.Handle("/apis/wardcouncil.io/", s.API)
	}
	return mux
}

// Listen opens the socket. The caller holds Ward's lock, so an existing socket file is stale.
func Listen(dir home.Dir) (net.Listener, error) {
	socketDir, err := dir.EnsureSocketDir()
	if err != nil {
		return nil, err
	}
	path := filepath.Join(socketDir, filepath.Base(dir.Socket()))
	for _, stale := range []string{path, dir.Socket()} {
		if err := os.Remove(stale); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	if path != dir.Socket() {
		if err := os.Symlink(path, dir.Socket()); err != nil {
			return nil, err
		}
	}
	return net.Listen("unix", path)
}

// Serve serves handler on listener until ctx is cancelled.
func Serve(ctx context.Context, listener net.Listener, handler http.Handler) error {
	server := &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
