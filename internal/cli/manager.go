package cli

import (
	"context"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"wardcouncil.io/ward/internal/daemon"
	"wardcouncil.io/ward/internal/link/wire"
)

// managerOptions are the options of `ward manager`.
type managerOptions struct {
	daemon.ManagerOptions
	kubeconfig string
}

func (o *managerOptions) AddFlags(flags *pflag.FlagSet) {
	flags.StringVar(&o.kubeconfig, "kubeconfig", "", "a kubeconfig `file`, instead of the pod's service account")
	o.ManagerOptions.AddFlags(flags)
}

func newManagerCommand(app *app) *cobra.Command {
	return bindOptions(app, &managerOptions{}, &cobra.Command{
		Use:   "manager",
		Short: "Run a replica of a cluster's manager",
		Long: `Run the controllers and review workers for hosts that start with "ward up --kubeconfig".
It is the command of the chart's pods. Keys come only from Secrets.`,
		Example: "  ward manager   # in a pod, with the flags that the chart sets",
		Args:    cobra.NoArgs,
	})
}

func (o *managerOptions) run(ctx context.Context, app *app, _ []string) error {
	if _, err := wire.ParseURL(o.URL); o.URL != "" && err != nil {
		return &ExitError{Code: exitUsage, Err: err}
	}
	var err error
	if o.REST, o.Namespace, err = buildRESTConfig(loadKubeconfig(o.kubeconfig, "", o.Namespace)); err != nil {
		return err
	}
	o.Log = setUpLogging(app.Err)
	return daemon.RunManager(ctx, o.ManagerOptions)
}
