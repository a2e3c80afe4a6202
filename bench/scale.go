package main

import "time"

// scale is how much data a run has, and how long it takes.
type scale struct {
	vertices int
	schedule
	lists       [2]int // the lengths that supernode compares
	longList    int    // the length of every list in write-long and import-long
	cachedEdges int    // in resident
	// These are how long resident and soak are timed for.
	residentFor, soakFor time.Duration
	catalogScale
	tenantScale
	clusterScale
}

// schedule is how a workload is timed.
type schedule struct {
	waitsIdle bool // whether it first waits for InnoDB to go idle
	checked   int  // operations whose answers are all checked before it is timed
	rounds    int
	round     time.Duration
	rate      int // requests a second; if 0, each caller sends as soon as it has its answer
}

var (
	fullScale = scale{
		vertices: 100_000, longList: 100, schedule: schedule{waitsIdle: true, checked: 100_000, rounds: 7, round: 1500 * time.Millisecond},
		lists: [2]int{10_000, 1_000_000}, cachedEdges: 20_000_000, residentFor: 45 * time.Second, soakFor: 10 * time.Minute,
		catalogScale: catalogScale{tables: [2]int{10_000, 100_000}, samples: 300, wide: 10_000, pool: 12 << 30},
		tenantScale: tenantScale{
			graphVertices: 10_000, herdCallers: 10_000, idleTenants: 1000, idleFirst: 80 * time.Second, watch: time.Minute,
		},
		clusterScale: clusterScale{
			clusterVertices: 20_000, deaths: 5, loadAfterFault: 3 * time.Second, flushes: 3, flushCallers: 256,
			maxFollowers: 4, coldLists: 2000, commits: 1000,
		},
	}
	quickScale = scale{
		vertices: 5_000, longList: 100, schedule: schedule{checked: 6_000, rounds: 3, round: 150 * time.Millisecond},
		lists: [2]int{1500, 10_000}, cachedEdges: 200_000, residentFor: 3 * time.Second, soakFor: 20 * time.Second,
		catalogScale: catalogScale{tables: [2]int{100, 300}, samples: 15, wide: 300, pool: 1 << 30},
		tenantScale: tenantScale{
			graphVertices: 1000, herdCallers: 1000, idleTenants: 20, idleFirst: 12 * time.Second, watch: 3 * time.Second,
		},
		clusterScale: clusterScale{
			clusterVertices: 2000, deaths: 1, loadAfterFault: time.Second, flushes: 1, flushCallers: 256,
			maxFollowers: 2, coldLists: 500, commits: 200,
		},
	}
)
