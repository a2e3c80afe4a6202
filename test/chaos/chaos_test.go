package chaos

import (
	"cmp"
	"flag"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
)

var (
	runFor = flag.Duration("chaos.for", 0, "how long TestFaults goes on with random faults, after one of each")
	seed   = flag.Uint64("chaos.seed", 1, "the seed of the faults and the load; 0 for a random one")
	only   = flag.String("chaos.only", "", "leave out the faults whose names lack this")
	race   = flag.Bool("chaos.race", false, "build the nodes with the race detector")
)

const (
	shortLease = time.Second
	// longLease is for the rolling restart, in which no node may be given up for being slow.
	longLease = waitTimeout
)

func TestFaults(t *testing.T) {
	o := setting{seed: cmp.Or(*seed, rand.Uint64N(1e9)+1), caches: 3, lease: longLease}
	if *runFor > 0 {
		o.caches = 4
	}
	if *race {
		o.buildFlags = []string{"-race"}
	}
	t.Logf("seed %d", o.seed)
	s := newHarness(t, o)
	for end := now() + *runFor; ; {
		s.everyFault()
		for i := 0; i < 20 && now() < end; i++ {
			s.overlap()
		}
		if now() >= end {
			break
		}
		s.underLoad("kill every node", func() { s.relaunch(longLease) })
	}
	s.finish()
}

// everyFault starts with the long lease, and goes through each fault alone.
func (s *harness) everyFault() {
	if strings.Contains("a rolling restart", *only) {
		s.underLoad("a rolling restart", s.rollingRestart)
	}
	s.underLoad("kill every node", func() { s.relaunch(shortLease) })
	all := faults()
	for _, i := range s.random.Perm(len(all)) {
		if f := all[i]; strings.Contains(f.name, *only) {
			s.underLoad(f.name, func() {
				n := s.victims()[f.target]
				heal := f.inject(s, n)
				f.shown(s, n)
				heal()
			})
		}
	}
}

// overlap injects faults into two to four targets, and heals them in any order, with pauses of any length between.
func (s *harness) overlap() {
	var chosen []fault
	var names []string
	for all, want := faults(), 2+s.random.IntN(3); len(chosen) < want; {
		f := all[s.random.IntN(len(all))]
		if !slices.ContainsFunc(chosen, func(other fault) bool { return other.target == f.target }) {
			chosen, names = append(chosen, f), append(names, f.name)
		}
	}
	wait := func() { time.Sleep(time.Duration(s.random.Int64N(int64(2 * s.lease)))) }
	s.underLoad(strings.Join(names, " + "), func() {
		victims, heals := s.victims(), make([]func(), len(chosen))
		for i, f := range chosen {
			heals[i] = f.inject(s, victims[f.target])
			wait()
		}
		order := s.random.Perm(len(chosen))
		// A node does not start without MySQL.
		if i := slices.IndexFunc(order, func(i int) bool { return chosen[i].target == theMySQL }); i >= 0 {
			order[0], order[i] = order[i], order[0]
		}
		for _, i := range order {
			heals[i]()
			wait()
		}
	})
}
