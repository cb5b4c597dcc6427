package cli

import (
	"context"
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"wardcouncil.io/ward/internal/adapter"
	"wardcouncil.io/ward/internal/cli/setup"
	"wardcouncil.io/ward/internal/transcript"
)

// piConnector is the connector of pi, whose shim is one file among the user's extensions.
type piConnector struct{}

// setupPiOptions are the options of `ward setup pi`.
type setupPiOptions struct {
	remove bool
}

func (o *setupPiOptions) AddFlags(flags *pflag.FlagSet) {
	flags.BoolVar(&o.remove, "remove", false, "remove the extension")
}

func (piConnector) newSetupCommand(app *app) *cobra.Command {
	return bindOptions(app, &setupPiOptions{}, &cobra.Command{
		Use:     "pi",
		Short:   "Install Ward's extension into pi",
		Long:    "Install Ward's extension into pi, as extensions/ward.js in $PI_CODING_AGENT_DIR or ~/.pi/agent. Run it again after upgrading Ward.",
		Example: "  ward setup pi\n  ward setup pi --remove",
		Args:    cobra.NoArgs,
	})
}

func (o *setupPiOptions) run(_ context.Context, app *app, _ []string) error {
	extension, err := setup.FindPiExtension()
	switch {
	case err != nil:
	case o.remove && !extension.IsInstalled:
		app.printf("pi does not have the extension\n")
		return nil
	case o.remove:
		err = removePiExtension(app, extension)
	default:
		if err = extension.Install(); err == nil {
			app.printf("extension installed in %s\n", extension.Path)
		}
	}
	if err == nil {
		app.printf("%s\n", adapter.Get(transcript.Pi).NextStep)
	}
	return err
}

func removePiExtension(app *app, extension setup.PiExtension) error {
	if err := os.Remove(extension.Path); err != nil {
		return err
	}
	app.printf("extension removed from %s\n", extension.Path)
	return nil
}

func (piConnector) connect(ctx context.Context, r *initRun) error {
	extension, err := setup.FindPiExtension()
	if err != nil {
		return err
	}
	if extension.IsCurrent {
		r.printDetail("pi has the current extension.")
		return nil
	}
	isApplied, err := r.applyChanges(ctx, plannedChange{"Install the extension for pi in " + extension.Path, func(context.Context) error { return extension.Install() }})
	if isApplied {
		r.printDetail("%s", adapter.Get(transcript.Pi).NextStep)
	}
	return err
}

func (piConnector) listLocations() ([]string, error) {
	extension, err := setup.FindPiExtension()
	if !extension.IsInstalled {
		return nil, err
	}
	return []string{extension.Path}, nil
}

func (piConnector) planRemoval(app *app) ([]plannedChange, error) {
	extension, err := setup.FindPiExtension()
	if !extension.IsInstalled {
		return nil, err
	}
	return []plannedChange{{"Remove the extension " + extension.Path, func(context.Context) error { return removePiExtension(app, extension) }}}, nil
}
