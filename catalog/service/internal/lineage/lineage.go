// Package lineage walks the flow of data upstream and downstream from an entity, a page at a time.
package lineage

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/catalog/service/internal/slice"
	"github.com/taograph/taograph/catalog/service/internal/store"
	"github.com/taograph/taograph/catalog/service/internal/typesys"
	"github.com/taograph/taograph/catalog/service/internal/view"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/internal/enc"
	"github.com/taograph/taograph/internal/fault"
)

const (
	defaultFlows = 10_000
	maxFlows     = 100_000
	// maxWalked bounds a walk with all its earlier pages, which each call takes again.
	maxWalked = 2_000_000

	cursorFormat = 1
)

// Validate checks what needs no read, and returns the call with its defaults.
func Validate(call catalog.Lineage) (catalog.Lineage, error) {
	call.Direction = cmp.Or(catalog.Direction(strings.ToUpper(string(call.Direction))), catalog.Both)
	switch {
	case !slices.Contains([]catalog.Direction{catalog.Upstream, catalog.Downstream, catalog.Both}, call.Direction):
		return call, fault.Invalid.Errorf("the direction %s is none of INPUT, OUTPUT and BOTH", fault.Quote(string(call.Direction)))
	case call.Depth < 0:
		return call, fault.Invalid.Errorf("depth cannot be negative: 0 has no bound")
	case call.Budget < 0 || call.Budget > maxFlows:
		return call, fault.Invalid.Errorf("a budget is from 1 to the limit of %d relations: go on with the cursor", maxFlows)
	}
	return call, nil
}

// Walk answers a call that Validate has returned.
func Walk(s *store.Session, call catalog.Lineage) (catalog.LineageGraph, error) {
	entities, err := s.Resolve(false, call.Ref)
	if err != nil {
		return catalog.LineageGraph{}, err
	}
	w := &walk{Session: s, Lineage: call, start: entities[0], reached: map[visit]bool{}, taken: map[*store.Link]bool{}}
	return w.run()
}

// walk goes through the lineage breadth first, in an order that only a change to it alters. So a
// cursor need only count the relations given so far.
type walk struct {
	*store.Session
	catalog.Lineage
	start   *store.Entity
	skip    int
	reached map[visit]bool
	taken   map[*store.Link]bool
	flows   []catalog.Flow
	cut     bool
}

type visit struct {
	*store.Entity
	down bool
}

func (w *walk) run() (catalog.LineageGraph, error) {
	scope := fmt.Sprintf("lineage%s%s%d %t %t", w.start.GUID, string(w.Direction), w.Depth, w.DirectOnly, w.IncludeDeleted)
	if w.Cursor != "" {
		body, ok := enc.Unseal(w.Cursor, scope)
		if !ok || len(body) != 5 || body[0] != cursorFormat {
			return catalog.LineageGraph{}, view.CursorError(w.Cursor)
		}
		w.skip = int(enc.Uint32(body[1:]))
		if w.skip > maxWalked {
			return catalog.LineageGraph{}, fault.TooLarge.Errorf(
				"the lineage is past the limit of %d relations: ask for less depth, and go on from where that ends", maxWalked)
		}
	}
	var level []visit
	for _, v := range []visit{{w.start, false}, {w.start, true}} {
		if w.Direction == catalog.Both || v.down == (w.Direction == catalog.Downstream) {
			w.reached[v] = true
			level = append(level, v)
		}
	}
	for depth := 0; len(level) > 0 && (depth < w.Depth || w.Depth == 0); depth++ {
		var next []visit
		for len(level) > 0 { // a process is half a step
			reached := w.expand(level)
			level = slice.Filter(reached, func(v visit) bool { return v.Type.Supers["Process"] })
			next = append(next, slice.Filter(reached, func(v visit) bool { return !v.Type.Supers["Process"] })...)
		}
		level = next
	}
	reply := catalog.LineageGraph{
		BaseEntityGUID: w.start.GUID, Direction: w.Direction, Depth: w.Depth,
		Entities: map[string]catalog.Header{}, Relations: w.flows, Cut: w.cut,
	}
	guids := []string{w.start.GUID}
	for _, f := range w.flows {
		guids = append(guids, f.From, f.To)
	}
	for _, h := range view.Headers(w.Session, slice.Map(slice.Distinct(guids), w.Entity), nil) {
		reply.Entities[h.GUID] = h
	}
	if w.cut {
		reply.NextCursor = enc.Seal(binary.BigEndian.AppendUint32([]byte{cursorFormat}, uint32(w.skip+len(w.flows))), scope)
	}
	return reply, nil
}

// adjacency is a list of one visit.
type adjacency struct {
	visit
	end *typesys.End
}

// expand takes the relations of some visits, and returns the new visits that they lead to.
func (w *walk) expand(visits []visit) (reached []visit) {
	var lists []adjacency
	for _, v := range visits {
		for _, e := range w.EndsOf(v.Entity, func(e *typesys.End) bool { return (v.down && e.Downstream()) || (!v.down && e.Upstream()) }) {
			lists = append(lists, adjacency{v, e})
		}
	}
	// The first pages are short, so that a small budget reads little of many long lists.
	const together, firstPage, laterPages = 256, 64, 1000
	for lists := range slices.Chunk(lists, together) {
		if w.cut {
			return nil
		}
		pages := w.Pages(slice.Map(lists, func(l adjacency) graph.Window { return store.ListAt(l.GUID, l.end).Window(firstPage) })...)
		w.loadFar(pages)
		for i, l := range lists {
			p := pages[i]
			for {
				reached = w.take(l, p.Edges, reached)
				if w.cut || !p.More {
					break
				}
				rest := store.ListAt(l.GUID, l.end).Window(laterPages)
				rest.After = &p.Edges[len(p.Edges)-1]
				p = w.Pages(rest)[0]
				w.loadFar([]graph.Page{p})
			}
		}
	}
	return reached
}

func (w *walk) loadFar(pages []graph.Page) {
	var guids []string
	for _, p := range pages {
		guids = append(guids, slice.Map(p.Edges, func(e graph.Edge) string { return e.To })...)
	}
	w.Load(guids)
}

func (w *walk) take(from adjacency, edges []graph.Edge, reached []visit) []visit {
	for _, edge := range edges {
		l, to := w.LinkOf(from.end, edge), visit{w.Entity(edge.To), from.down}
		if to.Entity == nil || (to.Deleted && !w.IncludeDeleted) || (w.DirectOnly && l.Indirect()) {
			continue
		}
		if !w.taken[l] {
			w.cut = w.cut || len(w.flows) == cmp.Or(w.Budget, defaultFlows)
			if w.cut {
				return reached
			}
			flow := catalog.Flow{From: from.GUID, To: to.GUID, RelationshipID: l.GUID(), Indirect: l.Indirect()}
			if !from.down {
				flow.From, flow.To = flow.To, flow.From
			}
			w.taken[l] = true
			if len(w.taken) > w.skip {
				w.flows = append(w.flows, flow)
			}
		}
		if !w.reached[to] {
			w.reached[to] = true
			reached = append(reached, to)
		}
	}
	return reached
}
