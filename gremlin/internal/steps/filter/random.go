package filter

import (
	"cmp"
	"container/heap"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/taograph/taograph/graph/traverse"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/internal/plan"
)

func coin(c *plan.Compiler, n *plan.Node) (traverse.Step, error) {
	if !gtype.IsNumber(n.Args[0]) {
		return nil, n.Needs("a probability", n.Args[0])
	}
	p := gtype.Float64(n.Args[0])
	return traverse.Filter(func(_ *traverse.Scope, t *traverse.Traverser) (bool, error) {
		t.Bulk = heads(c.Random(), t.Bulk, p)
		return t.Bulk > 0, nil
	}), nil
}

// heads returns how many of so many tosses come up, each with a probability.
func heads(random *rand.Rand, tosses int64, p float64) (count int64) {
	const few = 100
	mean := float64(tosses) * p
	switch {
	case !(p > 0):
		return 0
	case p >= 1:
		return tosses
	case tosses <= few:
		for range tosses {
			if random.Float64() < p {
				count++
			}
		}
		return count
	case p > 0.5:
		return tosses - heads(random, tosses, 1-p)
	case mean > few: // the normal approximation
		return min(tosses, max(0, int64(math.Round(mean+random.NormFloat64()*math.Sqrt(mean*(1-p))))))
	}
	for left := float64(tosses); ; count++ { // from one head to the next
		if left -= 1 + math.Floor(random.ExpFloat64()/-math.Log1p(-p)); left < 0 {
			return count
		}
	}
}

func sample(c *plan.Compiler, n *plan.Node) (traverse.Step, error) {
	numbers, err := wholeArguments(n, 1)
	if err != nil {
		return nil, err
	}
	size := int(max(numbers[0], 0))
	if n.IsLocal() {
		if len(n.Modulators) > 0 {
			return nil, n.Errorf("with Scope.local it takes no by(): use local(unfold().sample(n).by(...).fold())")
		}
		return sampleLocal(c, size), nil
	}
	weight, err := c.OnlyBy(n)
	return func(s *traverse.Scope, in traverse.Stream) traverse.Stream {
		return traverse.Defer(func(int) (traverse.Stream, error) {
			r := &reservoir{node: n, scope: s, random: c.Random(), size: size}
			err := traverse.Drain(in, func(batch []traverse.Traverser) error { return r.offerAll(batch, weight) })
			return s.Of(r.chosen()...), err
		})
	}, err
}

func sampleLocal(c *plan.Compiler, size int) traverse.Step {
	return traverse.Map(func(_ *traverse.Scope, t traverse.Traverser) (gtype.Value, bool, error) {
		items, _ := plan.Items(t.Value)
		if _, isPath := t.Value.(*gtype.Path); isPath || len(items) <= size {
			return t.Value, true, nil
		}
		items = slices.Clone(items)
		for i := range size {
			j := i + c.Random().IntN(len(items)-i)
			items[i], items[j] = items[j], items[i]
		}
		var chosen gtype.Value = slices.Clone(items[:size])
		if isMap(t.Value) {
			chosen = sameKind(t.Value, items[:size])
		}
		chosen, err := c.Made(chosen)
		return chosen, true, err
	})
}

// reservoir samples a stream by weight, without replacement, and holds only the sample. Each traverser draws a waiting time
// whose rate is its weight, and the shortest waits win.
type reservoir struct {
	node    *plan.Node
	scope   *traverse.Scope
	random  *rand.Rand
	size    int
	draws   draws
	arrived int
}

type draw struct {
	traverse.Traverser
	wait    float64
	arrival int
}

// draws is a heap with the longest wait on top.
type draws []draw

func (d draws) Len() int           { return len(d) }
func (d draws) Less(i, j int) bool { return d[i].wait > d[j].wait }
func (d draws) Swap(i, j int)      { d[i], d[j] = d[j], d[i] }
func (d *draws) Push(x any)        { *d = append(*d, x.(draw)) }

func (d *draws) Pop() any {
	last := (*d)[len(*d)-1]
	*d = (*d)[:len(*d)-1]
	return last
}

func (r *reservoir) offerAll(batch []traverse.Traverser, by *plan.By) error {
	weights, found, err := by.Each(r.scope, batch)
	for i := 0; i < len(batch) && err == nil; i++ {
		weight := gtype.Float64(weights[i])
		switch {
		case by.Identity:
			err = r.offer(batch[i], 1)
		case !found[i]:
		case !gtype.IsNumber(weights[i]):
			err = r.node.Needs("a number for a weight", weights[i])
		case !(weight >= 0):
			err = r.node.Errorf("a weight must be 0 or more, and one is %s", gtype.Text(weights[i]))
		default:
			err = r.offer(batch[i], weight)
		}
	}
	return err
}

// offer draws the waits of those that t stands for, from the shortest, until one loses.
func (r *reservoir) offer(t traverse.Traverser, weight float64) error {
	r.arrived++
	d := draw{Traverser: t, arrival: r.arrived}
	d.Bulk = 1
	for left := t.Bulk; left > 0 && r.size > 0; left-- {
		d.wait += r.random.ExpFloat64() / math.Abs(float64(left)*weight)
		if len(r.draws) == r.size {
			if d.wait >= r.draws[0].wait {
				break
			}
			r.scope.Release(heldBytes(r.scope, heap.Pop(&r.draws).(draw).Traverser))
		}
		heap.Push(&r.draws, d)
		if err := cmp.Or(r.scope.Keep(t), r.scope.Check()); err != nil {
			return err
		}
	}
	return nil
}

// chosen returns the sample in the order of its arrival.
func (r *reservoir) chosen() []traverse.Traverser {
	slices.SortFunc(r.draws, func(a, b draw) int { return cmp.Compare(a.arrival, b.arrival) })
	chosen := make([]traverse.Traverser, len(r.draws))
	for i, d := range r.draws {
		chosen[i] = d.Traverser
	}
	return chosen
}
