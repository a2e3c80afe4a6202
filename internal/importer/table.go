package importer

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/internal/backoff"
	"github.com/taograph/taograph/internal/binlog"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/oldtable"
	"github.com/taograph/taograph/internal/valid"
	"github.com/taograph/taograph/tao"
)

// Every write from a table says, as its AsOf, a time by the source's clock that is after all the commits
// which it shows, or at least before all that it lacks. So the copy, the follower, a repair and the
// application's proxy may write in any order, and again, and the latest state wins.

const (
	// The object of stateType for an edge type has a property for each import into that.
	stateType   = valid.ImportType
	stateFormat = 1
	// tombstones is given to a type that has none. It outlasts any write that is delayed.
	tombstones = 24 * time.Hour
	savePause  = time.Second
	// mostSkew is what the clocks may differ by without a warning.
	mostSkew = 2 * time.Second
)

// TableTarget is the graph to import a table into.
type TableTarget interface {
	Target
	ExportEdges(ctx context.Context, edgeType string) iter.Seq2[tao.Assoc, error]
}

// TableOptions say how to import a table.
type TableOptions struct {
	Options
	// Rate, unless zero, is the most rows a second that a copy or a verification reads.
	Rate int
	// Restart forgets how far an earlier run got.
	Restart bool
}

// state is how far an import has got.
type state struct {
	Format  int    `json:"format"`
	Mapping string `json:"mapping"` // a hash
	Server  string `json:"server"`
	// Table and Key are the last row that was copied, until all are.
	Table  string   `json:"table,omitzero"`
	Key    []string `json:"key,omitzero"`
	Copied bool     `json:"copied,omitzero"`
	// Position is zero if the binary log could not be read when the copy began.
	Position binlog.Position `json:"position,omitzero"`
	// Followed is when a follower last saved it.
	Followed time.Time `json:"followed,omitzero"`
}

// Table is the import of a MySQL table, or of a family of them.
type Table struct {
	sender
	o         TableOptions
	graph     TableTarget
	source    *oldtable.Source
	symmetric bool
	skew      time.Duration // of the source's clock

	name  string // among the imports into the type
	state state
	saved time.Time
}

// NewTable changes nothing yet.
func NewTable(ctx context.Context, source *oldtable.Source, target TableTarget, o TableOptions) (*Table, error) {
	t := &Table{sender: sender{target: target, Manner: o.Manner}, o: o, graph: target, source: source}
	t.name = source.Config.Addr + "/" + source.Config.DBName + "/" + source.Name
	now, err := source.Now(ctx)
	if t.skew = time.Until(now); err == nil && t.skew.Abs() > mostSkew {
		t.Notify(fmt.Sprintf("the clock of %s differs from this one by %v: bring it and taograph's in step, or writes may be taken in the wrong order", source.Config.Addr, t.skew.Round(time.Second)))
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
	switch _, own := schema.Edges[name]; {
	case !exists && !create:
		return fault.NotFound.Errorf("there is no edge type %s: check --type and --tenant, or import the table first", fault.Quote(name))
	case have.Multiplicity == multi:
		return fault.Invalid.Errorf("%s edges may be parallel, and a table's rows are told apart by their ids alone: import into another type", name)
	case exists && d.metBy(have) && own:
		want = have
	case exists && d.metBy(have):
		name, want = have.Inverse, schema.Edges[have.Inverse]
	}
	t.symmetric, want.Tombstones = want.Symmetric, cmp.Or(have.Tombstones, graph.Duration(tombstones))
	if _, hasState := schema.Vertices[stateType]; exists && d.metBy(have) && have.Tombstones != 0 && (hasState || !create) {
		return nil
	}
	return t.apply(ctx, t.target, graph.Schema{Vertices: map[string]graph.VertexType{stateType: {}}, Edges: map[string]graph.EdgeType{name: want}})
}

func (t *Table) stateID() string { return valid.ImportPrefix + t.o.Type }

// states returns those of all imports into the type.
func (t *Table) states(ctx context.Context) (all map[string]state, _ error) {
	results, err := t.send(ctx, []tao.Call{tao.ObjectGet{ID: t.stateID(), Consistency: tao.Consistency{Strong: true}}})
	if errors.Is(err, tao.ErrNotFound) {
		return nil, nil
	} else if err == nil && results[0].Object.Props.Unmarshal(&all) != nil {
		err = fault.Corrupt.Errorf("the object %s is damaged: delete it, and run the import again", t.stateID())
	}
	return all, err
}

func (t *Table) loadState(ctx context.Context) error {
	spec := t.source.Spec
	spec.URL = ""
	fresh := state{Format: stateFormat, Mapping: fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%q", spec))), Server: t.source.Server}
	all, err := t.states(ctx)
	if err == nil && all == nil {
		if _, err = t.send(ctx, []tao.Call{tao.ObjectAdd{ID: t.stateID(), Type: stateType}}); errors.Is(err, tao.ErrConflict) {
			err = nil
		}
	}
	stored, found := all[t.name]
	switch t.state = stored; {
	case err != nil:
		return err
	case !found && !t.o.Restart && t.alias(all) != "":
		// A fresh copy would silently keep the edges whose rows have been deleted since that run.
		return fault.Conflict.Errorf("this table has been imported from the same server as %s: give that address, or --restart and then --repair", t.alias(all))
	case !found || t.o.Restart:
		t.state = fresh
	case stored.Format > stateFormat:
		return fault.Invalid.Errorf("a newer release has run this import: use that, or give --restart")
	case stored.Mapping != fresh.Mapping:
		return fault.Conflict.Errorf("this table has been imported with other columns, filters, prefixes or times: give the same flags as then, or --restart")
	case stored.Server != fresh.Server:
		return fault.Conflict.Errorf("%s is another server than when the import began, with another binary log: give --restart, and then run it with --repair", t.source.Config.Addr)
	}
	return nil
}

// alias returns the name of an import of the same tables from the same server, or "".
func (t *Table) alias(all map[string]state) string {
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if all[name].Server == t.source.Server && strings.HasSuffix(name, strings.TrimPrefix(t.name, t.source.Config.Addr)) {
			return name
		}
	}
	return ""
}

// save passes over a call that comes soon after the last, unless it is urgent.
func (t *Table) save(ctx context.Context, urgent bool) error {
	if !urgent && time.Since(t.saved) < savePause {
		return nil
	}
	props, err := graph.MarshalProps(map[string]state{t.name: t.state})
	if t.saved = time.Now(); err == nil {
		_, err = t.send(ctx, []tao.Call{tao.ObjectUpdate{ID: t.stateID(), Props: props}})
	}
	return err
}

// persist repeats fn while the source is out of reach.
func (t *Table) persist(ctx context.Context, fn func() error) error {
	err := fn()
	if passing(err) && ctx.Err() == nil {
		t.Notify(backoff.Explain(t.Patience, err))
	}
	for retry := backoff.Until(t.Patience); passing(err) && retry.After(ctx, err); {
		err = fn()
	}
	return err
}

// edgeOf gives both directions of a symmetric edge one name.
func (t *Table) edgeOf(p oldtable.Pair) oldtable.Pair {
	if t.symmetric && p.To < p.From {
		return oldtable.Pair{From: p.To, To: p.From}
	}
	return p
}

// look is Source.Look by edgeOf.
func (t *Table) look(ctx context.Context, edges map[oldtable.Pair]*oldtable.Table, settled bool) (found oldtable.Found, _ error) {
	pairs := map[oldtable.Pair]*oldtable.Table{}
	for p, table := range edges {
		if pairs[p] = table; t.symmetric {
			pairs[oldtable.Pair{From: p.To, To: p.From}] = table
		}
	}
	err := t.persist(ctx, func() (err error) {
		found, err = t.source.Look(ctx, pairs, settled)
		return err
	})
	for p, rows := range found.Rows {
		if edge := t.edgeOf(p); edge != p {
			found.Rows[edge] = append(found.Rows[edge], rows...)
		}
	}
	return found, err
}

// write returns the call that makes an edge what its row was, which is nil if it had none.
func (t *Table) write(p oldtable.Pair, row *oldtable.Row, asOf time.Time) tao.Call {
	if row == nil {
		return tao.AssocDelete{From: p.From, Type: t.o.Type, To: p.To, AsOf: asOf}
	}
	return tao.AssocAdd{From: p.From, Type: t.o.Type, To: p.To, Time: row.Time, Props: row.Props, AsOf: asOf}
}

// store sends such calls in batches, and names the one that the graph refuses.
func (t *Table) store(ctx context.Context, calls []tao.Call) error {
	for len(calls) > 0 {
		n := 0
		for size := 0; n < min(len(calls), chunkRows) && size < chunkBytes; n++ {
			add, _ := calls[n].(tao.AssocAdd)
			size += len(add.From) + len(add.To) + len(add.Props)
		}
		stored, err := t.send(ctx, calls[:n])
		if add, is := calls[min(len(stored), n-1)].(tao.AssocAdd); is && refused(err) {
			return fmt.Errorf("the row from %s to %s: %w", fault.Quote(add.From), fault.Quote(add.To), err)
		} else if err != nil {
			return err
		}
		calls = calls[n:]
	}
	return nil
}
