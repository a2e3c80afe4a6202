package gremlin

import (
	"context"
	"time"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/graph/traverse"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/internal/plan"
	"github.com/taograph/taograph/gremlin/internal/steps/inspect"
	"github.com/taograph/taograph/gremlin/internal/steps/mutate"
	"github.com/taograph/taograph/gremlin/internal/strategy"
	"github.com/taograph/taograph/internal/fault"
)

// evaluation is one attempt at a request.
type evaluation struct {
	Request
	store  Store
	tx     *graph.Tx // nil if it only reads
	writer plan.Writer
	used   *usage
}

// usage is what the traversals of a request have taken so far, since they share its limits.
type usage struct {
	time                   time.Duration
	visited, argumentBytes int
}

// begin charges a traversal for those before it. The caller calls end when it is over.
func (u *usage) begin(s *traverse.Scope) (end func(), _ error) {
	start := time.Now()
	if deadline, _ := s.Context().Deadline(); deadline.Sub(start) < u.time {
		return nil, context.DeadlineExceeded
	}
	return func() { u.time, u.visited = u.time+time.Since(start), s.Visited() }, s.Spend(u.visited)
}

func (e evaluation) run(ctx context.Context, sink Sink) error {
	if err := e.check(); err != nil {
		return err
	}
	e.used = new(usage)
	for i, statement := range e.Script {
		to := sink
		if i < len(e.Script)-1 {
			to = discard
		}
		b, isTraversal := statement.(*gtype.Bytecode)
		if !isTraversal {
			b = gtype.Anonymous(gtype.NewInstruction("inject", statement), gtype.NewInstruction("next"))
		}
		if err := e.traverse(ctx, b, to); err != nil {
			return err
		}
	}
	return nil
}

func (e evaluation) traverse(ctx context.Context, b *gtype.Bytecode, sink Sink) error {
	explains := inspect.Explains(b)
	b, err := attacher(func(inner *gtype.Bytecode) (gtype.Value, error) {
		if explains && table.TraitsOf(inner).Has(plan.Writes) {
			return nil, fault.Invalid.Errorf("explain() writes nothing, and so cannot work out an argument that writes")
		}
		return e.argument(ctx, inner)
	}).bytecode(b)
	if err != nil {
		return err
	}
	source, err := plan.ReadSource(b)
	if err != nil {
		return err
	}
	limits, err := e.limits(source)
	if err != nil {
		return err
	}
	return traverse.Within(ctx, e.graph(), limits, func(s *traverse.Scope) error {
		end, err := e.used.begin(s)
		if err != nil {
			return err
		}
		defer end()
		c := &plan.Compiler{Table: table, Rewrites: rewrites, Version: e.Version, Source: source, Traversal: b, Graph: e.store.Graph, Tx: e.tx}
		c.Writer = e.writer
		results, _, err := c.Root(s)
		if err == nil {
			err = mutate.Prefetch(c)
		}
		if err != nil {
			return err
		}
		d := e.sender(c, s)
		return traverse.Drain(results, func(batch []traverse.Traverser) error { return d.send(batch, sink) })
	})
}

// graph returns what the request reads.
func (e evaluation) graph() traverse.Graph {
	if e.tx == nil {
		return e.store.Reader.Traversable()
	}
	g := e.tx.Traversable()
	if e.store.Quota != nil {
		g.Source = e.store.Quota.Metered(g.Source)
	}
	return g
}

func (e evaluation) references(source *plan.Source) bool {
	tokens := gtype.Equal(gtype.String("tokens"), source.Option("materializeProperties"))
	return e.References || tokens || strategy.References(source)
}

func (e evaluation) limits(source *plan.Source) (traverse.Limits, error) {
	limits := traverse.Limits{
		Budget: e.Budget, Timeout: e.Timeout,
		Advice:     "narrow it with an index, dedup() or limit(), or raise the budget with g.with('budget', n)",
		TimeAdvice: "raise it with g.with('evaluationTimeout', milliseconds)",
	}
	with := &plan.Node{Instruction: gtype.NewInstruction("with")}
	if given := source.Option("budget"); given != nil {
		n, err := with.Whole(given)
		if err != nil {
			return limits, err
		}
		limits.Budget = int(n)
	}
	if given := source.Option("evaluationTimeout"); given != nil {
		n, err := with.Whole(given)
		if err != nil {
			return limits, err
		}
		limits.Timeout = Milliseconds(n)
	}
	return limits, nil
}

// Milliseconds returns a driver's evaluationTimeout as a Request's Timeout. 0 stands for none, and so for the longest.
func Milliseconds(n int64) time.Duration {
	const longest = 24 * time.Hour
	if n == 0 || n > longest.Milliseconds() {
		return longest
	}
	return time.Duration(max(n, -1)) * time.Millisecond
}
