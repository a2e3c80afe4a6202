package traverse

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/taograph/taograph/graph/lookup"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/memory"
)

const (
	defaultBudget  = 1_000_000
	maxBudget      = 10_000_000
	defaultTimeout = 30 * time.Second
	// memoryStep is how much is counted before it is taken from the lease, which takes a lock.
	memoryStep = 32 << 10
	// maxHeld bounds a run that has no lease.
	maxHeld = 2 << 30
)

// Graph is what a run reads.
type Graph struct {
	Source lookup.Source
	Schema func(context.Context) (*types.View, error)
}

// Limits bound a run. Each has a default for 0.
type Limits struct {
	// Budget is how many edges and scanned vertices it may visit.
	Budget  int
	Timeout time.Duration
	// Advice says how to narrow a traversal or raise its budget, and TimeAdvice how to raise its timeout.
	Advice, TimeAdvice string
}

// Run is one run of a traversal. Its exported fields are set before the first pull.
type Run struct {
	// Paths has every value recorded in its traverser's Path.
	Paths bool
	// Lazy has each traverser go all the way before the next starts, as steps with side effects need. Nothing is batched then.
	Lazy bool
	// Sack is that of a new traverser. Traversers with sacks merge only if there is a MergeSacks.
	Sack       Value
	MergeSacks func(a, b Value) (Value, error)
	// OneBulk leaves merged traversers with a bulk of 1.
	OneBulk bool
	// KeyOf and SizeOf know the values that are neither vertices nor edges.
	KeyOf  func(Value) Key
	SizeOf func(Value) int
	// Retain, unless nil, is SizeOf for a value that is counted until the run ends. Neither need count its parts again.
	Retain func(Value) int

	ctx         context.Context
	graph       Graph
	limits      Limits
	visited     int
	lookups     int
	held, taken int
	ahead       int // the results that FlatMaps have taken before they were asked for
	objects     objects
	workers     workers
	loans       []loan
}

// Within calls fn with the scope of a whole run.
func Within(ctx context.Context, g Graph, limits Limits, fn func(*Scope) error) error {
	if limits.Budget < 0 || limits.Budget > maxBudget || limits.Timeout < 0 {
		return fault.Invalid.Errorf("a budget is from 1 to the limit of %d, and a timeout is not negative", maxBudget)
	}
	limits.Budget = cmp.Or(limits.Budget, defaultBudget)
	limits.Timeout = cmp.Or(limits.Timeout, defaultTimeout)
	bounded, cancel := context.WithTimeout(ctx, limits.Timeout)
	defer cancel()
	r := &Run{ctx: bounded, graph: g, limits: limits}
	defer r.close()
	err := fn(&Scope{Run: r})
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		return fault.TooLarge.Errorf("the walk ran past its timeout of %v: narrow it, or %s", limits.Timeout, limits.TimeAdvice)
	}
	return err
}

func (r *Run) close() {
	r.workers.stop()
	r.giveBack()
	if r.taken > 0 {
		memory.From(r.ctx).Give(r.taken)
	}
}

// Context ends with the run's timeout, or when its caller leaves.
func (r *Run) Context() context.Context { return r.ctx }

// UseSchema calls fn with the schema, and again with a fresh one if that lacked something.
func (r *Run) UseSchema(fn func(*types.Set) error) error {
	view, err := r.graph.Schema(r.ctx)
	if err != nil {
		return err
	}
	return view.Use(r.ctx, fn)
}

// Spend counts n edges or scanned vertices against the budget.
func (r *Run) Spend(n int) error {
	if err := r.Afford(uint64(n)); err != nil {
		return err
	}
	r.visited += n
	return nil
}

// Afford fails as Spend would, but spends nothing.
func (r *Run) Afford(n uint64) error {
	if n > uint64(r.limits.Budget-r.visited) {
		return fault.TooLarge.Errorf("the walk needs more than its budget of %d edges: %s", r.limits.Budget, r.limits.Advice)
	}
	return nil
}

// Visited returns how much of the budget is spent.
func (r *Run) Visited() int { return r.visited }

// Budget returns the most that may be spent.
func (r *Run) Budget() int { return r.limits.Budget }

// Check fails once the run's time or memory is used up. Any loop that may be long calls it.
func (r *Run) Check() error {
	if err := r.ctx.Err(); err != nil {
		return err
	}
	return r.takeMemory()
}

var errTooMuchState = fault.TooLarge.Errorf("the traversal holds more than the limit of %d GiB: narrow it", maxHeld>>30)

func (r *Run) takeMemory() error {
	if r.held-r.taken < memoryStep {
		return nil
	}
	if r.held > maxHeld {
		return errTooMuchState
	}
	err := memory.From(r.ctx).Take(r.ctx, r.held-r.taken)
	if err == nil {
		r.taken = r.held
	}
	return err
}

// Key returns the key of any value.
func (r *Run) Key(v Value) Key {
	switch v := v.(type) {
	case *Vertex:
		return Key{VertexKey, v.ID}
	case *Edge:
		return Key{EdgeKey, v.ID()}
	}
	return r.KeyOf(v)
}

// Size returns about how many bytes it takes to keep a value.
func (r *Run) Size(v Value) int {
	switch v := v.(type) {
	case nil:
		return 0
	case *Vertex:
		return v.Size()
	case *Edge:
		return v.Size()
	}
	return r.SizeOf(v)
}
