package console_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/tao"
)

const markup = `<img src=x onerror=alert(1)>"'`

// onlyText checks that no markup came alive, that no prototype changed, and that no text made the page too wide.
func onlyText(b *tab) {
	b.t.Helper()
	b.awaitIdle()
	assert.Empty(b.t, eval[[]string](b, `() => [
		...[...document.querySelectorAll('main img, main script')].map((e) => e.outerHTML),
		...Object.keys(Object.prototype),
		...(document.documentElement.scrollWidth > innerWidth ? ['too wide'] : []),
	]`), b.hash())
}

func TestHostileGraphIsOnlyText(t *testing.T) {
	s := emptySite(t)
	s.declare(graph.Schema{
		Vertices: map[string]graph.VertexType{markup: {}, "__proto__": {}},
		Edges:    map[string]graph.EdgeType{"constructor": {Inverse: markup}},
	})
	ids := []string{markup, "__proto__", "a/../b#c?d=e&f=%2F+%", " two  spaces\n", "用户：张三", "javascript:alert(1)", "\u202eright to left", strings.Repeat("W", 1024)}
	calls := []tao.Call{
		tao.ObjectAdd{ID: "hub", Type: "__proto__", Props: `{"__proto__":{"polluted":1},"<b>":"<script>alert(1)</script>","toJSON":"","max":9223372036854775807,"in":[-9007199254740993,1.10]}`},
		tao.AssocAdd{From: "hub", Type: "constructor", To: "hub", Props: `{"n":18446744073709551615}`},
	}
	for _, id := range ids {
		calls = append(calls,
			tao.ObjectAdd{ID: id, Type: markup, Props: props(map[string]string{"name": id})},
			tao.AssocAdd{From: "hub", Type: "constructor", To: id})
	}
	s.write(calls...)

	b := s.open(view("explore", "id", "hub", "list", "constructor"))
	b.shows(".panel .fields > *", "__proto__", `{"polluted":1}`, "<b>", "<script>alert(1)</script>", "toJSON", `""`,
		"max", "9223372036854775807", "in", "[-9007199254740993,1.10]")
	b.shows(".assocs code", `{"n":18446744073709551615}`)
	onlyText(b)
	links := eval[map[string]string](b, `() => Object.fromEntries([...document.querySelectorAll('.assocs a')].map((a) => [a.title, a.hash]).map(([id, hash]) => ['id ' + id, hash]))`)
	b.click(".vertex", "__proto__")
	b.shows(".subject h2", "__proto__")
	for _, id := range ids {
		b.visit(links["id "+id])
		b.says(".subject h2", id[:min(len(id), 100)])
		b.shows(".list", markup+"1") // so the id reached the server unchanged
		onlyText(b)
	}

	b.visit(view("overview"))
	b.says(".types tr", markup+"free-form8", "__proto__free-form1")
	onlyText(b)
	b.click(".types a", markup)
	awaitSamples(b)
	b.says(".samples a", "用户：张三")
	onlyText(b)

	for _, link := range [][2]string{
		{"#/__proto__", "There is no such page"},
		{view("jobs", "tenant", "../"+markup), "There is no tenant “../" + markup},
		{"#/%E0%A4%A?%=%&tenant=default", "There is no such page"},
		{view("explore", "id", "hub", "at", "x", "open", "__proto__", "list", "toString", "page", "-1"), "9 ids"},
		{view("explore", "id", strings.Repeat("W", 1025)), "1024"},
		{view("catalog", "type", markup, "__proto__", "x"), "<img src=x"},
		{view("load", "span", "constructor"), "Calls a second"},
	} {
		b.visit(link[0])
		b.says("main", link[1])
		onlyText(b)
	}
}

func TestHostileCatalogueIsOnlyText(t *testing.T) {
	s := emptySite(t)
	long := strings.Repeat("W", 1000)
	_, err := s.db.Catalog().DefineTypes(t.Context(), catalog.DefineTypes{TypeDefs: catalog.TypeDefs{Entities: []catalog.EntityDef{{
		StructDef:  catalog.StructDef{Def: catalog.Def{Name: "odd"}, Attributes: []catalog.AttributeDef{{Name: "comment", TypeName: "map<string,string>"}}},
		SuperTypes: []string{"DataSet"},
	}}}})
	require.NoError(t, err)
	s.upsert(catalog.Entity{TypeName: "odd", Attributes: `{"qualifiedName":"odd","name":"onerror","comment":{"toString":"x"}}`})
	table := entity("DataSet", "__proto__", markup)
	table.CustomAttributes = map[string]string{"__proto__": markup}
	s.upsert(table, entity("dataset_column", "a#b?c&d", long, "dataset", "__proto__"), entity("DataSet", "down:toString", "订单"),
		entity("Process", "constructor", "<script>", "inputs", "__proto__", "outputs", "down:toString"))
	require.NoError(t, s.db.Catalog().Label(t.Context(), catalog.Label{Ref: catalog.Ref{GUID: "__proto__"}, Add: []string{"__proto__"}}))

	b := s.open(view("catalog", "q", "onerror"))
	b.says(".results p", `{"toString":"x"}`)
	b.click(results, markup)
	b.shows("h1", markup)
	b.says(".fields", "__proto__"+markup)
	b.says(flows, "<script>", "订单", "<img src=x")
	onlyText(b)
	b.click(columns, "WWW")
	b.says(".crumbs", markup)
	onlyText(b)
	b.visit(view("entity", "guid", "down:toString", "expand", "up:__proto__", "expand", "valueOf:x", "depth", "__proto__", "list", "constructor"))
	b.says(".caption", "3 entities")
	onlyText(b)
}
