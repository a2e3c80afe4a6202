package inspect

import (
	"math"
	"strconv"
	"time"

	"github.com/taograph/taograph/graph/traverse"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/internal/plan"
)

// profiler charges the time and the reads of a run to whichever step is at work.
type profiler struct {
	*plan.Compiler
	stats   map[*plan.Node]*stats
	current *stats // nil while none is
	last    cost   // of the run, when that began
}

type cost struct {
	time             time.Duration
	lookups, visited int
}

// stats is what one step has done, without its children.
type stats struct {
	cost
	traversers, elements int64
}

// epoch is any moment, from which times count.
var epoch = time.Now()

func (p *profiler) switchTo(next *stats) {
	now := cost{time.Since(epoch), p.Lookups(), p.Visited()}
	if s := p.current; s != nil {
		s.time += now.time - p.last.time
		s.lookups += now.lookups - p.last.lookups
		s.visited += now.visited - p.last.visited
	}
	p.current, p.last = next, now
}

func (p *profiler) statsOf(n *plan.Node) *stats {
	if p.stats[n] == nil {
		p.stats[n] = new(stats)
	}
	return p.stats[n]
}

// observe wraps a step's output and its input. It names the step to go back to, since children take turns while they wait to read.
func (p *profiler) observe(n *plan.Node, step traverse.Step) traverse.Step {
	own := p.statsOf(n)
	var parent *stats
	if len(p.Parents) > 0 {
		parent = p.statsOf(p.Parents[len(p.Parents)-1])
	}
	return func(s *traverse.Scope, in traverse.Stream) traverse.Stream {
		out := step(s, func(want int) ([]traverse.Traverser, error) {
			defer p.switchTo(own)
			return in(want)
		})
		return func(want int) ([]traverse.Traverser, error) {
			p.switchTo(own)
			defer p.switchTo(parent)
			batch, err := out(want)
			own.traversers += int64(len(batch))
			for _, t := range batch {
				own.elements += min(t.Bulk, math.MaxInt64-own.elements)
			}
			return batch, err
		}
	}
}

// report implements plan.Filling.
type report func() (gtype.Value, error)

func (r report) Value() (gtype.Value, error) { return r() }
func (report) Members() *gtype.Set           { return nil }

// build is that of profile(). With a key, the metrics are a side effect and the traversers go on.
func (p *profiler) build(c *plan.Compiler, n *plan.Node, nodes []*plan.Node) (traverse.Step, error) {
	var result report = func() (gtype.Value, error) {
		steps, total := p.metrics(nodes, "")
		for _, m := range steps {
			m.Annotations.Put(gtype.String("percentDur"), gtype.Double(100*float64(m.Nanos)/float64(max(total, 1))))
		}
		return &gtype.TraversalMetrics{Nanos: total, Steps: steps}, nil
	}
	if len(n.Args) > 0 {
		key, err := n.Text(n.Args[0])
		c.SideEffects[key] = &plan.SideEffect{Filling: result}
		return traverse.Chain(), err
	}
	return func(s *traverse.Scope, in traverse.Stream) traverse.Stream {
		return traverse.Defer(func(int) (traverse.Stream, error) {
			if err := traverse.Drain(in, func([]traverse.Traverser) error { return nil }); err != nil {
				return nil, err
			}
			v, err := result()
			return s.Of(s.Start(v)), err
		})
	}, nil
}

// metrics returns those of some nodes, and their time. A step's time has its children's in it, and its reads do not.
func (p *profiler) metrics(nodes []*plan.Node, prefix string) (all []*gtype.Metrics, nanos int64) {
	for i, n := range nodes {
		s := p.statsOf(n)
		m := &gtype.Metrics{ID: prefix + strconv.Itoa(i), Name: nodeText(n), Nanos: int64(s.time)}
		m.Counts, m.Annotations = new(gtype.Map), new(gtype.Map)
		m.Counts.Put(gtype.String("traverserCount"), gtype.Long(s.traversers))
		m.Counts.Put(gtype.String("elementCount"), gtype.Long(s.elements))
		if n.Plan != nil {
			m.Annotations.Put(gtype.String("plan"), gtype.String(n.Plan()))
		}
		if s.lookups > 0 || s.visited > 0 {
			m.Annotations.Put(gtype.String("rowsRead"), gtype.Long(s.lookups))
			m.Annotations.Put(gtype.String("visited"), gtype.Long(s.visited))
		}
		for j, child := range n.Children {
			nested, nanos := p.metrics(child.Nodes, m.ID+"."+strconv.Itoa(j)+".")
			m.Nested, m.Nanos = append(m.Nested, nested...), m.Nanos+nanos
		}
		all, nanos = append(all, m), nanos+m.Nanos
	}
	return all, nanos
}
