package service_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/taograph/taograph/catalog"
)

func TestASymlinkMakesOneTableOfTwo(t *testing.T) {
	f := embedded(t)
	f.defineTags("PII")
	f.ingest(
		runEvent(1, "hive", "1", []string{dataset("db.t", schema("a"))}, []string{
			dataset("report", schema("r"), strings.Replace(derived("r", "T.a.DIRECT"), "T", "db.t", 1)),
		}),
		runEvent(2, "spark", "2", nil, []string{dataset("/warehouse/t", schema("a"))}))
	f.tag(named("/warehouse/t.a@ns"), catalog.Classification{TypeName: "PII"})
	f.ingest(datasetEvent(3, dataset("/warehouse/t", symlinks("db.t"))))
	equal(t, "by its alias", f.get(named("/warehouse/t@ns")).GUID, f.get(named("db.t@ns")).GUID)
	equal(t, "lineage", f.steps(catalog.Lineage{Ref: named("report@ns")}), []string{"db.t>hive", "hive>report", "spark>db.t"})
	equal(t, "tagged", f.found(catalog.Search{Classification: "PII", SortBy: "name"}), []string{"db.t.a@ns", "report.r@ns"})
	equal(t, "by a word of the alias", f.found(catalog.Search{Text: "wareh"}), []string{"db.t@ns"})
}

func TestAMergeKeepsWhatPeopleWroteOnBoth(t *testing.T) {
	f := embedded(t)
	f.ingest(datasetEvent(1, dataset("folder", schema("a"))), datasetEvent(1, dataset("table", schema("a"))))
	for _, name := range []string{"folder", "table", "folder.a", "table.a"} {
		f.write(name, "Of "+name+".")
	}
	f.ingest(datasetEvent(2, dataset("folder", symlinks("table"), documentation("A tool's."))))
	for _, name := range []string{"", ".a"} {
		texts := strings.Split(f.description("table"+name), "\n\n")
		equal(t, "texts", slices.Sorted(slices.Values(texts)), []string{"Of folder" + name + ".", "Of table" + name + "."})
	}
}

func TestASharedSymlinkMakesNothingOne(t *testing.T) {
	for _, link := range []string{"default_catalog.default_database.kafka_input", "source"} {
		t.Run(link, func(t *testing.T) {
			f := embedded(t)
			job := func(topic, column string) catalog.Props {
				lineage := strings.Replace(derived("x", "LINK."+column+".DIRECT"), "LINK", link, 1)
				in, out := dataset(topic, schema(column), symlinks(link)), dataset(topic+"_out", schema("x"), lineage)
				return stateEvent("RUNNING", 1, "read "+topic, "1", []string{in}, []string{out})
			}
			f.ingest(job("people", "email"))
			f.markPII("people")
			f.markPII("people.email")
			f.ingest(job("clicks", "url"))
			if link != "source" {
				f.ingest(datasetEvent(2, dataset(link)))
			} else {
				equal(t, "whether the symlink names one", f.exists(link), false)
				f.ingest(runEvent(2, "third", "1", nil, []string{dataset("other", derived("x", "source.url.DIRECT"))}),
					job("clicks", "url"))
			}
			equal(t, "columns", [][]string{f.columns("people"), f.columns("clicks")}, [][]string{{"email"}, {"url"}})
			equal(t, "tags", f.tagged(), []string{"people.email@ns", "people@ns", "people_out.x@ns", "people_out@ns", "read people@ns"})
			equal(t, "aliases", f.get(named("clicks@ns")).Aliases, []string{link + "@ns"})
		})
	}
}

func TestWhatReturnsKeepsWhatPeopleGaveIt(t *testing.T) {
	drop := []string{dataset("users", dropped)}
	for name, remove := range map[string]func(*fixture){
		"dropped": func(f *fixture) {
			f.ingest(stateEvent("START", 3, "drop", "1", nil, drop), stateEvent("FAIL", 4, "drop", "1", nil, drop))
			equal(f.t, "after a DROP that failed", f.exists("users"), true)
			f.ingest(stateEvent("START", 5, "drop", "2", nil, drop), runEvent(6, "drop", "2", nil, nil))
			f.ingest(copyEvent(2, "users", "mail"), stateEvent("FAIL", 7, "reader", "1", bare("users"), nil))
		},
		"deleted":          func(f *fixture) { f.remove("users") },
		"a column deleted": func(f *fixture) { f.remove("users.email") },
	} {
		t.Run(name, func(t *testing.T) {
			f := embedded(t)
			f.ingest(datasetEvent(1, dataset("users", schema("id", "email"))), copyEvent(2, "users", "mail"))
			f.markPII("users.email")
			f.write("users.email", "mine")
			guid := f.get(named("users.email@ns")).GUID
			remove(f)
			equal(t, "tags while it is gone", f.tagged(), []string{"mail.email@ns"})
			f.ingest(datasetEvent(8, dataset("users", schema("id", "email"))))
			equal(t, "tags once it is back", f.tagged(), []string{"mail.email@ns", "users.email@ns"})
			equal(t, "guid and text", []string{f.get(named("users.email@ns")).GUID, f.description("users.email")}, []string{guid, "mine"})
		})
	}
}

func TestAJobThatReturnsKeepsItsTags(t *testing.T) {
	f := embedded(t)
	f.ingest(copyEvent(1, "a", "b"))
	f.markPII("make b")
	f.remove("make b")
	f.ingest(copyEvent(2, "a", "b"))
	equal(t, "tags", f.tagged(), []string{"b@ns", "make b@ns"})
}

func TestARenameTakesEverythingAlong(t *testing.T) {
	f := embedded(t)
	history := []catalog.Props{datasetEvent(1, dataset("old", schema("id", "email"))), copyEvent(2, "old", "mail")}
	f.ingest(history...)
	f.markPII("old.email")
	f.write("old", "mine")
	guids := []string{f.get(named("old@ns")).GUID, f.get(named("old.email@ns")).GUID}
	rename := []string{dataset("new", renamedFrom("old"))}
	f.ingest(stateEvent("START", 3, "rename", "1", nil, rename))
	equal(t, "before the run completes", f.exists("old"), true)
	f.ingest(runEvent(4, "rename", "1", nil, rename))
	f.ingest(history...)
	equal(t, "whether the old name is in use", f.exists("old"), false)
	equal(t, "guids", []string{f.get(named("new@ns")).GUID, f.get(named("new.email@ns")).GUID}, guids)
	equal(t, "text", f.description("new"), "mine")
	equal(t, "tags", f.tagged(), []string{"mail.email@ns", "new.email@ns"})
	equal(t, "lineage", f.steps(catalog.Lineage{Ref: named("mail@ns")}), []string{"make mail>mail", "new>make mail", "rename>new"})
}

func TestADropAndAWriteInOneRun(t *testing.T) {
	f := embedded(t)
	f.ingest(stateEvent("RUNNING", 1, "j", "1", nil, []string{dataset("t", dropped)}),
		runEvent(2, "j", "1", nil, []string{dataset("t", schema("a"))}))
	equal(t, "columns", f.columns("t"), []string{"a"})
	f.ingest(runEvent(3, "j", "2", nil, []string{dataset("t", dropped), dataset("t", strings.Replace(dropped, "DROP", "OVERWRITE", 1))}))
	equal(t, "after both in one event", f.columns("t"), []string{"a"})
}

func TestARenamedTableKeepsItsFolder(t *testing.T) {
	base := embedded(t)
	for name, rename := range map[string]string{
		"hive":  dataset("people", renamedFrom("users")),
		"spark": dataset("/folder", renamedFrom("/folder"), symlinks("people")),
	} {
		f := base.tenant(name)
		f.ingest(datasetEvent(1, dataset("/folder", schema("email"), symlinks("users"))), datasetEvent(1, dataset("users")))
		f.markPII("users.email")
		f.ingest(datasetEvent(2, rename), copyEvent(3, "/folder", "mail"), datasetEvent(4, dataset("users", schema("id"))))
		f.ingest(datasetEvent(5, dataset("people")))
		equal(t, name+": tags", f.tagged(), []string{"mail.email@ns", "people.email@ns"})
		equal(t, name+": the new table", f.columns("users"), []string{"id"})
	}
}

func TestARenameAndBackUndoesNoEdit(t *testing.T) {
	f := embedded(t)
	f.ingest(datasetEvent(1, dataset("t", schema("email"))))
	f.markPII("t.email")
	f.write("t", "old")
	f.ingest(datasetEvent(2, dataset("u", renamedFrom("t"))))
	f.ok(f.Classify(f.ctx, catalog.Classify{Refs: []catalog.Ref{named("u.email@ns")}, Remove: []string{"PII"}}))
	f.write("u", "new")
	f.ingest(datasetEvent(3, dataset("t", renamedFrom("u"))))
	equal(t, "tags", f.tagged(), nil)
	equal(t, "text", f.description("t"), "new")
}

func TestASwapSurvivesLateAndRepeatedEvents(t *testing.T) {
	base := embedded(t)
	aside := runEvent(3, "aside", "1", nil, []string{dataset("old", renamedFrom("t"))})
	into := datasetEvent(4, dataset("t", renamedFrom("tmp")))
	for name, events := range map[string][]catalog.Props{"late": {into, aside}, "twice": {aside, into, runEvent(5, "aside", "1", nil, nil)}} {
		f := base.tenant(name)
		f.ingest(datasetEvent(1, dataset("t", schema("id"))), copyEvent(2, "users", "tmp"))
		f.markPII("users")
		f.markPII("users.email")
		for _, event := range append(events, datasetEvent(6, dataset("old", dropped))) {
			f.ingest(event)
		}
		equal(t, name+": columns", f.columns("t"), []string{"id", "email"})
		equal(t, name+": tags", f.tagged(), []string{"make tmp@ns", "t.email@ns", "t@ns", "users.email@ns", "users@ns"})
	}
}

func TestABlockOutlastsAMerge(t *testing.T) {
	f := embedded(t)
	f.ingest(datasetEvent(1, dataset("table", schema("email"))))
	f.ingest(copyEvent(2, "folder", "staging"), copyEvent(3, "staging", "hashed"))
	f.markPII("folder.email")
	hashed := f.get(named("hashed.email@ns"))
	block := catalog.Relationship{
		GUID: hashed.RelationshipAttributes["sourceColumns"].Items[0].RelationshipGUID, Blocked: hashed.Classifications,
	}
	_, err := f.Relate(f.ctx, catalog.Relate{Relationships: []catalog.Relationship{block}, Update: true})
	f.ok(err)
	f.ingest(datasetEvent(4, dataset("folder", symlinks("table"))))
	equal(t, "tags", f.tagged(), []string{"staging.email@ns", "table.email@ns"})
}

func TestAnOldNameThatIsUsedAgainIsAnotherDataset(t *testing.T) {
	base := embedded(t)
	rename := datasetEvent(3, dataset("archive", renamedFrom("t"), schema("id", "email")))
	again := []catalog.Props{datasetEvent(4, dataset("t", schema("email", "phone"))), copyEvent(5, "t", "later")}
	for name, events := range map[string][]catalog.Props{"early": append([]catalog.Props{rename}, again...), "late": append(again, rename)} {
		f := base.tenant(name)
		f.ingest(datasetEvent(1, dataset("t", schema("id", "email"))), copyEvent(2, "t", "earlier"))
		for _, event := range events {
			f.ingest(event)
		}
		equal(t, name+": columns", [][]string{f.columns("archive"), f.columns("t")}, [][]string{{"id", "email"}, {"email", "phone"}})
		for table, reader := range map[string]string{"archive": "earlier", "t": "later"} {
			equal(t, name+": readers", related(f.get(named(table+"@ns")), "inputToProcesses", catalog.Active),
				[]string{"make " + reader + "@ns"})
			equal(t, name+": copies", related(f.get(named(table+".email@ns")), "derivedColumns", catalog.Active),
				[]string{reader + ".email@ns"})
		}
	}
}

func TestATableThatIsSwappedInEachNightKeepsItsTags(t *testing.T) {
	f := embedded(t)
	f.ingest(datasetEvent(0, dataset("t", schema("id", "email"))))
	f.markPII("t.email")
	f.write("t", "mine")
	var all []catalog.Props
	for night := range 3 {
		at, id := 10*night+1, fmt.Sprint(night)
		renames := []string{dataset("backup", renamedFrom("t")), dataset("t", renamedFrom("tmp"))}
		swap := []catalog.Props{runEvent(at+1, "swap", id+"a", nil, renames[:1]), runEvent(at+2, "swap", id+"b", nil, renames[1:])}
		if night == 1 {
			swap = []catalog.Props{runEvent(at+1, "swap", id, nil, renames)}
		}
		events := slices.Concat([]catalog.Props{copyEvent(at, "source"+id, "tmp")}, swap, []catalog.Props{
			datasetEvent(at+3, dataset("backup", dropped)), copyEvent(at+4, "t", "report"),
		})
		for _, event := range events {
			f.ingest(event)
		}
		all = append(all, events...)
		equal(t, "tags", f.tagged(), []string{"report.email@ns", "t.email@ns"})
		equal(t, "text", f.description("t"), "mine")
		equal(t, "what is left", []bool{f.exists("tmp"), f.exists("backup")}, []bool{false, false})
		equal(t, "sources", related(f.get(named("t.email@ns")), "sourceColumns", catalog.Active), []string{"source" + id + ".email@ns"})
		equal(t, "what the report is from", related(f.get(named("report.email@ns")), "sourceColumns", catalog.Deleted), nil)
	}
	before := f.everything()
	f.ingest(all...)
	equal(t, "after a repeat", f.everything(), before)
}
