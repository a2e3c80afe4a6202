package store

import (
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/graph/value"
	"github.com/taograph/taograph/internal/fault"
)

// Encode returns JSON that is the same for equal values.
func Encode[T any](v T) catalog.Props {
	text, _ := json.Marshal(v, json.Deterministic(true)) // the catalogue's records hold only what has been validated
	return catalog.Props(text)
}

// Decode reads what is stored at an id.
func Decode[T any](id string, props catalog.Props, into *T) error {
	if err := json.Unmarshal([]byte(props.String()), into); err != nil {
		return fault.Corrupt.Errorf("what the catalogue stored at %s has been changed from outside: %w", fault.Quote(id), err)
	}
	return nil
}

// Object returns a JSON object of names and their values, leaving out nulls.
func Object(names []string, valueOf func(string) string) catalog.Props {
	var members []string
	for _, name := range names {
		if text := valueOf(name); text != "null" {
			members = append(members, value.Quote(name)+":"+text)
		}
	}
	return Join(members)
}

// Join returns the JSON object that has these members, or "" for none.
func Join(members []string) catalog.Props {
	if len(members) == 0 {
		return ""
	}
	return catalog.Props("{" + strings.Join(members, ",") + "}")
}

// ParseObject checks a caller's JSON object.
func ParseObject(field string, p catalog.Props, limit int) (value.Fields, error) {
	text, err := value.Compact(field, string(p), limit)
	return value.Parse(text), err
}

// Scalars returns the JSON of a value or of its elements, and nothing for null.
func Scalars(json string) []string {
	switch json[0] {
	case 'n':
		return nil
	case '[':
		return value.Elements(json)
	}
	return []string{json}
}
