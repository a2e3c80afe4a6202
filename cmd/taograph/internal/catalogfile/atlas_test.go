package catalogfile

import (
	"archive/zip"
	"bytes"
	"context"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/catalog"
)

// dataSet returns a bare entity. more is further members, each after a comma.
func dataSet(guid, name, more string) string {
	return fmt.Sprintf(`{"typeName":"DataSet","guid":%q,"attributes":{"qualifiedName":%[2]q,"name":%[2]q}%s}`, guid, name, more)
}

func process(name, inputs string) string {
	return fmt.Sprintf(`{"typeName":"Process","attributes":{"qualifiedName":%[1]q,"name":%[1]q,"inputs":[%s]}}`, name, inputs)
}

func array(items ...string) string { return "[" + strings.Join(items, ",\n") + "]" }

func zipOf(t testing.TB, members ...file) string {
	var b bytes.Buffer
	w := zip.NewWriter(&b)
	for _, m := range members {
		content, err := w.Create(m.name)
		require.NoError(t, err)
		_, err = io.WriteString(content, m.text)
		require.NoError(t, err)
	}
	require.NoError(t, w.Close())
	return b.String()
}

func TestAnExportZip(t *testing.T) {
	s := newSite(t)
	tagged := `,"classifications":[{"typeName":"Secret","entityGuid":"a"}],"homeId":null,"labels":null,"provenanceType":0`
	summary := twice(s, s.tryAtlas, file{"export.zip", zipOf(t,
		file{"p.json", `{"entity":` + process("p", `{"guid":"a","typeName":"DataSet"},{"guid":"lost","typeName":"DataSet"}`) + `}`},
		file{"b.json", `{"entity":` + dataSet("b", "b", tagged) + `,"referredEntities":{"a":` + dataSet("a", "a", tagged) + `}}`},
		file{"a.json", `{"entity":` + dataSet("a", "a", tagged) + `,"referredEntities":null}`},
		file{"entities.json", array(`{"entity":`+dataSet("c", "c", "")+`}`, "{}")},
		file{"atlas-export-order.json", `["p","b","a"]`},
		file{"atlas-export-info.json", `{"operationStatus":"SUCCESS"}`},
		file{"atlas-typesdef.json", `{"classificationDefs":[{"name":"Secret","typeVersion":1.0}],"enumDefs":null,"businessMetadataDefs":[{"name":"Costs"}]}`},
		file{"__MACOSX/._a.json", "\x00\x05"},
	)})
	require.EqualValues(t, 4, summary.Entities)
	require.Equal(t, []Missing{{GUID: "lost", TypeName: "DataSet", Place: "export.zip/p.json: line 1"}}, summary.Missing)
	require.Contains(t, s.notes[0], `"Costs" is not loaded`)
	require.Len(t, s.get("Process", "p").Classifications, 1)
	require.Equal(t, "a", s.get("Process", "p").Classifications[0].EntityGUID)
	require.Equal(t, "b", s.get("DataSet", "b").Classifications[0].EntityGUID, "it was propagated from a, by a path that the files lack")
}

func TestAnImportAddsToWhatStewardsGave(t *testing.T) {
	s := newSite(t)
	must(s, s.tryAtlas, file{"first", dataSet("t", "t", `,"labels":["gold"],"businessAttributes":{"Costs":{"centre":"7","limit":1}}`)})
	must(s, s.tryAtlas, file{"second", dataSet("t", "t", `,"labels":[],"businessAttributes":{"Costs":{"limit":2}}`)})
	require.Equal(t, []string{"gold"}, s.get("DataSet", "t").Labels)
	require.JSONEq(t, `{"Costs":{"centre":"7","limit":2}}`, string(s.get("DataSet", "t").BusinessAttributes))
}

func TestReferencesFollowAnEntityThatHasAnotherGUID(t *testing.T) {
	s := newSite(t)
	must(s, s.tryAtlas, file{"old", dataSet("old", "t", "")})
	files := []file{{"job", process("p", `{"guid":"new"}`)}, {"types", `{"classificationDefs":[{"name":"Secret"}]}`}}
	for i := range batchItems { // so that the reference comes a batch before its entity
		files = append(files, file{"filler", dataSet("", fmt.Sprint("filler", i), "")})
	}
	summary := must(s, s.tryAtlas, append(files, file{"table", dataSet("new", "t", `,"classifications":[{"typeName":"Secret","entityGuid":"new"}]`)})...)
	require.Empty(t, summary.Missing)
	require.Equal(t, "old", s.get("Process", "p").RelationshipAttributes["inputs"].Items[0].GUID)
	require.Len(t, s.get("DataSet", "t").Classifications, 1)
}

func TestPlaceholdersBelongToTheirFile(t *testing.T) {
	s := newSite(t)
	twice(s, s.tryAtlas,
		file{"one", `{"entities":` + array(process("p", `{"guid":-1}`), dataSet("-1", "a", "")) + `}`},
		file{"two", array(process("q", `{"guid":"-1"},{"guid":"-2"}`), dataSet("-1", "b", ""), dataSet("-2", "a", ""))},
		file{"three", process("r", `{"typeName":"DataSet","uniqueAttributes":{"qualifiedName":"b"}}`)},
	)
	for job, inputs := range map[string][]string{"p": {"a"}, "q": {"a", "b"}, "r": {"b"}} {
		require.ElementsMatch(t, inputs, related(s.get("Process", job), "inputs"), job)
	}
	_, err := s.tryAtlas(file{"f", array(dataSet("-1", "a", ""), dataSet("-1", "b", ""))})
	require.ErrorContains(t, err, `f: line 2: the guid "-1" stands for "a" too`)
}

func TestATableThatWasDroppedAndMadeAgain(t *testing.T) {
	s := newSite(t)
	must(s, s.tryAtlas, file{"monday", dataSet("first", "t", "")})
	twice(s, s.tryAtlas, file{"friday", array(
		dataSet("second", "t", ""), dataSet("first", "t", `,"status":"DELETED"`), dataSet("older", "t", `,"status":"DELETED"`),
	)})
	require.Equal(t, "second", s.get("DataSet", "t").GUID)
	found, err := s.Get(s.ctx, catalog.Get{Refs: []catalog.Ref{{GUID: "first"}, {GUID: "older"}}})
	require.NoError(t, err)
	for _, e := range found.Entities {
		require.Equal(t, catalog.Deleted, e.Status, e.GUID)
	}
}

func TestTheNewestRecordOfAnEntityWins(t *testing.T) {
	s := newSite(t)
	twice(s, s.tryAtlas, file{"a", dataSet("g", "renamed", `,"updateTime":"2"`)}, file{"b", dataSet("g", "t", `,"updateTime":1.0`)})
	require.Equal(t, "g", s.get("DataSet", "renamed").GUID)
}

func TestAtlasErrorsNameThePlace(t *testing.T) {
	s := newSite(t)
	invalid := `{"typeName":"DataSet","attributes":{"qualifiedName":"bad","name":"bad","colour":1}}`
	_, err := s.tryAtlas(file{"good", dataSet("", "a", "")}, file{"f", array(dataSet("", "b", ""), invalid, dataSet("", "c", ""))})
	require.ErrorContains(t, err, "f: line 2: ")
	require.ErrorContains(t, err, "colour")
	require.Len(t, s.all("DataSet"), 2)

	_, err = s.tryAtlas(file{"good", `{"entityDefs":[{"name":"fine"}]}`}, file{"model", `{"entityDefs":[{"name":"orphan","superTypes":["nobody"]}]}`})
	require.Regexp(t, `^model: .*nobody`, err)

	var bomb bytes.Buffer
	w := zip.NewWriter(&bomb)
	_, err = w.CreateRaw(&zip.FileHeader{Name: "a.json", Method: zip.Deflate, UncompressedSize64: 1 << 30})
	require.NoError(t, err)
	require.NoError(t, w.Close())
	for text, want := range map[string]string{
		"{\"entity\":\n{\n\"labels\":{}}}":  `f: line 3: "labels" is not an array`,
		`{"entity":{"version":1.5}}`:        `f: line 1: "version" is not a whole number`,
		`{"entities":7}`:                    `f: line 1: expected an array, not "7"`,
		`{"entity":{}}`:                     `f: line 1: the entity has no "typeName"`,
		`{"colour":1}`:                      `f: line 1: expected Atlas's "entity"`,
		process("p", `{"guid":"-9"}`):       `f: line 1: `,
		zipOf(t, file{"a.json", "{\n,"}):    "f: a.json: line 2: not valid JSON",
		zipOf(t, file{"a.txt", ""}):         "f: the zip has no .json files",
		zipOf(t, file{"a.json", "{}"})[:40]: "f: the zip is cut short",
		bomb.String():                       "f: the zip unpacks to over 200 times",
	} {
		_, err := s.tryAtlas(file{"f", text})
		require.ErrorContains(t, err, want)
	}
}

// tally notes the size of each Upsert.
type tally struct {
	catalog.API
	sizes []int
}

func (*tally) Types(context.Context) (catalog.TypeDefs, error) { return catalog.TypeDefs{}, nil }

func (c *tally) Upsert(_ context.Context, u catalog.Upsert) (catalog.Mutations, error) {
	c.sizes = append(c.sizes, len(u.Entities))
	return catalog.Mutations{}, nil
}

func TestADocumentIsSplitOnlyAtTheLimit(t *testing.T) {
	t.Parallel()
	s, _ := sinkSite(t)
	calls := &tally{}
	s.API = calls
	a := Atlas{callSize: 1500}
	defer a.Close()
	var text strings.Builder
	for document, entities := range []int{600, 600, a.callSize + 1, 1} {
		text.WriteString(`{"entities":[null`)
		for i := range entities {
			fmt.Fprintf(&text, `,{"typeName":"t","guid":"%d.%d"}`, document, i)
		}
		text.WriteString("]}\n")
	}
	require.NoError(t, a.Read("f", strings.NewReader(text.String())))
	_, err := a.Import(s.ctx, s.Target)
	require.NoError(t, err)
	require.Equal(t, []int{1200, a.callSize, 2}, calls.sizes)
}
