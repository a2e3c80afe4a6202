package graph

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/taograph/taograph/graph/internal/engine"
	"github.com/taograph/taograph/graph/internal/index"
	"github.com/taograph/taograph/graph/internal/jobs"
	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/kcv"
)

// severalSteps is a number of vertices or edges that takes a job three steps.
const severalSteps = 2*jobs.StepOps + 100

// declare is ApplySchema without the first steps of the jobs that it returns.
func (p process) declare(schema string) []string {
	p.t.Helper()
	op := p.parse(schema).extension()
	p.do(own{op})
	return op.Jobs
}

func addNote(i, serial int) Op {
	return AddVertex{ID: fmt.Sprint("n", i), Type: "note", Props: Props(fmt.Sprintf(`{"serial":%d}`, serial)), Replace: true}
}

const serialIndex = `vertices: {note: {indexes: [{name: by_serial, on: [serial], unique: true, ordered: true}]}}`

// stepAmidWrites takes every step of a job in a, while b writes before and during each.
func stepAmidWrites(a, b process, id string, write func(b process) error) {
	a.t.Helper()
	for j := a.job(id); j.State == engine.JobRunning; j = a.job(id) {
		ok(a.t, write(b))
		written := make(chan error)
		go func() { written <- write(b) }()
		stepped := a.runner.Step(a.t.Context(), j)
		ok(a.t, <-written)
		ok(a.t, stepped)
	}
	prints(a.t, a.job(id).State, "done")
}

func TestIndexIsBuiltUnderWrites(t *testing.T) {
	a, b := twoProcesses(t)
	serials := map[int]int{}
	a.do(numbered(severalSteps, func(i int) Op { serials[i] = i; return addNote(i, i) })...)
	var id string
	next, random := severalSteps, rand.New(rand.NewPCG(1, 2))
	ours, err := b.overtaken(Transaction{Ops: []Op{addNote(-1, -1)}}.prepare(), func() error {
		op := a.parse(serialIndex).extension()
		if err := a.try(own{op}).Err; err != nil {
			return err
		}
		id = op.Jobs[0]
		return a.runner.Step(t.Context(), a.job(id)) // past the id that b is adding under the old schema
	})
	ok(t, ours.Err)
	ok(t, err)
	serials[-1] = -1
	all := Find{Type: "note", OrderBy: "serial", Limit: 6000}
	_, err = b.Find(t.Context(), all)
	refused(t, err, kcv.ErrConflict, "still being built", id)

	stepAmidWrites(a, b, id, func(b process) error {
		return b.try(numbered(60, func(int) Op {
			i := random.IntN(severalSteps + 100)
			next++
			if next%3 == 0 {
				delete(serials, i)
				return DeleteVertex{ID: fmt.Sprint("n", i)}
			}
			serials[i] = next
			return addNote(i, next)
		})...).Err
	})
	var want []string
	for _, i := range slices.SortedFunc(maps.Keys(serials), func(i, j int) int { return serials[i] - serials[j] }) {
		want = append(want, fmt.Sprint("n", i))
	}
	prints(t, b.found(all), fmt.Sprint(want))
	refused(t, b.try(addNote(-2, -1)).Err, kcv.ErrConflict, "unique")
}

func blockOf(i, level int) Op {
	return PutEdge{From: fmt.Sprint("u", i%40), Type: "blocks", To: fmt.Sprint("v", i/40), Time: time.Unix(int64(level), 0), Props: Props(fmt.Sprintf(`{"level":%d}`, level))}
}

const levelFilter = `edges: {blocks: {filters: [level]}}`

func TestFilterIsBuiltUnderWrites(t *testing.T) {
	a, b := twoProcesses(t)
	levels := map[int]int{}
	a.do(numbered(severalSteps, func(i int) Op { levels[i] = i % 3; return blockOf(i, i%3) })...)
	a.do(HideVertex{ID: "u7"})
	a.finishJobs()
	id, random := a.declare(levelFilter)[0], rand.New(rand.NewPCG(3, 4))
	ok(t, a.runner.Step(t.Context(), a.job(id)))
	ok(t, b.Write(t.Context(), UnhideVertex{ID: "u7"}).Err)
	_, err := b.Begin().Count(t.Context(), List{From: "u0", Type: "blocks", Where: `{"level":1}`})
	refused(t, err, kcv.ErrConflict, "still being built", id)

	stepAmidWrites(a, b, id, func(b process) error {
		return b.try(numbered(100, func(n int) Op {
			i := random.IntN(severalSteps + 400)
			if n%3 == 0 {
				delete(levels, i)
				return DeleteEdge{From: fmt.Sprint("u", i%40), Type: "blocks", To: fmt.Sprint("v", i/40)}
			}
			levels[i] = random.IntN(3)
			return blockOf(i, levels[i])
		})...).Err
	})
	var want [40]int
	for i, level := range levels {
		want[i%40] += level % 2
	}
	for u := range want {
		n, err := b.Begin().Count(t.Context(), List{From: fmt.Sprint("u", u), Type: "blocks", Where: `{"level":1}`})
		ok(t, err)
		prints(t, n, fmt.Sprint(want[u]))
	}
}

// indexCells returns the cells of the indexes and filters that were declared.
func (p process) indexCells() []string {
	ofTypes := map[string]bool{}
	for _, v := range p.parts.First.Schema.Get().Labels {
		ofTypes[index.TypeRow(v.ID).Key] = true
	}
	return p.cellsWith(func(store string, c kcv.Cell) bool {
		return (store == layout.IndexStore && !ofTypes[c.Key]) || (store == layout.EdgeStore && list.Cell(c).Filter() != 0)
	})
}

func TestBuildFailsWithItsReasonAndLeavesNothing(t *testing.T) {
	for name, c := range map[string]struct {
		data         []Op
		schema, says string
	}{
		"duplicate": {append(numbered(jobs.StepOps+50, func(i int) Op { return addNote(i, i) }), addNote(9999, 0)), serialIndex, `"n9999" has the same serial as "n0"`},
		"array":     {[]Op{PutEdge{From: "a", Type: "blocks", To: "b", Props: `{"level":[1]}`}}, levelFilter, "must be one string"},
		"hidden":    {[]Op{PutEdge{From: "a", Type: "blocks", To: "b", Props: `{"level":[1]}`}, HideVertex{ID: "b"}}, levelFilter, "must be one string"},
	} {
		t.Run(name, func(t *testing.T) {
			a, b := twoProcesses(t)
			a.do(c.data...)
			a.finishJobs()
			id := a.declare(c.schema)[0]
			b.finishJobs()
			if j := a.job(id); j.State != engine.JobFailed || !strings.Contains(j.Reason, c.says) {
				t.Fatalf("the job ended as %+v", j)
			}
			prints(t, len(a.indexCells()), "0")
			_, err := a.ApplySchema(t.Context(), a.parse(c.schema))
			refused(t, err, kcv.ErrConflict, c.says)
		})
	}
}

func TestDropAndCancelFreeTheSpace(t *testing.T) {
	for _, c := range []struct {
		owner, index, schema string
		item                 func(i, value int) Op
		stepCells            int // the fewest that a step of the build leaves
	}{{"note", "by_serial", serialIndex, addNote, jobs.StepOps}, {"blocks", "level", levelFilter, blockOf, 30}} {
		t.Run(c.index, func(t *testing.T) {
			a, b := twoProcesses(t)
			ctx := t.Context()
			a.do(numbered(jobs.StepOps+50, func(i int) Op { return c.item(i, i) })...)
			for _, cancel := range []bool{true, false} {
				id := a.declare(c.schema)[0]
				ok(t, a.runner.Step(ctx, a.job(id)))
				prints(t, len(a.indexCells()) >= c.stepCells, "true")
				stale := a.job(id)
				if cancel {
					j, err := b.CancelJob(ctx, id)
					prints(t, []any{j.State, err}, "[cancelled <nil>]")
					refused(t, a.runner.Step(ctx, stale), jobs.ErrJobMoved)
				} else {
					a.finishJobs()
					ok(t, b.DropIndex(ctx, c.owner, c.index))
				}
				a.do(c.item(0, -1), c.item(0, 0))
				b.finishJobs()
				prints(t, len(a.indexCells()), "0")
				_, err := b.CancelJob(ctx, id)
				refused(t, err, kcv.ErrConflict, "ended already")
			}
		})
	}
}

func TestJobGoesOnAfterItsProcessCloses(t *testing.T) {
	a, b := twoProcesses(t)
	b.do(fansOf("star", severalSteps)...)
	id := b.start(DeleteVertex{ID: "star"})
	ok(t, b.runner.Step(t.Context(), b.job(id)))
	b.Close()
	deleted := int(a.job(id).Changed) // a step ends with a whole block
	prints(t, []any{deleted / jobs.StepOps, a.count("star", "followed_by")}, fmt.Sprint([]any{1, severalSteps - deleted}))
	refused(t, a.try(addUser("star", "")).Err, kcv.ErrConflict, id)
	_, err := a.CancelJob(t.Context(), id)
	refused(t, err, kcv.ErrConflict, "cannot be cancelled")

	startProcess(t, a.url)
	j, err := a.WaitJob(t.Context(), id)
	prints(t, []any{j.State, j.Changed, err, a.check().Edges}, fmt.Sprint([]any{JobDone, severalSteps, nil, 0}))
	a.do(addUser("star", ""))
}

func TestTwoRunnersTakeEachStepOnce(t *testing.T) {
	a, b := twoProcesses(t)
	a.do(fansOf("star", severalSteps)...)
	id := a.start(HideVertex{ID: "star"})
	for j := a.job(id); j.State == engine.JobRunning; j = a.job(id) {
		var first, second error
		var both sync.WaitGroup
		both.Go(func() { first = a.runner.Step(t.Context(), j) })
		both.Go(func() { second = b.runner.Step(t.Context(), j) })
		both.Wait()
		oneConflicts(t, first, second)
	}
	prints(t, []any{a.job(id).Changed, a.check().Edges}, fmt.Sprint([]any{severalSteps, 0}))
}

// Two ids share so many edges that their jobs take several steps, between which calls on either come.
func TestJobsOfAdjacentIDsInterleave(t *testing.T) {
	const shared = jobs.StepOps + 100
	for script, survive := range map[string]bool{
		"hide:x x hide:y unhide:x y x unhide:y y":     true,
		"hide:x x x unhide:x x hide:y y x y unhide:y": true,
		"hide:y y cancel:y hide:x y x cancel:x":       true,
		"hide:x x x unhide:x x delete:y y x":          false,
		"delete:x x hide:y y y unhide:y y x":          false,
		"hide:x x hide:y purge:x x y unhide:y":        false,
	} {
		t.Run(script, func(t *testing.T) {
			a, b := twoProcesses(t)
			a.do(append(numbered(shared, func(int) Op { return putEdgeOf("x", "paid", "y") }),
				putEdgeOf("x", "friend", "y"), putEdgeOf("y", "viewed", "x"), follow("y", "x"), follow("p", "q"))...)
			edges := func() (all []Edge) {
				for e, err := range a.Elements(t.Context()) {
					ok(t, err)
					all = append(all, *e.Edge)
				}
				return all
			}
			want, jobs := edges(), map[string]string{}
			for i, word := range strings.Fields(script) {
				p := []process{a, b}[i%2]
				switch call, id, _ := strings.Cut(word, ":"); call {
				case "x", "y":
					if j := p.job(jobs[call]); j.State == engine.JobRunning {
						ok(t, p.runner.Step(t.Context(), j))
					}
				case "cancel":
					_, err := p.CancelJob(t.Context(), jobs[id])
					ok(t, err)
				default:
					jobs[id] = p.start(map[string]Op{"hide": HideVertex{id}, "unhide": UnhideVertex{id}, "delete": DeleteVertex{id}, "purge": PurgeVertex{id}}[call])
				}
			}
			b.finishJobs()
			if !survive {
				want = want[:1]
			}
			prints(t, slices.Equal(edges(), want), "true")
			for _, id := range []string{"x", "y"} {
				prints(t, slices.ContainsFunc(a.held(id), func(e Element) bool { return e.Hidden }), "false")
			}
			set, err := a.parts.First.Schema.Reload(t.Context())
			ok(t, err)
			prints(t, set.Marks, "0")
		})
	}
}

// entangle stores an id in every way that there is.
func (p process) entangle(id string) {
	p.do(append(fansOf(id, 20), addUser(id, `{"email":"e","team":"red","age":3}`),
		putEdgeOf(id, "friend", "a"), putEdgeOf(id, "blocks", id), putEdgeOf(id, "viewed", "a"), putEdgeOf("a", "viewed", id), putEdgeOf("away", "viewed", id),
		DeleteEdge{From: "a", Type: "follows", To: id}, DeleteEdge{From: id, Type: "follows", To: "a"},
		follow("a", "b"), putEdgeOf("a", "viewed", "b"), DeleteEdge{From: "b", Type: "follows", To: "a"}, HideVertex{ID: "away"})...)
	p.finishJobs()
}

func TestHeldGivesEachThingOnce(t *testing.T) {
	a, _ := twoProcesses(t)
	a.entangle("me")
	var got []string
	for _, e := range a.held("me") {
		if e.Vertex != nil {
			got = append(got, e.Vertex.Type)
		} else if !strings.HasPrefix(e.Edge.From, "fan") {
			got = append(got, fmt.Sprint(e.Edge.From, " ", e.Edge.Type, " ", e.Edge.To, " ", e.Hidden, e.Deleted))
		}
	}
	slices.Sort(got)
	prints(t, strings.Join(got, "; "), "a follows me false true; a viewed me false false; away viewed me true false; "+
		"me blocks me false false; me follows a false true; me friend a false false; me viewed a false false; user")
	prints(t, len(a.held("me"))-len(got), "20")
}

func TestPurgeLeavesNoByteOfTheID(t *testing.T) {
	a, b := twoProcesses(t)
	const id = "forget-me"
	a.entangle(id)
	a.do(addUser("twin", `{"team":"red"}`))
	a.declare(`vertices: {user: {indexes: [{name: one_a_team, on: [team], unique: true}]}}`) // fails, and names the id
	a.do(HideVertex{ID: id}, UnhideVertex{ID: id})
	a.finishJobs()
	rows := []kcv.Query{{Row: layout.Row(id, layout.VertexRow)}}
	for edgeType := range a.parts.First.Schema.Get().LastID {
		rows = append(rows, kcv.Query{Row: layout.Row(id, layout.In(edgeType+1))})
	}
	before, err := a.db().Read(t.Context(), rows...)
	ok(t, err)

	prints(t, b.Write(t.Context(), PurgeVertex{ID: id}).Effects[0], fmt.Sprint(Effect{Deleted: true}))
	prints(t, a.cellsWith(func(_ string, c kcv.Cell) bool { return strings.Contains(c.Key+c.Column+c.Value, id) }), "[]")
	prints(t, a.check(), "{1 2 []}")

	a.do(append(fansOf(id, 1), addUser(id, `{"email":"e"}`))...)
	after, err := a.db().Read(t.Context(), rows...)
	ok(t, err)
	for i := range rows {
		if was, now := before[i].Header.Version, after[i].Header.Version; now != 0 && now <= was {
			t.Errorf("the row %q went from version %d to %d", rows[i].Key, was, now)
		}
	}
}

func TestFilterDroppedDuringAStepOfAPurge(t *testing.T) {
	a, b := twoProcesses(t)
	a.do(fansOf("star", 20)...)
	j := a.job(a.start(PurgeVertex{ID: "star"}))
	ops, err := a.runner.PlanStep(t.Context(), j, jobs.StepOps)
	ok(t, err)
	b.do(internal(func(d *engine.Draft) (Effect, error) {
		side, err := d.Schema.Side("follows")
		return Effect{Job: d.DropIndex(side.Filters[0].ID, "follows.status", engine.JobCancelled, "")}, err
	}))
	refused(t, a.runner.CommitStep(t.Context(), j, ops...), jobs.ErrJobMoved)
	b.finishJobs()
	prints(t, a.cellsWith(func(_ string, c kcv.Cell) bool { return strings.Contains(c.Key, "star") }), "[]")
}

func TestSweepRemovesOnlyWhatHasExpired(t *testing.T) {
	a, b := twoProcesses(t)
	ok(t, a.WriteEach(t.Context(), []Transaction{{RequestID: "r", Ops: []Op{
		follow("a", "kept"), DeleteEdge{From: "a", Type: "follows", To: "gone"}, HideVertex{ID: "h"},
	}}})[0].Err)
	for i, after := range []time.Duration{0, 2 * time.Hour, engine.RequestLifetime + time.Hour, jobs.Lifetime + time.Hour} {
		b.sweepAt(time.Now().Add(after))
		left := a.cellsWith(func(_ string, c kcv.Cell) bool { return c.Column != "" && c.Key != engine.MarksRow.Key })
		prints(t, len(left), []string{"4", "2", "1", "0"}[i]) // the tombstone has two copies
	}
	prints(t, a.check().Edges, "1")
	refused(t, a.try(follow("a", "h")).Err, kcv.ErrConflict, "hidden")
	prints(t, a.Write(t.Context(), HideVertex{ID: "h"}, UnhideVertex{ID: "h"}).Effects, fmt.Sprint([]Effect{{}, {}}))
}
