package traverse

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/graph/lookup"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/internal/enc"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/valid"
)

// List is one of the lists that a hop reads at each vertex.
type List struct {
	// Side is the type as it was named.
	types.Side
	// Inward reads the edges that reach the vertex.
	Inward bool
	// Where and Order are as in a lookup.Query.
	Where []list.Filter
	Order list.Filter
}

// Stored returns the side whose list is read.
func (l List) Stored() types.Side {
	if l.Inward {
		return l.Opposite()
	}
	return l.Side
}

// Hop moves each traverser along every edge of some lists, a list after another.
type Hop struct {
	// Lists is asked for each batch, since a transaction may declare types as it goes.
	Lists func(*types.Set) ([]List, error)
	// High and Low are inclusive bounds on the edges' times: list.NoHigh and list.NoLow for none.
	High, Low int64
	// Oldest reads each list from its end.
	Oldest bool
	// PerList, unless 0, looks only at so many edges of each list.
	PerList int
	// Match, unless nil, picks edges by their properties.
	Match func(list.Edge) bool
	// Edges moves to the edges, and not to the vertices beyond them.
	Edges bool
	// Peers, unless it is nil or returns nil, gives the only ids that still matter. What has not been read of a list is then
	// searched for those. It does not go with PerList, Oldest, or a list's Where and Order.
	Peers func() []string
}

const (
	// minPage is the fewest edges to ask of a list.
	minPage = 8
	// firstPageBytes bounds the first page of each list, if a hop needs properties.
	firstPageBytes = 64 << 10
	// vertexChunk is how many vertices are allocated together. One that is kept keeps the others in memory.
	vertexChunk = 64
)

// Query returns the question of a kind about a list at an id.
func (h *Hop) Query(kind lookup.Kind, id string, l List) lookup.Query {
	stored := l.Stored()
	q := lookup.Query{Kind: kind, ID: id, List: stored.List(), Multi: stored.Multi(), Where: l.Where}
	q.High, q.Low = h.High, h.Low
	if kind == lookup.Range {
		q.Order, q.Oldest = l.Order, h.Oldest
	}
	q.Brief = h.Match == nil && !h.Edges && !q.Ordered()
	return q
}

// ListsOf returns those that h reads now.
func (r *Run) ListsOf(h *Hop) (lists []List, err error) {
	err = r.UseSchema(func(set *types.Set) (err error) {
		lists, err = h.Lists(set)
		return err
	})
	return lists, err
}

// VertexOf returns the vertex that a traverser must be on to take a hop.
func VertexOf(t Traverser) (*Vertex, error) {
	v, ok := t.Value.(*Vertex)
	if ok {
		return v, nil
	}
	name := "null"
	if t.Value != nil {
		name = t.Value.TypeName()
	}
	return nil, fault.Invalid.Errorf("a step that follows edges needs a Vertex, and was given a value of type %s", name)
}

// Open is a Step.
func (h *Hop) Open(s *Scope, in Stream) Stream {
	e := &expansion{Hop: h, scope: s, in: in, hopBuffers: borrow[hopBuffers](s, &hopPool)}
	return e.next
}

// expansion is a hop under way.
type expansion struct {
	*Hop
	scope  *Scope
	in     Stream
	demand Demand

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
	out, page, n := e.out, e.page, 0
	var edge list.Edge
	for ; len(out) < size && page.More(); n++ {
		page.Next(&edge)
		if e.Match != nil && !e.Match(edge) {
			continue
		}
		out = append(out, *t)
		if e.Edges {
			e.scope.MoveInPlace(&out[len(out)-1], NewEdge(e.queries[e.at].ID, *l, edge))
		} else {
			e.scope.MoveInPlace(&out[len(out)-1], e.newVertex(edge.Peer, l.Multi()))
		}
	}
	e.out, e.page, e.last = out, page, edge
	e.seen += n
	return e.scope.Spend(n)
}

// newVertex copies the id, which as it was read would keep its whole page in memory.
func (e *expansion) newVertex(peer string, keyed bool) *Vertex {
	if keyed {
		peer, _ = list.SplitPeer(peer)
	}
	if e.used == len(e.vertices) {
		e.vertices, e.used = make([]Vertex, min(16+4*len(e.vertices), vertexChunk)), 0
		e.ids = make([]byte, 0, len(e.vertices)*(len(peer)+1))
	}
	e.ids = append(e.ids, peer...)
	v := &e.vertices[e.used]
	v.ID = enc.Freeze(e.ids[len(e.ids)-len(peer):])
	e.used++
	return v
}

// NewEdge returns an edge of a list at an id. It keeps no part of its page.
func NewEdge(id string, l List, stored list.Edge) *Edge {
	peer, key := list.SplitPeer(strings.Clone(stored.Peer))
	e := &Edge{
		From: id, To: peer, Key: key, Type: l.Edge, Inverse: l.Reversed, Inward: l.Inward,
		Time: stored.Time, Updated: stored.Updated, Version: stored.Version, Props: strings.Clone(stored.Props),
	}
	if l.Inward {
		e.From, e.To = peer, id
	}
	return e
}

// Degrees returns how many edges h leads along from each traverser, by the lists' counts alone. It ignores Match.
func (h *Hop) Degrees(s *Scope, batch []Traverser) ([]int64, error) {
	lists, err := s.ListsOf(h)
	degrees := make([]int64, len(batch))
	if err != nil {
		return nil, err
	}
	var queries []lookup.Query
	n := max(1, readQueries/max(1, len(lists)))
	for start := 0; start < len(batch); start += n {
		queries = queries[:0]
		for _, t := range batch[start:min(start+n, len(batch))] {
			v, err := VertexOf(t)
			if err != nil {
				return nil, err
			}
			for _, l := range lists {
				queries = append(queries, h.Query(lookup.Count, v.ID, l))
			}
		}
		answers := make([]lookup.Answer, len(queries))
		if err := s.Read(queries, answers); err != nil {
			return nil, err
		}
		for i, a := range answers {
			degrees[start+i/len(lists)] += int64(min(a.Count, uint64(cmp.Or(h.PerList, All))))
		}
	}
	return degrees, nil
}
