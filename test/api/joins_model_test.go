package api

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/test/testcluster"
	"github.com/taograph/taograph/test/testdb"
)

const joinSchema = `
edges:
  reads:  {inverse: read_by, filters: [n, m]}
  pinged: {inverse: pinged_by, multiplicity: multi, filters: [n, m]}
`

func prepareJoins(ctx context.Context, t *testing.T, s store, databases ...int) {
	schema := must(graph.ParseSchema(strings.NewReader(joinSchema)))(t)
	for name, typ := range schema.Edges {
		typ.Databases = databases
		schema.Edges[name] = typ
	}
	must(s.SchemaApply(ctx, schema))(t)
}

// joinModel is the halves of all edges and the objects, which each call searches whole.
type joinModel struct {
	*rand.Rand
	halves map[joinKey]joinHalf
	scores map[string]int // of the ids that have an object; 0 is an object without the field
}

type joinKey struct{ from, typ, to, key string }

type joinHalf struct {
	joinKey
	time  time.Time
	n, m  int
	props tao.Props
}

var (
	joinTypes    = []string{"reads", "read_by", "pinged", "pinged_by"}
	joinInverses = map[string]string{"reads": "read_by", "pinged": "pinged_by"}
	joinWheres   = map[tao.Props]func(score int) bool{
		"":                           func(int) bool { return true },
		`{"score":{"ne":1}}`:         func(score int) bool { return score != 1 },
		`{"score":{"in":[2,3]}}`:     func(score int) bool { return score >= 2 },
		`{"score":null}`:             func(score int) bool { return score == 0 },
		`{"score":{"gt":0,"lte":1}}`: func(score int) bool { return score == 1 },
	}
)

// id favours a few, so that some lists are long and most are short.
func (m *joinModel) id() string { return fmt.Sprint("u", m.IntN(1+m.IntN(1+m.IntN(90)))) }

func (m *joinModel) scoreProps(id string) tao.Props {
	if m.scores[id] == 0 {
		return ""
	}
	return tao.Props(fmt.Sprintf(`{"score":%d}`, m.scores[id]))
}

// write returns a random write, which it has applied.
func (m *joinModel) write() tao.Call {
	if m.IntN(15) == 0 {
		id := fmt.Sprint("u", m.IntN(70))
		m.scores[id] = m.IntN(4)
		return tao.ObjectAdd{ID: id, Type: "user", Props: m.scoreProps(id), Replace: true}
	}
	k := joinKey{m.id(), "reads", fmt.Sprint("u", m.IntN(90)), ""}
	if m.IntN(2) == 0 {
		k.typ, k.to, k.key = "pinged", m.id(), fmt.Sprint("k", m.IntN(3))
	}
	back := joinKey{k.to, joinInverses[k.typ], k.from, k.key}
	if m.IntN(6) == 0 {
		delete(m.halves, k)
		delete(m.halves, back)
		return tao.AssocDelete{From: k.from, Type: k.typ, To: k.to, Key: k.key}
	}
	h := joinHalf{joinKey: k, time: at(m.IntN(60)), n: m.IntN(3), m: m.IntN(2)}
	h.props = tao.Props(fmt.Sprintf(`{"n":%d,"m":%d,"text":"%s"}`, h.n, h.m, strings.Repeat("x", m.IntN(10)/9*600)))
	m.halves[k] = h
	h.joinKey = back
	m.halves[back] = h
	return tao.AssocAdd{From: k.from, Type: k.typ, To: k.to, Key: k.key, Time: h.time, Props: h.props}
}

func byJoinOrder(a, b joinHalf) int {
	return cmp.Or(b.time.Compare(a.time), cmp.Compare(a.from, b.from), cmp.Compare(a.to, b.to), cmp.Compare(a.key, b.key))
}

// joinLists has each list, in order.
type joinLists map[tao.List][]joinHalf

func (m *joinModel) lists() joinLists {
	lists := joinLists{}
	for _, h := range slices.SortedFunc(maps.Values(m.halves), byJoinOrder) {
		l := tao.List{From: h.from, Type: h.typ}
		lists[l] = append(lists[l], h)
	}
	return lists
}

// first returns a list's edge to an id that has the least key.
func (all joinLists) first(l tao.List, id string) (first joinHalf, found bool) {
	for _, h := range all[l] {
		if h.to == id && (!found || h.key < first.key) {
			first, found = h, true
		}
	}
	return first, found
}

// holding counts the lists that hold an id.
func (all joinLists) holding(lists []tao.List, id string) (n int) {
	for _, l := range lists {
		if _, found := all.first(l, id); found {
			n++
		}
	}
	return n
}

// joinCase has the fields of every call that joins.
type joinCase struct {
	tao.AssocRange
	call             string
	high, low        time.Time
	lists, exceptVia []tao.List
	via              string
}

func (m *joinModel) someLists(n int) (lists []tao.List) {
	for range n {
		lists = append(lists, tao.List{From: m.id(), Type: joinTypes[m.IntN(4)]})
	}
	return lists
}

func (m *joinModel) newCase() joinCase {
	c := joinCase{call: []string{"range", "range", "times", "feed", "feed", "intersect", "union", "difference"}[m.IntN(8)]}
	c.From, c.Type, c.via = m.id(), joinTypes[m.IntN(4)], joinTypes[m.IntN(4)]
	c.Except, c.exceptVia, c.lists = m.someLists(m.IntN(3)), m.someLists(m.IntN(3)), m.someLists(2+m.IntN(2))
	c.Limit, c.Strong = []int{4, 9, 25, 0}[m.IntN(4)], m.IntN(5) == 0
	if m.IntN(2) == 0 {
		c.ToWhere = slices.Sorted(maps.Keys(joinWheres))[m.IntN(len(joinWheres))]
	}
	if m.IntN(2) == 0 {
		c.Include = &tao.Include{Object: m.IntN(2) == 0, Counts: joinTypes[:m.IntN(3)], Linked: m.someLists(m.IntN(3))}
	}
	if m.IntN(4) == 0 {
		c.Budget = 5 + m.IntN(30)
	}
	if c.call == "range" || c.call == "times" || c.call == "feed" {
		c.Where = []tao.Props{"", "", `{"n":1}`, `{"n":1,"m":1}`, `{"n":{"in":[1,7]}}`}[m.IntN(5)]
	}
	if c.call == "range" {
		c.OldestFirst, c.OrderBy = m.IntN(2) == 0, []string{"", "m"}[m.IntN(2)]
	}
	if c.call == "range" && c.Budget == 0 {
		c.Offset = m.IntN(2) * m.IntN(12)
	}
	if c.call == "times" || c.call == "feed" && m.IntN(2) == 0 {
		c.high, c.low = at(30+m.IntN(30)), at(m.IntN(30))
	}
	if c.call == "feed" { // which is long
		c.Limit, c.Budget = 5*c.Limit, 10*c.Budget
	}
	return c
}

// request returns the call for a page or, if counting, for the number on all the pages.
func (c joinCase) request(counting bool) tao.Call {
	set := tao.AssocIntersect{Lists: c.lists, Except: c.Except, ToWhere: c.ToWhere, Count: counting, Consistency: c.Consistency}
	if !counting {
		set.Limit, set.Cursor, set.Include, set.Budget = c.Limit, c.Cursor, c.Include, c.Budget
	}
	switch {
	case c.call == "intersect":
		return set
	case c.call == "union":
		return tao.AssocUnion(set)
	case c.call == "difference":
		return tao.AssocDifference(set)
	case counting:
		return tao.AssocCount{
			From: c.From, Type: c.Type, High: c.high, Low: c.low, Where: c.Where, Except: c.Except, ToWhere: c.ToWhere, Consistency: c.Consistency,
		}
	case c.call == "range":
		return c.AssocRange
	case c.call == "times":
		return tao.AssocTimeRange{
			From: c.From, Type: c.Type, High: c.high, Low: c.low, Where: c.Where, Limit: c.Limit, Cursor: c.Cursor,
			Except: c.Except, ToWhere: c.ToWhere, Include: c.Include, Budget: c.Budget, Consistency: c.Consistency,
		}
	}
	return tao.AssocFeed{
		From: c.From, Via: c.via, Type: c.Type, High: c.high, Low: c.low, Where: c.Where, Limit: c.Limit, Cursor: c.Cursor,
		ExceptVia: c.exceptVia, Except: c.Except, ToWhere: c.ToWhere, Include: c.Include, Budget: c.Budget, Consistency: c.Consistency,
	}
}

// scan returns what a call gives without except and to_where.
func (all joinLists) scan(c joinCase) (halves []joinHalf) {
	members := func(l tao.List, others []tao.List, holding int) {
		for _, h := range all[l] {
			if first, _ := all.first(l, h.to); first == h && all.holding(others, h.to) == holding {
				halves = append(halves, h)
			}
		}
	}
	switch c.call {
	case "intersect":
		members(slices.MinFunc(c.lists, func(a, b tao.List) int { return len(all[a]) - len(all[b]) }), c.lists, len(c.lists))
		for i, h := range halves {
			halves[i], _ = all.first(c.lists[0], h.to)
		}
	case "union":
		for i, l := range c.lists {
			members(l, c.lists[:i], 0)
		}
	case "difference":
		members(c.lists[0], c.lists[1:], 0)
	case "feed":
		members(tao.List{From: c.From, Type: c.via}, c.exceptVia, 0)
		var items []joinHalf
		for _, source := range halves {
			items = append(items, all[tao.List{From: source.to, Type: c.Type}]...)
		}
		halves = slices.SortedFunc(slices.Values(items), byJoinOrder)
	default:
		halves = slices.Clone(all[tao.List{From: c.From, Type: c.Type}])
	}
	if c.OrderBy != "" {
		slices.SortStableFunc(halves, func(a, b joinHalf) int { return a.m - b.m })
	}
	if c.OldestFirst {
		slices.Reverse(halves)
	}
	return slices.DeleteFunc(halves, func(h joinHalf) bool {
		where := string(c.Where)
		return !between(tao.Assoc{Time: h.time}, c.low, c.high) || where != "" && h.n != 1 || strings.Contains(where, "m") && h.m != 1
	})
}

// want returns the associations on all the pages of a call, without versions and update times.
func (m *joinModel) want(all joinLists, c joinCase) (assocs []tao.Assoc) {
	for _, h := range all.scan(c) {
		if all.holding(c.Except, h.to) > 0 || !joinWheres[c.ToWhere](m.scores[h.to]) {
			continue
		}
		a := tao.Assoc{From: h.from, Type: h.typ, To: h.to, Key: h.key, Time: h.time, Props: h.props}
		if c.Include != nil {
			a.Included = &tao.Included{}
			if _, exists := m.scores[h.to]; exists && c.Include.Object {
				a.Object = &tao.Object{ID: h.to, Type: "user", Props: m.scoreProps(h.to)}
			}
			if len(c.Include.Counts) > 0 {
				a.Counts = map[string]int64{}
			}
			for _, typ := range c.Include.Counts {
				a.Counts[typ] = int64(len(all[tao.List{From: h.to, Type: typ}]))
			}
			for _, l := range c.Include.Linked {
				a.Linked = append(a.Linked, all.holding([]tao.List{l}, h.to) == 1)
			}
		}
		assocs = append(assocs, a)
	}
	return assocs
}

// check pages through a call, and counts it. It returns the number of associations.
func (m *joinModel) check(ctx context.Context, t *testing.T, s store, all joinLists, c joinCase) int {
	want := m.want(all, c)
	if c.call != "feed" {
		require.EqualValues(t, len(want), must(s.Do(ctx, c.request(true)))(t).Count, "the count of %+v", c)
	}
	want = want[min(c.Offset, len(want)):]
	got := []tao.Assoc{}
	for {
		page := must(s.Batch(ctx, tao.Batch{Calls: []tao.Call{tao.ObjectGet{ID: c.From}, c.request(false)}}))(t).Results[1]
		require.NoError(t, page.Err)
		for _, a := range page.Assocs {
			a.Version, a.UpdateTime = 0, time.Time{}
			if a.Included != nil && a.Object != nil {
				require.NotZero(t, a.Object.Version)
				a.Object.Version = 0
			}
			got = append(got, a)
		}
		require.LessOrEqual(t, len(got), len(want), "%+v", c)
		if c.Budget == 0 {
			require.Equal(t, len(got) == len(want), page.NextCursor == "", "only the last page has no cursor: %+v", c)
			require.True(t, page.NextCursor == "" || len(page.Assocs) == cmp.Or(c.Limit, 100), "only the last page is short: %+v", c)
		}
		if page.NextCursor == "" {
			break
		}
		require.NotEqual(t, c.Cursor, page.NextCursor)
		c.Cursor, c.Offset = page.NextCursor, 0
	}
	require.Equal(t, append([]tao.Assoc{}, want...), got, "%+v", c)
	return len(want)
}

func joinsAgreeWithModel(ctx context.Context, t *testing.T, s store) {
	m := &joinModel{rand.New(rand.NewPCG(*seed, uint64(len(t.Name())))), map[joinKey]joinHalf{}, map[string]int{}}
	compared := 0
	for _, writes := range []int{1000, 100, 100} { // of which the later change what is cached
		var batch tao.Batch
		for range writes {
			batch.Calls = append(batch.Calls, m.write())
		}
		written := must(s.Batch(ctx, batch))(t)
		for _, r := range written.Results {
			require.NoError(t, r.Err)
		}
		all := m.lists()
		for range 30 {
			c := m.newCase()
			c.After = []tao.Token{written.Token}
			compared += m.check(ctx, t, s, all, c)
		}
	}
	require.Greater(t, compared, 200, "most of the calls find nothing")
}

func TestJoinsAgreeWithModel(t *testing.T) {
	t.Parallel()
	for name, start := range map[string]func(*testing.T) store{
		"embedded":     func(t *testing.T) store { return open(t, folder(t), taograph.Options{}) },
		"long lists":   func(t *testing.T) store { return remote(t, open(t, folder(t), taograph.Options{ListEdges: 8})) },
		"remote MySQL": func(t *testing.T) store { return remote(t, open(t, testdb.MySQL(t), taograph.Options{ListEdges: 24})) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := start(t)
			prepare(t.Context(), t, s)
			prepareJoins(t.Context(), t, s)
			joinsAgreeWithModel(t.Context(), t, s)
		})
	}
	t.Run("spread types in a cluster", func(t *testing.T) {
		t.Parallel()
		c := testcluster.New(t, folder(t))
		router, _ := c.Serve(2)
		s := c.Client(router)
		ctx := spreadInOne(t, s)
		prepareJoins(ctx, t, s, 0, 1, 2)
		joinsAgreeWithModel(ctx, t, s)
	})
}
