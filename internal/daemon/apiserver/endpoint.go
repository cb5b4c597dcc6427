package apiserver

import (
	"cmp"
	"crypto/rand"
	"net"
	"net/url"

	"github.com/google/renameio/v2"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	kubeconfig "k8s.io/client-go/tools/clientcmd/api"

	"wardcouncil.io/ward/internal/home"
)

const (
	loopback = "127.0.0.1"
	// kubeconfigName names the cluster, user and context in the kubeconfig.
	kubeconfigName  = "ward"
	certificateFile = "api.pem"
)

// endpoint is the API's listener, bearer token and TLS key pair.
type endpoint struct {
	listener  net.Listener
	token     string
	cert, key []byte
}

// openEndpoint reuses the previous port, token and certificate if possible, so that copies of the kubeconfig stay valid.
func openEndpoint(dir home.Dir) (*endpoint, error) {
	port, token := readPreviousEndpoint(dir)
	e := &endpoint{token: cmp.Or(token, rand.Text())}
	var err error
	if e.cert, e.key, err = ensureCertificate(dir.Path(certificateFile)); err != nil {
		return nil, err
	}
	if e.listener, err = net.Listen("tcp", net.JoinHostPort(loopback, port)); err != nil {
		e.listener, err = net.Listen("tcp", net.JoinHostPort(loopback, "0"))
	}
	return e, err
}

func readPreviousEndpoint(dir home.Dir) (port, token string) {
	config, err := clientcmd.LoadFromFile(dir.Kubeconfig())
	if err != nil || config.Clusters[kubeconfigName] == nil || config.AuthInfos[kubeconfigName] == nil {
		return "0", ""
	}
	server, err := url.Parse(config.Clusters[kubeconfigName].Server)
	if err != nil {
		return "0", ""
	}
	return server.Port(), config.AuthInfos[kubeconfigName].Token
}

func (e *endpoint) buildClientConfig() *rest.Config {
	return &rest.Config{
		Host:               "https://" + e.listener.Addr().String(),
		BearerToken:        e.token,
		TLSClientConfig:    rest.TLSClientConfig{CAData: e.cert},
		QPS:                -1,
		DisableCompression: true,
	}
}

func (e *endpoint) writeKubeconfig(dir home.Dir) error {
	text, err := clientcmd.Write(kubeconfig.Config{
		Clusters:       map[string]*kubeconfig.Cluster{kubeconfigName: {Server: e.buildClientConfig().Host, CertificateAuthorityData: e.cert}},
		AuthInfos:      map[string]*kubeconfig.AuthInfo{kubeconfigName: {Token: e.token}},
		Contexts:       map[string]*kubeconfig.Context{kubeconfigName: {Cluster: kubeconfigName, AuthInfo: kubeconfigName, Namespace: "default"}},
		CurrentContext: kubeconfigName,
	})
	if err != nil {
		return err
	}
	return renameio.WriteFile(dir.Kubeconfig(), text, 0o600)
}
