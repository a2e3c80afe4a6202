package tree

import (
	"context"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// world is stored nodes, and the times of the edges of each id.
type world struct {
	t           *testing.T
	nodes       map[string]string
	edges       map[string][]int64
	now, window int64 // no window if 0

	read, measured, written int // nodes, ids and bytes
}

func newWorld(t *testing.T, window int64) *world {
	return &world{t: t, nodes: map[string]string{}, edges: map[string][]int64{}, window: window}
}

func (w *world) times() Times {
	if w.window == 0 {
		return Times{math.MinInt64, math.MaxInt64}
	}
	return Times{w.now - w.window + 1, w.now}
}

func (w *world) exact(id string) Entry {
	e := Entry{ID: id, Newest: math.MinInt64, Due: Never}
	for _, at := range w.edges[id] {
		if at > w.times().High {
			e.Due = min(e.Due, at)
		} else if at >= w.times().Low {
			e.Count++
			e.Newest = max(e.Newest, at)
		}
	}
	if w.window == 0 {
		e.Newest = math.MaxInt64
	}
	return e
}

func (w *world) measure(_ context.Context, ids []string) (entries []Entry, _ error) {
	w.measured += len(ids)
	for _, id := range ids {
		entries = append(entries, w.exact(id))
	}
	return entries, nil
}

func (w *world) open() *Tree {
	return New(w.times(), func(_ context.Context, names []string) (nodes []string, _ error) {
		w.read += len(names)
		for _, name := range names {
			nodes = append(nodes, w.nodes[name])
		}
		return nodes, nil
	})
}

func (w *world) commit(tree *Tree) {
	for name, value := range tree.Changes() {
		w.written += len(value)
		w.nodes[name] = value
		if value == "" {
			delete(w.nodes, name)
		}
	}
}

// changed enters some ids, and returns the tree without committing it.
func (w *world) changed(ids ...string) *Tree {
	entries, _ := w.measure(w.t.Context(), slices.Compact(slices.Sorted(slices.Values(ids))))
	tree := w.open()
	require.NoError(w.t, tree.Insert(w.t.Context(), entries))
	return tree
}

// search compares the top with a sort of every id.
func (w *world) search(tree *Tree, limit int, sweep bool) {
	w.t.Helper()
	want, _ := w.measure(w.t.Context(), slices.Collect(maps.Keys(w.edges)))
	want = slices.DeleteFunc(want, func(e Entry) bool { return e.Count == 0 })
	slices.SortFunc(want, Compare)
	w.read, w.measured = 0, 0
	found, err := tree.Search(w.t.Context(), Search{Limit: limit, Measure: w.measure, Sweep: sweep})
	require.NoError(w.t, err)
	require.True(w.t, slices.Equal(want[:min(limit, len(want))], found.Top), "the top %d at %d", limit, w.now)
}

// settle searches and commits until that changes nothing.
func (w *world) settle(limit int) {
	for range 50 {
		tree := w.open()
		w.search(tree, limit, true)
		if !tree.Changed() {
			return
		}
		w.commit(tree)
	}
	w.t.Fatal("searches keep changing the tree")
}

func (w *world) check() {
	w.t.Helper()
	nodes, err := w.open().Walk(w.t.Context(), func(entries []Entry) error {
		for _, e := range entries {
			if w.times().Bound(e).Count < w.exact(e.ID).Count {
				return fmt.Errorf("%+v is no bound on %+v", e, w.exact(e.ID))
			}
		}
		return nil
	})
	require.NoError(w.t, err)
	require.Len(w.t, w.nodes, nodes)
}

// fill gives n ids one edge each, in the order of ids and of time.
func (w *world) fill(n int) (ids []string) {
	for i := range n {
		w.now++
		ids = append(ids, fmt.Sprintf("id%07d", i))
		w.edges[ids[i]] = []int64{w.now}
		if (i+1)%2000 == 0 {
			w.commit(w.changed(ids[i-1999:]...))
		}
	}
	return ids
}

func TestSearchesAgreeWithASortOfEveryID(t *testing.T) {
	for seed, window := range []int64{0, 40, 400} {
		t.Run(fmt.Sprint("window ", window), func(t *testing.T) {
			t.Parallel()
			w, r := newWorld(t, window), rand.New(rand.NewPCG(uint64(seed), 1))
			anyID := func() string { return fmt.Sprintf("%0200d.", r.IntN(1+r.IntN(1500))) } // long, for a deep tree
			for range 100 {
				w.now += r.Int64N(12)
				var ids []string
				for range r.IntN(300) {
					id := anyID()
					ids = append(ids, id)
					if r.IntN(8) == 0 {
						w.edges[id] = w.edges[id][:r.IntN(1+len(w.edges[id]))]
					} else {
						w.edges[id] = append(w.edges[id], w.now+r.Int64N(60)-40)
					}
				}
				tree := w.changed(ids...)
				gone := anyID()
				delete(w.edges, gone)
				require.NoError(t, tree.Remove(t.Context(), gone))
				w.search(tree, 1<<r.IntN(11), r.IntN(2) == 0)
				w.commit(tree)
				for name, stored := range w.nodes {
					require.False(t, strings.Contains(stored, gone), "the node %q has an id that was removed", name)
				}
				w.search(w.open(), 1+r.IntN(30), false) // whose corrections are dropped, as on a replica
			}
			w.check()
			assert.Greater(t, len(w.nodes), 5)
		})
	}
}

func TestEqualCountsCostLittleToWriteAndToSearch(t *testing.T) {
	t.Parallel()
	const n = 40_000
	w := newWorld(t, n)
	w.fill(n)
	assert.Less(t, w.written/n, 250, "bytes written for each id")
	w.search(w.open(), 10, false)
	assert.Equal(t, 1, w.read)
	assert.LessOrEqual(t, w.measured, 16)

	w.now += n / 2 // which takes away all that the root has kept
	w.search(w.open(), 10, false)
	assert.Less(t, w.measured, n/50)
	w.settle(10)
	assert.Less(t, w.read, 10)
	assert.LessOrEqual(t, w.measured, 16)
	w.check()

	w.now += n
	w.settle(10)
	assert.Empty(t, w.nodes)
}

func TestDeletedIDsLeaveNoNode(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 0)
	ids := w.fill(10_000)
	clear(w.edges)
	for some := range slices.Chunk(ids, 500) {
		w.commit(w.changed(some...))
	}
	w.settle(10)
	assert.Empty(t, w.nodes)
}

func TestEdgesInTheFutureCostNothingUntilTheyAreDue(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 100)
	var ids []string
	for i := range int64(5000) {
		ids = append(ids, fmt.Sprint("id", i))
		w.edges[ids[i]] = []int64{1000 + i}
	}
	w.commit(w.changed(ids...))
	w.search(w.open(), 10, false)
	assert.Equal(t, [2]int{1, 0}, [2]int{w.read, w.measured})
	w.now = 1002
	w.search(w.open(), 10, false)
	assert.Equal(t, 3, w.measured)
}

func TestDamageIsFound(t *testing.T) {
	for name, damage := range map[string]func(nodes map[string]string){
		"cut short":    func(nodes map[string]string) { nodes["1"] = nodes["1"][:100] },
		"missing":      func(nodes map[string]string) { delete(nodes, "2") },
		"out of place": func(nodes map[string]string) { nodes["0"], nodes["3"] = nodes["3"], nodes["0"] },
	} {
		w := newWorld(t, 0)
		w.fill(2000)
		damage(w.nodes)
		_, err := w.open().Walk(t.Context(), func([]Entry) error { return nil })
		assert.ErrorIs(t, err, ErrDamaged, name)
	}
}
