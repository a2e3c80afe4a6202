package dispatch

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"
	"sync"

	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
)

var errMisplaced = fault.Unavailable.Errorf("the schema changed during the write: try again")

// site is what decides in which database something is written. The zero site is that of the objects.
type site struct{ edgeID }

func (s site) databases() []int {
	if s.typ == nil {
		return nil
	}
	return s.typ.Databases
}

func (s site) database() int { return s.owner() }

func (s site) String() string {
	switch numbers := s.databases(); {
	case s.typ == nil:
		return "objects, which are in the database 0"
	case len(numbers) > 1:
		return fmt.Sprintf("the %s edges of %s, which are spread over %s", s.typ.Name, fault.Quote(s.from), databasesText(numbers))
	default:
		return fmt.Sprintf("%s edges, which are in the database %d", s.typ.Name, s.database())
	}
}

func databasesText(numbers []int) string {
	if len(numbers) == 1 {
		return fmt.Sprint("the database ", numbers[0])
	}
	return "the databases " + strings.ReplaceAll(strings.Trim(fmt.Sprint(numbers), "[]"), " ", ", ")
}

// admit refuses another site unless the two are sure to share a database. That some ids happen to is not
// enough: a write that works in a test must work for every id.
func (s site) admit(other site) error {
	if numbers := s.databases(); slices.Equal(numbers, other.databases()) && (len(numbers) < 2 || s.from == other.from) {
		return nil
	}
	return fault.Invalid.Errorf("no one commit can cover both %s, and %s: write them apart", s, other)
}

func siteOfRow(set *types.Set, row kcv.Row) site {
	if row.Store != layout.EdgeStore {
		return site{}
	}
	id, list, _ := layout.SplitKey(row.Key)
	return site{edgeID{from: id, typ: set.Edge(list.Type())}}
}

// sitesOf yields the site of each Op, and two for one that has two.
func sitesOf(set *types.Set, ops []Op) iter.Seq2[site, error] {
	return func(yield func(site, error) bool) {
		edge := func(from, typeName, to string) bool {
			side, err := set.Side(typeName)
			if err != nil {
				return yield(site{}, err)
			}
			return yield(site{newEdgeID(from, side, to, "")}, nil)
		}
		for i, more := 0, true; i < len(ops) && more; i++ {
			switch op := ops[i].(type) {
			case *putEdge:
				more = edge(op.From, op.Type, op.To)
			case UpdateEdge:
				more = edge(op.From, op.Type, op.To)
			case DeleteEdge:
				more = edge(op.From, op.Type, op.To)
			case RequireEdge:
				more = edge(op.From, op.Type, op.To)
			case RetypeEdge:
				more = edge(op.From, op.Type, op.To) && edge(op.From, op.NewType, op.To)
			default:
				more = yield(site{}, nil)
			}
		}
	}
}

// locate returns the database of a transaction, and notes its mirrors.
func (t *transaction) locate(set *types.Set) (database int, _ error) {
	var first site
	n := 0
	t.mirrors = nil
	for s, err := range sitesOf(set, t.ops) {
		if n++; n == 1 {
			first = s
		}
		if err == nil {
			err = first.admit(s)
		}
		if err != nil {
			return 0, err
		}
		if s.parked = true; len(s.databases()) > 1 && s.mirror() != s.owner() && !slices.Contains(t.mirrors, s.mirror()) {
			// An edge of a one-way type has two halves only while it is parked.
			if !s.typ.OneWay || slices.ContainsFunc(t.ops, reachesParked) {
				t.mirrors = append(t.mirrors, s.mirror())
			}
		}
	}
	if t.on != nil {
		return t.on.number, nil
	}
	return first.database(), nil
}

// reachesParked reports whether an Op may change an edge that has a hidden end.
func reachesParked(op Op) bool {
	put, isPut := op.(*putEdge)
	_, isDelete := op.(DeleteEdge)
	return isDelete || isPut && !put.AsOf.IsZero()
}

// reachesAll reports whether a transaction may bear on writes in every database.
func (t *transaction) reachesAll() bool {
	return slices.ContainsFunc(t.ops, func(op Op) bool {
		switch op.(type) {
		case DeleteVertex, HideVertex, UnhideVertex, PurgeVertex:
			return true
		}
		return false
	})
}

// together returns how many of some transactions keep their order if they are submitted at once.
func (g *Graph) together(ctx context.Context, all []*transaction) int {
	first := all[0].reachesAll()
	n := slices.IndexFunc(all, func(t *transaction) bool { return t.reachesAll() != first })
	if n < 0 {
		return len(all)
	}
	schema := g.types.View()
	for _, t := range all { // a type that is not known yet may be in another database
		_ = schema.Use(ctx, func(set *types.Set) error { _, err := t.locate(set); return err })
	}
	if len(schema.Further) == 0 {
		return len(all)
	}
	return n
}

// submit commits each transaction in its database, and returns once the other halves of its edges are in theirs.
func (g *Graph) submit(ctx context.Context, all ...*transaction) []Outcome {
	schema, databases := g.types.View(), make([]int, len(all))
	for i, t := range all {
		if t.Err != nil {
			continue
		}
		err := schema.Use(ctx, func(set *types.Set) (err error) {
			databases[i], err = t.locate(set)
			return err
		})
		if !types.Lacking(err) { // which the first database reports, with the call's number
			t.Err = err
		} else if slices.ContainsFunc(t.ops, recordsCutOver) {
			_, t.Err = g.ApplySchema(ctx, cutOverSchema)
		}
		if t.Err == nil {
			t.Err = g.noteTombstones(ctx, schema, t)
		}
	}
	var outcomes []Outcome
	if len(schema.Further) == 0 {
		outcomes = g.enqueue(ctx, all...)
	} else {
		outcomes = g.scatter(ctx, schema.Set, all, databases)
	}
	if now := g.types.Get(); now.Epoch != schema.Epoch && len(now.Further) > 0 {
		for _, n := range now.Further {
			_, _ = g.current(ctx, now, n) // the change stands, and the runner tries again
		}
		g.runner.kick()
	}
	return outcomes
}

func (g *Graph) scatter(ctx context.Context, set *types.Set, all []*transaction, databases []int) []Outcome {
	outcomes, byDatabase := make([]Outcome, len(all)), map[int][]int{}
	for i, n := range databases {
		byDatabase[n] = append(byDatabase[n], i)
	}
	var committing sync.WaitGroup
	for n, which := range byDatabase {
		committing.Go(func() {
			own := make([]*transaction, len(which))
			for j, i := range which {
				own[j] = all[i]
			}
			for j, o := range g.commitIn(ctx, set, n, own) {
				outcomes[which[j]] = o
			}
		})
	}
	committing.Wait()
	return outcomes
}

func (g *Graph) commitIn(ctx context.Context, set *types.Set, database int, all []*transaction) []Outcome {
	p, err := g.current(ctx, set, database)
	for _, t := range all {
		t.Err = cmp.Or(t.Err, err)
	}
	if err != nil {
		p = g.part // which only reports the errors
	}
	outcomes := p.enqueue(ctx, all...)
	// Even a write that changed nothing waits, since what it found may not have reached its other half.
	through := map[int]kcv.Token{}
	for i, t := range all {
		for _, to := range t.mirrors {
			if outcomes[i].Err == nil {
				through[to] = through[to].Merge(outcomes[i].Token)
			}
		}
	}
	var delivering sync.WaitGroup
	var mu sync.Mutex
	for to, token := range through {
		delivering.Go(func() {
			delivered, err := g.deliver(ctx, route{database, to}, token)
			mu.Lock()
			defer mu.Unlock()
			for i, t := range all {
				if o := &outcomes[i]; o.Err != nil || !slices.Contains(t.mirrors, to) {
					continue
				} else if o.Token = o.Token.Merge(delivered); err != nil {
					*o = Outcome{Err: fault.OutcomeUnknown.Errorf("the write is committed at one end of its edge, and will show at the other once the database %d takes it (%v)", to, err)}
				}
			}
		})
	}
	delivering.Wait()
	return outcomes
}
