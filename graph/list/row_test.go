package list_test

import (
	"context"
	"encoding/binary"
	"maps"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/graph/lookup"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/kcv"
)

// row is one list in memory, beside a plain model of it. It is a layout.Reader, and a list.Row.
type row struct {
	list.Row
	set     *types.Set
	header  kcv.Header
	columns map[string]string
	names   []string // of the columns, in order
	model   map[string]list.Edge

	fetched, wanted map[kcv.Slice]bool // by a write
	rounds, bytes   int                // read
	afterRound      func()
}

var byKind = list.Filter{ID: 2, Field: "kind"}

func newRow(t *testing.T, filters ...types.Index) *row {
	text, err := types.Stored{Format: 1, LastID: 2, Edges: []types.Edge{{ID: follows, Name: "follows", Filters: filters}}}.Encode()
	require.NoError(t, err)
	set, err := types.Decode(text)
	require.NoError(t, err)
	return &row{set: set, columns: map[string]string{}, model: map[string]list.Edge{}, afterRound: func() {}}
}

func (r *row) slice(s kcv.Slice) (entries []kcv.Entry) {
	from, _ := slices.BinarySearch(r.names, s.Start)
	to, _ := slices.BinarySearch(r.names, s.End)
	for i := 0; i < to-from && (s.Limit == 0 || i < s.Limit); i++ {
		name := r.names[from+i]
		if s.Reverse {
			name = r.names[to-1-i]
		}
		entries = append(entries, kcv.Entry{Column: name, Value: r.columns[name]})
		r.bytes += len(name) + len(r.columns[name])
	}
	return entries
}

func (r *row) Read(_ context.Context, queries ...kcv.Query) (results []kcv.Result, _ error) {
	for _, q := range queries {
		results = append(results, kcv.Result{Header: r.header, Entries: r.slice(q.Slice)})
	}
	r.rounds++
	r.afterRound()
	return results, nil
}

func (r *row) Stored(s kcv.Slice) []kcv.Entry {
	if !r.fetched[s] {
		r.wanted[s] = true
		return nil
	}
	return r.slice(s)
}

func (r *row) AddWrites(m kcv.Mutation) kcv.Mutation { return m }

func (r *row) store(c kcv.Change) {
	r.header = kcv.Header{Version: r.header.Version + 1, Data: c.Header.Data}
	for _, column := range c.Delete {
		delete(r.columns, column)
	}
	for _, e := range c.Put {
		r.columns[e.Column] = e.Value
	}
	r.names = slices.Sorted(maps.Keys(r.columns))
}

// write makes each edge what it is given as, in the way of the engine. One without a version is deleted.
func (r *row) write(t *testing.T, edges []list.Edge, convert int) (c kcv.Change) {
	h, err := list.DecodeHeader("", r.header.Data)
	require.NoError(t, err)
	r.fetched = map[kcv.Slice]bool{}
	for {
		r.wanted = map[kcv.Slice]bool{}
		u := list.Update{Count: h.Count(), Filters: r.set.Edges[0].Filters, Convert: convert}
		right := true
		for _, e := range edges {
			was, ok := h.Find(r, e.Peer)
			right = right && ok && was == r.model[e.Peer]
			if was.Exists() {
				u.Removed = append(u.Removed, was)
				u.Count--
			}
			if e.Exists() {
				u.Added = append(u.Added, e)
				u.Count++
			}
		}
		var ok bool
		c, ok = h.Apply(r, u)
		if len(r.wanted) == 0 {
			require.True(t, right && ok)
			break
		}
		maps.Copy(r.fetched, r.wanted)
	}
	r.store(c)
	for _, e := range edges {
		r.model[e.Peer] = e
		if !e.Exists() {
			delete(r.model, e.Peer)
		}
	}
	return c
}

func (r *row) check(t *testing.T) {
	c := list.NewChecker(r.set, layout.Out(follows))
	accept := func(e list.Edge) bool { return e == r.model[e.Peer].Stubbed(list.MaxBlockProps) }
	require.True(t, c.Add(list.Cell{Entry: kcv.Entry{Value: r.header.Data}}, accept))
	for _, name := range r.names {
		require.True(t, c.Add(list.Cell{Entry: kcv.Entry{Column: name, Value: r.columns[name]}}, accept), "%q", name)
	}
	require.Empty(t, c.Problem())
	require.Len(t, r.model, int(c.Edges()))
}

func (r *row) ask(t *testing.T, q lookup.Query) lookup.Answer {
	q.ID, q.List = "a", layout.Out(follows)
	r.rounds, r.bytes = 0, 0
	a, err := lookup.One(t.Context(), lookup.Storage{Reader: r}, q)
	require.NoError(t, err)
	return a
}

// format1 returns a long list as format 1 stored it.
func format1(edges []list.Edge, f *list.Filter) (c kcv.Change) {
	c.Header.Data = string(binary.AppendUvarint([]byte{1}, uint64(len(edges))))
	counts := map[string]uint64{}
	for _, e := range edges {
		place := string(binary.BigEndian.AppendUint64(nil, uint64(e.Time)^math.MaxInt64)) + e.Peer
		c.Put = append(c.Put,
			kcv.Entry{Column: "\x01" + place, Value: string(binary.AppendUvarint(binary.AppendVarint(nil, e.Updated-e.Time), e.Version)) + e.Props},
			kcv.Entry{Column: "\x02" + e.Peer, Value: string(binary.BigEndian.AppendUint64(nil, uint64(e.Time)))})
		if f != nil {
			view := string(list.NewView(f.ID, f.KeyOf(e)))
			c.Put = append(c.Put, kcv.Entry{Column: "\x04" + view + place, Value: string(e.Packed())})
			counts[view]++
		}
	}
	for view, n := range counts {
		c.Put = append(c.Put, kcv.Entry{Column: "\x05" + view, Value: string(binary.AppendUvarint(nil, n))})
	}
	return c
}

func (r *row) startInFormat1(edges []list.Edge, f *list.Filter) {
	r.store(format1(edges, f))
	for _, e := range edges {
		r.model[e.Peer] = e
	}
}
