package traverse

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/graph/lookup"
	"github.com/taograph/taograph/internal/enc"
	"github.com/taograph/taograph/internal/valid"
)

// expansion is a hop under way.
type expansion struct {
	*Hop
	scope   *Scope
	in      Stream
	demand  Demand
	reached *Index // nil unless it is Distinct

	waiting []Traverser // whose lists are yet to be read
	from    []Traverser // whose lists are in hand
	lists   []List
	*hopBuffers
	held int

	at       int // the query in hand
	page     list.Decoder
	last     list.Edge
	seen     int // of its edges
	vertices []Vertex
	used     int // of those
	ids      []byte
}

type hopBuffers struct {
	queries []lookup.Query // one for each of from and lists
	answers []lookup.Answer
	pages   []byte
	out     []Traverser
	// The most of each that have been in use.
	mostQueries, mostOut int
}

var hopPool sync.Pool

func (b *hopBuffers) reset() (small bool) {
	clear(b.queries[:max(b.mostQueries, len(b.queries))])
	clear(b.answers[:min(b.mostQueries, cap(b.answers))])
	clear(b.out[:max(b.mostOut, len(b.out))])
	*b = hopBuffers{queries: b.queries[:0], answers: b.answers[:0], pages: b.pages[:0], out: b.out[:0]}
	return cap(b.queries) <= 2*readQueries && cap(b.pages) <= maxReused
}

func (e *expansion) next(want int) (_ []Traverser, err error) {
	size := e.scope.BatchSize(want)
	e.mostOut = max(e.mostOut, len(e.out))
	e.out = e.out[:0]
	for len(e.out) < size && err == nil {
		switch {
		case e.page.More():
			err = e.takePage(size)
		case e.at < len(e.queries):
			err = e.turnPage(want)
		case len(e.out) > 0:
			return e.out, nil
		case len(e.waiting) > 0:
			err = e.readLists(want)
		default:
			e.hold(0)
			if e.waiting, err = e.in(e.demand.Next(want)); len(e.waiting) == 0 {
				return nil, err
			}
		}
	}
	return e.out, cmp.Or(err, e.scope.Check())
}

// hold counts the pages in hand as n bytes.
func (e *expansion) hold(n int) {
	e.scope.Release(e.held - n)
	e.held = n
}

// readLists reads the first page of each list of some waiting traversers.
func (e *expansion) readLists(want int) (err error) {
	if e.lists, err = e.scope.ListsOf(e.Hop); err != nil {
		return err
	}
	most := readQueries
	if e.Match != nil || e.Edges {
		most = loadVertices
	}
	n := min(len(e.waiting), max(1, most/max(1, len(e.lists))))
	e.from, e.waiting = e.waiting[:n], e.waiting[n:]
	e.queries = slices.Grow(e.queries[:0], n*len(e.lists))
	for _, l := range e.lists {
		q := e.Query(lookup.Range, "", l)
		q.Limit = min(max(want, minPage), lookup.FirstPage, cmp.Or(e.PerList, All))
		q.Counted = want == All && !q.Compound()
		q.Borrows = q.Brief
		if !q.Brief {
			q.MaxBytes = firstPageBytes
		}
		e.queries = append(e.queries, q)
	}
	for i := range e.from {
		v, err := VertexOf(e.from[i])
		if err != nil {
			return err
		}
		if i > 0 {
			e.queries = append(e.queries, e.queries[:len(e.lists)]...)
		}
		for j := range e.lists {
			e.queries[i*len(e.lists)+j].ID = v.ID
		}
	}
	e.at, e.mostQueries = 0, max(e.mostQueries, len(e.queries))
	if len(e.queries) == 0 {
		return e.scope.Check()
	}
	e.answers = slices.Grow(e.answers[:0], len(e.queries))[:len(e.queries)]
	if err := e.scope.Read(e.queries, e.answers); err != nil {
		return err
	}
	bytes := 0
	for i := range e.answers {
		bytes += len(e.answers[i].Edges)
	}
	e.hold(bytes)
	if err := e.scope.Check(); err != nil {
		return err
	}
	e.copyBorrowed(bytes)
	return e.startList()
}

// copyBorrowed moves the pages that lie in the cache to one buffer, which the next pages overwrite.
func (e *expansion) copyBorrowed(bytes int) {
	e.pages = e.pages[:0]
	for i := range e.queries {
		if a := &e.answers[i]; e.queries[i].Borrows {
			e.pages = append(slices.Grow(e.pages, bytes-len(e.pages)), a.Edges...)
			a.Edges = list.Edges(enc.Freeze(e.pages[len(e.pages)-len(a.Edges):]))
			e.queries[i].Borrows = false
		}
	}
}

// startList refuses a list that is past the budget before it is read, if all of it is wanted.
func (e *expansion) startList() error {
	e.seen = 0
	if e.at == len(e.queries) {
		return nil
	}
	e.startPage()
	if !e.queries[e.at].Counted || !e.answers[e.at].More {
		return nil
	}
	return e.scope.Afford(min(e.answers[e.at].Count, uint64(cmp.Or(e.PerList, All))))
}

func (e *expansion) startPage() {
	edges := e.answers[e.at].Edges
	if e.Oldest {
		page := slices.Collect(edges.All())
		slices.Reverse(page)
		edges = list.Pack(page)
	}
	e.page = edges.Decoder()
}

// turnPage goes on to the next page of the list in hand, or else to the next list.
func (e *expansion) turnPage(want int) (err error) {
	q, a := &e.queries[e.at], &e.answers[e.at]
	left := cmp.Or(e.PerList, All) - e.seen
	before := len(a.Edges)
	if !a.More || left <= 0 {
		a.Edges = ""
		e.at++
		return e.startList()
	}
	e.last.Peer = strings.Clone(e.last.Peer) // which the source may keep for longer than its page lasts
	q.Pass(e.last)
	q.Limit = min(left, max(want, 8*q.Limit), valid.MaxPage)
	if !q.Brief {
		q.MaxBytes = lookup.ScanBytes
	}
	if *a, err = e.rest(*q); err != nil {
		return err
	}
	e.hold(e.held + len(a.Edges) - before)
	e.startPage()
	return e.scope.Check()
}

// rest reads the next page, or looks up the Peers in all that is left of the list.
func (e *expansion) rest(q lookup.Query) (lookup.Answer, error) {
	get := q
	if e.Peers != nil {
		get.Peers = e.Peers()
	}
	if get.Peers == nil {
		return e.scope.One(q)
	}
	get.Kind, get.Window, get.MaxBytes = lookup.Get, list.Window{High: q.High, Low: q.Low}, 0
	a, err := e.scope.One(get)
	if err == nil && get.TooMany(&a) {
		return e.scope.One(q)
	}
	passed := func(edge list.Edge) bool { return edge.Compare(q.After) <= 0 }
	return lookup.Answer{Edges: list.Pack(slices.DeleteFunc(slices.Collect(a.Edges.All()), passed))}, err
}

func (e *expansion) takePage(size int) error {
	t, l := &e.from[e.at/len(e.lists)], &e.lists[e.at%len(e.lists)]
	out, page, n, keyed, held := e.out, e.page, 0, l.Multi(), 0
	var edge list.Edge
	for ; len(out) < size && page.More(); n++ {
		page.Next(&edge)
		if e.Match != nil && !e.Match(edge) {
			continue
		}
		id := edge.Peer
		if keyed {
			id, _ = list.SplitPeer(id)
		}
		bulk := t.Bulk
		if e.reached != nil {
			if _, added := e.reached.Add(Key{VertexKey, id}); !added {
				continue
			}
			bulk, held = 1, held+EntryBytes+len(id)
		}
		out = append(out, *t)
		moved := &out[len(out)-1]
		moved.Bulk = bulk
		if e.Edges {
			e.scope.MoveInPlace(moved, NewEdge(e.queries[e.at].ID, *l, edge))
			continue
		}
		id = e.copyID(id)
		if e.IDs == nil || e.scope.Paths {
			e.scope.MoveInPlace(moved, e.newVertex(id))
		}
		if e.IDs != nil {
			e.scope.MoveInPlace(moved, e.IDs(id))
		}
	}
	e.out, e.page, e.last = out, page, edge
	e.seen += n
	return cmp.Or(e.scope.Spend(n), e.scope.Hold(held))
}

// copyID is needed since an id as it was read is a part of its page.
func (e *expansion) copyID(id string) string {
	if len(e.ids)+len(id) > cap(e.ids) {
		e.ids = make([]byte, 0, len(id)+min(64+4*cap(e.ids), idChunk))
	}
	e.ids = append(e.ids, id...)
	return enc.Freeze(e.ids[len(e.ids)-len(id):])
}

func (e *expansion) newVertex(id string) *Vertex {
	if e.used == len(e.vertices) {
		e.vertices, e.used = make([]Vertex, min(16+4*len(e.vertices), vertexChunk)), 0
	}
	v := &e.vertices[e.used]
	v.ID = id
	e.used++
	return v
}
