package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/wait"

	"wardcouncil.io/ward/internal/cli/service"
	"wardcouncil.io/ward/internal/home"
	"wardcouncil.io/ward/internal/home/lock"
)

const (
	// lifecycleTimeout bounds each wait for the daemon to start or stop.
	lifecycleTimeout      = time.Minute
	lifecyclePollInterval = 20 * time.Millisecond
)

func newRestartCommand(app *app) *cobra.Command {
	return &cobra.Command{
		Use:   "restart",
		Short: "Restart Ward with the same flags, or start it",
		Long: `Stop Ward if it is running, and start it in the background with the cluster flags that it last had
and this shell's environment. An installed service is started through its service manager.`,
		Example: "  ward restart",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			dir, err := home.Find()
			if err != nil {
				return err
			}
			if err := ensureDaemon(cmd.Context(), dir, true); err != nil {
				return err
			}
			app.printf("Ward is running.\n")
			return nil
		},
	}
}

func newAutostartCommand(*app) *cobra.Command {
	return &cobra.Command{
		Use:     lock.AutostartCommand,
		Short:   "Start Ward on behalf of a hook that holds the start lock",
		Example: "  ward autostart",
		Hidden:  true,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			dir, err := home.Find()
			if err != nil {
				return err
			}
			launch, err := lock.ReadLaunch(dir)
			if err != nil {
				return err
			}
			return startDaemon(cmd.Context(), dir, launch)
		},
	}
}

// ensureDaemon resumes autostart, and starts the daemon as it last ran. A running daemon is replaced if shouldRestart is true.
func ensureDaemon(ctx context.Context, dir home.Dir, shouldRestart bool) error {
	lockCtx, cancel := context.WithTimeout(ctx, lifecycleTimeout)
	defer cancel()
	release, err := lock.AcquireStartLock(lockCtx, dir)
	if err != nil {
		return err
	}
	defer release()
	pid, err := lock.FindDaemonPID(dir)
	if err != nil {
		return err
	}
	launch, err := readLastLaunch(dir, pid != 0)
	if err != nil {
		return err
	}
	if err := lock.ResumeAutostart(dir); err != nil {
		return err
	}
	switch {
	case pid != 0 && !shouldRestart:
		return waitUntilReady(ctx, dir)
	case pid != 0:
		if err := stopProcess(ctx, dir, pid, lifecycleTimeout); err != nil {
			return err
		}
	}
	return startDaemon(ctx, dir, launch)
}

// readLastLaunch fails for a cluster's host whose flags were not recorded, so that it is not started without its cluster.
func readLastLaunch(dir home.Dir, isRunning bool) (lock.Launch, error) {
	launch, err := lock.ReadLaunch(dir)
	if err != nil || launch.Program != "" {
		return launch, err
	}
	isInCluster, _ := isClusterHost(dir) // a stopped host leaves no kubeconfig, only its cache
	if _, err := os.Stat(dir.Path("cluster.json")); isInCluster || (err == nil && !isRunning) {
		return launch, errors.New("the flags with which Ward joined its cluster are not recorded: run `ward down`, then `ward up -d` with those flags")
	}
	return launch, nil
}

// startDaemon starts the installed service, or else a background process with launch.Flags, and waits for readiness.
func startDaemon(ctx context.Context, dir home.Dir, launch lock.Launch) error {
	if unit, isInstalled := findInstalledService(); isInstalled {
		return startService(ctx, dir, unit)
	}
	return startDetached(ctx, dir, detachOptions{
		args:             append([]string{"up"}, launch.Flags...),
		env:              slices.Concat(lock.FormatEnvironment(launch.SavedEnv), os.Environ(), []string{"WARD_HOME=" + string(dir)}),
		workingDirectory: "/",
	})
}

func findInstalledService() (unit service.Service, isInstalled bool) {
	unit, err := describeService(nil)
	return unit, err == nil && unit.IsInstalled()
}

func startService(ctx context.Context, dir home.Dir, unit service.Service) error {
	ctx, cancel := context.WithTimeout(ctx, lifecycleTimeout)
	defer cancel()
	if output, err := exec.CommandContext(ctx, unit.StartLoaded[0], unit.StartLoaded[1:]...).CombinedOutput(); err != nil {
		return fmt.Errorf("start the service %s: %w: %s\nload it with `%s`, or delete it with `ward service remove`",
			unit.File, err, strings.TrimSpace(string(output)), unit.Start)
	}
	return waitUntilReady(ctx, dir)
}

// waitUntilReady waits until the daemon answers on its socket.
func waitUntilReady(ctx context.Context, dir home.Dir) error {
	err := wait.PollUntilContextTimeout(ctx, lifecyclePollInterval, lifecycleTimeout, true, func(ctx context.Context) (bool, error) {
		_, err := listSessionDetails(ctx, dir)
		return err == nil, nil
	})
	if err != nil {
		return fmt.Errorf("wait for Ward to answer on %s: %w: see `ward logs`", dir.Socket(), err)
	}
	return nil
}
