// Package wire carries the link over a network: JSON-RPC, inside mutual TLS 1.3, inside a WebSocket.
//
// The WebSocket gets through any Ingress. The TLS within it runs from the host to the manager, so nothing between them
// reads the link. Its handshake is each side's proof of its key, bound to the other's key and to fresh nonces.
package wire

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/google/renameio/v2"
)

// managerName is the name in every manager's certificate. Managers are distinguished by their keys.
const managerName = "manager.wardcouncil.io"

// Key is the private key of one end.
type Key struct{ private ed25519.PrivateKey }

// NewKey generates a key.
func NewKey() Key {
	_, private, _ := ed25519.GenerateKey(rand.Reader) // the system's source never fails
	return Key{private}
}

// LoadKey reads the key at path. If the file does not exist, it generates a key and writes it there.
func LoadKey(path string) (Key, error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		key := NewKey()
		der, err := x509.MarshalPKCS8PrivateKey(key.private)
		if err != nil {
			return Key{}, err
		}
		return key, renameio.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}), 0o600)
	} else if err != nil {
		return Key{}, err
	}
	if block, _ := pem.Decode(text); block != nil {
		parsed, _ := x509.ParsePKCS8PrivateKey(block.Bytes)
		if private, ok := parsed.(ed25519.PrivateKey); ok {
			return Key{private}, nil
		}
	}
	return Key{}, fmt.Errorf("%s contains no Ed25519 key: delete the file to generate a new key", path)
}

// Public is the form in which a Session names its host's key.
func (k Key) Public() string {
	return base64.StdEncoding.EncodeToString(k.private.Public().(ed25519.PublicKey))
}

// createCertificate returns a self-signed certificate for name. It never expires, since trust in the key is granted and
// revoked through the Kubernetes API.
func (k Key) createCertificate(name string) (tls.Certificate, error) {
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, DNSNames: []string{name}, KeyUsage: x509.KeyUsageDigitalSignature,
		NotBefore: time.Unix(0, 0), NotAfter: time.Date(9999, 12, 31, 23, 59, 59, 0, time.UTC),
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, k.private.Public(), k.private)
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: k.private}, err
}

// Identity is an authenticated host's public key, and the namespace in which it requests reviews.
type Identity struct{ Namespace, Key string }

func parseIdentity(state tls.ConnectionState) (Identity, error) {
	certificate := state.PeerCertificates[0]
	key, ok := certificate.PublicKey.(ed25519.PublicKey)
	if !ok {
		return Identity{}, errors.New("the host's key is not Ed25519")
	}
	return Identity{Namespace: certificate.Subject.CommonName, Key: base64.StdEncoding.EncodeToString(key)}, nil
}
