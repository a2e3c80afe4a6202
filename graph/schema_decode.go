package graph

import (
	"cmp"
	"fmt"
	"math"
	"reflect"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"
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
func (t *EdgeType) UnmarshalYAML(unmarshal func(any) error) error {
	var stated map[string]yaml.Node
	if err := cmp.Or(t.decode(unmarshal), unmarshal(&stated)); err != nil {
		return err
	}
	// The library would cut a fraction off, and a cap of 1.5 would then delete all but one edge of each list.
	if n := stated["keep_newest"]; n.ShortTag() == "!!float" {
		return fmt.Errorf("line %d: keep_newest must be a whole number", n.Line)
	}
	return nil
}

// UnmarshalYAML implements yaml.Unmarshaler, so that an error names its line.
func (d *Duration) UnmarshalYAML(n *yaml.Node) error {
	if n.Kind != yaml.ScalarNode {
		return fmt.Errorf("line %d: the value is not a duration such as 30m or 168h", n.Line)
	}
	if err := d.UnmarshalText([]byte(n.Value)); err != nil {
		return fmt.Errorf("line %d: %w", n.Line, err)
	}
	return nil
}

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
