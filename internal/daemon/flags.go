package daemon

import (
	"os"

	"github.com/spf13/pflag"

	"wardcouncil.io/ward/internal/daemon/cluster"
)

// AddFlags registers the flags of `ward manager` that set the fields of o.
func (o *ManagerOptions) AddFlags(flags *pflag.FlagSet) {
	podName, _ := os.Hostname() // on error, --name is required
	flags.StringVarP(&o.Namespace, "namespace", "n", "", "the manager's namespace (default: the pod's, or the context's)")
	flags.StringVar(&o.Name, "name", podName, "the name of the manager's pod")
	flags.StringVar(&o.Watches, "watch-namespace", "", "the one namespace to serve (default: all)")
	flags.StringVar(&o.URL, "url", "", "where hosts reach the link (default: through the API server's port-forward)")
	flags.StringVar(&o.LinkAddress, "link-address", ":8080", "where to listen for hosts")
	flags.StringVar(&o.ProbeAddress, "probe-address", ":8081", "where to serve /healthz and /readyz")
	flags.StringVar(&o.MetricsAddress, "metrics-address", ":8082", "where to serve /metrics, or 0 to disable it")
	flags.StringVar(&o.ProfilerAddress, "pprof-address", "", "where to serve /debug/pprof, without authentication (default: off)")
}

// AddFlags registers the flags of `ward up` that set the fields of m.
func (m *Membership) AddFlags(flags *pflag.FlagSet) {
	flags.StringVarP(&m.Namespace, "namespace", "n", "", "your team's namespace (default: the context's)")
	flags.StringVar(&m.ManagerNamespace, "manager-namespace", "", "the manager's namespace (default: "+cluster.DefaultNamespace+")")
	flags.StringVar(&m.ManagerURL, "manager-url", "", "connect to the manager at this URL instead of its published address")
}
