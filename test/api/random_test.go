package api

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/taograph/taograph"
	"github.com/taograph/taograph/client"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tenant"
	"github.com/taograph/taograph/test/testcluster"
	"github.com/taograph/taograph/test/testdb"
)

var (
	seed  = flag.Uint64("seed", 1, "seed of the random operations")
	steps = flag.Int("steps", 300, "number of random steps in each configuration")
)

// Short lists cross the end of what is cached far more often.
func TestRandomOperationsAgreeWithModel(t *testing.T) {
	randomOperations(t, map[string]taograph.Options{"short": {ListEdges: 24}, "short and tiny": {ListEdges: 24, CacheBytes: 3 << 10}})
}

func TestBulkRandomOperationsAgreeWithModel(t *testing.T) {
	randomOperations(t, map[string]taograph.Options{"off": {CacheBytes: tao.NoCache}, "tiny": {CacheBytes: 6 << 10}, "large": {}})
}

func randomOperations(t *testing.T, caches map[string]taograph.Options) {
	backends := map[string]func(testing.TB) string{"pebble": folder, "mysql": testdb.MySQL, "mariadb": testdb.MariaDB}
	for backend, location := range backends {
		for cache, options := range caches {
			t.Run(backend+"/"+cache, func(t *testing.T) {
				t.Parallel()
				where := location(t)
				db := open(t, where, options)
				stores := []store{db, remote(t, db)}
				if backend != "pebble" { // a second process, which learns of writes only from the log
					stores = append(stores, open(t, where, options))
				}
				must(db.TenantCreate(t.Context(), tenant.Spec{Name: "random", Shards: 1 + len(cache)%3}))(t)
				ctx := tenant.With(t.Context(), "random")
				prepare(ctx, t, db)
				must(db.SchemaApply(ctx, must(graph.ParseSchema(strings.NewReader(modelSchema)))(t)))(t)
				r := &run{T: t, Rand: rand.New(rand.NewPCG(*seed, uint64(len(t.Name())))), stores: stores, model: newModel(), long: 1000}
				if options.ListEdges != 0 {
					r.long = options.ListEdges
				}
				r.all(ctx)
			})
		}
	}
}

func TestBulkRandomOperationsThroughAClusterAgreeWithModel(t *testing.T) {
	t.Parallel()
	c := testcluster.New(t, testdb.MySQL(t))
	router, caches := c.Serve(3)
	// Each has its own idea of where to ask, and none adds a token of another's to its reads.
	stores := []store{c.Client(router), c.Client(caches[0]), c.Dial(router.GRPCAddr(), client.Options{Direct: true}), caches[1].DB}
	prepare(t.Context(), t, stores[0])
	must(stores[0].SchemaApply(t.Context(), must(graph.ParseSchema(strings.NewReader(modelSchema)))(t)))(t)
	r := &run{T: t, Rand: rand.New(rand.NewPCG(*seed, 6)), stores: stores, model: newModel(), long: 1000}
	r.all(t.Context())
}

// run is one sequence of random calls.
type run struct {
	*testing.T
	*rand.Rand
	stores []store
	model  *model
	long   int // the length around which the hub's list moves
	token  tao.Token
	seen   map[edgeKey]seenVersion
}

var (
	// Several of these differ only in ways that a collation would ignore.
	ids        = []string{"a", "A", "a ", "á", "b", "'", "\U0001F600", strings.Repeat("long", 256)}
	plainTypes = []string{"follows", "follows", "followed_by", "blocks", "blocked_by", "friend", "viewed"}
	edgeTypes  = append([]string{"messaged", "heard_from", "owns", "owned_by"}, plainTypes...)
	edgeProps  = []tao.Props{"", `{"n":1}`, `{"m":7,"n":1.0}`, `{"n":-2.5,"m":7}`, `{"n":10,"m":null}`, tao.Props(`{"s":"` + strings.Repeat("x", 900) + `"}`)}
	wheres     = []tao.Props{"", "", "", `{"n":1}`, `{"n":null}`, `{"m":7}`, `{"m":7,"n":1e0}`, `{"n":4}`}
)

func pick[T any](r *run, from []T) T { return from[r.IntN(len(from))] }

// pair favours two lists: the hub's, at the end of what is cached, and one at the end of what
// fits a header.
func (r *run) pair() (from, typ, to string) {
	switch r.IntN(6) {
	case 3:
		return "chat", "messaged", fmt.Sprint("fan", r.IntN(12))
	case 0, 1:
		return "hub", "followed_by", fmt.Sprint("fan", r.IntN(r.long+r.long/50+8))
	case 2:
		return "mid", "friend", fmt.Sprint("fan", r.IntN(26))
	}
	return pick(r, ids), pick(r, edgeTypes), pick(r, ids)
}

func (r *run) key(typ string) string {
	if typ == "messaged" || typ == "heard_from" {
		return pick(r, []string{"k", "k1", "K", "é"})
	}
	return ""
}

// filtered returns a where and an order_by that suit a type.
func (r *run) filtered(typ string) (where tao.Props, orderBy string) {
	if slices.Contains([]string{"follows", "friend", "messaged"}, cmp.Or(inverseOf[typ], typ)) {
		return pick(r, wheres), pick(r, []string{"", "", "n"})
	}
	return "", ""
}

// time has few values, so that there are many ties, and some are before 1970.
func (r *run) time() time.Time { return time.UnixMicro(int64(r.IntN(60)-10) * 1_000_001).UTC() }

func (r *run) maybeTime() time.Time {
	if r.IntN(2) == 0 {
		return time.Time{}
	}
	return r.time()
}

func (r *run) write(m *model) tao.Call {
	from, typ, to := r.pair()
	if back, ok := map[string]string{"followed_by": "follows", "friend": "friend"}[typ]; ok && r.IntN(2) == 0 {
		from, typ, to = to, back, from
	}
	switch n, key := r.IntN(21), r.key(typ); {
	case n == 20:
		return tao.AssocUpdate{From: from, Type: typ, To: to, Key: key, Time: r.maybeTime()}
	case n < 10:
		add := tao.AssocAdd{From: from, Type: typ, To: to, Key: key, Time: r.time(), Props: pick(r, edgeProps), IfAbsent: n == 0, IfNewer: n == 1 || n == 2}
		if _, exists := m.edges[keyOf(from, typ, to, key)]; exists && n == 3 {
			add.Time = time.Time{}
		}
		return add
	case n < 13:
		return tao.AssocDelete{From: from, Type: typ, To: to, Key: key, Time: r.maybeTime()}
	case n < 15:
		return tao.AssocDelete{From: from, Type: typ, To: to, Key: key, Time: r.time(), IfNewer: true}
	case n < 16:
		return tao.AssocChangeType{From: from, Type: typ, To: to, Key: key, NewType: pick(r, plainTypes)}
	case n < 18:
		return tao.ObjectAdd{ID: pick(r, ids), Type: pick(r, []string{"user", "note"}), Props: pick(r, []tao.Props{"", `{"b":1,"a":2}`, `{"a":3,"c":3}`})}
	case n < 19:
		return tao.ObjectUpdate{ID: pick(r, ids), Props: pick(r, []tao.Props{"", `{"a":null,"c":3}`, `{"a":4,"b":null,"c":null}`})}
	}
	return tao.ObjectDelete{ID: pick(r, ids)}
}

func (r *run) read() tao.Call {
	from, typ, to := r.pair()
	c := tao.Consistency{After: []tao.Token{r.token}}
	if r.IntN(8) == 0 {
		c = tao.Consistency{Strong: true}
	}
	limit := pick(r, []int{0, 1, 5, 16, r.long - 1, r.long, r.long + 1})
	where, orderBy := r.filtered(typ)
	switch r.IntN(7) {
	case 0:
		return tao.AssocCount{From: from, Type: typ, Where: where, Consistency: c}
	case 1, 2:
		get := tao.AssocGet{From: from, Type: typ, To: []string{to}, Key: pick(r, []string{"", r.key(typ)}), Consistency: c}
		for range r.IntN(12) {
			_, _, to = r.pair()
			get.To, get.High, get.Low = append(get.To, to), r.maybeTime(), r.maybeTime()
		}
		return get
	case 3:
		return tao.AssocTimeRange{From: from, Type: typ, High: r.maybeTime(), Low: r.maybeTime(), Limit: limit, Where: where, Consistency: c}
	case 4:
		return tao.ObjectGet{ID: pick(r, ids), Consistency: c}
	}
	offset := pick(r, []int{0, 0, 1, 15, r.long - 5, r.long, 1 << 40})
	return tao.AssocRange{From: from, Type: typ, Limit: limit, Offset: offset, OldestFirst: r.IntN(3) == 0, Where: where, OrderBy: orderBy, Consistency: c}
}

func (r *run) all(ctx context.Context) {
	for step := range *steps {
		switch n := r.IntN(20); {
		case step%100 == 0: // just short of the boundary, and just past it
			r.resize(ctx, "hub", "followed_by", r.long-3+step/100%2*9)
			r.resize(ctx, "mid", "friend", 14)
			r.resize(ctx, "chat", "messaged", 12+step/100%2*20)
		case step%20 == 10:
			r.moderate(ctx)
		case step%10 == 5:
			r.find(ctx)
		case step%100 == 51:
			r.resize(ctx, "mid", "friend", 0)
			r.resize(ctx, "mid", "friend", 15)
		case step%200 == 81:
			r.thin(ctx, "hub", "followed_by")
		case n < 5:
			r.do(ctx, r.write(r.model))
		case n < 12:
			r.do(ctx, r.read())
		case n < 15:
			r.walk(ctx)
		default:
			r.batch(ctx, n == 19)
		}
	}
	for id := range r.model.hidden {
		r.do(ctx, tao.ObjectUnhide{ID: id})
	}
	exported := map[string]int64{}
	for _, typ := range []string{"follows", "blocks", "friend", "viewed", "messaged", "owns"} {
		for a, err := range pick(r, r.stores).ExportEdges(ctx, typ) {
			a = must(a, err)(r.T)
			want := r.model.edges[edgeKey{a.From, typ, a.To, a.Key}]
			if want != (tao.Assoc{Time: a.Time, Props: a.Props, Version: r.changesOf(a, want.Version)}) {
				r.Fatalf("with -seed %d, the export has %.200v, want %.200v", *seed, fmt.Sprint(a), fmt.Sprint(want))
			}
			exported[typ]++
		}
	}
	stats := must(pick(r, r.stores).Stats(ctx))(r.T)
	total := 0
	for typ, n := range stats.Edges {
		equal(r.T, n, exported[typ])
		total += int(n)
	}
	equal(r.T, total, len(r.model.edges))
	equal(r.T, int(stats.Vertices["user"]+stats.Vertices["note"]), len(r.model.objects))
}

// moderate hides, unhides or purges an id, and keeps at most two hidden.
func (r *run) moderate(ctx context.Context) {
	id := pick(r, []string{pick(r, ids), pick(r, ids), fmt.Sprint("fan", r.IntN(12)), "mid", "hub"})
	switch hidden := slices.Sorted(maps.Keys(r.model.hidden)); {
	case len(hidden) == 2 || r.model.hidden["hub"]:
		r.do(ctx, tao.ObjectUnhide{ID: hidden[len(hidden)-1]})
	case r.IntN(3) == 0 && id != "hub":
		r.do(ctx, tao.ObjectPurge{ID: id})
	default:
		r.do(ctx, tao.ObjectHide{ID: id})
	}
}

// find compares each index with a test of every object.
func (r *run) find(ctx context.Context) {
	for _, c := range []struct {
		typ, where string
		matches    func(p map[string]int) bool
	}{
		{"user", `{"a":{"gte":3}}`, func(p map[string]int) bool { return p["a"] >= 3 }},
		{"user", `{"a":null,"c":3}`, func(p map[string]int) bool { return p["a"] == 0 && p["c"] == 3 }},
		{"user", `{"b":1.0}`, func(p map[string]int) bool { return p["b"] == 1 }},
		{"user", ``, func(map[string]int) bool { return true }},
		{"note", `{"c":3}`, func(p map[string]int) bool { return p["c"] == 3 }},
		{"note", `{"a":2}`, func(p map[string]int) bool { return p["a"] == 2 }},
	} {
		var got, want []string
		for id, o := range r.model.objects {
			if o.typ == c.typ && !r.model.hidden[id] && c.matches(o.props) {
				want = append(want, id)
			}
		}
		call := tao.ObjectFind{Find: graph.Find{Type: c.typ, Where: tao.Props(c.where), Limit: 2, Scan: c.where == `{"a":2}`}}
		for more := true; more; more = call.Cursor != "" {
			found := must(pick(r, r.stores).ObjectFind(ctx, call))(r.T)
			for _, o := range found.Vertices {
				got = append(got, o.ID)
			}
			call.Cursor = found.NextCursor
		}
		equal(r.T, fmt.Sprintf("%q", slices.Sorted(slices.Values(got))), fmt.Sprintf("%q", slices.Sorted(slices.Values(want))))
	}
}

func (r *run) resize(ctx context.Context, from, typ string, length int) {
	var calls []tao.Call
	have := r.model.list(from, typ, "")
	for _, a := range have[min(length, len(have)):] {
		calls = append(calls, tao.AssocDelete{From: from, Type: typ, To: a.To, Key: a.Key})
	}
	for i := 0; len(have)+len(calls) < length; i++ {
		add := tao.AssocAdd{From: from, Type: typ, To: fmt.Sprint("fan", i), Key: r.key(typ), Time: r.time(), Props: pick(r, edgeProps[:5])}
		if _, exists := r.model.edges[keyOf(from, typ, add.To, add.Key)]; !exists {
			calls = append(calls, add)
		}
	}
	r.check(calls, must(pick(r, r.stores).Batch(ctx, tao.Batch{Calls: calls}))(r.T))
}

// thin deletes most of a list, from all over it, so that its blocks merge.
func (r *run) thin(ctx context.Context, from, typ string) {
	var calls []tao.Call
	for _, a := range r.model.list(from, typ, "") {
		if r.IntN(6) > 0 {
			calls = append(calls, tao.AssocDelete{From: from, Type: typ, To: a.To, Key: a.Key})
		}
	}
	r.check(calls, must(pick(r, r.stores).Batch(ctx, tao.Batch{Calls: calls}))(r.T))
}

func (r *run) do(ctx context.Context, call tao.Call) {
	got, err := pick(r, r.stores).Do(ctx, call)
	got.Err = err
	r.token = r.token.Merge(got.Token)
	r.compare(call, got, r.model.do(call))
}

func (r *run) batch(ctx context.Context, atomic bool) {
	trial := r.model.clone()
	var calls []tao.Call
	var failure error
	for range 1 + r.IntN(12) {
		call := r.read()
		if atomic || r.IntN(2) == 0 {
			call = r.write(trial)
			if atomic && len(calls) > 0 && trial.siteOf(call) != trial.siteOf(calls[0]) {
				continue
			}
			// A call that no commit can cover is refused before any is tried.
			if err := trial.do(call).Err; failure == nil || errors.Is(err, tao.ErrInvalid) {
				failure = err
			}
		}
		calls = append(calls, call)
	}
	got, err := pick(r, r.stores).Batch(ctx, tao.Batch{Calls: calls, Atomic: atomic})
	if atomic && failure != nil {
		wantError(r.T, err, failure)
		return
	}
	r.check(calls, must(got, err)(r.T))
}

func (r *run) check(calls []tao.Call, got tao.BatchResult) {
	r.token = r.token.Merge(got.Token)
	for i, call := range calls {
		r.compare(call, got.Results[i], r.model.do(call))
	}
}

// paged returns a random call that has pages.
func (r *run) paged() func(limit int, cursor string) tao.Call {
	c := tao.Consistency{After: []tao.Token{r.token}}
	var lists []tao.List
	for range 2 + r.IntN(2) {
		from, typ, _ := r.pair()
		lists = append(lists, tao.List{From: from, Type: typ})
	}
	kind, oldest, high, item := r.IntN(7), r.IntN(2) == 0, r.maybeTime(), pick(r, []string{"follows", "friend", "heard_from"})
	where, orderBy := r.filtered(lists[0].Type)
	return func(limit int, cursor string) tao.Call {
		sets := tao.AssocIntersect{Lists: lists, Limit: limit, Cursor: cursor, Consistency: c}
		return []tao.Call{
			sets, tao.AssocUnion(sets), tao.AssocDifference(sets),
			tao.AssocFeed{From: lists[0].From, Via: lists[0].Type, Type: item, High: high, Where: where, Limit: limit, Cursor: cursor, Consistency: c},
			tao.AssocRange{From: lists[0].From, Type: lists[0].Type, Where: where, OrderBy: orderBy, OldestFirst: oldest, Limit: limit, Cursor: cursor, Consistency: c},
		}[min(kind, 4)]
	}
}

// walk reads all the pages of a call, from a different store each time.
func (r *run) walk(ctx context.Context) {
	paged := r.paged()
	want := r.model.whole(paged(0, ""))
	limit, cursor := 1+len(want)/(1+r.IntN(4)), ""
	for more := true; more; more = cursor != "" {
		got := must(pick(r, r.stores).Do(ctx, paged(limit, cursor)))(r.T)
		r.compare(paged(limit, cursor), got, tao.Result{Page: firstPage(want, limit)})
		want, cursor = want[len(got.Assocs):], got.NextCursor
	}
}

// seenVersion is the version that an edge had after so many changes.
type seenVersion struct{ changes, version uint64 }

// changesOf returns the model's count of changes if the edge's version has grown just when that has, or else 0.
func (r *run) changesOf(a tao.Assoc, changes uint64) uint64 {
	k := keyOf(a.From, a.Type, a.To, a.Key)
	if last := r.seen[k]; cmp.Compare(a.Version, last.version) != cmp.Compare(changes, last.changes) {
		return 0
	}
	if r.seen == nil {
		r.seen = map[edgeKey]seenVersion{}
	}
	r.seen[k] = seenVersion{changes, a.Version}
	return changes
}

func (r *run) compare(call tao.Call, got, want tao.Result) {
	r.Helper()
	got.Token, got.Object.Version = tao.Token{}, 0
	for i := range got.Assocs {
		got.Assocs[i].UpdateTime = time.Time{}
		if i < len(want.Assocs) {
			got.Assocs[i].Version = r.changesOf(got.Assocs[i], want.Assocs[i].Version)
		}
	}
	if got.Object.ID != "" {
		got.Object.Props = sortedProps(patched(nil, got.Object.Props))
	}
	if !errors.Is(got.Err, want.Err) || got.Written != want.Written || got.Count != want.Count || got.Object != want.Object ||
		!slices.Equal(got.Assocs, want.Assocs) || (got.NextCursor == "") != (want.NextCursor == "") {
		r.Fatalf("with -seed %d, %T%.300v\ngave %d: %.600v\nwant %d: %.600v", *seed, call, fmt.Sprintf("%+v", call),
			len(got.Assocs), fmt.Sprintf("%+v", got), len(want.Assocs), fmt.Sprintf("%+v", want))
	}
}
