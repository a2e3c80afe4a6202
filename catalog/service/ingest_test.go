package service_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/taograph/taograph/catalog"
)

func TestOnlyACompletedRunTakesLineageAway(t *testing.T) {
	f := embedded(t)
	lineage := func() []string { return f.steps(catalog.Lineage{Ref: named("j@ns")}) }
	output := func(sources ...string) []string {
		return []string{dataset("out", schema("x"), derived("x", sources...))}
	}
	f.ingest(
		stateEvent("START", 1, "j", "1", bare("a"), output("a.x.DIRECT", "b.x.DIRECT")),
		stateEvent("RUNNING", 2, "j", "1", bare("b"), nil), runEvent(3, "j", "1", nil, nil))
	f.markPII("b")
	f.markPII("b.x")
	all := []string{"b.x@ns", "b@ns", "j@ns", "out.x@ns", "out@ns"}
	for i, state := range []string{"START", "RUNNING", "FAIL", "ABORT", "OTHER", ""} {
		f.ingest(stateEvent(state, 4+i, "j", "of "+state, bare("a"), output("a.x.DIRECT")))
		equal(t, "lineage after "+state, lineage(), []string{"a>j", "b>j", "j>out"})
		equal(t, "tags after "+state, f.tagged(), all)
	}
	f.ingest(stateEvent("RUNNING", 10, "j", "stream", bare("c"), output("c.x.DIRECT")))
	equal(t, "while a stream runs", lineage(), []string{"a>j", "b>j", "c>j", "j>out"})
	equal(t, "its columns", f.steps(catalog.Lineage{Ref: named("c.x@ns")}), []string{"x>x"})
	f.ingest(runEvent(11, "j", "stream", nil, nil))
	equal(t, "once it completes", lineage(), []string{"c>j", "j>out"})
	equal(t, "tags then", f.tagged(), all[:2])
}

func TestRunsThatOverlapOrEndTwice(t *testing.T) {
	f := embedded(t)
	inputs := func() []string { return f.steps(catalog.Lineage{Ref: named("j@ns")}) }
	both := []string{"a>j", "b>j"}
	f.ingest(stateEvent("START", 1, "j", "old", bare("a"), nil), stateEvent("START", 2, "j", "new", bare("a", "b"), nil))
	f.ingest(runEvent(3, "j", "old", nil, nil))
	equal(t, "after an older run completes", inputs(), both)
	f.ingest(runEvent(4, "j", "old", bare("a"), nil), stateEvent("RUNNING", 5, "j", "new", nil, nil))
	equal(t, "while the newer one runs", inputs(), both)
	f.ingest(stateEvent("FAIL", 6, "j", "spark", bare("a"), nil), runEvent(7, "j", "spark", nil, nil))
	equal(t, "after a FAIL and a COMPLETE", inputs(), both)
}

func TestAColumnThatLaterLineageNamesComesBack(t *testing.T) {
	f := embedded(t)
	f.ingest(copyEvent(1, "users", "out"), datasetEvent(2, dataset("out", schema("id"))))
	f.markPII("users.email")
	f.ingest(runEvent(3, "j", "1", nil, []string{dataset("out", derived("email", "users.email.DIRECT"))}))
	equal(t, "tags", f.tagged(), []string{"out.email@ns", "users.email@ns"})
}

func TestAPartialSchemaRemovesNoColumn(t *testing.T) {
	f := embedded(t)
	f.ingest(datasetEvent(1, dataset("users", schema("id", "email"))), copyEvent(2, "users", "mail"))
	f.markPII("users.email")
	partial := []string{dataset("users", `"schema":{"fields":[{"name":"email"}]}`)}
	fromDBT := strings.Replace(string(runEvent(7, "dbt", "1", nil, partial)), "{", `{"producer":"https://example.com/integration/dbt",`, 1)
	for what, event := range map[string]catalog.Props{
		"a reader of the first":  runEvent(3, "reader", "1", []string{dataset("users", schema("id"))}, nil),
		"a reader of the second": runEvent(4, "reader", "2", partial, nil),
		"a reader's deletion":    runEvent(5, "reader", "3", []string{dataset("users", deleted("schema"))}, nil),
		"a writer that failed":   stateEvent("FAIL", 6, "writer", "1", nil, []string{dataset("users", schema("id"))}),
		"dbt":                    catalog.Props(strings.Replace(fromDBT, `"email"`, `"id"`, 1)),
	} {
		f.ingest(event)
		equal(t, "columns after "+what, f.columns("users"), []string{"id", "email"})
		equal(t, "tags after "+what, f.tagged(), []string{"mail.email@ns", "users.email@ns"})
		equal(t, "the type after "+what, attributesOf(f.get(named("users.email@ns")).Attributes).Type, "int")
	}
	f.ingest(runEvent(8, "reader", "4", []string{dataset("users", schema("id", "email", "phone"))}, nil))
	equal(t, "after a reader of a new one", f.columns("users"), []string{"id", "email", "phone"})
	f.ingest(stateEvent("START", 9, "writer", "2", nil, []string{dataset("users", schema("id"))}), runEvent(10, "writer", "2", nil, nil))
	equal(t, "after a writer that completed", f.columns("users"), []string{"id"})
	equal(t, "tags then", f.tagged(), []string{"mail.email@ns"})
}

func TestARepeatedRunWritesNoColumnOrDerivation(t *testing.T) {
	f := embedded(t)
	run := func(minute int) {
		in := []string{dataset("users", schema("id", "email"))}
		out := []string{dataset("mail", schema("email"), derived("email", "users.email.DIRECT"))}
		f.ingest(stateEvent("START", minute, "j", fmt.Sprint(minute), in, out))
		f.ingest(runEvent(minute+1, "j", fmt.Sprint(minute), in, out))
	}
	versions := func() (all []uint64) {
		g, err := f.db.Graph(f.ctx)
		f.ok(err)
		for e, err := range g.Elements(f.ctx) {
			f.ok(err)
			if e.Vertex != nil && strings.Contains(string(e.Vertex.Props), `"type":"dataset_column"`) {
				all = append(all, e.Vertex.Version)
			} else if e.Edge != nil && e.Edge.Type == "catalog.column_derivation" {
				all = append(all, e.Edge.Version)
			}
		}
		return all
	}
	run(1)
	before := versions()
	run(3)
	equal(t, "rows", len(before), 4)
	equal(t, "versions", versions(), before)
}

func TestAColumnKnownOnlyFromLineageIsFound(t *testing.T) {
	f := embedded(t)
	event, err := os.ReadFile("../testdata/lineage-without-schema.jsonl")
	f.ok(err)
	f.ingest(catalog.Props(event), runEvent(1, "j", "1", nil, []string{dataset("t", derived("x", "unknown.y.DIRECT"))}))
	f.defineTags("PII")
	f.tag(named("crm.people.ssn@wh"), catalog.Classification{TypeName: "PII"})
	both := []string{"crm.people.ssn@wh", "export.people.ssn@wh"}
	equal(t, "by tag", f.tagged(), both)
	equal(t, "by name", f.found(catalog.Search{Text: "ssn"}), both)
	equal(t, "by qualified name", f.found(catalog.Search{Text: both[1]}), both[1:])
	equal(t, "by type", len(f.found(catalog.Search{Types: []string{"dataset_column"}})), 4)
	f.markPII("unknown")
	equal(t, "a dataset of that kind", f.tagged(), append(both, "unknown@ns"))
	f.remove("unknown")
	equal(t, "once that is deleted", f.tagged(), both)
}

func TestEventsLeaveAPersonsTextAlone(t *testing.T) {
	f := embedded(t)
	event := func(minute int, text string) catalog.Props {
		column := fmt.Sprintf(`"schema":{"fields":[{"name":"a","description":%q},{"name":"b","description":%[1]q}]}`, text)
		e := string(runEvent(minute, "j", fmt.Sprint(minute), nil, []string{dataset("t", column, documentation(text))}))
		return catalog.Props(strings.Replace(e, `"name":"j"`, `"name":"j","facets":{`+documentation(text)+`}`, 1))
	}
	texts := func() []string {
		return []string{f.description("j"), f.description("t"), f.description("t.a"), f.description("t.b")}
	}
	f.ingest(event(1, "old"), event(2, "new"), event(3, ""))
	equal(t, "by events alone", texts(), []string{"new", "new", "new", "new"})
	for _, name := range []string{"j", "t", "t.a"} {
		f.write(name, "mine")
	}
	f.ingest(event(4, ""), event(5, "newer"), datasetEvent(6, dataset("t", deleted("documentation"))))
	equal(t, "after a person", texts(), []string{"mine", "mine", "mine", "newer"})
}

func TestDeletedFacets(t *testing.T) {
	f := embedded(t)
	f.ingest(copyEvent(1, "users", "mail"), datasetEvent(1, dataset("mail", documentation("text"), symlinks("other"))))
	f.ingest(runEvent(2, "make mail", "2", nil, []string{dataset("mail", `"schema":{"fields":[]}`, `"columnLineage":{"fields":{}}`)}))
	sources := func() []string { return related(f.get(named("users.email@ns")), "derivedColumns", catalog.Active) }
	equal(t, "after empty ones", [][]string{f.columns("mail"), sources()}, [][]string{{"id", "email"}, {"mail.email@ns"}})
	f.ingest(runEvent(3, "make mail", "3", nil, []string{
		dataset("mail", deleted("columnLineage"), deleted("documentation"), deleted("symlinks")),
	}))
	equal(t, "column lineage", sources(), nil)
	equal(t, "description", f.description("mail"), "")
	equal(t, "symlinks", f.get(named("mail@ns")).Aliases, nil)
	f.ingest(datasetEvent(4, dataset("mail", `"schema":{"_deleted":true,"fields":[{"name":"id"}]}`)), datasetEvent(5, dataset("other")))
	equal(t, "columns", f.columns("mail"), nil)
	equal(t, "datasets", f.found(catalog.Search{Types: []string{"DataSet"}}), []string{"mail@ns", "other@ns", "users@ns"})
}

func TestAnEventFromTheFutureFreezesNothing(t *testing.T) {
	f := embedded(t)
	future := strings.Replace(string(copyEvent(1, "wrong", "out")), "2026", "2099", 1)
	send := func() {
		reply, err := f.Ingest(f.ctx, catalog.Ingest{Events: []catalog.Props{catalog.Props(future)}})
		f.ok(err)
		if reply.Accepted != 1 || !strings.Contains(fmt.Sprint(reply.Warnings), "eventTime 2099-01-01T00:01:00Z is over a day ahead") {
			t.Fatalf("got %+v", reply)
		}
	}
	lineage := func() []string { return f.steps(catalog.Lineage{Ref: named("out@ns")}) }
	send()
	equal(t, "while it is all that is known", lineage(), []string{"make out>out", "wrong>make out"})
	f.ingest(copyEvent(2, "right", "out"))
	send()
	equal(t, "after another", lineage(), []string{"make out>out", "right>make out"})
	equal(t, "its columns", related(f.get(named("out.email@ns")), "sourceColumns", catalog.Active), []string{"right.email@ns"})
}

func TestOnlyANewerSchemaDeletesColumns(t *testing.T) {
	f := embedded(t)
	columns := func() [][]string {
		e := f.get(named("t@ns"))
		return [][]string{related(e, "columns", catalog.Active), related(e, "columns", catalog.Deleted)}
	}
	f.ingest(datasetEvent(2, dataset("t", schema("a", "b"))))
	b := f.get(named("t.b@ns"))
	f.ingest(datasetEvent(3, dataset("t")), datasetEvent(1, dataset("t", schema("a"))), datasetEvent(4, dataset("t", schema("a", "b"))))
	equal(t, "after none, an older and the same", columns(), [][]string{{"t.a@ns", "t.b@ns"}, nil})
	equal(t, "the version of a column", f.get(named("t.b@ns")).Version, 0)
	f.ingest(datasetEvent(5, dataset("t", schema("c", "a"))))
	equal(t, "after a newer", columns(), [][]string{{"t.c@ns", "t.a@ns"}, {"t.b@ns"}})
	f.ingest(datasetEvent(6, dataset("t", schema("b"))))
	equal(t, "the guid of a column that comes back", f.get(named("t.b@ns")).GUID, b.GUID)
}

func TestAJoinKeyDoesNotTagEveryOutput(t *testing.T) {
	f := embedded(t)
	f.defineTags("PII")
	in := []string{dataset("in", schema("id", "sum"))}
	f.ingest(runEvent(1, "j", "1", in, []string{dataset("out", schema("total"), derived("total", "in.id.INDIRECT", "in.sum.DIRECT"))}))
	tagged := func() []string { return f.found(catalog.Search{Classification: "PII"}) }
	f.tag(named("in.id@ns"), catalog.Classification{TypeName: "PII"})
	equal(t, "by default", tagged(), []string{"in.id@ns"})
	equal(t, "direct lineage", f.steps(catalog.Lineage{Ref: named("out.total@ns"), DirectOnly: true}), []string{"sum>total"})
	f.tag(named("in.id@ns"), catalog.Classification{TypeName: "PII", PropagateIndirect: true})
	equal(t, "when asked", tagged(), []string{"in.id@ns", "out.total@ns"})
	f.tag(named("in.id@ns"), catalog.Classification{TypeName: "PII"})
	f.ingest(runEvent(2, "j", "2", in, []string{dataset("out", derived("total", "in.id.DIRECT"))}))
	equal(t, "once it is direct", tagged(), []string{"in.id@ns", "out.total@ns"})
	f.ingest(runEvent(3, "j", "3", in, []string{dataset("out", derived("total", "in.sum.DIRECT"))}))
	equal(t, "once the path has gone", tagged(), []string{"in.id@ns"})
}

func TestABadEventFailsAlone(t *testing.T) {
	f := embedded(t)
	reply, err := f.Ingest(f.ctx, catalog.Ingest{Events: []catalog.Props{
		datasetEvent(1, dataset("a", schema("b.c"))),
		`{"eventTime":"yesterday"}`,
		`{"eventTime":"2026-01-01T00:00:00","inputs":7}`,
		`{"eventTime":"2026-01-01T00:00:00","run":{"runId":"1"}}`,
		datasetEvent(1, dataset("")),
		datasetEvent(1, dataset("z")),
	}})
	f.ok(err)
	equal(t, "accepted and refused", []int{reply.Accepted, len(reply.Refused)}, []int{2, 4})
	for i, part := range []string{"eventTime", "/inputs", "no job", "namespace and a name"} {
		if r := reply.Refused[i]; r.Index != i+1 || !strings.Contains(r.Reason, part) {
			t.Errorf("got %v, want %d with %q", r, i+1, part)
		}
	}
	equal(t, "datasets", f.found(catalog.Search{Types: []string{"DataSet"}}), []string{"a@ns", "z@ns"})
}
