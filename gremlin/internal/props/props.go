// Package props turns stored properties into Gremlin's values, and back.
package props

import (
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/graph/value"
	"github.com/taograph/taograph/gremlin/gtype"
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
	for _, f := range value.Parse(stored) {
		if f.Text == "null" || len(keys) > 0 && !slices.Contains(keys, f.Name) {
			continue
		}
		v := FromJSON(f.Text)
		if several, ok := v.(gtype.List); ok && ofVertex {
			fields = append(fields, Field{f.Name, several, true})
		} else {
			fields = append(fields, Field{f.Name, gtype.List{v}, false})
		}
	}
	return fields
}

// Encode returns fields as the properties of a write. A field without values becomes null, which an update removes.
func Encode(fields []Field, ofVertex bool) (graph.Props, error) {
	var members []string
	for _, f := range fields {
		var v gtype.Value
		if f.Multi && ofVertex && len(f.Values) > 0 {
			v = f.Values
		} else if len(f.Values) > 0 {
			v = f.Values[0]
		}
		text, err := ToJSON(v)
		if err != nil {
			return "", err
		}
		members = append(members, value.Quote(f.Key)+":"+text)
	}
	return graph.Props("{" + strings.Join(members, ",") + "}"), nil
}

// Updated returns the stored properties that an update with a patch from Encode leaves. For a new element, stored is empty.
func Updated(stored string, patch graph.Props) string { return value.Merge(stored, string(patch)) }

// FromJSON returns the value of valid JSON without white space.
func FromJSON(text string) gtype.Value {
	switch text[0] {
	case 'n':
		return nil
	case 't', 'f':
		return gtype.Bool(text[0] == 't')
	case '"':
		return gtype.String(strings.Clone(value.Unquote(text)))
	case '[':
		values := gtype.List{}
		for _, element := range value.Elements(text) {
			values = append(values, FromJSON(element))
		}
		return values
	case '{':
		m := new(gtype.Map)
		for _, f := range value.Parse(text) {
			m.Put(gtype.String(strings.Clone(f.Name)), FromJSON(f.Text))
		}
		return m
	}
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return gtype.Whole(n)
	}
	if len(text) <= gtype.MaxDigits && !strings.ContainsAny(text, ".eE") {
		n, _ := new(big.Int).SetString(text, 10)
		return gtype.BigInt{Int: n}
	}
	f, _ := strconv.ParseFloat(text, 64)
	return gtype.Double(f)
}

// ToJSON returns a value as the JSON calls, indexes and filters see it once it is stored.
func ToJSON(v gtype.Value) (string, error) {
	var parts []string
	if m, ok := v.(*gtype.Map); ok {
		for key, item := range m.All() {
			text, err := ToJSON(item)
			if err != nil {
				return "", err
			}
			parts = append(parts, value.Quote(gtype.Text(key))+":"+text)
		}
		return "{" + strings.Join(parts, ",") + "}", nil
	}
	if elements, ok := gtype.Elements(v); ok {
		for _, item := range elements {
			text, err := ToJSON(item)
			if err != nil {
				return "", err
			}
			parts = append(parts, text)
		}
		return "[" + strings.Join(parts, ",") + "]", nil
	}
	_, isBool := v.(gtype.Bool)
	if text := gtype.Text(v); (v == nil || isBool || gtype.IsNumber(v)) && jsontext.Value(text).IsValid() {
		return text, nil
	}
	return value.Quote(gtype.Text(v)), nil
}
