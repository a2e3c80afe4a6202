package graph

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/graph/internal/jobs"
	"github.com/taograph/taograph/graph/internal/schema"
	"github.com/taograph/taograph/internal/fault"
)

// The tests of each setting have a model. This one uses them all at once, and relies on the check.

const mixedSchema = `
vertices:
  story: {ttl: 1h, indexes: [{name: by_slug, on: [slug], unique: true}, {name: by_n, on: [n], ordered: true}]}
  album: {indexes: [{name: by_title, on: [slug], unique: true}]}
edges:
  keeps:   {inverse: kept_by, owns: true, keep_newest: 2, rankings: [{list: keeps}]}
  saw:     {inverse: seen_by, ttl: 1h, filters: [n], tombstones: 1h, databases: SPREAD, rankings: [{list: seen_by, window: 30m}]}
  met:     {symmetric: true, ttl: 2h, databases: SPREAD, rankings: [{list: met}]}
  near:    {symmetric: true, ttl: 2h, keep_newest: 2}
  told:    {one_way: true, ttl: 2h, keep_newest: 3, databases: SPREAD}
  stars:   {inverse: starred_by, to: story, multiplicity: many_to_one, ttl: 1h}
`

type mixer struct {
	owner
	*rand.Rand
	schema string
}

func (m mixer) pick(from ...string) string { return from[m.IntN(len(from))] }

func (m mixer) id() string { return fmt.Sprint("who:", m.IntN(8)) }

func (m mixer) edgeType() string {
	return m.pick("keeps", "saw", "seen_by", "met", "near", "told", "stars", "wrote", "lent", "shared", "pinned")
}

func (m mixer) time() time.Time {
	return m.clock.Now().Add(time.Duration(m.IntN(9)-6) * 10 * time.Minute)
}

func (m mixer) op() Op {
	slug := Props(fmt.Sprintf(`{"slug":%d}`, m.IntN(4)))
	switch n := m.IntN(40); {
	case n < 7:
		return AddVertex{ID: m.id(), Type: m.pick("story", "story", "album"), Props: slug}
	case n < 10:
		return UpdateVertex{ID: m.id(), Props: slug, Increment: `{"n":1}`}
	case n < 27:
		return PutEdge{From: m.id(), Type: m.edgeType(), To: m.id(), Time: m.time()}
	case n < 28:
		return PutEdge{From: m.id(), Type: "saw", To: m.id(), AsOf: m.time()}
	case n < 31:
		return UpdateEdge{From: m.id(), Type: m.edgeType(), To: m.id(), Increment: `{"n":1}`}
	case n < 33:
		return DeleteEdges{From: m.id(), Type: m.edgeType(), High: m.time()}
	}
	id := m.id()
	return []Op{HideVertex{id}, HideVertex{id}, UnhideVertex{id}, UnhideVertex{id}, UnhideVertex{id}, DeleteVertex{id}, PurgeVertex{id}}[m.IntN(7)]
}

// attempt writes what may be refused.
func (m mixer) attempt(ops ...Op) {
	err := m.try(ops...).Err
	if code := fault.CodeOf(err); code != fault.Conflict && code != fault.NotFound && code != fault.Invalid {
		ok(m.t, err)
	}
}

func (m mixer) changeSchema() {
	ttl := m.pick("0s", "20m", "1h", "3h")
	switch m.IntN(6) {
	case 0:
		m.declare(fmt.Sprintf("vertices: {%s: {ttl: %s}}", m.pick("story", "album"), ttl))
	case 1:
		m.declare(fmt.Sprintf("edges: {%s: {ttl: %s}}", m.pick("saw", "keeps", "shared", "wrote"), ttl))
	case 2:
		m.declare(fmt.Sprintf("edges: {%s: {keep_newest: %d}}", m.pick("saw", "keeps", "shared"), m.IntN(4)))
	case 3:
		name := m.pick("album", "keeps", "saw", "met", "told")
		m.attempt(own{schema.DropType(schema.Name{Type: name}, new([]string))})
		m.declare(m.schema)
	case 4:
		m.declare(m.schema)
	case 5:
		var backup bytes.Buffer
		_, err := m.Backup(m.t.Context(), &backup)
		ok(m.t, err)
		_, err = m.Restore(m.t.Context(), &backup, RestoreOptions{Replace: true})
		ok(m.t, err)
	}
}

// settle runs the jobs to their end, and fails if they have none.
func (m mixer) settle() {
	_, err := m.runner.StartExpiry(m.t.Context())
	ok(m.t, err)
	for steps := 0; len(m.running()) > 0; steps++ {
		all := m.running()
		require.Less(m.t, steps, 2000, "%+v", all)
		m.step(all[m.IntN(len(all))], jobs.StepOps)
	}
}

func (m mixer) act() {
	switch n := m.IntN(100); {
	case n < 45:
		m.attempt(m.op())
	case n < 55:
		m.attempt(m.op(), m.op())
	case n < 60:
		m.clock.Advance(time.Duration(m.IntN(5)) * 10 * time.Minute)
	case n < 63:
		_, err := m.runner.StartExpiry(m.t.Context())
		ok(m.t, err)
	case n < 65:
		m.changeSchema()
	case n < 67:
		m.settle()
	case n < 69:
		m.sweepAt(m.clock.Now())
	case n < 75:
		m.check()
	default:
		if all := m.running(); len(all) > 0 {
			m.step(all[m.IntN(len(all))], 1+m.IntN(6))
		}
	}
}

func TestAllSettingsTogetherStaySoundAndAPurgeLeavesNothing(t *testing.T) {
	for seed := range 4 {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			databases := 1 + seed%2
			m := mixer{embeddedOwner(t, databases), rand.New(rand.NewPCG(uint64(seed), 0)), ""}
			m.schema = strings.ReplaceAll(mixedSchema, "SPREAD", "["+"0,1"[:2*databases-1]+"]")
			m.declare(m.schema)
			for range 500 {
				m.act()
			}
			for i := range 8 {
				m.start(PurgeVertex{ID: fmt.Sprint("who:", i)})
			}
			m.settle()
			require.Empty(t, m.cellsNaming("who:"))
			require.Empty(t, m.marksAndMembers())
		})
	}
}
