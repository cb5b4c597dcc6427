package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/home/consent"
	"wardcouncil.io/ward/internal/model"
	"wardcouncil.io/ward/internal/model/agentcli"
)

func newAllowProviderCommand(app *app) *cobra.Command {
	return &cobra.Command{
		Use:   "provider (claude-cli | codex-cli)",
		Short: "Let advisors use your signed-in Claude Code or Codex",
		Long: `Let Models of this provider run your own signed-in program. The calls count against your plan:
check that its terms permit them. Ward never reads the program's credentials.
With a cluster, this applies to the cluster's Models too.`,
		Example:   "  ward allow provider claude-cli",
		ValidArgs: []string{v1alpha1.ProviderClaudeCLI, v1alpha1.ProviderCodexCLI},
		Args:      cobra.MatchAll(requireArgs(1, 1), cobra.OnlyValidArgs),
		RunE:      func(_ *cobra.Command, args []string) error { return allowProvider(app, args[0]) },
	}
}

func describeProviderGrant(provider string) string {
	return "running your signed-in " + agentcli.GetProgram(provider) + " for advisors"
}

func allowProvider(app *app, provider string) error {
	message := fmt.Sprintf("Allowed: %s. The calls count against your plan: check that its terms permit them.", describeProviderGrant(provider))
	return updateGrants(app, message, func(grants *consent.Grants) error {
		if !grants.AllowsProvider(provider) {
			grants.Providers = append(grants.Providers, provider)
		}
		return nil
	})
}

// allowModelOptions are the options of `ward allow model`.
type allowModelOptions struct {
	namespace string
	assumeYes bool
}

func (o *allowModelOptions) AddFlags(flags *pflag.FlagSet) {
	addNamespaceFlag(flags, &o.namespace)
	flags.BoolVar(&o.assumeYes, "yes", false, "do not ask")
}

func newAllowModelCommand(app *app) *cobra.Command {
	cmd := &cobra.Command{Use: "model NAME", Short: "Show what a Model runs, and let Ward run exactly that", Args: requireArgs(1, 1)}
	cmd.Example = "  ward allow model main"
	return bindOptions(app, &allowModelOptions{}, cmd)
}

func (o *allowModelOptions) run(ctx context.Context, app *app, args []string) error {
	api, err := app.newAPIClient()
	if err != nil {
		return err
	}
	var object v1alpha1.Model
	if err := api.Get(ctx, client.ObjectKey{Namespace: o.namespace, Name: args[0]}, &object); err != nil {
		return err
	}
	if provider := object.Spec.Provider; v1alpha1.IsCLIProvider(provider) {
		if err := askConsent(app, o.assumeYes, fmt.Sprintf("%s needs consent to %s, on your plan.\n", object.Name, describeProviderGrant(provider))); err != nil {
			return err
		}
		return allowProvider(app, provider)
	}
	var commands []consent.Command
	for _, source := range slices.DeleteFunc(object.Spec.ListKeySources(), func(source v1alpha1.KeySource) bool { return len(source.Command) == 0 }) {
		commands = append(commands, model.BuildKeyCommand(source.Command))
	}
	return askAndAllowCommands(app, o.assumeYes, object.Name, commands...)
}
