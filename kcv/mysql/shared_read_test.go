package mysql_test

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/internal/memory"
	"github.com/taograph/taograph/kcv"
	"github.com/taograph/taograph/kcv/mysql"
	"github.com/taograph/taograph/test/testdb"
)

const batchRows = 6

// sharers makes batches of reads that wait for each other for as long as the test likes.
type sharers struct {
	t       *testing.T
	direct  process
	driver  kcv.Driver
	packets *atomic.Int64
}

func newSharers(t *testing.T, url string, wait time.Duration) sharers {
	proxy, direct := testdb.NewProxy(t, url), start(t, url)
	b := connect(t, proxy.URL())
	mysql.SetSharingWait(b, wait)
	d, err := b.Open(t.Context(), "n", kcv.Options{})
	check(t, err)
	return sharers{t, direct, d, countPackets(proxy)}
}

func (s sharers) store(prefix, value string) {
	_, err := s.direct.Update(s.t.Context(), func(tx *kcv.Tx) (err error) {
		for i := 0; i < batchRows && err == nil; i++ {
			err = tx.Mutate(set(fmt.Sprint(prefix, i), fmt.Sprint(value, i)))
		}
		return err
	})
	check(s.t, err)
}

// read starts a batch, and checks its answers.
func (s sharers) read(ctx context.Context, prefix, want string) <-chan error {
	var queries []kcv.Query
	for i := range batchRows {
		queries = append(queries, kcv.Query{Row: row(fmt.Sprint(prefix, i)), Slice: kcv.Column("c")})
	}
	done := make(chan error, 1)
	go func() {
		results, err := s.driver.Slices(ctx, queries)
		for i := 0; i < batchRows && err == nil; i++ {
			if len(results) != batchRows || len(results[i]) != 1 || results[i][0].Value != fmt.Sprint(want, i) {
				err = fmt.Errorf("the batch %s got a wrong answer at %d", prefix, i)
			}
		}
		done <- err
	}()
	return done
}

func (s sharers) await(n int) {
	require.Eventually(s.t, func() bool { return mysql.Sharers(s.driver) == n }, time.Minute, time.Millisecond)
}

func TestWaitingBatchesShareAStatement(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		s := newSharers(t, url, time.Hour)
		s.store("a", "A")
		s.store("b", "old")
		finish := mysql.BeginRead(s.driver)
		leaving, leave := context.WithCancel(t.Context())
		first := s.read(leaving, "a", "A")
		s.await(1)
		lease := memory.NewBudget(memory.MinLimit).Lease("t")
		a := s.read(memory.With(t.Context(), lease), "a", "A")
		s.store("b", "new")
		b := s.read(t.Context(), "b", "new")
		s.await(3)
		leave()
		fails(t, <-first, context.Canceled)

		_, err := s.driver.Slices(t.Context(), []kcv.Query{{Row: row("a0"), Slice: kcv.Column("c")}})
		check(t, err)
		equal(t, "statements of a single call, which does not wait", s.packets.Swap(0), 1)
		finish()
		check(t, <-a)
		check(t, <-b)
		equal(t, "statements", s.packets.Load(), 1)
		equal(t, "bytes that one caller pays for", lease.CollectRead(), batchRows*(len("cA0")+memory.CellBytes))
	})
}

func TestABatchWaitsOnlyBrieflyForAStuckRead(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		s := newSharers(t, url, time.Millisecond)
		s.store("a", "A")
		defer mysql.BeginRead(s.driver)()
		check(t, <-s.read(t.Context(), "a", "A"))
	})
}

func TestASharedReadThatAllHaveLeftTakesNobodyWithIt(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		s := newSharers(t, url, time.Hour)
		s.store("a", "A")
		finish := mysql.BeginRead(s.driver)
		leaving, leave := context.WithCancel(t.Context())
		first := s.read(leaving, "a", "A")
		s.await(1)
		leave()
		fails(t, <-first, context.Canceled)
		later := s.read(t.Context(), "a", "A")
		s.await(1)
		finish()
		check(t, <-later)
		equal(t, "statements", s.packets.Load(), 1)
	})
}

func TestLargeCellsAreNotShared(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		s, large := newSharers(t, url, time.Hour), strings.Repeat("x", 300_000)
		s.store("a", "A")
		s.store("b", large)
		finish := mysql.BeginRead(s.driver)
		a, b := s.read(t.Context(), "a", "A"), s.read(t.Context(), "b", large)
		s.await(2)
		finish()
		check(t, <-a)
		check(t, <-b)
		equal(t, "statements: the shared one, and then each batch's own", s.packets.Load(), 3)
		defer mysql.BeginRead(s.driver)()
		check(t, <-s.read(t.Context(), "a", "A")) // which would otherwise wait for an hour
	})
}
