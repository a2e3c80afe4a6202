package traverse

import (
	"cmp"
	"strings"

	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/graph/lookup"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/internal/fault"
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
	// Distinct is a Dedup of those vertices, which makes no traverser for one that has been reached before.
	Distinct bool
	// IDs, unless nil, moves on to the value that it makes of each vertex's id.
	IDs func(string) Value
	// Peers, unless it is nil or returns nil, gives the only ids that still matter. What has not been read of a list is then
	// searched for those. It does not go with PerList, Oldest, or a list's Where and Order.
	Peers func() []string
}

const (
	// minPage is the fewest edges to ask of a list.
	minPage = 8
	// firstPageBytes bounds the first page of each list, if a hop needs properties.
	firstPageBytes = 64 << 10
	// So many vertices, and bytes of ids, are allocated together. One that is kept keeps the others in memory.
	vertexChunk, idChunk = 64, 1 << 10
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
	if h.Distinct {
		e.reached = borrow[Index](s, &indexes)
	}
	return e.next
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
