package chaos

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/tao"
)

// target is what a fault hits. Faults that overlap have different ones.
type target string

const (
	theLeader target = "the leader"
	aFollower target = "a follower"
	aRouter   target = "a router"
	theRedis  target = "Redis"
	theMySQL  target = "MySQL"
)

// fault is one thing that goes wrong. Its node is nil if its target is a server.
type fault struct {
	name   string
	target target
	inject func(*harness, *node) (heal func())
	// shown returns once the fault has had its effect, and what should go on meanwhile has.
	shown func(*harness, *node)
}

func faults() (all []fault) {
	for _, target := range []target{theLeader, aFollower, aRouter} {
		all = append(all,
			fault{"kill " + string(target), target, kill, passedOver},
			fault{"freeze " + string(target), target, freeze, passedOver},
			fault{"cut off " + string(target), target, cutOff, passedOver},
		)
	}
	return append(all,
		fault{"two leaders", theLeader, hide, twoLead},
		fault{"cut the leader from MySQL", theLeader, cutFromMySQL, adrift},
		fault{"stall a follower", aFollower, freeze, fellBehind},
		fault{"Redis down", theRedis, killRedis, withoutRedis},
		fault{"Redis emptied", theRedis, emptyRedis, func(s *harness, _ *node) { s.load.awaitService(s.callers...) }},
		fault{"MySQL down", theMySQL, killMySQL, cachedReadsGoOn},
	)
}

// victims chooses a node for each target that is one.
func (s *harness) victims() map[target]*node {
	leader := s.agreedLeader()
	followers := without(s.caches, leader)
	return map[target]*node{theLeader: leader, aFollower: followers[s.random.IntN(len(followers))], aRouter: s.routers[s.random.IntN(len(s.routers))]}
}

func kill(s *harness, n *node) func() {
	n.kill()
	return func() { s.start(n) }
}

func freeze(_ *harness, n *node) func() {
	n.signal(syscall.SIGSTOP)
	return func() { n.signal(syscall.SIGCONT) }
}

func cut(proxies ...proxy) (heal func()) {
	for _, p := range proxies {
		p.cut()
	}
	return func() {
		for _, p := range proxies {
			p.Heal()
		}
	}
}

// cutOff leaves a node only its own calls to other nodes, whose proxies it shares with the rest.
func cutOff(_ *harness, n *node) func() { return cut(n.front, n.toRedis, n.toMySQL) }

// hide keeps the others from reaching a node, which has no way to know.
func hide(_ *harness, n *node) func() { return cut(n.front) }

func cutFromMySQL(_ *harness, n *node) func() { return cut(n.toMySQL) }

func passedOver(s *harness, n *node) {
	observer := without(s.routers, n)[0]
	s.await(observer, n.name+" has lost its lease", func(v view) bool { return v.state(n) == "" && !v.leads(n) })
	s.load.awaitService(s.direct, s.only[observer])
	// A client takes 15 seconds to give up on a silent router, which only the long run has.
	if slices.Contains(s.caches, n) || n.process().State() != nil || *runFor > 0 {
		s.load.awaitService(s.either)
	}
}

// twoLead returns once n has committed both before and after a rival, and the rival likewise, while
// each took itself for the leader.
func twoLead(s *harness, n *node) {
	s.await(s.routers[0], "another node leads", func(v view) bool { return !v.leads(n) })
	rival := s.leader(s.routers[0])
	for range 2 {
		for _, leader := range []*node{n, rival} {
			s.await(leader, "it leads", func(v view) bool { return v.leads(leader) })
			before := must(leader.commits())(s.t)
			eventually(s.t, leader.name+" commits", func() error {
				after, err := leader.commits()
				return unless(after > before, "%v commits, %v", after, err)
			})
		}
		// On a busy machine, the first to stand in may not be the one that stays.
		rival = s.leader(s.routers[0])
	}
	s.load.awaitService(s.callers...)
}

func adrift(s *harness, n *node) {
	s.await(s.routers[0], n.name+" is adrift", func(v view) bool { return v.state(n) == "adrift" && !v.leads(n) })
	eventually(s.t, "another node takes a write", func() error {
		e := s.load.write(add, s.load.key(listKey, 0))
		s.load.run(s.either, waitTimeout, tao.Token{}, e)
		return e.err
	})
}

var behind = regexp.MustCompile(`a follower is behind the recent records.* held=[1-9]`)

// fellBehind writes more than the 16 MiB that a leader keeps for its followers, and thaws n to see it
// turned away. One that wakes to find no leader asks nobody, and is stalled again.
func fellBehind(s *harness, n *node) {
	refusals := func() (times int) {
		for _, other := range without(s.caches, n) {
			times += len(behind.FindAllString(other.log(), -1))
		}
		return times
	}
	eventually(s.t, "the leader turns "+n.name+" away", func() error {
		n.signal(syscall.SIGSTOP)
		for i := range 20 {
			eventually(s.t, "ballast is written", func() error {
				props := tao.Props(fmt.Sprintf(`{"at":%d,"v":"%s"}`, now(), strings.Repeat("x", 900<<10)))
				_, err := s.either.ObjectAdd(s.t.Context(), tao.ObjectAdd{ID: fmt.Sprint("ballast", i%2), Type: "thing", Props: props, Replace: true})
				return err
			})
		}
		before := refusals()
		n.signal(syscall.SIGCONT)
		s.awaitWhole()
		s.load.awaitService(s.only[n])
		return unless(refusals() > before, "no node has logged that")
	})
}

func killRedis(s *harness, _ *node) func() {
	s.redis.Kill()
	return func() { require.NoError(s.t, s.redis.Restart(s.t.Context())) }
}

// withoutRedis also kills the leader, which the others must notice by themselves.
func withoutRedis(s *harness, _ *node) {
	for _, n := range s.nodes() {
		s.await(n, "Redis is down", func(v view) bool { return strings.Contains(strings.Join(v.Problems, "\n"), "Redis does not answer") })
	}
	time.Sleep(s.lease) // so that every lease would have lapsed
	s.load.awaitService(s.callers...)
	leader := s.leader(s.routers[0])
	leader.kill()
	s.load.awaitService(s.either, s.direct)
	s.start(leader)
}

// emptyRedis empties it again and again, for longer than a lease.
func emptyRedis(s *harness, _ *node) func() {
	r := redis.NewClient(&redis.Options{Addr: s.redis.Addr, ReadTimeout: waitTimeout})
	defer r.Close()
	for start, emptied := now(), int64(0); now() < start+s.lease || emptied == 0; time.Sleep(s.lease / 20) {
		require.Less(s.t, now(), start+waitTimeout, "Redis stays empty")
		emptied += must(r.DBSize(s.t.Context()).Result())(s.t)
		require.NoError(s.t, r.FlushAll(s.t.Context()).Err())
	}
	return func() {}
}

// readCached reads the load's registers with no token.
func (s *harness) readCached(through *node) error {
	reads := readsOf(false, s.load.key(objectKey, 0), s.load.key(edgeKey, 1))
	s.load.run(through.tokenless(), waitTimeout, tao.Token{}, reads...)
	return firstError(reads)
}

func killMySQL(s *harness, _ *node) func() {
	s.mysql.Kill()
	return func() { require.NoError(s.t, s.mysql.Restart(s.t.Context())) }
}

func cachedReadsGoOn(s *harness, _ *node) {
	for _, n := range s.caches {
		s.await(s.routers[0], n.name+" is adrift", func(v view) bool { return v.state(n) == "adrift" })
	}
	write, strong := s.load.write(add, s.load.key(listKey, 0)), readsOf(true, s.load.key(objectKey, 0))[0]
	s.load.run(s.either, waitTimeout, tao.Token{}, write)
	s.load.run(s.either, waitTimeout, tao.Token{}, strong)
	require.Error(s.t, write.err)
	require.ErrorIs(s.t, strong.err, tao.ErrUnavailable)
	for _, n := range s.nodes() {
		eventually(s.t, "cached reads go on through "+n.name, func() error { return s.readCached(n) })
	}
}

// rollingRestart drains and starts each node in turn. No call may fail that had another node to go to.
func (s *harness) rollingRestart() {
	began := now()
	for _, i := range s.random.Perm(len(s.nodes())) {
		n := s.nodes()[i]
		n.drain()
		s.start(n)
		s.awaitWhole()
	}
	s.load.awaitService(s.either, s.direct)
	for _, e := range s.load.since(began) {
		if (e.caller == s.either.name || e.caller == s.direct.name) && !e.shortDeadline {
			require.NoError(s.t, e.err, "%v", e)
		}
	}
}
