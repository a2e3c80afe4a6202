package mysql

import (
	"testing"
	"time"
)

// Ciphers returns the Ssl_cipher of a connection from each of b's pools.
func Ciphers(t *testing.T, b *Backend) (ciphers []string) {
	t.Helper()
	for _, p := range []*pool{&b.readers, &b.writers, &b.logReaders} {
		var name, cipher string
		if err := p.db.QueryRowContext(t.Context(), "SHOW SESSION STATUS LIKE 'Ssl_cipher'").Scan(&name, &cipher); err != nil {
			t.Fatal(err)
		}
		ciphers = append(ciphers, cipher)
	}
	return ciphers
}

// SetTrustTime is for a Backend that has not written yet.
func SetTrustTime(b *Backend, d time.Duration) { b.trustTime = d }
