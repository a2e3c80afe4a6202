package graphfile

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/taograph/taograph/cmd/taograph/internal/textfile"
)

// A Role is what a column of a bulk-load file holds.
type Role int

// The roles. Gremlin's ~label is a Label on vertices and edges alike; Neo4j has Type for edges.
const (
	Property Role = iota
	ID
	Label
	Type
	From
	To
	Ignored
)

// A Dialect is a way to write the header of a bulk-load file.
type Dialect int

// The dialects.
const (
	Plain   Dialect = iota // the header declares nothing
	Gremlin                // ~id, ~from
	Neo4j                  // :ID, :START_ID; also openCypher's
	APOC                   // _id, _start
)

// A Column is one name of a header.
type Column struct {
	Role  Role
	Name  string // of the property, which a column of ids may give too
	Space string // Neo4j's ID space

	kind    kind // empty if the header gives no type
	array   bool
	options map[string]string
	times   *textfile.Times
}

var (
	gremlinRoles = map[string]Role{
		"~id": ID, "~label": Label, "~from": From, "~to": To,
		"~fromlabels": Ignored, "~tolabels": Ignored, // neptune-export can repeat the labels of an edge's ends
	}
	apocRoles  = map[string]Role{"_id": ID, "_labels": Label, "_start": From, "_end": To, "_type": Type}
	neo4jRoles = map[string]Role{
		"id": ID, "label": Label, "+label": Label, "start_id": From, "end_id": To, "type": Type, "ignore": Ignored,
	}

	// name:Type(cardinality)[], of which only the name is required. A colon in the name is written \:.
	gremlinProperty = regexp.MustCompile(`(?i)^((?:\\:|[^:])+?)\s*(?::\s*(\w+)\s*(?:\((single|set)\))?\s*(\[\])?)?$`)
	// These two match a name whose {options} are cut off. A type after :START_ID has no meaning.
	neo4jSystem   = regexp.MustCompile(`(?i)^(.*?)\s*:\s*(id|\+?label|start_id|end_id|type|ignore)\s*(?:\(([^)]*)\))?(?::\w+)?$`)
	neo4jProperty = regexp.MustCompile(`(?i)^(.*?)\s*:\s*(-?\w+)\s*(?:\((single|set)\))?\s*(\[\])?$`)
)

// Names returns the names in a header. Neo4j's options, as in {label:A, id-type:int}, may hold the delimiter without quotes.
func Names(cells []string) []string {
	var names []string
	for i := 0; i < len(cells); i++ {
		name := strings.TrimSpace(cells[i])
		if strings.Contains(name, "{") && !strings.Contains(name, "}") {
			for end := i + 1; end < len(cells) && !strings.Contains(cells[end], "{"); end++ {
				if strings.Contains(cells[end], "}") {
					name, i = strings.TrimSpace(strings.Join(cells[i:end+1], ",")), end
					break
				}
			}
		}
		names = append(names, name)
	}
	return names
}

// DialectOf returns the dialect in which the names declare a table of vertices or of edges.
func DialectOf(names []string) Dialect {
	switch {
	case Gremlin.Has(names, ID), Gremlin.Has(names, From), Gremlin.Has(names, To), Gremlin.Has(names, Label):
		return Gremlin
	case Neo4j.Has(names, From), Neo4j.Has(names, To):
		return Neo4j
	case APOC.Has(names, From) && APOC.Has(names, To) && APOC.Has(names, Type), APOC.Has(names, ID) && APOC.Has(names, Label):
		return APOC
	case Neo4j.Has(names, ID) && (slices.ContainsFunc(names, isNeo4jOnly) || strings.Contains(strings.Join(names, ","), ":ID")):
		return Neo4j
	}
	return Plain
}

// isNeo4jOnly tells :ID and key:ID(Film) from the likes of user:id and rdf:type, which may be plain names, or data.
func isNeo4jOnly(name string) bool {
	c, ok := Neo4j.system(name)
	return ok && (strings.HasPrefix(name, ":") || c.Space != "" || c.options != nil)
}

// Has reports whether one of the names has the role.
func (d Dialect) Has(names []string, role Role) bool {
	for _, name := range names {
		if c, ok := d.system(name); ok && c.Role == role {
			return true
		}
	}
	return false
}

// system reads the name of a column that is not a property.
func (d Dialect) system(name string) (c Column, ok bool) {
	switch {
	case d == Gremlin && strings.HasPrefix(name, "~"):
		c.Role, ok = gremlinRoles[strings.ToLower(name)]
	case d == APOC && strings.HasPrefix(name, "_"):
		name, _, _ = strings.Cut(name, ":")
		c.Role, ok = apocRoles[strings.ToLower(name)]
	case d == Neo4j && strings.Contains(name, ":"):
		name, c.options = cutOptions(name)
		m := neo4jSystem.FindStringSubmatch(name)
		if ok = m != nil; ok {
			c.Role, c.Space = neo4jRoles[strings.ToLower(m[2])], strings.TrimSpace(m[3])
		}
		if c.Role == ID {
			c.Name = m[1]
		}
	}
	return c, ok
}

// Column reads one name of a header.
func (d Dialect) Column(name string) (Column, error) {
	c, err := d.column(name)
	if err != nil {
		return c, fmt.Errorf("the column %s: %w", textfile.Show(name), err)
	}
	return c, nil
}

func (d Dialect) column(name string) (Column, error) {
	if c, ok := d.system(name); ok {
		return c, c.setType(c.options["id-type"])
	}
	c := Column{Name: name}
	var m []string
	switch {
	case d == Gremlin && strings.HasPrefix(name, "~"):
		return c, errors.New("only ~id, ~label, ~from and ~to start with a tilde; rename it")
	case d == Gremlin:
		m = gremlinProperty.FindStringSubmatch(name)
		if m == nil {
			return c,
				errors.New(`write name, name:Type, name:Type[], name:Type(single) or name:Type(set), with \: for a colon in the name`)
		}
	case d != Plain:
		c.Name, c.options = cutOptions(name)
		m = neo4jProperty.FindStringSubmatch(c.Name)
	}
	switch {
	case m == nil:
		return c, nil
	case m[1] == "" && (strings.EqualFold(m[2], "action") || strings.EqualFold(m[2], "-label")):
		return c, errors.New("it changes or deletes what Neo4j holds, and an import only adds; export the whole graph instead")
	case m[1] == "":
		return c, errors.New("only :ID, :LABEL, :START_ID, :END_ID, :TYPE and :IGNORE go without a name; give it one")
	case strings.EqualFold(m[3], "single") && m[4] != "":
		return c, errors.New("an array cannot be single; remove (single) or []")
	}
	c.Name, c.array = strings.ReplaceAll(m[1], `\:`, ":"), m[4] != ""
	return c, c.setType(m[2])
}

func (c *Column) setType(name string) (err error) {
	if name == "" {
		return nil
	}
	if strings.EqualFold(name, "vector") {
		name, c.array = "double", true
	}
	if c.kind, err = parseKind(name); err != nil || c.kind != dateKind {
		return err
	}
	zone, err := textfile.LoadZone(c.Zone())
	if err != nil {
		return fmt.Errorf("the timezone %s is not known; write a name such as Europe/Berlin, or an offset", textfile.Show(c.Zone()))
	}
	c.times = textfile.NewTimes(zone)
	return nil
}

// cutOptions splits name{key:value, key:'value'}. The keys are in lower case.
func cutOptions(text string) (name string, options map[string]string) {
	name, rest, _ := strings.Cut(text, "{")
	list, after, closed := strings.Cut(rest, "}")
	if !closed {
		return text, nil
	}
	options = map[string]string{}
	for pair := range strings.SplitSeq(list, ",") {
		key, value, ok := strings.Cut(pair, ":")
		if !ok {
			return text, nil
		}
		options[strings.ToLower(strings.Trim(key, ` '"`))] = strings.Trim(value, ` '"`)
	}
	return strings.TrimSpace(name + after), options
}

// Typed reports whether the header gives the column a type.
func (c *Column) Typed() bool { return c.kind != "" }

// Numeric reports whether that type is a single number.
func (c *Column) Numeric() bool { return !c.array && (c.kind.whole() || c.kind.fractional()) }

// Zone returns the zone that the header gives to times that name none, or "".
func (c *Column) Zone() string { return c.options["timezone"] }

// IsEmpty reports whether a cell holds no value. A blank is one only in a column of strings.
func (c *Column) IsEmpty(text string) bool {
	return text == "" || c.Typed() && c.kind != stringKind && strings.TrimSpace(text) == ""
}

// AppendValue appends a cell as JSON of the column's type, which is string if the header gives none.
func (c *Column) AppendValue(b []byte, text string) (_ []byte, err error) {
	if !c.array {
		return c.appendItem(b, text)
	}
	b = append(b, '[')
	for i, item := range splitArray(text) {
		if i > 0 {
			b = append(b, ',')
		}
		if b, err = c.appendItem(b, item); err != nil {
			return b, err
		}
	}
	return append(b, ']'), nil
}

func (c *Column) appendItem(b []byte, text string) ([]byte, error) {
	switch c.kind {
	case pointKind:
		return appendPoint(b, text, c.options), nil
	case clockKind:
		return appendString(b, withZone(text, c.Zone())), nil
	}
	return appendValue(b, c.Name, cmp.Or(c.kind, stringKind), text, c.times)
}

// withZone gives a time of day the header's zone, unless it has its own.
func withZone(clock, zone string) string {
	if zone == "" || strings.ContainsAny(clock, "+-Z[") {
		return clock
	}
	if _, err := time.Parse("Z07:00", zone); err == nil {
		return clock + zone
	}
	return clock + "[" + zone + "]"
}

// splitArray cuts a cell at each semicolon that no backslash precedes.
func splitArray(text string) []string {
	var items []string
	start := 0
	for i := range len(text) + 1 {
		if i == len(text) || text[i] == ';' && (i == 0 || text[i-1] != '\\') {
			items = append(items, strings.ReplaceAll(strings.TrimSpace(text[start:i]), `\;`, ";"))
			start = i + 1
		}
	}
	return items
}
