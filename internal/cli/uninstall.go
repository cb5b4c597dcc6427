package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"wardcouncil.io/ward/internal/adapter"
	"wardcouncil.io/ward/internal/cli/setup"
	"wardcouncil.io/ward/internal/home"
	"wardcouncil.io/ward/internal/home/lock"
	"wardcouncil.io/ward/internal/host/journal"
	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/restore"
)

// uninstallOptions are the options of `ward uninstall`.
type uninstallOptions struct {
	assumeYes bool
}

func (o *uninstallOptions) AddFlags(flags *pflag.FlagSet) {
	flags.BoolVarP(&o.assumeYes, "yes", "y", false, "do not ask")
}

func newUninstallCommand(app *app) *cobra.Command {
	return bindOptions(app, &uninstallOptions{}, &cobra.Command{
		Use:   "uninstall",
		Short: "Stop Ward and disconnect it from every agent",
		Long: `Stop Ward, and remove its hooks, plugins, status line, service and autostart.
No data is deleted: the command lists what it keeps, and how to delete that.`,
		Example: "  ward uninstall\n  ward uninstall --yes",
		Args:    cobra.NoArgs,
	})
}

func (o *uninstallOptions) run(ctx context.Context, app *app, _ []string) error {
	dir, err := home.Find()
	if err != nil {
		return err
	}
	p := newPlanner(app, o.assumeYes)
	changes, err := planUninstall(app, dir)
	app.printf("Uninstall Ward\n")
	isConfirmed, confirmErr := p.confirmChanges(ctx, false, changes...)
	switch {
	case len(changes) == 0:
		p.printDetail("Nothing to remove.")
	case p.isDryRun():
		return newDryRunError(err)
	case !isConfirmed:
		return errors.Join(err, confirmErr)
	}
	for _, c := range changes {
		err = errors.Join(err, c.apply(ctx))
	}
	printRetained(ctx, app, dir)
	return err
}

// planUninstall lists what there is to remove. Its error names the settings that it could not read.
func planUninstall(app *app, dir home.Dir) (changes []plannedChange, err error) {
	isAutostartEnabled := lock.GetAutostartHook(dir) != ""
	if isAutostartEnabled {
		changes = append(changes, plannedChange{"Disable autostart", func(context.Context) error { return lock.DisableAutostart(dir) }})
	}
	if unit, isInstalled := findInstalledService(); isInstalled {
		changes = append(changes, plannedChange{"Delete the service " + unit.File, func(context.Context) error { return removeService(app) }})
	}
	// With autostart, a hook may start the daemon while the user reads the plan.
	pid, err := lock.FindDaemonPID(dir)
	if pid != 0 || isAutostartEnabled {
		changes = append(changes, plannedChange{"Stop Ward", func(ctx context.Context) error {
			_, err := shutDownDaemon(ctx, dir, lifecycleTimeout)
			return err
		}})
	}
	for _, agent := range adapter.All {
		removals, planErr := connectors[agent.Name].planRemoval(app)
		changes, err = append(changes, removals...), errors.Join(err, planErr)
	}
	return changes, err
}

// findHookFile returns setup.GetHookFile if that file has Ward's hooks, working or not, and otherwise "".
func findHookFile(agent, project string) (string, error) {
	path, err := setup.GetHookFile(agent, project)
	if err != nil {
		return "", err
	}
	if hasHooks, err := setup.CheckHooks(path, agent); !hasHooks {
		return "", err
	}
	return path, nil
}

// printRetained lists what uninstall keeps, each with the command that deletes it.
func printRetained(ctx context.Context, app *app, dir home.Dir) {
	app.printf("\nKept, with the commands that delete them:\n")
	printItem := func(description, command string) { app.printf("  # %s\n  %s\n", description, sanitizeLine(command)) }
	for _, project := range listKnownProjects(dir) {
		quoted := shellquote.Join(project)
		for _, agent := range adapter.All {
			if agent.Hooks == nil {
				continue
			} else if path, _ := findHookFile(agent.Name, project); path != "" { // a project's damaged settings run no hook
				printItem("A project's hooks for "+agent.Title, fmt.Sprintf("(cd %s && ward setup %s --project --remove)", quoted, agent.Name))
			}
		}
		if refs, _ := exec.CommandContext(ctx, "git", "-C", project, "for-each-ref", "--count=1", "refs/ward").Output(); len(refs) > 0 {
			printItem("Restore points that an earlier version stored in a repository", fmt.Sprintf("git -C %[1]s for-each-ref --format='delete %%(refname)' refs/ward | git -C %[1]s update-ref --stdin", quoted))
		}
	}
	if _, err := os.Stat(string(dir)); err == nil {
		printItem("Resources, journals, saved keys, consent and restore points", shellquote.Join("rm", "-r", string(dir)))
	}
	program, programErr := os.Executable()
	command := []string{"rm", program}
	if hookProgram, err := setup.FindHookProgram(); err == nil {
		command = append(command, hookProgram)
	}
	if programErr == nil {
		printItem("The programs", shellquote.Join(command...))
	}
}

// listKnownProjects returns the working directory, and those of the retained sessions and manual restore points.
// The daemon must be stopped, since it locks its journals.
func listKnownProjects(dir home.Dir) []string {
	projects := restore.ListRegisteredDirectories(string(dir))
	if workingDirectory, err := resolveDirectory("."); err == nil {
		projects = append(projects, workingDirectory)
	}
	entries, _ := os.ReadDir(dir.Journals()) // there may be none
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != ".db" {
			continue
		}
		file, err := journal.Open(filepath.Join(dir.Journals(), entry.Name()), false)
		if err != nil {
			continue // a damaged journal names no project
		}
		var state struct {
			Info hostapi.Session `json:"info"`
		}
		if errors.Join(file.LoadState(&state), file.Close()) == nil && state.Info.Dir != "" {
			projects = append(projects, state.Info.Dir)
		}
	}
	slices.Sort(projects)
	return slices.Compact(projects)
}
