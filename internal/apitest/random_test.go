package apitest

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/taograph/taograph"
	"github.com/taograph/taograph/internal/testdb"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tenant"
)

var (
	seed  = flag.Uint64("seed", 1, "seed of the random operations")
	steps = flag.Int("steps", 300, "number of random steps in each configuration")
)

func TestRandomOperationsAgreeWithModel(t *testing.T) {
	caches := map[string]taograph.Options{
		"off":   {CacheBytes: tao.NoCache},
		"tiny":  {CacheBytes: 6 << 10},
		"large": {},
		"short": {ListEdges: 24}, // crosses the end of what is cached far more often
	}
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
				r := &run{T: t, Rand: rand.New(rand.NewPCG(*seed, uint64(len(t.Name())))), stores: stores, model: newModel(), long: 1000}
				if options.ListEdges != 0 {
					r.long = options.ListEdges
				}
				r.all(ctx)
			})
		}
	}
}

// run is one sequence of random calls.
type run struct {
	*testing.T
	*rand.Rand
	stores []store
	model  *model
	long   int // the length around which the hub's list moves
	token  tao.Token
}

var (
	// Several of these differ only in ways that a collation would ignore.
	ids       = []string{"a", "A", "a ", "á", "b", "'", "\U0001F600", strings.Repeat("long", 256)}
	edgeTypes = []string{"follows", "follows", "followed_by", "blocks", "blocked_by", "friend", "viewed"}
	edgeProps = []tao.Props{"", "", `{"n":1}`, `{"n":2}`, tao.Props(`{"s":"` + strings.Repeat("x", 900) + `"}`)}
)

func pick[T any](r *run, from []T) T { return from[r.IntN(len(from))] }

// pair favours two lists: the hub's, at the end of what is cached, and one at the end of what
// fits a header.
func (r *run) pair() (from, typ, to string) {
	switch r.IntN(5) {
	case 0, 1:
		return "hub", "followed_by", fmt.Sprint("fan", r.IntN(r.long+r.long/50+8))
	case 2:
		return "mid", "friend", fmt.Sprint("fan", r.IntN(26))
	}
	return pick(r, ids), pick(r, edgeTypes), pick(r, ids)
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
	switch n := r.IntN(20); {
	case n < 10:
		add := tao.AssocAdd{From: from, Type: typ, To: to, Time: r.time(), Props: pick(r, edgeProps), IfAbsent: n == 0, IfNewer: n == 1 || n == 2}
		if _, exists := m.edges[keyOf(from, typ, to)]; exists && n == 3 {
			add.Time = time.Time{}
		}
		return add
	case n < 13:
		return tao.AssocDelete{From: from, Type: typ, To: to, Time: r.maybeTime()}
	case n < 15:
		return tao.AssocDelete{From: from, Type: typ, To: to, Time: r.time(), IfNewer: true}
	case n < 16:
		return tao.AssocChangeType{From: from, Type: typ, To: to, NewType: pick(r, edgeTypes)}
	case n < 18:
		return tao.ObjectAdd{ID: pick(r, ids), Type: pick(r, []string{"user", "note"}), Props: pick(r, []tao.Props{"", `{"b":1,"a":2}`})}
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
	switch r.IntN(7) {
	case 0:
		return tao.AssocCount{From: from, Type: typ, Consistency: c}
	case 1, 2:
		get := tao.AssocGet{From: from, Type: typ, To: []string{to}, Consistency: c}
		for range r.IntN(12) {
			_, _, to = r.pair()
			get.To, get.High, get.Low = append(get.To, to), r.maybeTime(), r.maybeTime()
		}
		return get
	case 3:
		return tao.AssocTimeRange{From: from, Type: typ, High: r.maybeTime(), Low: r.maybeTime(), Limit: limit, Consistency: c}
	case 4:
		return tao.ObjectGet{ID: pick(r, ids), Consistency: c}
	}
	offset := pick(r, []int{0, 0, 1, 15, r.long - 5, r.long, 1 << 40})
	return tao.AssocRange{From: from, Type: typ, Limit: limit, Offset: offset, OldestFirst: r.IntN(3) == 0, Consistency: c}
}

func (r *run) all(ctx context.Context) {
	for step := range *steps {
		switch n := r.IntN(20); {
		case step%100 == 0: // just short of the boundary, and just past it
			r.resize(ctx, "hub", "followed_by", r.long-3+step/100%2*9)
			r.resize(ctx, "mid", "friend", 14)
		case step%100 == 50:
			r.resize(ctx, "mid", "friend", 0)
			r.resize(ctx, "mid", "friend", 15)
		case n < 5:
			r.do(ctx, r.write(r.model))
		case n < 14:
			r.do(ctx, r.read())
		case n < 15:
			r.walk(ctx)
		default:
			r.batch(ctx, n == 19)
		}
	}
	exported := map[string]int64{}
	for _, typ := range []string{"follows", "blocks", "friend", "viewed"} {
		for a, err := range pick(r, r.stores).ExportEdges(ctx, typ) {
			a = must(a, err)(r.T)
			equal(r.T, tao.Assoc{Time: a.Time, Props: a.Props, Version: a.Version}, r.model.edges[edgeKey{a.From, typ, a.To}])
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

func (r *run) resize(ctx context.Context, from, typ string, length int) {
	var calls []tao.Call
	have := r.model.list(from, typ)
	for _, a := range have[min(length, len(have)):] {
		calls = append(calls, tao.AssocDelete{From: from, Type: typ, To: a.To})
	}
	for i := 0; len(have)+len(calls) < length; i++ {
		if _, exists := r.model.edges[keyOf(from, typ, fmt.Sprint("fan", i))]; !exists {
			calls = append(calls, tao.AssocAdd{From: from, Type: typ, To: fmt.Sprint("fan", i), Time: r.time()})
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
			if err := trial.do(call).Err; failure == nil {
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

// walk pages through a whole list, from a different store each time.
func (r *run) walk(ctx context.Context) {
	from, typ, _ := r.pair()
	want := r.model.list(from, typ)
	call := tao.AssocRange{From: from, Type: typ, Limit: 1 + len(want)/(1+r.IntN(5)), OldestFirst: r.IntN(2) == 0}
	if call.After = []tao.Token{r.token}; call.OldestFirst {
		slices.Reverse(want)
	}
	for more := true; more; more = call.Cursor != "" {
		page := must(pick(r, r.stores).AssocRange(ctx, call))(r.T)
		r.compare(call, tao.Result{Page: page}, tao.Result{Page: firstPage(want, call.Limit)})
		want, call.Cursor = want[len(page.Assocs):], page.NextCursor
	}
}

func (r *run) compare(call tao.Call, got, want tao.Result) {
	r.Helper()
	got.Token, got.Object.Version = tao.Token{}, 0
	for i := range got.Assocs {
		got.Assocs[i].UpdateTime = time.Time{}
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
