package api

import (
	"bytes"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"iter"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/taograph/taograph"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tenant"
	"github.com/taograph/taograph/test/testcluster"
	"github.com/taograph/taograph/test/testdb"
)

var spreadTypes = map[string][]int{"follows": {0, 1, 2}, "blocks": {0, 1, 2}, "viewed": {0, 1, 2}, "friend": {1, 2}, "messaged": {0, 2}, "owns": {1}}

// spread makes the tenant wide, with the types of the model in its three databases.
func spread(t *testing.T, s store, second, third string) context.Context {
	t.Helper()
	ctx := tenant.With(t.Context(), "wide")
	must(s.TenantCreate(ctx, tenant.Spec{Name: "wide", Databases: []string{tenant.MainDatabase, testdb.WithPasswordFile(t, second), testdb.WithPasswordFile(t, third)}}))(t)
	schema := must(graph.ParseSchema(strings.NewReader(schemaFile)))(t)
	more := must(graph.ParseSchema(strings.NewReader(modelSchema)))(t)
	for name, numbers := range spreadTypes {
		edges := schema.Edges
		if _, usual := edges[name]; !usual {
			edges = more.Edges
		}
		typ := edges[name]
		typ.Databases = numbers
		edges[name] = typ
	}
	must(s.SchemaApply(ctx, schema))(t)
	must(s.SchemaApply(ctx, more))(t)
	prepare(ctx, t, s)
	return ctx
}

func spreadInOne(t *testing.T, s store) context.Context {
	return spread(t, s, tenant.MainDatabase, tenant.MainDatabase)
}

// apart returns an id whose lists of a type are in the first of two databases, and a larger one in the second.
func apart(typ string, first, second int) (a, b string) {
	for i, e := 0, (&types.Edge{Databases: spreadTypes[typ]}); a == "" || b == ""; i++ {
		if id := fmt.Sprint("a", i); e.Database(id) == first {
			a = id
		}
		if id := fmt.Sprint("b", i); e.Database(id) == second {
			b = id
		}
	}
	return a, b
}

func TestRandomOperationsAcrossDatabasesAgreeWithModel(t *testing.T) {
	agree := func(ctx context.Context, t *testing.T, long int, stores ...store) {
		r := &run{T: t, Rand: rand.New(rand.NewPCG(*seed, uint64(len(t.Name())))), stores: stores, model: newModel(), long: long}
		r.model.databases = spreadTypes
		r.all(ctx)
	}
	t.Run("two servers", func(t *testing.T) {
		t.Parallel()
		main, short := testdb.MySQL(t), taograph.Options{ListEdges: 24}
		db := open(t, main, short)
		agree(spread(t, db, testdb.MariaDB(t), tenant.MainDatabase), t, 24, db, remote(t, db), open(t, main, short))
	})
	t.Run("cluster", func(t *testing.T) {
		t.Parallel()
		c := testcluster.New(t, folder(t))
		router, caches := c.Serve(2)
		agree(spreadInOne(t, c.Client(router)), t, 100, c.Client(router), c.Client(caches[0]), caches[1].DB)
	})
}

func TestWhatNoOneCommitCanCoverIsRefused(t *testing.T) {
	t.Parallel()
	s := remote(t, open(t, folder(t), taograph.Options{}))
	ctx := spreadInOne(t, s)
	atomic := func(calls ...tao.Call) error { return failure(s.Batch(ctx, tao.Batch{Calls: calls, Atomic: true})) }
	owns := func(to string) tao.Call { return tao.AssocAdd{From: "a", Type: "owns", To: to} }
	wantError(t, atomic(follow("a", "b"), follow("c", "d")), tao.ErrInvalid, `follows edges of "a", which are spread over the databases 0, 1, 2`, "write them apart")
	wantError(t, atomic(tao.ObjectAdd{ID: "a", Type: "user"}, owns("b")), tao.ErrInvalid, "objects, which are in the database 0", "owns edges, which are in the database 1")
	equal(t, must(s.Check(ctx))(t).Edges, 0)
	equal(t, atomic(follow("a", "b"), tao.AssocAdd{From: "c", Type: "blocked_by", To: "a"}), nil)
	equal(t, atomic(owns("b"), owns("c")), nil)

	for schema, says := range map[string]string{
		`{x: {databases: [0, 3]}}`:                           "tenant extend",
		`{x: {databases: [1], from: user}}`:                  "with the objects",
		`{x: {databases: [0, 1], multiplicity: one_to_one}}`: "across databases",
		`{follows: {databases: [0, 1]}}`:                     "follows",
	} {
		parsed, err := graph.ParseSchema(strings.NewReader("edges: " + schema))
		if err == nil {
			_, err = s.SchemaApply(ctx, parsed)
		}
		equal(t, strings.Contains(fmt.Sprint(err), says), true)
	}
	equal(t, fmt.Sprint(must(s.SchemaGet(ctx))(t).Edges["friend"].Databases), "[1 2]")
}

const victimVariable = "TAOGRAPH_TEST_VICTIM"

// The test runs itself again as two writers, which it kills while one is carrying a half.
func TestOppositeWritesToASymmetricPairSurviveKillsBetweenTheHalves(t *testing.T) {
	a, b := apart("friend", 1, 2)
	if url := os.Getenv(victimVariable); url != "" {
		db, ctx := open(t, url, taograph.Options{}), tenant.With(t.Context(), "wide")
		go func() { _, _ = os.Stdin.Read([]byte{0}); os.Exit(1) }() // should the test die
		for i := 0; ; i++ {
			var write tao.Call = tao.AssocAdd{From: a, Type: "friend", To: b, Props: tao.Props(fmt.Sprintf(`{"n":%d}`, i))}
			if os.Getenv("DELETES") != "" {
				write = tao.AssocDelete{From: b, Type: "friend", To: a}
			}
			_, _ = db.Do(ctx, write)
		}
	}
	t.Parallel()
	main, far := testdb.MySQL(t), testdb.MariaDB(t)
	proxy := testdb.NewProxy(t, far)
	first := must(taograph.Open(t.Context(), main, taograph.Options{}))(t)
	ctx := tenant.With(t.Context(), "wide")
	must(first.TenantCreate(ctx, tenant.Spec{Name: "wide", Databases: []string{tenant.MainDatabase, tenant.MainDatabase, testdb.WithPasswordFile(t, proxy.URL())}}))(t)
	must(first.SchemaApply(ctx, graph.Schema{Edges: map[string]graph.EdgeType{"friend": {Symmetric: true, Databases: spreadTypes["friend"]}}}))(t)
	equal(t, first.Close(), nil)

	// This one never writes, and so repairs nothing.
	observer := must(taograph.OpenReplica(ctx, main, taograph.Options{Replicas: []string{far}, CacheBytes: tao.NoCache}))(t)
	defer observer.Close()
	half := func(from string) (text string) {
		for _, e := range must(observer.AssocRange(ctx, tao.AssocRange{From: from, Type: "friend"}))(t).Assocs {
			text += fmt.Sprint(e.Time, e.Props, e.Version, e.UpdateTime)
		}
		return fmt.Sprint(count(ctx, t, observer, from, "friend"), text)
	}
	cursor, torn := []byte(hex.EncodeToString([]byte("cursors"))), 0
	for round := 0; round < 3 || torn == 0; round++ {
		passed := 0
		fired := proxy.Once(func(packet []byte) bool {
			if bytes.Contains(packet, cursor) && bytes.Contains(packet, []byte("FOR UPDATE")) {
				passed++
			}
			return passed > 5+round
		}, testdb.Freeze)
		var victims []*exec.Cmd
		for _, deletes := range []string{"", "yes"} {
			victim := exec.CommandContext(ctx, os.Args[0], "-test.run=^"+t.Name()+"$")
			victim.Env = append(os.Environ(), victimVariable+"="+main, "DELETES="+deletes)
			must(victim.StdinPipe())(t)
			equal(t, victim.Start(), nil)
			victims = append(victims, victim)
		}
		select {
		case <-fired:
		case <-time.After(2 * time.Minute):
			t.Fatal("no half was carried")
		}
		for _, victim := range victims {
			equal(t, victim.Process.Kill(), nil)
			equal(t, fmt.Sprint(victim.Wait()), "signal: killed")
		}
		proxy.SetDown(true)
		proxy.SetDown(false)
		if half(a) != half(b) {
			torn++
		}
		survivor := must(taograph.Open(ctx, main, taograph.Options{}))(t)
		count(ctx, t, survivor, "anybody", "friend")
		eventually(t, "the halves agree", func() bool { return half(a) == half(b) })
		equal(t, checkedEdges(ctx, t, survivor), count(ctx, t, observer, a, "friend"))
		equal(t, survivor.Close(), nil)
		equal(t, round < 20, true)
	}
}

func TestADatabaseThatIsDownStopsOnlyItsOwnRowsAndHoldsBackTrimming(t *testing.T) {
	t.Parallel()
	proxy := testdb.NewProxy(t, testdb.MySQL(t))
	db := open(t, testdb.MySQL(t), taograph.Options{})
	ctx := spread(t, db, tenant.MainDatabase, proxy.URL())
	near, far := apart("follows", 1, 2)
	must(db.AssocAdd(ctx, follow(near, far)))(t)

	proxy.SetDown(true)
	wantError(t, failure(db.AssocAdd(ctx, follow(far, near))), tao.ErrUnavailable)
	wantError(t, failure(db.AssocDelete(ctx, tao.AssocDelete{From: near, Type: "follows", To: far})), tao.ErrOutcomeUnknown, "committed at one end")
	for range 3 {
		must(db.AssocAdd(ctx, tao.AssocAdd{From: near, Type: "owns", To: fmt.Sprint(rand.Int())}))(t)
	}
	equal(t, count(ctx, t, db, near, "follows"), 0)
	wantError(t, must(db.Graph(ctx))(t).TrimLog(ctx, time.Now().Add(time.Hour)), tao.ErrUnavailable)

	proxy.SetDown(false)
	eventually(t, "the other half follows", func() bool {
		n, err := db.AssocCount(ctx, tao.AssocCount{From: far, Type: "followed_by"})
		return n == 0 && err == nil
	})
	equal(t, must(db.Graph(ctx))(t).TrimLog(ctx, time.Now().Add(time.Hour)), nil)
	must(db.AssocAdd(ctx, follow(near, far)))(t)
	equal(t, count(ctx, t, db, far, "followed_by"), 1)
}

func TestBackupsAndChecksAcrossDatabasesAreWholeUnderWrites(t *testing.T) {
	t.Parallel()
	db := open(t, testdb.MySQL(t), taograph.Options{})
	ctx := spreadInOne(t, db)
	writing, stop := context.WithCancel(ctx)
	var writers sync.WaitGroup
	for w := range 4 {
		writers.Go(func() {
			for r := rand.New(rand.NewPCG(*seed, uint64(w))); writing.Err() == nil; {
				from, to := fmt.Sprint("u", r.IntN(20)), fmt.Sprint("u", r.IntN(20))
				if _, err := db.Do(ctx, []tao.Call{follow(from, to), follow(from, to), tao.AssocDelete{From: from, Type: "follows", To: to}}[r.IntN(3)]); err != nil {
					t.Error(err)
				}
			}
		})
	}
	defer writers.Wait()
	defer stop()
	narrow := open(t, folder(t), taograph.Options{})
	for taken := 0; taken < 3; {
		if checkedEdges(ctx, t, db) > 0 {
			must(narrow.Restore(t.Context(), backupOf(ctx, t, db), replacing))(t)
			taken += min(1, int(checkedEdges(t.Context(), t, narrow)))
		}
	}
	stop()
	writers.Wait()

	all := func() (edges []string) {
		for e, err := range db.ExportEdges(ctx, "follows") {
			e.Version = 0 // which a restore raises
			edges = append(edges, fmt.Sprint(must(e, err)(t), count(ctx, t, db, e.To, "followed_by")))
		}
		return edges
	}
	before, file := all(), backupOf(ctx, t, db)
	must(db.ObjectPurge(ctx, tao.ObjectPurge{ID: "u1"}))(t)
	must(db.Restore(ctx, file, replacing))(t)
	equal(t, slices.Equal(all(), before), true)
	a, b := apart("follows", 1, 2)
	must(db.AssocAdd(ctx, follow(a, b)))(t)
	equal(t, count(ctx, t, db, b, "followed_by"), 1)
}

func TestOneOfSeveralDatabasesMovesToAnotherServerUnderWrites(t *testing.T) {
	t.Parallel()
	destination, db := testdb.MariaDB(t), open(t, testdb.MySQL(t), taograph.Options{})
	ctx := spreadInOne(t, db)
	must(db.TenantMove(ctx, tenant.Move{Name: "wide", Number: 1, Database: testdb.WithPasswordFile(t, destination)}))(t)
	var edges int64
	eventually(t, "the move ends", func() bool {
		edges++
		must(db.AssocAdd(ctx, follow(fmt.Sprint(edges), fmt.Sprint(edges+1))))(t)
		equal(t, count(ctx, t, db, fmt.Sprint(edges+1), "followed_by"), 1)
		time.Sleep(20 * time.Millisecond)
		return must(db.TenantList(ctx))(t)[1].Move.State == tenant.MoveDone
	})
	equal(t, checkedEdges(ctx, t, db), edges)
}

func TestWatchTraversalsAndJobsCoverEveryDatabase(t *testing.T) {
	t.Parallel()
	s := remote(t, open(t, folder(t), taograph.Options{}))
	ctx := spreadInOne(t, s)
	watch := func(after tao.Token, changes int) (seen []string, last tao.Token) {
		next, stop := iter.Pull2(s.Watch(ctx, after))
		defer stop()
		for first := true; first || len(seen) < changes; first = false {
			c, err, _ := next()
			for _, change := range must(c, err)(t).Changes {
				seen = append(seen, change.Edge.From)
			}
			last = c.Token
		}
		return seen, last
	}
	_, start := watch(tao.Token{}, 0)
	var chain []string
	for i := range 12 {
		chain = append(chain, fmt.Sprintf("n%02d", i))
		must(s.AssocAdd(ctx, follow(chain[i], fmt.Sprintf("n%02d", i+1))))(t)
	}
	early, middle := watch(start, 5)
	late, _ := watch(middle, 7)
	equal(t, fmt.Sprint(slices.Sorted(slices.Values(append(early, late...)))), fmt.Sprint(chain))
	path := must(s.ShortestPath(ctx, tao.ShortestPath{Route: graph.Route{From: "n11", To: "n00", Hop: graph.Hop{In: []string{"follows"}}}}))(t)
	slices.Reverse(path)
	equal(t, fmt.Sprint(path), fmt.Sprint(chain))

	var calls []tao.Call
	for i := range 3000 {
		calls = append(calls, follow(fmt.Sprint("fan", i), "star"))
	}
	must(s.Batch(ctx, tao.Batch{Calls: append(calls, tao.ObjectAdd{ID: "star", Type: "user"})}))(t)
	equal(t, count(ctx, t, s, "fan2999", "follows"), 1)
	if job := must(s.Do(ctx, tao.ObjectDelete{ID: "star"}))(t).Job; job != "" {
		equal(t, must(s.JobWait(ctx, job))(t).State, graph.JobDone)
	}
	equal(t, count(ctx, t, s, "fan2999", "follows"), 0)
	equal(t, must(s.Check(ctx))(t).Edges, 12)
}

func TestHidingAndPurgingRaceWritesAcrossDatabases(t *testing.T) {
	t.Parallel()
	c := testcluster.New(t, folder(t))
	dbs := []*taograph.DB{c.Open(), c.Open()}
	t.Cleanup(func() { equal(t, errors.Join(dbs[0].Close(), dbs[1].Close()), nil) })
	ctx := spreadInOne(t, dbs[0])
	var callers sync.WaitGroup
	for w := range 6 {
		callers.Go(func() {
			r := rand.New(rand.NewPCG(*seed, uint64(w)))
			for range *steps / 3 {
				from, to, typ := fmt.Sprint("u", r.IntN(8)), fmt.Sprint("u", r.IntN(8)), plainTypes[r.IntN(len(plainTypes))]
				var call tao.Call = tao.AssocAdd{From: from, Type: typ, To: to}
				if n := r.IntN(30); n < 5 {
					call = []tao.Call{tao.ObjectHide{ID: from}, tao.ObjectUnhide{ID: from}, tao.ObjectUnhide{ID: to}, tao.ObjectPurge{ID: from}, tao.ObjectDelete{ID: from}}[n]
				} else if n < 12 {
					call = tao.AssocDelete{From: from, Type: typ, To: to}
				}
				if _, err := dbs[w%2].Do(ctx, call); err != nil && !errors.Is(err, tao.ErrConflict) {
					t.Errorf("%+v: %v", call, err)
				}
			}
		})
	}
	callers.Wait()
	for _, job := range must(dbs[0].JobList(ctx))(t) {
		must(dbs[0].JobWait(ctx, job.ID))(t)
	}
	checkedEdges(ctx, t, dbs[1])
	for i := range 8 {
		must(dbs[0].ObjectPurge(ctx, tao.ObjectPurge{ID: fmt.Sprint("u", i)}))(t)
	}
	equal(t, checkedEdges(ctx, t, dbs[1]), 0)
}
