package mysql_test

import (
	"errors"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/kcv"
	"github.com/taograph/taograph/kcv/mysql"
	"github.com/taograph/taograph/test/testdb"
)

// counter returns that of a row, as a view has it.
func (p process) counter(v *kcv.View, key string) (int, error) {
	results, err := v.Read(p.t.Context(), kcv.Query{Row: row(key), Slice: kcv.Column("c")})
	if err != nil || len(results[0].Entries) == 0 {
		return 0, err
	}
	return strconv.Atoi(results[0].Entries[0].Value)
}

func setting(key string, n int) kcv.Batch {
	return kcv.Batch{Changes: []kcv.Change{{Mutation: set(key, strconv.Itoa(n))}}}
}

func (p process) addUnlocked(key string) error {
	_, err := p.WriteUnlocked(p.t.Context(), func(v *kcv.View) (kcv.Batch, error) {
		n, err := p.counter(v, key)
		return setting(key, n+1), err
	})
	return err
}

// countPackets counts those that name the tables.
func countPackets(proxy *testdb.Proxy) *atomic.Int64 {
	n := new(atomic.Int64)
	proxy.Once(func(packet []byte) bool {
		if holds("`n_")(packet) {
			n.Add(1)
		}
		return false
	}, testdb.DropRequest)
	return n
}

func startTrusting(t *testing.T, url string, trustTime time.Duration) process {
	b := connect(t, url)
	mysql.SetTrustTime(b, trustTime)
	return openNamespace(t, b, "n", kcv.Options{})
}

func TestUnlockedWriteTakesOneRoundTrip(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		proxy, direct := testdb.NewProxy(t, url), start(t, url)
		direct.add("k")
		p := startTrusting(t, proxy.URL(), time.Hour)
		packets := countPackets(proxy)
		trips := func(key string) int64 {
			packets.Store(0)
			check(t, p.addUnlocked(key))
			return packets.Load()
		}
		equal(t, "round trips for a row that is not cached", trips("k"), 2)
		equal(t, "for one that it has written", trips("k"), 1)
		p.add("k")
		equal(t, "after a write of its own with locks", trips("k"), 1)
		_, err := p.Read(t.Context(), kcv.Query{Row: row("read"), Slice: kcv.Column("")})
		check(t, err)
		equal(t, "for a row that it has read", trips("read"), 1)
		direct.wantCount("k", 5)
	})
}

func TestUnlockedWriteAfterAPauseAsksFirst(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		proxy, direct := testdb.NewProxy(t, url), start(t, url)
		direct.add("k")
		p := startTrusting(t, proxy.URL(), 0)
		p.add("k")
		packets := countPackets(proxy)
		check(t, p.addUnlocked("k"))
		equal(t, "round trips", packets.Load(), 2)
		direct.wantCount("k", 3)
	})
}

func TestUnlockedWriteOnAnOldCache(t *testing.T) {
	outcomes := map[string]func(n int) (kcv.Batch, error){
		"writes the row":  func(n int) (kcv.Batch, error) { return setting("k", n+1), nil },
		"writes another":  func(n int) (kcv.Batch, error) { return setting("other", n), nil },
		"writes nothing":  func(int) (kcv.Batch, error) { return kcv.Batch{}, nil },
		"fails":           func(int) (kcv.Batch, error) { return kcv.Batch{}, errors.New("too few") },
		"has a new epoch": func(int) (kcv.Batch, error) { return kcv.Batch{Epoch: 2}, nil },
	}
	onBoth(t, func(t *testing.T, url string) {
		rival, count := start(t, url), 0
		for name, outcome := range outcomes {
			p := start(t, url)
			check(t, p.addUnlocked("k"))
			_, err := p.WriteUnlocked(t.Context(), func(v *kcv.View) (kcv.Batch, error) {
				n, err := p.counter(v, "k")
				check(t, err)
				rival.add("k")
				return outcome(n)
			})
			require.ErrorIs(t, err, kcv.ErrMustLock, name)
			p.add("unrelated")
			check(t, p.addUnlocked("k"))
			count += 3
			rival.wantCount("k", count)
			rival.wantCount("other", 0)
		}
	})
}

// The log comes back to the same number, and the row to the same version, by another history.
func TestUnlockedWriteAfterARestore(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		p, rival := start(t, url), start(t, url)
		execute(t, url, "CREATE TABLE backup LIKE n_tx_log", "INSERT INTO backup SELECT * FROM n_tx_log")
		check(t, p.addUnlocked("k"))
		execute(t, url, "DROP TABLE n_tx_log", "RENAME TABLE backup TO n_tx_log", "DELETE FROM n_s")
		_, err := rival.Update(t.Context(), func(tx *kcv.Tx) error { return tx.Mutate(set("k", "7")) })
		check(t, err)
		fails(t, p.addUnlocked("k"), kcv.ErrMustLock)
	})
}

func TestSteadyRivalWastesFewAttempts(t *testing.T) {
	url := testdb.MySQL(t)
	p, rival := start(t, url), start(t, url)
	attempts := func(writes int, between func()) (n int) {
		for range writes {
			between()
			_, err := p.WriteUnlocked(t.Context(), func(*kcv.View) (kcv.Batch, error) {
				n++
				return setting("k", 1), nil
			})
			if errors.Is(err, kcv.ErrMustLock) {
				_, err = p.tryAdd("k")
			}
			check(t, err)
		}
		return n
	}
	equal(t, "attempts without locks beside a rival", attempts(20, func() { rival.add("other") }), 2)
	attempts(30, func() {})
	equal(t, "once it has gone", attempts(5, func() {}), 5)
}

func TestLostUnlockedCommitAppliesOnce(t *testing.T) {
	onBothProxied(t, "", func(t *testing.T, proxy *testdb.Proxy, p, direct process) {
		for i, fault := range []testdb.Fault{testdb.DropRequest, testdb.DropReply, testdb.DropRequest} {
			fired := proxy.Once(isCommit, fault)
			check(t, p.addUnlocked("k"))
			await(t, "the fault", fired)
			direct.wantCount("k", 2+i)
		}
	})
}

func TestHeldRowsAreNamed(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		p := start(t, url)
		p.add("free", "held")
		holder, err := testdb.SQL(t, url).BeginTx(t.Context(), nil)
		check(t, err)
		for _, s := range []string{
			"SELECT 1 FROM n_s WHERE g_key = 'held' AND g_column = '' FOR UPDATE",
			"INSERT INTO n_s (g_key, g_column, g_value) VALUES ('new', '', '')",
		} {
			_, err = holder.ExecContext(t.Context(), s)
			check(t, err)
		}
		try := func(keys ...string) error {
			_, err := p.TryWrite(t.Context(), rows(keys...), func(l *kcv.Locked) (kcv.Batch, error) { return p.increments(l, keys...) })
			return err
		}
		for _, c := range []struct{ asked, held []string }{
			{[]string{"absent", "free", "held", "new"}, []string{"held", "new"}},
			{[]string{"held"}, []string{"held"}},
			{[]string{"new"}, []string{"new"}},
		} {
			var held *kcv.HeldError
			require.ErrorAs(t, try(c.asked...), &held)
			require.Equal(t, rows(c.held...), held.Rows)
			fails(t, p.addUnlocked(c.held[0]), kcv.ErrMustLock)
		}
		check(t, p.addUnlocked("free"))
		check(t, holder.Rollback())
		check(t, try("free", "held", "new"))
		p.wantCount("free", 3)
		p.wantCount("held", 2)
	})
}

// The pings stop only when the proxy freezes, so the slow function keeps its lock for longer than a frozen process may.
func TestOnlyAFrozenWriterLosesItsLocksSoon(t *testing.T) {
	t.Parallel()
	onBoth(t, func(t *testing.T, url string) {
		proxy := testdb.NewProxy(t, url)
		p, direct := start(t, proxy.URL()), start(t, url)
		direct.add("k")
		var pings atomic.Int64
		const comPing, pingsInTwoSeconds = 0x0e, 4
		frozen := proxy.Once(func(packet []byte) bool { return packet[0] == comPing && pings.Add(1) > pingsInTwoSeconds+1 }, testdb.Freeze)
		var timeoutSet atomic.Bool
		before(proxy, " wait_timeout = 2,", func() { timeoutSet.Store(true) })
		runs := 0
		_, err := p.Write(t.Context(), rows("k"), func(l *kcv.Locked) (kcv.Batch, error) {
			runs++
			if runs == 1 {
				await(t, "the pings", frozen)
				equal(t, "the row is still locked", locked(t, url, "k"), true)
				direct.add("k")
			}
			return p.increments(l, "k")
		})
		check(t, err)
		equal(t, "the server is told to wait 2 s", timeoutSet.Load(), true)
		direct.wantCount("k", 3)
	})
}
