package lookup

import (
	"context"

	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/kcv"
)

// Storage answers queries from the database, in rounds of one statement for all of them.
//
// Nearly every list lies in its header, and a header costs MySQL a fifth of what a slice does. So a
// batch first reads headers alone, and only the long lists take further rounds.
type Storage struct{ layout.Reader }

// fewQueries is the most for which a wasted slice is cheaper than a further statement.
const fewQueries = 2

// reading is a query under way.
type reading struct {
	query  *Query
	answer *Answer
	row    kcv.Row
	asked  int       // the number of slices in this round
	read   list.Read // unless the query is of a vertex
}

// Read implements Source.
func (s Storage) Read(ctx context.Context, queries []Query, answers []Answer) (err error) {
	open := make([]reading, 0, len(queries))
	for i := range queries {
		q := &queries[i]
		if q.Compound() {
			if answers[i], err = ReadCompound(ctx, s, *q); err != nil {
				return err
			}
			continue
		}
		r := newReading(q, &answers[i])
		if len(queries) <= fewQueries {
			r.read.Alone()
		}
		open = append(open, r)
	}
	for len(open) > 0 {
		round := make([]kcv.Query, 0, len(open))
		for i := range open {
			round = open[i].ask(round)
		}
		results, err := s.Reader.Read(ctx, round...)
		if err != nil {
			return err
		}
		still := open[:0]
		for i := range open {
			r := &open[i]
			done, err := r.take(results[:r.asked])
			if err != nil {
				return err
			}
			results = results[r.asked:]
			if !done {
				still = append(still, *r)
			}
		}
		open = still
	}
	return nil
}

func newReading(q *Query, a *Answer) reading {
	r := reading{query: q, answer: a, row: layout.Row(q.ID, q.List)}
	var where, order *list.Filter
	if len(q.Where) > 0 {
		where = &q.Where[0]
	}
	if q.Ordered() {
		order = &q.Order
	}
	switch q.Kind {
	case Count:
		r.read = list.ReadCount(r.row.Key, q.Window, where)
	case Range:
		r.read = list.ReadPage(r.row.Key, q.Window, where, order, q.AfterKey, q.Detail)
		if q.Counted {
			r.read.CountWindow()
		}
	case Get:
		r.read = list.ReadPeers(r.row.Key, q.Peers, q.Multi, q.Window, q.Detail)
	}
	return r
}

// ask adds to a round what the query needs next.
func (r *reading) ask(round []kcv.Query) []kcv.Query {
	before := len(round)
	if r.query.Kind == Vertex {
		round = append(round, layout.HeaderOf(r.row))
	} else {
		r.read.Ask(func(s kcv.Slice) { round = append(round, kcv.Query{Row: r.row, Slice: s}) })
	}
	r.asked = len(round) - before
	return round
}

func (r *reading) take(results []kcv.Result) (done bool, err error) {
	stored := results[0].Header
	if r.query.Kind == Vertex {
		v, err := layout.DecodeVertex(r.row.Key, stored.Data)
		*r.answer = Answer{Version: stored.Version, Vertex: v.Visible()}
		return true, err
	}
	done, err = r.read.Take(results)
	*r.answer = Answer{Version: r.read.Version, Count: r.read.Count, Edges: r.read.Edges, More: r.read.More}
	if done && err == nil && r.query.Kind == Get {
		r.answer.Edges, _ = Gather(r.query, func(peer string) (list.Edges, bool) { return r.read.Found(peer), true })
	}
	return done, err
}
