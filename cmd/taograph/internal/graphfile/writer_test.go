package graphfile

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/taograph/taograph/graph/value"
)

func export(firstPass, secondPass []Element) (string, error) {
	var keys Keys
	for _, e := range firstPass {
		if err := keys.Add(e); err != nil {
			return "", err
		}
	}
	var out strings.Builder
	w := NewWriter(&out, &keys)
	for _, e := range secondPass {
		if err := w.Write(e); err != nil {
			return "", err
		}
	}
	err := w.Close()
	return out.String(), err
}

// requireHolds compares numbers by their digits, and ignores the order of properties.
func requireHolds(t require.TestingT, file string, want []Element) {
	normal := func(e Element) Element {
		e.Line = 0
		if e.Props != "" {
			var object map[string]any
			d := json.NewDecoder(strings.NewReader(value.Plain(e.Props)))
			d.UseNumber()
			require.NoError(t, d.Decode(&object))
			for f := range value.All(e.Props) {
				object[f.Name] = []any{object[f.Name], f.Tag}
			}
			sorted, err := json.Marshal(object)
			require.NoError(t, err)
			e.Props = string(sorted)
		}
		return e
	}
	got, err := readAll(strings.NewReader(file))
	require.NoError(t, err)
	require.Len(t, got, len(want))
	for i := range want {
		require.Equal(t, normal(want[i]), normal(got[i]))
	}
}

func TestRoundTrip(t *testing.T) {
	letter := rapid.RuneFrom([]rune("a1:; \t\r\n<>&\"'\\]é\u0085\u2028\ufffd😀"))
	id := rapid.StringOfN(letter, 1, 6, -1)
	name := rapid.OneOf(rapid.StringOfN(letter, 0, 2, -1),
		rapid.SampledFrom([]string{"p", "label", "labels", "~id", vertexLabelKey, edgeLabelKey, timeKey, idKey, propsKey}))
	values := rapid.OneOf(rapid.StringOf(letter).AsAny(), rapid.Int64().AsAny(), rapid.Uint64().AsAny(), rapid.Float64().AsAny(), rapid.Bool().AsAny(),
		rapid.SampledFrom([]json.RawMessage{[]byte(`null`), []byte(`[]`), []byte(`"NaN"`), []byte(`1.0`), []byte(`-0`), []byte(`1e999`),
			[]byte(`123456789012345678901234567890`), []byte(`[1,"\u0000",{"a":{"b":[null]}}]`)}).AsAny())
	element := rapid.Custom(func(t *rapid.T) Element {
		e := Element{Edge: rapid.Bool().Draw(t, "edge"), Label: id.Draw(t, "label")}
		if !e.Edge || rapid.Bool().Draw(t, "has id") {
			e.ID = id.Draw(t, "id")
		}
		if e.Edge {
			e.From, e.To, e.Undirected = id.Draw(t, "from"), id.Draw(t, "to"), rapid.Bool().Draw(t, "undirected")
			if rapid.Bool().Draw(t, "has time") {
				e.Time = time.UnixMicro(rapid.Int64Range(-6e16, 25e16).Draw(t, "time")).UTC()
			}
		}
		if object := rapid.MapOfN(name, values, 0, 4).Draw(t, "props"); len(object) > 0 {
			text, err := json.Marshal(object)
			require.NoError(t, err)
			fields := value.Parse(string(text))
			for i, f := range fields {
				if tag := rapid.SampledFrom(strings.Fields("l b n d f m u e t60 L S(s)")).Draw(t, "tag"); value.Fits(f.Text, tag) && len(f.Text)%2 == 0 {
					fields[i].Tag = tag
				}
			}
			e.Props = fields.Props()
		}
		return e
	})
	rapid.Check(t, func(t *rapid.T) {
		elements := rapid.SliceOf(element).Draw(t, "elements")
		seen := len(elements) - rapid.IntRange(0, len(elements)).Draw(t, "added between the passes")
		file, err := export(elements[:seen], elements)
		require.NoError(t, err)
		requireHolds(t, file, elements)
	})
}

func TestRoundTripAtTheLimits(t *testing.T) {
	var many []string
	for i := range 2 * maxFields {
		many = append(many, fmt.Sprintf(`"p%d":%d`, i, i))
	}
	elements := []Element{
		{ID: strings.Repeat("&", 1024), Label: "a", Props: `{"p":"` + strings.Repeat("&", maxVertexProps-len(`{"p":""}`)) + `"}`},
		{ID: "b", Label: "b", Props: "{" + strings.Join(many, ",") + "}"},
	}
	file, err := export(elements, elements)
	require.NoError(t, err)
	require.Less(t, strings.Count(file, "<key "), maxFields+10)
	requireHolds(t, file, elements)
}

func TestOtherProgramsSeeNativeTypes(t *testing.T) {
	elements := []Element{{ID: "a", Props: `{"p":1}`}, {Edge: true, From: "a", To: "a", Undirected: true}, {ID: "b", Props: `{"p":"x"}`}}
	file, err := export(elements, elements)
	require.NoError(t, err)
	require.Contains(t, file, `<key id="d0" for="node" attr.name="p" attr.type="int"/>`)
	require.Contains(t, file, `edgedefault="undirected"`)
	require.Contains(t, file, `<node id="b"><data key="labelV">vertex</data><data key="d1">x</data></node>`)
}

func TestOnlyTypesThatGraphMLLacksAreListed(t *testing.T) {
	elements := []Element{{ID: "a", Props: `{"a":1,"b":2,"c":0.5,"d":"NaN","e":"2024-01-31T00:00:00Z"}#ldffe`}}
	file, err := export(elements, elements)
	require.NoError(t, err)
	for name, want := range map[string]string{"a": "long", "b": "double", "c": "float", "d": "float", "e": "string"} {
		require.Contains(t, file, `attr.name="`+name+`" attr.type="`+want+`"/>`)
	}
	require.Contains(t, file, `<data key="taograph.types.node">{&#34;e&#34;:&#34;e&#34;}</data>`)
}

func TestExportRefusalsNameTheElement(t *testing.T) {
	for want, e := range map[string]Element{
		`vertex "a\x01": the id holds the character U+0001`:                  {ID: "a\x01"},
		`vertex "a": the property "p": its value holds the character U+0000`: {ID: "a", Props: `{"p":"\u0000"}`},
		`edge from "a" to "b": the label holds the character U+FFFF`:         {Edge: true, From: "a", To: "b", Label: "\uffff"},
		`vertex "a": the properties "[1]" are not a JSON object`:             {ID: "a", Props: `[1]`},
	} {
		require.ErrorContains(t, new(Keys).Add(e), want)
		require.ErrorContains(t, NewWriter(io.Discard, new(Keys)).Write(e), want)
	}
}

func TestCloseReportsAFailedWrite(t *testing.T) {
	r, w := io.Pipe()
	r.Close()
	require.ErrorIs(t, NewWriter(w, new(Keys)).Close(), io.ErrClosedPipe)
}
