package tailer

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/kcv"
)

func TestAFillMustBeOfTheLogsHistory(t *testing.T) {
	run(t, func(w *world) {
		n := w.start(Options{})
		applied := w.commit("a")
		w.pass(interval)
		ahead := w.commit("b")
		rival := func(p kcv.Position) kcv.Position { return kcv.Position{Log: p.Log, Seq: p.Seq, Commit: 99} }

		require.True(w, n.AcceptFill(kcv.Position{}), "as from an embedded store")
		require.True(w, n.AcceptFill(applied))
		require.False(w, n.AcceptFill(rival(applied)))
		require.False(w, n.AcceptFill(kcv.Position{Log: logID + 1, Seq: 9}))
		require.True(w, n.AcceptFill(ahead))
		require.True(w, n.AcceptFill(ahead))
		require.False(w, n.AcceptFill(rival(ahead)))
		require.Equal(w, []kcv.Position{applied, ahead}, n.Basis())

		w.pass(interval)
		require.Equal(w, []kcv.Position{ahead}, n.Basis())
		require.Equal(w, "a b", n.told())
	})
}

// The log shows no gap in these cases, since the Tailer never had the commit.
func TestAFillOfACommitThatIsThenLostFlushes(t *testing.T) {
	for want, since := range map[string][]string{"flush": nil, "flush x": {"x"}} {
		run(t, func(w *world) {
			n := w.start(Options{})
			require.True(w, n.AcceptFill(w.commit("lost")))
			w.log.failOver(0)
			w.commit(since...)
			w.pass(2 * interval)
			require.Equal(w, want, n.told())
			require.EqualValues(w, 1, n.Losses())
		})
	}
}

func TestAFillFromAReplicaThatIsFurtherOnIsKept(t *testing.T) {
	run(t, func(w *world) {
		n := w.start(Options{Replica: true})
		require.True(w, n.AcceptFill(kcv.Position{Log: logID, Seq: 1, Commit: 1}))
		w.pass(2 * interval)
		w.commit("a")
		w.pass(interval)
		require.Equal(w, "a", n.told())
	})
}

func TestUnconfirmedFillsAreBounded(t *testing.T) {
	run(t, func(w *world) {
		n := w.start(Options{})
		for seq := range uint64(maxUnconfirmed + 1) {
			require.Equal(w, seq < maxUnconfirmed, n.AcceptFill(kcv.Position{Log: logID, Seq: seq + 1}))
		}
		n.Tailer.Flush()
		require.Equal(w, "flush", n.told())
		require.Len(w, n.Basis(), 1)
	})
}

func TestARowNeedsOnlyItsOwnLastChange(t *testing.T) {
	run(t, func(w *world) {
		began := w.commit("before")
		n := w.start(Options{Replicas: true})
		quiet := "quiet"
		for i := 0; n.lastChanges.slot(quiet) == n.lastChanges.slot("busy"); i++ {
			quiet = fmt.Sprint(i)
		}
		require.Equal(w, began.Seq, n.Needs(quiet), "it may have changed just before the start")

		changed := w.commit(quiet)
		last := w.commit("busy", "busy")
		w.pass(interval)
		require.Equal(w, changed.Seq, n.Needs(quiet))
		require.Equal(w, last.Seq, n.Needs("busy"))

		w.log.failOver(changed.Seq)
		w.pass(interval)
		require.Equal(w, changed.Seq, n.Needs("busy"), "or no replica would do until the log had grown again")
	})
}
