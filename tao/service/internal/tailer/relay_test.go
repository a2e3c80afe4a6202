package tailer

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/kcv"
)

func TestFollowersHearOfCommitsFromTheLeaderAlone(t *testing.T) {
	run(t, func(w *world) {
		leader := w.idle(Options{})
		followers := []*node{w.follow(leader), w.follow(leader)}
		for _, f := range followers {
			f.queries()
		}
		w.put(leader.db, "own", "")
		for _, f := range followers {
			require.Equal(w, "own", f.told(), "with no time passing")
		}
		w.commit("a", "b")
		w.pass(5 * time.Second)
		for _, f := range followers {
			require.Equal(w, "a b", f.told())
			require.Zero(w, f.queries())
			require.LessOrEqual(w, f.Lag(), pullHold+interval)
		}
		require.EqualValues(w, 1, w.pace.polling.Load(), "only the leader counts towards the pace")
	})
}

func TestAFollowersTokenWaitsForTheRelayAndThenAsksTheLeader(t *testing.T) {
	run(t, func(w *world) {
		leader := w.idle(Options{})
		f := w.follow(leader)
		f.queries()
		token := w.commit("a")
		done := begin(func() error { return f.Await(w.ctx, token) })
		require.Empty(w, done)
		require.NoError(w, leader.CatchUp(w.ctx))
		require.NoError(w, <-done)

		token = w.commit("b")
		done = begin(func() error { return f.Await(w.ctx, token) })
		w.pass(relayTimeout)
		require.NoError(w, <-done)
		require.Equal(w, "a b", f.told())
		require.Zero(w, f.queries())
	})
}

func TestFollowersKeepTheLeaderPollingOnlyWhileTheyHaveReaders(t *testing.T) {
	run(t, func(w *world) {
		leader := w.idle(Options{})
		f := w.follow(leader)
		for range 3 {
			w.pass(idleAfter / 2)
			require.True(w, f.Ready())
		}
		require.True(w, leader.active.Load())
		w.pass(2*idleAfter + time.Second)
		leader.queries()
		w.put(leader.db, "a", "")
		w.pass(time.Second)
		require.Zero(w, leader.queries())
		require.Empty(w, f.told())
		require.Empty(w, leader.recent.records, "nor does it keep records for them")

		f.queries()
		require.NoError(w, f.Await(w.ctx))
		require.Equal(w, "a", f.told())
		require.Positive(w, f.queries(), "so that came from the database")
	})
}

func TestAFollowerReadsTheDatabaseWhenItsLeaderFails(t *testing.T) {
	answer := func(reply []byte, err error) Upstream {
		return func(context.Context, []byte) ([]byte, error) { return reply, err }
	}
	for name, upstream := range map[string]Upstream{
		"is down":        answer(nil, errDown),
		"is cut short":   answer([]byte{1}, nil),
		"sends nonsense": answer(append(AppendPosition(nil, kcv.Position{Log: logID}), 0, 1, '?'), nil),
		"is frozen": func(ctx context.Context, _ []byte) ([]byte, error) {
			<-ctx.Done()
			return nil, ctx.Err()
		},
	} {
		t.Run(name, func(t *testing.T) {
			run(t, func(w *world) {
				f := w.idle(Options{})
				f.pullFrom(upstream)
				w.commit("a")
				done := begin(func() error { return f.CatchUp(w.ctx) })
				w.pass(pullTimeout)
				require.NoError(w, <-done)
				require.Equal(w, "a", f.told())
			})
		})
	}
}

func TestAFollowerDoesNotTrustALeaderThatHasLostTheDatabase(t *testing.T) {
	run(t, func(w *world) {
		leader := w.idle(Options{})
		f := w.follow(leader)
		leader.down.Store(true)
		w.commit("a")
		w.pass(maxRelayedLag)
		require.Empty(w, f.told())
		require.Equal(w, maxRelayedLag, f.Lag(), "the leader's lag counts as its own")
		w.pass(pullHold + interval)
		require.Equal(w, "a", f.told())
	})
}

func TestAFollowerNoticesAFailover(t *testing.T) {
	run(t, func(w *world) {
		f := w.follow(w.idle(Options{}))
		w.commit("lost")
		w.pass(interval)
		w.log.failOver(0)
		w.commit("x")
		w.pass(3 * interval)
		require.Equal(w, "lost flush", f.told())

		// Its leader never sees this commit, so only the database can say that it is gone.
		require.True(w, f.AcceptFill(w.commit("lost")))
		w.log.failOver(1)
		w.pass(confirmTimeout)
		require.Empty(w, f.told())
		w.pass(interval)
		require.Equal(w, "flush", f.told())
	})
}

func TestALeaderThatMissedAFailoverDoesNotBringLostCommitsBack(t *testing.T) {
	run(t, func(w *world) {
		leader := w.idle(Options{})
		f := w.follow(leader)
		lost := w.commit("lost")
		w.pass(interval)
		leader.down.Store(true)
		w.log.failOver(0)
		w.pass(maxRelayedLag + 2*pullHold)
		require.Equal(w, "lost flush", f.told())
		require.ErrorIs(w, f.Await(w.ctx, lost), kcv.ErrHistoryLost)
	})
}

func TestOnlyALeaderServesPulls(t *testing.T) {
	run(t, func(w *world) {
		leader := w.idle(Options{})
		f := w.follow(leader)
		pull := string(append(AppendPosition(nil, w.log.head()), 1))
		_, err := f.Serve(w.ctx, pull)
		require.Equal(w, errNotLeader, err)
		_, err = leader.Serve(w.ctx, pull+"?")
		require.Equal(w, errDamaged, err)

		f.pullFrom(nil)
		leader.Close()
		w.commit("a")
		w.pass(pullHold + interval)
		require.Equal(w, "a", f.told())
		_, err = f.Serve(w.ctx, string(append(AppendPosition(nil, w.log.head()), 1)))
		require.NoError(w, err)
	})
}

func TestRecentRecordsAreBounded(t *testing.T) {
	at := func(seq int) kcv.Position { return kcv.Position{Log: logID, Seq: uint64(seq)} }
	clock := clockwork.NewFakeClock()
	for _, c := range []struct{ size, added, held, inReply int }{
		{size: 1, added: recentRecords + 10, held: recentRecords, inReply: recentRecords},
		{size: 1 << 20, added: 20, held: 15, inReply: 4},
	} {
		r := recent{pulled: clock.Now()}
		changes := []kcv.Change{{Header: kcv.Header{Data: strings.Repeat("v", c.size)}}}
		for seq := range c.added {
			r.add(kcv.Record{Previous: at(seq), Position: at(seq + 1), Changes: changes}, clock)
		}
		oldest := c.added - c.held
		require.Empty(t, len(r.after(at(oldest-1))))
		require.Equal(t, c.inReply, len(r.after(at(oldest))))
	}
}
