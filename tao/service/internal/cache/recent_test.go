package cache

import (
	"context"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/graph/lookup"
	"github.com/taograph/taograph/kcv"
)

func (s *source) remove(p list.Place) []kcv.Change {
	n, _ := s.edges.Len()
	delta := list.Delta{Count: uint64(n - 1), Removed: []list.Place{p}}
	s.edges, s.version = s.edges.Apply(delta, true), s.version+1
	return []kcv.Change{{Mutation: kcv.Mutation{Row: layout.Row("a", follows)}, Header: kcv.Header{Version: s.version}, Note: delta.Encode()}}
}

func TestACountFromAMovingTimeStaysCached(t *testing.T) {
	s, r := &source{}, rand.New(rand.NewPCG(1, 1))
	for i := range 1500 {
		s.add(strconv.Itoa(i), int64(i/3))
	}
	c := New(s, NewBudget(1<<20), 20)
	defer c.Close()
	for step := range 1600 {
		low := int64(step / 8)
		edges := slices.Collect(s.edges.All())
		if step%5 == 0 {
			c.Apply(s.remove(edges[len(edges)-1-r.IntN(400)].Place))
		} else { // most of them so near the bound that the entry outgrows its size
			c.Apply(s.add("new"+strconv.Itoa(step), low-2+r.Int64N(90)))
		}
		want := 0
		for e := range s.edges.All() {
			if e.Time >= low {
				want++
			}
		}
		got, err := lookup.One(t.Context(), c, lookup.Query{Kind: lookup.Count, ID: "a", List: follows, Window: list.Window{High: list.NoHigh, Low: low}})
		require.NoError(t, err)
		require.EqualValues(t, want, got.Count, "step %d", step)
	}
	require.Less(t, s.reads.Load(), int64(12))

	ref := Reference{Storage: s, CatchUp: func(context.Context) error { return nil }}
	compared, wrong, err := c.Verify(t.Context(), ref, slices.Collect(c.Keys()))
	require.NoError(t, err)
	require.Empty(t, wrong)
	require.Equal(t, 2, compared)
	s.add("unheard of", 400)
	_, wrong, err = c.Verify(t.Context(), ref, slices.Collect(c.Keys()))
	require.NoError(t, err)
	require.Len(t, wrong, 2)
}
