// Package query answers the calls that read many lists: the set operations, the feed, and the pages and counts that join.
//
// A scanner gives the associations of a call in order. A filter drops some, and fill packs the rest with what they include.
// Each stage asks the source about a whole batch at once, so a page takes a few reads however long it is.
package query

import (
	"cmp"
	"context"
	"fmt"

	"github.com/taograph/taograph/graph/lookup"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/graph/value"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tao/op"
)

const (
	// maxLists bounds each field that names lists or types.
	maxLists = 16

	// A budget is a number of associations to look at. A page can go on from a cursor, so it needs less than a count.
	pageBudget  = 100_000
	countBudget = 1_000_000
	maxBudget   = 10_000_000
)

// Join is the fields that join a list with what is stored about the ids in it.
type Join struct {
	Except  []tao.List   `json:"except,omitempty"`
	ToWhere tao.Props    `json:"to_where,omitzero"`
	Include *tao.Include `json:"include,omitzero"`
	Budget  int          `json:"budget,omitzero"`
}

func (j *Join) isEmpty() bool {
	return len(j.Except) == 0 && j.ToWhere == "" && j.Include == nil && j.Budget == 0
}

// Put makes j the Body of a read of one list, unless j is empty.
func (j *Join) Put(c *op.Call) (err error) {
	if !j.isEmpty() {
		c.Body, err = op.NewBody(*j)
	}
	return err
}

// plan is a Join in the schema's terms.
type plan struct {
	filter
	budget int

	include *tao.Include
	counts  []lookup.Query // each lacks its ID
	linked  []lookup.Query
}

func (j *Join) plan(ctx context.Context, schema *types.View, usualBudget int) (p plan, err error) {
	if j.Budget < 0 || j.Budget > maxBudget {
		return p, fault.Invalid.Errorf("budget is %d, and it takes from 1 to the limit of %d", j.Budget, maxBudget)
	}
	p.budget, p.include = cmp.Or(j.Budget, usualBudget), j.Include
	if j.ToWhere != "" {
		if p.where, err = value.ParseWhere(string(j.ToWhere)); err != nil {
			return p, fmt.Errorf("to_where: %w", err)
		}
	}
	if p.except, err = listsOf(ctx, schema, "except", j.Except); err != nil || j.Include == nil {
		return p, err
	}
	counted := make([]tao.List, len(j.Include.Counts))
	for i, name := range j.Include.Counts {
		counted[i] = tao.List{From: "to", Type: name} // any id will do, until there is a page
	}
	if p.counts, err = listsOf(ctx, schema, "include.counts", counted); err != nil {
		return p, err
	}
	p.linked, err = listsOf(ctx, schema, "include.linked", j.Include.Linked)
	return p, err
}

// listsOf returns a Count of each list in the named field.
func listsOf(ctx context.Context, schema *types.View, field string, names []tao.List) ([]lookup.Query, error) {
	if len(names) > maxLists {
		return nil, fault.Invalid.Errorf("%s holds %d items, past the limit of %d", field, len(names), maxLists)
	}
	lists := make([]lookup.Query, len(names))
	for i, l := range names {
		err := schema.Use(ctx, func(set *types.Set) error { return lists[i].Set(set, lookup.Count, l.From, l.Type, "", "") })
		if err != nil {
			return nil, fmt.Errorf("%s[%d]: %w", field, i, err)
		}
		lists[i].Brief = true
	}
	return lists, nil
}

// filter drops associations by the id that they lead to.
type filter struct {
	except []lookup.Query
	where  value.Where
}

func (f *filter) isEmpty() bool { return len(f.except) == 0 && len(f.where) == 0 }

// apply returns those of a batch that pass. It writes over the batch.
func (f *filter) apply(ctx context.Context, r *reader, batch []item) ([]item, error) {
	if len(f.except) > 0 {
		listed, err := r.inAny(ctx, f.except, idsOf(batch))
		if err != nil {
			return nil, err
		}
		batch = without(batch, listed)
	}
	if len(f.where) == 0 {
		return batch, nil
	}
	failed := make([]bool, len(batch))
	for at, chunk := 0, firstChunk; at < len(batch); {
		items := batch[at:min(at+chunk, len(batch))]
		queries := r.start(len(items))
		for i := range items {
			queries[i] = lookup.Query{Kind: lookup.Vertex, ID: items[i].to()}
		}
		objects, err := r.read(ctx, queries)
		if err != nil {
			return nil, err
		}
		for i := range objects {
			failed[at+i] = !f.where.Match(objects[i].Vertex.Props)
		}
		at, chunk = at+len(items), nextChunk(chunk, objects)
	}
	return without(batch, failed), nil
}

// without removes from s, in place, the items at which dropped is set.
func without[T any](s []T, dropped []bool) []T {
	n := 0
	for i := range s {
		if dropped[i] {
			continue
		}
		if n != i {
			s[n] = s[i]
		}
		n++
	}
	return s[:n]
}
