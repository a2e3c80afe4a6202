package graph

import (
	"cmp"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"

	"github.com/taograph/taograph/graph/value"
)

// Props is the properties of a vertex or an edge: the text of a JSON object, such
// as `{"name":"Ada"}`. It comes back as it went in, but for white space, so numbers
// keep every digit and fields their order. An object without fields is "".
type Props string

// likeEncodingJSON has the rules of encoding/json by which a struct written for it keeps its meaning.
var likeEncodingJSON = json.JoinOptions(
	json.MatchCaseInsensitiveNames(true),
	jsonv1.MatchCaseSensitiveDelimiter(true),
	jsonv1.MergeWithLegacySemantics(true),
	jsonv1.StringifyWithLegacySemantics(true),
	jsonv1.FormatDurationAsNano(true),
)

// MarshalProps returns a struct or a map as Props. Unlike in encoding/json, omitempty keeps false and 0,
// so that an update can set them, and a nil slice or map becomes an empty one, since null would remove the field.
func MarshalProps(v any) (Props, error) {
	b, err := json.Marshal(v, likeEncodingJSON, json.Deterministic(true))
	return Props(b), err
}

// Unmarshal decodes p into the struct or map that v points to. As in encoding/json, a name matches
// a struct's field in any letter case.
func (p Props) Unmarshal(v any) error {
	// Two names that differ in case alone count as duplicates.
	return json.Unmarshal([]byte(p.String()), v, likeEncodingJSON, jsontext.AllowDuplicateNames(true))
}

// String returns p as JSON, "{}" if it is empty.
func (p Props) String() string { return cmp.Or(string(p), "{}") }

// MarshalJSON implements json.Marshaler.
func (p Props) MarshalJSON() ([]byte, error) { return []byte(p.String()), nil }

// UnmarshalJSON implements json.Unmarshaler. A write judges whether it is an object.
func (p *Props) UnmarshalJSON(b []byte) error {
	*p = Props(b)
	if *p == "null" || *p == "{}" {
		*p = ""
	}
	return nil
}

// plainProps returns stored properties as callers see them: without the types that Gremlin keeps after their JSON.
func plainProps(stored string) Props { return Props(value.Plain(stored)) }

// stored validates p and returns it without white space.
func (p Props) stored(limit int) (Props, error) {
	text, err := value.CompactTyped("props", string(p), limit)
	return Props(text), err
}

// storedUpdate is stored for the two parts of an update.
func storedUpdate(patch, increment Props, limit int) (_, _ Props, err error) {
	patch, err = patch.stored(limit)
	if err != nil {
		return "", "", err
	}
	amounts, err := value.CompactIncrement(string(increment), string(patch))
	return patch, Props(amounts), err
}

// updated returns properties as an update leaves them, and the sums of its increments.
func updated(old string, patch, increment Props, limit int) (props, sums string, err error) {
	props = old
	if patch != "" {
		props = value.Merge(old, string(patch))
	}
	props, sums, err = value.Increment(props, string(increment))
	if len(props) > limit {
		return "", "", value.TooLarge("props, once merged,", len(props), limit)
	}
	return props, sums, err
}
