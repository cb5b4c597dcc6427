package kube

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"os"
	"path/filepath"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

// authority signs users' certificates. Unlike envtest's own, it lets a test choose when one expires.
type authority struct {
	key  ed25519.PrivateKey
	root *x509.Certificate
	// expiry is that of the next certificate.
	expiry time.Time
}

func newAuthority() (*authority, error) {
	_, key, _ := ed25519.GenerateKey(rand.Reader) // the system's source never fails
	root, err := cert.NewSelfSignedCACert(cert.Config{CommonName: "users"}, key)
	return &authority{key: key, root: root, expiry: root.NotAfter}, err
}

func (a *authority) Configure(dir string, args *envtest.Arguments) error {
	file := filepath.Join(dir, "users.crt")
	args.Set("client-ca-file", file)
	return os.WriteFile(file, encodePEM("CERTIFICATE", a.root.Raw), 0o600)
}

func (*authority) Start() error { return nil }

func (*authority) Stop() error { return nil }

func (a *authority) AddUser(user envtest.User, base *rest.Config) (*rest.Config, error) {
	public, private, _ := ed25519.GenerateKey(rand.Reader)
	signed, err := x509.CreateCertificate(rand.Reader, &x509.Certificate{
		Subject: pkix.Name{CommonName: user.Name, Organization: user.Groups}, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: a.expiry,
	}, a.root, public, a.key)
	if err != nil {
		return nil, err
	}
	key, err := x509.MarshalPKCS8PrivateKey(private)
	config := rest.CopyConfig(base)
	config.CertData, config.KeyData = encodePEM("CERTIFICATE", signed), encodePEM("PRIVATE KEY", key)
	return config, err
}

func encodePEM(kind string, der []byte) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})
}
