package dburl

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/taograph/taograph/internal/fault"
)

// tlsMode returns the option tls, or its default for a host. An option that is there but empty is an
// error, so that an unset variable cannot turn TLS off.
func tlsMode(options url.Values, host string) (string, error) {
	mode, hasCA, hasName, hasCert := options.Get("tls"), options.Has("tls_ca"), options.Has("tls_server_name"), options.Has("tls_cert")
	verifies := mode == "" || mode == "true" || mode == "verify-ca"
	switch {
	case options.Has("tls") && !slices.Contains([]string{"true", "verify-ca", "skip-verify", "preferred", "false"}, mode):
		return "", fault.Invalid.Errorf("tls in the database URL must be true, verify-ca, skip-verify, preferred or false")
	case hasCert != options.Has("tls_key"):
		return "", fault.Invalid.Errorf("the database URL needs both tls_cert and tls_key, or neither")
	case hasCA && !verifies, hasCert && mode == "false":
		return "", fault.Invalid.Errorf("tls=%s in the database URL would ignore the certificate that it names: take out one or the other",
			mode)
	case hasName && mode != "" && mode != "true":
		return "", fault.Invalid.Errorf("tls=%s in the database URL would ignore tls_server_name: take out one or the other", mode)
	case hasName && options.Get("tls_server_name") == "":
		return "", fault.Invalid.Errorf("tls_server_name in the database URL is empty")
	case mode == "verify-ca" && !hasCA:
		return "", fault.Invalid.Errorf("tls=verify-ca in the database URL needs tls_ca, since the system's authorities sign for anybody")
	case mode != "":
		return mode, nil
	case hasCA || hasName || hasCert:
		return "true", nil
	}
	if ip, err := netip.ParseAddr(host); strings.EqualFold(host, "localhost") || err == nil && ip.IsLoopback() {
		return "false", nil
	}
	return "preferred", nil
}

func tlsConfig(options url.Values, mode, host string) (*tls.Config, error) {
	c := &tls.Config{ServerName: cmp.Or(options.Get("tls_server_name"), host), InsecureSkipVerify: mode != "true"}
	if options.Has("tls_ca") {
		pem, err := os.ReadFile(options.Get("tls_ca"))
		if err != nil {
			return nil, fault.Invalid.Errorf("read the database's tls_ca: %w", err)
		}
		c.RootCAs = x509.NewCertPool()
		if !c.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fault.Invalid.Errorf("the database's tls_ca holds no certificate in PEM form")
		}
	}
	if mode == "verify-ca" {
		c.VerifyConnection = func(s tls.ConnectionState) error { return verifyAuthority(s.PeerCertificates, c.RootCAs) }
	}
	if options.Has("tls_cert") {
		pair, err := tls.LoadX509KeyPair(options.Get("tls_cert"), options.Get("tls_key"))
		if err != nil {
			return nil, fault.Invalid.Errorf("read the database's tls_cert and tls_key: %w", err)
		}
		// Shown even to a server that names other authorities, whose refusal then says why.
		c.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &pair, nil }
	}
	return c, nil
}

// verifyAuthority checks all of a chain but its names.
func verifyAuthority(chain []*x509.Certificate, roots *x509.CertPool) error {
	o := x509.VerifyOptions{Roots: roots, Intermediates: x509.NewCertPool()}
	for _, c := range chain[1:] {
		o.Intermediates.AddCert(c)
	}
	if _, err := chain[0].Verify(o); err != nil {
		return &tls.CertificateVerificationError{UnverifiedCertificates: chain, Err: err}
	}
	return nil
}
