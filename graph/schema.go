package graph

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/taograph/taograph/graph/internal/schema"
	"github.com/taograph/taograph/internal/fault"
)

// Schema declares types by name. A name is up to 255 bytes of printable text.
type Schema struct {
	Vertices map[string]VertexType `json:"vertices" yaml:"vertices"`
	Edges    map[string]EdgeType   `json:"edges" yaml:"edges"`
}

// VertexType declares a type of vertex.
type VertexType struct {
	// Properties declares fields. Those that it leaves out are free-form.
	Properties map[string]Property `json:"properties,omitempty" yaml:"properties,omitempty"`
	Indexes    []Index             `json:"indexes,omitempty" yaml:"indexes,omitempty"`
	// TTL is how long after its creation a vertex expires. Nil leaves it as it is stored, and zero removes it.
	TTL *Duration `json:"ttl,omitzero" yaml:"ttl,omitempty"`
}

// EdgeType declares a type of edge. Unless it is OneWay, each edge is stored from
// both of its ends.
type EdgeType struct {
	// Inverse names the same edges read from their other end.
	Inverse string `json:"inverse,omitzero" yaml:"inverse,omitempty"`
	// Symmetric makes an edge from a to b the same edge as one from b to a.
	Symmetric bool `json:"symmetric,omitzero" yaml:"symmetric,omitempty"`
	// OneWay stores an edge only with its From end.
	OneWay bool `json:"one_way,omitzero" yaml:"one_way,omitempty"`
	// Tombstones is how long a delete is remembered, to refuse older IfNewer writes. Without it, only an IfNewer
	// delete is, for a week. Zero leaves it as it is stored, and NoTombstones removes it.
	Tombstones Duration `json:"tombstones,omitzero" yaml:"tombstones,omitempty"`
	// Multiplicity is "simple" (one edge between two ids; the default), "multi" (parallel edges),
	// "one_to_many" (one edge reaches an id), "many_to_one" (one leaves it) or "one_to_one".
	Multiplicity string `json:"multiplicity,omitzero" yaml:"multiplicity,omitempty"`
	// From and To, if set, are the types of the stored vertices that an edge must join. "any" removes that rule.
	From string `json:"from,omitzero" yaml:"from,omitempty"`
	To   string `json:"to,omitzero" yaml:"to,omitempty"`
	// Properties declares fields. Those that it leaves out are free-form.
	Properties map[string]Property `json:"properties,omitempty" yaml:"properties,omitempty"`
	// Filters are the fields by which each list is indexed, to be filtered, counted and sorted.
	Filters []string `json:"filters,omitempty" yaml:"filters,omitempty"`
	// Databases has the numbers of the tenant's databases that hold the type: the first, 0, if it is
	// empty. Several share its lists, by their ids. It cannot change later.
	Databases []int `json:"databases,omitempty" yaml:"databases,omitempty"`

	// Where one of these is nil, it stays as it is stored. Its zero, or an empty list, removes it.

	// TTL is how long after its time an edge expires.
	TTL *Duration `json:"ttl,omitzero" yaml:"ttl,omitempty"`
	// KeepNewest bounds each list that leaves an id: past it, the oldest edges are deleted.
	KeepNewest *int `json:"keep_newest,omitzero" yaml:"keep_newest,omitempty"`
	// Owns makes the To end go with the From end when that is hidden, unhidden, deleted, purged or exported.
	Owns *bool `json:"owns,omitzero" yaml:"owns,omitempty"`
	// Private keeps an edge out of the export of its To end.
	Private *bool `json:"private,omitzero" yaml:"private,omitempty"`
	// Rankings are the orders of ids by the lengths of their lists that are kept up.
	Rankings []Ranking `json:"rankings,omitzero" yaml:"rankings,omitempty"`
}

// Ranking declares an order of ids by the length of one of their lists.
type Ranking struct {
	// List is the name of the edge type, or of its inverse.
	List string `json:"list" yaml:"list"`
	// Window, unless zero, counts only the edges whose time is that recent.
	Window Duration `json:"window,omitzero" yaml:"window,omitempty"`
}

// Property declares a field. Writes are held to it from then on, and a job checks what is stored.
type Property struct {
	// Type is "string", "int", "float" (any number), "bool" or "object". "any" removes the declaration.
	Type string `json:"type" yaml:"type"`
	// Cardinality is "single" (the default), "list" (an array) or "set" (one without repeats).
	Cardinality string `json:"cardinality,omitzero" yaml:"cardinality,omitempty"`
	// Required refuses a write in which the field is missing or null.
	Required bool `json:"required,omitzero" yaml:"required,omitempty"`
}

// Index declares an index of the vertices of a type, for [Find]. An array is indexed by each of
// its elements.
type Index struct {
	Name string   `json:"name" yaml:"name"`
	On   []string `json:"on" yaml:"on"`
	// Unique admits one vertex for each combination of values. One that lacks a field is exempt.
	Unique bool `json:"unique,omitzero" yaml:"unique,omitempty"`
	// Ordered also serves ranges, prefixes, sorting, and queries on the first few fields alone.
	Ordered bool `json:"ordered,omitzero" yaml:"ordered,omitempty"`
	// FoldCase takes strings that differ only in case, by Unicode's rules, for the same.
	FoldCase bool `json:"fold_case,omitzero" yaml:"fold_case,omitempty"`
}

// Duration is a time.Duration that is written as text, such as "168h".
type Duration time.Duration

// MarshalText implements encoding.TextMarshaler.
func (d Duration) MarshalText() ([]byte, error) {
	if d == NoTombstones {
		d = 0
	}
	return []byte(time.Duration(d).String()), nil
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(string(text))
	if err != nil {
		return fault.Invalid.Errorf("%s is not a duration such as 30m or 168h: the units are ms, s, m and h, so a day is 24h",
			fault.Quote(string(text)))
	}
	*d = Duration(parsed)
	return nil
}

// ParseSchema reads a schema file, in YAML or JSON.
func ParseSchema(r io.Reader) (Schema, error) {
	text, err := io.ReadAll(io.LimitReader(r, schema.MaxBytes+1))
	if err != nil {
		return Schema{}, err
	}
	if len(text) > schema.MaxBytes {
		return Schema{}, schema.ErrTooLarge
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
	unknownField = regexp.MustCompile(`field (.*) not found in type (\S+)`)
	wrongShape   = regexp.MustCompile(`cannot unmarshal !!\w+ (.*)into (\S+)`)
	shapes       = strings.NewReplacer(
		"map[string]graph.VertexType", "a map of names such as {user: {}}",
		"map[string]graph.EdgeType", "a map of names such as {follows: {}}",
		"map[string]graph.Property", "a map of fields such as {age: {type: int}}",
		"[]graph.Index", "a list such as [{name: by_email, on: [email]}]",
		"[]graph.Ranking", "a list such as [{list: liked_by, window: 1h}]",
		"graph.Ranking", "a ranking (which takes list and window)",
		"[]int", "a list of numbers such as [0, 1]",
		"[]string", "a list of fields such as [email]",
		"graph.Property", "a property (which takes type, cardinality and required)",
		"graph.Index", "an index (which takes name, on, unique, ordered and fold_case)",
		"graph.Schema", "a schema (which takes vertices and edges)",
		"graph.VertexType", "a vertex type (which takes properties, indexes and ttl)",
		"graph.edgeSettings", "an edge type (which takes inverse, symmetric, one_way, tombstones, multiplicity, from, to, "+
			"properties, filters, databases, ttl, keep_newest, owns, private and rankings)")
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
