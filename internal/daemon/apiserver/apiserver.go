// Package apiserver runs a Kubernetes API inside this process: etcd, and the upstream server for custom resources.
//
// It has no core kinds, admission or garbage collection, and one user, whose token is in the home's kubeconfig.
package apiserver

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	extensions "k8s.io/apiextensions-apiserver/pkg/apiserver"
	"k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"

	"wardcouncil.io/ward/internal/home"
	"wardcouncil.io/ward/internal/home/lock"
)

const (
	startTimeout = 2 * time.Minute
	pollInterval = 10 * time.Millisecond
)

// Server is a running API.
type Server struct {
	config *rest.Config
	// cleanups are the functions that Stop calls, in reverse order.
	cleanups []func()
	stop     sync.Once

	halted context.Context
	halt   context.CancelCauseFunc
}

// Start locks dir, and returns once every CRD is usable and the kubeconfig is written.
// The server outlives ctx, so that its clients can finish first: call Stop.
func Start(ctx context.Context, dir home.Dir) (*Server, error) {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	s := &Server{}
	s.halted, s.halt = context.WithCancelCause(context.Background())
	if err := s.runUntilHalted(func() error { return s.start(ctx, dir) }); err != nil {
		s.Stop()
		return nil, err
	}
	return s, nil
}

// Config returns the settings for a client.
func (s *Server) Config() *rest.Config { return rest.CopyConfig(s.config) }

// Halted returns a context that is cancelled, with the error as its cause, when etcd has a fatal error such as a full disk.
// The API then rejects every request, and only a new process can use the home directory.
func (s *Server) Halted() context.Context { return s.halted }

// Stop shuts the server down and releases the home, unless it has halted. It may be called more than once.
func (s *Server) Stop() {
	s.stop.Do(func() {
		_ = s.runUntilHalted(func() error {
			for _, cleanup := range slices.Backward(s.cleanups) {
				cleanup()
			}
			return nil
		})
	})
}

// runUntilHalted runs work, but returns early if etcd halts, since work would then block forever.
func (s *Server) runUntilHalted(work func() error) error {
	done := make(chan error, 1)
	if s.halted.Err() == nil {
		go func() { done <- work() }()
	}
	select {
	case err := <-done:
		return err
	case <-s.halted.Done():
		return context.Cause(s.halted)
	}
}

func (s *Server) start(ctx context.Context, dir home.Dir) error {
	release, err := lock.AcquireLock(dir)
	if err != nil {
		return err
	}
	s.cleanups = append(s.cleanups, release)

	store, err := startEtcd(ctx, dir, s.halt)
	if err != nil {
		return fmt.Errorf("start the store in %s: %w", dir.Path(etcdDirectory), err)
	}
	s.cleanups = append(s.cleanups, store.Close)

	endpoint, err := openEndpoint(dir)
	if err != nil {
		return fmt.Errorf("open the API's port: %w", err)
	}
	s.cleanups = append(s.cleanups, func() { _ = endpoint.listener.Close() })
	s.config = endpoint.buildClientConfig()

	api, err := newAPI(s.halted, endpoint, store.Config().ListenClientUrls[0].String())
	if err != nil {
		return fmt.Errorf("configure the API: %w", err)
	}
	client, err := clientset.NewForConfig(s.config)
	if err != nil {
		return err
	}
	if err := s.serve(api, client); err != nil {
		return fmt.Errorf("start the API: %w", err)
	}
	if err := installCRDs(ctx, client, api.Informers.Apiextensions().V1().CustomResourceDefinitions().Lister()); err != nil {
		return err
	}
	return endpoint.writeKubeconfig(dir)
}

// serve returns once the API is ready. It cannot be interrupted: upstream exits the process if it is stopped while starting.
func (s *Server) serve(api *extensions.CustomResourceDefinitions, client clientset.Interface) error {
	prepared := api.GenericAPIServer.PrepareRun()
	run, stop := context.WithCancel(context.Background())
	alive, ended := context.WithCancelCause(context.Background())
	go func() { ended(prepared.RunWithContext(run)) }()
	s.cleanups = append(s.cleanups, func() {
		stop()
		<-alive.Done()
	})

	err := wait.PollUntilContextTimeout(alive, pollInterval, startTimeout, true, func(ctx context.Context) (bool, error) {
		return isResponseOK(ctx, client.Discovery().RESTClient().Get().AbsPath("/readyz")), nil
	})
	if alive.Err() != nil {
		return context.Cause(alive)
	}
	return err
}

// isResponseOK sends request once, since the client's own retry would wait a second.
func isResponseOK(ctx context.Context, request *rest.Request) bool {
	var status int
	request.MaxRetries(0).Do(ctx).StatusCode(&status)
	return status == http.StatusOK
}
