package graphfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/require"
)

var shortType = regexp.MustCompile(`<([\w:]+) `)

// withTypes turns <g:Int64 5> into GraphSON.
func withTypes(text string) string {
	return strings.ReplaceAll(shortType.ReplaceAllString(text, `{"@type":"$1","@value":`), ">", "}")
}

var janusGraph = withTypes(`{"id":<g:Int64 4096>,"label":"city","outE":{"road":[{` +
	`"id":<janusgraph:RelationIdentifier {"relationId":"1l0-35s-4r9-6bk"}>,"inV":<g:Int64 8192>,"properties":{` +
	`"toll":<janusgraph:Geoshape {"coordinates":[<g:Double 10.75>,<g:Double 59.9>]}>,"km":<g:Float 494.5>}}]},"properties":{` +
	`"name":[{"id":<janusgraph:RelationIdentifier {"relationId":"sg-35s-sl"}>,"value":"Christiania","properties":{"until":<g:Int64 1925>}},` +
	`{"id":<janusgraph:RelationIdentifier {"relationId":"16o-35s-sl"}>,"value":"Oslo"}],` +
	`"seen":[{"value":<g:Date 1706693400120>}],"zips":[{"value":<g:List [<gx:Int16 150>]>}]}}
{"id":<g:Int64 8192>,"label":"city","inE":{"road":[{` +
	`"id":<janusgraph:RelationIdentifier {"relationId":"1l0-35s-4r9-6bk"}>,"outV":<g:Int64 4096>,"properties":{` +
	`"km":<g:Float 494.5>,"toll":<janusgraph:Geoshape {"coordinates":[<g:Double 10.75>,<g:Double 59.9>]}>}}]},"properties":{` +
	`"area":[{"value":<janusgraph:Geoshape {"geometry":<g:Map ["type","Circle","radius",<g:Double 5.0>]>}>}],` +
	`"key":[{"value":<g:UUID "00000000-0000-0000-0000-00000000002a">}]}}
`)

const road = `1l0-35s-4r9-6bk:4096>8192:road {"km":494.5,"toll":{"type":"Point","coordinates":[10.75,59.9]}}#f`

func TestGraphSON(t *testing.T) {
	want := road + "\n" +
		`4096:city {"name":["Christiania","Oslo"],"name.meta":[{"until":1925},{}],"seen":"2024-01-31T09:30:00.120000000Z","zips":[150]}` +
		"#.A(O(.l))eL(s)\n" + road + "\n" +
		`8192:city {"area":{"type":"Circle","radius":5.0},"key":"00000000-0000-0000-0000-00000000002a"}#.u`
	wrapped := jsontext.Value(`{"vertices":[` + strings.Replace(janusGraph, "\n", ",", 1) + "]}")
	require.NoError(t, wrapped.Indent())
	for _, file := range []string{janusGraph, string(wrapped), zipped("\ufeff" + strings.ReplaceAll(janusGraph, "\n", "\r\n\r\n"))} {
		r, err := NewReader(strings.NewReader(file))
		require.NoError(t, err)
		var got []Element
		for e, err := r.Read(); !errors.Is(err, io.EOF); e, err = r.Read() {
			require.NoError(t, err)
			got = append(got, e)
		}
		require.Equal(t, want, summarise(got))
		require.Equal(t, []string{shapeNote, metaNote}, r.Notes())
	}

	got, err := readAll(strings.NewReader(`{"id":1,"outE":{"road":[{"inV":"b","properties":{"km":0.5}}]},"properties":{"n":[{"value":7}]}}`))
	require.NoError(t, err)
	require.Equal(t, ":1>b:road {\"km\":0.5}\n1:vertex {\"n\":7}", summarise(got), "without types")

	got, err = readAll(strings.NewReader(`[{"outE":{"x":[{"inV":2}]},"inE":{"y":[{"id":7,"outV":3}]},"id":1},{"id":2}]`))
	require.NoError(t, err)
	require.Equal(t, "1:vertex\n:1>2:x\n7:3>1:y\n2:vertex", summarise(got), "in an array, and in another order")
	_, err = readAll(strings.NewReader(`{"outE":{"x":[` + strings.Repeat(`{"inV":2},`, 40_000)))
	require.ErrorContains(t, err, "put the id first")
}

func TestGraphSONRefusalsNameLineAndCause(t *testing.T) {
	for line, cause := range map[string]string{
		`{"id":1,"label":"x"`:                                   "cut short",
		`{"id":1,,}`:                                            "not JSON",
		"{\"id\":\"\xff\"}":                                     "not JSON in UTF-8",
		`[[{"id":1}]]`:                                          "where a vertex should",
		`<tinker:graph {}>`:                                     `no member "@type"`,
		`{"label":"x"}`:                                         "the id is empty",
		`{"id":1.5}`:                                            "no string, whole number or UUID",
		`{"id":1,"id":2}`:                                       "its id twice",
		`{"id":1,"outE":{"x":{}}}`:                              "where an array of edges should",
		`{"id":1,"outE":{"x":[{"id":2}]}}`:                      "the to id is empty",
		`{"id":1,"outE":{"x":[{"inV":2,"w":1}]}}`:               `no member "w"`,
		`{"id":1,"outE":{"x":[7]}}`:                             "an edge must be an object",
		`{"id":1,"inE":{"x":[{"outV":2}]}}`:                     "without an id",
		`{"id":1,"properties":{"p":"x"}}`:                       "not an array of values",
		`{"id":1,"properties":{"p":[],"p":[]}}`:                 "a name twice",
		`{"id":1,"properties":{"p":[{"id":1}]}}`:                "has no value",
		`{"id":1,"properties":{"p":[{"value":<a:B 1>}]}}`:       `the property "p": the type "a:B" is not supported`,
		`{"id":1,"properties":{"p":[{"value":<g:Class "C">}]}}`: "cannot be stored",

		`{"id":1,"properties":{"p.meta":[{"value":1}],"p":[{"value":1,"properties":{"a":1}}]}}`: "given twice",
	} {
		_, err := readAll(strings.NewReader("{\"id\":0}\n" + withTypes(line)))
		require.ErrorContains(t, err, "line 2: ", line)
		require.ErrorContains(t, err, cause, line)
	}
}

func TestALineOfGraphSONMayBeLongerThanAnyElement(t *testing.T) {
	var line bytes.Buffer
	line.WriteString(`{"id":0,"outE":{"x":[{"inV":0}`)
	for i := 0; line.Len() < maxElementBytes+1<<20; i++ {
		fmt.Fprintf(&line, `,{"inV":%d%s}`, i, strings.Repeat(" ", 64<<10))
	}
	edges := strings.Count(line.String(), "inV")
	got, err := readAll(io.MultiReader(&line, strings.NewReader("]}}")))
	require.NoError(t, err)
	require.Len(t, got, edges+1)
}
