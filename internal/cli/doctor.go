package cli

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"wardcouncil.io/ward/internal/adapter"
	"wardcouncil.io/ward/internal/cli/setup"
	"wardcouncil.io/ward/internal/home"
	"wardcouncil.io/ward/internal/hostapi"
)

// The results of a check. Only a fault changes the exit code.
const (
	resultOK    = "ok"
	resultNote  = "note"
	resultFault = "fault"
)

var resultColors = map[string]color{resultOK: green, resultNote: yellow, resultFault: red}

// checkResult is one line of `ward doctor`.
type checkResult struct {
	Name   string `json:"name"`
	Result string `json:"result"`
	Detail string `json:"detail"`
	Fix    string `json:"fix,omitempty"`
}

// formatName returns the name for text output, which says "agent" where the documented JSON value says "shim".
func (c checkResult) formatName() string {
	if suffix, isShim := strings.CutPrefix(c.Name, "shim"); isShim {
		return "agent" + suffix
	}
	return c.Name
}

// doctorOptions are the options of `ward doctor`.
type doctorOptions struct {
	output outputFlag
}

func (o *doctorOptions) AddFlags(flags *pflag.FlagSet) {
	o.output.addFlag(flags, formatJSON, formatYAML)
}

func newDoctorCommand(app *app) *cobra.Command {
	return bindOptions(app, &doctorOptions{}, &cobra.Command{
		Use:   "doctor",
		Short: "Check Ward, agents, keys, models and engines, and suggest fixes",
		Long: `Check Ward, the agents' hooks and plugins, keys, models, advisors, memory engines and this directory's policy, and suggest a fix for each fault.
Each Model gets one small call, to verify that it calls tools. The exit code is 1 if there is a fault.`,
		Example: "  ward doctor\n  ward doctor -o json",
		Args:    cobra.NoArgs,
	})
}

func (o *doctorOptions) run(ctx context.Context, app *app, _ []string) error {
	checks := slices.Concat(checkDisk(minFreeMiB), runChecks(ctx, app), checkProject(ctx, app))
	if !o.output.isStructured() {
		printChecks(app, checks)
	} else if err := app.printData(o.output.format, checks); err != nil {
		return err
	}
	if slices.ContainsFunc(checks, func(c checkResult) bool { return c.Result == resultFault }) {
		return &ExitError{Code: 1}
	}
	return nil
}

func printChecks(app *app, checks []checkResult) {
	width := 0
	for _, c := range checks {
		width = max(width, len(c.formatName()))
	}
	for _, c := range checks {
		app.printf("%s  %-*s  %s\n", app.colorize(resultColors[c.Result], fmt.Sprintf("%-5s", c.Result)), width, c.formatName(), sanitizeLine(c.Detail))
		if c.Fix != "" {
			app.printf("%*sfix: %s\n", width+9, "", sanitizeLine(c.Fix))
		}
	}
}

func runChecks(ctx context.Context, app *app) []checkResult {
	agentChecks := checkAgents()
	if !slices.ContainsFunc(agentChecks, func(c checkResult) bool { return c.Result != resultNote }) {
		agentChecks = append(agentChecks, checkResult{"shim", resultFault, "no agent is connected", "run `ward init`"})
	}
	agentChecks = append(agentChecks, checkPlugins()...)
	dir, err := app.findRunningHome()
	if err != nil {
		return append([]checkResult{{"ward", resultFault, "not running, so models and engines were not checked", "run `ward restart`, or `ward init` the first time"}}, agentChecks...)
	}
	sessions, err := listSessionDetails(ctx, dir)
	if err != nil {
		return append([]checkResult{{"ward", resultFault, "no response: " + err.Error(), "see `ward logs`, then run `ward restart`"}}, agentChecks...)
	}
	ward := []checkResult{{Name: "ward", Result: resultOK, Detail: "running in " + string(dir)}}
	if c, isFound := checkSavedVariables(ctx, app, dir); isFound {
		ward = append(ward, c)
	}
	return slices.Concat(ward, checkCluster(ctx, dir, sessions), agentChecks, checkSessions(dir, sessions, agentChecks), checkResources(ctx, app, dir, hasHookAgent(agentChecks)))
}

// checkAgents returns a result for each agent that is installed or connected.
func checkAgents() []checkResult {
	var checks []checkResult
	for _, agent := range adapter.ListNames() {
		c := checkResult{Name: "shim/" + agent, Fix: "run `ward init`, or `ward setup " + agent + "`"}
		locations, err := connectors[agent].listLocations()
		hooks, isOutdated := adapter.Get(agent).Hooks, errors.Is(err, setup.ErrHooksOutdated)
		_, lookupErr := exec.LookPath(agent)
		switch {
		case errors.Is(err, setup.ErrHooksOff):
			c.Result, c.Detail, c.Fix = resultFault, err.Error(), "remove that setting"
		case isOutdated && len(locations) > 1 && hooks.RunsDuplicates:
			c.Result, c.Detail, c.Fix = resultFault, adapter.Get(agent).Title+" may run the hooks twice, from "+strings.Join(locations, " and "), "run `ward setup "+agent+"`, also with --project"
		case isOutdated:
			c.Result, c.Detail, c.Fix = resultOK, err.Error(), c.Fix+" (with --project for a project's)"
		case err != nil:
			c.Result, c.Detail, c.Fix = resultFault, err.Error(), "fix the file if it is damaged, and "+c.Fix+" (with --project for a project's)"
		case len(locations) > 0:
			c.Result, c.Detail, c.Fix = resultOK, "in "+strings.Join(locations, " and "), ""
		case lookupErr != nil:
			continue
		default:
			c.Result, c.Detail = resultNote, agent+" is installed, but not connected"
		}
		checks = append(checks, c)
	}
	return checks
}

// hasHookAgent reports whether an agent is connected that cannot relay model calls for advisors.
func hasHookAgent(agentChecks []checkResult) bool {
	return slices.ContainsFunc(agentChecks, func(c checkResult) bool {
		return c.Result == resultOK && !adapter.Get(strings.TrimPrefix(c.Name, "shim/")).CanRelay
	})
}

// checkSessions reports journal errors, and hooks that need the user's trust and have never run.
func checkSessions(dir home.Dir, sessions []hostapi.SessionDetails, agentChecks []checkResult) []checkResult {
	var checks []checkResult
	for _, agent := range adapter.All {
		if agent.Hooks != nil && agent.Hooks.NeedsTrust &&
			slices.ContainsFunc(agentChecks, func(c checkResult) bool { return c.Name == "shim/"+agent.Name && c.Result == resultOK }) &&
			!slices.ContainsFunc(sessions, func(r hostapi.SessionDetails) bool { return r.Spec.Agent == agent.Name }) {
			checks = append(checks, checkResult{"shim/" + agent.Name, resultNote, "no session of " + agent.Title + " has reached Ward yet", "if you have used it since, trust the hooks under /hooks in " + agent.Title})
		}
	}
	for _, details := range sessions {
		if details.JournalError != "" {
			checks = append(checks, checkResult{"session/" + details.Name, resultFault, details.JournalError, "free some disk space, or move a damaged file out of " + dir.Journals()})
		}
	}
	return checks
}
