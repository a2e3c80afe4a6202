package graph

import (
	"math"
	"reflect"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// NoTombstones removes that setting from a stored [EdgeType]. In a file it is written as 0s.
const NoTombstones Duration = math.MinInt64

// edgeSettings is an EdgeType without its methods of decoding.
type edgeSettings EdgeType

// decode tells a Tombstones that is stated as zero from one that is left out.
func (t *EdgeType) decode(into func(any) error) error {
	const unstated = NoTombstones + 1
	t.Tombstones = unstated
	err := into((*edgeSettings)(t))
	switch t.Tombstones {
	case unstated:
		t.Tombstones = 0
	case 0:
		t.Tombstones = NoTombstones
	}
	return err
}

// UnmarshalYAML is the form of that method which keeps the decoder's options.
func (t *EdgeType) UnmarshalYAML(unmarshal func(any) error) error { return t.decode(unmarshal) }

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (t *EdgeType) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	if d.PeekKind() == 'n' {
		return d.SkipValue()
	}
	return t.decode(func(into any) error { return json.UnmarshalDecode(d, into) })
}

// UnmarshalJSONFrom implements json.UnmarshalerFrom. It also takes the number 0, which needs no unit. A null changes nothing.
func (d *Duration) UnmarshalJSONFrom(in *jsontext.Decoder) error {
	token, err := in.ReadToken()
	switch {
	case err != nil || token.Kind() == 'n':
		return err
	case token.Kind() == '"' || token.String() == "0":
		return d.UnmarshalText([]byte(token.String()))
	}
	return &json.SemanticError{JSONPointer: in.StackPointer(), JSONKind: token.Kind(), GoType: reflect.TypeFor[Duration]()}
}
