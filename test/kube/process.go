package kube

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"wardcouncil.io/ward/internal/daemon/cluster"
	"wardcouncil.io/ward/internal/home"
	"wardcouncil.io/ward/internal/hostapi"
)

// Process is a running ward.
type Process struct {
	*exec.Cmd
	Name    string
	logPath string
	exited  chan struct{}
}

// startProcess returns once the process has logged that it is ready.
func (c *Cluster) startProcess(ctx context.Context, name string, env []string, args ...string) (*Process, error) {
	log, err := os.CreateTemp(c.TempDir, name+"-*.log")
	if err != nil {
		return nil, err
	}
	defer func() { _ = log.Close() }()
	p := &Process{Cmd: exec.Command(c.Ward, args...), Name: name, logPath: log.Name(), exited: make(chan struct{})}
	p.Env, p.Stderr = append([]string{"HOME=" + c.TempDir}, env...), log
	if err := p.Start(); err != nil {
		return nil, err
	}
	c.processes = append(c.processes, p)
	go func() { _ = p.Wait(); close(p.exited) }()
	return p, wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, startTimeout, true, func(context.Context) (bool, error) {
		if !p.IsRunning() {
			return false, fmt.Errorf("%s has exited: %s", name, p.Log())
		}
		return strings.Contains(p.Log(), " is ready"), nil
	})
}

// ListProcesses returns all processes that the cluster has started.
func (c *Cluster) ListProcesses() []*Process { return c.processes }

// Log is what the process has logged so far.
func (p *Process) Log() string {
	text, _ := os.ReadFile(p.logPath) // it is only ever shown or searched
	return string(text)
}

// IsRunning is false once the process has exited.
func (p *Process) IsRunning() bool {
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

// Kill sends SIGKILL and waits for the process to exit.
func (p *Process) Kill() { _ = p.Process.Kill(); <-p.exited }

// Stop sends SIGTERM and waits for the process to exit.
func (p *Process) Stop() { _ = p.Process.Signal(syscall.SIGTERM); <-p.exited }

// Manager is a replica, with the addresses that it listens on.
type Manager struct {
	*Process
	Link, Probes, Metrics, Profiler string
}

// StartManager runs what the installed Deployment would: its arguments, as its ServiceAccount.
func (c *Cluster) StartManager(ctx context.Context, name string, env ...string) (*Manager, error) {
	pod, err := c.GetPodSpec(ctx)
	if err != nil {
		return nil, err
	}
	if err := c.writeAccountKubeconfig(ctx, name, pod.ServiceAccountName); err != nil {
		return nil, err
	}
	m := &Manager{}
	if err := allocateAddresses(&m.Link, &m.Probes, &m.Metrics, &m.Profiler); err != nil {
		return nil, err
	}
	var args []string
	for _, arg := range pod.Containers[0].Args {
		args = append(args, strings.ReplaceAll(arg, "$(POD_NAME)", name))
	}
	args = append(args, "--kubeconfig", c.getKubeconfigPath(name), "--link-address", m.Link, "--probe-address", m.Probes, "--metrics-address", m.Metrics, "--pprof-address", m.Profiler)
	m.Process, err = c.startProcess(ctx, name, env, args...)
	return m, err
}

// GetPodSpec returns the pod spec of the installed Deployment.
func (c *Cluster) GetPodSpec(ctx context.Context) (corev1.PodSpec, error) {
	var deployment appsv1.Deployment
	err := c.Admin.Get(ctx, client.ObjectKey{Namespace: cluster.DefaultNamespace, Name: "ward-manager"}, &deployment)
	return deployment.Spec.Template.Spec, err
}

func (c *Cluster) writeAccountKubeconfig(ctx context.Context, name, account string) error {
	subject, request := &corev1.ServiceAccount{}, &authenticationv1.TokenRequest{}
	subject.Namespace, subject.Name = cluster.DefaultNamespace, account
	if err := c.Admin.SubResource("token").Create(ctx, subject, request); err != nil {
		return err
	}
	return clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: c.Config.Host, CertificateAuthorityData: c.Config.CAData}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {Token: request.Status.Token}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name, Namespace: cluster.DefaultNamespace}},
		CurrentContext: name,
	}, c.getKubeconfigPath(name))
}

func allocateAddresses(addresses ...*string) error {
	for _, address := range addresses {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return err
		}
		defer func() { _ = listener.Close() }()
		*address = listener.Addr().String()
	}
	return nil
}

// Fetch returns the body of a page that is served with status 200.
func Fetch(address, path string) (string, error) {
	response, err := http.Get("http://" + address + path)
	if err != nil {
		return "", err
	}
	body, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s", path, response.Status)
	}
	return string(body), errors.Join(err, response.Body.Close())
}

// Host is a user's machine.
type Host struct {
	*Process
	Home   home.Dir
	Socket *hostapi.Client
	// Shared is a directory that is shared with the cluster.
	Shared string

	cluster   *Cluster
	env, args []string
}

// StartHost runs `ward up` for a user, with more arguments.
func (c *Cluster) StartHost(ctx context.Context, user User, env []string, args ...string) (*Host, error) {
	dir, err := os.MkdirTemp(c.TempDir, user.Name)
	if err != nil {
		return nil, err
	}
	h := &Host{Home: home.Dir(filepath.Join(dir, "home")), Shared: filepath.Join(dir, "shop"), cluster: c, Process: &Process{Name: user.Name}}
	h.Socket = hostapi.NewClient(h.Home)
	h.env, h.args = append(env, "WARD_HOME="+string(h.Home), "HOME="+dir, "PATH="+os.Getenv("PATH")), append([]string{"up", "--kubeconfig", user.Kubeconfig}, args...)
	if err := os.Mkdir(h.Shared, 0o700); err != nil {
		return nil, err
	}
	if _, err := h.RunWard(ctx, "allow", "folder", h.Shared); err != nil {
		return nil, err
	}
	return h, h.Restart(ctx)
}

// Restart starts a stopped host.
func (h *Host) Restart(ctx context.Context) (err error) {
	h.Process, err = h.cluster.startProcess(ctx, h.Name, h.env, h.args...)
	return err
}

// RunWard runs a command on the host.
func (h *Host) RunWard(ctx context.Context, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, h.cluster.Ward, args...)
	cmd.Env = h.env
	out, err := cmd.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("ward %s: %w: %s", strings.Join(args, " "), err, out)
	}
	return string(out), err
}
