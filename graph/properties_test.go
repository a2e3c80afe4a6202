package graph

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/taograph/taograph/graph/internal/engine"
	"github.com/taograph/taograph/kcv"
)

func (p process) applied(schema string) ([]string, error) {
	p.t.Helper()
	return p.ApplySchema(p.t.Context(), p.parse(schema))
}

func (p process) stored() Schema {
	p.t.Helper()
	s, err := p.Schema(p.t.Context())
	ok(p.t, err)
	return s
}

func TestDeclaringAPropertyChecksWhatIsStored(t *testing.T) {
	p := social(t)
	large := Props(`{"pad":"` + strings.Repeat("x", 600) + `","big":"no"}`)
	p.do(fansOf("star", 60)...)
	p.do(numbered(60, func(i int) Op { return follow("ann", fmt.Sprint(i)) })...)
	p.do(addUser("ann", `{"age":"ten","n":1}`), addUser("shy", `{"n":1.5}`), AddVertex{ID: "memo", Type: "note", Props: `{"name":1}`},
		PutEdge{From: "ann", Type: "follows", To: "old", Time: time.UnixMicro(1), Props: large},
		PutEdge{From: "bob", Type: "viewed", To: "shy", Props: `{"n":"x"}`},
		PutEdge{From: "z", Type: "friend", To: "y", Props: `{"tags":[1,1]}`})
	p.do(numbered(60, func(i int) Op { return follow("ann", fmt.Sprint("later", i)) })...)
	ok(t, p.Write(t.Context(), HideVertex{ID: "shy"}).Err)

	before := fmt.Sprint(p.stored())
	for schema, fault := range map[string]string{
		"vertices: {user: {properties: {age: {type: int}}}}":                                    `object "ann"`,
		"vertices: {user: {properties: {n: {type: int}}}}":                                      `object "shy"`,
		"vertices: {user: {properties: {age: {type: string, required: true}}}}":                 `object "shy"`,
		"edges: {follows: {properties: {big: {type: bool}}}}":                                   `from "ann" to "old"`,
		"edges: {viewed: {one_way: true, properties: {n: {type: int}}}}":                        `from "bob" to "shy"`,
		"edges: {friend: {symmetric: true, properties: {tags: {type: int, cardinality: set}}}}": `from "y" to "z"`,
	} {
		_, err := p.applied(schema)
		refused(t, err, kcv.ErrConflict, fault, "put back")
		prints(t, p.stored(), before)
	}
	p.do(UpdateVertex{ID: "ann", Props: `{"a":1}`})

	changes, err := p.applied("vertices: {user: {properties: {n: {type: float, required: true}, name: {type: string}}}}")
	ok(t, err)
	prints(t, changes, "[declared the property user.n declared the property user.name]")
	_, err = p.applied("vertices: {user: {properties: {n: {type: int}}}}")
	refused(t, err, kcv.ErrConflict, `"shy"`)
	prints(t, p.stored().Vertices["user"].Properties["n"], "{float  true}")

	changes, err = p.applied("vertices: {user: {properties: {n: {type: any}, never: {type: any}}}}")
	ok(t, err)
	prints(t, changes, "[removed the property user.n]")
	p.do(addUser("bob", `{"n":"free"}`))
	p.check()
}

func TestAVertexTypesCheckReadsOnlyThatType(t *testing.T) {
	a, b := twoProcesses(t)
	a.do(fansOf("star", 100)...)
	a.do(numbered(70, func(i int) Op { return addUser(fmt.Sprint(i), `{"n":1}`) })...)
	job := a.declare("vertices: {user: {properties: {n: {type: int}}}}")[0]
	refused(t, b.try(addUser("late", `{"n":"x"}`)).Err, kcv.ErrInvalid, "must be a single int")
	b.finishJobs()
	prints(t, fmt.Sprint(a.job(job).State, " ", a.job(job).Scanned), "done 70")

	changes, err := a.applied("vertices: {user: {properties: {n: {type: float}}}}") // which every int is
	ok(t, err)
	prints(t, changes, "[changed the property user.n]")
	all, err := a.Jobs(t.Context())
	ok(t, err)
	prints(t, len(all), "1")
}

func TestWritesDuringACheckFitWhicheverDeclarationStays(t *testing.T) {
	a, b := twoProcesses(t)
	a.declare("vertices: {note: {properties: {n: {type: string}, m: {type: int, required: true}}}}")
	a.finishJobs()
	first := a.declare("vertices: {note: {properties: {n: {type: int}, m: {type: int}}}}")[0]
	refused(t, b.try(AddVertex{Type: "note", Props: `{"n":1}`}).Err, kcv.ErrInvalid, "earlier declaration", first)
	b.do(AddVertex{Type: "note"})

	second := a.declare("vertices: {note: {properties: {k: {type: bool}}}}")[0]
	prints(t, a.job(first).State, "cancelled")
	_, err := b.CancelJob(t.Context(), second)
	ok(t, err)
	prints(t, a.stored().Vertices["note"].Properties, "map[m:{int  false} n:{string  false}]")
}

func TestACheckMeetsAnEdgeThatIsUnhiddenBehindIt(t *testing.T) {
	a, b := twoProcesses(t)
	bad := func(from, to string) Op { return PutEdge{From: from, Type: "blocks", To: to, Props: `{"n":"x"}`} }
	a.do(bad("a", "gone"), bad("b", "shy"), putEdgeOf("c", "blocks", "d"))
	a.do(HideVertex{ID: "shy"})
	a.finishJobs()
	job := a.declare("edges: {blocks: {properties: {n: {type: int}}}}")[0]

	// The first step reads a's list, and the edge at fault there is deleted before it commits.
	j := a.job(job)
	ops, err := a.runner.PlanStep(t.Context(), j, 1)
	ok(t, err)
	b.do(DeleteEdge{From: "a", Type: "blocks", To: "gone"})
	ok(t, a.runner.CommitStep(t.Context(), j, ops...))
	// Then the job is put between b's list and its parked one.
	j = a.job(job)
	j.Key = append(j.Key, 0)
	a.do(internal(func(d *engine.Draft) (Effect, error) { d.SaveJob(j); return Effect{}, nil }))
	ok(t, b.Write(t.Context(), UnhideVertex{ID: "shy"}).Err)

	a.finishJobs()
	prints(t, a.job(job).State, "failed")
	prints(t, strings.Contains(a.job(job).Reason, `from "b" to "shy"`), "true")
}

func TestRulesOfAnEdgeTypeCanOnlyBeRelaxed(t *testing.T) {
	p := social(t)
	p.declare("edges: {wed: {multiplicity: one_to_one}}")
	p.do(putEdgeOf("a", "owns", "x"), putEdgeOf("a", "wed", "b"))
	changes, err := p.applied("edges: {owns: {multiplicity: simple}, likes: {from: any, to: any}, wed: {multiplicity: one_to_many}}")
	ok(t, err)
	prints(t, strings.Join(changes, "; "), "let likes edges leave any id; let likes edges reach any id; "+
		"relaxed the multiplicity of owns to simple; relaxed the multiplicity of wed to one_to_many")
	p.do(putEdgeOf("b", "owns", "x"), putEdgeOf("a", "likes", "b"), putEdgeOf("a", "wed", "c"))
	refused(t, p.try(putEdgeOf("z", "wed", "c")).Err, kcv.ErrConflict, "one_to_many")
	for _, stricter := range []string{
		"owns: {multiplicity: one_to_many}", "owns: {multiplicity: multi}", "paid: {multiplicity: simple}",
		"wed: {multiplicity: many_to_one}", "likes: {from: user}",
	} {
		_, err := p.applied("edges: {" + stricter + "}")
		refused(t, err, kcv.ErrConflict, "cannot become")
	}
	p.check()
}

func TestTombstonesOutlastTheirSettingUntilTheyAreSwept(t *testing.T) {
	a, b := twoProcesses(t)
	a.do(follow("a", "swept"), follow("a", "purged"))
	a.do(DeleteEdge{From: "a", Type: "follows", To: "swept"}, DeleteEdge{From: "a", Type: "follows", To: "purged"})
	changes, err := a.applied("edges: {follows: {tombstones: 0}}")
	ok(t, err)
	prints(t, changes, "[removed tombstones from follows]")
	b.do(follow("a", "b"), DeleteEdge{From: "a", Type: "follows", To: "b"})
	prints(t, len(b.held("a")), "2")

	ok(t, b.Write(t.Context(), PurgeVertex{ID: "purged"}).Err)
	prints(t, a.naming("purged"), "[]")
	state, err := b.runner.ReadSweep(t.Context())
	ok(t, err)
	ok(t, b.runner.Sweep(t.Context(), state, time.Now().Add(2*time.Hour)))
	prints(t, len(b.held("a")), "0")
}
