package cli

import (
	"context"
	"errors"
	"fmt"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/wait"

	"wardcouncil.io/ward/internal/home"
	"wardcouncil.io/ward/internal/home/lock"
)

// downOptions are the options of `ward down`.
type downOptions struct {
	timeout time.Duration
}

func (o *downOptions) AddFlags(flags *pflag.FlagSet) {
	flags.DurationVar(&o.timeout, "timeout", lifecycleTimeout, "how long to wait")
}

func newDownCommand(app *app) *cobra.Command {
	return bindOptions(app, &downOptions{}, &cobra.Command{
		Use:        "down",
		SuggestFor: []string{"stop"},
		Short:      "Stop Ward",
		Long: `Stop Ward and wait until it has exited. Resources and journals are kept, and agents continue without it.
They do not start it again until you run "ward restart", "ward up" or "ward init".`,
		Example: "  ward down",
		Args:    cobra.NoArgs,
	})
}

func (o *downOptions) run(ctx context.Context, app *app, _ []string) error {
	dir, err := home.Find()
	if err != nil {
		return err
	}
	wasRunning, err := shutDownDaemon(ctx, dir, o.timeout)
	switch {
	case err != nil:
		return err
	case wasRunning:
		app.printf("Ward has stopped.\n")
	default:
		app.printf("Ward is not running.\n")
	}
	if lock.GetAutostartHook(dir) != "" {
		app.printf("Agents will not start it until you run `ward restart`.\n")
	}
	return nil
}

// shutDownDaemon suspends autostart and stops the daemon, including one that a hook has just started.
func shutDownDaemon(ctx context.Context, dir home.Dir, timeout time.Duration) (wasRunning bool, err error) {
	// A full disk must not prevent the stop.
	suspendErr := lock.SuspendAutostart(dir)
	var pid int
	err = wait.PollUntilContextTimeout(ctx, lifecyclePollInterval, timeout, true, func(context.Context) (bool, error) {
		isStarting, startErr := lock.IsStarting(dir)
		var findErr error
		pid, findErr = lock.FindDaemonPID(dir)
		return pid != 0 || !isStarting, errors.Join(startErr, findErr)
	})
	if err != nil {
		return false, fmt.Errorf("find the daemon of %s: %w", dir, err)
	}
	if pid != 0 {
		err = stopProcess(ctx, dir, pid, timeout)
	}
	return pid != 0, errors.Join(err, suspendErr)
}

func stopProcess(ctx context.Context, dir home.Dir, pid int, timeout time.Duration) error {
	if err := syscall.Kill(pid, syscall.SIGTERM); err != nil && !errors.Is(err, syscall.ESRCH) {
		return fmt.Errorf("stop process %d: %w", pid, err)
	}
	err := wait.PollUntilContextTimeout(ctx, lifecyclePollInterval, timeout, true, func(context.Context) (bool, error) {
		holder, err := lock.FindDaemonPID(dir)
		return holder != pid, err
	})
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("process %d is still running after %s: run `ward down` to terminate it immediately", pid, timeout)
	}
	return err
}
