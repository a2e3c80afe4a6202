package graph

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/graph/value"
	"github.com/taograph/taograph/internal/fault"
)

func (p process) foundInPages(f Find) (ids []string) {
	for {
		found, err := p.Find(p.t.Context(), f)
		require.NoError(p.t, err, "%+v", f)
		ids = append(ids, vertexIDs(found)...)
		f.Cursor = found.NextCursor
		if f.Cursor == "" {
			return ids
		}
	}
}

func onBothBackEnds(t *testing.T, test func(*testing.T, process)) {
	t.Parallel()
	t.Run("pebble", func(t *testing.T) {
		p := social(t)
		test(t, p)
		p.check()
	})
	t.Run("mysql", func(t *testing.T) {
		p, _ := twoProcesses(t)
		test(t, p)
	})
}

func TestIndexesServeInAndNeAsAFilterOfAllVerticesWould(t *testing.T) {
	onBothBackEnds(t, func(t *testing.T, p process) {
		r := rand.New(rand.NewPCG(1, 2))
		p.declare(`vertices: {item: {indexes: [{name: u, on: [u], unique: true}, {name: h, on: [h, g]}, {name: o, on: [a, b], ordered: true}]}}`)
		long := strings.Repeat("x", 700) // past what an ordered index holds
		scalars := []string{`1`, `2`, `-3.5`, `"p"`, `"pq"`, `true`, `"` + long + `1"`, `"` + long + `2"`, `null`}
		one := func(n int) string { return scalars[r.IntN(n)] }
		some := func(n int) string {
			return "[" + strings.Join([]string{one(n), one(n), one(n), one(n)}[:r.IntN(5)], ",") + "]"
		}
		field := func() string { return []string{one(9), one(9), some(9), `{"k":1}`}[r.IntN(4)] }
		props := map[string]string{}
		p.do(numbered(120, func(i int) Op {
			id := fmt.Sprint("i", i)
			props[id] = fmt.Sprintf(`{"u":[%d,%d],"h":%s,"g":%s,"a":%s,"b":%s}`, i, i+200, field(), field(), field(), field())
			return AddVertex{ID: id, Type: "item", Props: Props(props[id])}
		})...)
		matches := 0
		for range 8 {
			for _, f := range []Find{
				{Where: Props(fmt.Sprintf(`{"u":{"in":[%d,7,207,999,%d]}}`, r.IntN(120), 200+r.IntN(120)))},
				{Where: Props(`{"h":{"in":` + some(8) + `},"g":{"in":` + some(8) + `}}`)},
				{Where: Props(`{"a":{"in":` + some(9) + `}}`)},
				{Where: Props(`{"a":{"ne":` + one(9) + `}}`), OrderBy: "a"},
				{Where: Props(`{"a":{"in":` + some(9) + `},"b":{"ne":` + one(9) + `}}`)},
				{Where: Props(`{"a":{"in":` + some(9) + `}}`), OrderBy: "b"},
				{Where: Props(`{"a":{"in":` + some(9) + `},"b":{"in":` + some(9) + `}}`), OrderBy: "b"},
			} {
				where, err := value.ParseWhere(string(f.Where))
				ok(t, err)
				var want []string
				for id, text := range props {
					if where.Match(text) {
						want = append(want, id)
					}
				}
				f.Type, f.Descending = "item", r.IntN(2) == 0
				whole := p.foundInPages(Find{Type: f.Type, Where: f.Where, OrderBy: f.OrderBy, Descending: f.Descending, Limit: 500})
				require.ElementsMatch(t, want, whole, "%+v", f)
				f.Limit = 1 + r.IntN(20)
				require.Equal(t, whole, p.foundInPages(f), "%+v", f)
				matches += len(want)
			}
		}
		require.Greater(t, matches, 500)
	})
}

func TestInIsMergedInTheOrderAskedFor(t *testing.T) {
	p := social(t)
	p.declare(`vertices: {item: {indexes: [{name: o, on: [city, age], ordered: true}, {name: h, on: [x, y]}]}}`)
	p.do(numbered(9, func(i int) Op {
		return AddVertex{ID: fmt.Sprint(i), Type: "item", Props: Props(fmt.Sprintf(`{"city":%q,"age":%d}`, "abc"[i%3:i%3+1], 9-i))}
	})...)
	f := Find{Type: "item", Where: `{"city":{"in":["c","a"]},"age":{"ne":4}}`, OrderBy: "age", Limit: 2}
	prints(t, p.foundInPages(f), "[8 6 3 2 0]")
	f.Descending = true
	prints(t, p.foundInPages(f), "[0 2 3 6 8]")

	first, err := p.Find(t.Context(), f)
	ok(t, err)
	f.Where, f.Cursor = `{"city":{"in":["c","b","a"]},"age":{"ne":4}}`, first.NextCursor
	_, err = p.Find(t.Context(), f)
	refused(t, err, fault.Invalid, "another query")

	many := strings.ReplaceAll(fmt.Sprint(rand.Perm(101)), " ", ",")
	_, err = p.Find(t.Context(), Find{Type: "item", Where: Props(`{"x":{"in":` + many + `},"y":{"in":` + many + `}}`)})
	refused(t, err, fault.Invalid, "10000 combinations")
	_, err = p.Find(t.Context(), Find{Type: "item", Where: `{"x":1,"y":{"ne":1}}`})
	refused(t, err, fault.Invalid, "no index", "ne")
}

func TestAnIndexThatFoldsCase(t *testing.T) {
	p := social(t)
	p.runner.Stop() // or it races with the test for the steps
	ctx := t.Context()
	p.declare(`vertices: {member: {indexes: [
		{name: by_handle, on: [handle], unique: true, fold_case: true},
		{name: by_name, on: [name], ordered: true, fold_case: true},
		{name: by_team, on: [team]}]}}`)
	add := func(id, handle, name string) Op {
		return AddVertex{ID: id, Type: "member", Props: Props(fmt.Sprintf(`{"handle":%q,"name":%q,"team":"Red"}`, handle, name))}
	}
	found := func(where Props) []string {
		return p.foundInPages(Find{Type: "member", Where: where, Limit: 1, Scan: true})
	}
	p.do(add("1", "ADA", "bea"), add("2", "Straße", "Al"), add("3", "ΟΔΟΣ", "Cy"), add("4", "Jos\u00e9", "ALF"), add("5", "jose", "É"))
	for _, taken := range []string{"ada", "STRASSE", "οδος", "JOSE\u0301"} {
		refused(t, p.try(add("9", taken, "")).Err, fault.Conflict, "unique whatever the case")
	}
	p.do(UpdateVertex{ID: "1", Props: `{"handle":"Ada"}`}) // which is its own
	prints(t, found(`{"handle":"aDa"}`), "[1]")
	prints(t, found(`{"handle":{"in":["strasse","STRASSE","οδοσ"]}}`), "[2 3]")
	prints(t, found(`{"name":{"prefix":"aL"}}`), "[2 4]")
	prints(t, p.foundInPages(Find{Type: "member", OrderBy: "name"}), "[2 4 1 3 5]")
	prints(t, found(`{"team":"Red","handle":{"ne":"ADA"}}`), "[2 3 4 5]") // through another index
	prints(t, found(`{"handle":{"prefix":"STRASS"}}`), "[2]")             // by a scan
	prints(t, found(`{"team":"red"}`), "[]")

	entries, err := p.Seek(ctx, "member", "by_name", Span{Prefix: "AL"}, Span{Values: []string{"BEA"}})
	ok(t, err)
	prints(t, []string{entries[0][1].Value, entries[1][0].ID}, "[alf 1]")

	p.declare(`vertices: {member: {indexes: [{name: exact, on: [handle], ordered: true}]}}`)
	p.finishJobs()
	prints(t, found(`{"handle":"aDa"}`), "[1]")
	prints(t, found(`{"handle":{"prefix":"jos"}}`), "[5]") // which only that index serves
	p.check()
}

func TestBuildingAnIndexThatFoldsCaseFindsDuplicates(t *testing.T) {
	p := social(t)
	p.runner.Stop() // or it races with the test for the steps
	p.do(addUser("a", `{"nick":"Ada"}`), addUser("b", `{"nick":"ADA"}`))
	p.declare(`vertices: {user: {indexes: [{name: by_nick, on: [nick], unique: true, fold_case: true}]}}`)
	p.finishJobs()
	jobs, err := p.Jobs(t.Context())
	ok(t, err)
	require.True(t, slices.ContainsFunc(jobs, func(j Job) bool { return strings.Contains(j.Reason, "whatever the case") }), "%+v", jobs)
	p.check()
}
