package lookup

import (
	"context"
	"math"
	"slices"

	"github.com/taograph/taograph/internal/enc"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/layout"
	"github.com/taograph/taograph/kcv"
)

// Storage answers queries from the database, in one statement for all of them. Only a
// deep offset, and an edge found on a long list, take further rounds.
type Storage struct{ kcv.Reader }

// reading is a query under way.
type reading struct {
	Query // its Window moves on as an offset is skipped
	row   kcv.Row
	asked int // the number of slices in this round

	// For a Get: the edges settled, the peers whose time is to be read, and the places
	// whose edge is.
	found  map[string]layout.Edges
	peers  []string
	places []layout.Place
	rounds int
}

const (
	// skipStep bounds the memory that skipping an offset takes.
	skipStep = 4096
	// mostGetRounds bounds the chase of an edge whose time keeps changing.
	mostGetRounds = 100
)

// Read implements Source.
func (s Storage) Read(ctx context.Context, queries []Query, answers []Answer) error {
	all := make([]reading, len(queries))
	open := make([]int, len(queries))
	for i, q := range queries {
		all[i], open[i] = reading{Query: q, row: layout.Row(q.ID, q.List), peers: q.Peers}, i
	}
	for len(open) > 0 {
		round := make([]kcv.Query, 0, len(open))
		for _, i := range open {
			before := len(round)
			round = all[i].ask(round)
			all[i].asked = len(round) - before
		}
		results, err := s.Reader.Read(ctx, round...)
		if err != nil {
			return err
		}
		still := open[:0]
		for _, i := range open {
			done, err := all[i].take(results[:all[i].asked], &answers[i])
			if err != nil {
				return err
			}
			if results = results[all[i].asked:]; !done {
				still = append(still, i)
			}
		}
		open = still
	}
	return nil
}

func (r *reading) ask(round []kcv.Query) []kcv.Query {
	if r.Kind == Range {
		return append(round, kcv.Query{Row: r.row, Slice: r.slice()})
	}
	round = append(round, kcv.Query{Row: r.row, Slice: kcv.Column("")})
	for _, peer := range r.peers {
		round = append(round, kcv.Query{Row: r.row, Slice: kcv.Column(layout.PeerColumn(peer))})
	}
	for _, place := range r.places {
		round = append(round, kcv.Query{Row: r.row, Slice: kcv.Column(layout.TimeColumn(place))})
	}
	return round
}

// slice returns the columns of the window, and one more to tell whether it goes on.
func (w *Window) slice() kcv.Slice {
	// No peer holds the byte ff, which is not UTF-8.
	s := kcv.Slice{End: layout.TimeColumn(layout.Place{Time: w.Low, Peer: "\xff"}), Limit: w.Offset + w.Limit + 1, Reverse: w.Oldest}
	if w.Offset > skipStep {
		s.Limit = skipStep
	}
	if w.High != NoHigh {
		s.Start = layout.TimeColumn(layout.Place{Time: w.High})
	}
	if w.After.Peer != "" && w.Oldest {
		s.End = min(s.End, layout.TimeColumn(w.After))
	} else if w.After.Peer != "" {
		s.Start = max(s.Start, layout.TimeColumn(w.After)+"\x00")
	}
	return s
}

func (r *reading) take(results []kcv.Result, a *Answer) (done bool, err error) {
	stored := results[0].Header
	*a = Answer{Version: stored.Version}
	if r.Kind == Vertex {
		a.Vertex, err = layout.DecodeVertex(r.row.Key, stored.Data)
		return true, err
	}
	h, err := layout.DecodeHeader(r.row.Key, stored.Data)
	if a.Count = h.Count; err != nil || r.Kind == Count {
		return true, err
	}
	switch {
	case r.Kind == Range && h.Spilled:
		return r.takePage(results[0].Entries, a)
	case r.Kind == Range:
		a.Edges, a.More, _ = inline(h).Page(&r.Window)
		return true, nil
	case h.Spilled:
		return r.takeEdges(results[1:], a)
	}
	list := inline(h)
	a.Edges, _ = Gather(&r.Query, func(peer string) (layout.Edges, bool) { return list.Find(peer), true })
	return true, nil
}

func inline(h layout.Header) Prefix { return NewPrefix(0, h.Count, h.Inline, math.MaxInt, math.MaxInt) }

func (r *reading) takePage(entries []kcv.Entry, a *Answer) (done bool, err error) {
	if uint64(r.Offset) >= a.Count {
		return true, nil
	}
	if r.Offset > skipStep && len(entries) == skipStep {
		last, ok := layout.DecodeTimeEntry(entries[skipStep-1])
		if !ok {
			return true, layout.Damaged(r.row.Key)
		}
		r.After, r.Offset = last.Place, r.Offset-skipStep
		return false, nil
	}
	entries = entries[min(r.Offset, len(entries)):]
	if a.More = len(entries) > r.Limit; a.More {
		entries = entries[:r.Limit]
	}
	if r.Oldest {
		slices.Reverse(entries)
	}
	size := 0
	for _, entry := range entries {
		size += len(entry.Column) + len(entry.Value) + 4
	}
	packed := make([]byte, 0, size)
	for _, entry := range entries {
		e, ok := layout.DecodeTimeEntry(entry)
		if !ok {
			return true, layout.Damaged(r.row.Key)
		}
		packed = e.Append(packed)
	}
	a.Edges = layout.Edges(enc.Freeze(packed))
	return true, nil
}

// takeEdges moves each peer one step on: from its time to its edge or, if the edge has
// moved between two rounds, back to its time.
func (r *reading) takeEdges(results []kcv.Result, a *Answer) (done bool, err error) {
	var peers []string
	var places []layout.Place
	for _, result := range results[:len(r.peers)] {
		if len(result.Entries) > 0 {
			place, ok := layout.DecodePeerEntry(result.Entries[0])
			if !ok {
				return true, layout.Damaged(r.row.Key)
			}
			places = append(places, place)
		}
	}
	for i, result := range results[len(r.peers):] {
		if len(result.Entries) == 0 {
			peers = append(peers, r.places[i].Peer)
			continue
		}
		e, ok := layout.DecodeTimeEntry(result.Entries[0])
		if !ok {
			return true, layout.Damaged(r.row.Key)
		}
		if r.found == nil {
			r.found = map[string]layout.Edges{}
		}
		r.found[e.Peer] = layout.Edges(enc.Freeze(e.Append(nil)))
	}
	if r.peers, r.places = peers, places; len(peers)+len(places) == 0 {
		a.Edges, _ = Gather(&r.Query, func(peer string) (layout.Edges, bool) { return r.found[peer], true })
		return true, nil
	}
	if r.rounds++; r.rounds > mostGetRounds {
		return true, fault.Overloaded.Errorf("an edge of %s kept moving while it was read: try again, and if that fails run taograph check", fault.Quote(r.ID))
	}
	return false, nil
}
