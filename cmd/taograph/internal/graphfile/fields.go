package graphfile

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/taograph/taograph/cmd/taograph/internal/textfile"
	"github.com/taograph/taograph/graph/value"
)

// Properties past these bounds share the key taograph.props, so any graph exports in bounded memory.
const (
	maxFields    = 10_000
	maxNameBytes = 1024
)

// A field is what an export declares a key for. A property of mixed types has one for each type.
type field struct {
	edge bool
	name string
	kind kind
}

// Keys gathers, in a first pass over a graph, what GraphML declares before the data. The zero value is ready for use.
type Keys struct {
	fields               map[field]bool
	directed, undirected bool // such an edge was seen
}

// Add notes an element's properties. It fails for an element that Write would refuse,
// so that an export can stop before it has written anything.
func (k *Keys) Add(e Element) error {
	if k.fields == nil {
		k.fields = map[field]bool{}
	}
	if e.Edge {
		k.directed, k.undirected = k.directed || !e.Undirected, k.undirected || e.Undirected
	}
	return eachField(e, func(f field, _ string, _ value.Field) {
		if len(k.fields) < maxFields && f.mayHaveKey() {
			k.fields[f] = true
		}
	})
}

// mayHaveKey rules out the names that mean something else to a reader, and those that TinkerPop refuses.
func (f field) mayHaveKey() bool {
	return f.name != "" && len(f.name) <= maxNameBytes && f.name != vertexLabelKey && f.name != edgeLabelKey &&
		!strings.HasPrefix(f.name, reservedPrefix) && !strings.HasPrefix(f.name, "~")
}

func (f field) compare(other field) int {
	return cmp.Or(cmp.Compare(domain(other.edge), domain(f.edge)), cmp.Compare(f.name, other.name), cmp.Compare(f.kind, other.kind))
}

func domain(edge bool) string {
	if edge {
		return "edge"
	}
	return "node"
}

// eachField checks that an element can be exported, and calls visit with each property, as text and as it is stored.
func eachField(e Element, visit func(f field, text string, stored value.Field)) error {
	err := cmp.Or(e.check(utf8.ValidString), checkXML("the id", e.ID), checkXML("the from id", e.From),
		checkXML("the to id", e.To), checkXML("the label", e.Label))
	if year := e.Time.UTC().Year(); err == nil && (year < 0 || year > 9999) {
		err = fmt.Errorf("the time is in the year %d, which RFC 3339 cannot hold; change it", year)
	}
	var members value.Fields
	if err == nil {
		members, err = membersOf(e.Props)
	}
	for _, m := range members {
		k, text := classify(m)
		if err = cmp.Or(checkXML("name", m.Name), checkXML("value", text)); err != nil {
			err = fmt.Errorf("the property %s: its %w", textfile.Show(m.Name), err)
			break
		}
		visit(field{e.Edge, m.Name, k}, text, m)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", e.describe(), err)
	}
	return nil
}

// classify returns the GraphML type that is nearest to that of a value and holds it exactly, or else jsonKind.
func classify(f value.Field) (kind, string) {
	text, first := value.Unquote(f.Text), f.Text[0]
	switch {
	case f.Tag == string(value.FloatTag):
		return floatKind, text
	case first == '"' && f.Tag == string(value.DoubleTag):
		return doubleKind, text
	case first == '"':
		return stringKind, text
	case first == 't', first == 'f':
		return booleanKind, text
	case first == 'n', first == '[', first == '{':
	case value.NumberTag(text) == value.DoubleTag, f.Tag == string(value.DoubleTag), text == "-0":
		if _, err := strconv.ParseFloat(text, 64); err == nil {
			return doubleKind, text
		}
	case value.NumberTag(text) == value.IntTag && f.Tag != string(value.LongTag):
		return intKind, text
	case value.NumberTag(text) != value.BigIntTag:
		return longKind, text
	}
	return jsonKind, text
}

// checkXML finds the characters that xml.EscapeText would replace without a word.
func checkXML(what, text string) error {
	for _, r := range text {
		if r < ' ' && r != '\t' && r != '\n' && r != '\r' || r == 0xfffe || r == 0xffff {
			return fmt.Errorf("%s holds the character %U, which XML 1.0 cannot hold; change it, or use backup", what, r)
		}
	}
	return nil
}
