package catalog_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/tao"
)

// watched returns, as JSON, what a watch gives from a token until now.
func (f *fixture) watched(after tao.Token) string {
	db, err := f.db.KCV(f.ctx)
	f.ok(err)
	head, err := db.Head(f.ctx)
	f.ok(err)
	var all strings.Builder
	for commit, err := range f.db.Watch(f.ctx, after) {
		f.ok(err)
		f.ok(json.NewEncoder(&all).Encode(commit.Changes))
		if commit.Token == head.Token() {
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
		f.upsert(catalog.Entity{GUID: "g", TypeName: "DataSet", Attributes: attributes{QualifiedName: "q", Name: fmt.Sprint("secret", i)}.props()})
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
