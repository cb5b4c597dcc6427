package daemon

import (
	"context"
	"errors"

	"wardcouncil.io/ward/internal/daemon/apiserver"
)

// ErrRestart reports that etcd has halted, and that only a new process can restart it.
var ErrRestart = errors.New("Ward must restart")

// RunEmbedded runs the host and the manager on an embedded API. If etcd halts, as on a full disk, the host keeps
// running until there is disk space for a restart.
func RunEmbedded(ctx context.Context, options Options) error {
	setDefaultGOGC(embeddedGOGC)
	server, err := apiserver.Start(ctx, options.Home)
	if err != nil {
		return err
	}
	defer server.Stop()
	options.REST = server.Config()
	running, stop := context.WithCancel(ctx)
	defer stop()
	defer context.AfterFunc(server.Halted(), func() {
		options.Log.Error(context.Cause(server.Halted()), "The API is down until Ward can write again")
		_ = apiserver.WaitForDiskSpace(running, options.Home) // it fails only if Ward is stopping anyway
		stop()
	})()
	if err = runHostAndManager(running, options); running.Err() != nil && ctx.Err() == nil {
		return ErrRestart
	}
	return err
}
