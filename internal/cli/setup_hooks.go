package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"wardcouncil.io/ward/internal/adapter"
	"wardcouncil.io/ward/internal/cli/setup"
	"wardcouncil.io/ward/internal/home"
)

// hookConnector is the connector of an agent that reaches Ward through hooks.
type hookConnector struct {
	name string
}

// setupHooksOptions are the options of `ward setup AGENT` for an agent with hooks.
type setupHooksOptions struct {
	inProject bool
	remove    bool
	agent     hookConnector
}

func (o *setupHooksOptions) AddFlags(flags *pflag.FlagSet) {
	flags.BoolVar(&o.inProject, "project", false, "change the settings in this directory, which a team can commit, not your own")
	flags.BoolVar(&o.remove, "remove", false, "remove the hooks")
}

func (agent hookConnector) getTitle() string { return adapter.Get(agent.name).Title }

func (agent hookConnector) newSetupCommand(app *app) *cobra.Command {
	return bindOptions(app, &setupHooksOptions{agent: agent}, agent.describeSetupCommand())
}

func (agent hookConnector) describeSetupCommand() *cobra.Command {
	return &cobra.Command{
		Use:     agent.name,
		Short:   "Add Ward's hooks to " + agent.getTitle(),
		Long:    "Add Ward's hooks to the settings of " + agent.getTitle() + ". The rest of the file is unchanged.",
		Example: fmt.Sprintf("  ward setup %[1]s             # for all your projects\n  ward setup %[1]s --project   # for this directory only\n  ward setup %[1]s --remove", agent.name),
		Args:    cobra.NoArgs,
	}
}

func (o *setupHooksOptions) run(_ context.Context, app *app, _ []string) error {
	project := ""
	if o.inProject {
		project = "."
	}
	path, err := setup.GetHookFile(o.agent.name, project)
	if err != nil {
		return err
	}
	if o.remove {
		return removeHooks(app, path)
	}
	return installHooks(app, path, o.agent, o.inProject)
}

// installHooks writes portable hooks if isShared is true, and otherwise hooks with the path of ward-hook.
func installHooks(app *app, path string, agent hookConnector, isShared bool) error {
	program, programErr := setup.FindHookProgram()
	dir, err := home.Find()
	if err = errors.Join(err, programErr); err == nil && isShared {
		program, err = setup.Portable, setup.LinkHookProgram(dir)
	}
	if err != nil {
		return err
	}
	changed, err := setup.InstallHooks(path, agent.name, program)
	switch {
	case err != nil:
		return err
	case changed:
		app.printf("hooks added to %s\n%s\n", path, adapter.Get(agent.name).NextStep)
	default:
		app.printf("%s already has the hooks\n", path)
	}
	return nil
}

func removeHooks(app *app, path string) error {
	changed, err := setup.RemoveHooks(path)
	switch {
	case err != nil:
		return err
	case changed:
		app.printf("hooks removed from %s\n", path)
	default:
		app.printf("%s has no Ward hooks\n", path)
	}
	return nil
}

func (agent hookConnector) connect(ctx context.Context, r *initRun) error {
	path, pathErr := setup.GetHookFile(agent.name, "")
	program, programErr := setup.FindHookProgram()
	if err := errors.Join(pathErr, programErr); err != nil {
		return err
	}
	if setup.AreHooksCurrent(path, agent.name, program) {
		r.printDetail("%s has the hooks in %s.", agent.getTitle(), path)
	} else if isApplied, err := r.applyChanges(ctx, plannedChange{fmt.Sprintf("Add hooks for %s to %s", agent.getTitle(), path), func(context.Context) error {
		_, err := setup.InstallHooks(path, agent.name, program)
		return err
	}}); isApplied {
		r.printDetail("%s", adapter.Get(agent.name).NextStep)
	} else {
		return err
	}
	_, err := setup.CheckHooks(path, agent.name) // the settings may disable all hooks
	return err
}

func (agent hookConnector) listLocations() (locations []string, err error) {
	var outdatedErr error
	workingDirectory, _ := resolveDirectory(".") // on error, only the user's settings are checked
	for _, project := range []string{"", workingDirectory} {
		path, err := setup.GetHookFile(agent.name, project)
		if err != nil {
			return nil, err
		}
		hasHooks, err := setup.CheckHooks(path, agent.name)
		if errors.Is(err, setup.ErrHooksOutdated) {
			outdatedErr = err
		} else if err != nil {
			return nil, err
		}
		if hasHooks && !slices.Contains(locations, path) {
			locations = append(locations, path)
		}
	}
	return locations, outdatedErr
}

func (agent hookConnector) planRemoval(app *app) ([]plannedChange, error) {
	path, err := findHookFile(agent.name, "")
	if path == "" {
		return nil, err
	}
	return []plannedChange{{"Remove the hooks from " + path, func(context.Context) error { return removeHooks(app, path) }}}, nil
}
