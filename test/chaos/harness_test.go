package chaos

import (
	"context"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/client"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/test/localdb"
)

// harness is a cluster, its servers and its callers. Each fault runs under a load of its own.
type harness struct {
	*cluster
	mysql, redis *localdb.Server
	random       *rand.Rand

	// either knows both routers, and so does direct, which goes past them. Each node also has a caller
	// that knows no other: a router's goes through its proxy, and a cache node's does not.
	either, direct *caller
	only           map[*node]*caller
	callers        []*caller

	load  *load // of the current fault
	loads []*load
}

// setting is what differs between the short run and the long one.
type setting struct {
	seed       uint64
	caches     int
	lease      time.Duration
	buildFlags []string
	store      string // if empty, the harness starts a MySQL
}

func newHarness(t *testing.T, o setting) *harness {
	binary := build(t, o.buildFlags...)
	s := &harness{random: rand.New(rand.NewPCG(o.seed, 0)), only: map[*node]*caller{}}
	if o.store == "" {
		// A commit reaches the operating system, which is enough to outlive mysqld.
		s.mysql = startServer(t, localdb.MySQL, "--innodb-flush-log-at-trx-commit=2", "--skip-log-bin", "--innodb-doublewrite=OFF", "--performance-schema=OFF", "--max-connections=1000")
		o.store = must(localdb.CreateDatabase(t.Context(), s.mysql.URL))(t).URL
	}
	s.redis = startServer(t, localdb.Redis, "--save", "")
	// A node that falls silent in a commit holds its rows for writer_idle.
	s.cluster = newCluster(t, binary(), o.store+"?writer_idle=2s", s.redis.URL, o.caches)

	call := func(name, addr string, o client.Options) *caller {
		s.callers = append(s.callers, &caller{name: name, Client: dial(t, addr, o)})
		return s.callers[len(s.callers)-1]
	}
	both := s.routers[0].addr() + "," + s.routers[1].addr()
	s.either, s.direct = call("either", both, client.Options{}), call("direct", both, client.Options{Direct: true})
	for _, n := range s.routers {
		s.only[n] = call(n.name, n.addr(), client.Options{})
	}
	for _, n := range s.caches {
		s.only[n] = call(n.name, n.grpc, client.Options{})
	}

	s.relaunch(o.lease)
	s.awaitWhole()
	eventually(t, "the schema is applied", func() error {
		_, err := s.either.SchemaApply(t.Context(), schema)
		return err
	})
	return s
}

// underLoad runs trouble under load. trouble must heal what it breaks. Then all must be as promised.
func (s *harness) underLoad(name string, trouble func()) {
	s.t.Helper()
	began := now()
	s.t.Logf("%s: %s", time.Now().Format("15:04:05.000"), name)
	s.load = startLoad(s.t, fmt.Sprint("e", len(s.loads)), s.callers, s.random.Uint64())
	s.loads = append(s.loads, s.load)
	s.load.awaitService(s.either)
	for _, n := range s.nodes() { // so that there is something to go stale
		eventually(s.t, "the caches are warm", func() error { return s.readCached(n) })
	}
	trouble()
	s.awaitWhole()
	s.load.awaitService(s.callers...)
	s.load.stop()
	s.verify(s.load)
	s.checkCaches()

	var calls tally
	calls.add(s.load.since(0))
	require.Positive(s.t, calls.handed)
	s.t.Logf("    %.1f s; %v", (now() - began).Seconds(), calls)
}

// verify reads every key of a load that has stopped, and checks its history.
func (s *harness) verify(l *load) {
	s.t.Helper()
	keys := l.keys()
	eventually(s.t, "every node's cached reads match the database", func() error {
		truth := readsOf(true, keys...)
		l.run(s.either, waitTimeout, tao.Token{}, truth...)
		if firstError(truth) != nil {
			return firstError(truth)
		}
		for i, e := range truth {
			if e.verb == count && e.count != len(truth[i-1].edges) { // unless a write in doubt has just landed
				return fmt.Errorf("%s, and %s", truth[i-1].answer(), e.answer())
			}
		}
		for _, n := range s.nodes() {
			cached := readsOf(false, keys...)
			l.run(n.tokenless(), waitTimeout, tao.Token{}, cached...)
			for i, e := range cached {
				if err := unless(e.err == nil && e.answer() == truth[i].answer(), "%s has %s (%v), and the database %s", n.name, e.answer(), e.err, truth[i].answer()); err != nil {
					return err
				}
			}
		}
		return nil
	})
	broken := checkHistory(l.since(0))
	require.Empty(s.t, broken[:min(len(broken), 10)], "%d promises were broken", len(broken))
}

// checkCaches may ask again, but fails at the first wrong entry, since a check drops those that it finds.
func (s *harness) checkCaches() {
	s.t.Helper()
	eventually(s.t, "every cache is checked", func() error {
		ctx, cancel := context.WithTimeout(s.t.Context(), waitTimeout)
		defer cancel()
		report, err := s.either.CheckCaches(ctx)
		require.Empty(s.t, report.Problems)
		return unless(err == nil && report.Caches == int64(len(s.caches)) && report.Entries > 0, "%+v, %v", report, err)
	})
}

// finish makes sure that no later fault took what an earlier load wrote.
func (s *harness) finish() {
	var calls tally
	for _, l := range s.loads {
		calls.add(l.since(0))
		s.verify(l)
	}
	s.checkCaches()
	eventually(s.t, "the graph is checked", func() error {
		report, err := s.either.Check(s.t.Context())
		require.Empty(s.t, report.Problems)
		return unless(err == nil && report.Edges > 0, "%+v, %v", report, err)
	})
	s.t.Logf("%d loads; %v", len(s.loads), calls)
}

func (n *node) tokenless() *caller { return &caller{name: n.name + "'s admin", Client: n.admin} }
