package mysql

import (
	"testing"
	"time"

	"github.com/taograph/taograph/kcv"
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

// SetSharingWait is for a Backend that has not read yet.
func SetSharingWait(b *Backend, d time.Duration) { b.sharingWait = d }

// BeginRead stands in for a read that others wait for.
func BeginRead(d kcv.Driver) (finish func()) {
	d.(*driver).join(nil)
	return d.(*driver).sharing.finish
}

// Sharers returns how many reads are waiting for the next shared statement.
func Sharers(d kcv.Driver) int {
	s := &d.(*driver).sharing
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.next == nil {
		return 0
	}
	return s.next.callers
}

const NewRowsToGuess = newRowsToGuess
