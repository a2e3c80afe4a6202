package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/taograph/taograph/bench/internal/gen"
	"github.com/taograph/taograph/bench/internal/system"
)

// clusterScale is the size of the cluster workload.
type clusterScale struct {
	clusterVertices int
	deaths          int           // of each kind
	loadAfterFault  time.Duration // for which the load goes on after a death or a flush, at least
	flushes         int
	flushCallers    int
	maxFollowers    int // none is compared with the powers of two up to this
	coldLists       int
	commits         int
}

// defaultFollowers is taograph's own default, and makes for three cache nodes.
const defaultFollowers = 2

// clusterLab is a lab with a graph and servers of its own.
type clusterLab struct {
	lab
	name, binary string
	nodes        *system.Cluster

	mu      sync.Mutex
	written []gen.Op
}

func (l *lab) cluster(ctx context.Context, w workload) (rows []row, err error) {
	if err := l.only(); err != nil {
		return nil, err
	}
	c := &clusterLab{lab: lab{options: l.options, log: l.log, graph: gen.NewGraph(l.seed, l.clusterVertices)}, name: w.name}
	var starting errgroup.Group
	starting.Go(func() (err error) {
		c.binary, err = l.build()
		return err
	})
	if c.nodes, err = system.StartCluster(ctx); err == nil {
		defer func() { err = errors.Join(err, c.nodes.Close()) }()
	}
	if err := errors.Join(err, starting.Wait()); err != nil {
		return nil, err
	}
	for _, part := range []struct {
		name string
		run  func(context.Context) ([]row, error)
	}{{"paths", c.paths}, {"failovers", c.failovers}, {"flushes", c.flushPeaks}, {"followers", c.followerCosts}} {
		l.log.Info("measuring", "workload", w.name, "part", part.name)
		measured, err := part.run(ctx)
		if err == nil {
			err = c.nodes.CheckCaches(ctx)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", part.name, err)
		}
		rows = append(rows, measured...)
	}
	router, err := c.nodes.Connect(false)
	if err != nil {
		return nil, err
	}
	return rows, newArm(taograph, router, c.graph.WithAll(c.written)).verify(ctx, gen.ReadBack(c.written))
}

// add returns a write of a new edge to the nth list past the graph's, so the graph's answers stay right.
// The caller must repeat it until it is acknowledged.
func (c *clusterLab) add(list int) gen.Op {
	c.mu.Lock()
	defer c.mu.Unlock()
	n := int64(len(c.written))
	op := gen.Op{Kind: gen.Add, List: gen.List{ID: int64(c.clusterVertices + 1 + list)}, Entry: gen.Entry{Peer: 1e12 + n, Time: 1 + n}}
	c.written = append(c.written, op)
	return op
}

// pathCost says which way a row's queries took.
type pathCost struct {
	Reads string `json:"reads"` // the workload whose stream it is
	Via   string `json:"via"`
	// VsAlone is its CPU a query divided by that of a server on its own.
	VsAlone float64 `json:"vs_alone,omitempty"`
}

var vias = [...]string{"alone", "router", "direct"}

func (p pathCost) String() string { return p.Reads + ", " + p.Via }

func (p pathCost) note() string {
	return fmt.Sprintf("%s: %s times the CPU a query of a server on its own (the target is at most 3).", p, figure(p.VsAlone))
}

// paths loads the data, and compares a server on its own with the two ways into a cluster.
func (c *clusterLab) paths(ctx context.Context) (rows []row, err error) {
	alone, err := c.nodes.Alone(ctx, c.binary)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, alone.Close()) }()
	if err := alone.Load(ctx, c.graph.Vertices, c.graph.Edges()); err != nil {
		return nil, err
	}
	if err := c.nodes.Form(ctx, c.binary, defaultFollowers); err != nil {
		return nil, err
	}
	router, err1 := c.nodes.Connect(false)
	direct, err2 := c.nodes.Connect(true)
	if err := errors.Join(err1, err2); err != nil {
		return nil, err
	}
	var arms []*arm
	for _, s := range [len(vias)]system.System{alone, router, direct} {
		arms = append(arms, newArm(taograph, s, c.graph))
	}
	// This warms the caches, and those of the direct client are the router's.
	if err := together(ctx, arms[:2], func(ctx context.Context, a *arm) error { return a.verify(ctx, c.graph.ReadAll()) }); err != nil {
		return nil, err
	}
	for _, w := range []workload{taoRead, single} {
		w.schedule = c.schedule
		measured, err := c.measure(ctx, w, arms)
		if err != nil {
			return nil, err
		}
		for i := range measured {
			r := &measured[i]
			r.Workload, r.Path = c.name, (&pathCost{Reads: w.name, Via: vias[i]})
			if i > 0 {
				r.Path.VsAlone = r.over(measured[0]).CPUPerOp
			}
		}
		rows = slices.Concat(rows, measured)
	}
	return rows, nil
}
