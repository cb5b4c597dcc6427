package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"wardcouncil.io/ward/internal/restore"
	"wardcouncil.io/ward/internal/restore/undo"
)

// diffOptions are the options of `ward diff`.
type diffOptions struct {
	directory string
	stat      bool
}

func (o *diffOptions) AddFlags(flags *pflag.FlagSet) {
	addDirectoryFlag(flags, &o.directory)
	flags.BoolVar(&o.stat, "stat", false, "count the changed lines instead of printing a patch")
}

func newDiffCommand(app *app) *cobra.Command {
	return bindOptions(app, &diffOptions{}, &cobra.Command{
		Use:   "diff [FROM [TO]]",
		Short: "Show the agent's last turn, or compare restore points",
		Long: `Without an id, show what the agent changed in the turn that ` + "`ward undo`" + ` would revert. With one, compare that
restore point with the directory as it is now, and with two, compare them. Credentials and
ignored files are only named.`,
		Example: "  ward diff\n  ward diff 3fa85f6\n  ward diff 3fa85f6 9c1d2e0",
		Args:    requireArgs(0, 2),
	})
}

func (o *diffOptions) run(ctx context.Context, app *app, args []string) error {
	directory, err := openPointDirectory(ctx, o.directory)
	if err != nil {
		return err
	}
	defer directory.close(app)
	if len(args) == 0 {
		return o.printLastTurn(ctx, app, directory)
	}
	from, err := directory.FindPoint(ctx, args[0])
	if err != nil {
		return err
	}
	snapshotter := directory.OpenSnapshotter(directory.FindCommonDirectory(from))
	current, err := directory.PreviewCurrentState(ctx, snapshotter.Dir())
	to := current
	if err == nil && len(args) == 2 {
		to, err = directory.FindPoint(ctx, args[1])
	}
	if err != nil {
		return err
	}
	comparison, err := snapshotter.CompareAll(ctx, from, to)
	if err != nil {
		return err
	}
	app.printWarnings("not compared:", to.Omitted.FormatLines(maxListedPaths))
	return o.printComparison(ctx, app, directory, comparison, current)
}

func (o *diffOptions) printLastTurn(ctx context.Context, app *app, directory pointDirectory) error {
	plan, comparisons, err := directory.CompareLastTurn(ctx)
	if err != nil {
		return err
	} else if len(comparisons) == 0 {
		app.printWarnings("ward:", []string{"no change by an agent is recorded in " + directory.Dir() + " and still in effect"})
		return nil
	}
	app.printWarnings("Changes of", []string{undo.DescribeTurn(plan.Session, plan.Turn)})
	for _, comparison := range comparisons {
		if err := o.printComparison(ctx, app, directory, comparison, comparison.To); err != nil {
			return err
		}
	}
	return nil
}

// printComparison prints the patch, and names the files whose content it withholds. current is the directory's present state.
func (o *diffOptions) printComparison(ctx context.Context, app *app, directory pointDirectory, comparison *restore.Comparison, current restore.Point) error {
	prefix := directory.getRelativePrefix(comparison.Dir)
	var private, unheld []string
	comparison.Changes = slices.DeleteFunc(comparison.Changes, func(change restore.Change) bool {
		if change.Private && !change.Unheld {
			private = append(private, change.Path+" ("+string(change.Status)+")")
		} else if !change.Private && change.Unheld && !comparison.To.Omitted.ContainsPath(change.Path) {
			unheld = append(unheld, change.Path+" (no point holds one of its versions)")
		}
		return change.Private || change.Unheld
	})
	withheld, err := directory.OpenSnapshotter(comparison.Dir).ExcludeUnrecoverable(ctx, comparison, current)
	if err != nil {
		return err
	}
	app.printWarnings("not compared:", slices.Concat(formatPaths(prefix, unheld, maxListedPaths), withheld.FormatLines(maxListedPaths)))
	app.printWarnings("private, not shown:", formatPaths(prefix, private, maxListedPaths))
	if o.stat {
		return comparison.WritePatch(ctx, app.Out, "--stat")
	}
	return comparison.WritePatch(ctx, app.Out, "--patch", "--src-prefix=a/"+prefix, "--dst-prefix=b/"+prefix)
}
