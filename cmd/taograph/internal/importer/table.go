package importer

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/oldtable"
	"github.com/taograph/taograph/internal/valid"
	"github.com/taograph/taograph/tao"
)

// Every write from a table says, as its AsOf, a time by the source's clock that is after all the commits
// which it shows, or at least before all that it lacks. So the copy, the follower, a repair and the
// application's proxy may write in any order, and again, and the latest state wins.

const (
	// tombstones is given to a type that has none. It outlasts any write that is delayed.
	tombstones = 24 * time.Hour
	// maxSkew is what the clocks may differ by without a warning.
	maxSkew = 2 * time.Second
)

// TableTarget is the graph to import a table into.
type TableTarget interface {
	Target
	ExportSelectedEdges(context.Context, graph.EdgeSelection) iter.Seq2[tao.Assoc, error]
}

// TableOptions say how to import a table.
type TableOptions struct {
	Options
	// Rate, unless zero, is the most rows a second that a copy or a verification reads.
	Rate int
	// Name, unless empty, is that of the import's checkpoint.
	Name string
	// Restart forgets how far an earlier run got.
	Restart bool
}

// Table is the import of a MySQL table, or of a family of them.
type Table struct {
	sender
	o         TableOptions
	graph     TableTarget
	source    *oldtable.Source
	edgeType  graph.EdgeType
	symmetric bool
	oneWay    bool
	single    []bool        // as from singleEnds
	displaces bool          // whether this run may delete an edge that is in a row's way
	inverse   string        // the type's other name, or ""
	skew      time.Duration // of the source's clock

	name  string // of its checkpoint, or "" if it has none
	state state
	saved time.Time
	others
}

// NewTable changes nothing yet.
func NewTable(ctx context.Context, source *oldtable.Source, target TableTarget, o TableOptions) (*Table, error) {
	t := &Table{sender: sender{target: target, RunOptions: o.RunOptions}, o: o, graph: target, source: source}
	now, err := source.Now(ctx)
	t.skew = time.Until(now)
	if err == nil && t.skew.Abs() > maxSkew {
		t.Notify(fmt.Sprintf("the clock of %s differs from this one by %v: "+
			"bring it and taograph's in step, or writes may be taken in the wrong order", source.Config.Addr, t.skew.Round(time.Second)))
	}
	return t, err
}

// declare makes sure of the types. Only with create does it add the edge type.
func (t *Table) declare(ctx context.Context, create bool) error {
	schema, err := t.target.SchemaGet(ctx)
	if err != nil {
		return err
	}
	name, d := t.o.Type, t.o.Declaration
	have, exists := typeNamed(schema, name)
	want := graph.EdgeType{Inverse: d.Inverse, Symmetric: d.Symmetric, OneWay: d.OneWay}
	_, own := schema.Edges[name]
	switch {
	case !exists && !create:
		return fault.NotFound.Errorf("there is no edge type %s: check --type and --tenant, or import the table first", fault.Quote(name))
	case have.Multiplicity == multi:
		return fault.Invalid.Errorf("%s edges may be parallel, and a table's rows are told apart by their ids alone: "+
			"import into another type", name)
	case exists && d.metBy(have) && own:
		want = have
	case exists && d.metBy(have):
		name, want = have.Inverse, schema.Edges[have.Inverse]
	}
	t.symmetric, want.Tombstones = want.Symmetric, cmp.Or(have.Tombstones, graph.Duration(tombstones))
	t.oneWay, t.inverse = want.OneWay, cmp.Or(have.Inverse, d.Inverse)
	t.edgeType = want
	t.single = singleEnds(have, own)
	_, hasState := schema.Vertices[stateType]
	_, hasCutOver := schema.Edges[valid.CutOverType]
	if exists && d.metBy(have) && have.Tombstones != 0 && (hasState && hasCutOver || !create) {
		return nil
	}
	return t.apply(ctx, t.target, graph.Schema{
		Vertices: map[string]graph.VertexType{stateType: {}},
		Edges:    map[string]graph.EdgeType{name: want, valid.CutOverType: {}},
	})
}

// edgeOf gives both directions of a symmetric edge one name.
func (t *Table) edgeOf(p oldtable.Pair) oldtable.Pair {
	if t.symmetric && p.To < p.From {
		return oldtable.Pair{From: p.To, To: p.From}
	}
	return p
}

// covers reports whether an edge has the prefixes, and so may be a row.
func (t *Table) covers(p oldtable.Pair) bool {
	return t.source.Covers(p) || t.symmetric && t.source.Covers(oldtable.Pair{From: p.To, To: p.From})
}

// look returns all the rows of some edges, by edgeOf. Those that other imports take from the same tables count too.
func (t *Table) look(ctx context.Context, edges []oldtable.Pair, locking bool) (found oldtable.Found, _ error) {
	pairs := slices.Clone(edges)
	for _, p := range edges {
		if t.symmetric && p.From != p.To {
			pairs = append(pairs, oldtable.Pair{From: p.To, To: p.From})
		}
	}
	err := t.retry(ctx, func() error {
		found = oldtable.Found{Rows: map[oldtable.Pair][]oldtable.Row{}}
		for _, s := range append([]*oldtable.Source{t.source}, t.siblings...) {
			if err := s.Look(ctx, pairs, locking, &found); err != nil {
				return err
			}
		}
		return nil
	})
	for p, rows := range found.Rows {
		if edge := t.edgeOf(p); edge != p {
			found.Rows[edge] = append(found.Rows[edge], rows...)
		}
	}
	return found, err
}

func pairOf(e tao.Assoc) oldtable.Pair { return oldtable.Pair{From: e.From, To: e.To} }

// eachEdge calls fn with each of the type's edges that may be a row, hidden or not.
func (t *Table) eachEdge(ctx context.Context, fn func(tao.Assoc) error) error {
	if err := t.export(ctx, graph.EdgeSelection{}, fn); err != nil {
		return err
	}
	return t.export(ctx, graph.EdgeSelection{Hidden: true}, fn)
}

// export calls fn with those of the type's selected edges that may be a row.
func (t *Table) export(ctx context.Context, which graph.EdgeSelection, fn func(tao.Assoc) error) error {
	which.Type = t.o.Type
	for e, err := range t.graph.ExportSelectedEdges(ctx, which) {
		if err == nil && t.covers(pairOf(e)) {
			err = fn(e)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// write returns the call that makes an edge what its row was, which is nil if it had none.
func (t *Table) write(p oldtable.Pair, row *oldtable.Row, asOf time.Time) tao.Call {
	if row == nil {
		return tao.AssocDelete{From: p.From, Type: t.o.Type, To: p.To, AsOf: asOf}
	}
	return tao.AssocAdd{From: p.From, Type: t.o.Type, To: p.To, Time: row.Time, Props: row.Props, AsOf: asOf}
}

// store sends such calls in batches, and names the one that the graph refuses.
func (t *Table) store(ctx context.Context, calls []tao.Call) (results []tao.Result, _ error) {
	for most := chunkRows; len(calls) > 0; {
		n := 0
		for size := 0; n < min(len(calls), most) && size < chunkBytes; n++ {
			add, _ := calls[n].(tao.AssocAdd)
			size += len(add.From) + len(add.To) + len(add.Props)
		}
		stored, err := t.send(ctx, calls[:n])
		add, isAdd := calls[min(len(stored), n-1)].(tao.AssocAdd)
		if isAdd && t.displaces && t.single != nil && fault.CodeOf(err) == fault.Conflict {
			var result tao.Result
			result, err = t.displace(ctx, add, err)
			stored, n = append(stored, result), len(stored)+1
		}
		if isAdd && refused(err) {
			return nil, fmt.Errorf("the row from %s to %s: %w", fault.Quote(add.From), fault.Quote(add.To), err)
		} else if err != nil {
			return nil, err
		}
		calls, results = calls[n:], append(results, stored...)
		most = min(2*n, chunkRows) // what follows a refusal is sent again
	}
	return results, nil
}
