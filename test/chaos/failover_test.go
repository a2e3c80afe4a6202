package chaos

import (
	"cmp"
	"math/rand/v2"
	"testing"

	"github.com/taograph/taograph/test/testdb"
)

// A proxy stands for the one host name in front of MySQL's primary.
func TestFaultsOfAFailoverBehindOneName(t *testing.T) {
	r := testdb.Replicated(t, 1, false)
	name := testdb.NewProxy(t, r.Primary().URL(r.Database(t)))
	o := setting{seed: cmp.Or(*seed, rand.Uint64N(1e9)+1), caches: 2, lease: shortLease, store: name.URL()}
	t.Logf("seed %d", o.seed)
	s := newHarness(t, o)
	failOver := func(to *testdb.Node) {
		r.Primary().Demote(t)
		r.CatchUp(t, to)
		r.Promote(t, to)
		name.MoveTo(to.Addr)
	}
	s.underLoad("the old primary is read-only, and its connections stay open", func() {
		failOver(r.Nodes[1])
		r.Nodes[0].StopReceiving(t) // so that whatever it still answered would be stale
		s.load.awaitService(s.callers...)
	})
	r.Nodes[0].StartReceiving(t)
	s.underLoad("the old primary falls silent", func() {
		name.FreezeOpen()
		failOver(r.Nodes[0])
		s.load.awaitService(s.callers...)
	})
	s.finish()
}
