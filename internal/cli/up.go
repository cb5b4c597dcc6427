package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"wardcouncil.io/ward/internal/daemon"
	"wardcouncil.io/ward/internal/home"
	"wardcouncil.io/ward/internal/home/lock"
)

const logToFileFlag = "log-to-file"

// upOptions are the options of `ward up`.
type upOptions struct {
	detach, detached, logToFile bool
	cluster                     clusterOptions
}

func (o *upOptions) AddFlags(flags *pflag.FlagSet) {
	flags.BoolVarP(&o.detach, "detach", "d", false, "run in the background, and return once Ward is ready")
	flags.BoolVar(&o.detached, detachedFlag, false, "be the process that --detach starts")
	flags.BoolVar(&o.logToFile, logToFileFlag, false, "run as a service: in the foreground, with the recorded environment, logging to $WARD_HOME/ward.log")
	flags.Lookup(detachedFlag).Hidden = true
	o.cluster.AddFlags(flags)
}

func newUpCommand(app *app) *cobra.Command {
	options := &upOptions{}
	return bindOptions(app, options, &cobra.Command{
		Use:        "up",
		SuggestFor: []string{"start", "run"},
		Short:      "Run Ward",
		Long: `Run Ward until it is interrupted or "ward down" stops it.

Models read their keys from the environment that this command is started in.
kubectl reaches Ward through $WARD_HOME/kubeconfig.

With --kubeconfig, the advisors, their keys and their memory are a cluster's.
Only workspaces that you share with "ward allow" reach it.`,
		Example: `  ward up      # in the foreground, logging to standard error
  ward up -d   # in the background, logging to $WARD_HOME/ward.log
  ward up -d --kubeconfig ~/.kube/config -n payments`,
		Args:    cobra.NoArgs,
		PreRunE: func(cmd *cobra.Command, _ []string) error { return options.cluster.validate(cmd.Flags()) },
	})
}

func (o *upOptions) run(ctx context.Context, app *app, _ []string) (err error) {
	defer func() {
		if errors.Is(err, daemon.ErrRestart) {
			err = reexecDaemon(o.detached || o.logToFile)
		}
	}()
	dir, err := home.Find()
	switch {
	case err != nil:
		return err
	case o.detached:
		return runDetachedDaemon(ctx, dir, o.cluster)
	}
	if err := lock.ResumeAutostart(dir); err != nil {
		return err
	}
	switch {
	case o.detach:
		if err := startDetached(ctx, dir, detachOptions{args: os.Args[1:]}); err != nil {
			return err
		}
		app.printf("Ward is running.\n  log:        %s\n  kubeconfig: %s\n", dir.Log(), dir.Kubeconfig())
		if o.cluster.kubeconfig != "" {
			app.printf("Only workspaces that you share reach the cluster: see `ward allow`.\n")
		}
		return nil
	case o.logToFile:
		log, err := dir.OpenLog()
		if err != nil {
			return err
		}
		logger := setUpLogging(&rotatingLog{file: log, path: log.Name(), limit: maxLogSize})
		if err := lock.RestoreEnvironment(dir); err != nil {
			logger.Error(err, "Cannot restore the recorded environment")
		}
		return runDaemon(ctx, dir, o.cluster, logger, func() {})
	default:
		return runDaemon(ctx, dir, o.cluster, setUpLogging(app.Err), func() {})
	}
}

// runDaemon runs the daemon until ctx is canceled, and then returns nil.
func runDaemon(ctx context.Context, dir home.Dir, cluster clusterOptions, log logr.Logger, ready func()) error {
	go daemon.ReleaseMemoryWhenIdle(ctx)
	run := daemon.RunEmbedded
	if cluster.kubeconfig != "" {
		run = cluster.runHost
	}
	flags := cluster.formatFlags()
	err := run(ctx, daemon.Options{Home: dir, Log: log, Ready: func() {
		if err := lock.RecordLaunch(dir, flags); err != nil {
			log.Error(err, "Cannot record the flags and the environment for `ward restart` and autostart")
		}
		log.Info("Ward is ready", "kubeconfig", dir.Kubeconfig())
		ready()
	}})
	if ctx.Err() != nil {
		log.Info("Ward is stopping")
		return nil //nolint:nilerr // err results from the cancellation
	}
	return err
}

// reexecDaemon replaces this process with a new daemon. The process id stays, so a terminal or a service manager still tracks it.
func reexecDaemon(logToFile bool) error {
	executable, err := os.Executable()
	if err != nil {
		return err
	}
	return syscall.Exec(executable, []string{os.Args[0], "up", fmt.Sprintf("--%s=%t", logToFileFlag, logToFile)}, os.Environ())
}
