package tailer

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/kcv"
)

func TestATokenThatIsAheadCatchesUpAtOnce(t *testing.T) {
	run(t, func(w *world) {
		n := w.start(Options{})
		token := w.commit("a", "b")
		require.NoError(w, n.Await(w.ctx, token))
		require.Equal(w, "a b", n.told())

		n.queries()
		require.NoError(w, n.Await(w.ctx, token))
		require.Zero(w, n.queries())

		n.down.Store(true)
		require.NoError(w, n.Await(w.ctx, token))
		require.ErrorIs(w, n.Await(w.ctx, token, w.commit("c")), errDown)
	})
}

func TestAnOldTokenIsVerifiedOnceAndAgainAfterAFailover(t *testing.T) {
	run(t, func(w *world) {
		trimmed := w.commit("a")
		w.log.trim(w.commit("b").Seq)
		old := w.commit("c")
		w.commit("d")
		n := w.start(Options{})
		n.queries()
		require.NoError(w, n.Reach(w.ctx, old))
		require.Zero(w, n.queries(), "another node's position needs no proof")

		require.NoError(w, n.Await(w.ctx, trimmed, old))
		require.Positive(w, n.queries())
		require.NoError(w, n.Await(w.ctx, trimmed, old))
		require.Zero(w, n.queries())

		w.log.failOver(old.Seq - 1)
		w.commit("x", "y", "z")
		w.pass(interval)
		require.ErrorIs(w, n.Await(w.ctx, old), kcv.ErrHistoryLost)
	})
}

func TestATokenThatIsNotInTheLogIsLost(t *testing.T) {
	run(t, func(w *world) {
		n := w.start(Options{})
		at := w.commit("a")
		for name, p := range map[string]kcv.Position{
			"another commit": {Log: at.Log, Seq: at.Seq, Commit: at.Commit + 1},
			"another log":    {Log: at.Log + 1, Seq: at.Seq, Commit: at.Commit},
			"past the head":  {Log: at.Log, Seq: at.Seq + 1, Commit: at.Commit},
		} {
			require.ErrorIs(w, n.Await(w.ctx, p), kcv.ErrHistoryLost, name)
			require.ErrorIs(w, n.Reach(w.ctx, p), kcv.ErrHistoryLost, name)
			require.False(w, n.Has(p), name)
		}
		require.Equal(w, "a", n.told(), "a false token flushes nothing")
	})
}

func TestAReplicaGetsAMomentToReachAToken(t *testing.T) {
	run(t, func(w *world) {
		n := w.start(Options{Replica: true})
		token := kcv.Position{Log: logID, Seq: 1, Commit: 1}
		await := func() error { return n.Await(w.ctx, token) }
		done := begin(await)
		for range replicaAttempts {
			require.Empty(w, done)
			w.pass(replicaPause)
		}
		require.Equal(w, errAhead, <-done)

		done = begin(await)
		require.Equal(w, token, w.commit("a"))
		w.pass(replicaPause)
		require.NoError(w, <-done)
	})
}

func TestHistoryIsBounded(t *testing.T) {
	at := func(seq uint64) kcv.Position { return kcv.Position{Log: logID, Seq: seq, Commit: 3 * seq} }
	const last = 3 * maxRemembered
	var h history
	h.restart(at(0))
	for seq := range uint64(last) {
		h.add(at(seq + 1))
		h.addVerified(at(seq), h.generation)
	}
	require.LessOrEqual(t, len(h.commits), maxRemembered)
	require.LessOrEqual(t, len(h.older), maxRemembered)
	require.True(t, h.has(at(last-maxRemembered/2)))
	require.False(t, h.has(at(1)))

	before := h.generation
	h.restart(at(last))
	h.addVerified(at(1), before)
	require.False(t, h.has(at(1)), "it was verified in a history that may be lost")
}

func TestAnOwnCommitIsAppliedBeforeItReturnsAndOnce(t *testing.T) {
	run(t, func(w *world) {
		n := w.start(Options{})
		n.queries()
		at := w.put(n.db, "own", "")
		require.True(w, n.Has(at))
		n.Wrote(at)
		require.Zero(w, n.queries())
		w.pass(interval)
		require.Equal(w, "own", n.told())
	})
}

func TestAnOwnCommitWaitsForThoseBeforeIt(t *testing.T) {
	run(t, func(w *world) {
		n := w.start(Options{})
		w.commit("a")
		at := w.put(n.db, "own", "")
		require.Empty(w, n.told())
		n.Wrote(at)
		require.Equal(w, "a own", n.told())

		n.down.Store(true)
		w.pass(interval)
		require.Empty(w, n.told(), "nothing is left to evict")
	})
}

func TestAnOwnCommitThatCannotBeAppliedIsEvicted(t *testing.T) {
	for name, then := range map[string]func(w *world, n *node, at kcv.Position){
		"the database is down": func(_ *world, n *node, at kcv.Position) {
			n.down.Store(true)
			n.Wrote(at)
		},
		"a poll fails": func(w *world, n *node, _ kcv.Position) {
			n.down.Store(true)
			w.pass(interval)
		},
		"the database is frozen": func(w *world, n *node, at kcv.Position) {
			n.frozen.Store(true)
			go n.Wrote(at)
			w.pass(wakeTimeout)
		},
	} {
		t.Run(name, func(t *testing.T) {
			run(t, func(w *world) {
				n := w.start(Options{Replicas: true})
				w.commit("a")
				at := w.put(n.db, "own", "")
				then(w, n, at)
				require.Equal(w, "evict:own", n.told())
				require.Equal(w, at.Seq, n.Needs("own"), "or a replica could bring the old row back")

				n.down.Store(false)
				n.frozen.Store(false)
				w.pass(queryTimeout)
				require.Equal(w, "a own", n.told())
			})
		})
	}
}

func TestOwnCommitsDoNotPileUp(t *testing.T) {
	run(t, func(w *world) {
		idle := w.idle(Options{})
		n := w.start(Options{})
		w.commit("a")
		w.put(idle.db, "own", "")
		require.Equal(w, "evict:own", idle.told())

		for range maxPending {
			w.put(n.db, "own", "")
		}
		require.Empty(w, n.told())
		w.put(n.db, "own", "")
		require.Len(w, n.events, maxPending+1)
	})
}

func BenchmarkReady(b *testing.B) {
	db := kcv.NewDB(&conn{fakeLog: &fakeLog{records: make([]kcv.RawRecord, 1)}})
	o := Options{Pace: &Pace{Interval: interval}, MaxStaleness: maxStaleness, Upstream: func() Upstream { return nil }}
	t, err := Start(b.Context(), db, nil, o)
	require.NoError(b, err)
	defer t.Close()
	require.NoError(b, t.Await(b.Context()))
	for b.Loop() {
		t.Ready()
	}
}
