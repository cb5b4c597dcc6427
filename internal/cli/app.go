package cli

import (
	"errors"
	"io/fs"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"wardcouncil.io/ward/internal/home"
	"wardcouncil.io/ward/internal/home/lock"
	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/manifest"
)

// requestTimeout bounds each request, so that a command does not hang when the daemon does.
const requestTimeout = 30 * time.Second

// app holds what all commands share: the streams, the daemon's clients and output formatting.
type app struct {
	Streams
	version string
}

// findRunningHome returns the home directory, or hostapi.ErrNotRunning if its daemon is not running.
func (a *app) findRunningHome() (home.Dir, error) {
	dir, err := home.Find()
	if err != nil {
		return "", err
	}
	pid, err := lock.FindDaemonPID(dir)
	if err == nil && pid == 0 {
		err = hostapi.ErrNotRunning
	}
	return dir, err
}

// loadRESTConfig returns the client configuration of the running daemon's API.
func (a *app) loadRESTConfig() (*rest.Config, error) {
	dir, err := a.findRunningHome()
	if err != nil {
		return nil, err
	}
	config, err := clientcmd.BuildConfigFromFlags("", dir.Kubeconfig())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errors.New(dir.Kubeconfig() + " is missing: wait for Ward to start, or restart it")
	} else if err != nil {
		return nil, err
	}
	config.QPS, config.Timeout = -1, requestTimeout
	config.WarningHandler = rest.NewWarningWriter(a.Err, rest.WarningWriterOptions{Deduplicate: true})
	return config, nil
}

// newAPIClient returns a client of the running Ward's API.
func (a *app) newAPIClient() (client.Client, error) {
	config, err := a.loadRESTConfig()
	if err != nil {
		return nil, err
	}
	return client.New(config, client.Options{Scheme: manifest.Scheme})
}

// newHostClient returns a client of the running Ward's socket.
func (a *app) newHostClient() (*hostapi.Client, error) {
	dir, err := a.findRunningHome()
	return hostapi.NewClient(dir), err
}
