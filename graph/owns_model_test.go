package graph

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/graph/internal/engine"
	"github.com/taograph/taograph/kcv"
)

var ownsSeeds = flag.Int("owns-seeds", 2, "how many random histories of ownership to try on each embedded store")

type idSet map[string]bool

type ownsEdge struct{ from, edgeType, to string }

// ownsModel is what hiding, deleting and exporting must do, in maps.
type ownsModel struct {
	vertices idSet
	edges    map[ownsEdge]time.Time
	owning   map[string]bool  // by type
	hides    map[string]idSet // for each id that a call has hidden, what that took
	now      func() time.Time
}

func (m *ownsModel) expired(e ownsEdge) bool {
	return e.edgeType == "lent" && !m.edges[e].Add(time.Hour).After(m.now())
}

// reach returns an id and all that it owns.
func (m *ownsModel) reach(id string) idSet {
	found := idSet{id: true}
	for before := 0; before < len(found); {
		before = len(found)
		for e := range m.edges {
			if found[e.from] && m.owning[e.edgeType] && !m.expired(e) {
				found[e.to] = true
			}
		}
	}
	return found
}

func (m *ownsModel) hidden(id string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(m.hides)), func(taken idSet) bool { return taken[id] })
}

func (m *ownsModel) erase(ids idSet) {
	maps.DeleteFunc(m.edges, func(e ownsEdge, _ time.Time) bool { return ids[e.from] || ids[e.to] })
	for id := range ids {
		delete(m.vertices, id)
		delete(m.hides, id)
		for _, taken := range m.hides {
			delete(taken, id)
		}
	}
}

// lines describes the vertices and edges that a function picks by their ends and type.
func (m *ownsModel) lines(pick func(e ownsEdge, hidden bool) bool) (lines []string) {
	for id := range m.vertices {
		if pick(ownsEdge{from: id, to: id}, m.hidden(id)) {
			lines = append(lines, fmt.Sprint(id, " ", m.hidden(id)))
		}
	}
	for e := range m.edges {
		if hidden := m.hidden(e.from) || m.hidden(e.to); !m.expired(e) && pick(e, hidden) {
			lines = append(lines, fmt.Sprint(e, " ", hidden))
		}
	}
	slices.Sort(lines)
	return lines
}

// ownsHistory makes the same random calls on a graph and on the model.
type ownsHistory struct {
	owner
	model  *ownsModel
	random *rand.Rand
	ids    []string
}

func (h ownsHistory) anyID() string { return h.ids[h.random.IntN(len(h.ids))] }

// edit changes the graph while no job runs. Most owning edges lead down the ids, or all would be one cycle.
func (h ownsHistory) edit() {
	m := h.model
	id := h.anyID()
	switch n := h.random.IntN(40); {
	case n == 0:
		name := []string{"wrote", "pinned", "shared"}[h.random.IntN(3)]
		m.owning[name] = !m.owning[name]
		schema, err := h.Schema(h.t.Context())
		ok(h.t, err)
		t := schema.Edges[name]
		t.Owns = new(m.owning[name])
		h.do(own{Schema{Edges: map[string]EdgeType{name: t}}.extension()})
	case n == 1:
		h.clock.Advance(40 * time.Minute)
	case n < 6 && len(m.edges) > 0:
		edges := slices.SortedFunc(maps.Keys(m.edges), func(a, b ownsEdge) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
		e := edges[h.random.IntN(len(edges))]
		h.do(DeleteEdge{From: e.from, Type: e.edgeType, To: e.to})
		delete(m.edges, e)
	case n < 20:
		err := h.try(AddVertex{ID: id, Type: "post", Replace: true}).Err
		require.Equal(h.t, m.hidden(id), err != nil, "adding %s: %v", id, err)
		if err == nil {
			m.vertices[id] = true
		}
	default:
		names := []string{"wrote", "wrote", "pinned", "shared", "lent", "likes", "viewed", "muted", "friend"}
		e := ownsEdge{id, names[h.random.IntN(len(names))], h.anyID()}
		if e.from > e.to && (e.edgeType == "friend" || h.random.IntN(4) > 0) {
			e.from, e.to = e.to, e.from
		}
		err := h.try(PutEdge{From: e.from, Type: e.edgeType, To: e.to, Time: m.now()}).Err
		require.Equal(h.t, m.hidden(e.from) || m.hidden(e.to), err != nil, "adding %v: %v", e, err)
		if err == nil {
			m.edges[e] = m.now()
		}
	}
}

// burst makes some calls on ids amid the short steps of their jobs, and returns what they must have erased.
func (h ownsHistory) burst() (erased idSet) {
	m := h.model
	erased = idSet{}
	erasing := map[string]idSet{} // by job
	step := func() bool {
		running := h.runningOnIDs()
		if len(running) == 0 {
			return false
		}
		h.step(running[h.random.IntN(len(running))], []int{1, 2, 5, 1000}[h.random.IntN(4)])
		for job, ids := range erasing {
			if j, err := h.runner.Get(h.t.Context(), job); err == nil && j.State == engine.JobDone {
				for _, e := range h.elements() {
					require.False(h.t, e.Vertex != nil && ids[e.Vertex.ID], "a job has ended, and left %+v", e.Vertex)
				}
				delete(erasing, job)
			}
		}
		return true
	}
	for range 1 + h.random.IntN(5) {
		id := h.anyID()
		if roots := slices.Sorted(maps.Keys(m.hides)); len(roots) > 0 && h.random.IntN(2) == 0 {
			id = roots[h.random.IntN(len(roots))]
		}
		switch n := h.random.IntN(12); {
		case n < 2:
			job := h.do([]Op{DeleteVertex{id}, PurgeVertex{id}}[n]).Effects[0].Job
			erasing[job] = m.reach(id)
			maps.Copy(erased, erasing[job])
		case n < 4:
			h.cancelOne()
		case n < 8:
			err := h.try(HideVertex{id}).Err
			require.True(h.t, err == nil || erased[id], "hiding %s: %v", id, err)
			m.hides[id] = m.reach(id)
		default:
			err := h.try(UnhideVertex{id}).Err
			require.True(h.t, err == nil || (errors.Is(err, kcv.ErrConflict) && (erased[id] || m.hides[id] == nil)), "unhiding %s: %v", id, err)
			delete(m.hides, id)
		}
		for range h.random.IntN(8) {
			step()
		}
	}
	for steps := 0; step(); steps++ {
		require.Less(h.t, steps, 5000, "the jobs do not end")
	}
	return erased
}

func (h ownsHistory) cancelOne() {
	for _, j := range h.runningOnIDs() {
		if j.Kind == engine.HideJob || j.Kind == engine.UnhideJob {
			h.cancel(j.ID)
			delete(h.model.hides, j.Target)
			if j.Kind == engine.UnhideJob {
				h.model.hides[j.Target] = h.model.reach(j.Target)
			}
			return
		}
	}
}

// describe is ownsModel.lines for what the graph gave, but for the edges that skip picks.
func (h ownsHistory) describe(elements []Element, skip func(ownsEdge) bool) (lines []string) {
	for _, el := range elements {
		if el.Vertex != nil {
			lines = append(lines, fmt.Sprint(el.Vertex.ID, " ", el.Hidden))
			continue
		}
		e := ownsEdge{el.Edge.From, el.Edge.Type, el.Edge.To}
		if e.edgeType == "friend" {
			e.from, e.to = min(e.from, e.to), max(e.from, e.to)
		}
		expired := e.edgeType == "lent" && !el.Edge.Time.Add(time.Hour).After(h.model.now())
		if !el.Deleted && !expired && !skip(e) {
			lines = append(lines, fmt.Sprint(e, " ", el.Hidden))
		}
	}
	slices.Sort(lines)
	return lines
}

func (h ownsHistory) compare(erased idSet) {
	m := h.model
	m.erase(erased)
	h.check()
	// A delete leaves the one-way edges that lead to an id, unless they were parked.
	left := func(e ownsEdge) bool {
		return (e.edgeType == "viewed" || e.edgeType == "pinned") && erased[e.to] && !erased[e.from]
	}
	require.Equal(h.t, m.lines(func(_ ownsEdge, hidden bool) bool { return !hidden }), h.describe(h.elements(), left))
	for _, id := range slices.Sorted(maps.Keys(erased)) {
		require.Empty(h.t, h.describe(h.held(id), left), "of %s", id)
	}
	for _, id := range slices.Sorted(maps.Keys(erased)) {
		h.run(PurgeVertex{id})
		require.Empty(h.t, h.cellsNaming(id))
	}

	id := h.anyID()
	owned := m.reach(id)
	none := func(ownsEdge) bool { return false }
	require.Equal(h.t, m.lines(func(e ownsEdge, _ bool) bool { return owned[e.from] || (owned[e.to] && e.edgeType != "muted") }),
		h.describe(h.held(id), none), "the export of %s", id)
	require.Equal(h.t, m.lines(func(e ownsEdge, _ bool) bool { return owned[e.from] || owned[e.to] }),
		h.describe(h.collect(h.HeldWithPrivate(h.t.Context(), id)), none), "the whole export of %s", id)
}

func runOwnsHistory(o owner, seed, rounds int) {
	h := ownsHistory{owner: o, random: rand.New(rand.NewPCG(uint64(seed), 18))}
	h.model = &ownsModel{
		vertices: idSet{}, edges: map[ownsEdge]time.Time{}, hides: map[string]idSet{}, now: o.clock.Now,
		owning: map[string]bool{"wrote": true, "pinned": true, "shared": true, "lent": true},
	}
	for i := range 14 {
		h.ids = append(h.ids, fmt.Sprintf("<id-%02d>", i))
	}
	for round := range rounds {
		for range max(15, 50-20*round) {
			h.edit()
		}
		h.compare(h.burst())
	}
	for _, id := range slices.Sorted(maps.Keys(h.model.hides)) {
		h.run(UnhideVertex{id})
	}
	clear(h.model.hides)
	h.compare(nil)
	require.Empty(h.t, h.marksAndMembers())
}

func TestOwnershipAgreesWithModel(t *testing.T) {
	for seed := range 2 * *ownsSeeds {
		t.Run(fmt.Sprint("embedded-", seed), func(t *testing.T) { runOwnsHistory(embeddedOwner(t, 1+seed%2*2), seed, 10) })
	}
	t.Run("mysql", func(t *testing.T) { runOwnsHistory(ownerOnMySQL(t, 1), 100, 6) })
	t.Run("mysql-spread", func(t *testing.T) { runOwnsHistory(ownerOnMySQL(t, 3), 101, 4) })
}
