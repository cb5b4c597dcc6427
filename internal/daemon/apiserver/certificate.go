package apiserver

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"net"
	"os"
	"slices"
	"time"

	"github.com/google/renameio/v2"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

// noExpiry is the NotAfter value that RFC 5280 specifies for a certificate that does not expire.
var noExpiry = time.Date(9999, 12, 31, 23, 59, 59, 0, time.UTC)

// ensureCertificate returns the key pair in file, and replaces one that is missing, invalid or can expire. The key is stored
// next to the API token, so an expiry would add no security, and a long uptime or a wrong clock could stop Ward.
func ensureCertificate(file string) (certPEM, keyPEM []byte, err error) {
	saved, _ := os.ReadFile(file)
	if pair, err := tls.X509KeyPair(saved, saved); err == nil && pair.Leaf.NotAfter.Equal(noExpiry) {
		certPEM, err = cert.EncodeCertificates(pair.Leaf)
		return certPEM, saved, err
	}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, nil, err
	}
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: kubeconfigName}, DNSNames: []string{"localhost"}, IPAddresses: []net.IP{net.ParseIP(loopback)},
		NotBefore: time.Unix(0, 0), NotAfter: noExpiry, BasicConstraintsValid: true,
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return nil, nil, err
	}
	if certPEM, err = cert.EncodeCertificates(&x509.Certificate{Raw: der}); err != nil {
		return nil, nil, err
	}
	if keyPEM, err = keyutil.MarshalPrivateKeyToPEM(key); err != nil {
		return nil, nil, err
	}
	return certPEM, keyPEM, renameio.WriteFile(file, slices.Concat(certPEM, keyPEM), 0o600)
}
