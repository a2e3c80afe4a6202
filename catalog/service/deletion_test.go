package service_test

import (
	"testing"

	"github.com/taograph/taograph/catalog"
)

func TestCopiesKeepTheirTagsThroughDeletesAndPurges(t *testing.T) {
	for _, name := range []string{"users", "users.email", "staging", "staging.email"} {
		t.Run(name, func(t *testing.T) {
			f := embedded(t)
			f.defineTags("PII", "Fresh")
			f.ingest(datasetEvent(1, dataset("users", schema("email"))), copyEvent(2, "users", "staging"), copyEvent(3, "staging", "mail"))
			f.tag(named("users.email@ns"), catalog.Classification{TypeName: "PII", Attributes: `{"level":3}`})
			f.tag(named("users.email@ns"), catalog.Classification{TypeName: "Fresh", RemovePropagationsOnEntityDelete: new(true)})
			onTheCopy := func() (tags []string) {
				for _, c := range f.get(named("mail.email@ns")).Classifications {
					tags = append(tags, c.TypeName+string(c.Attributes))
				}
				return tags
			}
			equal(t, "at first", onTheCopy(), []string{"Fresh", `PII{"level":3}`})
			guid := f.remove(name)
			equal(t, "after the delete", onTheCopy(), []string{`PII{"level":3}`})
			f.check()
			_, err := f.Purge(f.ctx, catalog.Purge{GUIDs: []string{guid}})
			f.ok(err)
			equal(t, "after the purge", onTheCopy(), []string{`PII{"level":3}`})
		})
	}
}

func TestAPurgeLeavesATagWithItsSourceIfAnotherWayLeadsThere(t *testing.T) {
	f := embedded(t)
	f.ingest(runEvent(1, "j", "1", nil, []string{
		dataset("out", derived("x", "a.x.DIRECT", "b.x.DIRECT")), dataset("b", derived("x", "a.x.DIRECT")),
	}))
	f.markPII("a.x")
	_, err := f.Purge(f.ctx, catalog.Purge{GUIDs: []string{f.remove("b")}})
	f.ok(err)
	f.ok(f.Classify(f.ctx, catalog.Classify{Refs: []catalog.Ref{named("a.x@ns")}, Remove: []string{"PII"}}))
	equal(t, "tags", f.tagged(), nil)
}

func TestATableThatIsMadeAgainKeepsWhatPeopleGaveIt(t *testing.T) {
	f := embedded(t)
	term := entity("AtlasGlossaryTerm", "Email")
	term.RelationshipAttributes = map[string]catalog.Refs{"assignedEntities": refs("t@ns.a@ns")}
	made := table("t@ns", "a@ns")
	f.upsert(append(made, term)...)
	f.markPII("t@ns.a")
	f.write("t@ns.a", "mine")
	for what, remove := range map[string]func(){"the table": func() { f.remove("t") }, "the column": func() { f.upsert(table("t@ns")...) }} {
		remove()
		equal(t, "tags without "+what, f.tagged(), nil)
		f.upsert(made...)
		equal(t, "tags with "+what, f.tagged(), []string{"t@ns.a@ns"})
		equal(t, "terms with "+what, f.found(catalog.Search{Term: "Email"}), []string{"t@ns.a@ns"})
		equal(t, "text with "+what, f.description("t@ns.a"), "mine")
	}
	_, err := f.Purge(f.ctx, catalog.Purge{GUIDs: []string{f.remove("t")}})
	f.ok(err)
	f.upsert(made...)
	equal(t, "tags after a purge", f.tagged(), nil)
}

func TestEventsDoNotDeleteAgainWhatAPersonRestored(t *testing.T) {
	f := embedded(t)
	f.ingest(datasetEvent(1, dataset("t", schema("a", "b"))))
	restored := []catalog.Entity{{GUID: f.get(named("t@ns")).GUID}, {GUID: f.get(named("t.b@ns")).GUID}}
	f.ingest(datasetEvent(2, dataset("t", schema("a"))), datasetEvent(3, dataset("t", dropped)))
	restored[0].Status, restored[1].Status = catalog.Active, catalog.Active
	_, err := f.Upsert(f.ctx, catalog.Upsert{Entities: restored, Partial: true})
	f.ok(err)
	f.ingest(stateEvent("START", 4, "reader", "1", []string{dataset("t", schema("a"))}, nil))
	equal(t, "columns", f.columns("t"), []string{"a", "b"})
}

func TestAPurgeLeavesNoNoteOfADataset(t *testing.T) {
	f := embedded(t)
	f.ingest(datasetEvent(1, dataset("t", schema("a", "b"), derived("a", "t.b.DIRECT"))))
	_, err := f.Purge(f.ctx, catalog.Purge{GUIDs: []string{f.remove("t")}})
	f.ok(err)
	stats, err := f.db.Stats(f.ctx)
	f.ok(err)
	equal(t, "notes, with the root", stats.Vertices["catalog.note"], 1)
}
