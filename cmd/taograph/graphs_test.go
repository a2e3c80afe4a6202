package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/cmd/taograph/internal/importer"
)

const (
	cities = "~id,~label,name,size:Int\nosl,city,Oslo,7\ntrd,city,Trondheim,2\n"
	roads  = "~id,~from,~to,~label,km:Double\ne6,osl,trd,road,494.5\nr3,osl,trd,road,490\nd1,osl,trd,rail,548\nd2,trd,osl,rail,548\n"
)

func undirected(edges string) string {
	return `<graphml><graph edgedefault="undirected">` + edges + `</graph></graphml>`
}

func (s shell) importGraph(args ...string) importer.GraphSummary {
	s.t.Helper()
	return decode[importer.GraphSummary](s.t, s.ok("import graph --json", args...))
}

func TestImportGraph(t *testing.T) {
	bothWays(t, func(t *testing.T, s shell) {
		s.given("vertices: {city: {}}\nedges: {rail: {from: city, to: city}}").ok("schema apply -")
		edges, more := tempFile(t, "roads.csv", roads), tempFile(t, "more.csv", "~id,~label,port:Bool\nosl,city,true\n")
		require.Equal(t, importer.GraphSummary{Vertices: 2, Edges: 4, Created: 4}, s.given(cities).importGraph(edges, "-", more))
		require.Contains(t, s.ok("schema show --json"), `"road":{"multiplicity":"multi"}`)
		require.Equal(t, "osl\tcity\t{\"name\":\"Oslo\",\"size\":7,\"port\":true}\n", s.ok("object get osl"))
		require.Contains(t, s.ok("assoc get osl road trd --edge-key e6"), "{\"km\":494.5}\te6\n")

		before := s.ok("export graph --json")
		again := s.given(cities).run("import graph", edges, "-", more)
		require.Contains(t, again.stdout, "stored 2 objects and 4 edges")
		require.Equal(t, "overwrote 4 edges that the tenant had already\n", again.stderr)
		require.Equal(t, before, s.ok("export graph --json"), "versions and update times stay too")
	})
}

func TestParallelEdgesWithoutUsableIDs(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("x", 300)
	s := onNewFolder(t).given(undirected(`<edge source="a" target="b"/><edge source="b" target="a"/><edge source="a" target="b"/>
		<edge id="` + long + `1" source="a" target="b"/><edge id="` + long + `2" source="a" target="b"/><edge id="` + long + `2" source="b" target="a"/>`))
	require.Equal(t, importer.GraphSummary{Edges: 5, Created: 5}, s.importGraph("-"))
	require.Equal(t, importer.GraphSummary{Edges: 5}, s.importGraph("-"))
	require.Contains(t, s.ok("schema show --json"), `"edge":{"symmetric":true,"multiplicity":"multi"}`)
	require.Equal(t, "5\n", s.ok("assoc count b edge"))
}

func TestParallelEdgesNeverVanishSilently(t *testing.T) {
	t.Parallel()
	s := onNewFolder(t)
	s.given("edges: {road: {}}").ok("schema apply -")
	require.Regexp(t, `line 3: .* parallel to that in standard input: line 2.*--merge-parallel.*nothing was stored`, s.given(roads).fails("import graph -"))
	require.Equal(t, "edges\troad\t0\n", s.ok("stats"))
	require.Equal(t, importer.GraphSummary{Edges: 3, Created: 3, Merged: 1}, s.given(roads).importGraph("-", "--merge-parallel"))
	require.Contains(t, s.ok("assoc range osl road"), `{"km":490`)
}

func TestBadGraphFilesStoreNothing(t *testing.T) {
	t.Parallel()
	s := onNewFolder(t)
	s.ok("tenant create other")
	for file, want := range map[string]string{
		cities + "bgo,city,Bergen,many\n":  "line 4",
		cities + "osl,city,Kristiania,7\n": `line 4: the vertex "osl" has another label, or another value of a property, in standard input: line 2`,
		cities + "osl,town,Oslo,7\n":       "another label",
		roads + "e6,osl,trd,road,1\n":      "same id and ends",
		undirected(`<edge source="a" target="b"/><edge source="a" target="c" directed="true"/>`): "some are not",
		"": "empty",
	} {
		require.Contains(t, s.given(file).fails("import graph", tempFile(t, "good.csv", "~id\nv\n"), "-"), want)
	}
	require.Empty(t, s.ok("stats"))
}

func TestExportGraphRoundTrips(t *testing.T) {
	bothWays(t, func(t *testing.T, s shell) {
		s.given(cities + "\n" + roads).ok("import graph -")
		s.given(undirected(`<edge id="only" source="trd" target="nowhere"/>`)).ok("import graph - --multi")
		s.ok(`object update osl --props {"tags":[1,{"a":null}],"big":18446744073709551615}`)
		file, copied := filepath.Join(t.TempDir(), "graph.xml.gz"), onNewFolder(t)
		require.Empty(t, s.ok("export graph", file))
		copied.ok("import graph", file)
		for _, command := range []string{"export graph", "schema show", "object get osl", "assoc range nowhere edge"} {
			require.Equal(t, s.ok(command), copied.ok(command))
		}
	})
}

func TestImportEdgesIntoAMultiType(t *testing.T) {
	bothWays(t, func(t *testing.T, s shell) {
		const head, same, other = "from,to,time\n", "a,b,2024-01-01\n", "a,b,2024-01-02\n"
		require.Contains(t, s.given(head+same+same+other).ok("import edges - --type m --multi --inverse back"), "created 3 edges")
		require.Contains(t, s.given(head+other+same+same).ok("import edges - --type m --multi"), "created 0 edges")
		require.Contains(t, s.given(head+"b,a,2024-01-01\nb,a,2024-01-03\n").ok("import edges - --type back"), "created 1 edge")
		for _, key := range []string{"=1", "'k", "NULL", " 1.0"} {
			s.ok("assoc add a m b --edge-key", key)
		}

		exported, copied := s.ok("export edges"), onNewFolder(t)
		require.Contains(t, copied.given(exported).ok("import edges - --type m"), "created 8 edges")
		require.Equal(t, s.ok("assoc range a m"), copied.ok("assoc range a m"))
		require.Contains(t, s.given(exported).ok("import edges - --type m"), "created 0 edges")

		s.given("1,2\n").ok("import edges - --type simple")
		require.Contains(t, s.given(exported).fails("import edges - --type simple"), "edge_key")
		require.Contains(t, s.given("1,2\n").fails("import edges - --type simple --multi"), "cannot become")
	})
}

func TestAnImportNamesTheRowThatTheGraphRefuses(t *testing.T) {
	t.Parallel()
	s := onNewFolder(t)
	s.given("vertices: {user: {}}\nedges: {e: {}, owns: {from: user}}").ok("schema apply -")
	s.ok("object hide banned")
	require.Regexp(t, `line 4: "banned" is hidden.*before that: 2`, s.given("from,to,w\na,b,1\na,b,2\na,banned,3\n").fails("import edges - --type e"))
	require.Contains(t, s.ok("assoc range a e"), `{"w":2}`)
	require.Regexp(t, `line 1: .* needs the object "1"`, s.given("1,2\n").fails("import edges - --type owns"))
	require.Contains(t, s.given("~id\nfine\nbanned\n").fails("import graph -"), `standard input: line 3: "banned" is hidden`)
}

func TestBackupAndRestore(t *testing.T) {
	bothWays(t, func(t *testing.T, s shell) {
		s.given(cities + "\n" + roads).ok("import graph -")
		want, file := s.ok("export graph"), filepath.Join(t.TempDir(), "backup")
		require.Regexp(t, `^backed up \d+ rows \(\d+ bytes\) as of 2\S+ token=\S+`, s.ok("backup", file))
		s.fails("backup --tenant nobody", file)
		good, err := os.ReadFile(file)
		require.NoError(t, err)

		s.ok("object delete osl")
		require.Contains(t, s.fails("restore", file), "--replace")
		require.Contains(t, s.ok("restore --replace", file), "restored ")
		require.Equal(t, want, s.ok("export graph"))

		cut := string(good[:len(good)-1])
		require.Contains(t, s.given(cut).fails("restore - --tenant copy"), "standard input: ")
		s.fails("restore --tenant copy", tempFile(t, "cut", cut))
		require.NotContains(t, s.ok("tenant list"), "copy")
		require.Contains(t, s.given(s.ok("backup -")).ok("restore - --tenant copy --json"), `"rows":`)
		require.Equal(t, want, s.ok("export graph --tenant copy"))
	})
}

func TestAGraphFromJanusGraphKeepsItsTypes(t *testing.T) {
	const (
		long = `{"@type":"g:Int64","@value":7}`
		edge = `"id":{"@type":"janusgraph:RelationIdentifier","@value":{"relationId":"e-1"}},` +
			`"properties":{"km":{"@type":"g:Float","@value":0.1},"built":{"@type":"g:Date","@value":0}}`
		file = `{"id":` + long + `,"label":"city","outE":{"road":[{"inV":"b",` + edge + `}]},` +
			`"properties":{"zips":[{"value":` + long + `}],"size":[{"value":` + long + `,"properties":{"year":2020}}]}}` + "\n" +
			`{"id":"b","label":"city","inE":{"road":[{"outV":` + long + `,` + edge + `}]}}`
	)
	bothWays(t, func(t *testing.T, s shell) {
		s.given("vertices: {city: {properties: {zips: {type: int, cardinality: list}}}}").ok("schema apply -")
		first := s.given(file).run("import graph -")
		require.Contains(t, first.stdout, "stored 2 objects and 1 edge")
		require.Contains(t, first.stderr, "meta-properties")
		require.Contains(t, s.ok("schema show --json"), `"road":{"multiplicity":"multi"}`)
		require.Equal(t, "7\tcity\t"+`{"zips":[7],"size":7,"size.meta":{"year":2020}}`+"\n", s.ok("object get 7"))

		exported, copied := s.ok("export graph"), onNewFolder(t)
		require.Contains(t, exported, `attr.name="size" attr.type="long"`)
		require.Contains(t, exported, `attr.name="km" attr.type="float"`)
		require.Contains(t, exported, `{&#34;built&#34;:&#34;e&#34;}`)
		require.Contains(t, exported, `{&#34;zips&#34;:&#34;A(l)&#34;}`)
		copied.given(exported).ok("import graph -")
		require.Equal(t, exported, copied.ok("export graph"))
		typed := `g.V(7).has('size', typeOf(GType.LONG)).outE().has('km', typeOf(GType.FLOAT)).has('built', datetime('1970-01-01T00:00:00Z'))`
		copied.ok("gremlin", typed+`.as('e').outV().addE('road').to(__.V('b'))`)
		require.Equal(t, "2\n", copied.ok("assoc count 7 road"))
	})
}

func TestABulkLoadKeepsTypes(t *testing.T) {
	t.Parallel()
	var file strings.Builder
	file.WriteString("~from,~to,~label,n:Long\n")
	for i := range 4097 {
		fmt.Fprintf(&file, "a,b%d,road,1\n", i)
	}
	s := onNewFolder(t)
	require.Contains(t, s.given(file.String()).run("import graph -").stderr, "import with --multi")
	exported := s.ok("export graph")
	require.Contains(t, exported, `attr.name="n" attr.type="long"`)
	require.NotContains(t, exported, `attr.type="int"`)
}
