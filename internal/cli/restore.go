package cli

import (
	"context"
	"fmt"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"wardcouncil.io/ward/internal/paths"
	"wardcouncil.io/ward/internal/restore"
)

// restoreOptions are the options of `ward restore`.
type restoreOptions struct {
	directory string
	output    outputFlag
	assumeYes bool
}

func (o *restoreOptions) AddFlags(flags *pflag.FlagSet) {
	addDirectoryFlag(flags, &o.directory)
	o.output.addFlag(flags, formatJSON, formatYAML)
	flags.BoolVarP(&o.assumeYes, "yes", "y", false, "write the files")
}

func newRestoreCommand(app *app) *cobra.Command {
	return bindOptions(app, &restoreOptions{}, &cobra.Command{
		Use:   "restore [ID] [PATH...]",
		Short: "Preview restoring files from a restore point, or restore them with --yes",
		Long: `Restore files to their content at a restore point: all of the directory's, or those at or
below the paths, which are relative to the directory. With a path and no id, use the newest
point in which that path is not as it is now. Without --yes, only show what would be done.

Only files of the worktree are written, and nothing is deleted: ` + "`ward undo`" + ` also removes what
the agent added. The index, HEAD and the lessons file stay as they are. A point is taken
first, so the restore can be undone.`,
		Example: "  ward restore 3fa85f6               # preview\n  ward restore 3fa85f6 src/db --yes\n  ward restore .env --yes            # bring back a deleted file",
		Args:    requireArgs(1, unlimitedArgs),
	})
}

func (o *restoreOptions) run(ctx context.Context, app *app, args []string) error {
	directory, err := openPointDirectory(ctx, o.directory)
	if err != nil {
		return err
	}
	defer directory.close(app)
	isID, err := directory.IsPointID(ctx, args[0])
	if err != nil {
		return err
	}
	if isID {
		point, err := directory.FindPoint(ctx, args[0])
		if err != nil {
			return err
		}
		return o.restorePoint(ctx, app, directory, point, args[1:])
	}
	// Every path is looked up before any is written.
	var points []restore.Point
	pathsByPoint := map[string][]string{}
	for _, path := range args {
		point, err := directory.FindPointToRestore(ctx, path)
		if err != nil {
			return err
		}
		if pathsByPoint[point.ID] == nil {
			points = append(points, point)
		}
		pathsByPoint[point.ID] = append(pathsByPoint[point.ID], directory.ResolvePath(path))
	}
	for _, point := range points {
		if err := o.restorePoint(ctx, app, directory, point, pathsByPoint[point.ID]); err != nil {
			return err
		}
	}
	return nil
}

// restorePoint previews or restores the files of point at or under requestedPaths, or all of them if there are none.
func (o *restoreOptions) restorePoint(ctx context.Context, app *app, directory pointDirectory, point restore.Point, requestedPaths []string) (err error) {
	dir := directory.FindCommonDirectory(point)
	var undo restore.Point
	if o.assumeYes {
		undo, err = directory.SaveCurrentState(ctx, dir, nil)
	} else {
		undo, err = directory.PreviewCurrentState(ctx, dir)
	}
	if err != nil {
		return fmt.Errorf("nothing was written, because the current files cannot be saved: %w", err)
	}
	plan, err := directory.OpenSnapshotter(dir).PlanRestore(ctx, point, undo)
	if err == nil && len(requestedPaths) > 0 {
		base := directory.Dir()
		if !paths.Contains(base, dir) {
			base = dir
		}
		err = plan.RestrictToPaths(base, requestedPaths)
	}
	if err != nil {
		return err
	}
	undoCommand := shellquote.Join("ward", "restore", undo.ShortID(), "-C", plan.Dir, "--yes")
	if o.assumeYes {
		if err := plan.Apply(ctx); err != nil {
			return fmt.Errorf("%w\nsome files may have been written; to undo that: %s", err, undoCommand)
		}
	}
	if o.output.isStructured() {
		return app.printData(o.output.format, struct {
			*restore.Plan
			Undo string `json:"undo,omitempty"`
		}{plan, undo.ID})
	}
	printRestorePlan(app, plan, directory.getRelativePrefix(plan.Dir), o.assumeYes)
	if len(plan.Write) > 0 && o.assumeYes {
		app.printf("To undo: %s\n", sanitizeLine(undoCommand))
	} else if len(plan.Write) > 0 {
		app.printf("Nothing was written. Add --yes to restore.\n")
	}
	return nil
}

// printRestorePlan prints plan, with prefix before each path.
func printRestorePlan(app *app, plan *restore.Plan, prefix string, done bool) {
	var written, skipped []string
	for _, change := range plan.Write {
		written = append(written, fmt.Sprintf("%s%s (%s since)", prefix, change.Path, change.Status))
	}
	for _, omission := range plan.Skipped {
		skipped = append(skipped, fmt.Sprintf("%s%s (%s)", prefix, omission.Path, omission.Reason))
	}
	verb, source := "Would restore", sanitizeLine(fmt.Sprintf("from %s (%s)", plan.Point.ShortID(), plan.Point.Describe()))
	if done {
		verb = "Restored"
	}
	if app.printPaths(verb+" "+source+":", written); len(written) == 0 {
		app.printf("Nothing to restore %s.\n", source)
	}
	app.printPaths("Skipped:", skipped)
	app.printPaths("Not in the point:", plan.Point.Omitted.FormatLines(maxListedPaths))
	app.printPaths("Added since, and kept:", formatPaths(prefix, plan.Retained, maxListedPaths))
}
