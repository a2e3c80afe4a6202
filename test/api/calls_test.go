package api

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tenant"
)

func TestAssociationKeepsWhatItWasGiven(t *testing.T) {
	everywhere(t, func(t *testing.T, s store) {
		ctx := t.Context()
		const props = `{"z":18446744073709551615,"a":-9223372036854775808,"f":1.0,"e":1e400,"s":"<\u00e9> é '; DROP"}`
		when := time.Date(2024, 2, 29, 1, 2, 3, 456789999, time.FixedZone("", 3600))
		before := time.Now().Truncate(time.Microsecond)
		w := must(s.AssocAdd(ctx, tao.AssocAdd{From: "a", Type: "follows", To: "b", Time: when, Props: " \n" + props}))(t)
		equal(t, w.Created, true)
		got := must(s.AssocGet(ctx, tao.AssocGet{From: "b", Type: "followed_by", To: []string{"a"}}))(t)[0]
		equal(t, got.UpdateTime.Before(before), false)
		equal(t, got, tao.Assoc{From: "b", Type: "followed_by", To: "a", Time: when.UTC().Truncate(time.Microsecond), Props: props, UpdateTime: got.UpdateTime, Version: 1})

		// Without a time, a new association gets the present, and an old one keeps its own.
		must(s.AssocAdd(ctx, tao.AssocAdd{From: "a", Type: "follows", To: "c"}))(t)
		equal(t, must(s.AssocAdd(ctx, tao.AssocAdd{From: "a", Type: "follows", To: "b"}))(t).Created, false)
		list := must(s.AssocRange(ctx, tao.AssocRange{From: "a", Type: "follows"}))(t).Assocs
		equal(t, peers(list), "c,b")
		equal(t, list[0].Time.Before(before), false)
		equal(t, list[1], tao.Assoc{From: "a", Type: "follows", To: "b", Time: got.Time, UpdateTime: list[1].UpdateTime, Version: 2})
	})
}

func TestIDsThatACollationWouldMergeStayApart(t *testing.T) {
	everywhere(t, func(t *testing.T, s store) {
		ctx := t.Context()
		ids := []string{"ann", "Ann", "ann ", "ann  ", "ánn"}
		for i, id := range ids {
			must(s.ObjectAdd(ctx, tao.ObjectAdd{ID: id, Type: "user", Props: tao.Props(fmt.Sprintf(`{"n":%d}`, i))}))(t)
			must(s.AssocAdd(ctx, tao.AssocAdd{From: id, Type: "follows", To: "star", Time: at(0)}))(t)
		}
		strong := tao.Consistency{Strong: true}
		for i, id := range ids {
			equal(t, must(s.ObjectGet(ctx, tao.ObjectGet{ID: id, Consistency: strong}))(t).Props, tao.Props(fmt.Sprintf(`{"n":%d}`, i)))
		}
		equal(t, peers(must(s.AssocRange(ctx, tao.AssocRange{From: "star", Type: "followed_by", Consistency: strong}))(t).Assocs), "Ann,ann,ann ,ann  ,ánn")
	})
}

func TestObjects(t *testing.T) {
	everywhere(t, func(t *testing.T, s store) {
		ctx := t.Context()
		first := must(s.ObjectAdd(ctx, tao.ObjectAdd{Type: "note", Props: `{"b":{"x":1},"a":null,"c":3}`}))(t).ID
		second := must(s.ObjectAdd(ctx, tao.ObjectAdd{Type: "note"}))(t).ID
		equal(t, first < second, true)

		must(s.ObjectUpdate(ctx, tao.ObjectUpdate{ID: first, Props: `{"d":9007199254740993,"\u0062":{"y":2},"c":null,"e":null}`}))(t)
		want := tao.Object{ID: first, Type: "note", Props: `{"b":{"y":2},"a":null,"d":9007199254740993}`, Version: 2}
		equal(t, must(s.ObjectGet(ctx, tao.ObjectGet{ID: first}))(t), want)

		// A version is never used twice, so a cache cannot mistake the new object for the old.
		equal(t, must(s.ObjectDelete(ctx, tao.ObjectDelete{ID: first}))(t).Deleted, true)
		_, err := s.ObjectGet(ctx, tao.ObjectGet{ID: first})
		wantError(t, err, tao.ErrNotFound)
		must(s.ObjectAdd(ctx, tao.ObjectAdd{ID: first, Type: "user"}))(t)
		equal(t, must(s.ObjectGet(ctx, tao.ObjectGet{ID: first}))(t), tao.Object{ID: first, Type: "user", Version: 4})
	})
}

func TestCursorHoldsItsPlaceWhileTheListChanges(t *testing.T) {
	everywhere(t, func(t *testing.T, s store) {
		ctx := t.Context()
		var calls []tao.Call
		var want []string
		for i := range 40 {
			want = append(want, fmt.Sprintf("p%02d", i))
			calls = append(calls, tao.AssocAdd{From: "a", Type: "follows", To: want[i], Time: at(-i / 7)})
		}
		must(s.Batch(ctx, tao.Batch{Calls: calls}))(t)
		var got []string
		for call := (tao.AssocRange{From: "a", Type: "follows", Limit: 5}); ; {
			page := must(s.AssocRange(ctx, call))(t)
			got = append(got, strings.Split(peers(page.Assocs), ",")...)
			call.Cursor = page.NextCursor
			if call.Cursor == "" {
				equal(t, len(page.Assocs), 5) // a full last page has no cursor either
				break
			}
			must(s.AssocDelete(ctx, tao.AssocDelete{From: "a", Type: "follows", To: got[len(got)-1]}))(t)
			must(s.AssocAdd(ctx, tao.AssocAdd{From: "a", Type: "follows", To: fmt.Sprint("new", len(got)), Time: at(9)}))(t)
		}
		equal(t, strings.Join(got, ","), strings.Join(want, ","))
	})
}

func TestDeepOffset(t *testing.T) {
	everywhere(t, func(t *testing.T, s store) {
		const n = 9000
		calls := make([]tao.Call, n)
		for i := range calls {
			calls[i] = tao.AssocAdd{From: "a", Type: "viewed", To: fmt.Sprint(i), Time: at(-i)}
		}
		must(s.Batch(t.Context(), tao.Batch{Calls: calls, Atomic: true}))(t)
		for _, c := range []struct {
			offset int
			oldest bool
			want   string
		}{{4096, false, "4096,4097"}, {4097, false, "4097,4098"}, {8193, true, "806,805"}, {n - 1, false, "8999"}, {n, false, ""}} {
			page := must(s.AssocRange(t.Context(), tao.AssocRange{From: "a", Type: "viewed", Limit: 2, Offset: c.offset, OldestFirst: c.oldest}))(t)
			equal(t, peers(page.Assocs), c.want)
		}
		equal(t, len(must(s.AssocRange(t.Context(), tao.AssocRange{From: "a", Type: "viewed", Limit: 6000}))(t).Assocs), 6000)
	})
}

func sized(n int) tao.Props { return tao.Props(`{"s":"` + strings.Repeat("x", n-8) + `"}`) }

func nested(depth int) tao.Props {
	return tao.Props(`{"a":` + strings.Repeat("[", depth-1) + strings.Repeat("]", depth-1) + "}")
}

func TestInputAtTheLimitsIsKept(t *testing.T) {
	everywhere(t, func(t *testing.T, s store) {
		ctx := t.Context()
		from, to := strings.Repeat("é", 512), strings.Repeat("t", 1024)
		strong := tao.Consistency{Strong: true}
		for _, props := range []tao.Props{sized(64 << 10), nested(64)} {
			must(s.AssocAdd(ctx, tao.AssocAdd{From: from, Type: "follows", To: to, Props: props}))(t)
			get := tao.AssocGet{From: to, Type: "followed_by", To: append(slices.Repeat([]string{"none"}, 5999), from), Consistency: strong}
			equal(t, must(s.AssocGet(ctx, get))(t)[0].Props, props)
		}
		must(s.ObjectAdd(ctx, tao.ObjectAdd{ID: from, Type: "user", Props: sized(1 << 20)}))(t)
		equal(t, must(s.ObjectGet(ctx, tao.ObjectGet{ID: from, Consistency: strong}))(t).Props, sized(1<<20))
		results := must(s.Batch(ctx, tao.Batch{Calls: slices.Repeat([]tao.Call{tao.AssocCount{From: from, Type: "follows"}}, 10000)}))(t).Results
		equal(t, results[9999].Count, 1)
	})
}

func TestBadInputIsNamedAndChangesNothing(t *testing.T) {
	everywhere(t, func(t *testing.T, s store) {
		ctx := t.Context()
		must(s.ObjectAdd(ctx, tao.ObjectAdd{ID: "o", Type: "user", Props: sized(1<<20 - 4)}))(t)
		must(s.AssocAdd(ctx, tao.AssocAdd{From: "a", Type: "follows", To: "b"}))(t)
		last := must(s.AssocAdd(ctx, tao.AssocAdd{From: "a", Type: "follows", To: "c"}))(t).Token
		cursor := must(s.AssocRange(ctx, tao.AssocRange{From: "a", Type: "follows", Limit: 1}))(t).NextCursor
		add := func(props tao.Props) tao.Call { return tao.AssocAdd{From: "x", Type: "follows", To: "y", Props: props} }
		for _, c := range []struct {
			call tao.Call
			kind error
			says string
		}{
			{tao.AssocAdd{From: "x", Type: "likes", To: "y"}, tao.ErrInvalid, `unknown edge type "likes": the known ones are blocked_by, blocks, followed_by, follows, friend, viewed`},
			{tao.AssocCount{From: "x", Type: "Follows"}, tao.ErrInvalid, "followed_by"},
			{tao.AssocChangeType{From: "a", Type: "follows", To: "b", NewType: "likes"}, tao.ErrInvalid, `"likes"`},
			{tao.ObjectAdd{Type: "person"}, tao.ErrInvalid, "the known ones are note, user"},
			{tao.AssocAdd{Type: "follows", To: "y"}, tao.ErrInvalid, "from is missing"},
			{tao.AssocAdd{From: "x", Type: "follows", To: strings.Repeat("y", 1025)}, tao.ErrInvalid, "limit of 1024"},
			{tao.AssocDelete{From: "a\x00", Type: "follows", To: "b"}, tao.ErrInvalid, "NUL"},
			{tao.AssocCount{From: "\xff", Type: "follows"}, tao.ErrInvalid, "UTF-8"},
			{tao.ObjectGet{}, tao.ErrInvalid, "id is missing"},
			{tao.AssocGet{From: "a", Type: "follows", To: []string{"b", ""}}, tao.ErrInvalid, "an id in to"},
			{tao.AssocGet{From: "a", Type: "follows", To: slices.Repeat([]string{"b"}, 6001)}, tao.ErrInvalid, "limit of 6000"},
			{tao.AssocRange{From: "a", Type: "follows", Limit: 6001}, tao.ErrInvalid, "limit of 6000"},
			{tao.AssocTimeRange{From: "a", Type: "follows", Limit: -1}, tao.ErrInvalid, "limit is -1"},
			{tao.AssocRange{From: "a", Type: "follows", Offset: -1}, tao.ErrInvalid, "offset"},
			{tao.AssocRange{From: "a", Type: "follows", Cursor: cursor[:len(cursor)-1]}, tao.ErrInvalid, "cursor"},
			{tao.AssocRange{From: "a", Type: "follows", Cursor: "B" + cursor[1:]}, tao.ErrInvalid, "damaged"},
			{tao.AssocRange{From: "b", Type: "follows", Cursor: cursor}, tao.ErrInvalid, "another list"},
			{tao.AssocRange{From: "a", Type: "follows", Cursor: cursor, OldestFirst: true}, tao.ErrInvalid, "direction"},
			{tao.AssocAdd{From: "x", Type: "follows", To: "y", IfNewer: true}, tao.ErrInvalid, "needs a time"},
			{tao.AssocAdd{From: "x", Type: "follows", To: "y", Time: time.Unix(1<<40, 0)}, tao.ErrInvalid, "9999"},
			{add(`{"a":`), tao.ErrInvalid, "not valid JSON"},
			{add(`{"a":1,"a":2}`), tao.ErrInvalid, "duplicate"},
			{add(`{} {}`), tao.ErrInvalid, "not valid JSON"},
			{add("{\"a\":\"\xff\"}"), tao.ErrInvalid, "UTF-8"},
			{add(`[1]`), tao.ErrInvalid, "JSON object"},
			{add(nested(65)), tao.ErrInvalid, "64"},
			{add(nested(20000)), tao.ErrInvalid, "64"},
			{add(sized(64<<10 + 1)), tao.ErrTooLarge, "64 KiB"},
			{tao.ObjectAdd{Type: "user", Props: sized(1<<20 + 1)}, tao.ErrTooLarge, "1024 KiB"},
			{tao.ObjectUpdate{ID: "o", Props: `{"more":1}`}, tao.ErrTooLarge, "merged"},
			{tao.ObjectAdd{ID: "o", Type: "user"}, tao.ErrConflict, `"o" is taken`},
			{nil, tao.ErrInvalid, "nil"},
		} {
			_, err := s.Do(ctx, c.call)
			wantError(t, err, c.kind, c.says)
			// In a batch it fails alone, and in an atomic one it takes the others with it.
			results := must(s.Batch(ctx, tao.Batch{Calls: []tao.Call{c.call, tao.AssocCount{From: "a", Type: "follows"}}}))(t).Results
			wantError(t, results[0].Err, c.kind, c.says)
			equal(t, results[1].Count, 2)
			_, err = s.Batch(ctx, tao.Batch{Calls: []tao.Call{add(""), c.call}, Atomic: true})
			wantError(t, err, c.kind, "call 2")
		}
		_, err := s.Batch(ctx, tao.Batch{Calls: slices.Repeat([]tao.Call{add("")}, 10001)})
		wantError(t, err, tao.ErrTooLarge, "10000")
		_, err = s.Batch(ctx, tao.Batch{Calls: slices.Repeat([]tao.Call{add(sized(64 << 10))}, 1025)})
		wantError(t, err, tao.ErrTooLarge, "64 MiB")
		cancelled, cancel := context.WithCancel(ctx)
		cancel()
		_, err = s.Do(cancelled, add(""))
		wantError(t, err, context.Canceled)
		equal(t, errors.Is(err, tao.ErrOutcomeUnknown), false)

		// A write that does nothing returns the log's head.
		equal(t, must(s.AssocDelete(ctx, tao.AssocDelete{From: "x", Type: "viewed", To: "y"}))(t).Token, last)
	})
}

func TestTenantsAreApart(t *testing.T) {
	everywhere(t, func(t *testing.T, s store) {
		ctx, other := t.Context(), tenant.With(t.Context(), "other")
		_, err := s.AssocCount(other, tao.AssocCount{From: "a", Type: "follows"})
		wantError(t, err, tao.ErrNotFound, "no tenant other")
		must(s.TenantCreate(ctx, tenant.Spec{Name: "other", Shards: 2}))(t)
		_, err = s.AssocCount(other, tao.AssocCount{From: "a", Type: "follows"})
		wantError(t, err, tao.ErrInvalid, "none yet")
		prepare(other, t, s)

		token := must(s.AssocAdd(ctx, tao.AssocAdd{From: "a", Type: "follows", To: "b"}))(t).Token
		equal(t, count(ctx, t, s, "a", "follows"), 1)
		equal(t, count(other, t, s, "a", "follows"), 0)
		write := tao.AssocAdd{From: "a", Type: "follows", To: "c"}
		_, err = s.Batch(other, tao.Batch{Calls: []tao.Call{write, tao.ObjectGet{ID: "a"}}, Consistency: tao.Consistency{After: []tao.Token{token}}})
		wantError(t, err, tao.ErrTokenLost, "another log")
		equal(t, count(other, t, s, "a", "follows"), 0)

		_, err = s.TenantCreate(ctx, tenant.Spec{Name: "other"})
		wantError(t, err, tao.ErrConflict, "exists")
		for _, name := range []string{"", "Other", "a_b", "a`; DROP TABLE x", "taograph", strings.Repeat("a", 33)} {
			_, err = s.TenantCreate(ctx, tenant.Spec{Name: name})
			wantError(t, err, tao.ErrInvalid, "tenant name")
		}
		list := must(s.TenantList(ctx))(t)
		equal(t, fmt.Sprint(len(list), list[0].Name, list[0].Shards, list[1].Name, list[1].Shards), "2default1other2")
	})
}

func TestSchemaOnlyGrows(t *testing.T) {
	everywhere(t, func(t *testing.T, s store) {
		ctx := t.Context()
		apply := func(file string) ([]string, error) {
			return s.SchemaApply(ctx, must(graph.ParseSchema(strings.NewReader(file)))(t))
		}
		equal(t, len(must(apply(schemaFile))(t)), 0)
		equal(t, len(must(apply(`edges: {follows: {}}`))(t)), 0)

		equal(t, fmt.Sprint(must(apply(`edges: {likes: {}}`))(t)), "[added the edge type likes]")
		must(s.AssocAdd(ctx, tao.AssocAdd{From: "a", Type: "likes", To: "b"}))(t)
		must(apply(`{"edges": {"likes": {"inverse": "liked_by"}}}`))(t)
		equal(t, count(ctx, t, s, "b", "liked_by"), 1)

		before := must(s.SchemaGet(ctx))(t)
		equal(t, fmt.Sprint(before.Edges["follows"]), fmt.Sprint(graph.EdgeType{Inverse: "followed_by", Tombstones: graph.Duration(168 * time.Hour)}))
		for _, edge := range []string{"follows: {symmetric: true}", "follows: {inverse: fans}", "friend: {}", "viewed: {}", "followed_by: {}", "z: {inverse: friend}"} {
			_, err := apply("edges: {aaa: {}, " + edge + "}")
			wantError(t, err, tao.ErrConflict)
		}
		equal(t, fmt.Sprint(must(s.SchemaGet(ctx))(t)), fmt.Sprint(before))
	})
}
