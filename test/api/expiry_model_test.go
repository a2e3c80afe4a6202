package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/server"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/test/testcluster"
	"github.com/taograph/taograph/test/testdb"
)

// timedType is an edge type in the model of expiry, with its edges. Those of a hidden id stay among them.
type timedType struct {
	name, inverse string
	declaration   graph.EdgeType
	ttl           time.Duration
	keep          int
	edges         []tao.Assoc
}

// timedRun makes random writes to types that expire or have caps, on a fake clock, and compares every kind of read.
type timedRun struct {
	*testing.T
	*rand.Rand
	clock   *clockwork.FakeClock
	stores  []store
	types   []*timedType
	stories map[string]time.Time // by id, when they were created
	hidden  string
	token   tao.Token
}

const storyTTL = 40 * time.Second

func newTimedRun(ctx context.Context, t *testing.T, clock *clockwork.FakeClock, databases []int, stores ...store) *timedRun {
	r := &timedRun{T: t, Rand: rand.New(rand.NewPCG(*seed, uint64(len(t.Name())))), clock: clock, stores: stores, stories: map[string]time.Time{}}
	r.types = []*timedType{
		{name: "saw", inverse: "seen_by", ttl: time.Minute, declaration: graph.EdgeType{Inverse: "seen_by", Filters: []string{"n"}}},
		{name: "met", inverse: "met", ttl: time.Minute, declaration: graph.EdgeType{Symmetric: true}},
		{name: "told", inverse: "told_by", keep: 30, declaration: graph.EdgeType{Inverse: "told_by", Multiplicity: "multi"}},
		{name: "rang", ttl: time.Minute, keep: 5, declaration: graph.EdgeType{OneWay: true, Multiplicity: "multi"}},
	}
	story := graph.VertexType{TTL: new(graph.Duration(storyTTL)), Indexes: []graph.Index{{Name: "by_slug", On: []string{"slug"}, Unique: true}}}
	must(stores[0].SchemaApply(ctx, graph.Schema{Vertices: map[string]graph.VertexType{"story": story}}))(t)
	for _, typ := range r.types {
		typ.declaration.Databases = databases
		r.declare(ctx, typ)
	}
	return r
}

func (r *timedRun) awaitJobs(ctx context.Context) {
	for _, j := range must(r.stores[0].JobList(ctx))(r.T) {
		require.Equal(r, graph.JobDone, must(r.stores[0].JobWait(ctx, j.ID))(r.T).State)
	}
}

func (r *timedRun) declare(ctx context.Context, typ *timedType) {
	declared := typ.declaration
	declared.TTL, declared.KeepNewest = new(graph.Duration(typ.ttl)), &typ.keep
	must(r.stores[0].SchemaApply(ctx, graph.Schema{Edges: map[string]graph.EdgeType{typ.name: declared}}))(r.T)
	r.awaitJobs(ctx)
	// A later write gives a token that covers all this.
	r.write(ctx, tao.AssocAdd{From: "tick", Type: "blocks", To: "tock", Props: tao.Props(fmt.Sprintf(`{"n":%d}`, r.Int32()))})
	r.afterJob(ctx)
}

// afterJob has the token cover what jobs have done in every database.
func (r *timedRun) afterJob(ctx context.Context) {
	watching, stop := context.WithCancel(ctx)
	defer stop()
	for mark, err := range r.stores[0].Watch(watching, tao.Token{}) {
		require.NoError(r, err)
		r.token = r.token.Merge(mark.Token)
		break
	}
}

func (r *timedRun) write(ctx context.Context, calls ...tao.Call) []tao.Result {
	done := must(r.stores[0].Batch(ctx, tao.Batch{Calls: calls}))(r.T)
	r.token = r.token.Merge(done.Token)
	for _, result := range done.Results {
		if result.Job != "" {
			r.awaitJobs(ctx)
			r.afterJob(ctx)
		}
	}
	return done.Results
}

func newestFirst(a, b tao.Assoc) int {
	return cmp.Or(b.Time.Compare(a.Time), cmp.Compare(a.To, b.To), cmp.Compare(a.Key, b.Key))
}

func (r *timedRun) inSight(e tao.Assoc) bool { return e.From != r.hidden && e.To != r.hidden }

// settle takes from the model what has expired, and what is past a cap.
func (r *timedRun) settle() {
	for _, typ := range r.types {
		slices.SortFunc(typ.edges, newestFirst)
		lengths := map[string]int{}
		typ.edges = slices.DeleteFunc(typ.edges, func(e tao.Assoc) bool {
			if r.inSight(e) {
				lengths[e.From]++
			}
			return (typ.ttl != 0 && r.clock.Since(e.Time) >= typ.ttl) || (typ.keep != 0 && r.inSight(e) && lengths[e.From] > typ.keep)
		})
	}
	for id, created := range r.stories {
		if r.clock.Since(created) >= storyTTL {
			delete(r.stories, id)
		}
	}
}

// id is mostly one of a few, whose lists grow long.
func (r *timedRun) id() string { return fmt.Sprint("u", r.IntN(1+r.IntN(2)*r.IntN(150))+r.IntN(2)) }

func (r *timedRun) recently() time.Time {
	return r.clock.Now().Add(-time.Duration(r.IntN(70)) * time.Second).Truncate(time.Second).UTC()
}

func (r *timedRun) addEdges(ctx context.Context, typ *timedType) {
	var calls []tao.Call
	var created []bool
	for range 1 + r.IntN(1<<r.IntN(8)) {
		e := tao.Assoc{From: r.id(), To: r.id(), Time: r.recently(), Props: tao.Props(fmt.Sprintf(`{"n":%d}`, r.IntN(3)))}
		if typ.declaration.Multiplicity == "multi" {
			e.Key = fmt.Sprint(r.IntN(20))
		}
		if typ.declaration.Symmetric && e.To < e.From {
			e.From, e.To = e.To, e.From
		}
		if !r.inSight(e) {
			continue
		}
		ifAbsent := r.IntN(3) == 0
		calls = append(calls, tao.AssocAdd{From: e.From, Type: typ.name, To: e.To, Key: e.Key, Time: e.Time, Props: e.Props, IfAbsent: ifAbsent})
		at := slices.IndexFunc(typ.edges, func(old tao.Assoc) bool { return old.From == e.From && old.To == e.To && old.Key == e.Key })
		created = append(created, at < 0)
		if at < 0 {
			typ.edges = append(typ.edges, e)
		} else if !ifAbsent {
			typ.edges[at] = e
		}
		r.settle()
	}
	for i, result := range r.write(ctx, calls...) {
		require.NoError(r, result.Err)
		require.Equal(r, created[i], result.Created, "%+v", calls[i])
	}
}

// side picks a name of the type, and returns how an edge of the model shows in an id's list of that.
func (r *timedRun) side(typ *timedType, id string) (name string, view func(tao.Assoc) (tao.Assoc, bool)) {
	name = []string{typ.name, cmp.Or(typ.inverse, typ.name)}[r.IntN(2)]
	return name, func(e tao.Assoc) (tao.Assoc, bool) {
		if name != typ.name || (typ.declaration.Symmetric && e.To == id) {
			e.From, e.To = e.To, e.From
		}
		return e, e.From == id
	}
}

func (r *timedRun) bounds() (high, low time.Time, within func(tao.Assoc) bool) {
	if r.IntN(2) == 0 {
		low = r.recently()
	}
	if r.IntN(2) == 0 {
		high = r.recently()
	}
	return high, low, func(e tao.Assoc) bool { return !e.Time.Before(low) && (high.IsZero() || !e.Time.After(high)) }
}

func (r *timedRun) deleteRange(ctx context.Context, typ *timedType) {
	id := r.id()
	name, view := r.side(typ, id)
	high, low, within := r.bounds()
	require.NoError(r, r.write(ctx, tao.AssocDeleteRange{From: id, Type: name, High: high, Low: low})[0].Err)
	typ.edges = slices.DeleteFunc(typ.edges, func(e tao.Assoc) bool {
		_, ours := view(e)
		return ours && within(e)
	})
}

func (r *timedRun) writeStory(ctx context.Context) {
	n := r.IntN(4)
	id, twin := fmt.Sprint("story", n), fmt.Sprint("story", n^1) // which wants the same slug
	_, exists := r.stories[id]
	_, taken := r.stories[twin]
	results := r.write(ctx, tao.ObjectUpdate{ID: id, Props: `{"seen":true}`},
		tao.ObjectAdd{ID: id, Type: "story", Props: tao.Props(fmt.Sprintf(`{"slug":%d}`, n/2)), Replace: true})
	require.Equal(r, !exists, errors.Is(results[0].Err, tao.ErrNotFound))
	require.Equal(r, taken, errors.Is(results[1].Err, tao.ErrConflict), "%v", results[1].Err)
	if !exists && !taken {
		r.stories[id] = r.clock.Now()
	}
}

func (r *timedRun) step(ctx context.Context) {
	r.clock.Advance([]time.Duration{time.Microsecond, time.Second, time.Duration(r.IntN(8000)+1) * time.Millisecond}[r.IntN(3)])
	r.settle()
	typ := r.types[r.IntN(len(r.types))]
	switch n := r.IntN(20); {
	case n < 11:
		r.addEdges(ctx, typ)
	case n < 13:
		r.deleteRange(ctx, typ)
	case n < 16:
		r.writeStory(ctx)
	case n == 16 && r.hidden == "":
		r.hidden = r.id()
		r.write(ctx, tao.ObjectHide{ID: r.hidden})
	case n <= 17 && r.hidden != "":
		r.write(ctx, tao.ObjectUnhide{ID: r.hidden})
		r.hidden = ""
	default:
		typ.ttl = time.Duration(r.IntN(5)) * 20 * time.Second
		if !typ.declaration.Symmetric {
			typ.keep = []int{0, 5, 30, 70}[r.IntN(4)]
		}
		r.declare(ctx, typ)
	}
	r.settle()
}

func listed(assocs []tao.Assoc) string {
	var text strings.Builder
	for _, e := range assocs {
		fmt.Fprintln(&text, e.To, e.Key, e.Time.Unix(), e.Props)
	}
	return text.String()
}

func (r *timedRun) compareList(ctx context.Context, s store, fresh tao.Consistency, typ *timedType) {
	id := r.id()
	name, view := r.side(typ, id)
	var want []tao.Assoc
	for _, e := range typ.edges {
		if seen, ours := view(e); ours && r.inSight(e) {
			want = append(want, seen)
		}
	}
	slices.SortFunc(want, newestFirst)
	only := func(keep func(tao.Assoc) bool) []tao.Assoc {
		return slices.DeleteFunc(slices.Clone(want), func(e tao.Assoc) bool { return !keep(e) })
	}
	high, low, within := r.bounds()
	peer := r.id()
	results := must(s.Batch(ctx, tao.Batch{Consistency: fresh, Calls: []tao.Call{
		tao.AssocRange{From: id, Type: name, Limit: 6000},
		tao.AssocRange{From: id, Type: name, Limit: 1, OldestFirst: true},
		tao.AssocCount{From: id, Type: name},
		tao.AssocCount{From: id, Type: name, High: high, Low: low},
		tao.AssocGet{From: id, Type: name, To: []string{peer}},
		tao.Traverse{Traversal: graph.From(id).Out(name).Count()},
		tao.AssocUnion{Lists: []tao.List{{From: id, Type: name}, {From: "nobody", Type: name}}, Limit: 6000},
	}}))(r.T).Results
	what := fmt.Sprintf("the %s of %s, with -seed %d", name, id, *seed)
	require.Equal(r, listed(want), listed(results[0].Assocs), what)
	require.Equal(r, listed(want[max(0, len(want)-1):]), listed(results[1].Assocs), what)
	require.EqualValues(r, len(want), results[2].Count, what)
	require.EqualValues(r, len(want), count(ctx, r.T, s, id, name, r.token), what)
	require.EqualValues(r, len(only(within)), results[3].Count, what)
	require.Len(r, results[4].Assocs, len(only(func(e tao.Assoc) bool { return e.To == peer })), what)
	require.EqualValues(r, len(want), results[5].Traversed.Count, what)
	require.EqualValues(r, len(want), results[5].Traversed.Visited, what)
	distinct := map[string]bool{}
	for _, e := range want {
		distinct[e.To] = true
	}
	require.Len(r, results[6].Assocs, len(distinct), what)
	if len(typ.declaration.Filters) == 0 {
		return
	}
	ones := only(func(e tao.Assoc) bool { return e.Props == `{"n":1}` && within(e) })
	require.EqualValues(r, len(ones), must(s.AssocCount(ctx, tao.AssocCount{From: id, Type: name, High: high, Low: low, Where: `{"n":1}`, Consistency: fresh}))(r.T))
	slices.SortStableFunc(want, func(a, b tao.Assoc) int { return cmp.Compare(a.Props, b.Props) })
	ordered := must(s.AssocRange(ctx, tao.AssocRange{From: id, Type: name, OrderBy: "n", Limit: 20, Consistency: fresh}))(r.T)
	require.Equal(r, listed(want[:min(20, len(want))]), listed(ordered.Assocs), what)
}

func (r *timedRun) compare(ctx context.Context) {
	s := r.stores[r.IntN(len(r.stores))]
	fresh := tao.Consistency{After: []tao.Token{r.token}, Strong: r.IntN(4) == 0}
	for _, typ := range r.types {
		r.compareList(ctx, s, fresh, typ)
	}
	id := fmt.Sprint("story", r.IntN(4))
	_, err := s.ObjectGet(ctx, tao.ObjectGet{ID: id, Consistency: fresh})
	_, exists := r.stories[id]
	require.Equal(r, exists, err == nil, "%s: %v", id, err)
	require.Len(r, must(s.ObjectFind(ctx, tao.ObjectFind{Find: graph.Find{Type: "story", Scan: true}}))(r.T).Vertices, len(r.stories))
}

func (r *timedRun) compareWhole(ctx context.Context) {
	stats := must(r.stores[0].Stats(ctx))(r.T)
	require.EqualValues(r, len(r.stories), stats.Vertices["story"])
	for _, typ := range r.types {
		want := len(slices.DeleteFunc(slices.Clone(typ.edges), func(e tao.Assoc) bool { return !r.inSight(e) }))
		require.EqualValues(r, want, stats.Edges[typ.name], typ.name)
		for _, err := range r.stores[0].ExportEdges(ctx, typ.name) {
			require.NoError(r, err)
			want--
		}
		require.Zero(r, want, typ.name)
	}
	require.Empty(r, must(r.stores[0].Check(ctx))(r.T).Problems)
}

func (r *timedRun) all(ctx context.Context, steps int) {
	for step := range steps {
		r.step(ctx)
		r.compare(ctx)
		if step%20 == 19 {
			r.compareWhole(ctx)
		}
	}
}

func TestExpiryAndCapsAgreeWithModel(t *testing.T) {
	t.Parallel()
	start := func() (*clockwork.FakeClock, taograph.Options) {
		clock := clockwork.NewFakeClockAt(at(0))
		return clock, taograph.Options{Clock: clock, ListEdges: 12}
	}
	t.Run("embedded", func(t *testing.T) {
		t.Parallel()
		clock, o := start()
		db := open(t, folder(t), o)
		prepare(t.Context(), t, db)
		newTimedRun(t.Context(), t, clock, nil, db).all(t.Context(), 300)
	})
	t.Run("two processes on MySQL", func(t *testing.T) {
		t.Parallel()
		clock, o := start()
		url := testdb.MySQL(t)
		db := open(t, url, o)
		prepare(t.Context(), t, db)
		newTimedRun(t.Context(), t, clock, nil, remote(t, db), open(t, url, o)).all(t.Context(), 100)
	})
	t.Run("spread through a cluster", func(t *testing.T) {
		t.Parallel()
		c := testcluster.New(t, folder(t))
		clock, _ := start()
		c.Clock = clock
		router, caches := c.Serve(2)
		s := c.Client(router)
		ctx := spreadInOne(t, s)
		newTimedRun(ctx, t, clock, []int{0, 1, 2}, s, c.Client(caches[0]), caches[1].DB).all(ctx, 100)
	})
}

func regionAgreesWithTheModelOfExpiry(t *testing.T, r *testdb.Replication, database string) {
	clock := clockwork.NewFakeClockAt(at(0))
	primary := serve(t, open(t, r.Nodes[0].URL(database), taograph.Options{Clock: clock}), nil)
	ctx := t.Context()
	prepare(ctx, t, primary)
	r.CatchUp(t, r.Nodes[1])
	c := testcluster.New(t, r.Nodes[1].URL(database))
	c.Clock = clock
	c.Replicas = []string{}
	c.Options = func(o *server.Options) { o.Region = &server.Region{Primary: primary.GRPCAddr()} }
	router, _ := c.Serve(1)
	newTimedRun(ctx, t, clock, nil, primary, c.Client(router)).all(ctx, 40)
}
