package graph

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/taograph/taograph/graph/internal/engine"
	"github.com/taograph/taograph/graph/internal/jobs"
	"github.com/taograph/taograph/graph/internal/outbox"
	"github.com/taograph/taograph/graph/internal/schema"
	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
)

// startDrop drops a type, and leaves all the steps of its job to the test.
func (p process) startDrop(name string) (job string) {
	p.t.Helper()
	return p.start(own{schema.DropType(schema.Name{Type: name}, new([]string))})
}

func (p process) rename(name, newName string) {
	p.t.Helper()
	_, err := p.RenameType(p.t.Context(), TypeRename{Type: name, NewName: newName})
	ok(p.t, err)
}

// naming returns the stored cells that have some text anywhere.
func (p process) naming(text string) []string {
	return p.cellsWith(func(_ string, c kcv.Cell) bool { return strings.Contains(c.Key+c.Column+c.Value, text) })
}

func (p process) everything() (lines []string) {
	p.t.Helper()
	for e, err := range p.Elements(p.t.Context()) {
		ok(p.t, err)
		if e.Edge != nil {
			lines = append(lines, e.Edge.From+" "+e.Edge.Type+" "+e.Edge.To)
		} else {
			lines = append(lines, e.Vertex.ID+":"+e.Vertex.Type)
		}
	}
	return lines
}

// manyFollows stores every kind of column that a list can have, under ids that start with "old".
func (p process) manyFollows() {
	large := Props(`{"status":"new","note":"` + strings.Repeat("x", 600) + `"}`)
	p.do(numbered(150, func(i int) Op { return follow(fmt.Sprint("old", i%3), fmt.Sprint("old", 3+i/3)) })...)
	p.do(PutEdge{From: "old0", Type: "follows", To: "old1", Props: large}, DeleteEdge{From: "old0", Type: "follows", To: "old3"})
	p.do(follow("old1", "shy"), HideVertex{ID: "shy"})
	p.finishJobs()
}

func TestADroppedEdgeTypeIsGoneAtOnceAndFreedInSteps(t *testing.T) {
	a, b := twoProcesses(t)
	a.declare("edges: {follows: {ttl: 876000h}}")
	a.manyFollows()
	start := b.do(putEdgeOf("ann", "blocks", "bob"), follow("ann", "old0")).Token
	a.do(follow("bob", "old0"))
	job := a.startDrop("follows")

	refused(t, b.try(follow("ann", "cy")).Err, kcv.ErrInvalid, "unknown edge type")
	refused(t, b.try(putEdgeOf("ann", "followed_by", "cy")).Err, kcv.ErrInvalid, "unknown edge type")
	_, err := a.CancelJob(t.Context(), job)
	refused(t, err, kcv.ErrConflict, "cannot be cancelled")
	b.declare("edges: {follows: {inverse: followed_by}}")
	b.do(follow("ann", "cy"))

	steps := 0
	for ; a.job(job).State == engine.JobRunning; steps++ {
		prints(t, b.count("ann", "follows"), "1")
		prints(t, b.everything(), "[ann blocks bob ann follows cy]")
		prints(t, len(b.held("old0")), "0")
		prints(t, b.check().Edges, "2")
		[]process{a, b}[steps%2].stepBy(job, 11)
	}
	if steps < 5 {
		t.Fatalf("the job took only %d steps", steps)
	}
	prints(t, a.naming("old"), "[]")

	next := b.watcher(start)
	c, _ := nextChangesOf(next)
	prints(t, c, "type_drop follows")
	_, text := nextChanges(next)
	prints(t, text, "assoc_put ann follows cy {}")
}

// nextChangesOf is nextChanges for a commit that drops or renames a type.
func nextChangesOf(next func() Commit) (text string, c Commit) {
	for len(c.Changes) == 0 {
		c = next()
	}
	return strings.TrimSpace(c.Changes[0].Kind + " " + c.Changes[0].Type + " " + c.Changes[0].NewName), c
}

func TestADroppedVertexTypeLeavesItsIDsFreeAndTheirEdges(t *testing.T) {
	a, b := twoProcesses(t)
	a.declare("vertices: {user: {ttl: 876000h}}")
	a.do(numbered(40, func(i int) Op {
		return addUser(fmt.Sprint("old", i), Props(fmt.Sprintf(`{"email":%d,"team":1,"age":2}`, i)))
	})...)
	a.do(addUser("ann", `{"email":"a"}`), addUser("shy", ""), follow("ann", "bob"), AddVertex{ID: "memo", Type: "note"})
	a.do(HideVertex{ID: "shy"})
	a.finishJobs()
	was, err := b.Begin().Vertex(t.Context(), "old0")
	ok(t, err)

	_, err = a.DropType(t.Context(), TypeDrop{Type: "user"})
	refused(t, err, kcv.ErrConflict, "likes", "any")
	a.declare("edges: {likes: {from: any}}")
	job := a.startDrop("user")

	refused(t, b.try(UpdateVertex{ID: "ann", Props: `{"a":1}`}).Err, ErrNotFound)
	_, err = b.Begin().Vertex(t.Context(), "ann")
	refused(t, err, ErrNotFound)
	b.declare("vertices: {user: {indexes: [{name: by_email, on: [email], unique: true}]}}")
	prints(t, b.found(Find{Type: "user", Scan: true}), "[]")
	b.do(addUser("ann", `{"email":1}`), UnhideVertex{ID: "shy"})
	for a.job(job).State == engine.JobRunning {
		prints(t, b.everything(), "[ann:user memo:note ann follows bob]")
		prints(t, b.check().Vertices, "2")
		a.stepBy(job, 25)
	}
	a.finishJobs()
	prints(t, a.naming("old"), "[]")
	prints(t, b.found(Find{Type: "user", Scan: true}), "[ann]")

	b.do(addUser("old0", ""))
	now, err := b.Begin().Vertex(t.Context(), "old0")
	ok(t, err)
	prints(t, now.Version > was.Version, "true")
}

func TestAPurgeFreesWhatDroppedTypesHoldOfItsID(t *testing.T) {
	a, b := twoProcesses(t)
	a.declare("edges: {likes: {from: any}}")
	a.manyFollows()
	a.do(addUser("secret", `{"email":"x","age":1}`), follow("old0", "secret"), putEdgeOf("ann", "viewed", "secret"))
	a.startDrop("user")
	a.startDrop("viewed")
	a.stepBy(a.startDrop("follows"), 2)
	purge := b.start(PurgeVertex{ID: "secret"})
	for b.job(purge).State == engine.JobRunning {
		if err := b.runner.Step(t.Context(), b.job(purge)); err != nil {
			refused(t, err, jobs.ErrJobMoved)
		}
	}
	prints(t, a.naming("secret"), "[]")
}

func TestABackupLeavesOutDroppedTypes(t *testing.T) {
	a, b := twoProcesses(t)
	a.declare("edges: {likes: {from: any}}")
	a.manyFollows()
	a.do(addUser("ann", `{"email":"old"}`), putEdgeOf("ann", "blocks", "bob"))
	a.startDrop("user")
	a.stepBy(a.startDrop("follows"), 3)
	var file bytes.Buffer
	_, err := a.Backup(t.Context(), &file)
	ok(t, err)
	_, err = b.Restore(t.Context(), &file, RestoreOptions{Replace: true})
	ok(t, err)
	prints(t, b.cellsWith(func(store string, c kcv.Cell) bool {
		return store != layout.SystemRows && strings.Contains(c.Key+c.Value, "old")
	}), "[]")
	prints(t, len(b.running()), "2")
	b.finishJobs()
	prints(t, a.everything(), "[ann blocks bob]")
}

func TestADropEndsTheWorkOnItsType(t *testing.T) {
	a, b := twoProcesses(t)
	a.declare("edges: {follows: {ttl: 876000h}}")
	a.manyFollows()
	extension := a.parse("edges: {follows: {filters: [rank], properties: {rank: {type: int}}}}").extension()
	a.do(own{extension})
	hide := a.job(a.start(HideVertex{ID: "old0"}))
	planned, err := b.runner.PlanStep(t.Context(), hide, jobs.StepOps)
	ok(t, err)
	load, err := a.BeginLoad(t.Context(), LoadBegin{Type: "blocks", Edges: 1_000_000})
	ok(t, err)

	a.startDrop("follows")
	a.startDrop("blocks")
	for _, id := range extension.Jobs {
		prints(t, a.job(id).State+": "+a.job(id).Reason, "cancelled: its type was dropped")
	}
	refused(t, b.runner.CommitStep(t.Context(), hide, planned...), jobs.ErrJobMoved)
	_, err = b.EndLoad(t.Context(), LoadEnd{Job: load.Job})
	refused(t, err, kcv.ErrConflict, "dropped")
	a.finishJobs()
	prints(t, a.naming("old1"), "[]")
}

func TestSwappedNamesMeanTheirNewTypesInEveryProcess(t *testing.T) {
	a, b := twoProcesses(t)
	start := b.do(addUser("ann", `{"email":"a"}`)).Token
	b.do(follow("ann", "bob"), putEdgeOf("ann", "blocks", "cy"))
	stalled := b.watcher(start)
	stalled()
	_, text := nextChanges(b.watcher(start)) // which leaves that record in the feed
	prints(t, text, "assoc_put ann follows bob {}; assoc_put ann blocks cy {}")
	open := b.Begin()
	_, err := open.Count(t.Context(), List{From: "ann", Type: "follows"})
	ok(t, err)

	for _, names := range [][2]string{{"follows", "x"}, {"blocks", "follows"}, {"x", "blocks"}, {"followed_by", "blocked_by"}, {"user", "person"}} {
		a.rename(names[0], names[1])
	}
	_, err = b.Seek(t.Context(), "user", "by_email", Span{Values: []string{"a"}})
	refused(t, err, kcv.ErrInvalid, "unknown vertex type")
	refused(t, open.Commit(t.Context()).Err, kcv.ErrConflict)
	b.do(follow("ann", "dan"))
	prints(t, []int64{b.count("ann", "follows"), b.count("ann", "blocks"), b.count("bob", "blocked_by")}, "[2 1 1]")
	prints(t, b.found(Find{Type: "person", Where: `{"email":"a"}`}), "[ann]")

	next := b.watcher(start)
	_, text = nextChanges(next)
	prints(t, text, "assoc_put ann blocks bob {}; assoc_put ann follows cy {}")
	text, _ = nextChangesOf(next)
	prints(t, text, "type_rename follows x")
}

func TestWhatCannotBeDroppedOrRenamed(t *testing.T) {
	p := social(t)
	p.declare(`{vertices: {paid: {}, catalog.note: {}, import.mysql: {}}, edges: {catalog/audit: {one_way: true}, import.mysql/graph-only: {}}}`)
	drop := func(name, kind string) error {
		_, err := p.DropType(t.Context(), TypeDrop{name, kind})
		return err
	}
	rename := func(name, newName string) error {
		_, err := p.RenameType(t.Context(), TypeRename{Type: name, NewName: newName})
		return err
	}
	for _, reserved := range []string{"catalog.note", "import.mysql", "catalog/audit", "import.mysql/graph-only"} {
		refused(t, drop(reserved, ""), fault.Forbidden, "reserved")
		refused(t, rename(reserved, "mine"), fault.Forbidden, "reserved")
	}
	refused(t, rename("note", "catalog.entity"), fault.Forbidden, "reserved")
	refused(t, rename("followed_by", "catalog.mine"), fault.Forbidden, "reserved")
	refused(t, rename("blocks", "followed_by"), kcv.ErrConflict, "already")
	refused(t, rename("note", "user"), kcv.ErrConflict, "already")
	refused(t, rename("note", ""), kcv.ErrInvalid, "new_name")
	refused(t, drop("", ""), kcv.ErrInvalid, "type is missing")
	refused(t, drop("folows", ""), ErrNotFound, "folows")
	refused(t, drop("user", "edge"), ErrNotFound, "no edge type")
	refused(t, drop("user", "object"), kcv.ErrInvalid, "vertex, edge")
	refused(t, drop("followed_by", ""), kcv.ErrInvalid, "drop follows")
	refused(t, drop("paid", ""), kcv.ErrInvalid, "kind")
	ok(t, drop("paid", "vertex"))
	p.do(putEdgeOf("a", "paid", "b"))
}

func TestTheImportersStateFollowsItsType(t *testing.T) {
	p := social(t)
	p.declare("vertices: {import.mysql: {}}")
	const cutOver = "import.mysql/graph-only"
	p.do(AddVertex{ID: "import.mysql/followed_by", Type: "import.mysql", Props: `{"t":1}`},
		putEdgeOf(cutOver+"/follows", cutOver, cutOver+"/follows/1f"))
	p.rename("follows", "likes2")
	p.rename("followed_by", "liked_by")
	prints(t, p.everything(), "[import.mysql/liked_by:import.mysql "+cutOver+"/likes2 "+cutOver+" "+cutOver+"/likes2/1f]")
	_, err := p.DropType(t.Context(), TypeDrop{Type: "likes2"})
	ok(t, err)
	prints(t, p.everything(), "[]")
	p.check()
}

func TestADropLeavesNothingInAnyDatabase(t *testing.T) {
	s := newSpread(t)
	_, err := s.applied("edges: {sells: {inverse: sold_by, databases: [0, 1], ttl: 1h, tombstones: 1h, rankings: [{list: sold_by}]}}")
	ok(t, err)
	s.writeEach(numbered(600, func(i int) Op { return putEdgeOf(fmt.Sprint("old", i), "sells", fmt.Sprint("old", i%7)) })...)
	s.writeEach(DeleteEdge{From: "old8", Type: "sells", To: "old1"})
	_, err = s.Top(t.Context(), Top{Type: "sold_by"})
	ok(t, err)
	s.ranker.Stop()
	job := s.startDrop("sells")
	for s.job(job).State == engine.JobRunning {
		s.check()
		s.stepBy(job, 300)
	}
	s.requireNoTraceOf("old")
}

func TestARelayLosesNoHalfWhenATypeIsDroppedInTheMiddleOfARecord(t *testing.T) {
	s := newSpread(t)
	s.declare("edges: {sells: {inverse: sold_by, databases: [0, 1]}}")
	ids := map[int]string{}
	for i := 0; len(ids) < 2; i++ {
		ids[s.parts.First.Schema.Get().Edges[0].Database(fmt.Sprint(i))] = fmt.Sprint(i) // of buys
	}
	before, err := s.db().Head(t.Context())
	ok(t, err)
	both := Transaction{Ops: []Op{putEdgeOf(ids[0], "buys", ids[1]), putEdgeOf(ids[0], "sells", ids[1])}}
	ok(t, s.parts.First.Committer.Submit(t.Context(), both.prepare())[0].Err) // which delivers nothing
	_, err = s.databases.dbs[1].Update(t.Context(), func(tx *kcv.Tx) error {
		halfway := kcv.Entry{Column: "0", Value: fmt.Sprintf(`{"after":%q,"done":1}`, before.Token())}
		return tx.Mutate(kcv.Mutation{Row: outbox.CursorsRow, Put: []kcv.Entry{halfway}})
	})
	ok(t, err)
	s.startDrop("buys")
	s.finishJobs()
	prints(t, s.check().Edges, "1")
}

func TestTypesAreCheckedAndDroppedDuringAnUpgrade(t *testing.T) {
	s := newSpread(t)
	s.do(addUser("old", ""), addUser("ann", `{"age":"ten"}`), AddVertex{ID: "memo", Type: "note"})
	s.bury("old")
	s.downgrade()
	_, err := s.applied("vertices: {user: {properties: {age: {type: int}}}}")
	refused(t, err, kcv.ErrConflict, `"ann"`)
	for _, name := range []string{"user", "follows", "friend", "buys"} {
		s.stepBy(s.startDrop(name), 2)
	}
	s.finishJobs()
	s.requireNoTraceOf("old")
	prints(t, s.everything(), "[memo:note]")
}

func TestCheckFindsADropWithoutItsJob(t *testing.T) {
	s := newSpread(t)
	job := s.startDrop("follows")
	s.deleteColumns(func(_ string, c kcv.Cell) bool { return c.Column == engine.RunningPrefix+job })
	report, err := s.Check(t.Context())
	ok(t, err)
	prints(t, report.Problems, "[the schema waits for the job "+job+", which is not running]")
}

func TestAnIDStaysHiddenWhenTheTypeOfItsObjectIsDropped(t *testing.T) {
	o := embeddedOwner(t, 1)
	o.posts("ann", "p1", "ann wrote p1")
	o.run(HideVertex{ID: "ann"})
	o.do(own{schema.DropType(schema.Name{Type: "post"}, new([]string))})
	o.check()
	o.finishJobs()
	o.check()
	refused(t, o.try(putEdgeOf("p1", "likes", "bob")).Err, kcv.ErrConflict, "hidden")
	o.run(UnhideVertex{ID: "ann"})
	sound(t, o.Graph, 1)
}
