package service

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/internal/enc"
	"github.com/taograph/taograph/internal/fault"
)

const (
	usualFlows = 10_000
	mostFlows  = 100_000
	// mostWalked bounds a walk with all its earlier pages, which each call takes again.
	mostWalked = 2_000_000

	lineageCursorFormat = 1
)

// validateLineage checks what needs no read, and returns the call with its defaults.
func validateLineage(call catalog.Lineage) (catalog.Lineage, error) {
	call.Direction = cmp.Or(catalog.Direction(strings.ToUpper(string(call.Direction))), catalog.Both)
	switch {
	case !slices.Contains([]catalog.Direction{catalog.Upstream, catalog.Downstream, catalog.Both}, call.Direction):
		return call, fault.Invalid.Errorf("the direction %s is none of INPUT, OUTPUT and BOTH", fault.Quote(string(call.Direction)))
	case call.Depth < 0:
		return call, fault.Invalid.Errorf("depth cannot be negative: 0 has no bound")
	case call.Budget < 0 || call.Budget > mostFlows:
		return call, fault.Invalid.Errorf("a budget is from 1 to the limit of %d relations: go on with the cursor", mostFlows)
	}
	return call, nil
}

// walkLineage answers a call that Validate has returned.
func walkLineage(s *session, call catalog.Lineage) (catalog.LineageGraph, error) {
	nodes, err := s.resolve(false, call.Ref)
	if err != nil {
		return catalog.LineageGraph{}, err
	}
	w := &walk{session: s, Lineage: call, start: nodes[0], reached: map[visit]bool{}, taken: map[*link]bool{}}
	return w.run()
}

// walk goes through the lineage breadth first, in an order that only a change to it alters. So a
// cursor need only count the relations given so far.
type walk struct {
	*session
	catalog.Lineage
	start   *node
	skip    int
	reached map[visit]bool
	taken   map[*link]bool
	flows   []catalog.Flow
	cut     bool
}

type visit struct {
	*node
	down bool
}

func (w *walk) run() (catalog.LineageGraph, error) {
	scope := fmt.Sprintf("lineage%s%s%d %t %t", w.start.guid, string(w.Direction), w.Depth, w.DirectOnly, w.IncludeDeleted)
	if w.Cursor != "" {
		body, ok := enc.Unseal(w.Cursor, scope)
		if !ok || len(body) != 5 || body[0] != lineageCursorFormat {
			return catalog.LineageGraph{}, errCursor(w.Cursor)
		}
		if w.skip = int(enc.Uint32(body[1:])); w.skip > mostWalked {
			return catalog.LineageGraph{}, fault.TooLarge.Errorf("the lineage is past the limit of %d relations: ask for less depth, and go on from where that ends", mostWalked)
		}
	}
	var level []visit
	for _, v := range []visit{{w.start, false}, {w.start, true}} {
		if w.Direction == catalog.Both || v.down == (w.Direction == catalog.Downstream) {
			w.reached[v], level = true, append(level, v)
		}
	}
	for depth := 0; len(level) > 0 && (depth < w.Depth || w.Depth == 0); depth++ {
		var next []visit
		for len(level) > 0 { // a process is half a step
			reached := w.expand(level)
			level = where(reached, func(v visit) bool { return v.typ.supers["Process"] })
			next = append(next, where(reached, func(v visit) bool { return !v.typ.supers["Process"] })...)
		}
		level = next
	}
	reply := catalog.LineageGraph{BaseEntityGUID: w.start.guid, Direction: w.Direction, Depth: w.Depth, Entities: map[string]catalog.Header{}, Relations: w.flows, Cut: w.cut}
	guids := distinct([]string{w.start.guid}, each(w.flows, func(f catalog.Flow) string { return f.From }), each(w.flows, func(f catalog.Flow) string { return f.To }))
	for _, h := range viewHeaders(w.session, each(guids, w.node), nil) {
		reply.Entities[h.GUID] = h
	}
	if w.cut {
		reply.NextCursor = enc.Seal(binary.BigEndian.AppendUint32([]byte{lineageCursorFormat}, uint32(w.skip+len(w.flows))), scope)
	}
	return reply, nil
}

// lane is a list of one visit.
type lane struct {
	visit
	end *end
}

// expand takes the relations of some visits, and returns the new visits that they lead to.
func (w *walk) expand(visits []visit) (reached []visit) {
	var lanes []lane
	for _, v := range visits {
		for _, e := range w.endsOf(v.node, func(e *end) bool { return (v.down && e.downstream()) || (!v.down && e.upstream()) }) {
			lanes = append(lanes, lane{v, e})
		}
	}
	// The first pages are short, so that a small budget reads little of many long lists.
	const together, firstPage, laterPages = 256, 64, 1000
	for lanes := range slices.Chunk(lanes, together) {
		if w.cut {
			return nil
		}
		pages := w.pages(each(lanes, func(l lane) graph.Window { return listAt(l.guid, l.end).window(firstPage) })...)
		w.loadFar(pages)
		for i, l := range lanes {
			for p := pages[i]; ; w.loadFar([]graph.Page{p}) {
				if reached = w.take(l, p.Edges, reached); w.cut || !p.More {
					break
				}
				rest := listAt(l.guid, l.end).window(laterPages)
				rest.After = &p.Edges[len(p.Edges)-1]
				p = w.pages(rest)[0]
			}
		}
	}
	return reached
}

func (w *walk) loadFar(pages []graph.Page) {
	var guids []string
	for _, p := range pages {
		guids = append(guids, each(p.Edges, func(e graph.Edge) string { return e.To })...)
	}
	w.load(guids)
}

func (w *walk) take(from lane, edges []graph.Edge, reached []visit) []visit {
	for _, edge := range edges {
		l, to := w.adopt(from.end, edge), visit{w.node(edge.To), from.down}
		if to.node == nil || (to.Deleted && !w.IncludeDeleted) || (w.DirectOnly && l.indirect()) {
			continue
		}
		if !w.taken[l] {
			if w.cut = w.cut || len(w.flows) == cmp.Or(w.Budget, usualFlows); w.cut {
				return reached
			}
			flow := catalog.Flow{From: from.guid, To: to.guid, RelationshipID: l.guid(), Indirect: l.indirect()}
			if !from.down {
				flow.From, flow.To = flow.To, flow.From
			}
			if w.taken[l] = true; len(w.taken) > w.skip {
				w.flows = append(w.flows, flow)
			}
		}
		if !w.reached[to] {
			w.reached[to], reached = true, append(reached, to)
		}
	}
	return reached
}
