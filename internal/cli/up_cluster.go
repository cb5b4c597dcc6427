package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/google/renameio/v2"
	"github.com/spf13/pflag"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"wardcouncil.io/ward/internal/daemon"
	"wardcouncil.io/ward/internal/daemon/cluster"
	"wardcouncil.io/ward/internal/home"
	"wardcouncil.io/ward/internal/home/consent"
	"wardcouncil.io/ward/internal/home/lock"
	"wardcouncil.io/ward/internal/host"
	"wardcouncil.io/ward/internal/link/wire"
)

// clusterContext is the context of the home's kubeconfig while Ward is a host of a cluster.
const clusterContext = "ward-cluster"

// kubeconfigPollInterval is how often the kubeconfig is checked for renewed credentials.
const kubeconfigPollInterval = 2 * time.Second

// clusterOptions are the options of `ward up` that make it a host of a cluster.
type clusterOptions struct {
	kubeconfig, context string
	daemon.Membership
}

func (c *clusterOptions) AddFlags(flags *pflag.FlagSet) {
	flags.StringVar(&c.kubeconfig, "kubeconfig", "", "use the advisors of the cluster that this `file` names")
	flags.StringVar(&c.context, "context", "", "the kubeconfig's context (default: its current one)")
	c.Membership.AddFlags(flags)
}

// validate returns a usage error if the values that flags has parsed into c cannot work.
func (c *clusterOptions) validate(flags *pflag.FlagSet) (err error) {
	if c.kubeconfig == "" && (*c != clusterOptions{} || flags.Changed("kubeconfig")) {
		err = errors.New("the flags for a cluster need a file in --kubeconfig")
	} else if c.ManagerURL != "" {
		_, err = wire.ParseURL(c.ManagerURL)
	}
	if err != nil {
		return &ExitError{Code: exitUsage, Err: err}
	}
	return nil
}

// formatFlags returns the flags that join the same cluster again, from any directory and after the kubeconfig's
// current context has changed.
func (c clusterOptions) formatFlags() (flags []string) {
	if c.kubeconfig == "" {
		return nil
	}
	// runHost reports a kubeconfig that cannot be loaded.
	loaded := loadKubeconfig(c.kubeconfig, c.context, c.Namespace)
	raw, _ := loaded.RawConfig()
	namespace, _, _ := loaded.Namespace()
	path, _ := filepath.Abs(c.kubeconfig)
	for _, flag := range [][2]string{
		{"kubeconfig", path}, {"context", cmp.Or(c.context, raw.CurrentContext)}, {"namespace", namespace},
		{"manager-namespace", c.ManagerNamespace}, {"manager-url", c.ManagerURL},
	} {
		if flag[1] != "" {
			flags = append(flags, "--"+flag[0]+"="+flag[1])
		}
	}
	return flags
}

// runHost runs a host of the cluster until ctx ends.
func (c clusterOptions) runHost(ctx context.Context, options daemon.Options) error {
	read, _ := os.ReadFile(c.kubeconfig) // the loader reports any error
	loaded := loadKubeconfig(c.kubeconfig, c.context, c.Namespace)
	config, namespace, err := buildRESTConfig(loaded)
	if err != nil {
		return err
	}
	raw, _ := loaded.RawConfig() // it has just been loaded
	c.Namespace, c.context = namespace, cmp.Or(c.context, raw.CurrentContext)
	credentials, err := cluster.NewCredentials(config)
	if err != nil {
		return fmt.Errorf("reading the kubeconfig: %w", err)
	}
	release, err := lock.AcquireLock(options.Home)
	if err != nil {
		return err
	}
	defer release()
	if err := c.copyContext(loaded, options.Home); err != nil {
		return err
	}
	defer func() { _ = os.Remove(options.Home.Kubeconfig()) }() // a leftover file has mode 0600
	c.ManagerNamespace = cmp.Or(c.ManagerNamespace, cluster.DefaultNamespace)

	var watcher sync.WaitGroup
	defer watcher.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	watcher.Go(func() { c.watchKubeconfig(ctx, read, credentials, options) })
	return daemon.RunHost(ctx, options, c.Membership, credentials)
}

// watchKubeconfig reloads the credentials of the initial context whenever the kubeconfig's content differs from last.
func (c clusterOptions) watchKubeconfig(ctx context.Context, last []byte, credentials *cluster.Credentials, options daemon.Options) {
	wait.Until(func() {
		text, err := os.ReadFile(c.kubeconfig)
		if err != nil || bytes.Equal(text, last) {
			return
		}
		last = text
		loaded := loadKubeconfig(c.kubeconfig, c.context, c.Namespace)
		config, _, err := buildRESTConfig(loaded)
		if err == nil {
			err = credentials.Renew(config)
		}
		if err == nil {
			err = c.copyContext(loaded, options.Home)
		}
		if err != nil {
			options.Log.Error(err, "Cannot reload the kubeconfig; keeping the previous credentials")
		}
	}, kubeconfigPollInterval, ctx.Done())
}

// copyContext writes the selected context and namespace to the home's kubeconfig, which the other commands use.
func (c clusterOptions) copyContext(loaded clientcmd.ClientConfig, dir home.Dir) error {
	given, _ := os.Stat(c.kubeconfig)
	if own, _ := os.Stat(dir.Kubeconfig()); os.SameFile(given, own) {
		return fmt.Errorf("Ward writes %s itself: keep the cluster's kubeconfig elsewhere", dir.Kubeconfig())
	}
	raw, err := loaded.RawConfig()
	if err != nil {
		return err
	}
	config := raw.DeepCopy()
	config.CurrentContext = c.context
	if err := clientcmdapi.MinifyConfig(config); err != nil {
		return err
	}
	selected := config.Contexts[config.CurrentContext]
	selected.Namespace = c.Namespace
	config.CurrentContext, config.Contexts = clusterContext, map[string]*clientcmdapi.Context{clusterContext: selected}
	text, err := clientcmd.Write(*config)
	if err != nil {
		return err
	}
	return renameio.WriteFile(dir.Kubeconfig(), text, 0o600)
}

// loadKubeconfig reads only the file that is named. With none, it uses the pod's service account.
func loadKubeconfig(file, context, namespace string) clientcmd.ClientConfig {
	overrides := &clientcmd.ConfigOverrides{CurrentContext: context, Context: clientcmdapi.Context{Namespace: namespace}}
	return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(&clientcmd.ClientConfigLoadingRules{ExplicitPath: file}, overrides)
}

func buildRESTConfig(loaded clientcmd.ClientConfig) (config *rest.Config, namespace string, err error) {
	if config, err = loaded.ClientConfig(); clientcmd.IsEmptyConfig(err) {
		return nil, "", errors.New("no cluster is named: give --kubeconfig a file with a current context")
	} else if err != nil {
		return nil, "", fmt.Errorf("reading the kubeconfig: %w", err)
	}
	config.QPS = -1 // the server's API Priority and Fairness limits the rate
	namespace, _, err = loaded.Namespace()
	return config, namespace, err
}

// getHomeNamespace returns the namespace of the home's kubeconfig: the team's in a cluster, and otherwise default.
func getHomeNamespace() string {
	if dir, err := home.Find(); err == nil {
		if namespace, _, err := loadKubeconfig(dir.Kubeconfig(), "", "").Namespace(); err == nil {
			return namespace
		}
	}
	return metav1.NamespaceDefault
}

// isClusterHost reports whether the home's Ward is a host of a cluster.
func isClusterHost(ward home.Dir) (bool, error) {
	config, err := clientcmd.LoadFromFile(ward.Kubeconfig())
	return err == nil && config.CurrentContext == clusterContext, err
}

// checkDirectoryShared fails on a cluster's host if dir is not shared, so that no command discloses dir to the cluster.
func checkDirectoryShared(ward home.Dir, dir string) error {
	if isInCluster, err := isClusterHost(ward); !isInCluster {
		return err
	}
	grants, err := consent.Read(ward)
	if err == nil && !host.IsDirectoryShared(grants, dir) {
		err = fmt.Errorf("%s is not shared with the cluster: `ward allow folder` shares it", sanitizeLine(dir))
	}
	return err
}
