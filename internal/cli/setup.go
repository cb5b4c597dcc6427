package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"wardcouncil.io/ward/internal/adapter"
	"wardcouncil.io/ward/internal/transcript"
)

// connector installs, checks and removes the shim of one agent.
type connector interface {
	// newSetupCommand returns `ward setup AGENT`.
	newSetupCommand(app *app) *cobra.Command
	// connect is the agent's step of `ward init`. It changes nothing if the shim is current.
	connect(ctx context.Context, run *initRun) error
	// listLocations describes each installation of the shim that applies to the working directory, for `ward doctor`.
	// It returns an error if one cannot run.
	listLocations() ([]string, error)
	// planRemoval returns the changes of `ward uninstall`. Its error names the settings that it could not read.
	planRemoval(app *app) ([]plannedChange, error)
}

// connectors has an entry for each of adapter.All.
var connectors = map[string]connector{
	transcript.Claude:  claudeConnector{hookConnector{transcript.Claude}},
	transcript.Copilot: hookConnector{transcript.Copilot},
	transcript.Codex:   hookConnector{transcript.Codex},
	transcript.DSH:     dshConnector{},
	transcript.Pi:      piConnector{},
}

func newSetupCommand(app *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:        "setup (" + strings.Join(adapter.ListNames(), " | ") + ")",
		SuggestFor: []string{"connect"},
		Short:      "Connect a coding agent to Ward",
		Example:    "  ward setup claude\n  ward setup codex --project\n  ward setup dsh --remove",
		Args:       cobra.NoArgs,
		RunE:       showHelp,
	}
	for _, agent := range adapter.All {
		cmd.AddCommand(connectors[agent.Name].newSetupCommand(app))
	}
	return cmd
}
