package gremlin

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// plainGraph is a model of vertices with one list of values, and of edges that are told apart by a number.
type plainGraph struct {
	values map[string][]int
	edges  map[int]plainEdge
}

type plainEdge struct{ from, label, to string }

func (g plainGraph) clone() plainGraph { return plainGraph{maps.Clone(g.values), maps.Clone(g.edges)} }

func (g plainGraph) has(id string) bool {
	_, found := g.values[id]
	return found
}

// describe returns what describeQuery gives.
func (g plainGraph) describe() string {
	var vertices []string
	for _, id := range slices.Sorted(maps.Keys(g.values)) {
		var out, in []int
		for _, n := range slices.Sorted(maps.Keys(g.edges)) {
			if g.edges[n].from == id {
				out = append(out, n)
			}
			if g.edges[n].to == id {
				in = append(in, n)
			}
		}
		vertices = append(vertices, strings.ReplaceAll(fmt.Sprintf("['%s' %v %v %v]", id, g.values[id], out, in), " ", ", "))
	}
	return strings.Join(vertices, " ")
}

const describeQuery = `g.V().order().by(id).
	local(union(id(), values('x').fold(), outE().values('n').order().fold(), inE().values('n').order().fold()).fold())`

// change makes a random one in the model, and returns a traversal that does the same. That fails unless ok is set.
func (g plainGraph) change(r *rand.Rand, n int) (traversal string, ok bool) {
	a, b, x := fmt.Sprint("v", r.IntN(6)), fmt.Sprint("v", r.IntN(6)), r.IntN(4)
	edge := plainEdge{a, []string{"single", "parallel"}[r.IntN(2)], b}
	exists := slices.Contains(slices.Collect(maps.Values(g.edges)), edge)
	set := func(values []int) {
		if g.has(a) {
			g.values[a] = values
		}
	}
	switch r.IntN(14) {
	case 0:
		ok = !g.has(a)
		g.values[a] = []int{x}
		return fmt.Sprintf("addV('item').property(id, '%s').property('x', %d)", a, x), ok
	case 1, 2:
		g.values[a] = append(slices.Clip(g.values[a]), x)
		return fmt.Sprintf("mergeV([(T.id): '%s', (T.label): 'item']).option(onCreate, [x: %d]).option(onMatch, [x: list(%[2]d)])", a, x), true
	case 3:
		if !slices.Contains(g.values[a], x) {
			set(append(slices.Clip(g.values[a]), x))
		}
		return fmt.Sprintf("V('%s').property(set, 'x', %d)", a, x), true
	case 4:
		for id, values := range g.values {
			if slices.Contains(values, x) {
				g.values[id] = []int{(x + 1) % 4}
			}
		}
		return fmt.Sprintf("V().has('item', 'x', within(%d, 9)).property('x', %d)", x, (x+1)%4), true
	case 5:
		set(slices.DeleteFunc(slices.Clone(g.values[a]), func(v int) bool { return v == x }))
		return fmt.Sprintf("V('%s').properties('x').hasValue(%d).drop()", a, x), true
	case 6:
		delete(g.values, a)
		maps.DeleteFunc(g.edges, func(_ int, e plainEdge) bool { return e.from == a || e.to == a })
		return fmt.Sprintf("V('%s').drop()", a), true
	case 7:
		maps.DeleteFunc(g.edges, func(_ int, e plainEdge) bool { return e.to == a && e.label == edge.label })
		return fmt.Sprintf("V('%s').inE('%s').drop()", a, edge.label), true
	case 8, 9:
		if !exists {
			g.edges[n] = edge
		}
		return fmt.Sprintf("mergeE([(T.label): '%s', (OUT): '%s', (IN): '%s']).option(onCreate, [n: %d])", edge.label, a, b, n), g.has(a) && g.has(b)
	}
	if g.has(a) && g.has(b) {
		g.edges[n] = edge
	}
	return fmt.Sprintf("V('%s').as('a').V('%s').addE('%s').from('a').property('n', %d)", a, b, edge.label, n), !exists || edge.label == "parallel"
}

func TestRandomWritesFollowAModel(t *testing.T) {
	onEachBackEnd(t, func(t *testing.T, url string) {
		w := newWriter(t, url, `
vertices: {item: {indexes: [{name: by_x, on: [x], ordered: true}]}}
edges: {single: {inverse: back}, parallel: {multiplicity: multi, filters: [n]}}`)
		r, changes := rand.New(rand.NewPCG(19, 0)), 0
		committed := plainGraph{map[string][]int{}, map[int]plainEdge{}}
		request := func(to writer, g plainGraph) plainGraph {
			next, query, ok := g.clone(), "g.inject(0)", true
			for range 1 + r.IntN(4) {
				changes++
				traversal, succeeds := next.change(r, changes)
				query, ok = query+".sideEffect(__."+traversal+".count())", ok && succeeds
			}
			_, err := to.try(query)
			require.Equal(t, ok, err == nil, "%s: %v", query, err)
			if !ok {
				next = g
			}
			if r.IntN(3) == 0 {
				require.Equal(t, next.describe(), to.do(describeQuery), query)
			}
			return next
		}
		for range 40 {
			committed = request(w, committed)
			s, own := w.inSession(), committed
			for range r.IntN(8) {
				own = request(s, own)
			}
			if r.IntN(4) == 0 { // which the commit gets over by running the requests again
				w.declare(fmt.Sprintf("vertices: {other%d: {}}", changes))
			}
			if r.IntN(4) > 0 {
				s.do(`g.tx().commit()`)
				committed = own
			}
			s.session.Close()
			require.Equal(t, committed.describe(), w.do(describeQuery))
		}
	})
}
