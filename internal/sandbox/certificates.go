package sandbox

import (
	"cmp"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"net"
	"os"
	"slices"
	"sync"
	"time"
)

// ownAuthority signs the certificates with which the proxy stands in for registries. Its key never leaves this process.
var ownAuthority = sync.OnceValues(func() (*tls.Certificate, error) {
	return sign(nil, &x509.Certificate{Subject: pkix.Name{CommonName: "wavedeck sandbox"}, IsCA: true, KeyUsage: x509.KeyUsageCertSign})
})

func certificateFor(host string) (*tls.Certificate, error) {
	by, err := ownAuthority()
	if err != nil {
		return nil, err
	}
	leaf := &x509.Certificate{
		Subject:  pkix.Name{CommonName: "a registry"},
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	if ip := net.ParseIP(host); ip != nil {
		leaf.IPAddresses = []net.IP{ip}
	} else {
		leaf.DNSNames = []string{host}
	}
	return sign(by, leaf)
}

// sign gives the template a new key. If by is nil, the certificate signs itself.
func sign(by *tls.Certificate, template *x509.Certificate) (*tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	template.NotBefore, template.NotAfter, template.BasicConstraintsValid = time.Now().Add(-time.Hour), time.Now().AddDate(1, 0, 0), true
	by = cmp.Or(by, &tls.Certificate{Leaf: template, PrivateKey: key})
	der, err := x509.CreateCertificate(rand.Reader, template, by.Leaf, key.Public(), by.PrivateKey)
	if err != nil {
		return nil, err
	}
	leaf, err := x509.ParseCertificate(der)
	return &tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key, Leaf: leaf}, err
}

// systemCertificates are the bundles of Debian, Fedora, openSUSE and Alpine.
var systemCertificates = []string{
	"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem",
}

// trustedInside returns an open file with the certificates of the system, the user and the proxy. It returns nil if the
// system's are enough.
func (r Registries) trustedInside() (*os.File, error) {
	own := slices.DeleteFunc(slices.Clone(r.certificates), func(file string) bool { return slices.Contains(systemCertificates, file) })
	bundle := certificatesIn(own...)
	if slices.ContainsFunc(r.logins, func(l login) bool { return l.scheme == "https" }) {
		by, err := ownAuthority()
		if err != nil {
			return nil, err
		}
		bundle = append(bundle, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: by.Leaf.Raw})...)
	}
	if bundle == nil {
		return nil, nil
	}
	for _, path := range systemCertificates {
		if content, err := os.ReadFile(path); err == nil {
			bundle = append(bundle, content...)
			break
		}
	}
	file, err := os.CreateTemp("", "wavedeck-certificates")
	if err != nil {
		return nil, err
	}
	_, err = file.WriteAt(bundle, 0)
	if err := errors.Join(err, os.Remove(file.Name())); err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}
