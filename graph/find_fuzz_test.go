package graph

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/graph/value"
	"github.com/taograph/taograph/internal/enc"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
	"github.com/taograph/taograph/kcv/pebble"
)

// Anyone can seal a cursor. Whatever is in it, the answer is a refusal, or the pages from it
// on are the end of the true answer.
func FuzzFindCursor(f *testing.F) {
	ctx := f.Context()
	check := func(err error) {
		f.Helper()
		if err != nil {
			f.Fatal(err)
		}
	}
	b, err := pebble.Open(f.TempDir())
	check(err)
	f.Cleanup(func() { check(b.Close()) })
	db, err := kcv.Open(ctx, b, "test", kcv.Options{})
	check(err)
	g, err := Open(ctx, db)
	check(err)
	f.Cleanup(g.Close)
	_, err = g.ApplySchema(ctx, Schema{Vertices: map[string]VertexType{"user": {Indexes: []Index{
		{Name: "by_age", On: []string{"age"}, Ordered: true}, {Name: "by_city", On: []string{"city"}}, {Name: "by_name", On: []string{"name"}, Unique: true},
	}}}})
	check(err)
	var ops []Op
	for i := range 9 {
		props := fmt.Sprintf(`{"age":[%d,%d],"city":"c%d","name":"n%d","free":true}`, i, i+3, i%2, i)
		ops = append(ops, AddVertex{ID: fmt.Sprint("u", i), Type: "user", Props: Props(props)})
	}
	check(g.WriteEach(ctx, []Transaction{{Ops: ops}})[0].Err)
	set, err := types.Load(ctx, db)
	check(err)
	label, err := set.Label("user")
	check(err)

	rest := func(q Find, cursor string) (ids []string, err error) {
		for q.Cursor = cursor; len(ids) <= len(ops); {
			found, err := g.Find(ctx, q)
			for _, v := range found.Vertices {
				ids = append(ids, v.ID)
			}
			q.Cursor = found.NextCursor
			if q.Cursor == "" {
				return ids, err
			}
		}
		return ids, nil
	}
	queries := []Find{
		{Where: `{"age":{"gte":4,"lt":8}}`}, {Where: `{"age":{"gte":4,"lt":8}}`, OrderBy: "age", Descending: true},
		{Where: `{"city":"c0"}`}, {Where: `{"free":true}`, Scan: true}, {Where: `{"name":"n1"}`},
	}
	byAge, byCity, byName := label.Indexes[0].ID, label.Indexes[1].ID, label.Indexes[2].ID
	indexes := []uint32{byAge, byAge, byCity, 0, byName} // that serve them
	scopes, answers := make([]string, len(queries)), make([][]string, len(queries))
	for i := range queries {
		q := &queries[i]
		q.Type, q.Limit = "user", 2
		where, err := value.ParseWhere(string(q.Where))
		check(err)
		scopes[i] = fmt.Sprint("find", label.ID, indexes[i], q.Descending, where)
		answers[i], err = rest(*q, "")
		check(err)
		first, err := g.Find(ctx, *q)
		check(err)
		body, sealed := enc.Unseal(first.NextCursor, scopes[i])
		if !sealed && len(answers[i]) != 1 {
			f.Fatalf("the cursor of %+v is not sealed to %q", *q, scopes[i])
		}
		for _, body := range []string{body, body + "\x00", "\x01\x00", "\x01\xff", "\x01" + strings.Repeat("u", 2*kcv.MaxColumn)} {
			f.Add(uint8(i), []byte(body))
		}
	}
	f.Fuzz(func(t *testing.T, which uint8, body []byte) {
		i := int(which) % len(queries)
		if _, err := rest(queries[i], "!"+string(body)); !errors.Is(err, fault.Invalid) {
			t.Fatalf("a cursor without a seal gave %v", err)
		}
		ids, err := rest(queries[i], enc.Seal(body, scopes[i]))
		if errors.Is(err, fault.Invalid) && strings.Contains(err.Error(), "cursor") {
			return
		}
		if all := answers[i]; err != nil || !slices.Equal(ids, all[max(0, len(all)-len(ids)):]) {
			t.Fatalf("%+v gave %v, %v; want the end of %v", queries[i], ids, err, all)
		}
	})
}
