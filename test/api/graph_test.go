package api

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/taograph/taograph"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/tao"
)

func extend(t *testing.T, s store, schema string) {
	t.Helper()
	must(s.SchemaApply(t.Context(), must(graph.ParseSchema(strings.NewReader(schema)))(t)))(t)
}

func TestDeclaredPropertiesAndEndsAreEnforced(t *testing.T) {
	everywhere(t, func(t *testing.T, s store) {
		ctx := t.Context()
		extend(t, s, `
vertices:
  user:
    properties:
      name:   {type: string, required: true}
      age:    {type: int}
      tags:   {type: string, cardinality: set}
      scores: {type: float, cardinality: list}
edges:
  wrote:   {from: user, to: note, multiplicity: one_to_many, properties: {draft: {type: bool}}, filters: [status]}
  married: {symmetric: true, multiplicity: one_to_one}
  lives:   {multiplicity: many_to_one}
`)
		user := func(props tao.Props) tao.Call { return tao.ObjectAdd{ID: "x", Type: "user", Props: props} }
		edge := func(from, typ, to string, props tao.Props) tao.Call {
			return tao.AssocAdd{From: from, Type: typ, To: to, Props: props}
		}
		must(s.Batch(ctx, tao.Batch{Atomic: true, Calls: []tao.Call{
			tao.ObjectAdd{ID: "u", Type: "user", Props: `{"name":"u","age":18446744073709551615,"tags":["a","A"],"scores":[1,1,2.5],"free":{}}`},
			tao.ObjectAdd{ID: "v", Type: "user", Props: `{"name":"v","age":null}`}, tao.ObjectAdd{ID: "n", Type: "note"},
			edge("u", "wrote", "n", tao.Props(`{"status":"`+strings.Repeat("s", 255)+`"}`)), edge("u", "wrote", "n", `{"draft":true}`),
			edge("u", "married", "v", ""), edge("u", "lives", "oslo", ""), edge("v", "lives", "oslo", ""),
		}}))(t)
		for _, c := range []struct {
			call tao.Call
			kind error
			says string
		}{
			{user(`{}`), tao.ErrInvalid, "name of user must be given"},
			{tao.ObjectUpdate{ID: "u", Props: `{"name":null}`}, tao.ErrInvalid, "required"},
			{user(`{"name":["x"]}`), tao.ErrInvalid, "single string"},
			{user(`{"name":"x","age":1.5}`), tao.ErrInvalid, "single int"},
			{user(`{"name":"x","tags":"a"}`), tao.ErrInvalid, "array"},
			{user(`{"name":"x","tags":["a","\u0061"]}`), tao.ErrInvalid, "twice"},
			{user(`{"name":"x","scores":[1,"2"]}`), tao.ErrInvalid, "list of float"},
			{tao.ObjectAdd{ID: "u", Type: "note", Replace: true}, tao.ErrConflict, "of type user"},
			{edge("u", "wrote", "n", `{"draft":1}`), tao.ErrInvalid, "single bool"},
			{edge("u", "wrote", "n", `{"status":[1]}`), tao.ErrInvalid, "filter"},
			{edge("u", "wrote", "n", tao.Props(`{"status":"`+strings.Repeat("s", 256)+`"}`)), tao.ErrInvalid, "limit of 255"},
			{edge("u", "wrote", "none", ""), tao.ErrNotFound, `"none" of type note`},
			{edge("u", "wrote", "v", ""), tao.ErrInvalid, "of type note, not user"},
			{edge("v", "wrote", "n", ""), tao.ErrConflict, `one_to_many, and "n"`},
			{edge("w", "married", "v", ""), tao.ErrConflict, `one_to_one, and "v"`},
			{edge("u", "lives", "bergen", ""), tao.ErrConflict, `many_to_one, and "u"`},
			{tao.AssocAdd{From: "a", Type: "follows", To: "b", Key: "k"}, tao.ErrInvalid, "no key"},
			{tao.AssocCount{From: "u", Type: "wrote", Where: `{"draft":true}`}, tao.ErrInvalid, `no index on "draft"`},
			{tao.AssocRange{From: "u", Type: "wrote", OrderBy: "draft"}, tao.ErrInvalid, "add the field to its filters"},
			{tao.AssocRange{From: "u", Type: "wrote", Where: `{"time":"2024"}`}, tao.ErrInvalid, "which high and low bound"},
			{tao.AssocCount{From: "u", Type: "wrote", Where: `{"status":{"gt":1}}`}, tao.ErrInvalid, "one value"},
			{tao.AssocCount{From: "u", Type: "wrote", Where: `[`}, tao.ErrInvalid, "where is not valid JSON"},
		} {
			_, err := s.Do(ctx, c.call)
			wantError(t, err, c.kind, c.says)
		}
		equal(t, fmt.Sprint(must(s.Stats(ctx))(t)), "{map[note:1 user:2] map[blocks:0 follows:0 friend:0 lives:2 married:1 viewed:0 wrote:1]}")
	})
}

func TestAssocUpdateAndParallelEdges(t *testing.T) {
	everywhere(t, func(t *testing.T, s store) {
		ctx := t.Context()
		extend(t, s, `edges: {messaged: {multiplicity: multi, inverse: heard_from}}`)
		add := tao.AssocAdd{From: "a", Type: "messaged", To: "b", Time: at(1), Props: `{"x":1,"y":2}`}
		first, second := must(s.AssocAdd(ctx, add))(t).Key, must(s.AssocAdd(ctx, add))(t).Key
		equal(t, first < second, true)
		must(s.AssocUpdate(ctx, tao.AssocUpdate{From: "b", Type: "heard_from", To: "a", Key: second, Props: `{"x":null,"z":3}`}))(t)
		got := must(s.AssocGet(ctx, tao.AssocGet{From: "a", Type: "messaged", To: []string{"b"}}))(t)
		equal(t, fmt.Sprint(len(got), got[0].Props, got[1].Props, got[1].Version), `2{"x":1,"y":2}{"y":2,"z":3}3`)
		equal(t, got[1].Time, at(1))

		_, err := s.AssocDelete(ctx, tao.AssocDelete{From: "a", Type: "messaged", To: "b"})
		wantError(t, err, tao.ErrInvalid, "key is missing")
		add.Key = strings.Repeat("k", 256)
		_, err = s.AssocAdd(ctx, add)
		wantError(t, err, tao.ErrInvalid, "limit of 255")

		// The longest id, key and filter value together fit one column.
		extend(t, s, `edges: {messaged: {filters: [s]}}`)
		where := tao.Props(`{"s":"` + strings.Repeat("s", 255) + `"}`)
		for i := range 3 {
			must(s.AssocAdd(ctx, tao.AssocAdd{From: strings.Repeat("f", 1024), Type: "messaged", To: strings.Repeat("t", 1024), Key: fmt.Sprint(i) + add.Key[2:], Props: where}))(t)
		}
		equal(t, must(s.AssocCount(ctx, tao.AssocCount{From: strings.Repeat("f", 1024), Type: "messaged", Where: where}))(t), 3)
	})
}

func TestWritesAsOfATimeEndAtTheLatestInAnyOrder(t *testing.T) {
	onOneServer(t, func(t *testing.T, s store) {
		ctx := t.Context()
		for i, order := range [][]int{{1, 2, 3, 4}, {4, 3, 2, 1}, {2, 4, 1, 3}, {2, 1}, {1, 2}, {1, 4, 3}} {
			to := fmt.Sprint("b", i)
			for _, n := range order { // the fourth repeats the first, and so only moves the update time
				var call tao.Call = tao.AssocAdd{From: "a", Type: "follows", To: to, Time: at(100), Props: tao.Props(fmt.Sprintf(`{"n":%d}`, n%3)), AsOf: at(n)}
				if n == 2 {
					call = tao.AssocDelete{From: to, Type: "followed_by", To: "a", AsOf: at(n)}
				}
				must(s.Do(ctx, call))(t)
			}
			got := must(s.AssocGet(ctx, tao.AssocGet{From: to, Type: "followed_by", To: []string{"a"}}))(t)
			equal(t, len(got), min(1, len(order)-2))
			if len(got) > 0 {
				equal(t, fmt.Sprint(got[0].Props, got[0].UpdateTime), fmt.Sprint(tao.Props(`{"n":1}`), at(4)))
			}
		}
		wantError(t, failure(s.AssocAdd(ctx, tao.AssocAdd{From: "a", Type: "blocks", To: "b", AsOf: at(1)})), tao.ErrInvalid, "tombstones")
		wantError(t, failure(s.AssocAdd(ctx, tao.AssocAdd{From: "a", Type: "follows", To: "b", AsOf: at(1), IfAbsent: true})), tao.ErrInvalid, "as_of")
	})
}

func TestAtomicBatchWithRequirements(t *testing.T) {
	everywhere(t, func(t *testing.T, s store) {
		ctx := t.Context()
		followUnlessBlocked := tao.Batch{
			Require: []tao.Requirement{{From: "b", Type: "blocks", To: "a", Absent: true}},
			Calls:   []tao.Call{follow("a", "b")},
		}
		equal(t, must(s.Batch(ctx, followUnlessBlocked))(t).Results[0].Created, true)
		block := tao.Batch{Atomic: true, RequestID: "block-1", Calls: []tao.Call{
			tao.AssocAdd{From: "b", Type: "blocks", To: "a"},
			tao.AssocDelete{From: "a", Type: "follows", To: "b"}, tao.AssocDelete{From: "b", Type: "follows", To: "a"},
		}}
		for range 2 { // the second time it only repeats its answer
			r := must(s.Batch(ctx, block))(t).Results
			equal(t, fmt.Sprint(r[0].Created, r[1].Deleted, r[2].Deleted), "true true false")
		}
		_, err := s.Batch(ctx, followUnlessBlocked)
		wantError(t, err, tao.ErrConflict, `the blocks edge from "b" to "a" exists`)
		equal(t, count(ctx, t, s, "a", "follows"), 0)

		must(s.ObjectAdd(ctx, tao.ObjectAdd{ID: "o", Type: "user"}))(t)
		swap := tao.Batch{Require: []tao.Requirement{{ID: "o", Version: 1}}, Calls: []tao.Call{tao.ObjectUpdate{ID: "o", Props: `{"n":1}`}}}
		must(s.Batch(ctx, swap))(t)
		_, err = s.Batch(ctx, swap)
		wantError(t, err, tao.ErrConflict, "version 2, not 1")
		_, err = s.Batch(ctx, tao.Batch{Require: []tao.Requirement{{ID: "o", To: "b"}}})
		wantError(t, err, tao.ErrInvalid, "require[0]")

		// In a batch that is not atomic, one request id covers each write.
		notes := tao.Batch{RequestID: "notes", Calls: []tao.Call{tao.ObjectAdd{Type: "note"}, tao.ObjectAdd{Type: "note"}}}
		once, again := must(s.Batch(ctx, notes))(t).Results, must(s.Batch(ctx, notes))(t).Results
		equal(t, once[0].ID+once[1].ID, again[0].ID+again[1].ID)
		equal(t, must(s.Stats(ctx))(t).Vertices["note"], 2)
	})
}

func TestObjectFind(t *testing.T) {
	everywhere(t, func(t *testing.T, s store) {
		ctx := t.Context()
		extend(t, s, `
vertices:
  user:
    indexes:
      - {name: by_email, on: [email], unique: true}
      - {name: by_city_age, on: [city, age], ordered: true}
      - {name: by_tag, on: [tags], ordered: true}
      - {name: by_pair, on: [x, y]}
`)
		long := strings.Repeat("z", 2000)
		for id, props := range map[string]tao.Props{
			"a": `{"email":"a@x","city":"Oslo","age":30,"tags":["go","graph"],"x":1,"y":true}`,
			"b": `{"email":"A@x","city":"Oslo","age":9,"tags":["graph"],"x":1.0,"y":true}`,
			"c": `{"city":"Oslo","age":9007199254740993,"tags":[],"x":"1","y":true}`,
			"d": `{"city":"Os","age":-1.5}`,
			"e": `{"city":"Oslo"}`,
			"f": `{"city":"Oslo","age":"old"}`,
			"g": tao.Props(`{"email":"` + long + `1","city":"` + long + `1"}`),
			"h": tao.Props(`{"email":"` + long + `2","city":"` + long + `2"}`),
		} {
			must(s.ObjectAdd(ctx, tao.ObjectAdd{ID: id, Type: "user", Props: props}))(t)
		}
		find := func(f graph.Find) (ids string, err error) {
			for f.Type, f.Limit = "user", 1; ; {
				found, err := s.ObjectFind(ctx, tao.ObjectFind{Find: f})
				for _, o := range found.Vertices {
					ids += o.ID
				}
				f.Cursor = found.NextCursor
				if f.Cursor == "" {
					return ids, err
				}
			}
		}
		for f, want := range map[graph.Find]string{
			{Where: `{"email":"a@x"}`}:                                   "a",
			{Where: `{"email":"a@x","age":31}`}:                          "",
			{Where: tao.Props(`{"email":"` + long + `2"}`)}:              "h",
			{Where: tao.Props(`{"city":{"gt":"` + long + `1"}}`)}:        "h",
			{Where: `{"city":"Oslo"}`}:                                   "ebacf",
			{Where: `{"city":"Oslo","age":{"gt":9}}`}:                    "ac",
			{Where: `{"city":"Oslo","age":{"lte":9007199254740992}}`}:    "ba",
			{Where: `{"city":"Oslo","age":{"gte":5,"lt":2}}`}:            "",
			{Where: `{"city":"Oslo"}`, OrderBy: "age", Descending: true}: "fcabe",
			{Where: `{"city":{"prefix":"Os"},"age":{"lt":10}}`}:          "db",
			{Where: `{"tags":{"prefix":"g"}}`}:                           "ab",
			{Where: `{"tags":{"prefix":"g"}}`, Descending: true}:         "ba",
			{Where: `{"tags":"go"}`}:                                     "a",
			{Where: `{"y":true,"x":1}`}:                                  "ab",
			{OrderBy: "city"}:                                            "debacfgh",
			{Where: `{"age":9}`, Scan: true}:                             "b",
			{Where: `{"email":null,"age":{"lt":0}}`, Scan: true}:         "d",
		} {
			if got, err := find(f); got != want || err != nil {
				t.Errorf("%.100v gave %q, %v; want %q", fmt.Sprintf("%+v", f), got, err, want)
			}
		}
		for f, says := range map[graph.Find]string{
			{Where: `{"age":9}`}:                    "no index of user serves this query (it has by_email on email;",
			{Where: `{"x":1}`}:                      "pass scan",
			{Where: `{"email":{"prefix":"a"}}`}:     "ordered",
			{OrderBy: "age", Scan: true}:            "before age",
			{Where: `{"city":{"like":"O"}}`}:        "gt, gte",
			{Where: `{"city":"Oslo"}`, Cursor: "x"}: "cursor",
		} {
			_, err := find(f)
			wantError(t, err, tao.ErrInvalid, says)
		}

		// A value is free as soon as its holder lets go, even within one batch.
		take := tao.ObjectUpdate{ID: "c", Props: `{"email":"a@x"}`}
		_, err := s.ObjectUpdate(ctx, take)
		wantError(t, err, tao.ErrConflict, "by_email is unique", `"a"`)
		must(s.Batch(ctx, tao.Batch{Atomic: true, Calls: []tao.Call{tao.ObjectDelete{ID: "a"}, take}}))(t)
		equal(t, must(find(graph.Find{Where: `{"email":"a@x"}`}))(t), "c")
	})
}

func TestSmallRequestCannotCallForUnboundedWork(t *testing.T) {
	t.Parallel()
	ctx, s := t.Context(), open(t, folder(t), taograph.Options{})
	prepare(ctx, t, s)
	extend(t, s, `{vertices: {user: {indexes: [{name: by_tag, on: [tags], ordered: true}, {name: by_xy, on: [x, y]}]}}, edges: {messaged: {multiplicity: multi}}}`)
	numbers := func(n int) string {
		text := make([]string, n)
		for i := range text {
			text[i] = fmt.Sprint(i)
		}
		return "[" + strings.Join(text, ",") + "]"
	}
	var grids, parallel, adds []tao.Call
	for i := range 6001 {
		parallel = append(parallel, tao.AssocAdd{From: "a", Type: "messaged", To: "b", Key: fmt.Sprint(i), Time: at(i)})
		adds = append(adds, tao.ObjectAdd{ID: fmt.Sprint(i, strings.Repeat("x", 800)), Type: "note"})
	}
	for range 20 {
		grids = append(grids, tao.ObjectAdd{Type: "user", Props: tao.Props(fmt.Sprintf(`{"x":%s,"y":%s}`, strings.ReplaceAll(numbers(100), ",", fmt.Sprint(".", len(grids), "1,")), numbers(100)))})
	}
	_, err := s.Batch(ctx, tao.Batch{Calls: grids, Atomic: true})
	wantError(t, err, tao.ErrTooLarge, "limit for one commit")
	_, err = s.ObjectAdd(ctx, tao.ObjectAdd{Type: "user", Props: tao.Props(`{"x":` + numbers(100) + `,"y":"` + strings.Repeat("y", 1<<19) + `"}`)})
	wantError(t, err, tao.ErrTooLarge, "4 MiB of values")

	must(s.ObjectAdd(ctx, tao.ObjectAdd{ID: "tagged", Type: "user", Props: tao.Props(`{"tags":` + numbers(10000) + `}`)}))(t)
	equal(t, len(must(s.ObjectFind(ctx, tao.ObjectFind{Find: graph.Find{Type: "user", Where: `{"tags":{"gte":0}}`}}))(t).Vertices), 1)

	must(s.Batch(ctx, tao.Batch{Calls: parallel, Atomic: true}))(t)
	_, err = s.AssocGet(ctx, tao.AssocGet{From: "a", Type: "messaged", To: slices.Repeat([]string{"b"}, 6000), Low: at(5990)})
	wantError(t, err, tao.ErrTooLarge, "parallel")

	once := tao.Batch{Calls: adds, Atomic: true, RequestID: "long ids"}
	equal(t, must(s.Batch(ctx, once))(t).Results[7].ID, must(s.Batch(ctx, once))(t).Results[7].ID)

	x, y, z := strings.Repeat("x", 1024), strings.Repeat("y", 1024), strings.Repeat("z", 1024)
	for _, pair := range [][2]string{{x, y}, {y, z}, {z, x}} {
		must(s.AssocAdd(ctx, tao.AssocAdd{From: pair[0], Type: "friend", To: pair[1]}))(t)
	}
	_, err = s.Traverse(ctx, tao.Traverse{Traversal: graph.From(x).Repeat(19, graph.From().Out("friend"))})
	wantError(t, err, tao.ErrTooLarge, "256 MiB")

	many := graph.Schema{Vertices: map[string]graph.VertexType{}}
	for i := range 2001 {
		many.Vertices[fmt.Sprint("t", i)] = graph.VertexType{}
	}
	_, err = s.SchemaApply(ctx, many)
	wantError(t, err, tao.ErrTooLarge, "2000 types")
}
