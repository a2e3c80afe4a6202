package lookup

import (
	"context"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/memory"
)

// sparse is a list of 100 pages of about 1 MB, each with two edges. It notes the live heap at the last page.
type sparse struct{ heap int64 }

func liveHeap() int64 {
	var m runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&m)
	return int64(m.HeapAlloc)
}

func (s *sparse) Read(_ context.Context, queries []Query, answers []Answer) error {
	const pages = 100
	at := queries[0].After.Time + 1
	if at == pages {
		s.heap = liveHeap()
	}
	answers[0] = Answer{More: at < pages, Edges: list.Pack([]list.Edge{
		{Place: list.Place{Time: at, Peer: fmt.Sprint("large", at)}, Version: 1, Props: `{"a":1,"b":"` + strings.Repeat("x", 1<<20) + `"}`},
		{Place: list.Place{Time: at, Peer: fmt.Sprint("small", at)}, Version: 1, Props: `{"a":2}`},
	})}
	return nil
}

func TestAScanHoldsOnlyItsMatchesAndTakesMemoryForThem(t *testing.T) {
	lease := memory.NewBudget(memory.MinLimit).Lease("t")
	source := &sparse{}
	scan := func(props string) (Answer, error) {
		a := list.Filter{ID: 1, Field: "a"}
		a.Key = a.KeyOf(list.Edge{Props: props})
		q := Query{Kind: Range, Window: list.Newest(1000), Where: []list.Filter{a}, Order: list.Filter{ID: 2, Field: "c"}}
		return ReadCompound(memory.With(t.Context(), lease), source, q)
	}

	before := liveHeap()
	small, err := scan(`{"a":2}`)
	require.NoError(t, err)
	assert.EqualValues(t, 100, small.Count)
	assert.Less(t, source.heap-before, int64(10<<20))

	_, err = scan(`{"a":1}`)
	require.ErrorIs(t, err, fault.TooLarge)
	assert.Zero(t, lease.Taken())
}
