package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"wardcouncil.io/ward/internal/adapter"
	"wardcouncil.io/ward/internal/cli/setup"
	"wardcouncil.io/ward/internal/home"
	"wardcouncil.io/ward/internal/home/lock"
)

var agentNames = adapter.ListNames()

// initOptions are the flags of `ward init`.
type initOptions struct {
	assumeYes, autostart bool
	agents, saveEnv      []string
	modelOptions
}

// initRun is one run of `ward init`.
type initRun struct {
	*planner
	options initOptions
	dir     home.Dir
	// hasStartedDaemon is true once this run has started the daemon, which then has this process's environment.
	hasStartedDaemon bool
}

// initSteps run in order. Each finds what is missing and passes that to applyChanges, so a second run changes nothing.
var initSteps = []struct {
	title string
	run   func(*initRun, context.Context) error
}{
	{"Ward", (*initRun).setUpDaemon},
	{"Agents", (*initRun).connectAgents},
	{"Advisor", (*initRun).setUpAdvisor},
	{"Checks", (*initRun).setUpChecks},
	{"Environment", (*initRun).saveVariables},
}

func (o *initOptions) AddFlags(flags *pflag.FlagSet) {
	flags.BoolVarP(&o.assumeYes, "yes", "y", false, "apply the plan without asking")
	flags.BoolVar(&o.autostart, "autostart", true, "let a session start Ward if it is not running; later runs keep the choice")
	flags.StringSliceVar(&o.agents, "agents", nil, "the agents to connect: "+strings.Join(agentNames, ", ")+" (default: those that are installed)")
	flags.StringSliceVar(&o.saveEnv, "save-env", nil, "environment `variables` whose values an autostart needs, such as a Model's apiKey.env")
	o.modelOptions.AddFlags(flags)
}

func newInitCommand(app *app) *cobra.Command {
	options := &initOptions{}
	return bindOptions(app, options, &cobra.Command{
		Use:        "init",
		SuggestFor: []string{"install"},
		Short:      "Start Ward, connect your agents, set up an advisor and propose checks",
		Long: `Start Ward, connect each agent that is installed, set up the advisor ` + initPreset + `,
and propose checks for the repository in the current directory. Each step shows its changes and asks. Running it again changes nothing.

--yes asks nothing. It sets up an advisor only with --provider or --base-url, because reviews use your
key or your plan. It writes .ward/policy.yaml, whose checks run only after "ward allow project".
Without a terminal and without --yes, the command only prints its plan.`,
		Example: `  ward init
  ward init --yes                         # no advisor; rules and restore points need no model
  ward init --yes --provider claude-cli   # your signed-in Claude Code
  ward init --yes --provider anthropic    # the key in $ANTHROPIC_API_KEY
  ward init --yes --base-url http://localhost:11434/v1 --model MODEL_ID`,
		Args:    cobra.NoArgs,
		PreRunE: func(cmd *cobra.Command, _ []string) error { return options.complete(cmd.Flags()) },
	})
}

// complete computes the defaults that depend on the machine, for the flags that were not given.
func (o *initOptions) complete(flags *pflag.FlagSet) error {
	if !flags.Changed("agents") {
		o.agents = slices.DeleteFunc(slices.Clone(agentNames), func(agent string) bool { return !adapter.Get(agent).IsPresent() })
	}
	dir, err := home.Find()
	if err == nil && !flags.Changed("autostart") {
		o.autostart = !lock.HasOptedOutOfAutostart(dir)
	}
	return err
}

func (o *initOptions) run(ctx context.Context, app *app, _ []string) error {
	if err := o.validate(); err != nil {
		return &ExitError{Code: exitUsage, Err: err}
	}
	dir, err := home.Find()
	if err != nil {
		return err
	}
	return (&initRun{planner: newPlanner(app, o.assumeYes), options: *o, dir: dir}).runSteps(ctx)
}

func (o *initOptions) validate() error {
	for _, agent := range o.agents {
		if !slices.Contains(agentNames, agent) {
			return fmt.Errorf("unknown agent %q in --agents: use %s", agent, strings.Join(agentNames, ", "))
		}
	}
	return errors.Join(validateVariables("--save-env", o.saveEnv...), o.modelOptions.validate())
}

// runSteps continues after a step that fails, and returns all errors.
func (r *initRun) runSteps(ctx context.Context) (err error) {
	for _, step := range initSteps {
		r.printf("%s\n", step.title)
		if err = errors.Join(err, step.run(r, ctx)); errors.Is(err, errAborted) || ctx.Err() != nil {
			return err
		}
		r.printf("\n")
	}
	switch {
	case r.isDryRun():
		return newDryRunError(err)
	case err == nil:
		r.printf("`ward findings` shows what Ward finds, and `ward doctor` checks the setup.\n")
	}
	return err
}

func (r *initRun) setUpDaemon(ctx context.Context) error {
	pid, err := lock.FindDaemonPID(r.dir)
	if err != nil {
		return err
	}
	launch, err := lock.ReadLaunch(r.dir)
	if err != nil {
		return err
	}
	program, err := os.Executable()
	if err != nil {
		return err
	}
	var changes []plannedChange
	switch {
	case pid == 0:
		changes = append(changes, plannedChange{"Start Ward, with its state in " + string(r.dir), func(ctx context.Context) error { return r.startDaemon(ctx, false) }})
	case launch.Program == "":
		changes = append(changes, plannedChange{"Restart Ward, to record its flags and environment", func(ctx context.Context) error { return r.startDaemon(ctx, true) }})
	case launch.Program != program:
		changes = append(changes, plannedChange{"Record " + program + " as the program that an autostart runs", func(context.Context) error { return lock.SetProgram(r.dir, program) }})
	default:
		r.printDetail("Ward is running.")
	}
	autostartChanges, planErr := r.planAutostart()
	_, err = r.applyChanges(ctx, append(changes, autostartChanges...)...)
	return errors.Join(planErr, err)
}

func (r *initRun) startDaemon(ctx context.Context, shouldRestart bool) error {
	err := ensureDaemon(ctx, r.dir, shouldRestart)
	r.hasStartedDaemon = err == nil
	return err
}

func (r *initRun) planAutostart() ([]plannedChange, error) {
	current := lock.GetAutostartHook(r.dir)
	if !r.options.autostart {
		if current == "" && lock.HasOptedOutOfAutostart(r.dir) {
			r.printDetail("Autostart is disabled. `ward init --autostart` enables it.")
			return nil, nil
		}
		return []plannedChange{{"Disable autostart", func(context.Context) error { return lock.OptOutOfAutostart(r.dir) }}}, nil
	}
	hookProgram, err := setup.FindHookProgram()
	if err == nil {
		hookProgram, err = filepath.Abs(hookProgram)
	}
	if err != nil || (current == hookProgram && lock.IsAutostartActive(r.dir)) {
		return nil, err
	}
	return []plannedChange{{"Let a session start Ward if it is not running, except after `ward down`", func(context.Context) error {
		return errors.Join(lock.EnableAutostart(r.dir, hookProgram), lock.ResumeAutostart(r.dir))
	}}}, nil
}
