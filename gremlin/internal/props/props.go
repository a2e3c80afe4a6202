// Package props turns stored properties into Gremlin's values, and back. It also says what to ask an index for.
package props

import (
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/graph/value"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/tagged"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/valid"
)

// Field is a property with its values. It has one, unless it is Multi.
type Field struct {
	Key    string
	Values gtype.List
	// Multi is set for a vertex's property of cardinality list or set, which is stored as an array. An array that the JSON calls
	// wrote is such a property in a vertex, and one List in an edge.
	Multi bool
}

// Decode returns the fields of a vertex or an edge, in order: all of them, or those with some keys. It leaves out nulls.
func Decode(stored string, ofVertex bool, keys ...string) (fields []Field) {
	for f := range value.All(stored) {
		if len(keys) > 0 && !slices.Contains(keys, f.Name) {
			continue
		}
		field := Field{Key: f.Name}
		v := tagged.Unmarshal(f.Text, f.Tag)
		if several, ok := v.(gtype.List); ok && ofVertex && (f.Tag == "" || f.Tag[0] == value.ArrayTag) {
			field.Values, field.Multi = slices.DeleteFunc(several, func(v gtype.Value) bool { return v == nil }), true
		} else if v != nil {
			field.Values = gtype.List{v}
		}
		if len(field.Values) == 0 {
			continue
		}
		fields = append(fields, field)
		if len(fields) == len(keys) {
			break
		}
	}
	return fields
}

// AsDeclared makes a Double of each whole number in the fields that a schema declares float, since JSON's writers drop the
// point. It leaves one that a Double might not hold.
func AsDeclared(fields []Field, declared []types.Property) {
	for _, p := range declared {
		if p.Type != "float" {
			continue
		}
		if at := slices.IndexFunc(fields, func(f Field) bool { return f.Key == p.Name }); at >= 0 {
			makeDoubles(fields[at].Values)
		}
	}
}

func makeDoubles(values gtype.List) {
	const exact = 1 << 53
	for i, v := range values {
		if inner, ok := v.(gtype.List); ok {
			makeDoubles(inner)
		} else if n, ok := gtype.Int64(v); ok && n >= -exact && n <= exact {
			values[i] = gtype.Double(n)
		}
	}
}

// Encode returns fields as the properties of a write. A field without values becomes null, which an update removes.
func Encode(fields []Field, ofVertex bool) (graph.Props, error) {
	encoded := make(value.Fields, len(fields))
	size := 0
	for i, f := range fields {
		if !utf8.ValidString(f.Key) {
			return "", fault.Invalid.Errorf("the key %s is not UTF-8", fault.Quote(f.Key))
		}
		text, tag, err := encode(f, ofVertex)
		if err != nil {
			return "", fmt.Errorf("the property %s: %w", fault.Quote(f.Key), err)
		}
		encoded[i] = value.Field{Name: f.Key, Text: text, Tag: tag}
		if size += len(f.Key) + len(text); size > valid.MaxVertexProps {
			return "", value.TooLarge("the start of the properties", size, valid.MaxVertexProps)
		}
	}
	return graph.Props(encoded.Props()), nil
}

func encode(f Field, ofVertex bool) (text, tag string, err error) {
	switch {
	case len(f.Values) == 0:
		return "null", "", nil
	case !ofVertex:
		return tagged.Marshal(f.Values[0])
	case f.Multi:
		return tagged.Marshal(f.Values)
	}
	return tagged.MarshalSingle(f.Values[0])
}

// Updated returns the stored properties that an update with a patch from Encode leaves. For a new element, stored is empty.
func Updated(stored string, patch graph.Props) string { return value.Merge(stored, string(patch)) }

// FromJSON returns the value of valid JSON without white space.
func FromJSON(text string) gtype.Value { return tagged.Unmarshal(text, "") }

// ToJSON returns a value as the JSON calls, indexes and filters see it once it is stored. To look one up, use [Equal].
func ToJSON(v gtype.Value) (string, error) {
	text, _, err := tagged.Marshal(v)
	return text, err
}
