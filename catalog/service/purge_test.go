package service_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/tao"
)

func (f *fixture) now() tao.Token {
	db, err := f.db.KCV(f.ctx)
	f.ok(err)
	head, err := db.Head(f.ctx)
	f.ok(err)
	return head.Token()
}

// watched returns, as JSON, what a watch gives from a token until now.
func (f *fixture) watched(after tao.Token) string {
	head := f.now()
	var all strings.Builder
	schema, err := f.db.SchemaGet(f.ctx)
	f.ok(err)
	types := slices.AppendSeq(slices.Collect(maps.Keys(schema.Vertices)), maps.Keys(schema.Edges))
	for commit, err := range f.db.WatchSelected(f.ctx, graph.WatchSelection{After: after, Types: types}) {
		f.ok(err)
		f.ok(json.NewEncoder(&all).Encode(commit.Changes))
		if commit.Token == head {
			break
		}
	}
	return all.String()
}

func TestWatchGivesNothingOfAPurgedEntity(t *testing.T) {
	both := twoProcesses(t)
	f := both[0]
	start, err := f.db.ObjectDelete(f.ctx, tao.ObjectDelete{ID: "nothing"})
	f.ok(err)
	f.upsert(entity("DataSet", "public"))
	for i := range 2 { // the second leaves a trail
		f.upsert(catalog.Entity{
			GUID: "g", TypeName: "DataSet", Attributes: attributes{QualifiedName: "q", Name: fmt.Sprint("secret", i)}.props(),
		})
	}
	equal(t, "secret before", strings.Contains(both[1].watched(start.Token), "secret"), true)

	_, err = f.Delete(f.ctx, catalog.Delete{Refs: []catalog.Ref{{GUID: "g"}}})
	f.ok(err)
	_, err = f.Purge(f.ctx, catalog.Purge{GUIDs: []string{"g"}})
	f.ok(err)
	f.upsert(catalog.Entity{GUID: "g", TypeName: "DataSet", Attributes: attributes{QualifiedName: "q", Name: "reborn"}.props()})
	text := both[1].watched(start.Token)
	for word, shown := range map[string]bool{"secret": false, "public": true, "ENTITY_PURGE": true, "reborn": true} {
		equal(t, word, strings.Contains(text, word), shown)
	}
}

// Its edges are too many for one commit.
func TestWatchGivesNothingOfTheEdgesOfAPurgedEntity(t *testing.T) {
	f := open(t, t.TempDir())
	f.upsert(catalog.Entity{GUID: "g", TypeName: "DataSet", Attributes: attributes{QualifiedName: "q", Name: "n"}.props()})
	_, err := f.db.SchemaApply(f.ctx, graph.Schema{Edges: map[string]graph.EdgeType{"likes": {}}})
	f.ok(err)
	start := f.now()
	for i := range 300 {
		f.do(tao.AssocAdd{From: "g", Type: "likes", To: fmt.Sprint(i), Props: `{"secret":1}`})
	}
	_, err = f.Delete(f.ctx, catalog.Delete{Refs: []catalog.Ref{{GUID: "g"}}})
	f.ok(err)
	_, err = f.Purge(f.ctx, catalog.Purge{GUIDs: []string{"g"}})
	f.ok(err)
	f.do(tao.AssocAdd{From: "last", Type: "likes", To: "word"})
	equal(t, "secret", strings.Contains(f.watched(start), "secret"), false)
}

func TestPurgingTheNameThatATrailLeadsToHidesNothingOfIt(t *testing.T) {
	f, in := open(t, t.TempDir()), entity("DataSet", "in")
	in.GUID = "in"
	f.upsert(in)
	start := f.now()
	f.label("first")
	equal(t, "before", strings.Contains(f.watched(start), `"to":"catalog/1"`), true)
	f.do(tao.ObjectPurge{ID: "catalog/1"})
	f.upsert(entity("DataSet", "last"))
	equal(t, "after", strings.Contains(f.watched(start), "LABEL_ADD"), true)
}
