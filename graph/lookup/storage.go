package lookup

import (
	"context"
	"slices"

	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/kcv"
)

// Storage answers queries from the database, in rounds of one statement for all of them.
//
// Nearly every list lies in its header, and a header costs MySQL a fifth of what a slice does. So a
// batch first reads headers alone, and only the long lists take further rounds.
type Storage struct{ layout.Reader }

// fewQueries is the most for which a wasted slice is cheaper than the risk of a second statement.
const fewQueries = 2

// reading is a query under way.
type reading struct {
	*Query // whose Window moves on, in a copy, as an offset is skipped
	answer *Answer
	row    kcv.Row
	long   bool // whether the list is taken to have columns
	asked  int  // the number of slices in this round
	chase
}

// Read implements Source.
func (s Storage) Read(ctx context.Context, queries []Query, answers []Answer) (err error) {
	open := make([]reading, 0, len(queries))
	for i := range queries {
		if q := &queries[i]; !q.Compound() {
			open = append(open, reading{Query: q, answer: &answers[i], row: layout.Row(q.ID, q.List)})
			if len(queries) <= fewQueries || q.After.Peer != "" || q.Offset > layout.MaxInlineEdges {
				open[len(open)-1].expectColumns()
			}
		} else if answers[i], err = Sift(ctx, s, *q); err != nil {
			return err
		}
	}
	for len(open) > 0 {
		round := make([]kcv.Query, 0, len(open))
		for i := range open {
			r, before := &open[i], len(round)
			r.ask(func(s kcv.Slice) { round = append(round, kcv.Query{Row: r.row, Slice: s}) })
			r.asked = len(round) - before
		}
		results, err := s.Reader.Read(ctx, round...)
		if err != nil {
			return err
		}
		still := open[:0]
		for i := range open {
			r := &open[i]
			done, err := r.take(results[:r.asked], r.answer)
			if err != nil {
				return err
			}
			if results = results[r.asked:]; !done {
				still = append(still, *r)
			}
		}
		open = still
	}
	return nil
}

func (r *reading) expectColumns() {
	r.long, r.peers = true, slices.Compact(slices.Sorted(slices.Values(r.Peers)))
}

// ask names the slices of the next round. Each brings the header again, since the list may have changed.
func (r *reading) ask(slice func(kcv.Slice)) {
	if r.long && r.Kind == Range {
		slice(r.slice())
	} else {
		slice(kcv.Column(""))
	}
	if r.long && len(r.Where) > 0 {
		slice(kcv.Column(r.Where[0].View().Counter()))
	}
	r.askEdges(slice)
}

func (r *reading) take(results []kcv.Result, a *Answer) (done bool, err error) {
	stored := results[0].Header
	*a = Answer{Version: stored.Version}
	if r.Kind == Vertex {
		v, err := layout.DecodeVertex(r.row.Key, stored.Data)
		a.Vertex = v.Visible()
		return true, err
	}
	h, err := layout.DecodeHeader(r.row.Key, stored.Data)
	if err != nil {
		return true, err
	}
	if !h.Spilled {
		r.takeInline(h, a)
		return true, nil
	}
	if a.Count = h.Count; r.Kind == Count && len(r.Where) == 0 {
		return true, nil
	}
	if !r.long {
		r.expectColumns()
		return false, nil
	}
	if len(r.Where) > 0 {
		a.Count = 0
		for _, counter := range results[1].Entries {
			a.Count = layout.DecodeCount(counter.Value)
		}
	}
	switch r.Kind {
	case Range:
		return r.takePage(results[0].Entries, a)
	case Get:
		return r.takeEdges(results[1:], a)
	}
	return true, nil
}
