package cli

import (
	"context"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"wardcouncil.io/ward/internal/home"
	"wardcouncil.io/ward/internal/hostapi"
)

// snapshotOptions are the options of `ward snapshot`.
type snapshotOptions struct {
	directory string
	output    outputFlag
}

func (o *snapshotOptions) AddFlags(flags *pflag.FlagSet) {
	addDirectoryFlag(flags, &o.directory)
	o.output.addFlag(flags, formatJSON, formatYAML)
}

func newSnapshotCommand(app *app) *cobra.Command {
	return bindOptions(app, &snapshotOptions{}, &cobra.Command{
		Use:   "snapshot",
		Short: "Take a restore point, and print its commit id",
		Long: `Take a restore point of a directory: its tracked and untracked files, and small ignored ones.
The index, HEAD and the files stay as they are. Ward need not be running.`,
		Example: "  ward snapshot\n  ward snapshot -C ~/src/shop",
		Args:    cobra.NoArgs,
	})
}

func (o *snapshotOptions) run(ctx context.Context, app *app, _ []string) error {
	dir, err := resolveDirectory(o.directory)
	if err != nil {
		return err
	}
	state, err := home.Find()
	if err != nil {
		return err
	}
	result, err := createSnapshot(ctx, state, hostapi.SnapshotRequest{Dir: dir})
	if err != nil {
		return err
	} else if o.output.isStructured() {
		return app.printData(o.output.format, result)
	}
	app.printWarnings("omitted:", result.Point.Omitted.FormatLines(maxListedPaths))
	app.printf("%s\n", result.Point.ID)
	return nil
}
