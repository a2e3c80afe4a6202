package api

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/taograph/taograph"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/internal/enc"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/tao"
)

// paged is a call that takes a cursor, with the scope that its cursors are sealed to.
type paged struct {
	scope string
	call  func(cursor string) tao.Call
}

func pagedCalls() (calls []paged) {
	for _, from := range []string{"short", "long"} { // a list in its header, and one in columns
		for _, orderBy := range []string{"", "n"} {
			for _, direction := range []string{"newest", "oldest"} {
				calls = append(calls, paged{from + "\x00e\x00" + direction + orderBy, func(cursor string) tao.Call {
					return tao.AssocRange{From: from, Type: "e", OrderBy: orderBy, OldestFirst: direction == "oldest", Limit: 2, Cursor: cursor}
				}})
			}
		}
	}
	lists := []tao.List{{From: "short", Type: "e"}, {From: "long", Type: "e"}}
	return append(calls,
		paged{fmt.Sprintf("assoc_intersect%q", lists), func(cursor string) tao.Call {
			return tao.AssocIntersect{Lists: lists, Limit: 2, Cursor: cursor}
		}},
		paged{fmt.Sprintf("assoc_union%q", lists), func(cursor string) tao.Call {
			return tao.AssocUnion{Lists: lists, Limit: 2, Cursor: cursor}
		}},
		paged{"feed\x00reader\x00e\x00e", func(cursor string) tao.Call {
			return tao.AssocFeed{From: "reader", Via: "e", Type: "e", Limit: 2, Cursor: cursor}
		}})
}

// Anyone can seal a cursor. Whatever is in it, the answer is a refusal, or a page of true
// associations from which the cursors lead to an end.
func FuzzCursor(f *testing.F) {
	const edges = 20
	ctx, calls := f.Context(), pagedCalls()
	check := func(err error) {
		f.Helper()
		if err != nil {
			f.Fatal(err)
		}
	}
	db, err := taograph.Open(ctx, f.TempDir(), taograph.Options{})
	check(err)
	f.Cleanup(func() { check(db.Close()) })
	_, err = db.SchemaApply(ctx, graph.Schema{Edges: map[string]graph.EdgeType{"e": {Filters: []string{"n"}}}})
	check(err)
	var adds []tao.Call
	for from, n := range map[string]int{"short": 5, "long": edges} {
		adds = append(adds, tao.AssocAdd{From: "reader", Type: "e", To: from})
		for i := range n {
			adds = append(adds, tao.AssocAdd{From: from, Type: "e", To: fmt.Sprint("v", i), Time: time.UnixMicro(int64(1 + i/2)), Props: graph.Props(fmt.Sprintf(`{"n":%d}`, i%3))})
		}
	}
	_, err = db.Batch(ctx, tao.Batch{Calls: adds, Atomic: true})
	check(err)
	page := func(c paged, cursor string, strong bool) (tao.Result, error) {
		done, err := db.Batch(ctx, tao.Batch{Calls: []tao.Call{c.call(cursor)}, Consistency: tao.Consistency{Strong: strong}})
		if err != nil {
			return tao.Result{}, err
		}
		return done.Results[0], done.Results[0].Err
	}

	for i, c := range calls {
		first, err := page(c, "", false)
		check(err)
		body, ok := enc.Unseal(first.NextCursor, c.scope)
		if !ok {
			f.Fatalf("the cursor of %+v is not sealed to %q", c.call(""), c.scope)
		}
		for _, body := range []string{body, body[:len(body)-1], body + "\xff", body + strings.Repeat("x", 2000), "\x01\x80\x00\x00\x00\x00\x00\x00\x00\x01a"} {
			f.Add(uint8(i), []byte(body), i%2 == 0)
		}
	}
	f.Fuzz(func(t *testing.T, which uint8, body []byte, strong bool) {
		c := calls[int(which)%len(calls)]
		if _, err := page(c, "!"+string(body), strong); !errors.Is(err, fault.Invalid) {
			t.Fatalf("a cursor without a seal gave %v", err)
		}
		seen := map[[2]string]bool{}
		for cursor, pages := enc.Seal(body, c.scope), 0; cursor != ""; pages++ {
			r, err := page(c, cursor, strong)
			if pages == 0 && errors.Is(err, fault.Invalid) && strings.Contains(err.Error(), "cursor") {
				return
			}
			if err != nil || len(r.Assocs) > 2 || pages > edges {
				t.Fatalf("page %d of %+v: %+v, %v", pages, c.call(""), r.Assocs, err)
			}
			for _, a := range r.Assocs {
				ends := [2]string{a.From, a.To}
				if seen[ends] || !strings.HasPrefix(a.To, "v") {
					t.Fatalf("%+v gave %v, perhaps again", c.call(""), ends)
				}
				seen[ends] = true
			}
			cursor = r.NextCursor
		}
	})
}
