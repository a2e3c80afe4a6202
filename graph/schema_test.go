package graph

import (
	"errors"
	"reflect"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/taograph/taograph/graph/internal/schema"
	"github.com/taograph/taograph/kcv"
)

func TestSchemaFileAsPeopleSaveIt(t *testing.T) {
	const plain = "vertices:\n  user: {}\nedges:\n  关注: {inverse: fans, tombstones: 90m}\n  friend:\n    symmetric: true\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain)
	ok(t, err)
	want := Schema{
		Vertices: map[string]VertexType{"user": {}},
		Edges:    map[string]EdgeType{"关注": {Inverse: "fans", Tombstones: Duration(90 * time.Minute)}, "friend": {Symmetric: true}},
	}
	for _, file := range []string{
		plain, utf16, "\ufeff" + strings.ReplaceAll(plain, "\n", "\r\n"), "# mine\n---\n" + plain + "---\n", strings.Replace(plain, " {}", "", 1),
		"{\n\t\"vertices\": {\"user\": {}},\n\t\"edges\": {\n\t\t\"\\u5173注\": {\"inverse\": \"fans\", \"tombstones\": \"1h30m\"},\n\t\t\"friend\": {\"symmetric\": true}}}",
	} {
		if got, err := ParseSchema(strings.NewReader(file)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q gave %+v, %v", file, got, err)
		}
	}
}

func TestBadSchemaFileIsExplained(t *testing.T) {
	for file, says := range map[string]string{
		"":                                          "empty",
		"edges: [follows]":                          "line 1: the value is not a map of names",
		"edges:\n  a: {inverze: b}":                 "line 2: inverze is not supported in an edge type (which takes inverse",
		"edge: {}":                                  "edge is not supported in a schema",
		"edges:\n  a: {}\n  a: {}":                  `"a" already defined`,
		"edges: {a: {tombstones: 7}}":               `"7" is not a duration`,
		"vertices:\n  a: {}\n  b: {ttl: 30d}":       `line 3: "30d" is not a duration`,
		"edges: {a: {ttl: {days: 3}}}":              "line 1: the value is not a duration",
		"edges: {a: {ttl: 7 days}}":                 "a day is 24h",
		"edges:\n  a: {keep_newest: 1.5}":           "line 2: keep_newest must be a whole number",
		"edges: {a: {rankings: [{window: 1h}]}}":    "a ranking needs its list",
		"edges: {a: {tombstones: -1h}}":             "negative",
		"edges: {a: {inverse: a}}":                  "symmetric instead",
		"edges: {a: {inverse: b}, b: {}}":           "only as the inverse",
		"edges: {a: {inverse: b, one_way: yes}}":    "only one of",
		`vertices: {"a\n": {}}`:                     "printable",
		"edges: {a: {}}\n---\nedges: {b: {}}":       "first document",
		"edges: {a: {":                              "cannot be read",
		"edges: {a: {inverse: c}, b: {inverse: c}}": "both a and b",
	} {
		if _, err := ParseSchema(strings.NewReader(file)); !errors.Is(err, kcv.ErrInvalid) || !strings.Contains(err.Error(), says) {
			t.Errorf("%q gave %v, want %q", file, err, says)
		}
	}
	if _, err := ParseSchema(strings.NewReader(strings.Repeat("#", schema.MaxBytes+1))); !errors.Is(err, kcv.ErrTooLarge) {
		t.Errorf("a huge file gave %v", err)
	}
}
