package graph

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/graph/internal/engine"
	"github.com/taograph/taograph/graph/internal/jobs"
	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/internal/valid"
	"github.com/taograph/taograph/kcv"
)

var ownedIDs = flag.Int("owned-ids", 1100, "the posts of one user, and the links of a chain; try 100000, with -v -timeout 1h")

// call makes a call as a user does, and requires that it leaves no job.
func (o owner) call(op Op) {
	o.t.Helper()
	outcome := o.Write(o.t.Context(), op)
	ok(o.t, outcome.Err)
	require.Empty(o.t, outcome.Effects[0].Job)
	require.Empty(o.t, o.runningOnIDs())
	o.check()
}

// changesSince describes the changes after a token, sorted.
func (o owner) changesSince(start kcv.Token) (lines []string) {
	end := o.do(AddVertex{Type: "post"}).Effects[0].ID
	for commit, err := range o.Watch(o.t.Context(), start) {
		ok(o.t, err)
		for _, c := range commit.Changes {
			switch {
			case c.Edge != nil:
				lines = append(lines, strings.TrimSpace(fmt.Sprint(c.Kind, " ", c.Edge.From, ">", c.Edge.To, " ", c.Cause, string(c.Edge.Props))))
			case c.Vertex.ID != end:
				lines = append(lines, strings.TrimSpace(fmt.Sprint(c.Kind, " ", c.Vertex.ID, " ", c.Cause, string(c.Vertex.Props))))
			default:
				slices.Sort(lines)
				return lines
			}
		}
	}
	return nil
}

func (o owner) head() kcv.Token {
	token, err := o.parts.Head(o.t.Context())
	ok(o.t, err)
	return token
}

func TestUnhideBringsBackOnlyWhatItsHideTook(t *testing.T) {
	o := embeddedOwner(t, 1)
	o.posts("ann", "bob", "before", "after", "joint", "plain", "reply", "ann wrote before", "ann wrote after", "ann wrote joint",
		"bob wrote joint", "ann wrote plain", "before wrote reply")
	o.call(HideVertex{"before"})
	prints(t, o.inSight(), "[after ann bob joint plain]")
	o.call(HideVertex{"ann"})
	o.call(HideVertex{"after"})
	o.call(HideVertex{"bob"})
	prints(t, o.inSight(), "[]")
	refused(t, o.try(UnhideVertex{"plain"}).Err, kcv.ErrConflict, `hidden with its owner "ann"`)
	refused(t, o.try(putEdgeOf("fan", "likes", "plain")).Err, kcv.ErrConflict, "hidden with its owner")
	o.call(UnhideVertex{"ann"})
	prints(t, o.inSight(), "[ann plain]")
	o.call(UnhideVertex{"bob"})
	prints(t, o.inSight(), "[ann bob joint plain]")

	o.call(HideVertex{"ann"})
	o.call(UnhideVertex{"before"})
	prints(t, o.inSight(), "[bob]")
	o.call(UnhideVertex{"ann"})
	prints(t, o.inSight(), "[ann before bob joint plain reply]")
}

func TestHidingAgainTakesWhatIsOwnedNow(t *testing.T) {
	o := embeddedOwner(t, 1)
	o.posts("ann", "given", "liked", "ann wrote given", "ann likes liked")
	o.call(HideVertex{"ann"})
	o.do(DeleteEdge{From: "ann", Type: "wrote", To: "given"})
	o.declare("edges: {likes: {owns: true}}")
	prints(t, o.inSight(), "[liked]")
	o.call(HideVertex{"ann"})
	prints(t, o.inSight(), "[given]")
}

func TestAPurgeOfAnAuthorWithManyHiddenPostsIsOneJob(t *testing.T) {
	o := embeddedOwner(t, 1)
	o.posts("zoe", "kept")
	for i := range 2 * jobs.InlineSteps {
		post := fmt.Sprint("zoe-", i)
		o.posts(post, post+"-reply", "zoe wrote "+post, post+" wrote "+post+"-reply", post+" wrote kept")
	}
	for i := range 2 * jobs.InlineSteps {
		post := fmt.Sprint("zoe-", i)
		o.call(HideVertex{post})
	}
	for i := range 2 * jobs.InlineSteps {
		o.do(DeleteEdge{From: fmt.Sprint("zoe-", i), Type: "wrote", To: "kept"})
	}
	o.call(PurgeVertex{"zoe"})
	prints(t, []any{o.inSight(), o.cellsNaming("zoe"), o.marksAndMembers()}, "[[kept] [] []]")
}

func TestASmallDeleteTakesWhatItOwnsInItsOwnCommit(t *testing.T) {
	o := embeddedOwner(t, 1)
	o.posts("ann", "bob", "post", "reply", "ann wrote post", "bob wrote post", "post wrote reply", "reply wrote post", "fan likes reply")
	epoch := o.parts.First.Schema.Get().Epoch
	prints(t, o.do(DeleteVertex{"ann"}).Effects[0], fmt.Sprint(Effect{Deleted: true}))
	prints(t, []any{o.inSight(), o.check().Edges, o.parts.First.Schema.Get().Epoch - epoch}, "[[bob] 0 0]")
}

func TestAnExpiredStoryTakesWhatItOwns(t *testing.T) {
	o := embeddedOwner(t, 1)
	o.declare("vertices: {story: {ttl: 1h}}")
	o.do(AddVertex{ID: "small", Type: "story"}, AddVertex{ID: "large", Type: "story"})
	o.posts("ann", "photo", "ann wrote small", "ann wrote large", "small wrote photo")
	for i := range 40 {
		o.posts(fmt.Sprint("reply", i), fmt.Sprint("large wrote reply", i))
	}
	o.call(HideVertex{"ann"})
	o.clock.Advance(2 * time.Hour)
	start := o.head()
	_, err := o.runner.StartExpiry(t.Context())
	ok(t, err)
	o.finishJobs()
	changes := o.changesSince(start)
	assert.Len(t, changes, 43)
	assert.Empty(t, slices.DeleteFunc(changes, func(line string) bool { return strings.HasSuffix(line, " expired") }))
	all, err := o.Jobs(t.Context())
	ok(t, err)
	deletes := slices.DeleteFunc(all, func(j Job) bool { return j.Kind != engine.DeleteJob })
	prints(t, []any{len(deletes), deletes[0].Target, len(o.held("ann")), len(o.marksAndMembers())}, "[1 large 1 1]")
}

func TestTheChangesOfACascadeHaveCauses(t *testing.T) {
	o := embeddedOwner(t, 1)
	for _, c := range []struct {
		op   Op
		want string
	}{
		{HideVertex{"a"}, `assoc_delete a>p hide{"secret":1}; object_hide a; object_hide p hide`},
		{UnhideVertex{"a"}, `assoc_put a>p unhide{"secret":1}; object_unhide a; object_unhide p unhide`},
		{DeleteVertex{"a"}, `assoc_delete a>p delete{"secret":1}; object_delete a; object_delete p delete`},
		{PurgeVertex{"a"}, "assoc_delete a>p purge; object_delete a; object_delete p purge; object_purge a; object_purge p purge"},
	} {
		if o.try(RequireVertex{ID: "a"}).Err != nil && len(o.marksAndMembers()) == 0 {
			o.posts("a", "p", "a wrote p")
		}
		start := o.head()
		o.call(c.op)
		prints(t, strings.Join(o.changesSince(start), "; "), c.want)
	}
}

func TestAPurgeRedactsWhatItsIDOwned(t *testing.T) {
	for name, steps := range map[string]int{"alone": -1, "after a delete has begun": 1, "after a delete has removed the owning edges": 7} {
		t.Run(name, func(t *testing.T) {
			o := embeddedOwner(t, 1)
			start := o.head()
			o.posts("a", "p", "r", "z", "a wrote p", "p pinned r", "fan likes r", "fan viewed p", "fan likes z")
			if steps >= 0 {
				o.call(HideVertex{"a"})
				job := o.start(DeleteVertex{"a"})
				for range steps {
					o.step(o.job(job), 1)
				}
				require.Equal(t, engine.JobRunning, o.job(job).State)
				require.Equal(t, steps == 1, len(o.held("a")) > 0)
			}
			o.call(PurgeVertex{"a"})
			o.do(AddVertex{ID: "p", Type: "post", Props: `{"new":1}`})
			shown := slices.DeleteFunc(o.changesSince(start), func(line string) bool { return !strings.Contains(line, "{") })
			assert.Equal(t, []string{`assoc_put fan>z {"secret":1}`, `object_put p {"new":1}`, `object_put z {"secret":1}`}, shown)
		})
	}
}

func TestAnotherJobLeavesAnOwningEdgeToTheOwnersDelete(t *testing.T) {
	for _, databases := range []int{1, 3} {
		t.Run(fmt.Sprint(databases), func(t *testing.T) {
			o := embeddedOwner(t, databases)
			o.posts("a", "p", "a shared p")
			erase := o.start(PurgeVertex{"a"})
			for _, op := range []Op{HideVertex{"p"}, UnhideVertex{"p"}} {
				for job := o.start(op); o.job(job).State == engine.JobRunning; {
					o.step(o.job(job), jobs.StepOps)
				}
			}
			prints(t, []any{o.inSight(), o.job(erase).State}, "[[p] running]")
			o.finishJobs()
			prints(t, []any{o.inSight(), o.check().Edges}, "[[] 0]")
		})
	}
}

func TestAJobEndsOnlyAfterAnotherThatErasesWhatItOwns(t *testing.T) {
	o := embeddedOwner(t, 1)
	o.posts("a", "b", "joint", "a wrote joint", "b wrote joint", "fan viewed joint")
	first := o.start(PurgeVertex{"a"})
	o.step(o.job(first), jobs.StepOps)
	for job := o.start(PurgeVertex{"b"}); o.job(job).State == engine.JobRunning; {
		o.step(o.job(job), jobs.StepOps)
	}
	assert.Empty(t, o.cellsNaming("joint"))
}

func TestAStepSparesAnIDThatIsUsedAgainBeforeItsCommit(t *testing.T) {
	o := embeddedOwner(t, 1)
	o.posts("a", "slug", "a wrote slug")
	j := o.job(o.start(PurgeVertex{"a"}))
	ops, err := o.runner.PlanStep(t.Context(), j, jobs.StepOps)
	ok(t, err)
	o.do(DeleteVertex{"slug"})
	o.posts("slug")
	ok(t, o.runner.CommitStep(t.Context(), j, ops...))
	o.finishJobs()
	prints(t, o.inSight(), "[slug]")
}

func TestACascadeStopsAtReservedIDs(t *testing.T) {
	o := embeddedOwner(t, 1)
	o.declare("vertices: {" + valid.ImportType + ": {}}")
	o.do(AddVertex{ID: "import.mysql/x", Type: valid.ImportType})
	for _, last := range []Op{DeleteVertex{"a"}, PurgeVertex{"a"}} {
		o.posts("a", "a wrote import.mysql/x", "a wrote catalog/root")
		prints(t, len(o.held("a")), "3")
		o.call(HideVertex{"a"})
		prints(t, []any{o.inSight(), len(o.marksAndMembers())}, "[[import.mysql/x] 1]")
		o.call(last)
		prints(t, []any{o.inSight(), o.check().Edges}, "[[import.mysql/x] 0]")
	}
}

func TestASymmetricTypeCannotOwnOrBePrivate(t *testing.T) {
	o := embeddedOwner(t, 1)
	for _, setting := range []string{"owns", "private"} {
		friend := EdgeType{Symmetric: true, Owns: new(setting == "owns"), Private: new(setting == "private")}
		_, err := o.ApplySchema(t.Context(), Schema{Edges: map[string]EdgeType{"friend": friend}})
		refused(t, err, kcv.ErrInvalid, "symmetric", setting)
	}
}

func TestAnExportLeavesOutTheTombstonesOfPrivateEdges(t *testing.T) {
	o := embeddedOwner(t, 1)
	o.posts("a wrote p", "b muted a", "a muted c")
	o.do(DeleteEdge{From: "d", Type: "muted", To: "p"}, DeleteEdge{From: "a", Type: "muted", To: "p"})
	ends := func(elements []Element) (all []string) {
		for _, e := range elements {
			all = append(all, e.Edge.From+">"+e.Edge.To)
		}
		return all
	}
	assert.ElementsMatch(t, []string{"a>p", "a>c", "a>p"}, ends(o.held("a")))
	assert.ElementsMatch(t, []string{"a>p", "a>c", "a>p", "b>a", "d>p"}, ends(o.collect(o.HeldWithPrivate(t.Context(), "a"))))
}

// Each step is taken by a process that has just opened the graph, as if the last had died.
func TestALargeCascadeSharesItsCosts(t *testing.T) {
	n := *ownedIDs
	post := func(i int) string { return fmt.Sprint("<post>", i*7919%n) }
	for name, ownerOf := range map[string]func(i int) string{
		"wide": func(int) string { return "<ann>" },
		"deep": func(i int) string { return []string{"<ann>", post(i - 1)}[min(i, 1)] },
	} {
		t.Run(name, func(t *testing.T) {
			o := ownerOnMySQL(t, 1)
			o.posts("<ann>", "bob", "fan viewed bob")
			for i := 0; i < n; i += 500 {
				var things []string
				for k := i; k < min(i+500, n); k++ {
					things = append(things, post(k), ownerOf(k)+" wrote "+post(k), []string{"fan viewed ", "fan likes "}[k%2]+post(k))
				}
				o.posts(things...)
			}
			for _, c := range []struct {
				op      Op
				inSight int
			}{{HideVertex{"<ann>"}, 0}, {UnhideVertex{"<ann>"}, 1}, {PurgeVertex{"<ann>"}, 0}} {
				epoch, began, steps := o.parts.First.Schema.Get().Epoch, time.Now(), 0
				for job := o.start(c.op); o.job(job).State == engine.JobRunning; steps++ {
					next := o.another()
					ok(t, next.runner.Step(t.Context(), next.job(job)))
					next.Close()
				}
				took := time.Since(began)
				set, err := o.parts.First.Schema.Reload(t.Context())
				ok(t, err)
				t.Logf("%T: %d steps and %d epochs in %v", c.op, steps, set.Epoch-epoch, took)
				assert.Less(t, steps, 10+n/100)
				stats, err := o.Stats(t.Context())
				ok(t, err)
				prints(t, []any{stats.Vertices["post"], stats.Edges["wrote"] + stats.Edges["likes"] + stats.Edges["viewed"]},
					fmt.Sprint([]int{1 + c.inSight*(n+1), 1 + c.inSight*2*n}))
				if c.inSight > 0 {
					began = time.Now()
					prints(t, len(o.held("<ann>")), fmt.Sprint(1+3*n))
					t.Log("export:", time.Since(began))
				}
				all, err := o.Jobs(t.Context())
				ok(t, err)
				assert.Less(t, len(all), 5)
			}
			assert.Empty(t, append(o.cellsNaming("<ann>"), o.cellsNaming("<post>")...))
		})
	}
}

func TestAStepIsBoundedByTheBytesOfItsVertices(t *testing.T) {
	o := embeddedOwner(t, 1)
	const n = 100
	props := Props(`{"text":"` + strings.Repeat("x", 100<<10) + `"}`)
	for i := range n {
		o.do(AddVertex{ID: fmt.Sprint("p", i), Type: "post", Props: props}, putEdgeOf("a", "wrote", fmt.Sprint("p", i)))
	}
	for _, op := range []Op{HideVertex{"a"}, UnhideVertex{"a"}} {
		o.step(o.job(o.start(op)), jobs.StepOps)
		stats, err := o.Stats(t.Context())
		ok(t, err)
		left := stats.Vertices["post"]
		assert.True(t, left > 0 && left < n, "%d are in sight", left)
		o.finishJobs()
	}
}

func TestCheckCoversWhatACascadeStores(t *testing.T) {
	root := engine.RootOf("a")
	for want, damage := range map[string]func(*engine.Draft){
		`the owners that hide "p" disagree`:  func(d *engine.Draft) { d.Row(engine.HoldersRow).Delete(root.HolderColumn("p")) },
		`hide "p" disagree`:                  func(d *engine.Draft) { d.Row(engine.MembersRow).Delete(root.Column("p")) },
		`"p" is hidden for an owner, and no`: func(d *engine.Draft) { d.DropHold(root, "p") },
		`"p" is recorded for an owner`:       func(d *engine.Draft) { d.SetMark("a", engine.Unmarked) },
		"the schema counts 2 marks":          func(d *engine.Draft) { d.Row(engine.MarksRow).Delete("p") },
		`"x" refuses writes for a job`:       func(d *engine.Draft) { d.EndJob(d.SetMark("x", engine.Deleting), engine.JobDone, "") },
		`"p" and its mark disagree`: func(d *engine.Draft) {
			d.Row(layout.Row("p", layout.VertexRow)).SetData(d.Vertex("z").Encode())
		},
	} {
		g := openEmbedded(t)
		p := process{Graph: g, t: t}
		p.declare("edges: {follows: {owns: true}}")
		p.do(addUser("p", ""), addUser("z", ""), follow("a", "p"))
		ok(t, g.Write(t.Context(), HideVertex{"a"}).Err)
		g.runner.Stop()
		p.finishJobs()
		p.check()
		p.do(internal(func(d *engine.Draft) (Effect, error) { damage(d); return Effect{}, nil }))
		report, err := g.Check(t.Context())
		ok(t, err)
		assert.Contains(t, strings.Join(report.Problems, "\n"), want)
	}
}
