// Package kube runs a real kube-apiserver and etcd, with RBAC on, for tests and benchmarks.
// There is no kubelet, so managers and hosts are processes on loopback.
package kube

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/runtime"
	clientscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	controllerlog "sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/yaml"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/daemon/cluster"
)

// startTimeout limits the wait for a process to start.
const startTimeout = 3 * time.Minute

// Without a logger, controller-runtime prints a stack trace.
func init() { controllerlog.SetLogger(logr.Discard()) }

// Paths are the locations that a Cluster needs.
type Paths struct {
	// Root is the repository, Tools is the installation directory of hack/tools.sh, and Ward is the binary.
	Root, Tools, Ward string
	// TempDir contains all files. It should be short, because Unix socket paths have a length limit.
	TempDir string
}

// Cluster is a control plane.
type Cluster struct {
	Paths
	// Admin is a client with cluster-admin rights.
	Admin client.Client
	// Config is the REST configuration of Admin.
	Config *rest.Config

	plane     envtest.ControlPlane
	users     *authority
	processes []*Process
}

// Start returns a cluster with nothing installed.
func Start(paths Paths) (*Cluster, error) {
	users, err := newAuthority()
	if err != nil {
		return nil, err
	}
	c := &Cluster{Paths: paths, users: users}
	c.plane.Etcd = &envtest.Etcd{Path: c.getToolPath("etcd"), StartTimeout: startTimeout}
	c.plane.APIServer = &envtest.APIServer{Path: c.getToolPath("kube-apiserver"), CertDir: paths.TempDir, StartTimeout: startTimeout, StopTimeout: time.Minute}
	c.plane.APIServer.Authn = users
	c.plane.APIServer.Configure().Set("shutdown-watch-termination-grace-period", "1s").Set("shutdown-send-retry-after", "true").
		Set("kubelet-preferred-address-types", "InternalIP")
	if err := c.plane.Start(); err != nil {
		return nil, fmt.Errorf("starting the control plane, which hack/tools.sh installs: %w", err)
	}
	admin, err := c.AddUser("root", "system:masters")
	if err != nil {
		return nil, errors.Join(err, c.Stop())
	}
	c.Admin, c.Config = admin.Client, admin.Config
	return c, nil
}

// Stop ends every process that the cluster has started.
func (c *Cluster) Stop() error {
	for _, process := range c.processes {
		process.Kill()
	}
	return c.plane.Stop()
}

// StopAPI ends the API server and leaves etcd.
func (c *Cluster) StopAPI() error { return c.plane.APIServer.Stop() }

// StartAPI restarts the API server at the same address.
func (c *Cluster) StartAPI() error { return c.plane.APIServer.Start() }

// User is someone with a client certificate, and only the rights that RBAC gives.
type User struct {
	Name, Kubeconfig string
	Config           *rest.Config
	Client           client.Client
}

// AddUser creates a user whose certificate is valid for 24 hours.
func (c *Cluster) AddUser(name string, groups ...string) (User, error) {
	return c.AddUserUntil(time.Now().Add(24*time.Hour), name, groups...)
}

// AddUserUntil creates a user whose certificate expires at expiry. It overwrites the kubeconfig of an earlier user with that name.
func (c *Cluster) AddUserUntil(expiry time.Time, name string, groups ...string) (User, error) {
	c.users.expiry = expiry
	added, err := c.plane.AddUser(envtest.User{Name: name, Groups: groups}, &rest.Config{QPS: -1})
	if err != nil {
		return User{}, err
	}
	user := User{Name: name, Kubeconfig: c.getKubeconfigPath(name), Config: added.Config()}
	text, err := added.KubeConfig()
	if err != nil {
		return user, err
	}
	scheme := runtime.NewScheme()
	if err := errors.Join(os.WriteFile(user.Kubeconfig, text, 0o600), clientscheme.AddToScheme(scheme), v1alpha1.AddToScheme(scheme)); err != nil {
		return user, err
	}
	user.Client, err = client.New(user.Config, client.Options{Scheme: scheme})
	return user, err
}

func (c *Cluster) getKubeconfigPath(name string) string {
	return filepath.Join(c.TempDir, name+".kubeconfig")
}

func (c *Cluster) getToolPath(name string) string { return filepath.Join(c.Tools, "bin", name) }

// Run runs kubectl or helm as the admin, in the repository, and returns what it printed.
func (c *Cluster) Run(ctx context.Context, tool string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, c.getToolPath(tool), args...)
	cmd.Dir, cmd.Env = c.Root, []string{"HOME=" + c.TempDir, "KUBECONFIG=" + c.getKubeconfigPath("root")}
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return string(out), fmt.Errorf("%s %s: %w: %s", tool, strings.Join(args, " "), err, &stderr)
	}
	return string(out), nil
}

// InstallChart installs the chart as the release ward, or upgrades it, with values in YAML.
func (c *Cluster) InstallChart(ctx context.Context, verb, values string) error {
	var parsed struct{ Teams map[string]any }
	file := filepath.Join(c.TempDir, "values.yaml")
	if err := errors.Join(yaml.Unmarshal([]byte(values), &parsed), os.WriteFile(file, []byte(values), 0o600)); err != nil {
		return err
	}
	for team := range parsed.Teams {
		if err := c.addNamespace(ctx, team); err != nil {
			return err
		}
	}
	if err := c.addNamespace(ctx, cluster.DefaultNamespace); err != nil {
		return err
	}
	_, err := c.Run(ctx, "helm", verb, "ward", "charts/ward", "-n", cluster.DefaultNamespace, "-f", file)
	return err
}
