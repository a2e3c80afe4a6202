package graph

import (
	"bytes"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/graph/internal/engine"
	"github.com/taograph/taograph/graph/internal/event"
	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/kcv"
	"github.com/taograph/taograph/kcv/mysql"
	"github.com/taograph/taograph/test/testdb"
)

const expiringSchema = `
vertices:
  story: {ttl: 1h, indexes: [{name: by_slug, on: [slug], unique: true}, {name: by_tag, on: [tag], ordered: true}]}
edges:
  saw:    {inverse: seen_by, ttl: 1h, filters: [how]}
  holds:  {inverse: held_by, ttl: 1h, multiplicity: one_to_many}
  told:   {inverse: told_by, keep_newest: 3, tombstones: 1h}
  posted: {inverse: posted_by, tombstones: 1h}
  about:  {to: story}
`

// timed is a process on a fake clock.
type timed struct {
	process
	*clockwork.FakeClock
}

// startTimed leaves the jobs to run in the background, and checks the graph when the test ends.
func startTimed(t *testing.T) timed {
	t.Parallel()
	b, err := mysql.Open(t.Context(), testdb.MySQL(t))
	ok(t, err)
	t.Cleanup(func() { ok(t, b.Close()) })
	db, err := kcv.Open(t.Context(), b, "test", kcv.Options{})
	ok(t, err)
	clock := clockwork.NewFakeClockAt(time.Unix(1_700_000_000, 0))
	g, err := OpenAcross(t.Context(), single{db}, slog.Default(), clock)
	ok(t, err)
	t.Cleanup(g.Close)
	p := timed{process{Graph: g, t: t}, clock}
	_, err = g.ApplySchema(t.Context(), p.parse(expiringSchema))
	ok(t, err)
	t.Cleanup(func() { p.check() })
	return p
}

// stepped leaves the jobs to the test.
func stepped(t *testing.T) timed {
	p := startTimed(t)
	p.runner.Stop()
	return p
}

func (p timed) reclaim() {
	p.t.Helper()
	_, err := p.runner.StartExpiry(p.t.Context())
	ok(p.t, err)
	p.finishJobs()
}

// redeclare changes the schema, and takes no step of the jobs that this starts.
func (p timed) redeclare(schema string) {
	p.t.Helper()
	p.do(own{p.parse(schema).extension()})
}

// naming returns the cells that hold some text, but for headers that are empty.
func (p timed) naming(text string) []string {
	return p.cellsWith(func(store string, c kcv.Cell) bool {
		return store != layout.SystemRows && c.Column+c.Value != "" && strings.Contains(c.Key+c.Column+c.Value, text)
	})
}

// causes counts the logged events after a write by their causes.
func (p timed) causes(after Outcome) map[string]int {
	counts := map[string]int{}
	for at := range after.Token.Positions() {
		records, err := p.db().Log(p.t.Context(), at, 1000)
		ok(p.t, err)
		for _, r := range records {
			events, err := event.Decode(r)
			ok(p.t, err)
			for _, e := range events {
				counts[e.Cause.String()]++
			}
		}
	}
	return counts
}

func addStory(id string, props Props) Op { return AddVertex{ID: id, Type: "story", Props: props} }

func edgesTo(id, edgeType string, n int) []Op {
	return numbered(n, func(i int) Op { return putEdgeOf(fmt.Sprint("fan", i), edgeType, id) })
}

func TestTheJobOfATTLReadsOnlyWhatHasExpired(t *testing.T) {
	p := stepped(t)
	p.do(numbered(900, func(i int) Op {
		return PutEdge{From: "brief", Type: "saw", To: fmt.Sprint("brief", i), Props: `{"how":1}`}
	})...)
	p.do(addStory("brief-story", `{"slug":"brief","tag":"brief"}`))
	p.do(edgesTo("brief-story", "posted", 300)...)
	p.Advance(time.Minute)
	last := p.do(append(edgesTo("lasting", "saw", 1000), putEdgeOf("brief", "saw", "lasting"))...)

	p.Advance(59*time.Minute - time.Microsecond)
	next, err := p.runner.StartExpiry(t.Context())
	ok(t, err)
	require.Equal(t, time.Microsecond, p.Until(next))
	require.Empty(t, p.running())
	require.EqualValues(t, 901, p.count("brief", "saw"))
	p.Advance(time.Microsecond)
	require.EqualValues(t, 1, p.count("brief", "saw"))
	require.Empty(t, p.held("brief7"))

	p.reclaim()
	require.Empty(t, p.naming("brief7"))
	require.Empty(t, p.naming("brief-story"))
	require.Len(t, p.cellsWith(func(_ string, c kcv.Cell) bool { return strings.HasPrefix(c.Key, "brief\x00") }), 1)
	require.Equal(t, map[string]int{"expired": 900 + 1 + 300}, p.causes(last))
	job := p.job(p.parts.First.Schema.Get().Edges[3].Job)
	require.Equal(t, "expire saw done 3 900", fmt.Sprint(job.Kind, " ", job.Target, " ", job.State, " ", job.Scanned, job.Changed))

	p.Advance(time.Minute)
	p.reclaim()
	require.Empty(t, p.naming("lasting"))
	require.EqualValues(t, 1901, p.job(job.ID).Changed)
}

func TestTheJobOfATTLStartsByItself(t *testing.T) {
	p := startTimed(t)
	p.do(addStory("brief", ""), putEdgeOf("ann", "posted", "brief"))
	require.Eventually(t, func() bool {
		p.Advance(time.Hour)
		return len(p.naming("brief")) == 0
	}, time.Minute, 50*time.Millisecond)
}

func TestWritesTakeWhatHasExpiredForGone(t *testing.T) {
	p := stepped(t)
	p.do(addStory("s", `{"slug":"a","tag":"x"}`), addStory("twin", `{"slug":"b","tag":"x"}`), addStory("viral", ""),
		putEdgeOf("ann", "saw", "s"), putEdgeOf("ann", "holds", "key"), putEdgeOf("ann", "posted", "s"))
	p.do(edgesTo("viral", "posted", 300)...)
	p.Advance(time.Minute)
	p.do(addStory("young", `{"tag":"x"}`), addStory("younger", `{"tag":"x"}`))
	p.Advance(59 * time.Minute)

	refused(t, p.try(UpdateEdge{From: "ann", Type: "saw", To: "s"}).Err, ErrNotFound)
	refused(t, p.try(RetypeEdge{From: "ann", Type: "saw", To: "s", NewType: "posted"}).Err, ErrNotFound)
	refused(t, p.try(RequireEdge{From: "ann", Type: "saw", To: "s"}).Err, kcv.ErrConflict)
	refused(t, p.try(RequireVertex{ID: "s"}).Err, kcv.ErrConflict)
	refused(t, p.try(putEdgeOf("ann", "about", "s")).Err, ErrNotFound)
	refused(t, p.try(addStory("viral", "")).Err, kcv.ErrConflict, "has expired")
	p.do(RequireCount{From: "ann", Type: "saw", Below: 1})
	refused(t, p.try(putEdgeOf("ann", "saw", "young"), RequireCount{From: "ann", Type: "saw", Below: 1}).Err, kcv.ErrConflict)
	entries, err := p.Seek(t.Context(), "story", "by_tag", Span{Values: []string{"x"}, Limit: 1})
	ok(t, err)
	prints(t, entries[0][0].ID+fmt.Sprint(len(entries[0])), "young1")
	prints(t, p.found(Find{Type: "story", Where: `{"tag":"x"}`}), "[young younger]")

	did := p.do(DeleteEdge{From: "ann", Type: "saw", To: "s"}, putEdgeOf("bob", "holds", "key"), addStory("s", `{"slug":"b"}`), DeleteVertex{ID: "viral"}).Effects
	require.False(t, did[0].Deleted || did[3].Deleted)
	require.Zero(t, p.count("ann", "posted"), "the edges of the earlier story")
	p.reclaim()
	prints(t, p.found(Find{Type: "story", Where: `{"slug":"b"}`}), "[s]")
	sound(t, p.Graph, 1)
}

func TestALongerTTLBringsNothingBack(t *testing.T) {
	p := stepped(t)
	start := p.Now()
	p.do(addStory("old", ""), putEdgeOf("ann", "saw", "old"))
	p.Advance(time.Hour)
	p.do(addStory("new", ""), putEdgeOf("ann", "saw", "new"))
	p.redeclare("vertices: {story: {ttl: 0s}}\nedges: {saw: {ttl: 5h}}")
	p.Advance(2 * time.Hour)
	backdated := PutEdge{From: "bob", Type: "saw", To: "new", Time: start}
	refused(t, p.try(backdated).Err, kcv.ErrConflict, "earlier ttl", "job wait")
	for range 2 {
		require.EqualValues(t, 1, p.count("ann", "saw"))
		prints(t, p.found(Find{Type: "story", Scan: true}), "[new]")
		p.check()
		p.finishJobs()
	}
	p.do(backdated)

	p.redeclare("edges: {saw: {ttl: 0s}}")
	p.finishJobs()
	p.Advance(1000 * time.Hour)
	sound(t, p.Graph, 2)
	require.Empty(t, p.cellsWith(func(store string, c kcv.Cell) bool {
		return store == layout.IndexStore && strings.Contains(c.Column, "\x00") && len(c.Key) == 2
	}))
}

func TestATTLCoversWhatWasStoredBeforeIt(t *testing.T) {
	p := stepped(t)
	p.redeclare("vertices: {note: {}}")
	p.do(AddVertex{ID: "brief-note", Type: "note"}, internal(func(d *engine.Draft) (Effect, error) {
		v := d.Vertex("brief-note")
		err := d.SetVertex("of-format-1", v)
		v.Created = 0
		d.Row(layout.Row("of-format-1", layout.VertexRow)).SetData(v.Encode())
		return Effect{}, err
	}))
	p.do(append(edgesTo("brief", "posted", 1200), HideVertex{ID: "fan7"})...)
	p.finishJobs()
	p.Advance(2 * time.Hour)
	p.redeclare("vertices: {note: {ttl: 1h}}\nedges: {posted: {ttl: 1h}}")
	require.Zero(t, p.count("brief", "posted_by"))
	prints(t, p.found(Find{Type: "note", Scan: true}), "[of-format-1]")

	var backup bytes.Buffer // the job goes on from the middle of its first pass
	for _, j := range p.running() {
		ok(t, p.runner.Step(t.Context(), j))
	}
	_, err := p.Backup(t.Context(), &backup)
	ok(t, err)
	_, err = p.Restore(t.Context(), &backup, RestoreOptions{Replace: true})
	ok(t, err)
	p.check()
	p.finishJobs()
	require.Empty(t, p.naming("brief"))
	p.Advance(time.Hour)
	p.reclaim()
	require.Empty(t, p.naming("of-format-1"))
}

func TestACapHoldsInEveryCommit(t *testing.T) {
	p := stepped(t)
	tell := func(i int) Op {
		return PutEdge{From: "ann", Type: "told", To: fmt.Sprint("n", i), Time: time.Unix(int64(i), 0)}
	}
	first := p.do(tell(0))
	require.True(t, p.do(numbered(2000, tell)...).Effects[1999].Trimmed)
	require.Equal(t, map[string]int{"": 1999, "capped": 1997}, p.causes(first))
	require.Zero(t, p.count("n1996", "told_by"))
	sound(t, p.Graph, 3)

	ok(t, p.Update(t.Context(), func(tx *Tx) error {
		ok(t, tx.Write(tell(3000)))
		gone, err := tx.Between(t.Context(), "ann", "told", "n1997")
		require.Empty(t, gone)
		ok(t, tx.Write(DeleteEdge{From: "ann", Type: "told", To: "n3000"}))
		return err
	}).Err)
	sound(t, p.Graph, 2)

	p.redeclare("edges: {told: {keep_newest: 0}}")
	p.do(numbered(1500, tell)...)
	p.redeclare("edges: {told: {keep_newest: 10}}")
	p.check()
	p.finishJobs()
	sound(t, p.Graph, 10)
}

func TestACapKeepsTheLastOfEdgesThatAreAddedAtOnce(t *testing.T) {
	p := stepped(t)
	tell := func(i int) Op { return putEdgeOf("ann", "told", fmt.Sprint("n", i)) }
	kept := func() (ids []string) {
		for e, err := range p.Begin().Edges(t.Context(), List{From: "ann", Type: "told"}) {
			ok(t, err)
			ids = append(ids, e.To)
		}
		return ids
	}
	p.do(numbered(6, tell)...)
	prints(t, kept(), "[n5 n4 n3]")
	p.do(tell(6)) // and the clock has stood still
	prints(t, kept(), "[n6 n5 n4]")
	p.Advance(time.Second)
	p.do(PutEdge{From: "ann", Type: "told", To: "soon", Time: p.Now().Add(time.Hour)})
	p.do(tell(7), tell(8))
	prints(t, kept(), "[soon n8 n7]")
}

func TestADeleteOfALongRangeSparesLaterWrites(t *testing.T) {
	p := stepped(t)
	post := func(i int) Op {
		return PutEdge{From: "ann", Type: "posted", To: fmt.Sprint("p", i), Time: time.Unix(int64(i), 0)}
	}
	p.do(append(numbered(1000, post), HideVertex{ID: "p500"})...)
	p.finishJobs()
	p.Advance(time.Second)
	outcomes := p.router.Submit(t.Context(), Transaction{Ops: []Op{PutEdge{From: "ann", Type: "posted", To: "sooner", Time: time.Unix(200, 0)}}}.prepare(),
		Transaction{Ops: []Op{DeleteEdges{From: "ann", Type: "posted", Low: time.Unix(100, 0), High: time.Unix(899, 0)}}}.prepare(),
		Transaction{Ops: []Op{PutEdge{From: "ann", Type: "posted", To: "later", Time: time.Unix(200, 0)}}}.prepare())
	require.NotEmpty(t, outcomes[1].Effects[0].Job)
	p.do(UpdateEdge{From: "ann", Type: "posted", To: "p300", Props: `{"kept":true}`})
	p.finishJobs()
	p.do(UnhideVertex{ID: "p500"})
	p.finishJobs()
	sound(t, p.Graph, 202)
	require.EqualValues(t, 2, p.count("later", "posted_by")+p.count("p300", "posted_by"))

	replay := post(400).(PutEdge)
	replay.IfNewer = true
	require.False(t, p.do(replay).Effects[0].Created, "the delete is remembered")
	require.Empty(t, p.do(DeleteEdges{From: "ann", Type: "posted"}).Effects[0].Job)
	sound(t, p.Graph, 0)
}
