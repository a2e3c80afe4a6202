package mysql_test

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/internal/memory"
	"github.com/taograph/taograph/kcv"
	"github.com/taograph/taograph/test/testdb"
)

// Only a closed connection stops a server from sending the rest.
func TestAReadWithoutMemoryClosesItsConnectionOnlyIfMuchIsLeft(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		p, large := start(t, url), strings.Repeat("x", 200_000)
		for key, columns := range map[string]int{"few": 3, "many": 12} {
			m := kcv.Mutation{Row: row(key)}
			for i := range columns {
				m.Put = append(m.Put, kcv.Entry{Column: fmt.Sprint(i), Value: large})
			}
			_, err := p.Update(t.Context(), func(tx *kcv.Tx) error { return tx.Mutate(m) })
			check(t, err)
		}
		proxy := testdb.NewProxy(t, url)
		p = start(t, proxy.URL())
		var sessions atomic.Int64
		proxy.Once(func(packet []byte) bool {
			if holds("SET SESSION sql_mode")(packet) {
				sessions.Add(1)
			}
			return false
		}, testdb.DropRequest)
		newSessions := func(key string) int64 {
			before := sessions.Load()
			_, err := p.Read(memory.With(t.Context(), memory.NewBudget(1<<10).Lease("t")), kcv.Query{Row: row(key)})
			require.ErrorIs(t, err, kcv.ErrTooLarge)
			results, err := p.Read(t.Context(), kcv.Query{Row: row("few")})
			check(t, err)
			equal(t, "columns", len(results[0].Entries), 3)
			return sessions.Load() - before
		}
		newSessions("few") // opens the first
		equal(t, "new sessions after a small refusal", newSessions("few"), 0)
		equal(t, "after a large one", newSessions("many"), 1)
	})
}
