package cache

import (
	"context"
	"encoding/binary"
	"slices"
	"sort"

	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/graph/lookup"
	"github.com/taograph/taograph/internal/enc"
)

// recent is an entry that counts the edges of a long list from a time on. That time keeps moving up, as the cut-off of a
// ttl does, so the entry has the count from one time, and the times of the next edges that it will pass:
//
//	version (8), low (8), end (8), the number of edges from low on (8), the time (8) of each from low and before end
type recent string

const (
	recentFixed = 32
	// recentEdges is how many times a fill reads. Changes may bring four times as many.
	recentEdges = 256
)

// countsRecent reports whether such an entry can give the count that a query asks for.
func countsRecent(q *lookup.Query) bool {
	return q.Counts() && q.High == list.NoHigh && q.Low != list.NoLow && len(q.Where) == 0
}

func appendRecentKey(b []byte, q *lookup.Query) []byte {
	return append(layout.AppendKey(b, q.ID, q.List), recentMark...)
}

// recentQuery returns the query that reads the entry.
func recentQuery(id string, code layout.List, low int64) lookup.Query {
	return lookup.Query{
		Kind: lookup.Range, ID: id, List: code, Counted: true, Detail: list.Detail{Brief: true},
		Window: list.Window{High: list.NoHigh, Low: low, Limit: recentEdges, Oldest: true},
	}
}

func newRecent(version uint64, low, end int64, count uint64, times []int64) recent {
	b := make([]byte, 0, recentFixed+8*len(times))
	for _, n := range [...]uint64{version, uint64(low), uint64(end), count} {
		b = binary.BigEndian.AppendUint64(b, n)
	}
	for _, t := range times {
		b = binary.BigEndian.AppendUint64(b, uint64(t))
	}
	return recent(enc.Freeze(b))
}

func recentOf(q *lookup.Query, a lookup.Answer) recent {
	var times []int64
	for e := range a.Edges.All() {
		times = append(times, e.Time)
	}
	slices.Reverse(times)
	end := int64(list.NoHigh)
	if a.More { // and others may share the last time
		end = times[len(times)-1]
		times = times[:slices.Index(times, end)]
	}
	return newRecent(a.Version, q.Low, end, a.Count, times)
}

func (r recent) low() int64       { return int64(enc.Uint64(string(r[8:]))) }
func (r recent) end() int64       { return int64(enc.Uint64(string(r[16:]))) }
func (r recent) count() uint64    { return enc.Uint64(string(r[24:])) }
func (r recent) len() int         { return (len(r) - recentFixed) / 8 }
func (r recent) time(i int) int64 { return int64(enc.Uint64(string(r[recentFixed+8*i:]))) }

// from returns the number of edges from a time on, and whether r tells.
func (r recent) from(low int64) (n uint64, ok bool) {
	if r == "" || low < r.low() || low > r.end() {
		return 0, false
	}
	passed := sort.Search(r.len(), func(i int) bool { return r.time(i) >= low })
	return r.count() - uint64(passed), true
}

// apply returns r after a change.
func (r recent) apply(version uint64, d *list.Delta) recent {
	count := r.count()
	times := make([]int64, r.len())
	for i := range times {
		times[i] = r.time(i)
	}
	for _, p := range d.Removed {
		if p.Time >= r.low() {
			count--
		}
		if i, held := slices.BinarySearch(times, p.Time); held {
			times = slices.Delete(times, i, i+1)
		}
	}
	for e := range d.Added.All() {
		if e.Time >= r.low() {
			count++
		}
		if e.Time >= r.low() && e.Time < r.end() {
			times = append(times, e.Time)
		}
	}
	slices.Sort(times)
	end := r.end()
	if len(times) > 4*recentEdges {
		end = times[recentEdges]
		times = times[:slices.Index(times, end)]
	}
	return newRecent(version, r.low(), end, count, times)
}

// count returns the number of edges between a query's times, given the entry of its list, and whether that is known.
func (c *Cache) count(q *lookup.Query, prefix list.Prefix, p *probe) (n uint64, ok bool) {
	if n, ok = prefix.CountWithin(&q.Window); ok || !countsRecent(q) {
		return n, ok
	}
	p.key = appendRecentKey(p.key[:0], q)
	entry, _ := c.get(p.key)
	return recent(entry).from(q.Low)
}

// fillRecent reads the entries that the open queries lack for their counts.
func (c *Cache) fillRecent(ctx context.Context, queries []lookup.Query, entries []string, open []int, p *probe) error {
	var wants []want
	for _, i := range open {
		q := &queries[i]
		if entries[i] == "" || !countsRecent(q) {
			continue
		}
		if _, known := c.count(q, list.Prefix(entries[i]), p); !known {
			w := want{string(p.key), recentQuery(q.ID, q.List, q.Low), new(string)}
			c.drop(w.key)
			wants = append(wants, w)
		}
	}
	return c.fill(ctx, wants)
}

// agrees reports whether two entries of one version give the same counts, as far as both tell.
func (r recent) agrees(stored recent) bool {
	same := r.count() == stored.count()
	for i := range r.len() {
		held, _ := r.from(r.time(i) + 1)
		if n, ok := stored.from(r.time(i) + 1); ok {
			same = same && n == held
		}
	}
	return same
}
