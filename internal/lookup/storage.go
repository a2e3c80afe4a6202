package lookup

import (
	"context"
	"slices"

	"github.com/taograph/taograph/internal/layout"
	"github.com/taograph/taograph/kcv"
)

// Storage answers queries from the database, in one statement for all of them. Only a
// deep offset, an edge found on a long list, and a compound query take further rounds.
type Storage struct{ layout.Reader }

// reading is a query under way.
type reading struct {
	Query // its Window moves on as an offset is skipped
	row   kcv.Row
	asked int // the number of slices in this round
	chase
}

// Read implements Source.
func (s Storage) Read(ctx context.Context, queries []Query, answers []Answer) (err error) {
	all := make([]reading, len(queries))
	open := make([]int, 0, len(queries))
	for i, q := range queries {
		if !q.Compound() {
			all[i], open = reading{Query: q, row: layout.Row(q.ID, q.List), chase: chase{peers: slices.Compact(slices.Sorted(slices.Values(q.Peers)))}}, append(open, i)
		} else if answers[i], err = Sift(ctx, s, q); err != nil {
			return err
		}
	}
	for len(open) > 0 {
		round := make([]kcv.Query, 0, len(open))
		for _, i := range open {
			before := len(round)
			all[i].ask(func(s kcv.Slice) { round = append(round, kcv.Query{Row: all[i].row, Slice: s}) })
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

// ask names the slices of the next round. Whether the list is short is not known before.
func (r *reading) ask(slice func(kcv.Slice)) {
	if r.Kind == Range {
		slice(r.slice())
	} else {
		slice(kcv.Column(""))
	}
	if len(r.Where) > 0 {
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
		r.takeInline(h.Inline, a)
		return true, nil
	}
	if a.Count = h.Count; len(r.Where) > 0 {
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
