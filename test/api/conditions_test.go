package api

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/tao"
)

func TestNeAndInOnAListAreAFilterOfAllOfIt(t *testing.T) {
	t.Parallel()
	everywhere(t, func(t *testing.T, s store) {
		ctx, r := t.Context(), rand.New(rand.NewPCG(5, 6))
		extend(t, s, `edges: {tagged: {filters: [k, j]}}`)
		type fields struct{ K, J int } // 0 where one is missing
		held := map[string]fields{}
		calls := []tao.Call{follow("reader", "a")}
		for i := range 900 {
			f := fields{r.IntN(1 + r.IntN(12)), 1 + r.IntN(2)}
			padding := strings.Repeat("x", i%40/39*600)
			props := strings.Replace(fmt.Sprintf(`{"k":%d,"j":%d,"p":%q}`, f.K, f.J, padding), `"k":0,`, "", 1)
			calls = append(calls, tao.AssocAdd{From: "a", Type: "tagged", To: fmt.Sprint(i), Time: at(r.IntN(400)), Props: tao.Props(props)})
			held[fmt.Sprint(i)] = f
		}
		must(s.Batch(ctx, tao.Batch{Calls: calls, Atomic: true}))(t)
		paged := func(call func(cursor string) tao.Call) (all []tao.Assoc) {
			for cursor := ""; ; {
				page := must(s.Do(ctx, call(cursor)))(t)
				all, cursor = append(all, page.Assocs...), page.NextCursor
				if cursor == "" {
					return all
				}
			}
		}
		for where, admits := range map[tao.Props]func(fields) bool{
			`{"k":{"ne":1}}`:                      func(f fields) bool { return f.K != 1 },
			`{"k":{"ne":null}}`:                   func(f fields) bool { return f.K != 0 },
			`{"k":{"in":[]}}`:                     func(fields) bool { return false },
			`{"k":{"in":[9,10,11,"x"]}}`:          func(f fields) bool { return f.K >= 9 },
			`{"k":{"in":[null,1,2,8],"ne":2}}`:    func(f fields) bool { return f.K <= 1 || f.K == 8 },
			`{"k":{"in":[3,7]},"j":{"ne":1}}`:     func(f fields) bool { return (f.K == 3 || f.K == 7) && f.J != 1 },
			`{"k":{"in":[null,1,2,3,4,5]},"j":2}`: func(f fields) bool { return f.K <= 5 && f.J == 2 },
		} {
			drop := func(a tao.Assoc) bool { return !admits(held[a.To]) }
			var want []tao.Assoc
			for _, c := range []tao.AssocRange{{OrderBy: "k"}, {OldestFirst: true}, {Consistency: tao.Consistency{Strong: true}}} {
				c.From, c.Type, c.Limit = "a", "tagged", 1000
				want = slices.DeleteFunc(must(s.AssocRange(ctx, c))(t).Assocs, drop)
				c.Where, c.Limit = where, 10+len(want)/2
				require.Equal(t, peers(want), peers(paged(func(cursor string) tao.Call {
					c.Cursor = cursor
					return c
				})), "%+v", c)
			}
			equal(t, must(s.AssocCount(ctx, tao.AssocCount{From: "a", Type: "tagged", Where: where}))(t), int64(len(want)))
			skipped := must(s.AssocRange(ctx, tao.AssocRange{From: "a", Type: "tagged", Where: where, Offset: len(want) / 2, Limit: 1000}))(t)
			equal(t, peers(skipped.Assocs), peers(want[len(want)/2:]))
			walk := graph.From("a").Then(graph.Step{Hop: graph.Hop{Out: []string{"tagged"}, Where: where}})
			equal(t, strings.Join(must(s.Traverse(ctx, tao.Traverse{Traversal: walk}))(t).IDs, ","), peers(want))

			high, low := at(350), at(20)
			want = slices.DeleteFunc(want, func(a tao.Assoc) bool { return a.Time.After(high) || a.Time.Before(low) })
			between := tao.AssocCount{From: "a", Type: "tagged", Where: where, High: high, Low: low}
			equal(t, must(s.AssocCount(ctx, between))(t), int64(len(want)))
			equal(t, peers(want), peers(paged(func(cursor string) tao.Call {
				return tao.AssocTimeRange{From: "a", Type: "tagged", Where: where, High: high, Low: low, Limit: 400, Cursor: cursor}
			})))
			equal(t, peers(want), peers(paged(func(cursor string) tao.Call {
				return tao.AssocFeed{From: "reader", Via: "follows", Type: "tagged", Where: where, High: high, Low: low, Limit: 400, Cursor: cursor}
			})))
		}
		wantError(t, failure(s.AssocCount(ctx, tao.AssocCount{From: "a", Type: "tagged", Where: `{"k":{"gt":1}}`})), tao.ErrInvalid, "ne or in")
	})
}
