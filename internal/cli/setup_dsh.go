package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"wardcouncil.io/ward/internal/cli/setup"
	"wardcouncil.io/ward/internal/home"
)

// dshConnector is the connector of DSH, whose shim is a plugin in each profile.
type dshConnector struct{}

// setupDSHOptions are the options of `ward setup dsh`.
type setupDSHOptions struct {
	profiles []string
	remove   bool
}

func (o *setupDSHOptions) AddFlags(flags *pflag.FlagSet) {
	flags.StringSliceVar(&o.profiles, "profile", nil, "the DSH profiles to change (default: web, headless, and desktop if it exists)")
	flags.BoolVar(&o.remove, "remove", false, "remove the plugin")
}

func (dshConnector) newSetupCommand(app *app) *cobra.Command {
	return bindOptions(app, &setupDSHOptions{}, &cobra.Command{
		Use:     "dsh",
		Short:   "Install Ward's plugin into DeepSeek Harness",
		Long:    "Install Ward's plugin into DeepSeek Harness. It needs dsh and pnpm, and the desktop app must be closed. Run it again after upgrading Ward.",
		Example: "  ward setup dsh\n  ward setup dsh --profile web --remove",
		Args:    cobra.NoArgs,
	})
}

func (o *setupDSHOptions) run(ctx context.Context, app *app, _ []string) error {
	if o.profiles == nil {
		o.profiles = setup.ListDefaultDSHProfiles()
	} else if len(o.profiles) == 0 {
		return &ExitError{Code: exitUsage, Err: errors.New("--profile needs a name, such as web or headless")}
	}
	change := installDSH
	if o.remove {
		change = removeDSH
	}
	for _, profile := range o.profiles {
		if err := change(ctx, app, profile); err != nil {
			return err
		}
	}
	app.printf("If DSH is running, restart it.\n")
	return nil
}

func installDSH(ctx context.Context, app *app, profile string) error {
	dir, err := home.Find()
	if err != nil {
		return err
	}
	if err := setup.InstallDSH(ctx, dir, profile); err != nil {
		return err
	}
	app.printf("plugin installed in DSH profile %s\n", profile)
	return nil
}

func removeDSH(ctx context.Context, app *app, profile string) error {
	dir, err := home.Find()
	if err != nil {
		return err
	}
	removed, err := setup.RemoveDSH(ctx, profile)
	switch {
	case err != nil:
		return err
	case removed:
		app.printf("plugin removed from DSH profile %s\n", profile)
	default:
		app.printf("DSH profile %s does not have the plugin\n", profile)
	}
	return setup.DeleteDSHReport(dir, profile)
}

func (dshConnector) connect(ctx context.Context, r *initRun) error {
	var changes []plannedChange
	for _, profile := range setup.ListDefaultDSHProfiles() {
		if !setup.IsPluginCurrent(r.dir, profile) {
			description := "Install the plugin in DSH profile " + profile
			if profile == setup.DesktopProfile {
				description += " (quit the desktop app first)"
			}
			changes = append(changes, plannedChange{description, func(ctx context.Context) error {
				return setup.InstallDSH(ctx, r.dir, profile)
			}})
		}
	}
	if len(changes) == 0 {
		r.printDetail("DSH has the current plugin.")
		return nil
	}
	isApplied, err := r.applyChanges(ctx, changes...)
	if isApplied {
		r.printDetail("If DSH is running, restart it.")
	}
	return err
}

func (dshConnector) listLocations() (locations []string, err error) {
	for _, profile := range setup.ListDefaultDSHProfiles() {
		hasPlugin, err := setup.HasPlugin(profile)
		if err != nil {
			return nil, err
		} else if hasPlugin {
			locations = append(locations, "profile "+profile)
		}
	}
	return locations, nil
}

func (dshConnector) planRemoval(app *app) (changes []plannedChange, err error) {
	profiles, err := setup.ListDSHProfiles()
	for _, profile := range profiles {
		hasPlugin, readErr := setup.HasPlugin(profile)
		if err = errors.Join(err, readErr); hasPlugin {
			changes = append(changes, plannedChange{"Remove the plugin from DSH profile " + profile, func(ctx context.Context) error { return removeDSH(ctx, app, profile) }})
		}
	}
	return changes, err
}
