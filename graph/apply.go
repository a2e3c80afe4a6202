package graph

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/types"
	"github.com/taograph/taograph/kcv"
)

// Schema returns the stored schema.
func (g *Graph) Schema(ctx context.Context) (Schema, error) {
	set, err := g.types.Reload(ctx)
	if err != nil {
		return Schema{}, err
	}
	s := Schema{Vertices: map[string]VertexType{}, Edges: map[string]EdgeType{}}
	for _, l := range set.Labels {
		s.Vertices[l.Name] = VertexType{}
	}
	for _, e := range set.Edges {
		s.Edges[e.Name] = EdgeType{e.Inverse, e.Symmetric, e.OneWay, Duration(e.Tombstones) * Duration(time.Microsecond)}
	}
	return s, nil
}

// ApplySchema adds what s declares to the stored schema, all of it or none, and
// returns a line for each change. It never drops anything: types that s leaves out
// stay, as do an inverse and tombstones that it leaves out. A declaration that would
// change the meaning of stored edges is a conflict.
func (g *Graph) ApplySchema(ctx context.Context, s Schema) (changes []string, err error) {
	if err := s.validate(); err != nil {
		return nil, err
	}
	_, err = g.db.Write(ctx, []kcv.Row{types.Row}, func(l *kcv.Locked) (kcv.Batch, error) {
		h, err := l.Header(types.Row)
		if err != nil {
			return kcv.Batch{}, err
		}
		set, err := types.Decode(h.Data)
		if err != nil {
			return kcv.Batch{}, err
		}
		if changes, err = extend(set, s); err != nil || len(changes) == 0 {
			return kcv.Batch{}, err
		}
		// Moving the epoch turns back every write that was planned under the old schema.
		epoch := set.Epoch
		set.Epoch++
		if h.Data, err = set.Encode(); len(h.Data) > maxSchema {
			err = errSchemaTooLarge
		}
		change := kcv.Change{Mutation: kcv.Mutation{Row: types.Row}, Header: h}
		return kcv.Batch{Changes: []kcv.Change{change}, Epoch: epoch, NextEpoch: true}, err
	})
	if err != nil {
		return nil, err
	}
	return changes, nil
}

// extend changes a private copy of the schema, whose indexes keep showing the old one.
func extend(set *types.Set, s Schema) (changes []string, err error) {
	for _, name := range slices.Sorted(maps.Keys(s.Vertices)) {
		if _, ok := set.Label(name); !ok {
			set.LastID++
			set.Labels = append(set.Labels, types.Label{ID: set.LastID, Name: name})
			changes = append(changes, "added the vertex type "+name)
		}
	}
	var added []types.Edge
	for _, name := range slices.Sorted(maps.Keys(s.Edges)) {
		t := s.Edges[name]
		want := types.Edge{Name: name, Inverse: t.Inverse, Symmetric: t.Symmetric, OneWay: t.OneWay, Tombstones: time.Duration(t.Tombstones).Microseconds()}
		have, exists := set.Side(name)
		if other, taken := set.Side(t.Inverse); taken && other.Edge != have.Edge {
			return nil, fault.Conflict.Errorf("%s cannot be the inverse of %s: the name belongs to %s", t.Inverse, name, describe(*other.Edge))
		}
		if !exists {
			set.LastID++
			want.ID = set.LastID
			added = append(added, want)
			changes = append(changes, "added "+describe(want))
			continue
		}
		if have.Reversed || have.Symmetric != want.Symmetric || have.OneWay != want.OneWay || (have.Inverse != "" && want.Inverse != "" && have.Inverse != want.Inverse) {
			return nil, fault.Conflict.Errorf("the schema has %s, which cannot become %s: declare a type with another name", describe(*have.Edge), describe(want))
		}
		if have.Inverse == "" && want.Inverse != "" {
			have.Inverse = want.Inverse
			changes = append(changes, fmt.Sprintf("named the inverse of %s %s", name, want.Inverse))
		}
		if want.Tombstones != 0 && want.Tombstones != have.Tombstones {
			have.Tombstones = want.Tombstones
			changes = append(changes, fmt.Sprintf("set the tombstones of %s to %v", name, time.Duration(t.Tombstones)))
		}
	}
	set.Edges = append(set.Edges, added...)
	return changes, nil
}

func describe(e types.Edge) string {
	switch {
	case e.Symmetric:
		return "the symmetric edge type " + e.Name
	case e.OneWay:
		return "the one-way edge type " + e.Name
	case e.Inverse != "":
		return "the edge type " + e.Name + " with the inverse " + e.Inverse
	}
	return "the edge type " + e.Name
}
