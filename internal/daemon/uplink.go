package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"

	"wardcouncil.io/ward/internal/daemon/cluster"
	"wardcouncil.io/ward/internal/link/wire"
)

const (
	// directoryTimeout is the timeout for reading the cluster.Directory when a cached one exists.
	directoryTimeout = 2 * time.Second
	// The backoff is reset after a link that lasted longer than stableLinkDuration.
	stableLinkDuration = 2 * time.Second
)

var (
	redialBackoff = wait.Backoff{Duration: 50 * time.Millisecond, Factor: 1.5, Jitter: 0.5, Steps: 100, Cap: 4 * time.Second}
	errNotServed  = errors.New("the manager does not serve this namespace")
)

// maintainLink keeps one link to a manager open until ctx is cancelled. It calls dialAttempted after each attempt.
func (h *clusterHost) maintainLink(ctx context.Context, dialAttempted func()) {
	var lastLogged string
	for backoff := redialBackoff; ctx.Err() == nil; {
		uplink, err := h.dialManager(ctx)
		h.host.Cluster.SetOutage(err)
		dialAttempted()
		if err == nil {
			h.Log.Info("Linked to a manager")
			startedAt := time.Now()
			uplink.Serve(ctx, h.host.Reviews)
			err, lastLogged = errors.New("the link to the manager was lost"), ""
			h.host.Cluster.SetOutage(err)
			if time.Since(startedAt) > stableLinkDuration {
				backoff = redialBackoff
			}
		}
		if err.Error() != lastLogged && ctx.Err() == nil {
			lastLogged = err.Error()
			h.Log.Info("Reviews are waiting for a manager", "cause", lastLogged)
		}
		select {
		case <-ctx.Done():
		case <-time.After(backoff.Step()):
		}
	}
}

func (h *clusterHost) dialManager(ctx context.Context) (*wire.Uplink, error) {
	timeout := apiTimeout
	if h.cache.getState().Directory != nil {
		timeout = directoryTimeout
	}
	readCtx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	directory, readErr := h.readDirectory(readCtx)
	if saved := h.cache.getState().Directory; readErr != nil && (saved == nil || errors.Is(readErr, errNotServed)) {
		return nil, cluster.ExplainError(readErr)
	} else if readErr != nil {
		directory = *saved
	}
	directory.URL = cmp.Or(h.ManagerURL, directory.URL)
	err := fmt.Errorf("no manager is running in namespace %s", h.ManagerNamespace)
	for _, route := range directory.ListRoutes(h.credentials.Current(), h.ManagerNamespace) {
		var uplink *wire.Uplink
		if uplink, err = wire.Dial(ctx, route, h.key, h.Namespace); err == nil {
			return uplink, nil
		}
	}
	if apierrors.IsUnauthorized(readErr) {
		err = cluster.ExplainError(readErr)
	}
	return nil, err
}

func (h *clusterHost) readDirectory(ctx context.Context) (cluster.Directory, error) {
	directory, err := cluster.ReadDirectory(ctx, h.api, h.ManagerNamespace)
	if err != nil {
		return directory, err
	}
	if directory.Watches != "" && directory.Watches != h.Namespace {
		return directory, fmt.Errorf("%w, only %s", errNotServed, directory.Watches)
	}
	h.cache.updateState(func(s *cachedClusterState) { s.Directory = &directory })
	return directory, nil
}
