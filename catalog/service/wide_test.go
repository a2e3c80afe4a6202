package service_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/catalog/service"
)

func numbered(n int) (names []string) {
	for i := range n {
		names = append(names, fmt.Sprint("c", i))
	}
	return names
}

// everyFromEvery is column lineage in which each of n columns depends on n of a source.
func everyFromEvery(n int, source string) string {
	inputs := list(`{"namespace":"ns","name":"`+source+`","field":%q}`, numbered(n))
	return `"columnLineage":{"fields":{` + list(`%q:{"inputFields":[`+inputs+`]}`, numbered(n)) + `}}`
}

func (f *fixture) derivations() int64 {
	stats, err := f.db.Stats(f.ctx)
	f.ok(err)
	return stats.Edges["catalog.column_derivation"]
}

// warned ingests an event that is accepted with a warning.
func (f *fixture) warned(event catalog.Props, part string) {
	f.t.Helper()
	reply, err := f.Ingest(f.ctx, catalog.Ingest{Events: []catalog.Props{event}})
	f.ok(err)
	if reply.Accepted != 1 || !strings.Contains(fmt.Sprint(reply.Warnings), part) {
		f.t.Fatalf("got %.600v, want a warning with %q", reply, part)
	}
}

func TestLongNames(t *testing.T) {
	f := embedded(t)
	field, table := strings.Repeat("CASE WHEN x ", 6000)[:62_775], strings.Repeat("t", 10_000)
	out := dataset(table, schema(field), derived(field, "in.x.DIRECT"))
	f.ingest(runEvent(1, strings.Repeat("j", 10_000), "1", bare("in"), []string{out}))
	f.markPII("in.x")
	equal(t, "tags", f.tagged(), []string{"in.x@ns", table + "." + field + "@ns"})
}

func TestSymlinksPastTheLimitAreLeftOut(t *testing.T) {
	f := embedded(t)
	f.warned(datasetEvent(1, dataset("t", symlinks(numbered(1100)...))), "symlinks past the limit of 1000 names")
	equal(t, "further names", len(f.get(named("c998@ns")).Aliases), 999)
}

func TestARunNamesMoreThanOneRowHolds(t *testing.T) {
	f := embedded(t)
	f.ingest(runEvent(1, "j", "1", bare("gone"), nil))
	for minute := range 2 {
		var files []string
		for _, name := range numbered(40) {
			files = append(files, fmt.Sprint(name, "/", minute, strings.Repeat("/", 16_000)))
		}
		f.ingest(stateEvent("START", 2+minute, "j", "2", bare(files...), nil))
	}
	f.ingest(runEvent(4, "j", "2", nil, nil))
	equal(t, "inputs", len(related(f.get(named("j@ns")), "inputs", catalog.Active)), 80)
}

func TestLineageThatTakesSeveralCommits(t *testing.T) {
	const n = 20
	f := embedded(t)
	f.API = service.NewInSteps(f.db.Service(), 15)
	f.ingest(runEvent(1, "j", "1", bare("in"), []string{dataset("out", everyFromEvery(n, "in"))}))
	equal(t, "derivations", f.derivations(), n*n)
	f.ingest(runEvent(2, "j", "2", bare("in"), []string{dataset("out", derived("c0", "in.c1.DIRECT"))}))
	equal(t, "derivations after a narrow run", f.derivations(), 1)
}

func TestASchemaThatTakesSeveralCommits(t *testing.T) {
	f := embedded(t)
	f.API = service.NewInSteps(f.db.Service(), 5)
	before := f.commits()
	f.ingest(datasetEvent(1, dataset("t", schema(numbered(50)...))))
	equal(t, "columns", f.columns("t"), numbered(50))
	equal(t, "whether it took several commits", f.commits()-before > 5, true)
	f.ingest(datasetEvent(2, dataset("t", schema("c7"))))
	equal(t, "columns after a narrow schema", f.columns("t"), []string{"c7"})
	f.ingest(datasetEvent(3, dataset("t", schema(numbered(50)...))))
	before = f.commits()
	f.ingest(datasetEvent(4, dataset("t", dropped)))
	equal(t, "whether a DROP took several commits", f.commits()-before >= 5, true)
	equal(t, "what is left", f.found(catalog.Search{}), nil)
	f.ingest(datasetEvent(5, dataset("t")))
	equal(t, "columns once it is back", f.columns("t"), numbered(50))
}

func TestWhatCannotBeStoredIsLeftOutAndRemovesNothing(t *testing.T) {
	f := embedded(t)
	f.ingest(copyEvent(1, "users", "a.b"), datasetEvent(1, dataset("a", schema("b.c"))))
	f.markPII("users.email")
	tooLong := strings.Repeat("x", 128<<10+1)
	for i, c := range []struct {
		facets  []string
		warning string
	}{
		{[]string{schema("id", tooLong), derived("id", "users.id.DIRECT", "users."+tooLong+".DIRECT")}, "past the limit of 128 KiB"},
		{[]string{schema("id", ""), derived("id", "users.id.DIRECT", ".id.DIRECT")}, "a field without a name"},
		{[]string{schema("id", "c")}, `2 of its columns are left out: the dataset_column "a.b.c@ns"`},
	} {
		input := fmt.Sprint("input", i)
		f.warned(runEvent(2+i, "make a.b", input, bare(input), []string{dataset("a.b", c.facets...)}), c.warning)
		equal(t, "table lineage", f.steps(catalog.Lineage{Ref: named("a.b@ns")}), []string{input + ">make a.b", "make a.b>a.b"})
		equal(t, "tags", f.tagged(), []string{"a.b.email@ns", "users.email@ns"})
	}
}
