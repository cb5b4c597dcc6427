package cli

import (
	"context"
	"errors"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"wardcouncil.io/ward/internal/restore"
	"wardcouncil.io/ward/internal/restore/undo"
)

// maxListedUndoPaths limits each list of the files that an undo changes or leaves alone. -o json has them all.
const maxListedUndoPaths = 200

// undoOptions are the options of `ward undo`.
type undoOptions struct {
	directory         string
	output            outputFlag
	isStep, assumeYes bool
}

func (o *undoOptions) AddFlags(flags *pflag.FlagSet) {
	addDirectoryFlag(flags, &o.directory)
	o.output.addFlag(flags, formatJSON, formatYAML)
	flags.BoolVar(&o.isStep, "step", false, "revert only the last tool call that changed files")
	flags.BoolVarP(&o.assumeYes, "yes", "y", false, "change the files")
}

func newUndoCommand(app *app) *cobra.Command {
	return bindOptions(app, &undoOptions{}, &cobra.Command{
		Use:   "undo [ID]",
		Short: "Preview reverting the agent's last turn, or revert it with --yes",
		Long: `Revert the agent's last turn that changed files, its last such tool call, or all that it has
changed since a restore point. Without --yes, only show what would be done.

Files that the agent changed or deleted are restored, and those that it added are removed.
What anyone else has changed since is left alone, and named. The index and HEAD stay as they
are. A point is taken first, and the command that reverses the undo is printed. Each further
undo goes further back. Ward need not be running.`,
		Example: "  ward undo                 # preview\n  ward undo --yes\n  ward undo --step --yes\n  ward undo 3fa85f6 --yes",
		Args:    requireArgs(0, 1),
	})
}

func (o *undoOptions) run(ctx context.Context, app *app, args []string) error {
	request := undo.Request{IsStep: o.isStep}
	if len(args) == 1 {
		// An unset shell variable must not select the last turn.
		if request.Point = args[0]; request.Point == "" {
			return errors.New("the id of the restore point is empty")
		}
	}
	directory, err := openPointDirectory(ctx, o.directory)
	if err != nil {
		return err
	}
	defer directory.close(app)
	perform := directory.Preview
	if o.assumeYes {
		perform = directory.Apply
	}
	plan, err := perform(ctx, request)
	if err != nil {
		return err
	} else if o.output.isStructured() {
		return app.printData(o.output.format, plan)
	}
	printUndoPlan(app, directory, plan)
	for _, last := range directory.ListDeletedDirectories(plan.Turn.Time) {
		quoted := sanitizeLine(shellquote.Join(last.Dir))
		app.printf("The agent deleted the directory %s. To restore its files: mkdir -p %[1]s && ward restore %[2]s -C %[1]s --yes\n",
			quoted, restore.Point{ID: last.Point}.ShortID())
	}
	return nil
}

func printUndoPlan(app *app, directory pointDirectory, plan *undo.Plan) {
	if len(plan.Directories) == 0 && plan.Point == "" {
		app.printf("Nothing to undo: no change by an agent is recorded in %s and still in effect. `ward points` lists its restore points.\n", sanitizeLine(directory.Dir()))
		return
	} else if len(plan.Directories) == 0 {
		app.printf("Nothing to undo: no change by an agent since that point is still in effect. `ward restore %s` restores files whoever changed them.\n",
			restore.Point{ID: plan.Point}.ShortID())
		return
	}
	app.printf("%s", plan.Format(directory.Dir(), maxListedUndoPaths))
}
