package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"wardcouncil.io/ward/internal/adapter"
	"wardcouncil.io/ward/internal/cli/setup"
	"wardcouncil.io/ward/internal/home"
)

// claudeConnector is the connector of Claude Code, which can also have Ward's plugin and status line.
type claudeConnector struct{ hookConnector }

// setupClaudeOptions are the options of `ward setup claude`.
type setupClaudeOptions struct {
	setupHooksOptions
	plugin, statusLine bool
}

func (o *setupClaudeOptions) AddFlags(flags *pflag.FlagSet) {
	o.setupHooksOptions.AddFlags(flags)
	flags.BoolVar(&o.plugin, "plugin", false, "install the hooks and /ward as a plugin, from a local marketplace")
	flags.BoolVar(&o.statusLine, "status-line", false, "also show Ward in the status line, unless you have your own")
}

func (agent claudeConnector) newSetupCommand(app *app) *cobra.Command {
	cmd := agent.describeSetupCommand()
	cmd.Example += "\n  ward setup claude --status-line\n  ward setup claude --status-line --remove   # only the status line\n  ward setup claude --plugin"
	bindOptions(app, &setupClaudeOptions{setupHooksOptions: setupHooksOptions{agent: agent.hookConnector}}, cmd)
	// A project's status line would replace that of everyone who clones it.
	cmd.MarkFlagsMutuallyExclusive("project", "status-line")
	cmd.MarkFlagsMutuallyExclusive("project", "plugin")
	return cmd
}

func (o *setupClaudeOptions) run(ctx context.Context, app *app, args []string) error {
	path, err := setup.GetHookFile(o.agent.name, "")
	_, isPluginEnabled := setup.GetClaudePluginState()
	switch {
	case o.inProject:
		return o.setupHooksOptions.run(ctx, app, args)
	case err != nil:
		return err
	case o.remove:
		return o.removeParts(ctx, app, path)
	case o.plugin:
		err = installClaudePlugin(ctx, app)
	case !o.statusLine || !isPluginEnabled:
		err = installHooks(app, path, o.agent, false)
	}
	if err != nil || !o.statusLine {
		return err
	}
	program, err := setup.FindHookProgram()
	if err != nil {
		return err
	}
	if changed, err := setup.InstallStatusLine(path, program); err != nil {
		return err
	} else if changed {
		app.printf("status line added to %s\n", path)
	} else {
		app.printf("%s already has the status line\n", path)
	}
	return nil
}

// removeParts removes the parts that the flags name, or else all.
func (o *setupClaudeOptions) removeParts(ctx context.Context, app *app, path string) (err error) {
	isAll := !o.plugin && !o.statusLine
	if isInstalled, _ := setup.GetClaudePluginState(); isInstalled && (isAll || o.plugin) {
		err = removeClaudePlugin(ctx, app)
	} else if o.plugin {
		app.printf("Claude Code does not have the plugin %s\n", setup.ClaudePlugin)
	}
	if o.statusLine || (isAll && setup.HasStatusLine(path)) {
		err = errors.Join(err, removeStatusLine(app, path))
	}
	if isAll {
		err = errors.Join(err, removeHooks(app, path))
	}
	return err
}

func installClaudePlugin(ctx context.Context, app *app) error {
	dir, err := home.Find()
	if err == nil {
		err = setup.InstallClaudePlugin(ctx, dir)
	}
	if err == nil {
		app.printf("plugin %s installed\n%s\n", setup.ClaudePlugin, adapter.Get("claude").NextStep)
	}
	return err
}

func removeClaudePlugin(ctx context.Context, app *app) error {
	err := setup.RemoveClaudePlugin(ctx)
	if err == nil {
		app.printf("plugin %s removed\n", setup.ClaudePlugin)
	}
	return err
}

func removeStatusLine(app *app, path string) error {
	changed, err := setup.RemoveStatusLine(path)
	if changed && err == nil {
		app.printf("status line removed from %s\n", path)
	} else if err == nil {
		app.printf("%s does not have Ward's status line\n", path)
	}
	return err
}

func (agent claudeConnector) connect(ctx context.Context, r *initRun) error {
	if _, isEnabled := setup.GetClaudePluginState(); isEnabled {
		r.printDetail("%s has the plugin %s.", agent.getTitle(), setup.ClaudePlugin)
		return nil
	}
	return agent.hookConnector.connect(ctx, r)
}

func (agent claudeConnector) listLocations() ([]string, error) {
	locations, err := agent.hookConnector.listLocations()
	if _, isEnabled := setup.GetClaudePluginState(); isEnabled {
		locations = append(locations, "the plugin "+setup.ClaudePlugin)
	}
	return locations, err
}

func (agent claudeConnector) planRemoval(app *app) (changes []plannedChange, err error) {
	if isInstalled, _ := setup.GetClaudePluginState(); isInstalled {
		changes = append(changes, plannedChange{"Remove the plugin from Claude Code", func(ctx context.Context) error { return removeClaudePlugin(ctx, app) }})
	}
	if path, err := setup.GetHookFile(agent.name, ""); err == nil && setup.HasStatusLine(path) {
		changes = append(changes, plannedChange{"Remove the status line from " + path, func(context.Context) error { return removeStatusLine(app, path) }})
	}
	hookChanges, err := agent.hookConnector.planRemoval(app)
	return append(changes, hookChanges...), err
}
