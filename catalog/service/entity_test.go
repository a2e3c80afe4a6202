package service_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/catalog/reason"
	"github.com/taograph/taograph/internal/fault"
)

func TestReadingAnUnusedCatalogueWritesNothing(t *testing.T) {
	f := embedded(t)
	before := f.commits()
	_, err := f.Get(f.ctx, catalog.Get{Refs: []catalog.Ref{named("t")}})
	f.refused(err, reason.NoName, `"t"`)
	_, err = f.Audit(f.ctx, catalog.Audit{GUID: "g"})
	f.refused(err, reason.NoGUID)
	_, err = f.Delete(f.ctx, catalog.Delete{Refs: []catalog.Ref{named("t")}})
	f.ok(err)
	equal(t, "matches", f.found(catalog.Search{Text: "t"}), nil)
	equal(t, "commits", f.commits(), before)
}

func TestAnUnchangedEntityWritesNothing(t *testing.T) {
	f := embedded(t)
	first := f.upsert(table("t", "b", "a")...)
	equal(t, "created", names(first.Created), []string{"t", "t.b", "t.a"})
	equal(t, "columns, as they were given", related(f.get(named("t")), "columns", catalog.Active), []string{"t.b", "t.a"})
	before := f.commits()
	again := f.upsert(table("t", "b", "a")...)
	equal(t, "guids", again.GUIDAssignments, first.GUIDAssignments)
	got, err := f.Get(f.ctx, catalog.Get{Refs: []catalog.Ref{named("t")}, Children: "full"})
	f.ok(err)
	for _, e := range got.Referred {
		got.Entities = append(got.Entities, e)
	}
	back := f.upsert(got.Entities...)
	equal(t, "entities read", len(got.Entities), 3)
	equal(t, "changes", len(again.Created)+len(again.Updated)+len(back.Updated), 0)
	equal(t, "commits", f.commits(), before)
}

func TestAddingAColumnTouchesThatColumn(t *testing.T) {
	f := embedded(t)
	var columns []string
	for i := range 200 {
		columns = append(columns, fmt.Sprint("c", i))
	}
	f.upsert(table("t", columns...)...)
	db, err := f.db.KCV(f.ctx)
	f.ok(err)
	head, err := db.Head(f.ctx)
	f.ok(err)
	m := f.upsert(table("t", append([]string{"new"}, columns...)...)...)
	equal(t, "created and updated", [][]string{names(m.Created), names(m.Updated)}, [][]string{{"t.new"}, {"t"}})
	records, err := db.Log(f.ctx, head, 10)
	f.ok(err)
	// The column, its name and its list; the table, its list and its trail; the search index and the index of the type.
	equal(t, "commits and rows", []int{len(records), len(records[0].Changes)}, []int{1, 8})
}

func TestARefusedRequestStoresNothing(t *testing.T) {
	f := embedded(t)
	f.upsert(table("old", "a")...)
	column := func(attributes string) catalog.Entity {
		return catalog.Entity{TypeName: "hive_column", Attributes: catalog.Props(`{"qualifiedName":"bad.c","name":"c"` + attributes + `}`)}
	}
	twoOwners := entity("hive_table", "bad")
	twoOwners.RelationshipAttributes = map[string]catalog.Refs{"columns": refs("t.a")}
	renamed := entity("hive_table", "t")
	renamed.GUID = f.get(named("old")).GUID
	before := f.commits()
	for _, c := range []struct {
		entity catalog.Entity
		want   error
		parts  []string
	}{
		{column(``), reason.BadValue, []string{"bad.c", "attribute type"}},
		{column(`,"type":"int","position":"first"`), reason.BadValue, []string{"bad.c", "attribute position", "first"}},
		{column(`,"type":"int","colour":1`), reason.BadValue, []string{"bad.c", "colour"}},
		{column(`,"type":"int","table":{"guid":"-9"}`), reason.NoReference, []string{"bad.c", "attribute table", "-9"}},
		{column(`,"type":"int","table":"t"`), reason.BadValue, []string{"bad.c", "attribute table"}},
		{column(`,"type":"int","table":{"guid":"-t.a"}`), reason.BadEnd, []string{"bad.c", "hive_table"}},
		{entity("hive_tabel", "bad"), reason.WrongType, []string{"hive_tabel", "bad"}},
		{twoOwners, reason.BadValue, []string{"t.a", "both"}},
		{entity("DataSet", ""), reason.BadValue, []string{"entity 3", "qualifiedName"}},
		{catalog.Entity{GUID: renamed.GUID, Attributes: `{"name":"new","retention":"long"}`}, reason.BadValue, []string{`hive_table "old"`, "retention"}},
		{renamed, reason.NameTaken, []string{`"t"`}},
		{catalog.Entity{GUID: "a/b", TypeName: "DataSet", Attributes: renamed.Attributes}, fault.Invalid, []string{"slash"}},
		{catalog.Entity{TypeName: "DataSet", Attributes: renamed.Attributes, Labels: []string{"a b"}}, reason.BadLabel, []string{"a b"}},
		{catalog.Entity{TypeName: "DataSet", Attributes: attributes{QualifiedName: "big", Name: strings.Repeat("x", 1<<20)}.props()}, fault.TooLarge, []string{"big"}},
	} {
		_, err := f.Upsert(f.ctx, catalog.Upsert{Entities: append(table("t", "a"), c.entity)})
		f.refused(err, c.want, c.parts...)
	}
	equal(t, "commits", f.commits(), before)
}

func TestOwnedChildrenFollowTheirOwner(t *testing.T) {
	f := embedded(t)
	guids := f.upsert(table("t", "a", "b", "c")...).GUIDs
	equal(t, "deleted", names(f.upsert(table("t", "a", "c")...).Deleted), []string{"t.b"})

	moved := table("t", "a", "c")
	moved[0].RelationshipAttributes = map[string]catalog.Refs{"columns": refs("t.a"), "partitionKeys": refs("t.c")}
	equal(t, "deleted by a move", names(f.upsert(moved...).Deleted), nil)
	e := f.get(named("t"))
	equal(t, "columns", [][]string{
		related(e, "columns", catalog.Active), related(e, "columns", catalog.Deleted), related(e, "partitionKeys", catalog.Active),
	},
		[][]string{{"t.a"}, {"t.b"}, {"t.c"}})

	m, err := f.Purge(f.ctx, catalog.Purge{GUIDs: guids[:1]})
	f.ok(err)
	equal(t, "purged while active", names(m.Purged), nil)
	m, err = f.Delete(f.ctx, catalog.Delete{Refs: []catalog.Ref{named("t")}})
	f.ok(err)
	equal(t, "deleted with the table", slices.Sorted(slices.Values(names(m.Deleted))), []string{"t", "t.a", "t.c"})
	equal(t, "matches", f.found(catalog.Search{}), nil)

	back := entity("hive_table", "t")
	back.GUID = guids[0]
	_, err = f.Upsert(f.ctx, catalog.Upsert{Entities: []catalog.Entity{back}})
	f.refused(err, fault.Conflict, "deleted", "ACTIVE")
	back.Status = catalog.Active
	f.upsert(back)
	equal(t, "matches once restored", f.found(catalog.Search{}), []string{"t", "t.a", "t.c"})

	_, err = f.Delete(f.ctx, catalog.Delete{Refs: []catalog.Ref{named("t")}})
	f.ok(err)
	if f.upsert(table("t", "a")...).GUIDs[0] == guids[0] {
		t.Error("a new table took the guid of the deleted one")
	}
	m, err = f.Purge(f.ctx, catalog.Purge{GUIDs: guids[:1]})
	f.ok(err)
	equal(t, "purged", len(m.Purged), 4)
	equal(t, "all that is left", f.found(catalog.Search{IncludeDeleted: true}), []string{"t", "t.a"})
	trail, err := f.Audit(f.ctx, catalog.Audit{GUID: guids[0]})
	f.ok(err)
	equal(t, "the trail", fmt.Sprint(trail.Total, trail.Events[0].Action), "1ENTITY_PURGE")
}

func TestTheAuditTrailSaysWhoChangedWhat(t *testing.T) {
	f := embedded(t)
	f.defineTags("PII")
	guid := f.upsert(entity("DataSet", "d")).GUIDs[0]
	f.ctx = catalog.As(f.ctx, "ann")
	_, err := f.Upsert(f.ctx, catalog.Upsert{
		Partial: true, Entities: []catalog.Entity{{GUID: guid, Attributes: `{"name":"e","owner":"bo"}`}},
	})
	f.ok(err)
	f.ok(f.Label(f.ctx, catalog.Label{Ref: named("d"), Add: []string{"gold"}}))
	f.tag(named("d"), catalog.Classification{TypeName: "PII"})
	var got []string
	for offset := 0; offset < 6; offset += 3 {
		trail, err := f.Audit(f.ctx, catalog.Audit{GUID: guid, Offset: offset, Limit: 3})
		f.ok(err)
		for _, e := range trail.Events {
			got = append(got, fmt.Sprintln(e.User, e.Action, e.Names, e.Before, e.After))
		}
	}
	equal(t, "events", got, []string{
		"ann CLASSIFICATION_ADD [PII] {} {\"PII\":{\"typeName\":\"PII\"}}\n",
		"ann LABEL_ADD [gold] {} {}\n",
		"ann ENTITY_UPDATE [name owner] {\"name\":\"d\"} {\"name\":\"e\",\"owner\":\"bo\"}\n",
		"anonymous ENTITY_CREATE [] {} {}\n",
	})
}

func TestAPurgedGUIDCanBeUsedAgain(t *testing.T) {
	f := embedded(t)
	own := entity("DataSet", "d")
	own.GUID = "mine"
	for range 2 {
		f.upsert(own)
		_, err := f.Delete(f.ctx, catalog.Delete{Refs: []catalog.Ref{named("d")}})
		f.ok(err)
		_, err = f.Purge(f.ctx, catalog.Purge{GUIDs: []string{own.GUID}})
		f.ok(err)
	}
	f.upsert(own)
	for _, label := range []string{"a", "b", "c"} {
		f.ok(f.Label(f.ctx, catalog.Label{Ref: named("d"), Add: []string{label}}))
	}
	want := []string{"LABEL_ADD", "LABEL_ADD", "LABEL_ADD", "ENTITY_CREATE", "ENTITY_PURGE"}
	for offset := range len(want) + 1 {
		trail, err := f.Audit(f.ctx, catalog.Audit{GUID: own.GUID, Offset: offset, Limit: 2})
		f.ok(err)
		var got []string
		for _, e := range trail.Events {
			got = append(got, e.Action)
		}
		equal(t, fmt.Sprint("from ", offset), got, want[offset:min(offset+2, len(want))])
		equal(t, "total", int(trail.Total), len(want))
	}
}

func TestNamesCanBeSwapped(t *testing.T) {
	f := embedded(t)
	guids := f.upsert(entity("DataSet", "a"), entity("DataSet", "b")).GUIDs
	a, b := entity("DataSet", "b"), entity("DataSet", "a")
	a.GUID, b.GUID = guids[0], guids[1]
	f.upsert(a, b)
	equal(t, "guids", []string{f.get(named("b")).GUID, f.get(named("a")).GUID}, guids)
}

func TestAnImportMayReferToWhatComesLater(t *testing.T) {
	f := embedded(t)
	p := entity("Process", "p")
	p.RelationshipAttributes = map[string]catalog.Refs{"inputs": catalog.To(catalog.Ref{GUID: "own"})}
	later := entity("hive_table", "t")
	later.GUID, later.CreatedBy, later.CreateTime = "own", "bo", 7
	for i, e := range []catalog.Entity{p, later} {
		_, err := f.Upsert(f.ctx, catalog.Upsert{Entities: []catalog.Entity{e}, Import: true})
		f.ok(err)
		equal(t, "datasets", len(f.found(catalog.Search{Types: []string{"DataSet"}})), i)
	}
	got := f.get(named("t"))
	equal(t, "the table", fmt.Sprintln(got.GUID, got.CreatedBy, got.CreateTime, related(got, "inputToProcesses", catalog.Active)),
		"own bo 7 [p]\n")
}

func TestALongRelationshipIsReadInPages(t *testing.T) {
	f := embedded(t)
	var columns, want, got []string
	for i := range 1100 {
		columns, want = append(columns, fmt.Sprint("c", i)), append(want, fmt.Sprint("t.c", i))
	}
	f.upsert(table("t", columns...)...)
	equal(t, "whole", related(f.get(named("t")), "columns", catalog.Active), want)
	cut, err := f.Get(f.ctx, catalog.Get{Refs: []catalog.Ref{named("t")}, MostRelated: 5})
	f.ok(err)
	equal(t, "cut", related(cut.Entities[0], "columns", catalog.Active), want[:5])
	equal(t, "counts", cut.Entities[0].RelatedCounts, map[string]int64{"columns": 1100})
	for len(got) < len(want) {
		page, err := f.Related(f.ctx, catalog.Related{Ref: named("t"), Attribute: "columns", Offset: len(got), Limit: 1050})
		f.ok(err)
		got = append(got, names(page.Headers)...)
	}
	equal(t, "pages", got, want)
}

func TestATypeInUseCannotBeDropped(t *testing.T) {
	f := embedded(t)
	f.defineTags("PII")
	def := func(name string) catalog.StructDef { return catalog.StructDef{Def: catalog.Def{Name: name}} }
	_, err := f.DefineTypes(f.ctx, catalog.DefineTypes{TypeDefs: catalog.TypeDefs{
		Entities: []catalog.EntityDef{{StructDef: def("topic"), SuperTypes: []string{"DataSet"}}},
		Relationships: []catalog.RelationshipDef{{
			StructDef: def("mirrors"), RelationshipCategory: "ASSOCIATION",
			End1: catalog.EndDef{Type: "topic", Name: "mirrors", Cardinality: "SET"},
			End2: catalog.EndDef{Type: "topic", Name: "mirrors", Cardinality: "SET"},
		}},
	}})
	f.ok(err)
	guids := f.upsert(entity("topic", "a"), entity("topic", "b")).GUIDs
	f.tag(named("a"), catalog.Classification{TypeName: "PII"})
	mirror := catalog.Relate{Relationships: []catalog.Relationship{{TypeName: "mirrors", End1: named("b"), End2: named("a")}}}
	made, err := f.Relate(f.ctx, mirror)
	f.ok(err)
	_, err = f.Relate(f.ctx, mirror)
	f.refused(err, reason.Related)
	equal(t, "both ends", [][]string{related(f.get(named("a")), "mirrors", catalog.Active), related(f.get(named("b")), "mirrors", catalog.Active)}, [][]string{{"b"}, {"a"}})
	drop := func(name string) error { return f.DropTypes(f.ctx, catalog.DropTypes{Names: []string{name}}) }
	f.refused(drop("mirrors"), reason.TypeInUse, "instances")
	f.ok(f.Unrelate(f.ctx, catalog.Unrelate{GUIDs: []string{made.Relationships[0].GUID}}))
	f.ok(drop("mirrors"))
	_, err = f.Delete(f.ctx, catalog.Delete{Refs: refs("a", "b").Items})
	f.ok(err)
	f.refused(drop("PII"), reason.TypeInUse, "instances")
	f.refused(drop("topic"), reason.TypeInUse, "instances")
	_, err = f.Purge(f.ctx, catalog.Purge{GUIDs: guids})
	f.ok(err)
	f.ok(f.DropTypes(f.ctx, catalog.DropTypes{Names: []string{"PII", "topic"}}))
	_, err = f.Upsert(f.ctx, catalog.Upsert{Entities: []catalog.Entity{entity("topic", "a")}})
	f.refused(err, reason.WrongType)
}

func TestSixteenImportersOfOverlappingTables(t *testing.T) {
	processes := twoProcesses(t)
	const tables = 12
	var importers sync.WaitGroup
	for i := range 16 {
		importers.Go(func() {
			f := processes[i%2]
			for group := range slices.Chunk(rand.New(rand.NewPCG(1, uint64(i))).Perm(tables), 4) {
				var entities []catalog.Entity
				for _, n := range group {
					entities = append(entities, table(fmt.Sprint("t", n), "a", "b", "c")...)
				}
				if _, err := f.Upsert(f.ctx, catalog.Upsert{Entities: entities}); err != nil {
					t.Error(err)
				}
			}
			// These meet by their symlinks too: all the folders are the table that the job reads.
			output := dataset(fmt.Sprint("folder", i%4), symlinks("shared"), schema("a"))
			event := runEvent(i, "job", "run", []string{dataset("source"), dataset("shared")}, []string{output})
			if reply, err := f.Ingest(f.ctx, catalog.Ingest{Events: []catalog.Props{event}}); err != nil || reply.Accepted != 1 {
				t.Error(reply, err)
			}
		})
	}
	importers.Wait()
	for _, f := range processes {
		equal(t, "entities", len(f.found(catalog.Search{IncludeDeleted: true})), 4*tables+4)
	}
	// One process sees another's write at once, though its cache holds the state before.
	processes[1].get(named("t0"))
	processes[0].upsert(process("p", []string{"t0"}, nil))
	equal(t, "readers", related(processes[1].get(named("t0")), "inputToProcesses", catalog.Active), []string{"p"})
}
