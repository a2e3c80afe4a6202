package tailer

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/kcv"
)

func TestOthersCommitsComeInOrderWithTheNextPoll(t *testing.T) {
	run(t, func(w *world) {
		w.commit("before")
		n := w.start(Options{})
		last := w.commit("a", "b", "c")
		w.pass(interval - 1)
		require.Empty(w, n.told())
		require.False(w, n.Has(last))
		require.Equal(w, interval-1, n.Lag())

		w.pass(1)
		require.Equal(w, "a b c", n.told())
		require.True(w, n.Has(last))
		require.Equal(w, last, n.Applied())
		require.Zero(w, n.Lag())
		w.pass(time.Second)
		require.Empty(w, n.told())
	})
}

func TestPollingStopsWithoutReadersAndTheNextCatchesUp(t *testing.T) {
	run(t, func(w *world) {
		n := w.start(Options{})
		n.queries()
		w.pass(time.Second)
		require.Equal(w, 20, n.queries())
		require.True(w, n.Ready())
		w.pass(idleAfter)
		require.Equal(w, 200, n.queries(), "a reader keeps it polling")

		w.pass(interval)
		n.queries()
		w.commit("a")
		w.pass(2 * maxStaleness)
		require.Zero(w, n.queries())
		require.Zero(w, n.Lag())
		require.False(w, n.Ready())
		require.Empty(w, n.told())

		require.NoError(w, n.Await(w.ctx))
		require.Equal(w, "a", n.told())
		require.True(w, n.Ready())
	})
}

func TestManyTenantsShareOnePace(t *testing.T) {
	for tenants, each := range map[int]int{1: 20, 25: 20, 50: 10, 100: 5} {
		run(t, func(w *world) {
			var nodes []*node
			for range tenants {
				nodes = append(nodes, w.start(Options{}))
			}
			w.pass(time.Second) // the first intervals were chosen while there were fewer
			nodes[0].queries()
			w.pass(time.Second)
			require.Equal(w, each, nodes[0].queries(), "of %d tenants", tenants)

			// Those that are closed, and those that go idle, leave their share to the rest.
			for _, n := range nodes[tenants/2+1:] {
				n.Close()
			}
			for range idleAfter / time.Second {
				nodes[0].Ready()
				w.pass(time.Second)
			}
			require.EqualValues(w, 1, w.pace.polling.Load())
		})
	}
}

func TestTheCacheIsFlushedWhereTheLogCannotBeFollowed(t *testing.T) {
	for name, c := range map[string]struct {
		happen func(w *world)
		losses uint64
	}{
		"a trim":    {happen: func(w *world) { w.log.trim(w.commit("x", "y").Seq) }},
		"a backlog": {happen: func(w *world) { w.commit(slices.Repeat([]string{"x"}, maxBacklog+1)...) }},
		"a damaged record": {happen: func(w *world) {
			at := w.commit("x")
			w.log.change(func() { w.log.records[at.Seq].Body = "?" })
		}},
		"a restore": {losses: 1, happen: func(w *world) { w.log.failOver(1) }},
		"a fork at the same number": {losses: 1, happen: func(w *world) {
			w.log.failOver(1)
			w.commit("x")
		}},
		"a fork that has been trimmed": {losses: 1, happen: func(w *world) {
			w.log.failOver(1)
			w.log.trim(w.commit("x", "y", "z").Seq)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			run(t, func(w *world) {
				old := w.commit("a", "b")
				n := w.start(Options{})
				c.happen(w)
				w.pass(interval)
				require.Equal(w, "flush", n.told())
				require.EqualValues(w, 1, n.Flushes())
				require.Equal(w, c.losses, n.Losses())
				require.Equal(w, w.log.head(), n.Applied())
				require.False(w, n.Has(old))

				w.commit("next")
				w.pass(interval)
				require.Equal(w, "next", n.told())
			})
		})
	}
}

func TestTheLongestBacklogIsReadInOneRound(t *testing.T) {
	run(t, func(w *world) {
		n := w.start(Options{})
		keys := slices.Repeat([]string{"a", "b"}, maxBacklog/2)
		w.commit(keys...)
		require.NoError(w, n.CatchUp(w.ctx))
		require.Equal(w, strings.Join(keys, " "), n.told())
	})
}

func TestASlowBacklogFlushesAndAFrozenDatabaseDoesNot(t *testing.T) {
	for frozen, want := range map[bool]string{false: "flush", true: "a"} {
		run(t, func(w *world) {
			n := w.start(Options{})
			w.commit("a")
			n.slowToReplay.Store(true)
			w.pass(interval)
			n.frozen.Store(frozen)
			n.slowToReplay.Store(false)
			w.pass(queryTimeout + wakeTimeout)
			n.frozen.Store(false)
			w.pass(interval)
			require.Equal(w, want, n.told())
		})
	}
}

func TestTheCacheServesThroughAnOutageUntilItIsStale(t *testing.T) {
	run(t, func(w *world) {
		n := w.start(Options{})
		n.down.Store(true)
		w.commit("a")
		w.pass(maxStaleness)
		require.True(w, n.Ready())
		require.NoError(w, n.Freshen(w.ctx))
		require.Equal(w, maxStaleness, n.Lag())

		w.pass(1)
		require.False(w, n.Ready())
		require.ErrorContains(w, n.Await(w.ctx), "for over 1m0s, and is not used: the database is down")

		n.down.Store(false)
		w.pass(interval)
		require.True(w, n.Ready())
		require.Equal(w, "a", n.told(), "an outage flushes nothing")
	})
}

func TestAReaderWaitsOnlyASecondForAFrozenDatabase(t *testing.T) {
	run(t, func(w *world) {
		n := w.idle(Options{})
		w.pass(30 * time.Second)
		n.frozen.Store(true)
		first := begin(func() error { return n.Await(w.ctx) })
		w.pass(wakeTimeout - 1)
		require.Empty(w, first)
		require.False(w, n.Ready())
		w.pass(1)
		require.NoError(w, <-first)
		require.True(w, n.Ready(), "and those after it do not wait")
		require.Equal(w, wakeTimeout, n.Lag(), "the time spent idle is no lag")
	})
}

func TestCallersShareARoundThatBeginsAfterTheyCame(t *testing.T) {
	run(t, func(w *world) {
		n := w.idle(Options{})
		catchUp := func() error { return n.CatchUp(w.ctx) }
		n.frozen.Store(true)
		early := begin(catchUp)
		n.frozen.Store(false)
		n.queries()
		late := []<-chan error{begin(catchUp), begin(catchUp), begin(catchUp)}
		w.pass(queryTimeout)
		require.ErrorIs(w, <-early, context.DeadlineExceeded)
		for _, done := range late {
			require.NoError(w, <-done)
		}
		require.Equal(w, 1, n.queries())
	})
}

func TestCancellingAndClosingFreeThoseWhoWait(t *testing.T) {
	run(t, func(w *world) {
		n := w.idle(Options{})
		n.frozen.Store(true)
		ctx, cancel := context.WithCancel(w.ctx)
		cancelled := begin(func() error { return n.Freshen(ctx) })
		waiting := begin(func() error { return n.CatchUp(w.ctx) })
		cancel()
		require.ErrorIs(w, <-cancelled, context.Canceled)
		n.Close()
		require.Error(w, <-waiting)
		require.ErrorIs(w, n.CatchUp(w.ctx), kcv.ErrUnavailable)
	})
}
