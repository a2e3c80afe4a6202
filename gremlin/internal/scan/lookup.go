package scan

import (
	"slices"

	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/graph/lookup"
	"github.com/taograph/taograph/graph/traverse"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/internal/plan"
	"github.com/taograph/taograph/internal/valid"
)

// idBatch is how many ids are looked up together.
const idBatch = 256

// IsID reports whether anything can have an id.
func IsID(id string) bool { return valid.ID("id", id) == nil }

// VerticesByID gives those of some ids that have an object or a list of edges, in the order given.
func VerticesByID(c *plan.Compiler, s *traverse.Scope, ids []string) Elements {
	return paged(s, func(n int) (found gtype.List, more bool, _ error) {
		var vertices []*gtype.Vertex
		for ; len(ids) > 0 && len(vertices) < min(n, idBatch); ids = ids[1:] {
			if IsID(ids[0]) {
				vertices = append(vertices, &gtype.Vertex{ID: ids[0]})
			}
		}
		exists, err := Exist(c, vertices)
		for i := range exists {
			if exists[i] {
				found = append(found, vertices[i])
			}
		}
		return found, len(ids) > 0, err
	})
}

// Exist reports for each vertex whether it has an object or a list of edges.
func Exist(c *plan.Compiler, vertices []*gtype.Vertex) ([]bool, error) {
	if err := c.LoadVertices(vertices); err != nil {
		return nil, err
	}
	exists := make([]bool, len(vertices))
	var bare []int
	for i, v := range vertices {
		o, err := c.Object(v)
		if err != nil {
			return nil, err
		}
		if exists[i] = o.Label != nil; !exists[i] && !c.Dropped(v) {
			bare = append(bare, i)
		}
	}
	if len(bare) == 0 {
		return exists, nil
	}
	sets, err := listsToTry(c)
	for _, lists := range sets {
		bare = slices.DeleteFunc(bare, func(i int) bool { return exists[i] })
		for some := range slices.Chunk(bare, max(1, layout.BatchRows/len(lists.codes))) {
			if err := lists.try(vertices, some, exists); err != nil {
				return nil, err
			}
		}
	}
	return exists, err
}

// listSet is some of the lists that an id may have, and how to read them.
type listSet struct {
	codes []layout.List
	read  func([]lookup.Query, []lookup.Answer) error
}

// listsToTry returns all the lists that an id may have. A transaction cannot read those in other databases than its objects',
// so they are read outside it.
func listsToTry(c *plan.Compiler) ([]listSet, error) {
	var own, others listSet
	err := c.UseSchema(func(set *types.Set) error {
		own.read = c.Read
		others.read = func(queries []lookup.Query, answers []lookup.Answer) error {
			return scanner(c).Stored(set).Read(c.Context(), queries, answers)
		}
		for i := range set.Edges {
			e, to := &set.Edges[i], &own
			if c.Tx != nil && len(e.Databases) > 0 {
				to = &others
			}
			to.codes = append(to.codes, layout.Out(e.ID))
			if !e.OneWay && !e.Symmetric {
				to.codes = append(to.codes, layout.In(e.ID))
			}
		}
		return nil
	})
	return slices.DeleteFunc([]listSet{own, others}, func(l listSet) bool { return len(l.codes) == 0 }), err
}

// try notes which of some vertices have an edge in one of the lists.
func (l listSet) try(vertices []*gtype.Vertex, which []int, exists []bool) error {
	var queries []lookup.Query
	for _, i := range which {
		for _, code := range l.codes {
			queries = append(queries, lookup.Query{Kind: lookup.Count, ID: vertices[i].ID, List: code, Window: list.Newest(0)})
		}
	}
	answers := make([]lookup.Answer, len(queries))
	err := l.read(queries, answers)
	for at, a := range answers {
		if a.Count > 0 {
			exists[which[at/len(l.codes)]] = true
		}
	}
	return err
}

// anyTime is a hop that leaves no edge out.
var anyTime = traverse.Hop{High: list.NoHigh, Low: list.NoLow, Edges: true}

// EdgesByID gives those of some ids that exist, in the order given. Each is one lookup.
func EdgesByID(s *traverse.Scope, ids []string) Elements {
	return paged(s, func(n int) (found gtype.List, more bool, _ error) {
		some := ids[:min(len(ids), n, idBatch)]
		ids = ids[len(some):]
		queries, lists, err := edgeQueries(s, some)
		if err != nil {
			return nil, false, err
		}
		answers := make([]lookup.Answer, len(queries))
		err = s.Read(queries, answers)
		for i, a := range answers {
			for e := range a.Edges.All() {
				if e.Peer == queries[i].Peers[0] {
					found = append(found, traverse.NewEdge(queries[i].ID, lists[i], e))
				}
			}
		}
		return found, len(ids) > 0, err
	})
}

// edgeQueries returns a lookup for each id that an edge may have, with its list.
func edgeQueries(s *traverse.Scope, ids []string) (queries []lookup.Query, lists []traverse.List, _ error) {
	asked := errOldSchema
	err := s.UseSchema(func(set *types.Set) (err error) {
		queries, lists = nil, nil
		for _, id := range ids {
			from, label, to, key, ok := traverse.ParseEdgeID(id)
			if !ok || !IsID(from) || !IsID(to) || key != "" && !IsID(key) {
				continue
			}
			side, known := set.FindSide(label)
			if !known {
				err = asked
				continue
			}
			q := anyTime.Query(lookup.Get, from, traverse.List{Side: side})
			q.Peers = []string{list.JoinPeer(to, key)}
			queries, lists = append(queries, q), append(lists, traverse.List{Side: side})
		}
		asked = nil
		return err
	})
	return queries, lists, err
}

// Between returns the edges from one id to another that have a label, or any label if that is empty. It looks them up.
func Between(s *traverse.Scope, from, to, label string) (edges []*gtype.Edge, _ error) {
	if !IsID(from) || !IsID(to) {
		return nil, nil
	}
	h := anyTime
	h.Lists = func(set *types.Set) (lists []traverse.List, _ error) {
		for i := 0; label == "" && i < len(set.Edges); i++ {
			if e := &set.Edges[i]; !set.ReservedEdge(e) {
				lists = append(lists, traverse.List{Side: types.Side{Edge: e}})
			}
		}
		if side, found := set.FindSide(label); found {
			lists = append(lists, traverse.List{Side: side})
		}
		return lists, nil
	}
	stream, err := ToPeers(s, &h, traverse.Traverser{Value: &gtype.Vertex{ID: from}, Bulk: 1}, []string{to})
	if err != nil {
		return nil, err
	}
	err = traverse.Drain(stream, func(batch []traverse.Traverser) error {
		for _, t := range batch {
			if e := t.Value.(*gtype.Edge); e.To == to {
				edges = append(edges, e)
			}
		}
		return nil
	})
	return edges, err
}

// fewPeers is the most that are looked up in a list of any length.
const fewPeers = 16

// ToPeers takes a hop by lookups, which cost the same in any list. It gives all that the hop would on the way to some ids, which
// must differ, and perhaps more. The hop's Match must hold it to the Where of its lists.
func ToPeers(s *traverse.Scope, h *traverse.Hop, t traverse.Traverser, peers []string) (traverse.Stream, error) {
	v, err := traverse.VertexOf(t)
	if err != nil || len(peers) == 0 {
		return traverse.Empty, err
	}
	if len(peers) > fewPeers {
		if degrees, err := h.Degrees(s, []traverse.Traverser{t}); err != nil || degrees[0] <= int64(len(peers)) {
			return h.Open(s, s.Of(t)), err
		}
	}
	lists, err := s.ListsOf(h)
	if err != nil {
		return nil, err
	}
	queries, answers := make([]lookup.Query, len(lists)), make([]lookup.Answer, len(lists))
	for i, l := range lists {
		queries[i] = h.Query(lookup.Get, v.ID, l)
		queries[i].Where, queries[i].Peers = nil, peers
	}
	if err := s.Read(queries, answers); err != nil {
		return nil, err
	}
	for i, a := range answers {
		if a.More || queries[i].TooMany(&a) || len(a.Edges) > valid.MaxReply { // and so it may be cut short
			return h.Open(s, s.Of(t)), nil
		}
	}
	var out []traverse.Traverser
	for i, a := range answers {
		edges := slices.SortedFunc(a.Edges.All(), func(a, b list.Edge) int { return a.Compare(b.Place) })
		if err := s.Spend(len(edges)); err != nil {
			return nil, err
		}
		for _, e := range edges {
			if h.Match == nil || h.Match(e) {
				out = append(out, s.Move(t, reached(h, traverse.NewEdge(v.ID, lists[i], e))))
			}
		}
		if err := s.Hold(len(a.Edges)); err != nil {
			return nil, err
		}
	}
	return s.Of(out...), nil
}

func reached(h *traverse.Hop, e *gtype.Edge) gtype.Value {
	if h.Edges {
		return e
	}
	return FarEnd(e)
}

// FarEnd returns the end of an edge that a hop did not come from.
func FarEnd(e *gtype.Edge) *gtype.Vertex {
	if e.Inward {
		return &gtype.Vertex{ID: e.From}
	}
	return &gtype.Vertex{ID: e.To}
}
