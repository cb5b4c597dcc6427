package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"github.com/google/renameio/v2"
	"github.com/spf13/cobra"

	"wardcouncil.io/ward/internal/cli/service"
	"wardcouncil.io/ward/internal/home"
	"wardcouncil.io/ward/internal/home/lock"
)

func newServiceCommand(app *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "service",
		Short: "Start Ward at login",
		Long: `Write or remove a systemd user unit (Linux) or a launchd agent (macOS).

A service does not get the API keys in your environment. Give Models their keys with apiKey.file, as "ward init" does.`,
		Example: "  ward service install\n  ward service install -- --kubeconfig /home/me/team.yaml\n  ward service remove",
		Args:    cobra.NoArgs,
		RunE:    showHelp,
	}
	cmd.AddCommand(&cobra.Command{
		Use:     "install [-- FLAGS OF WARD UP]",
		Short:   "Write the service, and print the command that starts it",
		Example: "  ward service install",
		Args:    func(_ *cobra.Command, flags []string) error { return checkServiceFlags(newUpCommand(app), flags) },
		RunE:    func(_ *cobra.Command, flags []string) error { return installService(app, flags) },
	}, &cobra.Command{
		Use:     "remove",
		Short:   "Delete the service, and print the command that stops it",
		Example: "  ward service remove",
		Args:    cobra.NoArgs,
		RunE:    func(*cobra.Command, []string) error { return removeService(app) },
	})
	return cmd
}

// checkServiceFlags rejects the flags of `ward up` that would make the service fail at each login.
func checkServiceFlags(up *cobra.Command, flags []string) error {
	if err := up.ParseFlags(flags); err != nil {
		return err
	}
	kubeconfig := up.Flag("kubeconfig").Value.String()
	switch {
	case up.Flags().NArg() > 0:
		return fmt.Errorf("%q is not a flag of `ward up`", up.Flags().Arg(0))
	case up.Flag("detach").Changed:
		return errors.New("a service runs in the background already: remove -d")
	case kubeconfig != "" && !filepath.IsAbs(kubeconfig):
		return errors.New("a service does not start in this directory: give --kubeconfig an absolute path")
	}
	return up.PreRunE(up, nil)
}

func describeService(flags []string) (service.Service, error) {
	executable, selfErr := os.Executable()
	user, userErr := os.UserHomeDir()
	dir, err := home.Find()
	if err := errors.Join(selfErr, userErr, err); err != nil {
		return service.Service{}, err
	}
	return service.Describe(service.Setup{
		OS: runtime.GOOS, Command: append([]string{executable, "up", "--" + logToFileFlag}, flags...),
		UserHome: user, ConfigHome: os.Getenv("XDG_CONFIG_HOME"), Path: os.Getenv("PATH"), WardHome: string(dir),
	})
}

// recordServiceEnvironment stores the variables that the service inherits, such as telemetry opt-outs.
func recordServiceEnvironment() error {
	dir, err := home.Find()
	if err != nil {
		return err
	}
	if err := dir.Create(); err != nil {
		return err
	}
	previous, _ := lock.ReadLaunch(dir) // a damaged file is replaced
	return lock.RecordLaunch(dir, previous.Flags)
}

func installService(app *app, flags []string) error {
	unit, err := describeService(flags)
	if err != nil {
		return err
	}
	if err := recordServiceEnvironment(); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(unit.File), 0o750); err != nil {
		return err
	}
	if err := renameio.WriteFile(unit.File, []byte(unit.Content), 0o644); err != nil {
		return err
	}
	app.printf("Wrote %s. To start it now and at each login:\n  ward down; %s\n", unit.File, unit.Start)
	return nil
}

func removeService(app *app) error {
	unit, err := describeService(nil)
	if err != nil {
		return err
	}
	if err := os.Remove(unit.File); errors.Is(err, fs.ErrNotExist) {
		app.printf("No service is installed.\n")
		return nil
	} else if err != nil {
		return err
	}
	if err := os.Remove(unit.Link); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	app.printf("Deleted %s. If it is running, stop it with:\n  %s\n", unit.File, unit.Stop)
	return nil
}
