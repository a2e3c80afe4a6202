package system

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/taograph/taograph/bench/internal/gen"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/tao"
)

// ListQuery is a read whose cost should not depend on the length of its list.
type ListQuery string

const (
	count         ListQuery = "count"
	filteredCount ListQuery = "filtered count"
	missingEdge   ListQuery = "missing edge"
	deepPage      ListQuery = "deep page"
)

// ListQueries holds every ListQuery.
var ListQueries = []ListQuery{count, filteredCount, missingEdge, deepPage}

const (
	listType    = "rated"
	listFilter  = "stars"
	listValues  = 4
	listCursors = 200
	listPage    = 20
)

// List is one stored list, whose edge at position i leads to the id i.
type List struct {
	server *Taograph
	id     string
	edges  int
	deep   []cursor
}

type cursor struct {
	text string
	next int // the position that it leads to
}

// LoadList stores a list in a type of its own. Its length must be a multiple of 200.
func (t *Taograph) LoadList(ctx context.Context, edges int) (*List, error) {
	l := &List{server: t, id: fmt.Sprint("list", edges), edges: edges}
	_, err := t.client.SchemaApply(ctx, graph.Schema{
		Edges: map[string]graph.EdgeType{listType: {OneWay: true, Filters: []string{listFilter}}},
	})
	for first := 0; first < edges && err == nil; first += loadBatch {
		var calls []tao.Call
		for i := first; i < min(first+loadBatch, edges); i++ {
			calls = append(calls, tao.AssocAdd{
				From: l.id, Type: listType, To: strconv.Itoa(i), Time: time.Unix(int64(edges-i), 0), Props: stars(i),
			})
		}
		_, err = t.client.Batch(ctx, tao.Batch{Calls: calls, Atomic: true})
	}
	var page tao.Page
	for step, next := edges/listCursors, 0; next+step < edges && err == nil; {
		page, err = t.client.AssocRange(ctx, tao.AssocRange{From: l.id, Type: listType, Limit: step, Cursor: page.NextCursor})
		next += step
		if next >= edges/2 && next+listPage <= edges {
			l.deep = append(l.deep, cursor{page.NextCursor, next})
		}
	}
	return l, err
}

func stars(i int) tao.Props { return tao.Props(fmt.Sprintf(`{%q:%d}`, listFilter, i%listValues)) }

// Asking returns a System whose every request is q, varied by the ID of its one Op. It reads past
// the cache, and checks its own answers.
func (l *List) Asking(q ListQuery) System { return asker{l.server, l, q} }

type asker struct {
	*Taograph
	list  *List
	query ListQuery
}

func (a asker) Do(ctx context.Context, ops []gen.Op, _ []gen.Answer) error {
	l, n, strong := a.list, int(ops[0].ID), tao.Consistency{Strong: true}
	var call tao.Call
	var wantCount, wantEdges, first int
	switch a.query {
	case count:
		call, wantCount = tao.AssocCount{From: l.id, Type: listType, Consistency: strong}, l.edges
	case filteredCount:
		call, wantCount = tao.AssocCount{From: l.id, Type: listType, Where: stars(n), Consistency: strong}, l.edges/listValues
	case missingEdge:
		const stride = 7919 // a prime, to land all over the list
		call = tao.AssocGet{From: l.id, Type: listType, To: []string{fmt.Sprint(n*stride%l.edges, "-", n)}, Consistency: strong}
	case deepPage:
		c := l.deep[n%len(l.deep)]
		call = tao.AssocRange{From: l.id, Type: listType, Limit: listPage, Cursor: c.text, Consistency: strong}
		wantEdges = listPage
		first = c.next
	}
	r, err := a.client.Do(ctx, call)
	if err != nil {
		return err
	}
	right := r.Count == int64(wantCount) && len(r.Assocs) == wantEdges
	for i, e := range r.Assocs {
		right = right && e.To == strconv.Itoa(first+i)
	}
	if !right {
		return fmt.Errorf("wrong answer to %+v: the count %d and the edges %v", call, r.Count, r.Assocs)
	}
	return nil
}
