package btree

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/graph/internal/fuzzseed"
	"github.com/taograph/taograph/kcv"
)

// row gives a column only in the round after it was asked for.
type row struct {
	stored          map[string]string
	fetched, wanted map[string]bool
	failed          bool
}

func (r *row) Fail() { r.failed = true }

func (r *row) Column(name string) (string, bool) {
	if !r.fetched[name] {
		r.wanted[name] = true
		return "", false
	}
	value, ok := r.stored[name]
	return value, ok
}

// solve runs fn until it wants nothing more, and returns the number of rounds of reading.
func (r *row) solve(t *testing.T, fn func()) (rounds int) {
	r.fetched = map[string]bool{}
	for ; ; rounds++ {
		r.wanted, r.failed = map[string]bool{}, false
		fn()
		if len(r.wanted) == 0 {
			require.False(t, r.failed)
			return rounds
		}
		maps.Copy(r.fetched, r.wanted)
	}
}

func (r *row) write(t *testing.T, tree Tree, changes []Change) (m kcv.Mutation, height int) {
	slices.SortFunc(changes, func(a, b Change) int { return strings.Compare(a.Key, b.Key) })
	r.solve(t, func() {
		m = kcv.Mutation{}
		height = tree.Write(changes, &m)
	})
	for _, column := range m.Delete {
		require.Contains(t, r.stored, column)
		delete(r.stored, column)
	}
	for _, e := range m.Put {
		r.stored[e.Column] = e.Value
	}
	return m, height
}

func newTree(s Shape) (Tree, *row) {
	r := &row{stored: map[string]string{}}
	return Tree{Prefix: "t", Shape: &s, Row: r}, r
}

func sorted(model map[string]string) (entries []Entry) {
	for _, key := range slices.Sorted(maps.Keys(model)) {
		entries = append(entries, Entry{key, model[key]})
	}
	return entries
}

func check(t *testing.T, tree Tree, r *row, model map[string]string) {
	c := Checker{Shape: tree.Shape}
	found := map[string]string{}
	for _, column := range slices.Sorted(maps.Keys(r.stored)) {
		entries, sound := c.Add(column[1:], r.stored[column])
		require.True(t, sound, "%q", column)
		_, live := model[column[min(2, len(column)):]]
		require.True(t, live || column == tree.Prefix, "%q names no entry", column)
		for _, e := range entries {
			if _, twice := found[e.Key]; twice {
				t.Fatalf("%q is there twice", e.Key)
			}
			found[e.Key] = e.Value
		}
	}
	require.True(t, c.Whole())
	require.True(t, maps.Equal(model, found))
}

func TestTreeEqualsASortedMap(t *testing.T) {
	for seed := range uint64(12) {
		random := rand.New(rand.NewPCG(seed, 1))
		tree, r := newTree(Shape{Bytes: 400, Entries: 4 + random.IntN(8), Children: 4 + random.IntN(4), BufferBytes: int(seed%2) * 50})
		model := map[string]string{}
		key := func() string { return fmt.Sprintf("%03d", random.IntN(400)) }
		tallest := 0
		for step := range 120 {
			picked := map[string]Change{}
			run := random.IntN(400)
			for i := range 1 << random.IntN(8) {
				c := Change{Entry: Entry{key(), strings.Repeat("v", random.IntN(1<<random.IntN(8)))}, Delete: random.IntN(10) < 2+8*(step/30%2)}
				if step%3 == 0 {
					c.Key = fmt.Sprintf("%03d", (run+i)%400)
				}
				_, exists := model[c.Key]
				c.New = !exists && !c.Delete
				picked[c.Key] = c
			}
			for _, c := range picked {
				model[c.Key] = c.Value
				if c.Delete {
					delete(model, c.Key)
				}
			}
			_, height := r.write(t, tree, slices.Collect(maps.Values(picked)))
			tallest = max(tallest, height)
			check(t, tree, r, model)

			asked := key()
			var value string
			var found bool
			r.solve(t, func() { value, found = tree.Get(asked) })
			_, exists := model[asked]
			require.Equal(t, Change{Entry: Entry{Value: model[asked]}, New: exists}, Change{Entry: Entry{Value: value}, New: found})

			extra := sorted(map[string]string{key() + "x": "", key() + "x": ""})
			keys := Range{Start: key()[:random.IntN(4)], End: key()[:random.IntN(4)], Reverse: step%2 == 0, Skip: random.IntN(1 << random.IntN(8)), Limit: random.IntN(40)}
			want := slices.DeleteFunc(merge(sorted(model), slices.Clone(extra)), func(e Entry) bool { return e.Key < keys.Start || keys.End != "" && e.Key >= keys.End })
			if tree.Shape.counted() {
				var count uint64
				r.solve(t, func() { count = tree.Count(keys.Start, keys.End) })
				require.Len(t, slices.DeleteFunc(slices.Clone(want), func(e Entry) bool { return len(e.Key) > 3 }), int(count))
			}
			if keys.Reverse {
				slices.Reverse(want)
			}
			want = want[min(keys.Skip, len(want)):]
			wantMore := keys.Limit > 0 && len(want) > keys.Limit
			if wantMore {
				want = want[:keys.Limit]
			}
			var got []Entry
			var more bool
			r.solve(t, func() { got, more = tree.Read(keys, extra) })
			require.True(t, slices.Equal(want, got) && more == wantMore, "seed %d, %+v gave %v, %t", seed, keys, got, more)
		}
		require.GreaterOrEqual(t, tallest, 2)

		var all []Change
		for key := range model {
			all = append(all, Change{Entry: Entry{Key: key}, Delete: true})
		}
		r.write(t, tree, all)
		require.Empty(t, r.stored)
	}
}

func TestBlocksFillUpAndMerge(t *testing.T) {
	tree, r := newTree(Shape{Bytes: 4096, Entries: 64, Children: 64})
	const n = 64 * 100
	key := func(i int) Entry { return Entry{Key: fmt.Sprintf("%05d", i)} }
	for to := n; to > 0; to -= 16 {
		var changes []Change
		for i := to - 16; i < to; i++ {
			changes = append(changes, Change{Entry: key(i)})
		}
		r.write(t, tree, changes)
	}
	require.Len(t, r.stored, 100+2+1, "entries that come at one end leave full nodes")

	var entries []Entry
	require.Equal(t, 3, r.solve(t, func() { entries, _ = tree.Read(Range{Skip: 5000, Limit: 100}, nil) }))
	require.Equal(t, key(5000), entries[0])
	require.LessOrEqual(t, len(r.fetched), 2+3, "an offset reads one path")
	r.solve(t, func() { tree.Count(key(100).Key, key(6000).Key) })
	require.Len(t, r.fetched, 1+2+2, "a count reads two")

	for from := 0; from < n; from += 50 {
		var changes []Change
		for i := from + 1; i < from+50; i++ {
			changes = append(changes, Change{Entry: key(i), Delete: true})
		}
		r.write(t, tree, changes)
	}
	require.LessOrEqual(t, len(r.stored), n/50/16+2, "no leaf stays below a quarter")
}

func TestABufferedTreeWritesFewNodesForKeysInRandomOrder(t *testing.T) {
	tree, r := newTree(Shape{Bytes: 4096, Entries: 256, Children: 24, BufferBytes: 2048})
	const n = 16_000
	written := 0
	for chunk := range slices.Chunk(rand.New(rand.NewPCG(1, 1)).Perm(n), 16) {
		var changes []Change
		for _, i := range chunk {
			changes = append(changes, Change{Entry: Entry{fmt.Sprint("user:", i), "12345678"}, New: true})
		}
		m, _ := r.write(t, tree, changes)
		written += len(m.Put)
	}
	require.Less(t, written, n/4)
}

func FuzzNode(f *testing.F) {
	entries := []Entry{{"a", "1"}, {"ab", ""}, {"b", "2"}}
	fuzzseed.AddPrefixes(f, (&node{entries: entries}).encode(), (&node{level: 1, children: []child{{last: "a", count: 3}}, entries: entries}).encode())
	f.Fuzz(func(t *testing.T, stored string) {
		tree, r := newTree(Shape{Bytes: 400, Entries: 4, Children: 4, BufferBytes: 20})
		r.stored["t"] = stored
		r.fetched, r.wanted = map[string]bool{"t": true}, map[string]bool{}
		tree.Get("b")
		tree.Read(Range{}, nil)
		tree.Write([]Change{{Entry: Entry{Key: "a"}, Delete: true}}, &kcv.Mutation{})
		n, ok := decode(stored)
		if !ok {
			require.True(t, r.failed)
			return
		}
		again, ok := decode(n.encode())
		require.True(t, ok && slices.Equal(n.entries, again.entries) && slices.Equal(n.children, again.children))
	})
}
