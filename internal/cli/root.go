// Package cli is the ward command: one file for each subcommand, listed in root.go.
//
// A command with flags has an options struct that implements commandOptions.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"wardcouncil.io/ward/internal/daemon/cluster"
)

// Streams are a command's standard input and outputs.
type Streams struct {
	In       io.Reader
	Out, Err io.Writer
}

// ExitError chooses the exit code, which is otherwise 1 for any error. With a nil Err, nothing is printed.
type ExitError struct {
	Code int
	Err  error
}

func (e *ExitError) Error() string {
	if e.Err == nil {
		return fmt.Sprintf("exit status %d", e.Code)
	}
	return e.Err.Error()
}

func (e *ExitError) Unwrap() error { return e.Err }

// exitUsage is the exit code for an invalid command line.
const exitUsage = 2

// Run executes a command line and returns its exit code.
func Run(ctx context.Context, version string, args []string, streams Streams) int {
	root := newRootCommand(&app{Streams: streams, version: version})
	root.SetArgs(args)
	isUsageValid := false
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
		isUsageValid = err == nil
		return err
	}
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}

	exit, hasExitCode := errors.AsType[*ExitError](err)
	switch {
	case hasExitCode:
	case isUsageValid:
		exit = &ExitError{Code: 1, Err: cluster.ExplainError(err)}
	default:
		exit = &ExitError{Code: exitUsage, Err: buildUsageError(cmd, err)}
	}
	if exit.Err != nil {
		_, _ = fmt.Fprintln(streams.Err, "ward:", strings.ReplaceAll(exit.Error(), "\n", "\n      "))
	}
	return exit.Code
}

// buildUsageError appends cmd's usage line and a reference to --help to err.
func buildUsageError(cmd *cobra.Command, err error) error {
	text := strings.TrimSpace(err.Error())
	if cmd.Use != cmd.Name() {
		text += "\nusage: " + cmd.UseLine()
	}
	return fmt.Errorf("%s\nsee `%s --help`", text, cmd.CommandPath())
}

func newRootCommand(app *app) *cobra.Command {
	root := &cobra.Command{
		Use:   "ward",
		Short: "A second pair of eyes for coding agents",
		Long: `Ward gives a coding agent a second pair of eyes: advisor models read its session
as it grows, look at the workspace, and send advice that the agent weighs.

Ward keeps its state in $WARD_HOME, by default ~/.ward.`,
		Example: `  ward init                   # start Ward, connect your agents and set up an advisor
  ward add security-auditor   # add another advisor
  ward findings               # see what it found in this directory`,
		Version:       app.version,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetIn(app.In)
	root.SetOut(app.Out)
	root.SetErr(app.Err)
	root.SetVersionTemplate("ward {{.Version}}\n")
	addGroup(root, app, "Getting started", newInitCommand, newDemoCommand, newStatusCommand, newDoctorCommand, newUICommand)
	addGroup(root, app, "Advisors", newPresetsCommand, newAddCommand, newSkillsCommand)
	addGroup(root, app, "Sessions", newFindingsCommand, newWatchCommand, newReviewCommand, newReviewNowCommand, newPauseCommand, newResumeCommand, newLessonsCommand)
	addGroup(root, app, "Outcomes", newStatsCommand, newAuditCommand)
	addGroup(root, app, "Checks", newCheckCommand)
	addGroup(root, app, "Restore points", newUndoCommand, newPointsCommand, newDiffCommand, newRestoreCommand, newSnapshotCommand)
	addGroup(root, app, "Resources", newGetCommand, newApplyCommand, newDeleteCommand, newImportCommand)
	addGroup(root, app, "Operating Ward", newUpCommand, newDownCommand, newRestartCommand, newAutostartCommand, newSetupCommand, newLogsCommand,
		newServiceCommand, newAllowCommand, newManagerCommand, newUninstallCommand, newVersionCommand)
	registerFlagCompletions(app, root)
	addCompletionCommand(root)
	return root
}

// unlimitedArgs is the maxCount of a command that accepts any number of arguments.
const unlimitedArgs = math.MaxInt

// requireArgs accepts minCount to maxCount positional arguments. buildUsageError adds the usage line that names them.
func requireArgs(minCount, maxCount int) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		switch {
		case len(args) < minCount:
			return errors.New("missing argument")
		case len(args) > maxCount:
			return fmt.Errorf("unexpected argument %q", args[maxCount])
		}
		return nil
	}
}

// commandOptions holds the flag values of one command, and runs it.
type commandOptions interface {
	AddFlags(flags *pflag.FlagSet)
	run(ctx context.Context, app *app, args []string) error
}

// bindOptions registers the flags of options on cmd, makes cmd run options, and returns cmd.
func bindOptions(app *app, options commandOptions, cmd *cobra.Command) *cobra.Command {
	options.AddFlags(cmd.Flags())
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return options.run(cmd.Context(), app, args) }
	return cmd
}

// showHelp runs a command that only has subcommands. Cobra checks the arguments only of one that can run.
func showHelp(cmd *cobra.Command, _ []string) error { return cmd.Help() }

// addGroup lists commands under a heading of the help.
func addGroup(root *cobra.Command, a *app, title string, commands ...func(*app) *cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
	for _, newCommand := range commands {
		cmd := newCommand(a)
		cmd.GroupID = title
		root.AddCommand(cmd)
	}
}
