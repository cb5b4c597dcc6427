package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/home"
	"wardcouncil.io/ward/internal/memory/mcp"
)

// allowEngineOptions are the options of `ward allow engine`.
type allowEngineOptions struct {
	namespace string
	assumeYes bool
}

func (o *allowEngineOptions) AddFlags(flags *pflag.FlagSet) {
	addNamespaceFlag(flags, &o.namespace)
	flags.BoolVar(&o.assumeYes, "yes", false, "do not ask")
}

func newAllowEngineCommand(app *app) *cobra.Command {
	cmd := &cobra.Command{Use: "engine NAME", Short: "Show the command of a MemoryEngine, and let Ward run exactly that", Args: requireArgs(1, 1)}
	cmd.Example = "  ward allow engine graph"
	return bindOptions(app, &allowEngineOptions{}, cmd)
}

func (o *allowEngineOptions) run(ctx context.Context, app *app, args []string) error {
	api, err := app.newAPIClient()
	if err != nil {
		return err
	}
	var engine v1alpha1.MemoryEngine
	if err := api.Get(ctx, client.ObjectKey{Namespace: o.namespace, Name: args[0]}, &engine); err != nil {
		return err
	}
	if engine.Spec.MCP == nil || !engine.Spec.Local() {
		return fmt.Errorf("%s runs no command, so it needs no consent", engine.Name)
	}
	wardHome, err := home.Find()
	if err != nil {
		return err
	}
	command, err := mcp.BuildCommand(&engine, wardHome)
	if err != nil {
		return err
	}
	return askAndAllowCommands(app, o.assumeYes, engine.Name, command)
}
