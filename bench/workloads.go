package main

import (
	"context"
	"slices"

	"github.com/taograph/taograph/bench/internal/gen"
)

const (
	taograph     = "taograph"
	mysql        = "mysql"
	mysqlBatched = "mysql-batched"
	redis        = "redis"
)

var (
	systemNames = []string{taograph, mysql, mysqlBatched, redis}
	readers     = []string{taograph, mysql, redis}
	alone       = []string{taograph}
	durable     = []string{taograph, mysql}
	writers     = []string{taograph, mysql, mysqlBatched}
)

// workload is a stream of requests, and who sends it to whom.
type workload struct {
	name    string
	about   string // for the HTML report
	systems []string
	stream  func(g *gen.Graph, name string) gen.Stream
	callers int // goroutines, each with one request under way
	size    int // operations a request
	writes  bool
	reads   bool // as well as writes
	apart   bool // it starts its own servers
	extra   bool // it runs only when it is named
	// run, if set, takes the place of lab.compare.
	run func(*lab, context.Context, workload) ([]row, error)

	schedule
	// between, if set, is called before the first round and after each.
	between func(context.Context) error
}

// Other workloads send these too.
var (
	ranges = workload{
		name: "range", about: "The newest 20 edges of a list, 50 queries a request.",
		systems: readers, stream: gen.Ranges, callers: 8, size: 50,
	}
	taoRead = workload{
		name: "tao-read", about: "TAO's read mix, warm, 50 queries a request.",
		systems: readers, stream: gen.TAOReads, callers: 8, size: 50,
	}
	single = workload{
		name: "single", about: "TAO's read mix, one query a call, from 64 callers.",
		systems: readers, stream: gen.TAOReads, callers: 64, size: 1,
	}
)

// workloads run in this order. Reads come first, while all systems hold the same graph, and then the writes
// that change it least. supernode comes after them, since it adds edges that the graph does not know.
var workloads = []workload{
	ranges,
	taoRead,
	single,
	{
		name: "page", about: "A timeline of 20 without muted authors, with each post's object, like count and liked-by-me, from 64 callers.",
		systems: durable, stream: numbers, callers: 64, size: 1, apart: true, run: (*lab).page,
	}, {
		name: "hops", about: "The distinct ids from 1 to 4 hops out, as Gremlin over a WebSocket and as joins, from 8 callers.",
		systems: durable, stream: numbers, callers: 8, size: 1, apart: true, run: (*lab).hops,
	}, {
		name: "cold", about: "TAO's read mix with taograph's cache off.",
		systems: durable, stream: gen.TAOReads, callers: 8, size: 50, run: (*lab).cold,
	}, {
		name: "tao", about: "TAO's reads and writes, with a cache a tenth of the data.",
		systems: durable, stream: gen.TAO, callers: 8, size: 50, writes: true, reads: true, run: (*lab).tao,
	}, {
		name: "linkbench", about: "LinkBench's mix, of which 31% is writes, from 64 callers.",
		systems: durable, stream: gen.LinkBench, callers: 64, size: 1, writes: true, reads: true,
	}, {
		name: "write", about: "Durable new edges with their inverses, one a call, from 64 callers.",
		systems: writers, stream: gen.Adds, callers: 64, size: 1, writes: true,
	}, {
		name: "write-long", about: "As write, between lists that hold 100 edges or more.",
		systems: writers, stream: gen.LongAdds, callers: 64, size: 1, writes: true, apart: true, run: (*lab).writeLong,
	}, {
		name: "write-ranked", about: "As write, without a ranking and with one that is being read.",
		systems: alone, stream: gen.Adds, callers: 64, size: 1, writes: true, apart: true, extra: true, run: (*lab).writeRanked,
	}, {
		name: "hot", about: "Durable new edges that all lead to one vertex, from 64 callers.",
		systems: writers, stream: gen.HotAdds, callers: 64, size: 1, writes: true,
	}, {
		name: "counter", about: "Durable increments of one object, from 64 callers.",
		systems: durable, stream: numbers, callers: 64, size: 1, writes: true, apart: true, run: (*lab).counter,
	}, {
		name: "lone", about: "Durable new edges from one caller.",
		systems: writers, stream: gen.Adds, callers: 1, size: 1, writes: true,
	}, {
		name: "supernode", about: "Strong reads of a short list and of a very long one.",
		systems: alone, stream: numbers, callers: 1, size: 1, extra: true, run: (*lab).supernode,
	}, {
		name: "import", about: "A bulk load of edges, with their inverses and counts.",
		systems: []string{taograph, mysqlBatched, redis}, apart: true, run: (*lab).bulk,
	}, {
		name: "import-long", about: "A bulk load of lists that hold 100 edges.",
		systems: []string{taograph, mysqlBatched}, apart: true, run: (*lab).importLong,
	}, {
		name: "import-parts", about: "The edges of import, as several files that are loaded one after another.",
		systems: []string{taograph, mysqlBatched}, apart: true, extra: true, run: (*lab).importParts,
	}, {
		name: "resident", about: "Reads of a large and full cache.",
		systems: alone, stream: numbers, callers: 8, size: 50, apart: true, extra: true, run: (*lab).resident,
	}, {
		name: "soak", about: "LinkBench's mix at a steady rate, for a long time.",
		systems: alone, stream: gen.LinkBench, callers: 64, size: 1, writes: true, reads: true, apart: true, extra: true, run: (*lab).soak,
	},
	trial("sdk", "Single counts, and then pages of 20, from 32 callers in each client.", (*lab).sdk),
	trial("growth", "Imports and cached reads, of a graph and of one ten times its size.", (*lab).growth),
	trial("catalog", "Calls of the data catalogue, at two sizes.", (*lab).catalog),
	trial("flood", "A tenant's latency while another goes past its quota.", (*lab).flood),
	trial("herd", "Many concurrent misses on one list.", (*lab).herd),
	trial("idle", "What idle tenants cost.", (*lab).idle),
	trial("cluster", "A router and cache nodes, as they serve and as they fail.", (*lab).cluster),
	trial("regions", "The same calls in the primary region and in a further one.", (*lab).regions),
	trial("sources", "The same edges, imported from a file and from a MySQL table.", (*lab).sources),
}

// trial is a workload of taograph's alone, with servers and a pace of its own.
func trial(name, about string, run func(*lab, context.Context, workload) ([]row, error)) workload {
	return workload{name: name, about: about, systems: alone, apart: true, extra: true, run: run}
}

func workloadNames() []string {
	var names []string
	for _, w := range workloads {
		names = append(names, w.name)
	}
	return names
}

// plan returns the chosen workloads, each with its chosen systems.
func (o options) plan() []workload {
	var plan []workload
	for _, w := range workloads {
		remote := o.deployment.server != ""
		w.schedule, w.systems = o.schedule, slices.DeleteFunc(slices.Clone(w.systems), func(s string) bool {
			return remote && s != taograph || len(o.systems) > 0 && !slices.Contains(o.systems, s)
		})
		usual := !w.extra && (!remote || w.run == nil) && (o.rate == 0 || w.stream != nil)
		if len(w.systems) > 0 && (slices.Contains(o.workloads, w.name) || len(o.workloads) == 0 && usual) {
			plan = append(plan, w)
		}
	}
	return plan
}
