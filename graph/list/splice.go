package list

import (
	"encoding/binary"
	"math"
	"slices"
	"sort"

	"github.com/taograph/taograph/internal/enc"
)

// run is consecutive edges of a Prefix.
type run struct {
	of       Prefix
	from, to int
}

// Apply returns p after a delta, as far as both bounds allow. It equals Edges.Apply, but copies
// the runs between the changes without reading them, since a cache does this in every commit.
// The result lies in room, if that is large enough.
func (p Prefix) Apply(room []byte, version uint64, d *Delta, maxEdges, maxBytes int) Prefix {
	added := NewPrefix(0, 0, d.Added, math.MaxInt, math.MaxInt)
	var runs []run
	n := p.Len()
	next := 0 // the first edge of p that is in no run yet
	removed := d.Removed
	keepUpTo := func(place Place) {
		to := next + sort.Search(n-next, func(i int) bool { return p.place(next+i).Compare(place) >= 0 })
		runs = append(runs, run{p, next, to})
		next = to
	}
	for a := 0; a < added.Len() || len(removed) > 0; {
		// An overwritten edge is added before it is removed, while there is still an edge to put it before.
		if a < added.Len() && (len(removed) == 0 || added.place(a).Compare(removed[0]) <= 0) {
			keepUpTo(added.place(a))
			if next < n || p.Whole() {
				runs = append(runs, run{added, a, a + 1})
			}
			a++
			continue
		}
		keepUpTo(removed[0])
		if next < n && p.place(next) == removed[0] {
			next++
		}
		removed = removed[1:]
	}
	return join(room, version, d.Count, append(runs, run{p, next, n}), maxEdges, maxBytes)
}

func join(room []byte, version, count uint64, runs []run, maxEdges, maxBytes int) Prefix {
	n, size := 0, 0
	for i := range runs {
		r := &runs[i]
		fitting := sort.Search(min(r.to-r.from, maxEdges-n), func(j int) bool {
			return size+len(r.of.slice(r.from, r.from+j+1)) > maxBytes
		})
		cut := fitting < r.to-r.from
		r.to = r.from + fitting
		n += fitting
		size += len(r.of.slice(r.from, r.to))
		if cut {
			runs = runs[:i+1]
			break
		}
	}
	b := slices.Grow(room[:0], prefixFixed+5*n+size)
	length := uint32(n)
	for _, r := range runs {
		length |= r.of.flags()
	}
	b = binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(b, version), count), length)
	for _, r := range runs {
		b = append(b, r.of[prefixFixed+r.from:prefixFixed+r.to]...)
	}
	var end uint32
	for _, r := range runs {
		shift := end - r.of.offset(r.from)
		for ends := string(r.of[prefixFixed+r.of.Len():][4*r.from : 4*r.to]); ends != ""; ends = ends[4:] {
			end = enc.Uint32(ends) + shift
			b = binary.BigEndian.AppendUint32(b, end)
		}
	}
	for _, r := range runs {
		b = append(b, r.of.slice(r.from, r.to)...)
	}
	return Prefix(enc.Freeze(b))
}
