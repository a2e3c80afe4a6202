package graph

import (
	"bytes"
	"errors"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/taograph/taograph/internal/fault"
)

// Schema declares types by name. A name is up to 255 bytes of printable text.
type Schema struct {
	Vertices map[string]VertexType `json:"vertices" yaml:"vertices"`
	Edges    map[string]EdgeType   `json:"edges" yaml:"edges"`
}

// VertexType declares a type of vertex. Its properties are free-form.
type VertexType struct{}

// EdgeType declares a type of edge. Unless it is OneWay, each edge is stored from
// both of its ends.
type EdgeType struct {
	// Inverse names the same edges read from their other end.
	Inverse string `json:"inverse,omitzero" yaml:"inverse,omitempty"`
	// Symmetric makes an edge from a to b the same edge as one from b to a.
	Symmetric bool `json:"symmetric,omitzero" yaml:"symmetric,omitempty"`
	// OneWay stores an edge only with its From end.
	OneWay bool `json:"one_way,omitzero" yaml:"one_way,omitempty"`
	// Tombstones is how long a delete is remembered, to refuse older IfNewer writes.
	Tombstones Duration `json:"tombstones,omitzero" yaml:"tombstones,omitempty"`
}

// Duration is a time.Duration that is written as text, such as "168h".
type Duration time.Duration

// MarshalText implements encoding.TextMarshaler.
func (d Duration) MarshalText() ([]byte, error) { return []byte(time.Duration(d).String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(string(text))
	if err != nil {
		return fault.Invalid.Errorf("%s is not a duration such as 30m or 168h", fault.Quote(string(text)))
	}
	*d = Duration(parsed)
	return nil
}

// maxSchema bounds a schema file, and the schema that is stored.
const maxSchema = 1 << 20

// ParseSchema reads a schema file, in YAML or JSON.
func ParseSchema(r io.Reader) (Schema, error) {
	text, err := io.ReadAll(io.LimitReader(r, maxSchema+1))
	if err != nil {
		return Schema{}, err
	}
	if len(text) > maxSchema {
		return Schema{}, errSchemaTooLarge
	}
	d := yaml.NewDecoder(bytes.NewReader(text))
	d.KnownFields(true)
	var s, next Schema
	if err := d.Decode(&s); errors.Is(err, io.EOF) {
		return Schema{}, fault.Invalid.Errorf("the schema is empty: it needs vertices, edges or both")
	} else if err != nil {
		return Schema{}, fault.Invalid.Errorf("the schema cannot be read: %s", explain(err))
	}
	for err = nil; err == nil && next.Vertices == nil && next.Edges == nil; {
		err = d.Decode(&next)
	}
	if !errors.Is(err, io.EOF) {
		return Schema{}, fault.Invalid.Errorf("the schema goes on after its first document: join them into one")
	}
	return s, s.validate()
}

var (
	errSchemaTooLarge = fault.TooLarge.Errorf("the schema is past the limit of %d MiB", maxSchema>>20)

	unknownField = regexp.MustCompile(`field (.*) not found in type (\S+)`)
	wrongShape   = regexp.MustCompile(`cannot unmarshal !!\w+ (.*)into (\S+)`)
	shapes       = strings.NewReplacer(
		"map[string]graph.VertexType", "a map of names such as {user: {}}",
		"map[string]graph.EdgeType", "a map of names such as {follows: {}}",
		"graph.Schema", "a schema (which takes vertices and edges)",
		"graph.VertexType", "a vertex type (which takes no settings)",
		"graph.EdgeType", "an edge type (which takes inverse, symmetric, one_way and tombstones)")
)

// explain says in the file's own terms what the YAML library says in Go's.
func explain(err error) string {
	text := strings.TrimPrefix(err.Error(), "yaml: ")
	if e, ok := errors.AsType[*yaml.TypeError](err); ok {
		text = e.Errors[0]
	}
	text = unknownField.ReplaceAllString(text, "$1 is not supported in $2")
	return shapes.Replace(wrongShape.ReplaceAllString(text, "the value ${1}is not $2"))
}

func (s Schema) validate() error {
	for _, name := range slices.Sorted(maps.Keys(s.Vertices)) {
		if err := checkName(name); err != nil {
			return err
		}
	}
	inverses := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(s.Edges)) {
		t := s.Edges[name]
		if err := checkName(name); err != nil {
			return err
		}
		_, declared := s.Edges[t.Inverse]
		switch {
		case t.Symmetric && t.OneWay, t.Inverse != "" && (t.Symmetric || t.OneWay):
			return fault.Invalid.Errorf("the edge type %s can have only one of inverse, symmetric and one_way", name)
		case t.Tombstones < 0:
			return fault.Invalid.Errorf("the tombstones of the edge type %s cannot be negative", name)
		case t.Inverse == "":
			continue
		case t.Inverse == name:
			return fault.Invalid.Errorf("the edge type %s is its own inverse: declare it symmetric instead", name)
		case declared:
			return fault.Invalid.Errorf("%s is both an edge type and the inverse of %s: declare it only as the inverse", fault.Quote(t.Inverse), name)
		case inverses[t.Inverse] != "":
			return fault.Invalid.Errorf("%s is the inverse of both %s and %s", t.Inverse, inverses[t.Inverse], name)
		}
		if err := checkName(t.Inverse); err != nil {
			return err
		}
		inverses[t.Inverse] = name
	}
	return nil
}

func checkName(name string) error {
	const longest = 255
	unprintable := strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsPrint(r) })
	if name == "" || len(name) > longest || !utf8.ValidString(name) || unprintable || name != strings.TrimSpace(name) {
		return fault.Invalid.Errorf("the type name %s is not 1 to %d bytes of printable text with no space at either end", fault.Quote(name), longest)
	}
	return nil
}
